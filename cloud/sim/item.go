package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// item is a resource, and what only the simulator knows of it. TakesAlong is
// never stored: it is the reverse of DiesWith.
type item struct {
	cloud.Resource
	quirks Quirks
	owner  string
	// position is the index in Region.byKind.
	position int
	// primary marks the port or root volume that an instance was made with.
	primary    bool
	listedFrom time.Time
	updated    time.Time
	goneAt     time.Time
	// deleteAsked is when the delete in progress was accepted, if one is.
	deleteAsked time.Time
}

// attachmentTypes are the links from a volume or port to an instance.
var attachmentTypes = []cloud.LinkType{cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith}

func (it *item) gone() bool { return !it.goneAt.IsZero() }

func (it *item) links(types ...cloud.LinkType) []cloud.Link {
	var links []cloud.Link
	for _, link := range it.Links {
		if slices.Contains(types, link.Type) {
			links = append(links, link)
		}
	}
	return links
}

// link returns the first link of one of the types, or the zero Link.
func (it *item) link(types ...cloud.LinkType) cloud.Link {
	for _, link := range it.Links {
		if slices.Contains(types, link.Type) {
			return link
		}
	}
	return cloud.Link{}
}

func (it *item) attached() bool { return it.link(attachmentTypes...).To.ID != "" }

// linksTo tells whether a link of one of the types leads to target.
func (it *item) linksTo(target *item, types ...cloud.LinkType) bool {
	return slices.ContainsFunc(it.Links, func(link cloud.Link) bool { return link.To == target.Ref() && slices.Contains(types, link.Type) })
}

func (it *item) ip() string {
	if len(it.IPs) == 0 {
		return ""
	}
	return it.IPs[0]
}

func (r *Region) owns(it *item) bool { return it.owner == r.cloud.account }

func (r *Region) live(ref cloud.Ref) *item {
	if it := r.items[ref]; it != nil && !it.gone() {
		return it
	}
	return nil
}

// listed tells whether a listing shows the item now, lag included.
func (r *Region) listed(it *item) bool {
	if r.cloud.onlooking {
		return !it.gone()
	}
	if it.gone() {
		since, flicker := r.now.Sub(it.goneAt), r.cloud.opts.Flicker
		return since >= flicker/2 && since < flicker
	}
	return !r.now.Before(it.listedFrom)
}

// holding returns the live items of a kind, or of any if it is empty, that have
// a link of one of the types to target.
func (r *Region) holding(target *item, kind cloud.Kind, types ...cloud.LinkType) []*item {
	var found []*item
	for holder := range r.holders[target.Ref()] {
		if holder.linksTo(target, types...) && (kind == "" || holder.Kind == kind) {
			found = append(found, holder)
		}
	}
	slices.SortFunc(found, inOrderAdded)
	return found
}

// held tells whether anything but target itself is holding it.
func (r *Region) held(target *item, kind cloud.Kind, types ...cloud.LinkType) bool {
	return slices.ContainsFunc(r.holding(target, kind, types...), func(holder *item) bool { return holder != target })
}

func inOrderAdded(a, b *item) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.position, b.position))
}

// setLinks replaces a live item's links, and keeps the indexes and status true.
func (r *Region) setLinks(it *item, links []cloud.Link) {
	r.unindex(it)
	it.Links, it.updated = links, r.now
	for _, link := range links {
		if r.holders[link.To] == nil {
			r.holders[link.To] = map[*item]struct{}{}
		}
		r.holders[link.To][it] = struct{}{}
	}
	if it.State == cloud.Ready && slices.Contains(settledStatuses[it.Kind], it.Status) {
		r.setState(it, cloud.Ready)
	}
}

func (r *Region) unindex(it *item) {
	for _, link := range it.Links {
		delete(r.holders[link.To], it)
	}
}

func (r *Region) dropLinks(it *item, drop func(cloud.Link) bool) {
	r.setLinks(it, slices.DeleteFunc(slices.Clone(it.Links), drop))
}

// groupsOf returns the groups of a port that still exist.
func (r *Region) groupsOf(port *item) []groupRef {
	var groups []groupRef
	for _, ref := range port.Linked(cloud.MemberOf) {
		if group := r.live(ref); group != nil {
			groups = append(groups, groupRef{group.ID, group.Name})
		}
	}
	return groups
}

// candidates returns the items of a kind, gone or not, in the order added: all
// of them, or those with the given ids.
func (r *Region) candidates(kind cloud.Kind, ids []string) []*item {
	if len(ids) == 0 {
		return r.byKind[kind]
	}
	var found []*item
	for _, id := range ids {
		if it := r.items[cloud.Ref{Kind: kind, ID: id}]; it != nil {
			found = append(found, it)
		}
	}
	slices.SortFunc(found, inOrderAdded)
	return slices.Compact(found)
}

// page returns up to limit of the candidates that match, from a position on.
func page(candidates []*item, from, limit int, match func(*item) bool) []*item {
	start, _ := slices.BinarySearchFunc(candidates, from, func(it *item, from int) int { return it.position - from })
	var found []*item
	for _, it := range candidates[start:] {
		if len(found) == limit {
			break
		}
		if match(it) {
			found = append(found, it)
		}
	}
	return found
}

// pageLimit is the least of the limits that are set, Options.PageSize included.
func (c *Cloud) pageLimit(limit, asked int) int {
	for _, other := range []int{asked, c.opts.PageSize} {
		if other > 0 {
			limit = min(limit, other)
		}
	}
	return limit
}

// device is where a volume is attached. One that dies with its instance is the root disk, unless it is a DataDisk.
func (it *item) device(attachment cloud.Link) string {
	if attachment.Type == cloud.DiesWith && !it.DataDisk {
		return "/dev/xvda"
	}
	return "/dev/xvdf"
}
