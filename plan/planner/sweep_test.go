package planner

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var ttl = all(pinned, policy(func(p *plan.Policy) { p.TTL, p.Match = 24*time.Hour, []string{"*"} }))

func unpinned(in *plan.Input) { in.Policy.Account = "" }

func TestWhatKeepsAModelFromASweep(t *testing.T) {
	expired, stuck := all(liveShop, ttl), all(liveShop, record(dying), include(plan.Include{Stuck: true}))
	blocked := record(func(m *plan.RecordedModel) { m.Blocks = []string{"all"} })
	sweptBare := all(expired, journalled, remove("server", "data"), set("group", undated))
	cases := map[string]contrast{
		"a resource has no date":        {"delete server", goneShop, set("data", undated)},
		"an instance has no date":       {"delete data", all(goneShop, set("data", unlinked)), set("server", undated)},
		"its tags name two controllers": {"delete server", all(shop, ttl), set("data", tag(tagController, otherLabUUID))},
		"it is listed, and tagged for another": {"delete server", expired, all(set("server", tag(tagController, otherLabUUID)),
			set("data", tag(tagController, otherLabUUID)), remove("group"))},
		"--ttl with no --account":      {"delete server", expired, unpinned},
		"--match with no --ttl":        {"delete server", expired, policy(func(p *plan.Policy) { p.TTL = 0 })},
		"--ttl and an unknown age":     {"delete server", expired, set("data", undated)},
		"--ttl and a block":            {"delete server", expired, blocked},
		"--ttl and a live consumer":    {"delete server", expired, all(listed(heirUUID, "heir"), record(consumedBy(heirUUID)))},
		"a swept model is used again":  {"delete group", sweptBare, record(machine("1", plan.PendingMachine, ""))},
		"it was killed, not expired":   {"delete group", sweptBare, func(in *plan.Input) { in.Memory.Models[0].Reason = plan.ReasonRequested }},
		"stuck on an ordinary account": {"delete server", stuck, lab(func(c *plan.Controller) { c.Complete = false })},
		"stuck since nobody knows":     {"delete server", stuck, record(func(m *plan.RecordedModel) { m.Since = time.Time{} })},
		"it has grown since the plan":  {"delete server", all(goneShop, approved), add(cloud.Volume, "new", of(shopUUID))},
		"its reason has changed":       {"delete server", all(stuck, approved, ttl), include(plan.Include{})},
		"it was only to be pruned":     {string(plan.OpDestroyModel) + " shop", all(expired, approved), func(in *plan.Input) { in.Earlier.Models[0].Action = plan.Prune }},
		"a later look protects it":     {"delete server", all(goneShop, approved, underway), policy(func(p *plan.Policy) { p.Protect = []string{"shop"} })},
		"its consumer is spared since the plan": {"delete server",
			all(expired, add(cloud.Instance, "other", of(heirUUID)), listed(heirUUID, "heir"), record(consumedBy(heirUUID)), approved),
			add(cloud.Volume, "new", of(heirUUID))},
	}
	for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Port, cloud.SecurityGroup} {
		cases["unread: "+string(kind)] = contrast{"delete data", all(goneShop, remove("server"), add(cloud.Instance, "host", of(shopUUID)),
			set("data", unlinked, link(cloud.AttachedTo, cloud.Instance, "host"))), unread(kind)}
		cases["unread, for a loose volume: "+string(kind)] = contrast{"delete data", all(goneShop, set("data", unlinked)), unread(kind)}
	}
	changeStops(t, cases)
}

func TestAControllerIsSweptOnlyWithAllItsModels(t *testing.T) {
	expired := all(shop, ttl, killController, add(cloud.Instance, "controller", of(heirUUID), tag(tagIsController, "true"), tag(tagMachine, "controller-machine-0")))
	changeStops(t, map[string]contrast{
		"a model with no instance stays": {"delete controller", all(expired, remove("server"), set("data", named("juju-a4b2d6-shop-volume-0"))),
			policy(func(p *plan.Policy) { p.Protect = []string{"shop"} })},
		"an instance of a model stays": {"delete controller", expired, set("server", protected)},
	})
}

func TestWhatKeepsPartOfALiveModel(t *testing.T) {
	duplicate := all(liveShop, shopMachine("twin", "0"), set("twin", func(r *cloud.Resource) { r.IPs = []string{"10.0.0.5"} }))
	unrecorded := all(liveShop, include(plan.Include{Unrecorded: true}))
	twinsPort := all(duplicate, madeFor("twin"))
	strayPort := all(unrecorded, add(cloud.Port, "port", named("juju-"+shopUUID+"-abcd1234")))
	pending := record(machine("1", plan.PendingMachine, ""))
	changeStops(t, map[string]contrast{
		"the recorded one is being deleted": {"delete twin", duplicate, set("server", state(cloud.Deleting))},
		"the recorded one is soft-deleted":  {"delete twin", duplicate, set("server", state(cloud.SoftDeleted))},
		"storage is unread":                 {"delete twin", duplicate, record(func(m *plan.RecordedModel) { m.HasStorage = false })},
		"the model is dying":                {"delete twin", duplicate, record(func(m *plan.RecordedModel) { m.Life = "dying" })},
		"the model is dead":                 {"delete twin", duplicate, record(func(m *plan.RecordedModel) { m.Life = "dead" })},
		"its age is unknown":                {"delete twin", duplicate, set("twin", undated)},
		"another model has adopted it":      {"find duplicate twin", duplicate, adopted},
		"only its name ties it":             {"delete twin", all(duplicate, include(plan.Include{NameMatches: true})), set("twin", untagged, named("juju-a4b2d6-shop-0"))},
		"machines are unread":               {"delete extra", all(unrecorded, shopMachine("extra", "5")), record(func(m *plan.RecordedModel) { m.HasMachines = false })},
		"it may be a pending machine's":     {"delete extra", all(unrecorded, add(cloud.Instance, "extra", of(shopUUID))), pending},
		"Juju is deleting it":               {"delete extra", all(unrecorded, shopMachine("extra", "5")), set("extra", state(cloud.Deleting))},
		"Juju is deleting the volume":       {"delete loose", all(unrecorded, add(cloud.Volume, "loose", of(shopUUID))), set("loose", state(cloud.Deleting))},
		"a launch may be about to use it":   {"delete port", strayPort, pending},
		"a machine uses it":                 {"find unrecorded port", strayPort, set("port", on("server"))},
		"the record lists the twin's disk": {"delete root", all(duplicate, add(cloud.Volume, "root", of(shopUUID), link(cloud.DiesWith, cloud.Instance, "twin"))),
			record(storage("root"))},
		"a remembered port has a new use": {"delete port", all(twinsPort, journalled, remove("twin"), set("port", unlinked)), set("port", on("server"))},
		"the record has taken the twin": {"delete twin", all(duplicate, journalled),
			record(func(m *plan.RecordedModel) { m.Machines[0].InstanceID = "twin" })},
		"a remembered twin is wanted again": {"delete twin", all(duplicate, journalled), remove("server")},
		"a kill's journal justifies no sweep": {"delete port", all(twinsPort, journalled, remove("twin"), set("port", unlinked)), func(in *plan.Input) {
			for i := range in.Memory.Items {
				in.Memory.Items[i].Reason = plan.ReasonRequested
			}
		}},
	})
}

func TestWhatKeepsAGhostInTheRecord(t *testing.T) {
	const removal = string(plan.OpRemoveGhost) + " shop"
	ghost := all(liveShop, include(plan.Include{Ghosts: true}), record(machine("1", plan.CloudMachine, "lost")))
	credential := func(m *plan.RecordedModel) { m.Credential = "shared" }
	allGhosts := all(ghost, pinned, remove("server", "data", "group"), record(credential),
		listed(heirUUID, "heir", credential), add(cloud.Volume, "heirs", of(heirUUID)))
	changeStops(t, map[string]contrast{
		"a volume is protected":                     {removal, ghost, set("data", protected)},
		"its agent is pending":                      {removal, ghost, record(func(m *plan.RecordedModel) { m.Machines[1].Agent = "pending" })},
		"the plan did not have it":                  {removal, all(ghost, shopMachine("twin", "0")), all(shopMachine("lost", "1"), approved, remove("lost"))},
		"only the pin speaks for the project":       {removal, allGhosts, remove("heirs")},
		"the model in sight has another credential": {removal, allGhosts, record(func(m *plan.RecordedModel) { m.Credential = "own" })},
		"only a name speaks for it":                 {removal, allGhosts, all(remove("heirs"), add(cloud.Instance, "stray", named("juju-a4b2d6-shop-4")))},
		"the model is in another region":            {removal, allGhosts, record(func(m *plan.RecordedModel) { m.Region = "RegionTwo" })},
		"the model's cloud is unknown":              {removal, allGhosts, record(func(m *plan.RecordedModel) { m.Provider = "" })},
		"the model is dying":                        {"find ghost lost", ghost, record(dying)},
	})
}

func TestTheCapCountsOnlyDeletions(t *testing.T) {
	capped := all(goneShop, policy(func(p *plan.Policy) { p.MaxInstances = 1 }), add(cloud.Instance, "other"))
	changeStops(t, map[string]contrast{"one more instance": {"delete server", capped, set("other", of(shopUUID))}})
}

func TestWhatTheCloudHoldsOnToIsLeftByASweep(t *testing.T) {
	changeCauses(t, map[string]contrast{"a volume in transfer": {"left data", all(goneShop, set("data", protected)), set("data", func(r *cloud.Resource) { r.Manager = "a transfer" })}})
}

func TestAFailedCallToJujuLetsTTLTakeNoMore(t *testing.T) {
	unknown := all(shop, ttl)
	silent := all(withLab, lab(func(c *plan.Controller) { c.Answered, c.Complete, c.Silent = false, false, true }))
	changeStops(t, map[string]contrast{
		"its controller is down":      {"delete server", unknown, silent},
		"its list is partial":         {"delete server", unknown, all(withLab, lab(func(c *plan.Controller) { c.Complete = false }))},
		"it may have been migrated":   {"delete server", all(goneShop, ttl), func(in *plan.Input) { in.Record.Departed = nil }},
		"the purpose is none of ours": {"delete server", goneShop, func(in *plan.Input) { in.Purpose = "tidy" }},
	})
	changeCauses(t, map[string]contrast{"and that is loud": {"error", unknown, silent}})
}
