package cmd

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestLXDIsInferredOnlyWhereNothingElseIsConfigured(t *testing.T) {
	dir := cloudtest.SimStage(t, sim.New(sim.Options{Cloud: "lxd"})).Env()["LXD_DIR"]
	s := newTwoModels(t, sim.Options{})
	t.Setenv("LXD_DIR", dir)
	s.run(t, "status").expect(t, 0, "openstack", "")
	s.run(t, "status --lxd-project default --os-cloud x").expect(t, 1, "", "--lxd-project is for LXD")
	invoke(t, Host{}, "status", "--lxd-project", "default").expect(t, 0, "lxd", "")

	cloudtest.Isolate(t, map[string]string{"LXD_DIR": dir})
	putConfig(t, "")
	invoke(t, Host{}, "doctor", "--no-juju").expect(t, 0, "lxd (the only one configured)", "")
	assertEqual(t, 1, invoke(t, Host{}, "status", "--region", "localhost").code)
	putConfig(t, "targets: {stack: {os-cloud: stack}}")
	invoke(t, Host{}, "status").expect(t, 1, "", "pass --target")
}
