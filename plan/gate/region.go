package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// Link is the memory of what made a resource a model's.
type Link struct {
	cloud.Ref
	Model, Name, Evidence string
	Via                   cloud.Ref
	// Tentative means that no delete of Via is known to have followed.
	Tentative bool
	// Indirect means that the delete was not Via's, but that of what Via is part of.
	Indirect bool
}

// Region is what has been read of one region.
type Region struct {
	scope  cloud.Scope
	listed time.Time
	unread map[cloud.Kind]error
	seen   map[cloud.Ref]sighting
	// linkedTo holds the far ends' view of the latest listing's links.
	linkedTo map[cloud.Ref][]cloud.Ref
	gone     map[cloud.Ref]bool
	// serials holds that of each thing as it was last seen before it went.
	serials    map[cloud.Ref]string
	remembered map[cloud.Ref]Link
	// marked holds, by model, what bears its mark in the latest listing.
	marked map[string][]cloud.Ref
	// holders holds what had the tag of a hold when last seen, so that no failed read lifts one.
	holders map[cloud.Ref]*cloud.Resource
	// accounts saves going over a whole model for each change, until the next read.
	accounts map[string]*account
}

// account is what a region says of one model as a whole.
type account struct {
	life rules.Life
	hold *rules.Hold
	// hosted is the longest hold of a controller's other models.
	hosted *rules.Hold
	// carried means that something was read which would show a hold.
	carried bool
	// protected names an instance that a TTL must not delete around.
	protected string
}

type sighting struct {
	*cloud.Resource
	read time.Time
}

// NewRegion starts from a listing, what was confirmed gone before it, and earlier links.
func NewRegion(listing cloud.Inventory, read time.Time, gone []cloud.Ref, links []Link) *Region {
	r := &Region{gone: map[cloud.Ref]bool{}, serials: map[cloud.Ref]string{}, remembered: map[cloud.Ref]Link{}, holders: map[cloud.Ref]*cloud.Resource{}}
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
		if resource.Serial != r.serials[resource.Ref()] {
			delete(r.gone, resource.Ref()) // it is another, under the same name
		}
		for _, link := range resource.Links {
			r.linkedTo[link.To] = append(r.linkedTo[link.To], resource.Ref())
		}
	}
	for ref, older := range r.seen {
		if older.read.After(read) {
			seen[ref] = older
		}
	}
	r.seen, r.marked, r.accounts = seen, map[string][]cloud.Ref{}, map[string]*account{}
	for ref, latest := range seen {
		model := rules.MarkOf(r.scope.Cloud, latest.Resource).Model
		r.marked[model] = append(r.marked[model], ref)
		r.noteHold(latest.Resource)
	}
	// Whoever takes a thing off a live bearer has rescued it, for good.
	maps.DeleteFunc(r.remembered, func(ref cloud.Ref, link Link) bool {
		part, bearer := r.get(ref), r.get(link.Via)
		return (link.Tentative || link.Indirect) && part != nil && standing(bearer) && !r.lends(part, bearer)
	})
}

// ShowsLateRescue reports whether NoteListing would drop a link although the
// delete that leads to its loss was sent.
func (r *Region) ShowsLateRescue(listing cloud.Inventory) bool {
	trial := NewRegion(cloud.Inventory{}, time.Time{}, nil, nil)
	trial.gone, trial.serials, trial.remembered = maps.Clone(r.gone), r.serials, maps.Clone(r.remembered)
	maps.DeleteFunc(trial.remembered, func(_ cloud.Ref, link Link) bool { return link.Tentative })
	before := len(trial.remembered)
	trial.NoteListing(listing, time.Time{})
	return len(trial.remembered) < before
}

// NoteRead takes in a resource that was read by its id.
func (r *Region) NoteRead(resource cloud.Resource, read time.Time) {
	if !read.Before(r.seen[resource.Ref()].read) {
		r.seen[resource.Ref()] = sighting{&resource, read}
		r.noteHold(&resource)
		clear(r.accounts)
	}
}

func (r *Region) noteHold(resource *cloud.Resource) {
	if r.holders[resource.Ref()] = resource; rules.LongestHold(resource) == nil {
		delete(r.holders, resource.Ref())
	}
}

// NoteGone takes in the cloud's positive proof, which no lagging listing undoes.
func (r *Region) NoteGone(ref cloud.Ref) {
	if last := r.get(ref); last != nil {
		r.serials[ref] = last.Serial
	}
	r.gone[ref] = true
}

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
func standing(r *cloud.Resource) bool { return r != nil && !r.State.Leaving() }

// around returns what exists at the other end of any link to or from a resource.
func (r *Region) around(resource *cloud.Resource) (found []*cloud.Resource) {
	refs := slices.Clone(r.linkedTo[resource.Ref()])
	for _, link := range resource.Links {
		if !slices.Contains(refs, link.To) {
			refs = append(refs, link.To)
		}
	}
	for _, ref := range slices.Compact(refs) {
		if other := r.get(ref); other != nil && ref != resource.Ref() {
			found = append(found, other)
		}
	}
	return found
}

// bearersOf returns the resources from which part has its owner.
func (r *Region) bearersOf(part *cloud.Resource) []*cloud.Resource {
	return slices.DeleteFunc(r.around(part), func(other *cloud.Resource) bool { return !r.lends(part, other) })
}

// lends reports whether a link gives part the owner of bearer.
func (r *Region) lends(part, bearer *cloud.Resource) bool {
	if bearer.Kind == cloud.Instance {
		return rules.PartOf(r.scope.Cloud, part, bearer)
	}
	return slices.ContainsFunc(part.Links, func(link cloud.Link) bool {
		row := rules.Link(link.Type)
		return link.To == bearer.Ref() && row.Lends != "" && !row.Reversed
	})
}
