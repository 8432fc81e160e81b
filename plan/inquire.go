package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// questions returns what the verdicts turn on and nobody has asked yet.
func questions(v *verdicts) Questions {
	q := Questions{Unlisted: map[string][]string{}, Unmatched: v.unmatched, Inspect: v.toInspect()}
	q.Sample, _ = v.toSample()
	// A sweep reads every model, since any of them may have adopted an orphan's instance as a manual machine.
	mayGo := func(m *model) bool { return m.present() && (!m.listed || v.expired(m)) }
	everyModel := v.unattended || (v.byPolicy && slices.ContainsFunc(v.chosenModels, mayGo))
	for _, m := range v.models {
		if m.listed && (v.isChosen[m] || everyModel) {
			q.Describe = append(q.Describe, m.uuid)
		}
		if !v.isChosen[m] && m.nameless() {
			q.Nameless = append(q.Nameless, m.uuid)
		}
	}
	for _, m := range v.chosenModels {
		for _, uuid := range m.controllers {
			if c := v.controllerWith(uuid); c != nil && c.Answered && !m.listed && m.uuid != "" {
				q.Unlisted[uuid] = append(q.Unlisted[uuid], m.uuid)
			}
		}
		q.Missing = append(q.Missing, v.missing(m)...)
		// One locked instance keeps the whole of an expired model.
		unread := filter(m.nodes, func(n *node) bool {
			return n.Lock == cloud.LockUnread && (v.goes(n) || (v.expired(m) && !v.isHeld(m)))
		})
		q.Locks = append(q.Locks, mapTo(unread, (*node).key)...)
	}
	return q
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
