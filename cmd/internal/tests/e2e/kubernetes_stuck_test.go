package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func finalized(m *fixture.Kube, objectType, group, name, finalizer string) sim.Key {
	return m.Put(sim.Object{Type: objectType, Group: group, Meta: sim.Meta{Name: name, Namespace: m.Namespace, Finalizers: []string{finalizer}}})
}

func TestAStuckNamespaceIsFreedByStepsThatAreShown(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		k.Update(shop.Deploy("db"), func(o *sim.Object) { o.Spec.NodeName = "dead" })
		k.Update(sim.Key{Type: "statefulsets", Namespace: "shop", Name: "db"}, func(o *sim.Object) { o.Finalizers = []string{"example.com/backup"} })
		widget := finalized(shop, "widgets", "example.com", "blue", "example.com/cleanup")
		webhook := shop.Put(sim.Object{Type: "validatingwebhookconfigurations", Meta: sim.Meta{Name: "widgets"}, Webhooks: []sim.Webhook{sim.Calling("shop", "Fail")}})
		shop.Stamp(webhook, "web")

		planned := k.run(0, "plan", "shop")
		planned.wantStep(shop.Key(), plan.OpForcePods, "")
		planned.wantStep(shop.Key(), plan.OpRemoveFinalizers, "")
		k.sim.Intercept(func(call sim.Call) sim.Fault {
			if o, _ := k.Get(widget); call.Action == "PATCH widgets" && time.Since(o.Deleted) < 30*time.Second {
				t.Errorf("its operator had only %s", time.Since(o.Deleted))
			}
			return sim.NoFault
		})
		k.takes(shop.All, func() {
			r := k.run(0, killing("shop")...)
			r.wantStep(shop.Key(), plan.OpForcePods, "db-0")
			r.wantStep(shop.Key(), plan.OpRemoveFinalizers, "widgets.example.com blue")
		})
	})
}

func TestNoFinalizerIsStrippedThatMayGuardADiskOrABalancer(t *testing.T) {
	for _, c := range []struct{ objectType, group, finalizer string }{
		{"services", "", "service.kubernetes.io/load-balancer-cleanup"},
		{"persistentvolumeclaims", "", "example.com/backup"},
		{"volumesnapshots", "snapshot.storage.k8s.io", "example.com/bound"},
		{"databases", "example.com", "finalizer.managedresource.crossplane.io"},
		{"openstackmachines", "infrastructure.cluster.x-k8s.io", "openstackmachine.infrastructure.cluster.x-k8s.io"},
	} {
		onKubernetes(t, func(k *kube) {
			shop := k.live("shop")
			guarded := finalized(shop, c.objectType, c.group, "real", c.finalizer)
			wantText(t, k.run(4, killing("shop")...).wantItem(shop.Key().Ref(), plan.ReasonRequested, plan.Blocked).Detail, c.finalizer)
			k.wantRecord(shop, true)
			k.Update(guarded, func(o *sim.Object) { o.Finalizers = nil })
			k.takes(shop.All, func() { k.run(0, killing("shop")...) })
		})
	}
}

func TestAStrangersBrokenAPIIsNamed(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		k.stranger("apiservices", "v1beta1.metrics.k8s.io")
		r := k.run(4, killing("shop")...)
		wantText(t, r.wantItem(shop.Key().Ref(), plan.ReasonRequested, plan.Blocked).Detail, "v1beta1.metrics.k8s.io")
		r.wantFaster(40)
	})
}

func TestAStrangersWebhookThatCallsTheModelStays(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		unlabelled := k.Put(sim.Object{Type: "validatingwebhookconfigurations", Meta: sim.Meta{Name: "audit"}, Webhooks: []sim.Webhook{sim.Calling("shop", "Ignore")}})
		shared := k.Put(sim.Object{Type: "mutatingwebhookconfigurations", Meta: sim.Meta{Name: "mesh"},
			Webhooks: []sim.Webhook{sim.Calling("shop", "Ignore"), sim.Calling("mesh", "Ignore")}})
		shop.Stamp(shared.Key(), "web")
		k.takes(shop.All, func() { k.run(4, killing("shop")...).wantItem(unlabelled.Key().Ref(), plan.ReasonNotOwned, plan.Kept) })
	})
}

func TestAStrangersDeadWebhookIsNamedAtOnce(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		dead := k.Put(sim.Object{Type: "validatingwebhookconfigurations", Meta: sim.Meta{Name: "audit"}, Webhooks: []sim.Webhook{sim.Calling("shop", "Fail")}})
		r := k.run(4, killing("shop")...)
		r.wantFaster(90)
		wantText(t, r.item(cloud.Ref{Kind: cloud.StatefulSet, ID: "shop/web"}).Detail, `webhook "audit"`)
		wantText(t, r.item(dead.Key().Ref()).Detail, "kubectl delete validatingwebhookconfiguration audit")
		k.Delete(dead.Key())
		k.takes(shop.All, func() { k.run(0, killing("shop")...) })
	})
}

func (k *kube) recordVolumes(m *fixture.Kube, volumes ...sim.Key) {
	k.juju.Update(m.UUID, func(r *jujusim.Model) {
		for _, volume := range volumes {
			r.Volumes = append(r.Volumes, plan.RecordedVolume{ID: volume.Name[4:6], ProviderID: volume.Name})
		}
	})
}

func (k *kube) wantDisks(volumes ...sim.Key) {
	k.t.Helper()
	var want []string
	for _, volume := range volumes {
		want = append(want, volume.Name)
	}
	if slices.Sort(want); !slices.Equal(k.Disks(), want) {
		k.t.Errorf("the disks are %v, want %v", k.Disks(), want)
	}
}

func TestARetainedVolumeIsLeftUntilItIsIncluded(t *testing.T) {
	for _, first := range [][]string{killing("shop"), {"sweep", "--yes", "--wait", "--ttl", "1d", "--match", "shop"}} {
		onKubernetes(t, func(k *kube) {
			shop := k.live("shop")
			retained, moved := shop.Storage("db", "Retain"), shop.Storage("logs", "Retain")
			k.recordVolumes(shop, retained, shop.Storage("cache", "Delete"))
			k.takes(without(shop.All, retained, moved), func() {
				wantText(t, k.run(4, append(first, "--account", k.account)...).wantItem(retained.Ref(), plan.ReasonNotIncluded, plan.Kept).Detail, "--include workload-volumes")
			})
			k.wantRecord(shop, false)
			k.wantDisks(retained, moved)
			k.run(4, killing(shop.UUID)...)

			// Someone gives one to another claim, and the name of the namespace is taken again.
			k.Update(moved, func(o *sim.Object) { o.Spec.Claim = sim.ClaimRef{Namespace: "rescue", Name: "logs", UID: otherUUID} })
			namesake := k.unrecorded("shop", "next")
			namesake.Created = time.Now()
			k.record(namesake.Add())
			k.takes(namesake.All, func() { k.run(0, killing(namesake.UUID, "--include", "workload-volumes")...) })
			k.takes([]sim.Key{retained}, func() { k.run(0, killing(shop.UUID, "--include", "workload-volumes")...) })
			k.wantDisks(moved)
		})
	}
}

func TestARetainedVolumeThatOnlyANameTiesToAModelIsNamed(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.unrecorded("shop").Add()
		volume := shop.Storage("db-data-fed660c1-db-0", "Retain")
		k.run(4, killing(shop.UUID)...)
		k.must(os.RemoveAll(os.Getenv("XDG_STATE_HOME")))
		if found := k.run(2, "status", "--check").findings(plan.FindingUnattributed); len(found) != 1 {
			t.Errorf("the findings are %+v", found)
		}
		byName := killing("shop", "--no-juju", "--include", "workload-volumes")
		k.run(0, byName...).wantItem(volume.Ref(), plan.ReasonNotIncluded, plan.Kept)

		namesake := k.unrecorded("shop", "next")
		namesake.Created = time.Now()
		k.takes(namesake.Add().All, func() { k.run(0, append(byName, "--include", "name-matches")...) })
		k.wantDisks(volume)
		k.must(os.RemoveAll(os.Getenv("XDG_STATE_HOME")))
		k.run(0, append(byName, "--include", "name-matches")...)
		k.wantDisks()
	})
}

func TestKeepStorageKeepsTheDataOfEveryVolumeInACluster(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		volumes := []sim.Key{shop.Storage("db", "Retain"), shop.Storage("cache", "Delete")}
		k.recordVolumes(shop, volumes...)
		k.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Action == "PATCH persistentvolumes", sim.Forbidden) })
		k.takes(nil, func() { k.run(4, killing("shop", "--keep-storage")...) })

		// A claim that was pending is bound as the kill begins.
		k.beforeFirstChange(func() { volumes = append(volumes, shop.Storage("late", "Delete")) })
		k.run(0, killing("shop", "--keep-storage")...)
		k.wantRecord(shop, false)
		k.run(0, killing(shop.UUID, "--include", "workload-volumes")...)
		k.wantDisks(volumes...)
		k.wantNoHook()
	})
}

func TestGoneMeansThatThePersistentVolumeHasGone(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		volume := shop.Storage("data", "Delete")
		k.Update(volume, func(o *sim.Object) { o.Finalizers = []string{"external-provisioner.volume.kubernetes.io/finalizer"} })
		k.run(4, killing("shop", "--timeout", "2m")...).wantItem(volume.Ref(), plan.ReasonRequested, plan.Timeout)
		k.run(4, "wait", shop.UUID, "--timeout", "1m")
		if k.changesTo(cloud.Ref{Kind: cloud.Volume, ID: volume.Name}) > 0 {
			t.Error("the volume was changed, which may leave its disk")
		}
		k.Update(volume, func(o *sim.Object) { o.Finalizers = nil })
		k.run(0, killing("shop")...)
		k.wantDisks()
	})
}
