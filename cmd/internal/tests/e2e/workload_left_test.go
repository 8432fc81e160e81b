package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var wholeWorkload = []string{"--include", "workload"}

func (r *result) wantLeft(refs ...cloud.Ref) {
	r.t.Helper()
	var left []cloud.Ref
	for _, item := range r.Resources {
		if item.Left {
			left = append(left, item.Ref())
		}
	}
	if !slices.Equal(sorted(left), sorted(refs)) {
		r.t.Errorf("left: %v, want %v", left, refs)
	}
}

func TestWhatIsProvenAndNotIncludedIsLeft(t *testing.T) {
	withBalancers(t, func(w *world) {
		c, other := usual(w.model("shop")), usual(w.model("other")).furnish()
		balancer, volume := c.balancer("web"), c.claim()
		first := c.kill(4)
		first.wantLeft(balancer, volume)
		wantText(t, first.item(balancer).Detail, "--include load-balancers")
		wantText(t, first.item(volume).Detail, "--include workload-volumes")
		w.wantGone(c.all...)

		w.forget()
		w.run(2, "plan", c.uuid, "--check")
		w.run(2, "status", c.uuid, "--check")
		w.run(4, "wait", c.uuid, "--timeout", "1m").wantLeft(balancer, volume)
		time.AfterFunc(time.Minute, func() { w.Remove(balancer); w.Remove(volume) })
		w.run(0, "wait", c.uuid)
		w.wantGone(balancer, volume)
		w.run(0, "plan", c.uuid, "--check")
		w.wantStanding(other.made...)
	})
}

func TestOneWordTakesTheWholeWorkload(t *testing.T) {
	for name, give := range map[string]func(*world) []string{
		"flag":     func(*world) []string { return wholeWorkload },
		"variable": func(w *world) []string { w.t.Setenv("REAPER_INCLUDE", "workload"); return nil },
		"config":   func(w *world) []string { return []string{"--config", w.file("reaper.yaml", "include: [workload]\n")} },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
				c, shared := usual(w.model("shop")).furnish(), w.add(cloud.Policy, "charm.aws.elb")
				identity := c.identity(shared)
				c.kill(0, give(w)...)
				w.wantGone(append(identity, c.made...)...)
				w.wantStanding(shared)
			})
		})
	}
}

func TestAClusterThatOutlivedItsModelIsDrift(t *testing.T) {
	withBalancers(t, func(w *world) {
		live := []*cluster{usual(w.model("live")).furnish(), w.model("charmed").charmed(), w.model("quiet").charmed()}
		live[1].service("web")
		live[2].claim()
		controller := w.controller(jujusim.Options{})
		for _, c := range live {
			controller.AddModel(c.record)
		}
		check := func(code int) {
			t.Helper()
			for _, command := range []string{"plan", "status"} {
				w.run(code, command, "--check")
				w.run(code, append([]string{command, "--check"}, bothWords...)...)
			}
		}
		check(0)

		dead := usual(w.model("dead"))
		dead.balancer("web")
		dead.claim()
		w.Remove(dead.nodes[0])
		w.Remove(dead.all[0])
		check(2)
		wantText(t, w.exec(w.t.Context(), "plan").stdout, dead.id, "--include workload")
		dead.kill(0, wholeWorkload...)
		check(0)
	})
}

func TestASweepFallsShortEveryNightUntilTheyAreGone(t *testing.T) {
	withBalancers(t, func(w *world) {
		gone, live := usual(w.model("gone")), usual(w.model("live")).furnish()
		balancer, volume, spared := gone.balancer("web"), gone.claim(), gone.claim(tag("reaper-keep", "true"))
		w.controller(jujusim.Options{}).AddModel(live.record)
		for range 2 {
			w.run(4, "sweep", "--yes", "--wait").wantLeft(balancer, volume)
			time.Sleep(day)
		}
		w.run(2, "plan", "--check")
		w.run(2, "status", "--check")
		wantText(t, w.exec(w.t.Context(), "sweep", "--yes").stdout, "reaper kill "+gone.uuid+" --include load-balancers,workload-volumes")
		w.run(0, "sweep", "--yes", "--wait", "--include", "workload")
		w.run(0, "sweep", "--yes", "--wait")
		w.run(0, "status", "--check")
		w.wantGone(balancer, volume)
		w.wantStanding(append(live.made, spared)...)
	})
}

func TestASweepThatCannotListBalancersDoesNotForgetOne(t *testing.T) {
	withBalancers(t, func(w *world) {
		gone := usual(w.model("gone"))
		balancer := gone.balancer("web")
		w.controller(jujusim.Options{})
		w.run(4, "sweep", "--yes", "--wait")
		w.refuse(cloud.LoadBalancer)
		wantText(t, w.run(1, "sweep", "--yes", "--wait").stdout, gone.uuid)
		w.refuse()
		w.Remove(balancer)
		w.run(0, "sweep", "--yes", "--wait")
	})
}

func TestAClustersKeptStorageIsNeitherLeftNorSwept(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		c.make(cloud.Snapshot, "snapshot", c.byCSI(), link(cloud.Pins, c.claim()))
		w.controller(jujusim.Options{})
		c.kill(0, "--keep-storage")
		w.run(0, "wait", c.uuid)
		w.run(0, "sweep", "--yes", "--wait")
		w.run(0, "sweep", "--yes", "--wait", "--include", "workload")
		w.wantStanding(c.made...)
		c.kill(0, wholeWorkload...)
		w.wantGone(c.made...)
	})
}

func TestTheResultComesFromTheLastLook(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		early := c.balancer("early")
		w.beforeFirstChange(func() { w.Remove(early) })
		c.kill(0).wantLeft()
	})
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		var late cloud.Ref
		w.beforeFirstChange(func() { late = c.balancer("late") })
		result := c.kill(4)
		result.wantLeft(late)
	})
}

func TestAFailedLastLookDoesNotClearABalancer(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		balancer := c.balancer("web")
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Kind == cloud.LoadBalancer && !w.exists(c.nodes[0]), sim.Forbidden)
		})
		c.kill(4).wantLeft(balancer)
	})
}

func TestASharedBalancerIsNotLeftForWantOfTheWord(t *testing.T) {
	withBalancers(t, func(w *world) {
		c, other := usual(w.model("shop")), usual(w.model("other"))
		balancer := c.service("web", serving(other.nodes...))
		c.kill(0).wantItem(balancer, plan.ReasonNotOwned, plan.Kept)
		w.run(0, "wait", c.uuid)
		w.wantStanding(c.made...)
	})
}

func TestAnUnreadWorkloadFailsOnlyAModelWithACluster(t *testing.T) {
	withBalancers(t, func(w *world) {
		plain, c := w.model("plain").deploy(1), usual(w.model("shop"))
		w.refuse(cloud.LoadBalancer, cloud.TargetGroup, cloud.Role, cloud.InstanceProfile, cloud.Policy)
		w.run(0, "kill", plain.uuid, "--yes", "--wait")
		w.run(0, "wait", plain.uuid)
		wantText(t, c.kill(4).stdout, "could not all be listed")
		w.wantGone(c.all...)
		c.kill(1)
		w.run(1, "wait", c.uuid)
		w.run(1, "plan", c.uuid, "--check")
		w.refuse()
		c.kill(0)
	})
}

func TestAClusterIsFoundAmongManyWithRandomNames(t *testing.T) {
	withOctavia(t, func(w *world) {
		for i := range 5 {
			w.model(fmt.Sprint("other", i)).charmed().balancer("web")
		}
		c := w.model("shop").charmed()
		c.age /= 2
		balancer := c.balancer("web")
		c.kill(4).wantLeft(balancer)
	})
}

func TestLeftoversOfAWorkloadDoNotKeepJujusRecord(t *testing.T) {
	for _, readable := range []bool{true, false} {
		withOctavia(t, func(w *world) {
			c := usual(w.model("shop"))
			balancer := c.balancer("web")
			controller := w.controller(jujusim.Options{})
			controller.Update(controller.AddModel(c.record), func(m *jujusim.Model) { m.Linger = true })
			if !readable {
				w.refuse(cloud.LoadBalancer)
			}
			m := c.kill(4).model(c.uuid)
			dropped := slices.ContainsFunc(m.Steps, func(step plan.Step) bool { return step.Op == plan.OpDropRecord && step.Done })
			if m.Outcome != plan.Gone || !dropped {
				t.Errorf("the record is %q (%s), after %+v", m.Outcome, m.Detail, m.Steps)
			}
			w.wantStanding(balancer)
		})
	}
}
