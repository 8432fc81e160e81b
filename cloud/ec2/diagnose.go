package ec2

import (
	"context"

	"github.com/juju-reaper/reaper/cloud"
)

// nobody ends an id that nothing has, so that a dry run is harmless even where
// an emulator ignores the flag.
const nobody = "00000000000000000"

func (p *provider) Diagnose(ctx context.Context) cloud.Diagnosis {
	var diagnosis cloud.Diagnosis
	if keys, err := p.retrieve(ctx); err == nil {
		diagnosis.Source = describeSource(keys.Source, p.profile)
	}
	diagnosis.Permissions, _ = cloud.InParallel(concurrency, offeredKinds(), func(kind cloud.Kind) (cloud.Permission, error) {
		return p.dryRun(ctx, kind), nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	diagnosis.Clock = p.clock
	return diagnosis
}

func (p *provider) dryRun(ctx context.Context, kind cloud.Kind) cloud.Permission {
	k := kinds[kind]
	err := k.delete(p, ctx, k.idPrefix+nobody, new(true))
	permission := cloud.Permission{Kind: kind, Detail: "a dry run of " + k.deleteAction.name}
	switch code := cloud.CodeOf(err); {
	case code == "DryRunOperation":
		permission.Known, permission.Allowed = true, true
		permission.Detail += " is allowed"
	case classes[code] == cloud.Forbidden:
		permission.Known = true
		permission.Detail += " is denied: grant that IAM action (a grant that depends on tags is not seen)"
	case err == nil, cloud.ClassOf(err) == cloud.NotFound:
		permission.Detail += " does not tell"
	default:
		permission.Detail += " does not tell: " + err.Error()
	}
	return permission
}
