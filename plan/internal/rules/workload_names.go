package rules

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	tagUnits     = "juju-units-deployed"
	tagCinderCSI = "cinder.csi.openstack.org/cluster"
	tagEBSCSI    = "ebs.csi.aws.com/cluster"
	tagCluster   = "kubernetes.io/cluster/" // and the cluster's name
	// tagALBCluster is the AWS Load Balancer Controller's. Its value is the cluster.
	tagALBCluster = "elbv2.k8s.aws/cluster"
	// usualApplication is Canonical Kubernetes' control plane, unless it was given another name.
	usualApplication = "k8s"
)

// HashedCluster returns the name that Canonical Kubernetes gives a model's cluster.
func HashedCluster(application, model string) string {
	return fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte(application+"-"+model)))
}

// uniqueCluster is a name that no two clusters share, as they do "kubernetes".
var uniqueCluster = form(`(?:kubernetes-[a-z0-9]{32}|(?:k8s-)?(?:[0-9a-f]{32}|` + uuidForm + `))`)

// Applications returns those of units, which are named as in "k8s/0".
func Applications(units []string) (applications []string) {
	for _, unit := range units {
		application, _, _ := strings.Cut(unit, "/")
		applications = append(applications, application)
	}
	return applications
}

// maker is what a resource's own name, description or tags say of what made it.
type maker struct {
	evidence string
	// One of these three is set. model is a UUID, or its last 12 digits.
	cluster, model, controller string
	// balancer is the name or the tag of the balancer that it was made for.
	balancer string
}

const (
	service    = `(?P<ns>[^_/ ]+)/(?P<svc>[^_/ ]+)`
	inCluster  = `(?P<cluster>\S+)`
	integrator = `(?P<balancer>openstack-integrator-(?P<ending>[0-9a-f]{12})-[a-z0-9-]+?)`
	elbName    = `(?P<balancer>a[0-9a-f]{31})`
	elbPart    = `k8s-[a-zA-Z0-9]{1,8}-[a-zA-Z0-9]{1,8}-[0-9a-f]{10}`
	identity   = `charm\.aws\.<uuid>\..+`

	controllerProfile = "juju-controller-"
)

var (
	serviceName        = form(`(?:listener_(?:[0-9]+_)?)?kube_service_(?P<cluster>.+)_(?P<ns>[^_]+)_(?P<svc>[^_]+)`)
	serviceDescription = form(`Kubernetes external service ` + service + ` from cluster ` + inCluster)
)

// makerRow is one way in which a workload marks what it makes. A nil form fits anything.
type makerRow struct {
	name, description *regexp.Regexp
	// tags must all be there, and so must clusterTag, whose value is the cluster.
	tags       []string
	clusterTag string
	// owned takes the cluster from the one tagCluster that says "owned".
	owned    bool
	evidence string
}

var (
	// Backup tools copy a volume's tags, so Cinder's rows and that of an EBS snapshot ask for the driver's second mark.
	cinderCSI   = makerRow{clusterTag: tagCinderCSI, description: form(`Created by OpenStack Cinder CSI driver`), evidence: ByClusterVolume}
	ebsVolume   = makerRow{tags: []string{tagEBSCSI}, owned: true, evidence: ByClusterVolume}
	ebsSnapshot = makerRow{tags: []string{tagEBSCSI, "CSIVolumeSnapshotName"}, owned: true, evidence: ByClusterVolume}

	// An annotation can name a balancer of the AWS Load Balancer Controller. It then still has its stack's tag.
	albController = []makerRow{
		{clusterTag: tagALBCluster, name: form(`k8s-.+-[0-9a-f]{10}`), evidence: ByBalancer},
		{clusterTag: tagALBCluster, tags: []string{"ingress.k8s.aws/stack"}, evidence: ByBalancer},
		{clusterTag: tagALBCluster, tags: []string{"service.k8s.aws/stack"}, evidence: ByBalancer},
	}

	charmIdentity = makerRow{name: form(identity), evidence: ByIAMName}
	// controllerIdentity is what a bootstrap with instance-role=auto makes. The adapter gives the path as the description.
	controllerIdentity = makerRow{name: form(controllerProfile + `.+`), description: form(`/juju/controller/<controller>/`), evidence: ByIAMName}
)

var makers = map[string]map[cloud.Kind][]makerRow{
	"openstack": {
		cloud.LoadBalancer: {
			{name: form(`kube_service_(?P<cluster>.+)_[^_]+_[^_]+`), evidence: ByBalancer},
			{name: form(integrator), evidence: ByBalancer},
		},
		cloud.Address: {
			{description: form(`Floating IP for Kubernetes external service ` + service + ` from cluster ` + inCluster), evidence: ByBalancer},
		},
		cloud.SecurityGroup: {
			{name: form(`lb-sg-.+`), description: form(`Security Group for ` + service + ` Service LoadBalancer in cluster ` + inCluster), evidence: ByBalancer},
			{name: form(integrator + `(?:-members)?`), evidence: ByBalancer},
		},
		cloud.Volume: {cinderCSI}, cloud.Snapshot: {cinderCSI},
	},
	"ec2": {
		cloud.LoadBalancer:    append([]makerRow{{name: form(elbName), owned: true, evidence: ByBalancer}}, albController...),
		cloud.TargetGroup:     append([]makerRow{{name: form(elbPart), owned: true, evidence: ByBalancer}}, albController...),
		cloud.SecurityGroup:   append([]makerRow{{name: form(`(?:k8s-elb-` + elbName + `|` + elbPart + `)`), owned: true, evidence: ByBalancer}}, albController...),
		cloud.Volume:          {ebsVolume},
		cloud.Snapshot:        {ebsSnapshot},
		cloud.InstanceProfile: {charmIdentity, controllerIdentity},
		cloud.Role:            {charmIdentity, controllerIdentity},
		cloud.Policy:          {charmIdentity},
	},
}

// parts reports whether the text fits, and writes down what the named groups match.
func parts(form *regexp.Regexp, text string, into map[string]string) bool {
	if form == nil {
		return true
	}
	found := form.FindStringSubmatch(text)
	for i, part := range found {
		into[form.SubexpNames()[i]] = part
	}
	return found != nil
}

func makerOf(cloudName string, r *cloud.Resource) (maker, bool) {
	var nameless maker
	for _, row := range makers[cloudName][r.Kind] {
		made, fits := row.read(r)
		if !fits || whyBackup(r) != "" {
			continue
		}
		if made.cluster+made.model+made.controller != "" {
			return made, true
		}
		nameless = made // two controllers name their target groups alike, so a later row may know the cluster
	}
	return nameless, nameless.evidence != ""
}

func (row makerRow) read(r *cloud.Resource) (maker, bool) {
	lacks := func(tag string) bool {
		_, tagged := r.Tags[tag]
		return tag != "" && !tagged
	}
	if lacks(row.clusterTag) || slices.ContainsFunc(row.tags, lacks) {
		return maker{}, false
	}
	got := map[string]string{}
	if !parts(row.name, r.Name, got) || !parts(row.description, r.Description, got) {
		return maker{}, false
	}
	if row.clusterTag != "" {
		got["cluster"] = r.Tags[row.clusterTag]
	}
	if owners := taggedClusters(r, "owned"); row.owned && len(owners) > 0 {
		got["cluster"] = owners[0]
	}
	if got["svc"] != "" {
		got["balancer"] = "kube_service_" + got["cluster"] + "_" + got["ns"] + "_" + got["svc"]
	}
	return maker{evidence: row.evidence, cluster: got["cluster"], model: got["uuid"] + got["ending"], controller: got["controller"], balancer: got["balancer"]}, true
}

// taggedClusters returns the clusters whose tag has this value, or any if it is empty.
func taggedClusters(r *cloud.Resource, value string) (clusters []string) {
	for key, says := range r.Tags {
		if cluster, ok := strings.CutPrefix(key, tagCluster); ok && (value == "" || says == value) {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return clusters
}

func clusterIn(form *regexp.Regexp, text string) string {
	got := map[string]string{}
	parts(form, text, got)
	return got["cluster"]
}

// clustersOn returns every cluster that has left any trace on a resource.
func clustersOn(r *cloud.Resource) []string {
	clusters := append(taggedClusters(r, ""), r.Tags[tagALBCluster], clusterIn(serviceDescription, r.Description))
	for tag := range r.Tags {
		clusters = append(clusters, clusterIn(serviceName, tag))
	}
	for _, listener := range r.Contents.Listeners {
		clusters = append(clusters, clustersOfListener(listener)...)
	}
	return sorted(clusters)
}

func clustersOfListener(listener cloud.Listener) []string {
	clusters := []string{clusterIn(serviceName, listener.Name)}
	for _, tag := range listener.Tags {
		clusters = append(clusters, clusterIn(serviceName, tag))
	}
	return sorted(clusters)
}

// sorted returns the words in order, once each, less the empty one.
func sorted(words ...[]string) []string {
	all := slices.DeleteFunc(slices.Concat(words...), func(word string) bool { return word == "" })
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}
