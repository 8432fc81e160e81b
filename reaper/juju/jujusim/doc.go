// Package jujusim is a stateful Juju controller of version 2.9, 3.x or 4.0,
// spoken to over TLS and WebSocket, on loopback or in memory. Given a cloud, it
// launches pending machines there and ends a destroy by deleting everything
// that has the model's tag. It works inside a testing/synctest bubble.
//
// It follows Juju's published schemas and documented behaviour, and has never
// been compared with a running controller.
package jujusim
