package rules

import (
	"fmt"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestOnKubernetesANamespaceNeedsTheUUIDAndJujusName(t *testing.T) {
	expect(t, whose("shop"), kubeShop, outcomes{
		"no controller lists it":     {"shop tag", asItIs},
		"its annotation is no UUID":  {"", alter("shop", tagged(keyModel, "none"))},
		"it has another one's label": {"ex-shop disowned", alter("shop", kubeLabel(keyName, "original"))},
	})
	expect(t, whose("controller-lab"), both(kubeCluster, kubeController(shopUUID, "controller-lab")), outcomes{
		"a controller's":               {"shop tag", asItIs},
		"an old controller's":          {"shop tag", alter("controller-lab", lacking(kubeControllerMark), tagged("juju.io/is-controller", "true"))},
		"not marked as a controller's": {"ex-shop disowned", alter("controller-lab", lacking(kubeControllerMark))},
		"it is older than its twin":    {"shop tag", both(kubeController(shopUUID, "controller-b"), alter("controller-b", aged(aDay)))},
		"it is younger than its twin":  {"ex-shop disowned", both(kubeController(shopUUID, "controller-z"), alter("controller-lab", aged(aDay)))},
		"another controller is older":  {"shop tag", both(kubeController(heirUUID, "controller-z"), alter("controller-lab", aged(aDay)))},
	})
	expect(t, whose("backup"), kubeCluster, outcomes{
		"a controller's under another name": {"ex-shop disowned", kubeController(shopUUID, "backup")},
	})
}

func TestOnKubernetesEitherTheNamespaceOrTheRecordShowsAController(t *testing.T) {
	needsKillController := func(f *Facts) string {
		m := f.Model(shopUUID)
		return fmt.Sprint(Decide(f, []Intent{{m, plan.ReasonRequested}}).OnModel(m).Rule == "controller-asked-for")
	}
	expect(t, needsKillController, kubeCluster, outcomes{
		"neither":       {"false", kubeNamespace(shopUUID, "shop")},
		"the namespace": {"true", kubeController(shopUUID, "controller-lab")},
		"the record":    {"true", both(kubeNamespace(shopUUID, "shop"), listing(shopUUID, func(m *plan.RecordedModel) { m.IsController = true }))},
	})
}

func TestOnKubernetesWhatIsAControllersOutsideItsNamespace(t *testing.T) {
	lab := both(kubeCluster, purpose(plan.Sweep), kubeController(shopUUID, "controller-lab"))
	second := kubeController(heirUUID, "controller-two")

	administrator := func(kind cloud.Kind, traits ...trait) step {
		return both(put(kind, "it", called("controller-lab"), kubeLabel(keyName, "controller"), tagged(keyController, labUUID)), alter("it", traits...))
	}
	expect(t, whose("it"), lab, outcomes{
		"the binding that makes it an administrator": {"shop namespace", administrator(cloud.ClusterRoleBinding)},
		"one with no controller's annotation":        {"", administrator(cloud.ClusterRoleBinding, untagged)},
		"one with another model's label":             {"", administrator(cloud.ClusterRoleBinding, kubeLabel(keyName, "blog"))},
		"one that a charm wrote":                     {"", administrator(cloud.ClusterRoleBinding, kubeStamped)},
		"a webhook of that name":                     {"", administrator(cloud.MutatingWebhook)},
	})
	expect(t, whose("controller-modeloperator"), both(lab, kubeObject(cloud.ClusterRole, "controller-modeloperator", kubeOperator)), outcomes{
		"the only controller":        {"shop namespace", asItIs},
		"beside a model's namespace": {"shop namespace", kubeNamespace(heirUUID, "heir")},
		"two controllers share it":   {"disowned", second},
		"only a model is left":       {"", both(drop("controller-lab"), kubeNamespace(heirUUID, "heir"))},
	})
	expect(t, whose("controller-controller"), both(lab, kubeRole(shopUUID, "controller-controller", "controller")), outcomes{
		"the only controller":         {"shop tag", asItIs},
		"two controllers share it":    {"ex-shop disowned", second},
		"another has taken its place": {"ex-shop disowned", both(drop("controller-lab"), second)},
	})
}

func TestOnKubernetesAnAnnotationProvesOnlyAnApplicationsRole(t *testing.T) {
	annotated := func(kind cloud.Kind, name string) step {
		return put(kind, "it", called(name), tagged(keyModel, shopUUID), kubeLabel("app.kubernetes.io/name", "web"))
	}
	expect(t, whose("it"), kubeCluster, outcomes{
		"its role":                     {"shop tag", annotated(cloud.ClusterRole, "shop-web")},
		"its binding":                  {"shop tag", annotated(cloud.ClusterRoleBinding, "shop-web")},
		"a role of another name":       {"", annotated(cloud.ClusterRole, "platform")},
		"a storage class of that name": {"", annotated(cloud.StorageClass, "shop-web")},
	})
}

func TestOnKubernetesLabelsProveOnlyWhatJujuMakesForTheNamespace(t *testing.T) {
	webhook := func(traits ...trait) step { return put(cloud.MutatingWebhook, "it", traits...) }
	operatorsRole := func(traits ...trait) step {
		return both(put(cloud.ClusterRole, "it", called("shop-modeloperator"), kubeOperator), alter("it", traits...))
	}
	expect(t, whose("it"), both(kubeShop, kubeNamespace(heirUUID, "heir")), outcomes{
		"its webhook":                         {"shop tag", webhook(kubeLabelsOf(shopUUID), kubeCalls("shop"))},
		"its webhook, with no namespace left": {"shop tag", both(webhook(kubeLabelsOf(shopUUID), kubeCalls("shop")), drop("shop"))},
		"a charm's webhook that calls it":     {"shop namespace", webhook(kubeStamped, kubeCalls("shop"))},
		"a stranger's webhook that calls it":  {"ex-shop disowned", webhook(kubeCalls("shop"))},
		"another's webhook that calls it":     {"ex-heir disowned", webhook(kubeLabelsOf(heirUUID), kubeCalls("shop"))},
		"a webhook that calls elsewhere":      {"ex-shop disowned", webhook(kubeLabelsOf(shopUUID), kubeCalls("platform"))},
		"a role with only the UUID's label":   {"ex-shop disowned", put(cloud.ClusterRole, "it", kubeLabel(keyModel, shopUUID))},
		"a webhook with only that label":      {"ex-shop disowned", webhook(kubeLabel(keyModel, shopUUID))},
		"its operator's role":                 {"shop namespace", operatorsRole(kubeLabelsOf(shopUUID))},
		"that role with another's UUID":       {"ex-heir disowned", operatorsRole(kubeLabel(keyModel, heirUUID))},
		"a stranger's restored role":          {"", put(cloud.ClusterRole, "it", restored)},
	})
}

func TestOnKubernetesAStampPointsOnlyToAModelWithOldLabels(t *testing.T) {
	oldLabels := alter("shop", kubeLabel(keyModel, ""))
	runsWeb := listing(shopUUID, kubeRuns("web"))
	hadOldLabels := plan.Model{UUID: shopUUID}
	hadOldLabels.Workload.OldLabels = true
	expect(t, whose("it"), both(kubeShop, kubeObject(cloud.Definition, "it", kubeStamped)), outcomes{
		"old labels":                     {"ex-shop disowned", both(runsWeb, oldLabels)},
		"new labels":                     {"", runsWeb},
		"the journal had old labels":     {"ex-shop disowned", both(runsWeb, drop("shop"), begunBefore(hadOldLabels))},
		"the journal had new labels":     {"", both(runsWeb, drop("shop"), kubeShopBegun)},
		"it has no such application":     {"", both(listing(shopUUID, kubeRuns("db")), oldLabels)},
		"nothing lists its applications": {"", oldLabels},
		"a label has another's UUID":     {"ex-heir disowned", both(runsWeb, oldLabels, listing(heirUUID), alter("it", kubeLabelsOf(heirUUID)))},
	})
}

func TestOnKubernetesWhatHasNoUUIDOnceItsNamespaceHasGone(t *testing.T) {
	role := kubeRole(shopUUID, "shop-web", "web")
	remembered := had(inJournal, "shop-fast", plan.EvidenceNamespace)
	expect(t, whose("shop-fast"), both(kubeCluster, kubeOldClass), outcomes{
		"nothing else is left":                    {"", asItIs},
		"a sweep finds the model's role":          {"shop namespace", both(role, purpose(plan.Sweep))},
		"a kill finds only its secret":            {"shop namespace", both(kubeShopBegun, kubeShopSecret)},
		"a sweep finds only its secret":           {"shop short-name", both(kubeShopBegun, kubeShopSecret, purpose(plan.Sweep))},
		"the journal has it":                      {"shop namespace", remembered},
		"it was made anew since":                  {"", both(remembered, alter("shop-fast", serial("new")))},
		"a charm has written it since":            {"", both(remembered, alter("shop-fast", kubeStamped))},
		"a stranger's, beside a nameless model's": {"", both(kubeShopSecret, alter("shop-fast", kubeLabel(keyName, "")))},
	})
}

func TestOnKubernetesASecretInABackendIsItsModelsOnlyWhereThatRuns(t *testing.T) {
	const left = "ex-shop disowned"
	withPods := listing(shopUUID, kubeRuns())
	withMachines := listing(shopUUID, func(m *plan.RecordedModel) { m.Provider = "openstack" })
	expect(t, whose("vault/key-1"), both(kubeCluster, kubeShopSecret), outcomes{
		"no controller has the model":     {"shop tag", asItIs},
		"its namespace is here":           {"shop tag", both(withPods, kubeNamespace(shopUUID, "shop"))},
		"a run has deleted its namespace": {"shop tag", both(withPods, kubeShopBegun)},
		"it runs in another cluster":      {left, withPods},
		"it runs on machines":             {left, withMachines},
		"a run has deleted its machines":  {left, both(withMachines, kubeShopBegun)},
		"its machines are listed too":     {left, both(withMachines, inRegion("two"), onCloud("openstack"), shopServer)},
	})
	backends := kubeLabel(keyBackend, heirUUID)
	expect(t, whose("it"), both(kubeShop, kubeNamespace(heirUUID, "heir")), outcomes{
		"a role that reads the secrets": {"heir tag", put(cloud.ClusterRole, "it", backends, called("unit-web"), kubeLabel("app.kubernetes.io/name", "web"))},
		"an application with the label": {"shop namespace via shop", put(cloud.StatefulSet, "it", backends, linked(cloud.Inside, cloud.Namespace, "shop"))},
		"a volume with the label":       {"shop namespace via shop", put(cloud.Volume, "it", backends, kubeClaimedIn("shop"))},
	})
}

func TestOnKubernetesAVolumeGoesByItsClaim(t *testing.T) {
	const claimed = "shop namespace via shop"
	retain := func(r *cloud.Resource) { r.Retained = true }
	unclaimed := alter("data", unlinked)
	namespaceGone := both(unclaimed, drop("shop"))
	recorded := listing(shopUUID, kubeRuns(), hasVolume("data"))
	remembered := had(inJournal, "data", plan.EvidenceNamespace)
	scene := both(kubeShop, kubeObject(cloud.Volume, "data", described("shop/web-data-0123abcd-web-0"), kubeClaimedIn("shop")))
	expect(t, whose("data"), scene, outcomes{
		"claimed in the namespace":             {claimed, asItIs},
		"released":                             {"", alter("data", retain, of(""))},
		"marked as released, but not retained": {claimed, alter("data", of(""))},
		"retained, with a model's tag":         {claimed, alter("data", retain, of(heirUUID))},
		"claimed in an earlier namespace":      {"ex-shop disowned", unclaimed},
		"only the claim's name is left":        {"shop short-name", both(namespaceGone, kubeShopBegun)},
		"the record lists it":                  {"shop record", both(namespaceGone, recorded)},
		"recorded, but a namesake's claim":     {"heir namespace via shop", both(recorded, drop("shop"), kubeNamespace(heirUUID, "shop"))},
		"the journal saw its claim":            {"shop journal via shop", both(remembered, namespaceGone)},
		"only a plan saw its claim":            {"", both(had(inPlan, "data", plan.EvidenceNamespace), namespaceGone)},
		"made anew since the journal":          {"", both(remembered, namespaceGone, alter("data", serial("new")))},
		"claimed in an unlisted namespace":     {"", both(remembered, drop("shop"))},
	})
}

func TestOnKubernetesALeakedOperatorsRoleGoesWithTheNameAskedFor(t *testing.T) {
	const role = "shop-modeloperator"
	// The model's own list must have the role too, and once: what it lacks is left behind in silence.
	reading := func(f *Facts) string {
		r := byID(f, role)
		if r.Owner == nil {
			return whose(role)(f)
		}
		return fmt.Sprint(whose(role)(f), ", proven: ", len(r.Owner.Proven))
	}
	const taken = "placeholder namespace, proven: 1"
	byName := kubeAskedFor("shop")
	namesakes := both(kubeShopBegun, begunBefore(plan.Model{UUID: heirUUID, Name: "shop"}))
	onMachines := listing(shopUUID, func(m *plan.RecordedModel) { m.Provider = "openstack" })
	expect(t, reading, both(kubeCluster, kubeObject(cloud.ClusterRole, role, kubeOperator)), outcomes{
		"by name":                         {taken, byName},
		"by a glob":                       {taken, kubeAskedFor("sh*")},
		"another name":                    {"", kubeAskedFor("blog")},
		"another glob":                    {"", kubeAskedFor("bl*")},
		"a sweep":                         {"shop short-name, proven: 0", both(kubeShopBegun, purpose(plan.Sweep))},
		"a stranger's namespace has it":   {"disowned", both(byName, kubeObject(cloud.Namespace, "shop"))},
		"a role named only for the model": {"", both(byName, alter(role, called("shop")))},
		"a webhook of that name":          {"", both(byName, drop(role), kubeObject(cloud.MutatingWebhook, role, kubeOperator))},
		"the model was removed from here": {"shop namespace, proven: 1", both(kubeShopBegun, listing(shopUUID, kubeRuns()))},
		"the model is on machines":        {"shop short-name, proven: 0", both(kubeShopBegun, onMachines)},
		"the plan has one of two":         {"heir namespace, proven: 1", both(namesakes, planHas(plan.Model{UUID: heirUUID, Action: plan.Delete}))},
	})
}

func TestOnKubernetesOnlyAnApplicationShowsTheResourceTags(t *testing.T) {
	shows := func(f *Facts) string { return fmt.Sprint(f.Model(shopUUID).ShowsTags()) }
	expect(t, shows, kubeShop, outcomes{
		"a namespace alone": {"false", asItIs},
		"an application":    {"true", put(cloud.StatefulSet, "shop/web", linked(cloud.Inside, cloud.Namespace, "shop"))},
	})
}
