package plan

import "slices"

// judgeKill deletes every chosen model. One refusal stops them all.
func judgeKill(c *compared) *rulings {
	r := newRulings(c)
	for _, m := range r.chosenModels {
		r.ruling[m] = take(ReasonRequested, "")
	}
	for _, m := range r.chosenModels {
		// A later look may show what the first could not: a name, or a controller's tag.
		if why := r.whyKeepModel(m); why.reason != "" {
			r.refuse(m, why.reason, "%s: %s", m.label(), why.detail)
		} else if !r.underway {
			r.guardUnlisted(m)
			r.guardProject(m)
			r.halted = !r.jujuAllows(m) || r.halted
			r.warnOfUntoldController(m)
		}
	}
	for _, controller := range r.record.Controllers {
		if controller.Answered || r.underway || r.killsController(controller.UUID) {
			continue
		}
		r.fail("controller %s: %s", controller.Name, controller.Detail)
		// Its list might hold the model that a name means.
		r.halted = r.halted || (r.earlier == nil && slices.ContainsFunc(r.selection.Models, func(ref ModelRef) bool {
			return ref.Name != "" && (ref.Controller == "" || ref.Controller == controller.Name)
		}))
	}
	r.halted = r.halted || len(c.chosen.refusals)+len(r.refusals) > 0
	return r
}

// judgeWait deletes nothing: it only says what there is to wait for.
func judgeWait(c *compared) *rulings {
	r := newRulings(c)
	for _, m := range r.chosenModels {
		r.ruling[m] = keep(ReasonRequested, "")
		r.warnIfOutOfSight(m)
	}
	for _, controller := range filter(r.record.Controllers, func(c Controller) bool { return !c.Answered }) {
		r.fail("controller %s: %s", controller.Name, controller.Detail)
	}
	return r
}

// judgeHold deletes nothing: it only says which models are meant. Whoever
// places a hold must never be told that all is well when no model was found.
func judgeHold(c *compared) *rulings {
	r := newRulings(c)
	for _, m := range r.chosenModels {
		r.ruling[m] = keep(ReasonRequested, "")
	}
	if r.unmatched {
		r.fail("not every model was found in %s: check the name and the credentials, or use its UUID", r.searched())
	}
	for _, controller := range filter(r.record.Controllers, func(c Controller) bool { return !c.Answered }) {
		r.warn("controller %s: %s", controller.Name, controller.Detail)
	}
	return r
}

// outOfSight reports whether m's controller is consulted, and neither lists m nor
// proves it gone. Then m may be alive: another user's, or migrated.
func outOfSight(m *model) bool {
	return m.controller != nil && !m.listed && m.state != StateGone && m.journal == nil && m.present()
}

func (r *rulings) warnIfOutOfSight(m *model) {
	if c := m.controller; outOfSight(m) && c.Answered {
		r.warn("controller %s does not show %s to %s, and cannot prove it gone: only the cloud is looked at", c.Name, m.label(), c.User)
	}
}

// guardUnlisted keeps --all-models to the models that the controller answers for.
// A UUID or a tag is the operator's own word for a model, and needs no more.
func (r *rulings) guardUnlisted(m *model) {
	switch {
	case !outOfSight(m) || r.killsController(m.controllerUUID):
	case r.earlier == nil && slices.Contains(r.selection.Controllers, m.controllerUUID):
		r.refuse(m, ReasonUnproven, "controller %s neither lists %s nor proves it gone, so it may be alive and someone else's: "+
			"name it by its UUID, or add --no-juju to go by the cloud's tags alone", m.controller.Name, m.label())
	default:
		r.warnIfOutOfSight(m)
	}
}

// guardProject refuses a model that seems to live somewhere else. Juju would be
// told to drop it, and nothing would watch its real resources.
func (r *rulings) guardProject(m *model) {
	if m.record != nil && m.project() != "" && slices.ContainsFunc(r.regions, func(r *region) bool { return r.row().Projects }) &&
		!slices.ContainsFunc(r.regions, m.recordedIn) {
		r.refuse(m, ReasonWrongProject, "%s is in project %s, not in %s: point reaper at that server, and that project with --lxd-project",
			m.label(), m.project(), r.searched())
		return
	}
	if m.record == nil || m.present() {
		return
	}
	const cure = ", yet nothing of it is in %s: check the credentials, or confirm the project with --account"
	switch unread, launched := m.listed && !m.record.HasMachines, len(m.machines(CloudMachine)) > 0; {
	case r.elsewhere(m) && (unread || launched || m.launching() || len(m.record.Volumes) > 0):
		r.refuse(m, ReasonWrongProject, "%s is in cloud %s, region %s, not in %s: point reaper at that cloud and region",
			m.label(), m.record.Cloud, m.record.Region, r.searched())
	case m.journal != nil || r.policy.Account != "":
	case launched:
		r.refuse(m, ReasonWrongProject, "Juju records instances for %s"+cure, m.label(), r.searched())
	case unread:
		r.refuse(m, ReasonWrongProject, "Juju may have instances for %s"+cure, m.label(), r.searched())
	}
}

func (r *rulings) warnOfUntoldController(m *model) {
	if m.controllerUUID != "" && m.present() && len(r.record.Controllers) > 0 && m.controller == nil {
		r.warn("%s belongs to controller %s, which reaper did not ask and will not tell", m.label(), m.controllerUUID)
	}
	for _, other := range r.models {
		if m.isController && !r.isChosen[other] && other.exists() && other.controllerUUID == m.controllerUUID {
			r.warn("%s will be left without its controller", other.label())
		}
	}
}
