package execute

import (
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// maxTries is how many passes may take up the same resource.
const maxTries = 4

// results follows each resource through the passes of a run.
type results struct {
	purpose plan.Purpose
	all     []*result
	byKey   map[plan.Key]*result
	plans   int
}

// result is one resource's entry. During a pass it belongs to that resource's task.
type result struct {
	item  plan.Item
	tries int
	// final means that no later pass may take it up: a refusal is not retried.
	final bool
	// late means that the first plan did not have it.
	late bool
	// waited means that some plan had it wait for another resource.
	waited bool
}

func newResults(purpose plan.Purpose) *results {
	return &results{purpose: purpose, byKey: map[plan.Key]*result{}}
}

func (l *result) settle(outcome plan.Outcome, detail string) {
	l.item.Outcome, l.item.Detail = outcome, detail
	l.item.Left = outcome == plan.Blocked || outcome == plan.Failed || outcome == plan.Timeout
	if outcome == plan.Gone {
		l.item.BlockedBy, l.item.Command = nil, ""
	}
}

// actionable reports whether a plan's item calls for a task.
func (g *results) actionable(item *plan.Item) bool {
	if g.purpose == plan.Wait {
		return item.Left
	}
	return len(item.BlockedBy) == 0 && (item.Action == plan.Delete || len(item.Steps) > 0)
}

// absorb takes in a plan, and returns the results that it gives work to.
func (g *results) absorb(doc *plan.Document) []*result {
	g.plans++
	g.reopenSpared(doc)
	held := g.heldBack(doc)
	var work []*result
	for _, item := range doc.Resources {
		l := g.byKey[item.Key()]
		switch {
		case l == nil:
			l = &result{late: g.plans > 1}
			g.all, g.byKey[item.Key()] = append(g.all, l), l
		case l.final || (held[item.Key()] && l.item.Left):
			continue
		}
		done := slices.DeleteFunc(slices.Clone(l.item.Steps), func(step plan.Step) bool { return !step.Done })
		l.item, l.waited = item, l.waited || len(item.After) > 0
		l.item.Steps = slices.Concat(done, item.Steps)
		switch {
		case held[item.Key()]:
			l.settle(plan.Blocked, "something that must go first could not be deleted")
		case g.actionable(&item):
			l.tries++
			work = append(work, l)
		case len(item.BlockedBy) > 0:
			l.item.Outcome = plan.Blocked
		default:
			l.item.Outcome = plan.Kept
		}
	}
	return work
}

// prerequisitesOf returns what an item waits for. An identity is the account's, and waits for instances in any region.
func prerequisitesOf(item *plan.Item, doc *plan.Document) (keys []plan.Key) {
	for _, ref := range item.After {
		for _, scope := range doc.Scopes {
			if scope.Key(ref) == item.Place.Key(ref) || item.Evidence == plan.EvidenceIAMName {
				keys = append(keys, scope.Key(ref))
			}
		}
	}
	return keys
}

// reopenSpared takes up again what was spared as not the model's, and now bears
// the mark of a model that is to go.
func (g *results) reopenSpared(doc *plan.Document) {
	for i := range doc.Resources {
		item := &doc.Resources[i]
		if l := g.byKey[item.Key()]; l != nil && journal.ProvesItself(item) && (item.Action == plan.Delete || item.Left) &&
			(l.item.Reason == plan.ReasonNotOwned || l.item.Reason == plan.ReasonReleased) {
			l.final = false
		}
	}
}

// heldBack returns the deletions that must not be tried again, and those that wait on them.
func (g *results) heldBack(doc *plan.Document) map[plan.Key]bool {
	held := map[plan.Key]bool{}
	for i := range doc.Resources {
		item := &doc.Resources[i]
		l := g.byKey[item.Key()]
		if l == nil || !g.actionable(item) {
			continue
		}
		if !l.final && l.tries >= maxTries && g.purpose != plan.Wait {
			if l.final = true; !l.item.Left {
				l.settle(plan.Failed, fmt.Sprintf("it was confirmed gone %d times, and is listed again", l.tries))
			}
		}
		if l.final {
			held[item.Key()] = true
		}
	}
	grown := len(held) > 0
	spread := func(from, to plan.Key) {
		if held[from] && !held[to] {
			held[to], grown = true, true
		}
	}
	for grown {
		grown = false
		for i := range doc.Resources {
			item := &doc.Resources[i]
			for _, key := range prerequisitesOf(item, doc) {
				spread(key, item.Key())
			}
			// A rule that stays holds the group that it names.
			for _, step := range item.Steps {
				if step.Op == plan.OpRevokeRule {
					spread(item.Key(), item.Place.Key(cloud.Ref{Kind: cloud.SecurityGroup, ID: step.Arg}))
				}
			}
		}
	}
	return held
}

// noteVanished holds what was left or kept to the latest look, as what went is held to it.
func (g *results) noteVanished(isGone func(plan.Key) bool) {
	for _, l := range g.all {
		if l.item.Outcome == "" || !isGone(l.item.Key()) {
			continue
		}
		if l.item.Left {
			l.settle(plan.Gone, "")
			l.final = false
		} else if l.item.Outcome == plan.Kept {
			l.settle(plan.Gone, "reaper did not delete it, but it has gone: with its instance, or by another's hand")
		}
	}
}

// clean reports whether nothing of a model is left that should go. What a workload made and
// this run was not to take does not count, since Juju's record knows nothing of it.
func (g *results) clean(modelUUID string) bool {
	return !slices.ContainsFunc(g.all, func(l *result) bool {
		keptOfWorkload := l.item.Action == plan.Keep && l.item.Evidence.OfWorkload()
		return l.item.ModelUUID == modelUUID && l.item.Left && !keptOfWorkload
	})
}

func (g *results) items() []plan.Item {
	items := make([]plan.Item, len(g.all))
	for i, l := range g.all {
		items[i] = l.item
	}
	return items
}
