package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// maxSamples bounds the balancers that are looked into for models with no sign of a cluster.
const maxSamples = 3

// claimByWorkload gives the models what their clusters made, of all that has no owner yet.
func (o *owners) claimByWorkload() {
	known := map[string]rules.Notes{}
	for uuid, m := range o.byUUID {
		if m.notes = o.earlierModels[uuid].Workload.Notes; m.journal != nil {
			m.notes = m.notes.With(m.journal.Workload.Notes)
		}
		units := slices.Concat(mapTo(m.machines(CloudMachine), func(machine Machine) []string { return machine.Units })...)
		// A kill says afresh whether storage is to stay. A sweep or a wait goes by what was last wished.
		m.notes.StorageKept = m.notes.StorageKept && !o.requested
		known[uuid] = m.notes.With(rules.Notes{Applications: rules.Applications(units), Controllers: o.controllersRunBy(m)})
	}
	for _, r := range o.regions {
		w := rules.NewWorkload(r.place.Cloud, mapTo(r.nodes, func(n *node) *cloud.Resource { return n.Resource }), func(ref cloud.Ref) string {
			if n := r.byRef[ref]; n != nil && o.proven(n) {
				return o.owner(n).uuid
			} else if gone := o.recollections[r.place.Key(ref)]; n == nil && gone.Item != nil && !gone.tentative {
				return gone.ModelUUID // a port may go on naming it
			}
			return ""
		}, known)
		for _, n := range filter(r.nodes, o.claimable) {
			switch c, made := o.claim(n), w.Claim(n.Resource); {
			case made.Evidence == rules.ByHint && !made.Unexplained:
				c.formerly, c.lapsed, c.hinted = o.byUUID[made.Model], made.Why, true
			case made.Model != "":
				c.model, c.evidence, c.via, c.made = o.byUUID[made.Model], Evidence(made.Evidence), made.Via, &made
				c.model.nodes = append(c.model.nodes, n)
				if made.Evidence == rules.ByClusterVolume && o.policy.KeepStorage {
					c.model.notes.StorageKept = true
				}
			}
		}
		for uuid, m := range o.byUUID {
			m.notes = m.notes.With(w.NotesOn(uuid))
		}
		o.workloads[r] = w
	}
}

// controllersRunBy returns the controller whose own model m is, as its record or the journal has it.
func (o *owners) controllersRunBy(m *model) []string {
	if !m.isController {
		return nil
	}
	if m.record != nil && m.record.ControllerUUID != "" {
		return []string{m.record.ControllerUUID}
	}
	if m.journal != nil {
		return []string{m.journal.ControllerUUID}
	}
	return nil
}

// byWorkload reports whether a mark of its own ties n to a model's workload.
func (o *owners) byWorkload(n *node) bool { return o.claim(n).evidence.OfWorkload() }

// OfWorkload reports whether the evidence is a workload's mark, rather than Juju's.
func (e Evidence) OfWorkload() bool { return e == EvidenceHint || rules.Evidence(e).Workload != nil }

// lacksWords returns the --include words that n still needs, if a workload made it.
func (o *owners) lacksWords(n *node) string {
	if made := o.claim(n).made; made != nil {
		return made.Missing(o.included)
	}
	return ""
}

// owed reports whether n must be gone before its model is, whether or not --include lets reaper take it.
func (o *owners) owed(n *node) bool {
	if !o.byWorkload(n) {
		return o.proven(n)
	}
	if o.claim(n).made.Unexplained {
		return !o.protects(n) // that is its owner's word that it is not the model's
	}
	// What --keep-storage may release is owed until it has been.
	toRelease := o.policy.KeepStorage && n.Kind == cloud.Volume && o.lacksWords(n) == ""
	return toRelease || !o.isKeptStorage(n)
}

// isKeptStorage reports whether n is a cluster's volume or snapshot, of a model that was removed with --keep-storage.
func (o *owners) isKeptStorage(n *node) bool {
	return o.claim(n).evidence == EvidenceWorkloadVolume && o.owner(n).notes.StorageKept
}

// sweepLeaves reports whether a sweep falls short of something that the workload made,
// in a model that it takes whole or that an earlier run has taken.
func (v *verdicts) sweepLeaves(n *node) bool {
	m := v.owner(n)
	if !v.unattended || !v.byWorkload(n) || v.protects(n) {
		return false
	}
	taken := !m.exists() && (m.journal != nil || m.state == StateGone)
	if !v.modelGoes(m) && !taken {
		return false
	}
	return slices.Contains([]Reason{ReasonNotIncluded, ReasonNotOwned, ReasonForeign, ReasonUnproven}, v.verdict(n).reason)
}

// clusterAfter returns what must be gone before something that a workload made.
// An identity is the account's, so an instance in any region may be using it.
func (o *owners) clusterAfter(n *node) []*node {
	after := append(n.listed(o.claim(n).made.After), filter(o.owner(n).proven, (*node).isInstance)...)
	if n.Kind == cloud.InstanceProfile {
		after = append(after, filter(o.nodes, func(user *node) bool { return slices.Contains(user.Linked(cloud.Uses), n.Ref()) })...)
	}
	return after
}

// whyClusterNeeds keeps what a workload made while any of its machines stays, or anything that it is tied to.
func (v *verdicts) whyClusterNeeds(n *node, made *rules.Claim) verdict {
	if made.Unexplained {
		return keep(ReasonNotOwned, made.Why+": delete it yourself, or protect it")
	}
	if v.isKeptStorage(n) && !v.policy.KeepStorage {
		return keep(ReasonKeepStorage, "its model was removed with --keep-storage")
	}
	ties := append(v.clusterAfter(n), n.listed(made.With)...)
	unread := slices.ContainsFunc(v.regions, func(r *region) bool {
		return (r == n.region || made.Evidence == rules.ByIAMName) &&
			slices.ContainsFunc(made.Needs(), func(kind cloud.Kind) bool { return r.Unread[kind] != nil })
	})
	if unread || n.Kind.OfWorkload() && !n.Contents.Whole && n.State != cloud.Deleting {
		return keep(ReasonUnread, "who else has a share in it could not be read")
	} else if port := first(n.listed(made.Along), v.protects); port != nil {
		return keep(ReasonHoldsKept, "deleting it would take along "+port.label()+", which is kept")
	} else if tie := first(ties, v.stays); tie != nil {
		return keep(ReasonInUse, "it is tied to "+tie.label()+", which stays")
	}
	return verdict{}
}

// toInspect returns what --include may take or a run may leave, and the balancers whose members may place a cluster.
func (v *verdicts) toInspect() []Key {
	kinds := v.policy.Include.Kinds()
	placing := !v.underway && slices.ContainsFunc(v.chosenModels, func(m *model) bool { return slices.ContainsFunc(m.proven, (*node).isInstance) })
	return mapTo(filter(v.nodes, func(n *node) bool {
		mayPlace := placing && v.owner(n) == nil && len(n.Contents.Pools) > 0
		if !n.Kind.OfWorkload() || n.Contents.Whole {
			return false
		}
		if slices.Contains(kinds, n.Kind) {
			return v.isChosen[v.owner(n)] || mayPlace
		}
		// Only its contents tell whether it is shared, and so whether it counts as left.
		return v.isChosen[v.owner(n)] && (v.isEnding(v.owner(n)) || !v.owner(n).exists())
	}), (*node).key)
}

// isEnding reports whether the run's result turns on all of m being gone.
func (v *verdicts) isEnding(m *model) bool { return v.keptIsLeft || v.unattended && v.modelGoes(m) }

// withClusterSigns returns the ending models whose workload may have made something.
func (v *verdicts) withClusterSigns() []*model {
	return filter(v.chosenModels, func(m *model) bool {
		showsSigns := func(r *region) bool { return v.workloads[r].ShowsSigns(m.uuid) }
		return m.uuid != "" && v.isEnding(m) && slices.ContainsFunc(v.regions, showsSigns)
	})
}

// ModelsWithClusters names the models that cannot be called gone unless the workload's kinds were listed.
func ModelsWithClusters(in Input) []string {
	mode, judge := modeOf(in)
	if judge == nil {
		return nil
	}
	v := decide(judge(compare(choose(attribute(newRequest(in, mode), index(in.Views))))))
	return mapTo(appendNew(v.withClusterSigns(), filter(v.models, v.mayStillBeLeft)...), (*model).label)
}

// mayStillBeLeft reports whether an earlier run left balancers or identities of a model, which a
// sweep meets again only by listing them.
func (v *verdicts) mayStillBeLeft(m *model) bool {
	if !v.unattended || !v.selection.Empty() || m.journal == nil || m.exists() {
		return false
	}
	return slices.ContainsFunc(m.journal.Workload.Include, Include{LoadBalancers: true, IAM: true}.has)
}

// toSample returns a balancer of each cluster that only its members could place, and how many of those may matter.
func (v *verdicts) toSample() (keys []Key, placeable int) {
	if v.earlier != nil || slices.Contains(v.policy.Include.Kinds(), cloud.LoadBalancer) {
		return nil, 0
	}
	if !v.byPolicy && !v.keptIsLeft {
		return nil, 0
	}
	models := mapTo(v.chosenModels, func(m *model) string { return m.uuid })
	for _, r := range v.regions {
		samples := v.workloads[r].Samples(models)
		keys = append(keys, mapTo(samples, func(b *cloud.Resource) Key { return r.place.Key(b.Ref()) })...)
		placeable += len(filter(samples, v.workloads[r].Placeable))
	}
	if v.keptIsLeft && len(keys) > maxSamples && len(v.withClusterSigns()) == 0 {
		keys = keys[:maxSamples]
	}
	return keys, placeable
}

// warnOfUnsampled tells what no verdict does: of clusters that have outlived their models, or could not be placed.
func (v *verdicts) warnOfUnsampled() {
	v.reportOutliving()
	v.reportAbandoned()
	if _, placeable := v.toSample(); placeable > 0 && !v.unattended {
		v.warn("the balancers of %s with a random name were not looked into; if they are the model's, only --include load-balancers in this run can prove it",
			plural(placeable, "cluster"))
	}
}

// reportOutliving makes drift of what a workload made, once nothing else of its model is left.
func (v *verdicts) reportOutliving() {
	if !v.byPolicy {
		return
	}
	for _, m := range filter(v.chosenModels, func(m *model) bool { return !m.exists() && v.onModel[m].reason != ReasonProtected }) {
		left := filter(filter(m.nodes, v.owed), func(n *node) bool { return v.stays(n) && !v.protects(n) && !v.sweepLeaves(n) })
		if len(left) == 0 {
			continue
		}
		v.report(m, Finding{Kind: FindingUnrecorded, Resource: left[0].Ref(), Command: m.command("kill", m.uuid, "--include", "workload"),
			Detail: "the model is gone, and its workload has left " + plural(len(left), "resource")})
	}
}

// reportAbandoned makes drift of a cluster that has outlived its model. Its name is a
// hash, or random, so nothing can tell which model that was.
func (v *verdicts) reportAbandoned() {
	if !v.byPolicy || !v.selection.Empty() || v.partlyHidden() {
		return
	}
	for _, r := range v.regions {
		abandoned := v.workloads[r].Abandoned()
		for _, cluster := range slices.Sorted(maps.Keys(abandoned)) {
			left := filter(abandoned[cluster], func(res *cloud.Resource) bool { return v.protection.Of(res, v.now) == "" })
			if len(left) == 0 {
				continue
			}
			v.report(noModel, Finding{Kind: FindingUnattributed, Resource: left[0].Ref(),
				Detail: cluster + " has left " + plural(len(left), "resource") + ", and has no machine: kill its model by UUID with --include workload, or delete them yourself"})
		}
	}
}

// workloadOf sums up what m's workload made that no --include word covers yet.
func (o *owners) workloadOf(m *model) Workload {
	workload, words := Workload{Notes: m.notes}, map[string]bool{}
	for _, n := range filter(m.nodes, func(n *node) bool { return o.byWorkload(n) && o.lacksWords(n) != "" }) {
		workload.Resources++
		for word := range strings.SplitSeq(o.claim(n).made.Missing(nil), ",") {
			words[word] = true
		}
	}
	workload.Include = slices.Sorted(maps.Keys(words))
	return workload
}
