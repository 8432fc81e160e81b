package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

const (
	shopUUID                                             = "3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2d6"
	labUUID                                              = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
	heirUUID                                             = "5b0d7e21-44c8-4f1a-8d36-0a9e6c7f1b53"
	otherLabUUID                                         = "11111111-2222-4333-8444-555555555555"
	tagModel, tagController, tagMachine, tagIsController = rules.TagModel, rules.TagController, rules.TagMachine, rules.TagIsController
	longAgo                                              = -72 * time.Hour
	shopGroupName                                        = "juju-" + labUUID + "-" + shopUUID
)

func expand(name string) string {
	return strings.NewReplacer("<M>", shopUUID, "<C>", labUUID).Replace(name)
}

// edit builds or changes an Input.
type edit func(*plan.Input)

func all(edits ...edit) edit {
	return func(in *plan.Input) {
		for _, e := range edits {
			e(in)
		}
	}
}

// build judges one OpenStack project, as a sweep unless an edit says otherwise.
func build(e edit) *plan.Document {
	in := plan.Input{Purpose: plan.Sweep, Now: now, Policy: plan.Policy{OlderThan: time.Hour}, Views: []plan.View{newRegion("RegionOne")}}
	e(&in)
	return Build(in)
}

func newRegion(name string) plan.View {
	return plan.View{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: "openstack", Account: "project", Region: name}, Unread: map[cloud.Kind]error{}}}
}

// effects lists what a document does and says: "delete ID", "STEP ARG",
// "refuse REASON", "find KIND ID", "left ID", "show ID", "error", "warn" and "doubt".
func effects(doc *plan.Document) []string {
	var found []string
	for _, item := range doc.Resources {
		if item.Action == plan.Delete {
			found = append(found, "delete "+item.ID)
		}
		if found = append(found, "show "+item.ID); item.Left {
			found = append(found, "left "+item.ID)
		}
		for _, step := range item.Steps {
			found = append(found, fmt.Sprint(step.Op, " ", item.ID))
		}
	}
	for _, m := range doc.Models {
		for _, step := range m.Steps {
			found = append(found, fmt.Sprint(step.Op, " ", m.Name))
		}
	}
	for _, refusal := range doc.Refusals {
		found = append(found, fmt.Sprint("refuse ", refusal.Reason))
	}
	for _, finding := range doc.Findings {
		found = append(found, fmt.Sprint("find ", finding.Kind, " ", finding.Resource.ID))
	}
	found = append(found, slices.Repeat([]string{"error"}, len(doc.Errors))...)
	found = append(found, slices.Repeat([]string{"doubt"}, len(doc.Doubts))...)
	return append(found, slices.Repeat([]string{"warn"}, len(doc.Warnings))...)
}

// contrast is a scene, and the one change that decides an effect. Judging it
// both ways shows that nothing else in the scene decides.
type contrast struct {
	effect      string
	scene, when edit
}

func changeStops(t *testing.T, cases map[string]contrast)  { t.Helper(); judgeBothWays(t, cases, false) }
func changeCauses(t *testing.T, cases map[string]contrast) { t.Helper(); judgeBothWays(t, cases, true) }

func judgeBothWays(t *testing.T, cases map[string]contrast, wantAfter bool) {
	t.Helper()
	for name, c := range cases {
		before, after := effects(build(c.scene)), effects(build(all(c.scene, c.when)))
		if slices.Contains(before, c.effect) == wantAfter || slices.Contains(after, c.effect) != wantAfter {
			t.Errorf("%s: want %q only when changed is %t\nunchanged: %q\nchanged:   %q", name, c.effect, wantAfter, before, after)
		}
	}
}

// trait adjusts a resource.
type trait func(*cloud.Resource)

func add(kind cloud.Kind, id string, traits ...trait) edit {
	return func(in *plan.Input) {
		in.Views[0].Resources = append(in.Views[0].Resources, cloud.Resource{Kind: kind, ID: id, Tags: map[string]string{}, Created: now.Add(longAgo),
			State: cloud.Ready, Lock: cloud.Unlocked})
		set(id, traits...)(in)
	}
}

func set(id string, traits ...trait) edit {
	return func(in *plan.Input) {
		resources := in.Views[0].Resources
		r := &resources[slices.IndexFunc(resources, func(r cloud.Resource) bool { return r.ID == id })]
		for _, adjust := range traits {
			adjust(r)
		}
	}
}

func remove(ids ...string) edit {
	return func(in *plan.Input) {
		in.Views[0].Resources = slices.DeleteFunc(in.Views[0].Resources, func(r cloud.Resource) bool { return slices.Contains(ids, r.ID) })
	}
}

func unread(kind cloud.Kind) edit {
	return func(in *plan.Input) { in.Views[0].Unread[kind] = errors.New("503") }
}

func tag(key, value string) trait { return func(r *cloud.Resource) { r.Tags[key] = value } }
func named(name string) trait     { return func(r *cloud.Resource) { r.Name = name } }
func state(s cloud.State) trait   { return func(r *cloud.Resource) { r.State = s } }
func protected(r *cloud.Resource) { r.Tags["reaper-keep"] = "true" }
func released(r *cloud.Resource)  { maps.Copy(r.Tags, rules.ReleaseTags()) }
func untagged(r *cloud.Resource)  { clear(r.Tags) }
func unlinked(r *cloud.Resource)  { r.Links = nil }
func undated(r *cloud.Resource)   { r.Created = time.Time{} }
func young(r *cloud.Resource)     { r.Created = now.Add(-time.Minute) }

func of(uuid string) trait {
	return func(r *cloud.Resource) { r.Tags[tagModel], r.Tags[tagController] = uuid, labUUID }
}

func link(how cloud.LinkType, kind cloud.Kind, id string) trait {
	return func(r *cloud.Resource) {
		r.Links = append(r.Links, cloud.Link{Type: how, To: cloud.Ref{Kind: kind, ID: id}})
	}
}

func on(instance string) trait { return link(cloud.BoundTo, cloud.Instance, instance) }

func shopMachine(id, number string) edit {
	return add(cloud.Instance, id, of(shopUUID), tag(tagMachine, "shop-machine-"+number))
}

// shop is a model's resources: a server, its data volume and a group.
var shop = all(shopMachine("server", "0"), add(cloud.Volume, "data", of(shopUUID), link(cloud.AttachedTo, cloud.Instance, "server")),
	add(cloud.SecurityGroup, "group", named(shopGroupName)))

func policy(change func(*plan.Policy)) edit { return func(in *plan.Input) { change(&in.Policy) } }
func include(kinds plan.Include) edit       { return policy(func(p *plan.Policy) { p.Include = kinds }) }
func pinned(in *plan.Input)                 { in.Policy.Account = "project" }
func keepStorage(in *plan.Input)            { in.Policy.KeepStorage = true }
func killController(in *plan.Input)         { in.Policy.KillController = true }
func underway(in *plan.Input)               { in.Underway, in.Shrink = true, false }
func lab(change func(*plan.Controller)) edit {
	return func(in *plan.Input) { change(&in.Record.Controllers[0]) }
}
func departed(in *plan.Input) { in.Record.Departed = append(in.Record.Departed, shopUUID) }
func record(change func(*plan.RecordedModel)) edit {
	return func(in *plan.Input) { change(&in.Record.Models[0]) }
}

func kill(refs ...plan.ModelRef) edit {
	return func(in *plan.Input) { in.Purpose, in.Selection = plan.Kill, plan.Selection{Models: refs} }
}

var killShop, killShopByName = kill(plan.ModelRef{UUID: shopUUID}), kill(plan.ModelRef{Name: "shop"})

func withLab(in *plan.Input) {
	in.Record.Controllers = append(in.Record.Controllers, plan.Controller{Name: "lab", UUID: labUUID, User: "admin", Answered: true, Complete: true})
}

func listed(uuid, name string, changes ...func(*plan.RecordedModel)) edit {
	return func(in *plan.Input) {
		m := plan.RecordedModel{UUID: uuid, Name: name, Owner: "admin", ControllerUUID: labUUID, Provider: "openstack", Region: "RegionOne",
			Life: "alive", HasMachines: true, HasStorage: true, HasGuards: true, Tags: map[string]string{}}
		for _, change := range changes {
			change(&m)
		}
		in.Record.Models = append(in.Record.Models, m)
	}
}

func machine(id string, kind plan.MachineType, instance string) func(*plan.RecordedModel) {
	return func(m *plan.RecordedModel) {
		m.Machines = append(m.Machines, plan.Machine{ID: id, Type: kind, InstanceID: instance, Agent: "started"})
	}
}

func storage(volume string) func(*plan.RecordedModel) {
	return func(m *plan.RecordedModel) { m.Volumes = append(m.Volumes, plan.RecordedVolume{ProviderID: volume}) }
}

func dying(m *plan.RecordedModel)    { m.Life, m.Since = "dying", now.Add(longAgo) }
func troubled(m *plan.RecordedModel) { m.Problems = []string{"status-error"} }

var (
	liveShop = all(shop, withLab, listed(shopUUID, "shop", machine("0", plan.CloudMachine, "server"), storage("data")))
	goneShop = all(shop, withLab, departed)
)

// approved makes the plan so far the one to follow, as a prompt or a saved plan does.
func approved(in *plan.Input) { in.Earlier, in.Shrink = Build(*in), true }

// journalled remembers the plan so far, as a run that was cut short does.
func journalled(in *plan.Input) {
	doc := Build(*in)
	in.Memory.Items = doc.Resources
	for _, m := range doc.Models {
		if m.Action == plan.Delete {
			in.Memory.Models = append(in.Memory.Models, plan.RememberedModel{Model: m, Tags: in.Selection.Tags, Began: now.Add(-time.Hour), At: now.Add(-time.Hour)})
		}
	}
}
