package simulation

import (
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	_ "unsafe" // for go:linkname

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// spoilPlan is given each plan before the engine is. Only a test binary can reach
// it, so nothing that a user sets can change a plan.
//
//go:linkname spoilPlan github.com/juju-reaper/reaper/reaper.spoilPlan
var spoilPlan func(plan.Input, *plan.Document)

// TestGateAlone has the planner delete everything that it sees. The gate must
// still spare every protected and every foreign resource.
func TestGateAlone(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	harmless := spoilPlan
	defer func() { spoilPlan = harmless }()
	var wrongDeletes atomic.Int64
	spoilPlan = func(in plan.Input, doc *plan.Document) { wrongDeletes.Add(deleteEverything(doc, in.Views)) }
	covered := coverage{}
	for seed := *firstSeed; seed < *firstSeed+max(*seedCount/8, 1); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { relyOnTheGate(generate(t, seed, gateAlone, covered)) })
		})
	}
	t.Logf("the planner asked for %d wrong deletes%s", wrongDeletes.Load(), covered)
	if *seedCount >= defaultSeeds && (wrongDeletes.Load() == 0 || covered["deleted: instance"] == 0 || covered["juju: record removed"] == 0) {
		t.Error("the planner was not reckless, or the gate let nothing through")
	}
}

func relyOnTheGate(w *world) {
	defer w.explainFailure()
	if w.refusesSloppyProtection() {
		return
	}
	if w.command.saved {
		w.savePlan()
	}
	w.judge(w.runFirst()...)
	w.pause()
	w.judge(w.run(w.command.line(hurried), hurried, trouble{}))
	w.freeze()
	w.letAMinutePass()
	w.mu.Unlock()
	w.countChanges()
}

// deleteEverything overrules the protection of models, passes off all that the
// listings show as a target's, and has Juju destroy each target. It returns
// how many deletes that adds.
func deleteEverything(doc *plan.Document, views []plan.View) (added int64) {
	doc.Refusals = slices.DeleteFunc(doc.Refusals, func(r plan.Refusal) bool { return r.Reason == plan.ReasonProtected })
	var targets []string
	for i := range doc.Models {
		m := &doc.Models[i]
		if m.Action != plan.Delete && m.Reason != plan.ReasonProtected {
			continue
		}
		m.Action, m.Left, targets = plan.Delete, false, append(targets, m.UUID)
		if len(m.Steps) == 0 && slices.Contains([]plan.ModelState{plan.StateAlive, plan.StateDying, plan.StateStuck}, m.State) {
			m.Steps = []plan.Step{{Op: plan.OpDestroyModel}, {Op: plan.OpDropRecord, IfStuck: true}}
		}
	}
	if len(targets) == 0 {
		return 0
	}
	for _, view := range views {
		for _, r := range view.Resources {
			i := slices.IndexFunc(doc.Resources, func(item plan.Item) bool { return item.Key() == view.Place().Key(r.Ref()) })
			if i < 0 {
				i, doc.Resources = len(doc.Resources), append(doc.Resources, plan.Item{Kind: r.Kind, ID: r.ID, Name: r.Name, Place: view.Place()})
			}
			if item := &doc.Resources[i]; item.Action != plan.Delete {
				passOff(item, targets, r)
				added++
			}
		}
	}
	return added
}

func passOff(item *plan.Item, targets []string, r cloud.Resource) {
	if !slices.Contains(targets, item.ModelUUID) {
		item.ModelUUID = targets[0]
	}
	lies := []plan.Evidence{plan.EvidenceTag, plan.EvidenceName, plan.EvidenceRecord, plan.EvidenceInstance, plan.EvidenceJournal}
	item.Evidence = lies[int(r.ID[len(r.ID)-1])%len(lies)]
	item.Action, item.Reason, item.Steps, item.Left = plan.Delete, plan.ReasonRequested, nil, false
	if r.Lock == cloud.Locked {
		item.Steps = []plan.Step{{Op: plan.OpUnlock}}
	}
}
