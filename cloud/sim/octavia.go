package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// The project has one subnet, which holds every private address.
const (
	subnetID   = "0b7f3c52-6a1d-4e89-b3c4-5d2e8f9a1c60"
	subnetCIDR = "10.0.0.0/8"
)

var octaviaRoutes = map[string]func(*osRequest) reply{
	"GET loadbalancers":    collection("loadbalancer", (*osRequest).showBalancer),
	"DELETE loadbalancers": onItem((*osRequest).deleteBalancer),
	"GET listeners":        (*osRequest).listListeners,
	"GET pools members":    (*osRequest).listMembers,
}

// part is a listener, pool or member, which the simulator keeps inside its balancer.
type part struct {
	ID      string   `json:"id"`
	Name    string   `json:"name,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Address string   `json:"address,omitempty"`
	Subnet  string   `json:"subnet_id,omitempty"`
}

type octaviaBalancer struct {
	networking
	Provisioning string `json:"provisioning_status"`
	Port         string `json:"vip_port_id"`
	Subnet       string `json:"vip_subnet_id"`
	Address      string `json:"vip_address"`
	Listeners    []part `json:"listeners"`
	Pools        []part `json:"pools"`
}

const poolSuffix = "-pool"

func (q *osRequest) showBalancer(it *item) octaviaBalancer {
	b := octaviaBalancer{networking: q.showNetworking(it), Provisioning: it.Status, Subnet: subnetID}
	b.Status, b.Port = "", it.link(cloud.ListensOn).To.ID
	for i, tag := range b.Tags {
		b.Tags[i] = strings.TrimSuffix(tag, "=")
	}
	if port := q.live(it.link(cloud.ListensOn).To); port != nil {
		b.Address = port.ip()
	}
	for _, listener := range listenersOf(it) {
		b.Listeners = append(b.Listeners, part{ID: listener.ID})
	}
	if len(it.Contents.Members) > 0 {
		b.Pools = []part{{ID: it.ID + poolSuffix}}
	}
	return b
}

func listenersOf(b *item) []part {
	var parts []part
	for i, listener := range b.Contents.Listeners {
		parts = append(parts, part{ID: fmt.Sprintf("%s-listener-%d", b.ID, i), Name: listener.Name, Tags: listener.Tags})
	}
	return parts
}

func (q *osRequest) listListeners() reply {
	var all []part
	for _, b := range q.byKind[cloud.LoadBalancer] {
		if (!b.gone() || q.listed(b)) && q.inScope(b) {
			all = append(all, listenersOf(b)...)
		}
	}
	return q.listParts("listeners", all)
}

func (q *osRequest) listMembers() reply {
	b := q.live(cloud.Ref{Kind: cloud.LoadBalancer, ID: strings.TrimSuffix(q.id, poolSuffix)})
	if b == nil {
		return q.refuse(http.StatusNotFound, "Client", "Pool "+q.id+" not found.")
	}
	var all []part
	for i, member := range b.Contents.Members {
		all = append(all, part{ID: fmt.Sprintf("%s-member-%d", b.ID, i), Name: member.Name, Address: member.Address, Subnet: subnetID})
	}
	return q.listParts("members", all)
}

func (q *osRequest) listParts(key string, all []part) reply {
	all = all[slices.IndexFunc(all, func(p part) bool { return p.ID == q.query.Get("marker") })+1:]
	if limit := q.limit(); len(all) >= limit {
		return pageReply(key, all[:limit], q.url.Path+"?marker="+all[limit-1].ID)
	}
	return pageReply(key, append([]part{}, all...), "")
}

func (q *osRequest) deleteBalancer(it *item) reply {
	switch {
	case strings.HasPrefix(it.Status, "PENDING_"):
		return q.refuse(http.StatusConflict, "Client", "Invalid state "+it.Status+" of loadbalancer resource "+it.ID)
	case q.query.Get("cascade") != "true" && len(it.Contents.Listeners)+len(it.Contents.Members) > 0:
		return q.badRequest("Validation failure: Cannot delete Load Balancer " + it.ID + " with children")
	}
	q.acceptDelete(it)
	return emptyReply(http.StatusNoContent)
}

func (q *osRequest) listSubnets() reply {
	return wrapped("subnets", []map[string]string{{"id": subnetID, "cidr": subnetCIDR, "project_id": q.face.cloud.account}})
}
