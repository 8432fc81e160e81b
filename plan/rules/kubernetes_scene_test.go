package rules

import (
	"maps"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func kubeLabel(key, value string) trait {
	return func(r *cloud.Resource) {
		r.Labels = maps.Collect(maps.All(r.Labels))
		r.Labels[key] = value
	}
}

// kubeLabelsOf gives the labels that Juju has written since 3.6.5.
func kubeLabelsOf(uuid string) trait {
	return func(r *cloud.Resource) {
		kubeLabel(keyName, nicknames[uuid])(r)
		kubeLabel(keyModel, uuid)(r)
	}
}

func kubeObject(kind cloud.Kind, name string, traits ...trait) step {
	return both(put(kind, name, called(name)), alter(name, traits...))
}

func kubeNamespace(uuid, name string) step {
	return kubeObject(cloud.Namespace, name, tagged(keyModel, uuid), kubeLabel(keyName, name), kubeLabel(keyModel, uuid))
}

// kubeController is the namespace of a controller's own model.
func kubeController(uuid, name string) step {
	return both(kubeNamespace(uuid, name), alter(name, kubeLabel(keyName, "controller"), tagged(kubeControllerMark, "true")))
}

func kubeRole(uuid, name, application string) step {
	return kubeObject(cloud.ClusterRole, name, tagged(keyModel, uuid), kubeLabel("app.kubernetes.io/name", application))
}

func kubeCalls(namespace string) trait { return linked(cloud.Calls, cloud.Namespace, namespace) }

func kubeClaimedIn(namespace string) trait {
	return linked(cloud.ClaimedIn, cloud.Namespace, namespace)
}

func kubeRuns(applications ...string) entry {
	return func(m *plan.RecordedModel) { m.Provider, m.Applications = "kubernetes", applications }
}

func kubeAskedFor(name string) step {
	return func(in *plan.Input) { in.Selection.Models = append(in.Selection.Models, plan.ModelRef{Name: name}) }
}

const kubeControllerMark = "controller.juju.is/is-controller"

var (
	kubeCluster  = onCloud("kubernetes")
	kubeShop     = both(kubeCluster, kubeNamespace(shopUUID, "shop"))
	kubeStamped  = kubeLabel(keyStamp, "web")
	kubeOperator = kubeLabel("operator.juju.is/name", "modeloperator")
	// kubeOldClass has the labels from before 3.6.5, which hold no UUID.
	kubeOldClass   = kubeObject(cloud.StorageClass, "shop-fast", kubeLabel(keyName, "shop"))
	kubeShopSecret = kubeObject(cloud.Secret, "vault/key-1", kubeLabel(keyBackend, shopUUID))
	kubeShopBegun  = begunBefore(plan.Model{UUID: shopUUID, Name: "shop"})
)
