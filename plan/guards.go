package plan

import (
	"fmt"
	"slices"
	"strings"
)

// judgeKill gives the verdict on each selected model. One refusal stops them all.
func (b *builder) judgeKill() {
	for _, m := range b.selected() {
		m.action, m.reason = Delete, ReasonRequested
	}
	for _, m := range b.selected() {
		// A later look may show what the first could not: a name, or a controller's tag.
		if reason, detail := b.shelter(m); reason != "" {
			b.refuse(m, reason, "%s: %s", m.label(), detail)
		} else if !b.in.Underway {
			b.guardVouched(m)
			b.guardProject(m)
			b.halted = !b.guardRecord(m) || b.halted
			b.warnOfUntoldController(m)
		}
	}
	for _, c := range b.in.Record.Controllers {
		if c.Answered || b.in.Underway || b.killsController(c.UUID) {
			continue
		}
		b.fail("controller %s: %s", c.Name, c.Detail)
		// Its list might hold the model that a name means.
		b.halted = b.halted || (b.in.Earlier == nil && slices.ContainsFunc(b.in.Selection.Models, func(ref ModelRef) bool {
			return ref.Name != "" && (ref.Controller == "" || ref.Controller == c.Name)
		}))
	}
}

// unvouched returns m's controller if that is in play, and neither lists m nor
// proves it gone. Then m may be alive: another user's, or migrated.
func (b *builder) unvouched(m *model) *Controller {
	if m.listed || m.state == StateGone || m.memory != nil || !m.present() {
		return nil
	}
	return b.controller(m.controllerUUID())
}

// guardVouched keeps --all-models to the models that the controller answers for.
// A UUID or a tag is the operator's own word for a model, and needs no more.
func (b *builder) guardVouched(m *model) {
	switch c := b.unvouched(m); {
	case c == nil || b.killsController(c.UUID):
	case b.in.Earlier == nil && slices.Contains(b.in.Selection.Controllers, c.UUID):
		b.refuse(m, ReasonUnproven, "controller %s neither lists %s nor proves it gone, so it may be alive and someone else's: "+
			"name it by its UUID, or add --no-juju to go by the cloud's tags alone", c.Name, m.label())
	case c.Answered:
		b.warnUnvouched(m, c)
	}
}

func (b *builder) warnUnvouched(m *model, c *Controller) {
	b.warn("controller %s does not show %s to %s, and cannot prove it gone: only the cloud is looked at", c.Name, m.label(), c.User)
}

// shelter says why no command may remove m, if so.
func (b *builder) shelter(m *model) (Reason, string) {
	if pattern := b.protection.OfModel(m.uuid, m.owner, m.aliases); pattern != "" {
		return ReasonProtected, "it matches --protect " + pattern
	}
	if m.isController && !b.in.Policy.KillController {
		return ReasonController, "it is a controller's own model, which needs --kill-controller"
	}
	switch {
	case m.listed && m.record.Migrating:
		return ReasonMigrating, "it is being migrated; try again when that has ended"
	case m.moved && !m.listed:
		return ReasonMigrating, "it was migrated and is alive on another controller; name that one with -c"
	case m.moved:
		return ReasonMigrating, "two controllers list it; try again when its migration has ended"
	case len(m.controllerUUIDs()) > 1 && !b.namedOutright(m):
		return ReasonMigrating, "its resources name more than one controller (" + strings.Join(m.controllerUUIDs(), ", ") +
			"), so it may be alive on any of them; to remove it all the same, run reaper kill " + m.uuid
	}
	return "", ""
}

// namedOutright reports whether a kill leaves no doubt that m is meant: it has
// its UUID, or m's present controller lists it.
func (b *builder) namedOutright(m *model) bool {
	return b.in.Purpose == Kill && (m.listed || b.in.Earlier != nil ||
		slices.ContainsFunc(b.in.Selection.Models, func(ref ModelRef) bool { return ref.UUID == m.uuid }))
}

// guardProject refuses a model that seems to live somewhere else. Juju would be
// told to drop it, and nothing would watch its real resources.
func (b *builder) guardProject(m *model) {
	if m.record == nil || m.present() {
		return
	}
	unread := m.listed && !m.record.HasMachines
	launched := slices.ContainsFunc(m.record.Machines, func(machine Machine) bool { return machine.Type == CloudMachine })
	switch {
	case b.elsewhere(m) && (unread || launched || hasPendingMachine(m.record) || len(m.record.Volumes) > 0):
		b.refuse(m, ReasonWrongProject, "%s is in %s, not in %s: point reaper at that cloud and region",
			m.label(), whereRecorded(m.record), b.searched())
	case m.memory != nil || b.in.Policy.Account != "":
	case launched || unread:
		claim := "Juju may have instances"
		if launched {
			claim = "Juju records instances"
		}
		b.refuse(m, ReasonWrongProject, "%s for %s, yet nothing of it is in %s: check the credentials, "+
			"or confirm the project with --account", claim, m.label(), b.searched())
	}
}

// guardRecord refuses a model that Juju's own safeguards hold. It reports
// whether m may go.
func (b *builder) guardRecord(m *model) bool {
	if !m.listed {
		b.warnOfSavedOffers(m)
		return true
	}
	if m.record.CannotDestroy != "" && !m.isController && !b.killsController(m.controllerUUID()) {
		b.refuse(m, ReasonForbidden, "%s: %s", m.label(), m.record.CannotDestroy)
		return false
	}
	if !m.record.HasGuards && !m.dying() {
		b.fail("cannot read the blocks and offers of %s: %s. To clean the cloud alone, use its UUID and --no-juju",
			m.label(), m.record.unreadBecause())
		return false
	}
	refusals := len(b.doc.Refusals)
	// A dying model's status often fails. That must not make it unkillable, nor hide its consumers.
	if !m.record.HasGuards && m.record.Life != "dead" && !b.in.Policy.BreakOffers {
		b.refuse(m, ReasonUnread, "the offers of %s cannot be read (%s), so nothing tells whether any is in use: pass --break-offers to go ahead",
			m.label(), m.record.unreadBecause())
	}
	if len(m.record.Blocks) > 0 {
		b.refuse(m, ReasonBlocked, "%s has commands disabled (%s): lift that with juju enable-command",
			m.label(), strings.Join(m.record.Blocks, ", "))
	}
	for _, offer := range m.record.Offers {
		for _, connection := range offer.Connections {
			consumer := b.byUUID[connection.ConsumerUUID]
			if consumer != nil && consumer.action == Delete {
				continue
			}
			switch alive := b.consumerMayLive(m, connection); {
			case alive && !b.in.Policy.BreakOffers:
				b.refuse(m, ReasonOffer, "%s: %s; remove that relation, or pass --break-offers", m.label(), b.describeConnection(offer, connection))
			case alive:
				b.warn("--break-offers overrides a live consumer: %s", b.describeConnection(offer, connection))
			case consumer == nil || (!consumer.listed && consumer.memory == nil):
				b.warn("%s; that model is not on this controller and is taken for dead", b.describeConnection(offer, connection))
			}
		}
	}
	return len(b.doc.Refusals) == refusals
}

// warnOfSavedOffers tells of consumers that only a saved file knows of, which is too little to refuse.
func (b *builder) warnOfSavedOffers(m *model) {
	if m.record == nil || m.state == StateGone {
		return
	}
	for _, offer := range m.record.Offers {
		if count := max(offer.Connected, len(offer.Connections)); count > 0 {
			b.warn("%s shows offer %s of %s with %s: its consumers lose it, and nobody tells them",
				m.record.Source, offer.Name, m.label(), plural(count, "connection"))
		}
	}
}

func (r *RecordedModel) unreadBecause() string { return listSome(slices.Concat(r.Problems, r.Gaps)) }

// consumerMayLive reports whether anything suggests that the far end of one of
// m's connections is alive, or nothing can tell.
func (b *builder) consumerMayLive(m *model, connection Connection) bool {
	consumer := b.byUUID[connection.ConsumerUUID]
	switch {
	case consumer != nil && consumer.listed:
		return !consumer.dying()
	case consumer != nil && (consumer.moved || (consumer.present() && consumer.controllerUUID() != m.controllerUUID())):
		return true
	}
	c := b.controller(m.controllerUUID())
	return c == nil || !c.Complete
}

func (b *builder) describeConnection(offer Offer, connection Connection) string {
	consumer := connection.ConsumerUUID
	if known := b.byUUID[consumer]; known != nil {
		consumer = known.label()
	}
	return fmt.Sprintf("offer %s is consumed by model %s through relation %d (%s)",
		offer.Name, consumer, connection.RelationID, connection.Status)
}

// killsController reports whether this plan leaves nothing of a controller to talk to.
func (b *builder) killsController(uuid string) bool {
	if !b.in.Policy.KillController {
		return false
	}
	for _, m := range b.models {
		if m.isController && m.controllerUUID() == uuid {
			return m.action == Delete || (!m.exists() && m.memory != nil)
		}
	}
	return slices.Contains(b.in.Selection.Controllers, uuid)
}

func (b *builder) warnOfUntoldController(m *model) {
	uuid := m.controllerUUID()
	if uuid != "" && m.present() && len(b.in.Record.Controllers) > 0 && b.controller(uuid) == nil {
		b.warn("%s belongs to controller %s, which is not in play and will not be told", m.label(), uuid)
	}
	if !m.isController {
		return
	}
	for _, other := range b.models {
		if !other.selected && other.exists() && other.controllerUUID() == uuid {
			b.warn("%s will be left without its controller", other.label())
		}
	}
}
