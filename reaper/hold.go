package reaper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// Term is how long a hold lasts: For some time by the cloud's clock, Until a
// time, or with neither for ever.
type Term struct {
	For    time.Duration
	Until  time.Time
	Reason string
}

// Keep places a hold on the selected models, unless they have a longer one.
func Keep(ctx context.Context, job Job, term Term) *plan.Document {
	return setHolds(ctx, job, plan.Holding, &term)
}

// Unkeep lifts the holds of the selected models.
func Unkeep(ctx context.Context, job Job) *plan.Document {
	return setHolds(ctx, job, plan.Unholding, nil)
}

// holder is one run of Keep or, with no term, of Unkeep.
type holder struct {
	*tagger
	journal *journal.Writer
	term    *Term
	// wanted is, by model, the hold that must be read back. Nil is none.
	wanted map[string]*plan.Hold
	// obstacles says, by model, why an earlier hold may still be there.
	obstacles map[string]error
	report    plan.Document
}

func setHolds(ctx context.Context, job Job, purpose plan.Purpose, term *Term) *plan.Document {
	if job.Selection.Empty() {
		return failure(purpose, "", "no model is selected")
	}
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	s := newTargetSet(&job, purpose, job.Targets)
	before := s.firstPlan(ctx)
	if len(before.Refusals) > 0 || len(before.Models) == 0 {
		return before
	}
	hasEnd := term != nil && !term.Until.IsZero()
	if hasEnd && !term.Until.After(s.CloudTime()) {
		return failure(purpose, "", "--until is in the past: by the cloud's clock it is "+s.CloudTime().UTC().Format(time.RFC3339))
	}
	writer := s.newJournal()
	h := &holder{tagger: newTagger(s, s.newExecutor(writer), before), journal: writer, term: term, wanted: map[string]*plan.Hold{}, obstacles: map[string]error{}}
	for _, m := range before.Models {
		if term == nil {
			h.lift(ctx, m)
		} else {
			h.place(ctx, m, before.Controllers)
		}
	}
	return h.finish(before, h.readBack(ctx))
}

func (h *holder) place(ctx context.Context, m plan.Model, controllers []plan.Controller) {
	user, host := journal.WhoAmI()
	hold := plan.Hold{Until: h.term.Until.UTC().Truncate(time.Second), By: user + "@" + host, Reason: h.term.Reason}
	if h.term.For > 0 {
		hold.Until = nextSecond(h.CloudTime().Add(h.term.For))
	}
	if i := slices.IndexFunc(controllers, func(c plan.Controller) bool { return c.UUID == m.ControllerUUID && c.User != "" }); i >= 0 {
		hold.By = controllers[i].User + " as " + hold.By
	}
	// A colleague may paste a notice's command for a model that is held for ever. The
	// longer hold is written again, so that it reaches what the model has gained since.
	hasLonger := m.Hold != nil && m.Hold.EndsAfter(hold)
	if hasLonger {
		addWarning(&h.report, m, "is already %s. That is longer, and stands: only reaper unkeep shortens a hold", m.Hold)
		hold = *m.Hold
	}
	written, err := h.write(ctx, m.UUID, hold)
	if err != nil && !hasLonger {
		addError(&h.report, m, "is not held: %v", err)
		return
	}
	h.wanted[m.UUID] = &hold
	h.obstacles[m.UUID] = written.failure()
	if written.done > 0 && written.failure() != nil {
		addWarning(&h.report, m, "is held by way of %d of its resources, and the rest refused the tag: %v", written.done, written.failure())
	}
	_ = h.unmark(ctx, m.UUID) // the hold voids any that stays
}

func (h *holder) write(ctx context.Context, model string, hold plan.Hold) (retagging, error) {
	value, err := rules.HoldValue(hold, model)
	if err != nil {
		return retagging{}, err
	}
	written := h.put(ctx, model, plan.TagHold, value)
	if written.done == 0 {
		return written, fmt.Errorf("nothing of it can carry the hold: %w", written.nowhere())
	}
	return written, nil
}

func (h *holder) lift(ctx context.Context, m plan.Model) {
	if len(h.taggablesOf(m.UUID)) == 0 {
		addError(&h.report, m, "has nothing here that could carry a hold: check the project and the region")
		return
	}
	// Without the hold, even one that has ended, a mark from before it would count again.
	if slices.ContainsFunc(h.taggablesOf(m.UUID), func(r *rules.Resource) bool { return len(rules.TagKeys(r.Resource, plan.TagHold)) > 0 }) {
		if err := h.unmark(ctx, m.UUID); err != nil {
			addWarning(&h.report, m, "keeps the mark of an earlier notice, and may go without a new one: %v", err)
		}
	}
	h.wanted[m.UUID] = nil
	h.obstacles[m.UUID] = h.remove(ctx, m.UUID, plan.TagHold).failure()
}

// shows reports whether a model is as this run meant to leave it.
func (h *holder) shows(m plan.Model) bool {
	want, tried := h.wanted[m.UUID]
	if want == nil || m.Hold == nil {
		return !tried || want == m.Hold
	}
	return !want.EndsAfter(*m.Hold)
}

// readBack looks until the cloud shows what it has accepted.
func (h *holder) readBack(ctx context.Context) *plan.Document {
	for giveUp := time.Now().Add(execute.ReadBackPatience); ; {
		h.takeInventory(ctx)
		doc := h.plan(ctx)
		lags := slices.ContainsFunc(doc.Models, func(m plan.Model) bool { return !h.shows(m) && h.obstacles[m.UUID] == nil })
		if !lags || time.Now().After(giveUp) || !async.Sleep(ctx, time.Second) {
			return doc
		}
	}
}

func (h *holder) finish(before, after *plan.Document) *plan.Document {
	var entries []journal.Entry
	for _, was := range before.Models {
		if _, tried := h.wanted[was.UUID]; tried {
			entries = append(entries, h.compare(was, after)...)
		}
	}
	after.Errors = list.AppendNew(after.Errors, h.report.Errors...)
	after.Warnings = list.AppendNew(after.Warnings, h.report.Warnings...)
	after.Run = &plan.Run{Changed: h.executor.Changed(), Seconds: time.Since(h.started).Seconds()}
	// The hold is in the cloud, so it does not depend on the journal.
	if len(entries) > 0 && h.job.StateDir != "" {
		_ = h.journal.Commit(entries...) // close tells
		if err := h.journal.Close(after.ExitCode(false)); err != nil {
			after.Warnings = append(after.Warnings, fmt.Sprintf("history will not show this: %v", err))
		}
	}
	return after
}

// compare reports how a model was read back, and returns the journal's entry if its hold has changed.
func (h *holder) compare(was plan.Model, after *plan.Document) []journal.Entry {
	i := slices.IndexFunc(after.Models, func(m plan.Model) bool { return m.UUID == was.UUID })
	if i < 0 {
		addError(&h.report, was, "could not be read back: check with reaper status")
		return nil
	}
	now := &after.Models[i]
	if !h.shows(*now) {
		if obstacle := h.obstacles[was.UUID]; obstacle != nil && now.Hold != nil {
			addError(&h.report, was, "is still %s, since that tag cannot be changed on %v", now.Hold, obstacle)
		} else {
			addError(&h.report, was, "does not show the change that the cloud accepted: check with reaper status, and run this again")
		}
		return nil
	}
	if h.term != nil {
		if was.Hold != nil && *was.Hold == *h.wanted[was.UUID] {
			return nil // the earlier hold was only written again
		}
		return []journal.Entry{{Event: journal.EventHold, Model: now}}
	}
	if was.Hold == nil {
		now.Detail = "it had no hold"
		return nil
	}
	now.Detail = "it was " + was.Hold.String()
	return []journal.Entry{{Event: journal.EventUnhold, Model: &was}}
}
