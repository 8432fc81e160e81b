package view

import (
	"encoding/xml"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func junitOf(t *testing.T, s *scene) junitSuite {
	t.Helper()
	out := render(t, s, Options{Format: "junit"})
	assertInert(t, "junit", out)
	var report struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(out), &report); err != nil {
		t.Fatalf("%v in\n%s", err, out)
	}
	return report.Suite
}

func TestJUnitGolden(t *testing.T) {
	golden(t, "status.xml", render(t, project(plan.Status), Options{Format: "junit"}))
}

func TestJUnitAgreesWithTheExitCodeWhateverTheNames(t *testing.T) {
	const markup = hostile + "]]></failure></testcase><testcase name=\"x\"/><!-- &amp; & \x00\xff\uffff"
	for name, s := range screens() {
		if s.Run != nil {
			continue
		}
		plain := junitOf(t, s)
		code := plan.ExitDone
		if plain.Failures > 0 {
			code = plan.ExitDrift
		}
		want := s.ExitCode(true)
		if unmade := want == plan.ExitUnseen || want == plan.ExitRefused; unmade != (plain.Errors > 0) || !unmade && code != want {
			t.Errorf("%s: exit %d beside %d failures and %d errors", name, want, plain.Failures, plain.Errors)
		}
		if got := junitOf(t, tainted(s, markup)); len(got.Cases) != plain.Tests || got.Failures != plain.Failures {
			t.Errorf("%s: names turn %d tests into %d", name, plain.Tests, len(got.Cases))
		}
	}
}

func TestJUnitPassesNothingThatWasSeenInPart(t *testing.T) {
	passes := func(c junitCase) bool { return c.Error == nil && c.Failure == nil && c.Skipped == nil }
	s := project(plan.Status)
	s.model("healthy", plan.StateAlive, plan.Keep, plan.ReasonAlive)
	whole := junitOf(t, s)
	if !slices.ContainsFunc(whole.Cases[1:], passes) {
		t.Fatal("no model passes to begin with")
	}
	s.Errors, s.Scopes[0].Unread = []plan.Problem{{Detail: "Cinder is down"}}, []cloud.Kind{cloud.Volume}
	if got := junitOf(t, s); slices.ContainsFunc(got.Cases, passes) || got.Errors != 1 || got.Skipped != 1 || got.Failures != whole.Failures {
		t.Errorf("got %+v", got)
	}
}
