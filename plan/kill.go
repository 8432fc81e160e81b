package plan

import (
	"cmp"
	"slices"
)

// judgeKill deletes every chosen model. One refusal stops them all.
func judgeKill(c *compared) *rulings {
	r := newRulings(c)
	for _, m := range r.chosenModels {
		r.ruling[m] = take(ReasonRequested, "")
	}
	for _, m := range r.chosenModels {
		// A later look may show what the first could not: a name, or a controller's tag.
		why := r.whyKeepModel(m)
		if why.reason == "" && !r.underway {
			why = r.whyKillMayNotBegin(m)
		}
		if why.reason != "" {
			r.refuse(m, why.reason, "%s: %s", m.label(), why.detail)
		} else if !r.underway {
			r.halted = !r.jujuAllows(m) || r.halted
			r.warnOfUntoldController(m)
		}
	}
	for _, controller := range r.consulted() {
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

func (r *rulings) whyKillMayNotBegin(m *model) verdict {
	if why := r.whyUnseen(m); why.reason != "" {
		return why
	}
	if why := r.whyNotCleared(m); why != "" && !r.killsController(m.controllerUUID) {
		return keep(ReasonUnproven, why+". To clean the cloud alone, run "+m.command("kill", m.uuid, "--no-juju"))
	}
	if !m.isController {
		return verdict{}
	}
	// What is left of a gone model needs no controller.
	stays := func(hosted *model) bool { return !r.isChosen[hosted] && !hosted.departed }
	if hosted := first(r.hostedBy(m), stays); hosted != nil {
		return keep(ReasonController, "its model "+hosted.label()+" would be left without it: to remove them all, run "+
			m.command("kill", "-c", cmp.Or(m.controller, &Controller{Name: m.controllerUUID}).Name, "--all-models", "--kill-controller"))
	}
	return verdict{}
}

// judgeWait deletes nothing: it only says what there is to wait for.
func judgeWait(c *compared) *rulings {
	r := newRulings(c)
	for _, m := range r.chosenModels {
		r.ruling[m] = keep(ReasonRequested, "")
		if r.underway {
			continue
		}
		if why := r.whyUnseen(m); why.reason != "" {
			r.refuse(m, why.reason, "%s: %s", m.label(), why.detail)
		} else if why := r.whyNotCleared(m); why != "" {
			r.fail("%s: %s. To watch the cloud alone, add --no-juju", m.label(), why)
		}
	}
	for _, controller := range filter(r.consulted(), func(c Controller) bool { return !c.Answered }) {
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
	for _, controller := range filter(r.consulted(), func(c Controller) bool { return !c.Answered }) {
		r.warn("controller %s: %s", controller.Name, controller.Detail)
	}
	return r
}

func (r *rulings) warnOfUntoldController(m *model) {
	if m.controllerUUID != "" && m.present() && len(r.consulted()) > 0 && m.controller == nil {
		r.warn("%s belongs to controller %s, which the Juju client does not know, and reaper will not tell", m.label(), m.controllerUUID)
	}
}
