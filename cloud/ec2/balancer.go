package ec2

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	balancersPerPage   = 400
	tagsPerCall        = 20
	deletionProtection = "deletion_protection.enabled"
)

// isClassic goes by the id, which is a classic balancer's name and any other's ARN.
func isClassic(id string) bool { return !strings.HasPrefix(id, "arn:") }

// balancerOfPort reads the description that a balancer gives its interfaces.
func (p *provider) balancerOfPort(description string) (id string, ok bool) {
	name, ok := strings.CutPrefix(description, "ELB ")
	if !strings.Contains(name, "/") {
		return name, ok
	}
	partition := "aws"
	if strings.HasPrefix(p.region, "cn-") {
		partition = "aws-cn"
	} else if strings.HasPrefix(p.region, "us-gov-") {
		partition = "aws-us-gov"
	}
	return fmt.Sprintf("arn:%s:elasticloadbalancing:%s:%s:loadbalancer/%s", partition, p.region, p.scope.Account, name), ok
}

// addLingering counts a deleted balancer as Deleting for as long as its
// interfaces last: they hold its groups and addresses, for some minutes.
func (p *provider) addLingering(ctx context.Context, ids []string, present map[string]cloud.Resource) error {
	var descriptions []string
	for _, id := range ids {
		if _, exists := present[id]; !exists {
			descriptions = append(descriptions, "ELB "+id[strings.Index(id, "/")+1:])
		}
	}
	for batch := range slices.Chunk(descriptions, maxFilterValues) {
		ports, err := p.list(ctx, kinds[cloud.Port], filter("description", batch...))
		if err != nil {
			return err
		}
		for _, port := range ports {
			for _, ref := range port.Linked(cloud.PartOf) {
				if _, exists := present[ref.ID]; !exists && slices.Contains(ids, ref.ID) {
					present[ref.ID] = cloud.Resource{Kind: ref.Kind, ID: ref.ID, State: cloud.Deleting, Lock: cloud.Unlocked, Status: "its interfaces are still being deleted"}
				}
			}
		}
	}
	return nil
}

func (p *provider) balancers(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	classic, err := p.classicBalancers(ctx)
	if err != nil {
		return nil, err
	}
	if classic, err = withTags(ctx, classic, wanted, p.classicTags); err != nil {
		return nil, err
	}
	network, err := p.networkBalancers(ctx)
	if err != nil {
		return nil, err
	}
	network, err = withTags(ctx, network, wanted, p.networkTags)
	return append(classic, network...), err
}

func (p *provider) classicBalancers(ctx context.Context) ([]cloud.Resource, error) {
	return allPages(func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.classic.DescribeLoadBalancers,
			&elb.DescribeLoadBalancersInput{Marker: marker, PageSize: aws.Int32(balancersPerPage)})
		for _, b := range out.LoadBalancerDescriptions {
			name := aws.ToString(b.LoadBalancerName)
			r := cloud.Resource{Kind: cloud.LoadBalancer, ID: name, Name: name, State: cloud.Ready, Lock: cloud.Unlocked,
				Created: aws.ToTime(b.CreatedTime), Links: inGroups(b.SecurityGroups)}
			for _, instance := range b.Instances {
				r.Contents.Members = append(r.Contents.Members, targetOf(instance.InstanceId))
			}
			found = append(found, r)
		}
		return found, out.NextMarker, err
	})
}

// networkBalancers includes the other types that the same API lists.
func (p *provider) networkBalancers(ctx context.Context) ([]cloud.Resource, error) {
	return allPages(func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.network.DescribeLoadBalancers,
			&elbv2.DescribeLoadBalancersInput{Marker: marker, PageSize: aws.Int32(balancersPerPage)})
		for _, b := range out.LoadBalancers {
			found = append(found, convertBalancer(b))
		}
		return found, out.NextMarker, err
	})
}

func convertBalancer(b types.LoadBalancer) cloud.Resource {
	r := cloud.Resource{
		Kind: cloud.LoadBalancer, ID: aws.ToString(b.LoadBalancerArn), Name: aws.ToString(b.LoadBalancerName),
		Created: aws.ToTime(b.CreatedTime), Links: inGroups(b.SecurityGroups), State: cloud.Ready, Lock: cloud.LockUnread,
	}
	if b.State != nil {
		r.Status = string(b.State.Code)
	}
	for _, zone := range b.AvailabilityZones {
		for _, address := range zone.LoadBalancerAddresses {
			if aws.ToString(address.AllocationId) != "" {
				r.Links = append(r.Links, link(cloud.ListensOn, cloud.Address, address.AllocationId))
			}
		}
	}
	return r
}

func inGroups(ids []string) []cloud.Link {
	var links []cloud.Link
	for _, id := range ids {
		links = append(links, link(cloud.MemberOf, cloud.SecurityGroup, &id))
	}
	return links
}

// targetOf takes the id of a target, which may also be an address or an ARN.
func targetOf(id *string) cloud.Member {
	if strings.HasPrefix(aws.ToString(id), "i-") {
		return cloud.Member{Ref: cloud.Ref{Kind: cloud.Instance, ID: *id}}
	}
	return cloud.Member{Address: aws.ToString(id)}
}

// tagSets holds the tags of resources by their ids.
type tagSets map[string]map[string]string

// withTags keeps the wanted resources, and gives them the tags that no listing has.
func withTags(ctx context.Context, all []cloud.Resource, wanted func(string) bool,
	read func(context.Context, []string) (tagSets, error),
) ([]cloud.Resource, error) {
	var tagged []cloud.Resource
	all = slices.DeleteFunc(all, func(r cloud.Resource) bool { return !wanted(r.ID) })
	for batches := slices.Collect(slices.Chunk(all, tagsPerCall)); len(batches) > 0; batches = batches[1:] {
		batch := batches[0]
		var ids []string
		for _, r := range batch {
			ids = append(ids, r.ID)
		}
		sets, err := read(ctx, ids)
		switch {
		case cloud.ClassOf(err) == cloud.NotFound: // one that has just gone fails the whole call
			if len(batch) > 1 {
				batches = append(batches, batch[:len(batch)/2], batch[len(batch)/2:])
			}
			continue
		case err != nil:
			return nil, err
		}
		for _, r := range batch {
			if r.Tags = sets[r.ID]; r.Tags == nil {
				return nil, cloud.Errorf(cloud.Transient, "elasticloadbalancing:DescribeTags: the reply leaves out %s", r.Ref())
			}
			tagged = append(tagged, r)
		}
	}
	return tagged, nil
}

func (p *provider) classicTags(ctx context.Context, names []string) (tagSets, error) {
	out, err := call(ctx, p.session, p.classic.DescribeTags, &elb.DescribeTagsInput{LoadBalancerNames: names})
	sets := tagSets{}
	for _, described := range out.TagDescriptions {
		tags := map[string]string{}
		for _, tag := range described.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		sets[aws.ToString(described.LoadBalancerName)] = tags
	}
	return sets, err
}

func (p *provider) networkTags(ctx context.Context, arns []string) (tagSets, error) {
	out, err := call(ctx, p.session, p.network.DescribeTags, &elbv2.DescribeTagsInput{ResourceArns: arns})
	sets := tagSets{}
	for _, described := range out.TagDescriptions {
		tags := map[string]string{}
		for _, tag := range described.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		sets[aws.ToString(described.ResourceArn)] = tags
	}
	return sets, err
}

// completeBalancer has nothing to add to a classic one.
func (p *provider) completeBalancer(ctx context.Context, r *cloud.Resource) error {
	if isClassic(r.ID) {
		return nil
	}
	out, err := call(ctx, p.session, p.network.DescribeLoadBalancerAttributes,
		&elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &r.ID})
	if err != nil {
		return err
	}
	r.Lock = cloud.Unlocked
	for _, attribute := range out.Attributes {
		if aws.ToString(attribute.Key) == deletionProtection && aws.ToString(attribute.Value) != "false" {
			r.Lock = cloud.Locked
		}
	}
	groups, err := p.untaggedTargetGroups(ctx)
	for _, group := range groups {
		if slices.Contains(group.Linked(cloud.PartOf), r.Ref()) {
			if err := p.completeTargetGroup(ctx, &group); err != nil {
				return err
			}
			r.Contents.Members = append(r.Contents.Members, group.Contents.Members...)
		}
	}
	return err
}

// deleteBalancer succeeds for one that does not exist, so only a listing proves it gone.
func (p *provider) deleteBalancer(ctx context.Context, r cloud.Resource) error {
	if isClassic(r.ID) {
		return perform(ctx, p.session, p.classic.DeleteLoadBalancer, &elb.DeleteLoadBalancerInput{LoadBalancerName: &r.ID})
	}
	return perform(ctx, p.session, p.network.DeleteLoadBalancer, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &r.ID})
}

func (p *provider) unlockBalancer(ctx context.Context, arn string) error {
	return perform(ctx, p.session, p.network.ModifyLoadBalancerAttributes, &elbv2.ModifyLoadBalancerAttributesInput{
		LoadBalancerArn: &arn, Attributes: []types.LoadBalancerAttribute{{Key: aws.String(deletionProtection), Value: aws.String("false")}},
	})
}

func (p *provider) targetGroups(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	groups, err := p.untaggedTargetGroups(ctx)
	if err != nil {
		return nil, err
	}
	return withTags(ctx, groups, wanted, p.networkTags)
}

func (p *provider) untaggedTargetGroups(ctx context.Context) ([]cloud.Resource, error) {
	return allPages(func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.network.DescribeTargetGroups,
			&elbv2.DescribeTargetGroupsInput{Marker: marker, PageSize: aws.Int32(balancersPerPage)})
		for _, group := range out.TargetGroups {
			r := cloud.Resource{Kind: cloud.TargetGroup, ID: aws.ToString(group.TargetGroupArn), Name: aws.ToString(group.TargetGroupName),
				State: cloud.Ready, Lock: cloud.Unlocked}
			for _, arn := range group.LoadBalancerArns {
				r.Links = append(r.Links, link(cloud.PartOf, cloud.LoadBalancer, &arn))
			}
			found = append(found, r)
		}
		return found, out.NextMarker, err
	})
}

func (p *provider) completeTargetGroup(ctx context.Context, r *cloud.Resource) error {
	out, err := call(ctx, p.session, p.network.DescribeTargetHealth, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &r.ID})
	for _, health := range out.TargetHealthDescriptions {
		if health.Target != nil {
			r.Contents.Members = append(r.Contents.Members, targetOf(health.Target.Id))
		}
	}
	return err
}

func (p *provider) deleteTargetGroup(ctx context.Context, r cloud.Resource) error {
	return perform(ctx, p.session, p.network.DeleteTargetGroup, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &r.ID})
}
