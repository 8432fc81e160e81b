package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestLabAClonedVolumeStays(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	shop.volume(0)
	// The lab has no backup service, so the key that a restore adds is written by hand.
	copiesOfAVolume(w, shop, []cloud.Ref{shop.volume(0, cloned), shop.volume(0, named("restored"), tag("src_backup_id", otherUUID))})
}

func TestLabAVolumeFromASnapshotStays(t *testing.T) {
	w := onLab(t, cloudtest.MotoLab(t))
	shop := w.model("shop").deploy(1)
	if made := w.run(0, "plan", shop.uuid, "--no-juju").item(shop.first(cloud.Instance)).Created; time.Since(made) > time.Hour {
		t.Errorf("a new instance is dated %s", made)
	}
	copiesOfAVolume(w, shop, []cloud.Ref{shop.volume(0, cloned)})
}

func TestLabWhatIsBroughtBackToLXDStays(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w := onLab(t, lab)
	w.controller(jujusim.Options{})
	shop := w.model("shop")
	container := shop.instance(0, status("Stopped"))
	export := filepath.Join(t.TempDir(), "export.tar")
	lab.Lxc("export", container.ID, export, "--compression", "none")
	// A copy of a copy has the original's name, as one in a project of backups does.
	lab.Lxc("copy", container.ID, "spare")
	kill := []string{"kill", shop.uuid, "--yes", "--wait"}
	sweep := []string{"sweep", "--account", w.account, "--older-than", "1s", "--yes", "--wait"}
	w.run(0, kill...)
	w.wantGone(container)

	lab.Lxc("import", export)
	wantText(t, w.run(0, sweep...).item(container).Detail, "brought it back")
	w.wantStanding(container)
	w.run(0, kill...)
	w.wantGone(container)
	if history := readHistory(w); history.Freed.Instances != 2 {
		t.Errorf("the history lacks a delete: %+v", history)
	}

	lab.Lxc("copy", "spare", container.ID)
	wantText(t, w.run(0, kill...).item(container).Detail, "looks like a copy")
	w.wantStanding(container)
}
