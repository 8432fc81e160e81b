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
	// One of cluster and model is set. model is a UUID, or its last 12 digits.
	cluster, model string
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
)

var (
	serviceName        = form(`(?:listener_(?:[0-9]+_)?)?kube_service_(?P<cluster>.+)_(?P<ns>[^_]+)_(?P<svc>[^_]+)`)
	serviceDescription = form(`Kubernetes external service ` + service + ` from cluster ` + inCluster)
)

// makerRow is one way in which a workload marks what it makes. A nil form fits anything.
type makerRow struct {
	name, description *regexp.Regexp
	// tag must be there. If it is tagCinderCSI, its value is the cluster.
	tag string
	// owned takes the cluster from the one tagCluster that says "owned".
	owned    bool
	evidence string
}

var (
	cinderCSI = []makerRow{{tag: tagCinderCSI, evidence: ByClusterVolume}}
	ebsCSI    = []makerRow{{tag: tagEBSCSI, owned: true, evidence: ByClusterVolume}}
	iamNames  = []makerRow{{name: form(identity), evidence: ByIAMName}}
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
		cloud.Volume: cinderCSI, cloud.Snapshot: cinderCSI,
	},
	"ec2": {
		cloud.LoadBalancer:  {{name: form(elbName), owned: true, evidence: ByBalancer}},
		cloud.TargetGroup:   {{name: form(elbPart), owned: true, evidence: ByBalancer}},
		cloud.SecurityGroup: {{name: form(`(?:k8s-elb-` + elbName + `|` + elbPart + `)`), owned: true, evidence: ByBalancer}},
		cloud.Volume:        ebsCSI, cloud.Snapshot: ebsCSI,
		cloud.InstanceProfile: iamNames, cloud.Role: iamNames, cloud.Policy: iamNames,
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
	for _, row := range makers[cloudName][r.Kind] {
		if _, tagged := r.Tags[row.tag]; row.tag != "" && !tagged {
			continue
		}
		got := map[string]string{}
		if !parts(row.name, r.Name, got) || !parts(row.description, r.Description, got) {
			continue
		}
		if row.tag == tagCinderCSI {
			got["cluster"] = r.Tags[tagCinderCSI]
		}
		if owners := taggedClusters(r, "owned"); row.owned && len(owners) > 0 {
			got["cluster"] = owners[0]
		}
		if got["svc"] != "" {
			got["balancer"] = "kube_service_" + got["cluster"] + "_" + got["ns"] + "_" + got["svc"]
		}
		return maker{row.evidence, got["cluster"], got["uuid"] + got["ending"], got["balancer"]}, true
	}
	return maker{}, false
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
	clusters := append(taggedClusters(r, ""), clusterIn(serviceDescription, r.Description))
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
