package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func underEachLabelVersion(t *testing.T, test func(*kube, func(*fixture.Kube))) {
	for name, labels := range map[string]fixture.Labels{"with UUID": fixture.WithUUID, "name only": fixture.NameOnly, "legacy": fixture.Legacy} {
		t.Run(name, func(t *testing.T) {
			onKubernetes(t, func(k *kube) { test(k, func(m *fixture.Kube) { m.Labels = labels }) })
		})
	}
}

func TestAKillInAClusterRunsNoHookAndLeavesNothing(t *testing.T) {
	underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
		k.stranger("namespaces", "vault")
		k.stranger("clusterroles", "shop-admins")
		shop, neighbour := k.live("shop", labelled), k.live("shop-web", labelled)
		for _, m := range []*fixture.Kube{shop, neighbour} {
			m.Storage("data", "Delete")
			m.Class("fast")
			m.Secret("vault")
		}
		planned := k.run(0, "plan", "shop")
		planned.wantStep(shop.Key(), plan.OpEndPods, "")
		wantText(k.t, k.exec(k.t.Context(), "plan", "shop").stdout, "alive, with 1 unit")
		k.wantNoChange()

		k.takes(shop.All, func() {
			r := k.run(0, killing("shop", "--debug")...)
			r.wantStep(shop.Key(), plan.OpEndPods, "")
			r.wantFaster(15)
			journals, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "*", "*.jsonl"))
			journal, err := os.ReadFile(journals[0])
			k.must(err)
			if strings.Contains(planned.stdout+r.stdout+r.stderr+string(journal), fixture.SecretData) {
				t.Error("a secret's data was written down")
			}
		})
		k.wantRecord(shop, false)
		if disks := k.Disks(); len(disks) != 1 {
			t.Errorf("the disks are %v", disks)
		}
		k.run(0, killing("shop")...)
		k.run(0, "wait", "shop")
		k.run(0, "status", "--check")
	})
}

func TestAStatefulSetThatComesBackRunsNoHook(t *testing.T) {
	// Juju makes it again when its controller restarts, which can be at any request.
	for _, moment := range []string{"GET namespaces", "GET statefulsets", "DELETE namespaces"} {
		onKubernetes(t, func(k *kube) {
			shop := k.live("shop")
			web, _ := k.Get(sim.Key{Type: "statefulsets", Namespace: "shop", Name: "web"})
			web.UID = ""
			var once sync.Once
			k.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Action == "DELETE namespaces" && k.has(web.Key()) {
					t.Errorf("after %s, a crash would have left five seconds until the stop hook", moment)
				}
				if call.Action == moment && !k.has(web.Key()) {
					once.Do(func() { k.Put(web) })
				}
				return sim.NoFault
			})
			k.takes(shop.All, func() {
				if k.exec(k.t.Context(), killing("shop")...).code != 0 {
					k.run(0, killing("shop")...)
				}
			})
		})
	}
}

func TestWhatACharmOnlyUpdatedStaysAndJujuIsNotLetLooseOnIt(t *testing.T) {
	for _, objectType := range []string{"customresourcedefinitions", "clusterroles", "clusterrolebindings"} {
		underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
			shop, shared := k.live("shop", labelled), k.stranger(objectType, "platform")
			shop.Stamp(shared, "web")
			k.takes(shop.All, func() {
				wantText(k.t, k.run(4, killing("shop")...).model(shop.UUID).Detail, "Juju is not told", "platform")
				wantText(k.t, k.run(4, killing("shop")...).item(shared.Ref()).Detail, "kubectl label")
			})
			k.wantRecord(shop, true)

			k.Update(shared, func(o *sim.Object) { o.Labels = nil })
			k.takes(nil, func() { k.run(0, killing("shop")...) })
			k.wantRecord(shop, false)
		})
	}
}

func TestACopyOfANamespaceStays(t *testing.T) {
	underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
		shop := k.live("shop", labelled)
		original, _ := k.Get(shop.Key())
		renamed := k.unrecorded("shop")
		renamed.Name = "shop-copy"
		renamed.Created = time.Now().Add(-day)
		renamed.Add().Deploy("web")
		original.Name = "shop-restored"
		original.UID = ""
		k.Put(original)
		k.juju.RemoveModel(shop.UUID)
		k.takes(shop.All, func() {
			k.run(0, killing(shop.UUID)...).wantItem(original.Key().Ref(), plan.ReasonNotOwned, plan.Kept)
			k.run(0, "sweep", "--yes", "--wait")
		})
	})
	onKubernetes(t, func(k *kube) {
		shop := k.unrecorded("shop").Add()
		for _, key := range shop.All {
			k.Update(key, func(o *sim.Object) { o.Labels["velero.io/restore-name"] = "drill" })
		}
		k.takes(nil, func() { k.run(0, killing(shop.UUID)...) })
	})
}

func TestANamesakeKeepsItsObjects(t *testing.T) {
	underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
		// The old model's namespace has gone, and another controller's model has taken its name.
		old := k.unrecorded("shop", "old")
		labelled(old)
		old.Add().Deploy("db")
		class := old.Class("fast")
		k.Delete(sim.Key{Type: "statefulsets", Namespace: "shop", Name: "db"})
		k.Delete(old.Key())
		time.Sleep(time.Minute)
		namesake := k.unrecorded("shop")
		namesake.Controller = otherUUID
		labelled(namesake)
		namesake.Add().Deploy("web")
		k.record(old)

		k.takes([]sim.Key{{Type: "clusterroles", Name: "shop-db"}, {Type: "clusterrolebindings", Name: "shop-db"}}, func() {
			wantText(k.t, k.run(4, killing(old.UUID)...).model(old.UUID).Detail, "Juju is not told", "namespace shop")
		})
		if !k.has(class) {
			t.Error("the class that the namesake would use has gone")
		}
	})
}

func TestAModelInAnotherClusterIsRefused(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		far := k.unrecorded("far")
		k.record(far)
		k.stranger("namespaces", "vault")
		far.Secret("vault")
		k.Put(sim.Object{Type: "clusterroles", Meta: sim.Meta{Name: "far-modeloperator", Labels: map[string]string{"operator.juju.is/name": "modeloperator"}}})
		k.run(3, killing("far")...).wantRefusal(plan.ReasonWrongProject, "namespace")
		k.run(3, "wait", "far")
		k.run(0, "sweep", "--yes", "--account", k.account, "--ttl", "1h", "--match", "*", "--include", "unrecorded")
		k.run(0, "sweep", "--yes", "--account", k.account, "--ttl", "1h", "--match", "*", "--no-juju")
		k.wantNoChange()
	})
}

func TestANamespaceGoesWholeOrNotAtAll(t *testing.T) {
	for name, protect := range map[string]func(*kube, *fixture.Kube){
		"label": func(k *kube, m *fixture.Kube) {
			k.Update(m.Key(), func(o *sim.Object) { o.Labels["reaper-keep"] = "true" })
		},
		"resource-tags": func(_ *kube, m *fixture.Kube) {
			m.Tags = map[string]string{"reaper-keep": "true"}
			m.Deploy("db")
		},
		"claim": func(k *kube, m *fixture.Kube) {
			m.Storage("data", "Delete")
			k.annotate(sim.Key{Type: "persistentvolumeclaims", Namespace: "shop", Name: "data"}, "reaper-keep", "{until: later}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onKubernetes(t, func(k *kube) {
				shop := k.unrecorded("shop").Add()
				protect(k, shop)
				k.run(3, killing(shop.UUID)...).wantRefusal(plan.ReasonProtected, "reaper-keep")
				k.run(0, "sweep", "--yes")
				k.wantNoChange()
			})
		})
	}
	onKubernetes(t, func(k *kube) {
		vault, shop := k.live("vault"), k.live("shop")
		shop.Secret("vault")
		k.run(3, killing("vault")...).wantRefusal(plan.ReasonInUse, "secret backend", shop.UUID)
		saved := filepath.Join(t.TempDir(), "plan.json")
		k.run(0, "plan", "shop", "--save", saved)
		shop.Deploy("db")
		k.run(3, killing("--plan", saved)...).wantRefusal(plan.ReasonNotInPlan, "shop/db")
		k.wantNoChange()
		k.takes(slices.Concat(vault.All, shop.All), func() { k.run(0, killing("vault", "shop")...) })
	})
}

func TestAClusterThatIsPartlyHiddenLosesNothing(t *testing.T) {
	for _, objectType := range []string{"namespaces", "persistentvolumeclaims", "statefulsets", "clusterroles", "secrets", "customresourcedefinitions"} {
		onKubernetes(t, func(k *kube) {
			k.live("shop")
			k.unrecorded("leaked").Add()
			k.sim.Intercept(func(call sim.Call) sim.Fault {
				return faultIf(call.Listing && call.Action == "GET "+objectType, sim.Forbidden)
			})
			for _, command := range [][]string{killing("shop"), {"sweep", "--yes"}, {"wait", "shop"}} {
				wantText(t, fmt.Sprint(k.run(1, command...).Errors), objectType+" is forbidden")
			}
			k.wantNoChange()
		})
	}
}

func TestASweepOfAClusterTakesWhatIsForgottenStuckOrExpired(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		k.stranger("namespaces", "vault")
		brief := func(m *fixture.Kube) { m.Tags = map[string]string{"reaper-ttl": "1d"} }
		prod, leaked, stuck, expired, held, busy := k.live("prod"), k.live("leaked"), k.live("stuck"), k.live("expired", brief), k.live("held", brief), k.live("busy", brief)
		prod.Storage("data", "Delete")
		k.juju.RemoveModel(leaked.UUID)
		k.juju.Update(stuck.UUID, func(m *jujusim.Model) { m.Life, m.Since = "dying", time.Now().Add(-day) })
		busy.Created = time.Now().Add(day)
		busy.Deploy("db")
		// A backend's accounts are made anew all the time, and do not show that a model is in use.
		expired.Created = time.Now().Add(day)
		expired.Secret("vault")

		k.takes(slices.Concat(leaked.All, stuck.All), func() { k.run(0, "sweep", "--yes", "--wait", "--include", "stuck,unrecorded,ghosts") })
		nightly := []string{"sweep", "--yes", "--wait", "--account", k.account, "--ttl-tags", "--grace", "1d"}
		k.run(3, "sweep", "--yes", "--account", k.account, "--ttl-tags", "--max-instances", "1").wantRefusal(plan.ReasonTooMany)
		if k.run(0, nightly...).model(expired.UUID).Mark == nil {
			t.Error("it was not announced")
		}
		k.run(0, "keep", "held", "--for", "7d")
		k.run(3, killing("held")...).wantRefusal(plan.ReasonHeld)
		time.Sleep(day + time.Minute)
		k.takes(expired.All, func() { k.run(0, nightly...) })
		k.wantRecord(expired, false)
		k.run(0, "unkeep", "held")
		k.takes(held.All, func() { k.run(0, killing("held")...) })
	})
}

func TestWhatJujusOwnDestroyLeaksCanBeTaken(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		k.stranger("namespaces", "vault")
		shop, blog := k.live("shop"), k.live("blog")
		shop.Secret("vault")
		for _, m := range []*fixture.Kube{shop, blog} {
			k.juju.Update(m.UUID, func(m *jujusim.Model) { m.Life, m.Forced = "dying", true })
		}
		k.run(4, "wait", "shop", "--timeout", "3m")
		if found := k.run(2, "status", "--check").findings(plan.FindingUnattributed); len(found) < 2 {
			t.Errorf("the findings are %+v", found)
		}
		k.run(0, killing(shop.UUID)...)
		k.run(0, killing("blog")...)
		for _, key := range slices.Concat(shop.All, blog.All) {
			if k.has(key) {
				t.Errorf("%s is still there", key)
			}
		}
	})
}

func TestAControllerInAClusterGoesWithItsModels(t *testing.T) {
	for _, beside := range []bool{false, true} {
		onKubernetes(t, func(k *kube) {
			own, shop := k.live("controller", func(m *fixture.Kube) { m.Namespace = "controller-lab" }), k.live("shop")
			own.Storage("storage-controller-0", "Delete")
			doomed := slices.Concat(own.All, shop.All)
			if beside {
				// Two controllers share the roles whose names start with "controller-".
				other := k.unrecorded("controller", "other")
				other.Controller = otherUUID
				other.Namespace = "controller-other"
				doomed = without(doomed, other.Add().All...)
				doomed = without(doomed, sim.Key{Type: "clusterroles", Name: "controller-web"}, sim.Key{Type: "clusterrolebindings", Name: "controller-web"})
			}
			k.run(3, killing(own.UUID)...).wantRefusal(plan.ReasonController, "--kill-controller")
			k.run(3, killing(own.UUID, "--kill-controller")...).wantRefusal(plan.ReasonController, shop.UUID)
			k.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Changing && slices.Contains(call.IDs, "controller-lab/web-0") {
					_ = k.juju.SetDown(true)
				}
				return sim.NoFault
			})
			k.takes(doomed, func() { k.run(0, killing("-c", "lab", "--all-models", "--kill-controller")...) })
		})
	}
}

func TestAMixedKillTakesTheClustersModelsFirst(t *testing.T) {
	for _, stuck := range []bool{false, true} {
		simulate(t, sim.Options{}, func(w *world) {
			cluster := sim.New(sim.Options{Cloud: "kubernetes"})
			k := w.withCluster(cluster)
			nodes, cos := w.model("nodes"), k.live("cos")
			node := nodes.machine(0, func(r *cloud.Resource) { r.IPs = []string{"10.9.8.7"} })
			k.juju.AddModel(nodes.record)
			cos.Storage("data", "Delete")
			k.juju.AddCloud("k8s", "kubernetes", "https://10.9.8.7:6443")
			cluster.Intercept(func(sim.Call) sim.Fault { return faultIf(!w.exists(node), sim.ResetBefore) })

			w.run(3, killing("nodes")...).wantRefusal(plan.ReasonInUse, "runs the cluster of", cos.UUID)
			w.run(3, killing("cos", "--cloud", "openstack")...).wantRefusal(plan.ReasonWrongProject, "--cloud kubernetes")
			w.run(0, "sweep", "--yes", "--account", w.account, "--ttl", "1d", "--match", "nodes")
			w.wantNoChange()

			both := []string{"kill", "nodes", "cos", "--yes"}
			if stuck {
				k.stranger("apiservices", "v1beta1.metrics.k8s.io")
				wantText(t, fmt.Sprint(w.run(4, both...).Errors), "no machine was deleted")
				w.wantStanding(node)
				return
			}
			k.takes(cos.All, func() { w.run(0, both...).wantItem(node, plan.ReasonRequested, plan.Gone) })
			if models := k.juju.Models(); len(models) != 1 || len(k.Disks()) > 0 {
				t.Errorf("Juju has %d models, and the disks are %v", len(models), k.Disks())
			}
		})
	}
}

func TestAControllerOnMachinesGoesAfterItsModelsInACluster(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		k := w.withCluster(sim.New(sim.Options{Cloud: "kubernetes"}))
		own, cos := w.model("controller"), k.live("cos")
		own.record.IsController = true
		brain := own.machine(0, tag("juju-is-controller", "true"))
		k.juju.AddModel(own.record)
		w.beforeFirstChange(func() {
			if k.has(cos.Key()) {
				t.Error("a machine went before the namespace")
			}
			_ = k.juju.SetDown(true)
		})
		k.takes(cos.All, func() { w.run(0, killing("-c", "lab", "--all-models", "--kill-controller")...) })
		w.wantGone(brain)
	})
}

func TestJujuEndsTheRelationsOfAModelInACluster(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		k.juju.Update(shop.UUID, func(m *jujusim.Model) { m.Consumed = []string{"loki"} })
		k.takes(shop.All, func() {
			if steps := k.run(0, killing("shop")...).model(shop.UUID).Steps; steps[0] != (plan.Step{Op: plan.OpDestroyModel, Done: true}) {
				t.Errorf("the steps are %+v", steps)
			}
		})
	})
}

func TestDoctorNamesTheRightThatAClusterWithholds(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		wantText(t, k.exec(k.t.Context(), "doctor").stdout, "v1.34.3", k.account, "namespace, stateful-set")
		k.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(strings.HasPrefix(call.Action, "POST"), sim.Forbidden) })
		wantText(t, k.exec(k.t.Context(), "doctor").stdout, "grant delete on namespaces")
	})
}
