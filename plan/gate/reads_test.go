package gate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestNoOlderOrFailedReadLiftsAnything(t *testing.T) {
	earlier := after(-time.Second)
	onHold := all(killed, approve, after(2*time.Second), set("group", held), relist)
	turns(t, "not-held", allowed, deleteOf("data"), onHold, all(remove("group"), relist), all(set("group", untagged), reread("group")), gone("group"))
	turns(t, "not-held", "not-held", deleteOf("data"), onHold, all(remove("group"), unread(cloud.SecurityGroup), relist),
		all(earlier, remove("group"), relist), all(earlier, set("group", untagged), reread("group")))
	// The listing of one region says nothing of another.
	turns(t, "not-held", "not-held", deleteOf("data"), all(killed, region("RegionTwo"), approve, add(cloud.Volume, "far", of(shopUUID), held), relist), relistFirst)
	turns(t, allowed, "surroundings-read", deleteOf("server"), all(killed, approve), all(unread(cloud.Port), relist))

	// A listing does not tell locks.
	turns(t, allowed, allowed, deleteOf("server"), all(killed, approve), all(set("server", lock(cloud.LockUnread)), relist))
	turns(t, "locked", "locked", deleteOf("server"), all(killed, approve, set("server", lock(cloud.Locked)), relist), all(set("server", lock(cloud.LockUnread)), relist))
	// A second look inside a balancer replaces the first.
	stranger := func(r *cloud.Resource) { r.Contents.Listeners = []cloud.Listener{{Name: "mine"}} }
	turns(t, allowed, notOwned, deleteOf("balancer"), all(killed, remove("server"), balancer, approve), all(set("balancer", stranger), reread("balancer")))
}

func TestOnlyTheCloudsWordEndsAnInstance(t *testing.T) {
	attached := all(killed, set("data", link(cloud.AttachedTo, cloud.Instance, "server")))
	turns(t, "parents-gone", "parents-gone", deleteOf("data"), all(attached, approve), all(remove("server"), relist), accepted("server"))
	turns(t, "parents-gone", allowed, deleteOf("data"), all(attached, approve), gone("server"), all(gone("server"), relist), all(gone("server"), reread("server")))
	// Another has taken its name.
	turns(t, allowed, "teardown-takes-nothing-kept", destroy, all(killed, set("server", serial("1")), approve, gone("server")), all(set("server", serial("2")), relist))
	turns(t, allowed, allowed, destroy, all(killed, set("server", serial("1")), approve, gone("server")), relist)
	turns(t, allowed, allowed, destroy, all(killed, approve, gone("server"), gone("data"), remove("data"), relist), all(data, set("data", protected), relist))
	// What the plan lacks was too new to show when it was first asked for.
	tooNew := all(killed, approve, add(cloud.Instance, "late", of(shopUUID), held), gone("late"))
	turns(t, allowed, "not-held", deleteOf("data"), tooNew, relist)
	// What an earlier pass took for gone is listed again.
	answers(t, "parents-gone", all(attached, func(w *world) { w.Gone[w.keys["server"]] = true }, approve), deleteOf("data"))
	// An instance that the plan does not change goes when the listing lacks it.
	turns(t, "not-held", allowed, deleteOf("data"), all(killed, approve, add(cloud.Instance, "late", of(shopUUID), held), relist), all(remove("late"), relist))
	turns(t, "not-held", allowed, deleteOf("data"), all(killed, set("server", protected), approve, set("server", held), relist), all(remove("server"), relist))
}

func TestAgeHoldsOnlyUntilTheRunHasBegun(t *testing.T) {
	inUseAgain := all(add(cloud.Volume, "late", of(shopUUID), young), relist)
	turns(t, "grounds", allowed, deleteOf("data"), all(expired, approve, inUseAgain), accepted("server"), all(sent("server"), gone("server")),
		func(w *world) { w.gate.NoteTold(shopUUID) })
	turns(t, "grounds", "grounds", deleteOf("data"), all(expired, approve, inUseAgain), accepted("group"), sent("server"), gone("server"))
	turns(t, "grounds", allowed, deleteOf("data"), all(expired, remove("server"), approve, inUseAgain), accepted("group"))
	turns(t, allowed, "not-held", deleteOf("data"), all(expired, approve, accepted("server")), all(set("group", held), relist))

	told := func(w *world) { w.gate.NoteTold(shopUUID) }
	for _, w := range []*world{run(killed, approve, told, accepted("server")), run(killed, approve, accepted("server"), told)} {
		if got := w.gate.Input(w.Now).Progress[shopUUID]; !got.Begun || !got.Told {
			t.Errorf("one step has undone the other: %+v", got)
		}
	}

	// To take a live model's duplicate is not to begin on the model.
	twins := all(live, listed(shopUUID, "shop", func(m *plan.RecordedModel) {
		m.Machines = []plan.Machine{{ID: "0", Type: plan.CloudMachine, InstanceID: "server"}}
	}),
		add(cloud.Instance, "twin", of(shopUUID), tag(rules.TagMachine, "shop-machine-0")), add(cloud.Instance, "triplet", of(shopUUID), tag(rules.TagMachine, "shop-machine-0")))
	turns(t, allowed, "fully-listed", deleteOf("triplet"), all(twins, approve, accepted("twin")), all(unread(cloud.Volume), relist))
}

func TestThePlansRecordStandsForADeletedControllerAlone(t *testing.T) {
	silence := all(silentLab, reask)
	for name, c := range map[string]struct {
		then   event
		stands bool
	}{
		"nothing deleted":    {silence, false},
		"a model deleted":    {all(accepted("server"), silence), false},
		"controller deleted": {all(accepted("brain"), silence), true},
		"it still answers":   {all(accepted("brain"), withLab, reask), false},
	} {
		if _, stands := run(killed, withController, approve, c.then).gate.Record().Listed()[shopUUID]; stands != c.stands {
			t.Errorf("%s: that the record lists the shop is %t", name, stands)
		}
	}
	turns(t, "cleared", allowed, deleteOf("data"), all(killed, withController, approve, accepted("server"), silence), accepted("brain"))
}

func TestAVerdictNamesTheLinksThatTheChangeErases(t *testing.T) {
	recorded := all(killed, set("data", untagged), listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Volumes = []plan.RecordedVolume{{ProviderID: "data"}} }))
	for i, c := range []struct {
		request request
		scene   event
		want    []string
	}{
		{deleteOf("server"), all(killed, port, approve), []string{"port"}},
		{request{op: plan.OpForceDelete, subject: "server"}, all(killed, port, approve), []string{"port"}},
		{request{op: plan.OpRepeatDelete, subject: "server"}, all(killed, port, approve), []string{"port"}},
		{request{op: plan.OpUnlock, subject: "server"}, all(killed, port, approve), nil},
		{deleteOf("server"), all(killed, port, approve, set("port", protected), relist), nil},
		{destroy, all(recorded, approve, gone("server")), []string{"data"}},
		{destroy, all(recorded, approve), nil},
	} {
		var got []string
		for _, link := range run(c.scene).check(c.request).Erases {
			got = append(got, link.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("case %d: erases %q, want %q", i+1, got, c.want)
		}
	}
}

func TestOnlyALinkThatADeleteErasedProvesAnything(t *testing.T) {
	approved := all(killed, port, set("server", func(r *cloud.Resource) { r.Name = "web" }), set("port", func(r *cloud.Resource) { r.Name = "web-data" }), approve)
	unbound := all(gone("server"), remove("server"), set("port", unlinked), relist)
	turns(t, "parents-gone", allowed, deleteOf("port"), approved, all(serversLinksNoted, unbound))
	turns(t, "parents-gone", notOwned, deleteOf("port"), approved, unbound, all(set("port", unlinked), relist, serversLinksNoted, unbound))

	var links []rules.Link
	takenBack := func(w *world) {
		links[0].Tentative = true
		w.gate.NoteLinks(links, true)
	}
	keepLinks := func(w *world) { links = w.check(deleteOf("server")).Erases }
	turns(t, allowed, notOwned, deleteOf("port"), all(approved, keepLinks, serversLinksNoted, unbound), takenBack)
}

func TestALateRescueIsToldWithoutBeingNoted(t *testing.T) {
	address := add(cloud.Address, "address", link(cloud.AssociatedWith, cloud.Port, "port"))
	sentOff := all(killed, port, address, policy(func(p *plan.Policy) { p.Include.Addresses = true }), approve, serversLinksNoted, gone("server"), set("port", unlinked))
	rescue := set("address", unlinked)
	for name, c := range map[string]struct {
		then event
		want bool
	}{"untouched": {all(), false}, "taken off": {rescue, true}, "its port is gone": {all(gone("port"), rescue), false}} {
		if w := run(sentOff, c.then); w.gate.ShowsLateRescue(w.Views[0]) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
	portGone := all(gone("port"), remove("port"), rescue, relist)
	turns(t, "parents-gone", allowed, deleteOf("address"), sentOff, portGone, all(gone("port"), rescue, relist, portGone))
	turns(t, "parents-gone", notOwned, deleteOf("address"), sentOff, all(rescue, relist, portGone))
}
