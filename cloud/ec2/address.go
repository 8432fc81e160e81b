package ec2

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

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
