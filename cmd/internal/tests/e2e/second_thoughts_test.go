package e2e

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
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

func TestAThrottledDeleteDoesNotBeginAModelWhoseOwnerReplacesTheMachine(t *testing.T) {
	onEveryCloudsSimulator(t, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		replaced, other := shop.machine(0), shop.machine(1)
		c.AddModel(shop.record)
		w.sweepMeanwhile(true, func() {
			time.AfterFunc(5*time.Second, func() {
				w.Remove(replaced)
				shop.instance(2, aged(0))
			})
		}, w.sweepByAge(), other)
	})
}

func TestAnEditedPlanDoesNotLiftTheDoubtOnACopy(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop").deploy(1)
		restored := shop.volume(0, named("restored"), cloned)
		path := w.file("plan.json", "")
		w.try("plan", shop.uuid, "--save", path)
		var doc plan.Document
		w.must(json.Unmarshal([]byte(w.read(path)), &doc))
		for i := range doc.Resources {
			doc.Resources[i].Action = plan.Delete
		}
		edited, err := json.Marshal(doc)
		w.must(err)
		w.run(4, "kill", "--plan", w.file("edited.json", string(edited)), "--yes", "--wait")
		w.wantGone(shop.first(cloud.Instance))
		w.wantStanding(restored)
	})
}

func TestAnInstanceThatWasGoneAlreadyDoesNotBeginItsModel(t *testing.T) {
	simulate(t, longRetry, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		replaced, other := shop.machine(0), shop.machine(1)
		c.AddModel(shop.record)
		until := time.Now().Add(time.Minute)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing && slices.Contains(call.IDs, replaced.ID) {
				w.Remove(replaced)
				shop.instance(2, aged(0))
				return sim.NoFault
			}
			return faultIf(call.Changing && time.Now().Before(until), sim.Throttle)
		})
		w.try(w.sweepByAge()...)
		w.wantStanding(other)
	})
}

func TestARoleThatIsProtectedDuringTheKillKeepsItsProfile(t *testing.T) {
	options := longRetry
	options.Cloud = "ec2"
	simulate(t, options, func(w *world) {
		shop := &cluster{model: w.model("shop").deploy(1)}
		identity := shop.identity(w.add(cloud.Policy, "charm.aws.elb"))
		role := identity[slices.IndexFunc(identity, func(ref cloud.Ref) bool { return ref.Kind == cloud.Role })]
		w.throttleFor(time.Minute, func() { w.sim.Update(role, tag("reaper-keep", "true")) })
		w.try("kill", shop.uuid, "--include", "iam", "--yes", "--wait")
		w.wantGone(shop.first(cloud.Instance))
		w.wantStanding(identity...)
	})
}

func TestAKillSparesAModelThatAnotherControllerTakesOver(t *testing.T) {
	simulate(t, longRetry, func(w *world) {
		second := w.controller(jujusim.Options{Name: "second", UUID: "22222222-2222-4333-8444-777777777777"})
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		w.throttleFor(time.Minute, func() {
			c.RemoveModel(shop.uuid)
			second.AddModel(shop.record)
		})
		w.try("kill", "lab:admin/shop", "--yes", "--wait")
		w.wantStanding(shop.all...)
	})
}

func TestAThrottledStopDoesNotBeginAModelWhoseOwnerRemovesTheContainerJustThen(t *testing.T) {
	onLXD(t, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		replaced, other := shop.machine(0), shop.machine(1)
		c.AddModel(shop.record)
		ends := time.Now().Add(time.Minute)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			isStop := call.Action == "PUT instances state"
			if isStop && slices.Contains(call.IDs, replaced.ID) {
				w.Remove(replaced)
				shop.instance(2, aged(0))
			}
			return faultIf(isStop && time.Now().Before(ends), sim.Throttle)
		})
		w.try(w.sweepByAge()...)
		w.wantStanding(other)
	})
}
