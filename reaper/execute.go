package reaper

import (
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// run carries out one plan.
type run struct {
	*jujuSide
	// report begins as the plan.
	report         *plan.Document
	announcer      *announcer
	firstPassEnded time.Time
	// lookErrors are those of the looks that the verdict rests on.
	lookErrors []plan.Problem
	// watched stands in for the journal in a wait, which writes none.
	watched []plan.Item
}

// execute journals one pass's work, and only then does it.
func (r *run) execute(ctx context.Context, doc *plan.Document, work []*result) error {
	removals := r.newRemovals(doc, work)
	if len(work)+len(removals) == 0 {
		return nil
	}
	if r.in.Purpose != plan.Wait {
		if err := r.changer.journal.commit(append(plannedEntries(doc, work), r.rescuedEntries(doc, work)...)); err != nil {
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
	newPass(r.jujuSide, doc, work).run(ctx, removals)
	if r.firstPassEnded.IsZero() {
		r.firstPassEnded = time.Now()
	}
	for _, l := range work {
		r.gone[l.item.Key()] = l.item.Outcome == plan.Gone
		if m := r.changer.facts.models[l.item.ModelUUID]; r.gone[l.item.Key()] && (l.item.Kind == cloud.Instance || m.Usage.Instances == 0) {
			r.begun[m.UUID] = true
		}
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
		unread := slices.ContainsFunc(doc.Scopes, func(s plan.Scope) bool {
			return s.Key(item.Ref()) == item.Key() && slices.Contains(s.Unread, item.Kind)
		})
		if going[item.Place.Key(item.Via)] && still[item.Key()] != item.Via && !overlapped && !unread {
			item.Action, item.Reason, item.Outcome, item.Detail = plan.Keep, plan.ReasonNotOwned, plan.Kept, "it is no longer part of "+item.Via.String()
			entries = append(entries, entry{Event: eventOutcome, Resource: &item})
		}
	}
	return entries
}
