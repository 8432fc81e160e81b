// Package jujusuite has only tests: one set of scenes that runs on the simulated
// controller, and with the build tag "juju" on a real one in the lab. They judge
// by the cloud, the controller and the units' hook logs. A real run can record
// what the controller says, and the simulator is held to those recordings.
// docs/dev/testing.md has the commands.
package jujusuite
