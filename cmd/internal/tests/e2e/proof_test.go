package e2e

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// removePortsOf leaves nothing in the cloud that leads to a server.
func (w *world) removePortsOf(server cloud.Ref) {
	for _, r := range w.Resources() {
		if r.Kind == cloud.Port && slices.Contains(r.Linked(cloud.BoundTo, cloud.DiesWith), server) {
			w.Remove(r.Ref())
		}
	}
}

func TestAnInstanceThatNoListingShowsIsNoGhost(t *testing.T) {
	for name, c := range map[string]struct {
		byID sim.Fault
		code int
	}{"it is found by id": {sim.NoFault, 0}, "it cannot be asked for": {sim.Forbidden, 1}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				controller, shop := w.controller(lab), w.model("shop").deploy(2)
				hidden := shop.machine(2)
				controller.AddModel(shop.record)
				w.removePortsOf(hidden)
				w.sim.SetQuirks(hidden, sim.Quirks{HiddenFor: time.Hour})
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					return faultIf(slices.Contains(call.IDs, hidden.ID), c.byID)
				})
				w.run(c.code, "sweep", "--yes", "--include", "ghosts")
				w.wantNoChange()
			})
		})
	}
}

func TestAGhostIsConfirmedAgainBeforeItsRemoval(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		ghost := shop.machine(1)
		resource, _ := w.sim.Get(ghost)
		w.Remove(ghost)
		c.AddModel(shop.record)
		var lists atomic.Int32
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Method == "AllModels" && lists.Add(1) == 2 {
				w.Add(cloud.Resource{Kind: resource.Kind, ID: resource.ID, Name: resource.Name, Tags: resource.Tags})
			}
			return jujusim.Fault{}
		})
		w.run(0, "sweep", "--yes", "--include", "ghosts")
		w.wantNoChange()
	})
}

func TestAControllerThatFailsPartwayIsNotTakenForDone(t *testing.T) {
	refuse := func(when func(jujusim.Call) bool) func(jujusim.Call) jujusim.Fault {
		return func(call jujusim.Call) jujusim.Fault {
			return faultIf(when(call), jujusim.Fault{Code: "unauthorized access", Message: "no"})
		}
	}
	t.Run("it refuses the destroy", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			c.Intercept(refuse(jujusim.Call.Changes))
			wantText(t, w.run(4, "kill", "shop", "--yes").model(shop.uuid).Detail, "did not accept")
			shop.wantCleared()
		})
	})
	t.Run("it refuses to remove a ghost", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			w.Remove(shop.machine(1))
			c.AddModel(shop.record)
			c.Intercept(refuse(jujusim.Call.Changes))
			wantText(t, w.run(4, "sweep", "--yes", "--include", "ghosts").model(shop.uuid).Detail, "did not remove machine 1")
		})
	})
	t.Run("it falls silent", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, shop := w.controller(jujusim.Options{TeardownDelay: time.Hour}), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			var told atomic.Bool
			c.Intercept(refuse(func(call jujusim.Call) bool { return told.Swap(told.Load() || call.Changes()) }))
			if r := w.run(4, "kill", "shop", "--yes", "--wait", "--timeout", "1m"); r.model(shop.uuid).Outcome == plan.Gone {
				t.Error("a controller that does not answer is taken to have forgotten the model")
			}
		})
	})
}

func TestALingeringRecordIsDroppedOnlyAfterAFreshWholeLook(t *testing.T) {
	for name, meanwhile := range map[string]func(*world, *model){
		"something has landed": func(_ *world, m *model) { m.instance(7, locked) },
		"a kind is unread":     func(w *world, _ *model) { w.sim.Intercept(deny("GET volumes")) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, shop := w.controller(lab), w.model("shop").deploy(1)
				c.AddModel(shop.record)
				c.Update(shop.uuid, func(m *jujusim.Model) { m.Linger = true })
				var done sync.WaitGroup
				done.Go(func() {
					time.Sleep(7 * time.Second)
					meanwhile(w, shop)
				})
				r := w.run(4, "kill", "shop", "--yes", "--wait")
				done.Wait()
				if _, listed := c.Model(shop.uuid); !listed {
					t.Errorf("the record was dropped:\n%s", r.stdout)
				}
			})
		})
	}
}

func TestALookThatFailsConfirmsNothing(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.model("shop").instance(0)
		w.beforeFirstChange(func() { w.sim.Intercept(deny("GET security-groups")) })
		if r := w.run(4, "kill", "shop", "--yes", "--wait"); r.Run.Confirmed {
			t.Error("the report says that it is confirmed")
		}
	})
}

func (w *world) wantTwoLooksAfter(last time.Time, apart time.Duration) {
	w.t.Helper()
	var looks []time.Time
	for _, call := range w.sim.Calls() {
		if call.Kind == cloud.Snapshot && !call.Time.Before(last) {
			looks = append(looks, call.Time)
		}
	}
	if n := len(looks); n < 2 || looks[n-1].Sub(looks[n-2]) < apart {
		w.t.Errorf("the looks were at %v", looks)
	}
}

func TestTwoLooksFollowTheLastChange(t *testing.T) {
	options := sim.Options{Latency: time.Millisecond}
	onBothClouds(t, options, func(w *world) {
		w.model("shop").deploy(1)
		w.run(0, "kill", "shop", "--yes", "--wait", "--settle", "7s")
		changes := w.sim.Changes()
		w.wantTwoLooksAfter(changes[len(changes)-1].Time, 7*time.Second)
	})
	simulate(t, options, func(w *world) {
		c := w.controller(lab)
		c.AddModel(w.model("empty").record)
		var told atomic.Pointer[time.Time]
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Changes() {
				time.Sleep(time.Second)
				told.Store(new(time.Now()))
			}
			return jujusim.Fault{}
		})
		w.run(0, "kill", "empty", "--yes", "--wait", "--settle", "7s")
		w.wantTwoLooksAfter(*told.Load(), 7*time.Second)
	})
}

func TestAServerThatOnlyTheJournalKnowsOfIsAskedFor(t *testing.T) {
	simulate(t, sim.Options{SoftDelete: true}, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		w.removePortsOf(server)
		w.sim.Intercept(deny("POST servers forceDelete"))
		w.run(4, "kill", shop.uuid, "--yes", "--wait")
		w.sim.Intercept(nil)
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		w.wantGone(server)
	})
}

func TestAPollThatIsRefusedProvesNothingAndEndsTheWait(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(sim.Never)}, func(w *world) {
		volume := w.model("shop").volume(0)
		w.beforeFirstChange(func() { w.sim.Intercept(deny("GET volumes")) })
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantFaster(30)
		r.wantItem(volume, plan.ReasonRequested, plan.Failed)
	})
}

func TestWhatWasLeftAndThenGoesIsCredited(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		server, volume := shop.instance(0), shop.volume(0)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Changing, sim.Forbidden) })
		time.AfterFunc(time.Second, func() {
			w.Remove(server)
			w.Remove(volume)
		})
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestAKeptInstanceThatOnlyLeavesTheListingIsNotCredited(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		server, volume := shop.instance(0, locked), shop.volume(0)
		w.removePortsOf(server)
		w.beforeFirstChange(func() { w.sim.SetQuirks(server, sim.Quirks{HiddenFor: time.Hour}) })
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(server, plan.ReasonLocked, plan.Kept)
		w.wantStanding(server)
		w.wantGone(volume)
	})
}

func TestWhatKeepsComingBackUnderOneIDIsGivenUp(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		group, _ := w.sim.Get(shop.group(""))
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Kind == cloud.Snapshot {
				w.Add(group)
			}
			return sim.NoFault
		})
		r := w.run(4, "kill", shop.uuid, "--yes", "--wait")
		wantText(t, r.item(group.Ref()).Detail, "listed again")
	})
}

func TestASweepThatCannotLockDeletesNothing(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab)
		w.model("gone").deploy(1)
		w.blockStateFolder("locks")
		wantText(t, w.run(1, "sweep", "--yes").stdout, "cannot take the sweep's lock")
		w.wantNoChange()
	})
}
