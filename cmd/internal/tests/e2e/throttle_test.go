package e2e

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var longRetry = sim.Options{RetryAfter: 35 * time.Second}

// throttleFor answers every change with a 429 for a time, and does something at the first.
func (w *world) throttleFor(d time.Duration, meanwhile func()) {
	until, once := time.Now().Add(d), sync.OnceFunc(meanwhile)
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing {
			once()
		}
		return faultIf(call.Changing && time.Now().Before(until), sim.Throttle)
	})
}

func TestJujusWordIsAskedAgainAfterAThrottle(t *testing.T) {
	t.Run("kill, migration", func(t *testing.T) {
		simulate(t, longRetry, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			w.throttleFor(time.Minute, func() { c.Update(shop.uuid, func(m *jujusim.Model) { m.Migrating = true }) })
			w.try("kill", "shop", "--yes", "--wait")
			w.wantStanding(shop.first(cloud.Instance))
		})
	})
	t.Run("kill, block", func(t *testing.T) {
		simulate(t, longRetry, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			w.throttleFor(time.Minute, func() { c.Update(shop.uuid, func(m *jujusim.Model) { m.Blocks = []string{"destroy-model"} }) })
			w.try("kill", "shop", "--yes", "--wait")
			w.wantStanding(shop.first(cloud.Instance))
		})
	})
	t.Run("kill, the record lets go", func(t *testing.T) {
		simulate(t, longRetry, func(w *world) {
			c, shop := w.controller(lab), w.model("shop")
			shop.machine(0)
			server := shop.machine(1, untagged, named("mine"))
			c.AddModel(shop.record)
			w.throttleFor(time.Minute, func() { c.Update(shop.uuid, func(m *jujusim.Model) { m.Machines = m.Machines[:1] }) })
			w.try("kill", "shop", "--yes", "--wait")
			w.wantStanding(server)
		})
	})
	t.Run("sweep, the dead controller is back", func(t *testing.T) {
		simulate(t, longRetry, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			w.must(c.SetDown(true))
			w.throttleFor(2*time.Minute, func() { w.must(c.SetDown(false)) })
			w.try("sweep", "--yes", "--wait", "--dead-controller", labUUID)
			w.wantStanding(shop.first(cloud.Instance))
		})
	})
}

func TestALockSetAfterThePlanHolds(t *testing.T) {
	onBothClouds(t, longRetry, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		w.throttleFor(time.Minute, func() { w.sim.Update(server, locked) })
		w.try("kill", shop.uuid, "--yes", "--wait", "--unlock")
		w.wantStanding(server)
	})
}

func TestAThrottledKillKnowsWhatAnotherErased(t *testing.T) {
	simulate(t, longRetry, func(w *world) {
		shop := w.model("shop")
		port := w.portMadeFor(shop.instance(0))
		w.throttleFirstChange(func() {})
		other := *w
		other.host.Transport = w.sim.TransportWith(deny("DELETE ports"))
		time.AfterFunc(5*time.Second, func() { other.try("kill", shop.uuid, "--yes") })
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), port)
		time.Sleep(time.Minute)
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), port)
	})
}

func TestASlowCloudAndASlowControllerAreStillCleared(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		var statuses atomic.Int32
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Method == "FullStatus" {
				statuses.Add(1)
				time.Sleep(16 * time.Second)
			}
			return jujusim.Fault{}
		})
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Kind == cloud.Snapshot {
				time.Sleep(16 * time.Second)
			}
			return sim.NoFault
		})
		if r := w.try("kill", "shop", "--yes", "--wait", "--timeout", "10m"); r.code != 0 {
			t.Errorf("exit %d after %d statuses", r.code, statuses.Load())
		}
		time.Sleep(20 * time.Second)
	})
}

func TestACallToJujuThatHangsIsNotRepeatedOnOldFacts(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		precious := make(chan cloud.Ref, 1)
		var struck atomic.Bool
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if !call.Changes() || struck.Swap(true) {
				return jujusim.Fault{}
			}
			precious <- shop.volume(7, tag("reaper-keep", "true"))
			return jujusim.Fault{Hang: true}
		})
		w.try("kill", "shop", "--yes", "--wait")
		w.wantStanding(<-precious)
	})
}

// throttleFirstChange answers reaper's first change with a 429, and does something meanwhile.
func (w *world) throttleFirstChange(meanwhile func()) {
	var struck atomic.Bool
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if !call.Changing || struck.Swap(true) {
			return sim.NoFault
		}
		meanwhile()
		return sim.Throttle
	})
}

func TestEvenABriefRetryReadsItsSubjectAgain(t *testing.T) {
	for op, flags := range map[string][]string{"delete": nil, "release": {"--keep-storage"}} {
		t.Run(op, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				shop := w.model("shop")
				volume := shop.volume(0)
				w.throttleFirstChange(func() { w.sim.Update(volume, tag("juju-model-uuid", otherUUID)) })
				w.run(0, append([]string{"kill", shop.uuid, "--yes", "--wait"}, flags...)...)
				w.wantStanding(volume)
			})
		})
	}
}

func TestASweepAsksJujuAgainBeforeALateDelete(t *testing.T) {
	t.Run("a gone model is back", func(t *testing.T) {
		simulate(t, sim.Options{RetryAfter: 35 * time.Second}, func(w *world) {
			c, shop := w.controller(lab), w.model("shop")
			server := shop.machine(0)
			w.throttleFirstChange(func() { c.AddModel(shop.record) })
			w.try("sweep", "--yes", "--wait")
			w.wantStanding(server)
		})
	})
	for name, meanwhile := range map[string]func(w *world, c *jujusim.Controller, m *model, duplicate cloud.Ref){
		"a duplicate's twin has died": func(w *world, _ *jujusim.Controller, m *model, _ cloud.Ref) { w.Remove(m.first(cloud.Instance)) },
		"a duplicate is recorded now": func(_ *world, c *jujusim.Controller, m *model, duplicate cloud.Ref) {
			c.Update(m.uuid, func(m *jujusim.Model) { m.Machines[0].InstanceID = duplicate.ID })
		},
		"the controller is down": func(w *world, c *jujusim.Controller, _ *model, _ cloud.Ref) { w.must(c.SetDown(true)) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{RetryAfter: 35 * time.Second}, func(w *world) {
				c, shop := w.controller(lab), w.model("shop")
				shop.machine(0)
				duplicate := shop.instance(0)
				c.AddModel(shop.record)
				w.throttleFirstChange(func() { meanwhile(w, c, shop, duplicate) })
				w.try("sweep", "--yes", "--wait")
				w.wantStanding(duplicate)
			})
		})
	}
}

func TestACloudThatIsAlwaysSlowIsStillCleared(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		var listings atomic.Int32
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Kind != cloud.Snapshot {
				return sim.NoFault
			}
			time.Sleep(20 * time.Second)
			return faultIf(listings.Add(1)%2 == 1, sim.Unavailable)
		})
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}
