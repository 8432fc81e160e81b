package cloudtest

import (
	"cmp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Resources leaves out the tags of a workload's kinds.
func (m *motoLab) Resources() (all []cloud.Resource) {
	m.t.Helper()
	// add takes the elements of an item that hold its id and, unless a tag does, its name.
	add := func(kind cloud.Kind, items []motoNode, id, name string) {
		for _, item := range items {
			r := cloud.Resource{Kind: kind, ID: item.text(id), Status: cmp.Or(item.text("instanceState>name"), item.text("status")), Tags: map[string]string{}}
			for _, tag := range item.all("tagSet>item") {
				r.Tags[tag.text("key")] = tag.text("value")
			}
			if r.Name = cmp.Or(r.Tags["Name"], item.text("publicIp")); name != "" {
				r.Name = item.text(name)
			}
			if r.Status != "terminated" {
				all = append(all, r)
			}
		}
	}
	add(cloud.Instance, m.send("DescribeInstances").all("reservationSet>item>instancesSet>item"), "instanceId", "")
	add(cloud.Volume, m.send("DescribeVolumes").all("volumeSet>item"), "volumeId", "")
	add(cloud.Port, m.send("DescribeNetworkInterfaces").all("networkInterfaceSet>item"), "networkInterfaceId", "")
	add(cloud.SecurityGroup, m.send("DescribeSecurityGroups").all("securityGroupInfo>item"), "groupId", "groupName")
	add(cloud.Address, m.send("DescribeAddresses").all("addressesSet>item"), "allocationId", "")
	// Without the filter come the snapshots of moto's built-in images.
	add(cloud.Snapshot, m.send("DescribeSnapshots", "Filter.1.Name", "owner-id", "Filter.1.Value.1", m.account).all("snapshotSet>item"), "snapshotId", "")

	members := func(action, set string, params ...string) []motoNode {
		_, name, _ := strings.Cut(action, ":")
		return m.send(action, params...).all(name + "Result>" + set + ">member")
	}
	add(cloud.LoadBalancer, members("elb:DescribeLoadBalancers", "LoadBalancerDescriptions"), "LoadBalancerName", "LoadBalancerName")
	add(cloud.LoadBalancer, members("elbv2:DescribeLoadBalancers", "LoadBalancers"), "LoadBalancerArn", "LoadBalancerName")
	add(cloud.TargetGroup, members("elbv2:DescribeTargetGroups", "TargetGroups"), "TargetGroupArn", "TargetGroupName")
	add(cloud.InstanceProfile, members("iam:ListInstanceProfiles", "InstanceProfiles"), "InstanceProfileName", "InstanceProfileName")
	add(cloud.Role, members("iam:ListRoles", "Roles"), "RoleName", "RoleName")
	add(cloud.Policy, members("iam:ListPolicies", "Policies", "Scope", "Local"), "Arn", "PolicyName")
	return all
}

func (m *motoLab) Remove(ref cloud.Ref) {
	m.t.Helper()
	switch ref.Kind {
	case cloud.Instance:
		m.send("ModifyInstanceAttribute", "InstanceId", ref.ID, "DisableApiTermination.Value", "false")
		m.send("TerminateInstances", "InstanceId.1", ref.ID)
	case cloud.Volume:
		for _, attached := range m.send("DescribeVolumes", "VolumeId.1", ref.ID).all("volumeSet>item>attachmentSet>item") {
			m.send("DetachVolume", "VolumeId", ref.ID, "InstanceId", attached.text("instanceId"), "Device", motoDevice(ref.ID))
		}
		m.send("DeleteVolume", "VolumeId", ref.ID)
	case cloud.Port:
		m.send("DeleteNetworkInterface", "NetworkInterfaceId", ref.ID)
	case cloud.SecurityGroup:
		m.send("DeleteSecurityGroup", "GroupId", ref.ID)
	case cloud.Address:
		m.send("ReleaseAddress", "AllocationId", ref.ID)
	case cloud.Snapshot:
		m.send("DeleteSnapshot", "SnapshotId", ref.ID)
	default:
		m.t.Fatalf("EC2 has no %s", ref.Kind)
	}
}
