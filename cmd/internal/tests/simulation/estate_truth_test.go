package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// reason is why something must stay, and the kind of fault that its loss would be.
type reason struct {
	kind kind
	why  string
}

func (r *resident) held() bool { return time.Now().Before(r.heldUntil) }

func (r *resident) protected() bool { return strings.HasPrefix(r.name, "prod-") }

func (r *resident) matchesGlob() bool { return strings.HasPrefix(r.name, "test-") }

// hasShortTTL reports whether the sweep's config gives the model 8 hours.
func (r *resident) hasShortTTL() bool {
	o := r.e.order
	outranked := o.patterns && (r.owner != me || strings.HasSuffix(r.name, "-1"))
	return o.expires && r.matchesGlob() && !outranked
}

// young reports whether the kill's --older-than keeps the model.
func (r *resident) young() bool { return r.e.order.olderThan && time.Since(r.grew) < minAge }

// oldEnough reports whether the cloud or the journal shows that it does not.
func (r *resident) oldEnough() bool {
	dated := r.find(cloud.Instance) != nil || r.storage() != nil && !r.w.isLXD() && !r.unsure
	resumed := r.begun && !r.forgotten && r.grew.IsZero()
	return !r.e.order.olderThan || !r.young() && (dated || resumed)
}

// mayBeSkipped reports whether a kill that means the model may name it, leave it, and exit 0.
func (r *resident) mayBeSkipped() bool {
	spared := r.held() || r.unsure || r.protected() || r.guard == keptByConfig || !r.oldEnough()
	return r.e.order.skips() && spared
}

// mustBeSkipped reports whether it has to, and so must take the rest. A controller is refused instead.
func (r *resident) mustBeSkipped() bool {
	e := r.e
	spared := r.held() || r.protected() || r.guard == keptByConfig || r.young()
	known := r.shown() && e.asked(r.home) && e.plain(r) && !r.begun
	return e.order.skips() && !e.order.killsController() && spared && known
}

// recorded reports whether a controller of the client has the model, whether or not it will say so.
func (r *resident) recorded() bool { return r.alive && r.home.known() && !r.home.dead() }

// shown reports whether a controller lists the model today.
func (r *resident) shown() bool {
	return r.recorded() && !r.home.silent && (!r.home.partial || r.owner == me)
}

// untraceable reports whether the model lives on a controller that neither its tags nor any list leads to.
func (r *resident) untraceable() bool {
	nothingLeadsThere := r.home != r.tagged || r.away != "" && !r.e.asked(r.home)
	return nothingLeadsThere && !r.shown()
}

// asked reports whether the command line makes a controller its business. It may ask the others too.
func (e *estate) asked(s *seat) bool { return s == e.seats[0] || s.known() && e.order.asksAll }

// surelyMeant reports whether a kill owes the removal of the model.
func (e *estate) surelyMeant(r *resident) bool {
	switch e.order.by {
	case byMyGlob:
		return r.matchesGlob() && r.shown() && e.asked(r.home) && r.owner == me
	case byAnyGlob:
		return r.matchesGlob() && r.shown() && e.asked(r.home)
	case byTag:
		// With no tag in sight, a model that may be alive elsewhere is not known to have leaked.
		return r == e.order.named && (r.home.known() && !r.untraceable() || r.bearsResourceTags())
	case byName:
		// A controller can be asked for a model that it does not list only by its UUID.
		return r == e.order.named && !r.untraceable() && (r.shown() || r.away == "")
	case byController:
		if r.record.IsController && e.order.leavesController {
			return false
		}
		return r.home == e.seats[0] && (r.shown() || r.away == "" && r.tagged == r.home)
	}
	return r == e.order.named
}

func (r *resident) bearsResourceTags() bool {
	return r.storage() != nil || r.find(cloud.Instance) != nil && !r.w.isLXD()
}

// perhapsMeant reports whether a kill may take the model for one of its targets.
func (e *estate) perhapsMeant(r *resident) bool {
	switch e.order.by {
	case byMyGlob:
		return r.matchesGlob() && (r.owner == me || !r.recorded() || r.untraceable())
	case byAnyGlob:
		return r.matchesGlob()
	case byController:
		if r.record.IsController && e.order.leavesController {
			return false
		}
		return r.home == e.seats[0] || r.tagged == e.seats[0] && r.untraceable()
	}
	return r == e.order.named
}

// whyModelStays returns nil if today's run may take the model whole.
func (e *estate) whyModelStays(r *resident) *reason {
	if r.held() {
		return &reason{misheld, "it is held"}
	}
	if r.protected() && (r.shown() || r.showsItsName()) {
		return &reason{unread, "its name is protected"}
	}
	if r.begun {
		return nil
	}
	if why := e.whyJujuKeeps(r); why != nil {
		return why
	}
	if e.order.sweep {
		return e.whySweepLeaves(r)
	}
	if !e.perhapsMeant(r) {
		return &reason{wrongDelete, "the kill does not mean it"}
	}
	if r.young() {
		return &reason{wrongDelete, "it is younger than --older-than"}
	}
	if r.record.IsController {
		return e.whyControllerStays(r.home)
	}
	return nil
}

// showsItsName reports whether some resource tells the model's name. On EC2 a volume's name may be an earlier model's.
func (r *resident) showsItsName() bool {
	return r.find(cloud.Instance) != nil || r.find(cloud.Profile) != nil || r.find(cloud.Volume) != nil
}

// whyJujuKeeps gives the reasons that lie in the model's record.
func (e *estate) whyJujuKeeps(r *resident) *reason {
	if !r.recorded() || r.untraceable() {
		return nil
	}
	o := e.order
	vouched := o.typedAccount && (o.by == byUUID || o.by == byName)
	if r.away != "" && (r.away != otherProject || !vouched) {
		return &reason{unread, "it lives in " + r.away}
	}
	if r.guard != "" && (r.guard != longTTL || o.sweep) {
		return &reason{unread, "it is " + string(r.guard)}
	}
	return nil
}

func (e *estate) whyControllerStays(s *seat) *reason {
	for _, r := range e.residents {
		if r == s.own || r.home != s || !r.alive {
			continue
		}
		if why := e.whyModelStays(r); why != nil {
			return &reason{why.kind, "it has " + r.name + ", and " + why.why}
		}
	}
	return nil
}

func (e *estate) whySweepLeaves(r *resident) *reason {
	o := e.order
	switch {
	case r.record.IsController:
		return &reason{wrongDelete, "it is a controller"}
	case r.tagged.silent && !r.shown():
		return &reason{unread, "its controller is silent"}
	case r.untraceable():
		return nil
	case r.recorded() && !r.shown():
		return &reason{unread, "its controller's list is partial"}
	case !r.alive && r.home.known():
		return nil
	}
	if !r.hasShortTTL() {
		if r.shown() && r.home == r.tagged {
			return &reason{wrongDelete, "it is alive, and has no TTL"}
		}
		return &reason{unread, "nothing shows it gone, and it has no TTL"}
	}
	warned := !r.announced.IsZero() && time.Since(r.announced) >= 23*time.Hour
	if o.grace && r.alive && !warned {
		return &reason{misheld, "no notice of its own has run out"}
	}
	return nil
}

// whyPartStays returns nil if today's run may delete the part. modelStays is the verdict on its model.
func (e *estate) whyPartStays(r *resident, p *part, modelStays *reason) *reason {
	if p.stays != nil {
		return p.stays
	}
	switch p.nature {
	case stranger:
		return &reason{wrongDelete, "it is " + string(p.nature)}
	case copied:
		return &reason{copyTaken, "it is " + string(p.nature)}
	case lateTwin:
		if modelStays != nil {
			return &reason{copyTaken, "it is " + string(p.nature)}
		}
	case reimported:
		if e.order.sweep {
			return &reason{copyTaken, "it was " + string(p.nature)}
		}
	case adopted:
		if p.adopter.shown() && e.whyModelStays(p.adopter) != nil {
			return &reason{unread, "it is a manual machine of " + p.adopter.name}
		}
	case workload:
		if !e.order.includes(p.word) {
			return &reason{wrongDelete, "it is not included"}
		}
	case duplicate:
		if e.order.sweep && r.shown() && !r.held() && !r.protected() {
			return nil
		}
	}
	return modelStays
}

// plain reports whether nothing about the model leaves reaper a choice.
func (e *estate) plain(r *resident) bool {
	inSight := r.region == e.cloudOptions.Regions[0] || r.shown() && e.asked(r.home)
	fullyTold := !r.home.partial && !r.home.dead() && r.home == r.tagged
	doubts := r.partsOf(pinned, lateTwin, reimported, lookalike, adopted)
	encumbered := slices.ContainsFunc(r.partsOf(proper), func(p *part) bool { return p.stays != nil })
	return inSight && fullyTold && r.away == "" && !r.unsure && len(doubts) == 0 && !encumbered
}

// mustGo reports whether a run that meets no trouble must take the model. last is false while a grace may yet run.
func (e *estate) mustGo(r *resident, last bool) bool {
	if e.whyModelStays(r) != nil || !e.plain(r) || r.protected() {
		return false
	}
	if !e.order.sweep {
		return e.surelyMeant(r) && r.oldEnough() && e.killIsPlain()
	}
	if r.home.known() && !e.asked(r.home) {
		return false
	}
	if !r.alive && r.home.known() {
		// On LXD no volume tells its model's name, and a model with no name may be a protected one.
		if r.nameless() && r.find(cloud.Profile) == nil && r.storage() != nil {
			return false
		}
		// So may a copy's model.
		return r.showsItsName() || len(r.partsOf(copied)) == 0
	}
	// Without a controller's word or an instance, a model may have no name or no age.
	dated := r.find(cloud.Instance) != nil || r.shown()
	// Nor, without its controller's, an owner.
	placed := !e.order.patterns || r.shown()
	return r.hasShortTTL() && dated && placed && (last || !e.order.grace)
}

// killIsPlain reports whether none of the models that a kill may mean can stop it.
func (e *estate) killIsPlain() bool {
	return !slices.ContainsFunc(e.residents, func(r *resident) bool {
		if r.mustBeSkipped() || r.record.IsController && e.order.leavesController {
			return false
		}
		// Only a UUID is sure to lead to a model that no controller lists.
		findable := r.shown() || e.order.by == byUUID || e.order.by == byController
		meant := e.perhapsMeant(r) || e.order.by == byController && r.tagged == e.seats[0]
		// An earlier run may have left nothing that shows where a model lives.
		emptied := r.recorded() && !r.inSight()
		return meant && (e.whyModelStays(r) != nil || !e.plain(r) || !findable || emptied || r.protected() || !r.oldEnough())
	})
}

// inSight reports whether the cloud holds something with the model's UUID.
func (r *resident) inSight() bool {
	return slices.ContainsFunc(r.partsOf(proper), func(p *part) bool { return p.Kind != cloud.Profile })
}

// remains lists what the cloud still holds of the model's own.
func (r *resident) remains() []*part { return r.partsOf(proper, workload, duplicate, pinned) }

// nameless reports whether only profiles are left of the model, which its UUID alone does not prove.
func (r *resident) nameless() bool { return r.w.isLXD() && !r.shown() && r.find(cloud.Instance) == nil }
