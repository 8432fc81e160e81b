package reaper

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
	"github.com/juju-reaper/reaper/reaper/journal"
)

const (
	// briefOutage tells a listing that failed at once from one that hung.
	briefOutage = 15 * time.Second
	// maxFailedLooks is how often a listing that fails in passing is tried again.
	maxFailedLooks = 4
)

// spoilPlan lets the simulation make every plan reckless, to try the gate alone.
var spoilPlan = func(plan.Input, *plan.Document) {}

// firstPlan signs in and surveys.
func (s *targetSet) firstPlan(ctx context.Context) *plan.Document {
	if doc := s.connect(ctx); doc != nil {
		return doc
	}
	return s.planConnected(ctx)
}

func (s *targetSet) planConnected(ctx context.Context) *plan.Document {
	s.takeInventory(ctx)
	// The selection and the links are fixed from this look, so a brief outage is worth sitting out.
	for attempt := 1; s.job.Wait && attempt < maxFailedLooks && s.failedInPassing() && time.Since(s.seen) < briefOutage; attempt++ {
		if async.Sleep(ctx, cloud.Backoff(attempt+2, nil)) {
			s.takeInventory(ctx)
		}
	}
	s.readRecord(ctx)
	doc := s.sitOutTeardowns(ctx, s.plan(ctx))
	// A listing that lags can hide a whole model, so "no such model" needs its
	// second look before the selection is fixed.
	if s.job.Wait && !s.in.Selection.Empty() && !refused(doc) && s.questions.Unmatched && async.Sleep(ctx, s.job.Settle) {
		doc = s.sitOutTeardowns(ctx, s.survey(ctx))
		s.looks++
	}
	// It can also bring back what an earlier run has just deleted, without its
	// parts, which would then pass for rescued.
	if s.parentOutlivesItsDelete(doc) && async.Sleep(ctx, s.job.Settle) {
		doc = s.survey(ctx)
	}
	s.lookBeyond(ctx, doc)
	s.noteWidening(doc)
	s.blind.addTo(doc)
	return doc
}

// sitOutTeardowns looks again for each new model that may have the selected tags. On a shared
// controller it is often another job's, of which one look catches the last group and no config.
func (s *targetSet) sitOutTeardowns(ctx context.Context, doc *plan.Document) *plan.Document {
	awaited := map[string]bool{}
	for range maxFailedLooks {
		newcomers := takeNew(awaited, s.questions.TagsUnknown)
		if len(newcomers) == 0 || !async.Sleep(ctx, s.job.Settle) {
			break
		}
		doc = s.survey(ctx)
	}
	return doc
}

// parentOutlivesItsDelete reports whether the plan disowns a part whose parent
// is listed, although its delete was sent.
func (s *targetSet) parentOutlivesItsDelete(doc *plan.Document) bool {
	reasons := map[plan.Key]plan.Reason{}
	for i := range doc.Resources {
		reasons[doc.Resources[i].Key()] = doc.Resources[i].Reason
	}
	return slices.ContainsFunc(s.in.Memory.Items, func(part plan.Item) bool {
		return reasons[part.Key()] == plan.ReasonNotOwned && reasons[part.Place.Key(part.Via)] != ""
	})
}

// survey reads the clouds first and the record second, so that a model born in
// between is never judged gone.
func (s *targetSet) survey(ctx context.Context) *plan.Document {
	s.takeInventory(ctx)
	s.readRecord(ctx)
	return s.plan(ctx)
}

// look is the start of one listing of every region.
type look struct {
	at     time.Time
	moment cloud.Moment
}

func newLook() *look { return &look{at: time.Now(), moment: cloud.NextMoment()} }

func (s *targetSet) takeInventory(ctx context.Context) {
	began := cmp.Or(s.signInLook, newLook())
	s.signInLook = nil
	s.seen = began.at
	s.in.Views = async.Map(s.regions, func(r *region) plan.View { return s.Look(cloud.InLook(ctx, began.moment), r.Place) })
	var earliest time.Time
	for _, view := range s.in.Views {
		if !view.Clock.IsZero() && (earliest.IsZero() || view.Clock.Before(earliest)) {
			earliest = view.Clock
			s.skew = time.Until(view.Clock)
		}
	}
	// Another run writes its links down before it erases them, so this must come second.
	s.journals, s.journalErr = s.ReadJournal()
	s.in.Memory = s.journals.Memory
	s.in.Now = s.CloudTime()
	if s.in.Earlier != nil && s.in.Earlier == s.job.Saved {
		s.in.Earlier = s.journals.Overrule(s.job.Saved)
	}
}

// failedInPassing reports whether a listing of the latest look may work next time.
func (s *targetSet) failedInPassing() bool {
	for _, view := range s.in.Views {
		for _, err := range view.Unread {
			if cloud.ClassOf(err) == cloud.Transient {
				return true
			}
		}
	}
	return false
}

// plan asks what the listings left open, and then has the plan made.
func (s *targetSet) plan(ctx context.Context) *plan.Document {
	s.in.Now = s.CloudTime()
	if s.journalErr != nil && s.in.Purpose != plan.Status && !s.in.Purpose.SetsHolds() {
		return failure(s.in.Purpose, s.targets[0].Name, s.journalErr.Error())
	}
	asked, askedLocks := map[plan.Key]bool{}, map[plan.Key]bool{}
	var facts *rules.Facts
	var lockProblems []plan.Problem
	for {
		facts = rules.Index(s.in)
		s.questions = planner.Inquire(facts)
		if s.findMissing(ctx, asked) || s.inspect(ctx, asked) {
			continue
		}
		keys := takeNew(askedLocks, s.questions.Locks)
		if len(keys) == 0 {
			break
		}
		lockProblems = list.AppendNew(lockProblems, s.readLocks(ctx, keys)...)
	}
	s.unseen = s.unseenWorkloads()
	s.problems = list.AppendNew(s.problems, s.unseen...)

	doc := planner.BuildFrom(facts)
	spoilPlan(s.in, doc)
	s.nameCreators(ctx, doc)
	if s.in.Purpose == plan.Status {
		// Only its forecast needs the locks.
		for _, problem := range lockProblems {
			doc.Warnings = append(doc.Warnings, problem.Detail)
		}
		lockProblems = nil
	}
	doc.Errors = slices.Concat(doc.Errors, s.problems, lockProblems)
	doc.Warnings = append(doc.Warnings, unglanced(s.regions)...)
	if !s.in.Underway {
		s.blind.addTo(doc)
	}
	if s.journalErr != nil {
		doc.Warnings = append(doc.Warnings, "earlier runs are not taken into account: "+s.journalErr.Error())
	}
	return doc
}

// eachKind visits the ids of some resources, by kind. It works in every region at once.
func (s *targetSet) eachKind(keys map[plan.Key]bool, visit func(r *region, view *plan.View, kind cloud.Kind, ids []string)) {
	ids := map[plan.Key][]string{}
	for _, key := range slices.SortedFunc(maps.Keys(keys), rules.CompareKeys) {
		id := key.ID
		key.ID = ""
		ids[key] = append(ids[key], id)
	}
	var regions sync.WaitGroup
	for i, r := range s.regions {
		regions.Go(func() {
			for _, kind := range cloud.Kinds() {
				if some := ids[r.Place.Key(cloud.Ref{Kind: kind})]; len(some) > 0 {
					visit(r, &s.in.Views[i], kind, some)
				}
			}
		})
	}
	regions.Wait()
}

// findMissing asks by id for what no listing showed. It reports whether it asked.
func (s *targetSet) findMissing(ctx context.Context, asked map[plan.Key]bool) bool {
	keys := takeNew(asked, list.Filter(s.questions.Missing, func(key plan.Key) bool { return !s.in.Gone[key] }))
	var mu sync.Mutex
	s.eachKind(keys, func(r *region, view *plan.View, kind cloud.Kind, ids []string) {
		found, err := r.Observe(ctx, kind, ids)
		if err != nil {
			view.Unread[kind] = err
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, id := range ids {
			if resource, exists := found[id]; exists {
				view.Resources = append(view.Resources, resource)
			} else {
				s.in.Gone[r.Place.Key(cloud.Ref{Kind: kind, ID: id})] = true
			}
		}
	})
	return len(keys) > 0
}

// readLocks fills in those of the instances that would be deleted. One that stays unread keeps its instance.
func (s *targetSet) readLocks(ctx context.Context, keys map[plan.Key]bool) (problems []plan.Problem) {
	// The cloud itself refuses a protected instance, and a kill then ends as if it had known.
	// But a TTL must leave such a model whole, and a plan must show each unlock.
	thorough := s.in.Purpose != plan.Kill || s.in.Policy.Unlock
	var mu sync.Mutex
	s.eachKind(keys, func(r *region, view *plan.View, kind cloud.Kind, ids []string) {
		locks, err := r.ReadLocks(ctx, ids, thorough)
		for i := range view.Resources {
			resource := &view.Resources[i]
			if lock, read := locks[resource.ID]; read && resource.Kind == kind {
				resource.Lock = lock
			}
		}
		if err != nil {
			mu.Lock()
			defer mu.Unlock()
			problems = append(problems, plan.Problem{Target: view.Target, Detail: "cannot read termination protection: " + err.Error()})
		}
	})
	return problems
}

// addQuotas adds what the clouds tell of their limits. Many hide them, and a
// status is whole without them.
func (s *targetSet) addQuotas(ctx context.Context, doc *plan.Document) {
	quotas := async.Map(doc.Scopes, func(scope plan.Scope) []cloud.Quota {
		quotas, _ := s.regionOf(scope.Key(cloud.Ref{})).Quotas(ctx)
		return quotas
	})
	for i := range doc.Scopes {
		doc.Scopes[i].Quotas = quotas[i]
	}
}

// latest returns the latest survey, for a run.
func (s *targetSet) latest() execute.Survey {
	return execute.Survey{Input: s.in, Seen: s.seen, Asked: s.asked, Skew: s.skew, Journal: s.journals, Controllers: s.answering}
}

// Look lists one of the regions.
func (s *targetSet) Look(ctx context.Context, place plan.Place) plan.View {
	r := s.regionOf(place.Key(cloud.Ref{}))
	return plan.View{Target: r.Place.Target, FollowedFor: r.area.FollowedFor, OtherRegion: r.area.OtherRegion, OtherProject: r.area.OtherProject,
		Inventory: r.look(ctx, s.in.Policy.Include)}
}

// ReadJournal returns what runs have set out to do in the regions.
func (s *targetSet) ReadJournal() (journal.Memory, error) {
	return journal.Read(s.job.StateDir, s.places(), s.CloudTime())
}
