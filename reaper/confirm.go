package reaper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

const (
	// quietLooks is how many looks, which begin --settle apart, must find nothing to do.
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
			async.Sleep(ctx, r.job.Settle-time.Since(r.seen))
		}
		// The record comes first, since the last look must follow its going.
		stillListed := r.executor.PollRecords(ctx)
		if quiet == quietLooks-1 || r.executor.FollowsWorkload() {
			r.forgetGlances()
		}
		r.takeInventory(ctx)
		// A port that has just gone can show once more, without its address. A plan would keep that address for good.
		if r.executor.ShowsLateRescue(r.in.Views) && async.Sleep(ctx, r.job.Settle) {
			r.takeInventory(ctx)
		}
		r.in.Memory.Items = append(r.in.Memory.Items, r.executor.Watched()...)
		r.in.Progress = r.executor.Progress()
		doc := r.plan(ctx)
		if ctx.Err() != nil || r.journalErr != nil {
			return r.journalErr // finish reports what stays unconfirmed
		}
		if quiet == 0 {
			r.lookErrors = nil
		}
		work := r.absorb(doc)
		if work.Arrivals && passes == maxPasses {
			work.Fail(fmt.Sprintf("new resources still appear after %d passes: something keeps making them", maxPasses))
			return nil
		}
		if !work.Empty() {
			if err := r.executor.Execute(ctx, work); err != nil {
				return err
			}
			if work.Arrivals {
				passes++
			} else {
				async.Sleep(ctx, r.job.Settle) // only a lagging listing brings the same thing back
			}
			quiet = 0
			continue
		}
		if r.failedInPassing() && failedLooks < maxFailedLooks {
			failedLooks++
			async.Sleep(ctx, max(r.job.Settle, cloud.Backoff(failedLooks+2, nil)))
			quiet = 0
			continue
		}
		if stillListed {
			// A clean look serves as the first, so that the pause after it runs while Juju drops the empty model.
			quiet = 0
			if len(doc.Errors) == 0 && !r.executor.AwaitsLaunch(r.report.Models) {
				quiet = 1
			}
			r.executor.AwaitRecords(ctx, doc, r.lookFailed(doc))
			continue
		}
		if r.executor.AwaitsLaunch(r.report.Models) {
			r.emit(Event{Waiting: "a pending machine, whose launch may be in flight"})
			async.Sleep(ctx, max(r.job.Settle, time.Second))
			quiet = 0
			continue
		}
		r.noteWithheld(doc)
		quiet++
	}
	r.report.Run.Confirmed = len(r.lookErrors) == 0 && len(r.report.Errors) == 0
	return nil
}

// absorb takes in the plan of the latest look, and returns what it leaves to do.
func (r *run) absorb(doc *plan.Document) execute.Work {
	if len(doc.Errors) == 0 {
		r.in.Kept = slices.DeleteFunc(slices.Clone(doc.Resources), func(item plan.Item) bool { return item.Action != plan.Keep })
	}
	work := r.executor.Absorb(r.partOf(doc), r.latest())
	r.executor.NoteVanished(r.isGone())
	r.lookErrors = list.AppendNew(r.lookErrors, doc.Errors...)
	r.report.Refusals = list.AppendNew(r.report.Refusals, doc.Refusals...)
	return work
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
		// One call may serve several kinds, so a failed glance leaves them all in doubt.
		for _, kind := range cloud.Kinds() {
			if kind.OfWorkload() && !slices.Contains(rules.KindsFor(r.in.Policy.Include), kind) {
				unread[region.Place.Key(cloud.Ref{Kind: kind})] = true
			}
		}
	}
	return func(key plan.Key) bool {
		kindKey := key
		kindKey.ID = ""
		absent := !present[key] && !unread[kindKey]
		confirmed := key.Kind != cloud.Instance || r.in.Gone[key]
		return absent && confirmed
	}
}

// noteWithheld keeps the report's word on untold models in step with the latest look.
func (r *run) noteWithheld(doc *plan.Document) {
	byUUID := list.Index(doc.Models, func(m plan.Model) string { return m.UUID })
	for i, m := range r.report.Models {
		latest, planned := byUUID[m.UUID]
		untold := r.in.Purpose != plan.Wait && len(latest.Steps) == 0
		if planned && m.Left && untold {
			r.report.Models[i].Left = latest.Left
			r.report.Models[i].Detail = latest.Detail
		}
	}
}

// lookFailed reports whether a plan has errors, other than that of a workload that could not be listed.
// Juju's record does not know of those, so to keep it would save no proof.
func (r *run) lookFailed(doc *plan.Document) bool {
	return slices.ContainsFunc(doc.Errors, func(p plan.Problem) bool { return !slices.Contains(r.unseen, p) })
}
