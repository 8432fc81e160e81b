package planner

import (
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func version(v string) edit { return lab(func(c *plan.Controller) { c.Version = v }) }

func onEC2(in *plan.Input) { in.Views[0].Scope.Cloud, in.Record.Models[0].Provider = "ec2", "ec2" }

func TestJujusTeardownReachesFurtherThanItsMarks(t *testing.T) {
	const destroy = "destroy-model shop"
	live := all(liveShop, killShop, version("3.6.1"))
	ec2 := all(live, onEC2, set("group", named("juju-"+shopUUID)), add(cloud.SecurityGroup, "mine"), set("server", link(cloud.MemberOf, cloud.SecurityGroup, "mine")))
	member := all(ec2, add(cloud.Instance, "guest", link(cloud.MemberOf, cloud.SecurityGroup, "group")))
	byInterface := all(ec2, add(cloud.Instance, "guest"),
		add(cloud.Port, "eni", link(cloud.AttachedTo, cloud.Instance, "guest"), link(cloud.MemberOf, cloud.SecurityGroup, "group")))
	namesake := all(live, add(cloud.SecurityGroup, "copy", named(shopGroupName+"-backup")))
	changeStops(t, map[string]contrast{
		"2.9 terminates a member":            {destroy, member, version("2.9.52")},
		"and one that is in by an interface": {destroy, byInterface, version("2.9.52")},
		"an unknown version is old":          {destroy, all(member, version("3.0.0")), version("")},
		"only the model's own group counts":  {destroy, all(member, version("2.9.52"), set("group", named("juju-"+shopUUID+"-0"))), set("group", named("juju-"+shopUUID))},
		"3.5 deletes a group by its name":    {destroy, namesake, version("3.5.7")},
		"and so does 2.9":                    {destroy, all(namesake, version("4.0.0")), version("2.9.52")},
		"but not on EC2":                     {destroy, all(namesake, version("2.9.52"), onEC2), func(in *plan.Input) { in.Views[0].Scope.Cloud = "openstack" }},
	})
}

func TestAGapInTheRecordVoidsNothingThatWasRead(t *testing.T) {
	const destroy = "destroy-model shop"
	noStorage := record(func(m *plan.RecordedModel) { m.HasStorage, m.Volumes, m.Gaps = false, nil, []string{"storage failed"} })
	stalled := all(liveShop, killShop, record(dying), noStorage, add(cloud.Instance, "bare"), record(machine("1", plan.CloudMachine, "bare")),
		add(cloud.Instance, "bastion", protected), add(cloud.Volume, "old", released, named("juju-0f0f0f-mall-volume-0")))
	changeStops(t, map[string]contrast{
		"its machines still count":     {"delete bare", stalled, record(troubled)},
		"a released volume is its own": {destroy, stalled, set("old", named("juju-a4b2d6-shop-volume-0"))},
	})
	changeCauses(t, map[string]contrast{
		"unread offers are no consumer": {"refuse unread", stalled, record(func(m *plan.RecordedModel) { m.HasGuards = false })},
	})
}

func TestAMissingGrantIsNamedBeforeAnyChange(t *testing.T) {
	const grant = "run juju grant"
	cannotRemove := record(func(m *plan.RecordedModel) { m.CannotRemove = grant })
	doc := build(all(liveShop, killShop, record(func(m *plan.RecordedModel) { m.CannotDestroy, m.HasGuards = grant, false })))
	if doc.ExitCode(false) != plan.ExitRefused || doc.HasWork() || !strings.Contains(doc.Refusals[0].Detail, grant) {
		t.Errorf("a kill: %+v", doc)
	}
	doc = build(all(liveShop, include(plan.Include{Ghosts: true}), record(machine("1", plan.CloudMachine, "lost")), cannotRemove))
	if doc.ExitCode(false) != plan.ExitRefused || doc.HasWork() || !strings.Contains(doc.Refusals[0].Detail, grant) || !strings.Contains(doc.Findings[0].Detail, grant) {
		t.Errorf("a ghost: %+v", doc)
	}
	consumer := all(liveShop, killShop, record(func(m *plan.RecordedModel) { m.Consumed = []string{"db"} }))
	changeStops(t, map[string]contrast{"a consumed offer": {"remove-consumed shop", consumer, cannotRemove}})
	changeCauses(t, map[string]contrast{"a consumed offer": {"warn", consumer, cannotRemove}})
}

func TestAModelThatIsDyingForAnUnknownTimeIsLeftToAPerson(t *testing.T) {
	doc := build(all(liveShop, include(plan.Include{Stuck: true}), record(func(m *plan.RecordedModel) { m.Life = "dying" })))
	if doc.HasWork() || doc.Models[0].Next != "reaper kill shop --wait" || len(doc.Findings) != 1 || !strings.Contains(doc.Findings[0].Detail, "unknown time") {
		t.Errorf("%+v", doc)
	}
}

func TestWhatJujuIsRemovingIsNoDrift(t *testing.T) {
	justDying := record(func(m *plan.RecordedModel) { m.Life, m.Since = "dying", now })
	leaving := record(func(m *plan.RecordedModel) { m.Machines[0].Dying = true })
	group := all(liveShop, add(cloud.SecurityGroup, "own", named(shopGroupName+"-5")), shopMachine("extra", "5"), set("extra", link(cloud.MemberOf, cloud.SecurityGroup, "own")))
	changeStops(t, map[string]contrast{
		"a dying model's volume":    {"find unrecorded loose", all(liveShop, add(cloud.Volume, "loose", of(shopUUID))), justDying},
		"a dying model's server":    {"find unhealthy server", all(liveShop, set("server", state(cloud.Down))), justDying},
		"a dying machine":           {"find ghost server", all(liveShop, remove("server")), leaving},
		"a dying machine's twin":    {"find duplicate twin", all(liveShop, shopMachine("twin", "0")), leaving},
		"a removed machine's group": {"find unrecorded own", group, set("extra", state(cloud.Deleting))},
	})
}

func TestAGhostGoesWithItsOwnGroup(t *testing.T) {
	ghost := all(liveShop, include(plan.Include{Ghosts: true}), record(machine("1", plan.CloudMachine, "lost")), add(cloud.SecurityGroup, "own", named(shopGroupName+"-1")))
	since := func(d time.Duration) edit {
		return record(func(m *plan.RecordedModel) { m.Machines[1].Agent, m.Machines[1].Since = "pending", now.Add(-d) })
	}
	removed := all(ghost, journalled, record(func(m *plan.RecordedModel) { m.Machines = m.Machines[:1] }))
	changeStops(t, map[string]contrast{
		"its agent may yet start":     {"remove-ghost shop", all(ghost, since(2*time.Hour)), since(time.Hour)},
		"the ghost stays":             {"delete own", ghost, since(time.Minute)},
		"ghosts are not included":     {"delete own", ghost, include(plan.Include{})},
		"it is another machine's":     {"delete own", ghost, set("own", named(shopGroupName+"-0"))},
		"it is the model's":           {"delete own", ghost, set("own", named(shopGroupName+"-global"))},
		"something uses it":           {"delete own", ghost, add(cloud.Port, "vip", link(cloud.MemberOf, cloud.SecurityGroup, "own"))},
		"the removal was not sent":    {"delete own", removed, onlyPlanned},
		"the machine is in use again": {"delete own", removed, all(shopMachine("lost", "1"), record(machine("1", plan.CloudMachine, "lost")))},
	})
	if finding := build(all(ghost, include(plan.Include{}), since(time.Minute))).Findings[0]; finding.Command != "" || !strings.Contains(finding.Detail, "--older-than") {
		t.Errorf("a young ghost: %+v", finding)
	}
}

func TestNoKillIsSuggestedWhileTheControllerIsDown(t *testing.T) {
	for answered, want := range map[bool]string{true: "reaper kill " + shopUUID + " --wait", false: ""} {
		doc := build(all(shop, withLab, lab(func(c *plan.Controller) { c.Answered, c.Complete = answered, false })))
		if doc.Models[0].Next != want || len(doc.Errors)+len(doc.Warnings) != 1 {
			t.Errorf("answered %t: %+v", answered, doc)
		}
	}
}

func TestOldGroupNamesAreNoMigration(t *testing.T) {
	migrated := all(liveShop, shopMachine("twin", "0"), set("group", named("juju-"+otherLabUUID+"-"+shopUUID)))
	changeStops(t, map[string]contrast{
		"a tag disagrees":  {"delete twin", migrated, set("group", of(shopUUID), tag(tagController, otherLabUUID))},
		"it is not listed": {"delete server", goneShop, set("group", named("juju-"+otherLabUUID+"-"+shopUUID))},
	})
}

func TestASavedStatusWarnsOfAnOfferInUse(t *testing.T) {
	saved := all(shop, killShop, listed(shopUUID, "shop", func(m *plan.RecordedModel) { m.Source, m.Offers = "status.json", []plan.Offer{{Name: "db"}} }))
	changeCauses(t, map[string]contrast{"connected": {"warn", saved, record(func(m *plan.RecordedModel) { m.Offers[0].Connected = 1 })}})
}

func TestStorageThatJujuWouldNotReleaseHasAWayOn(t *testing.T) {
	for want, attached := range map[string][]string{"juju detach-storage -m lab:admin/shop --force data/0,": {"data/0"}, "juju destroy-model lab:admin/shop": nil} {
		doc := build(all(liveShop, killShop, keepStorage, record(func(m *plan.RecordedModel) {
			m.ControllerName, m.IgnoresRelease, m.AttachedStorage = "lab", true, attached
		})))
		if m := doc.Models[0]; !m.Left || len(m.Steps) > 0 || !strings.Contains(m.Detail, want) {
			t.Errorf("want %q: %+v", want, m)
		}
	}
}
