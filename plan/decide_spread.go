package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// spread keeps whatever something that stays needs, until nothing more changes.
func (v *verdicts) spread() {
	for changed := true; changed; {
		changed = v.keepNeededControllers()
		changed = v.guard(v.nodes, v.whyNeeded) || changed
	}
}

func (v *verdicts) whyNeeded(n *node) verdict {
	for _, e := range n.in {
		if v.goes(e.near) || !rules.MayDieWith(e.near.Resource, n.Resource) {
			continue
		}
		// A port of the user's own keeps its server only if it is protected, or was renamed to rescue it.
		if earlier := v.recollections[e.near.key()]; !e.FarMayGo || v.protects(e.near) || (earlier.Item != nil && earlier.Via == n.Ref() && earlier.Name != e.near.Name) {
			return keep(ReasonHoldsKept, "deleting it would take along "+e.near.label()+", which is kept")
		}
	}
	for _, e := range n.out {
		switch {
		case e.NearMayGo || v.goes(e.far):
		case e.far.isInstance():
			return keep(ReasonInUse, "it is attached to "+e.far.label()+", which stays")
		case e.far.Kind == cloud.Volume:
			return keep(ReasonInUse, "its "+e.far.label()+" stays")
		default:
			return keep(ReasonInUse, "it is on "+e.far.Ref().String()+", which stays")
		}
	}
	for _, ref := range n.unlistedUses() {
		if ref.Kind == cloud.Port && ref != v.claim(n).via {
			return keep(ReasonInUse, "it is on "+ref.String()+", which stays")
		}
	}
	// A stranger's instance does not keep a group: it blocks it.
	keptOwn := func(user *node) bool { return user.isInstance() && v.owner(user) == v.owner(n) && v.stays(user) }
	for _, member := range n.nears(ofType(cloud.MemberOf)) {
		if user := first(append(member.users(), member), keptOwn); user != nil {
			return keep(ReasonInUse, "it is used by "+user.label()+", which stays")
		}
	}
	return verdict{}
}

// keepNeededControllers keeps a controller out of a sweep while any of its models stays.
func (v *verdicts) keepNeededControllers() (changed bool) {
	stays := func(m *model) bool {
		return !v.modelGoes(m) || slices.ContainsFunc(filter(m.proven, (*node).isInstance), v.stays)
	}
	for _, m := range v.chosenModels {
		if !v.byPolicy || v.underway || !m.isController || !v.modelGoes(m) {
			continue
		}
		if hosted := first(v.hostedBy(m), stays); hosted != nil {
			v.onModel[m], changed = keep(ReasonController, "its model "+hosted.label()+" stays"), true
			for _, n := range m.nodes {
				*v.verdict(n) = keep(ReasonController, "")
			}
		}
	}
	return changed
}
