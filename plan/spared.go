package plan

import (
	"cmp"
	"slices"
)

// endGraceOfSpared starts no clock for a model that Juju's safeguards would keep, and ends
// the mark of each model that is spared. Else a model that was announced, and then blocked
// for a month, would go on the night that the block is lifted, with no new notice.
func (r *rulings) endGraceOfSpared() {
	// Sparing one model can give another's offer a consumer that stays.
	for changed := true; changed; {
		changed = false
		for _, m := range r.chosenModels {
			if r.ruling[m].reason == ReasonGrace && r.jujuSpares(m) && !r.jujuAllows(m) {
				r.ruling[m] = keep(ReasonRefused, "a safeguard refused it")
				changed = true
			}
		}
	}
	if !r.policy.Expires() || r.partlyHidden() {
		return
	}
	for _, m := range r.chosenModels {
		ruling := r.ruling[m]
		if ruling.action != Delete && r.term[m].Marked() && r.isSpared(m) {
			ruling.notice = OpUnmark
			r.ruling[m] = ruling
		}
	}
}

// isSpared reports whether something that was read keeps m from its TTL. A controller that
// does not answer spares nothing, and proves nothing, so the mark stands through an outage.
func (r *rulings) isSpared(m *model) bool {
	t := r.term[m]
	if r.isHeld(m) || (r.policy.TTLTags && t.LostTTL && t.lifespan == 0) {
		return true
	}
	// A model that this policy does not cover may have been marked by another.
	covered := t.lifespan > 0 || (r.policy.TTLTags && len(t.Unreadable) > 0)
	if !covered {
		return false
	}
	if !r.isExpired(t) || r.jujuSpares(m) || r.whyTTLSpares(m).reason == ReasonProtected {
		return true
	}
	switch r.ruling[m].reason {
	case ReasonProtected, ReasonHeld, ReasonMigrating:
		return true
	case ReasonController:
		return r.policy.KillController // so one of its models stays
	default:
		return false
	}
}

// jujuSpares reports whether m is blocked, or has a consumer that is not on its way out too.
func (r *rulings) jujuSpares(m *model) bool {
	if !m.listed {
		return false
	}
	if len(m.record.Blocks) > 0 {
		return true
	}
	stays := func(connection Connection) bool {
		consumer := r.ruling[cmp.Or(r.byUUID[connection.ConsumerUUID], noModel)]
		return consumer.action != Delete && consumer.reason != ReasonGrace && r.consumerMayLive(connection)
	}
	inUse := slices.ContainsFunc(m.record.Offers, func(offer Offer) bool { return slices.ContainsFunc(offer.Connections, stays) })
	return inUse && !r.policy.BreakOffers
}
