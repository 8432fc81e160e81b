package juju

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	labUUID      = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
	shopUUID     = "3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2d6"
	namesakeUUID = "e5270b94-18ac-4f63-87de-2b6d49c3f501"
	absentUUID   = "00000000-0000-4000-8000-000000000000"
	canary       = "CANARY-s3cret"
)

var versions = []string{"2.9.47", "3.6.14", "4.0.12"}

// shop is the model that every sample describes.
func shop() plan.RecordedModel {
	return plan.RecordedModel{
		UUID: shopUUID, Name: "shop", Owner: "admin",
		Machines: []plan.Machine{
			{ID: "0", Type: plan.CloudMachine, InstanceID: "d2b7f6a0-41c8-4e93-b05d-6a1f83c9e274", Agent: "started", Units: []string{"postgresql/0"}, Addresses: []string{"192.0.2.10"}},
			{ID: "1", Type: plan.CloudMachine, InstanceID: "6e90c3d5-b1a7-4f28-8c46-0d35e7b9a1f3", Agent: "started", Units: []string{"web/0"}, Addresses: []string{"192.0.2.11"}},
			{ID: "1/lxd/0", Type: plan.ContainerMachine, Agent: "started", Units: []string{"cache/0"}, Addresses: []string{"198.51.100.21"}},
			{ID: "3", Type: plan.CloudMachine, InstanceID: "94a1e8b2-7f05-4c6d-a239-e5b80c47d16f", Agent: "down", Units: []string{"web/1"}, Addresses: []string{"192.0.2.13"}},
			{ID: "4", Type: plan.ManualMachine, Agent: "started", Units: []string{"backup/0"}, Addresses: []string{"192.0.2.40"}},
			{ID: "5", Type: plan.PendingMachine, Agent: "pending", Units: []string{"postgresql/2"}},
		},
		Volumes: []plan.RecordedVolume{
			{ID: "0", ProviderID: "1c58a7e3-d964-4b10-92fa-37e6b0d48c25"}, {ID: "1", ProviderID: "b7043f9d-2a6e-48c1-8d75-f19c5e2a6b80"}, {ID: "2"},
		},
		Offers: []plan.Offer{{Name: "shop-db", URL: "admin/shop.shop-db", Connected: 1, Connections: []plan.Connection{
			{ConsumerUUID: namesakeUUID, RelationID: 7, Endpoint: "db", User: "alice", Status: "joined"},
		}}},
		Consumed: []string{"prometheus"},
	}
}

func namesake() plan.RecordedModel {
	return plan.RecordedModel{UUID: namesakeUUID, Name: "shop", Owner: "alice", Offers: []plan.Offer{{Name: "shop-db"}}}
}

// scene is a client, and a controller that has admin/shop and alice/shop.
type scene struct {
	*Controller
	sim *jujusim.Controller
	dir string
}

func newScene(t *testing.T, options jujusim.Options) *scene {
	t.Helper()
	options.UUID, options.Password = labUUID, canary
	s := &scene{sim: jujusim.New(options), dir: t.TempDir()}
	t.Cleanup(s.sim.Close)
	s.sim.AddModel(shop())
	s.sim.AddModel(namesake())
	must(t, s.sim.WriteStore(s.dir))
	s.reopen(t, Options{Dial: s.sim.Dial})
	return s
}

func (s *scene) reopen(t *testing.T, options Options) {
	t.Helper()
	c, err := openStore(t, s.dir).Controller("lab", options)
	must(t, err)
	t.Cleanup(c.Close)
	s.Controller = c
}

// edit changes a file of the store, and opens the store again.
func (s *scene) edit(t *testing.T, name, old, replacement string) {
	t.Helper()
	text := read(t, filepath.Join(s.dir, name))
	mentions(t, text, old)
	write(t, s.dir, name, strings.ReplaceAll(text, old, replacement))
	s.reopen(t, Options{Dial: s.sim.Dial})
}

// on answers some methods, separated by spaces, with a fault.
func (s *scene) on(methods string, fault jujusim.Fault) {
	s.sim.Intercept(func(call jujusim.Call) jujusim.Fault {
		if slices.Contains(strings.Fields(methods), call.Method) {
			return fault
		}
		return jujusim.Fault{}
	})
}

func (s *scene) methods() (methods []string) {
	for _, call := range s.sim.Calls() {
		methods = append(methods, call.Method)
	}
	return methods
}

// bubble runs a subtest on virtual time, which also fails on a leaked goroutine.
func bubble(t *testing.T, name string, options jujusim.Options, test func(*testing.T, *scene)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, newScene(t, options)) })
	})
}

func onEachVersion(t *testing.T, options jujusim.Options, test func(*testing.T, *scene)) {
	for _, options.Version = range versions {
		bubble(t, options.Version, options, test)
	}
}

func openStore(t *testing.T, dir string) *Store {
	t.Helper()
	cloudtest.Isolate(t, map[string]string{"JUJU_DATA": dir})
	store, err := OpenStore()
	must(t, err)
	return store
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func mentions(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not mention %q", text, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", want)
	}
	mentions(t, err.Error(), want)
	if strings.Contains(err.Error(), "CANARY") {
		t.Errorf("the error holds a secret: %v", err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func sample(t testing.TB, name string) string { return read(t, filepath.Join("testdata", name)) }

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func names(models []plan.RecordedModel) (out []string) {
	for _, m := range models {
		out = append(out, m.Owner+"/"+m.Name)
	}
	return out
}
