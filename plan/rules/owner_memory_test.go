package rules

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var boundPort = both(shopServer, put(cloud.Port, "port", boundTo("server")))

func TestARememberedLinkStandsInForOneThatADeleteErased(t *testing.T) {
	const remembered = "shop journal via server"
	freed := both(drop("server"), alter("port", unlinked))
	sent := func(notes ...note) step { return both(had(inJournal, "port", plan.EvidenceInstance, notes...), freed) }
	planned := both(had(asTentative, "port", plan.EvidenceInstance), freed)
	premade := both(boundPort, alter("server", called("web")), alter("port", called("web-data")))
	expect(t, whose("port"), premade, outcomes{
		"Nova would have deleted it":    {"ex-shop disowned", both(alter("port", called("")), sent())},
		"the delete was sent":           {remembered, sent()},
		"it was only planned":           {"ex-shop", planned},
		"and is waited for":             {remembered, both(planned, purpose(plan.Wait))},
		"the journal outranks the plan": {remembered, both(had(inPlan, "port", plan.EvidenceInstance), sent())},
		"it was another's all along":    {"", sent(because(plan.ReasonNotOwned))},
		"it had no model":               {"", sent(func(item *plan.Item) { item.ModelUUID = "" })},
		"the plan saw it rescued":       {"ex-shop", both(had(inPlan, "port", "", asKept, because(plan.ReasonNotOwned)), sent())},
		"it has lost its signature":     {"", both(had(inJournal, "port", plan.EvidenceName), freed)},
		"it has become the cloud's":     {"", both(sent(), alter("port", managed))},
		"it was named for no server":    {"ex-shop", both(alter("port", called(serverName), unlinked, linked(cloud.ParentPort, cloud.Port, "other")), planned)},
	})
	expect(t, whose("ip"), both(boundPort, put(cloud.Address, "ip", linked(cloud.AssociatedWith, cloud.Port, "port"))), outcomes{
		"an address stays one": {"shop address via port", both(had(inJournal, "ip", plan.EvidenceAddress), drop("server", "port"), alter("ip", unlinked))},
	})
	volumeGone := both(drop("data"), alter("snap", unlinked))
	expect(t, whose("snap"), both(shopServer, put(cloud.Volume, "data"), put(cloud.Snapshot, "snap", linked(cloud.Pins, cloud.Volume, "data"))), outcomes{
		"a snapshot stays one":             {"shop snapshot via data", both(had(inJournal, "snap", plan.EvidenceSnapshot), volumeGone)},
		"a workload's needs its own marks": {"", both(had(inJournal, "snap", plan.EvidenceWorkloadVolume), volumeGone)},
	})
}

func TestWhatOnlyARecordListedIsRememberedUntilALivingRecordLetsItGo(t *testing.T) {
	const remembered = "shop journal"
	expect(t, whose("data"), both(shopServer, put(cloud.Volume, "data"), had(inJournal, "data", plan.EvidenceRecord)), outcomes{
		"the model is gone":           {remembered, asItIs},
		"it is dying":                 {remembered, listing(shopUUID, isDying)},
		"only a file lacks it":        {remembered, listing(shopUUID, fromFile)},
		"it lives":                    {"ex-shop", listing(shopUUID)},
		"its record has errors":       {remembered, listing(shopUUID, hasVolume("data"), func(m *plan.RecordedModel) { m.Problems = []string{"error"} })},
		"on its server":               {remembered, alter("data", attachedTo("server"))},
		"on a server that is gone":    {remembered, both(alter("data", attachedTo("lost")), confirmedGone("lost"))},
		"on one that is not in sight": {"ex-shop", alter("data", attachedTo("lost"))},
		"on another model's":          {"ex-shop", both(heirServer, alter("data", attachedTo("heirs")), confirmedGone("heirs"))},
	})
	expect(t, whose("bare"), put(cloud.Instance, "bare"), outcomes{
		"recorded":         {remembered, had(inJournal, "bare", plan.EvidenceRecord)},
		"remembered twice": {remembered, had(inJournal, "bare", plan.EvidenceJournal)},
		"said to be part":  {"", had(inJournal, "bare", plan.EvidenceInstance)},
	})
}

func TestATrunkThatWasThereBeforeTheRunGoesWithItsPort(t *testing.T) {
	scene := both(boundPort, had(inJournal, "port", plan.EvidenceInstance), drop("server"), put(cloud.Trunk, "trunk", linked(cloud.ParentPort, cloud.Port, "port")))
	begun := begunBefore(plan.Model{UUID: shopUUID})
	expect(t, whose("trunk"), scene, outcomes{
		"older than the run":     {"shop journal via port", begun},
		"newer":                  {"", both(begun, alter("trunk", aged(time.Hour)))},
		"no run is known":        {"", asItIs},
		"its port is signed":     {"", both(begun, alter("port", called("juju-<M>-abcd1234")))},
		"the trunk is another's": {"heir tag", both(begun, alter("trunk", of(heirUUID)))},
	})
}

func TestARunKnowsTheModelsOfItsOwnPlan(t *testing.T) {
	journal := func(f *Facts) string {
		var p phrase
		for _, m := range f.Models {
			p.say(m.Journal != nil, nicknames[m.UUID])
			p.say(m.IsController, "controller")
		}
		return p.String()
	}
	expect(t, journal, shopServer, outcomes{
		"it is to go":                  {"shop", both(underway, planHas(plan.Model{UUID: shopUUID, Action: plan.Delete}))},
		"after its grace":              {"shop", both(underway, planHas(plan.Model{UUID: shopUUID, Action: plan.Keep, Reason: plan.ReasonGrace}))},
		"it is to stay":                {"", both(underway, planHas(plan.Model{UUID: shopUUID, Action: plan.Keep}))},
		"it is only a name":            {"", both(underway, planHas(plan.Model{Name: "mall", Action: plan.Delete}))},
		"the run has not started":      {"", planHas(plan.Model{UUID: shopUUID, Action: plan.Delete})},
		"a journal with no UUID":       {"", begunBefore(plan.Model{Name: "mall"})},
		"a controller, by the journal": {"shop controller", begunBefore(plan.Model{UUID: shopUUID, IsController: true})},
		"a controller, by the plan":    {"controller", planHas(plan.Model{UUID: shopUUID, IsController: true})},
		"a controller, by its record": {"shop controller", both(begunBefore(plan.Model{UUID: shopUUID}), planHas(plan.Model{UUID: shopUUID}),
			listing(shopUUID, func(m *plan.RecordedModel) { m.IsController = true }))},
	})
}

// linkWords reads links as "port<server", in order.
func linkWords(found []Link) string {
	var words []string
	for _, link := range found {
		word := link.ID + "<" + link.Via.ID
		if link.indirect {
			word += "*"
		}
		if link.Action != plan.Delete {
			word += "(kept)"
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestWhichLinksADeleteErases(t *testing.T) {
	erased := func(f *Facts) string { return linkWords(f.ErasedWith(byID(f, "server"))) }
	disk := both(drop("port"), put(cloud.Volume, "root"), alter("server", linked(cloud.TakesAlong, cloud.Volume, "root")))
	expect(t, erased, boundPort, outcomes{
		"a port":                         {"port<server", asItIs},
		"and its address":                {"ip<port* port<server", put(cloud.Address, "ip", linked(cloud.AssociatedWith, cloud.Port, "port"))},
		"a port that the plan keeps":     {"port<server(kept)", had(inPlan, "port", plan.EvidenceInstance, asKept)},
		"another model's port":           {"", alter("port", of(heirUUID))},
		"only the record lists it":       {"port<server server<", both(alter("server", untagged), listing(shopUUID, hasMachine("server")))},
		"a disk that says it is free":    {"", disk},
		"a disk that is on another":      {"", both(disk, alter("root", attachedTo("other")))},
		"a disk that says it is on":      {"root<server", both(disk, alter("root", attachedTo("server")))},
		"a disk that is still attaching": {"root<server", both(disk, alter("root", being(cloud.Busy)))},
	})
	byTeardown := func(f *Facts) string { return linkWords(Decide(f, nil).ErasedByTeardown(f.Model(shopUUID))) }
	expect(t, byTeardown, both(shopServer, put(cloud.Volume, "data")), outcomes{
		"what Juju's teardown takes": {"data<", listing(shopUUID, hasMachine("server"), hasVolume("data"))},
	})
}

func TestTheLinksWithWhichAPassBegins(t *testing.T) {
	atStart := func(f *Facts) string {
		var found []Link
		for _, item := range f.LinksAtStart().Confirmed() {
			found = append(found, Link{Item: item})
		}
		return linkWords(found)
	}
	sent := had(inJournal, "port", plan.EvidenceInstance)
	expect(t, atStart, boundPort, outcomes{
		"the server still stands": {"", sent},
		"it is being deleted":     {"port<server", both(sent, alter("server", being(cloud.Deleting)))},
		"it has gone":             {"port<server", both(sent, drop("server"))},
		"a port still stands":     {"ip<port", both(put(cloud.Address, "ip", linked(cloud.AssociatedWith, cloud.Port, "port")), had(inJournal, "ip", plan.EvidenceAddress))},
		"both are only planned":   {"server<", both(had(inPlan, "server", plan.EvidenceTag), had(inPlan, "port", plan.EvidenceInstance))},
		"only its name ties it":   {"", both(put(cloud.Volume, "data", called(volumeName)), had(inPlan, "data", plan.EvidenceShortName), underway)},
	})
	if got := (Links{{}: {Tentative: true}}).Confirmed(); len(got) > 0 {
		t.Errorf("a tentative link is confirmed: %+v", got)
	}
}

func TestWhatIsTakenOffALivingParentIsRescued(t *testing.T) {
	detached := alter("port", unlinked)
	for name, c := range map[string]struct {
		link            *Link
		when            step
		forgotten, late bool
	}{
		"still bound":           {nil, asItIs, false, false},
		"detached":              {nil, detached, true, false},
		"renamed":               {nil, alter("port", called("vip")), true, false},
		"freed by the delete":   {nil, both(detached, alter("server", being(cloud.Deleting))), false, false},
		"its server has gone":   {nil, both(detached, drop("server")), false, false},
		"it has gone":           {nil, drop("port"), false, false},
		"the delete was sent":   {&Link{}, detached, false, false},
		"the delete failed":     {&Link{Tentative: true}, detached, true, false},
		"another's was sent":    {&Link{indirect: true}, detached, true, true},
		"and it is still bound": {&Link{indirect: true}, asItIs, false, false},
		"another's failed":      {&Link{indirect: true, Tentative: true}, detached, true, false},
	} {
		f := factsOf(boundPort, had(inPlan, "port", plan.EvidenceInstance), c.when)
		latest := func(key plan.Key) *cloud.Resource {
			if r := f.Resource(key); r != nil {
				return r.Resource
			}
			return nil
		}
		items, known := f.Earlier.Resources, Links{}
		if c.link != nil {
			c.link.Item = items[0]
			known[items[0].Key()] = *c.link
		}
		late := known.ShowLateRescue(latest)
		known.ForgetRescued(items, latest)
		if forgotten := items[0].Via.ID == "" && len(known) == 0; forgotten != c.forgotten || late != c.late {
			t.Errorf("%s: forgotten %t, late %t", name, forgotten, late)
		}
	}
}
