package view

import (
	"fmt"
	"io"
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

type diagnostic struct {
	level string
	tone  tone
	text  string
}

// Diagnostics writes the document's warnings, refusals and errors, which belong
// on stderr. Each is one line, so that it can be searched for and a command in
// it can be copied.
func Diagnostics(w io.Writer, doc *plan.Document, opts Options) {
	t := terminal{opts: opts}
	for _, d := range diagnostics(doc) {
		fmt.Fprintln(w, t.paint(d.tone, d.level+":"), Clean(d.text))
	}
	if opts.Check && doc.ExitCode(true) == plan.ExitDrift {
		fmt.Fprintln(w, t.paint(bad, "check failed:"), Clean(newScreen(doc, opts).drift()))
	}
}

// drift counts each thing for which --check fails.
func (s *screen) drift() string {
	var findings []*plan.Finding
	for _, m := range s.everyModel() {
		findings = append(findings, m.findings...)
	}
	young := slices.DeleteFunc(slices.Clone(s.items[kept]), func(item *plan.Item) bool { return item.Reason != plan.ReasonYoung })
	_, changes := s.stepsSection()
	counted := func(things, what string) string { return onlyIf(things != "", things+what) }
	return join("; ", findingCounts(findings), counted(some(len(s.items[going]), "resource"), " to delete"),
		counted(some(changes, "other change"), " to make"), counted(s.leftovers(), " that would be left"),
		counted(some(len(young), "orphan"), " younger than --older-than"))
}

// diagnostics puts the gravest last, where the eye lands, and drops repeats.
func diagnostics(doc *plan.Document) []diagnostic {
	var all []diagnostic
	seen := map[diagnostic]bool{}
	add := func(level string, tone tone, target, text string) {
		if d := (diagnostic{level, tone, join(": ", target, text)}); !seen[d] {
			seen[d] = true
			all = append(all, d)
		}
	}
	for _, warning := range slices.Concat(doc.Warnings, doc.Doubts) {
		add("warning", caution, "", warning)
	}
	for _, refusal := range doc.Refusals {
		add("refused", bad, refusal.Target, refusal.Detail)
	}
	for _, problem := range doc.Errors {
		add("error", bad, problem.Target, problem.Detail)
	}
	return all
}
