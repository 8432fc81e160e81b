package openstack_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func connectByEnv(t *testing.T) cloud.Provider { return connect(t, openstack.Options{}) }

func TestContract(t *testing.T) {
	for name, opts := range map[string]sim.Options{
		"plain":           {},
		"pages of two":    {PageSize: 2},
		"filters ignored": {IgnoreFilters: true},
	} {
		t.Run(name, func(t *testing.T) {
			opts.Cloud = "openstack"
			cloudtest.Contract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectByEnv)
		})
	}
}

func labStage(t *testing.T) cloudtest.Stage { return cloudtest.OpenStackLab(t) }

func TestLabContract(t *testing.T) { cloudtest.Contract(t, labStage, connectByEnv) }

func TestLabAloneContractWithPagesOfTwo(t *testing.T) {
	cloudtest.OpenStackLab(t).SetPageSize(2)
	cloudtest.Contract(t, labStage, connectByEnv)
}
