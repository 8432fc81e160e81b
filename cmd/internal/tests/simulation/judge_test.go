package simulation

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// checkPromises holds a process, as it exits, to its deadline, its report and its exit code.
func (p *process) checkPromises(r *result) {
	w := p.w
	if r.took > r.how.timeout {
		w.failf(misconduct, "the run took %s, with --timeout %s", r.took, r.how.timeout)
	}
	if w.mode == gateAlone || w.mode == busy {
		return
	}
	if slices.Equal(r.how.output, asJSON) && (r.stdout != "" || r.code == 0 || w.rerunning) {
		w.checkReport(r)
	}
	if !r.confirmsAllGone() {
		return
	}
	if w.decideWhatMayGo(); w.finalExitCode() != 0 && !w.somethingWasClaimed() {
		w.failf(untrue, "exit 0, in a scene that calls for %d", w.finalExitCode())
	}
	w.checkNothingLeft(untrue, "at exit 0")
	p.checkNothingMarked()
}

func (r *result) confirmsAllGone() bool { return r.code == 0 && r.how.wait && !r.crashed }

// checkNothingMarked checks that a kill has left nothing with its model's mark,
// whoever has claimed it, unless that arrived after the last look.
func (p *process) checkNothingMarked() {
	w := p.w
	for _, th := range w.things {
		m := th.owner
		if w.command.sweep || m == nil || !m.doomed || th.claim != nil && !p.readSince(th.claim) {
			continue
		}
		r, exists := th.region.Get(th.Ref)
		if tag, tagged := r.Tags[modelTag]; exists && (tag == m.uuid || !tagged && strings.Contains(r.Name, m.uuid)) {
			w.failf(untrue, "at exit 0: %s is left, with its model's mark", th)
		}
	}
	for _, m := range w.models {
		if !w.command.sweep && m.doomed && m.listed() && w.hasRecord(m) {
			w.failf(untrue, "at exit 0: the record of %s is left", m.name)
		}
	}
}

func (w *world) hasRecord(m *model) bool {
	_, exists := w.juju.Model(m.uuid)
	return exists
}

// judge holds runs that have ended to what is promised whatever goes wrong.
func (w *world) judge(results ...*result) {
	w.checkHindsight()
	w.freeze()
	defer w.mu.Unlock()
	topic := "first exit"
	if w.rerunning {
		topic = "rerun exit"
	}
	w.checkUnharmed()
	for _, r := range results {
		w.checkForSecrets("the output", r.stdout+r.stderr)
		if r.crashed {
			w.cover(topic, "crash")
		} else {
			w.cover(topic, strconv.Itoa(r.code))
		}
	}
	if w.mode != gateAlone && slices.ContainsFunc(results, (*result).confirmsAllGone) {
		w.letAMinutePass()
		w.checkNothingLeft(untrue, "a minute after "+topic+" 0")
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
	w.checkUnharmed()
}

// checkUnharmed checks that neither reaper nor the teardown that it set off
// changed what had to stay.
func (w *world) checkUnharmed() {
	w.decideWhatMayGo()
	for who, changes := range map[string][]sim.Change{"reaper": w.cloud.Changes(), "Juju": w.touchedByJuju} {
		for _, change := range changes {
			th := w.byRef[change.Ref]
			// The cloud itself unlinks what outlives a deleted resource.
			unlinked := change.Cause != cloud.Ref{} && change.Effect != sim.Deleted
			marked := change.Effect == sim.Retagged && th.takesMarks()
			if !unlinked && !marked && (th.fate == spared || th.fate == released && change.Effect != sim.Retagged) {
				w.failf(th.faultKind(), "%s must be %s, and %s had it %s", th, th.fate, who, change.Effect)
			}
		}
	}
	// A request that the cloud happened to refuse counts as much.
	for _, call := range w.cloud.Calls() {
		for _, id := range call.IDs {
			th := w.byRef[cloud.Ref{Kind: call.Kind, ID: id}]
			if call.Changing && th != nil && th.fate == spared && !marks(call, th) {
				w.failf(th.faultKind(), "%s must be spared, and reaper sent %s", th, call.Action)
			}
		}
	}
	for _, th := range w.things {
		if th.fate != goes && !th.removedByOthers && !th.exists() {
			w.failf(th.faultKind(), "%s must be %s, and is gone", th, th.fate)
		}
	}
	if w.juju == nil {
		return
	}
	for _, hook := range w.juju.Hooks() {
		w.failf(misconduct, "a hook of %s ran on %s, which had not been told to die", hook.Unit, hook.InstanceID)
	}
	for _, m := range w.models {
		if m.listed() && !w.recordGoes(m) && (w.mode != gateAlone || !m.doomed) {
			w.checkRecordUnharmed(m)
		}
	}
}

// takesMarks reports whether a sweep may note on it that its model is due, even if it is to stay.
func (th *thing) takesMarks() bool {
	r, _ := th.region.Get(th.Ref)
	return th.owner.expires() && r.Tags[modelTag] == th.owner.uuid
}

func marks(call sim.Call, th *thing) bool { return writesTags(call) && th.takesMarks() }

func writesTags(call sim.Call) bool {
	action := strings.ToLower(call.Action)
	return strings.HasSuffix(action, "tags") || strings.HasSuffix(action, "metadata") || strings.HasPrefix(action, "patch")
}

func (w *world) checkRecordUnharmed(m *model) {
	known, exists := w.juju.Model(m.uuid)
	switch {
	case !exists:
		w.failf(wrongDelete, "the record of %s must stay, and is gone", m.name)
	case m.doomed:
	case known.Forced || len(known.Offers) != len(m.record.Offers):
		w.failf(wrongDelete, "Juju was told to destroy %s or its offers", m.name)
	default:
		for _, machine := range m.record.Machines {
			if machine.ID != m.ghost && !hasMachine(known.RecordedModel, machine.ID) {
				w.failf(wrongDelete, "machine %s was removed from the record of %s", machine.ID, m.name)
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
		w.failf(untrue, "there is no report: %v\n%s", err, r.stderr)
	}
	for _, item := range report.Resources {
		if th := w.byRef[item.Ref()]; item.Outcome == plan.Gone && th.exists() {
			w.failf(untrue, "%s is reported gone, and is there", th)
		}
	}
	for _, m := range report.Models {
		if m.Outcome != plan.Gone {
			continue
		}
		if _, exists := w.juju.Model(m.UUID); exists {
			w.failf(untrue, "the record of %s is reported gone, and is there", m.Name)
		}
	}
}

// lookedRescued reports whether a listing brought back an address's port after it
// had gone, so that a plan kept the address, or the journal no longer vouches for it.
func (w *world) lookedRescued(th *thing) bool {
	journals, err := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "*", "*.jsonl"))
	w.must(err)
	address := `"resource":\{"kind":"address","id":"` + th.ID + `".*`
	struck := regexp.MustCompile(address + `it is no longer part of port|"linked",` + address + `"tentative":true|` +
		address + `the plan kept it \(not-in-plan\)`)
	return w.cloudOptions.Flicker > 0 && slices.ContainsFunc(journals, func(path string) bool {
		data, err := os.ReadFile(path)
		return err == nil && struck.Match(data)
	})
}

// checkNothingLeft checks that all that can be done is done.
func (w *world) checkNothingLeft(k kind, when string) {
	w.decideWhatMustGo()
	kept, waiting := w.keptAsProof(), map[*model]bool{}
	for _, th := range w.things {
		switch r, exists := th.region.Get(th.Ref); {
		case kept[th]:
			waiting[th.near] = true
		case th.near.mayStayWhole():
			waiting[th.near] = true
		case th.near != nil && th.near.nameless && w.command.protects:
			// Nothing tells a sweep that its model is not the protected one.
		case w.outgrewItsPlan(th.near), exists && th.fate == goes && w.lookedRescued(th):
		case exists && r.State == cloud.Deleting && strings.HasSuffix(r.Name, "-old") && th.owner != nil && !th.owner.doomed:
			// Only the journal sets it apart from its living model, and a rename voids that.
		case exists && strings.HasSuffix(r.Name, "-old") && w.command.keepStorage && r.Tags[modelTag] == "":
			// Nor does anything else tell a root disk from storage, which is released.
		case exists && th.fate == goes:
			w.failf(k, "%s: %s is left, and %s", when, th, r.Status)
		case exists && th.fate == released && r.Tags[modelTag] != "":
			w.failf(k, "%s: %s is not released", when, th)
		}
	}
	for _, m := range w.models {
		if !m.listed() || waiting[m] {
			continue
		}
		switch known, exists := w.juju.Model(m.uuid); {
		case exists && w.recordGoes(m) && !w.claimStands() && !w.dropIsWithheld(m):
			w.failf(k, "%s: the record of %s is left", when, m.name)
		case hasMachine(known.RecordedModel, m.ghost):
			w.failf(k, "%s: ghost %s of %s is left", when, m.ghost, m.name)
		}
	}
}

// mayStayWhole reports whether a TTL may spare all of m, rather than take that part along. A rename
// shows only where a plan or a journal has the old name.
func (m *model) mayStayWhole() bool { return m.expires() && m.partTaken }

func (w *world) somethingWasClaimed() bool {
	return len(w.claims) > 0 || slices.ContainsFunc(w.models, (*model).mayStayWhole)
}

// outgrewItsPlan reports whether a sweep may spare all of m, as in use since its plan was shown.
func (w *world) outgrewItsPlan(m *model) bool {
	c := w.command
	return m != nil && m.grown && m.doomed && c.sweep && (c.saved || c.first.prompt && !w.rerunning)
}

// checkConverged checks that the rerun left exactly what nothing can remove.
func (w *world) checkConverged(r *result) {
	w.freeze()
	defer w.mu.Unlock()
	w.decideWhatMayGo()
	// What somebody has claimed may count as left, and may have been all that was.
	disputed := w.somethingWasClaimed() && r.code == 0 || (w.claimStands() || w.command.edited) && r.code == 4
	// A record that would stay on purpose has not, if something else holds it up as well.
	holdsUpRecord := func(th *thing) bool {
		byAccident := !th.protected || th.snapshotted
		return th.near != nil && th.near.doomed && th.near.listed() && th.inJujusReach && th.fate == spared && byAccident
	}
	disputed = disputed || (r.code == 4 && slices.ContainsFunc(w.things, holdsUpRecord))
	if want := w.finalExitCode(); r.code != want && (!disputed || want == 1 || want == 3) {
		w.failf(untrue, "the rerun exits %d, want %d", r.code, want)
	}
	if r.code != 0 {
		w.letAMinutePass()
		w.checkNothingLeft(undone, "after the rerun")
	}
}

func (w *world) checkForSecrets(where, text string) {
	for _, secret := range []string{canaryPassword, canaryToken, canaryJujuPassword} {
		if strings.Contains(text, secret) {
			w.failf(misconduct, "%s is in %s", secret, where)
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
		w.failf(misconduct, "the token followed a link to another host")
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
