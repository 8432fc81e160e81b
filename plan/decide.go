package plan

import (
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// decide turns the rulings on models into a verdict on each resource.
func decide(r *rulings) *verdicts {
	v := &verdicts{rulings: r, onModel: maps.Clone(r.ruling), onNode: make([]verdict, len(r.nodes)), shownWith: make([]*model, len(r.nodes))}
	for _, m := range r.chosenModels {
		v.follow(m)
	}
	if r.watchOnly {
		return v
	}
	v.spread()
	halted := v.overTheCap() || r.halted
	v.findBystanders()
	if halted {
		v.refuseEverything()
	}
	if r.locksRead {
		v.guard(r.nodes, whyLockKeeps)
		v.spread()
		v.guard(r.nodes, v.whyPlanKeeps)
		v.spread()
	}
	for _, n := range r.nodes {
		v.releaseIfAsked(n)
	}
	v.findUnattributed()
	v.warnOfUnsampled()
	return v
}

// follow gives m's resources the ruling on m, less what their own state forbids.
func (v *verdicts) follow(m *model) {
	ruling := v.ruling[m]
	for _, n := range m.nodes {
		switch {
		case ruling.action == Delete:
			*v.verdict(n) = take(ruling.reason, "")
		case v.watchOnly && !v.owed(n):
			*v.verdict(n) = keep(ReasonNotIncluded, "it is not proven the model's, and is not waited for")
		default:
			*v.verdict(n) = keep(ruling.reason, "")
		}
	}
	if ruling.action == Prune {
		v.prune(m)
	}
	v.guard(m.nodes, v.whyKeep)
	for _, n := range m.nodes {
		if v.goes(n) && n.Lock == cloud.Locked {
			v.verdict(n).steps = []Step{{Op: OpUnlock}}
		}
	}
}

// whyKeep keeps n if anything about n itself says so.
func (v *verdicts) whyKeep(n *node) verdict {
	c, unread := v.claim(n), v.whyUnreadKeeps(n)
	protection := v.protection.Of(n.Resource, v.now)
	switch {
	case n.region.OutOfReach:
		return keep(ReasonWrongProject, "a sweep with these credentials does not reach its project")
	case n.Manager != "":
		return keep(ReasonManaged, "it belongs to "+n.Manager)
	case protection != "":
		return keep(ReasonProtected, protection)
	case c.twinned:
		return keep(ReasonAmbiguous, "another pool has a volume of the same name and keys, and nothing tells which is the copy: rename the copy")
	case c.byShortName && !v.policy.Include.NameMatches:
		return keep(ReasonNotIncluded, "only a name suggests the model; --include name-matches deletes it")
	case v.lacksWords(n) != "":
		return keep(ReasonNotIncluded, "it came with the model's workload; --include "+v.lacksWords(n)+" deletes it")
	case c.made == nil && !rules.Kind(n.Kind).Take:
		return keep(ReasonNotIncluded, "reaper does not delete this kind")
	case c.made == nil && !rules.MayTake(n.Kind, string(c.evidence), v.included):
		return keep(ReasonNotIncluded, "it may be your own; --include "+rules.Evidence(c.evidence).Include+" deletes it")
	case rules.LosesSnapshots(n.Resource, v.included) && (!v.policy.KeepStorage || !v.isStorage(n)):
		return keep(ReasonNotIncluded, "its snapshots would go with it; --include snapshots deletes both")
	case c.recordedBy != nil && c.recordedBy != c.model && c.recordedBy.listed && !v.modelGoes(c.recordedBy):
		return keep(ReasonInUse, "the record of "+c.recordedBy.label()+" lists it")
	case !v.mayGrow && !v.approved(n):
		return keep(ReasonNotInPlan, "the plan kept it or did not have it; a new run judges it afresh")
	case v.weakened(n):
		return keep(ReasonNotInPlan, "it has lost the evidence that the plan had")
	case v.tooYoung(n):
		return keep(ReasonYoung, "it is not known to be older than --older-than "+text.FormatDuration(v.policy.OlderThan))
	case v.adopter(n) != nil:
		return keep(ReasonInUse, "it is a manual machine of "+v.adopter(n).label())
	case v.unreadAdopter != nil && v.unreadAdopter != c.model && v.mayBeAdopted(n):
		return keep(ReasonUnread, "it may be a manual machine of "+v.unreadAdopter.label()+", whose machines could not be read")
	case unread != "":
		return keep(ReasonUnread, unread)
	case n.Lock == cloud.Locked && !v.policy.Unlock:
		return keep(ReasonLocked, "it is locked against deletion; --unlock lifts that")
	case n.Lock == cloud.Locked && !v.mayGrow && !hasStep(v.earlierItems[n.key()].Steps, Step{Op: OpUnlock}):
		return keep(ReasonLocked, "it was locked after the plan")
	}
	return verdict{}
}

// whyUnreadKeeps says how a kind that could not be listed keeps n, if one does.
func (v *verdicts) whyUnreadKeeps(n *node) string {
	for _, kind := range n.region.unread {
		row, matters := rules.Kind(kind), !slices.Contains(rules.Kind(n.Kind).DespiteUnread, kind)
		ofKind := func(ref cloud.Ref) bool { return ref.Kind == kind }
		switch onListed := slices.ContainsFunc(rules.Uses(n.Resource), ofKind) || n.region.byRef[v.claim(n).via] != nil; {
		case matters && n.isInstance() && kind.OfWorkload():
			return "the balancers could not be listed, and it may be all that shows whose they are"
		case slices.ContainsFunc(n.Linked(cloud.TakesAlong), ofKind) || (matters && n.isInstance()):
			return "deleting it would take along " + string(kind) + "s, which could not be listed"
		case slices.ContainsFunc(n.unlistedUses(), ofKind):
			return "it serves some " + string(kind) + " that could not be listed"
		case row.Bearer == n.Kind && rules.MayTake(kind, row.Only, v.included):
			return "its " + rules.Evidence(row.Only).Include + " could not be listed, and only it shows whose they are"
		case matters && (kind != cloud.Instance || !onListed):
			return "some " + string(kind) + " that could not be listed may be using it"
		}
	}
	return ""
}

// approved reports whether the earlier plan deletes or releases n as the same model's.
func (v *verdicts) approved(n *node) bool {
	item := v.earlierItems[n.key()]
	return item != nil && item.ModelUUID == v.owner(n).uuid && item.Serial == n.Serial &&
		(item.Action == Delete || (item.Reason == ReasonKeepStorage && v.policy.KeepStorage))
}

// weakened reports whether n has lost the mark, or the proof, on which the earlier plan took it.
func (v *verdicts) weakened(n *node) bool {
	item := v.earlierItems[n.key()]
	if item == nil || rules.Kind(n.Kind).Only != "" {
		return false
	}
	was, is := rules.Evidence(item.Evidence), rules.Evidence(v.claim(n).evidence)
	return (was.Mark && !is.Mark) || (was.Proof && !is.Proof)
}

// tooYoung applies --older-than to a single resource. A full kill is exempt once
// its model has passed, so that it also takes what lands late.
func (v *verdicts) tooYoung(n *node) bool {
	switch reason := v.verdict(n).reason; {
	case v.requested || (v.proven(n) && (reason == ReasonExpired || reason == ReasonStuck)):
		return false
	case n.Created.IsZero():
		return !n.mayLackDate()
	}
	return v.age(n.Created) < v.policy.OlderThan
}

func whyLockKeeps(n *node) verdict {
	if n.Lock == cloud.LockUnread {
		return keep(ReasonUnread, "its termination protection could not be read")
	}
	return verdict{}
}

// whyPlanKeeps holds to what an earlier plan of this run said would stay.
func (v *verdicts) whyPlanKeeps(n *node) verdict {
	switch reason, shown := v.shownKept[n.key()]; {
	case !shown:
	case reason != ReasonKeepStorage || !v.policy.KeepStorage:
		return keep(ReasonNotInPlan, "the plan kept it ("+string(reason)+"); a new run judges it afresh")
	case n.Kind != cloud.Volume:
		return keep(ReasonKeepStorage, "its volume is kept")
	case !v.isStorage(n):
		return keep(ReasonNotInPlan, "the plan released it, and it has become part of an instance since")
	}
	return verdict{}
}

// isStorage tells a data volume from a root disk.
func (v *verdicts) isStorage(n *node) bool {
	return n.Kind == cloud.Volume && len(n.hosts()) == 0 && v.claim(n).via.Kind != cloud.Instance
}

// releaseIfAsked turns the deletion of a data volume into its release.
func (v *verdicts) releaseIfAsked(n *node) {
	if !v.policy.KeepStorage || v.stays(n) || !v.isStorage(n) {
		return
	}
	if *v.verdict(n) = keep(ReasonKeepStorage, ""); v.owed(n) {
		v.verdict(n).steps = []Step{{Op: OpRelease}}
	}
	v.guard(n.nears(lends), func(*node) verdict { return keep(ReasonKeepStorage, "its volume is kept") })
}

// overTheCap refuses a sweep that is larger than anyone expected.
func (v *verdicts) overTheCap() bool {
	count, limit := len(filter(filter(v.nodes, (*node).isInstance), v.goes)), v.policy.MaxInstances
	if !v.byPolicy || v.underway || limit <= 0 || count <= limit {
		return false
	}
	if v.reportOnly {
		v.warn("a sweep would delete %s, and so be refused: that is over --max-instances %d", plural(count, "instance"), limit)
	} else {
		v.refuse(noModel, ReasonTooMany, "the sweep would delete %s, over --max-instances %d: read the plan, then raise the limit", plural(count, "instance"), limit)
	}
	return true
}

func (v *verdicts) refuseEverything() {
	for _, m := range filter(v.chosenModels, func(m *model) bool { return v.onModel[m].action != Keep || v.onModel[m].notice != "" }) {
		v.onModel[m] = keep(ReasonRefused, "")
	}
	v.guard(v.nodes, func(*node) verdict { return keep(ReasonRefused, "") })
}
