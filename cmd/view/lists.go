package view

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// listCap is how many ordinary resources of one kind a group lists.
const listCap = 10

// bucket is the resources of one model and region that one phrase describes.
type bucket struct {
	region, why string
	items       []*plan.Item
}

// buckets keeps the order of first appearance, and sorts each bucket by kind.
func buckets(items []*plan.Item, why func(*plan.Item) string) []*bucket {
	var all []*bucket
	index := map[[2]string]*bucket{}
	for _, item := range items {
		key := [2]string{item.Region, why(item)}
		if index[key] == nil {
			index[key] = &bucket{region: key[0], why: key[1]}
			all = append(all, index[key])
		}
		index[key].items = append(index[key].items, item)
	}
	kinds := cloud.Kinds()
	for _, b := range all {
		slices.SortStableFunc(b.items, func(x, y *plan.Item) int {
			return cmp.Compare(slices.Index(kinds, x.Kind), slices.Index(kinds, y.Kind))
		})
	}
	return all
}

func (s *screen) tallied(m *model, b *bucket) group {
	return group{title: join(": ", s.subject(m, b.region), join(", ", byKind(b.items), b.why))}
}

// listed caps the ordinary entries of each kind. One with a blocker or a
// command needs a person, and is always listed.
func (s *screen) listed(m *model, b *bucket, describe func(*plan.Item) entry) group {
	g := s.tallied(m, b)
	shown := map[cloud.Kind]int{}
	for _, item := range b.items {
		if !s.opts.Verbose && item.Command == "" && len(item.BlockedBy) == 0 {
			if shown[item.Kind]++; shown[item.Kind] > listCap {
				g.omitted++
				continue
			}
		}
		g.entries = append(g.entries, describe(item))
	}
	// What is true of them all is said once.
	differs := func(item *plan.Item) bool { return item.Detail != b.items[0].Detail }
	if len(b.items) > 1 && len(g.entries[0].notes) > 0 && b.items[0].Detail != "" && !slices.ContainsFunc(b.items, differs) {
		g.notes = []string{b.items[0].Detail}
		for i := range g.entries {
			g.entries[i].notes = g.entries[i].notes[1:]
		}
	}
	return g
}

func named(item *plan.Item) entry {
	e := entry{kind: kindNoun(item.Kind), id: item.ID, name: item.Name}
	if item.Cloud == "lxd" || item.Cloud == "kubernetes" {
		e.name = "" // its id holds it
	}
	return e
}

// explained has the item's Detail as its first note.
func explained(item *plan.Item) entry {
	e := named(item)
	e.notes, e.command = present(item.Detail), item.Command
	for _, b := range item.BlockedBy {
		// The Detail of an item whose time ran out already names what it waited for.
		if b.Detail == "" && item.Outcome == plan.Timeout {
			continue
		}
		e.notes = append(e.notes, "blocked by "+join(": ", join(" ", kindNoun(b.Kind), nameAndID(b.Name, b.ID)), b.Detail))
	}
	return e
}

func (s *screen) deletesSection(title string, f fate) section {
	sec := section{title: title, tone: strong}
	for _, m := range s.everyModel() {
		why := func(item *plan.Item) string {
			if s.doc.Run != nil || !s.listsIDs() {
				return ""
			}
			return join("; ", phrase(evidencePhrases, item.Evidence), onlyIf(item.Reason != m.Reason, phrase(reasonPhrases, item.Reason)))
		}
		describe := named
		if m.Action == plan.Prune || s.opts.Verbose {
			// The rest of a pruned model lives on, so each delete is argued for.
			describe = explained
		}
		for _, b := range buckets(m.items[f], why) {
			switch {
			case s.listsIDs():
				sec.groups = append(sec.groups, s.listed(m, b, describe))
			case f == accepted || len(s.doc.Scopes) > 1:
				sec.groups = append(sec.groups, s.tallied(m, b))
			}
		}
	}
	return sec
}

// whyStays is the reason for a keep, or what became of a delete.
func whyStays(item *plan.Item) string {
	switch {
	case item.Action == plan.Keep && item.Reason == plan.ReasonRequested:
		// A wait deletes nothing, so it keeps what it is waiting for.
		return phrase(outcomePhrases, plan.Timeout)
	case item.Action == plan.Keep:
		return itemReason(item)
	case item.Outcome != "":
		return phrase(outcomePhrases, item.Outcome)
	case len(item.BlockedBy) > 0:
		return phrase(outcomePhrases, plan.Blocked)
	}
	return "not deleted"
}

// isHealthy reports whether all that there is to say of a model is that it is alive.
func isHealthy(m *model) bool {
	remarkable := slices.ContainsFunc(m.items[kept], func(item *plan.Item) bool { return item.Reason != plan.ReasonAlive })
	return m.Action == plan.Keep && m.Reason == plan.ReasonAlive && m.Detail == "" && !remarkable
}

func (s *screen) keptSection(title string) section {
	sec := section{title: title, tone: strong}
	healthy := list.Filter(s.models, isHealthy)
	summed := len(healthy) > fewModels && !s.opts.Verbose
	if summed {
		sec.groups = append(sec.groups, group{title: count(len(healthy), "model") + " that Juju still has; -v lists them"})
	}
	for _, m := range s.everyModel() {
		if summed && isHealthy(m) {
			continue
		}
		first := len(sec.groups)
		for _, b := range buckets(m.items[kept], whyStays) {
			if s.listsIDs() {
				sec.groups = append(sec.groups, s.listed(m, b, explained))
			} else {
				sec.groups = append(sec.groups, s.tallied(m, b))
			}
		}
		if m.Action != plan.Keep || m.Left || m.Reason == plan.ReasonRequested {
			continue
		}
		if len(sec.groups) == first {
			sec.groups = append(sec.groups, group{title: join(": ", s.subject(m, ""), phrase(reasonPhrases, m.Reason))})
		}
		// A model with a command is explained beside that command.
		if g := &sec.groups[first]; m.Next == "" && len(g.notes) == 0 {
			g.notes = present(m.Detail)
		}
	}
	return sec
}

func (s *screen) leftSection(title string) section {
	sec := section{title: title, tone: bad}
	for _, m := range s.everyModel() {
		for _, b := range buckets(m.items[left], whyStays) {
			sec.groups = append(sec.groups, s.listed(m, b, explained))
		}
		if m.Left {
			sec.groups = append(sec.groups, group{
				title:   join(": ", s.subject(m, ""), join(", ", "the model's record in Juju", phrase(outcomePhrases, m.Outcome))),
				notes:   present(m.Detail),
				command: m.Next,
			})
		}
	}
	return sec
}
