package planner

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// reportVerdicts says aloud what the command must not pass over.
func (p *planner) reportVerdicts() {
	for _, m := range p.chosen {
		p.reportMisleadingTags(m)
	}
	switch p.Purpose {
	case plan.Kill:
		p.reportKill()
	case plan.Wait:
		p.reportWait()
	case plan.Holding, plan.Unholding:
		p.reportHold()
	case plan.Sweep, plan.Status:
		p.reportSweep()
	}
}

func (p *planner) silentControllers() []plan.Controller {
	return list.Filter(p.Consulted(), func(c plan.Controller) bool { return !c.Answered })
}

// reportKill lets one refusal stop every model.
func (p *planner) reportKill() {
	for _, m := range p.chosen {
		v := p.decision.OnModel(m)
		if v.Allowed {
			p.warnOfLosses(m)
			continue
		}
		p.halted = true
		if v.Alarm == rules.Fails {
			p.fail("%s", v.Detail)
		} else {
			p.refuse(m, v.Reason, "%s: %s", m.Label(), v.Detail)
		}
	}
	if p.Underway {
		return
	}
	for _, c := range p.silentControllers() {
		if p.ControllerWasKilled(c.UUID) {
			continue
		}
		p.fail("controller %s: %s", c.Name, c.Detail)
		// Its list might hold the model that a name means.
		mayBeThere := func(ref plan.ModelRef) bool {
			return ref.Name != "" && (ref.Controller == "" || ref.Controller == c.Name)
		}
		if p.Earlier == nil && slices.ContainsFunc(p.Selection.Models, mayBeThere) {
			p.halted = true
		}
	}
}

// warnOfLosses tells who is not asked when m goes.
func (p *planner) warnOfLosses(m *rules.Model) {
	if p.Underway {
		return
	}
	unknownController := m.ControllerUUID != "" && m.Controller == nil && len(p.Consulted()) > 0
	if p.Purpose == plan.Kill && unknownController && m.Present() {
		p.warn("%s belongs to controller %s, which the Juju client does not know, and reaper will not tell", m.Label(), m.ControllerUUID)
	}
	if m.Listed {
		for _, relation := range p.decision.CutRelations(m) {
			p.warn("--break-offers overrides a live consumer: %s", p.Describe(relation))
		}
		return
	}
	if m.Record == nil || m.State == plan.StateGone {
		return
	}
	// Only a saved file knows of these, which is too little to refuse.
	for _, offer := range m.Record.Offers {
		if count := max(offer.Connected, len(offer.Connections)); count > 0 {
			p.warn("%s shows offer %s of %s with %s: its consumers lose it, and nobody tells them", m.Record.Source, offer.Name, m.Label(), say.Count(count, "connection"))
		}
	}
}

func (p *planner) reportWait() {
	for _, m := range p.chosen {
		if p.Underway {
			break
		}
		if v := p.WhyUnseen(m); v != nil {
			p.refuse(m, v.Reason, "%s: %s", m.Label(), v.Detail)
		} else if why := p.WhyNotCleared(m); why != "" {
			p.fail("%s: %s. To watch the cloud alone, add --no-juju", m.Label(), why)
		}
	}
	for _, c := range p.silentControllers() {
		p.fail("controller %s: %s", c.Name, c.Detail)
	}
}

// reportHold never tells whoever places a hold that all is well when no model was found.
func (p *planner) reportHold() {
	if p.unmatched {
		p.fail("not every model was found in %s: check the name and the credentials, or use its UUID", p.Searched())
	}
	for _, c := range p.silentControllers() {
		p.warn("controller %s: %s", c.Name, c.Detail)
	}
}

// modelVerdict returns what the document says of m.
func (p *planner) modelVerdict(m *rules.Model) rules.Verdict {
	if p.watchesOnly() {
		return rules.Verdict{Reason: plan.ReasonRequested}
	}
	v := p.decision.OnModel(m)
	wouldChange := v.Allowed || p.noticeFor(m) != "" || p.Purpose == plan.Kill
	if p.halted && wouldChange {
		return rules.Verdict{Reason: plan.ReasonRefused}
	}
	if isSafeguards(v) {
		return rules.Verdict{Reason: plan.ReasonRefused, Detail: "a safeguard refused it"}
	}
	return v
}

// isSafeguards reports whether the document's refusals or errors have the verdict's cause.
func isSafeguards(v rules.Verdict) bool { return v.Alarm == rules.Refuses || v.Alarm == rules.Fails }

// verdictOn returns what the document says of one of a chosen model's resources.
func (p *planner) verdictOn(r *rules.Resource) rules.Verdict {
	if p.watchesOnly() && !p.Owed(r) {
		return rules.Verdict{Reason: plan.ReasonNotIncluded, Detail: "it is not proven the model's, and is not waited for"}
	}
	if p.watchesOnly() {
		return rules.Verdict{Reason: plan.ReasonRequested}
	}
	v, ofModel := p.decision.OnResource(r), p.decision.OnModel(r.Owner)
	modelRefused := isSafeguards(ofModel) || (p.Purpose == plan.Kill && !ofModel.Allowed)
	// Nobody reads the locks for a run that is refused.
	wouldChange := v.Allowed || v.Reason == plan.ReasonKeepStorage || p.awaitsLock(r)
	if modelRefused || (p.halted && wouldChange) {
		return rules.Verdict{Reason: plan.ReasonRefused}
	}
	return v
}

// awaitsLock reports whether r stays only for want of a read of its own lock, or of its instance's.
func (p *planner) awaitsLock(r *rules.Resource) bool {
	return p.decision.OnResource(r).Unread == rules.TheLock
}

func (p *planner) goes(r *rules.Resource) bool { return !p.halted && p.decision.Goes(r) }

func (p *planner) goesWhole(m *rules.Model) bool { return !p.halted && p.decision.GoesWhole(m) }
