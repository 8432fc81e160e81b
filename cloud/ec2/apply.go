package ec2

import (
	"cmp"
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

func (p *provider) ReadLocks(ctx context.Context, ids []string, thorough bool) (map[string]cloud.Lock, error) {
	protected, errs := cloud.InParallel(concurrency, ids, func(id string) (bool, error) {
		if set, err := p.isProtected(ctx, id, types.InstanceAttributeNameDisableApiTermination); err != nil || set || !thorough {
			return set, err
		}
		return p.isProtected(ctx, id, types.InstanceAttributeNameDisableApiStop) // which refuses a termination too
	})
	locks := make(map[string]cloud.Lock, len(ids))
	for i, id := range ids {
		if protected[i] {
			locks[id] = cloud.Locked
		} else if errs[i] == nil {
			locks[id] = cloud.Unlocked
		}
	}
	return locks, cmp.Or(errs...)
}

// isProtected reads one of the two protections. An instance that is gone has neither.
func (p *provider) isProtected(ctx context.Context, id string, attribute types.InstanceAttributeName) (bool, error) {
	out, err := call(ctx, p.session, p.api.DescribeInstanceAttribute,
		&sdk.DescribeInstanceAttributeInput{InstanceId: &id, Attribute: attribute})
	if cloud.ClassOf(err) == cloud.NotFound {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	flag := out.DisableApiTermination
	if attribute == types.InstanceAttributeNameDisableApiStop {
		flag = out.DisableApiStop
	}
	if flag == nil {
		return false, cloud.Errorf(cloud.Failed, "ec2:DescribeInstanceAttribute in %s: the reply for %s lacks %s", p.region, id, attribute)
	}
	return aws.ToBool(flag.Value), nil
}

// unlock lifts stop protection too where it is set, since it refuses a
// termination in the same way.
func (p *provider) unlock(ctx context.Context, id string) error {
	off := &types.AttributeBooleanValue{Value: aws.Bool(false)}
	modify := func(in *sdk.ModifyInstanceAttributeInput) error {
		return perform(ctx, p.session, p.api.ModifyInstanceAttribute, in)
	}
	if err := modify(&sdk.ModifyInstanceAttributeInput{InstanceId: &id, DisableApiTermination: off}); err != nil {
		return err
	}
	if set, err := p.isProtected(ctx, id, types.InstanceAttributeNameDisableApiStop); err != nil || !set {
		return err
	}
	return modify(&sdk.ModifyInstanceAttributeInput{InstanceId: &id, DisableApiStop: off})
}
