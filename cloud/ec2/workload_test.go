package ec2_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestWorkloadContract(t *testing.T) {
	for name, opts := range map[string]sim.Options{"plain": {Cloud: "ec2"}, "pages of two": {Cloud: "ec2", PageSize: 2}} {
		t.Run(name, func(t *testing.T) {
			cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectByEnv)
		})
	}
}

func TestLabWorkloadContract(t *testing.T) {
	cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.MotoLab(t) }, connectByEnv)
}
