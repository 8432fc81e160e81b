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
	var removals []*recordRemoval
	for _, m := range doc.Models {
		watched := r.survey.Input.Purpose == plan.Wait && m.Left
		if len(m.Steps) == 0 && !watched {
			continue
		}
		if i := r.removalOf(m.UUID); i >= 0 && !r.records[i].mayBeRetried(work) {
			continue
		}
		if model, listed := r.survey.Input.Record.Listed(m.UUID); listed {
			removals = append(removals, &recordRemoval{controller: r.survey.Controllers[model.ControllerUUID], model: model,
				steps: slices.Clone(m.Steps), entire: m.Action != plan.Prune, done: make(chan struct{})})
		}
	}
	return removals
}

// removalOf returns the index of a model in r.records, or -1.
func (r *Run) removalOf(uuid string) int {
	return slices.IndexFunc(r.records, func(removal *recordRemoval) bool { return removal.model.UUID == uuid })
}

// mayBeRetried reports whether the gate's no may pass: a failed read may work, or the work may clear what was in the way.
func (removal *recordRemoval) mayBeRetried(work []*result) bool {
	if !removal.withheld {
		return false
	}
	if removal.unread && removal.tries < maxTries {
		return true
	}
	return slices.ContainsFunc(work, func(res *result) bool { return res.item.ModelUUID == removal.model.UUID })
}

func (r *Run) beginRemovals(removals []*recordRemoval) {
	for _, removal := range removals {
		if i := r.removalOf(removal.model.UUID); i >= 0 {
			removal.tries = r.records[i].tries + 1
			r.records[i] = removal
		} else {
			r.records = append(r.records, removal)
		}
	}
}

// runJujuSteps takes a model's steps once its instances, or its objects in a cluster, are gone, so that no agent is left to run a hook.
func (r *Run) runJujuSteps(ctx context.Context, removal *recordRemoval, tasks []*task) {
	defer close(removal.done)
	if r.survey.Input.Purpose == plan.Wait {
		removal.told = time.Now()
		return
	}
	// Cutting a relation between two models runs hooks in both.
	related := len(removal.model.Offers)+len(removal.model.Consumed) > 0
	for _, t := range tasks {
		concerned := t.modelUUID == removal.model.UUID || related
		comesFirst := t.ref.Kind == cloud.Instance || t.isRelease || rules.TraitsOf(t.batcher.region.Place.Cloud).Pods
		mustWait := removal.entire && concerned && comesFirst
		if mustWait && !async.Await(ctx, t.done) {
			removal.failure = "Juju is not told to destroy it: " + t.ref.String() + " is not gone"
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
		if failed && async.Sleep(ctx, cloud.Backoff(attempt+1, nil)) {
			readAfter = justNow()
			r.changer.facts.reread(recordSource, r.changer.facts.readRecord(ctx))
		}
		var record plan.Record
		r.changer.facts.with(func(g *gate.Gate) { record = g.Record() })
		latest, listed := record.Listed(removal.model.UUID)
		removal.gone = removal.entire && removal.isForgottenIn(record)
		shown := listed && shows(latest, *step, removal.model)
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

// isForgottenIn reports whether the model's controller no longer has it, as far as this account can tell.
func (removal *recordRemoval) isForgottenIn(record plan.Record) bool {
	uuid := removal.model.UUID
	if _, listed := record.Listed(uuid); listed || slices.Contains(record.Moved, uuid) || slices.Contains(record.Hidden, uuid) {
		return false
	}
	return slices.Contains(record.Departed, uuid) || slices.ContainsFunc(record.Controllers, func(c plan.Controller) bool {
		return c.UUID == removal.model.ControllerUUID && c.Answered && !c.Complete
	})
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
func (removal *recordRemoval) reportTo(report *plan.Document, waited bool) {
	m := &report.Models[slices.IndexFunc(report.Models, func(m plan.Model) bool { return m.UUID == removal.model.UUID })]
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
		report.Warnings = append(slices.Clone(report.Warnings), fmt.Sprintf("model %s may remain on its controller, dying: %s ends it", m.Name, m.Next))
	}
}
