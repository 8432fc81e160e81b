package reaper

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
)

// task takes one resource to its outcome. Each stage returns false once it has
// settled that outcome.
type task struct {
	*result
	pass    *pass
	batcher *batcher
	// These repeat parts of the item, for other tasks to read while it changes.
	ref       cloud.Ref
	modelUUID string
	isRelease bool
	// planned is the resource as the plan saw it, and latest as last seen.
	planned, latest cloud.Resource
	// readAfter is when something happened that a read must follow.
	readAfter time.Time
	graceful  bool

	// start must be closed, prerequisites must be gone, and revokers must have
	// dropped their rules, before this one is deleted.
	start                   <-chan struct{}
	prerequisites, revokers []*task
	// ghosts must have been removed, if this is a ghost's group.
	ghosts *recordRemoval
	// awaited means that another task needs this one confirmed gone.
	awaited bool

	// asked is closed when the delete is accepted, or never will be.
	asked     chan struct{}
	askedOnce sync.Once
	// stepped is closed when the planned steps are over, and stepsTaken may be read.
	stepped    chan struct{}
	stepsTaken bool
	// done is closed when the outcome is settled.
	done chan struct{}
	// active is set while the cloud, rather than another task, is being waited for.
	active atomic.Bool

	progress
}

func newTask(p *pass, l *result) *task {
	l.item.Outcome = ""
	return &task{result: l, pass: p, ref: l.item.Ref(), modelUUID: l.item.ModelUUID, isRelease: l.item.Reason == plan.ReasonKeepStorage,
		asked: make(chan struct{}), stepped: make(chan struct{}), done: make(chan struct{})}
}

// link finds the tasks that this one waits for, and those that wait for its rules.
func (t *task) link(byKey map[plan.Key]*task) {
	for _, ref := range t.item.After {
		if prerequisite := byKey[t.item.Place.Key(ref)]; prerequisite != nil {
			t.prerequisites, prerequisite.awaited = append(t.prerequisites, prerequisite), true
		}
	}
	for _, step := range t.item.Steps {
		named := byKey[t.item.Place.Key(cloud.Ref{Kind: cloud.SecurityGroup, ID: step.Arg})]
		if step.Op == plan.OpRevokeRule && !step.Done && named != nil {
			named.revokers = append(named.revokers, t)
		}
	}
}

func (t *task) run(ctx context.Context) {
	switch {
	case t.pass.r.in.Purpose == plan.Wait:
		t.markAsked()
		t.watch(ctx)
	case t.isRelease:
		t.release(ctx)
	default:
		t.stepsTaken = t.awaitTurn(ctx) && t.prepare(ctx, cloud.Change{Op: gate.Delete}) && t.takeSteps(ctx)
		close(t.stepped)
		if t.stepsTaken && t.awaitRevokers(ctx) {
			t.deleteLoop(ctx)
		}
	}
	t.active.Store(false)
	t.markAsked()
	item := t.item
	t.pass.r.journal.note(entry{Event: eventOutcome, Resource: &item})
	if !t.isRelease {
		t.pass.r.emit(Event{Settled: &item})
	}
	close(t.done)
}

func (t *task) markAsked() { t.askedOnce.Do(func() { close(t.asked) }) }

// end settles the outcome. It returns false, for the stage to pass on.
func (t *task) end(outcome plan.Outcome, detail string) bool {
	t.settle(outcome, detail)
	t.final = outcome == plan.Failed
	return false
}

// timedOut settles a task that the deadline or an interrupt has cut short.
func (t *task) timedOut(ctx context.Context, detail string) bool {
	if interrupted(ctx) {
		return t.end(plan.Timeout, "interrupted: "+detail)
	}
	return t.end(plan.Timeout, "at the deadline: "+detail)
}

// spare keeps a resource that turned out not to be deletable after all.
func (t *task) spare(reason plan.Reason, detail string) bool {
	t.end(plan.Kept, detail)
	t.item.Action, t.item.Reason, t.final = plan.Keep, reason, true
	t.pass.changer.facts.noteKept(t.batcher.region, t.ref)
	stillTheModels := reason != plan.ReasonNotOwned && reason != plan.ReasonReleased && (reason != plan.ReasonInUse || marked(&t.item))
	t.item.Left = stillTheModels && t.pass.r.in.Purpose == plan.Kill
	return false
}

func (t *task) blockedBy(other *task, detail string) bool {
	t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
	return t.end(plan.Blocked, detail)
}

func (t *task) awaitTurn(ctx context.Context) bool {
	if !await(ctx, t.start) {
		return t.timedOut(ctx, "not asked for yet")
	}
	for _, other := range t.prerequisites {
		switch {
		case !await(ctx, other.done) || other.item.Outcome == plan.Timeout:
			t.item.BlockedBy = []plan.Blocker{{Ref: other.ref, Name: other.planned.Name}}
			return t.timedOut(ctx, "waiting for "+other.ref.String())
		case other.item.Outcome != plan.Gone:
			return t.blockedBy(other, other.ref.String()+" must go first, and did not")
		}
	}
	if t.ghosts != nil && !await(ctx, t.ghosts.done) {
		return t.timedOut(ctx, "waiting for Juju to remove its machine")
	}
	if t.item.Reason == plan.ReasonGhost && (t.ghosts == nil || t.ghosts.failure != "") {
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
		if !await(ctx, other.stepped) {
			return t.timedOut(ctx, "waiting for a rule of "+other.ref.String())
		}
		if !other.stepsTaken && (!await(ctx, other.done) || other.item.Outcome != plan.Gone) {
			return t.blockedBy(other, "a rule of "+other.ref.String()+" still names it")
		}
	}
	return true
}

// prepare has read again whatever the gate will want for a change, and settles
// the task if the answer is no already.
func (t *task) prepare(ctx context.Context, c cloud.Change) bool {
	for {
		switch v := t.pass.changer.facts.consult(ctx, t.batcher.region, t.change(c).request()); {
		case v.Allowed:
			return true
		case ctx.Err() != nil:
			return t.timedOut(ctx, t.standing())
		case v.Reread != gate.TheSubject:
			return t.refused(v)
		case !t.observe(ctx, gather):
			return false
		}
	}
}

func (t *task) change(c cloud.Change) change {
	return change{Change: c, item: t.item, resource: t.latest, graceful: t.graceful, readAfter: t.readAfter}
}

// refused settles a task to which the gate said no. What could not be read may be in a later pass.
func (t *task) refused(v gate.Verdict) bool {
	if plan.Reason(v.Reason) == plan.ReasonUnread {
		return t.end(plan.Blocked, v.Detail)
	}
	return t.spare(plan.Reason(v.Reason), v.Detail)
}

// observe waits for the next poll. A poll that fails in passing is repeated.
func (t *task) observe(ctx context.Context, within time.Duration) bool {
	for failures := 1; ; failures++ {
		switch s := t.batcher.read(ctx, t.ref.ID, within); {
		case s.err == nil && !s.exists:
			return t.end(plan.Gone, "")
		case s.err == nil:
			if s.resource.Status != t.latest.Status || s.resource.State != t.latest.State {
				t.since = time.Now()
			}
			t.latest, t.item.Status = s.resource, s.resource.Status
			return true
		case ctx.Err() != nil:
			return t.timedOut(ctx, t.standing())
		case cloud.ClassOf(s.err) != cloud.Transient:
			return t.end(plan.Failed, "cannot tell whether it is gone: "+s.err.Error())
		default:
			t.trouble, within = s.err, max(t.batcher.pollInterval(), cloud.Backoff(failures, s.err))
		}
	}
}

// watch waits for someone else to delete the resource.
func (t *task) watch(ctx context.Context) {
	t.active.Store(true)
	for t.observe(ctx, t.batcher.pollInterval()) {
		reason, detail := plan.Policy{}.Recheck(t.planned, t.latest, t.pass.r.cloudTime())
		if reason == plan.ReasonReleased || (reason == plan.ReasonNotOwned && t.latest.State != cloud.Deleting) {
			t.spare(reason, detail)
			t.final = false
			return
		}
	}
}

// noteStep records how a step went, adding it if the plan could not foresee it.
func (t *task) noteStep(op plan.Op, arg string, err error) {
	if errors.Is(err, errSettled) {
		return
	}
	i := slices.IndexFunc(t.item.Steps, func(s plan.Step) bool { return s.Op == op && s.Arg == arg && !s.Done })
	if i < 0 {
		i, t.item.Steps = len(t.item.Steps), append(t.item.Steps, plan.Step{Op: op, Arg: arg, IfStuck: true})
	}
	if t.item.Steps[i].Done, t.item.Steps[i].Error = err == nil, ""; err != nil {
		t.item.Steps[i].Error = err.Error()
		return
	}
	t.pass.r.emit(Event{Note: t.ref.String() + ": " + string(op) + " done"})
}
