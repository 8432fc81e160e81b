package rules

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	heirUUID = "5b0d7e21-44c8-4f1a-8d36-0a9e6c7f1b53"
	// twinUUID has the digits of shopUUID at both ends, so their short names collide.
	twinUUID = "3f6a9c00-0000-4000-8000-000000a4b2d6"
	aDay     = 24 * time.Hour
)

var nicknames = map[string]string{shopUUID: "shop", heirUUID: "heir", twinUUID: "twin", "": "placeholder"}

// step builds or changes a scene.
type step func(*plan.Input)

func both(steps ...step) step {
	return func(in *plan.Input) {
		for _, s := range steps {
			s(in)
		}
	}
}

// factsOf indexes one OpenStack region for a kill, unless a step says otherwise.
func factsOf(steps ...step) *Facts {
	in := plan.Input{Purpose: plan.Kill, Now: now, Gone: map[plan.Key]bool{}}
	both(inRegion("one"), onCloud("openstack"), both(steps...))(&in)
	return Index(in)
}

// outcomes holds, by name, what is to be read from a scene after one more step.
type outcomes map[string]struct {
	want string
	when step
}

var asItIs = both()

func expect(t *testing.T, reading func(*Facts) string, scene step, rows outcomes) {
	t.Helper()
	for name, row := range rows {
		if got := reading(factsOf(scene, row.when)); got != row.want {
			t.Errorf("%s: got %q, want %q", name, got, row.want)
		}
	}
}

func byID(f *Facts, id string) *Resource {
	return f.Resources[slices.IndexFunc(f.Resources, func(r *Resource) bool { return r.ID == id })]
}

// phrase collects the words that apply.
type phrase []string

func (p *phrase) say(applies bool, words ...string) {
	if applies {
		*p = append(*p, words...)
	}
}

func (p phrase) String() string { return strings.Join(p, " ") }

// whose reads a resource's ownership, as in "shop instance via server". It is empty for a stranger's.
func whose(id string) func(*Facts) string {
	return func(f *Facts) string {
		r := byID(f, id)
		var p phrase
		if r.Owner != nil {
			p.say(true, nicknames[r.Owner.UUID], string(r.Evidence))
		}
		if r.Formerly != nil {
			p.say(true, "ex-"+nicknames[r.Formerly.UUID])
		}
		p.say(r.Via.ID != "", "via", r.Via.ID)
		p.say(r.Disowned, "disowned")
		p.say(r.Shared, "shared")
		p.say(r.Doubt != "", "doubt")
		made := cmp.Or(r.Made, &Made{})
		p.say(made.Unexplained, "unexplained")
		p.say(made.Likely, "likely")
		p.say(made.Also != "", "also", string(made.Also))
		return p.String()
	}
}

func lastView(in *plan.Input) *plan.View { return &in.Views[len(in.Views)-1] }

func onCloud(name string) step { return func(in *plan.Input) { lastView(in).Scope.Cloud = name } }

// inRegion starts a region, in which the later steps work.
func inRegion(name string) step {
	return func(in *plan.Input) {
		view := plan.View{Inventory: cloud.Inventory{Scope: cloud.Scope{Region: name}, Unread: map[cloud.Kind]error{}}}
		if len(in.Views) > 0 {
			view.Scope.Cloud = in.Views[0].Scope.Cloud
		}
		in.Views = append(in.Views, view)
	}
}

func unlistable(kind cloud.Kind) step {
	return func(in *plan.Input) { lastView(in).Unread[kind] = errors.New("503") }
}

func purpose(p plan.Purpose) step { return func(in *plan.Input) { in.Purpose = p } }

type trait func(*cloud.Resource)

func put(kind cloud.Kind, id string, traits ...trait) step {
	return func(in *plan.Input) {
		r := cloud.Resource{Kind: kind, ID: id, Tags: map[string]string{}, Created: now.Add(-3 * aDay), State: cloud.Ready, Lock: cloud.Unlocked}
		lastView(in).Resources = append(lastView(in).Resources, r)
		alter(id, traits...)(in)
	}
}

func inScene(in *plan.Input, id string) *cloud.Resource {
	resources := lastView(in).Resources
	return &resources[slices.IndexFunc(resources, func(r cloud.Resource) bool { return r.ID == id })]
}

func alter(id string, traits ...trait) step {
	return func(in *plan.Input) {
		for _, adjust := range traits {
			adjust(inScene(in, id))
		}
	}
}

func drop(ids ...string) step {
	return func(in *plan.Input) {
		lastView(in).Resources = slices.DeleteFunc(lastView(in).Resources, func(r cloud.Resource) bool { return slices.Contains(ids, r.ID) })
	}
}

// confirmedGone is the cloud's word on an instance.
func confirmedGone(id string) step {
	return func(in *plan.Input) {
		in.Gone[lastView(in).Place().Key(cloud.Ref{Kind: cloud.Instance, ID: id})] = true
	}
}

func tagged(key, value string) trait { return func(r *cloud.Resource) { r.Tags[key] = value } }
func lacking(key string) trait       { return func(r *cloud.Resource) { delete(r.Tags, key) } }
func of(uuid string) trait           { return tagged(TagModel, uuid) }
func called(name string) trait       { return func(r *cloud.Resource) { r.Name = expand(name) } }
func described(text string) trait    { return func(r *cloud.Resource) { r.Description = text } }
func aged(d time.Duration) trait     { return func(r *cloud.Resource) { r.Created = now.Add(-d) } }
func being(s cloud.State) trait      { return func(r *cloud.Resource) { r.State = s } }
func serial(s string) trait          { return func(r *cloud.Resource) { r.Serial = s } }
func sharedWith(p ...string) trait   { return func(r *cloud.Resource) { r.SharedWith = p } }
func restored(r *cloud.Resource)     { r.CopySign = "it was restored" }
func managed(r *cloud.Resource)      { r.Manager = "a service" }
func untagged(r *cloud.Resource)     { clear(r.Tags) }
func unlinked(r *cloud.Resource)     { r.Links = nil }
func undated(r *cloud.Resource)      { r.Created = time.Time{} }

func linked(how cloud.LinkType, kind cloud.Kind, id string) trait {
	return func(r *cloud.Resource) {
		r.Links = append(r.Links, cloud.Link{Type: how, To: cloud.Ref{Kind: kind, ID: id}})
	}
}

func boundTo(id string) trait    { return linked(cloud.BoundTo, cloud.Instance, id) }
func attachedTo(id string) trait { return linked(cloud.AttachedTo, cloud.Instance, id) }
func diesWith(id string) trait   { return linked(cloud.DiesWith, cloud.Instance, id) }

var (
	shopServer = put(cloud.Instance, "server", of(shopUUID), called(serverName))
	heirServer = put(cloud.Instance, "heirs", of(heirUUID), called("juju-7f1b53-heir-0"))
)

type entry func(*plan.RecordedModel)

// listing is a controller's whole answer on a model.
func listing(uuid string, entries ...entry) step {
	return func(in *plan.Input) {
		m := plan.RecordedModel{UUID: uuid, Name: nicknames[uuid], ControllerUUID: labUUID, Life: "alive", HasMachines: true, HasStorage: true, Tags: map[string]string{}}
		for _, adjust := range entries {
			adjust(&m)
		}
		in.Record.Models = append(in.Record.Models, m)
	}
}

func hasMachine(instance string) entry {
	return func(m *plan.RecordedModel) {
		m.Machines = append(m.Machines, plan.Machine{ID: "0", Type: plan.CloudMachine, InstanceID: instance})
	}
}

func hasVolume(id string) entry {
	return func(m *plan.RecordedModel) { m.Volumes = append(m.Volumes, plan.RecordedVolume{ProviderID: id}) }
}

func inProjectTwo(m *plan.RecordedModel) { m.Project = "two" }
func onController(uuid string) entry     { return func(m *plan.RecordedModel) { m.ControllerUUID = uuid } }
func fromFile(m *plan.RecordedModel)     { m.Source = "status.json" }
func isDying(m *plan.RecordedModel)      { m.Life = "dying" }

// The places in which an earlier plan or run may have an item.
func inJournal(in *plan.Input) *[]plan.Item   { return &in.Memory.Items }
func asTentative(in *plan.Input) *[]plan.Item { return &in.Memory.Tentative }
func asGone(in *plan.Input) *[]plan.Item      { return &in.Memory.Gone }

func inPlan(in *plan.Input) *[]plan.Item {
	in.Earlier = cmp.Or(in.Earlier, &plan.Document{})
	return &in.Earlier.Resources
}

type note func(*plan.Item)

// had remembers a resource, as it is now, as one of shop's that was to be deleted.
func had(where func(*plan.Input) *[]plan.Item, id string, word plan.Evidence, notes ...note) step {
	return func(in *plan.Input) {
		r := inScene(in, id)
		item := plan.Item{Kind: r.Kind, ID: id, Name: r.Name, Serial: r.Serial, Created: r.Created, Place: lastView(in).Place(),
			ModelUUID: shopUUID, Action: plan.Delete, Evidence: word}
		if len(r.Links) > 0 && links[r.Links[0].Type].inherits != "" {
			item.Via = r.Links[0].To
		}
		for _, adjust := range notes {
			adjust(&item)
		}
		*where(in) = append(*where(in), item)
	}
}

func asHeirs(item *plan.Item)         { item.ModelUUID = heirUUID }
func asKept(item *plan.Item)          { item.Action = plan.Keep }
func because(reason plan.Reason) note { return func(item *plan.Item) { item.Reason = reason } }

// begunBefore is the journal of a run that began a day ago.
func begunBefore(m plan.Model) step {
	return func(in *plan.Input) {
		in.Memory.Models = append(in.Memory.Models, plan.RememberedModel{Model: m, Began: now.Add(-aDay), At: now.Add(-aDay)})
	}
}

func planHas(m plan.Model) step {
	return func(in *plan.Input) {
		inPlan(in)
		in.Earlier.Models = append(in.Earlier.Models, m)
	}
}

func underway(in *plan.Input) { in.Underway = true }
