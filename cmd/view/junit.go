package view

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// junitCase has no system-out, where some CI systems take a line for an order to attach a file.
type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitVerdict `xml:"failure"`
	Error   *junitVerdict `xml:"error"`
	Skipped *junitVerdict `xml:"skipped"`
}

type junitVerdict struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",cdata"`
}

func newVerdict(message string, lines []string) *junitVerdict {
	for i := range lines {
		lines[i] = Clean(lines[i])
	}
	return &junitVerdict{Message: Clean(message), Text: strings.Join(lines, "\n")}
}

// writeJUnit reports a check as one test of whether it could be made, and one for each model.
func writeJUnit(w io.Writer, s *screen) error {
	suite := junitSuite{Name: "reaper"}
	whole := junitCase{Class: "reaper", Name: "the check is complete", Error: s.checkError()}
	suite.add(whole)
	for _, scope := range s.doc.Scopes {
		for _, kind := range scope.Unread {
			suite.add(junitCase{
				Class: join(".", "reaper", scope.Target), Name: join(" in ", plural(kindNoun(kind)), scope.Region),
				Skipped: newVerdict("they could not be listed", nil),
			})
		}
	}
	for _, m := range s.everyModel() {
		test := junitCase{Class: join(".", "reaper", m.Target), Name: m.label, Failure: s.checkFailure(m)}
		// A model that was seen only in part has not passed.
		if test.Failure != nil || whole.Error == nil {
			suite.add(test)
		}
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (suite *junitSuite) add(test junitCase) {
	test.Class, test.Name = Clean(test.Class), Clean(test.Name)
	suite.Cases = append(suite.Cases, test)
	suite.Tests++
	switch {
	case test.Error != nil:
		suite.Errors++
	case test.Failure != nil:
		suite.Failures++
	case test.Skipped != nil:
		suite.Skipped++
	}
}

func (s *screen) checkError() *junitVerdict {
	var lines []string
	for _, d := range diagnostics(&plan.Document{Errors: s.doc.Errors, Refusals: s.doc.Refusals}) {
		lines = append(lines, d.level+": "+d.text)
	}
	if len(lines) == 0 {
		return nil
	}
	return newVerdict(lines[len(lines)-1], lines)
}

// checkFailure puts the model's own share of the document to the rule that gives the exit code.
func (s *screen) checkFailure(m *model) *junitVerdict {
	share := &plan.Document{Purpose: s.doc.Purpose, Models: []plan.Model{*m.Model}}
	lines := present(labelled("model", m.UUID))
	for _, f := range m.findings {
		share.Findings = append(share.Findings, *f)
		lines = append(lines, join(": ", join(", ", string(f.Kind), labelled("machine", f.Machine), refText(f.Resource)), f.Detail))
	}
	for _, item := range slices.Concat(m.items[:]...) {
		if alone := (plan.Document{Resources: []plan.Item{*item}}); alone.ExitCode(true) == plan.ExitDrift {
			share.Resources = append(share.Resources, *item)
			lines = append(lines, join(": ", kindNoun(item.Kind)+" "+nameAndID(item.Name, item.ID), itemReason(item)))
		}
	}
	if share.ExitCode(true) != plan.ExitDrift {
		return nil
	}
	for _, step := range m.Steps {
		lines = append(lines, "in Juju: "+s.stepText(step))
	}
	return newVerdict(cmp.Or(newScreen(share, s.opts).drift(), phrase(reasonPhrases, m.Reason)), lines)
}
