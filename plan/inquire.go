package plan

import (
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// questions returns what the verdicts turn on and nobody has asked yet.
func questions(v *verdicts) Questions {
	q := Questions{Unlisted: map[string][]string{}, Unmatched: v.unmatched, Unseen: v.unseen, Inspect: v.toInspect()}
	q.Sample, _ = v.toSample()
	unlisted := v.unlistedThatMatter()
	// Any model of any controller may have adopted an instance that its own model does not list.
	adoption := slices.ContainsFunc(v.chosenModels, v.mayLoseAdopted)
	q.Aside = adoption || len(unlisted) > 0 || slices.ContainsFunc(v.chosenModels, v.hasUnknownConsumer)
	for _, m := range v.models {
		if m.listed && (v.isChosen[m] || (adoption && m.mayAdopt())) {
			q.Describe = append(q.Describe, m.uuid)
		}
		if m.listed && (v.isChosen[m] || (len(v.selection.Tags) > 0 && m.inView())) {
			q.Configure = append(q.Configure, m.uuid)
		}
		if !v.isChosen[m] && m.nameless() {
			q.Nameless = append(q.Nameless, m.uuid)
		}
	}
	for _, m := range unlisted {
		for _, c := range v.record.Controllers {
			mayHide := len(m.controllers) == 0 && !c.Aside && !c.Complete
			if c.Answered && (mayHide || slices.Contains(m.controllers, c.UUID)) {
				q.Unlisted[c.UUID] = append(q.Unlisted[c.UUID], m.uuid)
			}
		}
	}
	for _, m := range v.chosenModels {
		q.Missing = append(q.Missing, v.missing(m)...)
		// One locked instance keeps the whole of an expired model.
		unread := filter(m.nodes, func(n *node) bool {
			return n.Lock == cloud.LockUnread && (v.goes(n) || (v.expired(m) && !v.isHeld(m)))
		})
		q.Locks = append(q.Locks, mapTo(unread, (*node).key)...)
	}
	return q
}

// unlistedThatMatter returns the models that no controller has listed so far, and whose fate the plan turns on.
func (v *verdicts) unlistedThatMatter() []*model {
	matters := map[*model]bool{}
	for _, m := range v.chosenModels {
		matters[m] = true
		for _, consumer := range m.consumers() {
			matters[v.byUUID[consumer]] = true
		}
		if m.isController && v.policy.KillController {
			for _, hosted := range v.hostedBy(m) {
				matters[hosted] = true
			}
		}
	}
	tagKeys := slices.Collect(maps.Keys(v.selection.Tags))
	return filter(v.models, func(m *model) bool {
		return !m.listed && m.uuid != "" && (matters[m] || (len(tagKeys) > 0 && m.tagsUnknown(tagKeys)))
	})
}

func (v *verdicts) hasUnknownConsumer(m *model) bool {
	return slices.ContainsFunc(m.consumers(), func(uuid string) bool { return v.byUUID[uuid] == nil })
}

// mayLoseAdopted reports whether an instance of m that may go is one that its own record, once read, does not explain.
func (v *verdicts) mayLoseAdopted(m *model) bool {
	awaitsRecord := m.listed && !m.record.HasMachines && len(m.record.Problems) == 0
	staysWhole := v.watchOnly || (m.state == StateForeign && !v.modelGoes(m))
	return !awaitsRecord && !staysWhole && slices.ContainsFunc(m.nodes, v.mayBeAdopted)
}

// missing returns what the record, the journal or an instance says of m and no
// listing showed. Listings lag, and Nova's omit soft-deleted servers.
func (v *verdicts) missing(m *model) (keys []Key) {
	want := func(r *region, refs ...cloud.Ref) {
		keys = append(keys, mapTo(filter(refs, func(ref cloud.Ref) bool { return r.byRef[ref] == nil && r.Unread[ref.Kind] == nil }), r.place.Key)...)
	}
	for _, n := range filter(m.nodes, v.goes) {
		want(n.region, n.Linked(cloud.TakesAlong)...)
	}
	for _, r := range v.regions {
		for _, item := range m.remembered {
			if item.Kind == cloud.Instance && item.Key() == r.place.Key(item.Ref()) {
				want(r, item.Ref())
			}
		}
	}
	if m.record != nil {
		for _, r := range v.homes(m) {
			want(r, filter(m.recorded(), func(ref cloud.Ref) bool { return ref.Kind == cloud.Instance && v.find(m, ref.Kind, ref.ID) == nil })...)
		}
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}
