package execute

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

const (
	stepAttempts = 8
	// ReadBackPatience allows for reads that lag behind a change of tags.
	ReadBackPatience = 30 * time.Second
)

// errSettled means that a change was not made, and that the task has its outcome.
var errSettled = errors.New("settled")

// apply makes one change to the task's resource, and reads it again before each retry.
func (t *task) apply(ctx context.Context, c cloud.Change) error {
	for failures := 0; t.prepare(ctx, c); {
		err := t.batcher.apply(ctx, t.change(c))
		if denied, is := errors.AsType[Denial](err); is {
			t.refused(denied)
			break
		}
		if !isExpired(err) {
			failures++
			worthRetrying := cloud.ClassOf(err) == cloud.Transient && failures < stepAttempts
			if !worthRetrying || !async.Sleep(ctx, cloud.Backoff(failures, err)) {
				return err
			}
		}
		t.readAfter = justNow()
	}
	return errSettled
}

// takeSteps makes the changes that must come before the delete.
func (t *task) takeSteps(ctx context.Context) bool {
	for _, step := range slices.Clone(t.item.Steps) {
		comesFirst := step.Op == plan.OpUnlock || step.Op == plan.OpRevokeRule
		if step.Done || !comesFirst {
			continue
		}
		err := t.apply(ctx, cloud.Change{Op: cloud.Op(step.Op), Arg: step.Arg})
		if cloud.ClassOf(err) == cloud.NotFound {
			err = nil // the delete that follows finds out what is gone
		}
		t.noteStep(step.Op, step.Arg, err)
		if err != nil {
			return t.stepFailed(ctx, string(step.Op), err)
		}
	}
	return true
}

func (t *task) stepFailed(ctx context.Context, what string, err error) bool {
	if errors.Is(err, errSettled) {
		return false
	}
	if ctx.Err() != nil {
		return t.timedOut(ctx, what+" did not finish")
	}
	t.end(plan.Failed, what+": "+refusal(err))
	t.final = cloud.ClassOf(err) != cloud.Transient
	return false
}

// refusal words an error for a report.
func refusal(err error) string {
	if cloud.ClassOf(err) == cloud.Forbidden {
		return "forbidden: " + err.Error()
	}
	return err.Error()
}

// release empties a volume's UUID tags as Juju does, and reads them back:
// Juju's teardown would delete a volume that still had them.
func (t *task) release(ctx context.Context) {
	t.active.Store(true)
	t.readAfter = justNow()
	err := t.apply(ctx, cloud.Change{Op: cloud.SetTags, Tags: rules.ReleaseTags()})
	for giveUp := time.Now().Add(ReadBackPatience); err == nil; {
		if !t.observe(ctx, t.batcher.pollInterval()) {
			return
		}
		if hasTags(t.latest, rules.ReleaseTags()) {
			break
		}
		if time.Now().After(giveUp) {
			err = errors.New("the cloud accepted the empty tags, but does not show them")
		}
	}
	t.noteStep(plan.OpRelease, "", err)
	if err != nil {
		t.stepFailed(ctx, "release", err)
		return
	}
	t.endForGood(plan.Kept, "")
}

func hasTags(resource cloud.Resource, tags map[string]string) bool {
	for key, want := range tags {
		if resource.Tags[key] != want { // a cloud may drop a key that is emptied
			return false
		}
	}
	return true
}

// noteStep records how a step went, adding it if the plan could not foresee it.
func (t *task) noteStep(op plan.Op, arg string, err error) {
	if errors.Is(err, errSettled) {
		return
	}
	i := slices.IndexFunc(t.item.Steps, func(s plan.Step) bool { return s.Op == op && s.Arg == arg && !s.Done })
	if i < 0 {
		i = len(t.item.Steps)
		t.item.Steps = append(t.item.Steps, plan.Step{Op: op, Arg: arg, IfStuck: true})
	}
	if err != nil {
		t.item.Steps[i].Error = err.Error()
		return
	}
	t.item.Steps[i].Done = true
	t.item.Steps[i].Error = ""
	t.owner.options.Emit(Event{Note: t.ref.String() + ": " + string(op) + " done"})
}

// justNow is a time that no read has followed yet.
func justNow() time.Time { return time.Now().Add(time.Nanosecond) }
