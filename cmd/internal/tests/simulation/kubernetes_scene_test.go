package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// kubeScene is one seed's cluster, and the truth about it.
type kubeScene struct {
	t       *testing.T
	seed    uint64
	random  *rand.Rand
	covered coverage
	cloud   *sim.Cloud
	*sim.Cluster
	juju   *jujusim.Controller
	models []*kubeModel

	args                                []string
	sweep, keepStorage, includesVolumes bool
	// apiDown holds every deleted namespace.
	apiDown bool
	// forgetful means that the journal has been lost.
	forgetful bool
}

type kubeModel struct {
	*fixture.Kube
	// doomed means that the command is for it, and that nothing keeps it.
	doomed, listed bool
	// guarded means that a finalizer holds its namespace for good, and stamps that Juju would take a stranger's object with it.
	guarded, stamps bool
	retained        []sim.Key
}

func (s *kubeScene) has(what string, percent int) bool {
	if s.random.IntN(100) >= percent {
		return false
	}
	s.covered["cluster: "+what]++
	return true
}

func oneOf[T any](s *kubeScene, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func newKubeScene(t *testing.T, seed uint64, covered coverage) *kubeScene {
	s := &kubeScene{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0x6b8)), covered: covered}
	s.cloud = sim.New(sim.Options{Cloud: "kubernetes", Seed: seed, Token: canaryToken, PageSize: oneOf(s, 0, 2, 7),
		Latency: oneOf(s, 0, 20*time.Millisecond, 300*time.Millisecond), Skew: oneOf(s, 0, 0, -time.Hour, time.Hour)})
	s.Cluster = s.cloud.Cluster()
	cloudtest.Isolate(t, s.cloud.Env(""))
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "kubeconfig"))
	check.Must(t, os.WriteFile(os.Getenv("KUBECONFIG"), s.Kubeconfig("https://127.0.0.1:1"), 0o600))
	s.juju = jujusim.New(jujusim.Options{UUID: labUUID, Provider: "kubernetes", Cluster: s.Cluster, Password: canaryJujuPassword, TeardownDelay: oneOf(s, 0, 3*time.Second)})
	t.Cleanup(s.juju.Close)
	check.Must(t, s.juju.WriteStore(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
	s.stranger("namespaces", "vault")

	s.sweep = s.has("sweep", 40)
	s.args = []string{"kill", "--yes", "--wait", "--format", "json"}
	if s.sweep {
		s.args = append([]string{"sweep", "--account", s.cloud.Account(), "--ttl", "1d", "--match", "ci*", "--include", "stuck,unrecorded"}, s.args[1:]...)
	}
	if s.keepStorage = s.has("--keep-storage", 20); s.keepStorage {
		s.args = append(s.args, "--keep-storage")
	}
	if s.includesVolumes = s.has("--include workload-volumes", 40); s.includesVolumes {
		s.args = append(s.args, "--include", "workload-volumes")
	}
	// Each name starts as another does, and as another's application's role does.
	s.addTarget("ci")
	for _, name := range []string{"ci-db", "ci-2"} {
		oneOf(s, s.addTarget, s.addSpared)(name)
	}
	s.addModel("prod", labUUID, true)
	if s.apiDown = s.has("an API that is down", 5); s.apiDown {
		s.stranger("apiservices", "v1.metrics.example.com")
	}
	return s
}

func (s *kubeScene) stranger(objectType, name string) sim.Key {
	return s.Put(sim.Object{Type: objectType, Meta: sim.Meta{Name: name, Created: time.Now().Add(-oneOf(s, time.Hour, 30*day))}}).Key()
}

// addModel gives each model an application of its own name, since older labels tell no more of a stamp.
func (s *kubeScene) addModel(name, controller string, listed bool) *kubeModel {
	m := &kubeModel{listed: listed, Kube: &fixture.Kube{Cluster: s.Cluster, Name: name, UUID: fixture.UUID(fmt.Sprint(name, s.seed)), Controller: controller,
		Labels: oneOf(s, fixture.WithUUID, fixture.WithUUID, fixture.NameOnly, fixture.Legacy), Created: time.Now().Add(-3 * day)}}
	s.models = append(s.models, m)
	application := "app" + m.UUID[:4]
	record := plan.RecordedModel{UUID: m.UUID, Name: name, Applications: []string{application}}
	pod := m.Add().Deploy(application)
	for i := range s.random.IntN(3) {
		policy := oneOf(s, "Delete", "Delete", "Retain")
		volume := m.Storage(fmt.Sprint("data-", i), policy)
		if policy == "Retain" {
			m.retained = append(m.retained, volume)
		}
		if s.has("a recorded volume", 70) {
			record.Volumes = append(record.Volumes, plan.RecordedVolume{ID: fmt.Sprint(i), ProviderID: volume.Name})
		}
	}
	if s.has("a storage class", 40) {
		m.Class("fast")
	}
	if s.has("a shared backend", 40) {
		m.Secret("vault")
	}
	if m.stamps = s.has("a stamped stranger", 15); m.stamps {
		m.Stamp(s.stranger(oneOf(s, "clusterroles", "clusterrolebindings", "customresourcedefinitions", "storageclasses"), name+"-platform"), application)
	}
	if s.has("a copy of the namespace", 20) {
		restored, _ := s.Get(m.Key())
		restored.Name += "-restored"
		restored.UID = ""
		s.Put(restored)
	}
	s.makeStuck(m, pod, application)
	if listed {
		s.juju.AddModel(record)
		s.juju.Update(m.UUID, func(r *jujusim.Model) { r.OldLabels = m.Labels != fixture.WithUUID })
	}
	return m
}

func (s *kubeScene) makeStuck(m *kubeModel, pod sim.Key, application string) {
	finalized := func(objectType, group, finalizer string) {
		m.Put(sim.Object{Type: objectType, Group: group, Meta: sim.Meta{Name: "held", Namespace: m.Name, Finalizers: []string{finalizer}}})
	}
	if s.has("a dead node", 15) {
		s.Update(pod, func(o *sim.Object) { o.Spec.NodeName = "dead" })
	}
	if s.has("a dead operator", 15) {
		finalized("widgets", "example.com", "example.com/cleanup")
	}
	if s.has("a dead webhook", 15) {
		m.Stamp(m.Put(sim.Object{Type: "validatingwebhookconfigurations", Meta: sim.Meta{Name: m.Name + "-checks"}, Webhooks: []sim.Webhook{sim.Calling(m.Name, "Fail")}}), application)
	}
	if m.guarded = s.has("a balancer that is not released", 5); m.guarded {
		finalized("services", "", "service.kubernetes.io/load-balancer-cleanup")
	}
}

func (s *kubeScene) addTarget(name string) {
	m := s.addModel(name, labUUID, !s.has("a forgotten model", 35))
	m.doomed = true
	if m.listed && s.has("a dying model", 20) {
		s.juju.Update(m.UUID, func(r *jujusim.Model) { r.Life, r.Since = "dying", time.Now().Add(-day) })
	}
	if !s.sweep {
		s.args = append(s.args, oneOf(s, m.UUID, m.Name))
	}
}

// addSpared adds a model that a kill does not name, or that something keeps from the sweep.
func (s *kubeScene) addSpared(name string) {
	if !s.sweep {
		s.addModel(name, oneOf(s, labUUID, otherUUID), false)
		return
	}
	m := s.addModel(name, labUUID, oneOf(s, true, false))
	switch {
	case s.has("a hold", 30):
		s.Update(m.Key(), func(o *sim.Object) { o.Annotations["reaper-hold"] = "until=forever;model=" + m.UUID })
	case s.has("a protected part", 60):
		parts := slices.DeleteFunc(slices.Clone(m.All), func(key sim.Key) bool { return key.Ref().Kind == "" || slices.Contains(m.retained, key) })
		s.Update(oneOf(s, parts...), func(o *sim.Object) { o.Labels["reaper-keep"] = "true" })
	default:
		m.Created = time.Now().Add(day)
		m.Deploy("new")
	}
}
