package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// These tests are of what tells a run that has ended well from one that has left something.

func TestWhatThePlanHadToLeave(t *testing.T) {
	wasLeft := whether(func(d *rules.Decision) bool { return d.WasLeft(find(d, "group")) })
	askInEach(t, wasLeft, killed, namedScenes{
		"there is no plan":     {isNotSo, nothingElse},
		"the plan deletes it":  {isNotSo, planned},
		"a service has it now": {isSo, all(set("group", func(r *cloud.Resource) { r.Manager = "neutron" }), planned)},
	})
}

func TestWhenARecordStaysByTheOperatorsChoice(t *testing.T) {
	askInEach(t, ofTheShop((*rules.Decision).RecordStaysOnPurpose), expired, namedScenes{
		"nothing is kept":            {isNotSo, nothingElse},
		"a service has its group":    {isNotSo, set("group", func(r *cloud.Resource) { r.Manager = "neutron" })},
		"its volume is protected":    {isSo, set("data", protected)},
		"its volume is locked":       {isSo, set("data", lock(cloud.Locked))},
		"Juju would ignore releases": {isSo, all(keepStorage, record(ignoresRelease))},
	})
}

func TestAWaitIsForTheNameMatchesThatAreIncluded(t *testing.T) {
	owed := whether(func(d *rules.Decision) bool { return d.Owed(find(d, "stray")) })
	nameMatch := add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1"))
	askInEach(t, owed, all(live, purpose(plan.Wait)), namedScenes{
		"a name match that is included": {isSo, all(nameMatch, withNames)},
		"one that is not":               {isNotSo, nameMatch},
		"a snapshot is no name match":   {isNotSo, all(add(cloud.Snapshot, "stray", of(shopUUID)), withNames)},
	})
}

func TestAListThatFailsInPartDuringARunIsUnread(t *testing.T) {
	readsAgain := ofTheShop(func(d *rules.Decision, m *rules.Model) bool { return d.OnModel(m).Unread == rules.TheRecord })
	askInEach(t, readsAgain, orphan, namedScenes{
		"it was partial from the start": {isNotSo, partialList},
		"it was complete for the plan":  {isSo, all(planned, underway, partialList)},
		"it now has the model":          {isNotSo, all(planned, underway, listed(shopUUID, "shop"))},
	})
}

func TestAModelDatesFromItsOldestResource(t *testing.T) {
	for name, c := range map[string]edit{
		"the first is the oldest":  set("server", aged(2*longAgo)),
		"the last is":              set("group", aged(2*longAgo)),
		"an undated one is passed": all(set("server", aged(2*longAgo)), set("group", undated)),
	} {
		if got := decide(all(shop, c)).Model(shopUUID).Oldest(); !got.Equal(ago(2 * longAgo)) {
			t.Errorf("%s: it dates from %s", name, got)
		}
	}
}

func TestALeakedRoleMakesNoModelExist(t *testing.T) {
	leaked := object(cloud.ClusterRole, "shop-modeloperator", label("operator.juju.is/name", "modeloperator"))
	m := decide(all(onCloud("kubernetes"), leaked, purpose(plan.Kill), byName)).Named("shop")[0]
	if !m.Present() || m.Exists() {
		t.Errorf("the name has the role: %t, and exists as a model: %t", m.Present(), m.Exists())
	}
}
