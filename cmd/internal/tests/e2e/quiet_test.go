package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestQuietPrintsOnlyWhatChangedOrFailed(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		for i := range 30 {
			m := w.model(fmt.Sprint("healthy-", i))
			m.machine(0)
			if i%2 == 0 {
				c.AddModel(m.record)
			} else {
				w.sim.Update(m.all[0], tag("juju-controller-uuid", otherUUID))
			}
		}
		leak, refused := w.model("leak").deploy(1), w.model("refused").volume(0)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && len(call.IDs) > 0 && call.IDs[0] == refused.ID, sim.Forbidden)
		})
		wantBrief := func(screen string, parts ...string) {
			w.t.Helper()
			wantText(w.t, screen, parts...)
			if strings.Contains(screen, "healthy") || strings.Count(screen, "\n") > 14 {
				w.t.Errorf("that is not quiet:\n%s", screen)
			}
		}
		wantText(w.t, w.shown(0, "plan"), "15 models that Juju still has")
		wantBrief(w.shown(0, "status", "-q"), "2 findings", "leak ", "reaper sweep --wait")
		wantBrief(w.shown(0, "plan", "-q"), "leak: would delete 1 instance", "reaper sweep --wait")
		wantBrief(w.shown(plan.ExitLeft, "sweep", "-q", "--yes", "--wait"), "Not finished", "leak: deleted 1 instance", "the model is gone from Juju", refused.ID)
		leak.wantCleared()
		w.Remove(refused)
		old := w.model("old")
		old.machine(0, aged(40*day))
		c.AddModel(old.record)
		wantBrief(w.shown(0, "kill", "healthy-*", "ol*", "--older-than", "30d", "--yes", "--wait", "-q"), "of old confirmed gone", "Skipped 30 models")
		if got := w.shown(0, "kill", "healthy-*", "--older-than", "30d", "--yes", "--wait", "-q"); got != "" {
			w.t.Errorf("with only young models, it says %s", got)
		}
		if got := w.shown(0, "keep", "healthy-0", "--for", "1d", "-q"); !strings.Contains(got, "healthy-0: held until") {
			w.t.Errorf("a hold is a change, and the screen is %q", got)
		}
		if r := w.exec(w.t.Context(), "sweep", "-q", "--yes", "--wait"); r.code != 0 || r.stdout+r.stderr != "" {
			w.t.Errorf("with nothing to do, it exits %d and says %s%s", r.code, r.stdout, r.stderr)
		}
	})
}

func TestAnsweringNoRepeatsNothing(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		w.controller(jujusim.Options{})
		w.model("leak").deploy(1)
		for _, command := range [][]string{{"kill", "leak"}, {"sweep"}} {
			command = append(command, "--protect", "nothing")
			planned := w.shown(0, append([]string{"plan"}, command[1:]...)...)
			planned, _, _ = strings.Cut(planned, "\nNext:")
			w.answering("n", func() {})
			r := w.exec(w.t.Context(), command...)
			_, afterwards, _ := strings.Cut(r.stderr, "[y/N] \n")
			if r.code != plan.ExitRefused || r.stdout != planned || afterwards != "refused: the plan was not approved; nothing was changed\n" {
				t.Errorf("%v exits %d, and says:\n%s%s", command, r.code, r.stdout, r.stderr)
			}
			w.answering("n", func() {})
			w.run(plan.ExitRefused, command...).wantRefusal(plan.ReasonDeclined)
		}
		w.wantNoChange()
	})
}

func TestSuggestedCommandsWaitAndLookInTheSamePlace(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"elsewhere", "RegionOne"}}, func(w *world) {
		w.scenery = w.sim.Region("RegionOne")
		c := w.controller(jujusim.Options{})
		stuck, ghostly, foreign, leak := w.model("stuck"), w.model("ghostly"), w.model("foreign"), w.model("leak")
		stuck.machine(0)
		stuck.record.Life, stuck.record.Since = "dying", time.Now().Add(-2*day)
		c.Update(c.AddModel(stuck.record), func(m *jujusim.Model) { m.Linger = true })
		ghostly.machine(0)
		w.Remove(ghostly.machine(1))
		c.AddModel(ghostly.record)
		foreign.controller = otherUUID
		foreign.instance(0)
		leak.instance(0)

		suggestion := regexp.MustCompile(`reaper (kill|sweep)\b.*`)
		for _, line := range []string{"status", "status ghostly", "status stuck", "status --older-than 2h", "plan", "plan leak", "sweep --dry-run", "kill leak --dry-run"} {
			screen := w.shown(0, append(strings.Fields(line), "--region", "RegionOne")...)
			suggested := suggestion.FindAllString(screen, -1)
			if len(suggested) == 0 {
				t.Errorf("%s suggests nothing:\n%s", line, screen)
			}
			for _, command := range suggested {
				misplaced := strings.HasPrefix(line, "status") && strings.Count(command, " --region RegionOne") != 1
				if strings.Count(command, " --wait") != 1 || misplaced {
					t.Errorf("%s suggests %s", line, command)
				}
			}
		}
		next := w.run(0, "status", "--region", "RegionOne").model(leak.uuid).Next
		w.run(0, append(strings.Fields(next)[1:], "--yes")...)
		w.wantGone(leak.first(cloud.Instance))
	})
}
