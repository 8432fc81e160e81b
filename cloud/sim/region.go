package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Region holds the truth about one region of a Cloud.
type Region struct {
	cloud  *Cloud
	name   string
	random *rand.Rand
	// now is the time of the request, or of the transition being applied.
	now time.Time
	// items and byKind keep what has gone too: clouds go on mentioning it.
	items  map[cloud.Ref]*item
	byKind map[cloud.Kind][]*item
	// holders indexes live items by the far ends of their links.
	holders map[cloud.Ref]map[*item]struct{}
	// due holds the pending transitions, soonest first.
	due []transition
}

func newRegion(c *Cloud, name string, stream uint64) *Region {
	return &Region{
		cloud:   c,
		name:    name,
		random:  rand.New(rand.NewPCG(c.opts.Seed, stream)),
		items:   map[cloud.Ref]*item{},
		byKind:  map[cloud.Kind][]*item{},
		holders: map[cloud.Ref]map[*item]struct{}{},
	}
}

// enter takes the lock and brings the region up to date.
func (r *Region) enter() (leave func()) {
	r.cloud.mu.Lock()
	r.catchUp()
	return r.cloud.mu.Unlock
}

// Add creates a resource as cloudtest.Stage does, and returns its id. What is
// not given gets a default, and either of Status and State implies the other.
// A Status lasts until something changes it, so "BUILD" or "detaching" is stuck.
//
// A link may name an instance that does not exist. On a port, AttachedTo and
// BoundTo both mean attached and made beforehand; Pins and CopyOf both mean a
// snapshot of. A port's Manager is its device_owner on OpenStack, and makes it
// requester-managed on EC2. Add replaces a resource that has the same id.
//
// Any CopySign makes a Cinder volume a clone, an EBS volume one from a snapshot,
// as every root disk is, and an EC2 instance one from a launch template. Nova has no such sign.
//
// On LXD the id follows from the name, a profile is AttachedTo the instances that
// use it, and an instance's Labels are the keys that it has from its profiles.
func (r *Region) Add(res cloud.Resource) string {
	defer r.enter()()
	return r.add(res, r.cloud.account).ID
}

// AddForeign adds a resource of another project or account. Resources leaves it
// out, Get and Changes do not. Of the APIs, only an OpenStack admin's reach it,
// and EC2's listing of snapshots that names no owner.
func (r *Region) AddForeign(res cloud.Resource) string {
	defer r.enter()()
	return r.add(res, r.cloud.neighbour).ID
}

// Remove deletes a resource at once, whatever holds it, with the side effects
// that the cloud has. It ignores one that is absent.
func (r *Region) Remove(ref cloud.Ref) {
	defer r.enter()()
	if it := r.live(ref); it != nil {
		r.remove(it, false)
	}
}

// Resources returns all that the account has, by kind and then in the order
// added, whether or not a listing would show it.
func (r *Region) Resources() []cloud.Resource { return r.resourcesOf(r.cloud.account) }

func (r *Region) resourcesOf(owner string) []cloud.Resource {
	defer r.enter()()
	all := make([]cloud.Resource, 0, len(r.items))
	for _, kind := range cloud.MachineKinds() {
		for _, it := range r.byKind[kind] {
			if !it.gone() && it.owner == owner {
				all = append(all, r.export(it))
			}
		}
	}
	return all
}

// Get returns one resource, if it exists.
func (r *Region) Get(ref cloud.Ref) (cloud.Resource, bool) {
	defer r.enter()()
	if it := r.live(ref); it != nil {
		return r.export(it), true
	}
	return cloud.Resource{}, false
}

// Update edits a resource, other than its kind and id, and ignores one that is
// absent. edit must not call the Cloud.
func (r *Region) Update(ref cloud.Ref, edit func(*cloud.Resource)) {
	defer r.enter()()
	it := r.live(ref)
	if it == nil {
		return
	}
	res := r.export(it)
	edit(&res)
	res.Kind, res.ID = ref.Kind, ref.ID
	switch {
	case res.Status != it.Status && res.State == it.State:
		res.State = cloud.Ready
	case res.Status == it.Status && res.State != it.State:
		res.Status = ""
	}
	r.store(it, res)
	r.removeIfEnded(it)
}

// SetQuirks replaces a resource's quirks, and ignores one that is absent.
func (r *Region) SetQuirks(ref cloud.Ref, q Quirks) {
	defer r.enter()()
	if it := r.live(ref); it != nil {
		it.quirks = q
		it.listedFrom = r.now.Add(q.HiddenFor)
	}
}

// export returns a copy that shares nothing with the item.
func (r *Region) export(it *item) cloud.Resource {
	res := it.Resource
	res.Tags, res.IPs, res.Links = maps.Clone(res.Tags), slices.Clone(res.IPs), slices.Clone(res.Links)
	res.Contents.Listeners, res.Contents.Members = slices.Clone(res.Contents.Listeners), slices.Clone(res.Contents.Members)
	res.Labels = maps.Clone(res.Labels)
	if it.Kind == cloud.Instance {
		for _, holder := range r.holding(it, "", cloud.DiesWith) {
			res.Links = append(res.Links, cloud.Link{Type: cloud.TakesAlong, To: holder.Ref()})
		}
	}
	return res
}
