package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func from(image string) option { return func(r *cloud.Resource) { r.Image = image } }

func TestAnInstanceFromAnotherImageIsNoDuplicateHoweverSoonItCame(t *testing.T) {
	for _, command := range [][]string{{"kill", "shop"}, {"kill", "shop", "--no-juju"}, {"sweep"}} {
		t.Run(command[len(command)-1], func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				shop := w.model("shop")
				original := shop.machine(0, from("ubuntu"))
				duplicate := shop.instance(0, from("ubuntu"), aged(shop.age-5*time.Minute))
				restored := shop.instance(0, from("backup"), aged(shop.age-10*time.Second))
				w.controller(jujusim.Options{}).AddModel(shop.record)

				if command[0] == "sweep" {
					w.run(0, "sweep", "--yes", "--wait")
				} else {
					for range 2 { // the second has only the journal to tell the original's image
						r := w.run(4, append(command, "--yes", "--wait")...)
						wantText(w.t, r.wantItem(restored, plan.ReasonAmbiguous, plan.Kept).Detail, "restored copy", original.ID)
					}
					w.wantGone(original)
				}
				w.wantGone(duplicate)
				w.wantStanding(restored)
			})
		})
	}
}

func TestAnInstanceThatShowsItWasRestoredStaysUnlessItIsRecorded(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		restore := func(m *model, machine int) cloud.Ref {
			if w.cloud == "ec2" {
				return m.instance(machine, tag("aws:backup:source-resource", "i-0123"))
			}
			return m.instance(machine, from(cloud.FromVolume), link(cloud.TakesAlong, w.add(cloud.Volume, "root", cloned)))
		}
		shop, blog := w.model("shop"), w.model("blog")
		restored := restore(shop, 0)
		r := w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait")
		wantText(w.t, r.wantItem(restored, plan.ReasonNotOwned, plan.Kept).Detail, "looks like a copy")
		w.wantNoChange()

		blog.recordMachine(0, restore(blog, 0).ID)
		w.controller(jujusim.Options{}).AddModel(blog.record)
		w.run(0, "kill", "blog", "--yes", "--wait")
		blog.wantCleared()
		w.wantStanding(restored)
	})
}

func TestANamelessPortThatNovaDidNotMakeStays(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		server := shop.machine(0)
		mine := w.add(cloud.Port, "", aged(shop.age+5*time.Second), link(cloud.BoundTo, server))
		later := w.add(cloud.Port, "", aged(time.Hour), link(cloud.BoundTo, server))
		address := w.add(cloud.Address, "", link(cloud.AssociatedWith, later))
		r := w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait", "--include", "addresses")
		r.wantItem(mine, plan.ReasonNotOwned, plan.Kept)
		r.wantItem(later, plan.ReasonNotOwned, plan.Kept)
		w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait", "--include", "addresses")
		w.wantGone(server)
		w.wantStanding(later, address)
		if !w.exists(mine) {
			w.t.Error("the user's port is gone")
		}
	})
}

func TestAVolumeBesideNothingButCopiesOfItsContainersStays(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		backups := w.inCI()
		shop := backups.model("shop")
		shop.instance(0, cloned, status("Stopped"))
		volume := shop.volume(0)
		w.run(4, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "ci").wantItem(volume, plan.ReasonAmbiguous, plan.Kept)
		w.controller(jujusim.Options{})
		w.exec(w.t.Context(), "sweep", "--yes", "--wait", "--lxd-project", "ci")
		backups.wantStanding(shop.all...)
	})
}

func TestWhatWasDeletedFromAnotherProjectIsACopy(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		backups := w.inCI()
		shop, copied := w.model("shop"), backups.model("shop")
		for _, m := range []*model{shop, copied} {
			m.instance(0)
			m.volume(0)
		}
		w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "default")
		shop.wantCleared()
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "ci")
		w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "default", "--lxd-project", "ci")
		if left := backups.Resources(); !backups.exists(copied.all[0]) || !backups.exists(copied.all[1]) {
			w.t.Errorf("of the copies, only these are left: %v", left)
		}
	})
}
