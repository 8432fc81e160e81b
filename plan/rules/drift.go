package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Drift is how a model's resources differ from its record.
type Drift struct {
	// Duplicates are instances of a machine for which the record names another, which exists.
	Duplicates []*Resource
	// Unrecorded is all else that has the model's signature, and that nothing in the record explains.
	Unrecorded []*Resource
	Ghosts     []Ghost
}

// Ghost is a machine whose instance is gone.
type Ghost struct {
	plan.Machine
	Instance plan.Key
	// Stays says why --include ghosts does not remove it, if so.
	Stays string
}

// Empty reports whether the cloud and the record agree.
func (d Drift) Empty() bool { return len(d.Duplicates)+len(d.Unrecorded)+len(d.Ghosts) == 0 }

// Drift sets m's record beside the cloud.
func (d *Decision) Drift(m *Model) Drift {
	drift, known := d.drifts[m]
	if !known {
		drift = d.findDrift(m)
		d.drifts[m] = drift
	}
	return drift
}

func (d *Decision) findDrift(m *Model) (drift Drift) {
	// In a dying model, Juju is at work on all of it.
	settled := !m.Dying() && m.State != plan.StateGone && m.State != plan.StateMigrating
	if !m.MachinesRead() || !settled {
		return drift
	}
	drift.Ghosts = d.findGhosts(m)
	for _, r := range m.Resources {
		if !r.signed() || r.RecordedBy != nil {
			continue
		}
		if !r.IsInstance() {
			if !d.PartlyHidden() && unexplained(m, r) {
				drift.Unrecorded = append(drift.Unrecorded, r)
			}
			continue
		}
		if d.mayYetBeRecorded(m, r) || d.adopterOf(r) != nil {
			continue
		}
		// Juju forgets a machine that it removes before the instance has gone.
		mayBeMidRemoval := r.State == cloud.Deleting || r.Region.Unread[cloud.Instance] != nil
		if d.TwinOf(r) != nil && r.Doubt == "" {
			drift.Duplicates = append(drift.Duplicates, r)
		} else if !mayBeMidRemoval {
			drift.Unrecorded = append(drift.Unrecorded, r)
		}
	}
	return drift
}

// mayYetBeRecorded reports whether Juju is still launching or removing the machine that an instance may be for.
func (f *Facts) mayYetBeRecorded(m *Model, instance *Resource) bool {
	number := m.MachineOf(instance)
	if number == "" {
		return m.launching()
	}
	machine := m.machines[number]
	return machine.Type == plan.PendingMachine || machine.Dying
}

// TwinOf returns the instance that the record names for r's machine, if that exists and is not on its way out.
func (f *Facts) TwinOf(r *Resource) *Resource {
	machine := r.Owner.machines[r.Owner.MachineOf(r)]
	twin := f.Find(r.Owner, instanceOf(machine))
	if machine.Type != plan.CloudMachine || twin == nil || twin.State.Leaving() {
		return nil
	}
	return twin
}

// unexplained reports whether a volume, port or group that the record lacks is
// not accounted for by a pending launch or an attachment. Juju makes no other kind.
func unexplained(m *Model, r *Resource) bool {
	// Root disks are in no record, so whatever is attached is judged with its instance.
	if r.State == cloud.Deleting || len(r.Users()) > 0 {
		return false
	}
	if r.Kind == cloud.Volume {
		pending := slices.ContainsFunc(m.Record.Volumes, func(v plan.RecordedVolume) bool { return v.ProviderID == "" })
		return m.Record.HasStorage && !pending
	}
	if r.Kind == cloud.Port {
		return !m.launching()
	}
	number := r.fullName().Machine
	if _, recorded := m.machines[number]; recorded || number == "" {
		return false
	}
	// Juju forgets a machine first, and deletes its group last.
	deleting := func(other *Resource) bool { return other.State == cloud.Deleting }
	return !slices.ContainsFunc(r.LinkedFrom(cloud.MemberOf), func(member *Resource) bool {
		return deleting(member) || slices.ContainsFunc(member.Users(), deleting)
	})
}

func (d *Decision) findGhosts(m *Model) (ghosts []Ghost) {
	homes := d.Homes(m)
	if len(homes) == 0 || homes[0].Unread[cloud.Instance] != nil {
		return nil
	}
	for _, machine := range m.Machines(plan.CloudMachine) {
		if !machine.Dying && d.Find(m, instanceOf(machine)) == nil {
			ghosts = append(ghosts, Ghost{Machine: machine, Instance: homes[0].Place.Key(instanceOf(machine)), Stays: d.whyGhostStays(m, machine)})
		}
	}
	return ghosts
}

func (d *Decision) whyGhostStays(m *Model, machine plan.Machine) string {
	isProtectedStorage := func(r *Resource) bool { return r.Kind == cloud.Volume && r.RecordedBy == m && d.Protects(r) }
	if slices.ContainsFunc(m.Resources, isProtectedStorage) {
		return "removing a machine can destroy its storage, and a volume is protected"
	}
	if machine.Agent == "pending" && machine.Since.IsZero() {
		return "its agent never started and Juju does not date it, so the cloud may not show it yet; if it is old, run " +
			cloud.Command("juju", "remove-machine", "-m", m.UUID, machine.ID, "--force", "--keep-instance")
	}
	if machine.Agent == "pending" && d.Age(machine.Since) <= d.Policy.OlderThan {
		return "its agent never started and it is younger than --older-than, so the cloud may not show it yet"
	}
	return m.Record.CannotRemove
}

// RemovableGhosts returns those of m's that may be taken out of its record.
func (d *Decision) RemovableGhosts(m *Model) []Ghost {
	pruned := d.onModel[m].Allowed && d.intents[m] == Surplus
	if !pruned || !d.Policy.Include.Ghosts {
		return nil
	}
	return list.Filter(d.Drift(m).Ghosts, func(ghost Ghost) bool {
		return d.ApprovesStep(m, plan.OpRemoveGhost, ghost.ID) && ghost.Stays == ""
	})
}

// surplusReasons are those for which a live model loses an instance.
var surplusReasons = []plan.Reason{plan.ReasonDuplicate, plan.ReasonUnrecorded}

// pickSurplus allows what a live model does not need.
func (d *Decision) pickSurplus(m *Model) {
	for _, r := range m.Resources {
		d.onResource[r.index] = NotSurplus
	}
	drift := d.Drift(m)
	for _, r := range drift.Duplicates {
		d.onResource[r.index] = Verdict{Allowed: true, Reason: plan.ReasonDuplicate}
	}
	for _, r := range drift.Unrecorded {
		if d.Policy.Include.Unrecorded {
			d.onResource[r.index] = Verdict{Allowed: true, Reason: plan.ReasonUnrecorded}
		} else if r.Doubt == "" {
			d.onResource[r.index] = Verdict{Reason: plan.ReasonNotIncluded, Rule: "included", Cure: "pass the --include word",
				Detail: "the record does not list it; --include unrecorded deletes it"}
		}
	}
	// Parents come before their parts.
	for _, r := range m.Resources {
		if d.Goes(r) || r.RecordedBy != nil {
			continue
		}
		if reason := d.goesAlong(m, r); reason != "" {
			d.onResource[r.index] = Verdict{Allowed: true, Reason: reason}
		}
	}
}

// goesAlong returns the reason for which something that r is part of is pruned, or was by a sweep that was cut short.
func (d *Decision) goesAlong(m *Model, r *Resource) plan.Reason {
	if r.Kind == cloud.SecurityGroup {
		if d.isGhostsGroup(m, r) {
			return plan.ReasonGhost
		}
		return ""
	}
	earlier := d.memories[r.Key()]
	prunedEarlier := earlier.Item != nil && slices.Contains(surplusReasons, earlier.Reason)
	if r.IsInstance() {
		if prunedEarlier && r.State == cloud.Deleting {
			return earlier.Reason
		}
		return ""
	}
	parents := append(r.hosts(), r.Region.listed([]cloud.Ref{r.Via})...)
	if going := list.First(parents, func(parent *Resource) bool { return parent.Owner == m && d.Goes(parent) }); going != nil {
		return d.OnResource(going).Reason
	}
	loose := len(parents)+len(r.Users()) == 0
	if prunedEarlier && loose && d.recall(r) != nil {
		return earlier.Reason
	}
	return ""
}

// isGhostsGroup finds the group that Juju leaves when it removes a machine without its instance.
func (d *Decision) isGhostsGroup(m *Model, group *Resource) bool {
	if len(group.LinkedFrom(cloud.MemberOf)) > 0 {
		return false
	}
	number := group.fullName().Machine
	if slices.ContainsFunc(d.RemovableGhosts(m), func(ghost Ghost) bool { return ghost.ID == number }) {
		return true
	}
	earlier := d.memories[group.Key()]
	setOutTo := earlier.Item != nil && earlier.Reason == plan.ReasonGhost && !earlier.tentative
	machine, recorded := m.machines[number]
	return setOutTo && (!recorded || machine.Dying)
}
