package sim

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// A profile Uses its role, and a role its policies. A policy's Members are users, and a
// role's are its inline policies. The Description of a role or a profile is its path.
var iamActions = map[string]ec2Action{
	"ListInstanceProfiles":     {cloud.InstanceProfile, "", reads, listAll("InstanceProfiles", "Marker", (*ec2Request).listIdentity)},
	"ListRoles":                {cloud.Role, "", reads, listAll("Roles", "Marker", (*ec2Request).listIdentity)},
	"ListPolicies":             {cloud.Policy, "", reads, listAll("Policies", "Marker", (*ec2Request).listIdentity)},
	"GetInstanceProfile":       {cloud.InstanceProfile, "InstanceProfileName", reads, onNamed((*ec2Request).getIdentity)},
	"GetRole":                  {cloud.Role, "RoleName", reads, onNamed((*ec2Request).getIdentity)},
	"GetPolicy":                {cloud.Policy, "PolicyArn", reads, onNamed((*ec2Request).getIdentity)},
	"ListEntitiesForPolicy":    {cloud.Policy, "PolicyArn", reads, onNamed((*ec2Request).listEntities)},
	"ListAttachedRolePolicies": {cloud.Role, "RoleName", reads, onNamed((*ec2Request).listAttached)},
	"ListRolePolicies":         {cloud.Role, "RoleName", reads, onNamed((*ec2Request).listInline)},
	"ListPolicyVersions":       {cloud.Policy, "PolicyArn", reads, onNamed((*ec2Request).listVersions)},

	"RemoveRoleFromInstanceProfile": {cloud.InstanceProfile, "InstanceProfileName", otherChanges, onNamed(stopUsing("RoleName"))},
	"DetachRolePolicy":              {cloud.Role, "RoleName", otherChanges, onNamed(stopUsing("PolicyArn"))},
	"DeleteInstanceProfile":         {cloud.InstanceProfile, "InstanceProfileName", otherChanges, onNamed((*ec2Request).deleteIdentity)},
	"DeleteRolePolicy":              {cloud.Role, "RoleName", otherChanges, onNamed((*ec2Request).deleteInline)},
	"DeleteRole":                    {cloud.Role, "RoleName", otherChanges, onNamed((*ec2Request).deleteIdentity)},
	"DeletePolicy":                  {cloud.Policy, "PolicyArn", otherChanges, onNamed((*ec2Request).deleteIdentity)},
}

// identity is a profile, role, policy or user.
type identity struct {
	Profile   string     `xml:"InstanceProfileName,omitempty"`
	Role      string     `xml:"RoleName,omitempty"`
	Policy    string     `xml:"PolicyName,omitempty"`
	User      string     `xml:"UserName,omitempty"`
	Path      string     `xml:"Path,omitempty"`
	ARN       string     `xml:"Arn,omitempty"`
	PolicyARN string     `xml:"PolicyArn,omitempty"`
	Created   string     `xml:"CreateDate,omitempty"`
	Roles     []identity `xml:"Roles>member"`
	Tags      []keyValue `xml:"Tags>member"`
}

// listIdentity leaves out the tags, as IAM's listings do.
func (q *ec2Request) listIdentity(it *item) []identity {
	shown := identity{Path: cmp.Or(it.Description, "/"), Created: q.opts.isoTime(it.Created)}
	switch it.Kind {
	case cloud.InstanceProfile:
		shown.Profile = it.Name
		for _, role := range it.Linked(cloud.Uses) {
			shown.Roles = append(shown.Roles, identity{Role: role.ID})
		}
	case cloud.Role:
		shown.Role = it.Name
	default:
		shown.Policy, shown.ARN = it.Name, it.ID
	}
	return []identity{shown}
}

func (q *ec2Request) getIdentity(it *item) reply {
	shown := q.listIdentity(it)[0]
	shown.Tags = keyValues(it)
	return q.result(element(q.action[len("Get"):], shown))
}

func (q *ec2Request) listEntities(policy *item) reply {
	var roles, users []identity
	for _, role := range q.holding(policy, cloud.Role, cloud.Uses) {
		roles = append(roles, identity{Role: role.Name})
	}
	for _, member := range policy.Contents.Members {
		users = append(users, identity{User: member.Name})
	}
	return q.result(element("PolicyRoles", memberSet[identity]{roles}), element("PolicyUsers", memberSet[identity]{users}))
}

func (q *ec2Request) listAttached(role *item) reply {
	var policies []identity
	for _, policy := range role.Linked(cloud.Uses) {
		policies = append(policies, identity{PolicyARN: policy.ID})
	}
	return q.result(element("AttachedPolicies", memberSet[identity]{policies}))
}

func (q *ec2Request) listInline(role *item) reply {
	var names []string
	for _, policy := range role.Contents.Members {
		names = append(names, policy.Name)
	}
	return q.result(element("PolicyNames", memberSet[string]{names}))
}

func (q *ec2Request) deleteInline(role *item) reply {
	role.Contents.Members = slices.DeleteFunc(role.Contents.Members, func(policy cloud.Member) bool { return policy.Name == q.form.Get("PolicyName") })
	q.changed(role, Detached)
	return q.result()
}

func (q *ec2Request) listVersions(*item) reply {
	return q.result([]byte("<Versions><member><VersionId>v1</VersionId><IsDefaultVersion>true</IsDefaultVersion></member></Versions>"))
}

func stopUsing(parameter string) func(*ec2Request, *item) reply {
	return func(q *ec2Request, it *item) reply {
		q.dropLinks(it, func(link cloud.Link) bool { return link.To.ID == q.form.Get(parameter) })
		q.changed(it, Detached)
		return q.result()
	}
}

// deleteIdentity does not ask whether an instance uses a profile, nor does IAM.
func (q *ec2Request) deleteIdentity(it *item) reply {
	if len(it.Links)+len(it.Contents.Members) > 0 || q.held(it, cloud.InstanceProfile, cloud.Uses) || q.held(it, cloud.Role, cloud.Uses) {
		return q.refuse("DeleteConflict", "Cannot delete entity, must detach or remove what it is tied to first.")
	}
	q.acceptDelete(it)
	return q.result()
}
