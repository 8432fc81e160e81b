package reaper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// merge makes one document of each target's.
func merge(docs []*plan.Document) *plan.Document {
	if len(docs) == 1 {
		return docs[0]
	}
	if len(docs) == 0 {
		return failure(plan.Status, "", "there is no target")
	}
	merged := plan.NewDocument(docs[0].Purpose, docs[0].Created)
	merged.Selected = docs[0].Selected
	merged.Options.GraceSeconds = docs[0].Options.GraceSeconds
	for _, doc := range docs {
		merged.Scopes = append(merged.Scopes, doc.Scopes...)
		merged.Controllers = list.AppendNew(merged.Controllers, doc.Controllers...)
		merged.Models = append(merged.Models, doc.Models...)
		merged.Skipped = append(merged.Skipped, doc.Skipped...)
		merged.Resources = append(merged.Resources, doc.Resources...)
		merged.Findings = append(merged.Findings, doc.Findings...)
		merged.Refusals = append(merged.Refusals, doc.Refusals...)
		merged.Errors = append(merged.Errors, doc.Errors...)
		merged.Warnings = list.AppendNew(merged.Warnings, doc.Warnings...)
		merged.Doubts = list.AppendNew(merged.Doubts, doc.Doubts...)
		widen(&merged.Options, doc.Options)
	}
	for _, doc := range docs {
		merged.Warnings = slices.DeleteFunc(merged.Warnings, func(warning string) bool { return slices.Contains(doc.Disproved, warning) })
	}
	merged.Run = mergeRuns(docs)
	return merged
}

func mergeRuns(docs []*plan.Document) *plan.Run {
	var merged *plan.Run
	unconfirmed := false
	for _, doc := range docs {
		if doc.Run == nil {
			continue
		}
		if merged == nil {
			merged = &plan.Run{}
		}
		if doc.HasWork() && !doc.Run.Confirmed {
			unconfirmed = true
		}
		merged.Confirmed = (merged.Confirmed || doc.Run.Confirmed) && !unconfirmed
		merged.Seconds = max(merged.Seconds, doc.Run.Seconds)
		merged.Changed = merged.Changed || doc.Run.Changed
		merged.Interrupted = merged.Interrupted || doc.Run.Interrupted
		merged.Targets = append(merged.Targets, doc.Run.Targets...)
	}
	return merged
}

// widen makes options that allow what each target planned. That cannot add to a
// saved plan, which only ever shrinks.
func widen(merged *plan.Options, part plan.Options) {
	least := func(a, b float64) float64 {
		if a == 0 || b == 0 {
			return a + b
		}
		return min(a, b)
	}
	merged.OlderThanSeconds = least(merged.OlderThanSeconds, part.OlderThanSeconds)
	merged.TTLSeconds = least(merged.TTLSeconds, part.TTLSeconds)
	merged.GraceSeconds = min(merged.GraceSeconds, part.GraceSeconds)
	merged.TTLTags = merged.TTLTags || part.TTLTags
	merged.Match = list.AppendNew(merged.Match, part.Match...)
	// As patterns, one target's could outrank another's.
	for _, pattern := range part.TTLs {
		merged.TTLSeconds = least(merged.TTLSeconds, pattern.Seconds)
		merged.Match = list.AppendNew(merged.Match, pattern.Match)
	}
	merged.Protect = list.AppendNew(merged.Protect, part.Protect...)
	merged.KeepStorage = merged.KeepStorage || part.KeepStorage
	merged.Include = plan.IncludeOf(append(merged.Include.Words(), part.Include.Words()...))
}

func failure(purpose plan.Purpose, target, detail string) *plan.Document {
	doc := plan.NewDocument(purpose, time.Now())
	doc.Errors = []plan.Problem{{Target: target, Detail: detail}}
	return doc
}

func addError(doc *plan.Document, m plan.Model, format string, args ...any) {
	doc.Errors = append(slices.Clip(doc.Errors), plan.Problem{Target: m.Target, Detail: about(m, format, args...)})
}

func addWarning(doc *plan.Document, m plan.Model, format string, args ...any) {
	doc.Warnings = append(slices.Clip(doc.Warnings), about(m, format, args...))
}

func about(m plan.Model, format string, args ...any) string {
	return "model " + cmp.Or(m.Name, m.UUID) + " " + fmt.Sprintf(format, args...)
}

func declined(doc *plan.Document) *plan.Document {
	doc.Refusals = append(doc.Refusals, plan.Refusal{Reason: plan.ReasonDeclined, Detail: "the plan was not approved; nothing was changed"})
	return doc
}

// inheritTrouble keeps an earlier plan's errors and refusals in one that follows
// it. What they left out of the first stays out of the second.
func inheritTrouble(doc, earlier *plan.Document) {
	doc.Errors = list.AppendNew(doc.Errors, earlier.Errors...)
	doc.Refusals = list.AppendNew(doc.Refusals, earlier.Refusals...)
}

func hasTrouble(doc *plan.Document) bool { return len(doc.Errors)+len(doc.Refusals) > 0 }

func refused(doc *plan.Document) bool {
	onlyErrors := len(doc.Errors) > 0 && !doc.HasWork()
	return onlyErrors || len(doc.Refusals) > 0
}

// halted reports whether a kill must not start. If time is the cause, it says so in the plan.
func halted(ctx context.Context, doc *plan.Document) bool {
	if ctx.Err() != nil {
		doc.Errors = append(doc.Errors, plan.Problem{Detail: async.CutShort(ctx, "the plan was complete; nothing was changed")})
		return true
	}
	return refused(doc)
}
