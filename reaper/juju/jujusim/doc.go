// Package jujusim is a stateful Juju controller of version 2.9, 3.x or 4.0,
// spoken to over TLS and WebSocket, on loopback or in memory, or through a
// simulated juju command. Given a cloud, it
// launches pending machines there and ends a destroy by deleting everything
// that has the model's tag. It works inside a testing/synctest bubble.
//
// Its 3.6 and 4.0 are held to recordings of real controllers by cmd/internal/tests/jujusuite.
// Its 2.9, JAAS and migrations follow only Juju's schemas and source.
package jujusim
