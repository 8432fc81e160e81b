package rules

import (
	"fmt"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const otherLabUUID = "11111111-2222-4333-8444-555555555555"

func asksFor(ref plan.ModelRef) step {
	return func(in *plan.Input) { in.Selection.Models = append(in.Selection.Models, ref) }
}

func including(include plan.Include) step {
	return func(in *plan.Input) { in.Policy.Include = include }
}

func consults(c plan.Controller) step {
	return func(in *plan.Input) { in.Record.Controllers = append(in.Record.Controllers, c) }
}

func TestOnlyACloudsMachineIsProvenByTheRecord(t *testing.T) {
	recordedAs := func(kind plan.MachineType) step {
		return listing(shopUUID, hasMachine("bare"), func(m *plan.RecordedModel) { m.Machines[0].Type = kind })
	}
	expect(t, whose("bare"), put(cloud.Instance, "bare"), outcomes{
		"a cloud's machine":           {"shop record", recordedAs(plan.CloudMachine)},
		"a container of the same id":  {"", recordedAs(plan.ContainerMachine)},
		"a manual one of the same id": {"", recordedAs(plan.ManualMachine)},
	})
}

func TestWhatALinkOrAShortNameProves(t *testing.T) {
	expect(t, whose("port"), boundPort, outcomes{
		"on the model's server": {"shop instance via server", asItIs},
		"the cloud's own":       {"", alter("port", managed)},
		"released":              {"", alter("port", of(""))},
		"on a stranger's":       {"", alter("server", untagged, called("web"))},
	})
	expect(t, whose("ip"), both(boundPort, put(cloud.Address, "ip", linked(cloud.AssociatedWith, cloud.Port, "port"))), outcomes{
		"on its port":                  {"shop address via port", asItIs},
		"on its port, on another's":    {"", both(alter("port", of(shopUUID)), alter("server", of(heirUUID)))},
		"on its port, on no server":    {"", alter("port", of(shopUUID), unlinked)},
		"a stranger's, with no parent": {"", alter("ip", unlinked)},
	})
	expect(t, whose("data"), both(shopServer, put(cloud.Volume, "data")), outcomes{
		"a root disk of its own name":   {"shop instance via server", alter("data", called("root"), diesWith("server"))},
		"two records list it":           {"disowned", both(alter("data", called(volumeName)), listing(shopUUID, hasVolume("data")), listing(heirUUID, hasVolume("data")))},
		"recorded, and a root disk":     {"shop record", both(alter("data", diesWith("server")), listing(shopUUID, hasVolume("data")))},
		"recorded in the second region": {"shop record", both(drop("data"), inRegion("two"), put(cloud.Volume, "data"), listing(shopUUID, hasVolume("data")))},
		"a short name":                  {"shop short-name", alter("data", called(volumeName))},
		"that fits two models":          {"", both(alter("data", called(volumeName)), put(cloud.Instance, "twin", of(twinUUID)))},
		"of a model in another project": {"", both(alter("data", called(volumeName)), listing(shopUUID, inProjectTwo))},
		"recorded in another project":   {"", listing(shopUUID, inProjectTwo, hasVolume("data"))},
		"of a name that was asked for":  {"placeholder short-name", both(alter("data", called("juju-mall-volume-0")), asksFor(plan.ModelRef{Name: "mall"}))},
		"and that the plan lacks":       {"", both(alter("data", called("juju-mall-volume-0")), asksFor(plan.ModelRef{Name: "mall"}), planHas(plan.Model{Name: "x"}))},
		"a known model outranks that":   {"shop short-name", both(alter("server", called("web")), alter("data", called(volumeName)), asksFor(plan.ModelRef{Name: "shop"}))},
		"of a name that a model has":    {"", both(alter("data", called("juju-0f0f0f-shop-volume-0")), asksFor(plan.ModelRef{Name: "shop"}))},
	})
}

func TestWhatNeedsAnIncludeWord(t *testing.T) {
	worth := func(f *Facts) string {
		var p phrase
		r := byID(f, "it")
		p.say(r.Proven(), "proven")
		p.say(f.OptedIn(r), "opted in")
		p.say(r.isStorage(), "storage")
		return p.String()
	}
	names, port := including(plan.Include{NameMatches: true}), both(put(cloud.Instance, "old", called(serverName)), put(cloud.Port, "it", boundTo("old")))
	snapshot := put(cloud.Snapshot, "it", of(shopUUID))
	expect(t, worth, shopServer, outcomes{
		"a part of a name match":  {"", port},
		"with its word":           {"opted in", both(port, names)},
		"a snapshot":              {"", both(snapshot, names)},
		"with its own word":       {"opted in", both(snapshot, including(plan.Include{Snapshots: true}))},
		"a data volume":           {"proven storage", put(cloud.Volume, "it", of(shopUUID), attachedTo("server"))},
		"another model's root":    {"proven", put(cloud.Volume, "it", of(heirUUID), diesWith("server"))},
		"a balancer with its tag": {"", put(cloud.LoadBalancer, "it", of(shopUUID))},
	})
}

func TestWhichModelsThereAre(t *testing.T) {
	models := func(f *Facts) string {
		var p phrase
		for _, m := range f.Models {
			p.say(true, m.Name+"/"+lastDigits(m.UUID))
			p.say(m.Exists(), "exists")
		}
		return p.String()
	}
	departed := func(in *plan.Input) { in.Record.Departed = []string{shopUUID} }
	byTag := func(name string) step {
		return put(cloud.Instance, name, of(shopUUID), tagged(TagMachine, name+"-machine-0"))
	}
	expect(t, models, asItIs, outcomes{
		"by its UUID":              {"/a4b2d6", asksFor(plan.ModelRef{UUID: shopUUID})},
		"by a name":                {"mall/", asksFor(plan.ModelRef{Name: "mall"})},
		"a known one by its UUID":  {"shop/a4b2d6 exists", both(shopServer, asksFor(plan.ModelRef{UUID: shopUUID}))},
		"by a glob":                {"", asksFor(plan.ModelRef{Name: "m*"})},
		"a plan replaces those":    {"shop/a4b2d6", both(asksFor(plan.ModelRef{UUID: heirUUID}), planHas(plan.Model{UUID: shopUUID, Name: "shop"}))},
		"a plan's old name for it": {"shop/a4b2d6 exists", both(shopServer, planHas(plan.Model{UUID: shopUUID, Name: "mall"}))},
		"listed":                   {"shop/a4b2d6 exists", both(listing(shopUUID), departed)},
		"in a file":                {"shop/a4b2d6 exists", listing(shopUUID, fromFile)},
		"in a stale file":          {"shop/a4b2d6", both(listing(shopUUID, fromFile), departed)},
		"in a file with no UUID":   {"", listing("", fromFile, hasMachine("lost"))},
		"two servers agree":        {"shop/a4b2d6 exists", both(byTag("shop"), put(cloud.Instance, "second", of(shopUUID), tagged(TagMachine, "shop-machine-1")))},
		"two disagree":             {"/a4b2d6 exists", both(byTag("shop"), byTag("mall"))},
		"a tag outranks a name":    {"mall/a4b2d6 exists", both(byTag("mall"), shopServer)},
		"a volume tells none":      {"shop/a4b2d6 exists", both(shopServer, put(cloud.Volume, "data", of(shopUUID)))},
	})
}

func TestWhichControllersAModelMayBeOn(t *testing.T) {
	controllers := func(f *Facts) string {
		var p phrase
		m := f.Model(shopUUID)
		for _, uuid := range m.Controllers {
			p.say(true, map[string]string{labUUID: "lab", otherLabUUID: "other", heirUUID: "third"}[uuid])
		}
		p.say(m.Moved, "moved")
		p.say(m.ControllerUUID == "", "unsure")
		return p.String()
	}
	on := func(id, controller string) step {
		return put(cloud.Instance, id, of(shopUUID), tagged(TagController, controller))
	}
	proxy := consults(plan.Controller{UUID: labUUID, Proxy: true})
	lxdVolume := both(filesystem, alter(filesystemID, tagged(TagController, otherLabUUID)))
	expect(t, controllers, asItIs, outcomes{
		"listed, and tagged for another": {"other lab", both(listing(shopUUID), on("a", otherLabUUID), consults(plan.Controller{UUID: labUUID}))},
		"behind a proxy":                 {"lab", both(listing(shopUUID), on("a", otherLabUUID), proxy)},
		"two behind a proxy":             {"other third lab", both(listing(shopUUID), on("a", otherLabUUID), on("b", heirUUID), proxy)},
		"listed twice":                   {"lab moved", both(listing(shopUUID), listing(shopUUID, onController(otherLabUUID)), listing(shopUUID, fromFile))},
		"the first time by a proxy":      {"lab", both(listing(shopUUID), listing(shopUUID, onController(otherLabUUID)), proxy)},
		"the second time by one":         {"other", both(listing(shopUUID, onController(otherLabUUID)), listing(shopUUID), proxy)},
		"an old snapshot's tag":          {"lab", both(listing(shopUUID), put(cloud.Snapshot, "s", of(shopUUID), tagged(TagController, otherLabUUID)))},
		"a name of another model's":      {"unsure", put(cloud.SecurityGroup, "g", of(shopUUID), called("juju-<C>-"+heirUUID))},
		"a tag that no migration renews": {"other", both(lxdVolume, listing(shopUUID, fromFile))},
		"the journal outranks that":      {"lab", both(lxdVolume, begunBefore(plan.Model{UUID: shopUUID, ControllerUUID: labUUID}))},
		"unless it names none":           {"other", both(lxdVolume, begunBefore(plan.Model{UUID: shopUUID}))},
	})
}

func TestWhatFollowsFromAModelsRecord(t *testing.T) {
	traits := func(f *Facts) string {
		var p phrase
		m := f.Model(shopUUID)
		p.say(m.Owner() != "", m.Owner()+"'s")
		p.say(m.AnotherUsers(), "not mine")
		p.say(!m.InView(), "out of view")
		p.say(m.Unsupported(), "unsupported")
		p.say(m.OutOfReach(), "out of reach")
		p.say(m.controllerFailed(), "failed")
		p.say(m.ConfigUnread(), "config unread")
		p.say(m.RecordIsComplete(), "complete")
		p.say(m.ShowsTags(), "tags")
		p.say(m.DyingUndated(), "undated")
		p.say(m.State == plan.StateForeign, "foreign")
		p.say(m.ProtectedBy(Protect([]string{"carol/*"})) == "", "not carol's")
		return p.String()
	}
	lab := plan.Controller{UUID: labUUID, User: "admin", Answered: true, Complete: true}
	aside := consults(plan.Controller{UUID: labUUID, Answered: true, Aside: true})
	bobs, noConfig := func(m *plan.RecordedModel) { m.Owner = "bob" }, func(m *plan.RecordedModel) { m.Tags = nil }
	azure := func(m *plan.RecordedModel) { m.Provider = "azure" }
	outOfReach := func(in *plan.Input) { lastView(in).FollowedFor = []string{otherLabUUID} }
	port := put(cloud.Port, "port", of(shopUUID), tagged(TagController, labUUID))
	expect(t, traits, asItIs, outcomes{
		"listed":                  {"complete", both(consults(lab), listing(shopUUID))},
		"bob's":                   {"bob's not mine complete not carol's", both(consults(lab), listing(shopUUID, bobs))},
		"to no known user":        {"bob's failed complete not carol's", both(consults(plan.Controller{UUID: labUUID}), listing(shopUUID, bobs))},
		"by a file":               {"bob's not carol's", both(consults(lab), listing(shopUUID, bobs, fromFile))},
		"by the journal":          {"bob's complete", both(listing(shopUUID), begunBefore(plan.Model{UUID: shopUUID, Owner: "bob"}))},
		"aside":                   {"out of view complete", both(aside, listing(shopUUID))},
		"with something here":     {"complete tags", both(aside, listing(shopUUID), shopServer)},
		"that once had something": {"complete", both(aside, listing(shopUUID), begunBefore(plan.Model{UUID: shopUUID}))},
		"on another cloud":        {"unsupported complete", listing(shopUUID, azure)},
		"and gone":                {"", both(consults(lab), listing(shopUUID, azure, fromFile), func(in *plan.Input) { in.Record.Departed = []string{shopUUID} })},
		"out of reach":            {"out of reach", both(port, outOfReach)},
		"in part":                 {"tags", both(shopServer, inRegion("two"), port, outOfReach)},
		"its config is unread":    {"config unread complete", listing(shopUUID, noConfig)},
		"and it is dying":         {"complete undated", listing(shopUUID, noConfig, isDying)},
		"for a moment":            {"complete", listing(shopUUID, isDying, func(m *plan.RecordedModel) { m.Since = now })},
		"nobody was consulted":    {"", both(port, consults(plan.Controller{UUID: otherLabUUID, Aside: true}))},
		"it names no controller":  {"tags", both(shopServer, consults(plan.Controller{Answered: false}))},
	})
}

func TestAModelWithNoRecordHasNoMachinesRead(t *testing.T) {
	if factsOf(shopServer).Model(shopUUID).MachinesRead() {
		t.Error("its machines count as read")
	}
}

func TestAControllerHostsOnlyItsOtherModelsThatExist(t *testing.T) {
	hosted := func(f *Facts) string { return fmt.Sprint(len(f.HostedBy(f.Model(shopUUID)))) }
	expect(t, hosted, listing(shopUUID), outcomes{
		"one":       {"1", listing(heirUUID)},
		"another's": {"0", listing(heirUUID, onController(otherLabUUID))},
		"gone":      {"0", begunBefore(plan.Model{UUID: heirUUID, ControllerUUID: labUUID})},
	})
}

func TestAHandleMeansOneModel(t *testing.T) {
	namesake := func(m *plan.RecordedModel) { m.Name = "shop" }
	handle := func(f *Facts) string { return f.Handle(f.Model(shopUUID)) }
	expect(t, handle, listing(shopUUID, func(m *plan.RecordedModel) { m.Owner = "bob" }), outcomes{
		"alone":             {"shop", begunBefore(plan.Model{UUID: heirUUID, Name: "shop"})},
		"beside a namesake": {shopUUID, listing(heirUUID, namesake)},
		"another user's":    {"bob/shop", consults(plan.Controller{UUID: labUUID, User: "admin"})},
		"aside":             {shopUUID, consults(plan.Controller{UUID: labUUID, Aside: true})},
		"named as a glob":   {shopUUID, func(in *plan.Input) { in.Record.Models[0].Name = "*" }},
	})
}

func TestWhichUnreadKindsHidePartOfAModel(t *testing.T) {
	expect(t, func(f *Facts) string { return fmt.Sprint(f.PartlyHidden()) }, shopServer, outcomes{
		"volumes":                  {"true", unlistable(cloud.Volume)},
		"snapshots":                {"false", unlistable(cloud.Snapshot)},
		"with no error":            {"false", func(in *plan.Input) { in.Views[0].Unread[cloud.Volume] = nil }},
		"a region with only IAM's": {"false", both(inRegion("two"), put(cloud.Role, "role"), unlistable(cloud.Volume))},
	})
}

func TestEachResourceAndLinkIsIndexedOnce(t *testing.T) {
	f := factsOf(shopServer, shopServer, put(cloud.LoadBalancer, "lb"), put(cloud.SecurityGroup, "group", linked(cloud.RuleNames, cloud.SecurityGroup, "group")),
		put(cloud.Port, "port", linked(cloud.PartOf, cloud.LoadBalancer, "lb"), linked(cloud.MemberOf, cloud.SecurityGroup, "group"), attachedTo("server")),
		put(cloud.Volume, "data", attachedTo("server")), inRegion("two"), put(cloud.Instance, "server"))
	port, server, group := byID(f, "port"), byID(f, "server"), byID(f, "group")
	for name, c := range map[string]struct {
		got  []*Resource
		want string
	}{
		"all":                          {f.Resources, "server data port group lb server"},
		"a balancer is in the group":   {group.LinkedFrom(cloud.MemberOf), "lb"},
		"no group names itself":        {group.LinkedFrom(cloud.RuleNames), ""},
		"the port is part of":          {port.LinkedTo(cloud.PartOf), "lb"},
		"the port's users":             {port.Users(), "server"},
		"what is merely on the server": {server.parts(), ""},
	} {
		var p phrase
		for _, r := range c.got {
			p.say(true, r.ID)
		}
		if p.String() != c.want {
			t.Errorf("%s: %s", name, p)
		}
	}
	if other := f.Resources[5]; f.Resource(other.Key()) != other {
		t.Error("a key leads to another region")
	}
}
