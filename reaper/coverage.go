package reaper

import (
	"context"
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Coverage is where a target's command works, and what it knows of the places that it leaves out.
type Coverage struct {
	Areas []Area
	Gaps  []Gap
	// Beyond, if set, signs in to the other places in which the controllers' models can live. Nothing is changed there.
	Beyond func(context.Context) ([]Area, []Gap)
	// Chosen means that the operator has said where to work, so that Gaps and Beyond
	// matter only to a model that is nowhere to be found.
	Chosen bool
	// PassedOver are the controllers' clouds that --account leaves out.
	PassedOver []cloud.Scope
}

// Area is one region of one project or account.
type Area struct {
	cloud.Provider
	// FollowedFor holds the UUIDs of the controllers that led here, if no setting or variable did.
	FollowedFor []string
	// Widens means that it was followed although the environment leads to another.
	Widens bool
	// OtherRegion means that this other is a region of the same account.
	OtherRegion bool
	// OtherProject marks one that only --all-projects reaches.
	OtherProject bool
	// Unused marks one of those Beyond in which no model is known to be.
	Unused bool
	// Credential is the Juju client's that signed in, as CLOUD/NAME, if one did.
	Credential string
}

// Gap is a cloud of the controllers' that could not be signed in to. What it holds is unknown.
type Gap struct {
	// Detail names the cause and the cure.
	Detail string
	// InUse means that a model is known to be there.
	InUse bool
	// InAccount means that it may be a part of the account that is Chosen.
	InAccount bool
	// Silent is the UUID of a controller that did not say where its models are, if that is the gap.
	Silent string
}

// blindSpots is what a plan must say of the places that it does not cover.
type blindSpots struct {
	errors []plan.Problem
	// doubts are warnings that even a quiet run shows.
	warnings, doubts []string
	leaks            []plan.Finding
	// skipped are the models there that the selection means, and would pass over.
	skipped []plan.Model
}

func (b *blindSpots) fail(target, detail string) {
	b.errors = list.AppendNew(b.errors, plan.Problem{Target: target, Detail: detail})
}

func (b *blindSpots) addTo(doc *plan.Document) {
	doc.Errors = list.AppendNew(doc.Errors, b.errors...)
	doc.Warnings = list.AppendNew(doc.Warnings, slices.Concat(b.warnings, b.doubts)...)
	doc.Doubts = list.AppendNew(doc.Doubts, b.doubts...)
	for _, m := range b.skipped {
		isIt := func(other plan.Model) bool { return other.UUID == m.UUID }
		if !slices.ContainsFunc(doc.Skipped, isIt) && !slices.ContainsFunc(doc.Models, isIt) {
			doc.Skipped = append(doc.Skipped, m)
		}
	}
	for _, leak := range b.leaks {
		doc.Findings = append(doc.Findings, leak)
		// A nightly sweep that has nothing else to say must not pass over it.
		if doc.Purpose == plan.Sweep {
			doc.Doubts = list.AppendNew(doc.Doubts, leak.Detail+": run "+leak.Command)
		}
	}
}

// namesEachModel reports whether the selection is of names and UUIDs only.
func namesEachModel(s plan.Selection) bool {
	return len(s.Models) > 0 && !slices.ContainsFunc(s.Models, plan.ModelRef.IsGlob)
}

// mustFind reports whether finding nothing would pass for success, and part of the selection was not found.
func (s *targetSet) mustFind() bool { return s.in.Purpose.Ends() && s.questions.Unseen }

// mayBeElsewhere reports whether a place that the command does not cover could change its answer.
func (s *targetSet) mayBeElsewhere(chosen bool, doc *plan.Document) bool {
	if s.job.Saved != nil {
		return false // it has its own scopes
	}
	if chosen {
		return s.mustFind()
	}
	records := s.in.Record.Listed()
	outOfSight := func(m plan.Model) bool {
		_, listed := records[m.UUID]
		return listed && m.Usage.Resources == 0
	}
	return !namesEachModel(s.in.Selection) || s.questions.Unseen || slices.ContainsFunc(doc.Models, outOfSight)
}

// noteGap lets a cloud on which no model is known pass with a warning. Many controllers
// have one that nobody uses any more, or that this user has no credentials for.
func (s *targetSet) noteGap(target string, gap Gap) {
	// Of a controller that stays silent, the plan itself tells.
	if gap.Silent != "" && !slices.ContainsFunc(s.in.Record.Controllers, func(c plan.Controller) bool { return c.UUID == gap.Silent && c.Answered && !c.Aside }) {
		return
	}
	mayBeThere := s.mustFind() && !s.in.Policy.MissingOK
	if gap.InUse || mayBeThere {
		s.blind.fail(target, gap.Detail)
	} else {
		s.blind.doubts = list.AppendNew(s.blind.doubts, gap.Detail)
	}
}

// noteWidening tells of each place that would lose something, and that whoever set up the environment may not expect.
func (s *targetSet) noteWidening(doc *plan.Document) {
	if namesEachModel(s.in.Selection) || s.in.Purpose == plan.Status {
		return
	}
	for _, r := range s.regions {
		losesSomething := slices.ContainsFunc(doc.Resources, func(item plan.Item) bool { return item.Action == plan.Delete && item.Place == r.Place })
		if !r.area.Widens || !losesSomething {
			continue
		}
		place := r.String()
		if s.job.AllProjects {
			place = r.Place.Cloud + " " + r.Place.Region
		}
		s.blind.doubts = list.AppendNew(s.blind.doubts, fmt.Sprintf(
			"this deletes in %s, which the controller uses and the environment does not name: --cloud or --region keeps a run to one place", place))
	}
}
