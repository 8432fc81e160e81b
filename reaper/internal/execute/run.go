// Package execute carries out plans. A pass gives each resource a task, batches
// the tasks' calls, and then tells Juju. Only change.go can change a cloud or
// Juju, and it asks package gate first.
package execute

import (
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// Options are the same for a whole run.
type Options struct {
	Regions []*Region
	// Wait means that each delete is watched until the resource is gone.
	Wait   bool
	Settle time.Duration
	// Concurrency is how many changes are in flight in each region. Zero chooses a default.
	Concurrency int
	// Saved is the plan of "kill --plan", or nil.
	Saved   *plan.Document
	Started time.Time
	Emit    func(Event)
}

// Survey is what a plan was made from.
type Survey struct {
	// Each pass adds to Input.Gone.
	Input plan.Input
	// Seen and Asked are when the inventories and the record were read.
	Seen, Asked time.Time
	// Skew is how far the clouds' clock is ahead of ours.
	Skew    time.Duration
	Journal journal.Memory
	// Controllers holds each controller by its UUID.
	Controllers map[string]Controller
}

// Reader reads again what a survey has read. It is safe for concurrent use.
type Reader interface {
	Look(ctx context.Context, place plan.Place) plan.View
	// ReadRecord asks the controllers for all that the verdicts on these reads turn on.
	ReadRecord(ctx context.Context, in plan.Input) plan.Record
	ReadJournal() (journal.Memory, error)
	CloudTime() time.Time
}

// Event is a piece of progress. One of its fields is set.
type Event struct {
	// Planned are deletions that have joined the run.
	Planned []plan.Item
	// Settled is a deletion that has a new outcome. Accepted may be followed by another.
	Settled *plan.Item
	// Waiting says what the run is waiting for now.
	Waiting string
	// Note tells of a step that was taken.
	Note string
}

// Run carries out one plan, and those that follow it.
type Run struct {
	options Options
	reader  Reader
	journal *journal.Writer
	changer *changer
	// survey is the latest.
	survey  Survey
	results *results
	records []*recordRemoval
	// removalOf holds the same by the model's UUID.
	removalOf map[string]*recordRemoval
	// progress is written by the gate of each pass.
	progress       map[string]plan.Progress
	firstPassEnded time.Time
	// watched stands in for the journal in a wait, which writes none.
	watched []plan.Item
}

// NewRun starts from the survey that the approved plan was made from.
func NewRun(options Options, reader Reader, writer *journal.Writer, survey Survey) *Run {
	return &Run{options: options, reader: reader, journal: writer, changer: newChanger(writer), survey: survey,
		results: newResults(survey.Input.Purpose), progress: map[string]plan.Progress{}, removalOf: map[string]*recordRemoval{}}
}

// Work is what one plan leaves to do.
type Work struct {
	doc      *plan.Document
	results  []*result
	removals []*recordRemoval
	// Arrivals means that there are resources to delete, and that the plan has some that are new to the run.
	Arrivals bool
}

// Empty reports whether there is nothing to do, in a cloud or in Juju.
func (w Work) Empty() bool { return len(w.results)+len(w.removals) == 0 }

// Fail gives up on the work's resources.
func (w Work) Fail(detail string) {
	for _, res := range w.results {
		res.settle(plan.Failed, detail)
	}
}

// Absorb takes in a plan with the survey that it was made from, and returns what is to do.
func (r *Run) Absorb(doc *plan.Document, survey Survey) Work {
	r.survey = survey
	known := len(r.results.all)
	work := Work{doc: doc, results: r.results.absorb(doc)}
	work.removals = r.newRemovals(doc, work.results)
	deletes := len(work.results) > 0 && survey.Input.Purpose != plan.Wait
	work.Arrivals = deletes && len(r.results.all) > known
	return work
}

// BeginPart has the next plan count as a first one, since it is about other models.
func (r *Run) BeginPart() {
	r.results.plans = 0
	r.firstPassEnded = time.Time{}
}

// Items returns every resource that the run has met, as it stands now.
func (r *Run) Items() []plan.Item { return r.results.items() }

// Watched returns what a wait has seen and must remember.
func (r *Run) Watched() []plan.Item { return r.watched }

// Changed reports whether a change may have been made.
func (r *Run) Changed() bool { return r.changer.changed.Load() }

// FollowsWorkload reports whether the run has met something that a workload made.
func (r *Run) FollowsWorkload() bool {
	return slices.ContainsFunc(r.results.all, func(res *result) bool { return res.item.Kind.OfWorkload() })
}

// NoteVanished settles what was left or kept, and is gone by the latest look.
func (r *Run) NoteVanished(isGone func(plan.Key) bool) { r.results.noteVanished(isGone) }

// Report writes the outcomes of resources and of Juju's steps into report.
func (r *Run) Report(report *plan.Document) {
	report.Resources = r.results.items()
	report.Warnings = slices.Clip(report.Warnings)
	for i := range report.Models {
		if removal := r.removalOf[report.Models[i].UUID]; removal != nil {
			removal.reportTo(report, &report.Models[i], r.options.Wait)
		}
	}
}

// JournalOutcomes writes down the outcomes that no task has told of: those of
// the models, and of what the plan itself had to leave.
func (r *Run) JournalOutcomes(report *plan.Document) {
	for i := range report.Models {
		if len(report.Models[i].Steps) > 0 {
			r.journal.Note(journal.Entry{Event: journal.EventOutcome, Model: &report.Models[i]})
		}
	}
	for _, res := range r.results.all {
		if res.item.Left && res.tries == 0 {
			r.journal.Note(journal.Entry{Event: journal.EventOutcome, Resource: &res.item})
		}
	}
}
