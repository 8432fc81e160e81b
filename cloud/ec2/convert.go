package ec2

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

// newResource fills in what all kinds have in common.
func newResource(kind cloud.Kind, id *string, tags []types.Tag, status string) cloud.Resource {
	r := cloud.Resource{Kind: kind, ID: aws.ToString(id), Status: status, State: cloud.Ready, Lock: cloud.Unlocked, Tags: make(map[string]string, len(tags))}
	for _, tag := range tags {
		r.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	r.Name = r.Tags["Name"]
	return r
}

func convertAll[T any](listed []T, convert func(T) cloud.Resource) []cloud.Resource {
	entries := make([]cloud.Resource, len(listed))
	for i, one := range listed {
		entries[i] = convert(one)
	}
	return entries
}

func link(how cloud.LinkType, kind cloud.Kind, id *string) cloud.Link {
	return cloud.Link{Type: how, To: cloud.Ref{Kind: kind, ID: aws.ToString(id)}}
}

func attachment(instanceID *string, deleteOnTermination *bool, id string) cloud.Link {
	l := link(cloud.AttachedTo, cloud.Instance, instanceID)
	if aws.ToBool(deleteOnTermination) {
		l.Type = cloud.DiesWith
	}
	l.ID = id
	return l
}

func memberships(groups []types.GroupIdentifier) []cloud.Link {
	var links []cloud.Link
	for _, group := range groups {
		links = append(links, link(cloud.MemberOf, cloud.SecurityGroup, group.GroupId))
	}
	return links
}

const unnamedService = "an AWS service"

// operator names the service that runs a resource, if one does.
func operator(o *types.OperatorResponse) string {
	if o == nil || !aws.ToBool(o.Managed) {
		return ""
	}
	return cmp.Or(aws.ToString(o.Principal), unnamedService)
}

// otherOwner names the owner of a resource, unless that is this account.
func (p *provider) otherOwner(owner *string) string {
	if id := aws.ToString(owner); id != "" && id != p.scope.Account {
		return "account " + id
	}
	return ""
}
