package execute

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/journal"
)

const (
	// gather is how long a request waits for others to share its call.
	gather     = 20 * time.Millisecond
	slowInARow = 3
	// maxFailedLooks is how often a read that fails in passing is tried again.
	maxFailedLooks = 4
)

// request is a gate.Request that names its plan by the model's UUID.
type request struct {
	model string
	gate.Request
}

// ask puts a request to the gate, with the facts as they are.
func (f *facts) ask(r *Region, asked request) gate.Verdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.byRegion[r]
	if asked.Plan = known.plans[asked.model]; asked.Plan != nil {
		asked.Plan.Begun = f.begun[asked.model]
	}
	return gate.Check(asked.Request, gate.Facts{Region: known.Region, Record: f.records[asked.model].Record, CloudTime: f.reader.CloudTime()}, f.policy, time.Now())
}

// consult asks until the gate wants no other listing or record, or those keep failing.
func (f *facts) consult(ctx context.Context, r *Region, asked request) gate.Verdict {
	for failures := 0; ; {
		v := f.ask(r, asked)
		pause := gather
		if v.Reason != "" {
			failures++
			pause = cloud.Backoff(failures+2, nil)
		}
		if v.Reread == 0 || v.Reread == gate.TheSubject || failures == maxFailedLooks {
			return v
		}
		if !async.Sleep(ctx, pause) {
			v.Detail = cmp.Or(v.Detail, async.CutShort(ctx, "it could be read again"))
			return v
		}
		source, reads := asked.model, []read{f.readRecordOf(ctx, asked.model)}
		if f.wasSlow(asked.model) { // one after the other, each might outlast the other
			source, reads = r.String()+source, append(reads, f.readRegion(ctx, r))
		} else if v.Reread == gate.TheRegion {
			source, reads = r.String(), []read{f.readRegion(ctx, r)}
		}
		// All who want the same read share it.
		_, _, _ = f.reading.Do(source, func() (any, error) {
			if f.ask(r, asked).Reread == v.Reread {
				f.reread(source, reads...)
			}
			return nil, nil
		})
	}
}

// read fetches something, and returns how to file it under a date.
type read func() func(time.Time)

// reread makes some reads at once, and gives them one date.
func (f *facts) reread(source string, reads ...read) {
	began := time.Now()
	answers := async.Map(reads, func(fetch read) func(time.Time) { return fetch() })
	f.mu.Lock()
	defer f.mu.Unlock()
	date := f.readTime(source, began)
	for _, file := range answers {
		file(date)
	}
}

func (f *facts) wasSlow(source string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.slowReads[source] > 0
}

// readTime dates a read by its start, until its source has proved so slow that
// no change would ever pass. The caller holds f.mu.
func (f *facts) readTime(source string, began time.Time) time.Time {
	excess := time.Since(began) - gate.Window/2
	if f.slowReads[source]++; excess <= 0 {
		f.slowReads[source] = 0
	}
	if f.slowReads[source] < slowInARow {
		return began
	}
	return began.Add(excess)
}

func (f *facts) readRegion(ctx context.Context, r *Region) read {
	return func() func(time.Time) {
		listed, again := f.reader.Look(ctx, r.Place), time.Time{}
		// Kinds are listed apart, so a port that has just gone can show without its address.
		if f.showsLateRescue(r, listed) && async.Sleep(ctx, f.options.Settle) {
			began := time.Now()
			if second := f.reader.Look(ctx, r.Place); second.Unread[cloud.Port] == nil && second.Unread[cloud.Address] == nil {
				listed, again = second, began
			}
		}
		return func(date time.Time) { f.byRegion[r].NoteListing(listed, later(date, again)) }
	}
}

func (f *facts) showsLateRescue(r *Region, listed cloud.Inventory) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byRegion[r].ShowsLateRescue(listed)
}

// Relist reads a region for the gate, and for the caller too.
func (r *Run) Relist(ctx context.Context, region *Region) (listed cloud.Inventory) {
	f := r.changer.facts
	f.reread(region.String(), func() func(time.Time) {
		listed = f.reader.Look(ctx, region.Place)
		return func(date time.Time) { f.byRegion[region].NoteListing(listed, date) }
	})
	return listed
}

// learnFromOtherRuns takes in a link that another run has recorded since the survey.
func (f *facts) learnFromOtherRuns(r *Region, key plan.Key) bool {
	latest, _ := f.reader.ReadJournal() // the next look reports what cannot be read
	i := slices.IndexFunc(latest.Items, func(item plan.Item) bool { return item.Key() == key })
	f.mu.Lock()
	own := f.recordedHere[key]
	f.mu.Unlock()
	if i < 0 || own || latest.Recorded[key].Equal(f.survey.Journal.Recorded[key]) {
		return false
	}
	f.remember(r, []gate.Link{linkOf(latest.Items[i], false)})
	return true
}

func (f *facts) latestRecord(uuid string) record {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.records[uuid]
}

func (f *facts) notePoll(r *Region, kind cloud.Kind, ids []string, found map[string]cloud.Resource, began time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	read := f.readTime(r.String()+" "+string(kind), began)
	for _, id := range ids {
		if resource, exists := found[id]; exists {
			f.byRegion[r].NoteRead(resource, read)
		} else {
			f.byRegion[r].NoteGone(cloud.Ref{Kind: kind, ID: id})
		}
	}
}

// noteGone takes in a delete's answer that there is no such resource.
func (f *facts) noteGone(r *Region, ref cloud.Ref) {
	f.notePoll(r, ref.Kind, []string{ref.ID}, nil, time.Now())
}

func (f *facts) noteBegun(model string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.begun[model] = true
}

func (f *facts) noteKept(r *Region, ref cloud.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byRegion[r].keeps[ref] = true
}

// remember keeps links for the gate, and returns them as the journal has them.
func (f *facts) remember(r *Region, links []gate.Link) (entries []journal.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byRegion[r].Remember(links)
	for _, link := range links {
		f.recordedHere[r.Place.Key(link.Ref)] = !link.Tentative
		item, planned := f.items[r.Place.Key(link.Ref)]
		if !planned {
			item = plan.Item{Kind: link.Kind, ID: link.ID, Place: r.Place, Action: plan.Delete, Reason: f.models[link.Model].Reason}
		}
		item.ModelUUID, item.Name, item.Evidence, item.Via = link.Model, link.Name, plan.Evidence(link.Evidence), link.Via
		entries = append(entries, journal.Entry{Event: journal.EventLinked, Resource: &item, Tentative: link.Tentative})
	}
	return entries
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// prepare has read again whatever the gate will want for a change, and settles
// the task if the answer is no already.
func (t *task) prepare(ctx context.Context, c cloud.Change) bool {
	consult := func(r *Region, asked request) gate.Verdict { return t.changer.facts.consult(ctx, r, asked) }
	// Only what rests on a link can gain from another run's journal.
	for askOthers := !journal.ProvesItself(&t.item); ; {
		switch v := t.changer.putToGate(t.batcher.region, t.change(c), consult); {
		case v.Allowed:
			return true
		case ctx.Err() != nil:
			return t.timedOut(ctx, t.whereItStands())
		case journal.Disowned(plan.Reason(v.Reason)) && !v.Later && askOthers && t.changer.facts.learnFromOtherRuns(t.batcher.region, t.item.Key()):
			askOthers = false
		case v.Reread == 0 && t.ref.Kind == cloud.LoadBalancer && t.latest.State == cloud.Deleting:
			t.watch(ctx) // someone else's delete has taken its marks, and its interfaces are still there
			return false
		case v.Reread != gate.TheSubject:
			return t.refused(denialOf(v))
		case !t.observe(ctx, gather):
			return false
		}
	}
}

// admit asks the gate, and journals the links that the change will erase.
func (c *changer) admit(r *Region, one change) (until time.Time, err error) {
	switch v := c.putToGate(r, one, c.facts.ask); {
	case v.Reread != 0:
		return until, cloud.ErrExpired
	case !v.Allowed:
		return until, denialOf(v)
	default:
		c.mu.Lock()
		if c.recorded[one.item.Key()] = v.Erases; one.underway {
			delete(c.recorded, one.item.Key()) // whatever this answer is, they stand
		}
		c.mu.Unlock()
		return v.Until, c.recordLinks(r, v.Erases)
	}
}

func (c *changer) recordLinks(r *Region, links []gate.Link) error {
	if len(links) == 0 {
		return nil
	}
	return c.journal.Commit(c.facts.remember(r, links)...)
}

// unconfirmLinks marks the journal's links as unconfirmed, because the delete did not happen.
func (c *changer) unconfirmLinks(r *Region, subject cloud.Ref) {
	c.mu.Lock()
	links := c.recorded[r.Place.Key(subject)]
	delete(c.recorded, r.Place.Key(subject))
	c.mu.Unlock()
	for i := range links {
		links[i].Tentative = true
	}
	c.journal.Note(c.facts.remember(r, links)...)
}

func (f *facts) readRecordOf(ctx context.Context, uuid string) read {
	return func() func(time.Time) {
		l := f.reader.ReadRecord(ctx, plan.Model{UUID: uuid, ControllerUUID: f.models[uuid].ControllerUUID})
		return func(date time.Time) { f.records[uuid] = l.recordOf(uuid, date) }
	}
}

func (f *facts) rereadRecord(ctx context.Context, uuid string) {
	f.reread(uuid, f.readRecordOf(ctx, uuid))
}
