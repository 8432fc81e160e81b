package gate_test

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/planner"
)

func TestWhichReadsANamespaceNeeds(t *testing.T) {
	inCluster := func(w *world) { w.view().Scope.Cloud = "kubernetes" }
	labelled := func(r *cloud.Resource) { r.Labels = map[string]string{"model.juju.is/name": "shop"} }
	approved := all(inCluster, add(cloud.Namespace, "shop", named("shop"), labelled, tag("model.juju.is/id", shopUUID)), kill(shopUUID), approve)
	for name, c := range map[string]struct {
		op   plan.Op
		then event
		want string
	}{
		"it may have claimed a volume since": {plan.OpDelete, all(somethingHappened, reread("shop")), readRegion},
		"the cluster was listed again":       {plan.OpDelete, all(somethingHappened, relist), allowed},
		"ending its pods takes no volume":    {plan.OpEndPods, all(somethingHappened, reread("shop")), allowed},
		"there is no controller to ask":      {plan.OpDelete, all(after(gate.Window), relist), allowed},
	} {
		t.Run(name, func(t *testing.T) { answers(t, c.want, all(approved, c.then), request{op: c.op, subject: "shop"}) })
	}
}

func TestJujuIsNotCalledForAModelOfWhichNothingIsKnown(t *testing.T) {
	withStrayStep := func(w *world) {
		in := w.Input
		in.Views = slices.Clone(in.Views)
		doc := planner.Build(in)
		doc.Models = append(doc.Models, plan.Model{UUID: blogUUID, Action: plan.Keep, Steps: []plan.Step{{Op: plan.OpDestroyModel}}})
		w.gate = gate.New(doc, in, w.Now, w.Now)
	}
	answers(t, string(plan.ReasonRefused), all(orphan, withStrayStep), request{op: plan.OpDestroyModel, model: blogUUID})
}

func TestASilentControllerMakesNoRecordedVolumeAStrangers(t *testing.T) {
	records := func(m *plan.RecordedModel) { m.Volumes = []plan.RecordedVolume{{ProviderID: "data"}} }
	recorded := all(killed, set("data", untagged), listed(shopUUID, "shop", records), approve)
	turns(t, allowed, "cleared", deleteOf("data"), recorded, all(silentLab, reask))
}
