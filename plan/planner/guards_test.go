package planner

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func consumedBy(uuid string) func(*plan.RecordedModel) {
	return func(m *plan.RecordedModel) {
		m.Offers = []plan.Offer{{Name: "db", Connections: []plan.Connection{{ConsumerUUID: uuid}}}}
	}
}

func TestWhatStopsAKill(t *testing.T) {
	live, offering := all(liveShop, killShop), all(liveShop, killShop, record(consumedBy(heirUUID)),
		add(cloud.Volume, "leftover", of(heirUUID)), func(in *plan.Input) { in.Record.Departed = []string{heirUUID} })
	secondController := set("data", tag(tagController, otherLabUUID))
	changeStops(t, map[string]contrast{
		"two controllers list it":       {"delete server", live, listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.ControllerUUID = otherLabUUID })},
		"its tags name two controllers": {"delete server", all(shop, killShopByName), secondController},
		"an earlier model's guards are unread": {"delete server", all(live, listed(heirUUID, "heir"), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})),
			func(in *plan.Input) { in.Record.Models[1].HasGuards = false }},
		"the plan kept it":                {"delete server", all(shop, killShop, approved), func(in *plan.Input) { in.Earlier.Models[0].Action = plan.Keep }},
		"the plan called it a controller": {"delete server", all(shop, killShop, approved), func(in *plan.Input) { in.Earlier.Models[0].IsController = true }},
		"Juju calls it a controller":      {"delete server", live, record(func(m *plan.RecordedModel) { m.IsController = true })},
		"the journal calls it a controller": {"delete group",
			all(shop, killShop, killController, set("server", tag(tagIsController, "true")), journalled, remove("server")),
			policy(func(p *plan.Policy) { p.KillController = false })},
		"its consumer has migrated":            {"delete server", offering, func(in *plan.Input) { in.Record.Moved = []string{heirUUID} }},
		"its consumer is another controller's": {"delete server", offering, add(cloud.Instance, "other", of(heirUUID), tag(tagController, otherLabUUID))},
		"its consumer may be out of sight":     {"delete server", offering, func(in *plan.Input) { in.Record.Departed = nil }},
		"its consumer has nothing here":        {"delete server", offering, remove("leftover")},
	})
	changeCauses(t, map[string]contrast{
		"a UUID settles two controllers' tags": {"delete server", all(shop, killShopByName, secondController), killShop},
		"so does a listing":                    {"delete server", all(shop, killShopByName, secondController), all(withLab, listed(shopUUID, "shop"))},
		"--break-offers passes unread offers": {"delete server", all(live, record(dying), record(func(m *plan.RecordedModel) { m.HasGuards = false })),
			policy(func(p *plan.Policy) { p.BreakOffers = true })},
	})
}

func TestAModelThatSeemsToLiveElsewhereIsRefused(t *testing.T) {
	empty := all(withLab, listed(shopUUID, "shop"), killShop)
	typed := all(empty, pinned, policy(func(p *plan.Policy) { p.AccountTyped = true }))
	unreadStatus := record(func(m *plan.RecordedModel) { m.HasMachines = false })
	const refusal = "refuse " + string(plan.ReasonWrongProject)
	changeCauses(t, map[string]contrast{
		"it has volumes unseen":          {refusal, empty, record(storage("data"))},
		"it is launching unseen":         {refusal, empty, record(machine("0", plan.PendingMachine, ""))},
		"it is in another region":        {refusal, typed, record(func(m *plan.RecordedModel) { m.Region = "RegionTwo" })},
		"the account was not typed":      {refusal, all(typed, unreadStatus), policy(func(p *plan.Policy) { p.AccountTyped = false })},
		"the account was typed for two":  {refusal, all(typed, unreadStatus, listed(heirUUID, "heir")), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID})},
		"it may have machines unseen":    {refusal, empty, unreadStatus},
		"it is on another kind of cloud": {refusal, all(typed, record(machine("0", plan.CloudMachine, "i-1"))), record(func(m *plan.RecordedModel) { m.Provider = "ec2" })},
	})
}

func TestWhatKeepsOneResourceOfAKill(t *testing.T) {
	doomed := all(shop, killShop)
	address := all(doomed, include(plan.Include{Addresses: true}), add(cloud.Port, "port", on("server")),
		add(cloud.Address, "address", link(cloud.AssociatedWith, cloud.Port, "port")))
	changeStops(t, map[string]contrast{
		"its snapshots are unread":       {"delete data", all(doomed, include(plan.Include{Snapshots: true})), unread(cloud.Snapshot)},
		"an unread port may use it":      {"delete group", doomed, unread(cloud.Port)},
		"its addresses are unread":       {"delete server", address, unread(cloud.Address)},
		"an unread instance may use it":  {"delete loose", all(doomed, add(cloud.Volume, "loose", of(shopUUID))), unread(cloud.Instance)},
		"an unread instance does use it": {"delete data", all(doomed, unread(cloud.Instance)), set("data", link(cloud.AttachedTo, cloud.Instance, "hidden"))},
		"it is on an unlisted port":      {"delete tagged", all(doomed, include(plan.Include{Addresses: true}), add(cloud.Address, "tagged", of(shopUUID))), set("tagged", link(cloud.AssociatedWith, cloud.Port, "hidden"))},
		"another model has adopted it":   {"delete server", all(doomed, withLab, departed, set("server", func(r *cloud.Resource) { r.IPs = []string{"10.0.0.5"} })), adopted},
		"it has changed models since the plan": {"delete data",
			all(shop, add(cloud.Instance, "other", of(heirUUID)), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: heirUUID}), approved), set("data", of(heirUUID))},
		"a root disk is not storage": {"release data", all(doomed, keepStorage), set("data", unlinked, link(cloud.DiesWith, cloud.Instance, "server"))},
	})
	changeCauses(t, map[string]contrast{
		"only the lock is lifted": {"unlock server", all(doomed, policy(func(p *plan.Policy) { p.Unlock = true })), set("server", func(r *cloud.Resource) { r.Lock = cloud.Locked })},
	})
	promised := all(doomed, keepStorage, approved, policy(func(p *plan.Policy) { p.KeepStorage = false }))
	if item := build(promised).Resources[1]; item.ID != "data" || item.Action != plan.Keep {
		t.Errorf("storage that the plan kept is deleted: %+v", item)
	}
}

var adopted = listed(heirUUID, "heir", func(m *plan.RecordedModel) {
	m.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, Addresses: []string{"10.0.0.5"}}}
})

func TestWhatKeepsJujuFromBeingTold(t *testing.T) {
	const destroy = string(plan.OpDestroyModel) + " shop"
	live := all(liveShop, killShop)
	stranger := func(kind cloud.Kind, traits ...trait) edit { return all(live, add(kind, "mine", traits...)) }
	noStorage := record(func(m *plan.RecordedModel) { m.HasStorage = false })
	changeStops(t, map[string]contrast{
		"groups are unread":                  {destroy, live, all(remove("group"), unread(cloud.SecurityGroup))},
		"unread storage may be released":     {destroy, stranger(cloud.Volume, released), noStorage},
		"unread storage may be protected":    {destroy, stranger(cloud.Volume, protected), noStorage},
		"an unread machine may be protected": {destroy, stranger(cloud.Instance, protected), record(func(m *plan.RecordedModel) { m.HasMachines = false })},
		"a record with errors may hide it":   {destroy, stranger(cloud.Volume, protected), record(troubled)},
		"a released volume is recorded":      {destroy, all(live, keepStorage, set("data", released)), record(func(m *plan.RecordedModel) { m.IgnoresRelease = true })},
		"--keep-storage does not protect":    {destroy, all(live, keepStorage), set("data", protected)},
		"Juju releases no instance":          {destroy, all(live, keepStorage), set("server", released)},
		"the plan withheld it":               {destroy, live, all(add(cloud.Volume, "kept", of(shopUUID), protected), approved, remove("kept"))},
	})
	const controllerUUID = heirUUID
	withController := all(live, add(cloud.Instance, "controller", of(controllerUUID), tag(tagIsController, "true")), killController,
		listed(controllerUUID, "controller"), kill(plan.ModelRef{UUID: shopUUID}, plan.ModelRef{UUID: controllerUUID}))
	changeCauses(t, map[string]contrast{
		"its controller survives": {destroy, withController, set("controller", protected)},
		"the controller is another's": {destroy, withController, all(set("controller", tag(tagController, otherLabUUID)),
			func(in *plan.Input) { in.Record.Models = in.Record.Models[:1] })},
	})
}
