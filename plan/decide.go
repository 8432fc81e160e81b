package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// decide turns the verdicts on models into a verdict on each resource.
func (b *builder) decide() {
	for _, m := range b.selected() {
		for _, n := range m.nodes {
			n.keep(m.reason, "")
			if m.action == Delete {
				n.action = Delete
			}
		}
		if m.action == Prune {
			b.prune(m)
		}
		for _, n := range m.nodes {
			if n.action == Delete {
				b.guardResource(n)
			}
		}
	}
	b.spread()
}

// keepIfShownKept holds to what an earlier plan of this run said would stay.
func (b *builder) keepIfShownKept(n *node) {
	switch reason, shown := b.shownKept[n.key()]; {
	case !shown || n.action != Delete:
	case reason != ReasonKeepStorage || !b.in.Policy.KeepStorage:
		n.keep(ReasonNotInPlan, "the plan kept it ("+string(reason)+"); a new run judges it afresh")
	case n.Kind != cloud.Volume:
		n.keep(ReasonKeepStorage, "its volume is kept")
	case !n.isStorage():
		n.keep(ReasonNotInPlan, "the plan released it, and it has become part of an instance since")
	}
}

// isStorage tells a data volume from a root disk.
func (n *node) isStorage() bool {
	return n.Kind == cloud.Volume && len(n.hosts()) == 0 && n.via.Kind != cloud.Instance
}

// prune picks what a live model does not need.
func (b *builder) prune(m *model) {
	include := b.in.Policy.Include
	for _, n := range m.drift.duplicates {
		n.action, n.reason = Delete, ReasonDuplicate
	}
	for _, n := range m.drift.unrecorded {
		if n.action, n.reason = Delete, ReasonUnrecorded; !include.Unrecorded {
			n.keep(ReasonNotIncluded, "the record does not list it; --include unrecorded deletes it")
		}
	}
	b.planGhosts(m)
	for _, n := range m.nodes {
		if n.action == Delete || n.recordedBy != nil {
			continue
		}
		item := b.memory[n.key()]
		prunedEarlier := item != nil && (item.Reason == ReasonDuplicate || item.Reason == ReasonUnrecorded)
		if n.Kind == cloud.SecurityGroup {
			// Juju leaves the group of a machine that it removes without its instance.
			full, _ := rules.FullName(n.view.place.Cloud, n.Kind, n.Name)
			removedEarlier := item != nil && item.Reason == ReasonGhost && !b.tentative[item] && slices.Contains(m.drift.unrecorded, n)
			if (removedEarlier || slices.Contains(m.steps, Step{Op: OpRemoveGhost, Arg: full.Machine})) && len(n.nears(ofType(cloud.MemberOf))) == 0 {
				n.action, n.reason, n.detail = Delete, ReasonGhost, ""
			}
			continue
		}
		if n.Kind == cloud.Instance {
			if prunedEarlier && n.State == cloud.Deleting {
				n.action, n.reason, n.detail = Delete, item.Reason, ""
			}
			continue
		}
		bearers := n.hosts()
		if bearer := n.view.byRef[n.via]; bearer != nil {
			bearers = append(bearers, bearer)
		}
		if i := slices.IndexFunc(bearers, func(o *node) bool { return o.model == m && o.action == Delete }); i >= 0 {
			n.action, n.reason, n.detail = Delete, bearers[i].reason, ""
			continue
		}
		// An earlier sweep removed its instance, and was cut short.
		if prunedEarlier && len(bearers) == 0 && len(n.users()) == 0 && b.recalled(n) != nil {
			n.action, n.reason, n.detail = Delete, item.Reason, ""
		}
	}
}

// guardResource keeps n if anything about n itself says so.
func (b *builder) guardResource(n *node) {
	protection, unread := b.protection.Of(n.Resource, b.in.Now), b.unreadBecause(n)
	switch {
	case n.Manager != "":
		n.keep(ReasonManaged, "it belongs to "+n.Manager)
	case protection != "":
		n.keep(ReasonProtected, protection)
	case n.weak && !b.in.Policy.Include.NameMatches:
		n.keep(ReasonNotIncluded, "only a name suggests the model; --include name-matches deletes it")
	case !rules.Kind(n.Kind).Take:
		n.keep(ReasonNotIncluded, "reaper does not delete this kind")
	case !rules.MayTake(n.Kind, string(n.evidence), b.included):
		n.keep(ReasonNotIncluded, "it may be your own; --include "+rules.Evidence(n.evidence).Include+" deletes it")
	case n.recordedBy != nil && n.recordedBy != n.model && n.recordedBy.listed && n.recordedBy.action != Delete:
		n.keep(ReasonInUse, "the record of "+n.recordedBy.label()+" lists it")
	case b.in.Shrink && !b.approved(n):
		n.keep(ReasonNotInPlan, "the plan did not have it")
	case b.tooYoung(n):
		n.keep(ReasonYoung, "it is not known to be older than --older-than "+roughly(b.in.Policy.OlderThan))
	case b.adopter(n) != nil:
		n.keep(ReasonInUse, "it is a manual machine of "+b.adopter(n).label())
	case unread != "":
		n.keep(ReasonUnread, unread)
	case n.Lock == cloud.Locked && b.in.Policy.Unlock:
		n.steps = append(n.steps, Step{Op: OpUnlock})
	case n.Lock == cloud.Locked:
		n.keep(ReasonLocked, "it is locked against deletion; --unlock lifts that")
	}
}

// unreadBecause says how a kind that could not be listed keeps n, if one does.
func (b *builder) unreadBecause(n *node) string {
	for _, kind := range n.view.unread {
		row := rules.Kind(kind)
		takesAlong := slices.ContainsFunc(n.Linked(cloud.TakesAlong), func(ref cloud.Ref) bool { return ref.Kind == kind })
		matters := !slices.Contains(rules.Kind(n.Kind).DespiteUnread, kind)
		switch {
		case takesAlong || (matters && n.Kind == cloud.Instance):
			return "deleting it would take along " + string(kind) + "s, which could not be listed"
		case slices.ContainsFunc(rules.Uses(n.Resource), func(ref cloud.Ref) bool { return ref.Kind == kind && n.view.byRef[ref] == nil }):
			return "it serves some " + string(kind) + " that could not be listed"
		case row.Bearer == n.Kind && rules.MayTake(kind, row.Only, b.included):
			return "its " + rules.Evidence(row.Only).Include + " could not be listed, and only it shows whose they are"
		case matters && (kind != cloud.Instance || !n.onListedInstances()):
			return "some " + string(kind) + " that could not be listed may be using it"
		}
	}
	return ""
}

func keepIfLockUnread(n *node) {
	if n.action == Delete && n.Lock == cloud.LockUnread {
		n.keep(ReasonUnread, "its termination protection could not be read")
	}
}

// onListedInstances reports whether n hangs on something, all of which is known.
func (n *node) onListedInstances() bool {
	attached := slices.DeleteFunc(rules.Uses(n.Resource), func(ref cloud.Ref) bool { return ref.Kind != cloud.Instance })
	return !slices.ContainsFunc(attached, func(ref cloud.Ref) bool { return n.view.byRef[ref] == nil }) &&
		(len(attached) > 0 || n.view.byRef[n.via] != nil)
}

// approved reports whether the earlier plan deletes or releases n as the same model's.
func (b *builder) approved(n *node) bool {
	item := b.earlierItems[n.key()]
	return item != nil && item.ModelUUID == n.model.uuid &&
		(item.Action == Delete || (item.Reason == ReasonKeepStorage && b.in.Policy.KeepStorage))
}

// tooYoung applies --older-than to a single resource. A full kill is exempt once
// its model has passed, so that it also takes what lands late.
func (b *builder) tooYoung(n *node) bool {
	if b.in.Purpose == Kill || (n.proven() && (n.reason == ReasonExpired || n.reason == ReasonStuck)) {
		return false
	}
	if n.Created.IsZero() {
		return n.expectsDate()
	}
	return b.age(n.Created) < b.in.Policy.OlderThan
}

// releaseIfAsked turns the deletion of a data volume into its release.
func (b *builder) releaseIfAsked(n *node) {
	if !b.in.Policy.KeepStorage || n.action != Delete || !n.isStorage() {
		return
	}
	n.keep(ReasonKeepStorage, "")
	if n.proven() {
		n.steps = []Step{{Op: OpRelease}}
	}
	for _, snapshot := range n.nears(lends) {
		if snapshot.action == Delete {
			snapshot.keep(ReasonKeepStorage, "its volume is kept")
		}
	}
}
