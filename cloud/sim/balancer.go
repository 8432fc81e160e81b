package sim

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// NetworkBalancer is the Description that makes a balancer on EC2 a network
// balancer rather than a classic one.
const NetworkBalancer = "network"

// workloadID returns the id that the cloud gives a resource of a workload's kind.
func (r *Region) workloadID(res cloud.Resource) string {
	balancing := fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:", r.name, r.cloud.account)
	switch {
	case !r.cloud.isEC2():
		return r.newID("")
	case res.Kind == cloud.LoadBalancer && res.Description == NetworkBalancer:
		return fmt.Sprintf("%sloadbalancer/net/%s/%016x", balancing, res.Name, r.random.Uint64())
	case res.Kind == cloud.TargetGroup:
		return fmt.Sprintf("%stargetgroup/%s/%016x", balancing, res.Name, r.random.Uint64())
	case res.Kind == cloud.Policy:
		return "arn:aws:iam::" + r.cloud.account + ":policy/" + res.Name
	}
	return res.Name
}

// ownContents copies Contents. Octavia knows a member only by its address.
func (r *Region) ownContents(given cloud.Contents) cloud.Contents {
	contents := cloud.Contents{Listeners: slices.Clone(given.Listeners), Members: slices.Clone(given.Members)}
	for i, member := range contents.Members {
		if to := r.live(member.Ref); to != nil && !r.cloud.isEC2() {
			contents.Members[i].Name, contents.Members[i].Address = cmp.Or(member.Name, to.Name), cmp.Or(member.Address, to.ip())
		}
	}
	return contents
}

// equipBalancer gives a new balancer its port, unless it was given one.
func (r *Region) equipBalancer(b *item) {
	if b.link(cloud.ListensOn).To.Kind == cloud.Port {
		return
	}
	port := cloud.Resource{
		Kind: cloud.Port, Name: "octavia-lb-" + b.ID, Manager: "Octavia", Created: b.Created,
		IPs:   []string{netip.AddrFrom4([4]byte{10, 200, byte(b.position >> 8), byte(b.position)}).String()},
		Links: append(b.links(cloud.MemberOf), cloud.Link{Type: cloud.PartOf, To: b.Ref()}),
	}
	if r.cloud.isEC2() {
		port.Name, port.Manager = "", "amazon-elb"
		port.Description = "ELB " + b.ID[strings.Index(b.ID, "/")+1:]
	}
	made := r.add(port, b.owner)
	if !r.cloud.isEC2() {
		r.setLinks(b, []cloud.Link{{Type: cloud.ListensOn, To: made.Ref()}})
	}
}

// portOfBalancer returns where an address that is given to a balancer goes.
func (r *Region) portOfBalancer(b *item) cloud.Ref {
	if ports := r.holding(b, cloud.Port, cloud.PartOf); len(ports) > 0 {
		return ports[0].Ref()
	}
	return b.link(cloud.ListensOn).To
}

// takesTime tells whether a delete lasts for Options.DeleteTime. On EC2 a
// balancer goes at once, and its interface lingers.
func (r *Region) takesTime(it *item) bool {
	if r.cloud.isEC2() && it.Manager == "amazon-elb" || !r.cloud.isEC2() && it.Kind == cloud.LoadBalancer {
		return true
	}
	return it.Kind == cloud.Instance || it.Kind == cloud.Volume || it.Kind == cloud.Snapshot
}

var balancerStatuses = map[cloud.State]string{cloud.Ready: "ACTIVE", cloud.Busy: "PENDING_UPDATE", cloud.Deleting: "PENDING_DELETE"}
