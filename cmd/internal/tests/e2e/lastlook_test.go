package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// These scenes hold reaper to one principle: the result tells what the cloud holds.

func TestAForgottenModelInAnotherLXDProjectIsNoSuccess(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		w.controller(jujusim.Options{})
		ci := w.inCI()
		m := ci.model("shop").deployOnLXD(1)
		for _, command := range [][]string{{"kill", m.uuid, "--yes", "--wait"}, {"kill", "shop", "--yes"}, {"wait", m.uuid}, {"plan", m.uuid, "--check"}} {
			wantText(w.t, w.run(1, command...).stderr, "--lxd-project ci")
		}
		w.run(0, "kill", "unrelated", "--yes", "--wait")
		w.wantNoChange()
		w.run(0, "kill", m.uuid, "--yes", "--wait", "--lxd-project", "ci")
		m.wantCleared()
	})
}

func TestATagDoesNotPassALeakWhoseTagsCannotBeKnown(t *testing.T) {
	for name, leak := range map[string]func(*model){
		"lxd":       func(m *model) { m.instance(0) },
		"openstack": func(m *model) { m.group("") },
	} {
		simulate(t, sim.Options{Cloud: name}, func(w *world) {
			w.controller(jujusim.Options{})
			m := w.model("shop")
			leak(m)
			for _, command := range [][]string{{"kill", "--yes", "--wait"}, {"wait"}, {"plan", "--check"}} {
				wantText(w.t, w.run(1, append(command, "--tag", "ci-run=4711")...).stderr, m.uuid)
			}
			w.run(0, "wait", "--tag", "ci-run=4711", "--missing-ok")
			w.wantNoChange()
			w.run(0, "kill", m.uuid, "--yes", "--wait")
			w.run(0, "kill", "--tag", "ci-run=4711", "--yes", "--wait")
		})
	}
}

func TestNothingFoundInAGuessedCloudIsNoSuccess(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		lab := jujusim.New(jujusim.Options{Provider: "lxd"})
		defer lab.Close()
		w.must(lab.WriteStore(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
		w.controllers = append(w.controllers, lab)
		wantText(w.t, w.run(1, "kill", "shop", "--yes", "--wait").stderr, "lxd", "--cloud")
		w.run(0, "kill", "shop", "--yes", "--wait", "--cloud", "ec2")
	})
}

// renamedPort is for the simulator and the lab, whose Nova deletes a port that it made, whatever its name.
func renamedPort(w *world, m *model, port cloud.Ref) {
	r := w.run(0, "kill", m.uuid, "--no-juju", "--yes", "--wait")
	w.wantGone(port)
	r.wantItem(port, plan.ReasonNotOwned, plan.Gone)
}

func TestWhatWentWithItsServerIsNotReportedKept(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.model("shop")
		server := m.instance(0)
		renamedPort(w, m, w.add(cloud.Port, "uplink", link(cloud.DiesWith, server), aged(day)))
	})
}

func TestAnInstanceStaysWhileOnlyItProvesALeftoverDisk(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.model("shop")
		server := m.instance(0)
		root := w.add(cloud.Volume, "", link(cloud.DiesWith, server))
		snapshot := w.add(cloud.Snapshot, "before-upgrade", link(cloud.Pins, root))
		for range 2 {
			w.loseJournal()
			wantText(w.t, w.run(4, "kill", m.uuid, "--yes", "--wait").stdout, "--include snapshots")
			w.wantStanding(server, root, snapshot)
		}
		w.run(0, "kill", m.uuid, "--yes", "--wait", "--include", "snapshots")
		w.wantGone(server, root, snapshot)
	})
}

func TestProfilesWithAModelsDigitsAreNamed(t *testing.T) {
	onLXD(t, func(w *world) {
		m, bystander := w.model("shop"), w.model("shop", "another").profile("")
		m.profile("")
		m.profile("-db-3")
		r := w.run(0, "kill", m.uuid, "--yes", "--wait")
		for _, profile := range m.all {
			r.wantItem(profile, plan.ReasonNotIncluded, plan.Kept)
		}
		w.run(0, "kill", m.uuid, "--yes", "--wait", "--include", "name-matches")
		m.wantCleared()
		w.wantStanding(bystander)
	})
}

func TestAModelThatIsSkippedInAnotherLXDProjectIsNamed(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		w.controller(jujusim.Options{})
		m := w.inCI().model("test-demo").deployOnLXD(1)
		r := w.run(0, "kill", "test-*", "--protect", "test-demo", "--yes", "--wait")
		if len(r.Skipped) != 1 || r.Skipped[0].UUID != m.uuid {
			w.t.Errorf("it skipped %+v", r.Skipped)
		}
		w.wantNoChange()
	})
}
