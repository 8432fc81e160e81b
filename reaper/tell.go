package reaper

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// jujuAttempts is how often a call to a controller is tried.
const jujuAttempts = 3

var jujuVerbs = map[plan.Op]string{
	plan.OpRemoveOffer:    "remove offer",
	plan.OpDestroyModel:   "destroy the model",
	plan.OpRemoveMachine:  "remove manual machine",
	plan.OpRemoveConsumed: "remove consumed offer",
	plan.OpDropRecord:     "drop the model's record",
	plan.OpRemoveGhost:    "remove ghost machine",
}

// recordRemoval follows Juju's side of one model.
type recordRemoval struct {
	controller Controller
	model      plan.RecordedModel
	steps      []plan.Step
	// whole means that the model is to go, rather than some of its machines.
	whole bool

	// told is when Juju accepted the destroy; zero if it has not.
	told    time.Time
	dropped bool
	gone    bool
	// failure says why the record stays. Nothing more is tried once it is set.
	failure string
	// silence is why the controller did not answer the latest poll.
	silence string
}

// newRemovals returns the models of a plan whose Juju side has not begun.
func (r *run) newRemovals(doc *plan.Document) []*recordRemoval {
	var removals []*recordRemoval
	for _, m := range doc.Models {
		watched := r.in.Purpose == plan.Wait && m.Left
		begun := slices.ContainsFunc(r.records, func(other *recordRemoval) bool { return other.model.UUID == m.UUID })
		i := slices.IndexFunc(r.in.Record.Models, func(rm plan.RecordedModel) bool { return rm.UUID == m.UUID && rm.Source == "" })
		if begun || i < 0 || (len(m.Steps) == 0 && !watched) {
			continue
		}
		removals = append(removals, &recordRemoval{controller: r.owners[m.UUID], model: r.in.Record.Models[i],
			steps: slices.Clone(m.Steps), whole: m.Action != plan.Prune})
	}
	return removals
}

func (r *run) hasNewRemovals(doc *plan.Document) bool { return len(r.newRemovals(doc)) > 0 }

func (r *run) beginRecordRemovals(doc *plan.Document) []*recordRemoval {
	removals := r.newRemovals(doc)
	r.records = append(r.records, removals...)
	return removals
}

// tellJuju takes a model's steps once its instances have been told to die, so
// that no hook runs on them, and Juju launches nothing more.
func (p *pass) tellJuju(ctx context.Context, removal *recordRemoval) {
	r := p.r
	if r.in.Purpose == plan.Wait {
		removal.told = time.Now()
		return
	}
	if removal.whole {
		if obstacle := p.obstacleToJuju(ctx, removal.model.UUID); obstacle != "" {
			removal.failure = "Juju is not told to destroy it: " + obstacle
			return
		}
	}
	for i, step := range removal.steps {
		if step.IfStuck {
			continue
		}
		err := r.takeJujuStep(ctx, removal, i)
		switch {
		case err == nil && step.Op == plan.OpDestroyModel:
			removal.told = time.Now()
		case err != nil && step.Op == plan.OpDestroyModel:
			removal.failure = "Juju did not accept the destroy: " + err.Error()
			return
		case err != nil && step.Op == plan.OpRemoveGhost:
			removal.failure = fmt.Sprintf("Juju did not remove machine %s: %v", step.Arg, err)
		}
	}
}

// obstacleToJuju waits for a model's instances and releases, and says what, if
// anything, Juju's teardown would now harm.
func (p *pass) obstacleToJuju(ctx context.Context, uuid string) string {
	for _, t := range p.tasks {
		if t.modelUUID == uuid && (t.ref.Kind == cloud.Instance || t.isRelease) && (!await(ctx, t.asked) || !t.wasAccepted) {
			return t.ref.String() + " is still as it was"
		}
	}
	for _, t := range p.tasks {
		select {
		case <-t.done:
			if t.modelUUID == uuid && t.item.Outcome == plan.Kept && !t.isRelease {
				return t.ref.String() + " is kept"
			}
		default:
		}
	}
	if time.Since(p.r.seen) >= staleAfter {
		if obstacle := p.recheckForJuju(ctx, uuid); obstacle != "" {
			return obstacle
		}
	}
	return p.earlierObstacles[uuid]
}

// recheckForJuju reads a model's resources again when the plan has grown stale,
// as a task does before its own delete.
func (p *pass) recheckForJuju(ctx context.Context, uuid string) string {
	for _, l := range p.lanes {
		planned := map[string]cloud.Resource{}
		for _, t := range p.tasks {
			if t.lane == l && t.modelUUID == uuid && !t.isRelease && l.kind != cloud.Instance {
				planned[t.ref.ID] = t.planned
			}
		}
		if len(planned) == 0 {
			continue
		}
		var found map[string]cloud.Resource
		if err := cloud.Retry(ctx, stepAttempts, func() (err error) {
			found, err = l.region.Observe(ctx, l.kind, slices.Sorted(maps.Keys(planned)))
			return err
		}); err != nil {
			return fmt.Sprintf("its %ss could not be read again: %v", l.kind, err)
		}
		for id, latest := range found {
			if reason, detail := p.r.in.Policy.Recheck(planned[id], latest, time.Now()); reason != "" && latest.State != cloud.Deleting {
				return latest.Ref().String() + " is kept: " + detail
			}
		}
	}
	return ""
}

// obstaclesOutside returns, by model, what earlier passes left that Juju's teardown would harm.
func (g *ledger) obstaclesOutside(work []*line) map[string]string {
	inWork := make(map[*line]bool, len(work))
	for _, l := range work {
		inWork[l] = true
	}
	obstacles := map[string]string{}
	for _, l := range g.lines {
		if item := &l.item; !inWork[l] && l.final && item.Left &&
			(item.Kind == cloud.Instance || item.Action == plan.Keep) {
			obstacles[item.ModelUUID] = item.Ref().String() + " is still as it was"
		}
	}
	return obstacles
}

func (r *run) takeJujuStep(ctx context.Context, removal *recordRemoval, i int) error {
	step := &removal.steps[i]
	r.changed.Store(true)
	err := r.callJuju(ctx, removal, *step)
	for attempt := 2; err != nil && attempt <= jujuAttempts && sleep(ctx, cloud.Backoff(attempt, nil)); attempt++ {
		err = r.callJuju(ctx, removal, *step)
	}
	if err != nil {
		step.Error = err.Error()
		return err
	}
	step.Done, removal.dropped = true, removal.dropped || step.Op == plan.OpDropRecord
	r.emit(Event{Note: strings.TrimSpace(fmt.Sprintf("%s: told Juju to %s %s", removal.model.Name, jujuVerbs[step.Op], step.Arg))})
	return nil
}

func (r *run) callJuju(ctx context.Context, removal *recordRemoval, step plan.Step) error {
	c, model, releaseStorage := removal.controller, removal.model, r.in.Policy.KeepStorage
	switch step.Op {
	case plan.OpRemoveOffer:
		return c.RemoveOffer(ctx, model, model.Offers[slices.IndexFunc(model.Offers, func(o plan.Offer) bool { return o.Name == step.Arg })])
	case plan.OpDestroyModel:
		return c.DestroyModel(ctx, model, releaseStorage)
	case plan.OpRemoveMachine, plan.OpRemoveGhost:
		return c.RemoveMachine(ctx, model, step.Arg)
	case plan.OpRemoveConsumed:
		return c.RemoveConsumed(ctx, model, step.Arg)
	case plan.OpDropRecord:
		return c.DropModel(ctx, model, releaseStorage)
	}
	return fmt.Errorf("%s is not a call to Juju", step.Op)
}

// noteWithheld keeps the report's word on untold models in step with the latest look.
func (r *run) noteWithheld(doc *plan.Document) {
	r.report.Models = slices.Clone(r.report.Models)
	for _, latest := range doc.Models {
		i := slices.IndexFunc(r.report.Models, func(m plan.Model) bool { return m.UUID == latest.UUID })
		if i >= 0 && r.report.Models[i].Left && r.in.Purpose == plan.Kill && len(latest.Steps) == 0 {
			r.report.Models[i].Left, r.report.Models[i].Detail = latest.Left, latest.Detail
		}
	}
}

// reportTo writes how it went into the model's entry.
func (removal *recordRemoval) reportTo(report *plan.Document, waited bool) {
	m := &report.Models[slices.IndexFunc(report.Models, func(m plan.Model) bool { return m.UUID == removal.model.UUID })]
	if m.Left {
		m.Detail = ""
	}
	m.Steps, m.Left = removal.steps, false
	switch {
	case removal.gone:
		m.Outcome = plan.Gone
	case removal.failure != "":
		m.Outcome, m.Left, m.Detail = plan.Blocked, true, removal.failure
	case !removal.whole:
	case waited:
		m.Outcome, m.Left, m.Detail = plan.Timeout, true, cmp.Or(removal.silence, "Juju still lists it")
	default:
		m.Outcome = plan.Accepted
	}
}
