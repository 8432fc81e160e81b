package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func cloned(r *cloud.Resource) { r.CopySign = "cloned" }

const allThatMayBeIncluded = "name-matches,snapshots,addresses"

// copiesOfAVolume is the same scene for the simulator and for a lab.
func copiesOfAVolume(w *world, shop *model, copies []cloud.Ref) {
	original := shop.first(cloud.Volume)
	r := w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait", "--include", allThatMayBeIncluded)
	w.wantGone(original)
	w.wantStanding(copies...)
	for _, ref := range copies {
		wantText(w.t, r.wantItem(ref, plan.ReasonNotOwned, plan.Kept).Detail, "looks like a copy")
	}
	wantText(w.t, w.run(0, "wait", shop.uuid, "--no-juju").stderr, "looks like a copy", copies[0].ID)
}

func TestACopyOfAVolumeStays(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(1)
		copies := []cloud.Ref{
			shop.volume(0, cloned),
			shop.volume(0, cloned, untagged),
			shop.volume(0, cloned, named("rescue"), tag("juju-storage-instance", "data/0")),
		}
		if w.cloud == "openstack" {
			copies = append(copies, shop.volume(0, named("restored"), tag("src_backup_id", otherUUID)))
		}
		copiesOfAVolume(w, shop, copies)

		w.controller(jujusim.Options{})
		r := w.run(0, "sweep", "--yes", "--wait", "--include", allThatMayBeIncluded+",unrecorded")
		wantText(w.t, r.stderr, "looks like a copy", copies[0].ID)
		w.wantStanding(copies...)
	})
}

func TestALookAlikeIsNamedThoughNothingElseIsLeftOfItsModel(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		copied := shop.volume(0, cloned)
		w.controller(jujusim.Options{})
		for _, args := range [][]string{{"status"}, {"sweep", shop.uuid, "--yes"}, {"kill", "shop", "--yes", "--wait"}} {
			wantText(w.t, w.run(0, args...).stdout, "looks like a copy", copied.ID)
		}
		w.wantNoChange()
	})
}

func TestJujuIsNotLetLooseOnACopy(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(1)
		own := slices.Clone(shop.all)
		copied := shop.volume(0, cloned)
		lab := w.controller(jujusim.Options{})
		lab.AddModel(shop.record)

		w.run(0, "sweep", "--yes", "--wait", "--include", "unrecorded")
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		wantText(w.t, r.model(shop.uuid).Detail, "teardown would delete", copied.ID)
		w.wantGone(own...)
		w.wantStanding(copied)
		wantNoJujuChange(w.t, lab)
	})
}

func TestWhatTheRecordListsIsTheModelsThoughItWasRestored(t *testing.T) {
	for _, name := range []string{"openstack", "ec2", "lxd"} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{Cloud: name, DeleteTime: func(cloud.Resource) time.Duration { return time.Minute }}, func(w *world) {
				shop := w.model("shop")
				machine := shop.machine(0, cloned)
				shop.storage(0, cloned, link(cloud.AttachedTo, machine))
				shop.storage(1, cloned, named("imported"))
				w.controller(jujusim.Options{}).AddModel(shop.record)
				w.run(0, "kill", "shop", "--yes", "--wait")
				shop.wantCleared()
			})
		})
	}
}

func TestARetryKnowsARestoredVolumeThatTheRecordHad(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		restored := shop.storage(0, cloned)
		// This controller's teardown reaches another cloud, and so leaks everything.
		w.controller(jujusim.Options{Cloud: sim.New(sim.Options{})}).AddModel(shop.record)
		w.sim.SetQuirks(restored, sim.Quirks{FallBacks: 1000})
		w.exec(w.t.Context(), "kill", "shop", "--yes", "--wait", "--timeout", "1m")
		if !w.exists(restored) {
			w.t.Fatal("the first run was meant to fail")
		}

		w.sim.SetQuirks(restored, sim.Quirks{})
		w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestAVolumeThatIsRestoredAfterThePlanStays(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(1)
		volume := shop.first(cloud.Volume)
		w.answering("yes", func() {
			w.sim.Update(volume, tag("src_backup_id", otherUUID))
			time.Sleep(time.Hour)
		})
		w.exec(w.t.Context(), "kill", shop.uuid, "--no-juju", "--wait")
		w.wantGone(shop.first(cloud.Instance))
		w.wantStanding(volume)
	})
}

func TestTagsThatAPolicyCopiedProveNothing(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		machine := shop.machine(0)
		tagsOfMachine := func(r *cloud.Resource) { r.Tags = shop.made().Instance(0).Tags }
		mine := []cloud.Ref{w.add(cloud.Volume, "home", tagsOfMachine, link(cloud.AttachedTo, machine))}
		code := 0
		if w.cloud == "ec2" {
			mine = append(mine, shop.group("", named("office")), shop.instance(0, cloned))
			code = 4 // a root disk may have those tags too
		}
		r := w.run(code, "kill", shop.uuid, "--no-juju", "--yes", "--wait")
		w.wantGone(machine)
		for _, ref := range mine {
			if !w.exists(ref) || r.item(ref).Detail == "" {
				w.t.Errorf("%s is gone, or has no explanation", ref)
			}
		}
	})
}

func TestOnlyItsInstanceTellsARootDiskFromARestoredOne(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop")
		name := shop.made().Instance(0).Name + "-root"
		machine := shop.machine(0)
		outlivesMachine := shop.volume(0, cloned, named(name), link(cloud.AttachedTo, machine))
		restored := shop.volume(0, cloned, named(name))

		r := w.run(4, "kill", shop.uuid, "--no-juju", "--yes", "--wait")
		wantText(w.t, r.wantItem(restored, plan.ReasonAmbiguous, plan.Kept).Detail, "made from snapshot")
		w.wantGone(machine, outlivesMachine)
		w.wantStanding(restored)
		if left := w.Resources(); len(left) != 1 {
			w.t.Errorf("more than the restored disk is left: %v", left)
		}
	})
}

func TestAMachineRestoredFromAnImageIsNoDuplicate(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		shop.age = 40 * day
		recorded := []cloud.Ref{shop.machine(0), shop.machine(1)}
		restored := shop.instance(0, aged(10*day))
		duplicate := shop.instance(1, aged(shop.age+6*time.Minute))
		lab := w.controller(jujusim.Options{})
		lab.AddModel(shop.record)

		r := w.run(0, "sweep", "--yes", "--wait")
		w.wantGone(duplicate)
		w.wantStanding(append(recorded, restored)...)
		if found := r.findings(plan.FindingUnrecorded); len(found) != 1 || found[0].Resource != restored {
			w.t.Errorf("the restored machine is not named: %+v", r.Findings)
		}
		w.run(0, "sweep", "--yes", "--wait", "--include", "unrecorded")

		// The second kill has only the journal to tell when the original was made.
		for range 2 {
			r = w.run(4, "kill", "shop", "--yes", "--wait")
			wantText(w.t, r.wantItem(restored, plan.ReasonAmbiguous, plan.Kept).Detail, "restored copy", recorded[0].ID)
		}
		w.wantGone(recorded...)
		w.wantStanding(restored)
		wantNoJujuChange(w.t, lab)
	})
}

func TestACopyInAProjectOfBackupsStays(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		backups := w.inCI()
		shop := backups.model("shop")
		copied := shop.instance(0, cloned, status("Stopped"))
		leaked := backups.model("blog").instance(0)
		w.controller(jujusim.Options{})

		w.run(0, "sweep", "--yes", "--wait", "--lxd-project", "ci")
		backups.wantGone(leaked)
		r := w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "ci", "--include", "name-matches")
		wantText(w.t, r.item(copied).Detail, "looks like a copy")
		backups.wantStanding(copied)
	})
}

func TestASweepLeavesWhatWasBroughtBack(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		container, volume := shop.instance(0), shop.volume(0)
		exported := slices.DeleteFunc(w.Resources(), func(r cloud.Resource) bool { return !slices.Contains(shop.all, r.Ref()) })
		w.controller(jujusim.Options{})
		w.run(0, "kill", shop.uuid, "--yes", "--wait")

		time.Sleep(time.Hour)
		for _, r := range exported {
			w.Add(r)
		}
		r := w.run(0, "sweep", "--yes", "--wait")
		for _, ref := range []cloud.Ref{container, volume} {
			wantText(w.t, r.item(ref).Detail, "brought it back")
			if !w.exists(ref) {
				w.t.Fatalf("the sweep took %s", ref)
			}
		}

		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		shop.wantCleared()
		if history := readHistory(w); len(history.Events) != 2 || history.Freed.Instances != 2 {
			w.t.Errorf("the history lacks a delete: %+v", history)
		}
	})
}

func TestAnInstanceThatIsStartedEveryMorningExpires(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		old, young := w.model("test-old"), w.model("test-young")
		old.age = 30 * day
		w.sim.SetQuirks(old.machine(0), sim.Quirks{LastStarted: time.Now().Add(-3 * time.Hour)})
		young.machine(0)
		lab := w.controller(jujusim.Options{})
		lab.AddModel(old.record)
		lab.AddModel(young.record)

		w.run(0, "sweep", "--yes", "--wait", "--account", w.account, "--ttl", "7d", "--match", "test-*")
		old.wantCleared()
		w.wantStanding(young.all...)
	})
}
