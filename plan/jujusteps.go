package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// planJuju lists the calls that finish Juju's side of each verdict.
func (b *builder) planJuju() {
	for _, m := range b.selected() {
		switch {
		case !m.listed || m.action != Delete:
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
	for _, n := range b.keptInJujusReach(m) {
		releasing := n.released || n.reason == ReasonKeepStorage
		switch {
		case releasing && releasesReliably && n.Kind == cloud.Volume:
		case releasing && m.record.IgnoresRelease:
			return "this version of Juju may delete " + n.label() + " although it is released"
		default:
			return "Juju's teardown would delete " + n.label() + ", which is kept"
		}
	}
	return ""
}

// keptInJujusReach returns what stays, and Juju's teardown of m could delete.
// By then all that the plan deletes is gone, and only m's groups still tell anything.
func (b *builder) keptInJujusReach(m *model) (found []*node) {
	teardown := rules.Teardown{Model: m.uuid, Recorded: map[cloud.Ref]bool{}}
	if c := b.controller(m.controllerUUID()); c != nil {
		teardown.Version = c.Version
	}
	for _, machine := range m.record.Machines {
		teardown.Recorded[cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}] = machine.Type == CloudMachine
	}
	for _, volume := range m.record.Volumes {
		teardown.Recorded[cloud.Ref{Kind: cloud.Volume, ID: volume.ProviderID}] = true
	}
	for _, v := range b.views {
		var resources []*cloud.Resource
		for _, n := range v.nodes {
			if kept(n) || (n.model == m && n.Kind == cloud.SecurityGroup) {
				resources = append(resources, n.Resource)
			}
		}
		teardown.Cloud = v.place.Cloud
		for ref := range teardown.Reach(resources) {
			if n := v.byRef[ref]; n != nil && kept(n) {
				found = append(found, n)
			}
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return compareKeys(a.key(), b.key()) })
	return found
}

// mayBeRecorded returns a released or protected resource that an unread part of
// m's record may list, as nothing ties it to another model.
func (b *builder) mayBeRecorded(m *model) (found *node) {
	faulty := len(m.record.Problems) > 0
	b.eachNode(func(n *node) {
		unread := (n.Kind == cloud.Volume && (faulty || !m.record.HasStorage)) || (n.Kind == cloud.Instance && (faulty || !m.record.HasMachines))
		if found != nil || !unread || !kept(n) || !sameRegion(m.record, n.view) || (!n.released && !b.protects(n)) {
			return
		}
		names := rules.ShortNames(n.Kind, n.Name)
		releasedByAnother := n.released && len(names) > 0 && !slices.ContainsFunc(names, func(name rules.Name) bool { return name.Fits(m.uuid, m.name) })
		if !releasedByAnother && (n.model == nil || n.model == m) && (n.shownWith == nil || n.shownWith == m) {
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
	var removals []Step
	for _, machine := range m.record.Machines {
		if machine.Type == ManualMachine {
			removals = append(removals, Step{Op: OpRemoveMachine, Arg: machine.ID})
		}
	}
	for _, name := range m.record.Consumed {
		removals = append(removals, Step{Op: OpRemoveConsumed, Arg: name})
	}
	if m.record.CannotRemove == "" {
		steps = append(steps, removals...)
	} else if len(removals) > 0 {
		b.warn("the consumed offers and manual machines of %s are left to Juju's destroy, and may hold it up: %s", m.label(), m.record.CannotRemove)
	}
	if b.elsewhere(m) {
		return steps // nothing here can show that its cloud is clean
	}
	// A model that is stuck over a clean cloud has lingered already.
	return append(steps, Step{Op: OpDropRecord, IfStuck: m.state != StateStuck || m.present()})
}

func (b *builder) planGhosts(m *model) {
	if !b.in.Policy.Include.Ghosts {
		return
	}
	for _, machine := range m.drift.ghosts {
		step := Step{Op: OpRemoveGhost, Arg: machine.ID}
		switch why := b.whyGhostStays(m, machine); {
		case b.in.Shrink && (b.earlierModels[m.uuid] == nil || !slices.Contains(b.earlierModels[m.uuid].Steps, step)):
		case why == "":
			m.steps = append(m.steps, step)
		case why == m.record.CannotRemove && b.in.Purpose == Sweep:
			b.refuse(m, ReasonForbidden, "the ghosts of %s stay: %s", m.label(), why)
			return
		default:
			b.warn("ghost machine %s of %s stays: %s", machine.ID, m.label(), why)
		}
	}
}

// whyGhostStays says why --include ghosts would not remove a machine's record, if so.
func (b *builder) whyGhostStays(m *model, machine Machine) string {
	switch {
	case slices.ContainsFunc(m.nodes, func(n *node) bool { return n.recordedBy == m && n.Kind == cloud.Volume && b.protects(n) }):
		return "removing a machine can destroy its storage, and a volume is protected"
	case machine.Agent == "pending" && machine.Since.IsZero():
		return "its agent never started and Juju does not date it, so the cloud may not show it yet; if it is old, run " +
			cloud.Command("juju", "remove-machine", "-m", m.uuid, machine.ID, "--force", "--keep-instance")
	case machine.Agent == "pending" && b.age(machine.Since) <= b.in.Policy.OlderThan:
		return "its agent never started and it is younger than --older-than, so the cloud may not show it yet"
	}
	return m.record.CannotRemove
}

func (b *builder) protects(n *node) bool { return b.protection.Of(n.Resource, b.in.Now) != "" }
