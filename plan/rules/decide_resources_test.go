package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestDecideResources(t *testing.T) { judge(t, resourceRows) }
func TestDecideNeeds(t *testing.T)     { judge(t, needRows) }
func TestDecideApproval(t *testing.T)  { judge(t, approvalRows) }

var (
	theBalancer, theClaim, theIdentity = onResource("balancer"), onResource("claim"), onResource("identity")
	theBackup, theAddress, theStray    = onResource("backup"), onResource("address"), onResource("stray")

	backup        = add(cloud.Snapshot, "backup", link(cloud.Pins, cloud.Volume, "data"))
	address       = add(cloud.Address, "address", link(cloud.AssociatedWith, cloud.Port, "port"))
	rootDisk      = add(cloud.Volume, "root", diesWith("server"))
	stranger      = add(cloud.Instance, "stranger")
	withSnapshots = include(plan.Include{Snapshots: true})
	withAddresses = include(plan.Include{Addresses: true})
	withNames     = include(plan.Include{NameMatches: true})
	takesRoot     = set("server", link(cloud.TakesAlong, cloud.Volume, "root"))
	clustered     = all(killed, balancer, claim, workloads)

	// spare is an instance of the shop's that is in no record, and so runs no agent.
	spare, theSpare = all(shopMachine("spare", "1"), set("spare", hasIP)), onResource("spare")
	blogUnread      = all(blog, recordOf(blogUUID, machinesUnread, troubled))
)

func isReleased(id string) question {
	return whether(func(d *rules.Decision) bool { return d.OnChange(find(d, id), plan.OpRelease).Allowed })
}

var resourceRows = []row{
	stops("not-managed", theGroup, killed, set("group", func(r *cloud.Resource) { r.Manager = "neutron" })),
	stops("not-protected", theData, killed, set("data", protected), protect("data")),
	stops("no-doubt", theTwin, all(killed, shopMachine("twin", "0")), set("twin", aged(24*hour))),

	lifts("included", theBackup, all(killed, backup), withSnapshots),
	lifts("included", theAddress, all(killed, port, address), withAddresses),
	lifts("included", theBalancer, all(killed, balancer), workloads),
	lifts("included", thePort, all(killed, add(cloud.Instance, "stray", named("juju-4b5c6d-shop-3")), add(cloud.Port, "port", boundTo("stray"))), withNames),
	// An address rests on its instance's short name, although its own evidence is included.
	lifts("included", theAddress, all(killed, add(cloud.Instance, "stray", named("juju-4b5c6d-shop-3")), add(cloud.Port, "port", boundTo("stray")), address, withAddresses),
		include(plan.Include{Addresses: true, NameMatches: true})),
	lifts("included", theData, all(killed, set("data", snapshots)), withSnapshots),
	keepsDespite("included", theServer, all(killed, set("server", snapshots)), keepStorage),

	stops("not-anothers", theData, all(orphan, blog), recordOf(blogUUID, storage("data"))),
	lifts("not-anothers", theData, all(killed, blog, recordOf(blogUUID, storage("data"))), kill(blogUUID), recordOf(blogUUID, fromFile)),

	stops("old-enough", theTwin, all(twinned, set("server", young)), set("twin", young), set("twin", undated)),
	stops("old-enough", theBackup, all(expired, backup, withSnapshots), set("backup", young)),
	stops("old-enough", theData, all(orphan, begun(shopUUID)), set("data", young)),
	goesDespite(theData, all(expired, begun(shopUUID)), set("data", young)),
	goesDespite(theData, killed, set("data", young)),
	goesDespite(theData, all(stuck, begun(shopUUID)), set("data", young)),

	stops("not-adopted", theSpare, all(killed, spare, blog), recordOf(blogUUID, adopting), recordOf(blogUUID, machinesUnread, troubled)),
	stops("not-adopted", theSpare, all(killed, spare), secondIsSilent),
	lifts("not-adopted", theSpare, all(killed, spare, secondIsSilent), set("spare", deleting), func(s *scene) { s.Policy.DeadControllers = []string{"second"} }),
	// Something listens at its address, so it is not dead, whatever was declared.
	stops("not-adopted", theSpare, all(killed, spare, secondIsSilent, func(s *scene) { s.Policy.DeadControllers = []string{"second"} }),
		func(s *scene) { s.Record.Controllers[len(s.Record.Controllers)-1].Silent = false }),
	lifts("not-adopted", theSpare, all(killed, spare, blog, recordOf(blogUUID, adopting)), kill(blogUUID)),
	keepsDespite("not-adopted", theSpare, all(killed, spare, blog, recordOf(blogUUID, adopting)), all(kill(blogUUID), set("blog", held))),
	stops("not-adopted", theSpare, all(expired, spare, blog, intend(blogUUID, plan.ReasonExpired)), recordOf(blogUUID, adopting)),
	lifts("not-adopted", theSpare, all(killed, spare, blogUnread), set("spare", deleting), set("spare", func(r *cloud.Resource) { r.IPs = nil }),
		record(machine("1", plan.CloudMachine, "spare")), recordOf(blogUUID, dying), recordOf(blogUUID, migrating), recordOf(blogUUID, fromFile),
		recordOf(blogUUID, provider("kubernetes")), recordOf(blogUUID, func(m *plan.RecordedModel) { m.HasMachines = true }),
		recordOf(blogUUID, func(m *plan.RecordedModel) { m.Problems = nil })),
	goesDespite(theSpare, all(expired, spare), record(machinesUnread, troubled)),

	stops("surroundings-read", theServer, killed, unread(cloud.Port), unread(cloud.LoadBalancer), takesRoot, all(takesRoot, set("server", deleting), unread(cloud.Volume)),
		all(unread(cloud.Address), withAddresses)),
	stops("surroundings-read", theServer, all(killed, unread(cloud.Snapshot)), rootDisk),
	goesDespite(theServer, all(killed, unread(cloud.Snapshot)), all(rootDisk, set("root", of(shopUUID))), add(cloud.Port, "nic", link(cloud.BoundTo, cloud.Instance, "server"))),
	goesDespite(theServer, all(killed, rootDisk), unread(cloud.Address)),
	goesDespite(theServer, killed, unread(cloud.Volume), unread(cloud.Role), unread(cloud.Address), all(unread(cloud.Snapshot), withSnapshots), all(takesRoot, rootDisk),
		all(takesRoot, set("server", deleting)), all(takesRoot, unread(cloud.Volume), confirmedGone(cloud.Volume, "root"))),
	stops("surroundings-read", theData, killed, all(unread(cloud.Snapshot), withSnapshots), all(unread(cloud.Instance), set("data", unlinked)),
		all(unread(cloud.Instance), set("data", attachedTo("unseen")))),
	goesDespite(theData, killed, unread(cloud.Instance)),
	stops("surroundings-read", theGroup, killed, unread(cloud.Port), unread(cloud.Instance)),
	goesDespite(thePort, all(killed, premadePort, journalled, remove("server"), set("port", unlinked)), unread(cloud.Instance)),

	stops("hold-would-show", theData, all(killed, remove("group"), unread(cloud.SecurityGroup)), remove("server"), set("server", state(cloud.Down)), set("server", untagged)),
	lifts("hold-would-show", theData, all(killed, remove("group", "server"), unread(cloud.SecurityGroup)), begun(shopUUID)),
	lifts("hold-would-show", thePort, all(killShop, add(cloud.Port, "port", of(shopUUID)), unread(cloud.Volume)), add(cloud.SecurityGroup, "group", named(groupName))),
	goesDespite(thePort, all(killShop, add(cloud.Port, "port", of(shopUUID))), unread(cloud.Snapshot)),

	lifts("not-locked", theServer, all(killed, set("server", lock(cloud.Locked))), unlock, all(unlock, approved)),
	stops("not-locked", theServer, all(killed, unlock, approved), set("server", lock(cloud.Locked))),
	stops("lock-read", theServer, all(killed, unlock), set("server", lock(cloud.LockUnread))),

	// With --keep-storage a data volume is released and not deleted.
	stops("keep-storage", theData, killed, keepStorage),
	stops("keep-storage", theBackup, all(killed, backup, withSnapshots), keepStorage),
	goesDespite(onResource("root"), all(killed, rootDisk), keepStorage),
	lifts("", isReleased("data"), detached, keepStorage, all(keepStorage, set("data", snapshots))),
	stops("", isReleased("data"), all(killed, keepStorage), set("data", protected), set("group", held), set("data", diesWith("server"))),
	stops("", isReleased("data"), all(killed, keepStorage, withNames), all(record(func(m *plan.RecordedModel) { m.Volumes = nil }), set("data", untagged, named("juju-4b5c6d-shop-volume-0")))),
	keepsDespite("keep-storage", onChange(plan.OpDelete, "data"), all(killed, keepStorage), remove("server")),
}

var vip = add(cloud.Port, "vip", link(cloud.PartOf, cloud.LoadBalancer, "balancer"))

func storageWasKept(s *scene) { s.Memory.Models[0].Workload.StorageKept = true }

var needRows = []row{
	stops("cluster-goes", theBalancer, all(clustered, vip), set("server", protected), set("vip", protected), unread(cloud.Address),
		set("balancer", func(r *cloud.Resource) { r.Contents.Whole = false }),
		all(add(cloud.Address, "address", protected, link(cloud.AssociatedWith, cloud.Port, "vip")), include(plan.Include{LoadBalancers: true, Addresses: true}))),
	goesDespite(theBalancer, clustered, unread(cloud.Snapshot), all(region("RegionTwo"), unread(cloud.Address)),
		set("balancer", deleting, func(r *cloud.Resource) { r.Contents.Whole = false })),
	stops("cluster-goes", theClaim, all(orphan, claim, workloads, journal(shopUUID, plan.ReasonRequested)), storageWasKept),
	keepsDespite("cluster-goes", theStray, all(clustered, add(cloud.Volume, "stray", named("of-"+cluster)))),
	lifts("", isReleased("claim"), clustered, keepStorage),
	stops("cluster-goes", theIdentity, all(onEC2, identity, workloads, region("RegionTwo"), onCloud("ec2")), unread(cloud.Instance)),

	stops("takes-nothing-kept", theServer, all(killed, port, rootDisk), set("port", protected), set("root", protected), set("root", of(blogUUID)),
		set("root", untagged, func(r *cloud.Resource) { r.DataDisk = true })),
	goesDespite(theServer, all(killed, port), set("data", protected), set("port", named("mine"))),
	stops("takes-nothing-kept", theServer, all(killed, port, set("port", named("mine"))), set("port", protected)),
	stops("takes-nothing-kept", theServer, all(killed, port, journalled), set("port", named("mine"))),
	goesDespite(theServer, all(killed, shopMachine("second", "1"), add(cloud.Port, "port", boundTo("second")), journalled), set("port", named("mine"), unlinked, boundTo("server"))),

	stops("drops-no-rule", theGroup, all(killed, add(cloud.SecurityGroup, "naming", of(shopUUID), link(cloud.LosesRule, cloud.SecurityGroup, "group"))),
		set("naming", protected), set("naming", untagged)),

	stops("serves-nothing-kept", theData, all(killed, stranger), set("server", protected), set("data", attachedTo("stranger"))),
	stops("serves-nothing-kept", theBackup, all(killed, backup, withSnapshots), set("data", protected)),
	stops("serves-nothing-kept", theAddress, all(killed, add(cloud.Address, "address", of(shopUUID)), withAddresses),
		set("address", link(cloud.AssociatedWith, cloud.Port, "unseen")), all(add(cloud.Port, "other"), set("address", link(cloud.AssociatedWith, cloud.Port, "other")))),
	goesDespite(theAddress, all(killed, port, address, withAddresses), all(journalled, remove("port", "server"))),
	goesDespite(theAddress, all(killed, add(cloud.Address, "address", of(shopUUID)), withAddresses),
		all(set("address", link(cloud.AssociatedWith, cloud.Port, "unseen")), confirmedGone(cloud.Port, "unseen"))),
	stops("serves-nothing-kept", theGroup, all(killed, port), set("server", protected), set("port", protected), set("server", lock(cloud.LockUnread))),
	stops("serves-nothing-kept", theGroup, all(killed, set("server", inGroup)), set("server", protected)),
	goesDespite(theGroup, all(killed, stranger), set("stranger", inGroup), add(cloud.Port, "port", of(shopUUID), protected, inGroup)),
	goesDespite(thePort, all(killed, port), set("group", protected)),
}

// shown is what a plan made now would say of a resource, as one that the run has already shown.
func shown(id string, reason plan.Reason) edit {
	return func(s *scene) {
		for _, r := range s.view().Resources {
			if r.ID == id {
				s.Kept = append(s.Kept, plan.Item{Kind: r.Kind, ID: id, Place: s.view().Place(), Reason: reason})
			}
		}
	}
}

var (
	unprotect = func(s *scene) { s.Policy.Protect = nil }
	noGrace   = func(s *scene) { s.Policy.Grace = 0 }
	forgotten = all(func(s *scene) { s.Record.Models = nil }, departed(shopUUID), intend(shopUUID, plan.ReasonModelGone))
	dropFlag  = func(s *scene) { s.Policy.KeepStorage = false }
)

var approvalRows = []row{
	stops("as-approved", theShop, all(orphan, approved), shopMachine("second", "1")),
	goesDespite(theShop, all(orphan, approved, underway), shopMachine("second", "1")),
	goesDespite(theShop, all(orphan, planned), shopMachine("second", "1")),
	goesDespite(theShop, all(killed, approved), shopMachine("second", "1")),
	stops("as-approved", theShop, all(stuck, approved), all(ttl, expire)),
	goesDespite(theShop, all(stuck, approved), forgotten),
	lifts("as-approved", theShop, all(orphan, protect("shop"), approved, unprotect), all(func(s *scene) { s.Earlier, s.Shrink = nil, false }, approved)),
	stops("as-approved", theShop, all(expired, grace, planned, noGrace), underway),
	stops("as-approved", theShop, all(pruned, approved), shopMachine("twin", "0")),
	goesDespite(theTwin, twinned, approved),

	stops("approved", theStray, all(killed, add(cloud.Volume, "stray", of(shopUUID)), blog, kill(blogUUID), approved),
		set("stray", of(blogUUID)), set("stray", func(r *cloud.Resource) { r.Serial = "2" })),
	stops("approved", theStray, all(killed, planned, add(cloud.Volume, "stray", of(shopUUID))), func(s *scene) { s.Shrink = true }),
	keepsDespite("approved", theData, all(killed, protect("data"), approved, unprotect), keepStorage),
	keepsDespite("approved", theData, all(killed, keepStorage, approved, dropFlag)),
	goesDespite(isReleased("data"), all(killed, keepStorage), approved),

	stops("evidence-as-approved", theData, all(killed, planned), set("data", untagged)),
	stops("evidence-as-approved", theStray, all(killed, withNames, add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1"), diesWith("server")), planned), set("stray", unlinked)),
	goesDespite(theStray, all(killed, withNames, add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1"))), planned),

	stops("not-shown-as-kept", theData, killed, shown("data", plan.ReasonInUse), shown("data", plan.ReasonKeepStorage), all(protect("data"), planned, unprotect)),
	stops("serves-nothing-kept", theData, killed, shown("server", plan.ReasonLocked)),
	stops("", isReleased("data"), all(killed, keepStorage, planned), shown("data", plan.ReasonInUse)),
	stops("not-shown-as-kept", theBackup, all(killed, keepStorage, withSnapshots, add(cloud.Snapshot, "backup", of(shopUUID))), shown("backup", plan.ReasonKeepStorage)),
	stops("not-shown-as-kept", theData, killed, all(keepStorage, planned, set("data", unlinked, diesWith("server")))),
}

func TestALaterPlanFollowsOnlyWhatTheEarlierSetOutToDo(t *testing.T) {
	follows := whether(func(d *rules.Decision) bool { return len(d.FollowedModels()) > 0 })
	intends := whether(func(d *rules.Decision) bool { return len(d.ApprovedIntents()) > 0 })
	// No model had the name when the plan was made, and one has it now.
	byNameAlone := all(purpose(plan.Kill), byName, withNames, add(cloud.Instance, "stray", named("juju-4b5c6d-shop-3")), approved)
	judge(t, []row{
		stops("", follows, all(killed, approved), purpose(plan.Sweep), all(set("group", held), approved)),
		stops("", intends, byNameAlone, live),
	})
}

func TestChangedSinceThePlan(t *testing.T) {
	byName := func(r *cloud.Resource) { r.Kind, r.Name, r.Tags = cloud.SecurityGroup, groupName, nil }
	asIs := func(*cloud.Resource) {}
	for name, c := range map[string]struct {
		was, is trait
		want    plan.Reason
	}{
		"the same":          {attachedTo("server"), asIs, ""},
		"detached":          {attachedTo("server"), unlinked, ""},
		"renamed, by tag":   {asIs, named("other"), ""},
		"locked all along":  {lock(cloud.Locked), asIs, ""},
		"released":          {asIs, released, plan.ReasonReleased},
		"renamed, by name":  {byName, named(groupName + "-0"), plan.ReasonNotOwned},
		"renamed, unsigned": {untagged, named("mine"), plan.ReasonNotOwned},
		"retagged":          {asIs, of(blogUUID), plan.ReasonNotOwned},
		"restored":          {asIs, func(r *cloud.Resource) { r.CopySign = "it is a restore" }, plan.ReasonNotOwned},
		"imported before":   {func(r *cloud.Resource) { r.CopySign = "it is a restore" }, asIs, ""},
		"replaced":          {asIs, func(r *cloud.Resource) { r.Serial = "2" }, plan.ReasonNotInPlan},
		"locked":            {asIs, lock(cloud.Locked), plan.ReasonLocked},
		"attached":          {attachedTo("server"), attachedTo("stranger"), plan.ReasonInUse},
	} {
		volume := add(cloud.Volume, "data", of(shopUUID), c.was)
		was, is := find(decide(volume), "data"), find(decide(all(volume, set("data", c.is))), "data")
		if got, _ := rules.ChangedSince("openstack", was.Resource, is.Resource); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func secondIsSilent(s *scene) {
	s.Record.Controllers = append(s.Record.Controllers, plan.Controller{Name: "second", UUID: "second", Silent: true})
}
