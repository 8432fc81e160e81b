package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// behindTunnel runs on loopback and in real time, since the tunnel's TLS and its change of protocol are under test.
func behindTunnel(t *testing.T) (*world, *jujusim.Controller, *cloudtest.PortForward) {
	c := sim.New(openStack)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	cloudtest.Isolate(t, c.Env(server.URL))
	t.Setenv("REAPER_SETTLE", "1ms")
	w := &world{t: t, scenery: c, cloud: c.Name(), account: c.Account(), sim: c}
	controller := w.controller(jujusim.Options{})
	cluster := cloudtest.NewPortForward(t, controller.Address())
	w.must(cluster.Route(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
	return w, controller, cluster
}

func TestASweepProvesAModelGoneThroughAPortForward(t *testing.T) {
	w, controller, _ := behindTunnel(t)
	live, leaked := w.model("live"), w.model("leaked")
	live.storage(0)
	leaked.volume(0)
	controller.AddModel(live.record)

	r := w.run(0, "sweep", "--yes", "--wait", "--debug")
	leaked.wantCleared()
	w.wantStanding(live.all...)
	if !strings.Contains(r.stderr, "/portforward") || strings.Contains(r.stdout+r.stderr, cloudtest.ForwardToken) {
		t.Errorf("the log lacks the tunnel, or has its token:\n%s", r.stderr)
	}
}

func TestOnlyItsClusterCanSayThatAControllerIsDead(t *testing.T) {
	editStore := func(w *world, old, replacement string) {
		path := filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju", "controllers.yaml")
		w.must(os.WriteFile(path, []byte(strings.Replace(check.Read(w.t, path), old, replacement, 1)), 0o600))
	}
	type cluster = *cloudtest.PortForward
	for name, scene := range map[string]struct {
		fault func(*world, cluster)
		cause string
		dead  bool
	}{
		"no pod runs":           {func(_ *world, c cluster) { c.NoPod.Store(true) }, "no pod", true},
		"the service has gone":  {func(_ *world, c cluster) { c.NoService.Store(true) }, "not found", true},
		"the cluster is down":   {func(_ *world, c cluster) { c.Close() }, "cannot reach", false},
		"the token is refused":  {func(_ *world, c cluster) { c.Revoked.Store(true) }, "juju unregister lab", false},
		"the pod does not talk": {func(w *world, _ cluster) { w.must(w.controllers[0].SetDown(true)) }, "error forwarding port", false},
		"another kind of proxy": {func(w *world, _ cluster) { editStore(w, "kubernetes-port-forward", "other") }, "cannot use", false},
		"a setting is missing":  {func(w *world, _ cluster) { editStore(w, "remote-port", "port") }, "incomplete", false},
	} {
		t.Run(name, func(t *testing.T) {
			w, _, cluster := behindTunnel(t)
			shop := w.model("shop")
			shop.volume(0)
			scene.fault(w, cluster)
			wantText(t, w.run(1, "sweep", "--yes").stdout, scene.cause)
			w.wantNoChange()
			if !scene.dead {
				w.run(3, "sweep", "--yes", "--dead-controller", labUUID).wantRefusal(plan.ReasonNotDead)
				w.wantNoChange()
				return
			}
			w.run(0, "sweep", "--yes", "--wait", "--dead-controller", labUUID)
			shop.wantCleared()
		})
	}
}

func TestAControllerIsKilledThroughItsOwnPortForward(t *testing.T) {
	c := sim.New(sim.Options{Cloud: "kubernetes", DeleteTime: func(cloud.Resource) time.Duration { return 100 * time.Millisecond }})
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	w := &world{t: t, scenery: c, cloud: c.Name(), account: c.Account(), sim: c}
	cloudtest.Isolate(t, map[string]string{"REAPER_SETTLE": "1ms", "KUBECONFIG": w.file("kubeconfig", string(c.Cluster().Kubeconfig(server.URL)))})
	k := &kube{world: w, Cluster: c.Cluster(), juju: w.controller(jujusim.Options{Cluster: c.Cluster()})}
	tunnel := cloudtest.NewPortForward(t, k.juju.Address())
	w.must(tunnel.Route(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
	own, shop := k.live("controller", func(m *fixture.Kube) { m.Namespace = "controller-lab" }), k.live("shop")
	c.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing && slices.Contains(call.IDs, "controller-lab/web-0") {
			tunnel.Revoked.Store(true)
			_ = k.juju.SetDown(true) // only coming back can fail
		}
		return sim.NoFault
	})
	k.takes(slices.Concat(own.All, shop.All), func() {
		k.run(0, killing("--cloud", "kubernetes", "-c", "lab", "--all-models", "--kill-controller")...)
	})
}
