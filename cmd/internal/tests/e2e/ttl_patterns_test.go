package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestEachModelHasTheTTLOfItsNarrowestPattern(t *testing.T) {
	for name, sweep := range map[string]func(*world){
		"a sweep": func(w *world) { w.run(0, "sweep", "--yes", "--wait") },
		"a saved plan, without the file": func(w *world) {
			saved := filepath.Join(w.t.TempDir(), "plan.json")
			w.run(0, "plan", "--save", saved)
			w.t.Setenv("REAPER_CONFIG", w.file("empty.yaml", ""))
			w.run(0, "kill", "--plan", saved, "--yes", "--wait")
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				lab := w.controller(jujusim.Options{})
				add := func(name string, age time.Duration) *model {
					m := w.model(name)
					m.age = age
					lab.AddModel(m.deploy(1).record)
					return m
				}
				due := []*model{add("test-old", 5*time.Hour), add("forgotten", 15*day)}
				notDue := []*model{add("test-new", 3*time.Hour), add("shop", 13*day), add("prod-db", 80*day)}
				w.t.Setenv("REAPER_CONFIG", w.file("config.yaml", fmt.Sprintf(`{account: %q, ttl: {"*": 2w, "test-*": 4h, "prod-*": 90d, "prdo-*": 1d}}`, w.account)))
				r := w.run(0, "plan")
				wantText(w.t, r.model(due[0].uuid).Detail, "the TTL of 4h for test-*")
				wantText(w.t, strings.Join(r.Warnings, "\n"), "the ttl pattern prdo-* matches no model")
				sweep(w)
				for _, m := range due {
					m.wantCleared()
				}
				for _, m := range notDue {
					w.wantStanding(m.all...)
				}
			})
		})
	}
}

func TestASavedPlanOfSeveralTargetsKeepsEachOnesPatterns(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"RegionOne", "RegionTwo"}}, func(w *world) {
		due := w.model("test-1").deploy(1)
		w.scenery = w.sim.Region("RegionTwo")
		notDue := w.model("test-2").deploy(1)
		w.t.Setenv("REAPER_CONFIG", w.file("config.yaml", fmt.Sprintf(`
account: %q
targets:
  one: {region: RegionOne, ttl: {"*": 4h}}
  two: {region: RegionTwo, ttl: {"test-*": 2w}}`, w.account)))
		saved := filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "--target", "all", "--save", saved)
		w.run(0, "kill", "--plan", saved, "--yes", "--wait")
		w.wantStanding(notDue.all...)
		w.scenery = w.sim
		due.wantCleared()
	})
}

func TestTTLPatternsThatCannotBeMeantEndBeforeAnyCall(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		for config, want := range map[string]string{
			`ttl: {"test-*": 4h}`:                       "needs --account",
			`{account: a, ttl: {}}`:                     "has no patterns",
			`{account: a, ttl: {"test-*": soon}}`:       `ttl for test-*: "soon" is not a duration`,
			`{account: a, ttl: {"test-*": }}`:           "the value is empty",
			`{account: a, ttl: {"test-*": [1h, 2h]}}`:   "expected one value",
			`{account: a, ttl: {"Test_*": 4h}}`:         "could match no model",
			`{account: a, ttl: {"": 4h}}`:               "could match no model",
			`{account: a, ttl: {"a*": 4h, "a*": 1h}}`:   "repeats the key",
			`{account: a, match: "a*", ttl: {"*": 4h}}`: "has its own patterns",
			"account: a\nttl:\n  test-*: 4h\n  *: 2w\n": "quote",
		} {
			wantText(w.t, w.run(1, "sweep", "--yes", "--config", w.file("config.yaml", config)).stderr, want)
		}
		patterns := w.file("config.yaml", `{account: a, ttl: {"*": 4h}}`)
		wantText(w.t, w.run(1, "sweep", "--yes", "--config", patterns, "--match", "a*").stderr, "has its own patterns")
		wantText(w.t, w.run(1, "sweep", "--yes", "--config", patterns, "--ttl", "1h").stderr, "--match GLOB")
		if calls := w.sim.Calls(); len(calls) > 0 {
			w.t.Errorf("%d calls were made", len(calls))
		}
	})
}
