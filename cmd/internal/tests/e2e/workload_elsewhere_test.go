package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestAWorkloadInARegionThatIsOnlySearchedIsNoSuccess(t *testing.T) {
	for name, leave := range map[string]func(*cluster) cloud.Ref{
		"a balancer": func(c *cluster) cloud.Ref { return c.balancer("web") },
		"a volume":   func(c *cluster) cloud.Ref { return c.claim() },
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{Octavia: true, Regions: threeRegions.Regions}, func(w *world) {
				_, _, europe := w.spread()
				bystander := leave(usual(europe.model("other")))
				c := usual(europe.model("shop"))
				left := leave(c)
				c.kill(4, "--region", "eu-west-1")
				europe.wantGone(c.all...)

				w.forget() // a journal would lead the kill to that region
				wantText(w.t, c.kill(1).stderr, "--region eu-west-1")
				europe.wantStanding(left)

				c.kill(0, "--region", "eu-west-1", "--include", "workload")
				europe.wantGone(left)
				europe.wantStanding(bystander)
			})
		})
	}
}

func TestAnAbandonedClusterInARegionThatIsOnlySearchedIsNoSuccess(t *testing.T) {
	onBothClouds(t, sim.Options{Octavia: true, Regions: threeRegions.Regions}, func(w *world) {
		_, _, europe := w.spread()
		c := europe.model("shop").charmed()
		left := c.balancer("web")
		c.kill(4, "--region", "eu-west-1")
		w.forget()
		for _, selection := range []string{c.uuid, "shop"} {
			wantText(w.t, w.run(1, "kill", selection, "--yes", "--wait").stderr, "--region eu-west-1", c.id)
		}
		c.kill(0, "--missing-ok")
		europe.wantStanding(left)
	})
}
