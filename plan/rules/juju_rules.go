package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// The rules in this file are Juju's own safeguards, which its forced destroy and a delete in the cloud would pass by.

// guarded reports whether m is to go whole, and a controller has safeguards for it.
func (d *Decision) guarded(m *Model) bool { return m.Listed && d.intents[m] != Surplus }

func destroyGranted(d *Decision, m *Model) *Verdict {
	if !d.guarded(m) || m.Record.CannotDestroy == "" {
		return nil
	}
	// Nobody has to ask a controller that goes itself.
	if own := d.OwnModelOf(m.ControllerUUID); m.IsController || d.GoesWhole(own) {
		return nil
	}
	return refuse(plan.ReasonForbidden, m.Record.CannotDestroy)
}

func guardsRead(d *Decision, m *Model) *Verdict {
	if !d.guarded(m) || m.Told {
		return nil
	}
	fail := func(what string) *Verdict {
		v := unread(TheRecord, what+": "+m.WhyRecordIsUnread()+". To clean the cloud alone, use its UUID and --no-juju")
		v.Alarm = Fails
		return v
	}
	if !m.Record.HasGuards && !m.Dying() {
		return fail("cannot read the blocks and offers of " + m.Label())
	}
	if m.ConfigUnread() {
		return fail("cannot read the config of " + m.Label() + ", whose resource-tags may protect it")
	}
	// A dying model's status often fails. That must not make it unkillable, nor hide its consumers.
	offersAreMoot := m.Record.Life == "dead" || m.Begun || d.Policy.BreakOffers
	if m.Record.HasGuards || offersAreMoot {
		return nil
	}
	v := unread(TheRecord, "its offers cannot be read ("+m.WhyRecordIsUnread()+"), so nothing tells whether any is in use: pass --break-offers to go ahead")
	v.Alarm = Refuses
	return v
}

func modelNotBlocked(d *Decision, m *Model) *Verdict {
	if d.guarded(m) && len(m.Record.Blocks) > 0 {
		return refuse(plan.ReasonBlocked, "it has commands disabled ("+strings.Join(m.Record.Blocks, ", ")+"): lift that with juju enable-command")
	}
	return nil
}

func noLiveConsumer(d *Decision, m *Model) *Verdict {
	if !d.guarded(m) {
		return nil
	}
	cut := d.CutRelations(m)
	if len(cut) > 0 && !d.Policy.BreakOffers {
		return refuse(plan.ReasonOffer, strings.Join(list.Map(cut, d.Describe), ", and ")+"; remove that relation, or pass --break-offers")
	}
	for _, relation := range cut {
		if d.Shrink && !slices.Contains(d.Approved(m).Consumers, relation.ConsumerUUID) {
			return refuse(plan.ReasonOffer, d.Describe(relation)+", which the plan did not show: make a new plan")
		}
	}
	return nil
}

// Relation is one connection to one of a model's offers.
type Relation struct {
	Offer string
	plan.Connection
}

// Relations returns the connections to m's offers.
func (m *Model) Relations() (relations []Relation) {
	if m.Record == nil {
		return nil
	}
	for _, offer := range m.Record.Offers {
		for _, connection := range offer.Connections {
			relations = append(relations, Relation{offer.Name, connection})
		}
	}
	return relations
}

// CutRelations returns those of m's whose consumers may live, and are not to go.
func (d *Decision) CutRelations(m *Model) []Relation {
	return list.Filter(m.Relations(), func(r Relation) bool { return d.ConsumerMayLive(r) && !d.GoesWhole(d.Model(r.ConsumerUUID)) })
}

// ConsumerMayLive reports whether the far end of a relation may still need the offer.
// It can be on any controller and any cloud, so only its own controller's word ends that.
func (f *Facts) ConsumerMayLive(r Relation) bool {
	consumer := f.Model(r.ConsumerUUID)
	if consumer == nil {
		return true
	}
	if consumer.Listed {
		return !consumer.Dying()
	}
	forgotten := consumer.Controller != nil && consumer.Departed
	return !forgotten || consumer.Moved
}

// Describe tells of a relation in a sentence.
func (f *Facts) Describe(r Relation) string {
	consumer := r.ConsumerUUID
	if m := f.Model(consumer); m != nil {
		consumer = m.Label()
	}
	return fmt.Sprintf("offer %s is consumed by model %s through relation %d (%s)", r.Offer, consumer, r.RelationID, r.Status)
}

func noHostedModelStays(d *Decision, m *Model) *Verdict {
	if !m.IsController || d.intents[m] == Surplus {
		return nil
	}
	requested := d.intents[m] == plan.ReasonRequested
	// Another user's model may be on a cloud that is not searched, and then nothing shows it.
	if c := m.Controller; c != nil && c.Answered && !c.Complete {
		if !requested {
			return keep(plan.ReasonController, "it may have models that your Juju account cannot see")
		}
		if !c.Superuser {
			return keep(plan.ReasonController, "it may have models that your Juju account cannot see: use a superuser's, or pass --no-juju")
		}
	}
	for _, hosted := range d.HostedBy(m) {
		// What is left of a gone model needs no controller, but a sweep needs the controller's word to take it.
		if d.GoesWhole(hosted) || (requested && hosted.Departed) {
			continue
		}
		v := keep(plan.ReasonController, "its model "+hosted.Label()+" stays")
		v.Unread = d.onModel[hosted].Unread
		if skipped := d.WhySkipped(hosted); requested && skipped != nil {
			v.Detail += ": " + skipped.Detail
		} else if requested && d.intents[hosted] == "" {
			controller := m.ControllerUUID
			if m.Controller != nil {
				controller = m.Controller.Name
			}
			v.Detail = "its model " + hosted.Label() + " would be left without it: to remove them all, run " +
				m.Command("kill", "-c", controller, "--all-models", "--kill-controller")
		}
		return v
	}
	return nil
}

// OwnModelOf returns the model that runs a controller, or nil.
func (f *Facts) OwnModelOf(controller string) *Model { return f.ownModels[controller] }

// ControllerWasKilled reports whether a controller is silent because reaper has deleted it.
// That run had read its safeguards, and nothing can ask it again.
func (f *Facts) ControllerWasKilled(uuid string) bool {
	own := f.OwnModelOf(uuid)
	if own == nil || !f.Policy.KillController {
		return false
	}
	running := slices.ContainsFunc(own.Instances(), func(r *Resource) bool { return !r.State.Leaving() })
	return own.Begun || (own.Journal != nil && !running)
}

// WhyNotCleared says why a model that no controller lists may be alive all the same,
// with blocks, offers and a config that nobody has read. Only a model whose controller
// the Juju client does not know at all has nobody to speak for it.
func (f *Facts) WhyNotCleared(m *Model) string {
	if m.Listed || m.UUID == "" {
		return ""
	}
	if m.Hidden {
		return "its controller has it, and does not show it to your Juju account"
	}
	// The plan's controller does not speak for a silent one that the tags name.
	forgotten := m.Departed && !m.controllerFailed()
	if forgotten || !m.Present() {
		return ""
	}
	for _, c := range f.Record.Controllers {
		if m.MayBeOn(c) {
			return strings.TrimSuffix("controller "+c.Name+" did not say whether it is blocked, in use or migrated: "+c.Detail, ": ")
		}
	}
	return ""
}

// MayBeOn reports whether m or the earlier plan names a controller, or m names none and that one's list may be partial.
func (m *Model) MayBeOn(c plan.Controller) bool {
	if len(m.Controllers) > 0 {
		planned := m.plannedOn != "" && m.plannedOn == c.UUID
		return planned || slices.Contains(m.Controllers, c.UUID)
	}
	return !c.Aside && !c.Complete
}
