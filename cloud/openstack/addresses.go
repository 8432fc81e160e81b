package openstack

import "github.com/juju-reaper/reaper/cloud"

var addresses = &collection{
	kind: cloud.Address, api: neutron, path: "floatingips", plural: "floatingips", missing: "FloatingIPNotFound",
	fields: []string{"floating_ip_address", "port_id"},
	decode: decodeAs[address],
}

type address struct {
	networked
	IP   string `json:"floating_ip_address"`
	Port string `json:"port_id"`
}

func (a address) item() item {
	it := a.itemOf(cloud.Address)
	it.Name = a.IP
	if a.Port != "" {
		it.Links = []cloud.Link{link(cloud.AssociatedWith, cloud.Port, a.Port)}
	}
	return it
}
