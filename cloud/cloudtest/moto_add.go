package cloudtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/juju-reaper/reaper/cloud"
)

// motoImage is one of the images that moto comes with.
const motoImage = "ami-12c6146b"

func (m *motoLab) Add(r cloud.Resource) string {
	m.t.Helper()
	if r.Kind.OfWorkload() {
		return m.addWorkload(r)
	}
	switch r.Kind {
	case cloud.Instance:
		return m.addInstance(r)
	case cloud.Volume:
		return m.addVolume(r)
	case cloud.Port:
		return m.addPort(r)
	case cloud.SecurityGroup:
		return m.addGroup(r)
	case cloud.Address:
		return m.addAddress(r)
	case cloud.Snapshot:
		if volumes := r.Linked(cloud.CopyOf, cloud.Pins); len(volumes) == 1 {
			return m.create("CreateSnapshot", motoTags(1, "snapshot", r), "VolumeId", volumes[0].ID).text("snapshotId")
		}
	}
	m.t.Fatalf("moto cannot stage this %s: %+v", r.Kind, r)
	return ""
}

func (m *motoLab) create(action string, tags []string, params ...string) motoNode {
	m.t.Helper()
	return m.send(action, append(params, tags...)...)
}

// motoTags returns the nth tag specification of a creating call.
func motoTags(n int, resourceType string, r cloud.Resource) []string {
	tags := map[string]string{}
	maps.Copy(tags, r.Tags)
	if r.Name != "" {
		tags["Name"] = r.Name
	}
	if len(tags) == 0 {
		return nil
	}
	prefix := fmt.Sprintf("TagSpecification.%d.", n)
	params := []string{prefix + "ResourceType", resourceType}
	for i, key := range slices.Sorted(maps.Keys(tags)) {
		tag := fmt.Sprintf("%sTag.%d.", prefix, i+1)
		params = append(params, tag+"Key", key, tag+"Value", tags[key])
	}
	return params
}

func motoGroups(prefix string, r cloud.Resource) []string {
	var params []string
	for i, group := range r.Linked(cloud.MemberOf) {
		params = append(params, fmt.Sprintf("%sSecurityGroupId.%d", prefix, i+1), group.ID)
	}
	return params
}

func (m *motoLab) addInstance(r cloud.Resource) string {
	m.t.Helper()
	id := m.create("RunInstances",
		slices.Concat(motoTags(1, "instance", r), motoTags(2, "volume", cloud.Resource{Tags: r.Tags}), motoGroups("NetworkInterface.1.", r)),
		"ImageId", motoImage, "MinCount", "1", "MaxCount", "1", "Placement.AvailabilityZone", m.subnet.text("availabilityZone"),
		// moto keeps the primary interface unless it is told what EC2 assumes.
		"NetworkInterface.1.DeviceIndex", "0", "NetworkInterface.1.SubnetId", m.subnet.text("subnetId"), "NetworkInterface.1.DeleteOnTermination", "true",
	).text("instancesSet>item>instanceId")
	for _, volume := range r.Linked(cloud.TakesAlong) {
		m.attachVolume(volume.ID, id, true)
	}
	for _, profile := range r.Linked(cloud.Uses) {
		m.send("AssociateIamInstanceProfile", "InstanceId", id, "IamInstanceProfile.Name", profile.ID)
	}
	if r.Status == "stopped" {
		m.send("StopInstances", "InstanceId.1", id)
	}
	if r.Lock == cloud.Locked {
		m.send("ModifyInstanceAttribute", "InstanceId", id, "DisableApiTermination.Value", "true")
	}
	return id
}

func (m *motoLab) addVolume(r cloud.Resource) string {
	m.t.Helper()
	params := []string{"AvailabilityZone", m.subnet.text("availabilityZone"), "Size", strconv.Itoa(max(r.Size.DiskGiB, 1))}
	if r.CopySign != "" {
		source := m.addVolume(cloud.Resource{Kind: cloud.Volume, Name: "source"})
		params = append(params, "SnapshotId", m.create("CreateSnapshot", nil, "VolumeId", source).text("snapshotId"))
	}
	id := m.create("CreateVolume", motoTags(1, "volume", r), params...).text("volumeId")
	for _, link := range r.Links {
		m.attachVolume(id, link.To.ID, link.Type == cloud.DiesWith)
	}
	return id
}

// motoDevice is a device name that no other volume has. moto takes any.
func motoDevice(volume string) string { return "/dev/" + volume }

func (m *motoLab) attachVolume(volume, instance string, diesWith bool) {
	m.t.Helper()
	device := motoDevice(volume)
	m.send("AttachVolume", "VolumeId", volume, "InstanceId", instance, "Device", device)
	if diesWith {
		m.send("ModifyInstanceAttribute", "InstanceId", instance,
			"BlockDeviceMapping.1.DeviceName", device, "BlockDeviceMapping.1.Ebs.DeleteOnTermination", "true")
	}
}

func (m *motoLab) addPort(r cloud.Resource) string {
	m.t.Helper()
	if len(r.Linked(cloud.DiesWith)) > 0 {
		m.t.Fatal("moto cannot make an interface that is attached later die with its instance")
	}
	id := m.create("CreateNetworkInterface", append(motoTags(1, "network-interface", r), motoGroups("", r)...), "SubnetId", m.subnet.text("subnetId")).text("networkInterface>networkInterfaceId")
	for _, instance := range r.Linked(cloud.AttachedTo, cloud.BoundTo) {
		m.send("AttachNetworkInterface", "NetworkInterfaceId", id, "InstanceId", instance.ID,
			"DeviceIndex", strconv.Itoa(len(m.portsOf(instance.ID))))
	}
	return id
}

func (m *motoLab) portsOf(instance string) []motoNode {
	m.t.Helper()
	return m.send("DescribeInstances", "InstanceId.1", instance).all("reservationSet>item>instancesSet>item>networkInterfaceSet>item")
}

func (m *motoLab) addGroup(r cloud.Resource) string {
	m.t.Helper()
	id := m.create("CreateSecurityGroup", motoTags(1, "security-group", cloud.Resource{Tags: r.Tags}),
		"GroupName", cmp.Or(r.Name, rand.Text()), "GroupDescription", cmp.Or(r.Description, "staged"), "VpcId", m.subnet.text("vpcId")).text("groupId")
	for _, named := range r.Linked(cloud.RuleNames) {
		m.send("AuthorizeSecurityGroupIngress", "GroupId", id, "IpPermissions.1.IpProtocol", "tcp",
			"IpPermissions.1.FromPort", "22", "IpPermissions.1.ToPort", "22", "IpPermissions.1.Groups.1.GroupId", named.ID)
	}
	return id
}

func (m *motoLab) addAddress(r cloud.Resource) string {
	m.t.Helper()
	id := m.create("AllocateAddress", motoTags(1, "elastic-ip", r), "Domain", "vpc").text("allocationId")
	for _, holder := range r.Linked(cloud.AssociatedWith) {
		if holder.Kind == cloud.Instance {
			holder.ID = m.portsOf(holder.ID)[0].text("networkInterfaceId")
		}
		m.send("AssociateAddress", "AllocationId", id, "NetworkInterfaceId", holder.ID)
	}
	return id
}
