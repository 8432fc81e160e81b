package ec2

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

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
