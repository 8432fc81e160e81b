package reaper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

func TestAFailedSweepKeepsTheTimeOfTheLastSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "a\"b\nc"
		path := filepath.Join(t.TempDir(), "reaper.prom")
		place := plan.Place{Target: name}
		must(t, WriteMetrics(path, &plan.Document{
			Run: &plan.Run{Targets: []plan.TargetRun{{Name: name, Seconds: 7}}},
			Resources: []plan.Item{{Place: place, Action: plan.Delete, Outcome: plan.Gone}, {Place: place, Action: plan.Keep, Outcome: plan.Kept},
				{Place: place, Action: plan.Delete, Outcome: plan.Blocked, Left: true}},
		}))
		want := func(lines ...string) {
			t.Helper()
			text, err := os.ReadFile(path)
			must(t, err)
			for _, line := range lines {
				if line = metricPrefix + strings.Replace(line, " ", `{target="a\"b\nc"} `, 1) + "\n"; !strings.Contains(string(text), line) {
					t.Errorf("%q is not in:\n%s", line, text)
				}
			}
		}
		const epoch = "last_success_timestamp_seconds 9.466848e+08"
		want(epoch, "found_resources 2", "deleted_resources 1", "left_resources 1", "duration_seconds 7", "exit_code 0")

		time.Sleep(time.Hour)
		must(t, WriteMetrics(path, failure(plan.Sweep, name, "no credentials")))
		want(epoch, "last_run_timestamp_seconds 9.466884e+08", "found_resources 0", "exit_code 1")
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
