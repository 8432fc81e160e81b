package ec2

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"

	"github.com/juju-reaper/reaper/cloud"
)

const taggedPerPage = 100

// glanceAtBalancing finds the tagged balancers and target groups in one
// call, where their own API takes three and one for every twenty.
// A second call tells the groups of classic balancers.
func (p *provider) glanceAtBalancing(ctx context.Context) ([]cloud.Resource, error) {
	tagged, err := p.taggedBalancing(ctx)
	if err != nil || !slices.ContainsFunc(tagged, func(r cloud.Resource) bool { return isClassic(r.ID) }) {
		return tagged, err
	}
	classic, err := p.classicBalancers(ctx)
	var found []cloud.Resource
	for _, r := range tagged {
		if i := slices.IndexFunc(classic, func(b cloud.Resource) bool { return b.ID == r.ID }); i >= 0 {
			r.Created, r.Links = classic[i].Created, classic[i].Links
		} else if isClassic(r.ID) {
			continue
		}
		found = append(found, r)
	}
	return found, err
}

func (p *provider) taggedBalancing(ctx context.Context) ([]cloud.Resource, error) {
	types := []string{"elasticloadbalancing:loadbalancer", "elasticloadbalancing:targetgroup"}
	if p.tagging.Options().BaseEndpoint != nil {
		types = append(types, "elb:loadbalancer") // moto's own word for a classic one, which AWS does not have
	}
	return allPages(func(token *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.tagging.GetResources, &tagging.GetResourcesInput{
			PaginationToken: token, ResourcesPerPage: aws.Int32(taggedPerPage), ResourceTypeFilters: types,
		})
		for _, mapping := range out.ResourceTagMappingList {
			if r, ok := readBalancingARN(aws.ToString(mapping.ResourceARN)); ok {
				for _, tag := range mapping.Tags {
					r.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
				}
				found = append(found, r)
			}
		}
		return found, out.PaginationToken, err
	})
}

// readBalancingARN reads loadbalancer/NAME, loadbalancer/TYPE/NAME/ID and targetgroup/NAME/ID.
func readBalancingARN(text string) (cloud.Resource, bool) {
	parsed, _ := arn.Parse(text) // what is no ARN has no parts
	r := cloud.Resource{Kind: cloud.LoadBalancer, ID: text, State: cloud.Ready, Lock: cloud.Unlocked, Tags: map[string]string{}}
	switch parts := strings.Split(parsed.Resource, "/"); {
	case parts[0] == "loadbalancer" && len(parts) == 2:
		r.ID, r.Name = parts[1], parts[1]
	case parts[0] == "loadbalancer" && len(parts) == 4:
		r.Name, r.Lock = parts[2], cloud.LockUnread
	case parts[0] == "targetgroup" && len(parts) == 3:
		r.Kind, r.Name = cloud.TargetGroup, parts[1]
	}
	return r, r.Name != ""
}
