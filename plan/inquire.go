package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// Inquire returns what is still worth asking of the clouds and controllers.
func Inquire(in Input) Questions {
	b := newBuilder(in)
	b.assumeUnlocked = true
	b.judge()

	q := Questions{Unlisted: map[string][]string{}, Unmatched: b.unmatched}
	for _, m := range b.models {
		// A sweep reads every model, since any of them may have adopted an
		// orphan's instance as a manual machine.
		if m.listed && (m.selected || in.Purpose == Sweep) {
			q.Describe = append(q.Describe, m.uuid)
		}
		if !m.selected {
			if m.nameless() {
				q.Nameless = append(q.Nameless, m.uuid)
			}
			continue
		}
		if !m.listed && m.uuid != "" {
			for _, uuid := range m.controllerUUIDs() {
				if c := b.controller(uuid); c != nil && c.Answered {
					q.Unlisted[uuid] = append(q.Unlisted[uuid], m.uuid)
				}
			}
		}
		q.Missing = append(q.Missing, b.missing(m)...)
		for _, n := range m.nodes {
			if n.action == Delete && n.Lock == cloud.LockUnread && in.Purpose != Status {
				q.Locks = append(q.Locks, n.key())
			}
		}
	}
	return q
}

// missing returns what the record, the journal or an instance says of m and no
// listing showed. Listings lag, and Nova's omit soft-deleted servers.
func (b *builder) missing(m *model) []Key {
	var keys []Key
	want := func(v *view, ref cloud.Ref) {
		if v.byRef[ref] == nil && v.Unread[ref.Kind] == nil {
			keys = append(keys, v.place.Key(ref))
		}
	}
	for _, n := range m.nodes {
		if n.action == Delete {
			for _, ref := range n.Linked(cloud.TakesAlong) {
				want(n.view, ref)
			}
		}
	}
	for _, v := range b.views {
		for _, item := range m.remembered {
			if item.Kind == cloud.Instance && item.Key() == v.place.Key(item.Ref()) {
				want(v, item.Ref())
			}
		}
		if m.record == nil || !b.expectedIn(m, v) {
			continue
		}
		for _, machine := range m.record.Machines {
			if machine.Type == CloudMachine && b.find(cloud.Instance, machine.InstanceID) == nil {
				want(v, cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID})
			}
		}
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}
