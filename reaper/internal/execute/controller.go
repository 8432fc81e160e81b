package execute

import (
	"context"
	"fmt"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// Controller is what a run needs of a Juju controller. It is safe for
// concurrent use, connects when first used and again after a lost connection,
// bounds every call in time, and caches no answer. Removing what is already
// gone succeeds. A removal is not sent after the time given to cloud.SendOnceBy.
type Controller interface {
	// List returns the controller's state and its models, without their
	// machines, storage and offers. Failure is told in the plan.Controller.
	List(ctx context.Context) (plan.Controller, []plan.RecordedModel)
	// Describe adds a listed model's machines, storage, offers and blocks.
	// Failure is told in its Has fields and Problems.
	Describe(ctx context.Context, model plan.RecordedModel) plan.RecordedModel
	// ReadConfig adds a listed model's Tags and Project. Failure is told in its Problems.
	ReadConfig(ctx context.Context, model plan.RecordedModel) plan.RecordedModel
	// DescribeWithConfig does both, for less.
	DescribeWithConfig(ctx context.Context, model plan.RecordedModel) plan.RecordedModel
	// Moved asks for a model that is not listed, and reports whether the
	// controller redirects it elsewhere. False with no error means that the
	// controller said it does not have it, plan.ErrStillThere that it does, and
	// errors.ErrUnsupported that this account could never tell.
	Moved(ctx context.Context, uuid string) (bool, error)

	// DestroyModel starts a forced destroy with no grace period. Juju ends it
	// by deleting everything that has the model's tag.
	DestroyModel(ctx context.Context, model plan.RecordedModel, releaseStorage bool) error
	// DropModel is DestroyModel with a timeout of 0: Juju forgets the model
	// without waiting for it to empty.
	DropModel(ctx context.Context, model plan.RecordedModel, releaseStorage bool) error
	// RemoveMachine removes a machine's record by force, and keeps its instance.
	RemoveMachine(ctx context.Context, model plan.RecordedModel, machine string) error
	// RemoveOffer removes one of the model's offers by force, with its relations.
	RemoveOffer(ctx context.Context, model plan.RecordedModel, offer plan.Offer) error
	// RemoveConsumed removes an offer that the model consumes, by force.
	RemoveConsumed(ctx context.Context, model plan.RecordedModel, name string) error
}

// Listing is one controller's list of models.
type Listing struct {
	Source Controller
	plan.Controller
	Models []plan.RecordedModel
}

// List asks the controllers at once.
func List(ctx context.Context, controllers []Controller) []Listing {
	return async.Map(controllers, func(c Controller) Listing {
		state, models := c.List(ctx)
		return Listing{Source: c, Controller: state, Models: models}
	})
}

// Trace asks Moved of each model, all at once, since those calls share one list of the controller's models.
func (l Listing) Trace(ctx context.Context, uuids []string) (moved []bool, errs []error) {
	return cloud.InParallel(len(uuids), uuids, func(uuid string) (bool, error) { return l.Source.Moved(ctx, uuid) })
}

// Untraced words a failure of Moved.
func (l Listing) Untraced(uuid string, err error) error {
	return fmt.Errorf("controller %s did not say whether model %s was migrated: %w", l.Name, uuid, err)
}
