package openstack

import "github.com/juju-reaper/reaper/cloud"

var groups = &collection{
	kind: cloud.SecurityGroup, api: neutron, path: "security-groups", plural: "security_groups", missing: "SecurityGroupNotFound",
	decode: decodeAs[group],
}

// group has no rules: Neutron deletes those that name a group along with it.
type group struct{ networked }

func (g group) item() item {
	it := g.itemOf(cloud.SecurityGroup)
	if g.Name == "default" {
		it.Manager = "Neutron, as the project's default group"
	}
	return it
}
