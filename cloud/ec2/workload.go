package ec2

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"

	"github.com/juju-reaper/reaper/cloud"
)

// workloadKind is how one of the workload's kinds is read and deleted.
type workloadKind struct {
	// list returns those whose id is wanted.
	list func(p *provider, ctx context.Context, wanted func(id string) bool) ([]cloud.Resource, error)
	// complete adds what the listing lacks.
	complete func(p *provider, ctx context.Context, r *cloud.Resource) error
	delete   func(p *provider, ctx context.Context, r cloud.Resource) error
	global   bool
}

func workloadKindOf(kind cloud.Kind) workloadKind {
	return map[cloud.Kind]workloadKind{
		cloud.LoadBalancer:    {(*provider).balancers, (*provider).completeBalancer, (*provider).deleteBalancer, false},
		cloud.TargetGroup:     {(*provider).targetGroups, (*provider).completeTargetGroup, (*provider).deleteTargetGroup, false},
		cloud.InstanceProfile: {(*provider).profiles, (*provider).completeProfile, (*provider).deleteProfile, true},
		cloud.Role:            {(*provider).roles, (*provider).completeRole, (*provider).deleteRole, true},
		cloud.Policy:          {(*provider).policies, (*provider).completePolicy, (*provider).deletePolicy, true},
	}[kind]
}

// checkEndpoint keeps the keys of an emulator or a private cloud from going to AWS itself.
func (p *provider) checkEndpoint(k workloadKind, glance bool) error {
	endpoints := []*string{p.classic.Options().BaseEndpoint, p.network.Options().BaseEndpoint}
	if k.global {
		endpoints = []*string{p.iam.Options().BaseEndpoint}
	} else if glance {
		endpoints = append(endpoints, p.tagging.Options().BaseEndpoint)
	}
	if p.api.Options().BaseEndpoint != nil && slices.Contains(endpoints, nil) {
		return cloud.Errorf(cloud.Failed, "EC2 has an endpoint of its own, and the services beside it have none: set AWS_ENDPOINT_URL, or one for each")
	}
	return nil
}

func (p *provider) ListWorkload(ctx context.Context, kinds []cloud.Kind, glance bool) cloud.Inventory {
	// One glance serves both the balancers and the target groups.
	glanced := slices.IndexFunc(kinds, func(kind cloud.Kind) bool { return kind == cloud.LoadBalancer || kind == cloud.TargetGroup })
	lists, errs := cloud.InParallel(concurrency, kinds, func(kind cloud.Kind) ([]cloud.Resource, error) {
		switch k := workloadKindOf(kind); {
		case k.list == nil, k.global && !p.listsIAM, glance && !k.global && kind != kinds[glanced]:
			return nil, nil
		case p.checkEndpoint(k, glance) != nil:
			return nil, p.checkEndpoint(k, glance)
		case glance && !k.global:
			all, err := p.glanceAtBalancing(ctx)
			return slices.DeleteFunc(all, func(r cloud.Resource) bool { return !slices.Contains(kinds, r.Kind) }), err
		default:
			return k.list(p, ctx, func(string) bool { return true })
		}
	})
	inventory := cloud.Inventory{Scope: p.scope, Resources: slices.Concat(lists...), Unread: map[cloud.Kind]error{}}
	for i := range inventory.Resources {
		inventory.Resources[i].Contents = cloud.Contents{} // a classic balancer lists terminated instances too
	}
	for i, err := range errs {
		if err != nil {
			inventory.Unread[kinds[i]] = err
		}
	}
	return inventory
}

// observeWorkload goes by the listing, because one unknown id in a list of ids
// fails the whole call.
func (p *provider) observeWorkload(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	present, k := map[string]cloud.Resource{}, workloadKindOf(kind)
	if len(ids) == 0 {
		return present, nil
	}
	if err := p.checkEndpoint(k, false); err != nil {
		return nil, err
	}
	listed, err := k.list(p, ctx, func(id string) bool { return slices.Contains(ids, id) })
	if err != nil {
		return nil, err
	}
	whole, errs := cloud.InParallel(concurrency, listed, func(r cloud.Resource) (cloud.Resource, error) {
		err := k.complete(p, ctx, &r)
		if cloud.ClassOf(err) == cloud.NotFound {
			// Only the next listing can tell whether it has gone, or a part of it.
			return r, cloud.Errorf(cloud.Transient, "%s changed while it was read: %v", r.Ref(), err)
		}
		r.Contents.Whole = true
		return r, err
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if err := p.markVacant(ctx, whole); err != nil {
		return nil, err
	}
	for _, r := range whole {
		present[r.ID] = r
	}
	if kind == cloud.LoadBalancer {
		err = p.addLingering(ctx, ids, present)
	}
	return present, err
}

// markVacant finds the members that are terminated: a classic balancer keeps them.
func (p *provider) markVacant(ctx context.Context, resources []cloud.Resource) error {
	var ids []string
	for _, r := range resources {
		for _, member := range r.Contents.Members {
			if member.Ref.Kind == cloud.Instance {
				ids = append(ids, member.Ref.ID)
			}
		}
	}
	live, err := p.Observe(ctx, cloud.Instance, ids)
	for _, r := range resources {
		for i, member := range r.Contents.Members {
			if _, exists := live[member.Ref.ID]; member.Ref.Kind == cloud.Instance && !exists {
				r.Contents.Members[i] = cloud.Member{Vacant: true}
			}
		}
	}
	return err
}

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
