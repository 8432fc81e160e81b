package openstack

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

var ports = &collection{
	kind: cloud.Port, api: neutron, path: "ports", plural: "ports", missing: "PortNotFound",
	fields: []string{"device_id", "device_owner", "security_groups"},
	decode: decodeAs[port],
}

type port struct {
	networked
	Device string   `json:"device_id"`
	Owner  string   `json:"device_owner"`
	Groups []string `json:"security_groups"`
}

var ovnVIP = regexp.MustCompile(`^ovn-lb-vip-(?:additional-[0-9]+-)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

// balancer returns the id of the balancer for which one of Octavia's providers made the port, if any.
func (p port) balancer() string {
	if id, ok := strings.CutPrefix(p.Device, "lb-"); ok && (p.Owner == "Octavia" || p.Owner == "ovn-lb:vip") {
		return id
	}
	// Older releases of the OVN provider write only the name.
	if found := ovnVIP.FindStringSubmatch(p.Name); found != nil && p.Owner == "" && p.Device == "" {
		return found[1]
	}
	return ""
}

func (p port) item() item {
	it := p.itemOf(cloud.Port)
	switch {
	case p.Owner == "trunk:subport": // its trunk has the link
	case p.Owner != "" && !strings.HasPrefix(p.Owner, "compute:"):
		it.Manager = strings.TrimSpace(p.Owner + " " + p.Device)
	case p.Device != "":
		it.Links = append(it.Links, link(cloud.BoundTo, cloud.Instance, p.Device))
	}
	if id := p.balancer(); id != "" {
		it.Manager = cmp.Or(it.Manager, "Octavia lb-"+id)
		it.Links = append(it.Links, link(cloud.PartOf, cloud.LoadBalancer, id))
	}
	for _, id := range p.Groups {
		it.Links = append(it.Links, link(cloud.MemberOf, cloud.SecurityGroup, id))
	}
	return it
}
