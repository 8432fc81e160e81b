package execute

import (
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// Execute journals one pass's work, and only then does it.
func (r *Run) Execute(ctx context.Context, work Work) error {
	if work.Empty() {
		return nil
	}
	onlyWatches := r.survey.Input.Purpose == plan.Wait
	if !onlyWatches {
		if err := r.journal.Commit(slices.Concat(plannedEntries(work), r.rescuedEntries(work))...); err != nil {
			work.Fail("not tried, since the journal cannot be written")
			return err
		}
	}
	r.beginRemovals(work.removals)
	var planned []plan.Item
	for _, res := range work.results {
		if onlyWatches || res.item.Action == plan.Delete {
			planned = append(planned, res.item)
		}
		if onlyWatches && rules.WorthRemembering(&res.item) {
			r.watched = append(r.watched, res.item)
		}
	}
	if len(planned) > 0 {
		r.options.Emit(Event{Planned: planned})
	}
	newPass(r, work.doc, work.results).run(ctx, work.removals)
	if r.firstPassEnded.IsZero() {
		r.firstPassEnded = time.Now()
	}
	for _, res := range work.results {
		r.survey.Input.Gone[res.item.Key()] = res.item.Outcome == plan.Gone
	}
	return nil
}

// plannedEntries describes a pass, with the links that its deletes will erase.
func plannedEntries(work Work) []journal.Entry {
	doc := work.doc
	var entries []journal.Entry
	for i := range doc.Models {
		if doc.Models[i].Action != plan.Keep {
			entries = append(entries, journal.Entry{Event: journal.EventModel, Model: &doc.Models[i]})
		}
	}
	inWork := map[plan.Key]bool{}
	for _, res := range work.results {
		inWork[res.item.Key()] = true
	}
	for i := range doc.Resources {
		item := &doc.Resources[i]
		// What is kept is remembered only if what it hangs on is about to go.
		losesParent := rules.WorthRemembering(item) && inWork[item.Place.Key(item.Via)]
		changes := inWork[item.Key()] || item.Action == plan.Delete
		if changes || losesParent {
			restsOnLink := item.Via.ID != "" || !journal.ProvesItself(item)
			entries = append(entries, journal.Entry{Event: journal.EventPlanned, Resource: item, Tentative: restsOnLink})
		}
	}
	return entries
}

// rescuedEntries strikes out the remembered links that someone has undone. Once
// the parent is deleted, it would look as if that had undone them.
func (r *Run) rescuedEntries(work Work) (entries []journal.Entry) {
	doc := work.doc
	going := map[plan.Key]bool{}
	for _, res := range work.results {
		going[res.item.Key()] = !r.survey.Input.Gone[res.item.Key()]
	}
	parents := map[plan.Key]cloud.Ref{}
	for i := range doc.Resources {
		if item := &doc.Resources[i]; item.Reason != plan.ReasonNotOwned {
			parents[item.Key()] = item.Via
		}
	}
	remembered := slices.Concat(r.survey.Input.Memory.Items, r.survey.Input.Memory.Tentative)
	if r.options.Saved != nil {
		remembered = append(remembered, r.options.Saved.Resources...)
	}
	for _, item := range remembered {
		// A listing that overlaps another run's delete may show just the same.
		overlapped := r.survey.Journal.Recorded[item.Key()].After(r.survey.Seen.Add(r.survey.Skew))
		unread := slices.ContainsFunc(doc.Scopes, func(s plan.Scope) bool {
			return s.Key(item.Ref()) == item.Key() && slices.Contains(s.Unread, item.Kind)
		})
		detached := going[item.Place.Key(item.Via)] && parents[item.Key()] != item.Via
		uncertain := overlapped || unread
		if detached && !uncertain {
			item.Action = plan.Keep
			item.Reason = plan.ReasonNotOwned
			item.Outcome = plan.Kept
			item.Detail = "it is no longer part of " + item.Via.String()
			entries = append(entries, journal.Entry{Event: journal.EventOutcome, Resource: &item})
		}
	}
	return entries
}
