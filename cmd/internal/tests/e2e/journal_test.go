package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

func (w *world) journals() []string {
	files, err := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal", "*"))
	w.must(err)
	return files
}

// blockStateFolder puts a file where one of reaper's folders belongs.
func (w *world) blockStateFolder(name string) {
	state := filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper")
	w.must(os.MkdirAll(state, 0o700))
	w.must(os.WriteFile(filepath.Join(state, name), nil, 0o600))
}

func (w *world) read(path string) string {
	text, err := os.ReadFile(path)
	w.must(err)
	return string(text)
}

func TestTheJournalHasThePlanBeforeTheFirstChangeAndEachOutcomeAfter(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.beforeFirstChange(func() {
			if files := w.journals(); len(files) != 1 {
				t.Errorf("the journals are %v", files)
			} else {
				wantText(t, w.read(files[0]), shop.all[0].ID, shop.all[2].ID, shop.all[3].ID)
			}
		})
		w.run(0, "kill", "shop", "--yes", "--wait")
		w.run(0, "kill", "shop", "--yes", "--wait")

		files := w.journals()
		if info, err := os.Stat(files[0]); err != nil || len(files) != 1 || (runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
			t.Fatalf("the journals are %v: %v, %v", files, info.Mode(), err)
		}
		var gone []cloud.Ref
		for i, line := range slices.Collect(strings.Lines(w.read(files[0]))) {
			var entry struct {
				Time        time.Time
				Event, User string
				Resource    plan.Item
			}
			w.must(json.Unmarshal([]byte(line), &entry))
			if entry.Time.IsZero() || (i == 0) != (entry.User != "") {
				t.Errorf("line %d is %s", i, line)
			}
			if entry.Event == "outcome" && entry.Resource.Outcome == plan.Gone && entry.Resource.Reason == plan.ReasonRequested {
				gone = append(gone, entry.Resource.Ref())
			}
		}
		for _, ref := range shop.all {
			if !slices.Contains(gone, ref) {
				t.Errorf("the journal has no outcome for %s", ref)
			}
		}
	})
}

func TestALateArrivalIsNotDeletedWithoutAJournal(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		w.blockStateFolder("journal")
		arrived := make(chan cloud.Ref, 1)
		time.AfterFunc(time.Second, func() { arrived <- shop.volume(0) })
		r := w.run(1, "kill", shop.uuid, "--yes", "--wait", "--settle", "10s")
		wantText(t, r.wantItem(<-arrived, plan.ReasonRequested, plan.Failed).Detail, "journal cannot be written")
		w.wantNoChange()
	})
}

func TestNothingIsDeletedWithoutAJournal(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		w.model("gone").deploy(1)
		w.blockStateFolder("journal")
		wantText(t, w.run(1, "kill", "shop", "--yes").stdout, "cannot write the journal", "XDG_STATE_HOME")
		wantText(t, w.run(1, "sweep", "--yes").stdout, "cannot write the journal")
		w.wantNoChange()
	})
}

func TestParallelKillsShareNoJournal(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(time.Minute)}, func(w *world) {
		var models []*model
		for i := range 8 {
			models = append(models, w.model(fmt.Sprint("ci-", i)).deploy(1))
		}
		began := time.Now()
		var kills sync.WaitGroup
		for _, m := range models {
			kills.Go(func() {
				if r := w.exec(w.t.Context(), "kill", m.name, "--yes", "--wait"); r.code != 0 {
					t.Errorf("exit %d: %s", r.code, r.stderr)
				}
			})
		}
		kills.Wait()
		if took, files := time.Since(began), w.journals(); took > 80*time.Second || len(files) != len(models) {
			t.Errorf("%s of virtual time, %d journals", took, len(files))
		}
		for _, m := range models {
			m.wantCleared()
		}
	})
}

func TestARememberedLinkProvesOnlyWhatIsStillFree(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(w *world, port cloud.Ref)
		goes      bool
	}{
		"untouched": {func(*world, cloud.Ref) {}, true},
		"torn journal": {func(w *world, _ cloud.Ref) {
			text := w.read(w.journals()[0])
			text, _, _ = strings.Cut(text, `"event":"outcome"`)
			w.must(os.WriteFile(w.journals()[0], []byte(text), 0o600))
		}, true},
		"on another server":              {func(w *world, port cloud.Ref) { w.sim.Update(port, link(cloud.BoundTo, w.add(cloud.Instance, "mine"))) }, false},
		"on a server that came and went": {func(w *world, port cloud.Ref) { w.sim.Update(port, link(cloud.BoundTo, vanishedServer)) }, false},
		"another model's":                {func(w *world, port cloud.Ref) { w.sim.Update(port, named("juju-"+otherUUID+"-abcd1234")) }, false},
		"a month later":                  {func(*world, cloud.Ref) { time.Sleep(31 * day) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				shop := w.model("shop")
				port := w.portNamedAfter(shop.instance(0))
				w.sim.Intercept(deny("DELETE ports"))
				w.run(4, "kill", "shop", "--yes", "--wait")
				w.sim.Intercept(nil)
				c.meanwhile(w, port)
				w.run(0, "kill", shop.uuid, "--yes", "--wait")
				if w.exists(port) == c.goes {
					t.Errorf("the port exists: %v", w.exists(port))
				}
			})
		})
	}
}

func TestASweepFinishesADuplicatesPort(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.controller(lab).AddModel(shop.record)
		standing := append(slices.Clone(shop.all), w.portNamedAfter(shop.first(cloud.Instance)))
		port := w.portNamedAfter(shop.instance(0))
		w.sim.Intercept(deny("DELETE ports"))
		w.run(4, "sweep", "--yes")
		w.sim.Intercept(nil)
		w.run(0, "sweep", "--yes")
		w.wantGone(port)
		w.wantStanding(standing...)
	})
}
