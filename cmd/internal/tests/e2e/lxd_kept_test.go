package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func (w *world) backUp(ref cloud.Ref) {
	w.add(cloud.Snapshot, "backup-of-"+string(ref.Kind), link(cloud.Pins, ref))
}

// backupsOnLXD is the same scene for the simulator and for the real thing.
func backupsOnLXD(w *world, flags ...string) {
	shop := w.model("shop")
	instance, volume, plain := shop.machine(0), shop.storage(0), shop.storage(1)
	w.backUp(instance)
	w.backUp(volume)
	kill := append([]string{"kill", shop.uuid, "--yes", "--wait"}, flags...)

	if doomed := w.run(0, append([]string{"plan", shop.uuid}, flags...)...).deletions(); len(doomed) != 1 {
		w.t.Errorf("the plan deletes %v, want only %v", doomed, plain)
	}
	r := w.run(4, kill...)
	w.wantGone(plain)
	w.wantRunning(instance, volume)
	r.wantItem(instance, plan.ReasonNotIncluded, plan.Kept)
	r.wantItem(volume, plan.ReasonNotIncluded, plan.Kept)

	w.run(0, append(kill, "--include", "snapshots")...)
	shop.wantCleared()
}

func TestBackupsOnLXDAreKeptAsSnapshotsAre(t *testing.T) {
	onLXD(t, func(w *world) { backupsOnLXD(w) })
}

func TestABackupMadeAfterThePlanKeepsItsContainer(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		instance, other := shop.machine(0), shop.machine(1)
		w.answering("y", func() { w.backUp(instance) })
		w.run(4, "kill", "shop", "--wait")
		w.wantRunning(instance)
		w.wantGone(other)
	})
}

func TestBackupsThatCannotBeListedAreNotNone(t *testing.T) {
	onLXD(t, func(w *world) {
		instance := w.model("shop").machine(0)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Action == "GET instances backups", sim.ServerError)
		})
		w.run(1, "plan", "shop")
		if r := w.exec(w.t.Context(), "kill", "shop", "--yes", "--wait"); r.code == 0 {
			t.Errorf("exit 0:\n%s", r.stdout)
		}
		w.wantRunning(instance)
	})
}

func TestAContainerThatCannotBeStoppedStaysInLXD(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		hung, broken := shop.machine(0), shop.machine(1, status("Error"))
		w.sim.SetQuirks(hung, sim.Quirks{DeadHost: true})
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantRunning(hung)
		w.wantGone(broken)
		wantText(t, r.item(hung).Detail, "processes may still run")
	})
}

// adoptionOnLXD is the same scene for the simulator and for the real thing.
func adoptionOnLXD(w *world, giveAddress func(cloud.Ref, string)) {
	gone, heir := w.model("gone"), w.model("heir")
	adopted, orphan := gone.instance(0), gone.instance(1)
	giveAddress(adopted, "192.0.2.40")
	giveAddress(orphan, "192.0.2.41")
	heir.record.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, Addresses: []string{"192.0.2.40"}}}
	w.controller(jujusim.Options{}).AddModel(heir.record)
	w.run(0, "sweep", "--yes", "--wait", "--older-than", "1ms").wantItem(adopted, plan.ReasonInUse, plan.Kept)
	w.wantGone(orphan)
	w.wantRunning(adopted)
}

func TestAContainerThatAnotherModelAdoptedStays(t *testing.T) {
	onLXD(t, func(w *world) {
		adoptionOnLXD(w, func(ref cloud.Ref, ip string) {
			w.sim.Update(ref, func(r *cloud.Resource) { r.IPs = []string{ip} })
		})
		for _, call := range w.sim.Calls() {
			if call.Action == "GET instances state" {
				t.Errorf("the leases tell every address, and yet the state of %v was read", call.IDs)
			}
		}
	})
}
