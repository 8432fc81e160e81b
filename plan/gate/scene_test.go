package gate_test

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/plan/rules"
)

const (
	shopUUID = "3f2a9c1e-7b4d-4e8a-9c6f-1d2e3a4b5c6d"
	blogUUID = "5b0d7e21-44c8-4f1a-8d36-0a9e6c7f1b53"
	labUUID  = "c0ffee00-1111-4222-8333-444455556666"
)

var start = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// world is a cloud and a controller as they are now. Once there is a gate, that knows only what it is told.
type world struct {
	plan.Input
	gate *gate.Gate
	// keys has all that ever was, by id.
	keys  map[string]plan.Key
	since time.Time
}

type event func(*world)

func all(events ...event) event {
	return func(w *world) {
		for _, e := range events {
			e(w)
		}
	}
}

// run starts from a sweep of one empty OpenStack project.
func run(events ...event) *world {
	w := &world{keys: map[string]plan.Key{}, Input: plan.Input{Purpose: plan.Sweep, Now: start, Policy: plan.Policy{OlderThan: time.Hour},
		Progress: map[string]plan.Progress{}, Gone: map[plan.Key]bool{}}}
	all(region("RegionOne"), all(events...))(w)
	return w
}

// request is one for the shop. Its subject is an id, or for Juju the step's argument.
type request struct {
	op      plan.Op
	subject string
	model   string
}

func deleteOf(id string) request { return request{op: plan.OpDelete, subject: id} }

func (w *world) check(r request) gate.Verdict {
	full := gate.Request{Op: r.op, Model: cmp.Or(r.model, shopUUID), Subject: w.keys[r.subject], Since: w.since,
		Tags: map[string]string{plan.TagClaim: rules.ClaimValue("me", w.Now)}}
	if full.Subject == (plan.Key{}) {
		full.Arg = r.subject
	}
	return w.gate.Check(full, w.Now, w.Now)
}

// The answers other than the name of a rule or a reason.
const allowed, readResource, readRegion, readRecord = "(allowed)", "(resource)", "(region)", "(record)"

func answer(v gate.Verdict) string {
	if v.Allowed {
		return allowed
	}
	reads := map[rules.Source]string{rules.TheResource: readResource, rules.TheRegion: readRegion, rules.TheRecord: readRecord}
	if v.Rule == "gate" || v.Rule == "own-tags" {
		return string(v.Reason) // which tells their refusals apart
	}
	return cmp.Or(v.Rule, string(v.Reason), reads[v.Unread])
}

// turns checks that each event alone turns one answer into another. The gate is
// asked before the event too, so that it has a decision which it must not go on using.
func turns(t *testing.T, before, after string, r request, scene event, events ...event) {
	t.Helper()
	for i, e := range events {
		w := run(scene)
		if v := w.check(r); answer(v) != before {
			t.Errorf("before the event: got %s (%s), want %s", answer(v), v.Detail, before)
			return
		}
		e(w)
		if v := w.check(r); answer(v) != after {
			t.Errorf("after event %d: got %s (%s), want %s", i+1, answer(v), v.Detail, after)
		}
	}
}

func answers(t *testing.T, want string, scene event, requests ...request) {
	t.Helper()
	w := run(scene)
	for _, r := range requests {
		if v := w.check(r); answer(v) != want {
			t.Errorf("%s %s: got %s (%s), want %s", r.op, r.subject, answer(v), v.Detail, want)
		}
	}
}

// What happens in the cloud and in Juju. A resource is added to the region that was added last.

func region(name string) event {
	return func(w *world) {
		w.Views = append(w.Views, plan.View{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: "openstack", Account: "project", Region: name}}})
	}
}

func (w *world) view() *plan.View { return &w.Views[len(w.Views)-1] }

func onEC2(w *world) { w.view().Scope.Cloud = "ec2" }

func unread(kind cloud.Kind) event {
	return func(w *world) { w.view().Unread = map[cloud.Kind]error{kind: errors.New("503")} }
}

type trait func(*cloud.Resource)

func add(kind cloud.Kind, id string, traits ...trait) event {
	return func(w *world) {
		r := cloud.Resource{Kind: kind, ID: id, Tags: map[string]string{}, Created: start.Add(-72 * time.Hour), State: cloud.Ready, Lock: cloud.Unlocked}
		w.view().Resources = append(slices.Clip(w.view().Resources), r)
		w.keys[id] = w.view().Place().Key(r.Ref())
		set(id, traits...)(w)
	}
}

// resource returns one that the gate has no share in.
func (w *world) resource(id string) *cloud.Resource {
	for v := range w.Views {
		view := &w.Views[v]
		if i := slices.IndexFunc(view.Resources, func(r cloud.Resource) bool { return r.ID == id }); i >= 0 {
			view.Resources = slices.Clone(view.Resources)
			view.Resources[i].Tags = maps.Clone(view.Resources[i].Tags)
			return &view.Resources[i]
		}
	}
	panic("the scene has no " + id)
}

func set(id string, traits ...trait) event {
	return func(w *world) {
		for _, adjust := range traits {
			adjust(w.resource(id))
		}
	}
}

func remove(ids ...string) event {
	return func(w *world) {
		for i := range w.Views {
			w.Views[i].Resources = slices.DeleteFunc(slices.Clone(w.Views[i].Resources), func(r cloud.Resource) bool { return slices.Contains(ids, r.ID) })
		}
	}
}

func tag(key, value string) trait { return func(r *cloud.Resource) { r.Tags[key] = value } }
func named(name string) trait     { return func(r *cloud.Resource) { r.Name = name } }
func serial(s string) trait       { return func(r *cloud.Resource) { r.Serial = s } }
func lock(l cloud.Lock) trait     { return func(r *cloud.Resource) { r.Lock = l } }
func whole(is bool) trait         { return func(r *cloud.Resource) { r.Contents.Whole = is } }
func untagged(r *cloud.Resource)  { clear(r.Tags) }
func unlinked(r *cloud.Resource)  { r.Links = nil }
func young(r *cloud.Resource)     { r.Created = start }

func of(uuid string) trait {
	return func(r *cloud.Resource) { r.Tags[rules.TagModel], r.Tags[rules.TagController] = uuid, labUUID }
}

func link(how cloud.LinkType, kind cloud.Kind, id string) trait {
	return func(r *cloud.Resource) {
		r.Links = append(slices.Clip(r.Links), cloud.Link{Type: how, To: cloud.Ref{Kind: kind, ID: id}})
	}
}

var protected, held = tag("reaper-keep", "true"), tag(plan.TagHold, "until=forever")

func withLab(w *world) {
	w.Record = plan.Record{Controllers: []plan.Controller{{Name: "lab", UUID: labUUID, Version: "3.6.9", Answered: true, Complete: true}}}
}

func silentLab(w *world) {
	w.Record = plan.Record{Controllers: []plan.Controller{{Name: "lab", UUID: labUUID, Silent: true}}}
}

func listed(uuid, name string, changes ...func(*plan.RecordedModel)) event {
	return func(w *world) {
		m := plan.RecordedModel{UUID: uuid, Name: name, ControllerUUID: labUUID, Provider: "openstack", Region: "RegionOne", Life: "alive",
			HasMachines: true, HasStorage: true, HasGuards: true, Tags: map[string]string{}}
		for _, change := range changes {
			change(&m)
		}
		w.Record.Models = append(slices.DeleteFunc(slices.Clone(w.Record.Models), func(m plan.RecordedModel) bool { return m.UUID == uuid }), m)
	}
}

func after(d time.Duration) event { return func(w *world) { w.Now = w.Now.Add(d) } }

// somethingHappened dates what the next reads must follow.
func somethingHappened(w *world) {
	w.Now = w.Now.Add(time.Second)
	w.since = w.Now
}

// The command, and what the gate is told.

func policy(change func(*plan.Policy)) event { return func(w *world) { change(&w.Policy) } }

func kill(uuid string) event {
	return func(w *world) {
		w.Purpose = plan.Kill
		w.Selection.Models = append(w.Selection.Models, plan.ModelRef{UUID: uuid})
	}
}

func approve(w *world) {
	in := w.Input
	in.Views = slices.Clone(in.Views)
	w.gate = gate.New(planner.Build(in), in, w.Now, w.Now)
}

func relist(w *world) {
	for _, view := range w.Views {
		w.gate.NoteListing(view, w.Now)
	}
}

func relistFirst(w *world) { w.gate.NoteListing(w.Views[0], w.Now) }
func reask(w *world)       { w.gate.NoteRecord(w.Record, w.Now) }

func reread(id string) event {
	return func(w *world) { w.gate.NoteRead(w.keys[id], *w.resource(id), w.Now) }
}

func gone(id string) event     { return func(w *world) { w.gate.NoteGone(w.keys[id]) } }
func sent(id string) event     { return func(w *world) { w.gate.NoteSent(w.keys[id]) } }
func accepted(id string) event { return func(w *world) { w.gate.NoteAccepted(w.keys[id]) } }

// noted records the links that a delete would erase, as is done before it is sent.
var serversLinksNoted event = func(w *world) { w.gate.NoteLinks(w.check(deleteOf("server")).Erases, false) }

var (
	server  = add(cloud.Instance, "server", of(shopUUID), tag(rules.TagMachine, "shop-machine-0"))
	data    = add(cloud.Volume, "data", of(shopUUID))
	group   = add(cloud.SecurityGroup, "group", named("juju-"+labUUID+"-"+shopUUID))
	port    = add(cloud.Port, "port", link(cloud.BoundTo, cloud.Instance, "server"))
	shop    = all(server, data, group, withLab)
	live    = all(shop, listed(shopUUID, "shop"))
	killed  = all(live, kill(shopUUID))
	orphan  = all(shop, func(w *world) { w.Record.Departed = []string{shopUUID} })
	ttl     = policy(func(p *plan.Policy) { p.Account, p.TTL, p.Match = "project", 24*time.Hour, []string{"*"} })
	expired = all(live, ttl)

	// In these two the blog is the controller's own model.
	brain          = add(cloud.Instance, "brain", of(blogUUID), tag(rules.TagIsController, "true"))
	withController = all(brain, listed(blogUUID, "controller", func(m *plan.RecordedModel) { m.IsController = true }), kill(blogUUID),
		policy(func(p *plan.Policy) { p.KillController = true }))

	keepStorage = policy(func(p *plan.Policy) { p.KeepStorage = true })
	balancer    = all(add(cloud.LoadBalancer, "balancer", named("openstack-integrator-1d2e3a4b5c6d-api"), whole(true)),
		policy(func(p *plan.Policy) { p.Include.LoadBalancers = true }))

	destroy = request{op: plan.OpDestroyModel}
)
