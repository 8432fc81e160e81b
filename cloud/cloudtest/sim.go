package cloudtest

import (
	"net/http/httptest"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// SimStage serves c on a loopback port until the test ends, and returns its
// first region as a Stage.
func SimStage(t testing.TB, c *sim.Cloud) Stage {
	t.Helper()
	server := httptest.NewServer(c)
	t.Cleanup(func() {
		// Close alone would wait for a reply that hangs.
		server.CloseClientConnections()
		server.Close()
	})
	return simStage{c, server.URL}
}

type simStage struct {
	sim *sim.Cloud
	url string
}

func (s simStage) Cloud() string               { return s.sim.Name() }
func (s simStage) Account() string             { return s.sim.Account() }
func (s simStage) Env() map[string]string      { return s.sim.Env(s.url) }
func (s simStage) Add(r cloud.Resource) string { return s.sim.Add(r) }
func (s simStage) Remove(ref cloud.Ref)        { s.sim.Remove(ref) }
func (s simStage) Resources() []cloud.Resource { return s.sim.Resources() }
