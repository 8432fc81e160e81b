package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// approval is the plan that these facts follow, indexed. It is empty for a first plan.
type approval struct {
	plan.Document
	models map[string]plan.Model
	items  map[plan.Key]*plan.Item
	// kept holds why the earlier plans of this run kept what they kept.
	kept map[plan.Key]plan.Reason
	// losesData holds the models of which it deletes an instance or a volume.
	losesData map[string]bool
}

func approvalOf(in plan.Input) approval {
	a := approval{kept: map[plan.Key]plan.Reason{}, losesData: map[string]bool{}}
	if in.Earlier != nil {
		a.Document = *in.Earlier
	}
	a.models = make(map[string]plan.Model, len(a.Models))
	for _, m := range a.Models {
		a.models[m.UUID] = m
	}
	a.items = make(map[plan.Key]*plan.Item, len(a.Resources))
	for i := range a.Resources {
		item := &a.Resources[i]
		a.items[item.Key()] = item
		if item.Action == plan.Keep {
			a.kept[item.Key()] = item.Reason
		}
		holdsData := item.Kind == cloud.Instance || (item.Kind == cloud.Volume && !item.Evidence.OfWorkload())
		if holdsData && item.Action == plan.Delete {
			a.losesData[item.ModelUUID] = true
		}
	}
	for i := range in.Kept {
		a.kept[in.Kept[i].Key()] = in.Kept[i].Reason
	}
	return a
}

// Approved returns what the earlier plan says of m. Its Action is empty if that lacks m.
func (f *Facts) Approved(m *Model) plan.Model { return f.approval.models[m.UUID] }

// WasLeft reports whether the earlier plan says that r should go, and cannot.
func (f *Facts) WasLeft(r *Resource) bool {
	item := f.approval.items[r.Key()]
	return item != nil && item.Left
}

// FollowsModels reports whether the earlier plan's models take the place of the selection,
// so that a name cannot come to mean another model. A sweep selects by its policy each time.
func (f *Facts) FollowsModels() bool { return f.Earlier != nil && f.Purpose != plan.Sweep }

// FollowedModels returns those models.
func (f *Facts) FollowedModels() []plan.Model {
	if !f.FollowsModels() {
		return nil
	}
	return list.Filter(f.Earlier.Models, func(m plan.Model) bool { return !f.Shrink || m.Action == plan.Delete })
}

// ModelOf returns the model that a document tells of, or nil.
func (f *Facts) ModelOf(told plan.Model) *Model {
	if told.UUID != "" {
		return f.byUUID[told.UUID]
	}
	return list.First(f.byName[told.Name], func(m *Model) bool { return m.UUID == "" })
}

// ApprovedIntents returns what the earlier plan set out to do, and why.
func (f *Facts) ApprovedIntents() (intents []Intent) {
	for _, told := range f.approval.Models {
		m := f.ModelOf(told)
		switch {
		case m == nil:
			continue
		case told.Action == plan.Delete:
			intents = append(intents, Intent{m, told.Reason})
		case told.Action == plan.Prune:
			intents = append(intents, Intent{m, Surplus})
		case told.Reason == plan.ReasonGrace:
			intents = append(intents, Intent{m, plan.ReasonExpired})
		}
	}
	return intents
}

// ChangedSince compares a resource as it was planned with a later look at it, and
// says why it must be spared after all. The reason is empty if it is as it was.
func ChangedSince(cloudName string, planned, latest *cloud.Resource) (plan.Reason, string) {
	if !Knows(cloudName) {
		return plan.ReasonUnsupported, "reaper does not know its cloud"
	}
	was, is := clouds[cloudName].signature(planned), clouds[cloudName].signature(latest)
	if is.Released {
		return plan.ReasonReleased, "it was released after the plan"
	}
	if is.By != plan.EvidenceTag && planned.Name != latest.Name {
		return plan.ReasonNotOwned, "it was renamed after the plan"
	}
	if was.CopyOf == "" && is.CopyOf != "" {
		return plan.ReasonNotOwned, "it has changed since the plan: " + is.WhyCopy
	}
	if was != is {
		return plan.ReasonNotOwned, "its model tag changed after the plan"
	}
	if planned.Serial != latest.Serial {
		return plan.ReasonNotInPlan, "it was replaced after the plan by another of the same name"
	}
	if latest.Lock == cloud.Locked && planned.Lock == cloud.Unlocked {
		return plan.ReasonLocked, "it was locked after the plan"
	}
	for _, ref := range uses(latest) {
		if !slices.Contains(uses(planned), ref) {
			return plan.ReasonInUse, "it was attached to " + ref.String() + " after the plan"
		}
	}
	return "", ""
}

// ApprovesStep reports whether the approved plan, if there is one, has this call to Juju.
func (f *Facts) ApprovesStep(m *Model, op plan.Op, arg string) bool {
	return !f.Shrink || plan.HasStep(f.Approved(m).Steps, op, arg)
}

func sameModelAsApproved(d *Decision, m *Model) *Verdict {
	reason := d.intents[m]
	changed := keep(plan.ReasonNotInPlan, "it has changed since the plan")
	approved := d.Approved(m)
	if d.Underway && approved.Action == plan.Keep {
		return changed // its grace has ended during the run
	}
	if !d.Shrink || d.Underway || reason == plan.ReasonRequested {
		return nil
	}
	if reason == Surplus {
		// A model with nothing to prune is reported as kept either way.
		if approved.Action != plan.Prune && !d.Drift(m).Empty() {
			return changed
		}
		return nil
	}
	// Carrying out the plan is itself what makes a model gone.
	sameReason := approved.Reason == reason || m.State == plan.StateGone
	if approved.Action != plan.Delete || !sameReason {
		return changed
	}
	if slices.ContainsFunc(m.Proven, func(r *Resource) bool { return d.approval.items[r.Key()] == nil }) {
		return keep(plan.ReasonNotInPlan, "it has new resources since the plan")
	}
	return nil
}

func resourceApproved(d *Decision, r *Resource) *Verdict {
	if !d.Shrink {
		return nil
	}
	if item := d.approval.items[r.Key()]; item != nil && item.ModelUUID == r.Owner.UUID && item.Serial == r.Serial {
		toRelease := item.Reason == plan.ReasonKeepStorage && d.Policy.KeepStorage
		if item.Action == plan.Delete || toRelease {
			return nil
		}
	}
	return keep(plan.ReasonNotInPlan, "the plan kept it or did not have it; a new run judges it afresh")
}

func evidenceAsApproved(d *Decision, r *Resource) *Verdict {
	item := d.approval.items[r.Key()]
	if item == nil || kinds[r.Kind].only != "" {
		return nil
	}
	was, is := evidence[item.Evidence], evidence[r.Evidence]
	lostSignature := was.signed && !is.signed
	lostProof := was.proof && !is.proof
	if lostSignature || lostProof {
		return keep(plan.ReasonNotInPlan, "it has lost the evidence that the plan had")
	}
	return nil
}

func notShownAsKept(d *Decision, r *Resource) *Verdict {
	reason, shown := d.approval.kept[r.Key()]
	if !shown {
		return nil
	}
	if reason != plan.ReasonKeepStorage || !d.Policy.KeepStorage {
		return keep(plan.ReasonNotInPlan, "the plan kept it ("+string(reason)+"); a new run judges it afresh")
	}
	if r.Kind != cloud.Volume {
		return keep(plan.ReasonKeepStorage, "its volume is kept")
	}
	if !r.isStorage() {
		return keep(plan.ReasonNotInPlan, "the plan released it, and it has become part of an instance since")
	}
	return nil
}
