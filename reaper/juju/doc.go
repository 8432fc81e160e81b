// Package juju reads what Juju believes, and finishes Juju's side of a
// teardown. It has three sources: saved output of the juju command
// (ReadFiles), a controller's API, and the juju command itself for accounts
// that have no password (both through Store.Controller). Each says what its
// answer can prove, and none decides what to delete.
package juju
