package e2e

import (
	"net/http"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// clusterAddress is where a request to the cluster would end if it ever left the in-memory transport.
const clusterAddress = "127.0.0.1:2"

// kube is a world with a cluster, and a controller that has models in it.
type kube struct {
	*world
	*sim.Cluster
	juju *jujusim.Controller
}

func onKubernetes(t *testing.T, test func(*kube)) {
	t.Helper()
	simulate(t, sim.Options{Cloud: "kubernetes", Latency: 10 * time.Millisecond, PageSize: 3}, func(w *world) { test(w.withCluster(w.sim)) })
}

func (w *world) withCluster(c *sim.Cloud) *kube {
	w.t.Setenv("KUBECONFIG", w.file("kubeconfig", string(c.Cluster().Kubeconfig("https://"+clusterAddress))))
	w.host.Transport = byHost{cluster: c.Transport(), rest: w.host.Transport}
	return &kube{world: w, Cluster: c.Cluster(), juju: w.controller(jujusim.Options{Cluster: c.Cluster(), TeardownDelay: time.Second})}
}

type byHost struct{ cluster, rest http.RoundTripper }

func (b byHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == clusterAddress {
		return b.cluster.RoundTrip(r)
	}
	return b.rest.RoundTrip(r)
}

// unrecorded returns a model that is yet to be added. A salt makes a namesake.
func (k *kube) unrecorded(name string, salt ...string) *fixture.Kube {
	return &fixture.Kube{Cluster: k.Cluster, Name: name, UUID: k.model(name, salt...).uuid, Controller: labUUID, Created: time.Now().Add(-3 * day)}
}

// live adds a model with the application web, which the controller has.
func (k *kube) live(name string, adjust ...func(*fixture.Kube)) *fixture.Kube {
	m := k.unrecorded(name)
	for _, change := range adjust {
		change(m)
	}
	m.Add().Deploy("web")
	k.record(m)
	return m
}

func (k *kube) record(m *fixture.Kube) {
	k.juju.AddModel(plan.RecordedModel{UUID: m.UUID, Name: m.Name, Provider: "kubernetes", Cloud: "k8s", Region: "default",
		Applications: []string{"web"}, Tags: m.Tags, IsController: m.Name == "controller"})
	k.juju.Update(m.UUID, func(r *jujusim.Model) { r.OldLabels = m.Labels != fixture.WithUUID })
}

// stranger adds an object that Juju did not make, long ago.
func (k *kube) stranger(objectType, name string) sim.Key {
	return k.Put(sim.Object{Type: objectType, Meta: sim.Meta{Name: name, Created: time.Now().Add(-30 * day)}}).Key()
}

func (k *kube) annotate(key sim.Key, name, value string) {
	k.Update(key, func(o *sim.Object) { o.Annotations[name] = value })
}

func (k *kube) has(key sim.Key) bool {
	_, exists := k.Get(key)
	return exists
}

// takes runs something, and checks that exactly these objects go, that no other changes, and that no hook runs.
func (k *kube) takes(doomed []sim.Key, run func()) {
	k.t.Helper()
	before := k.Objects()
	run()
	for _, was := range before {
		now, exists := k.Get(was.Key())
		if slices.Contains(doomed, was.Key()) {
			if exists {
				k.t.Errorf("%s is still there", was.Key())
			}
		} else if !exists || (!reflect.DeepEqual(was, now) && was.Type != "persistentvolumes") {
			k.t.Errorf("%s has changed from %+v to %+v", was.Key(), was, now)
		}
	}
	k.wantNoHook()
}

func (k *kube) wantNoHook() {
	k.t.Helper()
	if len(k.Hooks())+len(k.juju.Hooks()) > 0 {
		k.t.Errorf("hooks ran: %v %v", k.Hooks(), k.juju.Hooks())
	}
	for _, write := range k.Writes() {
		if !write.Guarded {
			k.t.Errorf("%s %s named no UID", write.Method, write.Key)
		}
	}
}

func (k *kube) wantRecord(m *fixture.Kube, want bool) {
	k.t.Helper()
	if model, exists := k.juju.Model(m.UUID); exists != want || (exists && model.Life != "alive") {
		k.t.Errorf("Juju has %s: %t, and it is %q", m.Name, exists, model.Life)
	}
}

func without(keys []sim.Key, spared ...sim.Key) []sim.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key sim.Key) bool { return slices.Contains(spared, key) })
}

func killing(names ...string) []string { return append([]string{"kill", "--yes", "--wait"}, names...) }

func (r *result) wantStep(key sim.Key, op plan.Op, arg string) {
	r.t.Helper()
	steps := r.item(key.Ref()).Steps
	if !slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Op == op && s.Arg == arg && s.Done == (r.Run != nil) }) {
		r.t.Errorf("%s lacks the step %s %s: %+v", key, op, arg, steps)
	}
}
