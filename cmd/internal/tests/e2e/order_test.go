package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// slowToChange holds up every change to one resource.
func (w *world) slowToChange(ref cloud.Ref) {
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing && slices.Contains(call.IDs, ref.ID) {
			time.Sleep(5 * time.Second)
		}
		return sim.NoFault
	})
}

func (w *world) wantChangedFirst(ref cloud.Ref) {
	w.t.Helper()
	if changes := w.sim.Changes(); changes[0].Ref != ref {
		w.t.Errorf("%s is not changed first: %v", ref, changes)
	}
}

func TestStorageIsReleasedBeforeAnythingGoes(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		volume := w.model("shop").deploy(1).first(cloud.Volume)
		w.slowToChange(volume)
		w.run(0, "kill", "shop", "--yes", "--wait", "--keep-storage")
		w.wantChangedFirst(volume)
	})
}

func TestAControllerGoesBeforeTheModelsThatItWouldMend(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.model("shop").deploy(1)
		controller := w.model("controller").instance(0, tag("juju-is-controller", "true"))
		w.slowToChange(controller)
		w.run(0, "kill", "-c", labUUID, "--all-models", "--kill-controller", "--yes", "--wait")
		w.wantChangedFirst(controller)
	})
}

func TestOnlyAGuestWithAKeptVolumeIsShutDownGently(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop").deploy(1)
		gentle := shop.instance(1)
		w.add(cloud.Volume, "mine", link(cloud.AttachedTo, gentle))
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
		for _, call := range w.sim.Calls() {
			if call.Action == "TerminateInstances" && call.SkipOSShutdown == slices.Contains(call.IDs, gentle.ID) {
				t.Errorf("%v skip the shutdown: %t", call.IDs, call.SkipOSShutdown)
			}
		}
	})
}

func TestWhatHangsOnARefusedDeleteIsNotTried(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		port := w.portNamedAfter(server)
		w.sim.Intercept(deny("DELETE servers"))
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(port, plan.ReasonRequested, plan.Blocked)
		w.wantStanding(server, port)
	})
}

func TestAGroupWaitsForTheRuleThatNamesIt(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop")
		named := shop.group("-0")
		shop.group("-1", link(cloud.RuleNames, named))
		w.sim.Intercept(deny("RevokeSecurityGroupIngress"))
		w.run(4, "kill", shop.uuid, "--yes", "--wait").wantItem(named, plan.ReasonRequested, plan.Blocked)
		if tries := w.changesTo(named); tries > 0 {
			t.Errorf("it got %d deletes that could not work", tries)
		}
	})
}

func TestAnUnforeseenUseEndsTheTriesBeforeTheDeadline(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		group := shop.group("")
		w.beforeFirstChange(func() { w.add(cloud.Port, "vip", link(cloud.MemberOf, group)) })
		r := w.run(4, "kill", shop.uuid, "--yes", "--wait")
		r.wantFaster(30)
		if blockers := r.wantItem(group, plan.ReasonRequested, plan.Blocked).BlockedBy; len(blockers) != 1 {
			t.Errorf("its blockers are %v", blockers)
		}
	})
}

func TestANameIsResolvedOverAllTargets(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"north", "south"}}, func(w *world) {
		w.model("shop").instance(0)
		w.scenery = w.sim.Region("south")
		w.model("shop", "namesake").instance(0)
		config := w.file("config.yaml", "targets:\n  north: {region: north}\n  south: {region: south}\n")
		w.run(3, "plan", "shop", "--target", "all", "--config", config).wantRefusal(plan.ReasonAmbiguous)
		w.run(3, "kill", "shop", "--yes", "--target", "all", "--config", config).wantRefusal(plan.ReasonAmbiguous)
		w.wantNoChange()
	})
}
