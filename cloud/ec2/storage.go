package ec2

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	volumePageSize = 500
	// detachPatience is how long EC2 gets to free a dead instance's volume by itself.
	detachPatience = 2 * time.Minute
)

func (p *provider) volumes(ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error) {
	out, err := call(ctx, p.session, p.api.DescribeVolumes, &sdk.DescribeVolumesInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(volumePageSize), IncludeManagedResources: aws.Bool(true),
	})
	return convertAll(out.Volumes, p.convertVolume), out.NextToken, err
}

func (p *provider) convertVolume(volume types.Volume) cloud.Resource {
	r := newResource(cloud.Volume, volume.VolumeId, volume.Tags, string(volume.State))
	r.Created = aws.ToTime(volume.CreateTime)
	r.CopySign = volumeCopySign(volume)
	r.Size.DiskGiB = int(aws.ToInt32(volume.Size))
	r.Manager = cmp.Or(operator(volume.Operator), p.otherOwner(volume.OwnerId))
	for _, a := range volume.Attachments {
		instance := aws.ToString(a.InstanceId)
		switch {
		case a.State == types.VolumeAttachmentStateDetached:
		case instance == "":
			r.Manager = cmp.Or(r.Manager, aws.ToString(a.InstanceOwningService), aws.ToString(a.AssociatedResource), unnamedService)
		default:
			// A volume's attachment has no id but that of its instance.
			r.Links = append(r.Links, attachment(a.InstanceId, a.DeleteOnTermination, instance))
			r.DataDisk = !cloud.RootDevice.MatchString(aws.ToString(a.Device))
			r.Remedies = append(r.Remedies, p.forcedDetach(r.ID, instance))
			if a.State != types.VolumeAttachmentStateAttached {
				r.State = cloud.Busy
			}
		}
	}
	switch volume.State {
	case types.VolumeStateAvailable, types.VolumeStateInUse, types.VolumeStateError: // its links say what it waits for
	case types.VolumeStateCreating:
		r.State = cloud.Busy
	case types.VolumeStateDeleting:
		r.State, r.Remedies = cloud.Deleting, nil
	default:
		r.State = cloud.UnknownState
	}
	return r
}

// volumeCopySign says what the volume was made from. Every root disk has a sign
// too, since an image is made of snapshots.
func volumeCopySign(volume types.Volume) string {
	if source := aws.ToString(volume.SourceVolumeId); source != "" {
		return "it was cloned from volume " + source
	}
	if snapshot := aws.ToString(volume.SnapshotId); snapshot != "" {
		return "it was made from snapshot " + snapshot
	}
	return ""
}

func (p *provider) forcedDetach(volume, instance string) cloud.Remedy {
	return cloud.Remedy{
		Change:  cloud.Change{Op: cloud.ClearAttachment, Arg: instance},
		After:   detachPatience,
		Command: p.awsCommand("detach-volume", "--force", "--volume-id", volume, "--instance-id", instance),
	}
}

func (p *provider) deleteVolume(ctx context.Context, id string, dryRun *bool) error {
	return perform(ctx, p.session, p.api.DeleteVolume, &sdk.DeleteVolumeInput{VolumeId: &id, DryRun: dryRun})
}

// noVolume is the source that EC2 gives for a copy of another snapshot.
const noVolume = "vol-ffffffff"

func (p *provider) snapshots(ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error) {
	if len(filters) == 0 {
		// An endpoint that ignores OwnerIds would send every public snapshot.
		filters = []types.Filter{{Name: aws.String("owner-id"), Values: []string{p.scope.Account}}}
	}
	out, err := call(ctx, p.session, p.api.DescribeSnapshots, &sdk.DescribeSnapshotsInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(pageSize), OwnerIds: []string{"self"},
	})
	var entries []cloud.Resource
	for _, snapshot := range out.Snapshots {
		if p.otherOwner(snapshot.OwnerId) == "" {
			entries = append(entries, convertSnapshot(snapshot))
		}
	}
	return entries, out.NextToken, err
}

func convertSnapshot(snapshot types.Snapshot) cloud.Resource {
	r := newResource(cloud.Snapshot, snapshot.SnapshotId, snapshot.Tags, string(snapshot.State))
	r.Description = aws.ToString(snapshot.Description)
	r.Created = aws.ToTime(snapshot.StartTime)
	if volume := aws.ToString(snapshot.VolumeId); volume != "" && volume != noVolume {
		r.Links = []cloud.Link{link(cloud.CopyOf, cloud.Volume, snapshot.VolumeId)}
	}
	// Backup services copy the volume's tags, so their snapshots look like its owner's.
	if _, ok := r.Tags["aws:backup:source-resource"]; ok {
		r.Manager = "AWS Backup"
	} else if _, ok := r.Tags["aws:dlm:lifecycle-policy-id"]; ok {
		r.Manager = "Amazon Data Lifecycle Manager"
	}
	return r
}

func (p *provider) deleteSnapshot(ctx context.Context, id string, dryRun *bool) error {
	return perform(ctx, p.session, p.api.DeleteSnapshot, &sdk.DeleteSnapshotInput{SnapshotId: &id, DryRun: dryRun})
}
