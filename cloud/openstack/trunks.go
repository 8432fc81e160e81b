package openstack

import "github.com/juju-reaper/reaper/cloud"

var trunks = &collection{
	kind: cloud.Trunk, api: neutron, path: "trunks", plural: "trunks", missing: "TrunkNotFound",
	fields: []string{"port_id", "sub_ports"},
	decode: decodeAs[trunk],
}

type trunk struct {
	networked
	Parent   string `json:"port_id"`
	SubPorts []struct {
		Port string `json:"port_id"`
	} `json:"sub_ports"`
}

func (t trunk) item() item {
	it := t.itemOf(cloud.Trunk)
	it.Links = []cloud.Link{link(cloud.ParentPort, cloud.Port, t.Parent)}
	for _, sub := range t.SubPorts {
		it.Links = append(it.Links, link(cloud.SubPort, cloud.Port, sub.Port))
	}
	return it
}
