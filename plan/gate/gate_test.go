package gate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/rules"
)

const notInPlan, notOwned = string(plan.ReasonNotInPlan), string(plan.ReasonNotOwned)

var (
	cloudOps = []plan.Op{plan.OpDelete, plan.OpRepeatDelete, plan.OpForceDelete, plan.OpUnlock, plan.OpResetState, plan.OpClearAttachment, plan.OpRevokeRule}
	release  = request{op: plan.OpRelease, subject: "data"}
	putTag   = request{op: plan.Op(cloud.PutTags), subject: "group"}
	untag    = request{op: plan.Op(cloud.RemoveTags), subject: "group"}
)

func TestOnlyWhatThePlanHasIsAllowed(t *testing.T) {
	blog := all(add(cloud.Instance, "blog", of(blogUUID)), listed(blogUUID, "blog"))
	for _, op := range cloudOps {
		answers(t, allowed, all(killed, approve), request{op: op, subject: "data"})
		answers(t, notInPlan, all(killed, set("data", protected), approve, set("data", untagged, of(shopUUID)), relist), request{op: op, subject: "data"})
	}
	answers(t, notInPlan, all(killed, approve), request{op: "explode", subject: "data"}, request{subject: "data"}, request{op: "explode"}, request{op: plan.OpDelete},
		release, request{op: plan.OpRemoveOffer, subject: "db"}, request{op: plan.OpDestroyModel, subject: "other"})
	answers(t, notInPlan, all(killed, approve, add(cloud.Volume, "late", of(shopUUID)), relist), deleteOf("late"))
	answers(t, notInPlan, all(killed, blog, approve), deleteOf("blog"), request{plan.OpDelete, "blog", blogUUID}, request{op: plan.OpDestroyModel, model: blogUUID},
		request{untag.op, "blog", blogUUID})
	answers(t, notInPlan, all(killed, blog, kill(blogUUID), approve), deleteOf("blog"))
	answers(t, allowed, all(killed, keepStorage, approve), release)
	answers(t, notInPlan, all(killed, keepStorage, approve), deleteOf("data"))
	answers(t, notInPlan, all(killed, keepStorage, set("data", protected), approve, set("data", untagged, of(shopUUID)), relist), release)
	// Juju was not to be told, for the volume's sake.
	answers(t, notInPlan, all(killed, remove("server"), set("data", protected), approve, remove("data"), relist), destroy)
}

func TestTheRulesRunAgainOnEachRead(t *testing.T) {
	turns(t, allowed, "not-protected", deleteOf("data"), all(killed, approve), all(set("data", protected), reread("data")), all(set("data", protected), relist))
	turns(t, allowed, "not-held", deleteOf("data"), all(killed, approve), all(set("group", held), relist))
	turns(t, allowed, "grounds", deleteOf("data"), all(orphan, approve), all(listed(shopUUID, "shop"), reask))
	turns(t, allowed, "not-held", putTag, all(expired, approve), all(set("data", held), relist))
	turns(t, allowed, "not-blocked", destroy, all(killed, approve, gone("server")),
		all(listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Blocks = []string{"all"} }), reask))
	turns(t, allowed, "cleared", destroy, all(killed, approve, gone("server")), all(silentLab, reask))
	turns(t, "teardown-may-start", allowed, destroy, all(killed, approve), gone("server"))
	turns(t, allowed, "not-held", request{plan.OpDelete, "brain", blogUUID}, all(killed, withController, approve), all(set("data", held), relist))
	turns(t, allowed, "no-model-stays", request{plan.OpDelete, "brain", blogUUID}, all(killed, withController, approve),
		all(listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Tags["reaper-keep"] = "true" }), reask))

	// A model in its grace may be marked, and still not deleted once that ends during the run.
	waiting := all(expired, policy(func(p *plan.Policy) { p.Grace = time.Hour }), approve)
	answers(t, allowed, waiting, putTag)
	answers(t, notInPlan, waiting, deleteOf("data"))
	// A model that was kept is not claimed, even if its cause has passed.
	answers(t, "", all(expired, set("data", held), approve, remove("data"), relist), putTag)
}

func TestJujuMayStillDeleteWhatItsRecordHasDropped(t *testing.T) {
	withData := listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Volumes = []plan.RecordedVolume{{ID: "0", ProviderID: "data"}} })
	dropped := all(listed(shopUUID, "shop"), reask)
	turns(t, allowed, "teardown-takes-nothing-kept", destroy, all(killed, withData, approve, gone("server")), all(set("data", untagged), relist, dropped))
	answers(t, allowed, all(killed, approve, gone("server"), set("data", untagged), relist, dropped), destroy)
}

func TestWhatHasChangedSinceThePlanStays(t *testing.T) {
	approved := all(killed, port, add(cloud.Instance, "stranger"), approve)
	for want, change := range map[plan.Reason]trait{
		plan.ReasonReleased: tag(rules.TagModel, ""), plan.ReasonNotOwned: of(blogUUID), plan.ReasonNotInPlan: serial("2"),
		plan.ReasonLocked: lock(cloud.Locked), plan.ReasonInUse: link(cloud.AttachedTo, cloud.Instance, "stranger"),
	} {
		turns(t, allowed, string(want), deleteOf("data"), approved, all(set("data", change), reread("data")))
	}
	turns(t, allowed, "takes-nothing-kept", deleteOf("server"), approved, all(set("port", named("mine")), relist), all(set("port", named("mine")), reread("port")),
		all(set("port", serial("2")), relist))
	turns(t, allowed, notOwned, release, all(killed, keepStorage, approve), all(set("data", untagged), relist))

	// A resource that only a record gave to the shop is no longer its own.
	records := func(m *plan.RecordedModel) { m.Volumes = []plan.RecordedVolume{{ProviderID: "data"}} }
	recorded := all(killed, set("data", untagged), listed(shopUUID, "shop", records), add(cloud.Instance, "blog", of(blogUUID)), listed(blogUUID, "blog"), kill(blogUUID), approve)
	turns(t, allowed, notOwned, deleteOf("data"), recorded, all(listed(shopUUID, "shop"), reask), all(listed(shopUUID, "shop"), listed(blogUUID, "blog", records), reask))

	turns(t, allowed, notOwned, untag, all(expired, approve), all(remove("group"), relist), all(set("group", of(blogUUID)), relist))
	// Nothing at all is left of this model, which the plan kept.
	turns(t, allowed, notOwned, untag, all(add(cloud.SecurityGroup, "group", of(shopUUID)), approve), all(set("group", untagged), relist))
}

func TestWhatTheRunHasSparedStays(t *testing.T) {
	spared := func(id string) event {
		return func(w *world) {
			w.gate.NoteKept(plan.Item{Kind: w.keys[id].Kind, ID: id, Place: w.Views[0].Place(), Reason: plan.ReasonProtected})
		}
	}
	turns(t, allowed, "not-shown-as-kept", deleteOf("data"), all(killed, approve), spared("data"), all(relist, spared("data")))
	turns(t, allowed, "takes-nothing-kept", deleteOf("server"), all(killed, port, approve), spared("port"))
	turns(t, allowed, allowed, deleteOf("data"), all(killed, approve, gone("group")), spared("group"))
	turns(t, allowed, "not-shown-as-kept", release, all(killed, keepStorage, approve), spared("data"))
}

func TestEachChangeNeedsFreshReads(t *testing.T) {
	stale, almostStale := after(gate.Window), after(gate.Window-time.Nanosecond)
	// Reads that must follow the last thing that happened, and reads that need only be recent.
	for _, op := range append(cloudOps, plan.OpRelease) {
		r, scene := request{op: op, subject: "server"}, all(killed, approve)
		if op == plan.OpRelease {
			r, scene = release, all(killed, keepStorage, approve)
		}
		turns(t, allowed, allowed, r, scene, almostStale, all(somethingHappened, reread(r.subject)), all(stale, relist, reask))
		turns(t, allowed, readResource, r, scene, stale, somethingHappened, gone(r.subject))
		turns(t, allowed, readRegion, r, scene, all(stale, reread(r.subject), reask))
		turns(t, allowed, readRecord, r, scene, all(stale, relist))
	}

	withSteps := listed(shopUUID, "shop", func(m *plan.RecordedModel) {
		m.Offers, m.Consumed, m.Machines = []plan.Offer{{Name: "db", Connected: 1}}, []string{"logs"}, []plan.Machine{{ID: "1", Type: plan.ManualMachine}}
	})
	emptied := all(killed, withSteps, approve, gone("server"), gone("data"), gone("group"))
	haunted := all(live, listed(shopUUID, "shop", func(m *plan.RecordedModel) {
		m.Machines = []plan.Machine{{ID: "5", Type: plan.CloudMachine, InstanceID: "lost"}}
	}),
		policy(func(p *plan.Policy) { p.Include.Ghosts = true }), add(cloud.Instance, "lost"), remove("lost"), approve, gone("lost"))
	for r, scene := range map[request]event{destroy: emptied, {op: plan.OpDropRecord}: emptied, {op: plan.OpRemoveOffer, subject: "db"}: emptied,
		{op: plan.OpRemoveConsumed, subject: "logs"}: emptied, {op: plan.OpRemoveMachine, subject: "1"}: emptied, {op: plan.OpRemoveGhost, subject: "5"}: haunted} {
		turns(t, allowed, allowed, r, scene, almostStale, all(somethingHappened, relist, reask))
		turns(t, allowed, readRegion, r, scene, all(stale, reask), all(somethingHappened, reask))
		turns(t, allowed, readRecord, r, scene, all(stale, relist), all(somethingHappened, relist))
	}

	turns(t, allowed, readRegion, putTag, all(expired, approve), all(stale, reask))
	turns(t, allowed, readRecord, putTag, all(expired, approve), all(stale, relist))
	turns(t, allowed, allowed, putTag, all(expired, approve), somethingHappened)
	turns(t, readRegion, allowed, untag, all(expired, approve, stale), relist)

	for _, newer := range []event{relist, all(reask, reread("server"))} {
		w := run(killed, approve, after(10*time.Second), newer)
		if until := w.check(deleteOf("server")).Until; !until.Equal(start.Add(gate.Window)) {
			t.Errorf("the verdict lasts until %s, and not as long as its oldest read", until)
		}
	}
}

func TestTheExceptionsToFreshness(t *testing.T) {
	// A volume is none: it may have refused the tag of a hold that another resource has.
	turns(t, allowed, readRegion, deleteOf("data"), all(killed, approve), all(after(gate.Window), reread("data"), reask))

	// A balancer needs a new listing, and a look inside that no listing makes up for.
	balanced := all(killed, remove("server"), balancer, approve)
	turns(t, allowed, readRegion, deleteOf("balancer"), balanced, all(somethingHappened, reread("balancer")))
	turns(t, allowed, readResource, deleteOf("balancer"), balanced, all(somethingHappened, set("balancer", whole(false)), relist))
	turns(t, allowed, allowed, deleteOf("balancer"), balanced, all(set("balancer", whole(false)), relist), all(somethingHappened, relist))
	turns(t, allowed, readResource, deleteOf("balancer"), balanced, all(remove("balancer"), relist, add(cloud.LoadBalancer, "balancer"), relist))

	holding := all(killed, func(w *world) { w.Purpose = plan.Holding }, approve, after(gate.Window), relist)
	hold := gate.Request{Op: putTag.op, Model: shopUUID, Subject: run(holding).keys["group"], Tags: map[string]string{plan.TagHold: "until=forever"}}
	if w := run(holding); !w.gate.Check(hold, w.Now, w.Now).Allowed {
		t.Error("a hold waits for Juju")
	}
}

func TestOnlyTheRegionsThatBearOnAChangeAreListed(t *testing.T) {
	second := region("RegionTwo")
	firstOnly := all(after(gate.Window), relistFirst, reask)
	turns(t, allowed, allowed, deleteOf("server"), all(killed, second, approve), firstOnly)
	turns(t, allowed, allowed, destroy, all(killed, second, approve, gone("server")), firstOnly)
	turns(t, allowed, readRegion, destroy, all(killed, second, add(cloud.Volume, "far", named("juju-4b5c6d-shop-volume-1")), approve, gone("server")), firstOnly)
	turns(t, allowed, readRegion, request{plan.OpDelete, "brain", blogUUID}, all(killed, withController, second, approve), firstOnly)
	identity := all(onEC2, data, add(cloud.Role, "role", named("charm.aws."+shopUUID+".k8s"), whole(true)), policy(func(p *plan.Policy) { p.Include.IAM = true }))
	turns(t, allowed, readRegion, deleteOf("role"), all(identity, kill(shopUUID), second, onEC2, approve), firstOnly)

	for name, c := range map[string]struct {
		then event
		want []string
	}{
		"stale":  {all(after(gate.Window), reread("server")), []string{"RegionOne"}},
		"failed": {all(set("server", link(cloud.TakesAlong, cloud.Volume, "unseen")), unread(cloud.Port), relist), []string{"RegionOne", "RegionThree"}},
		"fresh":  {all(unread(cloud.Port), relist), nil},
	} {
		var got []string
		for _, place := range run(killed, second, region("RegionThree"), approve, c.then).check(deleteOf("server")).Relist {
			got = append(got, place.Region)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: lists %q again, want %q", name, got, c.want)
		}
	}
}
