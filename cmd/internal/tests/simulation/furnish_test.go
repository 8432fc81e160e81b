package simulation

import (
	"strconv"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// furnish gives a target machines, and all that may hang on them or hold them.
func (m *model) furnish(neighbour *model) {
	w := m.w
	if w.isLXD() {
		m.furnishOnLXD()
		return
	}
	firstGroup := m.addGroup("-0")
	m.furnishMachine(firstGroup, neighbour)
	for range w.random.IntN(3) {
		m.furnishMachine(m.addGroup("-"+strconv.Itoa(m.machines)), neighbour)
	}
	if w.chance(25) {
		m.addInstance("duplicate", "0", cloud.Resource{State: cloud.Starting})
	}
	if w.chance(30) {
		m.addStuckVolume()
	}
	if w.chance(25) {
		victim := m.addMachine(cloud.Resource{})
		w.removeMeanwhile(victim)
	}
	if w.chance(20) {
		w.removeMeanwhile(m.addStorage("loose volume", cloud.Resource{}))
	}
	if !w.isEC2() && w.chance(30) {
		m.add("unbound port", cloud.Resource{Kind: cloud.Port, Name: "juju-" + m.uuid + "-k3x9q2ab", Links: link(cloud.MemberOf, m.sharedGroup())})
	}
	switch {
	case w.chance(35):
		m.nameInRule(m.sharedGroup(), firstGroup)
		m.nameInRule(firstGroup, m.sharedGroup())
	case w.chance(25):
		m.holdGroup(pick(w, m.sharedGroup(), firstGroup))
	}
	if m.listed() {
		m.complicateRecord()
	}
}

func (m *model) furnishMachine(group *thing, neighbour *model) {
	w := m.w
	first := m.machines == 0
	r := cloud.Resource{State: pick(w, cloud.Ready, cloud.Ready, cloud.Ready, cloud.Starting, cloud.Down), Links: link(cloud.MemberOf, group)}
	if !w.isEC2() && w.chance(35) {
		r.Links = append(r.Links, link(cloud.TakesAlong, m.addRootDisk())...)
	}
	if w.twist("untagged disk that dies with its instance", 20) {
		r.Links = append(r.Links, link(cloud.TakesAlong, m.beside("scratch disk", cloud.Resource{Kind: cloud.Volume}))...)
	}
	if w.chance(10) && (!m.expires() || w.command.unlock) {
		r.Lock = cloud.Locked
	}
	instance := m.addMachine(r)
	instance.protected = r.Lock == cloud.Locked && !w.command.unlock
	m.perhapsProtect(instance)
	if !w.isEC2() && w.chance(5) && !instance.protected {
		instance.region.SetQuirks(instance.Ref, sim.Quirks{DeadHost: true})
	}
	if first || w.chance(40) {
		m.attachStorage(instance)
	}
	if w.chance(25) {
		m.beside("user's attached volume", cloud.Resource{Kind: cloud.Volume, Name: "scratch", Links: link(cloud.AttachedTo, instance)})
	}
	if w.chance(35) {
		m.attachPort(instance, neighbour)
	}
	if w.chance(35) {
		address := m.beside("address", cloud.Resource{Kind: cloud.Address, Tags: m.perhapsCopyTags(), Links: link(cloud.AssociatedWith, instance)})
		placed, _ := address.region.Get(address.Ref)
		port := w.byRef[placed.Linked(cloud.AssociatedWith)[0]]
		address.wanted, address.sparedWith = m.doomed && w.command.includes("addresses"), []*thing{port}
		w.takeWhenFreed(address, instance, cloud.AssociatedWith, neighbour)
	}
}

// perhapsCopyTags returns the model's tags, as a backup tool copies them, or none.
func (m *model) perhapsCopyTags() map[string]string {
	if !m.w.twist("copied tags", 30) {
		return nil
	}
	return map[string]string{modelTag: m.uuid, controllerTag: m.controller()}
}

// addRootDisk adds a Cinder volume to boot from, which only some versions of Juju tag.
func (m *model) addRootDisk() *thing {
	w := m.w
	r := cloud.Resource{Kind: cloud.Volume}
	add := m.beside
	if w.chance(50) {
		add = m.add
	}
	root := add("root disk", r)
	root.unmarkedRoot = root.owner == nil
	m.perhapsProtect(root)
	if w.chance(15) {
		m.addSnapshot(root)
	}
	return root
}

func (m *model) attachStorage(instance *thing) {
	w := m.w
	volume := m.addStorage("attached volume", cloud.Resource{Links: link(cloud.AttachedTo, instance)})
	switch {
	case w.chance(25):
		m.addSnapshot(volume)
	case w.chance(15):
		volume.region.SetQuirks(volume.Ref, sim.Quirks{StuckDetach: true})
	case m.listed() && w.chance(15):
		// Only the record proves it the model's.
		volume.region.Update(volume.Ref, func(r *cloud.Resource) { r.Name, r.Tags = "data", nil })
		return
	case !m.listed() && !w.command.keepStorage && w.chance(25):
		w.takers = append(w.takers, taker{volume, instance, func() { protect(volume) }})
	}
	m.perhapsProtect(volume)
}

func (m *model) addSnapshot(volume *thing) {
	snapshot := m.beside("snapshot", cloud.Resource{Kind: cloud.Snapshot, Name: "nightly", Tags: m.perhapsCopyTags(), Links: link(cloud.Pins, volume)})
	snapshot.wanted, snapshot.sparedWith = m.doomed && m.w.command.includes("snapshots"), []*thing{volume}
	if !m.w.isEC2() {
		volume.heldBy = append(volume.heldBy, snapshot)
	}
}

// attachPort adds a port made beforehand. It is the user's own, unless on
// OpenStack it is named after its server.
func (m *model) attachPort(instance *thing, neighbour *model) {
	w := m.w
	r := cloud.Resource{Kind: cloud.Port, Name: "data-net", Links: link(cloud.AttachedTo, instance)}
	if w.isEC2() || w.twist("port named by its user", 30) {
		if port := m.beside("user's port", r); w.twist("address on the user's port", 40) {
			m.beside("user's address", cloud.Resource{Kind: cloud.Address, Links: link(cloud.AssociatedWith, port)})
		}
		return
	}
	server, _ := instance.region.Get(instance.Ref)
	r.Name = server.Name + vary(w, "_ext-port", "-data")
	port := m.beside("pre-made port", r)
	if !m.expires() && w.twist("port protected by its id", 8) {
		port.owner, port.protected = m, true
		w.protectByPattern(port.ID)
		return
	}
	port.owner, port.wanted, port.sparedWith = m, m.doomed, []*thing{instance}
	if w.chance(60) {
		w.takeWhenFreed(port, instance, cloud.AttachedTo, neighbour)
		return
	}
	subPort := m.beside("user's subport", cloud.Resource{Kind: cloud.Port, Name: "vlan-7"})
	trunk := m.beside("trunk", cloud.Resource{Kind: cloud.Trunk, Name: "trunk", Links: append(link(cloud.ParentPort, port), link(cloud.SubPort, subPort)...)})
	trunk.owner, trunk.wanted, trunk.sparedWith = m, m.doomed, []*thing{port}
	port.heldBy, port.provenBy = []*thing{trunk}, instance
}

func (m *model) addStuckVolume() {
	w := m.w
	if w.isEC2() || w.chance(25) {
		volume := m.addStorage("volume whose delete falls back", cloud.Resource{})
		volume.region.SetQuirks(volume.Ref, sim.Quirks{FallBacks: 1 + w.random.IntN(2)})
		return
	}
	r := cloud.Resource{Status: pick(w, "detaching", "attaching", "reserved", "in-use", "error_deleting")}
	if r.Status != "error_deleting" {
		r.Links = []cloud.Link{{Type: cloud.AttachedTo, To: cloud.Ref{Kind: cloud.Instance, ID: otherUUID}}}
	}
	m.addStorage(r.Status+" volume", r).jammed = r.Status == "error_deleting" && !w.cloudOptions.Admin
}

// nameInRule has a rule of one group name another, which holds that one.
func (m *model) nameInRule(group, named *thing) {
	group.region.Update(group.Ref, func(r *cloud.Resource) { r.Links = append(r.Links, link(cloud.RuleNames, named)...) })
	named.heldBy = append(named.heldBy, group)
}

// holdGroup has something that is not the model's use one of its groups.
func (m *model) holdGroup(group *thing) {
	w := m.w
	if w.chance(25) {
		m.nameInRule(m.beside("default group", cloud.Resource{Kind: cloud.SecurityGroup, Name: "default"}), group)
		return
	}
	member := pick(w,
		cloud.Resource{Kind: cloud.Port, Name: "vip"},
		cloud.Resource{Kind: cloud.Port, Name: "balancer", Manager: "Octavia"},
		cloud.Resource{Kind: cloud.Instance, Name: "bastion"})
	member.Links = link(cloud.MemberOf, group)
	holder := m.beside(member.Name+" in the model's group", member)
	group.heldBy = append(group.heldBy, holder)
	// On EC2, Juju 2.9 terminates every member of the model's group.
	holder.inJujusReach = holder.Kind == cloud.Instance && group == m.group && w.isEC2() && strings.HasPrefix(w.jujuOptions.Version, "2.")
}

// complicateRecord adds what outlasts a forced destroy, and an offer whose consumer is out of sight.
func (m *model) complicateRecord() {
	w := m.w
	m.lingers = w.chance(20)
	if w.chance(15) {
		m.record.Machines = append(m.record.Machines, plan.Machine{ID: m.nextMachine(), Type: plan.ManualMachine, Addresses: []string{"192.0.2.7"}})
	}
	if w.chance(15) {
		m.record.Consumed = []string{"remote-db"}
	}
	if w.superuser() && w.chance(15) {
		m.offerTo(otherUUID)
		if m.doomed {
			w.command.flags = append(w.command.flags, "--break-offers")
		}
	}
}

func (m *model) offerTo(consumerUUID string) {
	m.record.Offers = append(m.record.Offers, plan.Offer{Name: "db" + strconv.Itoa(len(m.record.Offers)), Connected: 1,
		Connections: []plan.Connection{{ConsumerUUID: consumerUUID, RelationID: 4, Endpoint: "db", User: "admin", Status: "joined"}}})
}
