package plan

import (
	"fmt"
	"slices"
)

// judgeSweep rules on every model by the policy.
func judgeSweep(c *compared) *rulings {
	r := newRulings(c)
	if r.underway {
		for _, m := range r.chosenModels {
			if r.ruling[m] = r.whyKeepModel(m); r.ruling[m].reason == "" {
				r.ruling[m] = take(r.earlierModels[m.uuid].Reason, r.earlierModels[m.uuid].Detail)
			}
		}
		return r
	}
	r.checkControllers()
	r.halted = r.halted || len(c.chosen.refusals) > 0
	if r.policy.Grace > 0 && !r.policy.Expires() {
		r.warn("--grace puts off only what --ttl or --ttl-tags would take, and neither is set")
	}
	for _, m := range r.chosenModels {
		r.ruling[m] = r.firstRuleThatFits(m)
	}
	said := r.notes
	r.keepWhatJujuHolds()
	r.endGraceOfSpared()
	if r.reportOnly {
		r.notes = said // a status foresees what would be refused, and refuses nothing
	}
	if !r.mayGrow {
		for _, m := range r.chosenModels {
			r.holdToThePlan(m)
		}
		r.keepWhatJujuHolds()
	}
	return r
}

// checkControllers is loud about a controller that leaves the sweep blind.
func (r *rulings) checkControllers() {
	for _, c := range r.consulted() {
		switch dead := slices.Contains(r.policy.DeadControllers, c.UUID); {
		case dead && !c.Silent:
			r.refuse(noModel, ReasonNotDead, "controller %s is given as --dead-controller, but something answers at its address", c.Name)
		case dead || c.Complete:
		case c.Answered && (r.policy.Expires() || r.reportOnly):
			r.warn("controller %s: %s", c.Name, c.Detail)
		default:
			r.fail("controller %s: %s", c.Name, c.Detail)
		}
	}
}

func (r *rulings) firstRuleThatFits(m *model) verdict {
	switch why := r.whyKeepModel(m); {
	case m.outOfReach():
		return keep(ReasonWrongProject, "a sweep with these credentials does not reach its project")
	case m.unsupported():
		return r.whyUnseen(m)
	case why.reason == ReasonController && !r.expired(m):
		return keep(ReasonController, "") // every healthy sweep meets one, and should not suggest killing it
	case why.reason != "":
		return why
	case r.partlyHidden():
		return keep(ReasonUnread, "part of the cloud could not be listed, so its age and its controller are not certain")
	case !r.expired(m) || r.declaredDead(m):
		return r.byRecord(m)
	case r.whyNotCleared(m) != "":
		if !r.reportOnly {
			r.fail("%s is past its TTL, and stays: %s", m.label(), r.whyNotCleared(m))
		}
		return keep(ReasonUnproven, "it is past its TTL, but "+r.whyNotCleared(m))
	case m.isController && m.controller != nil && !m.controller.Complete:
		return keep(ReasonController, "it is past its TTL, but may have models that your Juju account cannot see")
	}
	// What only a live model is owed does not save an orphan.
	ruling := r.byTTL(m)
	if orphan := r.byRecord(m); ruling.action != Delete && orphan.action == Delete {
		return orphan
	}
	return ruling
}

func (r *rulings) expired(m *model) bool { return r.isExpired(r.term[m]) }

func (r *rulings) byTTL(m *model) verdict {
	t := r.term[m]
	ruling, spared, waits := r.takeIfOld(m, ReasonExpired, r.describeExpiry(t)), r.whyTTLSpares(m), r.whyGraceWaits(t)
	lasts := func(hosted *model) bool { return !r.expired(hosted) && hosted.state != StateGone }
	switch {
	case ruling.action != Delete:
	case spared.reason != "":
		return spared
	case waits.notice != "" && !slices.ContainsFunc(m.proven, func(n *node) bool { return !r.protects(n) }):
		return keep(ReasonProtected, "it is past its TTL, and all that it has is protected")
	case waits.reason != "" && m.isController && slices.ContainsFunc(r.hostedBy(m), lasts):
		return keep(ReasonController, "its model "+first(r.hostedBy(m), lasts).label()+" stays")
	case waits.reason != "":
		return waits
	}
	return ruling
}

func (r *rulings) byRecord(m *model) verdict {
	switch {
	case m.isAside():
		return keep(ReasonForeign, "it is on controller "+m.controller.Name+", which this sweep is not for")
	case m.listed && m.state == StateStuck:
		detail := "it has been dying for " + roughly(r.age(m.record.Since))
		if r.policy.Include.Stuck && m.listIsComplete() && len(r.homes(m)) > 0 {
			return r.takeIfOld(m, ReasonStuck, detail)
		}
		return keep(ReasonAlive, detail)
	case m.listed && m.dyingUndated():
		return keep(ReasonAlive, "it has been dying for an unknown time, so no sweep takes it")
	case m.listIsComplete() && !m.dying() && r.drift[m].trusted && !m.configUnread():
		return verdict{action: Prune, reason: ReasonAlive}
	case m.listed:
		return keep(ReasonAlive, "")
	case r.declaredDead(m):
		return r.takeIfOld(m, ReasonDeadController, "its controller was declared dead")
	case m.state == StateGone:
		return r.takeIfOld(m, ReasonModelGone, "controller "+m.controller.Name+" no longer has it")
	case m.record != nil:
		return keep(ReasonAlive, "only "+m.record.Source+" describes it, and a saved file proves nothing to a sweep")
	case m.controller != nil && !m.controller.Answered:
		return keep(ReasonUnproven, "") // the controller's own error says it for all its models
	case m.controller != nil:
		return keep(ReasonUnproven, "controller "+m.controller.Name+" cannot prove that it is gone")
	case m.controllerUUID == "":
		return keep(ReasonForeign, "its resources name no controller")
	}
	return keep(ReasonForeign, "reaper did not ask its controller "+m.controllerUUID)
}

func (r *rulings) declaredDead(m *model) bool {
	return slices.Contains(r.policy.DeadControllers, m.controllerUUID) && (m.controller == nil || m.controller.Silent)
}

func (r *rulings) takeIfOld(m *model, reason Reason, detail string) verdict {
	switch youngest, undated := r.term[m].Youngest, r.term[m].Undated; {
	case !m.exists() && !slices.ContainsFunc(m.nodes, r.optedIn):
		return keep(ReasonNotIncluded, detail+", but only what needs --include is left, and that may be your own")
	case undated:
		return keep(ReasonYoung, detail+", but the age of a resource is unknown")
	case !youngest.IsZero() && r.age(youngest) < r.policy.OlderThan:
		return keep(ReasonYoung, fmt.Sprintf("%s, but its youngest resource is only %s old", detail, roughly(r.age(youngest))))
	}
	return take(reason, detail)
}

// keepWhatJujuHolds repeats, since keeping one model can give another's offer a live consumer.
func (r *rulings) keepWhatJujuHolds() {
	for refused := true; refused; {
		refused = false
		for _, m := range r.chosenModels {
			if r.ruling[m].action == Delete && !r.jujuAllows(m) {
				r.ruling[m], refused = keep(ReasonRefused, "a safeguard refused it"), true
			}
		}
	}
}

// holdToThePlan keeps a model whose case is no longer the one that was approved.
func (r *rulings) holdToThePlan(m *model) {
	earlier, ruling, drift := r.earlierModels[m.uuid], r.ruling[m], r.drift[m]
	switch {
	case ruling.action == Keep:
		// A file carries no consent, and the want of it must not pass for success.
		if earlier.Action == Delete && earlier.Reason == ReasonDeadController && !slices.Contains(r.policy.DeadControllers, earlier.ControllerUUID) {
			r.refuse(m, ReasonUnproven, "a saved plan cannot declare the controller of %s dead: run %s",
				m.label(), m.command("sweep", "--dead-controller", earlier.ControllerUUID))
		}
	// Carrying out the plan is itself what makes a model gone.
	case earlier.Action != ruling.action || (ruling.action == Delete && earlier.Reason != ruling.reason && m.state != StateGone):
		// A model with nothing to prune is reported as kept either way.
		if ruling.action == Delete || len(drift.duplicates)+len(drift.unrecorded)+len(drift.ghosts) > 0 {
			r.ruling[m] = keep(ReasonNotInPlan, "it has changed since the plan")
		}
	case ruling.action == Delete && slices.ContainsFunc(m.proven, func(n *node) bool { return r.earlierItems[n.key()] == nil }):
		r.ruling[m] = keep(ReasonNotInPlan, "it has new resources since the plan")
	}
	held := r.ruling[m]
	if held.notice = ""; slices.Contains(earlier.Notices, Step{Op: ruling.notice}) {
		held.notice = ruling.notice
	}
	r.ruling[m] = held
}
