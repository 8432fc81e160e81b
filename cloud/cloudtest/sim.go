package cloudtest

import (
	"cmp"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// SimStage serves c on a loopback port, or LXD on a socket, until the test ends, and returns its
// first region as a Stage.
func SimStage(t testing.TB, c *sim.Cloud) Stage {
	t.Helper()
	server, dir := httptest.NewUnstartedServer(c), ""
	if c.Name() == "lxd" {
		server.Listener.Close()
		server.Listener, dir = listenAsLXD(t)
	}
	server.Start()
	t.Cleanup(func() {
		// Close alone would wait for a reply that hangs.
		server.CloseClientConnections()
		server.Close()
	})
	return simStage{c, cmp.Or(dir, server.URL)}
}

func listenAsLXD(t testing.TB) (listener net.Listener, dir string) {
	dir, err := os.MkdirTemp("", "lxd") // the path of t.TempDir can be too long for a socket
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		listener, err = net.Listen("unix", filepath.Join(dir, "unix.socket"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return listener, dir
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
