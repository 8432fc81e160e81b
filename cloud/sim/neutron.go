package sim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

var neutronRoutes = map[string]func(*osRequest) reply{
	"GET ports":                   (*osRequest).getPorts,
	"DELETE ports":                onItem((*osRequest).deleteNetworking),
	"GET security-groups":         collection("security_group", (*osRequest).showSecurityGroup),
	"DELETE security-groups":      onItem((*osRequest).deleteNetworking),
	"GET security-groups tags":    onItem((*osRequest).showStringTags),
	"PUT security-groups tags":    onItem((*osRequest).putStringTag),
	"DELETE security-groups tags": onItem((*osRequest).deleteStringTag),
	"GET floatingips":             collection("floatingip", (*osRequest).showFloatingIP),
	"DELETE floatingips":          onItem((*osRequest).deleteNetworking),
	"GET trunks":                  collection("trunk", (*osRequest).showTrunk),
	"DELETE trunks":               onItem((*osRequest).deleteNetworking),
	"GET quotas details":          (*osRequest).neutronQuotas,
	"GET subnets":                 (*osRequest).listSubnets,
}

// networking is what Neutron shows of every kind.
type networking struct {
	ID          string   `json:"id"`
	Name        *string  `json:"name,omitempty"`
	Description string   `json:"description"`
	Status      string   `json:"status,omitempty"`
	ProjectID   string   `json:"project_id"`
	TenantID    string   `json:"tenant_id"`
	Tags        []string `json:"tags"`
	CreatedAt   string   `json:"created_at"`
}

func (q *osRequest) showNetworking(it *item) networking {
	tags := it.quirks.stringTags()
	for key, value := range it.Tags {
		tags = append(tags, key+"="+value)
	}
	slices.Sort(tags)
	return networking{it.ID, &it.Name, it.Description, it.Status, it.owner, it.owner, tags, q.opts.isoTime(it.Created)}
}

type neutronGroup struct {
	networking
	Rules []map[string]string `json:"security_group_rules"`
}

func (q *osRequest) showSecurityGroup(it *item) neutronGroup {
	g := neutronGroup{q.showNetworking(it), []map[string]string{}}
	for _, link := range it.links(cloud.RuleNames) {
		g.Rules = append(g.Rules, map[string]string{"id": link.ID, "remote_group_id": link.To.ID})
	}
	return g
}

type neutronPort struct {
	networking
	DeviceID    string              `json:"device_id"`
	DeviceOwner string              `json:"device_owner"`
	Groups      []string            `json:"security_groups"`
	FixedIPs    []map[string]string `json:"fixed_ips"`
}

func (q *osRequest) getPorts() reply {
	addresses := q.filter("fixed_ips")
	isAsked := func(ip string) bool { return slices.Contains(addresses, "ip_address="+ip) }
	return read(q, "port", (*osRequest).showPort, func(it *item) bool {
		hasAddress := len(addresses) == 0 || slices.ContainsFunc(it.IPs, isAsked)
		return q.listed(it) && hasAddress
	})
}

func (q *osRequest) showPort(it *item) neutronPort {
	p := neutronPort{networking: q.showNetworking(it), Groups: linkedIDs(it, cloud.MemberOf), FixedIPs: []map[string]string{}}
	p.DeviceID, p.DeviceOwner = q.deviceOf(it)
	for _, ip := range it.IPs {
		p.FixedIPs = append(p.FixedIPs, map[string]string{"ip_address": ip, "subnet_id": subnetID})
	}
	return p
}

func (q *osRequest) deviceOf(port *item) (id, owner string) {
	id = port.link(attachmentTypes...).To.ID
	switch trunks := q.holding(port, cloud.Trunk, cloud.SubPort); {
	case len(port.Linked(cloud.PartOf)) > 0:
		return "lb-" + port.link(cloud.PartOf).To.ID, port.Manager
	case port.Manager != "":
		return id, port.Manager
	case id != "":
		return id, "compute:nova"
	case len(trunks) > 0 && q.isBound(trunks[0]):
		return trunks[0].ID, "trunk:subport"
	}
	return "", ""
}

func (q *osRequest) isBound(trunk *item) bool {
	parent := q.live(trunk.link(cloud.ParentPort).To)
	return parent != nil && parent.attached()
}

type floatingIP struct {
	networking
	Address string  `json:"floating_ip_address"`
	PortID  *string `json:"port_id"`
}

func (q *osRequest) showFloatingIP(it *item) floatingIP {
	f := floatingIP{q.showNetworking(it), it.ip(), nullable(it.link(cloud.AssociatedWith).To.ID)}
	f.Name = nil
	return f
}

type neutronTrunk struct {
	networking
	PortID   string              `json:"port_id"`
	SubPorts []map[string]string `json:"sub_ports"`
}

func (q *osRequest) showTrunk(it *item) neutronTrunk {
	t := neutronTrunk{q.showNetworking(it), it.link(cloud.ParentPort).To.ID, []map[string]string{}}
	for _, id := range linkedIDs(it, cloud.SubPort) {
		t.SubPorts = append(t.SubPorts, map[string]string{"port_id": id, "segmentation_type": "vlan"})
	}
	return t
}

func (q *osRequest) deleteNetworking(it *item) reply {
	if code := q.conflict(it); code != "" {
		return q.refuse(http.StatusConflict, code, kindTitles[it.Kind]+" "+it.ID+" is in use.")
	}
	q.acceptDelete(it)
	return emptyReply(http.StatusNoContent)
}

// conflict names what stops a delete. A live server does not guard its port,
// nor does a rule guard the group that it names.
func (q *osRequest) conflict(it *item) string {
	switch {
	case q.held(it, cloud.Port, cloud.MemberOf):
		return "SecurityGroupInUse"
	case it.Kind == cloud.SecurityGroup && it.Name == "default" && !q.opts.Admin:
		return "SecurityGroupCannotRemoveDefault"
	case q.held(it, cloud.Trunk, cloud.ParentPort):
		return "PortInUseAsTrunkParent"
	case q.held(it, cloud.Trunk, cloud.SubPort):
		return "PortInUseAsSubPort"
	case strings.HasPrefix(it.Manager, "network:router"), it.Manager == "network:floatingip":
		return "ServicePortInUse"
	case q.isBound(it):
		return "TrunkInUse"
	}
	return ""
}

func (q *osRequest) neutronQuotas() reply {
	quota := func(kind cloud.Kind, name string) map[string]int {
		count, _ := q.usage(kind, q.id)
		return map[string]int{"used": count, "limit": q.cloud.quota(name), "reserved": 0}
	}
	return wrapped("quota", map[string]map[string]int{
		"security_group": quota(cloud.SecurityGroup, "security_groups"),
		"floatingip":     quota(cloud.Address, "floating_ips"),
		"port":           quota(cloud.Port, "ports"),
	})
}
