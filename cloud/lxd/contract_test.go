package lxd

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func connectWith(opts Options) func(*testing.T) cloud.Provider {
	return func(t *testing.T) cloud.Provider {
		t.Helper()
		providers, err := Connect(t.Context(), opts)
		if err != nil || len(providers) != 1 {
			t.Fatalf("Connect = %d providers, %v", len(providers), err)
		}
		return providers[0]
	}
}

func TestContract(t *testing.T) {
	brief := func(cloud.Resource) time.Duration { return 5 * time.Millisecond }
	for name, opts := range map[string]sim.Options{
		"5.0":        {Cloud: "lxd"},
		"6":          {Cloud: "lxd", NewerLXD: true, DeleteTime: brief},
		"restricted": {Cloud: "lxd", Restricted: true, Regions: []string{"default", "other"}},
	} {
		t.Run(name, func(t *testing.T) {
			cloudtest.Contract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectWith(Options{}))
		})
	}
}

func TestLabContract(t *testing.T) {
	for name, opts := range map[string]Options{"socket": {}, "TLS": {Remote: "lab"}} {
		t.Run(name, func(t *testing.T) {
			cloudtest.Contract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.NewLXDLab(t) }, connectWith(opts))
		})
	}
}
