//go:build juju

package jujusuite

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

const clusterCloud = "k8s-lab"

// realCluster is the Kubernetes lab as a cloud of the real controller. Each model has one unit, web/0, with a volume.
type realCluster struct {
	*realStage
	cluster        *cloudtest.Cluster
	store, sidecar string
}

func openCluster(t testing.TB) *realCluster {
	s := openLab(t).stage(t)
	cloudtest.KubernetesScript(t, "up")
	cloudtest.KubernetesScript(t, "juju")
	c := &realCluster{realStage: s, cluster: cloudtest.OpenKubernetesLab(t, "caas-"), sidecar: filepath.Join(t.TempDir(), "sidecar.charm")}
	s.cloudEnv = c.cluster.Env()
	if !strings.Contains(s.must(admin, "clouds", "--controller", s.controller.Name), clusterCloud) {
		// It takes whatever is on its input for the kubeconfig.
		s.mustWith(s.stores[admin], check.Read(t, s.cloudEnv["KUBECONFIG"]), "add-k8s", clusterCloud, "--client", "--controller", s.controller.Name)
		// With two clouds, the recipes' juju add-model would have to name one.
		t.Cleanup(func() { s.must(admin, "remove-k8s", clusterCloud, "--client", "--controller", s.controller.Name) })
	}
	c.store = s.login(admin, true)
	write(t, c.store, "credentials.yaml", check.Read(t, s.stores[admin], "credentials.yaml"))
	output(t, filepath.Join(s.vars["LAB_CHARMS"], "sidecar"), "python3", "-m", "zipfile", "--create", c.sidecar, "config.yaml", "dispatch", "manifest.yaml", "metadata.yaml")
	return c
}

func (c *realCluster) model(name, hang string) *model {
	return &model{name: c.cluster.Prefix + name, owner: admin, apps: []app{{name: "web", hang: hang}}}
}

func (c *realCluster) has(m *model) bool { return c.controller.listed(c.t, c.dial)[m.name] == m.uuid }

// start deploys the models, and runs the agents of their units and operators.
func (c *realCluster) start(models ...*model) {
	for _, m := range models {
		args := []string{"add-model", m.name, clusterCloud, "--no-switch"}
		if m.ttl != "" {
			args = append(args, "--config", "resource-tags=reaper-ttl="+m.ttl)
		}
		c.mustWith(c.store, "", args...)
		m.uuid = c.controller.listed(c.t, c.dial)[m.name]
		c.t.Cleanup(func() { c.discard(m) })
		c.mustWith(c.store, "", "deploy", "--model", m.uuid, c.sidecar, "web", "--config", "hang="+m.apps[0].hang)
	}
	for _, m := range models {
		for _, pod := range []string{"modeloperator-", "web-0"} {
			cloudtest.KubernetesScript(c.t, "pod", m.name, c.awaitPod(m, pod))
		}
	}
	for _, m := range models {
		eventually(c.t, m.name+" has settled", func() bool {
			// Juju records the volume when the pod next changes, which a kubelet would see to. Until then the unit is owed a hook.
			if !slices.Contains(c.hooks(m), "web/0 data-storage-attached") {
				c.cluster.Patch("/api/v1/namespaces/"+m.name+"/pods/web-0", fmt.Sprintf(`{"metadata": {"annotations": {"nudged": "%d"}}}`, time.Now().Unix()))
				return false
			}
			found, _ := c.controller.status(c.dial, m, false) // a failure shows no unit
			unit := found.Applications["web"].Units["web/0"]
			_, hasWebhook := c.cluster.Get("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/juju-model-admission-" + m.name)
			return hasWebhook && unit.Agent.Status == "idle" && slices.Contains(c.hooks(m), "web/0 start")
		})
	}
}

func (c *realCluster) awaitPod(m *model, prefix string) (name string) {
	eventually(c.t, m.name+" has the pod "+prefix, func() bool {
		for address, o := range c.cluster.Everything() {
			if strings.HasPrefix(address, "/api/v1/namespaces/"+m.name+"/pods/"+prefix) {
				name = o.Metadata.Name
			}
		}
		return name != ""
	})
	return name
}

func (c *realCluster) hookLog(m *model) string {
	return filepath.Join(c.cluster.Vars["LAB_POD_LOGS"], m.name+".web-0", "hooks.log")
}

// hooks leaves out update-status, which runs by the clock.
func (c *realCluster) hooks(m *model) (lines []string) {
	log, _ := os.ReadFile(c.hookLog(m)) // the first hook makes it
	for line := range strings.Lines(string(log)) {
		if _, hook, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasSuffix(hook, "update-status") {
			lines = append(lines, hook)
		}
	}
	return lines
}

// left returns what the cluster has of a model.
func (c *realCluster) left(m *model) (addresses []string) {
	for address, o := range c.cluster.Everything() {
		if strings.Contains(address, m.name) || o.Spec.ClaimRef.Namespace == m.name || o.Spec.ParentRef.Namespace == m.name {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// discard removes whatever a scene left of a model, without reaper.
func (c *realCluster) discard(m *model) {
	if c.has(m) {
		c.destroy(m, atOnce)
	}
	// 4.0 keeps the record until the namespace has gone.
	eventually(c.t, "nothing is left of "+m.name, func() bool {
		c.cluster.Clear(m.name)
		return len(c.left(m)) == 0 && !c.has(m)
	})
	_ = os.Remove(c.hookLog(m)) // a namesake's pod would add to it
}

func TestOnRealKubernetes(t *testing.T) {
	c := openCluster(t)
	w := newWorld(t, c.realStage, "caas", false)
	w.store = c.store
	c.cluster.DefineWidgets(nil)
	bystander := c.model("bystander", "")
	c.start(bystander)
	c.cluster.AddHeldWidget(bystander.name)

	healthy, hanging, stuck := c.model("healthy", ""), c.model("hanging", "stop"), c.model("stuck", "")
	forgotten, expired := c.model("forgotten", ""), c.model("expired", "")
	expired.ttl = "1s"
	doomed := []*model{healthy, hanging, stuck, forgotten, expired}
	c.start(doomed...)
	c.cluster.AddHeldWidget(stuck.name)
	c.cluster.AddStrandedPod(stuck.name)
	c.drop(forgotten)
	time.Sleep(10 * time.Second) // its workers stop a little later

	want := c.cluster.Versions()
	hooks := map[*model][]string{bystander: c.hooks(bystander)}
	for _, m := range doomed {
		left := c.left(m)
		// 4.0 forgets no model before the namespace has gone, and leaks only its cluster roles and their bindings.
		keepsNamespace := m != forgotten || !w.is4()
		if keepsNamespace && !slices.Contains(left, "/api/v1/namespaces/"+m.name) {
			t.Fatalf("%s has lost its namespace too soon", m.name)
		}
		hooks[m] = c.hooks(m)
		maps.DeleteFunc(want, func(address, _ string) bool { return slices.Contains(left, address) })
	}

	w.run(0, "kill", healthy.name, "--yes", "--wait")
	w.run(0, "kill", hanging.name, "--juju-credential", clusterCloud+"/"+clusterCloud, "--yes", "--wait")
	w.run(0, "kill", stuck.name, "--kube-context", "lab", "--yes", "--wait").mentions("force-pods", "remove-finalizers")
	policy := []string{"--cloud", "kubernetes", "--account", c.cluster.Account(), "--ttl-tags", "--older-than", "1s"}
	for _, item := range w.run(0, append([]string{"plan"}, policy...)...).Resources {
		if item.Action == plan.Delete && item.ModelUUID != forgotten.uuid && item.ModelUUID != expired.uuid {
			t.Fatalf("a sweep would take %+v", item)
		}
	}
	w.run(0, append([]string{"sweep", "--yes", "--wait"}, policy...)...)

	if diff := cmp.Diff(want, c.cluster.Versions()); diff != "" {
		t.Errorf("the cluster holds (-want +got):\n%s", diff)
	}
	for m, before := range hooks {
		if after := c.hooks(m); len(after) != len(before) {
			t.Errorf("%s ran %v", m.name, after[len(before):])
		}
		if c.has(m) != (m == bystander) {
			t.Errorf("Juju has %s: %t", m.name, c.has(m))
		}
	}
	// The logs would have shown a hook.
	c.cluster.Delete("/api/v1/namespaces/" + bystander.name + "/pods/web-0")
	eventually(t, "a pod that is plainly deleted runs its stop hook", func() bool { return slices.Contains(c.hooks(bystander), "web/0 stop") })
}

// The tunnel is a stand-in, and the controller at its far end is real.
func TestARealControllerThroughAPortForward(t *testing.T) {
	c := openCluster(t)
	w := newWorld(t, c.realStage, "caas", false)
	check.Must(t, cloudtest.NewPortForward(t, c.controller.Addresses[0]).Route(w.store))
	m := c.model("forwarded", "")
	c.start(m)
	if r := w.run(0, "kill", m.name, "--cloud", "kubernetes", "--yes", "--wait"); !r.Controllers[0].Complete {
		t.Errorf("the controller's list proves nothing: %+v", r.Controllers)
	}
	if left := c.left(m); len(left) > 0 || c.has(m) {
		t.Errorf("left: %v; Juju has it: %t", left, c.has(m))
	}
}

// BenchmarkKubernetes gives reaper and a forced destroy a fresh model each, in each round. Their order turns from round to round.
func BenchmarkKubernetes(b *testing.B) {
	c := openCluster(b)
	order := []contender{
		{"reaper", func(s *realStage, m *model, _ []cloud.Resource) bool {
			code, _, _ := s.reaper(c.store, []string{"kill", m.name, "--yes", "--wait"})
			return code == 0
		}},
		{"forced", forceDestroy},
	}
	for round := 0; b.Loop(); round++ {
		var models []*model
		for _, contender := range order {
			models = append(models, c.model(fmt.Sprintf("%s-%d", contender.name, round), ""))
		}
		c.start(models...)
		for i, m := range models {
			hooks, start := len(c.hooks(m)), time.Now()
			finished := order[i].tearDown(c.realStage, m, nil)
			took := time.Since(start)
			fmt.Printf("%-14s %5.1f s, finished %t, %d hooks, %d objects left, load %.4s\n", m.name,
				took.Seconds(), finished, len(c.hooks(m))-hooks, len(c.left(m)), check.Read(b, "/proc/loadavg"))
			c.discard(m)
		}
		slices.Reverse(order)
	}
}
