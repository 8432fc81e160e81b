package simulation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

const clusterModel = "k8s"

// cluster adds what Kubernetes and the integrator charms would make in a model.
type cluster struct {
	*model
	id   string
	node *thing
}

func (w *world) newCluster(name string, s standing, doomed bool) cluster {
	m := w.newModel(name, s)
	m.doomed, m.region = doomed, w.cloudOptions.Regions[0]
	c := cluster{model: m, id: pick(w,
		fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte("k8s-"+m.uuid))), fmt.Sprintf("kubernetes-%.16x", sha256.Sum256([]byte(m.uuid))))}
	c.node = m.addMachine(c.marked(cloud.Resource{}))
	return c
}

// addClusters adds one that the command is to remove, and one that shares things with it.
func (w *world) addClusters() {
	command := &w.command
	if w.isLXD() || command.refused || slices.Contains(command.selection, "--tag") || !w.chance(25) {
		return
	}
	words := slices.DeleteFunc([]string{"load-balancers", "workload-volumes", "iam"}, func(string) bool { return w.chance(25) })
	if command.include = append(command.include, words...); len(words) > 0 {
		command.flags = append(command.flags, "--include", strings.Join(words, ","))
	}
	c, other := w.newCluster(clusterModel, gone, !command.sweep || w.superuser()), w.newCluster("k8s-2", alive, false)
	if !command.sweep {
		c.standing = pick(w, c.standing, other.standing)
		command.selection = append(command.selection, c.uuid)
	}
	other.addService("web", false, other.node)
	c.owes("load-balancers", func() { c.addService("web", c.wants("load-balancers"), c.node) })
	c.addVolumes(other)
	if w.isEC2() {
		c.owes("load-balancers", c.addNetworkBalancer)
		c.addIdentities()
	}

	// A member elsewhere would rightly leave a random name unproven.
	if strings.HasPrefix(c.id, "k8s-") && w.chance(50) {
		c.addService("spread", false, c.node, other.node)
	}
	shared := c.addService("shared", false, c.node)
	shared.region.Update(shared.Ref, func(r *cloud.Resource) { *r = other.joined(*r, "guest") })
	if w.extra("balancer that a cluster has joined", 40) {
		// It bears the cluster's name, so it is named as left.
		c.addBalancer("adopted balancer", false, c.joined(cloud.Resource{Name: "mine"}, "guest"), c.node).unincluded = c.doomed
	}
}

func (c cluster) wants(word string) bool { return c.doomed && c.w.command.includes(word) }

// owes notes that all that add makes is the model's, and so is left unless the word is included.
func (c cluster) owes(word string, add func()) {
	before := len(c.w.things)
	add()
	for _, th := range c.w.things[before:] {
		th.unincluded = c.doomed && !c.wants(word)
	}
}

// marked adds the cluster's tag, on EC2.
func (c cluster) marked(r cloud.Resource) cloud.Resource {
	if c.w.isEC2() {
		r = withTag(r, "kubernetes.io/cluster/"+c.id, "owned")
	}
	return r
}

func withTag(r cloud.Resource, key, value string) cloud.Resource {
	if r.Tags == nil {
		r.Tags = map[string]string{}
	}
	r.Tags[key] = value
	return r
}

func (c cluster) balancerName(service string) string {
	if c.w.isEC2() {
		return fmt.Sprintf("a%x", sha256.Sum256([]byte(c.id+service)))[:32]
	}
	return "kube_service_" + c.id + "_default_" + service
}

// joined adds what a Service leaves on a balancer that it uses.
func (c cluster) joined(r cloud.Resource, service string) cloud.Resource {
	if c.w.isEC2() {
		return c.marked(r)
	}
	r.Contents.Listeners = append(r.Contents.Listeners, cloud.Listener{Name: "listener_0_" + c.balancerName(service)})
	return withTag(r, c.balancerName(service), "")
}

func (c cluster) made(role string, wanted bool, r cloud.Resource) *thing {
	r.Created = time.Now().Add(-c.age / 2)
	th := c.beside(role, r)
	th.wanted = wanted
	return th
}

func members(servers ...*thing) (all []cloud.Member) {
	for _, server := range servers {
		all = append(all, cloud.Member{Ref: server.Ref})
	}
	return all
}

func (c cluster) addBalancer(role string, wanted bool, r cloud.Resource, servers ...*thing) *thing {
	r.Kind, r.Contents.Members = cloud.LoadBalancer, members(servers...)
	balancer := c.made(role, wanted, r)
	for _, port := range balancer.region.Resources() {
		if slices.Contains(port.Linked(cloud.PartOf), balancer.Ref) {
			c.w.know(&thing{Ref: port.Ref(), region: balancer.region, role: "port of " + role, near: c.model, wanted: wanted})
		}
	}
	return balancer
}

func (c cluster) addService(name string, wanted bool, servers ...*thing) *thing {
	r := c.joined(cloud.Resource{Name: c.balancerName(name)}, name)
	if c.w.isEC2() {
		group := c.made(name+" group", wanted, c.marked(cloud.Resource{Kind: cloud.SecurityGroup, Name: "k8s-elb-" + r.Name}))
		r.Links = link(cloud.MemberOf, group)
	}
	balancer := c.addBalancer(name+" balancer", wanted, r, servers...)
	if !c.w.isEC2() {
		c.made(name+" address", wanted, cloud.Resource{Kind: cloud.Address, Links: link(cloud.AssociatedWith, balancer),
			Description: "Floating IP for Kubernetes external service default/" + name + " from cluster " + c.id})
	}
	return balancer
}

func (c cluster) addNetworkBalancer() {
	wanted := c.wants("load-balancers")
	balancer := c.addBalancer("network balancer", wanted, c.marked(cloud.Resource{Name: c.balancerName("api"), Description: sim.NetworkBalancer}))
	c.made("target group", wanted, c.marked(cloud.Resource{Kind: cloud.TargetGroup, Name: "k8s-default-api-0123456789",
		Links: link(cloud.PartOf, balancer), Contents: cloud.Contents{Members: members(c.node)}}))
}

// byCSI returns a volume or a snapshot as the cluster's driver makes it.
func (c cluster) byCSI(kind cloud.Kind, links []cloud.Link) cloud.Resource {
	r := c.marked(cloud.Resource{Kind: kind, Name: "pvc-1", Links: links})
	if !c.w.isEC2() {
		r.Description = "Created by OpenStack Cinder CSI driver"
		return withTag(r, "cinder.csi.openstack.org/cluster", c.id)
	}
	if kind == cloud.Snapshot {
		r = withTag(r, "CSIVolumeSnapshotName", "snapshot-1")
	}
	return withTag(r, "ebs.csi.aws.com/cluster", "true")
}

func (c cluster) addVolumes(other cluster) {
	wanted := c.wants("workload-volumes")
	volume := c.made("claimed volume", wanted, c.byCSI(cloud.Volume, link(cloud.AttachedTo, c.node)))
	volume.storage, volume.unincluded = true, c.doomed && !wanted && !c.w.command.keepStorage
	c.made("claim's snapshot", wanted, c.byCSI(cloud.Snapshot, link(cloud.Pins, volume))).sparedWith = []*thing{volume}
	if strings.HasPrefix(c.id, "k8s-") {
		c.made("volume handed on", false, c.byCSI(cloud.Volume, link(cloud.AttachedTo, other.node)))
	}
}

func (c cluster) addIdentities() {
	name, wanted := "charm.aws."+c.uuid+".k8s", c.wants("iam")
	shared := c.made("account-wide policy", false, cloud.Resource{Kind: cloud.Policy, Name: "charm.aws.elb"})
	policy := c.made("policy", wanted, cloud.Resource{Kind: cloud.Policy, Name: name + ".s3-read"})
	role := c.made("role", wanted, cloud.Resource{Kind: cloud.Role, Name: name, Links: link(cloud.Uses, shared, policy)})
	c.made("profile", wanted, cloud.Resource{Kind: cloud.InstanceProfile, Name: name, Links: link(cloud.Uses, role)})
	role.unincluded = c.doomed && !wanted
}
