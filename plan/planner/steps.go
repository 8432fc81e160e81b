package planner

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// stepsFor shows the changes that deleting r may take.
func (p *planner) stepsFor(r *rules.Resource) (steps []plan.Step) {
	if r.Lock == cloud.Locked {
		steps = append(steps, plan.Step{Op: plan.OpUnlock})
	}
	if !p.decision.Unblocked(r) {
		return steps
	}
	// No order of deletes frees groups that name each other.
	for _, named := range list.Filter(r.NamedGroups(), p.decision.Unblocked) {
		steps = append(steps, plan.Step{Op: plan.OpRevokeRule, Arg: named.ID})
	}
	if r.Kind == cloud.Namespace && r.State == cloud.Ready {
		return []plan.Step{{Op: plan.OpEndPods}, {Op: plan.OpForcePods, IfStuck: true}, {Op: plan.OpRemoveFinalizers, IfStuck: true}}
	}
	// A volume in ordinary use is freed by its instance's deletion.
	if r.State == cloud.Ready && len(r.Users()) > 0 {
		return steps
	}
	waits := len(p.decision.OrderOf(r).After) > 0
	for i, remedy := range r.Remedies {
		optional := !remedy.Essential && remedy.After > 0
		steps = append(steps, plan.Step{Op: plan.Op(remedy.Change.Op), Arg: remedy.Change.Arg, IfStuck: i > 0 || optional || waits})
	}
	return steps
}

// ghostSteps removes a live model's machines whose instances are gone, and tells of those that stay.
func (p *planner) ghostSteps(m *rules.Model) []plan.Step {
	if !p.Policy.Include.Ghosts {
		return nil
	}
	for _, ghost := range p.decision.Drift(m).Ghosts {
		if ghost.Stays == "" || !p.ApprovesStep(m, plan.OpRemoveGhost, ghost.ID) {
			continue
		}
		if ghost.Stays == m.Record.CannotRemove && p.Purpose == plan.Sweep {
			p.refuse(m, plan.ReasonForbidden, "the ghosts of %s stay: %s", m.Label(), ghost.Stays)
			break
		}
		p.warn("ghost machine %s of %s stays: %s", ghost.ID, m.Label(), ghost.Stays)
	}
	return list.Map(p.decision.RemovableGhosts(m), func(ghost rules.Ghost) plan.Step { return plan.Step{Op: plan.OpRemoveGhost, Arg: ghost.ID} })
}

// destroySteps finishes Juju's side of a listed model that goes, or says why Juju is not told.
func (p *planner) destroySteps(m *rules.Model) (steps []plan.Step, withheld string) {
	if m.IsController {
		return nil, p.whyControllerLives(m)
	}
	// A controller whose instances are all deleted takes its records along.
	if own := p.OwnModelOf(m.ControllerUUID); p.goesWhole(own) && p.whyControllerLives(own) == "" {
		return nil, ""
	}
	if !m.RecordIsComplete() {
		p.warn("the record of %s could not be read whole, so the plan may lack untagged resources of it", m.Label())
	}
	if v := p.decision.OnTeardown(m); !v.Allowed {
		return nil, v.Detail
	}
	steps = p.callsThatDestroy(m)
	for _, step := range steps {
		if !p.ApprovesStep(m, step.Op, step.Arg) {
			return nil, strings.TrimSpace("the plan did not have the step " + string(step.Op) + " " + step.Arg)
		}
	}
	return steps, ""
}

// whyControllerLives says why a controller, whose own model is m, goes on running.
func (p *planner) whyControllerLives(m *rules.Model) string {
	instances := m.Instances()
	if kept := list.First(instances, func(r *rules.Resource) bool { return !p.goes(r) }); kept != nil {
		return kept.Label() + " is kept"
	}
	hadSome := m.Journal != nil || slices.ContainsFunc(m.Remembered, func(item *plan.Item) bool { return item.Kind == cloud.Instance })
	if len(instances) == 0 && !hadSome {
		return "a controller ends with its instances, and this one has none here"
	}
	return ""
}

func (p *planner) callsThatDestroy(m *rules.Model) (steps []plan.Step) {
	// Once a namespace has gone, Juju would only spend ten seconds to find that. Other models need it to end their relations.
	related := len(m.Record.Offers)+len(m.Record.Consumed) > 0 || !m.Record.HasGuards
	if rules.TraitsOf(m.Record.Provider).Pods && !related {
		return []plan.Step{{Op: plan.OpDropRecord}}
	}
	for _, offer := range m.Record.Offers {
		if offer.Connected > 0 || len(offer.Connections) > 0 {
			steps = append(steps, plan.Step{Op: plan.OpRemoveOffer, Arg: offer.Name})
		}
	}
	steps = append(steps, plan.Step{Op: plan.OpDestroyModel})

	// These two outlast a forced destroy.
	var removals []plan.Step
	for _, machine := range m.Machines(plan.ManualMachine) {
		removals = append(removals, plan.Step{Op: plan.OpRemoveMachine, Arg: machine.ID})
	}
	for _, name := range m.Record.Consumed {
		removals = append(removals, plan.Step{Op: plan.OpRemoveConsumed, Arg: name})
	}
	if m.Record.CannotRemove == "" {
		steps = append(steps, removals...)
	} else if len(removals) > 0 {
		p.warn("the consumed offers and manual machines of %s are left to Juju's destroy, and may hold it up: %s", m.Label(), m.Record.CannotRemove)
	}

	// A model that is stuck over a clean cloud has lingered already.
	hasLingered := m.State == plan.StateStuck && !m.Present()
	return append(steps, plan.Step{Op: plan.OpDropRecord, IfStuck: !hasLingered})
}
