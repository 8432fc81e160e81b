package ec2

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

var instanceStates = map[types.InstanceStateName]cloud.State{
	types.InstanceStateNamePending:      cloud.Starting,
	types.InstanceStateNameRunning:      cloud.Ready,
	types.InstanceStateNameStopping:     cloud.Down,
	types.InstanceStateNameStopped:      cloud.Down,
	types.InstanceStateNameShuttingDown: cloud.Deleting,
}

func (p *provider) instances(ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error) {
	out, err := call(ctx, p.session, p.api.DescribeInstances, &sdk.DescribeInstancesInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(pageSize), IncludeManagedResources: aws.Bool(true),
	})
	var entries []cloud.Resource
	for _, reservation := range out.Reservations {
		entries = append(entries, convertAll(reservation.Instances, convertInstance)...)
	}
	return entries, out.NextToken, err
}

func convertInstance(instance types.Instance) cloud.Resource {
	var state types.InstanceStateName
	if instance.State != nil {
		state = instance.State.Name
	}
	r := newResource(cloud.Instance, instance.InstanceId, instance.Tags, string(state))
	r.State = instanceStates[state]
	r.Created = firstLaunch(instance)
	if template := r.Tags["aws:ec2launchtemplate:id"]; template != "" {
		r.CopySign = "it was launched from template " + template
	}
	if source := r.Tags["aws:backup:source-resource"]; source != "" {
		r.CopySign = "AWS Backup restored it from " + source
	}
	r.Image = aws.ToString(instance.ImageId)
	r.Lock = cloud.LockUnread
	r.Manager = operator(instance.Operator)
	if cpu := instance.CpuOptions; cpu != nil {
		r.Size.VCPUs = int(aws.ToInt32(cpu.CoreCount) * max(aws.ToInt32(cpu.ThreadsPerCore), 1))
	}
	r.IPs = instanceIPs(instance)
	r.Links = instanceLinks(instance)
	return r
}

// firstLaunch returns when the instance was made. Every start renews LaunchTime,
// but the first interface is attached at the first launch, and can never be detached.
func firstLaunch(instance types.Instance) time.Time {
	launched := aws.ToTime(instance.LaunchTime)
	for _, port := range instance.NetworkInterfaces {
		a := port.Attachment
		if a == nil || aws.ToInt32(a.DeviceIndex) != 0 {
			continue
		}
		if attached := aws.ToTime(a.AttachTime); !attached.IsZero() && attached.Before(launched) {
			return attached
		}
	}
	return launched
}

func instanceIPs(instance types.Instance) []string {
	var ips []string
	add := func(ip *string) {
		if aws.ToString(ip) != "" && !slices.Contains(ips, *ip) {
			ips = append(ips, *ip)
		}
	}
	add(instance.PrivateIpAddress)
	add(instance.PublicIpAddress)
	for _, port := range instance.NetworkInterfaces {
		for _, address := range port.PrivateIpAddresses {
			add(address.PrivateIpAddress)
			if address.Association != nil {
				add(address.Association.PublicIp)
			}
		}
		for _, address := range port.Ipv6Addresses {
			add(address.Ipv6Address)
		}
	}
	return ips
}

func instanceLinks(instance types.Instance) []cloud.Link {
	var links []cloud.Link
	for _, device := range instance.BlockDeviceMappings {
		if device.Ebs != nil && aws.ToBool(device.Ebs.DeleteOnTermination) {
			links = append(links, link(cloud.TakesAlong, cloud.Volume, device.Ebs.VolumeId))
		}
	}
	if instance.IamInstanceProfile != nil {
		links = append(links, usesProfile(instance.IamInstanceProfile.Arn))
	}
	groups := memberships(instance.SecurityGroups)
	for _, port := range instance.NetworkInterfaces {
		if port.Attachment != nil && aws.ToBool(port.Attachment.DeleteOnTermination) {
			links = append(links, link(cloud.TakesAlong, cloud.Port, port.NetworkInterfaceId))
		}
		groups = append(groups, memberships(port.Groups)...)
	}
	for _, group := range groups {
		if !slices.Contains(links, group) {
			links = append(links, group)
		}
	}
	return links
}

func (p *provider) deleteInstance(ctx context.Context, id string, dryRun *bool) error {
	return p.terminate(ctx, &sdk.TerminateInstancesInput{InstanceIds: []string{id}, DryRun: dryRun})
}
