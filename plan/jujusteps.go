package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// planJuju lists the calls that finish Juju's side of each verdict.
func (b *builder) planJuju() {
	for _, m := range b.selected() {
		switch {
		case !m.listed:
		case m.action == Prune:
			b.planGhosts(m)
		case m.action != Delete:
		case m.isController:
			m.withheld = m.outlivesThePlan()
		case !b.controllerFalls(m.controllerUUID()):
			if m.withheld = b.reasonToWithhold(m); m.withheld == "" {
				m.steps = b.destroySteps(m)
			}
		}
	}
}

func (m *model) instances() []*node {
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n *node) bool { return n.Kind != cloud.Instance || !n.proven() })
}

// controllerFalls reports whether every instance of a controller is deleted,
// which takes its records along.
func (b *builder) controllerFalls(uuid string) bool {
	return slices.ContainsFunc(b.models, func(m *model) bool {
		return m.isController && m.action == Delete && m.controllerUUID() == uuid && m.outlivesThePlan() == ""
	})
}

// outlivesThePlan says why a controller, whose own model is m, goes on running.
func (m *model) outlivesThePlan() string {
	instances := m.instances()
	if kept := firstKept(instances); kept != nil {
		return kept.label() + " is kept"
	}
	deletedEarlier := m.memory != nil || slices.ContainsFunc(m.remembered, func(i *Item) bool { return i.Kind == cloud.Instance })
	if len(instances) == 0 && !deletedEarlier {
		return "a controller ends with its instances, and this one has none here"
	}
	return ""
}

// reasonToWithhold says why Juju must not be told to destroy m. Its teardown
// deletes everything that is marked or recorded, whatever reaper would spare.
func (b *builder) reasonToWithhold(m *model) string {
	if earlier := b.earlierModels[m.uuid]; b.in.Shrink && (earlier == nil || len(earlier.Steps) == 0) {
		return "the plan did not have that step"
	}
	for _, v := range b.views {
		if kind := v.unreadJujuKind(); kind != "" && sameRegion(m.record, v) {
			return "Juju's teardown could delete " + string(kind) + "s that could not be listed"
		}
	}
	if record := m.record; !record.HasMachines || !record.HasStorage || len(record.Problems) > 0 {
		b.warn("the record of %s could not be read whole, so the plan may lack untagged resources of it", m.label())
		if n := b.mayBeRecorded(m); n != nil {
			return "its record could not be read whole, and may list " + n.label() + ", which is to be kept"
		}
	}
	releasesReliably := b.in.Policy.KeepStorage && !m.record.IgnoresRelease
	for _, n := range slices.Concat(m.nodes, m.bystanders) {
		reachable := n.recordedBy == m || (n.model == m && n.marked())
		releasing := n.released || n.reason == ReasonKeepStorage
		switch {
		case !kept(n) || !reachable || (releasing && releasesReliably && n.Kind == cloud.Volume):
		case releasing && m.record.IgnoresRelease:
			return "this version of Juju may delete " + n.label() + " although it is released"
		default:
			return "Juju's teardown would delete " + n.label() + ", which is kept"
		}
	}
	return ""
}

// mayBeRecorded returns a released or protected resource that nothing ties to
// another model than m.
func (b *builder) mayBeRecorded(m *model) (found *node) {
	b.eachNode(func(n *node) {
		recordable := n.Kind == cloud.Volume || n.Kind == cloud.Instance
		anothers := (n.model != nil && n.model != m) || (n.shownWith != nil && n.shownWith != m)
		if found == nil && recordable && !anothers && kept(n) && sameRegion(m.record, n.view) && (n.released || b.protects(n)) {
			found = n
		}
	})
	return found
}

func (b *builder) destroySteps(m *model) []Step {
	var steps []Step
	for _, offer := range m.record.Offers {
		if offer.Connected > 0 || len(offer.Connections) > 0 {
			steps = append(steps, Step{Op: OpRemoveOffer, Arg: offer.Name})
		}
	}
	steps = append(steps, Step{Op: OpDestroyModel})
	// These two outlast a forced destroy.
	for _, machine := range m.record.Machines {
		if machine.Type == ManualMachine {
			steps = append(steps, Step{Op: OpRemoveMachine, Arg: machine.ID})
		}
	}
	for _, name := range m.record.Consumed {
		steps = append(steps, Step{Op: OpRemoveConsumed, Arg: name})
	}
	if b.elsewhere(m) {
		return steps // nothing here can show that its cloud is clean
	}
	// A model that is stuck over a clean cloud has lingered already.
	return append(steps, Step{Op: OpDropRecord, IfStuck: m.state != StateStuck || m.present()})
}

func (b *builder) planGhosts(m *model) {
	if !b.in.Policy.Include.Ghosts || len(m.drift.ghosts) == 0 {
		return
	}
	if slices.ContainsFunc(m.nodes, func(n *node) bool { return n.recordedBy == m && n.Kind == cloud.Volume && b.protects(n) }) {
		b.warn("the ghosts of %s stay: removing a machine can destroy its storage, and a volume is protected", m.label())
		return
	}
	for _, machine := range m.drift.ghosts {
		step := Step{Op: OpRemoveGhost, Arg: machine.ID}
		switch {
		case machine.Agent == "pending": // so new that the cloud may not show it yet
		case b.in.Shrink && (b.earlierModels[m.uuid] == nil || !slices.Contains(b.earlierModels[m.uuid].Steps, step)):
		default:
			m.steps = append(m.steps, step)
		}
	}
}

func (b *builder) protects(n *node) bool { return b.protection.Of(n.Resource, b.in.Now) != "" }
