package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	madeBalancer    = "shop " + string(plan.EvidenceLoadBalancer)
	madeVolume      = "shop " + string(plan.EvidenceWorkloadVolume)
	madeIdentity    = "shop " + string(plan.EvidenceIAMName)
	hasAShare       = "ex-shop shared"
	cannotBeTold    = "shop " + string(plan.EvidenceHint) + " unexplained"
	providersName   = "a0123456789abcdef0123456789abcde"
	integratorsName = "openstack-integrator-71c0e8a4b2d6-api"
)

var (
	shopCluster = hashedCluster("k8s", shopUUID)
	heirCluster = hashedCluster("k8s", heirUUID)
	worker      = tagged(tagUnits, "kubernetes-worker/0")
)

func serviceOf(cluster string) string { return "kube_service_" + cluster + "_default_web" }

// balancer is one that the cluster's provider made on OpenStack, and that has been read whole.
func balancer(id, cluster string, traits ...trait) step {
	whole := func(r *cloud.Resource) { r.Contents.Whole, r.Contents.Pools = true, []string{"pool"} }
	return both(put(cloud.LoadBalancer, id, called(serviceOf(cluster)), aged(aDay), whole), alter(id, traits...))
}

func csiVolume(id, cluster string, traits ...trait) step {
	return both(put(cloud.Volume, id, tagged(tagCinderCSI, cluster), described("Created by OpenStack Cinder CSI driver"), aged(aDay)), alter(id, traits...))
}

func withMember(member cloud.Member) trait {
	return func(r *cloud.Resource) { r.Contents.Members = append(r.Contents.Members, member) }
}

func serving(id string) trait {
	return withMember(cloud.Member{Ref: cloud.Ref{Kind: cloud.Instance, ID: id}})
}
func onlyListed(r *cloud.Resource) { r.Contents.Whole = false }
func ownedBy(cluster string) trait { return tagged(tagCluster+cluster, "owned") }

func noted(uuid string, notes plan.Notes) step {
	return begunBefore(plan.Model{UUID: uuid, Workload: plan.Workload{Notes: notes}})
}

func TestWhichModelAClusterIsOnOpenStack(t *testing.T) {
	ours, likely := plan.Notes{Clusters: []string{ourCluster}}, plan.Notes{LikelyClusters: []string{ourCluster}}
	member, nodes := alter("lb", serving("server")), both(alter("server", worker), alter("heirs", worker))
	volume := both(nodes, csiVolume("pv", ourCluster, attachedTo("server")))
	deleted := func(where func(*plan.Input) *[]plan.Item) step {
		return both(member, noted(shopUUID, ours), had(where, "server", plan.EvidenceTag), drop("server"))
	}
	expect(t, whose("lb"), both(shopServer, heirServer, balancer("lb", ourCluster)), outcomes{
		"nothing leads anywhere":        {"", asItIs},
		"it serves the model":           {madeBalancer, member},
		"a server that is newer":        {hasAShare, both(member, alter("server", aged(time.Hour)))},
		"a server of its short name":    {"", both(member, alter("server", untagged), listing(shopUUID))},
		"two models":                    {"", alter("lb", serving("server"), serving("heirs"))},
		"another of its serves another": {hasAShare, both(member, balancer("lb2", ourCluster, serving("heirs"), aged(9*aDay)))},
		"its name is any cluster's":     {hasAShare, both(member, alter("lb", called(serviceOf("kubernetes"))))},
		"its name is the model's hash":  {madeBalancer, alter("lb", called(serviceOf(shopCluster)))},
		"and its volume is lent":        {madeBalancer, both(alter("lb", called(serviceOf(shopCluster))), csiVolume("pv", shopCluster, attachedTo("heirs")))},
		"the hash of a unit's":          {madeBalancer, both(alter("lb", called(serviceOf(hashedCluster("ck", shopUUID)))), alter("server", tagged(tagUnits, "ck/0")))},
		"a volume leads there":          {madeBalancer + " likely", volume},
		"and a member":                  {madeBalancer, both(volume, member)},
		"and a balancer listed later":   {madeBalancer, both(member, balancer("lb2", ourCluster, serving("server"), aged(9*aDay)))},
		"and the notes":                 {madeBalancer, both(volume, noted(shopUUID, ours))},
		"the volume is older":           {"", both(volume, alter("pv", aged(9*aDay)))},
		"its server is no node":         {"", both(volume, alter("server", lacking(tagUnits)))},
		"beside another cluster's":      {"", both(volume, csiVolume("pv2", theirCluster, attachedTo("server")))},
		"beside a volume of no cluster": {madeBalancer + " likely", both(volume, put(cloud.Volume, "data", attachedTo("server")))},
		"a member, beside that":         {madeBalancer, both(member, csiVolume("pv2", theirCluster, attachedTo("server")))},
		"not Charmed Kubernetes'":       {"", both(volume, alter("lb", called(serviceOf(labUUID))), alter("pv", tagged(tagCinderCSI, labUUID)))},
		"its members were not sampled":  {"", both(volume, alter("lb", onlyListed))},
		"though another cluster's were": {"", both(volume, alter("lb", onlyListed), balancer("lb2", theirCluster))},
		"they were":                     {madeBalancer, both(member, alter("lb", onlyListed))},
		"it has no pool":                {madeBalancer + " likely", both(volume, alter("lb", onlyListed, func(r *cloud.Resource) { r.Contents.Pools = nil }))},
		"by the notes":                  {madeBalancer, noted(shopUUID, ours)},
		"by those of a plan":            {madeBalancer + " likely", planHas(plan.Model{UUID: shopUUID, Workload: plan.Workload{Notes: likely}})},
		"by two models' notes":          {"ex-twin shared", both(noted(shopUUID, ours), noted(twinUUID, ours))},
		"it now serves another":         {hasAShare, both(noted(shopUUID, ours), balancer("lb2", ourCluster, serving("heirs")))},
		"and the model too":             {hasAShare, both(noted(shopUUID, ours), balancer("lb2", ourCluster, serving("server"), serving("heirs")))},
		"an older one names another":    {madeBalancer, both(noted(shopUUID, ours), balancer("lb2", ourCluster, serving("heirs"), aged(9*aDay)))},
		"its volumes are on both":       {madeBalancer, both(noted(shopUUID, ours), volume, csiVolume("pv2", ourCluster, attachedTo("heirs")))},
		"its member was deleted":        {madeBalancer, deleted(inJournal)},
		"that was only planned":         {hasAShare, deleted(asTentative)},
		"and has been confirmed":        {madeBalancer, both(deleted(asTentative), confirmedGone("server"))},
		"a stranger's has gone":         {hasAShare, both(noted(shopUUID, ours), alter("lb", serving("lost")))},
		"since it was sampled":          {madeBalancer, both(member, alter("lb", serving("lost"), onlyListed))},
	})
	expect(t, whose("lb"), both(shopServer, put(cloud.LoadBalancer, "lb", called(integratorsName))), outcomes{
		"a tag outranks no name": {hasAShare, alter("lb", called(serviceOf(ourCluster)), ownedBy(shopCluster))},
		"the integrator's":       {madeBalancer, asItIs},
		"of one of two models":   {"", put(cloud.Instance, "twin", of("00000000-0000-4000-8000-71c0e8a4b2d6"))},
		"the user's own":         {hasAShare, alter("lb", called("mine"), serving("server"))},
	})
}

func TestWhichModelAClusterIsOnEC2(t *testing.T) {
	node, autoscaled := alter("server", ownedBy(ourCluster)), put(cloud.Instance, "scaled", ownedBy(ourCluster))
	renamed := func(cluster string) step { return alter("lb", untagged, ownedBy(cluster)) }
	scene := both(onCloud("ec2"), shopServer, heirServer, put(cloud.LoadBalancer, "lb", called(providersName), ownedBy(ourCluster)))
	expect(t, whose("lb"), scene, outcomes{
		"no node has its tag":       {"", asItIs},
		"the model's has":           {madeBalancer, node},
		"the model's group has":     {madeBalancer, put(cloud.SecurityGroup, "group", called("juju-<M>"), ownedBy(ourCluster))},
		"a stranger's group too":    {madeBalancer, both(node, put(cloud.SecurityGroup, "group", ownedBy(ourCluster)))},
		"only the model's volume":   {"", put(cloud.Volume, "data", of(shopUUID), ownedBy(ourCluster))},
		"a node says it is shared":  {"", alter("server", tagged(tagCluster+ourCluster, "shared"))},
		"an autoscaler's node too":  {cannotBeTold, both(node, autoscaled)},
		"only that, and the notes":  {cannotBeTold, both(autoscaled, noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}))},
		"only that":                 {"", autoscaled},
		"another model's node too":  {"", both(node, alter("heirs", ownedBy(ourCluster)))},
		"its name is any cluster's": {"", both(renamed("kubernetes"), alter("server", ownedBy("kubernetes")))},
		"a hash":                    {madeBalancer, both(renamed(shopCluster), alter("server", ownedBy(shopCluster)))},
		"that lives on elsewhere":   {cannotBeTold, both(renamed(shopCluster), put(cloud.Instance, "scaled", ownedBy(shopCluster)))},
		"the controller's":          {madeBalancer, alter("lb", untagged, called("k8s-default-web-0123456789"), tagged(tagALBCluster, shopCluster))},
		"under a name of its own":   {madeBalancer, alter("lb", untagged, called("web"), tagged(tagALBCluster, shopCluster), tagged("ingress.k8s.aws/stack", ""))},
		"with no stack":             {cannotBeTold, alter("lb", untagged, called("web"), tagged(tagALBCluster, shopCluster))},
	})
	expect(t, whose("tg"), both(scene, put(cloud.TargetGroup, "tg", called("k8s-default-web-0123456789"))), outcomes{
		"the controller's": {madeBalancer, alter("tg", tagged(tagALBCluster, shopCluster))},
		"nobody's":         {"", asItIs},
	})
}

func TestWhoseAControllersIdentityIs(t *testing.T) {
	itsOwn := func(m *plan.RecordedModel) { m.IsController = true }
	scene := both(onCloud("ec2"), shopServer, alter("server", tagged(TagController, labUUID)),
		put(cloud.Role, "role", called("juju-controller-lab"), described("/juju/controller/"+labUUID+"/")))
	expect(t, whose("role"), scene, outcomes{
		"a hosted model's":     {"", both(listing(shopUUID), begunBefore(plan.Model{UUID: shopUUID, ControllerUUID: labUUID}))},
		"by its instance":      {madeIdentity, both(heirServer, alter("server", tagged(TagIsController, "true")))},
		"by its record":        {madeIdentity, listing(shopUUID, itsOwn)},
		"by the journal":       {madeIdentity, both(listing(shopUUID, fromFile, onController("")), begunBefore(plan.Model{UUID: shopUUID, IsController: true, ControllerUUID: labUUID}))},
		"another controller's": {"", listing(shopUUID, itsOwn, onController(otherLabUUID))},
	})
}

func TestWhatALaterRunIsToldOfAModelsClusters(t *testing.T) {
	notes := func(f *Facts) string {
		n := f.Model(shopUUID).Notes
		return strings.ReplaceAll(fmt.Sprint(n.Clusters, n.LikelyClusters, n.Controllers, n.StorageKept), ourCluster, "ours")
	}
	keepStorage, kept := func(in *plan.Input) { in.Policy.KeepStorage = true }, noted(shopUUID, plan.Notes{StorageKept: true})
	controller := alter("server", tagged(TagIsController, "true"), tagged(TagController, "lab"))
	expect(t, notes, shopServer, outcomes{
		"a hash needs no note":  {"[] [] [] false", both(csiVolume("pv", shopCluster), controller)},
		"by a volume alone":     {"[] [ours] [] false", both(alter("server", worker), csiVolume("pv", ourCluster, attachedTo("server")))},
		"a controller on EC2":   {"[] [] [lab] false", both(onCloud("ec2"), controller)},
		"by a node's tag alone": {"[" + labUUID + "] [] [] false", both(onCloud("ec2"), alter("server", ownedBy(labUUID)))},
		"its storage is kept":   {"[] [] [] true", both(csiVolume("pv", shopCluster), keepStorage)},
		"it has none to keep":   {"[ours] [] [] false", both(balancer("lb", ourCluster, serving("server")), keepStorage)},
		"a sweep remembers":     {"[] [] [] true", both(kept, purpose(plan.Sweep))},
		"a kill says afresh":    {"[] [] [] false", kept},
	})
}

func TestAddressesAreNotedOnlyForABalancer(t *testing.T) {
	addresses := func(f *Facts) string { return strings.Join(f.Model(shopUUID).Notes.Addresses, " ") }
	expect(t, addresses, both(shopServer, alter("server", func(r *cloud.Resource) { r.IPs = []string{"10.0.0.9"} })), outcomes{
		"a balancer": {"10.0.0.9", balancer("lb", shopCluster)},
		"a volume":   {"", csiVolume("pv", shopCluster)},
	})
}

func TestWhatSuggestsThatAModelHasACluster(t *testing.T) {
	signs := func(f *Facts) string { return fmt.Sprint(f.Regions[0].Workload.ShowsSigns(shopUUID)) }
	runs := func(unit string) step { return alter("server", tagged(tagUnits, unit)) }
	profile := func(name string) step {
		return both(onCloud("ec2"), alter("server", linked(cloud.Uses, cloud.InstanceProfile, name)))
	}
	expect(t, signs, both(shopServer, heirServer), outcomes{
		"only another's":          {"false", both(runs("db/0"), csiVolume("pv", heirCluster))},
		"a charm":                 {"true", runs("k8s/0")},
		"an integrator":           {"true", runs("openstack-integrator/0")},
		"on EC2":                  {"true", both(onCloud("ec2"), runs("aws-integrator/0"))},
		"none on EC2":             {"false", both(runs("db/0"), profile("juju-controller-lab"))},
		"none on LXD":             {"false", both(drop("server"), container)},
		"a cluster in the notes":  {"true", both(noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}), put(cloud.Role, "role"))},
		"something that it made":  {"true", put(cloud.LoadBalancer, "lb", called(integratorsName))},
		"something with its name": {"true", put(cloud.Volume, "data", called("for "+shopCluster))},
		"a node's tag":            {"true", alter("server", tagged(tagCluster+"any", "shared"))},
		"the charm's profile":     {"true", profile("charm.aws." + shopUUID + ".worker")},
		"a controller's":          {"true", both(profile("juju-controller-lab"), alter("server", tagged(TagIsController, "true")))},
		"a controller with any":   {"false", both(profile("mine"), alter("server", tagged(TagIsController, "true")))},
	})
}

func TestWhichClustersAreSampledAndWhichAreAbandoned(t *testing.T) {
	samples := func(f *Facts) string {
		var p phrase
		for _, b := range f.Regions[0].Workload.Samples([]string{shopUUID}) {
			p.say(true, b.ID)
		}
		return p.String()
	}
	expect(t, samples, both(shopServer, balancer("lb", ourCluster, onlyListed)), outcomes{
		"only the newest":      {"new", both(balancer("new", ourCluster, onlyListed, aged(time.Hour)), balancer("old", ourCluster, onlyListed))},
		"it has been sampled":  {"", alter("lb", serving("lost"))},
		"older than the model": {"", alter("lb", aged(9*aDay))},
		"it leads elsewhere":   {"", both(heirServer, csiVolume("pv", ourCluster, attachedTo("heirs")))},
		"one of each cluster": {"hash any lb led", both(balancer("any", "kubernetes", onlyListed), balancer("hash", heirCluster, onlyListed),
			balancer("led", theirCluster, onlyListed), csiVolume("pv", theirCluster, attachedTo("server")), balancer("own", shopCluster, onlyListed))},
	})
	abandoned := func(f *Facts) string {
		return fmt.Sprint(len(slices.Collect(maps.Keys(f.Regions[0].Workload.Abandoned()))))
	}
	expect(t, abandoned, both(shopServer, csiVolume("pv", ourCluster)), outcomes{
		"nothing serves it":                  {"1", asItIs},
		"and an integrator's":                {"2", put(cloud.LoadBalancer, "lb", called("openstack-integrator-777777777777-api"))},
		"an integrator's is in use":          {"1", put(cloud.LoadBalancer, "lb", called("openstack-integrator-777777777777-api"), serving("server"))},
		"an identity may be in use anywhere": {"0", both(drop("pv"), onCloud("ec2"), put(cloud.Role, "role", called("charm.aws."+heirUUID+".worker")))},
		"a node has its tag":                 {"0", both(onCloud("ec2"), alter("pv", tagged(tagEBSCSI, "true"), ownedBy(ourCluster)), put(cloud.Instance, "node", ownedBy(ourCluster)))},
		"it is in use":                       {"0", alter("pv", attachedTo("server"))},
		"a server may be its":                {"0", alter("server", worker)},
		"that one is too new":                {"1", alter("server", worker, aged(time.Hour))},
		"that one has its own":               {"1", both(alter("server", worker), csiVolume("own", shopCluster))},
		"it was released":                    {"0", alter("pv", of(""))},
		"it is no charm's":                   {"0", alter("pv", tagged(tagCinderCSI, "kubernetes"))},
	})
}
