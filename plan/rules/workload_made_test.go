package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func listening(name string, tags ...string) trait {
	return func(r *cloud.Resource) {
		r.Contents.Listeners = append(r.Contents.Listeners, cloud.Listener{Name: name, Tags: tags})
	}
}

var onVIP = linked(cloud.AssociatedWith, cloud.Port, "vip")

func clustersAddress(cluster string) trait {
	return described("Floating IP for Kubernetes external service default/web from cluster " + cluster)
}

var (
	// shopService is a balancer of shop's cluster, with its port.
	shopService  = both(shopServer, heirServer, balancer("lb", shopCluster), put(cloud.Port, "vip", linked(cloud.PartOf, cloud.LoadBalancer, "lb")))
	membersGroup = put(cloud.SecurityGroup, "group", called("lb-sg-1"), described("Security Group for default/web Service LoadBalancer in cluster "+shopCluster))
	charmsIAM    = both(onCloud("ec2"), shopServer, heirServer, put(cloud.Role, "role", called("charm.aws.<M>.worker")),
		put(cloud.InstanceProfile, "profile", called("charm.aws.<M>.worker"), linked(cloud.Uses, cloud.Role, "role")),
		put(cloud.Policy, "policy", called("charm.aws.<M>.elb"), usedByRole("role")))
)

func usedByRole(id string) trait {
	return withMember(cloud.Member{Ref: cloud.Ref{Kind: cloud.Role, ID: id}})
}

func TestABalancerIsAModelsOnlyIfNobodyElseHasAShare(t *testing.T) {
	pod, address := withMember(cloud.Member{Address: "10.0.0.9"}), put(cloud.Address, "ip", onVIP)
	hasIP := alter("server", func(r *cloud.Resource) { r.IPs = []string{"10.0.0.9"} })
	expect(t, whose("lb"), shopService, outcomes{
		"with its own listeners":         {madeBalancer, alter("lb", listening("listener_0_"+serviceOf(shopCluster)), listening("", serviceOf(shopCluster)))},
		"with another cluster's":         {hasAShare, alter("lb", listening(serviceOf(heirCluster)))},
		"with the user's":                {hasAShare, alter("lb", listening("mine"))},
		"with a nameless one":            {hasAShare, alter("lb", listening(""))},
		"with the integrator's":          {madeBalancer, alter("lb", called(integratorsName), listening(integratorsName))},
		"with one named as the user's":   {hasAShare, alter("lb", called("mine"), described(shopCluster), listening("mine"))},
		"with a copy of the model's tag": {madeBalancer, alter("lb", of(shopUUID))},
		"with another's":                 {"ex-heir shared", alter("lb", of(heirUUID))},
		"released":                       {"", alter("lb", of(""))},
		"a member is another's":          {hasAShare, alter("lb", serving("heirs"))},
		"by a sample too":                {hasAShare, alter("lb", serving("heirs"), onlyListed)},
		"a member is a stranger's port":  {hasAShare, alter("lb", withMember(cloud.Member{Address: "10.0.0.9", Ref: cloud.Ref{Kind: cloud.Port, ID: "lost"}}), onlyListed)},
		"a member is the model's port":   {madeBalancer, both(put(cloud.Port, "port", boundTo("server")), alter("lb", withMember(cloud.Member{Ref: cloud.Ref{Kind: cloud.Port, ID: "port"}})))},
		"a member cannot be seen":        {cannotBeTold, alter("lb", pod)},
		"though a node has its address":  {cannotBeTold, both(alter("lb", pod), hasIP)},
		"a node had it":                  {madeBalancer, both(alter("lb", pod), noted(shopUUID, plan.Notes{Addresses: []string{"10.0.0.9"}}))},
		"a sample does not tell":         {madeBalancer, alter("lb", pod, onlyListed)},
		"it is vacant":                   {madeBalancer, alter("lb", withMember(cloud.Member{Address: "10.0.0.9", Vacant: true}))},
		"it has no address":              {hasAShare, alter("lb", withMember(cloud.Member{Name: "function"}))},
		"it is named for the model":      {madeBalancer, alter("lb", withMember(cloud.Member{Address: "10.0.0.9", Name: serverName}))},
		"for another":                    {cannotBeTold, alter("lb", withMember(cloud.Member{Address: "10.0.0.9", Name: "juju-7f1b53-heir-0", Vacant: true}))},
		"for any":                        {cannotBeTold, alter("lb", withMember(cloud.Member{Address: "10.0.0.9", Name: "juju-shop-machine-0"}))},
		"the user's address is on it":    {madeBalancer + " also address", address},
		"the cloud's":                    {madeBalancer, both(address, alter("ip", managed))},
		"the cluster's":                  {madeBalancer, both(address, alter("ip", clustersAddress(shopCluster)))},
		"that was released":              {hasAShare, both(address, alter("ip", clustersAddress(shopCluster), of("")))},
		"another cluster's":              {hasAShare, both(address, alter("ip", clustersAddress(heirCluster)))},
		"another model's":                {hasAShare, both(address, alter("ip", of(heirUUID)))},
		"that another cluster uses":      {hasAShare, both(address, alter("ip", ownedBy(heirCluster)))},
		"on a port that it listens on":   {madeBalancer + " also address", both(address, alter("vip", unlinked, linked(cloud.PartOf, cloud.LoadBalancer, "lost")), alter("lb", linked(cloud.ListensOn, cloud.Port, "vip")))},
		"a trunk is on its port":         {madeBalancer, put(cloud.Trunk, "trunk", linked(cloud.ParentPort, cloud.Port, "vip"))},
		"the user's, in the cluster's use": {hasAShare, both(noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}),
			alter("lb", called(serviceOf(theirCluster)), tagged(serviceOf(ourCluster), "")))},
	})
	elb := both(onCloud("ec2"), shopServer, put(cloud.LoadBalancer, "lb", called(providersName), ownedBy(shopCluster), func(r *cloud.Resource) { r.Contents.Whole = true }))
	targets := put(cloud.TargetGroup, "tg", called("k8s-default-web-0123456789"), ownedBy(shopCluster), linked(cloud.PartOf, cloud.LoadBalancer, "lb"))
	expect(t, whose("lb"), elb, outcomes{
		"tagged as shared":           {hasAShare, both(noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}), alter("lb", tagged(tagCluster+ourCluster, "shared")))},
		"a pod on its node":          {madeBalancer, both(alter("lb", pod), hasIP)},
		"a pod elsewhere":            {cannotBeTold, alter("lb", pod)},
		"with its target group":      {madeBalancer, targets},
		"with the user's":            {hasAShare, both(targets, alter("tg", untagged))},
		"with one of unknown use":    {hasAShare, both(targets, alter("tg", pod, func(r *cloud.Resource) { r.Contents.Whole = true }))},
		"with one of the user's own": {hasAShare, both(targets, alter("tg", untagged, called("mine")))},
	})
}

func TestWhatStandsAroundABalancer(t *testing.T) {
	shared := alter("lb", listening("mine"))
	expect(t, whose("ip"), both(shopService, put(cloud.Address, "ip", onVIP)), outcomes{
		"the user's":                        {"shop address via lb also " + string(plan.EvidenceLoadBalancer), asItIs},
		"on a shared balancer":              {"", shared},
		"on two":                            {"", both(balancer("lb2", shopCluster), alter("vip", linked(cloud.PartOf, cloud.LoadBalancer, "lb2")))},
		"the cluster's":                     {madeBalancer, alter("ip", clustersAddress(shopCluster))},
		"the cluster's, on a shared one":    {hasAShare, both(shared, alter("ip", clustersAddress(shopCluster)))},
		"the cluster's, on another's":       {hasAShare, both(alter("lb", called(serviceOf(heirCluster))), alter("ip", clustersAddress(shopCluster)))},
		"the cluster's, on a stranger's":    {hasAShare, both(alter("lb", called("mine")), alter("ip", clustersAddress(shopCluster)))},
		"the cluster's, on the user's port": {hasAShare, both(alter("vip", unlinked), alter("ip", clustersAddress(shopCluster)))},
		"the cluster's, on no listed port":  {madeBalancer, both(drop("vip"), alter("ip", clustersAddress(shopCluster)))},
	})
	inGroup := linked(cloud.MemberOf, cloud.SecurityGroup, "group")
	expect(t, whose("group"), both(shopService, membersGroup), outcomes{
		"on the model's server":              {madeBalancer, put(cloud.Port, "port", boundTo("server"), inGroup)},
		"on another's":                       {hasAShare, alter("heirs", inGroup)},
		"made for a shared balancer":         {hasAShare, shared},
		"the integrator's, for a shared one": {hasAShare, both(shared, alter("lb", called(integratorsName)), alter("group", called(integratorsName+"-members")))},
		"for a service on one":               {hasAShare, both(shared, alter("lb", called("mine"), tagged(serviceOf(shopCluster), "")))},
		"beside a stranger's":                {madeBalancer, put(cloud.LoadBalancer, "other", called("mine"))},
		"on a stranger's":                    {hasAShare, both(alter("lb", called("mine")), alter("vip", inGroup))},
		"on another model's":                 {hasAShare, both(put(cloud.LoadBalancer, "other", called(serviceOf(heirCluster)), inGroup))},
		"its balancer has the user's IP":     {madeBalancer + " also address", put(cloud.Address, "ip", onVIP)},
	})
}

func TestAVolumeIsAClustersUnlessItMayBeACopy(t *testing.T) {
	pv := tagged(tagCinderPV, "pvc-1")
	expect(t, whose("pv"), both(shopServer, heirServer, csiVolume("pv", shopCluster, called("pvc-1"))), outcomes{
		"on the model's server":       {madeVolume, alter("pv", attachedTo("server"))},
		"on another's":                {hasAShare, alter("pv", attachedTo("heirs"))},
		"on one that has gone":        {madeVolume, alter("pv", attachedTo("lost"))},
		"Velero's":                    {hasAShare, alter("pv", tagged("velero.io/backup", "b"))},
		"asked for by Velero":         {hasAShare, alter("pv", tagged(tagSnapshotRequest, "velero-1"))},
		"restored from a backup":      {hasAShare, alter("pv", tagged(tagRestored, "b"))},
		"the driver's clone":          {madeVolume, alter("pv", restored)},
		"by the name of its own":      {madeVolume, alter("pv", restored, called("data"), tagged(tagCinderPV, "data"))},
		"the user's clone":            {hasAShare, alter("pv", restored, called("mine"))},
		"named like the driver's":     {hasAShare, alter("pv", restored, pv, called("pvc-1-copy"))},
		"the only one of its name":    {madeVolume, both(alter("pv", pv), csiVolume("other", heirCluster, pv), csiVolume("s", shopCluster, pv, func(r *cloud.Resource) { r.Kind = cloud.Snapshot }))},
		"with a twin":                 {cannotBeTold, both(alter("pv", pv), csiVolume("twin", shopCluster, pv))},
		"beside another of no name":   {madeVolume, csiVolume("other", shopCluster)},
		"only its name tells":         {cannotBeTold, alter("pv", untagged, called("for "+shopCluster), tagged("velero.io/backup", "b"))},
		"and it is on another's":      {hasAShare, alter("pv", untagged, called("for "+shopCluster), attachedTo("heirs"))},
		"it names two models'":        {"", alter("pv", untagged, called(shopCluster+" "+heirCluster))},
		"it names two of the model's": {cannotBeTold, both(noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}), alter("pv", untagged, called(shopCluster+" "+ourCluster)))},
		"it names a charmed one":      {cannotBeTold, both(noted(shopUUID, plan.Notes{Clusters: []string{ourCluster}}), alter("pv", untagged, called(ourCluster)))},
		"it is only attached":         {"", both(balancer("lb", shopCluster), alter("pv", untagged, attachedTo("server")))},
	})
	ebs := both(onCloud("ec2"), shopServer, put(cloud.Volume, "pv", tagged(tagEBSCSI, "true"), ownedBy(shopCluster)))
	expect(t, whose("pv"), ebs, outcomes{
		"the driver's":         {madeVolume, asItIs},
		"AWS Backup's":         {hasAShare, alter("pv", tagged("aws:backup:source-resource", "x"))},
		"a lifecycle policy's": {hasAShare, alter("pv", tagged("aws:dlm:lifecycle-policy-id", "x"))},
		"not the driver's":     {cannotBeTold, alter("pv", lacking(tagEBSCSI), tagged("aws:dlm:lifecycle-policy-id", "x"))},
	})
	expect(t, whose("snap"), both(shopServer, csiVolume("pv", shopCluster), put(cloud.Snapshot, "snap", linked(cloud.Pins, cloud.Volume, "pv"))), outcomes{
		"the user's":              {"shop snapshot via pv also " + string(plan.EvidenceWorkloadVolume), asItIs},
		"of one that has gone":    {"", both(drop("pv"), balancer("lb", shopCluster))},
		"of a tagged copy of one": {"", both(alter("pv", of(shopUUID)), listing(shopUUID, inProjectTwo))},
		"of the user's volume":    {"", both(alter("pv", untagged), balancer("lb", shopCluster))},
		"the driver's":            {madeVolume, alter("snap", tagged(tagCinderCSI, shopCluster), described("Created by OpenStack Cinder CSI driver"), restored)},
		"of a released volume":    {hasAShare, both(alter("snap", tagged(tagCinderCSI, shopCluster), described("Created by OpenStack Cinder CSI driver")), alter("pv", of("")))},
	})
	expect(t, whose("snap"), both(ebs, put(cloud.Snapshot, "snap", linked(cloud.CopyOf, cloud.Volume, "pv"))), outcomes{
		"a driver's, of no known cluster": {"", alter("snap", tagged(tagEBSCSI, "true"), tagged("CSIVolumeSnapshotName", "s"))},
	})
	expect(t, whose("scaled"), both(onCloud("ec2"), shopServer, put(cloud.Instance, "scaled", ownedBy(shopCluster), ownedBy("other"))), outcomes{
		"an autoscaler's node": {cannotBeTold, asItIs},
	})
}

func TestAnIdentityIsAModelsOnlyWithAllThatUsesIt(t *testing.T) {
	uses := linked(cloud.Uses, cloud.InstanceProfile, "profile")
	expect(t, whose("policy"), charmsIAM, outcomes{
		"of the model's role":      {madeIdentity, alter("server", uses)},
		"whose profile is lent":    {hasAShare, alter("heirs", uses)},
		"in the user's profile":    {hasAShare, alter("profile", called("mine"))},
		"of a role that is unread": {hasAShare, alter("policy", usedByRole("lost"))},
	})
}

func TestWhatMustGoBeforeAndWithWhatAClusterMade(t *testing.T) {
	ties := func(id string) func(*Facts) string {
		return func(f *Facts) string {
			r := byID(f, id)
			ids := func(resources []*Resource) string {
				var found []string
				for _, tie := range resources {
					found = append(found, tie.ID)
				}
				slices.Sort(found)
				return strings.Join(slices.Compact(found), " ")
			}
			return fmt.Sprintf("%s|%s|%s|%s", ids(f.goneBeforeMade(r)), ids(r.Region.listed(r.Made.With)), ids(r.Region.listed(r.Made.Along)), linkWords(f.ErasedWith(r)))
		}
	}
	address, clusters := put(cloud.Address, "ip", onVIP), alter("ip", clustersAddress(shopCluster))
	expect(t, ties("lb"), both(shopService, address), outcomes{
		"the user's address": {"server|ip|vip|ip<lb", asItIs},
		"the cluster's":      {"server|ip|vip|", clusters},
	})
	expect(t, ties("ip"), both(shopService, address), outcomes{
		"the user's":            {"lb server|lb||", asItIs},
		"the cluster's":         {"lb server|||", clusters},
		"its balancer has gone": {"server vip|||", both(clusters, drop("lb"))},
	})
	expect(t, ties("group"), both(shopService, membersGroup), outcomes{"on a port": {"lb server|||", alter("vip", linked(cloud.MemberOf, cloud.SecurityGroup, "group"))}})
	expect(t, ties("snap"), both(shopServer, csiVolume("pv", shopCluster)), outcomes{"a snapshot": {"server|pv||", put(cloud.Snapshot, "snap", linked(cloud.Pins, cloud.Volume, "pv"))}})
	expect(t, ties("profile"), charmsIAM, outcomes{
		"used in another region": {"far server|role||", both(inRegion("two"), put(cloud.Instance, "far", linked(cloud.Uses, cloud.InstanceProfile, "profile")))},
	})
}

func TestWhatOfAClustersIsOwedAndWhichWordsItTakes(t *testing.T) {
	owed := func(f *Facts) string {
		var p phrase
		r := byID(f, "it")
		p.say(f.Owed(r), "owed")
		p.say(f.LacksWords(r) != "", f.LacksWords(r))
		return p.String()
	}
	volume, word := csiVolume("it", shopCluster), including(plan.Include{WorkloadVolumes: true})
	keepStorage, kept := func(in *plan.Input) { in.Policy.KeepStorage = true }, both(purpose(plan.Sweep), noted(shopUUID, plan.Notes{StorageKept: true}))
	expect(t, owed, shopServer, outcomes{
		"Juju's":                 {"owed", put(cloud.Volume, "it", of(shopUUID))},
		"a name match":           {"", put(cloud.Volume, "it", called(volumeName))},
		"a volume":               {"owed workload-volumes", volume},
		"of a likely cluster":    {"owed name-matches", both(word, alter("server", worker), csiVolume("it", ourCluster, attachedTo("server")))},
		"to be released":         {"owed", both(volume, word, keepStorage)},
		"to be left alone":       {"workload-volumes", both(volume, keepStorage)},
		"a snapshot, to be kept": {"", both(volume, word, keepStorage, alter("it", func(r *cloud.Resource) { r.Kind = cloud.Snapshot }))},
		"kept by an earlier run": {"", both(volume, word, kept)},
		"a balancer, after that": {"owed load-balancers", both(balancer("it", shopCluster), kept)},
		"unexplained":            {"owed", put(cloud.Volume, "it", called(shopCluster))},
		"and protected":          {"", put(cloud.Volume, "it", called(shopCluster), tagged(tagKeep, "true"))},
	})
	if got := KindsFor(plan.Include{IAM: true}); !slices.Equal(got, identities) {
		t.Errorf("--include iam lists %v", got)
	}
}
