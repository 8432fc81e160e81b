package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	modelTag      = "juju-model-uuid"
	controllerTag = "juju-controller-uuid"
	keepTag       = "reaper-keep"
)

// standing is what the controller knows of a model.
type standing string

const (
	alive    standing = "alive"
	stuck    standing = "stuck"
	gone     standing = "gone"
	migrated standing = "migrated"
	foreign  standing = "foreign"
)

// model puts resources in the cloud with the names and tags that Juju gives them.
type model struct {
	w          *world
	name, uuid string
	region     string
	standing   standing
	// deadController tells a foreign model whose controller is given as dead.
	deadController bool
	// taggedBy is the controller that its resources name, where its standing does not tell.
	taggedBy string
	// doomed means that the command is to remove it whole.
	doomed bool
	// lingers means that its record outlasts a forced destroy.
	lingers bool
	age     time.Duration
	tags    map[string]string
	record  plan.RecordedModel
	// ghost is a machine that the command is to remove from the record.
	ghost string
	// nameless means that it has a volume, and nothing that tells its name.
	nameless bool
	// told means that Juju has been asked to destroy it.
	told bool
	// grown means that it has gained a resource since the command began.
	grown bool
	// partTaken means that somebody has renamed or released what would die with one of its instances.
	partTaken bool

	group    *thing
	machines int
	volumes  int
}

// newModel returns a model that has nothing yet. With no controller, any model is foreign.
func (w *world) newModel(name string, s standing) *model {
	a, b := w.random.Uint64(), w.random.Uint64()
	m := &model{w: w, name: name, standing: s, age: 3 * day, region: pick(w, w.cloudOptions.Regions...),
		uuid: fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))}
	if w.juju == nil {
		m.standing = foreign
	}
	w.models = append(w.models, m)
	return m
}

func (m *model) listed() bool { return m.standing == alive || m.standing == stuck }

func (m *model) controller() string {
	switch {
	case m.taggedBy != "":
		return m.taggedBy
	case m.deadController:
		return deadUUID
	case m.standing == foreign:
		return otherUUID
	}
	return labUUID
}

// records reports whether a controller lists the thing as the model's.
func (m *model) records(th *thing) bool {
	return m.listed() && (th.storage || th.Kind == cloud.Instance && th.role != "duplicate of "+m.name)
}

func (m *model) suffix() string { return m.uuid[30:] }

// register gives the controller its record.
func (m *model) register() {
	if !m.listed() && m.standing != migrated {
		return
	}
	record, juju := m.record, m.w.juju
	record.UUID, record.Name, record.Region, record.Since = m.uuid, m.name, m.region, time.Now().Add(-m.age)
	if m.w.isLXD() {
		record.Region, record.Project = "localhost", m.region
	}
	// Juju takes the tags of what it makes from the config, which still tells them once the last instance has gone.
	if slices.Contains(m.w.command.selection, "--tag") {
		record.Tags = maps.Clone(m.tags)
	}
	if m.standing == stuck {
		record.Life = "dying"
	}
	juju.AddModel(record)
	juju.Update(m.uuid, func(known *jujusim.Model) { known.Linger = m.lingers })
	if m.standing == migrated {
		juju.Migrate(m.uuid)
	}
}

func link(linkType cloud.LinkType, to ...*thing) []cloud.Link {
	var links []cloud.Link
	for _, th := range to {
		links = append(links, cloud.Link{Type: linkType, To: th.Ref})
	}
	return links
}

// beside adds a bystander in the model's region, older than the model.
func (m *model) beside(role string, r cloud.Resource) *thing {
	if r.Created.IsZero() {
		r.Created = time.Now().Add(-10 * day)
	}
	r.Name = m.w.unique(r.Name)
	region := m.w.cloud.Region(m.region)
	th := m.w.know(&thing{Ref: cloud.Ref{Kind: r.Kind, ID: region.Add(r)}, region: region, role: role + ", " + m.name, near: m})
	m.w.knowParts(th)
	return th
}

// own adds a resource that is the model's by its own name or tags.
func (m *model) own(role string, r cloud.Resource) *thing {
	if r.Created.IsZero() {
		r.Created = time.Now()
	}
	region := m.w.cloud.Region(m.region)
	th := m.w.know(&thing{Ref: cloud.Ref{Kind: r.Kind, ID: region.Add(r)}, region: region, role: role + " of " + m.name,
		owner: m, near: m, wanted: m.doomed, inJujusReach: true})
	m.w.knowParts(th)
	for _, ref := range r.Linked(cloud.MemberOf) {
		if group := m.w.byRef[ref]; r.Kind == cloud.Instance {
			group.sparedWith = append(group.sparedWith, th)
		}
	}
	if r.Kind == cloud.Port {
		m.w.knowGroups(th, r)
	}
	for _, ref := range r.Linked(cloud.AttachedTo) {
		if instance := m.w.byRef[ref]; instance != nil {
			th.sparedWith = append(th.sparedWith, instance)
		}
	}
	return th
}

// add adds a resource as Juju would have made it, when the model was made.
func (m *model) add(role string, r cloud.Resource) *thing {
	r.Created = time.Now().Add(-m.age)
	if m.w.isEC2() || r.Kind == cloud.Instance || r.Kind == cloud.Volume {
		tags := map[string]string{modelTag: m.uuid, controllerTag: m.controller()}
		maps.Copy(tags, m.tags)
		maps.Copy(tags, r.Tags)
		r.Tags = tags
	}
	return m.own(role, r)
}

// addGroup adds what tells a model's UUID and not its name, which on LXD is a volume.
func (m *model) addGroup(ending string) *thing {
	if m.w.isLXD() {
		return m.addStorage("loose volume", cloud.Resource{})
	}
	name := "juju-" + m.controller() + "-" + m.uuid + ending
	if m.w.isEC2() {
		name = "juju-" + m.uuid + ending
	}
	return m.add("group", cloud.Resource{Kind: cloud.SecurityGroup, Name: name})
}

func (m *model) sharedGroup() *thing {
	if m.group == nil {
		m.group = m.addGroup("")
	}
	return m.group
}

// addInstance adds an instance for a machine, and does not record it.
func (m *model) addInstance(role, machine string, r cloud.Resource) *thing {
	r.Kind, r.Name = cloud.Instance, "juju-"+m.suffix()+"-"+m.name+"-"+machine
	if !m.w.isOpenStack() {
		r.Name = "juju-" + m.suffix() + "-" + machine
	}
	r.Tags = maps.Collect(maps.All(r.Tags))
	r.Tags["juju-machine-id"] = m.name + "-machine-" + machine
	if m.w.isLXD() {
		instance := m.add(role, r)
		m.useProfile(instance)
		return instance
	}
	r.Links = append(r.Links, link(cloud.MemberOf, m.sharedGroup())...)
	return m.add(role, r)
}

func (m *model) nextMachine() string {
	m.machines++
	return strconv.Itoa(m.machines - 1)
}

func (m *model) recordMachine(machine, instanceID string) {
	m.record.Machines = append(m.record.Machines,
		plan.Machine{ID: machine, Type: plan.CloudMachine, InstanceID: instanceID, Agent: "started", Units: []string{"app/" + machine}})
}

func recordOf(instance *thing) func(plan.Machine) bool {
	return func(machine plan.Machine) bool { return machine.InstanceID == instance.ID }
}

func (m *model) addMachine(r cloud.Resource) *thing {
	machine := m.nextMachine()
	instance := m.addInstance("machine "+machine, machine, r)
	m.recordMachine(machine, instance.ID)
	return instance
}

func (m *model) nextVolumeName() string {
	m.volumes++
	if m.w.isLXD() {
		return fmt.Sprintf("juju-%s-filesystem-%d", m.suffix(), m.volumes)
	}
	if m.w.isEC2() {
		return fmt.Sprintf("juju-%s-volume-%d", m.name, m.volumes)
	}
	return fmt.Sprintf("juju-%s-%s-volume-%d", m.suffix(), m.name, m.volumes)
}

// addStorage adds a data volume and records it.
func (m *model) addStorage(role string, r cloud.Resource) *thing {
	r.Kind = cloud.Volume
	if r.Name == "" {
		r.Name = m.nextVolumeName()
	}
	if m.w.isLXD() && m.age < day {
		m.deploy() // LXD 5.0 dates no volume
	}
	volume := m.add(role, r)
	volume.storage = true
	m.record.Volumes = append(m.record.Volumes, plan.RecordedVolume{ID: strconv.Itoa(len(m.record.Volumes)), ProviderID: volume.ID})
	return volume
}

// deploy gives the model one plain machine.
func (m *model) deploy() *model {
	m.addMachine(cloud.Resource{})
	return m
}
