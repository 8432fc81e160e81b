package ec2

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/juju-reaper/reaper/cloud"
)

// controllerPath starts the path of the role and the profile that Juju makes for a controller.
// A role's or a profile's path is given as its Description.
const controllerPath = "/juju/controller/"

// usesProfile takes the ARN that an instance gives. A profile's id is its name.
func usesProfile(arn *string) cloud.Link {
	path := aws.ToString(arn)
	return link(cloud.Uses, cloud.InstanceProfile, new(path[strings.LastIndex(path, "/")+1:]))
}

// identityOf leaves out the default path, which tells nothing.
func identityOf(kind cloud.Kind, id, name string, path *string, created *time.Time) cloud.Resource {
	r := cloud.Resource{Kind: kind, ID: id, Name: name, Created: aws.ToTime(created), State: cloud.Ready, Lock: cloud.Unlocked}
	if aws.ToString(path) != "/" {
		r.Description = aws.ToString(path)
	}
	return r
}

func iamTags(tags []types.Tag) map[string]string {
	byKey := map[string]string{}
	for _, tag := range tags {
		byKey[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return byKey
}

// wantedPages is allPages, less the resources that are not wanted.
func wantedPages(wanted func(string) bool, page func(*string) ([]cloud.Resource, *string, error)) ([]cloud.Resource, error) {
	all, err := allPages(page)
	return slices.DeleteFunc(all, func(r cloud.Resource) bool { return !wanted(r.ID) }), err
}

func lacks(a action, what string) error {
	return cloud.Errorf(cloud.Transient, "%s: the reply has no %s", a, what)
}

func (p *provider) profiles(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	return wantedPages(wanted, func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.iam.ListInstanceProfiles,
			&iam.ListInstanceProfilesInput{Marker: marker, MaxItems: aws.Int32(pageSize)})
		for _, profile := range out.InstanceProfiles {
			name := aws.ToString(profile.InstanceProfileName)
			r := identityOf(cloud.InstanceProfile, name, name, profile.Path, profile.CreateDate)
			for _, role := range profile.Roles {
				r.Links = append(r.Links, link(cloud.Uses, cloud.Role, role.RoleName))
			}
			found = append(found, r)
		}
		return found, out.Marker, err
	})
}

func (p *provider) completeProfile(ctx context.Context, r *cloud.Resource) error {
	out, err := call(ctx, p.session, p.iam.GetInstanceProfile, &iam.GetInstanceProfileInput{InstanceProfileName: &r.ID})
	if out.InstanceProfile == nil {
		return cmp.Or(err, lacks("iam:GetInstanceProfile", "profile"))
	}
	r.Tags = iamTags(out.InstanceProfile.Tags)
	return nil
}

// deleteProfile takes out only the roles that r was seen to hold.
func (p *provider) deleteProfile(ctx context.Context, r cloud.Resource) error {
	if err := p.checkProfileUnused(ctx, r.Ref()); err != nil {
		return err
	}
	for _, role := range r.Linked(cloud.Uses) {
		err := perform(ctx, p.session, p.iam.RemoveRoleFromInstanceProfile,
			&iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &r.ID, RoleName: &role.ID})
		if stands(err) {
			return err
		}
	}
	return perform(ctx, p.session, p.iam.DeleteInstanceProfile, &iam.DeleteInstanceProfileInput{InstanceProfileName: &r.ID})
}

// checkProfileUnused looks in every region of the account, whichever the run is about.
// IAM itself lets a profile go from under a running instance.
func (p *provider) checkProfileUnused(ctx context.Context, profile cloud.Ref) error {
	regions, err := p.enabledRegions(ctx)
	if err != nil {
		return err
	}
	_, errs := cloud.InParallel(concurrency, regions, func(region string) (listing, error) {
		scope := p.scope
		scope.Region = region
		instances, err := newProvider(p.config, Options{Log: p.log}, scope).list(ctx, kinds[cloud.Instance], nil)
		if err != nil {
			return nil, fmt.Errorf("an instance in %s may be using it: %w", region, err)
		}
		for _, instance := range instances {
			if slices.Contains(instance.Linked(cloud.Uses), profile) {
				return nil, cloud.Errorf(cloud.Failed, "%s in %s uses it", instance.Ref(), region)
			}
		}
		return instances, nil
	})
	return cmp.Or(errs...)
}

// stands tells a failure from a part that has gone already, which says nothing of the whole.
func stands(err error) bool { return err != nil && cloud.ClassOf(err) != cloud.NotFound }

func (p *provider) roles(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	return wantedPages(wanted, func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.iam.ListRoles, &iam.ListRolesInput{Marker: marker, MaxItems: aws.Int32(pageSize)})
		for _, role := range out.Roles {
			name := aws.ToString(role.RoleName)
			found = append(found, identityOf(cloud.Role, name, name, role.Path, role.CreateDate))
		}
		return found, out.Marker, err
	})
}

func (p *provider) completeRole(ctx context.Context, r *cloud.Resource) error {
	out, err := call(ctx, p.session, p.iam.GetRole, &iam.GetRoleInput{RoleName: &r.ID})
	if out.Role == nil {
		return cmp.Or(err, lacks("iam:GetRole", "role"))
	}
	r.Tags = iamTags(out.Role.Tags)
	return nil
}

func (p *provider) deleteInlinePolicies(ctx context.Context, role string) error {
	names, err := allPages(func(marker *string) ([]string, *string, error) {
		out, err := call(ctx, p.session, p.iam.ListRolePolicies, &iam.ListRolePoliciesInput{RoleName: &role, Marker: marker})
		return out.PolicyNames, out.Marker, err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		err := perform(ctx, p.session, p.iam.DeleteRolePolicy, &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &name})
		if stands(err) {
			return err
		}
	}
	return nil
}

// deleteRole takes inline policies from a controller's role only. The integrator
// writes none, so there one is somebody's own, and IAM refuses the delete.
func (p *provider) deleteRole(ctx context.Context, r cloud.Resource) error {
	if strings.HasPrefix(r.Description, controllerPath) {
		if err := p.deleteInlinePolicies(ctx, r.ID); err != nil {
			return err
		}
	}
	attached, err := allPages(func(marker *string) ([]types.AttachedPolicy, *string, error) {
		out, err := call(ctx, p.session, p.iam.ListAttachedRolePolicies,
			&iam.ListAttachedRolePoliciesInput{RoleName: &r.ID, Marker: marker})
		return out.AttachedPolicies, out.Marker, err
	})
	if err != nil {
		return err
	}
	for _, policy := range attached {
		err := perform(ctx, p.session, p.iam.DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: &r.ID, PolicyArn: policy.PolicyArn})
		if stands(err) {
			return err
		}
	}
	return perform(ctx, p.session, p.iam.DeleteRole, &iam.DeleteRoleInput{RoleName: &r.ID})
}

func (p *provider) policies(ctx context.Context, wanted func(string) bool) ([]cloud.Resource, error) {
	return wantedPages(wanted, func(marker *string) (found []cloud.Resource, _ *string, _ error) {
		out, err := call(ctx, p.session, p.iam.ListPolicies,
			&iam.ListPoliciesInput{Scope: types.PolicyScopeTypeLocal, Marker: marker, MaxItems: aws.Int32(pageSize)})
		for _, policy := range out.Policies {
			found = append(found, identityOf(cloud.Policy, aws.ToString(policy.Arn), aws.ToString(policy.PolicyName), nil, policy.CreateDate))
		}
		return found, out.Marker, err
	})
}

func (p *provider) completePolicy(ctx context.Context, r *cloud.Resource) error {
	out, err := call(ctx, p.session, p.iam.GetPolicy, &iam.GetPolicyInput{PolicyArn: &r.ID})
	if out.Policy == nil {
		return cmp.Or(err, lacks("iam:GetPolicy", "policy"))
	}
	r.Tags = iamTags(out.Policy.Tags)
	r.Contents.Members, err = allPages(func(marker *string) (members []cloud.Member, _ *string, _ error) {
		out, err := call(ctx, p.session, p.iam.ListEntitiesForPolicy, &iam.ListEntitiesForPolicyInput{PolicyArn: &r.ID, Marker: marker})
		for _, role := range out.PolicyRoles {
			members = append(members, cloud.Member{Ref: cloud.Ref{Kind: cloud.Role, ID: aws.ToString(role.RoleName)}})
		}
		for _, user := range out.PolicyUsers {
			members = append(members, cloud.Member{Name: "user " + aws.ToString(user.UserName)})
		}
		for _, group := range out.PolicyGroups {
			members = append(members, cloud.Member{Name: "group " + aws.ToString(group.GroupName)})
		}
		return members, out.Marker, err
	})
	return err
}

// deletePolicy needs no paging: a policy has five versions at most.
func (p *provider) deletePolicy(ctx context.Context, r cloud.Resource) error {
	out, err := call(ctx, p.session, p.iam.ListPolicyVersions, &iam.ListPolicyVersionsInput{PolicyArn: &r.ID})
	if err != nil {
		return err
	}
	for _, version := range out.Versions {
		if version.IsDefaultVersion {
			continue
		}
		err := perform(ctx, p.session, p.iam.DeletePolicyVersion, &iam.DeletePolicyVersionInput{PolicyArn: &r.ID, VersionId: version.VersionId})
		if stands(err) {
			return err
		}
	}
	return perform(ctx, p.session, p.iam.DeletePolicy, &iam.DeletePolicyInput{PolicyArn: &r.ID})
}
