package simulation

import (
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// addKillTargets adds the models to kill, and names them on the command line.
func (w *world) addKillTargets(neighbour *model) {
	if w.juju != nil && !w.command.saved && w.chance(12) {
		w.addRefusedTarget(neighbour)
		return
	}
	m := w.newModel("shop", pick(w, alive, alive, alive, stuck, gone, foreign))
	m.doomed, m.tags = true, map[string]string{"ci-run": "4711"}
	m.furnish(neighbour)
	w.addLookalikes(m, neighbour)
	w.selectTarget(m)
	if m.listed() && w.chance(15) {
		m.offerTo(neighbour.uuid)
		w.command.flags = append(w.command.flags, "--break-offers")
	}
	if m.standing == alive && !w.command.saved && w.chance(30) {
		m.record.Machines = append(m.record.Machines, plan.Machine{ID: m.nextMachine(), Type: plan.PendingMachine, Agent: "pending"})
		w.launching = true
	}
	if w.chance(25) {
		w.afterPlan = append(w.afterPlan, func() {
			m.add("volume that the plan lacks", cloud.Resource{Kind: cloud.Volume, Name: m.nextVolumeName()}).lateStorage()
		})
	}
	if w.chance(15) && w.command.selection[0] != "--tag" {
		second := w.newModel("leftovers", gone)
		second.doomed = true
		second.addGroup("")
		second.addGroup("-4")
		w.command.selection = append(w.command.selection, second.uuid)
	}
}

func (w *world) selectTarget(m *model) {
	c := &w.command
	nameProves := m.listed() || w.juju == nil || m.standing == gone && w.superuser()
	switch {
	case nameProves && w.chance(40):
		c.selection = []string{pick(w, "shop", "sho?")}
	case m.listed() && w.superuser() && w.chance(30):
		c.selection = []string{"lab:admin/shop"}
		w.addAlicesNamesake()
	case w.chance(20):
		c.selection = []string{"--tag", "ci-run=4711"}
		if w.isLXD() && w.juju == nil {
			c.selection = append(c.selection, "--missing-ok") // nothing tells the neighbours' tags
		}
	default:
		c.selection = []string{m.uuid}
		if w.chance(50) {
			w.newModel("shop", pick(w, gone, foreign)).deploy()
		}
	}
}

func (w *world) addAlicesNamesake() { w.newModel("shop", alive).deploy().record.Owner = "alice" }

// addRefusedTarget names a model that a safeguard holds.
func (w *world) addRefusedTarget(neighbour *model) {
	c := &w.command
	m := w.newModel("shop", alive)
	m.furnish(neighbour)
	c.refused, c.selection = true, []string{"shop"}
	safeguard := w.random.IntN(6)
	if safeguard != 4 && w.extra("refused by its UUID", 50) {
		c.selection = []string{m.uuid}
	}
	switch safeguard {
	case 0:
		m.record.Blocks = []string{pick(w, "destroy-model", "remove-object", "all")}
	case 1:
		m.offerTo(neighbour.uuid)
	case 2:
		m.standing, m.record.Migrating = pick(w, alive, migrated), true
	case 3:
		c.selection = append(c.selection, "controller")
	case 4:
		if w.superuser() {
			w.addAlicesNamesake()
			break
		}
		fallthrough
	default:
		w.protectByPattern("sh*")
	}
}

// addOrphans adds what a sweep is to take, and what it must tell from that.
func (w *world) addOrphans(neighbour *model) {
	c := &w.command
	var m *model
	switch {
	case c.ttl:
		m = w.newModel("zaza-91c2", pick(w, alive, alive, gone, foreign))
		m.doomed = true
		c.flags = append(c.flags, "--ttl", "8h", "--match", "zaza-*", "--account", w.cloud.Account())
		busy := w.newModel("zaza-busy", alive).deploy()
		busy.age = 2 * time.Hour
		busy.addStorage("young volume", cloud.Resource{})
	case w.juju == nil:
		m = w.newModel("shop", foreign)
		// A saved plan cannot give that consent.
		m.deadController, m.doomed, c.refused = true, !c.saved, c.saved
		c.flags = append(c.flags, "--dead-controller", deadUUID)
	default:
		m = w.newModel("shop", pick(w, gone, gone, stuck))
		// Juju 4.0 does not say for how long a model has been dying.
		m.doomed = w.superuser() && (m.standing == gone || c.includes("stuck") && !strings.HasPrefix(w.jujuOptions.Version, "4."))
	}
	m.furnish(neighbour)
	w.addLookalikes(m, neighbour)
	if w.juju == nil {
		return
	}
	if w.chance(25) {
		leftovers := w.newModel("leftovers", gone)
		leftovers.doomed, leftovers.nameless = w.superuser(), w.isLXD()
		leftovers.addGroup("")
	}
	if w.chance(25) {
		w.newModel("prod-db", gone).deploy()
		w.protectByPattern("prod-*")
	}
	if w.chance(30) {
		young := w.newModel("young", gone).deploy()
		young.age = 10 * time.Minute
		young.addStorage("young volume", cloud.Resource{})
	}
}
