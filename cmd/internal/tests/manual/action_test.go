package manual

import (
	"os"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v3"
)

const action = "./.github/actions/reaper"

func TestActionChecksAndTearsDown(t *testing.T) {
	r := newRunner(t)
	added := taggedModels(r)
	run := func(want int, with map[string]string) (summary string) {
		t.Helper()
		r.write("/summary.md", "")
		code, log := r.runAction(action, with)
		if code != want {
			t.Errorf("exit %d, want %d", code, want)
		}
		if fence := regexp.MustCompile(`(?s)^::stop-commands::(\w{32})\n.*::(\w{32})::\n$`).FindStringSubmatch(log); fence == nil || fence[1] != fence[2] {
			t.Error("the runner would look for its commands in reaper's output")
		}
		return read(t, r.path("/summary.md"))
	}
	check := map[string]string{"command": "check", "tag": "ci-run=" + thisRun, "junit": "leak report.xml"}
	wantText(t, run(2, check), "`test-9a07`")
	wantText(t, read(t, r.path("/home/leak report.xml")), `failures="2"`)
	r.project.wantGone()

	r.write("/home/test-31f2.log", "") // which the shell must not take the glob for
	r.env["REAPER_FORMAT"] = "json"
	wantText(t, run(0, map[string]string{"command": "teardown", "models": "test-31*\ntest-9a07\n"}), "confirmed gone")
	r.project.wantGone(added...)
	run(0, check)
	wantText(t, read(t, r.path("/home/leak report.xml")), `failures="0" errors="0"`)

	r.env["OS_PASSWORD"] = "wrong"
	wantText(t, run(1, check), "The check failed with exit code 1")
	wantText(t, read(t, r.path("/home/leak report.xml")), `errors="1"`)
}

// On a cancel, the runner stops a running step unless that step's own condition still holds.
func TestActionOutlastsACancel(t *testing.T) {
	var definition struct{ Runs struct{ Steps []step } }
	must(t, yaml.Unmarshal([]byte(read(t, repository, action, "action.yml")), &definition))
	if steps := definition.Runs.Steps; len(steps) != 1 || steps[0].If != "always()" {
		t.Errorf("the steps are %+v", steps)
	}
}

func TestActionTakesItsInputsAsData(t *testing.T) {
	r := newRunner(t)
	for _, c := range []struct {
		with map[string]string
		says string
	}{
		{map[string]string{"command": "sweep", "models": "shop"}, "must be check or teardown"},
		{map[string]string{"command": "check", "models": " \n"}, "give the input"},
		{map[string]string{"command": "teardown"}, "give the input"},
		{map[string]string{"command": "teardown", "tag": "ci-run="}, "is a variable unset?"},
		{map[string]string{"command": "teardown", "models": "shop", "junit": "x"}, "only for a check"},
		{map[string]string{"command": "teardown", "models": "-c lab --all-models"}, "is not a model"},
		{map[string]string{"command": "teardown", "models": "shop $(touch ran)"}, "is not a model"},
		{map[string]string{"command": "teardown", "models": "shop", "timeout": `"; touch ran; "`}, "--timeout"},
		{map[string]string{"command": "teardown", "models": "shop", "missing-ok": "true --unlock"}, "neither true nor false"},
	} {
		code, log := r.runAction(action, c.with)
		wantText(t, log, c.says)
		if _, err := os.Stat(r.path("/home/ran")); code != 1 || err == nil {
			t.Errorf("%v: exit %d; the input ran: %t", c.with, code, err == nil)
		}
	}
	r.project.wantGone()
}

func TestWorkflowTearsDownARunByHand(t *testing.T) {
	r := newRunner(t)
	added := taggedModels(r)
	if code := r.runWorkflow(repository+"/.github/workflows/teardown.yaml", map[string]string{"run": thisRun}); code != 0 {
		t.Errorf("exit %d", code)
	}
	r.project.wantGone(added...)
}
