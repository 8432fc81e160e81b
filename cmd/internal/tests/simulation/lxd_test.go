package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func (w *world) isLXD() bool { return w.cloudOptions.Cloud == "lxd" }

func (w *world) isOpenStack() bool { return w.cloudOptions.Cloud == "openstack" }

// asLXD keeps those of a cloud's options that mean something there.
func (w *world) asLXD(o sim.Options) sim.Options {
	return sim.Options{Cloud: "lxd", Regions: []string{"default", "ci"}, NewerLXD: vary(w, false, true),
		Seed: o.Seed, Password: o.Password, Latency: o.Latency, DeleteTime: o.DeleteTime, Skew: o.Skew}
}

// unique keeps one bystander from replacing another, where a name is an id.
func (w *world) unique(name string) string {
	if w.isLXD() && !strings.HasPrefix(name, "juju-") {
		return fmt.Sprint("my-", name, len(w.things))
	}
	return name
}

// lxdDeeds are those that need no rename, which on LXD makes another resource.
var lxdDeeds = []string{"protected", "locked", "released", "attached to a neighbour", "made as a kept volume", "snapshotted"}

// useProfile has an instance use its model's profile.
func (m *model) useProfile(instance *thing) {
	if m.group == nil {
		m.group = m.addProfile("")
	}
	m.group.update(func(r *cloud.Resource) { r.Links = append(r.Links, link(cloud.AttachedTo, instance)...) })
	m.group.sparedWith = append(m.group.sparedWith, instance)
}

func (m *model) addProfile(ending string, users ...*thing) *thing {
	profile := m.add("profile", cloud.Resource{Kind: cloud.Profile, Name: "juju-" + m.name + "-" + m.uuid[:6] + ending, Links: link(cloud.AttachedTo, users...)})
	profile.inJujusReach = false // it is spared only while it is in use, and then Juju cannot delete it
	return profile
}

func (m *model) furnishOnLXD() {
	w := m.w
	for i := range 1 + w.random.IntN(3) {
		r := cloud.Resource{Status: pick(w, "Running", "Running", "Stopped", "Frozen", "Error"), Snapshots: pick(w, 0, 0, 0, 0, 0, 0, 0, 0, 1)}
		if w.chance(10) {
			r.Lock = cloud.Locked
		}
		if m.expires() {
			r.Lock, r.Snapshots = cloud.Unlocked, 0
		}
		instance := m.addMachine(r)
		instance.snapshotted = r.Snapshots > 0 && !w.command.includes("snapshots")
		instance.protected = r.Lock == cloud.Locked && !w.command.unlock || instance.snapshotted
		instance.region.SetQuirks(instance.Ref, sim.Quirks{Ephemeral: w.chance(10)})
		m.perhapsProtect(instance)
		used := []*thing{m.group}
		if i == 0 || w.chance(40) {
			snapshots := pick(w, 0, 0, 0, 0, 0, 2)
			volume := m.addStorage("attached volume", cloud.Resource{Links: link(cloud.AttachedTo, instance), Snapshots: snapshots})
			volume.snapshotted = snapshots > 0 && !w.command.includes("snapshots") && !w.command.keepStorage
			volume.protected = volume.snapshotted
			m.perhapsProtect(volume)
			used = append(used, volume)
		}
		if w.chance(30) {
			used = append(used, m.addProfile(fmt.Sprint("-db-", i), instance))
		}
		if w.chance(25) {
			m.beside("user's attached volume", cloud.Resource{Kind: cloud.Volume, Name: "scratch", Links: link(cloud.AttachedTo, instance)})
		}
		if w.twist("copy of an instance", 15) {
			m.addCopy(instance, used)
		}
	}
	if w.chance(25) {
		victim := m.addMachine(cloud.Resource{})
		w.removeMeanwhile(victim)
	}
	if w.chance(20) {
		w.removeMeanwhile(m.addStorage("loose volume", cloud.Resource{}))
	}
	if m.listed() {
		m.complicateRecord()
	}
}

// addCopy is lxc copy, which keeps the keys, and uses all that the original does.
func (m *model) addCopy(original *thing, used []*thing) {
	r, _ := original.region.Get(original.Ref)
	name := vary(m.w, r.Name+"-backup", "backup")
	copied := m.beside("copy", cloud.Resource{Kind: r.Kind, Name: name, Tags: r.Tags})
	copied.inJujusReach = r.Kind == cloud.Volume || name != "backup"
	for _, th := range used {
		th.update(func(r *cloud.Resource) { r.Links = append(r.Links, link(cloud.AttachedTo, copied)...) })
		th.sparedWith = append(th.sparedWith, copied)
	}
}

func (w *world) addLookalikesOnLXD(target *model) {
	if w.chance(40) {
		target.beside("released volume", cloud.Resource{Kind: cloud.Volume, Name: target.nextVolumeName()})
	}
	if w.twist("copy of a volume", 15) {
		target.addCopy(w.things[slices.IndexFunc(w.things, func(th *thing) bool { return th.owner == target && th.storage })], nil)
	}
	if w.chance(15) {
		target.beside("container named alike", cloud.Resource{Kind: cloud.Instance, Name: "juju-" + target.suffix() + "-mine"}).inJujusReach = true
	}
	if w.chance(40) && !w.command.includes("name-matches") {
		target.beside("old-style profile", cloud.Resource{Kind: cloud.Profile, Name: "juju-" + target.name})
	}
	if w.chance(40) {
		target.beside("namesake's profile", cloud.Resource{Kind: cloud.Profile, Name: "juju-" + target.name + "-0a0b0c-db-1"})
	}
}
