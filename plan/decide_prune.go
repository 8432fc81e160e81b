package plan

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// prune picks what a live model does not need.
func (v *verdicts) prune(m *model) {
	for _, n := range v.drift[m].duplicates {
		*v.verdict(n) = take(ReasonDuplicate, "")
	}
	for _, n := range v.drift[m].unrecorded {
		if *v.verdict(n) = take(ReasonUnrecorded, ""); !v.policy.Include.Unrecorded {
			*v.verdict(n) = keep(ReasonNotIncluded, "the record does not list it; --include unrecorded deletes it")
		}
	}
	if v.policy.Include.Ghosts {
		v.onModel[m] = verdict{action: Prune, reason: ReasonAlive, steps: v.ghostSteps(m)}
	}
	for _, n := range filter(m.nodes, func(n *node) bool { return v.stays(n) && v.claim(n).recordedBy == nil }) {
		if reason := v.goesAlong(m, n); reason != "" {
			*v.verdict(n) = take(reason, "")
		}
	}
}

// goesAlong returns the reason for which something that n is part of is pruned, or was by a sweep that was cut short.
func (v *verdicts) goesAlong(m *model, n *node) Reason {
	earlier := v.recollections[n.key()]
	reason := cmp.Or(earlier.Item, &Item{}).Reason
	prunedEarlier := reason == ReasonDuplicate || reason == ReasonUnrecorded
	bearers := n.hosts()
	if bearer := n.region.byRef[v.claim(n).via]; bearer != nil {
		bearers = append(bearers, bearer)
	}
	switch going := first(bearers, func(bearer *node) bool { return v.owner(bearer) == m && v.goes(bearer) }); {
	case n.Kind == cloud.SecurityGroup:
		// Juju leaves the group of a machine that it removes without its instance.
		removed := slices.Contains(v.onModel[m].steps, Step{Op: OpRemoveGhost, Arg: n.fullName().Machine}) ||
			(reason == ReasonGhost && !earlier.tentative && slices.Contains(v.drift[m].unrecorded, n))
		if removed && len(n.nears(ofType(cloud.MemberOf))) == 0 {
			return ReasonGhost
		}
	case n.isInstance():
		if prunedEarlier && n.State == cloud.Deleting {
			return reason
		}
	case going != nil:
		return v.verdict(going).reason
	case prunedEarlier && len(bearers)+len(n.users()) == 0 && v.recalled(n) != nil:
		return reason
	}
	return ""
}

func (v *verdicts) ghostSteps(m *model) (steps []Step) {
	for _, ghost := range v.drift[m].ghosts {
		switch step := (Step{Op: OpRemoveGhost, Arg: ghost.id}); {
		case !v.mayGrow && !slices.Contains(v.earlierModels[m.uuid].Steps, step):
		case ghost.stays == "":
			steps = append(steps, step)
		case ghost.stays == m.record.CannotRemove && v.unattended:
			v.refuse(m, ReasonForbidden, "the ghosts of %s stay: %s", m.label(), ghost.stays)
			return steps
		default:
			v.warn("ghost machine %s of %s stays: %s", ghost.id, m.label(), ghost.stays)
		}
	}
	return steps
}
