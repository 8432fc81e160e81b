package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestWithNoJujuAModelOutsideTheDefaultRegionIsNotCalledGone(t *testing.T) {
	for name, regions := range map[string][]string{"openstack": {"RegionOne", "RegionTwo"}, "ec2": {"us-east-1", "eu-west-1"}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{Cloud: name, Regions: regions}, func(w *world) {
				t.Setenv("OS_REGION_NAME", regions[0])
				far := *w
				far.scenery = w.sim.Region(regions[1])
				shop, near := far.model("shop").deploy(1), w.model("near").deploy(1)

				w.run(0, "kill", near.uuid, "--yes", "--wait")
				w.run(0, "kill", near.uuid, "--yes", "--wait")
				w.run(0, "kill", shop.uuid, "--yes", "--wait", "--region", regions[0])
				for _, call := range w.sim.Calls() {
					if call.Region == regions[1] {
						t.Fatalf("a run that had no need of it called %s in the other region", call.Action)
					}
				}

				for _, args := range [][]string{{"kill", shop.uuid, "--yes", "--wait"}, {"kill", "shop", "--yes"}, {"wait", shop.uuid}} {
					wantText(t, w.run(1, args...).stdout, "--region "+regions[1])
				}
				far.wantStanding(shop.all...)
				w.run(0, "kill", otherUUID, "--yes", "--wait")

				w.denyRegion(regions[1])
				w.run(0, "kill", otherUUID, "--yes", "--wait")
				w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Region == regions[1], sim.ServerError) })
				wantText(t, w.run(1, "kill", otherUUID, "--yes", "--wait").stdout, "could not be listed")
			})
		})
	}
}
