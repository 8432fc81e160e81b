package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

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
