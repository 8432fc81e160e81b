package execute

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// pass does one plan's work. Each resource has a task, which starts as soon as
// its own prerequisites are gone; batchers batch the tasks' calls.
type pass struct {
	*Run
	tasks    []*task
	batchers []*batcher
	waves    [waveCount]wave
	// allAsked is closed when no task has a first delete still to send.
	allAsked chan struct{}
}

// wave is tasks that start once those of the earlier waves have been asked for.
type wave struct {
	tasks []*task
	start chan struct{}
}

// Storage is released before anything goes, and a controller goes before the
// models that it would mend.
const (
	releaseWave = iota
	controllerWave
	restWave
	waveCount
)

func newPass(r *Run, doc *plan.Document, work []*result) *pass {
	p := &pass{Run: r, allAsked: make(chan struct{})}
	p.UsePlan(doc)
	for i := range p.waves {
		p.waves[i].start = make(chan struct{})
	}
	byKey := make(map[plan.Key]*task, len(work))
	for _, res := range work {
		t := newTask(r, res, p.allAsked)
		p.tasks = append(p.tasks, t)
		byKey[res.item.Key()] = t
	}
	p.giveResources(byKey)
	p.openBatchers()

	controllers := map[string]bool{}
	for _, m := range doc.Models {
		controllers[m.UUID] = m.IsController
	}
	for _, t := range p.tasks {
		wave := &p.waves[restWave]
		if t.isRelease {
			wave = &p.waves[releaseWave]
		} else if t.ref.Kind == cloud.Instance && controllers[t.modelUUID] {
			wave = &p.waves[controllerWave]
		}
		wave.tasks = append(wave.tasks, t)
		t.start = wave.start
		t.link(byKey, doc)
	}
	return p
}

// giveResources hands each task its resource, and tells the instances that have
// a volume which stays.
func (p *pass) giveResources(byKey map[plan.Key]*task) {
	for _, view := range p.survey.Input.Views {
		place := view.Place()
		for _, resource := range view.Resources {
			t := byKey[place.Key(resource.Ref())]
			if t != nil {
				t.planned = resource
				t.latest = resource
			}
			goes := t != nil && t.item.Action == plan.Delete
			if resource.Kind != cloud.Volume || goes {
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

func (p *pass) openBatchers() {
	slots := map[plan.Place]chan struct{}{}
	for _, region := range p.options.Regions {
		// The projects of one region share its services, and so its limit.
		place := region.Place
		place.Account = ""
		if p.options.Concurrency > 0 && slots[place] == nil {
			slots[place] = make(chan struct{}, p.options.Concurrency)
		}
		shared := slots[place]
		for _, kind := range cloud.Kinds() {
			tasks := slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool {
				return t.item.Kind != kind || !region.Contains(t.item.Key())
			})
			if len(tasks) == 0 {
				continue
			}
			b := newBatcher(p.changer, region, kind, len(tasks), shared)
			p.batchers = append(p.batchers, b)
			for _, t := range tasks {
				t.batcher = b
			}
		}
	}
}

// run returns when every task has an outcome and Juju has been told.
func (p *pass) run(ctx context.Context, removals []*recordRemoval) {
	serving, stop := context.WithCancel(ctx)
	var servers, workers sync.WaitGroup
	for _, b := range p.batchers {
		servers.Go(func() { b.serveReads(serving) })
		servers.Go(func() { b.serveDeletes(serving) })
	}
	servers.Go(func() { p.narrate(serving) })
	tasksOf := map[string][]*task{}
	for _, t := range p.tasks {
		tasksOf[t.modelUUID] = append(tasksOf[t.modelUUID], t)
	}
	for _, removal := range removals {
		// Juju is told only once the agents are gone, and a ghost's group goes after the ghost.
		for _, t := range tasksOf[removal.model.UUID] {
			jujuWaits := removal.entire && t.ref.Kind == cloud.Instance
			t.awaited = t.awaited || jujuWaits
			t.ghostsRemoved = func(ctx context.Context) bool { return async.Await(ctx, removal.done) && removal.failure == "" }
		}
	}
	for _, t := range p.tasks {
		workers.Go(func() { t.run(ctx) })
	}
	allAgents := watchAgents(ctx, p.tasks)
	for _, removal := range removals {
		concerned := allAgents // cutting a relation between two models runs hooks in both
		if len(removal.model.Offers)+len(removal.model.Consumed) == 0 {
			concerned = p.inRounds(ctx, watchAgents(ctx, tasksOf[removal.model.UUID]), allAgents, len(removals))
		}
		workers.Go(func() { p.runJujuSteps(ctx, removal, concerned) })
	}
	for _, wave := range p.waves {
		close(wave.start)
		for _, t := range wave.tasks {
			<-t.asked
		}
	}
	close(p.allAsked)
	workers.Wait()
	stop()
	servers.Wait()
}

// A round of Juju's steps lasts a second for each modelsPerSecond, so a small run has none.
const (
	modelsPerSecond = 50
	longestRound    = 15 * time.Second
)

// inRounds puts off the end of a model's agents to the next tick, or to the end of all agents. Juju is
// told only after a new read of every model, and a crowd whose instances go one by one would have those run back to back.
func (p *pass) inRounds(ctx context.Context, own, all *agents, models int) *agents {
	round := min(time.Duration(models/modelsPerSecond)*time.Second, longestRound)
	if round == 0 {
		return own
	}
	later := &agents{done: make(chan struct{})}
	go func() {
		defer close(later.done)
		<-own.done
		later.left = own.left
		p.awaitTick(ctx, round, all.done)
	}()
	return later
}

// awaitTick returns at the next whole period since the run started, or sooner at the signal.
func (r *Run) awaitTick(ctx context.Context, period time.Duration, signal <-chan struct{}) {
	patience, cancel := context.WithTimeout(ctx, period-time.Since(r.options.Started)%period)
	defer cancel()
	async.Await(patience, signal)
}

// narrate says now and then what the pass is waiting for.
func (p *pass) narrate(ctx context.Context) {
	said := ""
	for async.Sleep(ctx, time.Second) {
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
			p.options.Emit(Event{Waiting: waiting})
			said = waiting
		}
	}
}
