package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

const (
	heirUUID                                             = "5b0d7e21-44c8-4f1a-8d36-0a9e6c7f1b53"
	otherLabUUID                                         = "11111111-2222-4333-8444-555555555555"
	tagModel, tagController, tagMachine, tagIsController = rules.TagModel, rules.TagController, rules.TagMachine, rules.TagIsController
	longAgo                                              = -72 * time.Hour
	shopGroupName                                        = "juju-" + labUUID + "-" + shopUUID
)

// edit builds or changes an Input.
type edit func(*Input)

func all(edits ...edit) edit {
	return func(in *Input) {
		for _, e := range edits {
			e(in)
		}
	}
}

// build judges one OpenStack project, as a sweep unless an edit says otherwise.
func build(e edit) *Document {
	in := Input{Purpose: Sweep, Now: now, Policy: Policy{OlderThan: time.Hour}, Views: []View{newRegion("RegionOne")}}
	e(&in)
	return Build(in)
}

func newRegion(name string) View {
	return View{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: "openstack", Account: "project", Region: name}, Unread: map[cloud.Kind]error{}}}
}

// effects lists what a document does and says: "delete ID", "STEP ARG",
// "refuse REASON", "find KIND ID", "left ID", "show ID", "error", "warn" and "doubt".
func effects(doc *Document) []string {
	var found []string
	for _, item := range doc.Resources {
		if item.Action == Delete {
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
	return func(in *Input) {
		in.Views[0].Resources = append(in.Views[0].Resources, cloud.Resource{Kind: kind, ID: id, Tags: map[string]string{}, State: cloud.Ready, Lock: cloud.Unlocked, Created: now.Add(longAgo)})
		set(id, traits...)(in)
	}
}

func set(id string, traits ...trait) edit {
	return func(in *Input) {
		resources := in.Views[0].Resources
		r := &resources[slices.IndexFunc(resources, func(r cloud.Resource) bool { return r.ID == id })]
		for _, adjust := range traits {
			adjust(r)
		}
	}
}

func remove(ids ...string) edit {
	return func(in *Input) {
		in.Views[0].Resources = slices.DeleteFunc(in.Views[0].Resources, func(r cloud.Resource) bool { return slices.Contains(ids, r.ID) })
	}
}

func unread(kind cloud.Kind) edit {
	return func(in *Input) { in.Views[0].Unread[kind] = errors.New("503") }
}

func tag(key, value string) trait { return func(r *cloud.Resource) { r.Tags[key] = value } }
func named(name string) trait     { return func(r *cloud.Resource) { r.Name = name } }
func state(s cloud.State) trait   { return func(r *cloud.Resource) { r.State = s } }
func protected(r *cloud.Resource) { r.Tags["reaper-keep"] = "true" }
func released(r *cloud.Resource)  { maps.Copy(r.Tags, ReleaseTags()) }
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

func policy(change func(*Policy)) edit  { return func(in *Input) { change(&in.Policy) } }
func include(kinds Include) edit        { return policy(func(p *Policy) { p.Include = kinds }) }
func pinned(in *Input)                  { in.Policy.Account = "project" }
func keepStorage(in *Input)             { in.Policy.KeepStorage = true }
func killController(in *Input)          { in.Policy.KillController = true }
func underway(in *Input)                { in.Underway, in.Shrink = true, false }
func lab(change func(*Controller)) edit { return func(in *Input) { change(&in.Record.Controllers[0]) } }
func departed(in *Input)                { in.Record.Departed = append(in.Record.Departed, shopUUID) }
func record(change func(*RecordedModel)) edit {
	return func(in *Input) { change(&in.Record.Models[0]) }
}

func kill(refs ...ModelRef) edit {
	return func(in *Input) { in.Purpose, in.Selection = Kill, Selection{Models: refs} }
}

var killShop, killShopByName = kill(ModelRef{UUID: shopUUID}), kill(ModelRef{Name: "shop"})

func withLab(in *Input) {
	in.Record.Controllers = append(in.Record.Controllers, Controller{Name: "lab", UUID: labUUID, User: "admin", Answered: true, Complete: true})
}

func listed(uuid, name string, changes ...func(*RecordedModel)) edit {
	return func(in *Input) {
		m := RecordedModel{UUID: uuid, Name: name, Owner: "admin", ControllerUUID: labUUID, Provider: "openstack", Region: "RegionOne",
			Life: "alive", HasMachines: true, HasStorage: true, HasGuards: true, Tags: map[string]string{}}
		for _, change := range changes {
			change(&m)
		}
		in.Record.Models = append(in.Record.Models, m)
	}
}

func machine(id string, kind MachineType, instance string) func(*RecordedModel) {
	return func(m *RecordedModel) {
		m.Machines = append(m.Machines, Machine{ID: id, Type: kind, InstanceID: instance, Agent: "started"})
	}
}

func storage(volume string) func(*RecordedModel) {
	return func(m *RecordedModel) { m.Volumes = append(m.Volumes, RecordedVolume{ProviderID: volume}) }
}

func dying(m *RecordedModel)    { m.Life, m.Since = "dying", now.Add(longAgo) }
func troubled(m *RecordedModel) { m.Problems = []string{"status-error"} }

var (
	liveShop = all(shop, withLab, listed(shopUUID, "shop", machine("0", CloudMachine, "server"), storage("data")))
	goneShop = all(shop, withLab, departed)
)

// approved makes the plan so far the one to follow, as a prompt or a saved plan does.
func approved(in *Input) { in.Earlier, in.Shrink = Build(*in), true }

// journalled remembers the plan so far, as a run that was cut short does.
func journalled(in *Input) {
	doc := Build(*in)
	in.Memory.Items = doc.Resources
	for _, m := range doc.Models {
		if m.Action == Delete {
			in.Memory.Models = append(in.Memory.Models, RememberedModel{Model: m, Tags: in.Selection.Tags, Began: now.Add(-time.Hour), At: now.Add(-time.Hour)})
		}
	}
}
