package execute

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

const (
	firstPoll  = 250 * time.Millisecond
	usualPoll  = time.Second
	midwayPoll = 2 * time.Second
	slowPoll   = 5 * time.Second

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
	change
	reply chan error
}

// newBatcher makes a batcher for so many tasks. Without shared slots it has its own,
// since each kind has its own service or its own rate limit: few for a small
// job, which a small cloud can bear, and more for a large one. Batches get few,
// since what waits inside the provider can no longer be sent back.
func newBatcher(c *changer, r *Region, kind cloud.Kind, tasks int, shared chan struct{}) *batcher {
	l := &batcher{changer: c, region: r, kind: kind, reads: make(chan readRequest, tasks), deletes: make(chan deleteRequest, tasks), slots: shared}
	if shared == nil && r.synchronous != nil {
		l.slots = make(chan struct{}, r.synchronous.DeletesAtOnce(kind))
	} else if shared == nil {
		l.slots = make(chan struct{}, max(min(tasks/10, maxInFlight)/r.BatchSize(kind), minInFlight))
	}
	l.interval.Store(int64(firstPoll))
	return l
}

// read returns the resource as the next poll shows it. That poll comes no later
// than within, and sooner if another task needs one.
func (l *batcher) read(ctx context.Context, id string, within time.Duration) sighting {
	request := readRequest{id: id, due: time.Now().Add(within), reply: make(chan sighting, 1)}
	l.reads <- request
	select {
	case s := <-request.reply:
		return s
	case <-ctx.Done():
		return sighting{err: ctx.Err()}
	}
}

func (l *batcher) pollInterval() time.Duration { return time.Duration(l.interval.Load()) }

func (l *batcher) serveReads(ctx context.Context) {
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
		case request := <-l.reads:
			if waiting = append(waiting, request); len(waiting) == 1 || request.due.Before(due) {
				due = request.due
				timer.Reset(time.Until(due))
			}
		case <-timer.C:
			for len(l.reads) > 0 {
				waiting = append(waiting, <-l.reads)
			}
			l.poll(ctx, waiting, time.Since(started))
			waiting = nil
		}
	}
}

func (l *batcher) poll(ctx context.Context, requests []readRequest, elapsed time.Duration) {
	ids := make([]string, len(requests))
	for i, request := range requests {
		ids[i] = request.id
	}
	began := time.Now()
	found, err := l.region.Observe(ctx, l.kind, ids)
	if err == nil {
		l.changer.facts.notePoll(l.region, l.kind, ids, found, began)
	}
	// Polls thin out as the wait grows long, and when the cloud is slow to answer them.
	interval := max(min(2*l.pollInterval(), usualPoll), elapsed/40, 2*time.Since(began))
	// While things are going and most are left, the end is several polls away.
	if gone := len(ids) - len(found); gone > 0 && len(found) > 2*gone {
		interval = max(interval, midwayPoll)
	}
	l.interval.Store(int64(min(interval, slowPoll)))
	for _, request := range requests {
		resource, exists := found[request.id]
		request.reply <- sighting{resource: resource, exists: exists, err: err}
	}
}

// delete sends one deletion, in a batch if the cloud takes batches.
func (l *batcher) delete(ctx context.Context, deletion change) error {
	request := deleteRequest{change: deletion, reply: make(chan error, 1)}
	l.deletes <- request
	select {
	case err := <-request.reply:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *batcher) serveDeletes(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	size := l.region.BatchSize(l.kind)
	for {
		var batch []deleteRequest
		select {
		case <-ctx.Done():
			return
		case request := <-l.deletes:
			batch = append(batch, request)
		}
		if (size > 1 && !async.Sleep(ctx, gather)) || !l.acquire(ctx) {
			return
		}
		batch = append(batch, l.dequeue(size-1)...)
		calls.Go(func() {
			defer func() { <-l.slots }()
			deletions := make([]change, len(batch))
			for i, request := range batch {
				deletions[i] = request.change
			}
			errs := l.changer.delete(ctx, l.region, deletions)
			if slices.ContainsFunc(errs, isExpired) {
				l.sendBack()
			}
			for i, err := range errs {
				batch[i].reply <- err
			}
		})
	}
}

// sendBack empties a queue in which facts have grown stale, behind a rate limit
// or a slow cloud, so that all of it shares one poll.
func (l *batcher) sendBack() {
	for _, request := range l.dequeue(cap(l.deletes)) {
		request.reply <- cloud.ErrExpired
	}
}

func (l *batcher) dequeue(most int) (requests []deleteRequest) {
	for range most {
		select {
		case request := <-l.deletes:
			requests = append(requests, request)
		default:
			return requests
		}
	}
	return requests
}

// apply makes a change other than a delete.
func (l *batcher) apply(ctx context.Context, c change) error {
	if !l.acquire(ctx) {
		return ctx.Err()
	}
	defer func() { <-l.slots }()
	return l.changer.apply(ctx, l.region, c)
}

func (l *batcher) acquire(ctx context.Context) bool {
	select {
	case l.slots <- struct{}{}:
		if ctx.Err() == nil {
			return true
		}
		<-l.slots
	case <-ctx.Done():
	}
	return false
}
