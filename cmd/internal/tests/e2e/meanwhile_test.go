package e2e

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// slowSurvey draws the first survey out to 40 s, and does something early in it.
func (w *world) slowSurvey(meanwhile func(), otherwise func(sim.Call) sim.Fault) {
	var listings atomic.Int32
	time.AfterFunc(5*time.Second, meanwhile)
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Kind != cloud.Snapshot {
			return otherwise(call)
		}
		count := listings.Add(1)
		if count <= 2 {
			time.Sleep(20 * time.Second)
		}
		return faultIf(count == 1, sim.Unavailable)
	})
}

func noFault(sim.Call) sim.Fault { return sim.NoFault }

func TestAStalePlanIsCheckedBeforeEachChange(t *testing.T) {
	for name, flags := range map[string][]string{"delete": nil, "release": {"--keep-storage"}} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				shop := w.model("shop")
				volume := shop.volume(0)
				w.slowSurvey(func() { w.sim.Update(volume, tag("juju-model-uuid", w.model("heir").uuid)) }, noFault)
				w.run(0, append([]string{"kill", shop.uuid, "--yes"}, flags...)...).wantItem(volume, plan.ReasonNotOwned, plan.Kept)
				w.wantStanding(volume)
			})
		})
	}
}

func TestJujuIsNotToldIfAStalePlanCannotBeChecked(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(10 * time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		var late atomic.Bool
		w.slowSurvey(func() { late.Store(true) }, func(call sim.Call) sim.Fault {
			return faultIf(late.Load() && call.Kind == cloud.Volume, sim.Forbidden)
		})
		w.run(4, "kill", "shop", "--yes")
		wantNoJujuChange(t, c)
		w.wantStanding(shop.first(cloud.Volume))
	})
}

func TestADeleteThatIsRetriedIsCheckedAgain(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		volume := shop.volume(0)
		recovers := time.Now().Add(20 * time.Second)
		w.sim.SetQuirks(volume, sim.Quirks{FallBacks: 1})
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing && time.Now().Before(recovers) {
				w.sim.Update(volume, tag("reaper-keep", "true"))
			}
			return sim.NoFault
		})
		w.run(4, "kill", shop.uuid, "--yes", "--wait").wantItem(volume, plan.ReasonProtected, plan.Kept)
		if !w.exists(volume) {
			t.Error("the protected volume is gone")
		}
	})
}

func TestJujuIsNotToldOnceSomethingHasBeenSpared(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		volume, slow := shop.first(cloud.Volume), shop.machine(1)
		c.AddModel(shop.record)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing {
				w.sim.Update(volume, tag("reaper-keep", "true"))
			}
			if call.Changing && slices.Contains(call.IDs, slow.ID) {
				time.Sleep(10 * time.Second)
			}
			return sim.NoFault
		})
		w.run(4, "kill", "shop", "--yes", "--wait")
		wantNoJujuChange(t, c)
		w.wantStanding(volume)
	})
}

func TestJujuIsNotToldLaterOverAnInstanceThatWasRefused(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		server, guarded := shop.first(cloud.Instance), shop.volume(5, tag("reaper-keep", "true"))
		c.AddModel(shop.record)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Action != "DELETE servers" {
				return sim.NoFault
			}
			w.sim.Update(guarded, tag("reaper-keep", "false")) // which lifts the plan's reason to withhold
			return sim.Forbidden
		})
		w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantStanding(server, shop.first(cloud.Volume), guarded)
		wantNoJujuChange(t, c)
		if tries := w.changesTo(shop.first(cloud.Volume)); tries > 0 {
			t.Errorf("the volume of a server that stays got %d deletes", tries)
		}
	})
}

func TestAVolumeThatAStrangerAttachesIsLeftAndSaidToBe(t *testing.T) {
	onBothClouds(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
		shop, taker := w.model("shop").deploy(1), w.add(cloud.Instance, "taker")
		volume := shop.first(cloud.Volume)
		w.beforeFirstChange(func() {
			w.sim.Update(volume, func(r *cloud.Resource) { r.Links = []cloud.Link{{Type: cloud.AttachedTo, To: taker}} })
		})
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(volume, plan.ReasonInUse, plan.Kept)
		w.wantStanding(volume, taker)
	})
}

func TestAReleaseThatDoesNotShowKeepsJujuAway(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		volume := shop.first(cloud.Volume)
		c.AddModel(shop.record)
		w.sim.Intercept(func(sim.Call) sim.Fault {
			w.sim.Update(volume, tag("juju-model-uuid", shop.uuid))
			return sim.NoFault
		})
		r := w.run(4, "kill", "shop", "--yes", "--keep-storage")
		wantText(t, r.item(volume).Detail, "does not show them")
		wantNoJujuChange(t, c)
	})
}

func TestWaitLetsGoOfWhatLeavesTheModel(t *testing.T) {
	for name, change := range map[string]option{"released": released, "imported": tag("juju-model-uuid", otherUUID)} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				shop := w.model("shop")
				volume := shop.volume(0)
				time.AfterFunc(10*time.Second, func() { w.sim.Update(volume, change) })
				w.run(0, "wait", shop.uuid, "--timeout", "1m")
				w.wantNoChange()
			})
		})
	}
}

func TestASweepsPrompt(t *testing.T) {
	t.Run("declined", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			w.controller(lab)
			w.model("gone").deploy(1)
			w.answering("n", func() {})
			w.run(3, "sweep")
			w.wantNoChange()
		})
	})
	t.Run("the cloud is read again", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			w.controller(lab)
			gone := w.model("gone")
			taken, spared := gone.instance(0), gone.instance(1)
			w.answering("y", func() { w.sim.Update(spared, tag("reaper-keep", "true")) })
			w.run(0, "sweep")
			w.wantGone(taken)
			w.wantStanding(spared)
		})
	})
}

func TestAVolumeWhoseInstanceWentBetweenListingsIsReadAgain(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2", TerminatedLinger: -time.Second}, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		volume := shop.volume(0, link(cloud.AttachedTo, server))
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Action == "DescribeInstances" && w.exists(server) {
				time.Sleep(time.Second)
				w.Remove(server)
				w.sim.Update(volume, tag("juju-model-uuid", otherUUID))
			}
			return sim.NoFault
		})
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		w.wantStanding(volume)
	})
}
