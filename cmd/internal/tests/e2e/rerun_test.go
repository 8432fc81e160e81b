package e2e

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func instancesTake(d time.Duration) func(cloud.Resource) time.Duration {
	return func(r cloud.Resource) time.Duration { return map[cloud.Kind]time.Duration{cloud.Instance: d}[r.Kind] }
}

func TestASecondPassKeepsWhatTheFirstVouchedFor(t *testing.T) {
	for _, late := range []bool{false, true} {
		t.Run(map[bool]string{false: "control", true: "late"}[late], func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				shop := w.model("shop")
				disk := w.add(cloud.Volume, "disk", link(cloud.DiesWith, shop.instance(0)))
				w.add(cloud.Snapshot, "backup", link(cloud.Pins, disk))
				if late {
					w.beforeFirstChange(func() { shop.volume(3) })
				}
				w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), disk)
				w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), disk)
			})
		})
	}
}

func TestTwoModelsThatOnlyShortNamesShowBothGo(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		a, b := w.add(cloud.Instance, "juju-shop-machine-3"), w.add(cloud.Instance, "juju-blog-machine-3")
		w.wantHonest(w.try("kill", "shop", "blog", "--yes", "--wait", "--include", "name-matches"), a, b)
		w.wantGone(a, b)
	})
}

func TestAnAddressTakenOffItsPortStays(t *testing.T) {
	for _, secondListingFails := range []bool{false, true} {
		simulate(t, sim.Options{DeleteTime: instancesTake(45 * time.Second)}, func(w *world) {
			shop := w.model("shop")
			port := w.portNamedAfter(shop.instance(0))
			address := w.add(cloud.Address, "", link(cloud.AssociatedWith, port))
			var listings atomic.Int32
			time.AfterFunc(5*time.Second, func() {
				w.sim.Update(address, detached)
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					return faultIf(secondListingFails && call.Kind == cloud.Port && len(call.IDs) == 0 && listings.Add(1) == 2, sim.Forbidden)
				})
			})
			w.try("kill", shop.uuid, "--yes", "--wait", "--include", "addresses")
			w.wantStanding(address)
		})
	}
}

func TestARerunTakesAGhostsGroup(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, shop := w.controller(stalled), w.model("shop")
		shop.machine(0)
		group := shop.group("-1")
		w.Remove(shop.machine(1))
		c.AddModel(shop.record)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Changing, sim.Unavailable) })
		w.try("sweep", "--yes", "--wait", "--include", "ghosts", "--timeout", "1m")
		w.sim.Intercept(nil)
		w.try("plan", "--include", "ghosts")
		w.try("sweep", "--yes", "--wait", "--include", "ghosts")
		w.wantGone(group)
	})
}

func TestASweepThatEndsAControllerFinishesItsOrphans(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: instancesTake(40 * time.Second)}, func(w *world) {
		c, own, gone := w.controller(lab), w.model("controller"), w.model("gone").deploy(1)
		own.machine(0, tag("juju-is-controller", "true"))
		own.record.IsController = true
		c.AddModel(own.record)
		w.beforeFirstChange(func() { w.must(c.SetDown(true)) })
		w.try("sweep", "--yes", "--wait", "--ttl", "1d", "--match", "controller", "--account", w.account, "--kill-controller")
		own.wantCleared()
		gone.wantCleared()
	})
}

func TestAnOldStrikeDoesNotOverruleANewPlan(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		port := w.portNamedAfter(server)
		w.sim.Intercept(deny("DELETE servers"))
		w.try("kill", shop.uuid, "--yes", "--wait")
		w.sim.Update(port, detached)
		w.try("kill", shop.uuid, "--yes", "--wait")
		w.sim.Intercept(nil)
		time.Sleep(day)
		w.sim.Update(port, link(cloud.BoundTo, server))
		saved := w.file("plan.json", "")
		w.try("plan", shop.uuid, "--save", saved)
		w.try("kill", "--plan", saved, "--yes", "--wait")
		w.wantGone(server, port)
	})
}

func TestARefusedRemedyDoesNotUndoAnAcceptedDelete(t *testing.T) {
	simulate(t, sim.Options{SoftDelete: true}, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		port := w.portMadeFor(server)
		w.sim.Intercept(deny("POST servers forceDelete"))
		w.try("kill", shop.uuid, "--yes", "--wait")
		w.Remove(server) // Nova reclaims it
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), port)
	})
}

func TestARefusedRepeatDoesNotUndoAnAcceptedDelete(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: instancesTake(100 * time.Second)}, func(w *world) {
		shop := w.model("shop")
		port := w.portMadeFor(shop.instance(0))
		var deletes atomic.Int32
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Action == "DELETE servers" && deletes.Add(1) > 1, sim.Forbidden)
		})
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), port)
	})
}

func TestAnUnreadVolumeDoesNotDisownItsSnapshot(t *testing.T) {
	for outage := 40 * time.Second; outage <= 70*time.Second; outage += 10 * time.Second {
		t.Run(outage.String(), func(t *testing.T) {
			simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
				shop := w.model("shop")
				volume := shop.volume(0, link(cloud.AttachedTo, shop.instance(0)))
				snapshot := w.add(cloud.Snapshot, "backup", link(cloud.CopyOf, volume))
				start := time.Now()
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					since := time.Since(start)
					return faultIf(since < outage && (call.Changing || (call.Kind == cloud.Volume && since > 5*time.Second)), sim.Unavailable)
				})
				w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait", "--include", "snapshots"), snapshot)
			})
		})
	}
}

func TestKeepStorageTakesInALateVolume(t *testing.T) {
	onBothClouds(t, sim.Options{DeleteTime: instancesTake(5 * time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		late := make(chan cloud.Ref, 1)
		w.beforeFirstChange(func() { late <- shop.volume(4) })
		if r := w.try("kill", "shop", "--yes", "--wait", "--keep-storage"); r.code != 0 || !w.exists(<-late) {
			w.t.Errorf("exit %d", r.code)
		}
	})
}

func TestAModelThatMigratesAwayIsNotGone(t *testing.T) {
	for _, untraceable := range []bool{false, true} {
		simulate(t, sim.Options{DeleteTime: instancesTake(40 * time.Second)}, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			c.AddModel(shop.record)
			time.AfterFunc(5*time.Second, func() {
				c.Migrate(shop.uuid)
				c.Intercept(func(call jujusim.Call) jujusim.Fault {
					return faultIf(untraceable && call.Model == shop.uuid, jujusim.Fault{Code: "try again", Message: "try again"})
				})
			})
			if r := w.try("kill", "shop", "--yes", "--wait"); r.code == 0 {
				t.Errorf("untraceable %t: exit 0, and the model lives on another controller", untraceable)
			}
		})
	}
}

func TestWaitKnowsAPortOfAKillThatWasCutShort(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: instancesTake(20 * time.Second)}, func(w *world) {
		shop := w.model("shop")
		port := w.portMadeFor(shop.instance(0))
		ctx, interrupt := context.WithCancel(w.t.Context())
		time.AfterFunc(5*time.Second, interrupt)
		w.exec(ctx, "kill", shop.uuid, "--yes", "--wait")
		w.wantHonest(w.try("wait", shop.uuid, "--timeout", "2m"), port)
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait"), port)
	})
}

func TestAWithheldDestroyIsTriedAgainAfterAnOutage(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: instancesTake(5 * time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		shop.machine(0)
		c.AddModel(shop.record)
		start := time.Now()
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			since := time.Since(start)
			return faultIf(call.Kind == cloud.Volume && since > 2*time.Second && since < 25*time.Second, sim.Unavailable)
		})
		if r := w.try("kill", "shop", "--yes", "--wait"); r.code != 0 || !slices.ContainsFunc(c.Calls(), jujusim.Call.Changes) {
			t.Errorf("exit %d after %v", r.code, time.Since(start))
		}
	})
}

func TestARerunOfASavedSweepIsNotPutOffByAVolumeThatItSpared(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab)
		gone, taker, saved := w.model("gone").deploy(1), w.add(cloud.Instance, "taker"), w.file("plan.json", "")
		volume := gone.first(cloud.Volume)
		w.run(0, "plan", "--save", saved)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Action == "DELETE servers" {
				w.sim.Update(volume, func(r *cloud.Resource) { r.Links = []cloud.Link{{Type: cloud.AttachedTo, To: taker}} })
			}
			return faultIf(call.Changing && call.Kind == cloud.SecurityGroup, sim.Forbidden)
		})
		w.run(4, "kill", "--plan", saved, "--yes", "--wait")
		w.sim.Intercept(nil)
		w.try("kill", "--plan", saved, "--yes", "--wait")
		w.wantGone(gone.first(cloud.SecurityGroup))
		w.wantStanding(volume, taker)
	})
}

// A controller that is restored from a backup brings the model back, and only then tells whose it is.
func TestAKillSparesAGoneModelThatIsListedAgain(t *testing.T) {
	scene := func(name string, kill func(w *world, restore func())) {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, shop := w.controller(lab), w.model("shop").deploy(1)
				shop.record.Owner = "bob"
				kill(w, func() { c.AddModel(shop.record) })
				w.wantStanding(shop.all...)
			})
		})
	}
	scene("at the prompt", func(w *world, restore func()) {
		w.answering("yes\n", func() {
			restore()
			time.Sleep(time.Minute)
		})
		w.run(3, "kill", "shop", "--wait").wantRefusal(plan.ReasonNotInPlan, "lists it again")
	})
	scene("after a saved plan", func(w *world, restore func()) {
		saved := w.file("plan.json", "")
		w.run(0, "plan", "shop", "--save", saved)
		restore()
		w.run(3, "kill", "--plan", saved, "--yes", "--wait").wantRefusal(plan.ReasonNotInPlan, "lists it again")
	})
}

func TestAKillStopsAtAGoneModelThatIsListedAgain(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: instancesTake(50 * time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		storage := shop.volume(0, link(cloud.AttachedTo, shop.instance(0)))
		shop.record.Owner = "bob"
		time.AfterFunc(5*time.Second, func() { c.AddModel(shop.record) })
		w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantStanding(storage)
		wantNoJujuChange(t, c)
	})
}
