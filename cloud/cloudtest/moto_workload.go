package cloudtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// motoAPIs holds the service and version for the prefix of an action.
var motoAPIs = map[string][2]string{
	"elb": {"elasticloadbalancing", "2012-06-01"}, "elbv2": {"elasticloadbalancing", "2015-12-01"}, "iam": {"iam", "2010-05-08"},
}

const motoPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`

// addWorkload takes the Description for a policy's document, and for the path of a role or a profile.
func (m *motoLab) addWorkload(r cloud.Resource) string {
	m.t.Helper()
	create := func(action string, params ...string) motoNode {
		for i, key := range slices.Sorted(maps.Keys(r.Tags)) {
			params = append(params, fmt.Sprintf("Tags.member.%d.Key", i+1), key, fmt.Sprintf("Tags.member.%d.Value", i+1), r.Tags[key])
		}
		for i, group := range r.Linked(cloud.MemberOf) {
			params = append(params, fmt.Sprintf("SecurityGroups.member.%d", i+1), group.ID)
		}
		return m.send(action, params...)
	}
	id := r.Name
	switch {
	case r.Kind == cloud.LoadBalancer && r.Description == sim.NetworkBalancer:
		id = create("elbv2:CreateLoadBalancer", "Name", r.Name, "Type", "network", "Subnets.member.1", m.subnet.text("subnetId")).
			text("CreateLoadBalancerResult>LoadBalancers>member>LoadBalancerArn")
		if r.Lock == cloud.Locked {
			m.send("elbv2:ModifyLoadBalancerAttributes", "LoadBalancerArn", id,
				"Attributes.member.1.Key", "deletion_protection.enabled", "Attributes.member.1.Value", "true")
		}
	case r.Kind == cloud.LoadBalancer:
		create("elb:CreateLoadBalancer", "LoadBalancerName", id, "Subnets.member.1", m.subnet.text("subnetId"), "Listeners.member.1.Protocol", "TCP",
			"Listeners.member.1.LoadBalancerPort", "80", "Listeners.member.1.InstancePort", "30080")
		for _, member := range r.Contents.Members {
			m.send("elb:RegisterInstancesWithLoadBalancer", "LoadBalancerName", id, "Instances.member.1.InstanceId", member.Ref.ID)
		}
	case r.Kind == cloud.TargetGroup:
		id = create("elbv2:CreateTargetGroup", "Name", r.Name, "Protocol", "TCP", "Port", "30080", "VpcId", m.subnet.text("vpcId")).
			text("CreateTargetGroupResult>TargetGroups>member>TargetGroupArn")
		for _, member := range r.Contents.Members {
			m.send("elbv2:RegisterTargets", "TargetGroupArn", id, "Targets.member.1.Id", member.Ref.ID)
		}
		for _, balancer := range r.Linked(cloud.PartOf) {
			m.send("elbv2:CreateListener", "LoadBalancerArn", balancer.ID, "Protocol", "TCP", "Port", "80",
				"DefaultActions.member.1.Type", "forward", "DefaultActions.member.1.TargetGroupArn", id)
		}
	case r.Kind == cloud.Policy:
		id = create("iam:CreatePolicy", "PolicyName", r.Name, "PolicyDocument", cmp.Or(r.Description, motoPolicy)).text("CreatePolicyResult>Policy>Arn")
		m.send("iam:CreatePolicyVersion", "PolicyArn", id, "PolicyDocument", motoPolicy, "SetAsDefault", "true")
		for _, user := range r.Contents.Members {
			m.send("iam:CreateUser", "UserName", user.Name)
			m.send("iam:AttachUserPolicy", "UserName", user.Name, "PolicyArn", id)
		}
	case r.Kind == cloud.Role:
		create("iam:CreateRole", "RoleName", id, "Path", cmp.Or(r.Description, "/"),
			"AssumeRolePolicyDocument", strings.Replace(motoPolicy, "s3:GetObject", "sts:AssumeRole", 1))
		for _, inline := range r.Contents.Members {
			m.send("iam:PutRolePolicy", "RoleName", id, "PolicyName", inline.Name, "PolicyDocument", motoPolicy)
		}
		for _, policy := range r.Linked(cloud.Uses) {
			m.send("iam:AttachRolePolicy", "RoleName", id, "PolicyArn", policy.ID)
		}
	default:
		create("iam:CreateInstanceProfile", "InstanceProfileName", id, "Path", cmp.Or(r.Description, "/"))
		for _, role := range r.Linked(cloud.Uses) {
			m.send("iam:AddRoleToInstanceProfile", "InstanceProfileName", id, "RoleName", role.ID)
		}
	}
	return id
}
