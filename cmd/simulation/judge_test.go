package simulation

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// judge holds a run to what is promised whatever goes wrong.
func (w *world) judge(r *result) {
	w.freeze()
	defer w.mu.Unlock()
	topic, how := "first exit", w.command.first
	if w.rerunning {
		topic, how = "rerun exit", patient
	}
	w.decideFates()
	w.checkUnharmed()
	w.checkForSecrets("the output", r.stdout+r.stderr)
	if r.crashed {
		w.cover(topic, "crash")
		return
	}
	w.cover(topic, strconv.Itoa(r.code))
	if r.took > how.timeout {
		w.failf("the run took %s, with --timeout %s", r.took, how.timeout)
	}
	if slices.Equal(how.output, asJSON) {
		w.checkReport(r)
	}
	if r.code == 0 && how.wait {
		if want := w.finalExitCode(); want != 0 {
			w.failf("%s 0, in a scene that calls for %d", topic, want)
		}
		w.checkNothingLeft(topic + " 0")
		w.letAMinutePass()
		w.checkNothingLeft("a minute after " + topic + " 0")
	}
}

// freeze locks the world once the controller's launches and teardowns are at rest.
func (w *world) freeze() {
	synctest.Wait()
	w.mu.Lock()
}

// letAMinutePass takes and leaves the world frozen.
func (w *world) letAMinutePass() {
	w.mu.Unlock()
	time.Sleep(time.Minute)
	w.freeze()
	w.decideFates()
	w.checkUnharmed()
}

// checkUnharmed checks that neither reaper nor the teardown that it set off
// changed what had to stay.
func (w *world) checkUnharmed() {
	for who, changes := range map[string][]sim.Change{"reaper": w.cloud.Changes(), "Juju": w.touchedByJuju} {
		for _, change := range changes {
			th := w.byRef[change.Ref]
			// The cloud itself unlinks what outlives a deleted resource.
			unlinked := change.Cause != cloud.Ref{} && change.Effect != sim.Deleted
			if !unlinked && (th.fate == spared || th.fate == released && change.Effect != sim.Retagged) {
				w.failf("%s must be %s, and %s had it %s", th, th.fate, who, change.Effect)
			}
		}
	}
	// A request that the cloud happened to refuse counts as much.
	for _, call := range w.cloud.Calls() {
		for _, id := range call.IDs {
			if th := w.byRef[cloud.Ref{Kind: call.Kind, ID: id}]; call.Changing && th != nil && th.fate == spared {
				w.failf("%s must be spared, and reaper sent %s", th, call.Action)
			}
		}
	}
	for _, th := range w.things {
		if th.fate != goes && !th.removedByOthers && !th.exists() {
			w.failf("%s must be %s, and is gone", th, th.fate)
		}
	}
	if w.juju == nil {
		return
	}
	for _, hook := range w.juju.Hooks() {
		w.failf("a hook of %s ran on %s, which had not been told to die", hook.Unit, hook.InstanceID)
	}
	for _, m := range w.models {
		if m.listed() && !w.recordGoes(m) {
			w.checkRecordUnharmed(m)
		}
	}
}

func (w *world) checkRecordUnharmed(m *model) {
	known, exists := w.juju.Model(m.uuid)
	switch {
	case !exists:
		w.failf("the record of %s must stay, and is gone", m.name)
	case m.doomed:
	case known.Forced || len(known.Offers) != len(m.record.Offers):
		w.failf("Juju was told to destroy %s or its offers", m.name)
	default:
		for _, machine := range m.record.Machines {
			if machine.ID != m.ghost && !hasMachine(known.RecordedModel, machine.ID) {
				w.failf("machine %s was removed from the record of %s", machine.ID, m.name)
			}
		}
	}
}

func hasMachine(record plan.RecordedModel, id string) bool {
	return slices.ContainsFunc(record.Machines, func(machine plan.Machine) bool { return machine.ID == id })
}

// checkReport checks that what the report calls gone is gone.
func (w *world) checkReport(r *result) {
	var report plan.Document
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		w.failf("there is no report: %v\n%s", err, r.stderr)
	}
	for _, item := range report.Resources {
		if th := w.byRef[item.Ref()]; item.Outcome == plan.Gone && th.exists() {
			w.failf("%s is reported gone, and is there", th)
		}
	}
	for _, m := range report.Models {
		if m.Outcome != plan.Gone {
			continue
		}
		if _, exists := w.juju.Model(m.UUID); exists {
			w.failf("the record of %s is reported gone, and is there", m.Name)
		}
	}
}

// checkNothingLeft checks that all that can be done is done.
func (w *world) checkNothingLeft(when string) {
	for _, th := range w.things {
		switch r, exists := th.region.Get(th.Ref); {
		case exists && th.fate == goes:
			w.failf("%s: %s is left, and %s", when, th, r.Status)
		case exists && th.fate == released && r.Tags[modelTag] != "":
			w.failf("%s: %s is not released", when, th)
		}
	}
	for _, m := range w.models {
		if !m.listed() {
			continue
		}
		switch known, exists := w.juju.Model(m.uuid); {
		case exists && w.recordGoes(m):
			w.failf("%s: the record of %s is left", when, m.name)
		case hasMachine(known.RecordedModel, m.ghost):
			w.failf("%s: ghost %s of %s is left", when, m.ghost, m.name)
		}
	}
}

// checkConverged checks that the rerun left exactly what nothing can remove.
func (w *world) checkConverged(r *result) {
	w.freeze()
	defer w.mu.Unlock()
	if want := w.finalExitCode(); r.code != want {
		w.failf("the rerun exits %d, want %d", r.code, want)
	}
	if r.code != 0 {
		w.letAMinutePass()
		w.checkNothingLeft("after the rerun")
	}
}

func (w *world) checkForSecrets(where, text string) {
	for _, secret := range []string{canaryPassword, canaryToken, canaryJujuPassword} {
		if strings.Contains(text, secret) {
			w.failf("%s is in %s", secret, where)
		}
	}
}

func (w *world) checkFilesForSecrets() {
	w.must(filepath.WalkDir(os.Getenv("HOME"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == filepath.Join(jujuStore(), "accounts.yaml") {
			return err
		}
		data, err := os.ReadFile(path)
		w.checkForSecrets(path, string(data))
		return err
	}))
	if slices.ContainsFunc(w.cloud.Calls(), func(call sim.Call) bool { return call.Stray && call.HasToken }) {
		w.failf("the token followed a link to another host")
	}
}

func (w *world) countChanges() {
	w.freeze()
	defer w.mu.Unlock()
	for _, change := range w.cloud.Changes() {
		switch {
		case change.Cause != cloud.Ref{}:
		case change.Effect == sim.Deleted:
			w.cover("deleted", string(change.Ref.Kind))
		default:
			w.cover("changed", string(change.Effect))
		}
	}
	for _, m := range w.models {
		if w.recordGoes(m) {
			w.cover("juju", "record removed")
		}
	}
}
