package gate

import (
	"maps"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Facts are the latest reads.
type Facts struct {
	Region *Region
	Record Record
	// CloudTime is the present by the cloud's clock. All other times are by ours.
	CloudTime time.Time
}

// Record is what a controller says of one model.
type Record struct {
	// Read is when it was asked, and Failure why it gave no answer.
	Read    time.Time
	Failure string
	// Listed means that it has the model, and Gone that it is sure not to.
	Listed, Gone     bool
	Dying, Migrating bool
	// Cloud and Region are where the model is, if it says.
	Cloud, Region, Version string
	IgnoresRelease         bool

	// Whole means that all of Machines and Holds was read.
	Whole    bool
	Machines map[string]Machine
	Holds    map[cloud.Ref]bool
	// HasGuards means that Blocks and Consumers were read.
	HasGuards         bool
	Blocks, Consumers []string
}

// Machine is a recorded machine. Its Instance has no id while it is pending.
type Machine struct {
	Instance cloud.Ref
	Started  bool
}

// Link is the memory of what made a resource a model's.
type Link struct {
	cloud.Ref
	Model, Name, Evidence string
	Via                   cloud.Ref
	ViaName               string
	// Tentative means that no delete of Via is known to have followed.
	Tentative bool
}

// Region is what has been read of one region.
type Region struct {
	scope  cloud.Scope
	listed time.Time
	unread map[cloud.Kind]error
	seen   map[cloud.Ref]sighting
	// linkedTo holds the far ends' view of the latest listing's links.
	linkedTo   map[cloud.Ref][]cloud.Ref
	gone       map[cloud.Ref]bool
	remembered map[cloud.Ref]Link
}

type sighting struct {
	*cloud.Resource
	read time.Time
}

// NewRegion starts from a listing, what was confirmed gone before it, and earlier links.
func NewRegion(listing cloud.Inventory, read time.Time, gone []cloud.Ref, links []Link) *Region {
	r := &Region{gone: map[cloud.Ref]bool{}, remembered: map[cloud.Ref]Link{}}
	for _, ref := range gone {
		r.NoteGone(ref)
	}
	r.Remember(links)
	r.NoteListing(listing, read)
	return r
}

// NoteListing replaces all that is older than a listing of the whole region.
func (r *Region) NoteListing(listing cloud.Inventory, read time.Time) {
	seen := make(map[cloud.Ref]sighting, len(listing.Resources))
	r.scope, r.listed, r.unread, r.linkedTo = listing.Scope, read, listing.Unread, map[cloud.Ref][]cloud.Ref{}
	for i := range listing.Resources {
		resource := &listing.Resources[i]
		seen[resource.Ref()] = sighting{resource, read}
		for _, link := range resource.Links {
			r.linkedTo[link.To] = append(r.linkedTo[link.To], resource.Ref())
		}
	}
	for ref, older := range r.seen {
		if older.read.After(read) {
			seen[ref] = older
		}
	}
	r.seen = seen
	// Whoever takes a thing off a live bearer has rescued it, for good.
	maps.DeleteFunc(r.remembered, func(ref cloud.Ref, link Link) bool {
		part, bearer := r.get(ref), r.get(link.Via)
		return link.Tentative && part != nil && standing(bearer) && !r.lends(part, bearer)
	})
}

// NoteRead takes in a resource that was read by its id.
func (r *Region) NoteRead(resource cloud.Resource, read time.Time) {
	if !read.Before(r.seen[resource.Ref()].read) {
		r.seen[resource.Ref()] = sighting{&resource, read}
	}
}

// NoteGone takes in the cloud's positive proof, which no lagging listing undoes.
func (r *Region) NoteGone(ref cloud.Ref) { r.gone[ref] = true }

// Remember keeps links. A later one for the same resource replaces an earlier.
func (r *Region) Remember(links []Link) {
	for _, link := range links {
		r.remembered[link.Ref] = link
	}
}

// get returns nil for what is gone, and for what is not known.
func (r *Region) get(ref cloud.Ref) *cloud.Resource {
	if r.gone[ref] {
		return nil
	}
	return r.seen[ref].Resource
}

// absent reports whether something is known not to exist.
func (r *Region) absent(ref cloud.Ref) bool {
	return r.gone[ref] || (r.get(ref) == nil && r.unread[ref.Kind] == nil)
}

// standing reports whether a resource exists, and is not on its way out.
func standing(r *cloud.Resource) bool {
	return r != nil && r.State != cloud.Deleting && r.State != cloud.SoftDeleted
}
