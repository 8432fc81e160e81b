package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

func resourceNotManaged(_ *Decision, r *Resource) *Verdict {
	if r.Manager != "" {
		return keep(plan.ReasonManaged, "it belongs to "+r.Manager)
	}
	return nil
}

func resourceNotProtected(d *Decision, r *Resource) *Verdict {
	if why := d.protection.Of(r.Resource, d.Now); why != "" {
		return keep(plan.ReasonProtected, why)
	}
	return nil
}

func resourceBeyondDoubt(_ *Decision, r *Resource) *Verdict {
	if r.Doubt != "" {
		return keep(plan.ReasonAmbiguous, r.Doubt)
	}
	return nil
}

func resourceIncluded(d *Decision, r *Resource) *Verdict {
	if r.byShortName && !d.Policy.Include.NameMatches {
		return keep(plan.ReasonNotIncluded, "only a name suggests the model; --include name-matches deletes it")
	}
	if words := d.LacksWords(r); words != "" {
		return keep(plan.ReasonNotIncluded, "it came with the model's workload; --include "+words+" deletes it")
	}
	if r.Made == nil && !mayTake(r.Kind, r.Evidence, d.included) {
		return keep(plan.ReasonNotIncluded, "it may be your own; --include "+evidence[r.Evidence].include+" deletes it")
	}
	toBeReleased := d.Policy.KeepStorage && r.isStorage()
	if r.Retained && !d.Policy.Include.WorkloadVolumes && !toBeReleased {
		return keep(plan.ReasonNotIncluded, "its reclaim policy keeps it; --include workload-volumes deletes it with its disk, and --keep-storage releases it")
	}
	if d.losesSnapshots(r) && !toBeReleased {
		return keep(plan.ReasonNotIncluded, "its snapshots or backups would go with it; --include snapshots deletes both")
	}
	return nil
}

// losesSnapshots reports whether r holds snapshots inside it, which the operator has not included.
func (f *Facts) losesSnapshots(r *Resource) bool {
	return r.Snapshots > 0 && !f.Policy.Include.Snapshots
}

func notRecordedByAnother(d *Decision, r *Resource) *Verdict {
	for _, other := range r.recorders {
		if other != r.Owner && other.Listed && !d.GoesWhole(other) {
			return keep(plan.ReasonInUse, "the record of "+other.Label()+" lists it")
		}
	}
	return nil
}

// resourceOldEnough exempts a model that has passed whole, so that its sweep also takes what lands late.
func resourceOldEnough(d *Decision, r *Resource) *Verdict {
	reason := d.intents[r.Owner]
	passedWhole := reason == plan.ReasonExpired || reason == plan.ReasonStuck
	if reason == plan.ReasonRequested || (passedWhole && r.Proven()) {
		return nil
	}
	if r.lacksDate() || d.Age(r.Created) < d.Policy.OlderThan {
		return keep(plan.ReasonYoung, "it is not known to be older than --older-than "+text.FormatDuration(d.Policy.OlderThan))
	}
	return nil
}

// adoption is what the models that stay have as manual machines. Such an
// instance keeps the tags of the model that launched it.
type adoption struct {
	byAddress map[string]*Model
	// unread are the models that may have one, and whose machines could not be read.
	unread []*Model
}

func (d *Decision) adopted() *adoption {
	if d.adoption != nil {
		return d.adoption
	}
	d.adoption = &adoption{byAddress: map[string]*Model{}}
	for _, m := range d.Models {
		if d.intents[m] == plan.ReasonRequested && d.GoesWhole(m) {
			continue
		}
		if m.MayAdopt() && !m.Record.HasMachines && len(m.Record.Problems) > 0 {
			d.adoption.unread = append(d.adoption.unread, m)
		}
		for _, machine := range m.Machines(plan.ManualMachine) {
			for _, address := range machine.Addresses {
				d.adoption.byAddress[address] = m
			}
		}
	}
	return d.adoption
}

// adopterOf returns a model that stays and has r as a manual machine, or nil.
func (d *Decision) adopterOf(r *Resource) *Model {
	for _, ip := range r.IPs {
		if m := d.adopted().byAddress[ip]; m != nil {
			return m
		}
	}
	return nil
}

// MayAdopt reports whether m could have a manual machine that it needs.
func (m *Model) MayAdopt() bool {
	settled := m.Listed && !m.Dying() && !m.Record.Migrating
	return settled && !m.hasPods()
}

// MayBeAdopted reports whether r is an instance that another model could have as a
// manual machine. Juju refuses to adopt one that runs an agent.
func (r *Resource) MayBeAdopted() bool {
	reachable := r.IsInstance() && len(r.IPs) > 0 && !r.State.Leaving()
	return reachable && r.RecordedBy == nil
}

func instanceNotAdopted(d *Decision, r *Resource) *Verdict {
	if m := d.adopterOf(r); m != nil {
		return keep(plan.ReasonInUse, "it is a manual machine of "+m.Label())
	}
	m := list.First(d.adopted().unread, func(m *Model) bool { return m != r.Owner })
	if m != nil && r.MayBeAdopted() {
		return unread(TheRecord, "it may be a manual machine of "+m.Label()+", whose machines could not be read")
	}
	if !r.MayBeAdopted() {
		return nil
	}
	for _, c := range d.Consulted() {
		isDead := d.isDeclaredDead(c.UUID, &c) || d.ControllerWasKilled(c.UUID)
		if !c.Answered && !isDead {
			return unread(TheRecord, "it may be a manual machine of a model of controller "+c.Name+", which did not answer")
		}
	}
	return nil
}

func surroundingsRead(d *Decision, r *Resource) *Verdict {
	for _, kind := range r.Region.UnreadKinds {
		if why := d.whyUnreadKindKeeps(r, kind); why != "" {
			return unread(TheRegion, why)
		}
	}
	if r.State == cloud.Deleting {
		return nil // its parts are going already
	}
	// Listings lag, and the part may be protected.
	for _, part := range r.Linked(cloud.TakesAlong) {
		if r.Region.byRef[part] == nil && !d.Gone[r.Region.Place.Key(part)] {
			return unread(TheRegion, "deleting it would take along "+part.String()+", which could not be read")
		}
	}
	return nil
}

func (d *Decision) whyUnreadKindKeeps(r *Resource, kind cloud.Kind) string {
	ofKind := func(ref cloud.Ref) bool { return ref.Kind == kind && !d.Gone[r.Region.Place.Key(ref)] }
	matters := !slices.Contains(kinds[r.Kind].despiteUnread, kind)
	if matters && r.IsInstance() && kind.OfWorkload() {
		return "the balancers could not be listed, and it may be all that shows whose they are"
	}
	if (matters && r.IsInstance()) || slices.ContainsFunc(r.Linked(cloud.TakesAlong), ofKind) {
		return "deleting it would take along " + string(kind) + "s, which could not be listed"
	}
	if slices.ContainsFunc(r.unlistedUses(), ofKind) {
		return "it serves some " + string(kind) + " that could not be listed"
	}
	if row := kinds[kind]; row.parent == r.Kind && mayTake(kind, row.only, d.included) {
		return "its " + evidence[row.only].include + " could not be listed, and only it shows whose they are"
	}
	// A snapshot would keep such a disk, after its only proof had gone.
	restsOnIt := func(part *Resource) bool { return part.Kind == cloud.Volume && !part.signed() }
	if kind == cloud.Snapshot && r.IsInstance() && slices.ContainsFunc(r.parts(), restsOnIt) {
		return "snapshots could not be listed, and one may hold a disk that only this instance shows to be the model's"
	}
	// What is on one instance is on no other.
	onKnownInstance := kind == cloud.Instance && (len(r.Users()) > 0 || r.Via != cloud.Ref{})
	if matters && !onKnownInstance {
		return "some " + string(kind) + " that could not be listed may be using it"
	}
	return ""
}

func holdWouldShow(_ *Decision, r *Resource) *Verdict {
	m := r.Owner
	kind := list.First(r.Region.UnreadKinds, func(kind cloud.Kind) bool { return kinds[kind].taggable })
	if kind == "" || m.begun() {
		return nil
	}
	wouldShow := func(other *Resource) bool {
		return m.isTaggable(other) && other.Region.cloud.isThereFromTheStart(other, m)
	}
	if slices.ContainsFunc(m.Proven, wouldShow) {
		return nil
	}
	return unread(TheRegion, "nothing that would show a hold on its model could be listed: "+r.Region.Unread[kind].Error())
}

func resourceNotLocked(d *Decision, r *Resource) *Verdict {
	if r.Lock != cloud.Locked {
		return nil
	}
	if !d.Policy.Unlock {
		return keep(plan.ReasonLocked, "it is locked against deletion; --unlock lifts that")
	}
	// A plan has no step to unlock what it keeps for another reason, and that stays in any case.
	item := d.approval.items[r.Key()]
	asShown := item != nil && (item.Action == plan.Keep || plan.HasStep(item.Steps, plan.OpUnlock, ""))
	if d.Shrink && !asShown {
		return keep(plan.ReasonLocked, "it was locked after the plan")
	}
	return nil
}

// LockUnread reports whether r may be locked, for all that anyone has read.
func (r *Resource) LockUnread() bool { return r.Lock == cloud.LockUnread }

func lockWasRead(_ *Decision, r *Resource) *Verdict {
	if r.LockUnread() {
		return unread(TheLock, "its termination protection could not be read")
	}
	return nil
}
