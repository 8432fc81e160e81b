package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/juju-reaper/reaper/cloud"
)

// terminateBatch is well under EC2's limit, since one bad member fails a call.
const terminateBatch = 100

func (p *provider) BatchSize(kind cloud.Kind) int {
	if kind == cloud.Instance {
		return terminateBatch
	}
	return 1
}

func (p *provider) Delete(ctx context.Context, batch []cloud.Deletion) []error {
	errs := make([]error, len(batch))
	var abrupt, graceful []termination
	for i, d := range batch {
		r := d.Resource
		errs[i] = checkDeletable(r)
		switch {
		case errs[i] != nil:
		case r.Kind.OfWorkload():
			errs[i] = workloadKindOf(r.Kind).delete(p, ctx, r)
		case r.Kind != cloud.Instance:
			errs[i] = kinds[r.Kind].delete(p, ctx, r.ID, nil)
		case d.Graceful:
			graceful = append(graceful, termination{r.ID, &errs[i]})
		default:
			abrupt = append(abrupt, termination{r.ID, &errs[i]})
		}
	}
	for chunk := range slices.Chunk(abrupt, terminateBatch) {
		p.terminateEach(ctx, chunk, aws.Bool(true))
	}
	for chunk := range slices.Chunk(graceful, terminateBatch) {
		p.terminateEach(ctx, chunk, nil)
	}
	return errs
}

func checkChangeable(r cloud.Resource) error {
	if _, offered := kinds[r.Kind]; !offered && !r.Kind.OfWorkload() || r.ID == "" {
		return cloud.Errorf(cloud.Failed, "EC2 has no %s with the id %q", r.Kind, r.ID)
	}
	if r.Manager != "" {
		return cloud.Errorf(cloud.Failed, "%s is managed by %s, and is never changed", r.Ref(), r.Manager)
	}
	return nil
}

func checkDeletable(r cloud.Resource) error {
	if err := checkChangeable(r); err != nil {
		return err
	}
	// In a default VPC, EC2 would release the address and take it from its user.
	if ports := r.Linked(cloud.AssociatedWith); len(ports) > 0 {
		return cloud.Errorf(cloud.InUse, "%s is still associated with %s", r.Ref(), ports[0])
	}
	return nil
}

// termination is an instance of a batch, and where its result goes.
type termination struct {
	id     string
	result *error
}

// terminateEach halves a batch that is refused until each refusal has found its
// instance. A refused call may be partly carried out, but repeating is harmless.
func (p *provider) terminateEach(ctx context.Context, batch []termination, skipShutdown *bool) {
	in := &sdk.TerminateInstancesInput{SkipOsShutdown: skipShutdown}
	for _, member := range batch {
		in.InstanceIds = append(in.InstanceIds, member.id)
	}
	err := p.terminate(ctx, in)
	class := cloud.ClassOf(err)
	if err != nil && len(batch) > 1 && class != cloud.Transient && class != cloud.Unauthenticated {
		p.terminateEach(ctx, batch[:len(batch)/2], skipShutdown)
		p.terminateEach(ctx, batch[len(batch)/2:], skipShutdown)
		return
	}
	for _, member := range batch {
		*member.result = err
	}
}

// terminate succeeds only if the reply names every instance.
func (p *provider) terminate(ctx context.Context, in *sdk.TerminateInstancesInput) error {
	if err := p.pace(ctx, terminatedInstances, len(in.InstanceIds)); err != nil {
		return p.cutShort(terminateInstances, err)
	}
	out, err := call(ctx, p.session, p.api.TerminateInstances, in)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, change := range out.TerminatingInstances {
		named[aws.ToString(change.InstanceId)] = true
	}
	for _, id := range in.InstanceIds {
		if !named[id] {
			return cloud.Errorf(cloud.Failed, "%s in %s: the reply leaves out %s", terminateInstances, p.region, id)
		}
	}
	return nil
}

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
	permission := cloud.Permission{Kind: kind, Detail: "a dry run of " + string(k.deleteAction)}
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
