package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// keepFor keeps one resource for the sake of another. If that one only waits for a read, so does this.
func (d *Decision) keepFor(other *Resource, reason plan.Reason, detail string) *Verdict {
	return &Verdict{Reason: reason, Detail: detail, Unread: d.OnResource(other).Unread}
}

func clusterGoes(d *Decision, r *Resource) *Verdict {
	if r.Made == nil {
		return nil
	}
	if r.Made.Unexplained {
		return keep(plan.ReasonNotOwned, r.Made.Why+": delete it yourself, or protect it")
	}
	if r.isKeptStorage() && !d.Policy.KeepStorage {
		return keep(plan.ReasonKeepStorage, "its model was removed with --keep-storage")
	}
	const sharesUnread = "who else has a share in it could not be read"
	for _, region := range d.Regions {
		// An identity is the whole account's.
		matters := region == r.Region || r.Evidence == plan.EvidenceIAMName
		if matters && slices.ContainsFunc(r.Made.needs(), func(kind cloud.Kind) bool { return region.Unread[kind] != nil }) {
			return unread(TheRegion, sharesUnread)
		}
	}
	if r.ContentsUnread() {
		return unread(TheResource, sharesUnread)
	}
	if port := list.First(r.Region.listed(r.Made.Along), d.Protects); port != nil {
		return keep(plan.ReasonHoldsKept, "deleting it would take along "+port.Label()+", which is kept")
	}
	ties := append(d.goneBeforeMade(r), r.Region.listed(r.Made.With)...)
	if tie := list.First(ties, d.stays); tie != nil {
		return d.keepFor(tie, plan.ReasonInUse, "it is tied to "+tie.Label()+", which stays")
	}
	return nil
}

// ContentsUnread reports whether r is of a kind whose listing does not tell whom it serves, and has only been listed.
func (r *Resource) ContentsUnread() bool {
	return r.Kind.OfWorkload() && !r.Contents.Whole && r.State != cloud.Deleting
}

func takesNothingKept(d *Decision, r *Resource) *Verdict {
	if r.Made != nil {
		return nil
	}
	for _, e := range r.in {
		part := e.near
		// In a cluster, the release itself makes a volume outlive its claim.
		toBeReleased := d.Policy.KeepStorage && part.isStorage() && r.IsInstance()
		if (d.Goes(part) && !toBeReleased) || !MayDieWith(part.Resource, r.Resource) {
			continue
		}
		usersOwn := part.Kind == cloud.Port && e.farMayGo && !d.wasRenamedOn(part, r)
		if !usersOwn || d.Protects(part) {
			return d.keepFor(part, plan.ReasonHoldsKept, "deleting it would take along "+part.Label()+", which is kept")
		}
	}
	return nil
}

// wasRenamedOn reports whether someone has renamed a part of r to rescue it. The cloud would delete it with r all the same.
func (d *Decision) wasRenamedOn(part, r *Resource) bool {
	earlier := d.memories[part.Key()]
	if earlier.Item == nil || earlier.Name == part.Name {
		return false
	}
	// A run forgets the link as soon as a listing shows the new name.
	return earlier.Via == r.Ref() || earlier.Via == cloud.Ref{}
}

func dropsNoKeptRule(d *Decision, r *Resource) *Verdict {
	for _, e := range r.in {
		if e.link.Type == cloud.LosesRule && d.stays(e.near) {
			v := d.keepFor(e.near, plan.ReasonInUse, "a rule of "+e.near.Label()+" names it, and would go with it; to free it, run "+e.link.Command)
			v.Obstructed = true
			return v
		}
	}
	return nil
}

func servesNothingKept(d *Decision, r *Resource) *Verdict {
	if r.Made != nil {
		return nil
	}
	for _, e := range r.out {
		if e.nearMayGo || d.Goes(e.far) {
			continue
		}
		switch e.far.Kind {
		case cloud.Instance:
			return d.keepFor(e.far, plan.ReasonInUse, "it is attached to "+e.far.Label()+", which stays")
		case cloud.Volume:
			return d.keepFor(e.far, plan.ReasonInUse, "its "+e.far.Label()+" stays")
		default:
			return d.keepFor(e.far, plan.ReasonInUse, "it is on "+e.far.Ref().String()+", which stays")
		}
	}
	// A port that is not listed may be another project's.
	for _, ref := range r.unlistedUses() {
		explained := ref == r.Via || d.Gone[r.Region.Place.Key(ref)]
		if ref.Kind == cloud.Port && !explained {
			return keep(plan.ReasonInUse, "it is on "+ref.String()+", which stays")
		}
	}
	// A stranger's instance does not keep a group: it blocks it.
	keptOwn := func(user *Resource) bool { return user.IsInstance() && user.Owner == r.Owner && d.stays(user) }
	for _, member := range r.LinkedFrom(cloud.MemberOf) {
		if user := list.First(append(member.Users(), member), keptOwn); user != nil {
			return d.keepFor(user, plan.ReasonInUse, "it is used by "+user.Label()+", which stays")
		}
	}
	return nil
}
