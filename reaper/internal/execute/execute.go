package execute

import (
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// Execute journals one pass's work, and only then does it.
func (r *Run) Execute(ctx context.Context, todo Work) error {
	doc, work, removals := todo.doc, todo.results, todo.removals
	if todo.Empty() {
		return nil
	}
	if r.survey.Input.Purpose != plan.Wait {
		if err := r.journal.Commit(append(plannedEntries(doc, work), r.rescuedEntries(doc, work)...)...); err != nil {
			for _, l := range work {
				l.settle(plan.Failed, "not tried, since the journal cannot be written")
			}
			return err
		}
	}
	r.beginRemovals(removals)
	planned := make([]plan.Item, 0, len(work))
	for _, l := range work {
		if l.item.Action == plan.Delete || r.survey.Input.Purpose == plan.Wait {
			planned = append(planned, l.item)
		}
		if l.item.WorthRemembering() && r.survey.Input.Purpose == plan.Wait {
			r.watched = append(r.watched, l.item)
		}
	}
	if len(planned) > 0 {
		r.options.Emit(Event{Planned: planned})
	}
	newPass(r, doc, work).run(ctx, removals)
	if r.firstPassEnded.IsZero() {
		r.firstPassEnded = time.Now()
	}
	models := map[string]plan.Model{}
	for _, m := range doc.Models {
		models[m.UUID] = m
	}
	for _, l := range work {
		r.survey.Gone[l.item.Key()] = l.item.Outcome == plan.Gone
		if m := models[l.item.ModelUUID]; r.survey.Gone[l.item.Key()] && (l.item.Kind == cloud.Instance || m.Usage.Instances == 0) {
			r.begun[m.UUID] = true
		}
	}
	return nil
}

// plannedEntries describes a pass, with the links that its deletes will erase.
func plannedEntries(doc *plan.Document, work []*result) []journal.Entry {
	var entries []journal.Entry
	for i := range doc.Models {
		if doc.Models[i].Action != plan.Keep {
			entries = append(entries, journal.Entry{Event: journal.EventModel, Model: &doc.Models[i]})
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
			entries = append(entries, journal.Entry{Event: journal.EventPlanned, Resource: item, Tentative: item.Via.ID != "" || !journal.ProvesItself(item)})
		}
	}
	return entries
}

// rescuedEntries strikes out the remembered links that someone has undone. Once
// the bearer is deleted, it would look as if that had undone them.
func (r *Run) rescuedEntries(doc *plan.Document, work []*result) (entries []journal.Entry) {
	going, still := map[plan.Key]bool{}, map[plan.Key]cloud.Ref{}
	for _, l := range work {
		going[l.item.Key()] = !r.survey.Gone[l.item.Key()]
	}
	for i := range doc.Resources {
		if item := &doc.Resources[i]; item.Reason != plan.ReasonNotOwned {
			still[item.Key()] = item.Via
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
		if going[item.Place.Key(item.Via)] && still[item.Key()] != item.Via && !overlapped && !unread {
			item.Action, item.Reason, item.Outcome, item.Detail = plan.Keep, plan.ReasonNotOwned, plan.Kept, "it is no longer part of "+item.Via.String()
			entries = append(entries, journal.Entry{Event: journal.EventOutcome, Resource: &item})
		}
	}
	return entries
}
