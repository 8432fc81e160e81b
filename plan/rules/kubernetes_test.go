package rules_test

import (
	"maps"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestDecideOnKubernetes(t *testing.T) { judge(t, kubernetesRows) }

func label(key, value string) trait {
	return func(r *cloud.Resource) {
		r.Labels = maps.Collect(maps.All(r.Labels))
		r.Labels[key] = value
	}
}

func object(kind cloud.Kind, name string, traits ...trait) edit {
	return add(kind, name, append([]trait{named(name)}, traits...)...)
}

func namespaceOf(uuid, name string) edit {
	return object(cloud.Namespace, name, tag("model.juju.is/id", uuid), tag("controller.juju.is/id", labUUID), label("model.juju.is/name", name), label("model.juju.is/id", uuid))
}

func application(name string) edit {
	return object(cloud.StatefulSet, "shop/"+name, link(cloud.Inside, cloud.Namespace, "shop"))
}

func retained(r *cloud.Resource)  { r.Retained = true }
func onOneDisk(r *cloud.Resource) { r.Disk = "csi:vol-1" }
func restored(r *cloud.Resource)  { r.CopySign = "Velero restored it" }

func runs(applications ...string) entry {
	return func(m *plan.RecordedModel) { m.Provider, m.Applications = "kubernetes", applications }
}

var (
	shopsLabels = func(r *cloud.Resource) {
		label("model.juju.is/name", "shop")(r)
		label("model.juju.is/id", shopUUID)(r)
	}
	stamped    = label("app.juju.is/created-by", "web")
	callsShop  = link(cloud.Calls, cloud.Namespace, "shop")
	oldLabels  = set("shop", label("model.juju.is/id", ""))
	shopsParts = all(application("web"),
		object(cloud.Volume, "data", link(cloud.ClaimedIn, cloud.Namespace, "shop")),
		object(cloud.ClusterRole, "shop-web", tag("model.juju.is/id", shopUUID), label("app.kubernetes.io/name", "web")),
		object(cloud.ClusterRole, "shop-modeloperator", label("operator.juju.is/name", "modeloperator")),
		object(cloud.MutatingWebhook, "admission", shopsLabels, callsShop),
		object(cloud.StorageClass, "shop-fast", shopsLabels))
	inCluster = all(onCloud("kubernetes"), namespaceOf(shopUUID, "shop"), shopsParts, withLab, listed(shopUUID, "shop", runs("web")), killShop)
	// succeeded is a shop whose namespace has gone, and whose name another model has taken.
	succeeded = all(remove("shop", "shop/web", "data"), namespaceOf(blogUUID, "shop"))

	theNamespace, theRole, theOperatorsRole = onResource("shop"), onResource("shop-web"), onResource("shop-modeloperator")
	theWebhook, theClass                    = onResource("admission"), onResource("shop-fast")

	blogsSecret = object(cloud.Secret, "shop/key-1", label("secrets.juju.is/model-id", blogUUID))
	blogsHost   = listed(blogUUID, "blog", runs(), func(m *plan.RecordedModel) { m.ClusterHost = "10.0.0.7" })
	platform    = object(cloud.Definition, "platform")
)

var kubernetesRows = []row{
	// Whose it is. What is nobody's has no rule.
	stops("", theNamespace, all(inCluster, typedAccount), set("shop", restored), set("shop", label("model.juju.is/name", "original")),
		set("shop", untag("model.juju.is/id")), record(func(m *plan.RecordedModel) { m.Name = "original" })),
	stops("", theRole, inCluster, set("shop-web", untagged, shopsLabels), set("shop-web", named("copy-web")), set("shop-web", restored), set("shop-web", tag("model.juju.is/id", blogUUID))),
	stops("", theOperatorsRole, inCluster, succeeded, all(remove("shop"), object(cloud.Namespace, "shop")), set("shop-modeloperator", label("operator.juju.is/name", ""))),
	stops("", theWebhook, inCluster, succeeded, set("admission", link(cloud.Calls, cloud.Namespace, "")), set("admission", label("model.juju.is/id", blogUUID))),
	stops("", theClass, inCluster, succeeded, set("shop-fast", stamped), set("shop-fast", named("fast"))),
	stops("", theData, all(inCluster, record(storage("data"))), set("data", unlinked), set("data", unlinked, link(cloud.ClaimedIn, cloud.Namespace, "rescue"))),
	goesDespite(theOperatorsRole, inCluster, remove("shop", "shop/web")),
	goesDespite(theRole, inCluster, succeeded),
	goesDespite(onResource("shop/web"), inCluster, set("shop/web", stamped, shopsLabels)),
	goesDespite(theClass, inCluster, all(oldLabels, set("shop-fast", label("model.juju.is/id", "")))),

	stops("in-sight", theShop, inCluster, remove("shop", "shop-web", "admission", "shop-fast")),
	lifts("in-sight", theOperatorsRole, all(inCluster, remove("shop", "shop/web", "data", "shop-web", "admission", "shop-fast")), typedAccount),
	stops("surroundings-read", theNamespace, inCluster, unread(cloud.Volume), unread(cloud.Secret), unread(cloud.Definition)),
	stops("included", theData, inCluster, set("data", retained)),
	lifts("included", theData, all(inCluster, set("data", retained)), workloads),
	stops("disk-unshared", theData, all(inCluster, set("data", onOneDisk)), object(cloud.Volume, "twin", onOneDisk)),
	stops("takes-nothing-kept", theNamespace, inCluster, set("data", func(r *cloud.Resource) { r.Manager = "a service" })),

	stops("namespace-goes-whole", theShop, inCluster, set("shop/web", protected), set("shop-web", protected), set("data", protected), all(approved, application("db")), blogsSecret,
		set("data", retained, label("reaper-keep", "true"))),
	goesDespite(theShop, inCluster, set("data", retained, protected), all(blogsSecret, kill(blogUUID))),

	stops("hosts-no-cluster", theShop, all(killed, set("server", hasIP)), blogsHost),
	lifts("hosts-no-cluster", theShop, all(killed, set("server", hasIP), blogsHost), recordOf(blogUUID, dying),
		all(region(""), onCloud("kubernetes"), namespaceOf(blogUUID, "blog"), kill(blogUUID))),

	stops("storage-retained", onChange(plan.OpDelete, "shop"), inCluster, keepStorage),
	lifts("storage-retained", onChange(plan.OpDelete, "shop/web"), all(inCluster, keepStorage), set("data", retained, tag(rules.TagModel, ""))),

	stops("teardown-takes-nothing-kept", theTeardown, all(inCluster, platform), set("platform", shopsLabels), succeeded,
		all(oldLabels, set("platform", stamped)), all(oldLabels, set("platform", label("juju-model", "shop"))),
		all(lab(func(c *plan.Controller) { c.Version = "3.6.4" }), set("platform", label("model.juju.is/name", "shop"))),
		set("shop-web", tag("model.juju.is/id", blogUUID)),
		all(set("data", retained), record(storage("data"), func(m *plan.RecordedModel) { m.IgnoresRelease = true }))),
	goesDespite(theTeardown, all(inCluster, platform), set("platform", stamped), all(set("data", retained), record(storage("data")))),
	lifts("teardown-may-start", onCall(plan.OpDestroyModel, ""), all(inCluster, planned, underway), remove("shop")),
}
