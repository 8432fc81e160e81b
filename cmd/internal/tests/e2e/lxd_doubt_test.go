package e2e

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// The config alone tells the project, and any protection among the resource-tags.
func TestAModelOnLXDWhoseConfigCannotBeReadStays(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		prod, shop, lab := w.model("prod").deployOnLXD(1), w.inCI().model("shop").deployOnLXD(1), w.controller(jujusim.Options{})
		prod.record.Tags, shop.record.Project = map[string]string{"reaper-keep": "true", "run": "42"}, "ci"
		w.model("shop").instance(0) // lxc copy --target-project
		lab.AddModel(prod.record)
		lab.AddModel(shop.record)
		refuseFacade(lab, "ModelConfig")
		for _, args := range [][]string{{"kill", "prod"}, {"kill", "shop"}, {"kill", "--tag", "run=42"}, {"sweep", "--ttl", "1h", "--match", "*", "--account", w.account}} {
			r := w.exec(w.t.Context(), append(args, "--yes", "--wait")...)
			if wantText(t, r.stdout+r.stderr, "config"); r.code != 1 {
				t.Errorf("%s: exit %d, want 1", args, r.code)
			}
		}
		w.wantNoChange()
	})
}

// With the original gone, a second run would take the copy for it.
func TestNeitherOfTwoVolumesGoesWhileNothingTellsWhichIsTheCopy(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		instance := shop.machine(0)
		original, copied := shop.volume(0, usedBy(instance)), copyToPool(shop, "cold")
		for range 2 {
			w.run(4, "kill", shop.uuid, "--yes", "--wait").wantItem(copied, plan.ReasonAmbiguous, plan.Kept)
			w.wantStanding(original, copied)
		}
		w.wantGone(instance)
		w.Remove(copied)
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestACopyOfAControllerOnLXDIsNotAnotherOfItsMachines(t *testing.T) {
	onLXD(t, func(w *world) {
		own := w.model("controller")
		bootstrapped := func(r *cloud.Resource) { delete(r.Tags, "juju-machine-id") }
		original := own.instance(0, tag("juju-is-controller", "true"), bootstrapped)
		copied := own.instance(1, tag("juju-is-controller", "true"), bootstrapped)
		w.run(0, "kill", own.uuid, "--yes", "--wait", "--kill-controller")
		w.wantGone(original)
		w.wantRunning(copied)
	})
}

func TestASavedPlanKnowsAProfileOnceTheLastInstanceHasGone(t *testing.T) {
	onLXD(t, func(w *world) {
		shop, path := w.model("shop"), w.file("plan.json", "")
		instance := shop.machine(0)
		shop.profile("", usedBy(instance))
		w.run(0, "plan", "shop", "--save", path)
		w.Remove(instance)
		w.run(0, "kill", "--plan", path, "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestARerunLooksInTheProjectOfAModelThatJujuHasForgotten(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		ci := w.inCI()
		shop, lab := ci.model("shop").deployOnLXD(1), w.controller(jujusim.Options{Cloud: ci.scenery})
		shop.record.Project = "ci"
		lab.AddModel(shop.record)
		w.run(0, "kill", "shop", "--yes")
		wantText(t, w.exec(w.t.Context(), "kill", "shop", "--yes", "--wait").stdout, "the 2 projects below")
		late := shop.instance(1)

		w.run(4, "wait", "shop", "--timeout", "1m")
		if r := w.run(0, "plan", shop.uuid, "--no-juju"); slices.Contains(r.deletions(), late) {
			t.Error("with no controller, the journal widened the search")
		}
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestASnapshotMadeDuringTheStopIsNotLost(t *testing.T) {
	onLXD(t, func(w *world) {
		instance := w.model("shop").machine(0)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Action == "PUT instances state" {
				w.sim.Update(instance, snapshotted)
			}
			return sim.NoFault
		})
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(instance, plan.ReasonNotIncluded, plan.Kept)
		if !w.exists(instance) {
			t.Error("it is gone")
		}
	})
}
