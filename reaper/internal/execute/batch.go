package execute

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

const (
	firstPoll  = 250 * time.Millisecond
	usualPoll  = time.Second
	midwayPoll = 2 * time.Second
	slowPoll   = 5 * time.Second
	// No more than briskFor things are polled at the first pace for briskSpell.
	briskFor   = 3
	briskSpell = 5 * time.Second

	minInFlight = 4
	maxInFlight = 64
)

// batcher makes the calls for one kind in one region, so that the cost of polling
// goes by the round and not by the resource.
type batcher struct {
	changer *changer
	region  *Region
	kind    cloud.Kind
	reads   chan readRequest
	deletes chan deleteRequest
	// slots bounds the changes in flight.
	slots chan struct{}
	// interval is the present time between polls, in nanoseconds.
	interval atomic.Int64
}

type readRequest struct {
	id    string
	due   time.Time
	reply chan sighting
}

// sighting is what one poll showed of one resource.
type sighting struct {
	resource cloud.Resource
	exists   bool
	err      error
}

type deleteRequest struct {
	*change
	reply chan error
}

// newBatcher makes a batcher for so many tasks. Without shared slots it has its own,
// since each kind has its own service or its own rate limit: few for a small
// job, which a small cloud can bear, and more for a large one. Batches get few,
// since what waits inside the provider can no longer be sent back.
func newBatcher(c *changer, r *Region, kind cloud.Kind, tasks int, shared chan struct{}) *batcher {
	b := &batcher{changer: c, region: r, kind: kind, reads: make(chan readRequest, tasks), deletes: make(chan deleteRequest, tasks), slots: shared}
	if shared == nil {
		inFlight := max(min(tasks/10, maxInFlight)/r.BatchSize(kind), minInFlight)
		if r.synchronous != nil {
			inFlight = r.synchronous.DeletesAtOnce(kind)
		}
		b.slots = make(chan struct{}, inFlight)
	}
	b.interval.Store(int64(firstPoll))
	return b
}

// read returns the resource as the next poll shows it. That poll comes no later
// than within, and sooner if another task needs one.
func (b *batcher) read(ctx context.Context, id string, within time.Duration) sighting {
	request := readRequest{id: id, due: time.Now().Add(within), reply: make(chan sighting, 1)}
	b.reads <- request
	select {
	case s := <-request.reply:
		return s
	case <-ctx.Done():
		return sighting{err: ctx.Err()}
	}
}

func (b *batcher) pollInterval() time.Duration { return time.Duration(b.interval.Load()) }

func (b *batcher) serveReads(ctx context.Context) {
	started := time.Now()
	timer := time.NewTimer(0)
	timer.Stop()
	defer timer.Stop()
	var waiting []readRequest
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case request := <-b.reads:
			waiting = append(waiting, request)
			if len(waiting) == 1 || request.due.Before(due) {
				due = request.due
				timer.Reset(time.Until(due))
			}
		case <-timer.C:
			async.Sleep(ctx, b.changer.facts.rest())
			for len(b.reads) > 0 {
				waiting = append(waiting, <-b.reads)
			}
			b.poll(ctx, waiting, time.Since(started))
			waiting = nil
		}
	}
}

func (b *batcher) poll(ctx context.Context, requests []readRequest, elapsed time.Duration) {
	ids := list.Map(requests, func(request readRequest) string { return request.id })
	began := time.Now()
	found, err := b.region.Observe(ctx, b.kind, ids)
	if err == nil {
		b.changer.facts.notePoll(b.region, b.kind, ids, found, began)
	}
	interval := b.nextInterval(elapsed, time.Since(began), len(ids)-len(found), len(found))
	b.interval.Store(int64(min(interval, slowPoll)))
	for _, request := range requests {
		resource, exists := found[request.id]
		request.reply <- sighting{resource: resource, exists: exists, err: err}
	}
}

// nextInterval follows a poll that took so long, and showed so many things gone and left.
func (b *batcher) nextInterval(elapsed, took time.Duration, gone, left int) time.Duration {
	// Polls thin out as the wait grows long, and when the cloud is slow to answer them.
	usual := max(min(2*b.pollInterval(), usualPoll), elapsed/40, 2*took)
	// While things are going and most are left, the end is several polls away.
	if gone > 0 && left > 2*gone {
		return max(usual, midwayPoll)
	}
	// For a small job, half a second is a tenth of the whole, and a few more polls are nothing.
	isSmallJob := cap(b.reads) <= briskFor && elapsed < briskSpell
	// All else waits for the last instances, and at this rate they go within two polls.
	endIsNear := b.kind == cloud.Instance && gone > 0
	if isSmallJob || endIsNear {
		return max(firstPoll, elapsed/40, took)
	}
	return usual
}

// delete sends one deletion, in a batch if the cloud takes batches.
func (b *batcher) delete(ctx context.Context, deletion *change) error {
	request := deleteRequest{change: deletion, reply: make(chan error, 1)}
	b.deletes <- request
	select {
	case err := <-request.reply:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher) serveDeletes(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	size := b.region.BatchSize(b.kind)
	for {
		var batch []deleteRequest
		select {
		case <-ctx.Done():
			return
		case request := <-b.deletes:
			batch = append(batch, request)
		}
		if size > 1 {
			async.Sleep(ctx, gather) // for others to join the batch
		}
		if !b.acquire(ctx) {
			return
		}
		batch = append(batch, b.dequeue(size-1)...)
		calls.Go(func() {
			defer func() { <-b.slots }()
			deletions := list.Map(batch, func(request deleteRequest) *change { return request.change })
			errs := b.changer.delete(ctx, b.region, deletions)
			if slices.ContainsFunc(errs, isExpired) {
				b.sendBack()
			}
			for i, err := range errs {
				batch[i].reply <- err
			}
		})
	}
}

// sendBack empties a queue in which facts have grown stale, behind a rate limit
// or a slow cloud, so that all of it shares one poll.
func (b *batcher) sendBack() {
	for _, request := range b.dequeue(cap(b.deletes)) {
		request.reply <- cloud.ErrExpired
	}
}

func (b *batcher) dequeue(most int) (requests []deleteRequest) {
	for range most {
		select {
		case request := <-b.deletes:
			requests = append(requests, request)
		default:
			return requests
		}
	}
	return requests
}

// apply makes a change other than a delete.
func (b *batcher) apply(ctx context.Context, c *change) error {
	if !b.acquire(ctx) {
		return ctx.Err()
	}
	defer func() { <-b.slots }()
	return b.changer.apply(ctx, b.region, c)
}

func (b *batcher) acquire(ctx context.Context) bool {
	select {
	case b.slots <- struct{}{}:
		if ctx.Err() == nil {
			return true
		}
		<-b.slots
	case <-ctx.Done():
	}
	return false
}
