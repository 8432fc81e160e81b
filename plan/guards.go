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
	if b.in.Underway {
		return
	}
	for _, m := range b.selected() {
		if reason, detail := b.shelter(m); reason != "" {
			b.refuse(m, reason, "%s: %s", m.label(), detail)
			continue
		}
		b.guardProject(m)
		if !b.guardRecord(m) {
			b.halted = true
		}
		b.warnOfUntoldController(m)
	}
	for _, c := range b.in.Record.Controllers {
		if !c.Answered && !b.killsController(c.UUID) {
			b.fail("controller %s: %s", c.Name, c.Detail)
		}
	}
}

// shelter says why no command may remove m, if so.
func (b *builder) shelter(m *model) (Reason, string) {
	if pattern := b.in.Policy.modelProtection(m); pattern != "" {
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
	instances := 0
	for _, machine := range m.record.Machines {
		if machine.Type == CloudMachine {
			instances++
		}
	}
	switch {
	case b.elsewhere(m) && (instances > 0 || len(m.record.Volumes) > 0 || (m.listed && !m.record.HasMachines)):
		b.refuse(m, ReasonWrongProject, "%s is in %s, not in %s: point reaper at that cloud and region",
			m.label(), whereRecorded(m.record), b.searched())
	case instances > 0 && m.memory == nil && b.in.Policy.Account == "":
		b.refuse(m, ReasonWrongProject, "Juju records %s for %s, yet nothing of it is in %s: check the credentials, "+
			"or confirm the project with --account", plural(instances, "instance"), m.label(), b.searched())
	}
}

// guardRecord refuses a model that Juju's own safeguards hold. It reports
// whether m may go.
func (b *builder) guardRecord(m *model) bool {
	if !m.listed {
		return true
	}
	if !m.record.HasGuards && !m.dying() {
		b.fail("cannot read the blocks and offers of %s: %s. To clean the cloud alone, use its UUID and --no-juju",
			m.label(), listSome(m.record.Problems))
		return false
	}
	refusals := len(b.doc.Refusals)
	if len(m.record.Blocks) > 0 {
		b.refuse(m, ReasonBlocked, "%s has commands disabled (%s): lift that with juju enable-command",
			m.label(), strings.Join(m.record.Blocks, ", "))
	}
	for _, offer := range m.record.Offers {
		for _, connection := range offer.Connections {
			if consumer := b.byUUID[connection.ConsumerUUID]; consumer != nil && consumer.action == Delete {
				continue
			}
			switch alive := b.consumerMayLive(m, connection); {
			case alive && !b.in.Policy.BreakOffers:
				b.refuse(m, ReasonOffer, "%s: %s; remove that relation, or pass --break-offers", m.label(), b.describeConnection(offer, connection))
			case alive:
				b.warn("--break-offers overrides a live consumer: %s", b.describeConnection(offer, connection))
			}
		}
	}
	return len(b.doc.Refusals) == refusals
}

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
