package reaper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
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
			async.Sleep(ctx, r.job.Settle)
		}
		// The record comes first: only a look after Juju has stopped launching counts.
		stillListed := r.executor.PollRecords(ctx)
		if quiet == quietLooks-1 || r.executor.FollowsWorkload() {
			r.forgetGlances()
		}
		r.takeInventory(ctx)
		r.in.Memory.Items = append(r.in.Memory.Items, r.executor.Watched()...)
		doc := r.plan(ctx)
		if ctx.Err() != nil || r.journalErr != nil {
			return r.journalErr // finish reports what stays unconfirmed
		}
		if len(doc.Errors) == 0 {
			r.in.Kept = slices.DeleteFunc(slices.Clone(doc.Resources), func(item plan.Item) bool { return item.Action != plan.Keep })
		}
		work := r.executor.Absorb(doc, r.latest())
		r.executor.NoteVanished(r.isGone())
		if quiet == 0 {
			r.lookErrors = nil
		}
		r.lookErrors = appendNew(r.lookErrors, doc.Errors...)
		r.report.Refusals = appendNew(r.report.Refusals, doc.Refusals...)

		arrivals := work.Arrivals
		switch {
		case arrivals && passes == maxPasses:
			work.Fail(fmt.Sprintf("new resources still appear after %d passes: something keeps making them", maxPasses))
			return nil
		case !work.Empty():
			if arrivals {
				passes++
			}
			if err := r.executor.Execute(ctx, work); err != nil {
				return err
			}
			if !arrivals {
				async.Sleep(ctx, r.job.Settle) // only a lagging listing brings the same thing back
			}
		case r.failedInPassing() && failedLooks < maxFailedLooks:
			failedLooks++
			async.Sleep(ctx, max(r.job.Settle, cloud.Backoff(failedLooks+2, nil)))
		case stillListed:
			r.executor.AwaitRecords(ctx, doc, r.lookFailed(doc))
		case r.executor.AwaitsLaunch(r.report.Models):
			r.emit(Event{Waiting: "a pending machine, whose launch may be in flight"})
			async.Sleep(ctx, max(r.job.Settle, time.Second))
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
				unread[region.Place.Key(cloud.Ref{Kind: kind})] = true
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
	for _, latest := range doc.Models {
		i := slices.IndexFunc(r.report.Models, func(m plan.Model) bool { return m.UUID == latest.UUID })
		if i >= 0 && r.report.Models[i].Left && r.in.Purpose == plan.Kill && len(latest.Steps) == 0 {
			r.report.Models[i].Left, r.report.Models[i].Detail = latest.Left, latest.Detail
		}
	}
}

// lookFailed reports whether a plan has errors, other than that of a workload that could not be listed.
// Juju's record does not know of those, so to hold on to it would save no proof.
func (r *run) lookFailed(doc *plan.Document) bool {
	return slices.ContainsFunc(doc.Errors, func(p plan.Problem) bool { return !slices.Contains(r.unseen, p) })
}
