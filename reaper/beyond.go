package reaper

import (
	"context"
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// lookBeyond looks, once, where the controllers' models can live and the command does not reach.
// Juju cannot tell where a model that it has forgotten ran, and finding nothing in the wrong place
// must not pass for success. What is there may as well be somebody's copy, so it is only named.
func (s *targetSet) lookBeyond(ctx context.Context, doc *plan.Document) {
	for i, target := range s.targets {
		coverage := s.coverages[i]
		gaps := list.Filter(coverage.Gaps, func(gap Gap) bool { return s.mayBeElsewhere(coverage.Chosen && !gap.InAccount, doc) })
		regions, unreached := s.regionsBeyond(ctx, target, coverage, doc)
		for _, gap := range slices.Concat(gaps, unreached) {
			s.noteGap(target.Name, gap)
		}
		listings := async.Map(regions, func(r *region) cloud.Inventory { return r.look(ctx, s.in.Policy.Include) })
		for j, r := range regions {
			s.noteBeyond(ctx, r, listings[j], doc)
		}
	}
}

func (s *targetSet) regionsBeyond(ctx context.Context, target Target, coverage Coverage, doc *plan.Document) (beyond []*region, gaps []Gap) {
	// Only a controller's complete list shows a leak, or the operator's word that it is dead.
	hasFullList := slices.ContainsFunc(s.in.Record.Controllers, func(c plan.Controller) bool { return c.Complete && !c.Aside })
	seeksLeaks := s.in.Purpose.Sweeps() && (hasFullList || len(s.in.Policy.DeadControllers) > 0)
	seeksSomething := seeksLeaks || s.in.Purpose.Ends()
	if s.job.Saved != nil || !seeksSomething {
		return nil, nil
	}
	add := func(area Area) {
		r := newRegion(target.Name, area)
		if !slices.ContainsFunc(s.regions, r.isSame) && !slices.ContainsFunc(beyond, r.isSame) {
			beyond = append(beyond, r)
		}
	}
	if coverage.Beyond != nil && s.mayBeElsewhere(coverage.Chosen, doc) {
		var areas []Area
		areas, gaps = coverage.Beyond(ctx)
		for _, area := range areas {
			add(area)
		}
	}
	if target.ProjectsChosen {
		return beyond, gaps
	}
	asked := map[string]bool{}
	for _, r := range slices.Concat(s.regions, beyond) {
		if r.neighbourly == nil || r.Place.Target != target.Name || asked[r.Place.Account] {
			continue
		}
		asked[r.Place.Account] = true
		providers, err := r.neighbourly.Neighbours(ctx)
		if err != nil {
			gaps = append(gaps, Gap{InUse: s.in.Purpose.Ends(),
				Detail: fmt.Sprintf("a model may be in another project, and those cannot be listed: %v; say where to look, as in %s", err, r.flags())})
		}
		for _, provider := range providers {
			add(Area{Provider: provider, Credential: r.area.Credential})
		}
	}
	return beyond, gaps
}

// noteBeyond takes in what one such place showed.
func (s *targetSet) noteBeyond(ctx context.Context, r *region, listed cloud.Inventory, doc *plan.Document) {
	for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume} {
		if err := listed.Unread[kind]; err != nil {
			s.noteUnlisted(r, err)
			return
		}
	}
	in := s.in
	in.Views = []plan.View{{Inventory: listed}}
	in.Memory = plan.Memory{Gone: in.Memory.Gone} // which tells a copy of what reaper has deleted
	if s.in.Purpose.Sweeps() {
		s.noteLeaks(r, in, doc)
		return
	}
	for _, detail := range s.findSelected(ctx, r, in, doc) {
		s.blind.fail(r.Place.Target, detail)
	}
}

func (s *targetSet) noteUnlisted(r *region, err error) {
	place := r.Place
	detail := fmt.Sprintf("%s %s may hold a model, and could not be listed: %v; say where to look, as in %s", place.Cloud, place.Region, err, s.regions[0].flags())
	// Many accounts are barred from all regions but a few, and then so is Juju.
	barred := r.area.Unused && cloud.ClassOf(err) == cloud.Forbidden
	mayBeTheModels := s.in.Purpose.Ends() && (s.questions.Unseen || !r.area.Unused)
	if mayBeTheModels && !barred {
		s.blind.fail(place.Target, detail)
	} else {
		s.blind.warnings = append(s.blind.warnings, detail)
	}
}

// noteLeaks names the models that have something in one such place, and that their controller does not list.
func (s *targetSet) noteLeaks(r *region, in plan.Input, doc *plan.Document) {
	records, placed := s.in.Record.Listed(), placedModels(doc)
	for _, m := range planner.Build(in).Models {
		_, listed := records[m.UUID]
		wouldList := slices.ContainsFunc(s.in.Record.Controllers, func(c plan.Controller) bool { return c.UUID == m.ControllerUUID && c.Complete && !c.Aside })
		// A model that is younger than the list may be alive.
		leaked := wouldList && !listed && m.Created.Before(s.asked.Add(s.skew))
		dead := !listed && slices.Contains(s.in.Policy.DeadControllers, m.ControllerUUID)
		keptOnPurpose := m.Hold != nil || m.Reason == plan.ReasonProtected
		isNews := m.Usage.Resources > 0 && !keptOnPurpose && !placed[m.UUID]
		orphaned := leaked || dead
		if !orphaned || !isNews {
			continue
		}
		fate, rest := "is no longer on controller "+m.Controller, []string{"-c", m.Controller}
		if dead {
			fate, rest = "is of a dead controller", []string{"--dead-controller", m.ControllerUUID}
		}
		if r.Place.Target != "" {
			rest = append(rest, "--target", r.Place.Target)
		}
		s.blind.leaks = append(s.blind.leaks, plan.Finding{
			Kind: plan.FindingLeaked, ModelUUID: m.UUID, Target: r.Place.Target,
			Detail:  about(m, "%s, and has resources in %s %s, which this command does not cover", fate, r.Place.Cloud, r.Place.Region),
			Command: "reaper sweep " + r.flags() + " " + cloud.Command(rest...) + " --wait",
		})
	}
}

// placedModels returns those of which the plan knows where they are, so that a second set of the same marks is a copy.
func placedModels(doc *plan.Document) map[string]bool {
	placed := map[string]bool{}
	for _, m := range slices.Concat(doc.Models, doc.Skipped) {
		if m.Usage.Resources > 0 || m.Project != "" {
			placed[m.UUID] = true
		}
	}
	return placed
}

// findSelected names what the selection would take in one such place, and the plan lacks.
func (s *targetSet) findSelected(ctx context.Context, r *region, in plan.Input, doc *plan.Document) (found []string) {
	byTagAlone := s.questions.Unseen && len(in.Selection.Tags) > 0
	if byTagAlone && len(in.Views[0].Resources) > 0 {
		in.Record = s.ReadRecord(ctx, in) // what is there may have its tags only in a config that nobody has read yet
	}
	there := planner.Build(in)
	// Leftovers that show no name or tags may be the model's, there as here.
	isThere := func(m plan.Model) bool { return m.UUID != "" && m.Usage.Resources > 0 }
	if s.questions.Unseen && !slices.ContainsFunc(there.Models, isThere) {
		for _, problem := range there.Errors {
			if !slices.ContainsFunc(doc.Errors, func(own plan.Problem) bool { return own.Detail == problem.Detail }) {
				found = append(found, "with "+r.flags()+": "+problem.Detail)
			}
		}
	}
	// Usage leaves out what only --include takes. A project may show another's profiles, which the plan then has.
	planned, optedIn := map[cloud.Ref]bool{}, map[string]bool{}
	for _, item := range doc.Resources {
		planned[item.Ref()] = true
	}
	for _, item := range there.Resources {
		// A wait deletes nothing, and shows what it waits for as left.
		mustGo := item.Action == plan.Delete || item.Left
		if mustGo && !planned[item.Ref()] {
			optedIn[item.ModelUUID] = true
		}
	}
	records, placed := s.in.Record.Listed(), placedModels(doc)
	s.blind.skipped = append(s.blind.skipped, there.Skipped...)
	for _, m := range there.Models {
		// What a controller lists is where that says.
		_, listed := records[m.UUID]
		// A name is no reason to think that another controller's model is meant.
		namesake := m.State == plan.StateForeign && slices.ContainsFunc(in.Selection.Models, func(ref plan.ModelRef) bool { return ref.Name != "" })
		explained := placed[m.UUID] || namesake || (listed && !byTagAlone)
		if (m.Usage.Resources > 0 || optedIn[m.UUID]) && !explained {
			found = append(found, about(m, "has resources in %s %s, which this command does not cover: run it with %s", r.Place.Cloud, r.Place.Region, r.flags()))
		}
	}
	return found
}

// flags returns those that point reaper at the region.
func (r *region) flags() string {
	words := []string{"--cloud", r.Place.Cloud}
	if r.area.Credential != "" {
		words = []string{"--juju-credential", r.area.Credential}
	}
	if flag := rules.TraitsOf(r.Place.Cloud).RegionFlag; flag != "" {
		words = append(words, flag, r.Place.Region)
	}
	return cloud.Command(words...)
}
