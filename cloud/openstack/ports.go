package openstack

import (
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

func (p port) item() item {
	it := p.itemOf(cloud.Port)
	switch {
	case p.Owner == "trunk:subport": // its trunk has the link
	case p.Owner != "" && !strings.HasPrefix(p.Owner, "compute:"):
		it.Manager = strings.TrimSpace(p.Owner + " " + p.Device)
	case p.Device != "":
		it.Links = append(it.Links, link(cloud.BoundTo, cloud.Instance, p.Device))
	}
	if id, ok := strings.CutPrefix(p.Device, "lb-"); ok && p.Owner == "Octavia" {
		it.Links = append(it.Links, link(cloud.PartOf, cloud.LoadBalancer, id))
	}
	for _, id := range p.Groups {
		it.Links = append(it.Links, link(cloud.MemberOf, cloud.SecurityGroup, id))
	}
	return it
}
