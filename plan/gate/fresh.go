package gate

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// need says how fresh one source must be.
type need int

const (
	// recent is within the Window, and sinceLast also after Request.Since.
	recent need = iota
	sinceLast
	unneeded
)

type needs struct{ subject, listing, record need }

var (
	inCloud = needs{subject: sinceLast}
	inJuju  = needs{subject: unneeded, listing: sinceLast, record: sinceLast}
)

// freshness has every operation that the gate knows.
var freshness = map[plan.Op]needs{
	plan.OpDelete: inCloud, plan.OpRepeatDelete: inCloud, plan.OpForceDelete: inCloud, plan.OpRelease: inCloud,
	plan.OpUnlock: inCloud, plan.OpResetState: inCloud, plan.OpClearAttachment: inCloud, plan.OpRevokeRule: inCloud,
	plan.OpEndPods: inCloud, plan.OpForcePods: inCloud, plan.OpRemoveFinalizers: inCloud,

	plan.OpRemoveOffer: inJuju, plan.OpDestroyModel: inJuju, plan.OpRemoveMachine: inJuju,
	plan.OpRemoveConsumed: inJuju, plan.OpDropRecord: inJuju, plan.OpRemoveGhost: inJuju,

	plan.Op(cloud.PutTags):    {subject: unneeded},
	plan.Op(cloud.RemoveTags): {subject: unneeded, record: unneeded},
}

// needsOf adds two exceptions to the table.
func (g *Gate) needsOf(r Request) needs {
	n := freshness[r.Op]
	// A hold is placed whatever Juju says, and without Juju there is nobody to ask again.
	if g.in.Purpose.SetsHolds() || len(g.in.Record.Controllers) == 0 {
		n.record = unneeded
	}
	// No cloud refuses to delete a balancer that has just been given someone's address, or a namespace that has just claimed a volume.
	if r.Op == plan.OpDelete && (r.Subject.Kind == cloud.LoadBalancer || r.Subject.Kind == cloud.Namespace) {
		n.listing = sinceLast
	}
	return n
}

// checkFreshness allows a request whose reads are fresh, or names the source to read again.
func (g *Gate) checkFreshness(d *rules.Decision, r Request, now time.Time) Verdict {
	v := Verdict{Until: now.Add(Window)}
	isStale := func(n need, read time.Time) bool {
		if n == unneeded {
			return false
		}
		if ends := read.Add(Window); ends.Before(v.Until) {
			v.Until = ends
		}
		return now.Sub(read) >= Window || (n == sinceLast && read.Before(r.Since))
	}
	subject := d.Resource(r.Subject)
	n := g.needsOf(r)
	unseen := n.subject != unneeded && (subject == nil || subject.ContentsUnread())
	for _, region := range d.Regions {
		if bearsOn(region, r, d.Model(r.Model), subject) && isStale(n.listing, g.listings[region.Place].read) {
			v.Relist = append(v.Relist, region.Place)
		}
	}
	switch {
	case unseen || isStale(n.subject, g.seen[r.Subject].read):
		v.Unread = rules.TheResource
	case len(v.Relist) > 0:
		v.Unread = rules.TheRegion
	case isStale(n.record, g.recordRead):
		v.Unread = rules.TheRecord
	default:
		v.Allowed = true
	}
	return v
}

// bearsOn reports whether a region's listing could forbid a request. A controller
// has models anywhere, and an identity is the whole account's.
func bearsOn(region *rules.Region, r Request, m *rules.Model, subject *rules.Resource) bool {
	if r.callsJuju() {
		return m.MayBeIn(region)
	}
	ofController := m != nil && m.IsController
	isIdentity := subject != nil && subject.Evidence == plan.EvidenceIAMName
	return ofController || isIdentity || region.Place.Key(r.Subject.Ref) == r.Subject
}

// partlyListed returns the subject's region, and each whose listing failed in part.
func (g *Gate) partlyListed(r Request) (places []plan.Place) {
	for _, region := range g.decision.Regions {
		if len(region.UnreadKinds) > 0 || region.Place.Key(r.Subject.Ref) == r.Subject {
			places = append(places, region.Place)
		}
	}
	return places
}
