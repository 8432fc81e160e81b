package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// stateOf returns m's standing with the controllers in play.
func (b *builder) stateOf(m *model) ModelState {
	c := b.controller(m.controllerUUID())
	switch {
	case m.moved || (m.listed && m.record.Migrating) || (!m.listed && len(m.controllerUUIDs()) > 1):
		return StateMigrating
	case !m.listed && c != nil && c.Complete && m.departed:
		return StateGone
	case m.dying() && !m.record.Since.IsZero() && b.age(m.record.Since) > b.in.Policy.OlderThan:
		return StateStuck
	case m.dying():
		return StateDying
	case m.record != nil:
		return StateAlive
	case c == nil && m.controllerUUID() != "" && len(b.in.Record.Controllers) > 0:
		return StateForeign
	}
	return StateUnknown
}

func (b *builder) age(t time.Time) time.Duration { return b.in.Now.Sub(t) }

// judgeSweep gives the verdict on every model.
func (b *builder) judgeSweep() {
	if b.in.Underway {
		b.keepEarlierVerdicts()
		return
	}
	b.checkControllers()
	for _, m := range b.selected() {
		b.sweepVerdict(m)
	}
	if b.in.Purpose == Status {
		return
	}
	b.guardRecords()
	if b.in.Shrink {
		for _, m := range b.selected() {
			if m.action != Keep {
				b.spareIfChanged(m)
			} else {
				b.refuseWithoutConsent(m)
			}
		}
		b.guardRecords()
	}
}

// guardRecords repeats, since keeping one model can give another's offer a live consumer.
func (b *builder) guardRecords() {
	for refused := true; refused; {
		refused = false
		for _, m := range b.selected() {
			if m.action == Delete && !b.guardRecord(m) {
				m.keep(ReasonRefused, "a safeguard refused it")
				refused = true
			}
		}
	}
}

// checkControllers is loud about a controller that leaves the sweep blind.
func (b *builder) checkControllers() {
	policy := b.in.Policy
	for _, c := range b.in.Record.Controllers {
		switch dead := slices.Contains(policy.DeadControllers, c.UUID); {
		case dead && !c.Silent:
			b.refuse(nil, ReasonNotDead, "controller %s is given as --dead-controller, but something answers at its address", c.Name)
		case dead || c.Complete:
		case policy.TTL > 0 || (c.Answered && b.in.Purpose == Status):
			b.warn("controller %s: %s", c.Name, c.Detail)
		default:
			b.fail("controller %s: %s", c.Name, c.Detail)
		}
	}
}

// sweepVerdict applies the first rule that fits m.
func (b *builder) sweepVerdict(m *model) {
	policy := b.in.Policy
	c := b.controller(m.controllerUUID())
	vouched := c != nil && c.Complete
	if reason, detail := b.shelter(m); reason != "" {
		// Every healthy sweep meets a controller, and should not suggest killing it.
		if m.keep(reason, detail); reason == ReasonController && !b.expired(m) {
			m.detail = ""
		}
		return
	}
	switch {
	case b.blind():
		m.keep(ReasonUnread, "part of the cloud could not be listed, so its age and its controller are not certain")
	case b.expired(m):
		b.takeIfOld(m, ReasonExpired, "nothing of it is younger than --ttl "+roughly(policy.TTL))
	case m.listed && m.state == StateStuck:
		detail := "it has been dying for " + roughly(b.age(m.record.Since))
		if policy.Include.Stuck && vouched && b.home(m) != nil {
			b.takeIfOld(m, ReasonStuck, detail)
		} else {
			m.keep(ReasonAlive, detail)
		}
	case m.listed && m.dyingUndated():
		m.keep(ReasonAlive, "it has been dying for an unknown time, so no sweep takes it")
	case m.listed && vouched && !m.dying() && m.drift.trusted:
		m.action, m.reason = Prune, ReasonAlive
	case m.listed:
		m.keep(ReasonAlive, "")
	case slices.Contains(policy.DeadControllers, m.controllerUUID()) && (c == nil || c.Silent):
		b.takeIfOld(m, ReasonDeadController, "its controller was declared dead")
	case m.state == StateGone:
		b.takeIfOld(m, ReasonModelGone, "controller "+c.Name+" no longer has it")
	case m.record != nil:
		m.keep(ReasonAlive, "only "+m.record.Source+" describes it, and a saved file proves nothing to a sweep")
	case c != nil:
		m.keep(ReasonUnproven, "controller "+c.Name+" cannot prove that it is gone")
	case m.controllerUUID() == "":
		m.keep(ReasonForeign, "its resources name no controller")
	default:
		m.keep(ReasonForeign, "its controller "+m.controllerUUID()+" is not in play")
	}
}

// blind reports whether a kind that carries Juju's marks is unread in a region
// that showed something. A region that showed nothing hides no part of a model
// seen elsewhere, since a model lives in one region.
func (b *builder) blind() bool {
	return slices.ContainsFunc(b.views, func(v *view) bool {
		return len(v.nodes) > 0 && v.unreadJujuKind() != ""
	})
}

// youngest returns the time of m's youngest resource; for a controller, of any
// of its models'. undated means that a resource lacks the date that it should have.
func (b *builder) youngest(m *model) (youngest time.Time, undated bool) {
	family := []*model{m}
	if m.isController {
		family = append(family, b.hostedBy(m)...)
	}
	for _, member := range family {
		_, latest, lacksDate := member.span()
		undated = undated || lacksDate
		if latest.After(youngest) {
			youngest = latest
		}
	}
	return youngest, undated
}

// hostedBy returns the other models of the controller whose own model is m.
func (b *builder) hostedBy(m *model) []*model {
	var hosted []*model
	for _, other := range b.models {
		if other != m && other.exists() && slices.Contains(other.controllerUUIDs(), m.controllerUUID()) {
			hosted = append(hosted, other)
		}
	}
	return hosted
}

func (b *builder) expired(m *model) bool {
	policy := b.in.Policy
	if policy.TTL <= 0 || policy.Account == "" ||
		!slices.ContainsFunc(policy.Match, m.matches) {
		return false
	}
	youngest, undated := b.youngest(m)
	if youngest.IsZero() && !undated {
		// A sweep that was cut short has deleted all that told the age. A pending machine is a new use.
		return m.memory != nil && m.memory.Reason == ReasonExpired && (m.record == nil || !hasPendingMachine(m.record))
	}
	return m.present() && !undated && b.age(youngest) > policy.TTL
}

func (b *builder) takeIfOld(m *model, reason Reason, detail string) {
	switch youngest, undated := b.youngest(m); {
	case !m.exists() && !slices.ContainsFunc(m.nodes, b.optedIn):
		m.keep(ReasonNotIncluded, detail+", but only addresses or snapshots with its tag are left, and they may be your own")
	case undated:
		m.keep(ReasonYoung, detail+", but the age of a resource is unknown")
	case !youngest.IsZero() && b.age(youngest) < b.in.Policy.OlderThan:
		m.keep(ReasonYoung, fmt.Sprintf("%s, but its youngest resource is only %s old", detail, roughly(b.age(youngest))))
	default:
		m.action, m.reason, m.detail = Delete, reason, detail
	}
}

// keepNeededControllers keeps a controller out of a sweep while any of its models stays.
func (b *builder) keepNeededControllers() (changed bool) {
	if b.in.Purpose == Kill || b.in.Underway {
		return false
	}
	for _, m := range b.selected() {
		if !m.isController || m.action != Delete {
			continue
		}
		for _, hosted := range b.hostedBy(m) {
			if hosted.action != Delete || slices.ContainsFunc(hosted.nodes, (*node).staysRunning) {
				m.keep(ReasonController, "its model "+hosted.label()+" stays")
				for _, n := range m.nodes {
					n.keep(ReasonController, "")
				}
				changed = true
				break
			}
		}
	}
	return changed
}

func (n *node) staysRunning() bool { return n.Kind == cloud.Instance && n.proven() && n.action == Keep }

// spareIfChanged keeps a model whose case is no longer the one that was approved.
func (b *builder) spareIfChanged(m *model) {
	earlier := b.earlierModels[m.uuid]
	switch {
	// Carrying out the plan is itself what makes a model gone.
	case earlier == nil || earlier.Action != m.action || (m.action == Delete && earlier.Reason != m.reason && m.state != StateGone):
		// A model with nothing to prune is reported as kept either way.
		if m.action == Delete || m.drift.any() {
			m.keep(ReasonNotInPlan, "it has changed since the plan")
		}
	case m.action == Delete && slices.ContainsFunc(m.nodes, func(n *node) bool { return n.proven() && b.earlierItems[n.key()] == nil }):
		m.keep(ReasonNotInPlan, "it has new resources since the plan")
	}
}

// refuseWithoutConsent stops a saved plan from ending in success, with nothing
// done, for want of a --dead-controller: a file carries no consent.
func (b *builder) refuseWithoutConsent(m *model) {
	earlier := b.earlierModels[m.uuid]
	if earlier != nil && earlier.Action == Delete && earlier.Reason == ReasonDeadController &&
		!slices.Contains(b.in.Policy.DeadControllers, earlier.ControllerUUID) {
		b.refuse(m, ReasonUnproven, "a saved plan cannot declare the controller of %s dead: run %s",
			m.label(), b.command(m, "sweep", "--dead-controller", earlier.ControllerUUID))
	}
}

// keepEarlierVerdicts follows only the models that are being removed whole.
func (b *builder) keepEarlierVerdicts() {
	for _, m := range b.models {
		earlier := b.earlierModels[m.uuid]
		if m.selected = earlier != nil && earlier.Action == Delete; m.selected {
			m.action, m.reason, m.detail = Delete, earlier.Reason, earlier.Detail
			if reason, detail := b.shelter(m); reason != "" {
				m.keep(reason, detail)
			}
		}
	}
}

// capInstances refuses a sweep that is larger than anyone expected.
func (b *builder) capInstances() {
	if b.in.Purpose != Sweep || b.in.Underway {
		return
	}
	count := 0
	b.eachNode(func(n *node) {
		if n.Kind == cloud.Instance && n.action == Delete {
			count++
		}
	})
	if limit := b.in.Policy.MaxInstances; limit > 0 && count > limit {
		b.refuse(nil, ReasonTooMany, "the sweep would delete %s, over --max-instances %d: read the plan, then raise the limit",
			plural(count, "instance"), limit)
		b.halted = true
	}
}
