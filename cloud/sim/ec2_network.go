package sim

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

type groupRef struct {
	ID   string `xml:"groupId"`
	Name string `xml:"groupName,omitempty"`
}

type ec2Interface struct {
	ID               string         `xml:"networkInterfaceId"`
	Description      string         `xml:"description"`
	Status           string         `xml:"status"`
	OwnerID          string         `xml:"ownerId"`
	Type             string         `xml:"interfaceType"`
	RequesterID      string         `xml:"requesterId,omitempty"`
	RequesterManaged bool           `xml:"requesterManaged"`
	Groups           []groupRef     `xml:"groupSet>item"`
	Attachment       *ec2Attachment `xml:"attachment"`
	Tags             []tag          `xml:"tagSet>item"`
}

func (q *ec2Request) showInterface(it *item) []ec2Interface {
	shown := ec2Interface{
		ID: it.ID, Description: it.Description, Status: it.Status, OwnerID: it.owner, Type: "interface",
		RequesterID: it.Manager, RequesterManaged: it.Manager != "", Groups: q.groupsOf(it), Tags: tagsOf(it),
	}
	if link := it.link(attachmentTypes...); it.attached() {
		shown.Attachment = new(showAttachment(it, link))
		shown.Attachment.ID, shown.Attachment.InstanceOwnerID = link.ID, it.owner
		shown.Attachment.DeviceIndex = new(1)
		if instance := q.live(link.To); it.primary && instance != nil {
			shown.Attachment.DeviceIndex, shown.Attachment.AttachTime = new(0), q.opts.isoTime(instance.Created)
		}
	} else if it.Manager != "" && it.Status == "in-use" {
		shown.Attachment = &ec2Attachment{ID: "ela-attach-" + it.ID, InstanceOwnerID: "amazon-aws", Status: "attached"}
	}
	return []ec2Interface{shown}
}

type ec2Address struct {
	ID             string `xml:"allocationId"`
	PublicIP       string `xml:"publicIp"`
	BorderGroup    string `xml:"networkBorderGroup"`
	AssociationID  string `xml:"associationId,omitempty"`
	InterfaceID    string `xml:"networkInterfaceId,omitempty"`
	ServiceManaged string `xml:"serviceManaged,omitempty"`
	Tags           []tag  `xml:"tagSet>item"`
}

// borderGroup is the region, unless the address is in a zone of its own.
func (q *ec2Request) borderGroup(address *item) string { return cmp.Or(address.quirks.Zone, q.name) }

func (q *ec2Request) showAddress(it *item) []ec2Address {
	link := it.link(cloud.AssociatedWith)
	return []ec2Address{{it.ID, it.ip(), q.borderGroup(it), link.ID, link.To.ID, it.Manager, tagsOf(it)}}
}

type ec2Group struct {
	groupRef
	Description string       `xml:"groupDescription"`
	OwnerID     string       `xml:"ownerId"`
	Ingress     []permission `xml:"ipPermissions>item"`
	Egress      []permission `xml:"ipPermissionsEgress>item"`
	Tags        []tag        `xml:"tagSet>item"`
}

type permission struct {
	Protocol string `xml:"ipProtocol"`
	GroupID  string `xml:"groups>item>groupId"`
	UserID   string `xml:"groups>item>userId"`
}

const allProtocols = "-1"

func (*ec2Request) showGroup(it *item) []ec2Group {
	g := ec2Group{groupRef: groupRef{it.ID, it.Name}, Description: it.Description, OwnerID: it.owner, Tags: tagsOf(it)}
	for _, id := range linkedIDs(it, cloud.RuleNames) {
		g.Ingress = append(g.Ingress, permission{allProtocols, id, it.owner})
	}
	if it.quirks.EgressRules {
		g.Ingress, g.Egress = nil, g.Ingress
	}
	return []ec2Group{g}
}

type ec2Rule struct {
	ID       string `xml:"securityGroupRuleId"`
	GroupID  string `xml:"groupId"`
	IsEgress bool   `xml:"isEgress"`
	Names    string `xml:"referencedGroupInfo>groupId"`
}

func (*ec2Request) showRules(group *item) []ec2Rule {
	var rules []ec2Rule
	for _, link := range group.links(cloud.RuleNames) {
		rules = append(rules, ec2Rule{link.ID, group.ID, group.quirks.EgressRules, link.To.ID})
	}
	return rules
}

// revoke takes rules by id only. One that is unknown fails the whole call.
func (q *ec2Request) revoke(group *item) reply {
	ids, egress := q.list("SecurityGroupRuleId"), q.action == "RevokeSecurityGroupEgress"
	if len(ids) == 0 {
		return q.missing("SecurityGroupRuleId")
	}
	for _, id := range ids {
		listed := slices.ContainsFunc(group.Links, func(link cloud.Link) bool { return link.ID == id })
		if !listed || egress != group.quirks.EgressRules {
			return q.refuse("InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '"+id+"' does not exist")
		}
	}
	q.dropLinks(group, func(link cloud.Link) bool { return slices.Contains(ids, link.ID) })
	q.changed(group, RuleRevoked)
	return q.done()
}
