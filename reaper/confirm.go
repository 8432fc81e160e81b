package reaper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	// quietLooks is how many looks, --settle apart, must find nothing to do.
	quietLooks = 2
	// maxPasses bounds the chase of things that something keeps making.
	maxPasses = 5
)

// confirm looks again and again, deleting late arrivals, until enough looks in
// a row show nothing to do and Juju has let go. quiet looks have been had already.
func (r *run) confirm(ctx context.Context, quiet int) error {
	passes, failedLooks := 1, 0
	for quiet < quietLooks {
		if quiet > 0 {
			r.emit(Event{Waiting: "a second look, to be sure that nothing arrives late"})
			sleep(ctx, r.job.Settle)
		}
		// The record comes first: only a look after Juju has stopped launching counts.
		stillListed := r.pollRecords(ctx)
		if quiet == quietLooks-1 || r.followsWorkload() {
			r.forgetGlances()
		}
		r.takeInventory(ctx)
		r.in.Memory.Items = append(r.in.Memory.Items, r.watched...)
		doc := r.plan(ctx)
		if ctx.Err() != nil || r.journalErr != nil {
			return r.journalErr // finish reports what stays unconfirmed
		}
		if len(doc.Errors) == 0 {
			r.in.Kept = slices.DeleteFunc(slices.Clone(doc.Resources), func(item plan.Item) bool { return item.Action != plan.Keep })
		}
		known := r.results.size()
		work := r.results.absorb(doc)
		r.results.noteVanished(r.isGone())
		if quiet == 0 {
			r.lookErrors = nil
		}
		r.lookErrors = appendNew(r.lookErrors, doc.Errors...)
		r.report.Refusals = appendNew(r.report.Refusals, doc.Refusals...)

		arrivals := r.results.size() > known && len(work) > 0 && r.in.Purpose != plan.Wait
		switch {
		case arrivals && passes == maxPasses:
			for _, l := range work {
				l.settle(plan.Failed, fmt.Sprintf("new resources still appear after %d passes: something keeps making them", maxPasses))
			}
			return nil
		case len(work) > 0 || len(r.newRemovals(doc, nil)) > 0:
			if arrivals {
				passes++
			}
			if err := r.execute(ctx, doc, work); err != nil {
				return err
			}
			if !arrivals {
				sleep(ctx, r.job.Settle) // only a lagging listing brings the same thing back
			}
		case r.failedInPassing() && failedLooks < maxFailedLooks:
			failedLooks++
			sleep(ctx, max(r.job.Settle, cloud.Backoff(failedLooks+2, nil)))
		case stillListed:
			r.awaitJuju(ctx, doc)
		case r.awaitsLaunch(r.report.Models, r.firstPassEnded):
			r.emit(Event{Waiting: "a pending machine, whose launch may be in flight"})
			sleep(ctx, max(r.job.Settle, time.Second))
		default:
			r.noteWithheld(doc)
			quiet++
			continue
		}
		quiet = 0
	}
	r.report.Run.Confirmed = len(r.lookErrors) == 0 && len(r.report.Errors) == 0
	return nil
}

// followsWorkload reports whether the run has met something that only a glance would show again.
func (r *run) followsWorkload() bool {
	return slices.ContainsFunc(r.results.all, func(l *result) bool { return l.item.Kind.OfWorkload() })
}

// awaitJuju is awaitRecords, with no regard to what a workload made and this run was not to take.
// Juju's record does not know of those, so to hold on to it would save no proof.
func (r *run) awaitJuju(ctx context.Context, doc *plan.Document) {
	var setAside []*result
	for _, l := range r.results.all {
		if l.item.Left && l.item.Action == plan.Keep && l.item.Evidence.OfWorkload() {
			l.item.Left = false
			setAside = append(setAside, l)
		}
	}
	look, unseen := *doc, r.unseenWorkloads()
	look.Errors = slices.DeleteFunc(slices.Clone(doc.Errors), func(p plan.Problem) bool { return slices.Contains(unseen, p) })
	r.awaitRecords(ctx, &look)
	for _, l := range setAside {
		l.item.Left = true
	}
}

// isGone returns a test of whether the latest look proves a resource gone. For
// an instance, absence from a listing is not enough.
func (r *run) isGone() func(plan.Key) bool {
	present, unread := map[plan.Key]bool{}, map[plan.Key]bool{}
	for _, view := range r.in.Views {
		place := view.Place()
		for _, resource := range view.Resources {
			present[place.Key(resource.Ref())] = true
		}
		for kind := range view.Unread {
			unread[place.Key(cloud.Ref{Kind: kind})] = true
		}
	}
	for _, region := range r.regions {
		if len(region.glance.Unread) == 0 {
			continue
		}
		// On EC2 one call serves several kinds.
		for _, kind := range cloud.Kinds() {
			if kind.OfWorkload() && !slices.Contains(r.in.Policy.Include.Kinds(), kind) {
				unread[region.place.Key(cloud.Ref{Kind: kind})] = true
			}
		}
	}
	return func(key plan.Key) bool {
		kindKey := key
		kindKey.ID = ""
		return !present[key] && !unread[kindKey] && (key.Kind != cloud.Instance || r.gone[key])
	}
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
