package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

func teardownFullyListed(d *Decision, m *Model) *Verdict {
	for _, region := range list.Filter(d.Regions, m.MayBeIn) {
		if kind := region.unreadKindOfJujus(); kind != "" {
			return unread(TheRegion, "Juju's teardown could delete "+string(kind)+"s that could not be listed")
		}
	}
	return nil
}

// MayBeIn reports whether m has something in a region, or its record allows that.
func (m *Model) MayBeIn(region *Region) bool {
	return m.Record == nil || m.RecordedIn(region) || slices.ContainsFunc(m.Resources, func(r *Resource) bool { return r.Region == region })
}

func recordHidesNothingKept(d *Decision, m *Model) *Verdict {
	if m.RecordIsComplete() {
		return nil
	}
	if r := list.First(d.keptOnPurpose(), func(r *Resource) bool { return d.mayBeRecorded(m, r) }); r != nil {
		return unread(TheRecord, "its record could not be read whole, and may list "+r.Label()+", which is to be kept")
	}
	return nil
}

// keptOnPurpose returns what stays, and is released or protected.
func (d *Decision) keptOnPurpose() []*Resource {
	if d.onPurpose == nil {
		d.onPurpose = new(list.Filter(d.Resources, func(r *Resource) bool { return d.stays(r) && (r.Signature.Released || d.Protects(r)) }))
	}
	return *d.onPurpose
}

// mayBeRecorded reports whether an unread part of m's record may list one of those, as nothing ties it to another model.
func (d *Decision) mayBeRecorded(m *Model, r *Resource) bool {
	storageRead := m.Record.HasStorage && len(m.Record.Problems) == 0
	kindUnread := (r.Kind == cloud.Volume && !storageRead) || (r.IsInstance() && !m.MachinesRead())
	isAnothers := func(other *Model) bool { return other != nil && other != m }
	tiedToAnother := slices.ContainsFunc([]*Model{r.Owner, r.Formerly, r.RecordedBy}, isAnothers)
	if !kindUnread || tiedToAnother || !m.RecordedIn(r.Region) {
		return false
	}
	if r.Signature.Released {
		// This run has released it, as Juju was to.
		if d.approval.items[r.Key()] != nil && d.approval.items[r.Key()].Reason == plan.ReasonKeepStorage {
			return false
		}
		return len(r.ShortNames()) == 0 || slices.ContainsFunc(r.ShortNames(), m.Fits)
	}
	return true
}

func teardownTakesNothingKept(d *Decision, m *Model) *Verdict {
	// By then all that the plan deletes is gone, and only m's groups still tell what Juju would find.
	remains := func(r *Resource) bool { return d.stays(r) || (r.Owner == m && r.Kind == cloud.SecurityGroup) }
	return d.whyJujuMayNotTake(m, d.reachOf(m, remains))
}

// reachOf returns what Juju's teardown of m could delete, of the resources that would be there.
func (d *Decision) reachOf(m *Model, isThere func(*Resource) bool) (reach []*Resource) {
	for _, region := range d.Regions {
		reach = append(reach, region.cloud.teardown(m, list.Filter(region.around(m), isThere))...)
	}
	return reach
}

func (d *Decision) whyJujuMayNotTake(m *Model, reach []*Resource) *Verdict {
	for _, r := range list.Filter(reach, d.stays) {
		releasing := r.Signature.Released || d.OnResource(r).Reason == plan.ReasonKeepStorage
		if releasing && m.Record.IgnoresRelease {
			return keep(plan.ReasonKeepStorage, "this version of Juju may delete "+r.Label()+" although it is released: "+wayPastRelease(m))
		}
		// Juju is told to release storage, and finds no tag to go by.
		spared := releasing && d.Policy.KeepStorage && r.Kind == cloud.Volume
		alreadyGoing := r.State.Leaving() && !r.IsInstance()
		if !spared && !alreadyGoing {
			return d.keepFor(r, plan.ReasonHoldsKept, "Juju's teardown would delete "+r.Label()+", which is kept")
		}
	}
	return nil
}

// RecordStaysOnPurpose reports whether the operator has protected, locked or released something of m's,
// or something that Juju's teardown of m would delete.
func (d *Decision) RecordStaysOnPurpose(m *Model) bool {
	guarded := func(r *Resource) bool { return d.Protects(r) || d.OnResource(r).Reason == plan.ReasonLocked }
	return slices.ContainsFunc(slices.Concat(m.Resources, d.reach(m)), guarded) || d.OnTeardown(m).Reason == plan.ReasonKeepStorage
}

// wayPastRelease gives the command that lets a kill with --keep-storage end.
func wayPastRelease(m *Model) string {
	if attached := m.Record.AttachedStorage; len(attached) > 0 {
		return "run " + cloud.Command(append([]string{"juju", "detach-storage", "-m", m.jujuName(), "--force"}, attached...)...) +
			", and repeat this command once juju storage shows no unit"
	}
	return "to end the model at that risk, run " + cloud.Command("juju", "destroy-model", m.jujuName(), "--force", "--no-wait", "--release-storage")
}

// JujuCall is one step for one model.
type JujuCall struct {
	Model *Model
	plan.Step
}

// OnJujuCall says whether a call may be made now.
func (d *Decision) OnJujuCall(call JujuCall) Verdict {
	if v := d.OnModel(call.Model); !v.Allowed {
		return v
	}
	return allowUnless(firstObjection(d, readyForJujuRules, call))
}

func stillAGhost(d *Decision, call JujuCall) *Verdict {
	if call.Op != plan.OpRemoveGhost {
		return nil
	}
	if v := teardownFullyListed(d, call.Model); v != nil {
		return v
	}
	ghost := list.First(d.RemovableGhosts(call.Model), func(g Ghost) bool { return g.ID == call.Arg })
	if !d.Gone[ghost.Instance] {
		return keep(plan.ReasonAlive, "it is no longer a ghost that may be removed")
	}
	return nil
}

func teardownMayStart(d *Decision, call JujuCall) *Verdict {
	if call.Op == plan.OpRemoveGhost {
		return nil
	}
	m := call.Model
	if v := d.OnTeardown(m); !v.Allowed {
		return &v
	}
	for _, r := range list.Filter(m.Resources, (*Resource).RunsAgents) {
		started := func(machine plan.Machine) bool { return machine.InstanceID == r.ID && machine.Agent == "started" }
		if d.wasPlanned(r) || slices.ContainsFunc(m.Record.Machines, started) {
			return keep(plan.ReasonInUse, r.Ref().String()+" is not gone, and its agent would run hooks")
		}
	}
	// What is to go may still be there, and lead Juju further.
	reach := d.reach(m)
	for _, r := range reach {
		if d.OnResource(r).Release {
			return keep(plan.ReasonKeepStorage, "Juju's teardown would reach "+r.Ref().String()+", which has not been released")
		}
		if call.Op == plan.OpDropRecord && !r.Signature.Released {
			return keep(plan.ReasonInUse, "the record is the last thing that knows of "+r.Ref().String())
		}
	}
	return d.whyJujuMayNotTake(m, reach)
}

// reach returns what Juju's teardown of m could delete now.
func (d *Decision) reach(m *Model) []*Resource {
	return d.reachOf(m, func(*Resource) bool { return true })
}
