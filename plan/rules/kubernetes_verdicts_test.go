package rules_test

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestOnKubernetesJujuIsNotToldIfItWouldTakeWhatStays(t *testing.T) {
	const refused = "teardown-takes-nothing-kept"
	bare := all(onCloud("kubernetes"), namespaceOf(shopUUID, "shop"), withLab, listed(shopUUID, "shop", runs("web")), killShop, typedAccount)
	namesake := all(remove("shop"), namespaceOf(blogUUID, "shop"))
	noApplications := record(runs())
	shopsName := label("model.juju.is/name", "shop")
	othersStamp := set("platform", label("app.juju.is/created-by", "db"))
	keptVolume := object(cloud.Volume, "data", retained, link(cloud.ClaimedIn, cloud.Namespace, "shop"))
	ignoresRelease := record(func(m *plan.RecordedModel) { m.IgnoresRelease = true })
	releasedVolume := object(cloud.Volume, "data", retained, released)

	askInEach(t, theTeardown, bare, namedScenes{
		"a namesake's namespace":                {refused, namesake},
		"a namesake's, with no application":     {allowed, all(namesake, noApplications)},
		"a namesake's, applications unread":     {refused, all(namesake, noApplications, record(machinesUnread))},
		"a namesake's, for a model on machines": {allowed, all(namesake, record(provider("openstack")), region("RegionOne"), shopMachine("server", "0"))},
		"a restored copy, with no application":  {refused, all(set("shop", restored), noApplications)},
		"a namespace with a longer name":        {allowed, namespaceOf(blogUUID, "shop-two")},

		"a role named for its application":  {refused, object(cloud.ClusterRole, "shop-web")},
		"a role named for another":          {allowed, object(cloud.ClusterRole, "shop-db")},
		"a role without the model's prefix": {allowed, object(cloud.ClusterRole, "web", shopsName)},
		"a storage class of a role's name":  {allowed, object(cloud.StorageClass, "shop-web")},
		"a secret elsewhere, by its labels": {allowed, object(cloud.Secret, "vault/key-1", shopsLabels)},

		"new labels, and only the name":           {allowed, all(platform, set("platform", shopsName))},
		"old labels, and another's stamp":         {allowed, all(oldLabels, platform, othersStamp)},
		"old labels, a stamp, and no list":        {refused, all(oldLabels, platform, othersStamp, record(machinesUnread))},
		"old labels, no stamp, and no list":       {allowed, all(oldLabels, object(cloud.StorageClass, "shop-fast"), record(machinesUnread))},
		"a kept volume that is not in its record": {allowed, all(keptVolume, ignoresRelease)},
		"a released volume, and storage unread":   {"record-hides-nothing", all(releasedVolume, record(storageUnread))},
		"nothing could be listed":                 {"teardown-listed", all(remove("shop"), unread(cloud.Namespace), planned, underway)},
	})
}

func TestOnKubernetesWhatDoesNotKeepAModelWhole(t *testing.T) {
	askInEach(t, theShop, inCluster, namedScenes{
		"a role that lands after the approval": {allowed, all(approved, object(cloud.ClusterRoleBinding, "shop-late", tag("model.juju.is/id", shopUUID), label("juju-app", "late")))},
		"the secret of a model that has gone":  {allowed, all(blogsSecret, set("shop/key-1", tag("controller.juju.is/id", labUUID)), departed(blogUUID))},
		"a secret that is no model's":          {allowed, object(cloud.Secret, "shop/key-1")},
	})

	swept := all(onCloud("kubernetes"), namespaceOf(shopUUID, "shop"), shopsParts, withLab)
	askInEach(t, theShop, swept, namedScenes{
		"a sweep that only prunes":      {allowed, all(listed(shopUUID, "shop", runs("web")), intend(shopUUID, rules.Surplus), set("shop/web", protected))},
		"a sweep waits for what is new": {"as-approved", all(departed(shopUUID), intend(shopUUID, plan.ReasonModelGone), approved, application("db"))},
	})

	askInEach(t, theShop, pruned, namedScenes{
		"a cluster's host that is only pruned": {allowed, all(set("server", hasIP), blogsHost)},
	})
}

func TestOnKubernetesANamespaceOutlastsWhatOnlyItProves(t *testing.T) {
	d := decide(inCluster)
	after := d.OrderOf(find(d, "shop")).After
	for _, id := range []string{"shop-web", "shop-modeloperator", "admission", "shop-fast"} {
		if !slices.Contains(after, find(d, id)) {
			t.Errorf("the namespace does not wait for %s", id)
		}
	}
}

func TestOnKubernetesKeepStorageWaitsOnlyForWhatWouldBeLost(t *testing.T) {
	askInEach(t, onChange(plan.OpDelete, "shop/web"), all(inCluster, keepStorage), namedScenes{
		"a volume that would go with its claim": {"storage-retained", all()},
		"a retained volume":                     {allowed, set("data", retained)},
		"a volume that is going already":        {allowed, set("data", deleting)},
	})

	askInEach(t, onChange(plan.OpDelete, "server"), killed, namedScenes{
		"a model on machines": {allowed, keepStorage},
	})

	askInEach(t, onChange(plan.OpRelease, "data"), all(inCluster, keepStorage), namedScenes{
		"a volume whose disk is shared is released": {allowed, all(set("data", onOneDisk), object(cloud.Volume, "twin", onOneDisk))},
	})
}
