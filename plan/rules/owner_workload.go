package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// claimByWorkload gives the models what their clusters made, of all that has no owner yet.
func (f *Facts) claimByWorkload() {
	known := map[string]plan.Notes{}
	for uuid, m := range f.byUUID {
		m.Notes = m.Notes.With(f.approval.models[uuid].Workload.Notes)
		if m.Journal != nil {
			m.Notes = m.Notes.With(m.Journal.Workload.Notes)
		}
		// A kill says afresh whether storage is to stay. A sweep or a wait goes by what was last wished.
		if f.Purpose == plan.Kill {
			m.Notes.StorageKept = false
		}
		var units []string
		for _, machine := range m.Machines(plan.CloudMachine) {
			units = append(units, machine.Units...)
		}
		known[uuid] = m.Notes.With(plan.Notes{Applications: applicationsOf(units), Controllers: controllersRunBy(m)})
	}
	for _, region := range f.Regions {
		listed := list.Map(region.Resources, func(r *Resource) *cloud.Resource { return r.Resource })
		region.Workload = newWorkload(region.cloud, listed, func(ref cloud.Ref) string { return f.provenOwner(region, ref) }, known)
		for _, r := range list.Filter(region.Resources, (*Resource).Claimable) {
			f.claimAsMade(r, region.Workload.judge(r.Resource))
		}
		for uuid, m := range f.byUUID {
			m.Notes = m.Notes.With(region.Workload.notesOn(uuid))
		}
	}
}

func (f *Facts) claimAsMade(r *Resource, made Made) {
	m := f.byUUID[made.Model]
	if m == nil {
		return
	}
	if made.Evidence == plan.EvidenceHint && !made.Unexplained {
		r.Formerly = m
		r.WhyNot = made.Why
		r.Shared = true
		return
	}
	r.Owner = m
	r.Evidence = made.Evidence
	r.Via = made.Via
	r.Made = &made
	m.Resources = append(m.Resources, r)
	if made.Evidence == plan.EvidenceWorkloadVolume && f.Policy.KeepStorage {
		m.Notes.StorageKept = true
	}
}

// provenOwner returns the UUID of the model whose own a resource is, or was until it was
// deleted: a port or a balancer may go on naming it.
func (f *Facts) provenOwner(region *Region, ref cloud.Ref) string {
	if r := region.byRef[ref]; r != nil {
		if r.Proven() {
			return r.Owner.UUID
		}
		// A port that outlives its server stays, but has nobody else behind it.
		isUnboundPort := r.Kind == cloud.Port && len(r.Linked(cloud.BoundTo)) == 0
		if isUnboundPort && r.Disowned && r.Formerly != nil {
			return r.Formerly.UUID
		}
		return ""
	}
	key := region.Place.Key(ref)
	remembered := f.memories[key]
	if remembered.Item != nil && (!remembered.tentative || f.Gone[key]) {
		return remembered.ModelUUID
	}
	return ""
}

// controllersRunBy returns the controller whose own model m is, as its record or the journal has it.
func controllersRunBy(m *Model) []string {
	if !m.IsController {
		return nil
	}
	if m.Record != nil && m.Record.ControllerUUID != "" {
		return []string{m.Record.ControllerUUID}
	}
	if m.Journal != nil {
		return []string{m.Journal.ControllerUUID}
	}
	return nil
}

// LacksWords returns the --include words that r still needs, if a workload made it.
func (f *Facts) LacksWords(r *Resource) string {
	if r.Made == nil {
		return ""
	}
	return r.Made.Missing(f.included)
}

// Owed reports whether r must be gone before its model is, whether or not --include lets reaper take it.
func (f *Facts) Owed(r *Resource) bool {
	if !r.Evidence.OfWorkload() {
		// A wait is for all that a kill with the same words would delete by name.
		awaitedByName := f.Purpose == plan.Wait && r.byShortName && f.Policy.Include.NameMatches
		return r.Proven() || awaitedByName
	}
	if r.Made.Unexplained {
		return !f.Protects(r) // that is its owner's word that it is not the model's
	}
	// What --keep-storage may release is owed until it has been.
	toRelease := f.Policy.KeepStorage && r.Kind == cloud.Volume && f.LacksWords(r) == ""
	return toRelease || !r.isKeptStorage()
}

// isKeptStorage reports whether r is a cluster's volume or snapshot, of a model that was removed with --keep-storage.
func (r *Resource) isKeptStorage() bool {
	return r.Evidence == plan.EvidenceWorkloadVolume && r.Owner.Notes.StorageKept
}

// goneBeforeMade returns what must be gone before something that a workload made. A live cluster
// would use it, or make it anew. An identity is the account's, so an instance in any region may be using it.
func (f *Facts) goneBeforeMade(r *Resource) []*Resource {
	before := append(r.Region.listed(r.Made.After), r.Owner.Instances()...)
	if r.Kind != cloud.InstanceProfile {
		return before
	}
	usesIt := func(user *Resource) bool { return slices.Contains(user.Linked(cloud.Uses), r.Ref()) }
	for _, region := range f.Regions {
		before = append(before, list.Filter(region.lookUp().linkingTo[r.Ref()], usesIt)...)
	}
	return before
}
