package ec2_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func connectTo(t *testing.T, opts ec2.Options) cloud.Provider {
	t.Helper()
	providers, err := ec2.Connect(t.Context(), opts)
	if err != nil || len(providers) != 1 {
		t.Fatalf("Connect = %d providers, %v", len(providers), err)
	}
	return providers[0]
}

func connectByEnv(t *testing.T) cloud.Provider { return connectTo(t, ec2.Options{}) }

func TestContract(t *testing.T) {
	for name, opts := range map[string]sim.Options{
		"plain":                 {Cloud: "ec2"},
		"short and empty pages": {Cloud: "ec2", PageSize: 2, EmptyPages: true},
		"filters ignored":       {Cloud: "ec2", IgnoreFilters: true},
	} {
		t.Run(name, func(t *testing.T) {
			cloudtest.Contract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectByEnv)
		})
	}
}

func TestLabContract(t *testing.T) {
	cloudtest.Contract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.MotoLab(t) }, connectByEnv)
}
