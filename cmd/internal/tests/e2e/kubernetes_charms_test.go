package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

// Many charms set their own resource limits so.
func TestAStatefulSetThatItsCharmHasPatchedGoes(t *testing.T) {
	underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
		shop := k.live("shop", labelled)
		shop.Stamp(sim.Key{Type: "statefulsets", Namespace: "shop", Name: "web"}, "web")
		k.takes(shop.All, func() { k.run(0, killing("shop")...) })
	})
}

// addWorkload adds a StatefulSet as an operator does that runs with the account of web.
func addWorkload(m *fixture.Kube) sim.Key {
	key := m.Put(sim.Object{Type: "statefulsets", Meta: sim.Meta{Name: "shards", Namespace: m.Namespace}})
	m.Stamp(key, "web")
	return key
}

func TestAStatefulSetThatAnOperatorKeepsMakingGoesWithItsNamespace(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		shards, _ := k.Get(addWorkload(shop))
		shards.UID = ""
		k.sim.Intercept(func(sim.Call) sim.Fault {
			namespace, exists := k.Get(shop.Key())
			if exists && namespace.Deleted.IsZero() && !k.has(shards.Key()) {
				k.Put(shards)
			}
			return sim.NoFault
		})
		k.takes(shop.All, func() { k.run(0, killing("shop")...) })
	})
}

func TestAWorkloadsStatefulSetDoesNotVoidATTL(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.foreign("shop", map[string]string{"reaper-ttl": "1d"})
		shop.Deploy("web")
		shop.Created = time.Now()
		addWorkload(shop)
		k.takes(shop.All, func() { k.run(0, "sweep", "--yes", "--wait", "--account", k.account, "--ttl-tags") })
	})
}

func TestAProtectedClaimKeepsItsModelWhateverItsVolumesPolicy(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		volume, claim := shop.Storage("data", "Retain"), sim.Key{Type: "persistentvolumeclaims", Namespace: "shop", Name: "data"}
		withDisks := killing(shop.UUID, "--include", "workload-volumes")
		k.annotate(claim, "reaper-keep", "true")
		for range 2 {
			k.exec(k.t.Context(), withDisks...)
		}
		k.wantDisks(volume)
		k.run(3, withDisks...).wantRefusal(plan.ReasonProtected, "reaper-keep")

		// The volume's own annotation outlives the claim.
		k.annotate(claim, "reaper-keep", "false")
		k.annotate(volume, "reaper-keep", "true")
		k.takes(without(shop.All, volume), func() {
			for range 2 {
				k.run(4, withDisks...)
			}
		})
		k.wantDisks(volume)
	})
}

func TestAFinalizerOfATypeWithAHyphenIsRemoved(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		finalized(shop, "network-attachment-definitions", "k8s.cni.cncf.io", "access", "example.com/cleanup")
		k.takes(shop.All, func() { k.run(0, killing("shop")...) })
	})
}

func TestAFinalizerOnTheNamespaceItselfIsNamed(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		k.Update(shop.Key(), func(o *sim.Object) { o.Finalizers = []string{"controller.cattle.io/namespace-auth"} })
		wantText(t, k.run(4, killing("shop")...).wantItem(shop.Key().Ref(), plan.ReasonRequested, plan.Blocked).Detail, "controller.cattle.io/namespace-auth")
	})
}
