package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// On EC2 the bootstrap machine has neither a machine tag nor its model's name.
func TestAControllersOwnMachineIsNoNamelessLeftover(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		own := w.model("controller")
		group := own.group("")
		server := own.instance(0, tag("juju-is-controller", "true"), link(cloud.MemberOf, group),
			func(r *cloud.Resource) { delete(r.Tags, "juju-machine-id") })
		w.run(0, "kill", "shop", "--yes", "--wait", "--no-juju")
		w.wantStanding(group, server)
	})
}
