package reaper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// Answer is what "reaper why" says of a name or an id.
type Answer struct {
	Format  int       `json:"format"`
	Asked   string    `json:"asked"`
	Created time.Time `json:"created"`

	Scopes      []plan.Scope      `json:"scopes"`
	Controllers []plan.Controller `json:"controllers"`
	// Subjects are all that has that name or id now.
	Subjects []plan.Explanation `json:"subjects"`
	// History is what the journal tells of it, oldest first.
	History []journal.Episode `json:"history"`
	// Errors are what could not be seen, so that the answer may be incomplete.
	Errors   []plan.Problem `json:"errors"`
	Warnings []string       `json:"warnings"`
}

// Explain makes the plan of a kill or of a sweep, and says what it does with all that has this name or id. It changes nothing.
func Explain(ctx context.Context, job Job, purpose plan.Purpose, word string) (*plan.Document, []plan.Explanation) {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	sets := targetSetsFor(&job, purpose)
	docs := async.Map(sets, func(s *targetSet) *plan.Document { return s.firstPlan(ctx) })
	var found []plan.Explanation
	for i, s := range sets {
		if len(docs[i].Scopes) == 0 {
			continue // no plan was made
		}
		for _, e := range planner.Explain(s.in, word) {
			if e.Model != nil {
				// The document has the name of a user of whom the listing had only the id.
				told := list.First(docs[i].Models, func(m plan.Model) bool { return m.UUID == e.Model.UUID })
				e.Model.Creator = cmp.Or(told.Creator, e.Model.Creator)
			}
			if known := slices.IndexFunc(found, e.IsAbout); known < 0 {
				found = append(found, e)
			} else if tellsMore(e, found[known]) {
				found[known] = e
			}
		}
	}
	return merge(docs), found
}

// tellsMore chooses between the sweeps of two targets that both know of something. Each lists all of a controller's models, and one has their resources.
func tellsMore(e, other plan.Explanation) bool {
	if deletes := e.Sweep.Action != plan.Keep; deletes != (other.Sweep.Action != plan.Keep) {
		return deletes
	}
	return e.Resource == nil && len(e.Model.Evidence) > len(other.Model.Evidence)
}

// NoteTrouble takes in that of a plan. It is an error where the plan could not see. Else it is part of what that command would do.
func (a *Answer) NoteTrouble(doc *plan.Document) {
	unsearched := func(p plan.Problem) bool {
		return !slices.ContainsFunc(doc.Scopes, func(s plan.Scope) bool { return p.Target == "" || p.Target == s.Target })
	}
	refusals := list.Map(doc.Refusals, func(r plan.Refusal) plan.Problem { return plan.Problem{Target: r.Target, Detail: r.Detail} })
	a.Errors = list.AppendNew(a.Errors, list.Filter(refusals, unsearched)...)

	unlisted := slices.ContainsFunc(doc.Scopes, func(s plan.Scope) bool { return len(s.Unread) > 0 })
	unasked := slices.ContainsFunc(doc.Controllers, func(c plan.Controller) bool { return !c.Answered })
	for _, problem := range doc.Errors {
		if unlisted || unasked || unsearched(problem) {
			a.Errors = list.AppendNew(a.Errors, problem)
		} else {
			a.Warnings = list.AppendNew(a.Warnings, "a "+string(doc.Purpose)+" would fail: "+problem.Detail)
		}
	}
}

// IsOfModel reports whether it is an episode's model that was asked about, and not one of its resources.
func (a *Answer) IsOfModel(episode journal.Episode) bool {
	ref, err := plan.ParseModelRef(a.Asked)
	return err == nil && !ref.IsGlob() && episode.IsOf(ref)
}

// ReadHistory adds what the journal tells of the models and resources that had the name or id.
func (a *Answer) ReadHistory(stateDir string) {
	history := journal.ReadHistory(stateDir, nil, time.Time{})
	a.Errors = append(a.Errors, history.Errors...)
	isMeant := func(item plan.Item) bool { return plan.Names(a.Asked, item.Ref(), item.Name) }
	for _, episode := range history.Events {
		if a.IsOfModel(episode) {
			a.History = append(a.History, episode)
		} else if part := episode.Only(isMeant); len(part.Gone)+len(part.Left) > 0 {
			a.History = append(a.History, part)
		}
	}
}
