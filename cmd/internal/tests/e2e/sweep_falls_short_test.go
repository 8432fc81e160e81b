package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestASweepFailsIfAnUnreadRecordKeepsAnOrphansInstance(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, heir := w.controller(jujusim.Options{}), w.model("heir")
		heir.record.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, Addresses: []string{"192.0.2.99"}}}
		c.AddModel(heir.record)
		instance := w.model("orphan").instance(0, func(r *cloud.Resource) { r.IPs = []string{"192.0.2.40"} })
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Model == heir.uuid && call.Facade == "Client", jujusim.Fault{Message: "try again"})
		})
		for _, command := range [][]string{{"sweep", "--yes", "--wait", "--quiet"}, {"sweep", "orphan", "--yes", "--wait"}, {"sweep", "--dry-run"}} {
			wantText(w.t, w.run(1, command...).stderr, "orphan", "heir", "could not be read")
		}
		w.wantStanding(instance)

		c.Intercept(nil)
		w.run(0, "sweep", "--yes", "--wait")
		w.wantGone(instance)
	})
}

func TestAnExpiredModelThatJujuIsNotToldOfIsLeft(t *testing.T) {
	onLXD(t, func(w *world) {
		c, shop := w.controller(jujusim.Options{}), w.model("shop").deployOnLXD(1)
		unproven := shop.profile("-app-3")
		c.AddModel(shop.record)
		sweep := []string{"sweep", "--account", w.account, "--ttl", "1h", "--match", "*", "--yes", "--wait"}
		for range 2 {
			m := w.run(4, sweep...).model(shop.uuid)
			if wantText(t, m.Detail, "Juju is not told", unproven.ID); !m.Left {
				t.Errorf("the model is not left: %+v", m)
			}
		}
		// To protect it is to choose that the record stays.
		w.run(0, append(sweep, "--protect", unproven.ID)...)
		w.wantStanding(unproven)

		w.run(0, append(sweep, "--include", "name-matches")...)
		wantForgotten(t, c, shop)
	})
}

func TestAGroupThatARuleKeepsIsLeftInEveryKindOfSweep(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(jujusim.Options{})
		orphan := w.model("orphan")
		instance, group := orphan.instance(0), orphan.group("")
		w.add(cloud.SecurityGroup, "database", link(cloud.RuleNames, group))
		w.run(4, "sweep", "--yes")
		w.wantGone(instance)
		w.wantStanding(group)
	})
}

func TestASweepThatLosesTheControllersWordHalfWayHasNotFinished(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(time.Minute)}, func(w *world) {
		c, orphan := w.controller(jujusim.Options{}), w.model("orphan").deploy(1)
		w.beforeFirstChange(func() {
			c.Intercept(func(call jujusim.Call) jujusim.Fault {
				return faultIf(call.Model == orphan.uuid, jujusim.Fault{Message: "try again"})
			})
		})
		if volume := w.run(4, "sweep", "--yes", "--wait").item(orphan.first(cloud.Volume)); !volume.Left {
			t.Errorf("the volume passes for kept on purpose: %+v", volume)
		}
		w.wantGone(orphan.first(cloud.Instance))
		w.wantStanding(orphan.first(cloud.Volume))
	})
}
