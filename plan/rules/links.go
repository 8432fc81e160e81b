package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// Link is what made a resource its model's, until a delete erased that. Its Via is the parent.
type Link struct {
	plan.Item
	// Tentative means that the delete did not happen after all.
	Tentative bool
	// indirect means that the delete was not the parent's, but that of what the parent is part of.
	indirect bool
}

// ErasedWith returns what would lose the proof of its owner if r were deleted: its
// parts, theirs, and r itself if only the record lists it.
func (f *Facts) ErasedWith(r *Resource) (links []Link) {
	if r.Evidence == plan.EvidenceRecord {
		links = append(links, f.linkOf(r, cloud.Ref{}))
	}
	if r.Made != nil {
		// An address with no signature has nothing but its balancer to show whose it is.
		for _, address := range r.Region.listed(r.Made.With) {
			if address.Evidence == plan.EvidenceAddress {
				links = append(links, f.linkOf(address, r.Ref()))
			}
		}
	}
	for _, link := range f.linksOfParts(r) {
		link.indirect = link.Via != r.Ref()
		links = append(links, link)
	}
	return links
}

// ErasedByTeardown returns what only m's record proves, of all that Juju is to delete.
func (d *Decision) ErasedByTeardown(m *Model) (links []Link) {
	for _, r := range d.reach(m) {
		if r.Evidence == plan.EvidenceRecord {
			links = append(links, d.linkOf(r, cloud.Ref{}))
		}
	}
	return links
}

func (f *Facts) linksOfParts(r *Resource) (links []Link) {
	for _, part := range slices.Compact(r.parts()) {
		// Kinds are listed apart, so a part may have been taken off between the two listings.
		saysItIsFree := part.State == cloud.Ready && !slices.ContainsFunc(part.Links, func(link cloud.Link) bool { return link.To == r.Ref() })
		if part.Owner != r.Owner || saysItIsFree {
			continue
		}
		links = append(links, f.linkOf(part, r.Ref()))
		links = append(links, f.linksOfParts(part)...)
	}
	return links
}

// linkOf takes the proof from the facts, and from the plan only what it means to do.
func (f *Facts) linkOf(r *Resource, via cloud.Ref) Link {
	item := plan.Item{Kind: r.Kind, ID: r.ID, Place: r.Region.Place, Action: plan.Delete, Reason: f.Approved(r.Owner).Reason}
	if planned := f.approval.items[r.Key()]; planned != nil {
		item = *planned
	}
	item.Name = r.Name
	item.Serial = r.Serial
	item.ModelUUID = r.Owner.UUID
	item.Evidence = r.Evidence
	item.Via = via
	return Link{Item: item}
}

// Links are those that count during one pass.
type Links map[plan.Key]Link

// LinksAtStart returns those with which a pass over the approved plan begins.
func (f *Facts) LinksAtStart() Links {
	links := Links{}
	// An instance that still stands was not deleted, so its links are recorded anew when it is.
	for _, item := range f.Memory.Items {
		parent := f.Resource(item.Place.Key(item.Via))
		stillStands := parent != nil && parent.IsInstance() && !parent.State.Leaving()
		if !stillStands {
			links[item.Key()] = Link{Item: item}
		}
	}
	// A dying model's record drops what still exists, and a deleted instance shows no tags.
	for _, r := range f.Resources {
		standsAlone := r.Proven() && r.Via == cloud.Ref{}
		if standsAlone && f.wasPlanned(r) {
			links[r.Key()] = f.linkOf(r, cloud.Ref{})
		}
	}
	return links
}

// Confirmed returns the links that are not tentative.
func (links Links) Confirmed() (items []plan.Item) {
	for _, link := range links {
		if !link.Tentative {
			items = append(items, link.Item)
		}
	}
	return items
}

// Lookup returns a resource as it was last read, or nil.
type Lookup func(plan.Key) *cloud.Resource

// ForgetRescued drops for good the link of whatever someone has taken off a living parent, here and in the plan's items.
func (links Links) ForgetRescued(items []plan.Item, latest Lookup) {
	for i := range items {
		item := &items[i]
		link, recorded := links[item.Key()]
		erasedByDelete := recorded && !link.Tentative && !link.indirect
		if !erasedByDelete && isRescued(item, latest) {
			delete(links, item.Key())
			item.Via = cloud.Ref{}
		}
	}
}

// ShowLateRescue reports whether some reads would drop a link although the delete that leads to its loss was sent.
func (links Links) ShowLateRescue(latest Lookup) bool {
	for _, link := range links {
		if link.indirect && !link.Tentative && isRescued(&link.Item, latest) {
			return true
		}
	}
	return false
}

func isRescued(item *plan.Item, latest Lookup) bool {
	part, parent := latest(item.Key()), latest(item.Place.Key(item.Via))
	if part == nil || parent == nil {
		return false
	}
	return !parent.State.Leaving() && !isPartOf(item.Cloud, part, parent)
}
