package ec2

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

func (p *provider) Apply(ctx context.Context, r cloud.Resource, change cloud.Change) error {
	if err := checkChangeable(r); err != nil {
		return err
	}
	switch {
	case change.Op == cloud.Unlock && r.Kind == cloud.Instance:
		return p.unlock(ctx, r.ID)
	case change.Op == cloud.Unlock && r.Kind == cloud.LoadBalancer && !isClassic(r.ID):
		return p.unlockBalancer(ctx, r.ID)
	case change.Op == cloud.SetTags && r.Kind == cloud.Volume, change.Op == cloud.PutTags, change.Op == cloud.RemoveTags:
		return p.retag(ctx, r.ID, change)
	case change.Op == cloud.RevokeRule && r.Kind == cloud.SecurityGroup && change.Arg != "":
		return p.revokeRules(ctx, r.ID, change.Arg)
	case change.Op == cloud.ClearAttachment && r.Kind == cloud.Volume && change.Arg != "":
		return p.clearAttachment(ctx, r.ID, change.Arg)
	}
	return cloud.Errorf(cloud.Failed, "EC2 cannot apply %s to %s", change.Op, r.Ref())
}

func (p *provider) retag(ctx context.Context, id string, change cloud.Change) error {
	if len(change.Tags) == 0 {
		return nil // a call that names no key would remove them all
	}
	var keys, pairs []types.Tag
	for _, key := range slices.Sorted(maps.Keys(change.Tags)) {
		keys = append(keys, types.Tag{Key: &key})
		pairs = append(pairs, types.Tag{Key: &key, Value: aws.String(change.Tags[key])})
	}
	if change.Op == cloud.RemoveTags {
		return perform(ctx, p.session, p.api.DeleteTags, &sdk.DeleteTagsInput{Resources: []string{id}, Tags: keys})
	}
	return perform(ctx, p.session, p.api.CreateTags, &sdk.CreateTagsInput{Resources: []string{id}, Tags: pairs})
}

// clearAttachment looks for itself that the instance is gone: EC2 would tear
// the volume from a running one, and damage its file system.
func (p *provider) clearAttachment(ctx context.Context, volume, instance string) error {
	present, err := p.Observe(ctx, cloud.Instance, []string{instance})
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return cloud.Errorf(cloud.InUse, "volume %s is not detached from instance %s, which still exists", volume, instance)
	}
	err = perform(ctx, p.session, p.api.DetachVolume,
		&sdk.DetachVolumeInput{VolumeId: &volume, InstanceId: &instance, Force: aws.Bool(true)})
	if code := cloud.CodeOf(err); code == "InvalidAttachment.NotFound" || code == "IncorrectState" {
		return nil // it has come free by itself
	}
	return err
}
