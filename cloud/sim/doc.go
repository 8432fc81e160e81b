// Package sim is a stateful simulated cloud that speaks OpenStack's, EC2's or LXD's
// HTTP API, so that the real adapters run against it. It refuses what those
// clouds refuse, and can be made slow, inconsistent or faulty.
//
// It starts no goroutine: a change that is due is applied at the next request
// or accessor. So it runs unchanged on the virtual time of testing/synctest.
package sim
