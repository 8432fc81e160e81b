package openstack

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// networked is what all of Neutron's resources have in common.
type networked struct {
	ID          string   `json:"id"`
	Project     string   `json:"project_id"`
	Tenant      string   `json:"tenant_id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Created     string   `json:"created_at"`
	Tags        []string `json:"tags"`
}

var networkedFields = []string{"id", "project_id", "tenant_id", "name", "description", "status", "created_at", "tags"}

func (n networked) itemOf(kind cloud.Kind) item {
	return item{project: cmp.Or(n.Project, n.Tenant), Resource: cloud.Resource{
		Kind: kind, ID: n.ID, Name: n.Name, Description: n.Description, Status: n.Status,
		Tags: tagsOf(nil, n.Tags), Created: timeOf(n.Created), State: cloud.Ready, Lock: cloud.Unlocked,
	}}
}

// neutronQuery names the project, or an administrator would get every one's.
func (p *provider) neutronQuery(c *collection) url.Values {
	return url.Values{"project_id": {p.scope.Account}, "fields": slices.Concat(networkedFields, c.fields)}
}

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
	Places []place  `json:"fixed_ips"` // asked for only to trace a balancer's members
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
	it.places = p.Places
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

var groups = &collection{
	kind: cloud.SecurityGroup, api: neutron, path: "security-groups", plural: "security_groups", missing: "SecurityGroupNotFound",
	fields: []string{"security_group_rules"},
	decode: decodeAs[group],
}

type group struct {
	networked
	Rules []struct {
		ID     string `json:"id"`
		Remote string `json:"remote_group_id"`
	} `json:"security_group_rules"`
}

func (g group) item() item {
	it := g.itemOf(cloud.SecurityGroup)
	if g.Name == "default" {
		it.Manager = "Neutron, as the project's default group"
	}
	for _, rule := range g.Rules {
		if rule.Remote != "" && rule.Remote != g.ID {
			named := link(cloud.LosesRule, cloud.SecurityGroup, rule.Remote)
			named.Command = cloud.Command("openstack", "security", "group", "rule", "delete", rule.ID)
			it.Links = append(it.Links, named)
		}
	}
	return it
}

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
