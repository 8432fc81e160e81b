package reaper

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
)

// changer is the only thing that changes a cloud or Juju. It asks the gate at
// the last moment, sends once, and never retries: its callers come back through it.
type changer struct {
	// facts are those of the plan in hand.
	facts   *facts
	journal *journal
	changed atomic.Bool
	// vouched holds, by the key of a delete's subject, the links that were journalled for it.
	mu      sync.Mutex
	vouched map[plan.Key][]gate.Link
}

func newChanger(s *targetSet) *changer {
	header := entry{Purpose: s.in.Purpose, Tags: s.in.Selection.Tags, Others: s.questions.Nameless}
	for _, r := range s.regions {
		header.Scopes = append(header.Scopes, r.place)
	}
	return &changer{journal: newJournal(s.job.StateDir, header, s.skew), vouched: map[plan.Key][]gate.Link{}}
}

// change is one change to one resource. Its Op may be gate.Delete.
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
func (c *changer) putToGate(r *region, one change, ask func(*region, request) gate.Verdict) gate.Verdict {
	v := ask(r, one.request())
	if !v.Allowed {
		return v
	}
	heed := request{one.item.ModelUUID, gate.Request{Op: gate.Heed}}
	for _, other := range inParallel(c.facts.heeded(r, &one.item), func(r *region) gate.Verdict { return ask(r, heed) }) {
		if !other.Allowed {
			return other
		}
		v.Until = earlier(v.Until, other.Until)
	}
	return v
}

// denial is the gate's no.
type denial struct{ gate.Verdict }

func (d denial) Error() string { return d.Detail }

// isExpired reports whether a change was not sent for want of fresh facts.
func isExpired(err error) bool { return errors.Is(err, cloud.ErrExpired) }

// delete sends those of a batch that the gate allows, and returns an error for each.
func (c *changer) delete(ctx context.Context, r *region, batch []change) []error {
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
func (c *changer) apply(ctx context.Context, r *region, one change) error {
	until, err := c.admit(r, one)
	if err != nil {
		return err
	}
	return c.noteAnswer(r, one.item.Ref(), r.writer.Apply(cloud.SendOnceBy(ctx, until), one.resource, one.Change))
}

// retag puts or removes one of reaper's own tags.
func (c *changer) retag(ctx context.Context, r *region, model string, carrier cloud.Resource, one cloud.Change) error {
	v := c.facts.consult(ctx, r, request{model, gate.Request{Op: string(one.Op), Subject: carrier.Ref(), Tags: one.Tags}})
	if !v.Allowed {
		return denial{v}
	}
	err := r.writer.Apply(cloud.SendOnceBy(ctx, v.Until), carrier, one)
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
		for i, v := range inParallel(c.facts.regions, func(r *region) gate.Verdict { return c.facts.consult(ctx, r, asked) }) {
			if !v.Allowed {
				return denial{v}
			}
			if err := c.vouch(c.facts.regions[i], v.Erases); err != nil {
				return err
			}
			until = earlier(until, v.Until)
		}
	}
	c.changed.Store(true)
	ctx = cloud.SendOnceBy(ctx, until)
	switch releaseStorage := c.facts.policy.KeepStorage; step.Op {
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

// admit asks the gate, and journals the links that the change will erase.
func (c *changer) admit(r *region, one change) (until time.Time, err error) {
	switch v := c.putToGate(r, one, c.facts.ask); {
	case v.Reread != 0:
		return until, cloud.ErrExpired
	case !v.Allowed:
		return until, denial{v}
	default:
		c.mu.Lock()
		if c.vouched[one.item.Key()] = v.Erases; one.underway {
			delete(c.vouched, one.item.Key()) // whatever this answer is, they stand
		}
		c.mu.Unlock()
		return v.Until, c.vouch(r, v.Erases)
	}
}

func (c *changer) vouch(r *region, links []gate.Link) error {
	if len(links) == 0 {
		return nil
	}
	return c.journal.commit(c.facts.remember(r, links))
}

func (c *changer) noteAnswer(r *region, subject cloud.Ref, err error) error {
	if !isExpired(err) {
		c.changed.Store(true)
	}
	// A request that failed in passing may have been carried out.
	if class := cloud.ClassOf(err); isExpired(err) || (err != nil && class != cloud.Transient && class != cloud.NotFound) {
		c.doubtLinks(r, subject)
	}
	return err
}

// doubtLinks takes back what was vouched for a delete that did not happen.
func (c *changer) doubtLinks(r *region, subject cloud.Ref) {
	c.mu.Lock()
	links := c.vouched[r.place.Key(subject)]
	delete(c.vouched, r.place.Key(subject))
	c.mu.Unlock()
	for i := range links {
		links[i].Tentative = true
	}
	c.journal.note(c.facts.remember(r, links)...)
}
