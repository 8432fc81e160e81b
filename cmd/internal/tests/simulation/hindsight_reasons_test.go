package simulation

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// keeping is why a plan keeps something. The reason is empty if the plan does not show it at all.
type keeping struct {
	reason plan.Reason
	detail string
	// model is the one that the reason is about.
	model string
	// disowned means that the plan does not have the resource as the model's.
	disowned bool
	// nameless means that the whole model is protected, and nothing tells its name.
	nameless bool
	// untold means that the model goes, and only its destroy is withheld.
	untold bool
}

// keeps returns nil if the plan has the change.
func (p *newPlan) keeps(s sending) *keeping {
	why := keeping{model: s.model, disowned: s.ref.ID != ""}
	m := p.model(s.model)
	if m != nil {
		if s.ref.ID == "" && m.Action == plan.Delete && (len(m.Steps) > 0 || p.endsController(m.ControllerUUID)) {
			return nil
		}
		why.reason, why.detail = reasonOf(m), m.Detail
		why.nameless = m.Reason == plan.ReasonProtected && m.Name == ""
		why.untold = s.ref.ID == "" && m.Action == plan.Delete
	}
	for _, item := range p.Resources {
		if item.Ref() != s.ref || item.Region != s.region {
			continue
		}
		if item.Action == plan.Delete {
			return nil
		}
		why.disowned = item.Reason == plan.ReasonNotOwned
		why.nameless = why.nameless && item.Tags[keepTag] == ""
		why.reason, why.detail = item.Reason, p.withCauses(item.Detail)+" / "+why.detail
	}
	// An unrecorded volume needs its --include word only because its model lives on.
	livesOn := m != nil && reasonOf(m) == plan.ReasonAlive
	if why.reason == plan.ReasonNotIncluded && livesOn {
		why.reason = plan.ReasonAlive
	}
	if why.reason == plan.ReasonRefused && p.refusesOnlyOthers(s.model) {
		return nil
	}
	if why.reason == plan.ReasonRefused || why.reason == plan.ReasonController {
		if hosted := p.keeperOf(m); hosted != nil {
			why = keeping{reason: reasonOf(hosted), detail: "its model " + hosted.Name + " stays: " + hosted.Detail, model: hosted.UUID}
		}
	}
	// A kill with --older-than refuses a named model for the age that a sweep would keep it for.
	forItsAge := func(r plan.Refusal) bool { return r.Reason == plan.ReasonYoung && r.ModelUUID == why.model }
	forAnotherCause := func(r plan.Refusal) bool { return r.Reason != plan.ReasonYoung && r.Reason != plan.ReasonController }
	if why.reason == plan.ReasonRefused && slices.ContainsFunc(p.Refusals, forItsAge) && !slices.ContainsFunc(p.Refusals, forAnotherCause) {
		why.reason = plan.ReasonYoung
	}
	return &why
}

// reasonOf returns why a model stays or goes. That of a pruned one tells only of what it loses.
func reasonOf(m *plan.Model) plan.Reason {
	if m.Action == plan.Prune {
		return plan.ReasonAlive
	}
	return m.Reason
}

// keeperOf returns the hosted model for whose sake a controller's own model stays, or nil.
func (p *newPlan) keeperOf(own *plan.Model) *plan.Model {
	if own == nil || !own.IsController {
		return nil
	}
	detail := own.Detail
	for _, r := range p.Refusals {
		if r.ModelUUID == own.UUID && r.Reason == plan.ReasonController {
			detail = r.Detail
		}
	}
	for _, m := range slices.Concat(p.Models, p.Skipped) {
		if !m.IsController && m.UUID != "" && strings.Contains(detail, m.UUID) {
			return &m
		}
	}
	return nil
}

// withCauses adds why each thing stays that a sentence names. A trunk is kept for its port, and that for its instance.
func (p *newPlan) withCauses(detail string) string {
	for more := true; more; {
		more = false
		for _, item := range p.Resources {
			named := item.Reason == plan.ReasonInUse && strings.Contains(detail, item.Ref().String())
			if named && !strings.Contains(detail, item.Detail) {
				detail, more = detail+"; "+item.Detail, true
			}
		}
	}
	return detail
}

// refusesOnlyOthers reports whether a kill is refused for its other models alone. One that is under way goes on with this one.
func (p *newPlan) refusesOnlyOthers(uuid string) bool {
	coversIt := func(r plan.Refusal) bool { return r.ModelUUID == "" || r.ModelUUID == uuid }
	return p.Purpose == plan.Kill && len(p.Refusals) > 0 && !slices.ContainsFunc(p.Refusals, coversIt)
}

// endsController reports whether the plan deletes a controller, whose records then go without a step.
func (p *newPlan) endsController(uuid string) bool {
	return slices.ContainsFunc(p.Models, func(m plan.Model) bool { return m.IsController && m.ControllerUUID == uuid && m.Action == plan.Delete })
}

func (p *newPlan) model(uuid string) *plan.Model {
	for _, m := range slices.Concat(p.Models, p.Skipped) {
		if m.UUID == uuid {
			return &m
		}
	}
	return nil
}

// erased reports whether the plan keeps something only for what the run's own deletes erase.
func (w *world) erased(s sending, why *keeping) bool {
	// A deed may come too late for an instance, whose delete then frees all that was kept for its sake.
	isItsCause := func(c sim.Change) bool {
		return c.Effect == sim.Deleted && c.Time.Before(s.at) && c.Ref != s.ref && strings.Contains(why.detail, c.Ref.String())
	}
	// The run has deleted what told that no --protect matches it, or Juju's teardown all that had the hold.
	lostItsHold := why.reason == plan.ReasonHeld && !s.holdStands
	if s.begun[why.model] && (why.nameless || lostItsHold) {
		return true
	}
	if why.reason == plan.ReasonInUse || why.untold || why.reason == plan.ReasonProtected && w.hindsight.expires {
		return slices.ContainsFunc(w.cloud.Changes(), isItsCause)
	}
	// Such a deed came within the window before the instance's delete, after which no read shows it.
	leftNoTrace := func(c *claim) bool { return c.thing.Ref == s.ref && c.traceless && c.void }
	if slices.ContainsFunc(w.claims, leftNoTrace) {
		return true
	}
	if why.disowned && w.hungOnLateRescue(s) {
		return true
	}
	byDateOrTag := []plan.Reason{"", plan.ReasonYoung, plan.ReasonGrace}
	if w.hindsight.expires {
		// These are what a plan says of a model that is not past its TTL.
		byDateOrTag = append(byDateOrTag, plan.ReasonAlive, plan.ReasonForeign, plan.ReasonUnproven)
	}
	return s.begun[why.model] && slices.Contains(byDateOrTag, why.reason)
}

// hungOnLateRescue reports whether the subject was the model's by way of an instance that somebody took out of the
// model too late for its delete. A plan made in between disowns both, and no later read shows that.
func (w *world) hungOnLateRescue(s sending) bool {
	th := w.byRef[s.ref]
	if th == nil || th.claim != nil {
		return false
	}
	parents := slices.Clone(th.sparedWith)
	for _, parent := range th.sparedWith {
		parents = append(parents, parent.sparedWith...) // an address is on a port, and a snapshot of a disk
	}
	return slices.ContainsFunc(w.cloud.Changes(), func(c sim.Change) bool {
		instance := w.byRef[c.Ref]
		deletedBefore := c.Ref.Kind == cloud.Instance && c.Effect == sim.Deleted && c.Time.Before(s.at)
		return deletedBefore && instance != th && slices.Contains(parents, instance) && instance.claim != nil
	})
}
