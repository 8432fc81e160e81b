package reaper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

func newRun(s *targetSet, doc *plan.Document) *run {
	report := *doc
	s.follow(doc, s.in.Shrink)
	s.in.Underway = true
	return &run{jujuSide: &jujuSide{targetSet: s, changer: newChanger(s), results: newResults(doc.Purpose)}, report: &report}
}

// carryOut executes the plan, confirms it if asked to, and returns the report.
func (r *run) carryOut(ctx context.Context) *plan.Document {
	r.report.Run = &plan.Run{}
	first := r.in.Earlier
	if r.in.Purpose == plan.Sweep {
		r.announcer = newAnnouncer(r.targetSet, r.changer, r.report)
		r.announcer.open(ctx)
	}
	work := r.results.absorb(first)
	err := r.execute(ctx, first, work)
	if err == nil && r.job.Wait {
		quiet := 0
		if len(work) == 0 && len(r.records) == 0 && len(first.Errors) == 0 {
			quiet = 1 + r.looks
		}
		err = r.confirm(ctx, quiet)
	}
	return r.finish(ctx, err)
}

// finish writes the report.
func (r *run) finish(ctx context.Context, failure error) *plan.Document {
	report := r.report
	report.Resources = r.results.items()
	report.Models = slices.Clone(report.Models)
	for _, removal := range r.records {
		removal.reportTo(report, r.job.Wait)
	}
	if r.announcer != nil {
		r.announcer.close(ctx)
	}
	report.Errors = appendNew(slices.Clone(report.Errors), r.lookErrors...)
	report.Run.Changed, report.Run.Interrupted = r.changer.changed.Load(), interrupted(ctx)
	report.Run.Seconds = time.Since(r.started).Seconds()
	if r.job.Wait && !report.Run.Confirmed && failure == nil && report.ExitCode(false) == plan.ExitDone {
		failure = errors.New(cutShort(ctx, "a second look could confirm that nothing is left"))
	}
	for i := range report.Models {
		if len(report.Models[i].Steps) > 0 {
			r.changer.journal.note(entry{Event: eventOutcome, Model: &report.Models[i]})
		}
	}
	// No task has told of what the plan itself had to leave.
	for _, l := range r.results.all {
		if l.item.Left && l.tries == 0 {
			r.changer.journal.note(entry{Event: eventOutcome, Resource: &l.item})
		}
	}
	addFailure := func(err error) {
		if err != nil {
			report.Errors = appendNew(report.Errors, plan.Problem{Target: r.targets[0].Name, Detail: err.Error()})
		}
	}
	addFailure(failure)
	addFailure(r.changer.journal.close(report.ExitCode(false)))
	return report
}
