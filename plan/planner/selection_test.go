package planner

import (
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestAQualifierThatCannotBeCheckedWidensNothing(t *testing.T) {
	match := func(glob string) edit { return policy(func(p *plan.Policy) { p.Match = []string{glob} }) }
	forgotten := func(in *plan.Input) { in.Record = plan.Record{} }
	changeStops(t, map[string]contrast{
		"a glob's owner":         {"delete server", all(liveShop, kill(plan.ModelRef{Owner: "admin", Name: "*"})), forgotten},
		"a glob's controller":    {"delete server", all(liveShop, kill(plan.ModelRef{Controller: "lab", Name: "*"})), forgotten},
		"--match, unknown owner": {"delete server", all(liveShop, ttl, match("*/sh*")), forgotten},
		"--match, another owner": {"delete server", all(liveShop, ttl, match("admin/sh*")), match("alice/sh*")},
		"--match, another name":  {"delete server", all(liveShop, ttl, match("admin/sh*")), match("admin/ci-*")},
	})
	changeCauses(t, map[string]contrast{
		"a skipped model is named": {"doubt", all(liveShop, kill(plan.ModelRef{Owner: "admin", Name: "*"})), forgotten},
		"an exact name warns":      {"doubt", all(liveShop, kill(plan.ModelRef{Owner: "admin", Name: "shop"})), forgotten},
		"and is taken":             {"delete server", all(shop, kill(plan.ModelRef{Owner: "admin", Name: "s*"})), kill(plan.ModelRef{Owner: "admin", Name: "shop"})},
		"an idle --match warns":    {"warn", all(liveShop, ttl), match("alice/*")},
	})
}

func TestAGlobIsCarefulOfNamelessLeftovers(t *testing.T) {
	leftover := add(cloud.SecurityGroup, "lost", named("juju-"+labUUID+"-"+heirUUID))
	glob := all(shop, kill(plan.ModelRef{Name: "sh*"}), leftover)
	changeStops(t, map[string]contrast{
		"--missing-ok":    {"error", glob, policy(func(p *plan.Policy) { p.MissingOK = true })},
		"it is named too": {"error", glob, kill(plan.ModelRef{Name: "sh*"}, plan.ModelRef{UUID: heirUUID})},
		"it is a controller's own machine": {"error", all(shop, kill(plan.ModelRef{Name: "gone"}), add(cloud.Instance, "i-1", of(heirUUID), named("juju-7f1b53-0"))),
			set("i-1", tag(tagIsController, "true"))},
	})
	if got := effects(build(glob)); !slices.Contains(got, "delete server") || slices.Contains(got, "delete lost") {
		t.Errorf("got %q", got)
	}
}

func TestASelectorThatNothingHasEverMatchedIsDoubted(t *testing.T) {
	byTag := func(in *plan.Input) {
		in.Purpose, in.Selection = plan.Kill, plan.Selection{Tags: map[string]string{"job": "7"}}
	}
	cases := map[string]contrast{}
	for name, selection := range map[string]edit{"UUID": killShop, "name": killShopByName, "glob": kill(plan.ModelRef{Name: "s*"}), "tag": byTag} {
		cases[name] = contrast{"doubt", selection, all(shop, set("server", tag("job", "7")), journalled, remove("server", "data", "group"))}
	}
	changeStops(t, cases)

	const serverID = "0b1c2d3e-0000-4000-8000-000000000001"
	scene := all(shopMachine(serverID, "0"), set(serverID, named(serverName)), add(cloud.Instance, "i-2", named("bastion")))
	for ref, want := range map[plan.ModelRef]string{{UUID: serverID}: shopUUID, {Name: serverName}: shopUUID, {Name: "bastion"}: "in no model", {UUID: labUUID}: "--all-models"} {
		if doc := build(all(scene, kill(ref))); doc.HasWork() || len(doc.Doubts) != 1 || !strings.Contains(doc.Doubts[0], want) {
			t.Errorf("%s: want a doubt with %q, got %q", ref, want, doc.Doubts)
		}
	}
}

func TestAPatternThatProtectsNothingIsNamed(t *testing.T) {
	scene := all(liveShop, add(cloud.Volume, "mine", named("my data"), tag("team", "db")), func(in *plan.Input) { in.Views = append(in.Views, newRegion("RegionTwo")) })
	doc := build(all(scene, protect("sh* prdo-*", "my data", "team = db", "mine", "prdo-*")))
	if want := []string{"--protect prdo-* matches no model and no resource"}; !slices.Equal(doc.Warnings, want) {
		t.Errorf("got %q", doc.Warnings)
	}
}
