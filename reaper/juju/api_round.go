package juju

import (
	"context"
	"sync"
)

// round is logins to models that overlap in time. They share one list of the controller's
// models, which is read after the last of them. With a list each, a thousand leaked models
// would have the controller send a thousand lists.
type round struct {
	// logins counts those under way. wanted means that one that has ended needs the list.
	logins int
	wanted bool
	// done is closed once the rest is set.
	done   chan struct{}
	listed map[string]bool
	err    error
}

// rounds holds the round that a login can still join.
type rounds struct {
	mu   sync.Mutex
	open *round
}

func (rs *rounds) join() *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.open == nil {
		rs.open = &round{done: make(chan struct{})}
	}
	rs.open.logins++
	return rs.open
}

// leave reports whether the caller must now read the list, as the last to leave.
func (rs *rounds) leave(r *round, wantsList bool) (mustList bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r.wanted = r.wanted || wantsList
	r.logins--
	if r.logins > 0 {
		return false
	}
	rs.open = nil
	return r.wanted
}

func (r *round) finish(listed map[string]bool, err error) {
	r.listed = listed
	r.err = err
	close(r.done)
}

func (r *round) await(ctx context.Context) (map[string]bool, error) {
	select {
	case <-r.done:
		return r.listed, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
