// Package lxd is the adapter for LXD, over its unix socket or over TLS.
//
// A scope's Account is the server, by the start of its certificate's
// fingerprint, and its Region is a project. An id is a name, which for a volume
// follows its pool and a colon. Names can be reused, and stopping an instance is
// already harm, so each change is made only to what still reads as it was given.
//
// Tags are the config keys that start with "user.", less that prefix and less
// cloud-init's data, which holds secrets and never leaves this package.
package lxd
