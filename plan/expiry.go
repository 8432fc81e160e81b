package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// term is how long the policy lets one model stay.
type term struct {
	rules.Life
	// lifespan and expires are zero for a model that has no end.
	lifespan time.Duration
	expires  time.Time
	// resumed means that a sweep which was cut short has deleted its machines.
	resumed bool
}

// termOf reads m's tags and dates. A controller is as young as any of its models.
func (o *owners) termOf(m *model) term {
	t := term{Life: lifeOf(m)}
	if m.isController {
		_, youngest, undated := span(slices.Concat(mapTo(o.hostedBy(m), func(hosted *model) []*node { return hosted.proven })...))
		t.Undated = t.Undated || undated
		if youngest.After(t.Youngest) {
			t.Youngest = youngest
		}
	}
	if !o.byPolicy || o.policy.Account == "" || m.outOfReach() {
		return t
	}
	// A name that only a mark tells protects as any other does.
	if t.Name != m.name && o.protection.OfModel(m.uuid, m.owner, []string{t.Name}) != "" {
		return t
	}
	t.lifespan = rules.Expiry{TTL: o.policy.TTL, Match: o.policy.Match, Tags: o.policy.TTLTags}.Lifespan(t.Life, m.knownOwner())
	t.expires = t.Expires(t.lifespan)
	// A pending machine is a new use.
	t.resumed = t.Spent && !t.Undated && m.journal != nil && m.journal.Reason == ReasonExpired && !m.launching() && !t.Youngest.After(m.journal.Began)
	return t
}

// lifeOf reads what is proven m's, and a profile that only m's own hold or mark ties to it.
func lifeOf(m *model) rules.Life {
	known := rules.Model{UUID: m.uuid, Name: m.name, Listed: m.listed, Launching: m.launching(), Config: m.configTags()}
	if len(m.nodes) > 0 {
		known.Cloud = m.nodes[0].region.place.Cloud
	}
	profiles := filter(m.nodes, func(n *node) bool {
		return n.Kind == cloud.Profile && rules.Carries(known.Cloud, m.uuid, m.name, n.Resource)
	})
	return rules.LifeOf(known, mapTo(slices.Concat(m.proven, profiles), func(n *node) *cloud.Resource { return n.Resource }))
}

func (o *owners) isExpired(t term) bool {
	if !t.expires.IsZero() {
		return o.now.After(t.expires)
	}
	// What told the age, or bore the tag, may be what has been deleted.
	return t.resumed && (t.lifespan > 0 || (o.policy.TTLTags && len(t.Unreadable) == 0))
}

// whyTTLSpares leaves a model whole if any of its instances would stay.
func (o *owners) whyTTLSpares(m *model) verdict {
	for _, n := range filter(m.proven, (*node).isInstance) {
		why := cmp.Or(o.protection.OfInstance(n.Resource, o.policy.Unlock, o.now), o.protection.OfConfig(m.configTags(), o.now))
		if rules.LosesSnapshots(n.Resource, o.included) {
			why = cmp.Or(why, "it has snapshots, which need --include snapshots")
		}
		for _, e := range n.in {
			if rules.MayDieWith(e.near.Resource, n.Resource) && o.protects(e.near) {
				why = cmp.Or(why, "it would take along "+e.near.label()+", which is protected")
			}
		}
		switch {
		case why != "":
			return keep(ReasonProtected, "it is past its TTL, and is left whole for the sake of "+n.label()+": "+why)
		case n.Lock == cloud.LockUnread && o.locksRead:
			return keep(ReasonUnread, "it is past its TTL, but the termination protection of "+n.label()+" could not be read")
		}
	}
	return verdict{}
}

func (o *owners) describeExpiry(t term) string {
	switch {
	case t.lifespan == 0:
		return "an earlier sweep found it past its TTL"
	case o.policy.TTLTags && t.lifespan == t.TTL:
		return "nothing of it is younger than its tag " + rules.TagTTL + "=" + text.FormatDuration(t.lifespan)
	}
	return "nothing of it is younger than --ttl " + text.FormatDuration(t.lifespan)
}

// whyGraceWaits keeps an expired model until its owner has been told, and has had time.
func (o *owners) whyGraceWaits(t term) verdict {
	notice, announced := t.Announced(t.lifespan, o.policy.Grace)
	switch due := slices.MaxFunc([]time.Time{notice.Due, t.Promised()}, time.Time.Compare); {
	case t.resumed && t.Bare: // the mark has gone with what bore it
	case o.policy.Grace > 0 && !announced:
		waits := keep(ReasonGrace, o.describeExpiry(t)+", and it goes "+text.FormatDuration(o.policy.Grace)+" after it has been announced")
		waits.notice = OpAnnounce
		return waits
	case o.now.Before(due):
		return keep(ReasonGrace, "it is past its TTL, and goes from "+due.Format(time.RFC3339))
	}
	return verdict{}
}

// describeTerm adds to a model's entry when it falls due, and its hold or mark.
func (o *owners) describeTerm(out *Model, t term) {
	if !t.expires.IsZero() {
		out.Expires = t.Expires(max(t.lifespan, o.policy.OlderThan)).UTC().Truncate(time.Second)
	}
	notice, announced := t.Announced(t.lifespan, o.policy.Grace)
	switch {
	case t.Hold.Outlasts(o.now):
		if out.Hold = (*Hold)(t.Hold); !out.Expires.IsZero() && t.Hold.Outlasts(out.Expires) {
			out.Expires = t.Hold.Until
		}
	case announced:
		out.Mark = &Mark{At: notice.At, Due: notice.Due}
	}
}

// misleadingTags names the tags that do not do what whoever wrote them may think.
func (o *owners) misleadingTags(m *model, t term) (said notes) {
	if o.policy.TTLTags && len(t.Unreadable) > 0 {
		said.doubt("%s has the tag %s, which is no duration such as 4h or 7d, so it never expires", m.label(), listSome(t.Unreadable))
	} else if o.policy.TTLTags && t.Partial && t.lifespan == 0 {
		said.doubt("%s has the tag %s on only some of its machines, or only on a volume, so it never expires", m.label(), rules.TagTTL)
	}
	misled := filter(m.nodes, func(n *node) bool { return rules.MisleadingKeep(n.Resource) != "" })
	if len(misled) > 0 {
		said.warn("the tag %s protects %s for ever, not for that long: give it a date, or use reaper keep %s --for DURATION",
			rules.MisleadingKeep(misled[0].Resource), listSome(mapTo(misled, (*node).label)), o.handle(m))
	}
	return said
}
