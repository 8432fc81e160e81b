package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
)

const (
	// detachGrace lets a cloud let go of a volume or port whose instance has just gone.
	detachGrace = 3 * time.Second
	// fallBackAfter is how long an accepted delete may show no effect before it
	// is sent again. It doubles each time, up to maxAccepts.
	fallBackAfter = 3 * time.Second
	maxAccepts    = 5
	// An "in use" that the plan did not foresee is retried for this long. It is
	// brief when a later pass will look for the blocker and try again.
	inUsePatience      = 45 * time.Second
	briefInUsePatience = 6 * time.Second
	// stuckPatience is how long a state may last once every remedy has been tried.
	stuckPatience = 20 * time.Second
	// lazyConfirm is how long the confirmation of what nothing waits for is put
	// off, so that many share one poll.
	lazyConfirm = 15 * time.Second
)

// progress is how far a task's delete has come.
type progress struct {
	// since is when the resource's present state was first seen, prerequisites gone.
	since time.Time
	// notBefore is the earliest time for the next delete.
	notBefore  time.Time
	accepts    int
	failures   int
	inUseSince time.Time
	unlocked   bool
	tried      []cloud.Remedy
	lastRemedy time.Time
	// trouble is the latest error that was not the end of the matter.
	trouble error
}

// deleteLoop deletes the resource, frees it if it sticks, and watches it go.
func (t *task) deleteLoop(ctx context.Context) {
	confirming := t.awaited || t.pass.r.job.Wait
	for first := true; ; {
		if !t.advance(ctx) {
			return
		}
		if t.accepts > 0 || t.latest.State == cloud.Deleting {
			t.markAsked()
			if !confirming {
				t.end(plan.Accepted, "")
				return
			}
			if first {
				first = false
				t.announceAccepted(ctx)
			}
		}
		within := t.batcher.pollInterval()
		if t.accepts > 0 && !t.awaited && t.latest.State == cloud.Ready && t.ref.Kind != cloud.Instance {
			within = min(within, firstPoll) // announceAccepted has waited already
		}
		if !t.observe(ctx, within) {
			return
		}
		if t.accepts == 0 && t.latest.State != cloud.Deleting && t.latest.State != cloud.SoftDeleted {
			t.pass.changer.doubtLinks(t.batcher.region, t.ref)
		}
	}
}

func (t *task) announceAccepted(ctx context.Context) {
	item := t.item
	item.Outcome = plan.Accepted
	t.pass.r.emit(Event{Settled: &item})
	if !t.awaited && t.ref.Kind != cloud.Instance {
		// All wait for the same tick, or deletes that trickle would each get a poll.
		patience, cancel := context.WithTimeout(ctx, lazyConfirm-time.Since(t.pass.r.started)%lazyConfirm)
		defer cancel()
		await(patience, t.pass.allAsked)
	}
}

// advance does the next thing that the resource's state calls for, if any.
func (t *task) advance(ctx context.Context) bool {
	i := slices.IndexFunc(t.latest.Remedies, func(remedy cloud.Remedy) bool { return !t.hasTried(remedy) })
	if i >= 0 && time.Since(t.since) >= t.latest.Remedies[i].After {
		return t.tryRemedy(ctx, t.latest.Remedies[i])
	}
	essential := slices.IndexFunc(t.latest.Remedies, func(remedy cloud.Remedy) bool { return remedy.Essential })
	switch {
	case essential >= 0 && i < 0 && time.Since(t.lastRemedy) > stuckPatience:
		t.item.Command = t.latest.Remedies[len(t.latest.Remedies)-1].Command
		t.end(plan.Blocked, "no remedy frees it: "+t.standing())
		t.final = true
		return false
	case essential >= 0 || !t.deletable():
		return true
	case t.accepts >= maxAccepts:
		return t.end(plan.Failed, fmt.Sprintf("the cloud accepted %d deletes, and it is %s again", t.accepts, t.latest.Status))
	}
	return t.sendDelete(ctx)
}

func (t *task) deletable() bool {
	switch {
	case time.Now().Before(t.notBefore), t.latest.State == cloud.Busy, t.latest.State == cloud.SoftDeleted:
		return false
	case t.latest.State == cloud.Deleting:
		// An instance's earlier delete may have gone to a host that has died since.
		return t.ref.Kind == cloud.Instance && t.accepts == 0
	}
	held := len(t.latest.Linked(cloud.AttachedTo, cloud.DiesWith, cloud.AssociatedWith)) > 0
	return !held || len(t.prerequisites) == 0 || time.Since(t.since) >= detachGrace
}

func (t *task) sendDelete(ctx context.Context) bool {
	r := t.pass.r
	if !t.prepare(ctx, cloud.Change{Op: gate.Delete}) {
		return false
	}
	err := t.batcher.delete(ctx, t.change(cloud.Change{Op: gate.Delete}))
	t.readAfter = justNow()
	denied, isDenied := errors.AsType[denial](err)
	switch class := cloud.ClassOf(err); {
	case err == nil:
		t.noteAccepted()
		return true
	case isExpired(err):
		return true
	case isDenied:
		return t.refused(denied.Verdict)
	case class == cloud.NotFound:
		t.pass.changer.facts.noteGone(t.batcher.region, t.ref)
		return t.end(plan.Gone, "")
	case ctx.Err() != nil:
		return t.timedOut(ctx, "its delete was not answered")
	case class == cloud.Protected && r.in.Policy.Unlock && !t.unlocked:
		t.unlocked = true
		err = t.apply(ctx, cloud.Change{Op: cloud.Unlock})
		t.noteStep(plan.OpUnlock, "", err)
		return err == nil || t.stepFailed(ctx, "unlock", err)
	case class == cloud.Protected && !t.unlocked:
		return t.spare(plan.ReasonLocked, err.Error()+"; --unlock lifts that")
	case class == cloud.InUse && t.outOfPatience():
		return t.end(plan.Blocked, "the cloud says that it is in use: "+err.Error())
	case class != cloud.InUse && class != cloud.Transient:
		return t.end(plan.Failed, refusal(err))
	}
	t.failures++
	t.trouble, t.notBefore = err, time.Now().Add(cloud.Backoff(t.failures, err))
	return true
}

func (t *task) noteAccepted() {
	t.trouble, t.notBefore = nil, time.Now().Add(fallBackAfter<<t.accepts)
	t.accepts++
}

func (t *task) outOfPatience() bool {
	if t.inUseSince.IsZero() {
		t.inUseSince = time.Now()
	}
	patience := inUsePatience
	if r := t.pass.r; r.job.Wait && r.in.Purpose == plan.Kill {
		patience = briefInUsePatience
	}
	// After an accepted delete, "in use" is only a lagging read's doing.
	return t.accepts == 0 && time.Since(t.inUseSince) > patience
}

func (t *task) hasTried(remedy cloud.Remedy) bool {
	return slices.ContainsFunc(t.tried, func(tried cloud.Remedy) bool {
		return tried.Change.Op == remedy.Change.Op && tried.Change.Arg == remedy.Change.Arg
	})
}

func (t *task) tryRemedy(ctx context.Context, remedy cloud.Remedy) bool {
	op := remedy.Change.Op
	err := t.apply(ctx, remedy.Change)
	class := cloud.ClassOf(err)
	switch {
	case errors.Is(err, errSettled):
		return false
	case err != nil && ctx.Err() != nil:
		return t.timedOut(ctx, t.standing())
	case class == cloud.Transient:
		t.trouble = err
		return true
	case class == cloud.NotFound:
		err = nil // someone else was quicker, and the next poll tells the rest
	}
	t.tried, t.lastRemedy = append(t.tried, remedy), time.Now()
	t.noteStep(plan.Op(op), remedy.Change.Arg, err)
	if err == nil {
		if op == cloud.ForceDelete {
			t.noteAccepted()
		}
		return true
	}
	t.trouble, t.item.Command = err, remedy.Command
	if remedy.Essential && class == cloud.Forbidden {
		t.end(plan.Blocked, fmt.Sprintf("it is %s, and %s needs an administrator: %v", t.latest.Status, op, err))
		t.final = true
		return false
	}
	return true
}

// standing says where the resource had got to, and leaves a command that may help.
func (t *task) standing() string {
	// A wait has deleted nothing, so what it watches may be in good use.
	if remedies := t.latest.Remedies; t.item.Command == "" && len(remedies) > 0 && t.pass.r.in.Purpose != plan.Wait {
		t.item.Command = remedies[len(remedies)-1].Command
	}
	standing := "it is still there"
	switch {
	case t.latest.State == cloud.Deleting:
		standing = "it is still being deleted"
	case t.accepts > 0:
		standing = "its delete was accepted, and not confirmed"
	}
	if t.latest.Status != "" {
		standing += " (" + t.latest.Status + ")"
	}
	if t.trouble != nil {
		standing += "; last error: " + t.trouble.Error()
	}
	return standing
}
