package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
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
	// entire means that the model is to go, rather than some of its machines.
	entire bool

	// told is when Juju accepted the destroy; zero if it has not.
	told    time.Time
	dropped bool
	gone    bool
	// failure says why the record stays. Nothing more is tried once it is set.
	failure string
	// withheld means that the gate said no before Juju was told, and unread that a read failed.
	withheld, unread bool
	tries            int
	// done is closed when the steps that wait for nothing else are over.
	done chan struct{}
	// silence is why the controller did not answer the latest poll.
	silence string
}

// newRemovals returns the models of a plan whose Juju side has not begun, or may be tried again.
func (r *Run) newRemovals(doc *plan.Document, work []*result) []*recordRemoval {
	listed := r.survey.Input.Record.Listed()
	hasWork := map[string]bool{}
	for _, res := range work {
		hasWork[res.item.ModelUUID] = true
	}
	var removals []*recordRemoval
	for _, m := range doc.Models {
		watched := r.survey.Input.Purpose == plan.Wait && m.Left
		if len(m.Steps) == 0 && !watched {
			continue
		}
		if earlier := r.removalOf[m.UUID]; earlier != nil && !earlier.mayBeRetried(hasWork[m.UUID]) {
			continue
		}
		if model, isListed := listed[m.UUID]; isListed {
			removals = append(removals, &recordRemoval{controller: r.survey.Controllers[model.ControllerUUID], model: model,
				steps: slices.Clone(m.Steps), entire: m.Action != plan.Prune, done: make(chan struct{})})
		}
	}
	return removals
}

// mayBeRetried reports whether the gate's no may pass: a failed read may work, or the work may clear what was in the way.
func (removal *recordRemoval) mayBeRetried(hasWork bool) bool {
	mayReadAgain := removal.unread && removal.tries < maxTries
	return removal.withheld && (mayReadAgain || hasWork)
}

func (r *Run) beginRemovals(removals []*recordRemoval) {
	for _, removal := range removals {
		if earlier := r.removalOf[removal.model.UUID]; earlier != nil {
			removal.tries = earlier.tries + 1
		} else {
			r.records = append(r.records, removal)
		}
		r.removalOf[removal.model.UUID] = removal
	}
	for i, removal := range r.records {
		r.records[i] = r.removalOf[removal.model.UUID]
	}
}

// agents is the end of some instances, releases or objects in a cluster, for which any number of models may wait.
type agents struct {
	// done is closed when their tasks are over, or when time has run out for the one that is left.
	done chan struct{}
	left *task
}

func watchAgents(ctx context.Context, tasks []*task) *agents {
	a := &agents{done: make(chan struct{})}
	go func() {
		defer close(a.done)
		a.left = list.First(tasks, func(t *task) bool {
			comesFirst := t.ref.Kind == cloud.Instance || t.isRelease || rules.TraitsOf(t.batcher.region.Place.Cloud).Pods
			return comesFirst && !async.Await(ctx, t.done)
		})
	}()
	return a
}

// runJujuSteps takes a model's steps once its instances, or its objects in a cluster, are gone, so that no agent is left to run a hook.
func (r *Run) runJujuSteps(ctx context.Context, removal *recordRemoval, concerned *agents) {
	defer close(removal.done)
	if r.survey.Input.Purpose == plan.Wait {
		removal.told = time.Now()
		return
	}
	if removal.entire {
		<-concerned.done
		if concerned.left != nil {
			removal.failure = "Juju is not told to destroy it: " + concerned.left.ref.String() + " is not gone"
			return
		}
	}
	readAfter := justNow()
	for i, step := range removal.steps {
		if step.IfStuck || removal.gone {
			continue
		}
		destroys := step.Op == plan.OpDestroyModel || (step.Op == plan.OpDropRecord && removal.told.IsZero())
		err := r.takeJujuStep(ctx, removal, i, readAfter)
		if err == nil {
			if destroys {
				removal.told = time.Now()
				r.changer.facts.with(func(g *gate.Gate) { g.NoteTold(removal.model.UUID) })
			}
			continue
		}
		// One ghost's trouble is no reason to leave the others.
		if step.Op == plan.OpRemoveGhost {
			removal.failure = fmt.Sprintf("Juju did not remove machine %s: %v", step.Arg, err)
			continue
		}
		if no, denied := errors.AsType[Denial](err); denied && removal.told.IsZero() {
			removal.failure = "Juju is not told to destroy it: " + err.Error()
			removal.withheld = true
			removal.unread = no.Unread != 0
			return
		}
		// Any other step only eases the destroy, which may work without it.
		if destroys {
			removal.failure = "Juju did not accept the destroy: " + err.Error()
			return
		}
	}
	pruned := !removal.entire && removal.failure == ""
	if pruned && r.options.Wait {
		r.awaitGhosts(ctx, removal)
	}
}

// takeJujuStep looks again after a call that fails, since it may have worked all the same.
func (r *Run) takeJujuStep(ctx context.Context, removal *recordRemoval, i int, readAfter time.Time) error {
	step := &removal.steps[i]
	for attempt := 1; ; attempt++ {
		err := r.changer.callJuju(ctx, removal.controller, removal.model, *step, readAfter)
		_, denied := errors.AsType[Denial](err)
		failed := err != nil && !denied
		// Calls whose facts expire in a queue do so together, and need no pause.
		if failed && (isExpired(err) || async.Sleep(ctx, cloud.Backoff(attempt+1, nil))) {
			readAfter = justNow()
			r.changer.facts.awaitRecord(ctx, readAfter)
		}
		forgotten, shown := r.changer.facts.showOf(removal.model, *step)
		removal.gone = removal.entire && forgotten
		workedAnyway := failed && (removal.gone || shown)
		if err == nil || workedAnyway {
			step.Done = true
			removal.dropped = removal.dropped || step.Op == plan.OpDropRecord
			r.options.Emit(Event{Note: strings.TrimSpace(fmt.Sprintf("%s: told Juju to %s %s", removal.model.Name, jujuVerbs[step.Op], step.Arg))})
			return nil
		}
		// The gate says no to a step that someone else has taken.
		ghostGone := step.Op == plan.OpRemoveGhost && shown
		if removal.gone || ghostGone {
			return nil
		}
		outOfAttempts := attempt >= jujuAttempts && !isExpired(err)
		if denied || outOfAttempts || ctx.Err() != nil {
			step.Error = err.Error()
			return err
		}
	}
}

// showOf tells what the latest record says of a model: whether its controller no longer
// has it, as far as this account can tell, and whether it is as a step would have left it.
func (f *facts) showOf(planned plan.RecordedModel, step plan.Step) (forgotten, shown bool) {
	var d *rules.Decision
	f.decide(func(g *gate.Gate) { d = g.Decision(f.reader.CloudTime()) })
	m := cmp.Or(d.Model(planned.UUID), &rules.Model{})
	if m.Listed {
		return false, shows(*m.Record, step, planned)
	}
	if m.Moved || m.Hidden {
		return false, false
	}
	return m.Departed || slices.ContainsFunc(d.Record.Controllers, func(c plan.Controller) bool {
		return c.UUID == planned.ControllerUUID && c.Answered && !c.Complete
	}), false
}

// shows reports whether a model is as a step would have left the planned one.
func shows(m plan.RecordedModel, step plan.Step, planned plan.RecordedModel) bool {
	switch step.Op {
	case plan.OpDestroyModel:
		dying := m.Life == "dying" || m.Life == "dead"
		return dying && planned.Life == "alive"
	case plan.OpRemoveOffer:
		return m.HasGuards && !slices.ContainsFunc(m.Offers, func(offer plan.Offer) bool { return offer.Name == step.Arg })
	case plan.OpRemoveConsumed:
		return m.HasMachines && !slices.Contains(m.Consumed, step.Arg)
	case plan.OpRemoveMachine, plan.OpRemoveGhost:
		return m.HasMachines && !slices.ContainsFunc(m.Machines, func(machine plan.Machine) bool { return machine.ID == step.Arg && !machine.Dying })
	default:
		return false
	}
}

// reportTo writes how it went into the model's entry.
func (removal *recordRemoval) reportTo(report *plan.Document, m *plan.Model, waited bool) {
	if m.Left {
		m.Detail = ""
	}
	m.Steps = removal.steps
	m.Left = false
	leave := func(outcome plan.Outcome, detail string) {
		m.Outcome = outcome
		m.Left = true
		m.Detail = detail
	}
	if removal.gone {
		m.Outcome = plan.Gone
		return
	}
	if removal.failure != "" {
		leave(plan.Blocked, removal.failure)
		return
	}
	if !removal.entire {
		return
	}
	if waited {
		leave(plan.Timeout, cmp.Or(removal.silence, "Juju still lists it"))
		return
	}
	m.Outcome = plan.Accepted
	// A destroy that follows the removal of an offer, or an earlier destroy, can stall for good.
	hadOffer := slices.ContainsFunc(m.Steps, func(step plan.Step) bool { return step.Op == plan.OpRemoveOffer })
	if removal.model.Life == "alive" && !hadOffer {
		return
	}
	m.Next = "reaper " + cloud.Command("kill", m.UUID, "--wait")
	if m.Target != "" {
		m.Next += " " + cloud.Command("--target", m.Target)
	}
	if !removal.dropped {
		report.Warnings = append(report.Warnings, fmt.Sprintf("model %s may remain on its controller, dying: %s ends it", m.Name, m.Next))
	}
}
