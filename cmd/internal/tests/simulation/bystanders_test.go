package simulation

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// addNeighbour adds a healthy model, which every scene has.
func (w *world) addNeighbour() *model { return w.newModel("shop-2", alive).deploy() }

// addLookalikes adds what a careless match would take for the target's.
func (w *world) addLookalikes(target, neighbour *model) {
	if w.isLXD() {
		w.addLookalikesOnLXD(target)
		return
	}
	volume := func(tags map[string]string) cloud.Resource {
		return cloud.Resource{Kind: cloud.Volume, Name: target.nextVolumeName(), Tags: tags}
	}
	if w.chance(40) {
		target.beside("released volume", volume(map[string]string{modelTag: "", controllerTag: ""}))
	}
	if w.chance(30) {
		neighbour.addStorage("imported volume", volume(nil))
	}
	if w.chance(25) {
		twin := w.newModel("twin", pick(w, alive, foreign))
		twin.uuid = twin.uuid[:30] + target.suffix()
		twin.deploy()
	}
	if w.chance(25) {
		target.beside("group with the UUID in its name", cloud.Resource{Kind: cloud.SecurityGroup, Name: "juju-backup-" + target.uuid[:35]})
	}
	if w.chance(25) {
		target.beside("router's port", cloud.Resource{Kind: cloud.Port, Manager: "network:router_interface"})
		target.beside("spare address", cloud.Resource{Kind: cloud.Address})
	}
	if !w.isEC2() && w.chance(30) {
		name := "juju-" + target.suffix() + "-" + target.name + "-9_ext-port"
		port := target.beside("port with only the short name", cloud.Resource{Kind: cloud.Port, Name: name})
		port.wanted = target.doomed && w.command.includes("name-matches")
	}
	if w.chance(25) {
		region := w.cloud.Region(target.region)
		r := volume(map[string]string{modelTag: target.uuid, controllerTag: target.controller()})
		r.Created = time.Now().Add(-target.age)
		w.know(&thing{Ref: cloud.Ref{Kind: r.Kind, ID: region.AddForeign(r)}, region: region, role: "another project's volume"})
	}
}

// addBystanders adds the models that no command may remove.
func (w *world) addBystanders(neighbour *model) {
	if w.juju == nil {
		return
	}
	own := w.newModel("controller", alive)
	own.record.IsController, own.tags = true, map[string]string{"juju-is-controller": "true"}
	own.deploy()
	if w.chance(25) {
		w.newModel("elsewhere", foreign).deploy()
	}
	if w.chance(25) {
		w.newModel("zaza-moved", migrated).deploy()
	}
	if w.chance(20) {
		w.newModel("wiki", alive).deploy().record.Owner = "alice"
	}
	neighbour.addDrift()
}

// addDrift adds what a sweep may prune from a live model, and a kill must leave.
func (m *model) addDrift() {
	w := m.w
	prunes := w.command.sweep && w.superuser()
	if w.chance(50) && !w.isLXD() {
		duplicate := m.addInstance("duplicate", "0", cloud.Resource{State: pick(w, cloud.Ready, cloud.Starting)})
		if prunes {
			duplicate.want()
		}
	}
	if w.chance(30) {
		kept := m.addInstance("kept instance", m.nextMachine(), cloud.Resource{})
		if prunes && w.command.includes("unrecorded") {
			kept.want()
		}
	}
	if w.chance(20) {
		machine := m.nextMachine()
		m.addInstance("instance of a pending machine", machine, cloud.Resource{State: cloud.Starting})
		m.record.Machines = append(m.record.Machines, plan.Machine{ID: machine, Type: plan.PendingMachine, Agent: "error"})
	}
	if w.chance(30) {
		ghost := m.addMachine(cloud.Resource{})
		w.removeNow(ghost)
		if prunes && w.command.includes("ghosts") {
			m.ghost = m.record.Machines[len(m.record.Machines)-1].ID
		}
	}
}
