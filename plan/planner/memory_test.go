package planner

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const serverName = "juju-a4b2d6-shop-0"

var namedServer = all(shop, set("server", named(serverName)))

// onlyPlanned leaves the journal as a run does that never sent a delete.
func onlyPlanned(in *plan.Input) { in.Memory.Tentative, in.Memory.Items = in.Memory.Items, nil }

func protect(patterns ...string) edit { return policy(func(p *plan.Policy) { p.Protect = patterns }) }

// madeFor adds a port that was made beforehand for a server, and so outlives it. Neither name is Juju's.
func madeFor(server string) edit {
	return all(set(server, named("web")), add(cloud.Port, "port", on(server), named("web-data")))
}

func TestMemoryCountsOnlyWhileAResourceIsAsItWas(t *testing.T) {
	parts := all(namedServer, killShop, add(cloud.Port, "port", on("server")), add(cloud.Port, "ext", on("server"), named(serverName+"-data")),
		add(cloud.Volume, "root", link(cloud.DiesWith, cloud.Instance, "server")))
	freed := all(remove("server"), set("port", unlinked), set("ext", unlinked))
	premade, unbound := all(shop, killShop, madeFor("server")), all(remove("server"), set("port", unlinked))
	cases := map[string]contrast{}
	for source, remember := range map[string]edit{"journal": journalled, "tentative journal": all(journalled, onlyPlanned), "plan": approved} {
		before := all(parts, remember)
		cases[source+": detached"] = contrast{"delete port", before, set("port", unlinked)}
		cases[source+": detached, and named for its server"] = contrast{"delete ext", before, set("ext", unlinked)}
		cases[source+": no longer deleted on termination"] = contrast{"delete root", before, set("root", unlinked, link(cloud.AttachedTo, cloud.Instance, "server"))}
		cases[source+": renamed"] = contrast{"delete ext", all(before, freed), set("ext", named(serverName+"-mine"))}
		cases[source+": a renamed disk"] = contrast{"delete root", all(before, freed), set("root", named("mine"))}
		cases[source+": moved within the model"] = contrast{"delete root", all(before, freed, shopMachine("next", "1")),
			set("root", unlinked, link(cloud.AttachedTo, cloud.Instance, "next"))}
	}
	forged := func(name string) edit {
		return func(in *plan.Input) {
			in.Earlier.Resources[0].Name = name
			in.Earlier.Resources = append(in.Earlier.Resources, plan.Item{Kind: cloud.Port, ID: "vip", Name: "vip", ModelUUID: shopUUID, Action: plan.Delete,
				Evidence: plan.EvidenceInstance, Via: in.Earlier.Resources[0].Ref(), Place: in.Earlier.Resources[0].Place})
		}
	}
	for _, name := range []string{serverName, "vip"} {
		cases["an edited plan, with the server called "+name] = contrast{"delete vip",
			all(parts, approved, forged(name), freed, add(cloud.Port, "vip", named("vip")), func(in *plan.Input) { in.Memory.Items = in.Earlier.Resources }),
			func(in *plan.Input) { in.Memory.Items = nil }}
	}
	recorded := all(liveShop, killShop, add(cloud.Instance, "bare"), record(machine("1", plan.CloudMachine, "bare")), journalled,
		record(func(m *plan.RecordedModel) { m.Machines, m.Life = m.Machines[:1], "dying" }))
	cases["a living record has let go of it"] = contrast{"delete bare", recorded, record(func(m *plan.RecordedModel) { m.Life = "alive" })}
	cases["a recorded server is renamed"] = contrast{"delete bare", recorded, set("bare", named("mine"))}
	cases["its port is unread, not gone"] = contrast{"delete trunk",
		all(parts, add(cloud.Trunk, "trunk", link(cloud.ParentPort, cloud.Port, "port")), approved, remove("server", "port")), unread(cloud.Port)}
	cases["nothing bears out a tentative link"] = contrast{"delete port", all(premade, journalled, unbound), onlyPlanned}
	cases["this run has seen it detached"] = contrast{"left port", all(premade, journalled, protect("port"), remove("server"), set("port", unlinked)),
		all(add(cloud.Instance, "server", of(shopUUID)), approved, underway, remove("server"))}
	changeStops(t, cases)

	changeCauses(t, map[string]contrast{
		"its server is on its way out": {"delete port", all(premade, journalled, set("port", unlinked)), set("server", state(cloud.Deleting))},
		"its server is soft-deleted":   {"delete port", all(premade, journalled, set("port", unlinked)), set("server", state(cloud.SoftDeleted))},
		"wait trusts a tentative link": {"left port", all(premade, journalled, onlyPlanned, unbound), func(in *plan.Input) { in.Purpose = plan.Wait }},
		"a protected part stays the model's": {"left port", all(premade, protect("port"), journalled, unbound, onlyPlanned),
			func(in *plan.Input) { in.Memory.Items = in.Memory.Tentative }},
		"a lapsed link is shown": {"show port", all(premade, set("port", unlinked)), all(set("port", on("server")), journalled, set("port", unlinked))},
	})
}

func TestWhatWasShownAsKeptStaysKept(t *testing.T) {
	unprotected := set("data", untagged, of(shopUUID))
	storage := all(shop, killShop, keepStorage, include(plan.Include{Snapshots: true}), add(cloud.Snapshot, "backup", of(shopUUID), link(cloud.CopyOf, cloud.Volume, "data")))
	changeStops(t, map[string]contrast{
		"its protection lapses": {"delete data", all(shop, killShop), all(set("data", protected), approved, underway, unprotected)},
		"a later pass kept it": {"delete data", all(shop, killShop, approved, underway),
			all(set("data", protected), func(in *plan.Input) { in.Kept = Build(*in).Resources[1:2] }, unprotected)},
		"its server would take it along": {"delete server", all(shop, killShop, set("data", protected), approved, underway, unprotected),
			set("data", link(cloud.DiesWith, cloud.Instance, "server"))},
		"it is in Juju's reach": {"destroy-model shop", all(liveShop, killShop), all(set("data", protected), approved, underway, unprotected)},
		"its volume was released": {"delete backup", all(storage, remove("data")),
			all(add(cloud.Volume, "data", of(shopUUID)), approved, underway, remove("data"))},
		"storage becomes a root disk": {"delete server", all(storage, approved), set("data", link(cloud.DiesWith, cloud.Instance, "server"))},
	})
}

func TestAnApprovalDoesNotOutliveWhatItRestedOn(t *testing.T) {
	locked := set("server", func(r *cloud.Resource) { r.Lock = cloud.Locked })
	unlocking := all(shop, killShop, policy(func(p *plan.Policy) { p.Unlock = true }))
	breaking := all(liveShop, killShop, listed(heirUUID, "heir"), listed(twinUUID, "twin"), record(consumedBy(heirUUID)), policy(func(p *plan.Policy) { p.BreakOffers = true }))
	novas := all(namedServer, killShop, add(cloud.Port, "port", on("server")))
	changeStops(t, map[string]contrast{
		"its tag is gone, and its name is left": {"delete server", all(namedServer, killShop, include(plan.Include{NameMatches: true}), approved), set("server", untagged)},
		"its tag is gone, and its link is left": {"delete data", all(shop, killShop, set("data", link(cloud.DiesWith, cloud.Instance, "server")), approved), set("data", untagged)},
		"its link is gone, and its name is left": {"delete port",
			all(novas, set("port", named(serverName+"_ext-port")), include(plan.Include{NameMatches: true}), approved), set("port", unlinked)},
		"a lock":             {"delete server", all(unlocking, approved), locked},
		"a new consumer":     {"delete server", all(breaking, approved), record(consumedBy(twinUUID))},
		"a new call to Juju": {"destroy-model shop", all(liveShop, killShop, approved), record(machine("1", plan.ManualMachine, ""))},
		"a port is renamed":  {"delete server", all(novas, approved), set("port", named("rescued"))},
		"and in a rerun":     {"delete server", all(novas, journalled), set("port", named("rescued"))},
	})
	if got := effects(build(all(unlocking, locked, approved))); !slices.Contains(got, "unlock server") {
		t.Errorf("an unlock that was shown: %q", got)
	}
}
