// Package simulation tests the whole system on virtual time. It has only tests.
//
// One seed decides a cloud, a controller, the models to remove, bystanders, a
// command line, faults on the wire and a crash. Twists are added to that scene:
// a skewed clock, a service missing from the catalog, long pauses after a 429,
// sloppy protection, an edited plan, a prompt, a second run at the same time,
// a second controller, a restored volume.
// Other people protect, retag, rescue, attach and rename things at any request,
// while a plan waits, and between the runs.
//
// The real command runs, and then runs again without faults. Both runs are
// judged by the simulators' state and by what the generator knows of each
// resource, never by reaper's own verdicts. Somebody's change must be honoured
// if it was made 30 seconds or more before a request was sent, or before every
// read that the request may rest on. Some seeds also compare two plans: neither
// a selector nor a failed read may add a delete. Some ask why of a model or a
// resource, and compare the answer with the plans of a sweep and of a kill.
//
// TestEstate plays a few days of a cloud that several controllers share: one or two
// in the Juju client, and one that it does not know. Models are alive or gone, mine or
// a colleague's, migrated, in another project or on another kind of cloud. Juju guards
// some with a block, an offer or their config. People hold them, replace machines, hand
// on volumes, and make copies and restores. One kill or sweep runs each day, while
// controllers are silent or give partial lists, the chat refuses notices, the process
// crashes and the journal is lost. Before each run the truth of the scene says what
// must stay, what exit 0 would promise, and what a run without trouble must take. A kill may have
// --older-than, and must name and have cause for each model that it skips. A sweep may have TTLs by pattern. It
// plays a sixth as many seeds, or all of them when it is picked with -run.
//
// After each deed during a run, a new plan is made on the true state. Nothing that it keeps
// may be deleted over 30 seconds later, unless a later deed frees it, or the run's own deletes
// erased the dates, tags or links that the plan went by. A quarter of the scenes and half of
// the estates are played once more as busy runs, which this alone judges. There deletes are
// throttled for 70 seconds, while people protect, hold and grow models, and change Juju's record.
//
// TestProjects plays as many seeds as TestEstate of an administrator's OpenStack, with four projects,
// two regions and three controllers. A kill or a sweep runs in trouble and then in peace, with or without
// --all-projects and -c all, and with the environment's credentials or only the Juju client's.
//
// TestGateAlone plays an eighth as many seeds with a planner that deletes
// everything it sees.
//
// TestNights plays a sixteenth as many as nine nights of a shared cloud. Owners hold,
// extend and use their models; notices fail; two sweeps run at once. No held model
// may lose anything, and no live model may go unannounced.
//
// TestKubernetes plays a quarter as many in a cluster: a kill or a sweep with faults and a crash, and then
// one without. Its models have each label version, stuck namespaces, copies and stamped strangers.
// Nothing but a target's objects may change, no hook may run, and no volume may leave its disk.
//
// Each failure begins with its kind, such as "unread taken for absent", "untrue result",
// "hold or mark not the model's" or "copy taken for proof". kinds_test.go has them all.
//
//	go test ./cmd/internal/tests/simulation
//	go test ./cmd/internal/tests/simulation -v -run Simulation -seeds 2000                   # and what they covered
//	go test ./cmd/internal/tests/simulation -v -run Estate -seeds 2000
//	go test ./cmd/internal/tests/simulation -run Simulation -first 42 -seeds 1 -transcript  # one seed, in full
//
// A seed takes about 65 ms of one 2.6 GHz core, and an estate 45 ms, mostly in the SDKs
// and in TLS. Run many from a binary, in chunks, since a panic ends its process:
//
//	go test -c -o bin/simulation ./cmd/internal/tests/simulation
//	seq 0 1000 99000 | GOMAXPROCS=1 xargs -P "$(nproc)" -I N bin/simulation -test.run Simulation -first N -seeds 1000
//
// A seed fixes the scene and the fault of each request, but not the order of
// goroutines or the jitter of retries, so a rare failure may need -count.
//
// Listings lag by less than --settle. A launch in flight lands within 15
// seconds, has no units yet, and does not outlast the pause before the rerun.
// Only in a busy run does anybody change a record in Juju, other than to add to it.
package simulation
