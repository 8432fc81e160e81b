package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// rulings say of each chosen model whether it is kept, pruned or deleted.
type rulings struct {
	*compared
	notes
	ruling map[*model]verdict
	term   map[*model]term
	// halted means that nothing at all may be changed.
	halted bool
}

func newRulings(c *compared) *rulings {
	r := &rulings{compared: c, ruling: map[*model]verdict{}, term: map[*model]term{}, halted: c.unresolved}
	for _, m := range c.models {
		r.term[m] = c.termOf(m)
	}
	for _, m := range c.chosenModels {
		said := c.misleadingTags(m, r.term[m])
		r.warnings, r.doubts = append(r.warnings, said.warnings...), append(r.doubts, said.doubts...)
	}
	return r
}

func (r *rulings) isHeld(m *model) bool { return r.term[m].Hold.Outlasts(r.now) }

func (r *rulings) describeHold(m *model) string {
	return r.term[m].Hold.String() + "; " + m.command("unkeep", r.handle(m)) + " lifts that"
}

// whyKeepModel says why no command may remove m. The reason is empty if nothing does.
func (r *rulings) whyKeepModel(m *model) verdict {
	// A kill leaves no doubt that m is meant if it has its UUID, or m's present controller lists it.
	meant := r.requested && (m.listed || r.earlier != nil ||
		slices.ContainsFunc(r.selection.Models, func(ref ModelRef) bool { return ref.UUID == m.uuid }))
	switch pattern := r.protection.OfModel(m.uuid, m.owner, m.aliases); {
	case pattern != "":
		return keep(ReasonProtected, "it matches --protect "+pattern)
	case r.protection.OfConfig(m.configTags(), r.now) != "":
		return keep(ReasonProtected, r.protection.OfConfig(m.configTags(), r.now))
	case r.mayMatchByName(m):
		return keep(ReasonProtected, "nothing tells its name, so it may match --protect "+r.protection.OfAnyName()+"; "+m.command("kill", m.uuid)+" removes it")
	case r.isHeld(m):
		return keep(ReasonHeld, "it is "+r.describeHold(m))
	case m.isController && !r.policy.KillController:
		return keep(ReasonController, "it is a controller's own model, which needs --kill-controller")
	case m.isController && slices.ContainsFunc(r.hostedBy(m), r.isHeld):
		hosted := first(r.hostedBy(m), r.isHeld)
		return keep(ReasonHeld, "its model "+hosted.label()+" is "+r.describeHold(hosted))
	case m.listed && m.record.Migrating:
		return keep(ReasonMigrating, "it is being migrated; try again when that has ended")
	case m.moved && !m.listed:
		return keep(ReasonMigrating, "it was migrated and is alive on another controller; name that one with -c")
	case m.moved:
		return keep(ReasonMigrating, "two controllers list it; try again when its migration has ended")
	case m.spansProjects():
		return keep(ReasonAmbiguous, "it is in more than one project, so part of it is a copy: name its own with --lxd-project")
	case len(m.controllers) > 1 && !meant:
		detail := "its resources name more than one controller (" + strings.Join(m.controllers, ", ") + "), so it may be alive on any of them"
		if !r.reportOnly {
			detail += "; to remove it all the same, run reaper kill " + m.uuid
		}
		return keep(ReasonMigrating, detail)
	}
	return verdict{}
}

// mayMatchByName reports whether a sweep must take m for protected, as it holds data and
// has lost its name. Groups and ports hold none, and are the commonest leftovers.
func (r *rulings) mayMatchByName(m *model) bool {
	holdsData := slices.ContainsFunc(m.proven, func(n *node) bool { return n.Kind == cloud.Instance || n.Kind == cloud.Volume })
	return r.byPolicy && !r.underway && holdsData && len(m.aliases) == 0 && r.protection.OfAnyName() != ""
}

// whyNotCleared says why a model that no controller lists may be alive all the same,
// with blocks, offers and a config that nobody has read. Only a model whose controller
// the Juju client does not know at all has nobody to speak for it.
func (r *rulings) whyNotCleared(m *model) string {
	if m.listed || m.uuid == "" {
		return ""
	}
	if m.hidden {
		return "its controller has it, and does not show it to your Juju account"
	}
	if !m.present() || m.departed {
		return ""
	}
	for _, c := range r.record.Controllers {
		itsOwn := slices.Contains(m.controllers, c.UUID)
		mayBeItsOwn := len(m.controllers) == 0 && !c.Aside && !c.Complete
		if itsOwn || mayBeItsOwn {
			return strings.TrimSuffix("controller "+c.Name+" did not say whether it is blocked, in use or migrated: "+c.Detail, ": ")
		}
	}
	return ""
}

// jujuAllows refuses a model that Juju's own safeguards hold, and reports whether m may go.
func (r *rulings) jujuAllows(m *model) bool {
	refusals := len(r.refusals)
	switch {
	case !m.listed:
		r.warnOfSavedOffers(m)
		return true
	case m.record.CannotDestroy != "" && !m.isController && !r.killsController(m.controllerUUID):
		r.refuse(m, ReasonForbidden, "%s: %s", m.label(), m.record.CannotDestroy)
		return false
	case !m.record.HasGuards && !m.dying():
		r.fail("cannot read the blocks and offers of %s: %s. To clean the cloud alone, use its UUID and --no-juju", m.label(), m.whyRecordIsUnread())
		return false
	case m.configUnread():
		r.fail("cannot read the config of %s, whose resource-tags may protect it: %s. To clean the cloud alone, use its UUID and --no-juju", m.label(), m.whyRecordIsUnread())
		return false
	// A dying model's status often fails. That must not make it unkillable, nor hide its consumers.
	case !m.record.HasGuards && m.record.Life != "dead" && !r.policy.BreakOffers:
		r.refuse(m, ReasonUnread, "the offers of %s cannot be read (%s), so nothing tells whether any is in use: pass --break-offers to go ahead",
			m.label(), m.whyRecordIsUnread())
	}
	if len(m.record.Blocks) > 0 {
		r.refuse(m, ReasonBlocked, "%s has commands disabled (%s): lift that with juju enable-command", m.label(), strings.Join(m.record.Blocks, ", "))
	}
	for _, offer := range m.record.Offers {
		for _, connection := range offer.Connections {
			consumer, described := cmp.Or(r.byUUID[connection.ConsumerUUID], noModel), r.describeConnection(offer, connection)
			switch alive := r.consumerMayLive(connection); {
			case r.ruling[consumer].action == Delete:
			case alive && !r.policy.BreakOffers:
				r.refuse(m, ReasonOffer, "%s: %s; remove that relation, or pass --break-offers", m.label(), described)
			case alive && !r.mayGrow && !r.shownAsConsumer(connection.ConsumerUUID):
				r.refuse(m, ReasonOffer, "%s: %s, which the plan did not show: make a new plan", m.label(), described)
			case alive:
				r.warn("--break-offers overrides a live consumer: %s", described)
			}
		}
	}
	return len(r.refusals) == refusals
}

// shownAsConsumer reports whether the earlier plan told of an offer that this model consumes.
func (r *rulings) shownAsConsumer(uuid string) bool {
	earlier := cmp.Or(r.earlier, &Document{})
	return slices.ContainsFunc(append(mapTo(earlier.Findings, func(f Finding) string { return f.Detail }), earlier.Warnings...), func(sentence string) bool {
		_, consumer, _ := strings.Cut(sentence, consumedByModel)
		return strings.Contains(consumer, uuid)
	})
}

// warnOfSavedOffers tells of consumers that only a saved file knows of, which is too little to refuse.
func (r *rulings) warnOfSavedOffers(m *model) {
	for _, offer := range cmp.Or(m.record, &RecordedModel{}).Offers {
		if count := max(offer.Connected, len(offer.Connections)); count > 0 && m.state != StateGone {
			r.warn("%s shows offer %s of %s with %s: its consumers lose it, and nobody tells them",
				m.record.Source, offer.Name, m.label(), plural(count, "connection"))
		}
	}
}

// killsController reports whether this plan leaves nothing of a controller to talk to.
func (r *rulings) killsController(uuid string) bool {
	if !r.policy.KillController {
		return false
	}
	if m := first(r.models, func(m *model) bool { return m.isController && m.controllerUUID == uuid }); m != nil {
		return r.ruling[m].action == Delete || (!m.exists() && m.journal != nil)
	}
	return slices.Contains(r.selection.Controllers, uuid)
}
