package reaper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
)

const (
	// gather is how long a request waits for others to share its call.
	gather     = 20 * time.Millisecond
	slowInARow = 3
)

// request is a gate.Request that names its plan by the model's UUID.
type request struct {
	model string
	gate.Request
}

// ask puts a request to the gate, with the facts as they are.
func (f *facts) ask(r *region, asked request) gate.Verdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.byRegion[r]
	if asked.Plan = known.plans[asked.model]; asked.Plan != nil {
		asked.Plan.Begun = f.begun[asked.model]
	}
	return gate.Check(asked.Request, gate.Facts{Region: known.Region, Record: f.records[asked.model].Record, CloudTime: f.cloudTime()}, f.policy, time.Now())
}

// consult asks until the gate wants no other listing or record, or those keep failing.
func (f *facts) consult(ctx context.Context, r *region, asked request) gate.Verdict {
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
		if !sleep(ctx, pause) {
			v.Detail = cmp.Or(v.Detail, cutShort(ctx, "it could be read again"))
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
	answers := inParallel(reads, func(fetch read) func(time.Time) { return fetch() })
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

func (f *facts) readRegion(ctx context.Context, r *region) read {
	return func() func(time.Time) {
		listed, again := r.look(ctx, f.in.Policy.Include), time.Time{}
		// Kinds are listed apart, so a port that has just gone can show without its address.
		if f.showsLateRescue(r, listed) && sleep(ctx, f.job.Settle) {
			began := time.Now()
			if second := r.look(ctx, f.in.Policy.Include); second.Unread[cloud.Port] == nil && second.Unread[cloud.Address] == nil {
				listed, again = second, began
			}
		}
		return func(date time.Time) { f.byRegion[r].NoteListing(listed, later(date, again)) }
	}
}

func (f *facts) showsLateRescue(r *region, listed cloud.Inventory) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byRegion[r].ShowsLateRescue(listed)
}

// relist reads a region for the gate, and for the caller too.
func (f *facts) relist(ctx context.Context, r *region) (listed cloud.Inventory) {
	f.reread(r.String(), func() func(time.Time) {
		listed = r.look(ctx, f.in.Policy.Include)
		return func(date time.Time) { f.byRegion[r].NoteListing(listed, date) }
	})
	return listed
}

func (f *facts) readRecordOf(ctx context.Context, uuid string) read {
	return func() func(time.Time) {
		var l listing
		if c := f.answering[f.models[uuid].ControllerUUID]; c != nil {
			l = list(ctx, []Controller{c})[0]
		}
		if i := slices.IndexFunc(l.models, func(m plan.RecordedModel) bool { return m.UUID == uuid }); i >= 0 {
			l.models[i] = l.source.ReadConfig(ctx, l.source.Describe(ctx, l.models[i]))
		} else if planned, listed := f.listedModel(uuid); listed {
			if moved, err := l.hasMoved(ctx, uuid); err != nil {
				l.Answered, l.Detail = false, err.Error()
			} else if moved {
				planned.Migrating = true
				l.models = append(l.models, planned)
			}
		}
		return func(date time.Time) { f.records[uuid] = l.recordOf(uuid, date) }
	}
}

// learnFromOtherRuns takes in a link that another run has vouched for since the survey.
func (f *facts) learnFromOtherRuns(r *region, key plan.Key) bool {
	latest, _ := readJournal(f.job.StateDir, f.regions, f.cloudTime()) // the next look reports what cannot be read
	i := slices.IndexFunc(latest.Items, func(item plan.Item) bool { return item.Key() == key })
	f.mu.Lock()
	own := f.vouchedHere[key]
	f.mu.Unlock()
	if i < 0 || own || latest.vouched[key].Equal(f.journals.vouched[key]) {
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

func (f *facts) notePoll(r *region, kind cloud.Kind, ids []string, found map[string]cloud.Resource, began time.Time) {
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
func (f *facts) noteGone(r *region, ref cloud.Ref) {
	f.notePoll(r, ref.Kind, []string{ref.ID}, nil, time.Now())
}

func (f *facts) noteBegun(model string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.begun[model] = true
}

func (f *facts) noteKept(r *region, ref cloud.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byRegion[r].keeps[ref] = true
}

// remember keeps links for the gate, and returns them as the journal has them.
func (f *facts) remember(r *region, links []gate.Link) (entries []entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byRegion[r].Remember(links)
	for _, link := range links {
		f.vouchedHere[r.place.Key(link.Ref)] = !link.Tentative
		item, planned := f.items[r.place.Key(link.Ref)]
		if !planned {
			item = plan.Item{Kind: link.Kind, ID: link.ID, Place: r.place, Action: plan.Delete, Reason: f.models[link.Model].Reason}
		}
		item.ModelUUID, item.Name, item.Evidence, item.Via = link.Model, link.Name, plan.Evidence(link.Evidence), link.Via
		entries = append(entries, entry{Event: eventLinked, Resource: &item, Tentative: link.Tentative})
	}
	return entries
}
