package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

const (
	// gather is how long a request waits for others to share its call.
	gather     = 20 * time.Millisecond
	slowInARow = 3
	// maxFailedLooks is how often a read that fails in passing is tried again.
	maxFailedLooks = 4

	recordSource = "the record"
)

// consult asks until the gate wants no other listing or record, or those keep failing.
func (f *facts) consult(ctx context.Context, request gate.Request) gate.Verdict {
	for failures := 0; ; {
		v := f.ask(request)
		pause := gather
		if v.Reason != "" {
			failures++
			pause = cloud.Backoff(failures+2, nil)
		}
		canRead := v.Unread == rules.TheRegion || v.Unread == rules.TheRecord
		if !canRead || failures == maxFailedLooks {
			return v
		}
		// All who want the same reads share them.
		source, reads := f.readsFor(ctx, v)
		before, _ := f.readsOf(source)
		if !async.Sleep(ctx, pause) {
			v.Detail = cmp.Or(v.Detail, async.CutShort(ctx, "it could be read again"))
			return v
		}
		_, _, _ = f.reading.Do(source, func() (any, error) {
			if now, _ := f.readsOf(source); now == before && f.ask(request).Unread == v.Unread {
				f.reread(source, reads...)
			}
			return nil, nil
		})
	}
}

// awaitRecord returns once the gate has a record that was asked for since then. All who want one share it.
func (f *facts) awaitRecord(ctx context.Context, since time.Time) {
	isOlder := func() (older bool) {
		f.with(func(*gate.Gate) { older = f.recordAsked.Before(since) })
		return older
	}
	for isOlder() && async.Sleep(ctx, gather) {
		_, _, _ = f.reading.Do(recordSource, func() (any, error) {
			if isOlder() {
				f.reread(recordSource, f.readRecord(ctx))
			}
			return nil, nil
		})
	}
}

// read fetches something, and returns how to file it under a date.
type read func() func(*gate.Gate, time.Time)

// readsFor returns the reads that a verdict asks for, and a name for them.
func (f *facts) readsFor(ctx context.Context, v gate.Verdict) (source string, reads []read) {
	_, slow := f.readsOf(recordSource)
	if v.Unread == rules.TheRecord && slow == 0 {
		return recordSource, []read{f.readRecord(ctx)}
	}
	regions := slices.DeleteFunc(slices.Clone(f.options.Regions), func(r *Region) bool { return !slices.Contains(v.Relist, r.Place) })
	// One after the other, a slow record and a listing might each outlast the other.
	if slow > 0 {
		source = recordSource + " and "
		reads = append(reads, f.readRecord(ctx))
		regions = f.options.Regions
	}
	for _, r := range regions {
		reads = append(reads, f.readRegion(ctx, r))
	}
	return source + fmt.Sprint(regions), reads
}

// reread makes some reads at once, and gives them one date.
func (f *facts) reread(source string, reads ...read) {
	began := time.Now()
	answers := async.Map(reads, func(fetch read) func(*gate.Gate, time.Time) { return fetch() })
	f.with(func(g *gate.Gate) {
		f.reads[source]++
		date := f.readTime(source, began)
		for _, file := range answers {
			file(g, date)
		}
	})
}

// readsOf tells how often a source has been read, and how many of the latest reads were slow.
func (f *facts) readsOf(source string) (times, slow int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reads[source], f.slowReads[source]
}

// readTime dates a read by its start, until its source has proved so slow that
// no change would ever pass. The caller holds f.mu.
func (f *facts) readTime(source string, began time.Time) time.Time {
	excess := time.Since(began) - gate.Window/2
	if excess <= 0 {
		f.slowReads[source] = 0
		return began
	}
	f.slowReads[source]++
	if f.slowReads[source] < slowInARow {
		return began
	}
	return began.Add(excess)
}

func (f *facts) readRegion(ctx context.Context, r *Region) read {
	return func() func(*gate.Gate, time.Time) {
		listed := f.reader.Look(ctx, r.Place)
		var again time.Time
		var lateRescue bool
		f.with(func(g *gate.Gate) { lateRescue = g.ShowsLateRescue(listed) })
		// Kinds are listed apart, so a port that has just gone can show without its address.
		if lateRescue && async.Sleep(ctx, f.options.Settle) {
			began := time.Now()
			if second := f.reader.Look(ctx, r.Place); second.Unread[cloud.Port] == nil && second.Unread[cloud.Address] == nil {
				listed = second
				again = began
			}
		}
		f.readIdentities(ctx, r, &listed)
		return func(g *gate.Gate, date time.Time) {
			g.NoteListing(listed, slices.MaxFunc([]time.Time{date, again}, time.Time.Compare))
		}
	}
}

// readIdentities adds their tags, which no listing shows. A role that has been protected keeps its profile.
func (f *facts) readIdentities(ctx context.Context, r *Region, listed *plan.View) {
	ids := map[cloud.Kind][]string{}
	for i := range listed.Resources {
		if ref := listed.Resources[i].Ref(); f.identities[r.Place.Key(ref)] {
			ids[ref.Kind] = append(ids[ref.Kind], ref.ID)
		}
	}
	for kind := range ids {
		found, err := r.Observe(ctx, kind, ids[kind])
		if err != nil {
			listed.Unread[kind] = err
			continue
		}
		for i := range listed.Resources {
			if whole, exists := found[listed.Resources[i].ID]; exists && listed.Resources[i].Kind == kind {
				listed.Resources[i] = whole
			}
		}
	}
}

func (f *facts) readRecord(ctx context.Context) read {
	return func() func(*gate.Gate, time.Time) {
		asked := time.Now()
		record := f.reader.ReadRecord(ctx, f.input())
		return func(g *gate.Gate, date time.Time) {
			f.recordAsked = asked
			g.NoteRecord(record, date)
		}
	}
}

// Relist reads the regions again.
func (r *Run) Relist(ctx context.Context) {
	f := r.changer.facts
	async.Map(r.options.Regions, func(region *Region) (_ struct{}) {
		f.reread(fmt.Sprint([]*Region{region}), f.readRegion(ctx, region))
		return
	})
}

// prepare has read again whatever the gate will want for a change, and settles
// the task if the answer is no already.
func (t *task) prepare(ctx context.Context, c cloud.Change) bool {
	// Only what rests on a link can gain from another run's journal.
	mayAskOthers := !journal.ProvesItself(&t.item)
	for {
		v := t.changer.facts.consult(ctx, t.change(c).request())
		if v.Allowed {
			return true
		}
		if ctx.Err() != nil {
			return t.timedOut(ctx, t.whereItStands())
		}
		if v.Reason == "" {
			if !t.observe(ctx, gather) {
				return false
			}
			// A root disk that is going with its instance needs no delete, and so no listing.
			if c.Op == opDelete && t.goesByItself() {
				return true
			}
			continue
		}
		lostItsLink := journal.Disowned(v.Reason) && !v.Later
		if lostItsLink && mayAskOthers && t.changer.facts.learnFromOtherRuns(t.item.Key()) {
			mayAskOthers = false
			continue
		}
		// Someone else's delete has taken its signature, and its interfaces are still there.
		beingDeleted := t.ref.Kind == cloud.LoadBalancer && t.latest.State == cloud.Deleting
		if beingDeleted && v.Unread == 0 {
			t.watch(ctx)
			return false
		}
		return t.refused(Denial{v.Verdict})
	}
}
