package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

const (
	labUUID   = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
	otherUUID = "11111111-2222-4333-8444-555555555555"
	day       = 24 * time.Hour
)

// model puts resources in the cloud with the names and tags that Juju gives them.
type model struct {
	w                      *world
	name, uuid, controller string
	// age is how long ago its resources were made, on the simulator.
	age time.Duration
	// all is what has been added so far.
	all    []cloud.Ref
	record plan.RecordedModel
}

// model returns a model of controller "lab". A salt makes a namesake.
func (w *world) model(name string, salt ...string) *model {
	uuid := fixture.UUID(fmt.Sprint(name, salt))
	return &model{w: w, name: name, uuid: uuid, controller: labUUID, age: 3 * day,
		record: plan.RecordedModel{UUID: uuid, Name: name, Owner: "admin"}}
}

// option adjusts a resource before it is added.
type option func(*cloud.Resource)

func link(linkType cloud.LinkType, to cloud.Ref) option {
	return func(r *cloud.Resource) { r.Links = append(r.Links, cloud.Link{Type: linkType, To: to}) }
}

func tag(key, value string) option {
	return func(r *cloud.Resource) {
		r.Tags = maps.Collect(maps.All(r.Tags))
		r.Tags[key] = value
	}
}

func status(word string) option { return func(r *cloud.Resource) { r.Status = word } }
func named(name string) option  { return func(r *cloud.Resource) { r.Name = name } }
func aged(d time.Duration) option {
	return func(r *cloud.Resource) { r.Created = time.Now().Add(-d) }
}
func locked(r *cloud.Resource)   { r.Lock = cloud.Locked }
func untagged(r *cloud.Resource) { r.Tags = nil }
func released(r *cloud.Resource) {
	tag("juju-model-uuid", "")(r)
	tag("juju-controller-uuid", "")(r)
}

// add puts in a resource that Juju did not make.
func (w *world) add(kind cloud.Kind, name string, options ...option) cloud.Ref {
	r := cloud.Resource{Kind: kind, Name: name, Created: time.Now().Add(-10 * day)}
	for _, adjust := range options {
		adjust(&r)
	}
	return cloud.Ref{Kind: kind, ID: w.Add(r)}
}

// portNamedAfter adds a port that was made beforehand for a server, and bound to it.
func (w *world) portNamedAfter(server cloud.Ref) cloud.Ref {
	all := w.Resources()
	i := slices.IndexFunc(all, func(r cloud.Resource) bool { return r.Ref() == server })
	return w.add(cloud.Port, all[i].Name+"-data", link(cloud.BoundTo, server))
}

// portMadeFor is portNamedAfter with names that are not Juju's, so that only a link tells whose the port is.
func (w *world) portMadeFor(server cloud.Ref) cloud.Ref {
	w.sim.Update(server, named("web"))
	return w.portNamedAfter(server)
}

func (m *model) made() fixture.Model {
	return fixture.Model{Cloud: m.w.cloud, Name: m.name, UUID: m.uuid, Controller: m.controller}
}

func (m *model) put(made cloud.Resource, options []option) cloud.Ref {
	tagged := func(r *cloud.Resource) { r.Tags = made.Tags }
	ref := m.w.add(made.Kind, made.Name, append([]option{aged(m.age), tagged}, options...)...)
	m.all = append(m.all, ref)
	return ref
}

func (m *model) suffix() string { return m.uuid[30:] }

// instance adds an instance for a machine, which the record does not know.
func (m *model) instance(machine int, options ...option) cloud.Ref {
	return m.put(m.made().Instance(machine), options)
}

// machine adds an instance, and records it with one unit.
func (m *model) machine(machine int, options ...option) cloud.Ref {
	ref := m.instance(machine, options...)
	m.recordMachine(machine, ref.ID)
	return ref
}

func (m *model) recordMachine(machine int, instanceID string) {
	m.record.Machines = append(m.record.Machines, plan.Machine{ID: strconv.Itoa(machine), Type: plan.CloudMachine,
		InstanceID: instanceID, Agent: "started", Units: []string{fmt.Sprintf("app/%d", machine)}})
}

func (m *model) pending(machine int) {
	m.record.Machines = append(m.record.Machines, plan.Machine{ID: strconv.Itoa(machine), Type: plan.PendingMachine, Agent: "pending"})
}

func (m *model) volume(number int, options ...option) cloud.Ref {
	return m.put(m.made().Volume(number), options)
}

// storage adds a volume, and records it.
func (m *model) storage(number int, options ...option) cloud.Ref {
	ref := m.volume(number, options...)
	m.record.Volumes = append(m.record.Volumes, plan.RecordedVolume{ID: strconv.Itoa(number), ProviderID: ref.ID})
	return ref
}

// group adds the model's group, or with "-3" a machine's.
func (m *model) group(ending string, options ...option) cloud.Ref {
	return m.put(m.made().Group(ending), options)
}

func (m *model) port(ending string, options ...option) cloud.Ref {
	return m.put(m.made().Port(ending), options)
}

// deploy adds recorded machines, each with a group and a volume, and the model's group.
func (m *model) deploy(machines int) *model {
	shared := m.group("")
	for i := range machines {
		instance := m.machine(i, link(cloud.MemberOf, shared), link(cloud.MemberOf, m.group("-"+strconv.Itoa(i))))
		m.storage(i, link(cloud.AttachedTo, instance))
	}
	return m
}

// first returns the model's earliest resource of a kind.
func (m *model) first(kind cloud.Kind) cloud.Ref {
	for _, ref := range m.all {
		if ref.Kind == kind {
			return ref
		}
	}
	m.w.t.Fatalf("%s has no %s", m.name, kind)
	return cloud.Ref{}
}

// wantCleared checks that nothing at all has the model's tag or its UUID in the name.
func (m *model) wantCleared() {
	m.w.t.Helper()
	m.w.wantGone(m.all...)
	for _, r := range m.w.Resources() {
		if r.Tags["juju-model-uuid"] == m.uuid || strings.Contains(r.Name, m.uuid) {
			m.w.t.Errorf("%s (%s) of %s is still there", r.Ref(), r.Name, m.name)
		}
	}
}
