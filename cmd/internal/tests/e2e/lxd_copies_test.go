package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestAnUnusedProfileWithACharmsNameMayBeACopy(t *testing.T) {
	onLXD(t, func(w *world) {
		shop, lab := w.model("shop").deployOnLXD(1), w.controller(jujusim.Options{})
		charms := shop.profile("-db-3", usedBy(shop.first(cloud.Instance)))
		copied := shop.profile("-backup-2")
		lab.AddModel(shop.record)

		// The first run is cut short, so only its journal tells that a container used the charm's.
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && call.Kind == cloud.Profile, sim.Forbidden)
		})
		w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantGone(shop.first(cloud.Instance))
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })

		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(copied, plan.ReasonNotIncluded, plan.Kept)
		w.wantGone(charms)
		w.wantStanding(copied)
		wantNoJujuChange(t, lab)

		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "name-matches")
		shop.wantCleared()
	})
}

func TestLabCopiesInAProjectOfBackupsStay(t *testing.T) {
	lab, backups := cloudtest.NewLXDLab(t), cloudtest.NewLXDLab(t)
	w, pool := onLab(t, lab), lab.Vars["LAB_LXD_POOL"]
	w.controller(jujusim.Options{})
	shop := w.model("shop")
	container, volume := shop.instance(0, status("Stopped")), shop.volume(0)
	path := pool + "/" + shop.made().Volume(0).Name
	lab.Lxc("copy", container.ID, container.ID, "--target-project", backups.Project(), "--no-profiles", "--storage", pool)
	lab.Lxc("storage", "volume", "copy", path, path, "--target-project", backups.Project())
	profile := shop.profile("", usedBy(container))
	shop.profile("-db-3", usedBy(container))
	spare := cloud.Ref{Kind: cloud.Profile, ID: profile.ID + "-backup-2"}
	lab.Lxc("profile", "copy", profile.ID, spare.ID)
	far := *w
	far.scenery = backups

	w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", lab.Project())
	w.wantGone(shop.all...)
	w.wantStanding(spare)

	both := []string{"--yes", "--wait", "--lxd-project", lab.Project() + "," + backups.Project()}
	w.run(0, append([]string{"kill", shop.uuid}, both...)...).wantItem(volume, plan.ReasonNotOwned, plan.Kept)
	// On a runner with no journal, only the container beside it tells that the volume may be a copy.
	runner := w.withEnv("XDG_STATE_HOME=" + t.TempDir())
	runner.run(0, append([]string{"sweep", "--older-than", "1s"}, both...)...)
	runner.run(4, append([]string{"kill", shop.uuid}, both...)...).wantItem(volume, plan.ReasonAmbiguous, plan.Kept)
	far.wantStanding(container, volume)
}
