package jujusim_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	lab  = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
	uuid = "3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2d6"
)

var shop = plan.RecordedModel{UUID: uuid, Name: "shop", Owner: "admin"}

type world struct {
	*testing.T
	cloud  *sim.Cloud
	sim    *jujusim.Controller
	client *juju.Controller
}

func inWorld(t *testing.T, options jujusim.Options, test func(world)) {
	synctest.Test(t, func(t *testing.T) {
		w := world{T: t, cloud: sim.New(sim.Options{Cloud: options.Provider})}
		options.UUID, options.Cloud = lab, w.cloud
		w.sim = jujusim.New(options)
		defer w.sim.Close()
		dir := t.TempDir()
		cloudtest.Isolate(t, map[string]string{"JUJU_DATA": dir})
		w.must(w.sim.WriteStore(dir))
		store, err := juju.OpenStore()
		w.must(err)
		w.client, err = store.Controller("lab", juju.Options{Dial: w.sim.Dial})
		w.must(err)
		test(w) // the client is left open: closing the controller must be enough
	})
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func expect[T any](w world, got, want T) {
	w.Helper()
	if !cmp.Equal(got, want) {
		w.Errorf("got %v, want %v", got, want)
	}
}

func (w world) add(kind cloud.Kind, name, model string) string {
	return w.cloud.Add(cloud.Resource{Kind: kind, Name: name, Tags: map[string]string{"juju-model-uuid": model}})
}

// after lets time pass, and returns the names of the resources of those kinds.
func (w world) after(d time.Duration, kinds ...cloud.Kind) (names []string) {
	time.Sleep(d)
	synctest.Wait()
	for _, r := range w.cloud.Resources() {
		if slices.Contains(kinds, r.Kind) {
			names = append(names, r.Name)
		}
	}
	return names
}

func (w world) listed() bool {
	synctest.Wait()
	_, exists := w.sim.Model(uuid)
	return exists
}

func pending(id string) func(*jujusim.Model) {
	return func(m *jujusim.Model) {
		m.Machines = append(m.Machines, plan.Machine{ID: id, Type: plan.PendingMachine})
	}
}

func TestLaunch(t *testing.T) {
	for provider, want := range map[string][]string{
		"openstack": {"juju-a4b2d6-shop-0", "juju-" + lab + "-" + uuid, "juju-" + lab + "-" + uuid + "-0"},
		"ec2":       {"juju-a4b2d6-0", "juju-" + uuid, "juju-" + uuid + "-0"},
	} {
		inWorld(t, jujusim.Options{Provider: provider, LaunchDelay: time.Minute, RecordDelay: time.Minute}, func(w world) {
			juju := func(d time.Duration) []string {
				return slices.DeleteFunc(w.after(d, cloud.Instance, cloud.SecurityGroup), func(name string) bool { return name == "default" })
			}
			w.sim.Update(w.sim.AddModel(shop), pending("0"))
			expect(w, len(juju(59*time.Second)), 0)
			expect(w, juju(time.Second), want)
			expect(w, w.client.Describe(w.Context(), shop).Machines[0].Type, plan.PendingMachine)
			juju(time.Minute)
			instance := w.cloud.Resources()[0]
			expect(w, w.client.Describe(w.Context(), shop).Machines[0].InstanceID, instance.ID)
			expect(w, instance.Tags, map[string]string{"juju-model-uuid": uuid, "juju-controller-uuid": lab, "juju-machine-id": "shop-machine-0"})

			// A launch in flight lands after the model has gone, with new groups.
			w.sim.Update(uuid, pending("1"))
			w.must(w.client.DestroyModel(w.Context(), shop, false))
			expect(w, len(juju(0)), 0)
			expect(w, w.listed(), false)
			expect(w, len(juju(time.Minute)), 3)
		})
	}
}

// Traps 10 and 12.
func TestTeardownTakesEverythingTaggedOrRecorded(t *testing.T) {
	for version, want := range map[string][]string{"3.6.14": {"bystander", "data"}, "4.0.12": {"bystander"}} {
		inWorld(t, jujusim.Options{Version: version, TeardownDelay: time.Second}, func(w world) {
			w.add(cloud.Instance, "bystander", lab)
			w.add(cloud.Instance, "kept", uuid)
			w.add(cloud.Volume, "stray", uuid)
			m := shop
			m.Volumes = []plan.RecordedVolume{{ID: "0", ProviderID: w.add(cloud.Volume, "data", uuid)}}
			running, deleting := w.add(cloud.Instance, "untagged", ""), w.add(cloud.Instance, "deleting", uuid)
			w.cloud.Update(cloud.Ref{Kind: cloud.Instance, ID: deleting}, func(r *cloud.Resource) { r.State = cloud.Deleting })
			m.Machines = []plan.Machine{
				{ID: "0", InstanceID: running}, {ID: "0/lxd/0", Type: plan.ContainerMachine, Units: []string{"web/0"}},
				{ID: "1", InstanceID: deleting, Units: []string{"web/1"}}, {ID: "2", InstanceID: "gone", Units: []string{"web/2"}},
			}
			w.sim.AddModel(m)
			w.must(w.client.DestroyModel(w.Context(), m, true))
			expect(w, w.sim.Hooks(), []jujusim.Hook{{Model: uuid, Unit: "web/0", InstanceID: running}})
			expect(w, w.listed(), true)
			expect(w, w.after(time.Second, cloud.Instance, cloud.Volume), want)
			expect(w, w.listed(), false)
			for _, r := range w.cloud.Resources() {
				expect(w, r.Tags["juju-model-uuid"] == uuid, false)
			}
		})
	}
}

func TestWhatOutlastsForce(t *testing.T) {
	for _, c := range []struct {
		hold func(*jujusim.Model)
		free func(world) error
	}{
		{
			func(m *jujusim.Model) { m.Machines = []plan.Machine{{ID: "4", Type: plan.ManualMachine}} },
			func(w world) error { return w.client.RemoveMachine(w.Context(), shop, "4") },
		},
		{
			func(m *jujusim.Model) { m.Consumed, m.ConsumedDying = []string{"db"}, true },
			func(w world) error { return w.client.RemoveConsumed(w.Context(), shop, "db") },
		},
		{
			func(m *jujusim.Model) { m.Linger = true },
			func(w world) error { return w.client.DropModel(w.Context(), shop, false) },
		},
	} {
		inWorld(t, jujusim.Options{}, func(w world) {
			w.sim.Update(w.sim.AddModel(shop), c.hold)
			w.must(w.client.DestroyModel(w.Context(), shop, false))
			w.after(time.Hour)
			expect(w, w.listed(), true)
			w.must(c.free(w))
			expect(w, w.listed(), false)
		})
	}
}

func TestTeardownEndsItsOwnConnectionsOnly(t *testing.T) {
	inWorld(t, jujusim.Options{}, func(w world) {
		db := plan.RecordedModel{Name: "db", Owner: "bob", Offers: []plan.Offer{{Name: "pg", Connections: []plan.Connection{{ConsumerUUID: uuid}, {ConsumerUUID: lab}}}}}
		db.UUID = w.sim.AddModel(db)
		w.sim.AddModel(shop)
		w.must(w.client.DestroyModel(w.Context(), shop, false))
		expect(w, w.listed(), false)
		expect(w, w.client.Describe(w.Context(), db).Offers[0].Connections, []plan.Connection{{ConsumerUUID: lab}})
	})
}
