package sim

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// transition is the end of a delete in progress.
type transition struct {
	at   time.Time
	item *item
}

// catchUp applies the transitions that are due, each at its own time.
func (r *Region) catchUp() {
	now := time.Now()
	for len(r.due) > 0 && !r.due[0].at.After(now) {
		next := r.due[0]
		r.due, r.now = r.due[1:], next.at
		r.finishDelete(next.item)
	}
	r.now = now
}

func (r *Region) record(it *item, effect Effect, cause cloud.Ref) {
	it.updated = r.now
	r.cloud.changes = append(r.cloud.changes, Change{Region: r.name, Ref: it.Ref(), Effect: effect, Cause: cause, Time: r.now})
}

// changed records what a request did to the resource that it named.
func (r *Region) changed(it *item, effect Effect) { r.record(it, effect, cloud.Ref{}) }

// acceptDelete carries out a request's delete, or begins it if the kind takes time.
func (r *Region) acceptDelete(it *item) {
	r.changed(it, Deleted)
	r.startDelete(it)
}

func (r *Region) startDelete(it *item) {
	if !r.takesTime(it) {
		r.remove(it, true)
		return
	}
	if it.State == cloud.Deleting && !it.deleteAsked.IsZero() {
		return
	}
	var takes time.Duration
	if deleteTime := r.cloud.opts.DeleteTime; deleteTime != nil {
		takes = deleteTime(r.export(it))
	}
	it.deleteAsked = r.now
	r.setState(it, cloud.Deleting)
	switch {
	case takes == Never, it.quirks.DeadHost:
	case takes <= 0:
		r.finishDelete(it)
	default:
		at := r.now.Add(takes)
		i := sort.Search(len(r.due), func(i int) bool { return r.due[i].at.After(at) })
		r.due = slices.Insert(r.due, i, transition{at, it})
	}
}

func (r *Region) finishDelete(it *item) {
	it.deleteAsked = time.Time{}
	switch {
	case it.gone(), it.State != cloud.Deleting:
	case it.quirks.FallBacks > 0:
		it.quirks.FallBacks--
		r.setState(it, cloud.Ready)
	case it.quirks.FailedDeletes > 0:
		it.quirks.FailedDeletes--
		r.setStatus(it, "error_deleting")
	default:
		r.remove(it, true)
	}
}

// remove ends an item, and deals with all that was linked to it. The side
// effects of a request are recorded, and may take time.
func (r *Region) remove(it *item, byRequest bool) {
	it.goneAt, it.updated = r.now, r.now
	r.unindex(it)
	for _, holder := range slices.SortedFunc(maps.Keys(r.holders[it.Ref()]), inOrderAdded) {
		if holder.gone() {
			continue
		}
		effect := r.release(holder, it)
		if byRequest && effect != "" {
			r.record(holder, effect, it.Ref())
		}
		if effect == Deleted && byRequest {
			r.startDelete(holder)
		} else if effect == Deleted {
			r.remove(holder, false)
		}
	}
}

// release undoes holder's links to an item that has gone, and returns what
// that means for holder.
func (r *Region) release(holder, gone *item) Effect {
	has := func(types ...cloud.LinkType) bool { return holder.linksTo(gone, types...) }
	effect := Detached
	switch {
	case has(cloud.CopyOf):
		return ""
	case has(cloud.Pins, cloud.ParentPort), has(cloud.PartOf) && holder.Kind == cloud.Port:
		return Deleted
	case holder.quirks.StuckDetach && has(attachmentTypes...):
		r.setStatus(holder, "detaching")
		return Detached
	case has(cloud.RuleNames):
		effect = RuleRevoked
	case has(cloud.DiesWith):
		// Nova only logs its failure to delete these, so they leak.
		if !r.held(holder, cloud.Snapshot, cloud.Pins) && !r.held(holder, cloud.Trunk, cloud.ParentPort) {
			effect = Deleted
		}
	}
	r.detach(holder, func(link cloud.Link) bool { return link.To == gone.Ref() })
	return effect
}

// detach drops links. Losing its last attachment settles a resource that was busy.
func (r *Region) detach(it *item, drop func(cloud.Link) bool) {
	wasAttached := it.attached()
	r.dropLinks(it, drop)
	if wasAttached && !it.attached() && it.State == cloud.Busy {
		r.setState(it, cloud.Ready)
	}
}
