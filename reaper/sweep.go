package reaper

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// Sweep removes orphans from each target, or only those of the selected models.
// One target's trouble does not stop the rest.
func Sweep(ctx context.Context, job Job) *plan.Document {
	sets := targetSetsFor(&job, plan.Sweep)
	locks := newScopeLocks(job.StateDir)
	defer locks.release()
	budget := newBudget(job.Timeout)
	planning, cancel := budget.context(ctx)
	defer cancel()

	if job.Approve == nil {
		return merge(async.Map(sets, func(s *targetSet) *plan.Document {
			return s.finishSweep(planning, s.planSweep(planning, locks), false)
		}))
	}
	plans := map[*targetSet]*plan.Document{}
	docs := async.Map(sets, func(s *targetSet) *plan.Document { return s.planSweep(planning, locks) })
	for i, s := range sets {
		plans[s] = docs[i]
	}
	if merged := merge(docs); merged.HasWork() && !budget.pause(func() bool { return job.Approve(merged) }) {
		return declined(merged)
	}
	running, cancel := budget.context(ctx)
	defer cancel()
	return merge(async.Map(sets, func(s *targetSet) *plan.Document { return s.finishSweep(running, plans[s], true) }))
}

func (s *targetSet) planSweep(ctx context.Context, locks *scopeLocks) *plan.Document {
	if doc := s.connect(ctx); doc != nil {
		return doc
	}
	if doc := locks.take(s.regions); doc != nil {
		return doc
	}
	return s.planConnected(ctx)
}

// doubtGhosts has the ghosts of models that stay confirmed afresh. The rest is
// not asked after again: a read that lags would show it as a new resource.
func (s *targetSet) doubtGhosts(doc *plan.Document) {
	stays, ghosts := map[string]bool{}, map[cloud.Ref]bool{}
	for _, m := range doc.Models {
		stays[m.UUID] = m.Action != plan.Delete
	}
	for _, finding := range doc.Findings {
		if finding.Kind == plan.FindingGhost && stays[finding.ModelUUID] {
			ghosts[finding.Resource] = true
		}
	}
	maps.DeleteFunc(s.in.Gone, func(key plan.Key, _ bool) bool { return ghosts[key.Ref] })
}

// fallsShort reports whether a plan keeps something only because the one that it follows did.
func fallsShort(doc *plan.Document) bool {
	return slices.ContainsFunc(doc.Models, func(m plan.Model) bool { return m.Reason == plan.ReasonNotInPlan }) ||
		slices.ContainsFunc(doc.Resources, func(item plan.Item) bool { return item.Reason == plan.ReasonNotInPlan })
}

// finishSweep reads the record again, so that a model that has changed since
// the plan is spared, and carries out what is left of it.
func (s *targetSet) finishSweep(ctx context.Context, doc *plan.Document, prompted bool) *plan.Document {
	if doc.HasWork() {
		s.follow(doc, true)
		if prompted {
			s.takeInventory(ctx)
		}
		s.readRecord(ctx)
		s.doubtGhosts(doc)
		first := doc
		doc = s.plan(ctx)
		if fallsShort(doc) {
			inheritTrouble(doc, first)
		}
		s.in.Shrink = prompted || s.job.Saved != nil
	}
	if doc.HasWork() {
		doc = newRun(s, doc).carryOut(ctx)
	}
	if doc.Run == nil {
		// With nothing to delete there is nothing to confirm, and no second look.
		doc.Run = &plan.Run{Interrupted: async.Interrupted(ctx)}
		for i := range doc.Resources {
			doc.Resources[i].Outcome = plan.Kept
		}
	}
	doc.Run.Seconds = time.Since(s.started).Seconds()
	doc.Run.Targets = []plan.TargetRun{{Name: s.targets[0].Name, Seconds: doc.Run.Seconds, ExitCode: doc.ExitCode(false)}}
	return doc
}
