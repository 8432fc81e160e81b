package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestAModelOnLXDExpiresByItsConfigUnlessItIsHeld(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		lab, h := w.controller(jujusim.Options{}), w.hook()
		lasting := func(name, ttl string, options ...option) *model {
			m := w.model(name).deployOnLXD(1)
			m.machine(1, options...)
			m.record.Tags = map[string]string{"reaper-ttl": ttl}
			lab.AddModel(m.record)
			return m
		}
		brief, held, long, snapped := lasting("brief", "4h"), lasting("held", "4h"), lasting("long", "30d"), lasting("snapped", "4h", snapshotted)
		twin := w.inCI().model("held").instance(0)
		w.run(0, "keep", "held", "--for", "7d", "--lxd-project", "all")
		if r, _ := w.sim.Region("ci").Get(twin); r.Tags[plan.TagHold] != "" {
			t.Error("the hold was written on a copy in another project")
		}
		w.run(3, "kill", "held", "--yes").wantRefusal(plan.ReasonHeld)

		w.run(0, w.nightly()...)
		h.want(w.t, "brief due")
		brief.wantWhole()
		time.Sleep(day + time.Minute)
		w.run(0, w.nightly()...)
		brief.wantCleared()
		for _, m := range []*model{held, long, snapped} {
			m.wantWhole()
		}
		w.run(0, "unkeep", "held")
		w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--yes", "--wait")
		held.wantCleared()
	})
}

// expireByVolumes has no controller, so only volumes tell of resource-tags.
func expireByVolumes(w *world) {
	tagged, partly, bare := w.model("tagged"), w.model("partly"), w.model("bare")
	tagged.volume(0, usedBy(tagged.machine(0)), tag("reaper-ttl", "1s"))
	partly.volume(0, usedBy(partly.machine(0)), tag("reaper-ttl", "1s"))
	stay := []cloud.Ref{partly.volume(1), bare.machine(0)}
	time.Sleep(2 * time.Second)
	sweep := []string{"sweep", "--no-juju", "--account", w.account, "--ttl-tags", "--older-than", "1s", "--yes", "--wait"}

	w.run(0, "keep", "tagged", "--forever", "--reason", "démo")
	w.run(0, sweep...)
	w.run(3, "kill", "tagged", "--yes").wantRefusal(plan.ReasonHeld, "démo")
	w.run(0, "unkeep", "tagged")
	wantText(w.t, strings.Join(w.run(0, sweep...).Warnings, "\n"), "cannot be seen", "bare")
	tagged.wantCleared()
	w.wantRunning(slices.Concat(stay, partly.all)...)
}

func TestAModelOnLXDExpiresByItsVolumes(t *testing.T) { onLXD(t, expireByVolumes) }

func TestLabHoldAndExpiryOnLXD(t *testing.T) { expireByVolumes(onLab(t, cloudtest.NewLXDLab(t))) }
