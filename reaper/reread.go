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
	asked.Plan = known.plans[asked.model]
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
		key, read := asked.model, func() { f.rereadRecord(ctx, asked.model) }
		if v.Reread == gate.TheRegion {
			key, read = r.String(), func() { f.relist(ctx, r) }
		}
		// All who want the same read share it.
		_, _, _ = f.reading.Do(key, func() (any, error) {
			if f.ask(r, asked).Reread == v.Reread {
				read()
			}
			return nil, nil
		})
	}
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

func (f *facts) relist(ctx context.Context, r *region) {
	began := time.Now()
	listed := r.Inventory(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	listed.Scope = r.Scope()
	f.byRegion[r].NoteListing(listed, f.readTime(r.String(), began))
}

func (f *facts) rereadRecord(ctx context.Context, uuid string) {
	began, l := time.Now(), listing{}
	if c := f.answering[f.models[uuid].ControllerUUID]; c != nil {
		l = list(ctx, []Controller{c})[0]
	}
	if i := slices.IndexFunc(l.models, func(m plan.RecordedModel) bool { return m.UUID == uuid }); i >= 0 {
		l.models[i] = l.source.Describe(ctx, l.models[i])
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records[uuid] = l.recordOf(uuid, f.readTime(uuid, began))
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
		item, planned := f.items[r.place.Key(link.Ref)]
		if !planned {
			item = plan.Item{Kind: link.Kind, ID: link.ID, Place: r.place, Action: plan.Delete, Reason: f.models[link.Model].Reason}
		}
		item.ModelUUID, item.Name, item.Evidence, item.Via = link.Model, link.Name, plan.Evidence(link.Evidence), link.Via
		entries = append(entries, entry{Event: eventLinked, Resource: &item, Tentative: link.Tentative})
	}
	return entries
}
