package reaper

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// scopeLocks keeps two sweeps out of one scope. They are the system's file
// locks, so a crash releases them.
type scopeLocks struct {
	dir string

	mu    sync.Mutex
	taken map[string]*flock.Flock
}

func newScopeLocks(stateDir string) *scopeLocks {
	return &scopeLocks{dir: filepath.Join(stateDir, "locks"), taken: map[string]*flock.Flock{}}
}

// take locks the regions without waiting. It returns nil, or a document that
// says why it could not.
func (locks *scopeLocks) take(regions []*region) *plan.Document {
	locks.mu.Lock()
	defer locks.mu.Unlock()
	for _, r := range regions {
		place := r.Place
		// A hash, since a region's name is the cloud's text and not a safe file name.
		name := fmt.Sprintf("%x.lock", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", place.Cloud, place.Account, place.Region)))
		if locks.taken[name] != nil {
			continue
		}
		lock := flock.New(filepath.Join(locks.dir, name))
		locked, err := false, os.MkdirAll(locks.dir, 0o700)
		if err == nil {
			locked, err = lock.TryLock()
		}
		if err != nil {
			return failure(plan.Sweep, place.Target, fmt.Sprintf("cannot take the sweep's lock: %v; %s", err, journal.StateDirCure))
		}
		if !locked {
			doc := plan.NewDocument(plan.Sweep, time.Now())
			doc.Refusals = []plan.Refusal{{Reason: plan.ReasonOverlap, Target: place.Target,
				Detail: fmt.Sprintf("another sweep is at work in %s/%s: let it finish", place.Account, place.Region)}}
			return doc
		}
		locks.taken[name] = lock
	}
	return nil
}

func (locks *scopeLocks) release() {
	for _, lock := range locks.taken {
		_ = lock.Close() // the lock ends with the process in any case
	}
}
