package view

import (
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// quietSections has what changed or failed, or in a plan what would: a line for each model, and all that is left.
func (s *screen) quietSections() []section {
	changed := section{tight: true}
	verbs := map[fate]string{going: "deleted", accepted: "sent, and did not confirm, the deletes of"}
	if s.doc.Run == nil {
		verbs[going] = "would delete"
	}
	for _, m := range s.everyModel() {
		why := onlyIf(s.doc.Purpose == plan.Sweep, phrase(reasonPhrases, m.Reason))
		for _, f := range []fate{going, accepted} {
			for _, b := range buckets(m.items[f], wentUnasked) {
				what := join("; ", verbs[f]+" "+byKind(b.items), why)
				if b.why != "" {
					what = byKind(b.items) + " " + b.why
				}
				g := group{title: join(": ", s.subject(m, b.region), what)}
				if s.opts.Verbose {
					g.entries = list.Map(b.items, named)
				}
				changed.groups = append(changed.groups, g)
			}
		}
	}
	steps, _ := s.stepsSection()
	changed.groups = append(changed.groups, steps.groups...)
	if s.doc.Run != nil {
		return []section{changed, s.skippedSection(), s.leftSection("Left"), s.workloadSection()}
	}
	// A check fails on findings too.
	findings := section{title: "Findings", tone: caution}
	for _, m := range s.everyModel() {
		findings.groups = append(findings.groups, s.findingGroups(m, s.openFindings(m))...)
	}
	return []section{changed, s.skippedSection(), s.leftSection("Will be left"), findings}
}

// wentUnasked words the fate of what was to stay, and has gone all the same.
func wentUnasked(item *plan.Item) string {
	return onlyIf(item.Action != plan.Delete, "went meanwhile, with no delete of reaper's")
}
