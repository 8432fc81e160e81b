package rules_test

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestDecideModels(t *testing.T)  { judge(t, modelRows) }
func TestDecideGrounds(t *testing.T) { judge(t, groundsRows) }
func TestDecideJuju(t *testing.T)    { judge(t, jujuRows) }

func selecting(selection plan.Selection) edit { return func(s *scene) { s.Selection = selection } }
func minAge(s *scene)                         { s.Policy.MinAge = 24 * hour }
func since(d time.Duration) entry             { return func(m *plan.RecordedModel) { m.Since = ago(d) } }
func typedAccount(s *scene)                   { s.Policy.AccountTyped = true }
func hidden(s *scene)                         { s.Record.Hidden = []string{shopUUID} }
func credential(name string) entry            { return func(m *plan.RecordedModel) { m.Credential = name } }

func marked(due rules.Due) trait {
	due.Model = shopUUID
	return tag(plan.TagMark, due.Value())
}

// announced is a notice that was given, and fell due, so long ago.
func announced(at, due time.Duration) trait {
	return marked(rules.Due{Notice: plan.Mark{At: ago(at), Due: ago(due)}})
}

var (
	nameless       = all(orphan, set("server", untag(rules.TagMachine)))
	byName         = selecting(plan.Selection{Models: []plan.ModelRef{{Name: "shop"}}})
	twoControllers = set("data", tag(rules.TagController, otherLabUUID))
	onlyShop       = []plan.ModelRef{{UUID: shopUUID}}

	// bare is a listed model with nothing in the cloud, and lost one whose record has an instance all the same.
	bare    = all(withLab, listed(shopUUID, "shop"), killShop)
	lost    = all(bare, record(machine("0", plan.CloudMachine, "server")))
	sibling = all(blog, record(credential("ours")), recordOf(blogUUID, credential("ours")))
	inSight = whether(func(d *rules.Decision) bool { return d.WhyUnseen(d.Model(shopUUID)) == nil })

	// retaggedSincePlan has left the list of the plan's controller, and its tags name another.
	retaggedSincePlan = all(killed, planned, underway, noControllers, withLab, departed(shopUUID), remove("group"),
		set("server", tag(rules.TagController, otherLabUUID)), twoControllers)
	planUnasked = all(noControllers, withLab, silent)

	unasked        = all(shop, killShop, withLab, silent)
	namesNoLab     = all(add(cloud.Instance, "server", tag(rules.TagModel, shopUUID)), killShop, withLab)
	controllerLeft = all(unasked, brain, killController)
)

var modelRows = []row{
	stops("supported", theShop, killed, record(provider("maas"))),

	stops("not-protected", theShop, killed, protect("shop"), record(config("reaper-keep", "true"))),
	stops("not-protected", theShop, all(nameless, remove("data")), protect("prod")),
	stops("not-protected", theShop, all(nameless, remove("server")), protect("prod")),
	lifts("not-protected", theShop, all(nameless, protect("prod")), killShop, remove("server", "data"), shopMachine("second", "1"),
		all(remove("server"), set("group", marked(rules.Due{Name: "shop", Since: ago(longAgo)})))),
	goesDespite(theShop, all(orphan, protect("prod")), add(cloud.Instance, "second", of(shopUUID), tag(rules.TagMachine, "wiki-machine-1"))),

	stops("not-held", theShop, killed, set("group", held)),
	stops("not-held", theController, allKilled, set("group", held)),
	goesDespite(theShop, allKilled, set("brain", held)),

	lifts("controller-asked-for", theController, all(withLab, controller, kill(controllerUUID)), killController),
	lifts("controller-asked-for", theController, all(live, controller, intend(controllerUUID, rules.Surplus)), killController),

	stops("in-one-place", theShop, killed, record(migrating), moved(shopUUID)),
	stops("in-one-place", theShop, all(shop, killShop), moved(shopUUID)),
	stops("in-one-place", theShop, all(killed, planned, underway), takenOver),
	goesDespite(theShop, all(killed, planned), takenOver),
	stops("in-one-place", theShop, all(onCloud("lxd"), add(cloud.Volume, "data", of(shopUUID), named("juju-4b5c6d-filesystem-0")), killShop),
		all(region("other"), onCloud("lxd"), add(cloud.Volume, "copy", of(shopUUID), named("juju-4b5c6d-filesystem-0")))),
	stops("in-one-place", theShop, expired, twoControllers),
	lifts("in-one-place", theShop, all(shop, killShop, byName, twoControllers), killShop, all(withLab, listed(shopUUID, "shop")), all(killShop, planned, byName)),

	stops("fully-listed", theShop, orphan, unread(cloud.Volume)),
	lifts("fully-listed", theShop, all(orphan, unread(cloud.Volume)), killShop, begun(shopUUID), told),

	stops("in-sight", theShop, bare, record(machine("0", plan.CloudMachine, "server")), record(launching), record(storage("data")), record(machinesUnread), record(inRegionTwo),
		record(provider("ec2")), record(provider("lxd"), func(m *plan.RecordedModel) { m.Project = "dev" })),
	stops("in-sight", theShop, all(onCloud("lxd"), bare, record(provider("lxd")), add(cloud.Volume, "data", of(shopUUID), named("juju-4b5c6d-filesystem-0"))),
		record(func(m *plan.RecordedModel) { m.Project = "dev" })),
	goesDespite(theShop, all(onCloud("lxd"), bare, record(provider("lxd"))), record(func(m *plan.RecordedModel) { m.Project = "RegionOne" })),
	goesDespite(theShop, killed, record(inRegionTwo)),
	goesDespite(theShop, all(bare, record(fromFile)), record(machinesUnread)),
	lifts("in-sight", theShop, lost, underway, journal(shopUUID, plan.ReasonRequested), typedAccount, sibling, add(cloud.Instance, "server", of(blogUUID)),
		add(cloud.SecurityGroup, "group", named(groupName)), all(record(fromFile), departed(shopUUID))),
	stops("in-sight", theShop, all(lost, sibling), record(credential("other")), all(record(credential("")), recordOf(blogUUID, credential(""))), remove("blog"),
		record(fromFile), recordOf(blogUUID, fromFile), recordOf(blogUUID, func(m *plan.RecordedModel) { m.ControllerUUID = otherLabUUID })),
	stops("in-sight", theShop, all(lost, typedAccount), kill(blogUUID), selecting(plan.Selection{Models: []plan.ModelRef{{Name: "sh*"}}}),
		selecting(plan.Selection{Models: onlyShop, Tags: map[string]string{"ci": "7"}}), selecting(plan.Selection{Models: onlyShop, Controllers: []string{labUUID}})),
	stops("in-sight", theShop, all(lost, typedAccount, planned, selecting(plan.Selection{})),
		func(s *scene) { s.Earlier.Models = append(s.Earlier.Models, plan.Model{UUID: blogUUID}) }),
	stops("", inSight, all(bare, purpose(plan.Wait), record(launching)), purpose(plan.Kill), record(machine("0", plan.CloudMachine, "server"))),
	stops("", inSight, all(killed, purpose(plan.Wait)), record(provider("maas"))),
	stops("", inSight, all(lost, typedAccount), purpose(plan.Wait)),

	stops("cleared", theShop, all(shop, killShop), withLab, all(withLab, silent), hidden),
	stops("cleared", theShop, all(shop, ttl, expire), all(withLab, silent)),
	stops("cleared", theShop, all(shop, intend(shopUUID, plan.ReasonStuck), underway, begun(shopUUID)), all(withLab, silent)),
	lifts("cleared", theShop, all(shop, killShop, withLab), departed(shopUUID), told, lab(func(c *plan.Controller) { c.UUID = otherLabUUID }),
		all(remove("server", "data", "group"), add(cloud.Snapshot, "backup", of(shopUUID)))),
	keepsDespite("cleared", theShop, unasked, told, killController, all(brain, begun(controllerUUID))),
	lifts("cleared", theShop, controllerLeft, begun(controllerUUID), all(journal(controllerUUID, plan.ReasonRequested), set("brain", deleting))),
	keepsDespite("cleared", theShop, controllerLeft, journal(controllerUUID, plan.ReasonRequested), set("brain", deleting), all(remove("brain"), begun(shopUUID)),
		all(begun(controllerUUID), set("brain", tag(rules.TagController, otherLabUUID)))),
	stops("cleared", theShop, retaggedSincePlan, planUnasked, func(s *scene) {
		s.Record.Controllers = append(s.Record.Controllers, plan.Controller{UUID: otherLabUUID})
	}),
	lifts("cleared", theShop, all(retaggedSincePlan, planUnasked), all(killController, brain, begun(controllerUUID))),
	stops("cleared", theShop, namesNoLab, partialList),
	goesDespite(theShop, namesNoLab, all(partialList, aside)),

	stops("older-than", theShop, all(killed, minAge), set("group", young), set("data", undated), unread(cloud.Volume),
		record(launching), record(launching, lastMachine(func(m *plan.Machine) { m.Since = ago(hour) }))),
	goesDespite(theShop, all(killed, minAge), record(since(hour)), record(launching, lastMachine(func(m *plan.Machine) { m.Since = ago(longAgo) }))),
	lifts("older-than", theShop, all(killed, minAge, set("data", young)), begun(shopUUID), told),
	lifts("older-than", theShop, all(bare, minAge), record(since(longAgo)), journal(shopUUID, plan.ReasonRequested)),
	keepsDespite("older-than", theShop, all(bare, minAge), record(since(hour)), all(record(fromFile, since(longAgo))),
		all(journal(shopUUID, plan.ReasonRequested), record(launching)),
		all(record(since(hour)), add(cloud.Volume, "imported", of(shopUUID), named("juju-7f1b53-blog-volume-0")))),
	keepsDespite("older-than", theShop, all(killed, minAge, set("data", young)), journal(shopUUID, plan.ReasonRequested)),

	stops("old-enough", theShop, orphan, set("group", young), set("data", undated)),
	stops("old-enough", theShop, stuck, set("data", young)),
	lifts("old-enough", theShop, all(orphan, set("data", young)), killShop, begun(shopUUID)),
	lifts("old-enough", theShop, all(orphan, remove("server", "data", "group"), add(cloud.Snapshot, "backup", of(shopUUID))), include(plan.Include{Snapshots: true})),
	goesDespite(theTwin, twinned, set("data", young)),

	stops("expires-whole", theShop, all(expired, port), set("server", protected), set("server", lock(cloud.Locked)), set("server", lock(cloud.LockUnread)),
		set("server", snapshots), set("port", protected)),
	stops("expires-whole", theShop, all(expired, port, journalled), set("port", named("mine"))),
	stops("expires-whole", theShop, all(expired, unlock, approved, underway), set("server", lock(cloud.Locked)),
		all(shopMachine("late", "1"), set("late", lock(cloud.Locked)))),
	goesDespite(theShop, all(expired, unlock, listed(blogUUID, "blog", machine("0", plan.CloudMachine, "server"))), all(set("server", lock(cloud.Locked)), approved)),
	stops("expires-whole", theShop, all(expired, rootDisk), set("root", released), set("root", of(blogUUID))),
	goesDespite(theShop, expired, set("data", protected), all(set("server", lock(cloud.Locked)), unlock), all(set("server", lock(cloud.LockUnread)), begun(shopUUID))),
	goesDespite(theShop, killed, set("server", protected)),

	stops("grace-over", theShop, expired, grace, set("group", announced(60*hour, -hour))),
	lifts("grace-over", theShop, all(expired, grace), set("group", announced(3*hour, 2*hour)), begun(shopUUID), killShop),
	keepsDespite("grace-over", theShop, all(expired, grace), set("group", announced(60*hour, 59*hour)), set("group", announced(hour/2, hour/4)),
		set("group", marked(rules.Due{Since: ago(longAgo)})), all(remove("server", "data"), set("group", protected))),
	stops("grace-over", theShop, all(expired, grace, set("data", announced(3*hour, 2*hour))), set("group", tag(plan.TagMark, "garbled")),
		set("group", announced(hour/2, hour/4)), set("server", announced(hour/2, hour/4)), set("group", tag(plan.TagHold, "until="+ago(hour).Format(time.RFC3339)))),
	// A mark goes with the last thing that could bear it.
	stops("grace-over", theShop, all(expired, grace, remove("server", "data", "group"), add(cloud.Port, "port", of(shopUUID)), journal(shopUUID, plan.ReasonExpired)),
		journal(shopUUID, plan.ReasonRequested), add(cloud.SecurityGroup, "group", named(groupName))),
}

var (
	takenOver = record(func(m *plan.RecordedModel) { m.ControllerUUID = otherLabUUID })
	deadLab   = all(shop, intend(shopUUID, plan.ReasonDeadController), func(s *scene) { s.Policy.DeadControllers = []string{labUUID} })
	byTag     = all(live, ttlTags, expire, record(config(plan.TagTTL, "24h")))
	// remnant has lost all that told its age to a sweep that was cut short.
	remnant  = all(live, expire, remove("server", "data"), set("group", undated))
	cutShort = journal(shopUUID, plan.ReasonExpired)
)

var groundsRows = []row{
	stops("grounds", theShop, all(shop, withLab, listed(shopUUID, "shop", dying), intend(shopUUID, plan.ReasonStuck), underway, begun(shopUUID)),
		record(func(m *plan.RecordedModel) { m.Life = "alive" })),
	stops("grounds", theShop, killed, purpose(plan.Sweep)),
	stops("grounds", theShop, all(shop, withLab, departed(shopUUID), killShop, planned), listed(shopUUID, "shop")),

	stops("grounds", theShop, orphan, aside, partialList, silent, noControllers, listed(shopUUID, "shop"), func(s *scene) { s.Record.Departed = nil }),
	stops("grounds", theShop, deadLab, withLab, all(withLab, silent, aside), func(s *scene) { s.Policy.DeadControllers = []string{otherLabUUID} }),
	goesDespite(theShop, deadLab, all(withLab, silent)),

	stops("grounds", theShop, stuck, aside, partialList, include(plan.Include{}), remove("server", "data", "group"), record(inRegionTwo),
		record(func(m *plan.RecordedModel) { m.Since = ago(time.Minute) }), all(record(inRegionTwo), region("RegionTwo"))),
	goesDespite(theShop, all(stuck, begun(shopUUID)), remove("server", "data", "group")),

	stops("grounds", theTwin, twinned, aside, partialList, record(troubled), record(storageUnread), record(configUnread), record(fromFile)),
	stops("grounds", theShop, pruned, record(dying), record(func(m *plan.RecordedModel) { m.Life = "dying" })),

	stops("grounds", theShop, expired, set("group", aged(23*hour)), set("data", undated), purpose(plan.Kill), func(s *scene) { s.Policy.Account = "" },
		match("blog"), match("eve/*"), match("admin/blog"), all(noControllers, match("*/*")), all(ttlTags, record(config(plan.TagTTL, "100h"))),
		all(ttlTags, record(config(plan.TagTTL, "soon"))), all(remove("server", "group"), set("data", tag(plan.TagHold, "until=forever;model="+blogUUID)))),
	goesDespite(theShop, expired, match("admin/sh*"), partialList, record(config(plan.TagTTL, "100h")), all(set("group", young), begun(shopUUID)),
		all(ttlTags, shopMachine("second", "1"), set("second", tag(plan.TagTTL, "1h")))),
	stops("grounds", theShop, all(expired, remove("server"), planned, underway, begun(shopUUID)), all(shopMachine("new", "1"), set("new", young))),
	goesDespite(theShop, all(expired, planned, underway, begun(shopUUID)), all(shopMachine("new", "1"), set("new", young))),
	stops("grounds", theShop, byTag, func(s *scene) { s.Policy.TTLTags = false }, set("server", tag(plan.TagTTL, "soon"))),
	stops("grounds", theShop, all(live, ttlTags, expire, set("server", tag(plan.TagTTL, "24h"))), shopMachine("second", "1")),
	stops("", whether(func(d *rules.Decision) bool { return d.Expired(d.Model(shopUUID)) }), all(shop, ttl, expire), outOfReach),
	stops("grounds", theController, allExpired, set("data", aged(23*hour)), all(set("data", undated), blog), set("brain", undated), set("brain", aged(23*hour))),
	stops("grounds", theController, all(allExpired, blog, intend(blogUUID, plan.ReasonExpired)), set("blog", undated), set("blog", aged(23*hour))),
	goesDespite(theShop, all(expired, blog), set("blog", young)),
	stops("grounds", theController, all(allExpired, remove("brain"), journal(controllerUUID, plan.ReasonExpired)), set("data", undated)),

	lifts("grounds", theShop, all(remnant, ttl), cutShort, set("group", announced(3*hour, 2*hour))),
	keepsDespite("grounds", theShop, all(remnant, ttl), journal(shopUUID, plan.ReasonRequested), all(cutShort, match("blog"))),
	stops("grounds", theShop, all(remnant, ttlTags, cutShort), record(launching), set("group", aged(hour/2)), shopMachine("second", "1"), set("group", tag(plan.TagTTL, "soon"))),
}

func forbidden(m *plan.RecordedModel) { m.CannotDestroy = "it needs admin" }

func offersTo(consumer string) entry {
	return func(m *plan.RecordedModel) {
		m.Offers = append(m.Offers, plan.Offer{Name: "db", Connections: []plan.Connection{{ConsumerUUID: consumer}}})
	}
}

var (
	offering = all(killed, record(offersTo(blogUUID)))
	blogLeft = add(cloud.Instance, "blog", of(blogUUID))
)

var jujuRows = []row{
	stops("granted", theShop, killed, record(forbidden)),
	stops("granted", theShop, all(allKilled, record(forbidden)), set("brain", held)),
	goesDespite(theController, allKilled, recordOf(controllerUUID, forbidden)),

	stops("guards-read", theShop, killed, record(guardsUnread), record(configUnread), record(guardsUnread, dying),
		all(record(guardsUnread), breakOffers), all(record(guardsUnread), begun(shopUUID))),
	lifts("guards-read", theShop, all(killed, record(guardsUnread, dying)), breakOffers, begun(shopUUID), record(func(m *plan.RecordedModel) { m.Life = "dead" })),
	lifts("guards-read", theShop, all(killed, record(guardsUnread)), told),

	stops("not-blocked", theShop, killed, record(blocked)),
	goesDespite(theTwin, twinned, record(blocked, forbidden, guardsUnread, offersTo(blogUUID))),

	lifts("no-consumer", theShop, offering, breakOffers, all(blog, kill(blogUUID)), all(blog, recordOf(blogUUID, dying)), all(blogLeft, departed(blogUUID))),
	keepsDespite("no-consumer", theShop, offering, blog, blogLeft, departed(blogUUID), all(blogLeft, departed(blogUUID), moved(blogUUID)),
		all(blog, kill(blogUUID), set("blog", held)), all(blog, intend(blogUUID, rules.Surplus))),
	stops("no-consumer", theShop, all(offering, breakOffers, approved), record(offersTo(controllerUUID))),
	// What waits keeps the model whose offer it consumes, and that one's controller.
	stops("no-consumer", theShop, all(expired, record(offersTo(blogUUID)), blog, intend(blogUUID, plan.ReasonExpired), grace, begun(shopUUID), begun(blogUUID)),
		func(s *scene) { delete(s.Progress, blogUUID) }),
	stops("no-consumer", onModel(blogUUID), all(allKilled, blog, kill(blogUUID), recordOf(blogUUID, offersTo(controllerUUID))), record(blocked)),

	goesDespite(theController, allKilled, all(partialList, lab(func(c *plan.Controller) { c.Superuser = true }))),
	stops("no-model-stays", theController, allExpired, partialList, all(partialList, lab(func(c *plan.Controller) { c.Superuser = true }))),
	stops("no-model-stays", theController, allKilled, partialList, blog, blogLeft, record(blocked)),
	goesDespite(theController, allKilled, all(blogLeft, departed(blogUUID)), set("server", protected)),
	stops("no-model-stays", theController, allExpired, all(add(cloud.Volume, "left", of(blogUUID)), departed(blogUUID)), record(blocked), intend(shopUUID, rules.Surplus),
		all(grace, begun(controllerUUID)), set("server", func(r *cloud.Resource) { r.Manager = "heat" })),
	stops("no-model-stays", onResource("brain"), allExpired, set("server", func(r *cloud.Resource) { r.Manager = "heat" })),
	// A controller that is kept late undoes no verdict on a resource.
	keepsDespite("not-shown-as-kept", thePort, all(expired, port, shown("port", plan.ReasonInUse)),
		all(controller, intend(controllerUUID, plan.ReasonExpired), killController)),
	// To delete a controller that nothing names clears no model of a silent one.
	keepsDespite("cleared", theShop, all(shop, withLab, silent, killShop, killController),
		all(brain, set("brain", func(r *cloud.Resource) { delete(r.Tags, rules.TagController) }), begun(controllerUUID))),
	stops("no-consumer", theServer, all(allExpired, blog, intend(blogUUID, plan.ReasonExpired), record(offersTo(controllerUUID))),
		set("blog", func(r *cloud.Resource) { r.Manager = "heat" })),
	stops("no-model-stays", theController, all(allExpired, port), shown("port", plan.ReasonInUse)),
	goesDespite(theController, allExpired, set("server", deleting, func(r *cloud.Resource) { r.Manager = "heat" })),
	goesDespite(theShop, all(expired, blog), set("blog", protected)),
}
