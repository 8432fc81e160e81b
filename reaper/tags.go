package reaper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

const tagsInFlight = 8

// tagger keeps the state of models in the tags of their resources.
type tagger struct {
	*targetSet
	executor *execute.Run
	// facts are from the latest listings.
	facts *rules.Facts
	// slots bounds the changes in flight, over all models.
	slots chan struct{}
}

// newTagger starts from the survey that doc was made from.
func newTagger(s *targetSet, executor *execute.Run, doc *plan.Document) *tagger {
	executor.UsePlan(doc)
	slots := make(chan struct{}, cmp.Or(s.job.Concurrency, tagsInFlight))
	return &tagger{targetSet: s, slots: slots, executor: executor, facts: rules.Index(executor.LatestReads())}
}

func (t *tagger) relist(ctx context.Context) {
	t.executor.Relist(ctx)
	t.facts = rules.Index(t.executor.LatestReads())
}

func (t *tagger) taggablesOf(model string) []*rules.Resource {
	if m := t.facts.Model(model); m != nil {
		return m.Taggables()
	}
	return nil
}

// retagging is how a change of tags went over a model's resources.
type retagging struct {
	done     int
	failures []error
}

// failure names a resource that refused, or is nil. The cloud's own refusals come first.
func (o retagging) failure() error {
	if len(o.failures) > 1 {
		first := slices.IndexFunc(o.failures, func(err error) bool { return !errors.As(err, new(execute.Denial)) })
		return fmt.Errorf("%w; and %d more", o.failures[max(first, 0)], len(o.failures)-1)
	}
	return errors.Join(o.failures...)
}

// nowhere says why no resource took a tag.
func (o retagging) nowhere() error {
	return cmp.Or(o.failure(), errors.New("it has no instance, volume, security group, profile or namespace of its own here"))
}

// put writes a tag on every taggable resource of a model, so that it outlives any one of them.
func (t *tagger) put(ctx context.Context, model, key, value string) retagging {
	return t.putWhere(ctx, model, key, value, func(*rules.Resource) bool { return true })
}

func (t *tagger) putWhere(ctx context.Context, model, key, value string, wanted func(*rules.Resource) bool) retagging {
	return t.each(model, func(taggable *rules.Resource) error {
		if !wanted(taggable) {
			return errSkipped
		}
		return t.send(ctx, taggable, putTag(key, value))
	})
}

// mark writes a mark on every resource, except on the instances of a model whose profile takes
// it. Their snapshots would keep it, and a restore would bring it back after it had ended.
func (t *tagger) mark(ctx context.Context, model, value string) retagging {
	onProfile := t.putWhere(ctx, model, plan.TagMark, value, func(c *rules.Resource) bool { return c.Kind == cloud.Profile })
	rest := t.putWhere(ctx, model, plan.TagMark, value, func(c *rules.Resource) bool {
		covered := c.Kind == cloud.Instance && onProfile.done > 0
		return c.Kind != cloud.Profile && !covered
	})
	return retagging{done: onProfile.done + rest.done, failures: append(onProfile.failures, rest.failures...)}
}

// unmark ends a model's mark. A server that was locked to save its model refuses
// every change, so the other resources then say that its mark has ended.
func (t *tagger) unmark(ctx context.Context, model string) error {
	err := t.remove(ctx, model, plan.TagMark).failure()
	if err != nil && t.put(ctx, model, plan.TagMark, rules.Due{Model: model, Ended: nextSecond(t.CloudTime())}.Value()).done > 0 {
		return nil
	}
	return err
}

// putOnce writes a tag on the first resource that takes it.
func (t *tagger) putOnce(ctx context.Context, model, key, value string) error {
	var tried retagging
	for _, taggable := range t.taggablesOf(model) {
		err := t.send(ctx, taggable, putTag(key, value))
		if err == nil {
			return nil
		}
		tried.failures = append(tried.failures, err)
	}
	return tried.nowhere()
}

// mayPut asks the gate whether any resource may take a tag, and sends nothing.
func (t *tagger) mayPut(ctx context.Context, model, key, value string) error {
	var tried retagging
	for _, taggable := range t.taggablesOf(model) {
		no := t.executor.CheckRetag(ctx, taggable, putTag(key, value))
		if no == nil {
			return nil
		}
		// Any other refusal is of the whole model, and may have taken long.
		if no.Reason != plan.ReasonProtected && no.Reason != plan.ReasonNotOwned {
			return *no
		}
		tried.failures = append(tried.failures, *no)
	}
	return tried.nowhere()
}

// errSkipped means that a resource needed no change.
var errSkipped = errors.New("skipped")

// remove takes a tag off the resources that have it.
func (t *tagger) remove(ctx context.Context, model, tag string) retagging {
	return t.each(model, func(taggable *rules.Resource) error {
		err := errSkipped
		for _, key := range rules.TagKeys(taggable.Resource, tag) {
			if err = t.send(ctx, taggable, cloud.Change{Op: cloud.RemoveTags, Tags: map[string]string{key: ""}}); err != nil {
				break
			}
		}
		return err
	})
}

func (t *tagger) each(model string, change func(*rules.Resource) error) (o retagging) {
	_, errs := cloud.InParallel(cap(t.slots), t.taggablesOf(model), func(r *rules.Resource) (struct{}, error) {
		t.slots <- struct{}{}
		defer func() { <-t.slots }()
		return struct{}{}, change(r)
	})
	for _, err := range errs {
		if err == nil {
			o.done++
		} else if !errors.Is(err, errSkipped) && cloud.ClassOf(err) != cloud.NotFound {
			o.failures = append(o.failures, err)
		}
	}
	return o
}

func (t *tagger) send(ctx context.Context, taggable *rules.Resource, change cloud.Change) error {
	// What is on its way out would take the tag along.
	if change.Op == cloud.PutTags && taggable.State.Leaving() {
		return fmt.Errorf("%s is being deleted", taggable.Ref())
	}
	if err := cloud.Retry(ctx, maxFailedLooks, func() error { return t.executor.Retag(ctx, t.regionOf(taggable.Key()).Region, taggable, change) }); err != nil {
		return fmt.Errorf("%s: %w", taggable.Ref(), err)
	}
	return nil
}

func putTag(key, value string) cloud.Change {
	return cloud.Change{Op: cloud.PutTags, Tags: map[string]string{key: value}}
}
