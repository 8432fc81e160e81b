package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// changer is the only thing that changes a cloud or Juju. It asks the gate at
// the last moment, sends once, and never retries: its callers come back through it.
type changer struct {
	// facts are those of the plan in hand.
	facts   *facts
	journal *journal.Writer
	changed atomic.Bool
	// recorded holds, by the key of a delete's subject, the links that were journalled for it.
	mu       sync.Mutex
	recorded erasedLinks
}

func newChanger(writer *journal.Writer) *changer {
	return &changer{journal: writer, recorded: erasedLinks{}}
}

const opDelete = gate.Delete

// Denial is the gate's no.
type Denial struct {
	Reason plan.Reason
	Detail string
	// Later means that a later pass may be allowed, and Unread that a read failed.
	Later, Unread bool
}

func (d Denial) Error() string { return d.Detail }

func denialOf(v gate.Verdict) Denial {
	return Denial{Reason: plan.Reason(v.Reason), Detail: v.Detail, Later: v.Later, Unread: v.Reread != 0}
}

// change is one change to one resource. Its Op may be opDelete.
type change struct {
	cloud.Change
	item      plan.Item
	resource  cloud.Resource
	graceful  bool
	readAfter time.Time
	// underway means that an earlier delete of it was accepted.
	underway bool
}

func (c change) request() request {
	return request{c.item.ModelUUID, gate.Request{Op: string(c.Op), Arg: c.Arg, Subject: c.item.Ref(), Since: c.readAfter}}
}

// putToGate asks in a change's own region, and then in each other whose holds bear on it.
func (c *changer) putToGate(r *Region, one change, ask func(*Region, request) gate.Verdict) gate.Verdict {
	v := ask(r, one.request())
	if !v.Allowed {
		return v
	}
	heed := request{one.item.ModelUUID, gate.Request{Op: gate.Heed}}
	for _, other := range async.Map(c.facts.heeded(r, &one.item), func(r *Region) gate.Verdict { return ask(r, heed) }) {
		if !other.Allowed {
			return other
		}
		v.Until = earlier(v.Until, other.Until)
	}
	return v
}

// isExpired reports whether a change was not sent for want of fresh facts.
func isExpired(err error) bool { return errors.Is(err, cloud.ErrExpired) }

// delete sends those of a batch that the gate allows, and returns an error for each.
func (c *changer) delete(ctx context.Context, r *Region, batch []change) []error {
	errs := make([]error, len(batch))
	var sent []int
	var deletions []cloud.Deletion
	latest := time.Now().Add(gate.Window)
	for i, one := range batch {
		var until time.Time
		if until, errs[i] = c.admit(r, one); errs[i] == nil {
			sent, deletions = append(sent, i), append(deletions, cloud.Deletion{Resource: one.resource, Graceful: one.graceful})
			latest = earlier(latest, until)
		}
	}
	if len(sent) > 0 {
		for i, err := range r.writer.Delete(cloud.SendOnceBy(ctx, latest), deletions) {
			errs[sent[i]] = c.noteAnswer(r, deletions[i].Resource.Ref(), err)
			if err == nil && deletions[i].Resource.Kind == cloud.Instance {
				c.facts.noteBegun(batch[sent[i]].item.ModelUUID)
			}
		}
	}
	return errs
}

// apply makes a change other than a plain delete.
func (c *changer) apply(ctx context.Context, r *Region, one change) error {
	until, err := c.admit(r, one)
	if err != nil {
		return err
	}
	return c.noteAnswer(r, one.item.Ref(), r.writer.Apply(cloud.SendOnceBy(ctx, until), one.resource, one.Change))
}

func (c *changer) consultOnTags(ctx context.Context, r *Region, model string, taggable cloud.Resource, one cloud.Change) gate.Verdict {
	return c.facts.consult(ctx, r, request{model, gate.Request{Op: string(one.Op), Subject: taggable.Ref(), Tags: one.Tags}})
}

// CheckRetag asks the gate about a Retag, and sends nothing. Nil allows it.
func (r *Run) CheckRetag(ctx context.Context, region *Region, model string, taggable cloud.Resource, one cloud.Change) *Denial {
	if v := r.changer.consultOnTags(ctx, region, model, taggable, one); !v.Allowed {
		return new(denialOf(v))
	}
	return nil
}

// Retag puts or removes one of reaper's own tags.
func (r *Run) Retag(ctx context.Context, region *Region, model string, taggable cloud.Resource, one cloud.Change) error {
	c := r.changer
	v := c.consultOnTags(ctx, region, model, taggable, one)
	if !v.Allowed {
		return denialOf(v)
	}
	err := region.writer.Apply(cloud.SendOnceBy(ctx, v.Until), taggable, one)
	if _, isClaim := one.Tags[plan.TagClaim]; err == nil && !isClaim {
		c.changed.Store(true)
	}
	return err
}

// callJuju takes one step, if the gate allows it in every region at once.
func (c *changer) callJuju(ctx context.Context, controller Controller, model plan.RecordedModel, step plan.Step, readAfter time.Time) error {
	asked := request{model.UUID, gate.Request{Op: string(step.Op), Arg: step.Arg, Since: readAfter}}
	var until time.Time
	for time.Now().After(until) {
		until = time.Now().Add(gate.Window)
		for i, v := range async.Map(c.facts.options.Regions, func(r *Region) gate.Verdict { return c.facts.consult(ctx, r, asked) }) {
			if !v.Allowed {
				return denialOf(v)
			}
			if err := c.recordLinks(c.facts.options.Regions[i], v.Erases); err != nil {
				return err
			}
			until = earlier(until, v.Until)
		}
	}
	c.changed.Store(true)
	ctx = cloud.SendOnceBy(ctx, until)
	switch releaseStorage := c.facts.survey.Input.Policy.KeepStorage; step.Op {
	case plan.OpRemoveOffer:
		return controller.RemoveOffer(ctx, model, model.Offers[slices.IndexFunc(model.Offers, func(o plan.Offer) bool { return o.Name == step.Arg })])
	case plan.OpDestroyModel:
		return controller.DestroyModel(ctx, model, releaseStorage)
	case plan.OpRemoveMachine, plan.OpRemoveGhost:
		return controller.RemoveMachine(ctx, model, step.Arg)
	case plan.OpRemoveConsumed:
		return controller.RemoveConsumed(ctx, model, step.Arg)
	case plan.OpDropRecord:
		return controller.DropModel(ctx, model, releaseStorage)
	default:
		return fmt.Errorf("%s is not a call to Juju", step.Op)
	}
}

func (c *changer) noteAnswer(r *Region, subject cloud.Ref, err error) error {
	if !isExpired(err) {
		c.changed.Store(true)
	}
	// A request that failed in passing may have been carried out.
	if class := cloud.ClassOf(err); isExpired(err) || (err != nil && class != cloud.Transient && class != cloud.NotFound) {
		c.unconfirmLinks(r, subject)
	}
	return err
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
