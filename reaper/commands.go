package reaper

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// Status reports every model, or the selected ones, and their drift.
func Status(ctx context.Context, job Job) *plan.Document {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	doc := statusOf(ctx, targetSetsFor(&job, plan.Status))
	differs := func(t Target) bool { return !reflect.DeepEqual(t.Policy, job.Targets[0].Policy) }
	mixesPolicies := !job.Selection.Empty() && slices.ContainsFunc(job.Targets, differs)
	resolved := len(doc.Models) > 0 && !hasTrouble(doc)
	if !mixesPolicies || !resolved {
		return doc
	}
	// The names are resolved over all targets, but a sweep judges each model by its own target's policy.
	var sets []*targetSet
	for i, target := range job.Targets {
		s := newTargetSet(&job, plan.Status, job.Targets[i:i+1])
		s.in.Selection = plan.Selection{}
		for _, m := range doc.Models {
			if m.UUID != "" && m.Target == target.Name {
				s.in.Selection.Models = append(s.in.Selection.Models, plan.ModelRef{UUID: m.UUID})
			}
		}
		if !s.in.Selection.Empty() {
			sets = append(sets, s)
		}
	}
	if len(sets) == 0 {
		return doc
	}
	judged := statusOf(ctx, sets)
	judged.Warnings = list.AppendNew(judged.Warnings, doc.Doubts...)
	judged.Doubts = list.AppendNew(judged.Doubts, doc.Doubts...)
	return judged
}

func statusOf(ctx context.Context, sets []*targetSet) *plan.Document {
	return merge(async.Map(sets, func(s *targetSet) *plan.Document {
		doc := s.firstPlan(ctx)
		s.addQuotas(ctx, doc)
		return doc
	}))
}

// Plan returns what Kill would do with the selection. It changes nothing, in a cloud or on this machine.
func Plan(ctx context.Context, job Job) *plan.Document { return preview(ctx, job, plan.Kill) }

// PlanSweep returns what Sweep would do, and changes nothing.
func PlanSweep(ctx context.Context, job Job) *plan.Document { return preview(ctx, job, plan.Sweep) }

func preview(ctx context.Context, job Job, purpose plan.Purpose) *plan.Document {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	return merge(async.Map(targetSetsFor(&job, purpose), func(s *targetSet) *plan.Document { return s.firstPlan(ctx) }))
}

// Kill removes the selected models, or carries out a saved plan.
func Kill(ctx context.Context, job Job) *plan.Document {
	if job.Saved != nil && job.Saved.Purpose == plan.Sweep {
		job.Selection = plan.Selection{}
		return Sweep(ctx, job)
	}
	if job.Saved == nil && job.Selection.Empty() {
		return failure(plan.Kill, "", "no model is selected")
	}
	s := newTargetSet(&job, plan.Kill, job.Targets)
	budget := newBudget(job.Timeout)
	planning, cancel := budget.context(ctx)
	defer cancel()
	doc := s.firstPlan(planning)
	if halted(planning, doc) {
		return doc
	}
	prompted := job.Approve != nil && doc.HasWork()
	if prompted && !budget.pause(func() bool { return job.Approve(doc) }) {
		return declined(doc)
	}
	running, cancel := budget.context(ctx)
	defer cancel()
	if prompted {
		// The answer may have taken hours.
		s.follow(doc, true)
		first := doc
		doc = s.survey(running)
		if halted(running, doc) {
			return doc
		}
		inheritTrouble(doc, first)
	} else if job.Approve != nil {
		// Nobody has approved anything, so whatever a later look finds is left.
		s.in.Shrink = true
	}
	return newRun(s, doc).carryOut(running)
}

// Wait blocks until nothing of the selected models is left. It changes nothing.
func Wait(ctx context.Context, job Job) *plan.Document {
	if job.Selection.Empty() {
		return failure(plan.Wait, "", "no model is selected")
	}
	job.Wait = true
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	s := newTargetSet(&job, plan.Wait, job.Targets)
	doc := s.firstPlan(ctx)
	if hasTrouble(doc) {
		return doc
	}
	return newRun(s, doc).carryOut(ctx)
}

// budget is a deadline that stands still while a person is being asked.
type budget struct{ deadline time.Time }

func newBudget(timeout time.Duration) *budget { return &budget{deadline: time.Now().Add(timeout)} }

func (b *budget) context(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, b.deadline)
}

func (b *budget) pause(ask func() bool) bool {
	left := time.Until(b.deadline)
	defer func() { b.deadline = time.Now().Add(left) }()
	return ask()
}

// nextSecond rounds up, since tags hold whole seconds and no term may be cut short.
func nextSecond(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }
