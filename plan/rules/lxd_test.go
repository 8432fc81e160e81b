package rules

import (
	"fmt"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	filesystemName = "juju-a4b2d6-filesystem-0"
	filesystemID   = "pool:" + filesystemName
)

var (
	container  = both(onCloud("lxd"), put(cloud.Instance, "box", of(shopUUID), called("juju-a4b2d6-1"), tagged(TagMachine, "shop-machine-1")))
	filesystem = both(onCloud("lxd"), put(cloud.Volume, filesystemID, of(shopUUID), called(filesystemName)))
	ownProfile = both(onCloud("lxd"), put(cloud.Profile, "profile", called("juju-shop-3f6a9c"), undated))
)

func TestOnLXDAKeyCountsOnlyUnderJujusName(t *testing.T) {
	recorded := listing(shopUUID, hasMachine("box"))
	bootstrapped := alter("box", lacking(TagMachine), tagged(TagIsController, "true"))
	once := both(alter("box", restored, serial("1")), had(inJournal, "box", plan.EvidenceRecord))
	expect(t, whose("box"), container, outcomes{
		"as Juju made it":              {"shop tag", asItIs},
		"renamed":                      {aCopy, alter("box", called("mine"))},
		"with other digits":            {aCopy, alter("box", called("juju-0f0f0f-1"))},
		"with another number":          {aCopy, alter("box", called("juju-a4b2d6-2"))},
		"with no machine's key":        {"shop tag", alter("box", lacking(TagMachine))},
		"a controller's first":         {"shop tag", both(bootstrapped, alter("box", called("juju-a4b2d6-0")))},
		"a copy of that":               {aCopy, bootstrapped},
		"restored":                     {aCopy, alter("box", restored)},
		"restored, and recorded":       {"shop record", both(alter("box", restored), recorded)},
		"recorded only in a file":      {aCopy, both(alter("box", restored), listing(shopUUID, hasMachine("box"), fromFile))},
		"a copy under a recorded name": {aCopy, both(alter("box", called("juju-a4b2d6-2")), recorded)},
		"no key under a recorded name": {"disowned", both(alter("box", untagged, restored), recorded)},
		"no key at all":                {"shop short-name", both(alter("box", untagged), recorded)},
		"no key, and remembered":       {"shop short-name", both(alter("box", untagged), had(inJournal, "box", plan.EvidenceRecord))},
		"once recorded":                {"shop record", once},
		"its namesake was":             {aCopy, both(once, alter("box", serial("2")))},
		"nothing tells them apart":     {aCopy, both(alter("box", restored), had(inJournal, "box", plan.EvidenceRecord))},
		"nothing is remembered":        {aCopy, alter("box", restored, serial("1"))},
		"in another project":           {aCopy, listing(shopUUID, inProjectTwo)},
		"by the journal's word":        {aCopy, both(listing(shopUUID), begunBefore(plan.Model{UUID: shopUUID, Project: "two"}))},
		"in one that shares it":        {"shop tag", both(alter("box", sharedWith("two")), listing(shopUUID, inProjectTwo))},
	})
}

func TestWhichOfAModelsLXDVolumesIsTheOriginal(t *testing.T) {
	namesake := put(cloud.Volume, "other:"+filesystemName, of(shopUUID), called(filesystemName))
	expect(t, whose(filesystemID), both(container, filesystem), outcomes{
		"alone":                         {"shop tag", asItIs},
		"released":                      {"ex-shop", alter(filesystemID, untagged)},
		"the user's":                    {"", alter(filesystemID, untagged, called("mine"))},
		"renamed":                       {aCopy, alter(filesystemID, called("mine"))},
		"imported":                      {"shop record", both(alter(filesystemID, called("mine")), listing(shopUUID, hasVolume(filesystemID)))},
		"a stranger's, under its name":  {"", both(alter(filesystemID, untagged, called("mine")), listing(shopUUID, hasVolume(filesystemID)))},
		"beside a namesake":             {"shop tag doubt", namesake},
		"beside a stranger's":           {"shop tag", both(namesake, alter("other:"+filesystemName, untagged))},
		"the record has this one":       {"shop tag", both(namesake, listing(shopUUID, hasVolume(filesystemID)))},
		"the record has the other":      {aCopy, listing(shopUUID, hasVolume("other:"+filesystemName))},
		"the record has another volume": {"shop tag", listing(shopUUID, hasVolume("pool:data"))},
	})
}

func TestAnLXDVolumeThatHasOnlyCopiedContainersBesideItIsInDoubt(t *testing.T) {
	const sure, doubted = "shop tag", "shop tag doubt"
	own := put(cloud.Instance, "own", of(shopUUID), called("juju-a4b2d6-2"))
	otherAccount := func(in *plan.Input) { lastView(in).Scope.Account = "other" }
	expect(t, whose(filesystemID), both(filesystem, container, alter("box", restored)), outcomes{
		"only a copy":                   {doubted, asItIs},
		"and another model's container": {doubted, put(cloud.Instance, "heirs", of(heirUUID), called("juju-7f1b53-0"))},
		"and one of its own":            {sure, own},
		"which is in another project":   {doubted, both(inRegion("two"), own)},
		"or on another server":          {doubted, both(inRegion("one"), otherAccount, own)},
		"which reaper has deleted":      {sure, both(own, had(asGone, "own", plan.EvidenceTag), drop("own"))},
		"from another project":          {doubted, both(inRegion("two"), own, had(asGone, "own", plan.EvidenceTag), drop("own"))},
		"as another model's":            {doubted, both(own, had(asGone, "own", plan.EvidenceTag, asHeirs), drop("own"))},
		"the copy is another model's":   {sure, alter("box", of(heirUUID))},
		"or in another project":         {sure, both(drop("box"), inRegion("two"), container, alter("box", restored))},
	})
}

func TestASweepDoubtsWhatHasComeBackToLXD(t *testing.T) {
	const sure, doubted = "shop tag", "shop tag doubt"
	scene := both(container, filesystem, purpose(plan.Sweep), had(asGone, "box", plan.EvidenceTag), had(asGone, filesystemID, plan.EvidenceTag))
	expect(t, whose("box"), scene, outcomes{
		"imported":                  {doubted, asItIs},
		"beside a stranger's":       {doubted, put(cloud.Instance, "mine")},
		"in a kill":                 {sure, purpose(plan.Kill)},
		"launched again":            {sure, alter("box", aged(3*aDay-time.Hour))},
		"in another project":        {aCopy, both(drop("box"), inRegion("two"), container)},
		"recorded there, and newer": {doubted, both(drop("box"), inRegion("two"), container, alter("box", aged(time.Hour)), listing(shopUUID, inProjectTwo, hasMachine("box")))},
		"and recorded there":        {sure, both(purpose(plan.Kill), drop("box"), inRegion("two"), container, listing(shopUUID, inProjectTwo, hasMachine("box")))},
		"the listing lags":          {sure, both(underway, had(inPlan, "box", plan.EvidenceTag))},
		"a saved plan has it":       {doubted, had(inPlan, "box", plan.EvidenceTag)},
		"back during this run":      {doubted, underway},
	})
	expect(t, whose(filesystemID), scene, outcomes{"a volume with a new date": {doubted, alter(filesystemID, aged(time.Hour))}})
}

func TestAProfileIsAModelsByItsNameAndDigits(t *testing.T) {
	nameless := alter("box", lacking(TagMachine))
	held := func(uuid string) step { return alter("profile", tagged(plan.TagHold, "until=forever;model="+uuid)) }
	expect(t, whose("profile"), both(container, ownProfile), outcomes{
		"the model's own":          {"shop name", asItIs},
		"a charm's":                {"shop name", alter("profile", called("juju-shop-3f6a9c-db-7"), linked(cloud.AttachedTo, cloud.Instance, "box"))},
		"a charm's, or a copy":     {"shop short-name", alter("profile", called("juju-shop-3f6a9c-db-7"))},
		"a copy":                   {"", alter("profile", called("juju-shop-3f6a9c-backup"))},
		"from before the digits":   {"shop short-name", alter("profile", called("juju-shop"))},
		"and a charm's":            {"shop short-name", alter("profile", called("juju-shop-db-7"))},
		"a namesake's":             {"", alter("profile", called("juju-shop-abcdef-db-7"))},
		"with the last digits":     {"", alter("profile", called("juju-shop-a4b2d6"))},
		"with another name":        {"", alter("profile", called("juju-mall-3f6a9c"))},
		"with the model's key":     {"shop name", alter("profile", of(shopUUID))},
		"with another's key":       {"ex-heir disowned", alter("profile", of(heirUUID))},
		"in another project":       {"", listing(shopUUID, inProjectTwo)},
		"of a nameless model":      {"shop short-name", nameless},
		"whose hold is on it":      {"shop name", both(nameless, held(shopUUID))},
		"with another's hold":      {"shop short-name", both(nameless, held(heirUUID))},
		"a hold outranks no other": {"", both(nameless, held(shopUUID), begunBefore(plan.Model{UUID: shopUUID, Name: "mall"}))},
	})
	expect(t, whose("data"), container, outcomes{"no profile": {"", put(cloud.Volume, "data", called("juju-shop-3f6a9c"))}})
	protected := func(f *Facts) string { return f.Model(shopUUID).ProtectedBy(Protect([]string{"shop"})) }
	expect(t, protected, both(container, nameless), outcomes{"no name": {"", asItIs}, "the profile's name": {"shop", ownProfile}})
}

func TestAModelInTwoLXDProjectsIsPartlyACopy(t *testing.T) {
	spans := func(f *Facts) string { return fmt.Sprint(lxd{}.spansProjects(f.Model(shopUUID))) }
	expect(t, spans, container, outcomes{
		"in one":                 {"false", filesystem},
		"in two":                 {"true", both(inRegion("two"), filesystem)},
		"the second shares":      {"false", both(inRegion("two"), filesystem, alter(filesystemID, sharedWith("one")))},
		"the first shares":       {"false", both(alter("box", sharedWith("two")), inRegion("two"), filesystem)},
		"it shares with a third": {"true", both(alter("box", sharedWith("three")), inRegion("two"), filesystem)},
	})
}

// tornDown lists what Juju's destroy of shop could delete.
func tornDown(f *Facts) string {
	var p phrase
	for _, r := range f.Regions[0].cloud.teardown(f.Model(shopUUID), f.Regions[0].around(f.Model(shopUUID))) {
		p.say(true, r.ID)
	}
	return p.String()
}

func TestWhatJujusTeardownTakesOnLXD(t *testing.T) {
	mine := put(cloud.Instance, "mine", called("mine"))
	expect(t, tornDown, container, outcomes{
		"a stranger's":           {"box", both(mine, put(cloud.Volume, "data"), put(cloud.Profile, "default", called("default")))},
		"named like its own":     {"box mine", put(cloud.Instance, "mine", called("juju-a4b2d6-backup"))},
		"recorded":               {"box mine", both(mine, listing(shopUUID, hasMachine("mine")))},
		"a copy of a volume":     {"box data", put(cloud.Volume, "data", of(shopUUID))},
		"its profile":            {"box profile", both(ownProfile, alter("profile", attachedTo("box")))},
		"in a stranger's use":    {"box", both(mine, ownProfile, alter("profile", attachedTo("mine")))},
		"that the cloud keeps":   {"box", both(ownProfile, alter("profile", managed))},
		"all in another project": {"", listing(shopUUID, inProjectTwo)},
	})
	f := factsOf(container, mine, ownProfile, alter("profile", attachedTo("mine")))
	if got := (lxd{}).teardown(f.Model(shopUUID), []*Resource{byID(f, "profile")}); len(got) != 1 {
		t.Error("a profile is spared for a user that has gone by then")
	}
}
