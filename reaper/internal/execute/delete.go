package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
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

// deleteLoop deletes the resource, frees it if it sticks, and watches it go.
func (t *task) deleteLoop(ctx context.Context) {
	confirming := t.awaited || t.owner.options.Wait
	for first := true; ; {
		if !t.advance(ctx) {
			return
		}
		doneAlready := first && t.accepts > 0 && t.batcher.region.synchronous != nil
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
		if doneAlready {
			within = gather
		}
		if !t.observe(ctx, within) {
			return
		}
		if !t.underway() {
			t.changer.unconfirmLinks(t.batcher.region, t.ref)
		}
	}
}

func (t *task) announceAccepted(ctx context.Context) {
	item := t.item
	item.Outcome = plan.Accepted
	t.owner.options.Emit(Event{Settled: &item})
	if !t.awaited && t.ref.Kind != cloud.Instance {
		// All wait for the same tick, or deletes that trickle would each get a poll.
		patience, cancel := context.WithTimeout(ctx, lazyConfirm-time.Since(t.owner.options.Started)%lazyConfirm)
		defer cancel()
		async.Await(patience, t.allAsked)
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
		t.end(plan.Blocked, "no remedy frees it: "+t.whereItStands())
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
	r := t.owner
	if !t.prepare(ctx, cloud.Change{Op: opDelete}) {
		return false
	}
	err := t.batcher.delete(ctx, t.change(cloud.Change{Op: opDelete}))
	t.readAfter = justNow()
	denied, isDenied := errors.AsType[Denial](err)
	switch class := cloud.ClassOf(err); {
	case err == nil:
		t.noteAccepted()
		return true
	case isExpired(err):
		return true
	case isDenied:
		return t.refused(denied)
	case class == cloud.NotFound:
		t.changer.facts.noteGone(t.batcher.region, t.ref)
		return t.end(plan.Gone, "")
	case ctx.Err() != nil:
		return t.timedOut(ctx, "its delete was not answered")
	case class == cloud.Protected && r.survey.Input.Policy.Unlock && !t.unlocked && t.lockedSincePlan(ctx):
		return t.spare(plan.ReasonLocked, "it was locked after the plan")
	case class == cloud.Protected && r.survey.Input.Policy.Unlock && !t.unlocked:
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

// lockedSincePlan tells a new lock, which no poll shows on EC2, from stop protection, which no plan reads.
func (t *task) lockedSincePlan(ctx context.Context) bool {
	locks, err := t.batcher.region.ReadLocks(ctx, []string{t.ref.ID})
	return t.planned.Lock == cloud.Unlocked && (err != nil || locks[t.ref.ID] != cloud.Unlocked)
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
	if r := t.owner; r.options.Wait && r.survey.Input.Purpose == plan.Kill {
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
		return t.timedOut(ctx, t.whereItStands())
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

func (t *task) run(ctx context.Context) {
	switch {
	case t.owner.survey.Input.Purpose == plan.Wait:
		t.markAsked()
		t.watch(ctx)
	case t.isRelease:
		t.release(ctx)
	default:
		t.stepsTaken = t.awaitTurn(ctx) && t.prepare(ctx, cloud.Change{Op: opDelete}) && t.takeSteps(ctx)
		close(t.stepped)
		if t.stepsTaken && t.awaitRevokers(ctx) {
			t.deleteLoop(ctx)
		}
	}
	t.active.Store(false)
	t.markAsked()
	item := t.item
	t.changer.journal.Note(journal.Entry{Event: journal.EventOutcome, Resource: &item})
	if !t.isRelease {
		t.owner.options.Emit(Event{Settled: &item})
	}
	close(t.done)
}

func (t *task) awaitTurn(ctx context.Context) bool {
	if !async.Await(ctx, t.start) {
		return t.timedOut(ctx, "not asked for yet")
	}
	for _, other := range t.prerequisites {
		switch {
		case !async.Await(ctx, other.done) || other.item.Outcome == plan.Timeout:
			t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
			return t.timedOut(ctx, "waiting for "+other.ref.String())
		case other.item.Outcome != plan.Gone:
			return t.blockedBy(other, other.ref.String()+" must go first, and did not")
		}
	}
	if t.item.Reason == plan.ReasonGhost && t.ghostsRemoved != nil && !t.ghostsRemoved(ctx) {
		return t.end(plan.Blocked, "its machine must go first, and did not")
	}
	t.active.Store(true)
	t.since = time.Now()
	// It may have changed hands as its instance went. Clouds refuse to delete a group in use.
	if t.ref.Kind != cloud.SecurityGroup && (t.waited || len(t.planned.Linked(cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith, cloud.AssociatedWith)) > 0) {
		t.readAfter = justNow()
	}
	return true
}

func (t *task) awaitRevokers(ctx context.Context) bool {
	for _, other := range t.revokers {
		if !async.Await(ctx, other.stepped) {
			return t.timedOut(ctx, "waiting for a rule of "+other.ref.String())
		}
		if !other.stepsTaken && (!async.Await(ctx, other.done) || other.item.Outcome != plan.Gone) {
			return t.blockedBy(other, "a rule of "+other.ref.String()+" still names it")
		}
	}
	return true
}

func (t *task) blockedBy(other *task, detail string) bool {
	t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
	return t.end(plan.Blocked, detail)
}
