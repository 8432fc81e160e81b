package view

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

type diagnostic struct {
	level string
	tone  tone
	text  string
}

// Diagnostics writes the document's warnings, refusals and errors, which belong
// on stderr. Off a terminal each is one line, so that a log can be searched.
func Diagnostics(w io.Writer, doc *plan.Document, opts Options) {
	for _, d := range diagnostics(doc) {
		d.write(w, opts)
	}
	if opts.Check && doc.ExitCode(true) == plan.ExitDrift {
		diagnostic{"check failed", bad, newScreen(doc, opts).drift()}.write(w, opts)
	}
}

// Failure writes why a command could not run.
func Failure(w io.Writer, err error, opts Options) {
	diagnostic{"reaper", bad, err.Error()}.write(w, opts)
}

// closingCommand matches the advice that ends a message.
var closingCommand = regexp.MustCompile(`^(.*\brun) ((?:reaper|juju) [^,;:]*)$`)

// write wraps the text, all but a command that is there to be copied.
func (d diagnostic) write(w io.Writer, opts Options) {
	t, label, text := terminal{opts: opts}, d.level+": ", Clean(d.text)
	lines := []string{text}
	if width(label+text) > t.room(0) {
		pieces := strings.Fields(text)
		if parts := closingCommand.FindStringSubmatch(text); parts != nil {
			pieces = append(strings.Fields(parts[1]), parts[2])
		}
		lines = fill(pieces, " ", t.room(len(label)), t.room(len(gap)))
	}
	fmt.Fprintln(w, t.paint(d.tone, d.level+":"), strings.Join(lines, "\n"+gap))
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
