package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestDecideSurplus(t *testing.T)  { judge(t, surplusRows) }
func TestDecideTeardown(t *testing.T) { judge(t, teardownRows) }
func TestDecideReady(t *testing.T)    { judge(t, readyRows) }
func TestDecideTags(t *testing.T)     { judge(t, tagRows) }

var (
	unrecorded  = all(pruned, include(plan.Include{Unrecorded: true}))
	strayServer = all(unrecorded, shopMachine("stray", "5"))
	strayVolume = all(unrecorded, add(cloud.Volume, "stray", of(shopUUID)))
	strayPort   = all(unrecorded, add(cloud.Port, "stray", of(shopUUID)))
	strayGroup  = add(cloud.SecurityGroup, "stray", named(groupName+"-5"))
	inStray     = link(cloud.MemberOf, cloud.SecurityGroup, "stray")
	twinsPort   = all(twinned, set("twin", named("web")), add(cloud.Port, "port", boundTo("twin"), named("web-data")))
	withGhosts  = include(plan.Include{Ghosts: true})
	haunted     = all(pruned, withGhosts, record(machine("5", plan.CloudMachine, "vanished")), confirmedGone(cloud.Instance, "vanished"))
	theGhost    = onCall(plan.OpRemoveGhost, "5")
	hasDrift    = whether(func(d *rules.Decision) bool { return !d.Drift(d.Model(shopUUID)).Empty() })
)

func neverStarted(since time.Time) entry {
	return lastMachine(func(m *plan.Machine) { m.Agent, m.Since = "pending", since })
}

func withoutLastMachine(m *plan.RecordedModel) { m.Machines = m.Machines[:len(m.Machines)-1] }

var surplusRows = []row{
	keepsDespite("grounds", theServer, unrecorded, shopMachine("twin", "0")),
	keepsDespite("grounds", theData, unrecorded, set("data", unlinked), all(shopMachine("twin", "0"), set("data", unlinked, diesWith("twin")))),
	keepsDespite("grounds", theGroup, unrecorded, withGhosts),
	stops("", hasDrift, twinned, record(dying), record(migrating), record(machinesUnread), all(record(fromFile), departed(shopUUID))),

	stops("grounds", theTwin, twinned, record(beingTaken), record(lastMachine(func(m *plan.Machine) { m.Type = plan.PendingMachine })),
		all(set("twin", hasIP), blog, recordOf(blogUUID, adopting)), set("twin", aged(24*hour))),
	stops("included", theTwin, twinned, remove("server"), set("server", deleting), record(lastMachine(func(m *plan.Machine) { m.Type = plan.ManualMachine }))),
	stops("included", theStray, strayServer, include(plan.Include{})),
	stops("grounds", theStray, strayServer, set("stray", deleting), record(machine("5", plan.PendingMachine, "")), all(set("stray", untag(rules.TagMachine)), record(launching)),
		all(set("stray", untagged, named("juju-4b5c6d-shop-5")), include(plan.Include{Unrecorded: true, NameMatches: true})),
		all(begun(shopUUID), unread(cloud.Instance))),
	goesDespite(theStray, strayServer, record(launching), set("stray", untag(rules.TagMachine))),
	stops("grounds", theStray, strayVolume, set("stray", deleting), set("stray", attachedTo("server")), record(storage(""))),
	stops("", hasDrift, strayVolume, record(storageUnread), unread(cloud.Port)),
	goesDespite(theStray, strayVolume, record(launching)),
	stops("grounds", theStray, strayPort, record(launching), set("stray", boundTo("server"))),
	stops("grounds", theStray, all(unrecorded, strayGroup), record(machine("5", plan.PendingMachine, "")), add(cloud.Instance, "last", deleting, inStray),
		all(add(cloud.Instance, "last", deleting), add(cloud.Port, "port", boundTo("last"), inStray))),
	goesDespite(theStray, all(unrecorded, strayGroup), add(cloud.Port, "port", inStray)),

	// A duplicate's parts go with it, even in the sweep after.
	stops("grounds", thePort, twinsPort, set("port", unlinked, boundTo("server"), named(""))),
	goesDespite(theTwin, twinned, all(journalled, set("twin", deleting), remove("server"))),
	stops("included", theTwin, all(twinned, journalled), remove("server")),
	keepsDespite("grounds", theTwin, all(twinned, set("twin", deleting), remove("server")), all(killShop, journalled, purpose(plan.Sweep), intend(shopUUID, rules.Surplus))),
	goesDespite(thePort, twinsPort, all(journalled, remove("twin"), set("port", unlinked))),
	stops("grounds", thePort, all(twinsPort, journalled), record(machine("1", plan.CloudMachine, "twin")), all(record(machine("1", plan.CloudMachine, "twin")), set("twin", deleting), set("port", unlinked))),
	stops("included", thePort, all(twinsPort, set("port", of(shopUUID)), journalled, remove("twin"), set("port", unlinked)), set("port", named("mine"))),
	keepsDespite("grounds", thePort, all(killed, premadePort, journalled, purpose(plan.Sweep), intend(shopUUID, rules.Surplus), remove("server"), set("port", unlinked))),
	// The blog's duplicate takes along nothing of the shop's.
	keepsDespite("grounds", thePort, all(pruned, blog, intend(blogUUID, rules.Surplus), add(cloud.Instance, "twin", of(blogUUID), tag(rules.TagMachine, "blog-machine-0")),
		add(cloud.Port, "port", of(shopUUID), boundTo("twin")))),

	stops("grounds", theStray, all(haunted, strayGroup), include(plan.Include{}), add(cloud.Port, "port", inStray), set("stray", named(groupName+"-0"))),
	lifts("grounds", theStray, all(haunted, strayGroup, journalled, include(plan.Include{})), record(beingTaken), record(withoutLastMachine)),
	stops("grounds", theStray, all(haunted, strayGroup, journalled), add(cloud.Instance, "vanished", of(shopUUID))),
	stops("grounds", theStray, all(haunted, strayGroup, planned), record(beingTaken)),
}

var (
	theDestroy, theDrop = onCall(plan.OpDestroyModel, ""), onCall(plan.OpDropRecord, "")
	keptVolume          = add(cloud.Volume, "stray", protected)
	releasedVolume      = add(cloud.Volume, "stray", released)
	noStorage           = all(killed, record(storageUnread))
)

func ignoresRelease(m *plan.RecordedModel) { m.IgnoresRelease = true }

var teardownRows = []row{
	stops("grounds", theTeardown, killed, record(blocked), intend(shopUUID, rules.Surplus), all(record(fromFile), departed(shopUUID))),
	stops("teardown-listed", theTeardown, killed, unread(cloud.Volume), all(region("RegionTwo"), add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1")), unread(cloud.Port))),
	stops("teardown-listed", theTeardown, bare, unread(cloud.Volume)),
	goesDespite(theTeardown, killed, unread(cloud.Snapshot), all(region("RegionTwo"), unread(cloud.Volume))),

	stops("record-hides-nothing", theTeardown, noStorage, keptVolume, releasedVolume, all(releasedVolume, set("stray", named("juju-4b5c6d-shop-volume-1"))), set("data", protected)),
	stops("record-hides-nothing", theTeardown, all(killed, keptVolume), record(troubled)),
	stops("record-hides-nothing", theTeardown, all(killed, stranger, set("stranger", protected)), record(machinesUnread)),
	stops("record-hides-nothing", theTeardown, all(noStorage, protect("data"), planned, unprotect, remove("data")), add(cloud.Volume, "data", released)),
	goesDespite(theTeardown, noStorage, add(cloud.Volume, "stray"), all(stranger, set("stranger", protected)), all(keptVolume, set("stray", of(blogUUID))),
		all(region("RegionTwo"), keptVolume), all(releasedVolume, set("stray", named("juju-000000-wiki-volume-1"))), all(keepStorage, planned, set("data", released))),
	goesDespite(theTeardown, all(killed, record(machinesUnread)), keptVolume),

	stops("teardown-takes-nothing-kept", theTeardown, killed, set("data", protected), set("group", protected), set("data", released), all(keepStorage, set("data", protected)),
		all(keepStorage, record(ignoresRelease)), all(keepStorage, record(ignoresRelease), set("data", released)),
		all(keepStorage, set("server", released), remove("data")), all(remove("data"), set("server", protected, deleting))),
	goesDespite(theTeardown, killed, keepStorage, all(keepStorage, set("data", released)), set("data", protected, deleting), all(record(ignoresRelease), set("group", protected, deleting))),
	// Before 3.0, Juju terminates whatever is in the model's group.
	stops("teardown-takes-nothing-kept", theTeardown, all(onEC2, withLab, listed(shopUUID, "shop", provider("ec2")), stranger, set("stranger", inGroup)),
		lab(func(c *plan.Controller) { c.Version = "2.9.50" })),
	goesDespite(theTeardown, all(onEC2, withLab, listed(shopUUID, "shop", provider("ec2"))), all(add(cloud.SecurityGroup, "stray"), set("server", inStray))),

	stops("not-blocked", theDestroy, emptied, record(blocked)),
	stops("teardown-takes-nothing-kept", theDestroy, emptied, set("group", protected)),
	stops("teardown-may-start", theDestroy, emptied, all(shopMachine("server", "0"), record(lastMachine(func(m *plan.Machine) { m.Agent = "down" }))),
		all(shopMachine("late", "1"), record(machine("1", plan.CloudMachine, "late"))), all(keepStorage, add(cloud.Volume, "stray", of(shopUUID)))),
	goesDespite(theDestroy, emptied, shopMachine("late", "1"), all(shopMachine("late", "1"), record(machine("1", plan.CloudMachine, "late"), neverStarted(now)))),
	// On EC2 Juju takes the groups of each instance that it still finds.
	stops("teardown-may-start", theDestroy, all(onEC2, withLab, listed(shopUUID, "shop", provider("ec2")), add(cloud.SecurityGroup, "stray")), set("server", inStray)),
	lifts("teardown-may-start", theDrop, emptied, remove("group"), all(remove("group"), keepStorage, add(cloud.Volume, "data", released))),

	stops("still-a-ghost", theGhost, haunted, include(plan.Include{}), func(s *scene) { clear(s.Gone) }, add(cloud.Instance, "vanished", of(shopUUID)), record(beingTaken),
		set("data", protected), record(neverStarted(time.Time{})), record(neverStarted(ago(time.Minute))), record(func(m *plan.RecordedModel) { m.CannotRemove = "it needs write" }),
		remove("server", "data", "group"), all(ttl, expire), all(record(inRegionTwo), region("RegionTwo")), all(begun(shopUUID), unread(cloud.Volume)),
		record(lastMachine(func(m *plan.Machine) { m.ID = "6" }))),
	goesDespite(theGhost, haunted, record(neverStarted(ago(longAgo))), record(lastMachine(func(m *plan.Machine) { m.Since = now })), approved,
		set("server", protected), add(cloud.Volume, "stray", of(shopUUID), protected)),
	stops("still-a-ghost", theGhost, haunted, all(shopMachine("twin", "0"), include(plan.Include{}), approved, withGhosts)),
	stops("", hasDrift, haunted, unread(cloud.Instance)),
	// With nothing in sight, only a sibling in the same account shows that the model should be here.
	stops("still-a-ghost", theGhost, all(haunted, remove("server", "data", "group"), region("RegionTwo"), sibling), onCloud("ec2"),
		func(s *scene) { s.view().Scope.Account = "other" }, record(provider(""))),
}

func deleteOf(id string) question { return onChange(plan.OpDelete, id) }

var (
	detached   = all(killed, remove("server"))
	namesGroup = link(cloud.RuleNames, cloud.SecurityGroup, "group")
	revokeRule = onChange(plan.OpRevokeRule, "group")
	trunk      = add(cloud.Trunk, "trunk", link(cloud.ParentPort, cloud.Port, "port"))
	rootBackup = add(cloud.Snapshot, "backup", link(cloud.Pins, cloud.Volume, "root"))
)

func waitsFor(id string, want ...string) question {
	return whether(func(d *rules.Decision) bool {
		var got []string
		for _, r := range d.OrderOf(find(d, id)).After {
			got = append(got, r.ID)
		}
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
}

var readyRows = []row{
	stops("not-protected", deleteOf("group"), killed, set("group", protected)),
	stops("not-protected", deleteOf("server"), killed, set("server", protected)),
	lifts("parents-gone", deleteOf("data"), killed, remove("server")),
	lifts("parents-gone", deleteOf("port"), all(twinsPort, journalled, set("twin", deleting), set("port", unlinked)), remove("twin")),
	lifts("parents-gone", deleteOf("balancer"), clustered, remove("server")),
	goesDespite(deleteOf("backup"), all(killed, backup, withSnapshots), remove("server")),

	stops("not-held-up", deleteOf("data"), detached, backup, all(backup, withSnapshots, set("backup", protected))),
	stops("not-held-up", deleteOf("server"), all(killed, rootDisk), rootBackup),
	goesDespite(deleteOf("server"), all(killed, rootDisk), all(rootBackup, withSnapshots), all(rootBackup, set("root", of(shopUUID))), backup),
	stops("not-held-up", revokeRule, killed, all(stranger, set("stranger", inGroup)), add(cloud.SecurityGroup, "stray", namesGroup), all(port, rootDisk, rootBackup),
		add(cloud.Port, "vip", inGroup, link(cloud.PartOf, cloud.LoadBalancer, "unseen"))),
	goesDespite(revokeRule, killed, port, all(strayGroup, set("stray", namesGroup))),
	stops("not-held-up", deleteOf("trunk"), all(killed, port, trunk, rootDisk), rootBackup),
	stops("not-held-up", deleteOf("sub"), all(killed, port, trunk, rootDisk, add(cloud.Port, "sub", of(shopUUID)), set("trunk", link(cloud.SubPort, cloud.Port, "sub"))), rootBackup),
	goesDespite(deleteOf("group"), killed, all(stranger, set("stranger", inGroup))),
	// A workload's group is not left to the cloud, and only a port that has outlived its balancer does not hold it up.
	stops("not-held-up", deleteOf("stray"), all(detached, workloads, add(cloud.SecurityGroup, "stray", named("lb-sg-1"), func(r *cloud.Resource) {
		r.Description = "Security Group for default/web Service LoadBalancer in cluster " + cluster
	}), add(cloud.Port, "vip", inStray, link(cloud.PartOf, cloud.LoadBalancer, "unseen"))), set("vip", unlinked, inStray)),

	goesDespite(waitsFor("port", "server", "trunk"), all(killed, port, trunk)),
	goesDespite(waitsFor("port", "twin"), all(twinsPort, journalled, set("twin", deleting), set("port", unlinked))),
	goesDespite(waitsFor("balancer", "server"), clustered),
	goesDespite(waitsFor("server"), all(killed, port)),
}

func onTag(op cloud.Op, id, key, value string) question {
	return question{ask: func(d *rules.Decision) rules.Verdict {
		return d.OnTag(d.Model(shopUUID), find(d, id), cloud.Change{Op: op, Tags: map[string]string{key: value}})
	}}
}

func putMark(due rules.Due) question {
	due.Model = shopUUID
	return onTag(cloud.PutTags, "group", plan.TagMark, due.Value())
}

func noticeOf(at time.Time) rules.Due { return rules.Due{Notice: plan.Mark{At: at, Due: at.Add(hour)}} }

var (
	holding  = all(live, purpose(plan.Holding))
	putClaim = onTag(cloud.PutTags, "group", plan.TagClaim, rules.ClaimValue("me", now))
)

var tagRows = []row{
	stops("own-tags", onTag(cloud.PutTags, "data", plan.TagHold, "until=forever"), holding, purpose(plan.Sweep), set("data", untagged), set("data", of(blogUUID)),
		set("data", func(r *cloud.Resource) { r.Manager = "heat" }), record(func(m *plan.RecordedModel) { m.Project = "dev" })),
	stops("own-tags", onTag(cloud.RemoveTags, "data", plan.TagHold, ""), all(live, purpose(plan.Unholding)), all(purpose(plan.Sweep), ttl, expire)),
	keepsDespite("own-tags", onTag(cloud.RemoveTags, "data", "reaper-keep", ""), holding, all(purpose(plan.Sweep), ttl, expire)),
	goesDespite(onTag(cloud.RemoveTags, "data", plan.TagMark, ""), live, set("data", protected, held)),

	stops("own-tags", putMark(noticeOf(now)), all(expired, grace), set("group", protected), intend(shopUUID, rules.Surplus)),
	stops("not-held", putMark(noticeOf(now)), expired, set("data", held)),
	goesDespite(putMark(rules.Due{Since: ago(longAgo)}), expired),
	keepsDespite("own-tags", putMark(noticeOf(ago(hour))), expired),
	keepsDespite("own-tags", onTag(cloud.PutTags, "group", plan.TagMark, "garbled"), expired),
	stops("own-tags", putMark(rules.Due{Ended: now}), live, set("group", protected)),
	stops("own-tags", onTag(cloud.RemoveTags, "group", plan.TagClaim, ""), expired, unread(cloud.SecurityGroup)),
	stops("not-held", putClaim, orphan, set("data", held)),
}
