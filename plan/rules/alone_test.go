package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestWhetherAModelCouldGoIfNoOtherDid(t *testing.T) {
	goesAlone := func(uuid string) question {
		return whether(func(d *rules.Decision) bool {
			m := d.Model(uuid)
			return d.GoesAlone(rules.Intent{Model: m, Reason: d.Intent(m)})
		})
	}
	askInEach(t, goesAlone(shopUUID), nothingElse, namedScenes{
		"an orphan":                  {isSo, orphan},
		"a held orphan":              {isNotSo, all(orphan, set("group", held))},
		"one that awaits its grace":  {isNotSo, all(expired, grace)},
		"one that is only pruned":    {isNotSo, pruned},
		"its consumer has to go too": {isNotSo, all(offering, blog, kill(blogUUID))},
	})
	askInEach(t, goesAlone(controllerUUID), nothingElse, namedScenes{
		"a controller with no models": {isSo, all(withLab, controller, kill(controllerUUID), killController)},
		"a controller with one":       {isNotSo, allKilled},
	})
}

func TestOnlyAModelThatMayBePrunedLosesAGhost(t *testing.T) {
	losesOne := ofTheShop(func(d *rules.Decision, m *rules.Model) bool { return len(d.RemovableGhosts(m)) > 0 })
	askInEach(t, losesOne, haunted, namedScenes{
		"nothing keeps it": {isSo, nothingElse},
		"it is held":       {isNotSo, set("group", held)},
	})
	forAnotherReason := func(s *scene) {
		for i := range s.Memory.Items {
			s.Memory.Items[i].Reason = plan.ReasonRequested
			s.Memory.Items[i].Via = cloud.Ref{Kind: cloud.Instance, ID: "vanished"}
		}
	}
	askInEach(t, theStray, all(haunted, strayGroup, journalled, include(plan.Include{}), record(beingTaken)), namedScenes{
		"the journal has the group as a ghost's": {allowed, nothingElse},
		"it has the group for another reason":    {"grounds", forAnotherReason},
	})
}

func TestOnlyARecordTellsOfConsumers(t *testing.T) {
	hasOne := ofTheShop(func(_ *rules.Decision, m *rules.Model) bool { return len(m.Consumers()) > 0 })
	askInEach(t, hasOne, nothingElse, namedScenes{
		"its record has one": {isSo, offering},
		"it has no record":   {isNotSo, orphan},
	})
}
