package e2e

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var twoRegions = sim.Options{Cloud: "ec2", Regions: []string{"us-east-1", "us-west-2"}}

// denyRegion forbids a region's own services. IAM is no region's.
func (w *world) denyRegion(name string) {
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		regional := !slices.Contains([]cloud.Kind{"", cloud.Role, cloud.Policy, cloud.InstanceProfile}, call.Kind)
		return faultIf(call.Region == name && regional, sim.Forbidden)
	})
}

func TestIAMWaitsForTheInstancesOfEveryRegion(t *testing.T) {
	for way, code := range map[string]int{"it goes": 0, "it stays": 4, "another model uses it": 4, "it cannot be seen": 1} {
		t.Run(way, func(t *testing.T) {
			simulate(t, twoRegions, func(w *world) {
				c, west := &cluster{model: w.model("shop")}, w.sim.Region("us-west-2")
				own := c.identity(w.add(cloud.Policy, "charm.aws.elb"))
				w.scenery = west
				server := c.machine(0, link(cloud.Uses, own[2]))
				switch way {
				case "it stays":
					west.SetQuirks(server, sim.Quirks{StopProtection: true})
				case "another model uses it":
					w.model("other").machine(0, link(cloud.Uses, own[2]))
				case "it cannot be seen":
					w.denyRegion("us-west-2")
				}
				c.kill(code, "--include", "iam", "--region", "all")
				if w.scenery = w.sim; code == 0 {
					w.wantGone(own...)
				} else {
					w.wantStanding(own...)
				}
			})
		})
	}
}

func TestARoleDoesNotMakeADeniedRegionHoldUpASweep(t *testing.T) {
	simulate(t, twoRegions, func(w *world) {
		w.add(cloud.Role, "AWSServiceRoleForSupport")
		w.scenery = w.sim.Region("us-west-2")
		gone := w.model("gone").deploy(1)
		w.controller(jujusim.Options{})
		w.denyRegion("us-east-1")
		w.run(4, "sweep", "--yes", "--wait", "--region", "all")
		w.wantGone(gone.all...)
	})
}

func takeIdentities(w *world) {
	w.t.Helper()
	shared := w.add(cloud.Policy, "charm.aws.elb")
	c, other := usual(w.model("shop")), usual(w.model("other"))
	own, others := c.identity(shared), other.identity(shared)
	c.instance(1, link(cloud.Uses, own[2]))
	lent := w.add(cloud.Policy, "charm.aws."+c.uuid+".k8s.s3-write", serving(cloud.Ref{}))
	kept := w.add(cloud.Role, "charm.aws."+c.uuid+".worker", tag("reaper-keep", "true"))

	first := c.kill(4, bothWords...)
	for _, ref := range own {
		first.wantItem(ref, plan.ReasonNotIncluded, plan.Kept)
	}
	w.wantStanding(own...)
	w.forget()
	second := c.kill(4, "--include", "iam")
	second.wantItem(lent, plan.ReasonNotOwned, plan.Kept)
	second.wantItem(kept, plan.ReasonProtected, plan.Kept)
	w.wantGone(own...)
	w.wantStanding(append(others, shared, lent, kept)...)
}

func TestIAMGoesWithItsWord(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2", PageSize: 2}, takeIdentities)
}

func TestLabIAMGoesWithItsWord(t *testing.T) { takeIdentities(onLab(t, cloudtest.MotoLab(t))) }
