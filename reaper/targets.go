package reaper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// targetSet is what one plan covers: one target of a sweep, or all those of a kill.
type targetSet struct {
	job     *Job
	targets []Target
	started time.Time
	emit    func(Event)

	// coverages has one for each target.
	coverages []Coverage
	// blind is what the first survey found of the places that it does not cover.
	blind blindSpots
	// signInLook, if set, is the look that signing in began, and that the first survey completes.
	signInLook *look

	regions     []*region
	controllers []Controller
	aside       []Controller
	// in is what the latest survey found.
	in        plan.Input
	questions plan.Questions
	// seen and asked are when the inventories and the record in it were read.
	seen, asked time.Time
	// skew is how far the clouds' clock is ahead of ours.
	skew time.Duration
	// journals is what earlier runs wrote, or journalErr why that is not known.
	journals   journal.Memory
	journalErr error
	// looks counts the surveys before the latest that found nothing of the selection.
	looks int
	// answering holds each controller by its UUID.
	answering map[string]Controller
	// problems arose outside the plan, and are added to it.
	problems []plan.Problem
	// unseen are those of them that tell of a workload which the latest look could not list.
	unseen []plan.Problem
}

// targetSetsFor plans each target alone, unless models are selected: a name must be
// resolved over everything that it could mean. In a sweep a selection only narrows
// what each target would take under its own policy.
func targetSetsFor(job *Job, purpose plan.Purpose) []*targetSet {
	if !job.Selection.Empty() && purpose != plan.Sweep {
		return []*targetSet{newTargetSet(job, purpose, job.Targets)}
	}
	sets := make([]*targetSet, len(job.Targets))
	for i := range job.Targets {
		sets[i] = newTargetSet(job, purpose, job.Targets[i:i+1])
		sets[i].emit = sets[0].emit
	}
	return sets
}

func newTargetSet(job *Job, purpose plan.Purpose, targets []Target) *targetSet {
	var speaking sync.Mutex
	s := &targetSet{
		job: job, targets: targets, started: time.Now(),
		in: plan.Input{Purpose: purpose, Selection: job.Selection, Policy: strictest(targets), Gone: map[plan.Key]bool{}},
		emit: func(event Event) {
			if job.Events != nil {
				speaking.Lock()
				defer speaking.Unlock()
				job.Events(event)
			}
		},
	}
	for _, target := range targets {
		s.controllers = list.AppendNew(s.controllers, target.Controllers...)
		s.aside = list.AppendNew(s.aside, target.Aside...)
	}
	return s
}

// strictest returns a policy that deletes nothing which any of the targets' would keep.
func strictest(targets []Target) plan.Policy {
	if len(targets) == 0 {
		return plan.Policy{}
	}
	policy := targets[0].Policy
	for _, target := range targets[1:] {
		other := target.Policy
		policy.Protect = slices.Concat(policy.Protect, other.Protect)
		policy.KeepStorage = policy.KeepStorage || other.KeepStorage
		policy.MissingOK = policy.MissingOK && other.MissingOK
		policy.Include = plan.IncludeOf(list.Filter(policy.Include.Words(), other.Include.Has))
		if other.Account == "" {
			policy.Account = ""
		}
	}
	return policy
}

// connect signs in to each target. It returns nil, or a document that says why
// the targets cannot be used.
func (s *targetSet) connect(ctx context.Context) *plan.Document {
	type connection struct {
		Coverage
		err error
	}
	if s.job.AllProjects {
		s.signInLook = newLook()
	}
	connections := async.Map(s.targets, func(t Target) connection {
		coverage, err := t.Connect(ctx)
		return connection{coverage, err}
	})
	doc := plan.NewDocument(s.in.Purpose, time.Now())
	var regions []*region
	for i, target := range s.targets {
		if err := connections[i].err; err != nil {
			doc.Errors = append(doc.Errors, plan.Problem{Target: target.Name, Detail: err.Error()})
		}
		s.coverages = append(s.coverages, connections[i].Coverage)
		for _, area := range connections[i].Areas {
			// A pin says whose the credentials are, whatever else they can reach.
			account, pinned := area.Scope().Account, target.Policy.Account
			wrongAccount := pinned != "" && !strings.EqualFold(pinned, account)
			if wrongAccount && !area.OtherProject {
				doc.Refusals = append(doc.Refusals, plan.Refusal{Reason: plan.ReasonWrongAccount, Target: target.Name,
					Detail: fmt.Sprintf("the credentials are for %s, not for --account %s: check which are loaded", account, pinned)})
				break
			}
			if r := newRegion(target.Name, area); !slices.ContainsFunc(regions, r.isSame) {
				regions = append(regions, r)
			}
		}
	}
	if s.job.Saved != nil && !hasTrouble(doc) {
		regions = s.followSaved(regions, doc)
	}
	if !hasTrouble(doc) {
		s.regions = regions
		return nil
	}
	// The account or the scope that is missed may be on a cloud that could not be signed in to.
	for _, coverage := range s.coverages {
		for _, gap := range coverage.Gaps {
			if gap.Silent == "" {
				doc.Warnings = append(doc.Warnings, gap.Detail)
			}
		}
	}
	return doc
}

// followSaved keeps to a saved plan's scopes, and refuses credentials for others.
func (s *targetSet) followSaved(regions []*region, doc *plan.Document) []*region {
	saved := s.job.Saved
	var shared []*region
	for _, scope := range saved.Scopes {
		if i := slices.IndexFunc(regions, func(r *region) bool { return r.Contains(scope.Key(cloud.Ref{})) }); i >= 0 {
			shared = append(shared, regions[i])
			continue
		}
		// Each target of a sweep answers only for its own scopes.
		if saved.Purpose != plan.Kill && s.job.hasOtherTarget(s.targets[0].Name, scope.Target) {
			continue
		}
		detail := fmt.Sprintf("the plan is for %s %s/%s, which these credentials and regions do not reach: use those that made it", scope.Cloud, scope.Account, scope.Region)
		if scope.OtherProject && !s.job.AllProjects {
			detail = "the plan is for all projects, and a file gives no consent to that: pass --all-projects"
		}
		doc.Refusals = list.AppendNew(doc.Refusals, plan.Refusal{Reason: plan.ReasonWrongAccount, Target: s.targets[0].Name, Detail: detail})
	}
	s.in.Policy = s.in.Policy.Following(saved)
	if len(shared) > 0 {
		s.in.Policy.Account = shared[0].Place.Account
	}
	s.follow(saved, true)
	return shared
}

func (job *Job) hasOtherTarget(own, name string) bool {
	return name != own && slices.ContainsFunc(job.Targets, func(t Target) bool { return t.Name == name })
}

// follow makes later surveys keep to an earlier plan's models.
func (s *targetSet) follow(earlier *plan.Document, shrink bool) {
	s.in.Earlier = earlier
	s.in.Shrink = shrink
}

func (s *targetSet) regionOf(key plan.Key) *region {
	return s.regions[slices.IndexFunc(s.regions, func(r *region) bool { return r.Contains(key) })]
}

// CloudTime is the present by the clouds' clock, which dated their resources.
func (s *targetSet) CloudTime() time.Time { return time.Now().Add(s.skew) }

func (s *targetSet) places() []plan.Place {
	return list.Map(s.regions, func(r *region) plan.Place { return r.Place })
}
