package reaper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// run is a command that changes something, or waits.
type run struct {
	*targetSet
	executor *execute.Run
	journal  *journal.Writer
	// report begins as the plan.
	report    *plan.Document
	announcer *announcer
	// lookErrors are those of the looks that the verdict rests on.
	lookErrors []plan.Problem
	// inPart tells the types of cloud that a mixed kill is at work in.
	inPart func(cloudName string) bool
}

func newRun(s *targetSet, doc *plan.Document) *run {
	report := *doc
	report.Models = slices.Clone(doc.Models)
	s.follow(doc, s.in.Shrink)
	s.in.Underway = true
	if isMixed(doc) {
		s.job.Wait = true
	}
	writer := s.newJournal()
	return &run{targetSet: s, executor: s.newExecutor(writer), journal: writer, report: &report}
}

func (s *targetSet) newJournal() *journal.Writer {
	header := journal.Entry{Purpose: s.in.Purpose, Scopes: s.places(), Tags: s.in.Selection.Tags, Others: s.questions.Nameless}
	return journal.NewWriter(s.job.StateDir, header, s.skew)
}

func (s *targetSet) newExecutor(writer *journal.Writer) *execute.Run {
	options := execute.Options{Wait: s.job.Wait, Settle: s.job.Settle, Concurrency: s.job.Concurrency, Saved: s.job.Saved, Started: s.started, Emit: s.emit}
	for _, r := range s.regions {
		options.Regions = append(options.Regions, r.Region)
	}
	return execute.NewRun(options, s, writer, s.latest())
}

// carryOut executes the plan, confirms it if asked to, and returns the report.
func (r *run) carryOut(ctx context.Context) *plan.Document {
	r.report.Run = &plan.Run{}
	first := r.in.Earlier
	if isMixed(first) {
		return r.finish(ctx, r.clustersFirst(ctx))
	}
	if r.in.Purpose == plan.Sweep {
		r.announcer = newAnnouncer(r)
		r.announcer.open(ctx)
	}
	work := r.executor.Absorb(first, r.latest())
	err := r.executor.Execute(ctx, work)
	if err == nil && r.job.Wait {
		quiet := 0
		if work.Empty() && len(first.Errors) == 0 {
			quiet = 1 + r.looks
		}
		err = r.confirm(ctx, quiet)
	}
	return r.finish(ctx, err)
}

// finish writes the report.
func (r *run) finish(ctx context.Context, failure error) *plan.Document {
	report := r.report
	r.executor.Report(report)
	if r.announcer != nil {
		r.announcer.close(ctx)
	}
	report.Errors = list.AppendNew(slices.Clone(report.Errors), r.lookErrors...)
	report.Run.Changed = r.executor.Changed()
	report.Run.Interrupted = async.Interrupted(ctx)
	report.Run.Seconds = time.Since(r.started).Seconds()
	// With --wait, exit 0 means confirmed gone.
	unconfirmed := r.job.Wait && !report.Run.Confirmed
	looksDone := failure == nil && report.ExitCode(false) == plan.ExitDone
	if unconfirmed && looksDone {
		failure = errors.New(async.CutShort(ctx, "a second look could confirm that nothing is left"))
	}
	r.executor.JournalOutcomes(report)
	addFailure := func(err error) {
		if err != nil {
			report.Errors = list.AppendNew(report.Errors, plan.Problem{Target: r.targets[0].Name, Detail: err.Error()})
		}
	}
	addFailure(failure)
	addFailure(r.journal.Close(report.ExitCode(false)))
	return report
}
