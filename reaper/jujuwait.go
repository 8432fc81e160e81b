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
func (r *run) pollRecords(ctx context.Context) bool {
	var controllers []Controller
	for _, removal := range r.records {
		if removal.whole && !removal.gone {
			controllers = appendNew(controllers, removal.controller)
		}
	}
	for _, l := range list(ctx, controllers) {
		for _, removal := range r.records {
			switch {
			case !removal.whole || removal.gone || removal.controller != l.source || ctx.Err() != nil:
			case !l.Answered:
				removal.silence = "controller " + l.Name + ": " + l.Detail
			default:
				removal.silence = ""
				removal.gone = !slices.ContainsFunc(l.models, func(m plan.RecordedModel) bool { return m.UUID == removal.model.UUID })
			}
		}
	}
	return slices.ContainsFunc(r.records, (*recordRemoval).stillListed)
}

// awaitRecords waits for Juju to let go. It drops a record that stays over
// a clean cloud, and gives up on one that stays over leftovers: that record is
// the last thing that knows of them.
func (r *run) awaitRecords(ctx context.Context, doc *plan.Document) {
	c := newChanger(r, doc)
	r.emit(Event{Waiting: "Juju to forget the model"})
	for sleep(ctx, recordPoll) && r.pollRecords(ctx) {
		for _, removal := range r.records {
			drop := slices.IndexFunc(removal.steps, func(step plan.Step) bool { return step.Op == plan.OpDropRecord })
			if drop < 0 || !removal.stillListed() || removal.dropped || time.Since(removal.told) < r.patienceWith(removal) {
				continue
			}
			switch {
			case r.seen.Before(removal.told.Add(r.patienceWith(removal))):
				return // a look must first show that the cloud is still clean
			case len(doc.Errors) > 0 || !r.results.clean(removal.model.UUID):
				removal.failure = "Juju is still destroying it, and its record is not dropped while the cloud is not clean"
			case r.takeJujuStep(ctx, c, removal, drop, r.seen) != nil && ctx.Err() == nil:
				removal.failure = "Juju did not drop its record: " + removal.steps[drop].Error
			}
		}
	}
}

func (r *run) patienceWith(removal *recordRemoval) time.Duration {
	if r.mayStillLaunch(removal.model) {
		return launchGrace
	}
	return teardownPatience
}

// awaitsLaunch reports whether a pending machine's instance may yet appear. Juju
// stops launching when it is told to, or when its controller is deleted.
func (r *run) awaitsLaunch() bool {
	return slices.ContainsFunc(r.in.Record.Models, func(model plan.RecordedModel) bool {
		stopped := time.Time{}
		if i := slices.IndexFunc(r.records, func(removal *recordRemoval) bool { return removal.model.UUID == model.UUID }); i >= 0 {
			stopped = r.records[i].told
		} else if slices.ContainsFunc(r.report.Models, func(m plan.Model) bool { return m.UUID == model.UUID && m.Action == plan.Delete && !m.Left }) {
			stopped = r.firstPassEnded
		}
		return model.Source == "" && !stopped.IsZero() && r.seen.Sub(stopped) < launchGrace && r.mayStillLaunch(model)
	})
}

// mayStillLaunch reports whether the record has a pending machine whose instance
// has not turned up since the plan. One that was there already may be retried.
func (r *run) mayStillLaunch(model plan.RecordedModel) bool {
	return slices.ContainsFunc(model.Machines, func(machine plan.Machine) bool {
		return machine.Type == plan.PendingMachine && machine.Agent == "pending" &&
			!slices.ContainsFunc(r.results.all, func(l *result) bool {
				return l.item.Kind == cloud.Instance && l.item.ModelUUID == model.UUID &&
					l.late && strings.HasSuffix(l.item.Name, "-"+machine.ID)
			})
	})
}
