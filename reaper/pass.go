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
)

// pass does one plan's work. Each resource has a task, which starts as soon as
// its own prerequisites are gone; lanes batch the tasks' calls.
type pass struct {
	r     *run
	tasks []*task
	lanes []*lane
	// allAsked is closed when no task has a first delete still to send.
	allAsked chan struct{}
	// earlierObstacles says, by model, why earlier passes forbid telling Juju.
	earlierObstacles map[string]string
}

func newPass(r *run, doc *plan.Document, work []*line) *pass {
	p := &pass{r: r, allAsked: make(chan struct{}), earlierObstacles: r.ledger.obstaclesOutside(work)}
	byKey := make(map[plan.Key]*task, len(work))
	for _, l := range work {
		t := newTask(p, l)
		p.tasks, byKey[l.item.Key()] = append(p.tasks, t), t
	}
	p.giveResources(byKey)
	p.openLanes()

	// Storage is released before anything goes, and a controller goes before
	// the models that it would mend.
	var releases, controllers []*task
	for _, t := range p.tasks {
		switch {
		case t.isRelease:
			releases = append(releases, t)
		case t.item.Kind == cloud.Instance &&
			slices.ContainsFunc(doc.Models, func(m plan.Model) bool { return m.IsController && m.UUID == t.item.ModelUUID }):
			controllers = append(controllers, t)
		}
	}
	first := slices.Concat(releases, controllers)
	for _, t := range p.tasks {
		switch {
		case t.isRelease:
		case slices.Contains(controllers, t):
			t.yieldsTo = releases
		default:
			t.yieldsTo = first
		}
		t.link(byKey)
	}
	return p
}

// giveResources hands each task its resource, and tells the instances that have
// a volume which stays.
func (p *pass) giveResources(byKey map[plan.Key]*task) {
	for _, view := range p.r.in.Views {
		place := view.Place()
		for _, resource := range view.Resources {
			t := byKey[place.Key(resource.Ref())]
			if t != nil {
				t.planned, t.latest = resource, resource
			}
			if resource.Kind != cloud.Volume || (t != nil && t.item.Action == plan.Delete) {
				continue
			}
			for _, ref := range resource.Linked(cloud.AttachedTo) {
				if instance := byKey[place.Key(ref)]; instance != nil {
					instance.graceful = true
				}
			}
		}
	}
}

func (p *pass) openLanes() {
	for _, region := range p.r.regions {
		var shared chan struct{}
		if p.r.job.Concurrency > 0 {
			shared = make(chan struct{}, p.r.job.Concurrency)
		}
		for _, kind := range cloud.Kinds() {
			tasks := slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool {
				return t.item.Kind != kind || !region.holds(t.item.Key())
			})
			if len(tasks) == 0 {
				continue
			}
			l := newLane(region, kind, len(tasks), shared)
			p.lanes = append(p.lanes, l)
			for _, t := range tasks {
				t.lane = l
			}
		}
	}
}

// run returns when every task has an outcome and Juju has been told.
func (p *pass) run(ctx context.Context, removals []*recordRemoval) {
	serving, stop := context.WithCancel(ctx)
	var servers, workers sync.WaitGroup
	for _, l := range p.lanes {
		servers.Go(func() { l.serveReads(serving) })
		servers.Go(func() { l.serveDeletes(serving) })
	}
	servers.Go(func() { p.narrate(serving) })
	for _, t := range p.tasks {
		workers.Go(func() { t.run(ctx) })
	}
	for _, removal := range removals {
		workers.Go(func() { p.tellJuju(ctx, removal) })
	}
	for _, t := range p.tasks {
		<-t.asked
	}
	close(p.allAsked)
	workers.Wait()
	stop()
	servers.Wait()
}

// narrate says now and then what the pass is waiting for.
func (p *pass) narrate(ctx context.Context) {
	said := ""
	for sleep(ctx, time.Second) {
		counts := map[cloud.Kind]int{}
		var last *task
		for _, t := range p.tasks {
			if t.active.Load() {
				counts[t.ref.Kind]++
				last = t
			}
		}
		var parts []string
		for _, kind := range cloud.Kinds() {
			if counts[kind] > 0 {
				parts = append(parts, fmt.Sprintf("%s (%d)", kind, counts[kind]))
			}
		}
		waiting := strings.Join(parts, ", ")
		if len(parts) == 1 && counts[last.ref.Kind] == 1 {
			waiting = last.ref.String()
		}
		if waiting != said && waiting != "" {
			p.r.emit(Event{Waiting: waiting})
			said = waiting
		}
	}
}
