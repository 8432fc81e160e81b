package rules

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	aCopy      = "ex-shop disowned"
	volumeName = "juju-a4b2d6-shop-volume-0"
)

func TestACopyIsAModelsOnlyByItsRecord(t *testing.T) {
	wasRecorded := had(inJournal, "data", plan.EvidenceRecord)
	expect(t, whose("data"), both(shopServer, put(cloud.Volume, "data", of(shopUUID), restored)), outcomes{
		"restored":                      {aCopy, asItIs},
		"imported":                      {"shop record", listing(shopUUID, hasVolume("data"))},
		"imported by another":           {aCopy, listing(heirUUID, hasVolume("data"))},
		"once recorded":                 {"shop record", wasRecorded},
		"and the model is dying":        {"shop record", both(wasRecorded, listing(shopUUID, isDying))},
		"and the living model lacks it": {aCopy, both(wasRecorded, listing(shopUUID))},
		"once recorded by another":      {aCopy, had(inJournal, "data", plan.EvidenceRecord, asHeirs)},
		"remembered, but not recorded":  {aCopy, had(inJournal, "data", plan.EvidenceJournal)},
	})
	expect(t, whose("data"), put(cloud.Volume, "data", of(shopUUID)), outcomes{
		"Juju's own":              {"shop tag", asItIs},
		"with an instance's tags": {aCopy, alter("data", tagged(TagMachine, "shop-machine-0"))},
		"and with storage's":      {"shop tag", alter("data", tagged(TagMachine, "shop-machine-0"), tagged(tagStorage, "data/0"))},
	})
}

func TestACopyWithNoTagSuggestsNoModel(t *testing.T) {
	expect(t, whose("data"), both(shopServer, put(cloud.Volume, "data", called(volumeName))), outcomes{
		"no copy":               {"shop short-name", asItIs},
		"restored":              {"disowned", alter("data", restored)},
		"restored and released": {"ex-shop", alter("data", restored, of(""))},
		"restored and renamed":  {"", alter("data", restored, called("mine"))},
		"a root disk":           {"shop instance via server", alter("data", restored, diesWith("server"))},
		"a freed root disk": {"shop journal via server",
			both(alter("data", restored, diesWith("server")), had(inJournal, "data", plan.EvidenceInstance), drop("server"))},
	})
}

func launchedFrom(image string) trait { return func(r *cloud.Resource) { r.Image = image } }

func TestAServerThatBootsFromACopyIsACopy(t *testing.T) {
	along := func(id string) step { return alter("server", linked(cloud.TakesAlong, cloud.Volume, id)) }
	plain := put(cloud.Volume, "data", attachedTo("server"))
	expect(t, whose("server"), both(shopServer, alter("server", launchedFrom(cloud.FromVolume)), put(cloud.Volume, "root", restored, attachedTo("server"))), outcomes{
		"its only volume":            {aCopy, asItIs},
		"it boots from an image":     {"shop tag", alter("server", launchedFrom("jammy"))},
		"another may be the root":    {"shop tag", plain},
		"the copy dies with it":      {aCopy, both(plain, along("root"))},
		"the other does":             {"shop tag", both(plain, along("data"))},
		"its root is not listed":     {"shop tag", along("lost")},
		"the record lists it":        {"shop tag", listing(shopUUID, hasMachine("server"))},
		"a run set out to delete it": {"shop tag", had(inJournal, "server", plan.EvidenceTag)},
	})
}

func TestARetryHasItsMachinesImage(t *testing.T) {
	expect(t, whose("twin"), both(shopServer, put(cloud.Instance, "twin", of(shopUUID), called(serverName))), outcomes{
		"the same":               {"shop tag", both(alter("server", launchedFrom("jammy")), alter("twin", launchedFrom("jammy")))},
		"another":                {"shop tag doubt", both(alter("server", launchedFrom("jammy")), alter("twin", launchedFrom("backup")))},
		"its own is unknown":     {"shop tag", alter("server", launchedFrom("jammy"))},
		"the first's is unknown": {"shop tag", alter("twin", launchedFrom("jammy"))},
	})
}

func TestWhatIsPartOfACopyIsACopy(t *testing.T) {
	expect(t, whose("root"), both(shopServer, put(cloud.Volume, "root", of(shopUUID), diesWith("server"))), outcomes{
		"of the original":     {"shop tag via server", asItIs},
		"of a copy":           {aCopy, alter("server", restored)},
		"of another's copy":   {"shop tag", alter("server", restored, of(heirUUID))},
		"the record lists it": {"shop tag", both(alter("server", restored), listing(shopUUID, hasVolume("root")))},
	})
}

func TestAnInstanceThatCameLongAfterItsMachinesOwnIsInDoubt(t *testing.T) {
	const sure, doubted = "shop tag", "shop tag doubt"
	deleted := func(where func(*plan.Input) *[]plan.Item, notes ...note) step {
		return both(had(where, "server", plan.EvidenceTag, notes...), drop("server"))
	}
	expect(t, whose("late"), both(shopServer, put(cloud.Instance, "late", of(shopUUID), called(serverName), aged(aDay))), outcomes{
		"two days later":                   {doubted, asItIs},
		"a retry":                          {sure, alter("late", aged(3*aDay-2*time.Hour))},
		"another machine's":                {sure, alter("late", called("juju-a4b2d6-shop-1"))},
		"of no known machine":              {sure, both(alter("late", called("web")), alter("server", called("db")))},
		"the first is undated":             {sure, alter("server", undated)},
		"beside an undated one":            {doubted, put(cloud.Instance, "undated", of(shopUUID), called(serverName), undated)},
		"it is recorded":                   {sure, listing(shopUUID, hasMachine("late"))},
		"the first is recorded":            {doubted, listing(shopUUID, hasMachine("server"))},
		"a third is later still":           {doubted, put(cloud.Instance, "third", of(shopUUID), called(serverName), aged(time.Hour))},
		"and that is recorded":             {sure, both(put(cloud.Instance, "third", of(shopUUID), called(serverName), aged(time.Hour)), listing(shopUUID, hasMachine("third")))},
		"the recorded one is listed first": {sure, both(put(cloud.Instance, "a", of(shopUUID), called(serverName), aged(time.Hour)), listing(shopUUID, hasMachine("a")))},
		"the first is gone":                {doubted, deleted(asGone)},
		"the first is being deleted":       {doubted, deleted(inJournal)},
		"the first is in the plan":         {doubted, deleted(inPlan)},
		"the first was kept":               {sure, deleted(inPlan, asKept)},
		"the first was a duplicate":        {sure, deleted(asGone, because(plan.ReasonDuplicate))},
		"the first was an unknown model's": {sure, deleted(asGone, asHeirs)},
		"only a port is gone": {sure, both(drop("server"), put(cloud.Port, "port", called(serverName+"_ext-port")),
			had(asGone, "port", plan.EvidenceInstance))},
		"the plan deletes it":          {sure, had(inPlan, "late", plan.EvidenceTag)},
		"a run set out to":             {sure, had(inJournal, "late", plan.EvidenceTag)},
		"the plan keeps it":            {doubted, both(underway, had(inPlan, "late", plan.EvidenceTag, asKept))},
		"the plan had it as another's": {doubted, had(inPlan, "late", plan.EvidenceTag, asHeirs)},
		"the plan had its namesake":    {doubted, both(had(inPlan, "late", plan.EvidenceTag), alter("late", serial("2")))},
	})
}
