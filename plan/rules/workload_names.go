package rules

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const (
	tagCluster = "kubernetes.io/cluster/" // and the cluster's name
	// usualApplication is Canonical Kubernetes' control plane, unless it was given another name.
	usualApplication = "k8s"
)

// clusterRules is the part of a Cloud that says what workloads make there, and what ties that to a model.
type clusterRules interface {
	makers(kind cloud.Kind) []makerRow
	// persistentVolume returns the name that the cluster has for a volume.
	persistentVolume(r *cloud.Resource) string
	// whyBackup says what shows that a cluster's volume or snapshot is some other tool's copy, if anything does.
	whyBackup(r *cloud.Resource) string
	// clustersOn returns the clusters that have left a trace on r, apart from a tagCluster.
	clustersOn(r *cloud.Resource) []string
	// leads returns the ways in which r ties a cluster to a model.
	leads(w *Workload, r *cloud.Resource) []lead
	// mayBeNode reports whether a server, to which nothing leads, could be of the cluster that made something.
	mayBeNode(server, made *cloud.Resource, cluster string) bool
	// podAddresses returns those at which a balancer may reach a node's pods.
	podAddresses(node *cloud.Resource) []string
	// showsSigns reports whether a model has a charm that makes things on this cloud.
	showsSigns(w *Workload, model string) bool
}

// noClusters is for a cloud in which workloads make nothing.
type noClusters struct{}

func (noClusters) makers(cloud.Kind) []makerRow                  { return nil }
func (noClusters) persistentVolume(*cloud.Resource) string       { return "" }
func (noClusters) whyBackup(*cloud.Resource) string              { return "" }
func (noClusters) clustersOn(*cloud.Resource) []string           { return nil }
func (noClusters) leads(*Workload, *cloud.Resource) []lead       { return nil }
func (noClusters) mayBeNode(_, _ *cloud.Resource, _ string) bool { return false }
func (noClusters) podAddresses(*cloud.Resource) []string         { return nil }
func (noClusters) showsSigns(*Workload, string) bool             { return false }

// hashedCluster returns the name that Canonical Kubernetes gives a model's cluster.
func hashedCluster(application, model string) string {
	return fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte(application+"-"+model)))
}

// uniqueCluster is a name that no two clusters share, as they do "kubernetes".
var uniqueCluster = form(`(?:kubernetes-[a-z0-9]{32}|(?:k8s-)?(?:[0-9a-f]{32}|` + uuidForm + `))`)

// applicationsOf reads units, which are named as in "k8s/0".
func applicationsOf(units []string) (applications []string) {
	for _, unit := range units {
		application, _, _ := strings.Cut(unit, "/")
		applications = append(applications, application)
	}
	return applications
}

// maker is what a resource's own name, description or tags say of what made it.
type maker struct {
	evidence plan.Evidence
	// One of these three is set. model is a UUID, or its last 12 digits.
	cluster, model, controller string
	// balancer is the name or the tag of the balancer that it was made for.
	balancer string
}

// makerRow is one way in which a workload signs what it makes. A nil form fits anything.
type makerRow struct {
	name, description *regexp.Regexp
	// tags must all be there, and so must clusterTag, whose value is the cluster.
	tags       []string
	clusterTag string
	// owned takes the cluster from the one tagCluster that says "owned".
	owned    bool
	evidence plan.Evidence
}

func makerOf(c Cloud, r *cloud.Resource) (maker, bool) {
	var nameless maker
	for _, row := range c.makers(r.Kind) {
		made, fits := row.read(r)
		if !fits || c.whyBackup(r) != "" {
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
	if !matchInto(row.name, r.Name, got) || !matchInto(row.description, r.Description, got) {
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

// matchInto reports whether the text fits, and writes down what the named groups match.
func matchInto(form *regexp.Regexp, text string, groups map[string]string) bool {
	if form == nil {
		return true
	}
	found := form.FindStringSubmatch(text)
	for i, part := range found {
		groups[form.SubexpNames()[i]] = part
	}
	return found != nil
}

func clusterIn(form *regexp.Regexp, text string) string {
	groups := map[string]string{}
	matchInto(form, text, groups)
	return groups["cluster"]
}

// taggedClusters returns the clusters whose tag has this value, or any if it is empty.
func taggedClusters(r *cloud.Resource, value string) (clusters []string) {
	for key, says := range r.Tags {
		cluster, isClusters := strings.CutPrefix(key, tagCluster)
		wanted := value == "" || says == value
		if isClusters && wanted {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return clusters
}

// clustersOn returns every cluster that has left any trace on a resource.
func (w *Workload) clustersOn(r *cloud.Resource) []string {
	return list.Set(taggedClusters(r, ""), w.cloud.clustersOn(r))
}

// tagSnapshotRequest names the VolumeSnapshot that a driver was given.
const tagSnapshotRequest = "csi.storage.k8s.io/volumesnapshot/name"

func whyVelero(r *cloud.Resource) string {
	if hasKeyUnder(r, "velero.io/") || strings.HasPrefix(r.Tags[tagSnapshotRequest], "velero-") {
		return "Velero made it, as a backup or from one"
	}
	return ""
}

func hasKeyUnder(r *cloud.Resource, prefix string) bool {
	for key := range r.Tags {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// persistentVolume is what one of a cluster's volumes says that it is.
type persistentVolume struct{ cluster, name string }

func (w *Workload) persistentVolumeOf(r *cloud.Resource) (persistentVolume, bool) {
	made, signed := w.made[r.Ref()]
	if !signed || r.Kind != cloud.Volume {
		return persistentVolume{}, false
	}
	name := w.cloud.persistentVolume(r)
	return persistentVolume{made.cluster, name}, name != ""
}

// hasTwin reports whether another volume claims to be the same persistent volume.
// One of the two is a copy that somebody made by hand, with the tags.
func (w *Workload) hasTwin(r *cloud.Resource) bool {
	volume, named := w.persistentVolumeOf(r)
	return named && w.claimants[volume] > 1
}
