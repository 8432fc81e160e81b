package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/juju-reaper/reaper/cloud"
)

func (p *provider) targetGroups(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	groups, err := p.untaggedTargetGroups(ctx)
	if err != nil {
		return nil, err
	}
	return withTags(ctx, groups, wanted, p.networkTags)
}

func (p *provider) untaggedTargetGroups(ctx context.Context) ([]cloud.Resource, error) {
	return allPages(func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, describeTargetGroups, p.network.DescribeTargetGroups,
			&elbv2.DescribeTargetGroupsInput{Marker: marker, PageSize: aws.Int32(balancersPerPage)})
		if err != nil {
			return nil, nil, err
		}
		for _, group := range out.TargetGroups {
			r := cloud.Resource{Kind: cloud.TargetGroup, ID: aws.ToString(group.TargetGroupArn), Name: aws.ToString(group.TargetGroupName),
				State: cloud.Ready, Lock: cloud.Unlocked}
			for _, arn := range group.LoadBalancerArns {
				r.Links = append(r.Links, link(cloud.PartOf, cloud.LoadBalancer, &arn))
			}
			found = append(found, r)
		}
		return found, out.NextMarker, nil
	})
}

func (p *provider) completeTargetGroup(ctx context.Context, r *cloud.Resource) error {
	out, err := call(ctx, p.session, describeTargetHealth, p.network.DescribeTargetHealth, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &r.ID})
	if err != nil {
		return err
	}
	for _, health := range out.TargetHealthDescriptions {
		if health.Target != nil {
			r.Contents.Members = append(r.Contents.Members, targetOf(health.Target.Id))
		}
	}
	return nil
}

func (p *provider) deleteTargetGroup(ctx context.Context, r cloud.Resource) error {
	return perform(ctx, p.session, deleteTargetGroup, p.network.DeleteTargetGroup, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &r.ID})
}
