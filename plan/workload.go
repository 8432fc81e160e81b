package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// maxSamples keeps a kill that includes no balancers within five more calls.
const maxSamples = 3

// claimByWorkload gives the models what their clusters made, of all that has no owner yet.
func (o *owners) claimByWorkload() {
	known := map[string]rules.Notes{}
	for uuid, m := range o.byUUID {
		if m.notes = o.earlierModels[uuid].Workload.Notes; m.journal != nil {
			m.notes = m.notes.With(m.journal.Workload.Notes)
		}
		units := slices.Concat(mapTo(m.machines(CloudMachine), func(machine Machine) []string { return machine.Units })...)
		known[uuid] = m.notes.With(rules.Notes{Applications: rules.Applications(units)})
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
			case made.Evidence == rules.ByHint:
				c.formerly, c.lapsed, c.hinted = o.byUUID[made.Model], made.Why, true
			case made.Model != "":
				c.model, c.evidence, c.via, c.made = o.byUUID[made.Model], Evidence(made.Evidence), made.Via, &made
				c.model.nodes = append(c.model.nodes, n)
			}
		}
		for uuid, m := range o.byUUID {
			m.notes = m.notes.With(w.NotesOn(uuid))
		}
		o.workloads[r] = w
	}
}

// byWorkload reports whether a mark of its own proves that a model's workload made n.
func (o *owners) byWorkload(n *node) bool { return rules.Evidence(o.claim(n).evidence).Workload != nil }

// lacksWords returns the --include words that n still needs, if a workload made it.
func (o *owners) lacksWords(n *node) string {
	if made := o.claim(n).made; made != nil {
		return made.Missing(o.included)
	}
	return ""
}

// owed reports whether n must be gone before its model is.
func (o *owners) owed(n *node) bool { return o.proven(n) || o.byWorkload(n) && o.lacksWords(n) == "" }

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

// toInspect returns what --include may take, and the balancers whose members may place a cluster.
func (v *verdicts) toInspect() []Key {
	kinds := v.policy.Include.Kinds()
	placing := !v.underway && slices.ContainsFunc(v.chosenModels, func(m *model) bool { return slices.ContainsFunc(m.proven, (*node).isInstance) })
	return mapTo(filter(v.nodes, func(n *node) bool {
		mayPlace := placing && v.owner(n) == nil && len(n.Contents.Pools) > 0
		return slices.Contains(kinds, n.Kind) && !n.Contents.Whole && (v.isChosen[v.owner(n)] || mayPlace)
	}), (*node).key)
}

// toSample returns a balancer of each cluster that only its members could place, and how many of those may matter.
func (v *verdicts) toSample() (keys []Key, placeable int) {
	if v.earlier != nil || slices.Contains(v.policy.Include.Kinds(), cloud.LoadBalancer) {
		return nil, 0
	}
	models := mapTo(filter(v.chosenModels, func(m *model) bool { return v.reportOnly || v.modelGoes(m) }), func(m *model) string { return m.uuid })
	for _, r := range v.regions {
		samples := v.workloads[r].Samples(models)
		keys = append(keys, mapTo(samples, func(b *cloud.Resource) Key { return r.place.Key(b.Ref()) })...)
		placeable += len(filter(samples, v.workloads[r].Placeable))
	}
	if v.requested {
		keys = keys[:min(len(keys), maxSamples)]
	}
	return keys, placeable
}

func (v *verdicts) warnOfUnsampled() {
	if _, placeable := v.toSample(); placeable > 0 {
		v.warn("the balancers of %s with a random name were not looked into; if they are the model's, only --include load-balancers in this run can prove it",
			plural(placeable, "cluster"))
	}
}

// workloadOf sums up what m's workload made that no --include word covers yet.
func (o *owners) workloadOf(m *model) Workload {
	workload, words := Workload{Notes: m.notes}, map[string]bool{}
	for _, n := range filter(m.nodes, func(n *node) bool { return o.byWorkload(n) && !o.owed(n) }) {
		workload.Resources++
		for word := range strings.SplitSeq(o.claim(n).made.Missing(nil), ",") {
			words[word] = true
		}
	}
	workload.Include = slices.Sorted(maps.Keys(words))
	return workload
}
