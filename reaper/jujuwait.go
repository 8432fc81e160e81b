package reaper

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	// teardownPatience is how long Juju's own teardown gets before its record is dropped.
	teardownPatience = 10 * time.Second
	// launchGrace is how long after the destroy a launch in flight may still land.
	launchGrace = 20 * time.Second
	recordPoll  = time.Second
)

func (removal *recordRemoval) stillListed() bool {
	return removal.whole && !removal.told.IsZero() && !removal.gone && removal.failure == ""
}

// pollRecords asks which of the models that Juju was told of are gone, and
// reports whether any is not.
func (j *jujuSide) pollRecords(ctx context.Context) bool {
	var controllers []Controller
	for _, removal := range j.records {
		if removal.whole && !removal.gone {
			controllers = appendNew(controllers, removal.controller)
		}
	}
	for _, l := range list(ctx, controllers) {
		for _, removal := range j.records {
			switch {
			case !removal.whole || removal.gone || removal.controller != l.source || ctx.Err() != nil:
			case !l.Answered:
				removal.silence = "controller " + l.Name + ": " + l.Detail
			case slices.ContainsFunc(l.models, func(m plan.RecordedModel) bool { return m.UUID == removal.model.UUID }):
				removal.silence = ""
			case removal.told.IsZero():
				moved, err := l.hasMoved(ctx, removal.model.UUID)
				removal.gone = !moved && err == nil
			default:
				removal.silence, removal.gone = "", true
			}
		}
	}
	return slices.ContainsFunc(j.records, (*recordRemoval).stillListed)
}

// awaitRecords waits for Juju to let go. It drops a record that stays over
// a clean cloud, and gives up on one that stays over leftovers: that record is
// the last thing that knows of them.
func (j *jujuSide) awaitRecords(ctx context.Context, doc *plan.Document) {
	j.changer.facts = newFacts(j.targetSet, doc, j.results.items())
	j.emit(Event{Waiting: "Juju to forget the model"})
	for sleep(ctx, recordPoll) && j.pollRecords(ctx) {
		for _, removal := range j.records {
			drop := slices.IndexFunc(removal.steps, func(step plan.Step) bool { return step.Op == plan.OpDropRecord })
			if drop < 0 || !removal.stillListed() || removal.dropped || time.Since(removal.told) < j.patienceWith(removal) {
				continue
			}
			switch {
			case j.seen.Before(removal.told.Add(j.patienceWith(removal))):
				return // a look must first show that the cloud is still clean
			case len(doc.Errors) > 0 || !j.results.clean(removal.model.UUID):
				removal.failure = "Juju is still destroying it, and its record is not dropped while the cloud is not clean"
			case j.takeJujuStep(ctx, removal, drop, j.seen) != nil && ctx.Err() == nil:
				removal.failure = "Juju did not drop its record: " + removal.steps[drop].Error
			}
		}
	}
}

func (j *jujuSide) patienceWith(removal *recordRemoval) time.Duration {
	if j.mayStillLaunch(removal.model) {
		return launchGrace
	}
	return teardownPatience
}

// awaitsLaunch reports whether a pending machine's instance may yet appear. Juju
// stops launching when it is told to, or when its controller is deleted.
func (j *jujuSide) awaitsLaunch(planned []plan.Model, firstPassEnded time.Time) bool {
	return slices.ContainsFunc(j.in.Record.Models, func(model plan.RecordedModel) bool {
		stopped := time.Time{}
		if i := slices.IndexFunc(j.records, func(removal *recordRemoval) bool { return removal.model.UUID == model.UUID }); i >= 0 {
			stopped = j.records[i].told
		} else if slices.ContainsFunc(planned, func(m plan.Model) bool { return m.UUID == model.UUID && m.Action == plan.Delete && !m.Left }) {
			stopped = firstPassEnded
		}
		return model.Source == "" && !stopped.IsZero() && j.seen.Sub(stopped) < launchGrace && j.mayStillLaunch(model)
	})
}

// mayStillLaunch reports whether the record has a pending machine whose instance
// has not turned up since the plan. One that was there already may be retried.
func (j *jujuSide) mayStillLaunch(model plan.RecordedModel) bool {
	return slices.ContainsFunc(model.Machines, func(machine plan.Machine) bool {
		return machine.Type == plan.PendingMachine && machine.Agent == "pending" &&
			!slices.ContainsFunc(j.results.all, func(l *result) bool {
				return l.item.Kind == cloud.Instance && l.item.ModelUUID == model.UUID &&
					l.late && strings.HasSuffix(l.item.Name, "-"+machine.ID)
			})
	})
}

// awaitGhosts waits for the machines that Juju has agreed to remove to leave its record.
func (j *jujuSide) awaitGhosts(ctx context.Context, removal *recordRemoval) {
	isGhost := func(machine plan.Machine) bool {
		return slices.ContainsFunc(removal.steps, func(step plan.Step) bool { return step.Done && step.Arg == machine.ID })
	}
	for slices.ContainsFunc(removal.model.Machines, isGhost) {
		latest := removal.controller.Describe(ctx, removal.model)
		if latest.HasMachines && !slices.ContainsFunc(latest.Machines, isGhost) {
			return
		}
		if !sleep(ctx, recordPoll) {
			removal.failure = cutShort(ctx, "its ghosts had left Juju's record")
			return
		}
	}
}
