package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// In these scenes the cloud throttles deletes for a minute, and somebody acts at the first.
// Each is also played with nobody acting, so that it is the deed which saves what stays.

func withAndWithoutTheDeed(t *testing.T, test func(w *world, acts bool)) {
	t.Run("somebody acts", func(t *testing.T) { onBothClouds(t, longRetry, func(w *world) { test(w, true) }) })
	t.Run("nobody acts", func(t *testing.T) { onBothClouds(t, longRetry, func(w *world) { test(w, false) }) })
}

// sweepMeanwhile runs a sweep, which must take what is at stake unless the deed is done.
func (w *world) sweepMeanwhile(acts bool, deed func(), args []string, atStake ...cloud.Ref) {
	w.t.Helper()
	if !acts {
		w.throttleFor(time.Minute, func() {})
		w.run(0, args...)
		w.wantGone(atStake...)
		return
	}
	w.throttleFor(time.Minute, deed)
	w.try(args...)
	w.wantStanding(atStake...)
}

func TestAControllerStaysWithAModelThatIsSparedDuringTheSweep(t *testing.T) {
	for name, deed := range map[string]func(*world, *jujusim.Controller, *model){
		"a new machine": func(_ *world, c *jujusim.Controller, shop *model) {
			shop.machine(1, aged(0))
			c.AddModel(shop.record)
		},
		"a protected instance": func(w *world, _ *jujusim.Controller, shop *model) {
			w.sim.Update(shop.first(cloud.Instance), tag("reaper-keep", "true"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutTheDeed(t, func(w *world, acts bool) {
				c, own := w.controller(lab), w.model("controller")
				server := own.machine(0, tag("juju-is-controller", "true"))
				own.record.IsController = true
				c.AddModel(own.record)
				shop := w.lasting(c, "shop", "")
				w.sweepMeanwhile(acts, func() { deed(w, c, shop) }, w.sweepByAge("--kill-controller"), server, shop.first(cloud.Instance))
			})
		})
	}
}

func TestAnExpiredModelStaysWholeForARootDiskThatIsProtectedDuringTheSweep(t *testing.T) {
	withAndWithoutTheDeed(t, func(w *world, acts bool) {
		shop := w.model("shop")
		first, second := shop.machine(0), shop.machine(1)
		disk := w.add(cloud.Volume, "disk", link(cloud.DiesWith, first))
		w.controller(lab).AddModel(shop.record)
		w.sweepMeanwhile(acts, func() { w.sim.Update(disk, tag("reaper-keep", "true")) }, w.sweepByAge(), first, second, disk)
	})
}

func TestAnUnrecordedVolumeStaysOnceJujuRecordsAPendingOne(t *testing.T) {
	withAndWithoutTheDeed(t, func(w *world, acts bool) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		volume := shop.volume(7)
		c.AddModel(shop.record)
		recordPending := func() {
			c.Update(shop.uuid, func(m *jujusim.Model) { m.Volumes = append(m.Volumes, plan.RecordedVolume{ID: "7"}) })
		}
		w.sweepMeanwhile(acts, recordPending, []string{"sweep", "--include", "unrecorded", "--yes", "--wait"}, volume)
	})
}

func TestTheLeftoversOfAGoneModelStayOnceItGainsAMachineDuringTheSweep(t *testing.T) {
	withAndWithoutTheDeed(t, func(w *world, acts bool) {
		w.controller(lab)
		shop := w.model("shop")
		volume, group := shop.volume(0), shop.group("")
		w.sweepMeanwhile(acts, func() { shop.instance(0, aged(0)) }, []string{"sweep", "--yes", "--wait"}, volume, group)
	})
}
