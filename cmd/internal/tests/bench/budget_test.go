package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// sized gives a scene its full size when benchmarks are asked for. Virtual time
// needs a *testing.T, so these figures cannot come from benchmarks themselves.
func sized(quick, full int) int {
	if flag.Lookup("test.bench").Value.String() != "" {
		return full
	}
	return quick
}

func TestLargeModelKeepsToTheCriticalPath(t *testing.T) {
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		simulate(t, options, func(s *simulation) {
			s.deploy("other", 20)
			bystanders := s.refs()
			m := s.deploy("large", sized(200, 1000))
			o := s.run(plan.ExitDone, m.kill()...)
			s.wantOnly(s.t, bystanders)

			path, unplanned := criticalPath(s.cloud, m, true), criticalPath(s.cloud, m, false)
			s.t.Logf("%d machines: %s", len(m.machines), o)
			s.t.Logf("%.3f times the critical path of %.1f s; %.3f times the %.1f s of a client that deletes before its plan is whole",
				ratio(o.took, path), path.Seconds(), ratio(o.took, unplanned), unplanned.Seconds())
			atMost(s.t, "times the critical path", ratio(o.took, path), 1.1)
			atMost(s.t, "changes", o.count(isChange), 3*len(m.machines))
			atMost(s.t, "polls and listings", o.count(isPoll), sized(150, 500))
		})
	})
}

func isChange(call sim.Call) bool { return call.Changing }

func isPoll(call sim.Call) bool {
	return !call.Changing && call.Kind != "" && call.Action != "DescribeInstanceAttribute"
}

func listsTheProject(call sim.Call) bool {
	return call.Listing && len(call.IDs) == 0 && !strings.Contains(call.Query, "changes-since")
}

// The labs' work, with servers that go as quickly as they do there. Which tasks share
// a poll is up to the scheduler, so the budget is for the median, as on the labs.
func TestCallBudgetsOfTheLabs(t *testing.T) {
	const runs = 5
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		work := labWork[options.Cloud]
		calls := make([]int, runs)
		for run := range runs {
			simulate(t, options, func(s *simulation) {
				bystanders := s.refs()
				m := s.deploy("shop", work.machines)
				for i, machine := range m.machines {
					s.takes[machine.instance] = time.Second + time.Duration(i)*work.stagger
				}
				o := s.run(plan.ExitDone, m.kill()...)
				s.wantOnly(s.t, bystanders)
				s.t.Log(o)
				calls[run] = len(o.calls)
			})
		}
		slices.Sort(calls)
		atMost(t, "the median of the calls", calls[runs/2], work.calls)
	})
}

func TestSlowServerHoldsUpOnlyItsOwn(t *testing.T) {
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		simulate(t, options, func(s *simulation) {
			bystanders := s.refs()
			m := s.deploy("shop", 50)
			slow, others := m.machines[0], model{machines: m.machines[1:]}
			s.takes[slow.instance] = 10 * time.Minute
			o := s.run(plan.ExitDone, m.kill()...)
			s.wantOnly(s.t, bystanders)

			var othersAsked time.Duration
			for _, call := range o.calls {
				if call.Changing && !slices.Contains(call.IDs, slow.volume) && !slices.Contains(call.IDs, slow.group) &&
					!slices.Equal(call.IDs, []string{slow.instance}) {
					othersAsked = call.Time.Sub(o.began)
				}
			}
			othersGone, path := othersAsked+deleteAndSee(volumeTime), criticalPath(s.cloud, others, true)
			s.t.Logf("the other machines are gone by %.1f s, against a critical path of %.1f s; all in %s", othersGone.Seconds(), path.Seconds(), o)
			atMost(s.t, "the others' time over their critical path", ratio(othersGone, path), 1.1)
			atMost(s.t, "the whole time over the slow server's", ratio(o.took, 10*time.Minute), 1.02)
			atMost(s.t, "polls and listings", o.count(isPoll), 300)
		})
	})
}

func TestSmallModelInALargeProject(t *testing.T) {
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		simulate(t, options, func(s *simulation) {
			s.populate(sized(2000, 10_000))
			bystanders := s.refs()
			m := s.deploy("small", 5)
			o := s.run(plan.ExitDone, m.kill()...)
			s.wantOnly(s.t, bystanders)

			listings := o.count(listsTheProject)
			polls := o.count(isPoll) - listings
			s.t.Logf("among %d resources: %d pages of the project and %d polls; %s", len(bystanders), listings, polls, o)
			for _, kind := range cloud.Kinds() {
				// One look makes the plan, and two confirm it. The gate needs one more if a server takes over 30 s.
				atMost(s.t, fmt.Sprintf("listings of every %s", kind), o.count(func(call sim.Call) bool {
					return call.Kind == kind && listsTheProject(call) && !strings.Contains(call.Query, "marker=") && !strings.Contains(call.Query, "NextToken=")
				}), 4)
			}
			atMost(s.t, "polls", polls, 100)
		})
	})
}

func TestSweepTakesAsLongAsItsSlowestRegion(t *testing.T) {
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		for i := range 15 {
			options.Regions = append(options.Regions, fmt.Sprint("us-east-", i+1))
		}
		var slowest time.Duration
		for _, region := range options.Regions {
			slowest = max(slowest, sweep(t, options, region).took)
		}
		all := sweep(t, options, "all")
		t.Logf("%.2f times the slowest region's %.1f s: %s", ratio(all.took, slowest), slowest.Seconds(), all)
		atMost(t, "times the slowest region", ratio(all.took, slowest), 1.5)
	})
}

// sweep gives the nth region a gone model of n machines and n times the
// latency, beside a live model, and sweeps one region or all.
func sweep(t *testing.T, options sim.Options, region string) (o outcome) {
	simulate(t, options, func(s *simulation) {
		controller := jujusim.New(jujusim.Options{UUID: controllerUUID, Provider: s.cloud})
		defer controller.Close()
		writeStore(s.t, controller)
		s.host.Dial = controller.Dial
		s.sim.Intercept(func(call sim.Call) sim.Fault {
			time.Sleep(time.Duration(slices.Index(options.Regions, call.Region)) * latency)
			return sim.NoFault
		})
		for i, name := range options.Regions {
			if region != "all" && region != name {
				continue
			}
			place := scene{scenery: s.sim.Region(name), cloud: s.cloud}
			live := place.deploy("live-"+name, 1).record()
			live.Region = name
			controller.AddModel(live)
			defer place.wantOnly(s.t, place.refs())
			place.deploy("gone-"+name, i+1)
		}
		o = s.run(plan.ExitDone, "sweep", "-c", "lab", "--region", region, "--max-instances", "200", "--yes", "--wait")
	})
	return o
}
