package reaper

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// glancePatience bounds what nobody asked for, so that it cannot hold up a kill.
const glancePatience = 10 * time.Second

// look is the region's inventory with the workload's kinds. Those that
// --include needs are listed each time. For the rest one glance serves until
// forgetGlances, and its failure holds up no delete.
func (r *region) look(ctx context.Context, include plan.Include) cloud.Inventory {
	if r.lastLook != nil {
		return *r.lastLook
	}
	var needed cloud.Inventory
	var wg sync.WaitGroup
	if kinds := rules.KindsFor(include); r.workload != nil {
		wg.Go(func() { needed = r.workload.ListWorkload(ctx, kinds, false) })
		wg.Go(func() { r.glanceOnce.Do(func() { r.glanceAtAllBut(ctx, kinds) }) })
	}
	listed := r.Inventory(ctx)
	wg.Wait()
	listed.Scope = r.Scope()
	listed.Unread = maps.Collect(maps.All(listed.Unread))
	if len(needed.Resources)+len(r.glance.Resources) > 0 {
		listed.Resources = slices.Concat(listed.Resources, needed.Resources, r.glance.Resources)
	}
	maps.Copy(listed.Unread, needed.Unread)
	return listed
}

func (r *region) glanceAtAllBut(ctx context.Context, needed []cloud.Kind) {
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	kinds := slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return !kind.OfWorkload() || slices.Contains(needed, kind) })
	r.glance = r.workload.ListWorkload(ctx, kinds, true)
	r.glance.Unread = maps.Collect(maps.All(r.glance.Unread))
}

// forgetGlances has the next look list the workload's kinds anew. No pass may be running.
func (s *targetSet) forgetGlances() {
	for _, r := range s.regions {
		r.glanceOnce = new(sync.Once)
	}
}

// unseenWorkloads returns an error if a glance failed and a model shows signs of a cluster.
// Many accounts may not list balancers or IAM, and for their other models that is only a warning.
func (s *targetSet) unseenWorkloads() []plan.Problem {
	if len(unglanced(s.regions)) == 0 {
		return nil
	}
	var problems []plan.Problem
	for _, model := range s.questions.WithClusters {
		problems = append(problems, plan.Problem{Target: s.targets[0].Name,
			Detail: model + " may have made balancers or identities, which could not all be listed: reaper doctor names the rights that this takes"})
	}
	return problems
}

// unglanced returns one line for all that the glances missed, or none.
func unglanced(regions []*region) []string {
	for _, kind := range cloud.Kinds() {
		for _, r := range regions {
			if err := r.glance.Unread[kind]; err != nil {
				return []string{fmt.Sprintf("some of what a workload may have made could not be listed (see reaper doctor): %v", err)}
			}
		}
	}
	return nil
}

// inspect reads the Contents that the planner asks for. It reports whether it asked.
func (s *targetSet) inspect(ctx context.Context, asked map[plan.Key]bool) bool {
	keys := takeNew(asked, s.questions.Inspect)
	s.eachKind(keys, func(r *region, view *plan.View, kind cloud.Kind, ids []string) {
		found, err := r.Observe(ctx, kind, ids)
		switch {
		case err == nil:
			view.Resources = slices.DeleteFunc(view.Resources, func(old cloud.Resource) bool { return keys[r.Place.Key(old.Ref())] && old.Kind == kind })
			view.Resources = slices.AppendSeq(view.Resources, maps.Values(found))
		case slices.Contains(rules.KindsFor(s.in.Policy.Include), kind):
			view.Unread[kind] = err
		default:
			r.glance.Unread[kind] = err
		}
	})
	return len(keys) > 0
}
