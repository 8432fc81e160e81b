package openstack_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestWorkloadContract(t *testing.T) {
	for name, opts := range map[string]sim.Options{
		"plain":                     {},
		"pages of two, as an admin": {PageSize: 2, Admin: true},
		"filters ignored":           {IgnoreFilters: true},
	} {
		t.Run(name, func(t *testing.T) {
			opts.Octavia = true
			cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectByEnv)
		})
	}
}

func TestLabWorkloadContract(t *testing.T) {
	cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.OctaviaLab(t) }, connectByEnv)
}
