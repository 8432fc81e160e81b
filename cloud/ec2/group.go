package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

func (p *provider) groups(ctx context.Context, filters []types.Filter, token *string) ([]entry, *string, error) {
	out, err := call(ctx, p.session, describeSecurityGroups, p.api.DescribeSecurityGroups, &sdk.DescribeSecurityGroupsInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(pageSize),
	})
	if err != nil {
		return nil, nil, err
	}
	return convertAll(out.SecurityGroups, p.convertGroup), out.NextToken, nil
}

func (p *provider) convertGroup(group types.SecurityGroup) entry {
	r := newResource(cloud.SecurityGroup, group.GroupId, group.Tags, "")
	r.Name = aws.ToString(group.GroupName)
	r.Description = aws.ToString(group.Description)
	r.Manager = p.otherOwner(group.OwnerId)
	if r.Manager == "" && r.Name == "default" {
		r.Manager = "EC2 (the default group of a VPC)"
	}
	r.Links = p.ruleLinks(group)
	return entry{Resource: r}
}

func (p *provider) deleteGroup(ctx context.Context, id string, dryRun *bool) error {
	return perform(ctx, p.session, deleteSecurityGroup, p.api.DeleteSecurityGroup,
		&sdk.DeleteSecurityGroupInput{GroupId: &id, DryRun: dryRun})
}
