package execute

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

const (
	// teardownPatience is how long Juju's own teardown gets before its record is dropped.
	teardownPatience = 10 * time.Second
	// launchGrace is how long after the destroy a launch in flight may still land.
	launchGrace = 20 * time.Second
	recordPoll  = time.Second
)

func (removal *recordRemoval) mustGo() bool { return removal.entire && !removal.gone }

func (removal *recordRemoval) stillListed() bool {
	underway := !removal.told.IsZero() && removal.failure == ""
	return underway && removal.mustGo()
}

// PollRecords asks which of the models that Juju was told of are gone, and
// reports whether any is not.
func (r *Run) PollRecords(ctx context.Context) bool {
	var controllers []Controller
	for _, removal := range r.records {
		if removal.mustGo() && !slices.Contains(controllers, removal.controller) {
			controllers = append(controllers, removal.controller)
		}
	}
	for _, l := range List(ctx, controllers) {
		if ctx.Err() == nil {
			noteListing(ctx, l, list.Filter(r.records, func(removal *recordRemoval) bool { return removal.mustGo() && removal.controller == l.Source }))
		}
	}
	return slices.ContainsFunc(r.records, (*recordRemoval).stillListed)
}

// noteListing takes in what a controller's list says of its models that must go.
func noteListing(ctx context.Context, l Listing, removals []*recordRemoval) {
	listed := plan.Record{Models: l.Models}.Listed()
	var untold []*recordRemoval
	for _, removal := range removals {
		if !l.Answered {
			removal.silence = "controller " + l.Name + ": " + l.Detail
			continue
		}
		_, isListed := listed[removal.model.UUID]
		if !isListed && removal.told.IsZero() {
			untold = append(untold, removal)
			continue
		}
		removal.silence = ""
		removal.gone = !isListed
	}
	// A model that leaves the list before Juju was told to destroy it may have been migrated.
	moved, errs := l.Trace(ctx, list.Map(untold, func(removal *recordRemoval) string { return removal.model.UUID }))
	for i, removal := range untold {
		// An account that does not see every model cannot be expected to know.
		cannotKnow := !l.Complete && errors.Is(errs[i], errors.ErrUnsupported)
		removal.gone = cannotKnow || (errs[i] == nil && !moved[i])
	}
}

// AwaitRecords waits for Juju to let go. It drops a record that stays over
// a clean cloud, and gives up on one that stays over leftovers: that record is
// the last thing that knows of them.
func (r *Run) AwaitRecords(ctx context.Context, doc *plan.Document, lookFailed bool) {
	r.UsePlan(doc)
	r.options.Emit(Event{Waiting: "Juju to forget the model"})
	unclean := r.results.unclean()
	began := time.Now()
	for async.Sleep(ctx, r.recordPause(began)) && r.PollRecords(ctx) {
		for _, removal := range r.records {
			drop := slices.IndexFunc(removal.steps, func(step plan.Step) bool { return step.Op == plan.OpDropRecord })
			droppable := drop >= 0 && !removal.dropped && removal.stillListed()
			due := removal.told.Add(r.patienceWith(removal))
			if !droppable || time.Now().Before(due) {
				continue
			}
			if r.survey.Seen.Before(due) {
				return // a look must first show that the cloud is still clean
			}
			if lookFailed || unclean[removal.model.UUID] {
				removal.failure = "Juju is still destroying it, and its record is not dropped while the cloud is not clean"
				continue
			}
			if err := r.takeJujuStep(ctx, removal, drop, r.survey.Seen); err != nil && ctx.Err() == nil {
				removal.failure = "Juju did not drop its record: " + removal.steps[drop].Error
			}
		}
	}
}

// recordPause is short while a few empty models are likely to go at any moment.
func (r *Run) recordPause(began time.Time) time.Duration {
	if len(r.records) <= briskFor && time.Since(began) < briskSpell {
		return firstPoll
	}
	return recordPoll
}

func (r *Run) patienceWith(removal *recordRemoval) time.Duration {
	if r.mayStillLaunch(removal.model) {
		return launchGrace
	}
	return teardownPatience
}

// AwaitsLaunch reports whether a pending machine's instance may yet appear. Juju
// stops launching when it is told to, or when its controller is deleted.
func (r *Run) AwaitsLaunch(planned []plan.Model) bool {
	goes := map[string]bool{}
	for _, m := range planned {
		goes[m.UUID] = m.Action == plan.Delete && !m.Left
	}
	return slices.ContainsFunc(r.survey.Input.Record.Models, func(model plan.RecordedModel) bool {
		stopped := time.Time{}
		if removal := r.removalOf[model.UUID]; removal != nil {
			stopped = removal.told
		} else if goes[model.UUID] {
			stopped = r.firstPassEnded
		}
		justStopped := !stopped.IsZero() && r.survey.Seen.Sub(stopped) < launchGrace
		return model.Source == "" && justStopped && r.mayStillLaunch(model)
	})
}

// mayStillLaunch reports whether the record has a pending machine whose instance
// has not turned up since the plan. One that was there already may be retried.
func (r *Run) mayStillLaunch(model plan.RecordedModel) bool {
	return slices.ContainsFunc(model.Machines, func(machine plan.Machine) bool {
		pending := machine.Type == plan.PendingMachine && machine.Agent == "pending"
		return pending && !slices.ContainsFunc(r.results.late, func(res *result) bool {
			ofMachine := res.item.ModelUUID == model.UUID && strings.HasSuffix(res.item.Name, "-"+machine.ID)
			return res.item.Kind == cloud.Instance && ofMachine
		})
	})
}

// awaitGhosts waits for the machines that Juju has agreed to remove to leave its record.
func (r *Run) awaitGhosts(ctx context.Context, removal *recordRemoval) {
	isGhost := func(machine plan.Machine) bool {
		return slices.ContainsFunc(removal.steps, func(step plan.Step) bool { return step.Done && step.Arg == machine.ID })
	}
	for slices.ContainsFunc(removal.model.Machines, isGhost) {
		latest := removal.controller.Describe(ctx, removal.model)
		if latest.HasMachines && !slices.ContainsFunc(latest.Machines, isGhost) {
			return
		}
		if !async.Sleep(ctx, recordPoll) {
			removal.failure = async.CutShort(ctx, "its ghosts had left Juju's record")
			return
		}
	}
}
