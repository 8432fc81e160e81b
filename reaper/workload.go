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
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// glancePatience bounds what nobody asked for, so that it cannot hold up a kill.
const glancePatience = 10 * time.Second

// look is the region's inventory with the workload's kinds. Those that
// --include needs are listed each time. For the rest one glance serves until
// forgetGlances, and its failure holds up no delete.
func (r *region) look(ctx context.Context, include plan.Include) cloud.Inventory {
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
}

// forgetGlances has the next look list the workload's kinds anew. No pass may be running.
func (s *targetSet) forgetGlances() {
	for _, r := range s.regions {
		r.glanceOnce = new(sync.Once)
	}
}

func (r *region) noteUnglanced(kind cloud.Kind, err error) {
	if r.glance.Unread == nil {
		r.glance.Unread = map[cloud.Kind]error{}
	}
	r.glance.Unread[kind] = err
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

// inspect reads the Contents that the planner asks for. It reports whether that changed the views.
func (s *targetSet) inspect(ctx context.Context, asked map[plan.Key]bool) bool {
	keys := slices.DeleteFunc(slices.Clone(s.questions.Inspect), func(key plan.Key) bool { return asked[key] })
	for _, key := range keys {
		asked[key] = true
	}
	async.Map(s.viewPointers(), func(view *plan.View) (_ struct{}) {
		r := s.regionOf(view.Place().Key(cloud.Ref{}))
		for _, kind := range cloud.Kinds() {
			ids := idsIn(r, kind, keys)
			if len(ids) == 0 {
				continue
			}
			found, err := r.Observe(ctx, kind, ids)
			if err != nil && slices.Contains(rules.KindsFor(s.in.Policy.Include), kind) {
				view.Unread[kind] = err
				continue
			}
			if err != nil {
				r.noteUnglanced(kind, err)
				continue
			}
			view.Resources = slices.DeleteFunc(view.Resources, func(old cloud.Resource) bool { return old.Kind == kind && slices.Contains(ids, old.ID) })
			view.Resources = slices.AppendSeq(view.Resources, maps.Values(found))
		}
		return
	})
	return len(keys) > 0
}

// sample gives glanced balancers some of their members, once in a run. It
// reports whether that changed the views.
func (s *targetSet) sample(ctx context.Context) bool {
	if s.sampled || len(s.questions.Sample) == 0 {
		return false
	}
	s.sampled = true
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	for _, view := range s.viewPointers() {
		r := s.regionOf(view.Place().Key(cloud.Ref{}))
		ids := idsIn(r, cloud.LoadBalancer, s.questions.Sample)
		balancers := slices.DeleteFunc(slices.Clone(r.glance.Resources), func(b cloud.Resource) bool { return !slices.Contains(ids, b.ID) })
		sampler, ok := r.workload.(cloud.MemberSampler)
		if !ok || len(balancers) == 0 {
			continue
		}
		members, err := sampler.SampleMembers(ctx, balancers)
		if err != nil {
			r.noteUnglanced(cloud.LoadBalancer, err)
		}
		for _, resources := range [][]cloud.Resource{view.Resources, r.glance.Resources} {
			for i := range resources {
				if b := &resources[i]; b.Kind == cloud.LoadBalancer && slices.Contains(ids, b.ID) {
					b.Contents.Members = members[b.ID]
				}
			}
		}
	}
	return true
}
