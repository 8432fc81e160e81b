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
	announced := false
	for t.advance(ctx) {
		accepted := t.accepts > 0
		within := t.batcher.pollInterval()
		if accepted || t.latest.State == cloud.Deleting {
			t.markAsked()
			if !confirming {
				t.end(plan.Accepted, "")
				return
			}
			if !announced {
				t.announceAccepted(ctx)
			}
			within = t.pollAfterDelete(!announced)
			announced = true
		}
		if !t.observe(ctx, within) {
			return
		}
		if !t.underway() {
			t.changer.unconfirmLinks(t.item.Key())
		}
	}
}

// pollAfterDelete returns how soon to look at a resource that is being deleted.
func (t *task) pollAfterDelete(first bool) time.Duration {
	usual := t.batcher.pollInterval()
	if t.accepts == 0 {
		return usual
	}
	if first && t.batcher.region.synchronous != nil {
		return gather // the delete was done when it returned
	}
	if t.confirmsLazily() && t.latest.State == cloud.Ready {
		return min(usual, firstPoll) // announceAccepted has waited already
	}
	return usual
}

func (t *task) confirmsLazily() bool { return !t.awaited && t.ref.Kind != cloud.Instance }

func (t *task) announceAccepted(ctx context.Context) {
	item := t.item
	item.Outcome = plan.Accepted
	t.owner.options.Emit(Event{Settled: &item})
	if t.confirmsLazily() {
		// All wait for the same tick, or deletes that trickle would each get a poll.
		t.owner.awaitTick(ctx, lazyConfirm, t.allAsked)
	}
}

// advance does the next thing that the resource's state calls for, if any.
func (t *task) advance(ctx context.Context) bool {
	remedies := t.latest.Remedies
	next := slices.IndexFunc(remedies, func(remedy cloud.Remedy) bool { return !t.hasTried(remedy) })
	if next >= 0 && time.Since(t.since) >= remedies[next].After {
		return t.tryRemedy(ctx, remedies[next])
	}
	// No delete can work until an essential remedy has.
	if slices.ContainsFunc(remedies, func(remedy cloud.Remedy) bool { return remedy.Essential }) {
		if next >= 0 || time.Since(t.lastRemedy) <= stuckPatience {
			return true
		}
		t.item.Command = remedies[len(remedies)-1].Command
		return t.endForGood(plan.Blocked, "no remedy frees it: "+t.whereItStands())
	}
	if obstacle := t.latest.Obstacle; obstacle.Why != "" && time.Since(t.since) > obstacle.Patience {
		return t.endForGood(plan.Blocked, t.whereItStands())
	}
	if !t.deletable() {
		return true
	}
	if t.accepts >= maxAccepts {
		return t.end(plan.Failed, fmt.Sprintf("the cloud accepted %d deletes, and it is %s again", t.accepts, t.latest.Status))
	}
	return t.sendDelete(ctx)
}

func (t *task) deletable() bool {
	busy := t.latest.State == cloud.Busy || t.latest.State == cloud.SoftDeleted
	if busy || time.Now().Before(t.notBefore) {
		return false
	}
	// An instance's earlier delete may have gone to a host that has died since.
	if t.latest.State == cloud.Deleting {
		return t.ref.Kind == cloud.Instance && t.accepts == 0
	}
	attached := len(t.latest.Linked(cloud.AttachedTo, cloud.DiesWith, cloud.AssociatedWith)) > 0
	parentJustWent := len(t.prerequisites) > 0 && time.Since(t.since) < detachGrace
	return !attached || !parentJustWent
}

func (t *task) goesByItself() bool {
	return t.latest.State == cloud.Deleting && t.ref.Kind == cloud.Volume
}

func (t *task) sendDelete(ctx context.Context) bool {
	if !t.prepare(ctx, cloud.Change{Op: opDelete}) {
		return false
	}
	if t.goesByItself() {
		return true
	}
	err := t.batcher.delete(ctx, t.change(cloud.Change{Op: opDelete}))
	t.readAfter = justNow()
	if err == nil {
		t.noteAccepted()
		return true
	}
	if isExpired(err) {
		return true // it was not sent, and the next round reads afresh
	}
	if no, denied := errors.AsType[Denial](err); denied {
		return t.refused(no)
	}
	class := cloud.ClassOf(err)
	if class == cloud.NotFound {
		// Whoever was quicker, such as Juju's teardown, may have taken many. They share one decision.
		async.Sleep(ctx, max(gather, t.changer.facts.rest()))
		t.changer.facts.notePoll(t.batcher.region, t.ref.Kind, []string{t.ref.ID}, nil, time.Now())
		return t.end(plan.Gone, "")
	}
	if ctx.Err() != nil {
		return t.timedOut(ctx, "its delete was not answered")
	}
	if class == cloud.Protected && !t.unlocked {
		return t.unlock(ctx, err)
	}
	if class == cloud.InUse && t.outOfPatience() {
		return t.end(plan.Blocked, "the cloud says that it is in use: "+err.Error())
	}
	if class != cloud.InUse && class != cloud.Transient {
		return t.end(plan.Failed, refusal(err))
	}
	t.failures++
	t.trouble = err
	t.notBefore = time.Now().Add(cloud.Backoff(t.failures, err))
	return true
}

// unlock answers a delete that the cloud refused as protected.
func (t *task) unlock(ctx context.Context, refused error) bool {
	if !t.owner.survey.Input.Policy.Unlock {
		return t.spare(plan.ReasonLocked, refused.Error()+"; --unlock lifts that")
	}
	// A poll may not show a new lock.
	locks, err := t.batcher.region.ReadLocks(ctx, []string{t.ref.ID}, true)
	mayBeLocked := err != nil || locks[t.ref.ID] != cloud.Unlocked
	if mayBeLocked && t.planned.Lock == cloud.Unlocked {
		return t.spare(plan.ReasonLocked, "it was locked after the plan")
	}
	t.unlocked = true
	err = t.apply(ctx, cloud.Change{Op: cloud.Unlock})
	t.noteStep(plan.OpUnlock, "", err)
	return err == nil || t.stepFailed(ctx, "unlock", err)
}

func (t *task) noteAccepted() {
	t.trouble = nil
	t.notBefore = time.Now().Add(fallBackAfter << t.accepts)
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
	if errors.Is(err, errSettled) {
		return false
	}
	if err != nil && ctx.Err() != nil {
		return t.timedOut(ctx, t.whereItStands())
	}
	if class == cloud.Transient {
		t.trouble = err
		return true
	}
	if class == cloud.NotFound {
		err = nil // someone else was quicker, and the next poll tells the rest
	}
	t.tried = append(t.tried, remedy)
	t.lastRemedy = time.Now()
	t.noteStep(plan.Op(op), remedy.Change.Arg, err)
	if err == nil {
		if op == cloud.ForceDelete {
			t.noteAccepted()
		}
		return true
	}
	t.trouble = err
	t.item.Command = remedy.Command
	if remedy.Essential && class == cloud.Forbidden {
		return t.endForGood(plan.Blocked, fmt.Sprintf("it is %s, and %s needs an administrator: %v", t.latest.Status, op, err))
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
		if !async.Await(ctx, other.done) || other.item.Outcome == plan.Timeout {
			t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
			return t.timedOut(ctx, "waiting for "+other.ref.String())
		}
		if other.item.Outcome != plan.Gone {
			return t.blockedBy(other, other.ref.String()+" must go first, and did not")
		}
	}
	followsGhost := t.item.Reason == plan.ReasonGhost && t.ghostsRemoved != nil
	if followsGhost && !t.ghostsRemoved(ctx) {
		return t.end(plan.Blocked, "its machine must go first, and did not")
	}
	t.active.Store(true)
	t.since = time.Now()
	// It may have changed hands as its instance went. Clouds refuse to delete a group in use.
	hadParent := t.waited || len(t.planned.Linked(cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith, cloud.AssociatedWith)) > 0
	if hadParent && t.ref.Kind != cloud.SecurityGroup {
		t.readAfter = justNow()
	}
	return true
}

func (t *task) awaitRevokers(ctx context.Context) bool {
	for _, other := range t.revokers {
		if !async.Await(ctx, other.stepped) {
			return t.timedOut(ctx, "waiting for a rule of "+other.ref.String())
		}
		if other.stepsTaken {
			continue
		}
		// The rule was not revoked, but it goes with its group.
		if !async.Await(ctx, other.done) || other.item.Outcome != plan.Gone {
			return t.blockedBy(other, "a rule of "+other.ref.String()+" still names it")
		}
	}
	return true
}

func (t *task) blockedBy(other *task, detail string) bool {
	t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
	return t.end(plan.Blocked, detail)
}
