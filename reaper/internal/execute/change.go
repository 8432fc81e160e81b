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
	"github.com/juju-reaper/reaper/plan/rules"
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
	recorded map[plan.Key][]rules.Link
}

func newChanger(writer *journal.Writer) *changer {
	return &changer{journal: writer, recorded: map[plan.Key][]rules.Link{}}
}

const opDelete = cloud.Op(plan.OpDelete)

// Denial is the gate's no.
type Denial struct{ rules.Verdict }

func (d Denial) Error() string { return d.Detail }

// mayPass reports whether a later pass may be allowed.
func (d Denial) mayPass() bool { return d.Later || d.Unread != 0 }

// change is one change to one resource. Its Op may be opDelete.
// It is large, so it goes by pointer: thousands of tasks would each have copies on their stacks.
type change struct {
	cloud.Change
	item      plan.Item
	resource  cloud.Resource
	graceful  bool
	readAfter time.Time
	// underway means that an earlier delete of it was accepted.
	underway bool
}

func (c *change) request() gate.Request {
	op := plan.Op(c.Op)
	if c.Op == cloud.SetTags {
		op = plan.OpRelease
	}
	return gate.Request{Op: op, Arg: c.Arg, Model: c.item.ModelUUID, Subject: c.item.Key(), Since: c.readAfter}
}

// admit asks the gate, and journals the links that the change will erase.
func (c *changer) admit(one *change) (until time.Time, err error) {
	v := c.facts.ask(one.request())
	if v.Unread != 0 {
		return until, cloud.ErrExpired
	}
	if !v.Allowed {
		return until, Denial{v.Verdict}
	}
	c.mu.Lock()
	c.recorded[one.item.Key()] = v.Erases
	if one.underway {
		delete(c.recorded, one.item.Key()) // whatever this answer is, they stand
	}
	c.mu.Unlock()
	return v.Until, c.recordLinks(v.Erases)
}

func (c *changer) recordLinks(links []rules.Link) error {
	if len(links) == 0 {
		return nil
	}
	c.facts.with(func(g *gate.Gate) { g.NoteLinks(links, false) })
	return c.journal.Commit(c.facts.linkEntries(links)...)
}

// unconfirmLinks marks the journal's links as unconfirmed, because the delete did not happen.
func (c *changer) unconfirmLinks(subject plan.Key) {
	c.mu.Lock()
	links := c.recorded[subject]
	delete(c.recorded, subject)
	c.mu.Unlock()
	if len(links) == 0 {
		return
	}
	for i := range links {
		links[i].Tentative = true
	}
	c.facts.with(func(g *gate.Gate) { g.NoteLinks(links, true) })
	c.journal.Note(c.facts.linkEntries(links)...)
}

// isExpired reports whether a change was not sent for want of fresh facts.
func isExpired(err error) bool { return errors.Is(err, cloud.ErrExpired) }

// delete sends those of a batch that the gate allows, and returns an error for each.
func (c *changer) delete(ctx context.Context, r *Region, batch []*change) []error {
	errs := make([]error, len(batch))
	var sent []int
	var deletions []cloud.Deletion
	deadline := time.Now().Add(gate.Window)
	for i, one := range batch {
		until, err := c.admit(one)
		if err != nil {
			errs[i] = err
			continue
		}
		sent = append(sent, i)
		deletions = append(deletions, cloud.Deletion{Resource: one.resource, Graceful: one.graceful})
		deadline = slices.MinFunc([]time.Time{deadline, until}, time.Time.Compare)
		c.facts.with(func(g *gate.Gate) { g.NoteSent(one.item.Key()) })
	}
	if len(sent) == 0 {
		return errs
	}
	for i, err := range r.writer.Delete(cloud.SendOnceBy(ctx, deadline), deletions) {
		key := batch[sent[i]].item.Key()
		errs[sent[i]] = c.noteAnswer(key, err)
		if err == nil {
			c.facts.with(func(g *gate.Gate) { g.NoteAccepted(key) })
		}
		c.noteIfRefused(key, err)
	}
	return errs
}

// apply makes a change other than a plain delete.
func (c *changer) apply(ctx context.Context, r *Region, one *change) error {
	until, err := c.admit(one)
	if err != nil {
		return err
	}
	key := one.item.Key()
	deletes := one.Op == cloud.ForceDelete || one.Op == cloud.RepeatDelete
	if deletes {
		c.facts.with(func(g *gate.Gate) { g.NoteSent(key) })
	}
	err = r.writer.Apply(cloud.SendOnceBy(ctx, until), one.resource, one.Change)
	if deletes {
		c.noteIfRefused(key, err)
	}
	return c.noteAnswer(key, err)
}

// noteIfRefused tells the gate of a delete that was certainly not carried out.
func (c *changer) noteIfRefused(key plan.Key, err error) {
	goneAlready := cloud.ClassOf(err) == cloud.NotFound
	if goneAlready || cloud.WasThrottled(err) || !mayHaveHappened(err) {
		c.facts.with(func(g *gate.Gate) { g.NoteRefused(key) })
	}
}

// mayHaveHappened counts a request that failed in passing, since only its answer may be lost.
func mayHaveHappened(err error) bool {
	if isExpired(err) {
		return false
	}
	class := cloud.ClassOf(err)
	return err == nil || class == cloud.Transient || class == cloud.NotFound
}

func (c *changer) consultOnTags(ctx context.Context, taggable *rules.Resource, one cloud.Change) gate.Verdict {
	return c.facts.consult(ctx, gate.Request{Op: plan.Op(one.Op), Model: taggable.Owner.UUID, Subject: taggable.Key(), Tags: one.Tags})
}

// CheckRetag asks the gate about a Retag, and sends nothing. Nil allows it.
func (r *Run) CheckRetag(ctx context.Context, taggable *rules.Resource, one cloud.Change) *Denial {
	if v := r.changer.consultOnTags(ctx, taggable, one); !v.Allowed {
		return new(Denial{v.Verdict})
	}
	return nil
}

// Retag puts or removes one of reaper's own tags.
func (r *Run) Retag(ctx context.Context, region *Region, taggable *rules.Resource, one cloud.Change) error {
	c := r.changer
	v := c.consultOnTags(ctx, taggable, one)
	if !v.Allowed {
		return Denial{v.Verdict}
	}
	err := region.writer.Apply(cloud.SendOnceBy(ctx, v.Until), *taggable.Resource, one)
	if _, isClaim := one.Tags[plan.TagClaim]; err == nil && !isClaim {
		c.changed.Store(true)
	}
	return err
}

// callJuju takes one step.
func (c *changer) callJuju(ctx context.Context, controller Controller, model plan.RecordedModel, step plan.Step, readAfter time.Time) error {
	v := c.facts.consult(ctx, gate.Request{Op: step.Op, Arg: step.Arg, Model: model.UUID, Since: readAfter})
	if !v.Allowed {
		return Denial{v.Verdict}
	}
	if err := c.recordLinks(v.Erases); err != nil {
		return err
	}
	c.changed.Store(true)
	ctx = cloud.SendOnceBy(ctx, v.Until)
	// In a cluster, Juju would delete a retained volume and leave its disk. The others follow their claims.
	releaseStorage := c.facts.survey.Input.Policy.KeepStorage || rules.TraitsOf(model.Provider).Pods
	switch step.Op {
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

func (c *changer) noteAnswer(subject plan.Key, err error) error {
	if !isExpired(err) {
		c.changed.Store(true)
	}
	if !mayHaveHappened(err) {
		c.unconfirmLinks(subject)
	}
	return err
}
