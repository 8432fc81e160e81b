package planner

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestWhatUndoesARecordsProof(t *testing.T) {
	recorded := all(liveShop, killShop, add(cloud.Instance, "bare"), record(machine("1", plan.CloudMachine, "bare")))
	saved := all(shop, killShop, add(cloud.Instance, "bare", named("juju-a4b2d6-shop-1")), listed("", "shop", machine("0", plan.CloudMachine, "server"),
		machine("1", plan.CloudMachine, "bare"), func(m *plan.RecordedModel) { m.Source = "status.json" }))
	changeStops(t, map[string]contrast{
		"a second record lists it": {"delete bare", recorded, listed(heirUUID, "heir", machine("0", plan.CloudMachine, "bare"))},
		"a doomed record lists it too": {"delete bare", all(recorded, pinned, listed(heirUUID, "heir"), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})),
			func(in *plan.Input) { machine("0", plan.CloudMachine, "bare")(&in.Record.Models[1]) }},
		"the record has errors":           {"delete bare", recorded, record(troubled)},
		"a file of two models":            {"delete bare", saved, all(add(cloud.Instance, "other", of(heirUUID)), record(machine("2", plan.CloudMachine, "other")))},
		"a file with another UUID":        {"delete bare", saved, record(func(m *plan.RecordedModel) { m.UUID = heirUUID })},
		"a file that binds to none":       {"delete bare", saved, set("server", untagged)},
		"a file and a new name":           {"delete bare", saved, set("bare", named("mine"))},
		"a file and another model's name": {"delete bare", saved, set("bare", named("juju-0f0f0f-shop-1"))},
		"a live model records it":         {"delete data", all(goneShop, killShop), listed(heirUUID, "heir", storage("data"))},
	})
	changeCauses(t, map[string]contrast{
		"both models are killed": {"delete data", all(goneShop, killShop, listed(heirUUID, "heir", storage("data"))),
			kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})},
	})
}

func TestWhatUndoesTheJournalsProof(t *testing.T) {
	cutShort := func(parts ...edit) edit { return all(shop, killShop, all(parts...), journalled, remove("server")) }
	port := all(cutShort(madeFor("server")), set("port", unlinked))
	rootDisk := cutShort(add(cloud.Volume, "root", of(shopUUID), link(cloud.DiesWith, cloud.Instance, "server")))
	trunk := all(port, add(cloud.Trunk, "trunk", link(cloud.ParentPort, cloud.Port, "port")))
	changeStops(t, map[string]contrast{
		"it is on an unlisted server":       {"delete port", port, set("port", on("hidden"))},
		"it is attached to an unlisted one": {"delete port", port, set("port", link(cloud.AttachedTo, cloud.Instance, "hidden"))},
		"its name has been taken off":       {"delete port", cutShort(add(cloud.Port, "port", on("server"), named("juju-"+shopUUID+"-abcd1234"))), set("port", named("mine"), unlinked)},
		"its mark has been taken off":       {"delete root", rootDisk, set("root", untagged, unlinked)},
		"a server's tag is taken off":       {"delete server", all(shop, killShop, journalled), set("server", untagged)},
		"a trunk is newer than the run":     {"delete trunk", trunk, set("trunk", young)},
		"a trunk's age is unknown":          {"delete trunk", trunk, set("trunk", undated)},
		"it is on another doomed server": {"delete port", all(port, kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})),
			all(add(cloud.Instance, "other", of(heirUUID)), set("port", link(cloud.AttachedTo, cloud.Instance, "other")))},
	})
}

func TestALinkToTwoModelsProvesNothing(t *testing.T) {
	changeStops(t, map[string]contrast{
		"a port": {"delete port",
			all(shop, add(cloud.Instance, "other", of(heirUUID)), add(cloud.Port, "port", on("server")), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})),
			set("port", on("other"))},
	})
}

func TestANameMustLeaveNoDoubt(t *testing.T) {
	byShortName := all(add(cloud.Instance, "old", named("juju-a4b2d6-shop-0")), killShopByName, include(plan.Include{NameMatches: true}))
	byTag := func(in *plan.Input) {
		in.Purpose, in.Selection = plan.Kill, plan.Selection{Tags: map[string]string{"job": "7"}}
	}
	changeStops(t, map[string]contrast{
		"short names of two models":       {"delete old", byShortName, add(cloud.Instance, "twin", named("juju-0f0f0f-shop-0"))},
		"short names beside a controller": {"delete old", byShortName, withLab},
		"its tags give two names":         {"delete server", all(shop, killShopByName), add(cloud.Instance, "third", of(shopUUID), tag(tagMachine, "mall-machine-1"))},
		"a controller is silent": {"delete server", all(liveShop, killShopByName),
			func(in *plan.Input) {
				in.Record.Controllers = append(in.Record.Controllers, plan.Controller{Name: "other", UUID: otherLabUUID})
			}},
		"a glob and a nameless model": {"delete group", all(shop, kill(plan.ModelRef{Name: "*"})), remove("server", "data")},
		"the tag is on a mere name match": {"delete server", all(shop, byTag, add(cloud.Volume, "tagged", of(shopUUID), tag("job", "7"))),
			set("tagged", untagged, tag("job", "7"), named("juju-a4b2d6-shop-volume-1"))},
		"an empty tag is not a missing one": {"delete server", all(shop, set("server", tag("job", "")),
			func(in *plan.Input) {
				in.Purpose, in.Selection = plan.Kill, plan.Selection{Tags: map[string]string{"job": ""}}
			}), set("server", untagged, of(shopUUID))},
		"an earlier run had another tag": {"delete server", all(shop, set("server", tag("job", "7")), byTag, journalled),
			func(in *plan.Input) { in.Selection.Tags = map[string]string{"job": "8"} }},
	})
}

func TestWhatLooksLikeJujusIsReported(t *testing.T) {
	changeCauses(t, map[string]contrast{
		"a model's short name": {"find unattributed stray", all(liveShop, add(cloud.Instance, "stray")), set("stray", named("juju-a4b2d6-shop-4"))},
		"in a kill too":        {"find unattributed stray", all(shop, killShop, add(cloud.Instance, "stray")), set("stray", named("juju-a4b2d6-shop-4"))},
		"no model's name":      {"find unattributed stray", all(liveShop, add(cloud.Instance, "stray")), set("stray", named("juju-0f0f0f-mall-4"))},
	})
}
