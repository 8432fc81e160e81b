package cmd

import (
	"context"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

// expectJUnit checks that stdout is one report, with so many tests that failed and are in error.
func (got invocation) expectJUnit(t *testing.T, code, failures, errors int) {
	t.Helper()
	got.expect(t, code, "", "")
	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	err := xml.Unmarshal([]byte(got.stdout), &report)
	if err != nil || strings.Count(got.stdout, "<?xml") != 1 || len(report.Failures) != failures || len(report.Errors) != errors {
		t.Errorf("want %d failures and %d errors; got %v in\n%s", failures, errors, err, got.stdout)
	}
}

func TestJUnitShowsALeakAsAFailedTest(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.run(t, "plan shop blog --check --format junit").expectJUnit(t, 2, 2, 0)
	s.run(t, "status shop --check --format junit").expectJUnit(t, 0, 0, 0)
	s.run(t, "plan --tag ci-run=1 --check --format junit --quiet").expectJUnit(t, 0, 0, 0)
}

func TestJUnitShowsAnUnmadeCheckAsAnError(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for line, code := range map[string]int{
		"status --check --format junit":                    1,
		"plan --tag ci-run= --check --format junit":        1,
		"plan shop --check --config absent --format=junit": 1,
		"plan shop --format junit":                         1,
		"plan shop --check --account other --format junit": 3,
	} {
		t.Run(line, func(t *testing.T) { s.run(t, line).expectJUnit(t, code, 0, 1) })
	}
	args := strings.Fields("plan --tag ci-run=1 --check --format junit")
	ctx, cancel := context.WithCancel(t.Context())
	s.Intercept(func(sim.Call) sim.Fault { cancel(); return sim.NoFault })
	invokeIn(ctx, s.host, args...).expectJUnit(t, 130, 0, 1)

	t.Setenv("OS_PASSWORD", "wrong")
	invoke(t, s.host, args...).expectJUnit(t, 1, 0, 1)
}

func TestJUnitFlagIsRefusedElsewhere(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	t.Setenv("REAPER_CHECK", "true")
	for _, line := range []string{"kill shop -y", "sweep -y --no-juju", "wait shop", "keep shop --forever", "unkeep shop", "history", "doctor"} {
		got := s.run(t, line+" --format junit")
		if got.code != 1 || !strings.Contains(got.stdout+got.stderr, "only for plan --check") || len(s.Calls()) > 0 {
			t.Errorf("%s made %d calls, and gave %+v", line, len(s.Calls()), got)
		}
	}
}

func TestSharedJUnitSettingCountsOnlyForChecks(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putConfig(t, "format: junit")
	s.run(t, "plan shop --check").expectJUnit(t, 2, 1, 0)
	s.run(t, "status --check").expectJUnit(t, 1, 0, 1)
	s.run(t, "plan shop").expect(t, 0, "Plan: ", "")

	putConfig(t, "format: json")
	t.Setenv("REAPER_FORMAT", "junit")
	s.run(t, "kill shop --yes --wait").expect(t, 0, `"purpose": "kill"`, "")
	s.expectStanding(t, blogUUID)
}
