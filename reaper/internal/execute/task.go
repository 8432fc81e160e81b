package execute

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// task takes one resource to its outcome. Each stage returns false once it has
// settled that outcome.
type task struct {
	*result
	owner   *Run
	changer *changer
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
	// ghostsRemoved waits for Juju's answer, if this is a ghost's group.
	ghostsRemoved func(context.Context) bool
	// allAsked is closed when no task of the pass has a first delete still to send.
	allAsked <-chan struct{}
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

func newTask(r *Run, res *result, allAsked <-chan struct{}) *task {
	res.item.Outcome = ""
	// A namespace is always watched, since its pods are ended after its delete.
	return &task{awaited: res.item.Kind == cloud.Namespace, result: res, owner: r, changer: r.changer, allAsked: allAsked, ref: res.item.Ref(), modelUUID: res.item.ModelUUID, isRelease: res.item.Reason == plan.ReasonKeepStorage,
		asked: make(chan struct{}), stepped: make(chan struct{}), done: make(chan struct{})}
}

// link finds the tasks that this one waits for, and those that wait for its rules.
func (t *task) link(byKey map[plan.Key]*task, doc *plan.Document) {
	for _, key := range prerequisitesOf(&t.item, doc) {
		if prerequisite := byKey[key]; prerequisite != nil {
			t.prerequisites = append(t.prerequisites, prerequisite)
			prerequisite.awaited = true
		}
	}
	for _, step := range t.item.Steps {
		named := byKey[t.item.Place.Key(cloud.Ref{Kind: cloud.SecurityGroup, ID: step.Arg})]
		revokes := step.Op == plan.OpRevokeRule && !step.Done
		if revokes && named != nil {
			named.revokers = append(named.revokers, t)
		}
	}
}

func (t *task) markAsked() { t.askedOnce.Do(func() { close(t.asked) }) }

// endForGood settles an outcome that no later pass may take up again.
func (t *task) endForGood(outcome plan.Outcome, detail string) bool {
	t.settle(outcome, detail)
	t.final = true
	return false
}

// end settles the outcome. It returns false, for the stage to pass on.
func (t *task) end(outcome plan.Outcome, detail string) bool {
	t.settle(outcome, detail)
	t.final = outcome == plan.Failed
	return false
}

// timedOut settles a task that the deadline or an interrupt has cut short.
func (t *task) timedOut(ctx context.Context, detail string) bool {
	if async.Interrupted(ctx) {
		return t.end(plan.Timeout, "interrupted: "+detail)
	}
	return t.end(plan.Timeout, "at the deadline: "+detail)
}

// spare keeps a resource that turned out not to be deletable after all.
func (t *task) spare(reason plan.Reason, detail string) bool {
	t.endForGood(plan.Kept, detail)
	t.item.Action = plan.Keep
	t.item.Reason = reason
	t.changer.facts.with(func(g *gate.Gate) { g.NoteKept(t.item) })
	// These two end a proof by link, but not one by the resource's own tag or name.
	endsOnlyLinks := reason == plan.ReasonInUse || reason == plan.ReasonNotIncluded
	stillProved := endsOnlyLinks && journal.ProvesItself(&t.item)
	stillTheModels := stillProved || !journal.Disowned(reason)
	t.item.Left = stillTheModels && t.owner.survey.Input.Purpose == plan.Kill
	return false
}

func (t *task) change(c cloud.Change) *change {
	return &change{Change: c, item: t.item, resource: t.latest, graceful: t.graceful, readAfter: t.readAfter, underway: t.underway()}
}

func (t *task) underway() bool { return t.accepts > 0 || t.latest.State.Leaving() }

// refused settles a task to which the gate said no. What could not be read may be in a later pass.
func (t *task) refused(v Denial) bool {
	if v.mayPass() {
		return t.end(plan.Blocked, v.Detail)
	}
	return t.spare(v.Reason, v.Detail)
}

// observe waits for the next poll. A poll that fails in passing is repeated.
func (t *task) observe(ctx context.Context, within time.Duration) bool {
	s := t.batcher.read(ctx, t.ref.ID, within)
	for failures := 1; s.err != nil; failures++ {
		if ctx.Err() != nil {
			return t.timedOut(ctx, t.whereItStands())
		}
		if cloud.ClassOf(s.err) != cloud.Transient {
			return t.end(plan.Failed, "cannot tell whether it is gone: "+s.err.Error())
		}
		t.trouble = s.err
		s = t.batcher.read(ctx, t.ref.ID, max(t.batcher.pollInterval(), cloud.Backoff(failures, s.err)))
	}
	if !s.exists {
		return t.end(plan.Gone, "")
	}
	if s.resource.Status != t.latest.Status || s.resource.State != t.latest.State {
		t.since = time.Now()
	}
	t.latest = s.resource
	t.item.Status = s.resource.Status
	return true
}

// watch waits for someone else to delete the resource.
func (t *task) watch(ctx context.Context) {
	t.active.Store(true)
	for t.observe(ctx, t.batcher.pollInterval()) {
		reason, detail := rules.ChangedSince(t.item.Cloud, &t.planned, &t.latest)
		// A delete in progress may strip the tags, and that is no change of owner.
		changedHands := reason == plan.ReasonNotOwned && t.latest.State != cloud.Deleting
		if changedHands || reason == plan.ReasonReleased {
			t.spare(reason, detail)
			t.final = false
			return
		}
	}
}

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

// whereItStands says where the resource had got to, and leaves a command that may help.
func (t *task) whereItStands() string {
	// A wait has deleted nothing, so what it watches may be in good use.
	wantsCommand := t.item.Command == "" && t.owner.survey.Input.Purpose != plan.Wait
	if remedies := t.latest.Remedies; wantsCommand && len(remedies) > 0 {
		t.item.Command = remedies[len(remedies)-1].Command
	}
	where := "it is still there"
	switch {
	case t.latest.State == cloud.Deleting:
		where = "it is still being deleted"
	case t.accepts > 0:
		where = "its delete was accepted, and not confirmed"
	}
	if t.latest.Status != "" {
		where += " (" + t.latest.Status + ")"
	}
	if why := t.latest.Obstacle.Why; why != "" {
		where += ": " + why
	}
	if t.trouble != nil {
		where += "; last error: " + t.trouble.Error()
	}
	return where
}
