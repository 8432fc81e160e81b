package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const openStackName = "openstack"

type openStack struct{ usual }

var openStackNames = map[cloud.Kind]*regexp.Regexp{
	cloud.SecurityGroup: form(`juju-<controller>-<uuid>(?:-global|-<n>)?`),
	cloud.Port:          form(`juju-<uuid>-[a-z0-9]{8}`),
}

func (openStack) fullName(r *cloud.Resource) Name { return readFullName(openStackNames, r) }

func (c openStack) signature(r *cloud.Resource) Signature {
	return readSignature(r, c.fullName(r)).unlessCopy(signOfCopy(r))
}

// claim lets go of a nameless port that its server's delete has only unbound. Nova deletes those that it made.
func (openStack) claim(f *Facts, region *Region) {
	for _, r := range list.Filter(region.Resources, (*Resource).Claimable) {
		item := f.memories[r.Key()].Item
		isNamelessPort := r.Kind == cloud.Port && r.Name == ""
		if item != nil && isNamelessPort && len(r.Linked(cloud.BoundTo)) == 0 {
			r.Formerly = f.byUUID[item.ModelUUID]
			r.Disowned = true
			r.WhyNot = "it was only unbound from its server, so Nova did not make it"
		}
	}
}

func (openStack) showsTags(kind cloud.Kind) bool {
	return kind == cloud.Instance || kind == cloud.Volume
}

// teardown also takes, before 3.6, every group with a name like juju-*-<model>*.
func (openStack) teardown(m *Model, resources []*Resource) []*Resource {
	takesNamesakes := m.isOlderThan(3, 6, 0)
	return list.Filter(resources, func(r *Resource) bool {
		namesake := r.Kind == cloud.SecurityGroup && strings.HasPrefix(r.Name, "juju-") && strings.Contains(r.Name, "-"+m.UUID)
		return jujuKnows(m, r) || (namesake && takesNamesakes)
	})
}

// The rest is what Kubernetes' cloud provider, the Cinder CSI driver and the integrator charm make.

const (
	tagCinderCSI = "cinder.csi.openstack.org/cluster"
	tagCinderPV  = "csi.storage.k8s.io/pv/name"
	// tagRestored is added by Cinder to the metadata that a restore brings back.
	tagRestored = "src_backup_id"

	service    = `(?P<ns>[^_/ ]+)/(?P<svc>[^_/ ]+)`
	inCluster  = `(?P<cluster>\S+)`
	integrator = `(?P<balancer>openstack-integrator-(?P<ending>[0-9a-f]{12})-[a-z0-9-]+?)`
)

var (
	serviceName        = form(`(?:listener_(?:[0-9]+_)?)?kube_service_(?P<cluster>.+)_(?P<ns>[^_]+)_(?P<svc>[^_]+)`)
	serviceDescription = form(`Kubernetes external service ` + service + ` from cluster ` + inCluster)
	openStackCharms    = regexp.MustCompile(`openstack-integrator|cinder-csi`)

	// Backup tools copy a volume's tags, so this row asks for the driver's description too.
	cinderCSI = makerRow{clusterTag: tagCinderCSI, description: form(`Created by OpenStack Cinder CSI driver`), evidence: plan.EvidenceWorkloadVolume}

	openStackMakers = map[cloud.Kind][]makerRow{
		cloud.LoadBalancer: {
			{name: form(`kube_service_(?P<cluster>.+)_[^_]+_[^_]+`), evidence: plan.EvidenceLoadBalancer},
			{name: form(integrator), evidence: plan.EvidenceLoadBalancer},
		},
		cloud.Address: {
			{description: form(`Floating IP for Kubernetes external service ` + service + ` from cluster ` + inCluster), evidence: plan.EvidenceLoadBalancer},
		},
		cloud.SecurityGroup: {
			{name: form(`lb-sg-.+`), description: form(`Security Group for ` + service + ` Service LoadBalancer in cluster ` + inCluster), evidence: plan.EvidenceLoadBalancer},
			{name: form(integrator + `(?:-members)?`), evidence: plan.EvidenceLoadBalancer},
		},
		cloud.Volume:   {cinderCSI},
		cloud.Snapshot: {cinderCSI},
	}
)

func (openStack) makers(kind cloud.Kind) []makerRow         { return openStackMakers[kind] }
func (openStack) persistentVolume(r *cloud.Resource) string { return r.Tags[tagCinderPV] }

func (openStack) whyBackup(r *cloud.Resource) string {
	if _, byDriver := r.Tags[tagCinderCSI]; !byDriver {
		return ""
	}
	if why := whyVelero(r); why != "" {
		return why
	}
	if r.Tags[tagRestored] != "" {
		return "it was restored from backup " + r.Tags[tagRestored]
	}
	// The driver clones and restores too, but names the result after a persistent volume of its own.
	namedByDriver := strings.HasPrefix(r.Name, "pvc-")
	if name := r.Tags[tagCinderPV]; name != "" {
		namedByDriver = r.Name == name
	}
	if r.Kind == cloud.Volume && !namedByDriver {
		return r.CopySign
	}
	return ""
}

func (openStack) clustersOn(r *cloud.Resource) []string {
	clusters := []string{clusterIn(serviceDescription, r.Description)}
	for tag := range r.Tags {
		clusters = append(clusters, clusterIn(serviceName, tag))
	}
	for _, listener := range r.Contents.Listeners {
		clusters = append(clusters, clusterIn(serviceName, listener.Name))
		for _, tag := range listener.Tags {
			clusters = append(clusters, clusterIn(serviceName, tag))
		}
	}
	return list.Set(clusters)
}

// leads follows a cluster's balancers to their members, and its volumes to their servers.
func (openStack) leads(w *Workload, r *cloud.Resource) (leads []lead) {
	cluster := w.made[r.Ref()].cluster
	if cluster == "" {
		return nil
	}
	lasting := r.Kind != cloud.Volume
	for _, ref := range w.serversOf(r) {
		server := w.byRef[ref]
		newer := server != nil && !r.Created.Before(server.Created)
		proves := newer && (lasting || isCharmedNode(server, cluster))
		leads = append(leads, lead{cluster: cluster, model: w.owner(ref), proves: proves, lasting: lasting})
	}
	return leads
}

// isCharmedNode reports whether a server could be one of a cluster of Charmed Kubernetes.
// Any other that has one of its volumes was lent it.
func isCharmedNode(server *cloud.Resource, cluster string) bool {
	return strings.HasPrefix(cluster, "kubernetes-") && strings.Contains(server.Tags[tagUnits], "kubernetes")
}

// mayBeNode is needed since a node there has no tag of its cluster's.
func (openStack) mayBeNode(server, made *cloud.Resource, cluster string) bool {
	return isCharmedNode(server, cluster) && !made.Created.Before(server.Created)
}

func (openStack) showsSigns(w *Workload, model string) bool {
	return slices.ContainsFunc(w.applications(model), openStackCharms.MatchString)
}
