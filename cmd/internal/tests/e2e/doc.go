// Package e2e has only tests. They run reaper's real commands against simulated
// clouds and controllers on virtual time, and against the labs, and judge by
// what the cloud holds afterwards.
package e2e
