package planner

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

func (p *planner) reportSweep() {
	if p.Purpose == plan.Sweep {
		p.failForUnreadRecords()
	}
	if p.Underway {
		return
	}
	p.checkControllers()
	if p.Policy.Grace > 0 && !p.Policy.Expires() {
		p.warn("--grace puts off only what --ttl or --ttl-tags would take, and neither is set")
	}
	// A status foresees what would be refused, and refuses nothing.
	if p.Purpose == plan.Sweep {
		for _, m := range p.chosen {
			p.reportSwept(m)
		}
		p.reportOutOfRegion()
	}
	p.checkCap()
}

// failForUnreadRecords tells of each instance that stays only because some other model's record could not be read.
func (p *planner) failForUnreadRecords() {
	for _, m := range list.Filter(p.chosen, func(m *rules.Model) bool { return p.decision.OnModel(m).Allowed }) {
		for _, r := range m.Instances() {
			if v := p.decision.OnResource(r); v.Reason == plan.ReasonUnread && v.Unread == rules.TheRecord {
				p.fail("%s of %s stays: %s", r.Label(), m.Label(), v.Detail)
			}
		}
	}
}

// reportOutOfRegion names the models that a TTL would cover, were their region the environment's.
func (p *planner) reportOutOfRegion() {
	spared := list.Filter(p.chosen, func(m *rules.Model) bool { return m.Listed && !m.IsController && p.TermOf(m).OutOfRegion })
	for _, region := range p.Regions {
		there := list.Filter(spared, func(m *rules.Model) bool { return m.Proven[0].Region == region })
		if len(there) > 0 {
			p.doubt("no TTL applies to %s, since the environment names another region: say where it does, as in --region %s",
				say.Labels(there), region.Place.Region)
		}
	}
}

// checkControllers is loud about a controller that leaves the sweep blind.
func (p *planner) checkControllers() {
	for _, c := range p.Consulted() {
		dead := slices.Contains(p.Policy.DeadControllers, c.UUID)
		if dead && !c.Silent {
			p.halt(wholeTarget, plan.ReasonNotDead, "controller %s is given as --dead-controller, but something answers at its address", c.Name)
		}
		if dead || c.Complete {
			continue
		}
		partialListWillDo := p.Policy.Expires() || p.Purpose == plan.Status
		if c.Answered && partialListWillDo {
			p.warn("controller %s: %s", c.Name, c.Detail)
		} else {
			p.fail("controller %s: %s", c.Name, c.Detail)
		}
	}
}

func (p *planner) reportSwept(m *rules.Model) {
	v := p.decision.OnModel(m)
	switch v.Alarm {
	case rules.Refuses:
		p.refuse(m, v.Reason, "%s: %s", m.Label(), v.Detail)
	case rules.Fails:
		p.fail("%s", v.Detail)
	case rules.Unproven:
		p.fail("%s is past its TTL, and stays: %s", m.Label(), p.WhyNotCleared(m))
	}
	if p.decision.GoesWhole(m) {
		p.warnOfLosses(m)
	}
	// A file carries no consent, and the want of it must not pass for success.
	saved := p.Approved(m)
	wasDeclared := saved.Action == plan.Delete && saved.Reason == plan.ReasonDeadController
	if wasDeclared && !v.Allowed && !slices.Contains(p.Policy.DeadControllers, saved.ControllerUUID) {
		p.refuse(m, plan.ReasonUnproven, "a saved plan cannot declare the controller of %s dead: run %s",
			m.Label(), m.Command("sweep", "--dead-controller", saved.ControllerUUID))
	}
}

// overTheCap returns how many instances a sweep would delete, if that is more than anyone expected.
func (p *planner) overTheCap() (count int, over bool) {
	for _, r := range p.Resources {
		if r.RunsAgents() && (p.decision.Goes(r) || p.awaitsLock(r)) {
			count++
		}
	}
	capped := p.Purpose.Sweeps() && !p.Underway && p.Policy.MaxInstances > 0
	return count, capped && count > p.Policy.MaxInstances
}

func (p *planner) checkCap() {
	count, over := p.overTheCap()
	if !over {
		return
	}
	p.halted = true
	if p.Purpose == plan.Status {
		p.warn("a sweep would delete %s, and so be refused: that is over --max-instances %d", say.Count(count, "instance"), p.Policy.MaxInstances)
		return
	}
	p.refuse(wholeTarget, plan.ReasonTooMany, "the sweep would delete %s, over --max-instances %d: read the plan, then raise the limit",
		say.Count(count, "instance"), p.Policy.MaxInstances)
}

// noticeFor returns the step, if any, that a sweep takes on m's mark.
func (p *planner) noticeFor(m *rules.Model) plan.Op {
	if !p.Purpose.Sweeps() || p.Underway {
		return ""
	}
	var op plan.Op
	if v := p.decision.OnModel(m); v.Announce {
		op = plan.OpAnnounce
	} else if m.Life().Marked && p.isSpared(m, v) {
		op = plan.OpUnmark
	}
	if p.Shrink && !plan.HasStep(p.Approved(m).Notices, op, "") {
		return ""
	}
	return op
}

// isSpared reports whether something that was read keeps m from its TTL, which ends its mark. Else a model that
// was announced, and then blocked for a month, would go on the night that the block is lifted, with no new
// notice. A controller that does not answer spares nothing, so the mark stands through an outage.
func (p *planner) isSpared(m *rules.Model, v rules.Verdict) bool {
	if !p.Policy.Expires() || p.PartlyHidden() || p.decision.GoesWhole(m) {
		return false
	}
	term := p.TermOf(m)
	lostItsTag := p.Policy.TTLTags && term.LostTTL && term.Lifespan == 0
	if p.Held(m) || lostItsTag {
		return true
	}
	// A model that this policy does not cover may have been marked by another.
	hasBadTag := p.Policy.TTLTags && len(term.Unreadable) > 0
	if term.Lifespan == 0 && !hasBadTag {
		return false
	}
	if v.Reason == plan.ReasonProtected {
		return term.Name == m.Name // else only the mark tells the name that protects it
	}
	if !p.Expired(m) {
		return true
	}
	if v.Waiting || v.Unread != 0 {
		return false
	}
	if v.Reason == plan.ReasonController {
		return p.Policy.KillController // so one of its models stays
	}
	return slices.Contains([]plan.Reason{plan.ReasonHeld, plan.ReasonMigrating, plan.ReasonBlocked, plan.ReasonOffer}, v.Reason)
}

// describeTerm adds to a model's entry when it falls due, and its hold or mark.
func (p *planner) describeTerm(out *plan.Model, m *rules.Model) {
	term := p.TermOf(m)
	notice := term.Notice(p.Policy.Grace)
	if !term.Ends().IsZero() {
		term.Lifespan = max(term.Lifespan, p.Policy.OlderThan)
		out.Expires = term.Ends().UTC().Truncate(time.Second)
	}
	if p.Held(m) {
		out.Hold = term.Hold
		if !out.Expires.IsZero() && term.Hold.ActiveAt(out.Expires) {
			out.Expires = term.Hold.Until
		}
	} else if !notice.At.IsZero() {
		out.Mark = &notice
	}
}

// reportMisleadingTags names the tags that do not do what whoever wrote them may think.
func (p *planner) reportMisleadingTags(m *rules.Model) {
	if term := p.TermOf(m); p.Policy.TTLTags {
		if len(term.Unreadable) > 0 {
			p.doubt("%s has the tag %s, which is no duration such as 4h or 7d, so it never expires", m.Label(), say.Some(term.Unreadable))
		} else if term.Partial && term.Lifespan == 0 {
			p.doubt("%s has the tag %s on only some of its machines, or only on a volume, so it never expires", m.Label(), plan.TagTTL)
		}
	}
	misled := list.Filter(m.Resources, func(r *rules.Resource) bool { return rules.MisleadingKeep(r) != "" })
	if len(misled) > 0 {
		p.warn("the tag %s protects %s for ever, not for that long: give it a date, or use reaper keep %s --for DURATION",
			rules.MisleadingKeep(misled[0]), say.Labels(misled), p.Handle(m))
	}
}
