// Package simulation tests the whole system on virtual time. It has only tests.
//
// One seed decides a cloud, a controller, the models to remove, bystanders,
// what other people do meanwhile, a command line, faults on the wire and a
// crash. The real command runs, and then runs again without faults. Both runs
// are judged by the simulators' state and by what the generator knows of each
// resource, never by reaper's own verdicts.
//
//	go test ./cmd/simulation                                 # 300 seeds
//	go test ./cmd/simulation -v -first 10000 -seeds 10000    # and what they covered
//	go test ./cmd/simulation -first 42 -seeds 1 -transcript  # one seed, in full
//
// A seed fixes the scene and the fault of each request, but not the order of
// goroutines or the jitter of retries, so a rare failure may need -count.
//
// No scene has a race that a client cannot win. Nothing changes hands between
// its last read and its delete, or after Juju has been told to destroy it.
// Listings lag by less than --settle. A launch in flight lands within 15
// seconds, has no units yet, and does not outlast the pause before the rerun.
package simulation
