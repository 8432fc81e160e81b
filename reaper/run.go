package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	// quietLooks is how many looks, --settle apart, must find nothing to do.
	quietLooks = 2
	// maxPasses bounds the chase of things that something keeps making.
	maxPasses = 5
	// maxFailedLooks is how often a listing that fails in passing is tried again.
	maxFailedLooks = 4
)

// run carries out one targetSet's plan.
type run struct {
	*targetSet
	// report begins as the plan.
	report         *plan.Document
	results        *results
	records        []*recordRemoval
	journal        *journal
	changed        atomic.Bool
	firstPassEnded time.Time
	// lookErrors are those of the looks that the verdict rests on.
	lookErrors []plan.Problem
	// watched stands in for the journal in a wait, which writes none.
	watched []plan.Item
}

func newRun(s *targetSet, doc *plan.Document) *run {
	report := *doc
	s.follow(doc, s.in.Shrink)
	s.in.Underway = true
	return &run{targetSet: s, report: &report, results: newResults(doc.Purpose), journal: newJournal(s)}
}

// carryOut executes the plan, confirms it if asked to, and returns the report.
func (r *run) carryOut(ctx context.Context) *plan.Document {
	r.report.Run = &plan.Run{}
	first := r.in.Earlier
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

// execute journals one pass's work, and only then does it.
func (r *run) execute(ctx context.Context, doc *plan.Document, work []*result) error {
	removals := r.newRemovals(doc, work)
	if len(work)+len(removals) == 0 {
		return nil
	}
	if r.in.Purpose != plan.Wait {
		if err := r.journal.commit(append(plannedEntries(doc, work), r.rescuedEntries(doc, work)...)); err != nil {
			for _, l := range work {
				l.settle(plan.Failed, "not tried, since the journal cannot be written")
			}
			return err
		}
	}
	r.beginRemovals(removals)
	planned := make([]plan.Item, 0, len(work))
	for _, l := range work {
		if l.item.Action == plan.Delete || r.in.Purpose == plan.Wait {
			planned = append(planned, l.item)
		}
		if l.item.WorthRemembering() && r.in.Purpose == plan.Wait {
			r.watched = append(r.watched, l.item)
		}
	}
	if len(planned) > 0 {
		r.emit(Event{Planned: planned})
	}
	newPass(r, doc, work).run(ctx, removals)
	if r.firstPassEnded.IsZero() {
		r.firstPassEnded = time.Now()
	}
	for _, l := range work {
		r.gone[l.item.Key()] = l.item.Outcome == plan.Gone
	}
	return nil
}

// plannedEntries describes a pass, with the links that its deletes will erase.
func plannedEntries(doc *plan.Document, work []*result) []entry {
	var entries []entry
	for i := range doc.Models {
		if doc.Models[i].Action != plan.Keep {
			entries = append(entries, entry{Event: eventModel, Model: &doc.Models[i]})
		}
	}
	inWork := map[plan.Key]bool{}
	for _, l := range work {
		inWork[l.item.Key()] = true
	}
	for i := range doc.Resources {
		item := &doc.Resources[i]
		// What is kept is remembered only if what it hangs on is about to go.
		if inWork[item.Key()] || item.Action == plan.Delete || (item.WorthRemembering() && inWork[item.Place.Key(item.Via)]) {
			entries = append(entries, entry{Event: eventPlanned, Resource: item, Tentative: item.Via.ID != "" || !marked(item)})
		}
	}
	return entries
}

// rescuedEntries strikes out the remembered links that someone has undone. Once
// the bearer is deleted, it would look as if that had undone them.
func (r *run) rescuedEntries(doc *plan.Document, work []*result) (entries []entry) {
	going, still := map[plan.Key]bool{}, map[plan.Key]cloud.Ref{}
	for _, l := range work {
		going[l.item.Key()] = !r.gone[l.item.Key()]
	}
	for i := range doc.Resources {
		if item := &doc.Resources[i]; item.Reason != plan.ReasonNotOwned {
			still[item.Key()] = item.Via
		}
	}
	remembered := slices.Concat(r.in.Memory.Items, r.in.Memory.Tentative)
	if r.job.Saved != nil {
		remembered = append(remembered, r.job.Saved.Resources...)
	}
	for _, item := range remembered {
		// A listing that overlaps another run's delete may show just the same.
		overlapped := r.journals.vouched[item.Key()].After(r.seen.Add(r.skew))
		if going[item.Place.Key(item.Via)] && still[item.Key()] != item.Via && !overlapped {
			item.Action, item.Reason, item.Outcome, item.Detail = plan.Keep, plan.ReasonNotOwned, plan.Kept, "it is no longer part of "+item.Via.String()
			entries = append(entries, entry{Event: eventOutcome, Resource: &item})
		}
	}
	return entries
}

// confirm looks again and again, deleting late arrivals, until enough looks in
// a row show nothing to do and Juju has let go. quiet looks have been had already.
func (r *run) confirm(ctx context.Context, quiet int) error {
	passes, failedLooks := 1, 0
	for quiet < quietLooks {
		if quiet > 0 {
			r.emit(Event{Waiting: "a second look, to be sure that nothing arrives late"})
			sleep(ctx, r.job.Settle)
		}
		// The record comes first: only a look after Juju has stopped launching counts.
		stillListed := r.pollRecords(ctx)
		r.takeInventory(ctx)
		r.in.Memory.Items = append(r.in.Memory.Items, r.watched...)
		doc := r.plan(ctx)
		if ctx.Err() != nil || r.journalErr != nil {
			return r.journalErr // finish reports what stays unconfirmed
		}
		known := r.results.size()
		work := r.results.absorb(doc)
		r.results.noteVanished(r.isGone())
		if quiet == 0 {
			r.lookErrors = nil
		}
		r.lookErrors = appendNew(r.lookErrors, doc.Errors...)
		r.report.Refusals = appendNew(r.report.Refusals, doc.Refusals...)

		arrivals := r.results.size() > known && len(work) > 0 && r.in.Purpose != plan.Wait
		switch {
		case arrivals && passes == maxPasses:
			for _, l := range work {
				l.settle(plan.Failed, fmt.Sprintf("new resources still appear after %d passes: something keeps making them", maxPasses))
			}
			return nil
		case len(work) > 0 || len(r.newRemovals(doc, nil)) > 0:
			if arrivals {
				passes++
			}
			if err := r.execute(ctx, doc, work); err != nil {
				return err
			}
			if !arrivals {
				sleep(ctx, r.job.Settle) // only a lagging listing brings the same thing back
			}
		case r.failedInPassing() && failedLooks < maxFailedLooks:
			failedLooks++
			sleep(ctx, max(r.job.Settle, cloud.Backoff(failedLooks+2, nil)))
		case stillListed:
			r.awaitRecords(ctx, doc)
		case r.awaitsLaunch():
			r.emit(Event{Waiting: "a pending machine, whose launch may be in flight"})
			sleep(ctx, max(r.job.Settle, time.Second))
		default:
			r.noteWithheld(doc)
			quiet++
			continue
		}
		quiet = 0
	}
	r.report.Run.Confirmed = len(r.lookErrors) == 0 && len(r.report.Errors) == 0
	return nil
}

// isGone returns a test of whether the latest look proves a resource gone. For
// an instance, absence from a listing is not enough.
func (r *run) isGone() func(plan.Key) bool {
	present, unread := map[plan.Key]bool{}, map[plan.Key]bool{}
	for _, view := range r.in.Views {
		place := view.Place()
		for _, resource := range view.Resources {
			present[place.Key(resource.Ref())] = true
		}
		for kind := range view.Unread {
			unread[place.Key(cloud.Ref{Kind: kind})] = true
		}
	}
	return func(key plan.Key) bool {
		kindKey := key
		kindKey.ID = ""
		return !present[key] && !unread[kindKey] && (key.Kind != cloud.Instance || r.gone[key])
	}
}

func interrupted(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// finish writes the report.
func (r *run) finish(ctx context.Context, failure error) *plan.Document {
	report := r.report
	report.Resources = r.results.items()
	report.Models = slices.Clone(report.Models)
	for _, removal := range r.records {
		removal.reportTo(report, r.job.Wait)
	}
	report.Errors = appendNew(slices.Clone(report.Errors), r.lookErrors...)
	report.Run.Changed, report.Run.Interrupted = r.changed.Load(), interrupted(ctx)
	report.Run.Seconds = time.Since(r.started).Seconds()
	if r.job.Wait && !report.Run.Confirmed && failure == nil && report.ExitCode(false) == plan.ExitDone {
		failure = errors.New(cutShort(ctx, "a second look could confirm that nothing is left"))
	}
	for i := range report.Models {
		if len(report.Models[i].Steps) > 0 {
			r.journal.note(entry{Event: eventOutcome, Model: &report.Models[i]})
		}
	}
	addFailure := func(err error) {
		if err != nil {
			report.Errors = appendNew(report.Errors, plan.Problem{Target: r.targets[0].Name, Detail: err.Error()})
		}
	}
	addFailure(failure)
	addFailure(r.journal.close(report.ExitCode(false)))
	return report
}
