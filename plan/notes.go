package plan

import (
	"cmp"
	"fmt"
)

// notes are what one stage has to say besides its result.
type notes struct {
	warnings, doubts, disproved []string
	errors                      []Problem
	refusals                    []Refusal
	findings                    []Finding
}

// noModel stands for the whole target, where a note is about no one model.
var noModel = &model{}

func (s *notes) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// doubt is a warning that even a quiet run shows.
func (s *notes) doubt(format string, args ...any) {
	s.warn(format, args...)
	s.doubts = append(s.doubts, fmt.Sprintf(format, args...))
}

func (s *notes) fail(format string, args ...any) {
	s.errors = append(s.errors, Problem{Detail: fmt.Sprintf(format, args...)})
}

func (s *notes) refuse(m *model, reason Reason, format string, args ...any) {
	s.refusals = append(s.refusals, Refusal{Reason: reason, ModelUUID: m.uuid, Target: m.target, Detail: fmt.Sprintf(format, args...)})
}

func (s *notes) report(m *model, finding Finding) {
	finding.ModelUUID, finding.Target = m.uuid, m.target
	s.findings = append(s.findings, finding)
}

// addTo copies the notes into a document. Those with no target get this one.
func (s *notes) addTo(doc *Document, target string) {
	doc.Warnings, doc.Doubts = appendNew(doc.Warnings, s.warnings...), appendNew(doc.Doubts, s.doubts...)
	doc.Disproved = append(doc.Disproved, s.disproved...)
	doc.Errors = append(doc.Errors, mapTo(s.errors, func(p Problem) Problem { p.Target = target; return p })...)
	doc.Refusals = append(doc.Refusals, mapTo(s.refusals, func(r Refusal) Refusal { r.Target = cmp.Or(r.Target, target); return r })...)
	doc.Findings = append(doc.Findings, mapTo(s.findings, func(f Finding) Finding { f.Target = cmp.Or(f.Target, target); return f })...)
}
