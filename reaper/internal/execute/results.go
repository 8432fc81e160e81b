package execute

import (
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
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
	// late are those that the first plan did not have.
	late []*result
}

// result is one resource's entry. During a pass it belongs to that resource's task.
type result struct {
	item  plan.Item
	tries int
	// final means that no later pass may take it up: a refusal is not retried.
	final bool
	// waited means that some plan had it wait for another resource.
	waited bool
}

func newResults(purpose plan.Purpose) *results {
	return &results{purpose: purpose, byKey: map[plan.Key]*result{}}
}

func (res *result) settle(outcome plan.Outcome, detail string) {
	res.item.Outcome = outcome
	res.item.Detail = detail
	res.item.Left = slices.Contains([]plan.Outcome{plan.Blocked, plan.Failed, plan.Timeout}, outcome)
	if outcome == plan.Gone {
		res.item.BlockedBy = nil
		res.item.Command = ""
	}
}

// actionable reports whether a plan's item calls for a task.
func (rs *results) actionable(item *plan.Item) bool {
	if rs.purpose == plan.Wait {
		return item.Left
	}
	changes := item.Action == plan.Delete || len(item.Steps) > 0
	return changes && len(item.BlockedBy) == 0
}

// absorb takes in a plan, and returns the results that it gives work to.
func (rs *results) absorb(doc *plan.Document) []*result {
	rs.plans++
	rs.reopenSpared(doc)
	givenUp := rs.givenUp(doc)
	var work []*result
	for _, item := range doc.Resources {
		key := item.Key()
		res := rs.byKey[key]
		if res == nil {
			res = &result{}
			rs.all = append(rs.all, res)
			rs.byKey[key] = res
			if rs.plans > 1 {
				rs.late = append(rs.late, res)
			}
		}
		// The first account of why it is left is the better one.
		alreadyBlocked := givenUp[key] && res.item.Left
		if res.final || alreadyBlocked {
			continue
		}
		done := slices.DeleteFunc(slices.Clone(res.item.Steps), func(step plan.Step) bool { return !step.Done })
		res.item = item
		res.item.Steps = slices.Concat(done, item.Steps)
		res.waited = res.waited || len(item.After) > 0
		switch {
		case givenUp[key]:
			res.settle(plan.Blocked, "something that must go first could not be deleted")
		case rs.actionable(&item):
			res.tries++
			work = append(work, res)
		case len(item.BlockedBy) > 0:
			res.item.Outcome = plan.Blocked
		default:
			res.item.Outcome = plan.Kept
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

// reopenSpared takes up again what was spared as not the model's, and now has
// the tag or name of a model that is to go.
func (rs *results) reopenSpared(doc *plan.Document) {
	for i := range doc.Resources {
		item := &doc.Resources[i]
		res := rs.byKey[item.Key()]
		if res == nil || !journal.ProvesItself(item) {
			continue
		}
		wasDisowned := res.item.Reason == plan.ReasonNotOwned || res.item.Reason == plan.ReasonReleased
		mustGo := item.Action == plan.Delete || item.Left
		if wasDisowned && mustGo {
			res.final = false
		}
	}
}

// givenUp returns the deletions that must not be tried again, and those that wait on them.
func (rs *results) givenUp(doc *plan.Document) map[plan.Key]bool {
	blocked := map[plan.Key]bool{}
	for i := range doc.Resources {
		item := &doc.Resources[i]
		res := rs.byKey[item.Key()]
		if res == nil || !rs.actionable(item) {
			continue
		}
		outOfTries := res.tries >= maxTries && rs.purpose != plan.Wait
		if outOfTries && !res.final {
			res.final = true
			if !res.item.Left {
				res.settle(plan.Failed, fmt.Sprintf("it was confirmed gone %d times, and is listed again", res.tries))
			}
		}
		if res.final {
			blocked[item.Key()] = true
		}
	}
	grown := len(blocked) > 0
	spread := func(from, to plan.Key) {
		if blocked[from] && !blocked[to] {
			blocked[to] = true
			grown = true
		}
	}
	for grown {
		grown = false
		for i := range doc.Resources {
			item := &doc.Resources[i]
			for _, key := range prerequisitesOf(item, doc) {
				spread(key, item.Key())
			}
			// A rule that stays blocks the group that it names.
			for _, step := range item.Steps {
				if step.Op == plan.OpRevokeRule {
					spread(item.Key(), item.Place.Key(cloud.Ref{Kind: cloud.SecurityGroup, ID: step.Arg}))
				}
			}
		}
	}
	return blocked
}

// noteVanished marks as gone what was left or kept, and is absent from the latest look.
func (rs *results) noteVanished(isGone func(plan.Key) bool) {
	for _, res := range rs.all {
		if res.item.Outcome == "" || !isGone(res.item.Key()) {
			continue
		}
		if res.item.Left {
			res.settle(plan.Gone, "")
			res.final = false
		} else if res.item.Outcome == plan.Kept {
			res.settle(plan.Gone, "reaper did not delete it, but it has gone: with its instance, or by another's hand")
		}
	}
}

// unclean returns the models of which something is left that should go. What a workload made and
// this run was not to take does not count, since Juju's record knows nothing of it.
func (rs *results) unclean() map[string]bool {
	models := map[string]bool{}
	for _, res := range rs.all {
		retained := res.item.Reason == plan.ReasonNotIncluded && rules.TraitsOf(res.item.Cloud).Pods
		keptOfWorkload := res.item.Action == plan.Keep && (res.item.Evidence.OfWorkload() || retained)
		if res.item.Left && !keptOfWorkload {
			models[res.item.ModelUUID] = true
		}
	}
	return models
}

func (rs *results) items() []plan.Item {
	return list.Map(rs.all, func(res *result) plan.Item { return res.item })
}
