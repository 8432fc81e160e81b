package cloudtest

import (
	"cmp"

	"github.com/juju-reaper/reaper/cloud"
)

// motoItem is a member of any of the listings.
type motoItem struct {
	Instance  string `xml:"instanceId"`
	Volume    string `xml:"volumeId"`
	Port      string `xml:"networkInterfaceId"`
	Group     string `xml:"groupId"`
	Address   string `xml:"allocationId"`
	Snapshot  string `xml:"snapshotId"`
	GroupName string `xml:"groupName"`
	PublicIP  string `xml:"publicIp"`
	Status    string `xml:"status"`
	State     string `xml:"instanceState>name"`
	Tags      []struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	} `xml:"tagSet>item"`
}

type motoListing struct {
	Instances []motoItem `xml:"reservationSet>item>instancesSet>item"`
	Volumes   []motoItem `xml:"volumeSet>item"`
	Ports     []motoItem `xml:"networkInterfaceSet>item"`
	Groups    []motoItem `xml:"securityGroupInfo>item"`
	Addresses []motoItem `xml:"addressesSet>item"`
	Snapshots []motoItem `xml:"snapshotSet>item"`
}

func (item motoItem) resource(kind cloud.Kind, id string) cloud.Resource {
	r := cloud.Resource{Kind: kind, ID: id, Status: cmp.Or(item.State, item.Status), Tags: map[string]string{}}
	for _, tag := range item.Tags {
		r.Tags[tag.Key] = tag.Value
	}
	r.Name = cmp.Or(item.GroupName, r.Tags["Name"], item.PublicIP)
	return r
}

func (m *motoLab) Resources() []cloud.Resource {
	m.t.Helper()
	var all []cloud.Resource
	for _, item := range motoRead[motoListing](m, "DescribeInstances").Instances {
		if item.State != "terminated" {
			all = append(all, item.resource(cloud.Instance, item.Instance))
		}
	}
	for _, item := range motoRead[motoListing](m, "DescribeVolumes").Volumes {
		all = append(all, item.resource(cloud.Volume, item.Volume))
	}
	for _, item := range motoRead[motoListing](m, "DescribeNetworkInterfaces").Ports {
		all = append(all, item.resource(cloud.Port, item.Port))
	}
	for _, item := range motoRead[motoListing](m, "DescribeSecurityGroups").Groups {
		all = append(all, item.resource(cloud.SecurityGroup, item.Group))
	}
	for _, item := range motoRead[motoListing](m, "DescribeAddresses").Addresses {
		all = append(all, item.resource(cloud.Address, item.Address))
	}
	// Without the filter come the snapshots of moto's built-in images.
	for _, item := range motoRead[motoListing](m, "DescribeSnapshots", "Filter.1.Name", "owner-id", "Filter.1.Value.1", m.account).Snapshots {
		all = append(all, item.resource(cloud.Snapshot, item.Snapshot))
	}
	return append(all, m.workloadResources()...)
}

func (m *motoLab) Remove(ref cloud.Ref) {
	m.t.Helper()
	switch ref.Kind {
	case cloud.Instance:
		m.send("ModifyInstanceAttribute", "InstanceId", ref.ID, "DisableApiTermination.Value", "false")
		m.send("TerminateInstances", "InstanceId.1", ref.ID)
	case cloud.Volume:
		for _, attached := range motoRead[struct {
			Items []motoItem `xml:"volumeSet>item>attachmentSet>item"`
		}](m, "DescribeVolumes", "VolumeId.1", ref.ID).Items {
			m.send("DetachVolume", "VolumeId", ref.ID, "InstanceId", attached.Instance, "Device", motoDevice(ref.ID))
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
