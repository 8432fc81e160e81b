package ec2

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

// plainInterfaces are the types that users make. Every other is a service's.
var plainInterfaces = []types.NetworkInterfaceType{
	"", types.NetworkInterfaceTypeInterface, types.NetworkInterfaceTypeEfa, types.NetworkInterfaceTypeEfaOnly,
}

func (p *provider) ports(ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error) {
	out, err := call(ctx, p.session, p.api.DescribeNetworkInterfaces, &sdk.DescribeNetworkInterfacesInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(pageSize), IncludeManagedResources: aws.Bool(true),
	})
	return convertAll(out.NetworkInterfaces, p.convertPort), out.NextToken, err
}

func (p *provider) convertPort(port types.NetworkInterface) cloud.Resource {
	r := newResource(cloud.Port, port.NetworkInterfaceId, port.TagSet, string(port.Status))
	r.Description = aws.ToString(port.Description)
	r.Links = memberships(port.Groups)
	if port.Status == types.NetworkInterfaceStatusAttaching || port.Status == types.NetworkInterfaceStatusDetaching {
		r.State = cloud.Busy
	}

	r.Manager = cmp.Or(operator(port.Operator), p.otherOwner(port.OwnerId))
	if !slices.Contains(plainInterfaces, port.InterfaceType) {
		r.Manager = cmp.Or(r.Manager, string(port.InterfaceType))
	}
	if aws.ToBool(port.RequesterManaged) {
		r.Manager = cmp.Or(r.Manager, aws.ToString(port.RequesterId), unnamedService)
	}
	if a := port.Attachment; a != nil && a.Status != types.AttachmentStatusDetached {
		// Another account's instance is never listed, so a link to it would
		// read as a link to one that is gone.
		if holder := p.otherOwner(a.InstanceOwnerId); holder != "" || aws.ToString(a.InstanceId) == "" {
			r.Manager = cmp.Or(r.Manager, holder, unnamedService)
		} else {
			r.Links = append(r.Links, attachment(a.InstanceId, a.DeleteOnTermination, aws.ToString(a.AttachmentId)))
		}
	}
	if id, ok := p.balancerOfPort(r.Description); ok && aws.ToBool(port.RequesterManaged) {
		r.Links = append(r.Links, link(cloud.PartOf, cloud.LoadBalancer, &id))
	}
	if r.Manager != "" && r.Description != "" {
		r.Manager += " (" + r.Description + ")"
	}
	return r
}

func (p *provider) deletePort(ctx context.Context, id string, dryRun *bool) error {
	return perform(ctx, p.session, p.api.DeleteNetworkInterface,
		&sdk.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id, DryRun: dryRun})
}

// addresses takes no token: EC2 does not page them.
func (p *provider) addresses(ctx context.Context, filters []types.Filter, _ *string) ([]cloud.Resource, *string, error) {
	out, err := call(ctx, p.session, p.api.DescribeAddresses, &sdk.DescribeAddressesInput{Filters: filters})
	var entries []cloud.Resource
	for _, address := range out.Addresses {
		// One without an allocation id is of EC2-Classic, which only emulators still have.
		if address.AllocationId != nil {
			p.borderGroups.Store(*address.AllocationId, aws.ToString(address.NetworkBorderGroup))
			entries = append(entries, convertAddress(address))
		}
	}
	return entries, nil, err
}

func convertAddress(address types.Address) cloud.Resource {
	r := newResource(cloud.Address, address.AllocationId, address.Tags, "available")
	r.Name = cmp.Or(r.Name, aws.ToString(address.PublicIp), aws.ToString(address.CarrierIp), aws.ToString(address.CustomerOwnedIp))
	r.Manager = string(address.ServiceManaged)
	association := aws.ToString(address.AssociationId)
	switch {
	case aws.ToString(address.NetworkInterfaceId) != "":
		l := link(cloud.AssociatedWith, cloud.Port, address.NetworkInterfaceId)
		l.ID = association
		r.Status, r.Links = "associated", []cloud.Link{l}
	case association != "":
		// It is in use, and no link can say by what.
		r.Status, r.Manager = "associated", cmp.Or(r.Manager, unnamedService)
	}
	return r
}

func (p *provider) deleteAddress(ctx context.Context, id string, dryRun *bool) error {
	in := &sdk.ReleaseAddressInput{AllocationId: &id, DryRun: dryRun}
	stored, _ := p.borderGroups.Load(id)
	if borderGroup, _ := stored.(string); borderGroup != "" {
		in.NetworkBorderGroup = &borderGroup
	}
	return perform(ctx, p.session, p.api.ReleaseAddress, in)
}
