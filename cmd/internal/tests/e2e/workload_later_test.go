package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestABalancerGoesAfterAMachineThatLandsLate(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		c.balancer("web")
		w.beforeFirstChange(func() { c.age = 0; c.instance(1) })
		c.kill(0, bothWords...)
		w.wantGone(c.made...)
	})
}

func TestAnApplicationIsNotedBeforeItsClusterIsSeen(t *testing.T) {
	withOctavia(t, func(w *world) {
		refused := w.model("refused").canonical("brain")
		refused.balancer("internal")
		w.refuse(cloud.LoadBalancer)
		refused.kill(0)
		w.refuse()
		refused.kill(0, bothWords...)
		w.wantGone(refused.made...)
	})
	withOctavia(t, func(w *world) {
		c := w.model("shop").canonical("brain")
		var late cloud.Ref
		w.beforeFirstChange(func() { late = c.claim() })
		c.kill(0, bothWords...)
		w.wantGone(late)
	})
}

func TestAReusedAddressSparesOnlyItsBalancer(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := w.model("shop").charmed()
		balancer, volume := c.service("web"), c.claim()
		node, _ := w.sim.Get(c.nodes[0])
		c.kill(4)
		next := w.model("next")
		next.age = 0
		next.machine(0, func(r *cloud.Resource) { r.IPs = node.IPs })
		c.kill(0, bothWords...).wantItem(balancer, plan.ReasonNotOwned, plan.Kept)
		w.wantStanding(c.made[:3]...)
		w.wantGone(volume)
	})
}

func TestANotedClusterThatLeadsElsewhereIsStillShown(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c := w.model("shop").charmed()
		volume := c.claim()
		c.kill(4)
		w.model("heir").cluster("kubernetes-worker", c.id)
		c.kill(0, bothWords...).wantItem(volume, plan.ReasonNotOwned, plan.Kept)
		w.wantStanding(volume)
	})
}

func TestANameDoesNotReachAnEarlierModelsVolumes(t *testing.T) {
	withOctavia(t, func(w *world) {
		first := usual(w.model("shop"))
		retained := first.claim()
		first.kill(4)
		time.Sleep(20 * day)
		usual(w.model("shop", "again")).claim()
		w.run(4, "kill", "shop", "--yes", "--wait")
		w.run(3, "kill", "shop", "--yes", "--wait", "--include", "workload-volumes")
		w.wantStanding(retained)
	})
}

func TestKeptStorageOfAClusterOutlastsASweep(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		volume := c.claim(link(cloud.AttachedTo, c.nodes[0]))
		snapshot := c.make(cloud.Snapshot, "snapshot", c.byCSI(), link(cloud.Pins, volume))
		w.controller(jujusim.Options{})
		c.kill(0, "--keep-storage", "--include", "workload-volumes")
		w.run(0, "sweep", "--yes", "--wait", "--include", "workload-volumes")
		if w.wantStanding(snapshot); !w.exists(volume) {
			w.t.Error("the volume is gone")
		}
	})
}

func TestOneLookAtOctaviaDoesNotStopTheClock(t *testing.T) {
	withOctavia(t, func(w *world) {
		m := w.model("shop").deploy(1)
		w.answering("yes", func() { time.Sleep(2 * time.Hour) })
		if age := time.Since(w.run(0, "kill", m.uuid, "--wait").Created); age > time.Hour {
			w.t.Errorf("the report is dated %s ago", age)
		}
	})
}

func TestABalancerGoesThoughItsMembersPortOutlivesTheServer(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := w.model("shop").charmed()
		port := w.add(cloud.Port, "", aged(time.Hour), link(cloud.BoundTo, c.nodes[0]), func(r *cloud.Resource) { r.IPs = []string{"10.0.0.99"} })
		balancer := c.balancer("web", func(r *cloud.Resource) {
			r.Contents.Members = append(r.Contents.Members, cloud.Member{Ref: port})
		})
		c.kill(0, bothWords...)
		w.wantGone(balancer)
		w.wantStanding(port)
	})
}

func TestAClustersSnapshotThatOutlastsItsVolumeNeedsNoOtherWord(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c := usual(w.model("shop"))
		volume := c.claim(link(cloud.AttachedTo, c.nodes[0]))
		snapshot := c.make(cloud.Snapshot, "snapshot", c.byCSI(), link(cloud.Pins, volume))
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && call.Kind == cloud.Snapshot, sim.Forbidden)
		})
		c.kill(4, "--include", "workload-volumes").wantLeft(snapshot)
		w.wantGone(volume)

		w.sim.Intercept(nil)
		c.kill(0, "--include", "workload-volumes")
		w.wantGone(snapshot)
	})
}
