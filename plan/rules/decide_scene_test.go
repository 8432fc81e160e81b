package rules_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/plan/rules"
)

const (
	shopUUID       = "3f2a9c1e-7b4d-4e8a-9c6f-1d2e3a4b5c6d"
	blogUUID       = "5b0d7e21-44c8-4f1a-8d36-0a9e6c7f1b53"
	controllerUUID = "9e8d7c6b-5a49-4382-b1c0-fedcba987654"
	labUUID        = "c0ffee00-1111-4222-8333-444455556666"
	otherLabUUID   = "11111111-2222-4333-8444-555555555555"
	groupName      = "juju-" + labUUID + "-" + shopUUID
	hour, longAgo  = time.Hour, 72 * time.Hour
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

// scene is an input, and the reason for which each model is to go.
type scene struct {
	plan.Input
	reasons map[string]plan.Reason
}

type edit func(*scene)

func all(edits ...edit) edit {
	return func(s *scene) {
		for _, e := range edits {
			e(s)
		}
	}
}

// decide judges one OpenStack project, as a sweep unless an edit says otherwise.
func decide(e edit) *rules.Decision {
	s := scene{reasons: map[string]plan.Reason{}, Input: plan.Input{Purpose: plan.Sweep, Now: now, Policy: plan.Policy{OlderThan: hour},
		Gone: map[plan.Key]bool{}, Progress: map[string]plan.Progress{}}}
	all(region("RegionOne"), e)(&s)
	facts := rules.Index(s.Input)
	var intents []rules.Intent
	for _, m := range facts.Models {
		if reason, intended := s.reasons[m.UUID]; intended {
			intents = append(intents, rules.Intent{Model: m, Reason: reason})
		}
	}
	return rules.Decide(facts, intents)
}

// The cloud. An edit goes to the region that was added last.

func region(name string) edit {
	return func(s *scene) {
		scope := cloud.Scope{Cloud: "openstack", Account: "project", Region: name}
		s.Views = append(s.Views, plan.View{Inventory: cloud.Inventory{Scope: scope, Unread: map[cloud.Kind]error{}}})
	}
}

func (s *scene) view() *plan.View { return &s.Views[len(s.Views)-1] }

func onCloud(name string) edit { return func(s *scene) { s.view().Scope.Cloud = name } }
func outOfReach(s *scene)      { s.view().FollowedFor = []string{otherLabUUID} }
func followedForLab(s *scene)  { s.view().FollowedFor = []string{labUUID} }
func unread(kind cloud.Kind) edit {
	return func(s *scene) { s.view().Unread[kind] = errors.New("503") }
}

type trait func(*cloud.Resource)

func add(kind cloud.Kind, id string, traits ...trait) edit {
	return func(s *scene) {
		r := cloud.Resource{Kind: kind, ID: id, Tags: map[string]string{}, Created: ago(longAgo), State: cloud.Ready, Lock: cloud.Unlocked}
		r.Contents.Whole = kind.OfWorkload()
		s.view().Resources = append(s.view().Resources, r)
		set(id, traits...)(s)
	}
}

func set(id string, traits ...trait) edit {
	return func(s *scene) {
		resources := s.view().Resources
		r := &resources[slices.IndexFunc(resources, func(r cloud.Resource) bool { return r.ID == id })]
		for _, adjust := range traits {
			adjust(r)
		}
	}
}

func remove(ids ...string) edit {
	return func(s *scene) {
		s.view().Resources = slices.DeleteFunc(s.view().Resources, func(r cloud.Resource) bool { return slices.Contains(ids, r.ID) })
	}
}

func confirmedGone(kind cloud.Kind, id string) edit {
	return func(s *scene) { s.Gone[s.view().Place().Key(cloud.Ref{Kind: kind, ID: id})] = true }
}

func tag(key, value string) trait { return func(r *cloud.Resource) { r.Tags[key] = value } }
func untag(key string) trait      { return func(r *cloud.Resource) { delete(r.Tags, key) } }
func named(name string) trait     { return func(r *cloud.Resource) { r.Name = name } }
func state(s cloud.State) trait   { return func(r *cloud.Resource) { r.State = s } }
func lock(l cloud.Lock) trait     { return func(r *cloud.Resource) { r.Lock = l } }
func aged(d time.Duration) trait  { return func(r *cloud.Resource) { r.Created = ago(d) } }
func released(r *cloud.Resource)  { maps.Copy(r.Tags, rules.ReleaseTags()) }
func untagged(r *cloud.Resource)  { clear(r.Tags) }
func unlinked(r *cloud.Resource)  { r.Links = nil }
func undated(r *cloud.Resource)   { r.Created = time.Time{} }
func snapshots(r *cloud.Resource) { r.Snapshots = 1 }
func hasIP(r *cloud.Resource)     { r.IPs = []string{"192.0.2.7", "10.0.0.7"} }

var (
	protected = tag("reaper-keep", "true")
	held      = tag(plan.TagHold, "until=forever")
	young     = aged(time.Minute)
	deleting  = state(cloud.Deleting)
	inGroup   = link(cloud.MemberOf, cloud.SecurityGroup, "group")
)

func of(uuid string) trait {
	return func(r *cloud.Resource) { r.Tags[rules.TagModel], r.Tags[rules.TagController] = uuid, labUUID }
}

func link(how cloud.LinkType, kind cloud.Kind, id string) trait {
	return func(r *cloud.Resource) {
		r.Links = append(r.Links, cloud.Link{Type: how, To: cloud.Ref{Kind: kind, ID: id}})
	}
}

func boundTo(instance string) trait    { return link(cloud.BoundTo, cloud.Instance, instance) }
func attachedTo(instance string) trait { return link(cloud.AttachedTo, cloud.Instance, instance) }
func diesWith(instance string) trait   { return link(cloud.DiesWith, cloud.Instance, instance) }

func shopMachine(id, number string) edit {
	return add(cloud.Instance, id, of(shopUUID), tag(rules.TagMachine, "shop-machine-"+number))
}

// Juju.

func withLab(s *scene) {
	s.Record.Controllers = append(s.Record.Controllers, plan.Controller{Name: "lab", UUID: labUUID, Version: "3.6.9", Answered: true, Complete: true})
}

func lab(change func(*plan.Controller)) edit {
	return func(s *scene) { change(&s.Record.Controllers[0]) }
}

var (
	silent      = lab(func(c *plan.Controller) { c.Answered, c.Complete, c.Silent = false, false, true })
	partialList = lab(func(c *plan.Controller) { c.Complete = false })
	aside       = lab(func(c *plan.Controller) { c.Aside = true })
)

func noControllers(s *scene) { s.Record = plan.Record{} }

func departed(uuid string) edit {
	return func(s *scene) { s.Record.Departed = append(s.Record.Departed, uuid) }
}

func moved(uuid string) edit { return func(s *scene) { s.Record.Moved = []string{uuid} } }

type entry = func(*plan.RecordedModel)

func listed(uuid, name string, entries ...entry) edit {
	return func(s *scene) {
		s.Record.Models = append(s.Record.Models, plan.RecordedModel{UUID: uuid, Name: name, Owner: "admin", ControllerUUID: labUUID,
			Provider: "openstack", Region: "RegionOne", Life: "alive", HasMachines: true, HasStorage: true, HasGuards: true, Tags: map[string]string{}})
		recordOf(uuid, entries...)(s)
	}
}

func recordOf(uuid string, entries ...entry) edit {
	return func(s *scene) {
		for _, change := range entries {
			change(&s.Record.Models[slices.IndexFunc(s.Record.Models, func(m plan.RecordedModel) bool { return m.UUID == uuid })])
		}
	}
}

func record(entries ...entry) edit { return recordOf(shopUUID, entries...) }

func machine(id string, kind plan.MachineType, instance string) entry {
	return func(m *plan.RecordedModel) {
		m.Machines = append(m.Machines, plan.Machine{ID: id, Type: kind, InstanceID: instance, Agent: "started"})
	}
}

func lastMachine(change func(*plan.Machine)) entry {
	return func(m *plan.RecordedModel) { change(&m.Machines[len(m.Machines)-1]) }
}

func storage(volume string) entry {
	return func(m *plan.RecordedModel) { m.Volumes = append(m.Volumes, plan.RecordedVolume{ProviderID: volume}) }
}

func config(key, value string) entry { return func(m *plan.RecordedModel) { m.Tags[key] = value } }
func provider(name string) entry     { return func(m *plan.RecordedModel) { m.Provider = name } }

func dying(m *plan.RecordedModel)          { m.Life, m.Since = "dying", ago(longAgo) }
func migrating(m *plan.RecordedModel)      { m.Migrating = true }
func fromFile(m *plan.RecordedModel)       { m.Source = "status.json" }
func troubled(m *plan.RecordedModel)       { m.Problems = []string{"status-error"} }
func blocked(m *plan.RecordedModel)        { m.Blocks = []string{"destroy-model"} }
func guardsUnread(m *plan.RecordedModel)   { m.HasGuards = false }
func configUnread(m *plan.RecordedModel)   { m.Tags = nil }
func storageUnread(m *plan.RecordedModel)  { m.HasStorage = false }
func machinesUnread(m *plan.RecordedModel) { m.HasMachines = false }
func inRegionTwo(m *plan.RecordedModel)    { m.Region = "RegionTwo" }

var (
	launching  = machine("9", plan.PendingMachine, "")
	adopting   = lastMachine(func(m *plan.Machine) { m.Type, m.Addresses = plan.ManualMachine, []string{"10.0.0.7"} })
	beingTaken = lastMachine(func(m *plan.Machine) { m.Dying = true })
)

// The command.

func intend(uuid string, reason plan.Reason) edit { return func(s *scene) { s.reasons[uuid] = reason } }
func purpose(p plan.Purpose) edit                 { return func(s *scene) { s.Purpose = p } }
func protect(pattern string) edit                 { return func(s *scene) { s.Policy.Protect = []string{pattern} } }
func include(words plan.Include) edit             { return func(s *scene) { s.Policy.Include = words } }
func match(glob string) edit                      { return func(s *scene) { s.Policy.Match = []string{glob} } }
func keepStorage(s *scene)                        { s.Policy.KeepStorage = true }
func killController(s *scene)                     { s.Policy.KillController = true }
func unlock(s *scene)                             { s.Policy.Unlock = true }
func breakOffers(s *scene)                        { s.Policy.BreakOffers = true }
func grace(s *scene)                              { s.Policy.Grace = hour }
func ttl(s *scene) {
	s.Policy.Account, s.Policy.TTL, s.Policy.Match = "project", 24*hour, []string{"*"}
}
func ttlTags(s *scene)  { s.Policy.Account, s.Policy.TTLTags = "project", true }
func underway(s *scene) { s.Underway = true }
func told(s *scene)     { s.Progress[shopUUID] = plan.Progress{Told: true} }

func begun(uuid string) edit { return func(s *scene) { s.Progress[uuid] = plan.Progress{Begun: true} } }

func kill(uuid string) edit {
	return all(purpose(plan.Kill), intend(uuid, plan.ReasonRequested),
		func(s *scene) { s.Selection.Models = append(s.Selection.Models, plan.ModelRef{UUID: uuid}) })
}

// planned makes the plan so far the one to follow. approved also binds the run to it, as a prompt or a saved plan does.
func planned(s *scene)  { s.Earlier = planner.Build(s.Input) }
func approved(s *scene) { s.Earlier, s.Shrink = planner.Build(s.Input), true }

// journalled remembers the plan so far, as a run that was cut short does.
func journalled(s *scene) { s.Memory.Items = planner.Build(s.Input).Resources }

func journal(uuid string, reason plan.Reason) edit {
	return func(s *scene) {
		s.Memory.Models = []plan.RememberedModel{{Model: plan.Model{UUID: uuid, Reason: reason}, Began: ago(hour), At: ago(hour)}}
	}
}

// The scenes that most rows start from. In each the shop may go, whole or in part.
var (
	port = add(cloud.Port, "port", boundTo("server"), inGroup)
	// premadePort outlives its server.
	premadePort = all(port, set("server", named("web")), set("port", named("web-data")))
	shop        = all(shopMachine("server", "0"), add(cloud.Volume, "data", of(shopUUID), attachedTo("server")),
		add(cloud.SecurityGroup, "group", named(groupName)))
	live     = all(shop, withLab, listed(shopUUID, "shop", machine("0", plan.CloudMachine, "server"), storage("data")))
	killShop = kill(shopUUID)
	killed   = all(live, killShop)
	emptied  = all(killed, planned, underway, begun(shopUUID), remove("server", "data"))
	orphan   = all(shop, withLab, departed(shopUUID), intend(shopUUID, plan.ReasonModelGone))
	expire   = intend(shopUUID, plan.ReasonExpired)
	expired  = all(live, ttl, expire)
	stuck    = all(live, record(dying), include(plan.Include{Stuck: true}), intend(shopUUID, plan.ReasonStuck))
	pruned   = all(live, intend(shopUUID, rules.Surplus))
	twinned  = all(pruned, shopMachine("twin", "0"))

	blog       = all(add(cloud.Instance, "blog", of(blogUUID)), listed(blogUUID, "blog", machine("0", plan.CloudMachine, "blog")))
	brain      = add(cloud.Instance, "brain", of(controllerUUID), tag(rules.TagIsController, "true"))
	controller = all(brain, listed(controllerUUID, "controller", machine("0", plan.CloudMachine, "brain"), func(m *plan.RecordedModel) { m.IsController = true }))
	allKilled  = all(killed, controller, kill(controllerUUID), killController)
	allExpired = all(expired, controller, intend(controllerUUID, plan.ReasonExpired), killController)

	// cluster is the name that Canonical Kubernetes gives the shop's.
	cluster  = fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte("k8s-"+shopUUID)))
	balancer = add(cloud.LoadBalancer, "balancer", named("kube_service_"+cluster+"_default_web"))
	claim    = add(cloud.Volume, "claim", tag("cinder.csi.openstack.org/cluster", cluster),
		func(r *cloud.Resource) { r.Description = "Created by OpenStack Cinder CSI driver" })
	identity  = add(cloud.InstanceProfile, "identity", named("charm.aws."+shopUUID+".k8s"))
	workloads = include(plan.Include{LoadBalancers: true, WorkloadVolumes: true, IAM: true})
	onEC2     = all(onCloud("ec2"), shopMachine("server", "0"), add(cloud.SecurityGroup, "group", named("juju-"+shopUUID)), killShop)
)
