package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// mess is a developer's controller after a week of tests.
type mess struct {
	lab                                *jujusim.Controller
	old, empty, young, demo, held, own *model
}

func (w *world) mess() mess {
	m := mess{lab: w.controller(jujusim.Options{}), own: w.model("controller")}
	add := func(name string, age time.Duration, machines int) *model {
		one := w.model(name)
		one.age = age
		if machines > 0 {
			one.deploy(machines)
		}
		one.record.Since = time.Now().Add(-age)
		one.record.Tags = map[string]string{"suite": "jubilant"}
		m.lab.AddModel(one.record)
		return one
	}
	m.old, m.empty, m.young = add("jubilant-old", 3*day, 1), add("jubilant-empty", 2*day, 0), add("jubilant-young", 3*time.Hour, 1)
	m.demo, m.held = add("jubilant-demo", 3*day, 1), add("jubilant-held", 3*day, 1)
	m.own.machine(0, tag("juju-is-controller", "true"))
	m.own.record.IsController = true
	m.lab.AddModel(m.own.record)
	w.run(0, "keep", "jubilant-held", "--for", "7d")
	return m
}

// wantUntouched checks that models have all their resources, and their record.
func (m mess) wantUntouched(models ...*model) {
	for _, one := range models {
		one.w.t.Helper()
		for _, ref := range one.all {
			if !one.w.exists(ref) {
				one.w.t.Errorf("%s of %s is gone", ref, one.name)
			}
		}
		if known, exists := m.lab.Model(one.uuid); !exists || known.Life != "alive" {
			one.w.t.Errorf("Juju was told to destroy %s", one.name)
		}
	}
}

func (m mess) wantRemoved(models ...*model) {
	for _, one := range models {
		one.w.t.Helper()
		one.wantCleared()
		if _, exists := m.lab.Model(one.uuid); exists {
			one.w.t.Errorf("Juju still has %s", one.name)
		}
	}
}

func (r *result) wantSkipped(want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.Skipped {
		got = append(got, m.Name+" "+string(m.Reason))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("skipped %q, want %q", got, want)
	}
}

var tidyUp = []string{"--older-than", "1d", "--protect", "jubilant-demo"}

func TestASelectorSkipsWhatIsHeldProtectedOrYoungAndTakesTheRest(t *testing.T) {
	for _, selector := range []string{"jubilant-*", "--tag suite=jubilant", "-c lab --all-models"} {
		t.Run(selector, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				m := w.mess()
				line := slices.Concat([]string{"kill", "--yes", "--wait"}, strings.Fields(selector), tidyUp)
				r := w.run(0, line...)
				r.wantSkipped("jubilant-demo protected", "jubilant-held held", "jubilant-young young")
				if !r.Run.Confirmed {
					w.t.Error("the run was not confirmed")
				}
				m.wantRemoved(m.old, m.empty)
				m.wantUntouched(m.young, m.demo, m.held, m.own)

				// With nothing left to take, even a quiet run names those that somebody keeps.
				again := w.exec(w.t.Context(), append(line, "--quiet")...)
				wantText(w.t, again.stdout+again.stderr, "jubilant-demo", "jubilant-held", "Skipped 3 models")
				if again.code != 0 {
					w.t.Errorf("the rerun exits %d", again.code)
				}
			})
		})
	}
}

func TestAModelThatIsNamedOutrightIsRefusedAndSoIsTheControllerOfOneThatStays(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.mess()
		kill := func(args ...string) *result { return w.run(3, append([]string{"kill", "--yes", "--wait"}, args...)...) }
		kill("jubilant-*", "jubilant-held").wantRefusal(plan.ReasonHeld, "jubilant-held")
		kill(m.demo.uuid, "jubilant-*", "--protect", "jubilant-demo").wantRefusal(plan.ReasonProtected, "jubilant-demo")
		kill("jubilant-young", "--older-than", "1d").wantRefusal(plan.ReasonYoung, "only 3h old")
		everything := []string{"-c", "lab", "--all-models", "--kill-controller"}
		kill(everything...).wantRefusal(plan.ReasonHeld, "controller", "its model admin/jubilant-held")
		w.run(0, "unkeep", "jubilant-held")
		kill(append(everything, "--protect", "jubilant-demo")...).wantRefusal(plan.ReasonController, "jubilant-demo", "stays: it matches --protect")
		kill(append(everything, "--older-than", "1d")...).wantRefusal(plan.ReasonController, "jubilant-young")
		m.wantUntouched(m.old, m.empty, m.young, m.demo, m.held, m.own)
	})
}

func TestProtectionGetsAGlobPastAModelThatWouldBeRefused(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.mess()
		onMAAS, strangers := w.model("jubilant-maas"), w.model("jubilant-theirs")
		onMAAS.record.Provider = "maas"
		m.lab.AddModel(onMAAS.record)
		strangers.controller = otherUUID
		strangers.deploy(1)
		w.run(3, "kill", "jubilant-*", "--yes")
		w.run(0, "kill", "jubilant-*", "--yes", "--wait", "--protect", "jubilant-maas,jubilant-theirs")
		m.wantRemoved(m.old, m.young)
		m.wantUntouched(onMAAS)
		w.wantStanding(strangers.all...)
	})
}

func TestOnlyTheCommandLineGivesAKillAnAge(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.mess()
		w.t.Setenv("REAPER_OLDER_THAN", "30d")
		w.t.Setenv("REAPER_CONFIG", w.file("config.yaml", "older-than: 60d"))
		w.run(0, "plan", "jubilant-*").wantSkipped("jubilant-held held")
		w.run(0, "kill", "jubilant-*", "--yes", "--wait").wantSkipped("jubilant-held held")
		m.wantRemoved(m.old, m.young, m.empty)
	})
}

func TestAnUnknownAgeKeepsAModelFromAKill(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		// Juju 4.0 does not date a model, and this one has nothing in the cloud.
		m := mess{lab: w.controller(jujusim.Options{Version: "4.0.12"}), empty: w.model("jubilant-empty"), old: w.model("jubilant-old").deploy(1)}
		m.empty.record.Since = time.Now().Add(-9 * day)
		m.lab.AddModel(m.empty.record)
		m.lab.AddModel(m.old.record)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Kind == cloud.Volume, sim.Forbidden) })
		w.run(1, "kill", "jubilant-*", "--older-than", "1d", "--yes", "--wait").wantSkipped("jubilant-empty unread", "jubilant-old unread")
		m.wantUntouched(m.empty, m.old)

		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
		w.run(0, "kill", "jubilant-*", "--older-than", "1d", "--yes", "--wait").wantSkipped("jubilant-empty young")
		m.wantUntouched(m.empty)
		m.wantRemoved(m.old)
	})
}

func TestARerunFinishesAModelWhoseAgeWentWithItsInstances(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		m := w.mess()
		line := slices.Concat([]string{"kill", "jubilant-*", "--yes", "--wait", "--timeout", "2m"}, tidyUp)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && call.Kind == cloud.SecurityGroup, sim.Forbidden)
		})
		m.lab.Update(m.old.uuid, func(known *jujusim.Model) { known.Linger = true })
		w.run(4, line...)
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
		w.run(0, line...)
		m.wantRemoved(m.old)
	})
}

func TestAModelThatIsUsedAfterThePlanOutgrowsOlderThan(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m := w.mess()
		saved := filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, slices.Concat([]string{"plan", "jubilant-*", "--save", saved}, tidyUp)...)
		var added cloud.Ref
		w.answering("y", func() { added = m.old.volume(7, aged(0)) })
		w.run(3, slices.Concat([]string{"kill", "jubilant-*", "--wait"}, tidyUp)...).wantRefusal(plan.ReasonYoung, "jubilant-old")
		w.run(3, "kill", "--plan", saved, "--yes").wantRefusal(plan.ReasonYoung, "jubilant-old")
		m.wantUntouched(m.old, m.empty)

		// What the plan skipped stays, although nothing would skip it now.
		w.Remove(added)
		w.run(0, "unkeep", "jubilant-held")
		w.run(0, "kill", "--plan", saved, "--yes", "--wait").wantSkipped("jubilant-demo protected", "jubilant-held held", "jubilant-young young")
		m.wantRemoved(m.old, m.empty)
		m.wantUntouched(m.young, m.demo, m.held)
	})
}

func TestThePlanAndThePromptListEveryModelThatWouldGo(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		w.mess()
		w.answering("n", func() {})
		r := w.exec(w.t.Context(), slices.Concat([]string{"kill", "jubilant-*"}, tidyUp)...)
		for _, text := range []string{r.stdout, r.stderr} {
			for _, row := range []string{`jubilant-old +admin +alive +3d`, `jubilant-empty +admin +alive +2d`, `\d resources of 2 models`} {
				if !regexp.MustCompile(row).MatchString(text) {
					w.t.Errorf("%q is not in:\n%s", row, text)
				}
			}
		}
		wantText(w.t, r.stdout, "Skipped 3 models", "it matches --protect jubilant-demo", "it is held until", "only 3h old")
		wantText(w.t, w.exec(w.t.Context(), "kill", "jubilant-empty", "--yes", "--wait").stdout, "Done: Juju's record of jubilant-empty confirmed gone")
	})
}

func TestADryRunShowsThePlanForItsArgumentsAndChangesNothing(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		shop, orphan := w.model("shop").deploy(1), w.model("orphan").deploy(1)
		lab.AddModel(shop.record)
		metrics, saved := filepath.Join(w.t.TempDir(), "sweep.prom"), filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "--save", saved)
		for _, c := range []struct {
			line  []string
			takes *model
		}{
			{[]string{"kill", "shop", "--yes", "--wait"}, shop},
			{[]string{"kill", "shop"}, shop},
			{[]string{"kill", "--plan", saved, "--yes"}, orphan},
			{[]string{"sweep", "--yes", "--wait", "--metrics-file", metrics}, orphan},
		} {
			r := w.run(0, append(c.line, "--dry-run")...)
			if r.Run != nil || r.model(c.takes.uuid).Action != plan.Delete || len(r.deletions()) < len(c.takes.all) {
				w.t.Errorf("%v shows:\n%s", c.line, r.stdout)
			}
		}
		if got := w.run(0, "sweep", "shop", "--dry-run").deletions(); len(got) > 0 {
			w.t.Errorf("a sweep of a live model would delete %v", got)
		}
		_, next, _ := strings.Cut(w.exec(w.t.Context(), "kill", "shop", "--keep-storage", "--dry-run").stdout, "Next:")
		if wantText(w.t, next, "reaper kill shop", "--keep-storage"); strings.Contains(next, "dry-run") {
			w.t.Errorf("the next command is %s", next)
		}
		w.t.Setenv("REAPER_DRY_RUN", "true")
		wantText(w.t, w.run(1, "kill", "shop", "--yes").stderr, "pass --dry-run")
		w.wantNoChange()
		if written, _ := filepath.Glob(metrics); len(written) > 0 {
			w.t.Error("a dry run wrote the sweep's metrics")
		}
	})
}

func TestTheErrorOfADeadControllerGivesTheCommandThatWorks(t *testing.T) {
	for line, takesAll := range map[string]bool{
		"jubilant-old": false, "lab:admin/jubilant-old": false, "jubilant-o* -c lab": false,
		"-c lab --all-models --kill-controller": true, "* --kill-controller": true,
	} {
		t.Run(line, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				m := w.mess()
				w.run(0, "unkeep", "jubilant-held")
				w.must(m.lab.SetDown(true))
				r := w.run(1, append([]string{"kill", "--yes", "--wait", "--keep-storage"}, strings.Fields(line)...)...)
				_, advice, _ := strings.Cut(r.Errors[len(r.Errors)-1].Detail, "run reaper ")
				if wantText(w.t, advice, "--no-juju", "--wait"); strings.Contains(advice, "--yes") {
					w.t.Errorf("the advice gives consent: %s", advice)
				}
				w.run(0, append(strings.Fields(advice), "--yes")...)
				w.wantGone(m.old.first(cloud.Instance))
				if !w.exists(m.old.first(cloud.Volume)) || w.exists(m.own.first(cloud.Instance)) == takesAll || w.exists(m.demo.first(cloud.Instance)) == takesAll {
					w.t.Errorf("reaper %s does not do what was asked", advice)
				}
			})
		})
	}
}

func TestTheCommandForADeadControllerLooksWhereThatOneRan(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"RegionOne", "RegionTwo"}}, func(w *world) {
		w.controller(jujusim.Options{})
		w.scenery = w.sim.Region("RegionTwo")
		far := jujusim.New(jujusim.Options{Name: "far", UUID: otherUUID, Cloud: w.scenery, Provider: w.cloud, Region: "RegionTwo"})
		w.t.Cleanup(far.Close)
		w.must(far.WriteStore(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
		w.t.Setenv("JUJU_CONTROLLER", "lab")
		shop := w.model("shop")
		shop.controller = otherUUID
		shop.deploy(1)
		r := w.run(1, "kill", "shop", "-c", "far", "--yes", "--wait")
		_, advice, _ := strings.Cut(r.Errors[len(r.Errors)-1].Detail, "run reaper ")
		w.run(0, append(strings.Fields(advice), "--yes")...)
		shop.wantCleared()
	})
}
