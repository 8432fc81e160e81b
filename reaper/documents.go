package reaper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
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
	whole := plan.NewDocument(docs[0].Purpose, docs[0].Created)
	whole.Selected, whole.Options.GraceSeconds = docs[0].Selected, docs[0].Options.GraceSeconds
	for _, doc := range docs {
		whole.Scopes = append(whole.Scopes, doc.Scopes...)
		whole.Controllers = appendNew(whole.Controllers, doc.Controllers...)
		whole.Models = append(whole.Models, doc.Models...)
		whole.Resources = append(whole.Resources, doc.Resources...)
		whole.Findings = append(whole.Findings, doc.Findings...)
		whole.Refusals = append(whole.Refusals, doc.Refusals...)
		whole.Errors = append(whole.Errors, doc.Errors...)
		whole.Warnings = appendNew(whole.Warnings, doc.Warnings...)
		whole.Doubts = appendNew(whole.Doubts, doc.Doubts...)
		widen(&whole.Options, doc.Options)
	}
	for _, doc := range docs {
		whole.Warnings = slices.DeleteFunc(whole.Warnings, func(warning string) bool { return slices.Contains(doc.Disproved, warning) })
	}
	whole.Run = mergeRuns(docs)
	return whole
}

func mergeRuns(docs []*plan.Document) *plan.Run {
	var whole *plan.Run
	unconfirmed := false
	for _, doc := range docs {
		if doc.Run == nil {
			continue
		}
		if whole == nil {
			whole = &plan.Run{}
		}
		unconfirmed = unconfirmed || (doc.HasWork() && !doc.Run.Confirmed)
		whole.Confirmed = (whole.Confirmed || doc.Run.Confirmed) && !unconfirmed
		whole.Seconds = max(whole.Seconds, doc.Run.Seconds)
		whole.Changed = whole.Changed || doc.Run.Changed
		whole.Interrupted = whole.Interrupted || doc.Run.Interrupted
		whole.Targets = append(whole.Targets, doc.Run.Targets...)
	}
	return whole
}

// widen makes options that allow what each target planned. That cannot add to a
// saved plan, which only ever shrinks.
func widen(whole *plan.Options, part plan.Options) {
	least := func(a, b float64) float64 {
		if a == 0 || b == 0 {
			return a + b
		}
		return min(a, b)
	}
	whole.OlderThanSeconds = least(whole.OlderThanSeconds, part.OlderThanSeconds)
	whole.TTLSeconds = least(whole.TTLSeconds, part.TTLSeconds)
	whole.GraceSeconds = min(whole.GraceSeconds, part.GraceSeconds)
	whole.TTLTags = whole.TTLTags || part.TTLTags
	whole.Match = appendNew(whole.Match, part.Match...)
	whole.Protect = appendNew(whole.Protect, part.Protect...)
	whole.KeepStorage = whole.KeepStorage || part.KeepStorage
	all, some := &whole.Include, part.Include
	all.Addresses, all.Snapshots = all.Addresses || some.Addresses, all.Snapshots || some.Snapshots
	all.NameMatches, all.Unrecorded = all.NameMatches || some.NameMatches, all.Unrecorded || some.Unrecorded
	all.Ghosts, all.Stuck = all.Ghosts || some.Ghosts, all.Stuck || some.Stuck
	all.LoadBalancers, all.WorkloadVolumes = all.LoadBalancers || some.LoadBalancers, all.WorkloadVolumes || some.WorkloadVolumes
	all.IAM = all.IAM || some.IAM
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, element := range more {
		if !slices.Contains(list, element) {
			list = append(list, element)
		}
	}
	return list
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
	doc.Errors = appendNew(doc.Errors, earlier.Errors...)
	doc.Refusals = appendNew(doc.Refusals, earlier.Refusals...)
}

func refused(doc *plan.Document) bool {
	return len(doc.Refusals) > 0 || (len(doc.Errors) > 0 && !doc.HasWork())
}

// halted reports whether a kill must not start. If time is the cause, it says so in the plan.
func halted(ctx context.Context, doc *plan.Document) bool {
	if ctx.Err() != nil {
		doc.Errors = append(doc.Errors, plan.Problem{Detail: async.CutShort(ctx, "the plan was complete; nothing was changed")})
		return true
	}
	return refused(doc)
}
