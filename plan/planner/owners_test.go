package planner

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestOnlyAModelsOwnNamesAndTagsTellOfIt(t *testing.T) {
	unnumbered := func(name string) edit { return add(cloud.Instance, "server", of(shopUUID), named(name)) }
	moved := all(set("server", tag(tagController, otherLabUUID)), remove("data", "group"))
	saved := func(controller string) edit {
		return listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Source, m.ControllerUUID = "models.json", controller })
	}
	uncontrolled := all(withLab, departed, add(cloud.Instance, "server", tag(tagModel, shopUUID)))
	changeStops(t, map[string]contrast{
		"a name with another model's digits": {"delete server", all(unnumbered(serverName), killShopByName), set("server", named("juju-0f0f0f-shop-0"))},
		"a name with no digits":              {"delete server", all(unnumbered("juju-shop-machine-0"), killShopByName), set("server", named("web"))},
		"a name that a volume takes along": {"delete data", all(add(cloud.Volume, "data", of(shopUUID), named("juju-a4b2d6-shop-volume-0")), killShopByName),
			set("data", named("juju-shop-volume-0"))},
		"a group's name tells its controller": {"delete group", all(goneShop, remove("server", "data")), set("group", named("juju-"+otherLabUUID+"-"+shopUUID))},
		"tags outrank the journal":            {"delete server", all(goneShop, journalled), moved},
		"tags outrank a file":                 {"delete server", all(goneShop, saved(otherLabUUID)), moved},
	})
	changeCauses(t, map[string]contrast{
		"a file tells the controller": {"delete server", uncontrolled, saved(labUUID)},
		"so does the journal":         {"delete server", uncontrolled, all(set("server", of(shopUUID)), journalled, set("server", untagged, tag(tagModel, shopUUID)))},
	})
}

func TestAShortNameMustFitOneModel(t *testing.T) {
	names := include(plan.Include{NameMatches: true})
	old := all(add(cloud.Instance, "old", named(serverName)), add(cloud.Instance, "other", of(heirUUID), tag(tagMachine, "heir-machine-0")), killShopByName, names)
	changeStops(t, map[string]contrast{
		"two models end in its digits": {"delete stray", all(shop, names, killShop, add(cloud.Instance, "stray", named("juju-a4b2d6-4"))),
			add(cloud.Instance, "twin", of(twinUUID))},
		"a name that no model has": {"delete old", old, set("old", named("juju-a4b2d6-mall-0"))},
		"and in a saved plan":      {"delete old", all(old, approved), set("old", named("juju-a4b2d6-mall-0"))},
		"a model has that name":    {"delete old", old, set("other", tag(tagMachine, "shop-machine-0"))},
	})
}

func TestATaggedRootDiskIsStorageOnlyOnceItsLinkHasLapsed(t *testing.T) {
	root := all(shop, keepStorage, add(cloud.Instance, "other", of(heirUUID)), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID}),
		add(cloud.Volume, "root", of(shopUUID), link(cloud.DiesWith, cloud.Instance, "server")))
	freed := all(journalled, remove("server"), set("root", unlinked))
	changeStops(t, map[string]contrast{
		"it has changed models": {"delete root", all(root, freed), set("root", of(heirUUID))},
		"it was renamed":        {"delete root", all(root, freed), set("root", named("mine"))},
	})
	if got := effects(build(all(root, set("root", unlinked, link(cloud.DiesWith, cloud.Instance, "other")), journalled, remove("other"), set("root", unlinked)))); !slices.Contains(got, "release root") {
		t.Errorf("a volume that was on another model's server: %q", got)
	}
}

func TestTheStateOfAModel(t *testing.T) {
	dyingFor := func(d time.Duration) edit {
		return all(liveShop, record(func(m *plan.RecordedModel) { m.Life, m.Since = "dying", now.Add(-d) }))
	}
	for want, scenes := range map[plan.ModelState][]edit{
		plan.StateGone:  {goneShop},
		plan.StateAlive: {liveShop, all(liveShop, departed)},
		plan.StateDying: {dyingFor(time.Hour), all(dyingFor(0), record(func(m *plan.RecordedModel) { m.Since = time.Time{} }))},
		plan.StateStuck: {dyingFor(time.Hour + 1)},
		plan.StateMigrating: {all(goneShop, func(in *plan.Input) { in.Record.Moved = []string{shopUUID} }), all(goneShop, set("data", tag(tagController, otherLabUUID))),
			all(liveShop, record(func(m *plan.RecordedModel) { m.Migrating = true }))},
		plan.StateForeign: {all(goneShop, lab(func(c *plan.Controller) { c.UUID = otherLabUUID }))},
		plan.StateUnknown: {shop, all(shop, withLab), all(goneShop, lab(func(c *plan.Controller) { c.Complete = false })),
			all(withLab, departed, add(cloud.Instance, "server", tag(tagModel, shopUUID)))},
	} {
		for i, scene := range scenes {
			if got := build(scene).Models[0].State; got != want {
				t.Errorf("scene %d is %s, want %s", i, got, want)
			}
		}
	}
}

func TestALaterJournalAndALiveRecordOutrankTheRest(t *testing.T) {
	remembered := func(name string, at time.Time) edit {
		return func(in *plan.Input) {
			in.Memory.Models = append(in.Memory.Models, plan.RememberedModel{Model: plan.Model{UUID: shopUUID, Name: name}, At: at})
		}
	}
	leftover := all(add(cloud.SecurityGroup, "group", named(shopGroupName)), killShopByName, remembered("shop", now))
	file := listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Source, m.ControllerUUID = "status.json", otherLabUUID })
	changeStops(t, map[string]contrast{
		"a later journal has another name": {"delete group", all(leftover, remembered("mall", now.Add(-1))), remembered("mall", now.Add(1))},
		"a file proves no move":            {"delete server", all(withLab, file, liveShop, killShop), record(func(m *plan.RecordedModel) { m.Source = "" })},
		"a file prunes nothing": {"delete twin", all(liveShop, shopMachine("twin", "0"), listed(shopUUID, "shop")),
			func(in *plan.Input) { in.Record.Models[0].Source, in.Record.Models[1].Source = "a.json", "b.json" }},
	})
	recorded := all(liveShop, killShop, add(cloud.Instance, "bare"), record(machine("1", plan.CloudMachine, "bare")), journalled)
	dropped := all(recorded, record(func(m *plan.RecordedModel) { m.Machines = m.Machines[:1] }))
	changeCauses(t, map[string]contrast{
		"its machines are unread": {"delete bare", dropped, record(func(m *plan.RecordedModel) { m.HasMachines = false })},
		"its storage is unread":   {"delete bare", dropped, record(func(m *plan.RecordedModel) { m.HasStorage = false })},
		"its model has gone":      {"delete bare", dropped, all(departed, func(in *plan.Input) { in.Record.Models = nil })},
	})
}

func TestWhatIsWorthRemembering(t *testing.T) {
	server := cloud.Ref{Kind: cloud.Instance, ID: "server"}
	for want, items := range map[bool][]plan.Item{
		true: {
			{Kind: cloud.Instance, Evidence: plan.EvidenceTag, Action: plan.Delete}, {Evidence: plan.EvidenceTag, Action: plan.Delete, Via: server},
			{Evidence: plan.EvidenceName, Action: plan.Delete, Reason: plan.ReasonGhost}, {Evidence: plan.EvidenceRecord, Action: plan.Delete},
			{Evidence: plan.EvidenceInstance, Via: server, Left: true}, {Evidence: plan.EvidenceInstance, Via: server, Reason: plan.ReasonProtected},
			{Evidence: plan.EvidenceAddress, Via: server},
		},
		false: {
			{Kind: cloud.Instance, Evidence: plan.EvidenceTag, Left: true}, {Evidence: plan.EvidenceTag, Action: plan.Delete},
			{Evidence: plan.EvidenceRecord, Left: true}, {Evidence: plan.EvidenceInstance, Via: server, Reason: plan.ReasonNotIncluded},
			{Evidence: plan.EvidenceAddress, Action: plan.Delete}, {Evidence: plan.EvidenceAddress, Via: server, Reason: plan.ReasonNotOwned},
			{Evidence: plan.EvidenceShortName, Action: plan.Delete}, {ModelUUID: "shop", Evidence: plan.EvidenceRecord, Action: plan.Delete},
		},
	} {
		for _, item := range items {
			if item.ModelUUID = cmp.Or(item.ModelUUID, shopUUID); rules.WorthRemembering(&item) != want {
				t.Errorf("want %t: %+v", want, item)
			}
		}
	}
}

func TestWhatOnlyAGoneRecordListedIsRememberedWhileItServesItsModel(t *testing.T) {
	forgotten := all(liveShop, add(cloud.Instance, "other", of(heirUUID)), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID}), set("data", untagged),
		func(in *plan.Input) { in.Record.Departed = []string{heirUUID} },
		add(cloud.Instance, "bare"), record(machine("1", plan.CloudMachine, "bare")), journalled, departed, func(in *plan.Input) { in.Record.Models = nil })
	changeStops(t, map[string]contrast{
		"a volume moves to another model": {"delete data", forgotten, set("data", unlinked, link(cloud.AttachedTo, cloud.Instance, "other"))},
		"no server is part of another": {"delete bare", all(forgotten, journalled), func(in *plan.Input) {
			for i := range in.Memory.Items {
				in.Memory.Items[i].Evidence = plan.EvidenceInstance
			}
		}},
	})
}
