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
	// whole means that the model is to go, rather than some of its machines.
	whole bool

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

// newRemovals returns the models of a plan whose Juju side has not begun, or was
// held back by something that the given work may clear.
func (r *Run) newRemovals(doc *plan.Document, work []*result) []*recordRemoval {
	var removals []*recordRemoval
	for _, m := range doc.Models {
		watched := r.survey.Input.Purpose == plan.Wait && m.Left
		begun := slices.ContainsFunc(r.records, func(other *recordRemoval) bool {
			mayPass := (other.unread && other.tries < maxTries) || slices.ContainsFunc(work, func(l *result) bool { return l.item.ModelUUID == m.UUID })
			return other.model.UUID == m.UUID && (!other.withheld || !mayPass)
		})
		if model, listed := r.survey.ListedModel(m.UUID); listed && !begun && (len(m.Steps) > 0 || watched) {
			removals = append(removals, &recordRemoval{controller: r.survey.Controllers[model.ControllerUUID], model: model,
				steps: slices.Clone(m.Steps), whole: m.Action != plan.Prune, done: make(chan struct{})})
		}
	}
	return removals
}

func (r *Run) beginRemovals(removals []*recordRemoval) {
	for _, removal := range removals {
		if i := slices.IndexFunc(r.records, func(other *recordRemoval) bool { return other.model.UUID == removal.model.UUID }); i >= 0 {
			removal.tries, r.records[i] = r.records[i].tries+1, removal
		} else {
			r.records = append(r.records, removal)
		}
	}
}

// runJujuSteps takes a model's steps once its instances are gone, so that no agent is left to run a hook.
func (r *Run) runJujuSteps(ctx context.Context, removal *recordRemoval, tasks []*task) {
	defer close(removal.done)
	if r.survey.Input.Purpose == plan.Wait {
		removal.told = time.Now()
		return
	}
	// Cutting a relation between two models runs hooks in both.
	related := len(removal.model.Offers)+len(removal.model.Consumed) > 0
	for _, t := range tasks {
		if removal.whole && (t.modelUUID == removal.model.UUID || related) && (t.ref.Kind == cloud.Instance || t.isRelease) && !async.Await(ctx, t.done) {
			removal.failure = "Juju is not told to destroy it: " + t.ref.String() + " is not gone"
			return
		}
	}
	readAfter := justNow()
	for i, step := range removal.steps {
		if step.IfStuck || removal.gone {
			continue
		}
		err := r.takeJujuStep(ctx, removal, i, readAfter)
		no, denied := errors.AsType[Denial](err)
		switch {
		case err == nil && step.Op == plan.OpDestroyModel:
			removal.told = time.Now()
		case err == nil:
		case step.Op == plan.OpRemoveGhost:
			removal.failure = fmt.Sprintf("Juju did not remove machine %s: %v", step.Arg, err)
		case denied && removal.told.IsZero():
			removal.failure, removal.withheld = "Juju is not told to destroy it: "+err.Error(), true
			removal.unread = no.Unread
			return
		case step.Op == plan.OpDestroyModel:
			removal.failure = "Juju did not accept the destroy: " + err.Error()
			return
		}
	}
	if !removal.whole && r.options.Wait && removal.failure == "" {
		r.awaitGhosts(ctx, removal)
	}
}

// takeJujuStep looks again after a call that fails, since it may have worked all the same.
func (r *Run) takeJujuStep(ctx context.Context, removal *recordRemoval, i int, readAfter time.Time) error {
	step := &removal.steps[i]
	for attempt := 1; ; attempt++ {
		err := r.changer.callJuju(ctx, removal.controller, removal.model, *step, readAfter)
		_, denied := errors.AsType[Denial](err)
		if err != nil && !denied && async.Sleep(ctx, cloud.Backoff(attempt+1, nil)) {
			readAfter = justNow()
			r.changer.facts.rereadRecord(ctx, removal.model.UUID)
		}
		latest := r.LatestRecord(removal.model.UUID)
		removal.gone = removal.whole && latest.Failure == "" && !latest.Listed
		switch {
		case err == nil || (!denied && (removal.gone || latest.shows(*step, removal.model))):
			step.Done, removal.dropped = true, removal.dropped || step.Op == plan.OpDropRecord
			r.options.Emit(Event{Note: strings.TrimSpace(fmt.Sprintf("%s: told Juju to %s %s", removal.model.Name, jujuVerbs[step.Op], step.Arg))})
			return nil
		case removal.gone || (step.Op == plan.OpRemoveGhost && latest.shows(*step, removal.model)):
			return nil
		case denied || (attempt >= jujuAttempts && !isExpired(err)) || ctx.Err() != nil:
			step.Error = err.Error()
			return err
		}
	}
}

// shows reports whether the record is as a step would have left the planned one.
func (latest ModelRecord) shows(step plan.Step, planned plan.RecordedModel) bool {
	m := latest.Model
	switch {
	case latest.Failure != "" || !latest.Listed:
		return false
	case step.Op == plan.OpDestroyModel:
		return (m.Life == "dying" || m.Life == "dead") && planned.Life == "alive"
	case step.Op == plan.OpRemoveOffer:
		return m.HasGuards && !slices.ContainsFunc(m.Offers, func(offer plan.Offer) bool { return offer.Name == step.Arg })
	case step.Op == plan.OpRemoveConsumed:
		return m.HasMachines && !slices.Contains(m.Consumed, step.Arg)
	}
	return step.Op != plan.OpDropRecord && m.HasMachines &&
		!slices.ContainsFunc(m.Machines, func(machine plan.Machine) bool { return machine.ID == step.Arg && !machine.Dying })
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
		// A destroy that follows the removal of an offer, or an earlier destroy, can stall for good.
		if removal.model.Life != "alive" || slices.ContainsFunc(m.Steps, func(step plan.Step) bool { return step.Op == plan.OpRemoveOffer }) {
			m.Next = "reaper " + cloud.Command("kill", m.UUID, "--wait")
			if m.Target != "" {
				m.Next += " " + cloud.Command("--target", m.Target)
			}
			if !removal.dropped {
				report.Warnings = append(slices.Clone(report.Warnings), fmt.Sprintf("model %s may remain on its controller, dying: %s ends it", m.Name, m.Next))
			}
		}
	}
}
