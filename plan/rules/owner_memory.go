package rules

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// Deleting an instance erases the links that prove its ports and disks the model's.
// So the journal and a saved plan remember them, and this file says when that counts.

// memory is what the journal or an earlier plan says of a resource.
type memory struct {
	*plan.Item
	// tentative means that nobody saw the link hold as the delete that erased it was sent.
	tentative bool
}

// WorthRemembering reports whether a later run needs the item to finish the
// job: it is an instance, which a listing may hide, or its link will be erased.
func WorthRemembering(item *plan.Item) bool {
	if !plan.IsUUID(item.ModelUUID) || item.Reason == plan.ReasonNotOwned {
		return false
	}
	row := evidence[item.Evidence]
	linked := item.Via != cloud.Ref{}
	if !row.proof {
		return linked
	}
	if row.signed {
		ofInstance := item.Kind == cloud.Instance || item.Kind == cloud.Profile || item.Via.Kind == cloud.Instance
		return item.Action == plan.Delete && (ofInstance || item.Reason == plan.ReasonGhost)
	}
	stillOwed := item.Left || item.Reason == plan.ReasonProtected
	return item.Action == plan.Delete || (linked && stillOwed)
}

// readMemory brings in the journal, and the links of the plan that this one follows.
func (f *Facts) readMemory() {
	for i := range f.Memory.Models {
		remembered := &f.Memory.Models[i]
		if !plan.IsUUID(remembered.UUID) {
			continue
		}
		m := f.ensure(remembered.UUID)
		if m.Journal == nil || remembered.At.After(m.Journal.At) {
			m.Journal = remembered
		}
	}
	// A run knows its own plan, whether or not it has read that back from the journal.
	for _, approved := range f.approval.Models {
		intended := approved.Action != plan.Keep || approved.Reason == plan.ReasonGrace
		if f.Underway && intended && plan.IsUUID(approved.UUID) {
			approved.Reason = "" // it is no run that was cut short
			m := f.ensure(approved.UUID)
			m.Journal = cmp.Or(m.Journal, &plan.RememberedModel{Model: approved})
		}
	}
	for _, m := range f.Models {
		if m.Journal != nil {
			m.learnName(m.Journal.Name, fromJournal)
			m.IsController = m.IsController || m.Journal.IsController
		}
	}
	f.remember(f.Memory.Items, false)
	f.remember(f.Memory.Tentative, true)
	f.remember(f.approval.Resources, true)
}

func (f *Facts) remember(items []plan.Item, tentative bool) {
	for i := range items {
		item := &items[i]
		if !WorthRemembering(item) || f.memories[item.Key()].Item != nil {
			continue
		}
		f.memories[item.Key()] = memory{item, tentative}
		m := f.ensure(item.ModelUUID)
		m.Remembered = append(m.Remembered, item)
	}
}

// recall returns what is remembered of r, if r is as it was and only a delete has broken the link.
func (f *Facts) recall(r *Resource) *plan.Item {
	remembered := f.memories[r.Key()]
	if remembered.Item == nil || r.Name != remembered.Name || f.approval.kept[r.Key()] == plan.ReasonNotOwned {
		return nil
	}
	if f.hasNewUse(r, remembered.Item) {
		return nil
	}
	parent := r.Region.byRef[remembered.Via]
	stillLinked := slices.Contains(uses(r.Resource), remembered.Via)
	if parent != nil && !parent.State.Leaving() {
		// A living instance shows what is part of it. Whoever takes a thing off a living parent has rescued it.
		if parent.IsInstance() || !stillLinked {
			return nil
		}
	}
	// Waiting for a stranger's port harms nothing.
	if !remembered.tentative || f.Purpose == plan.Wait {
		return remembered.Item
	}
	// A link that was only planned needs the cloud's word. The server's name is Juju's to give, and no edited plan's.
	server, _ := read(afterServer, r.Name)
	namedForIt := r.Kind == cloud.Port && remembered.Via.Kind == cloud.Instance && server.Fits(remembered.ModelUUID, "")
	if stillLinked || namedForIt {
		return remembered.Item
	}
	return nil
}

// hasNewUse reports whether r serves something other than what is remembered.
func (f *Facts) hasNewUse(r *Resource, item *plan.Item) bool {
	hadParent := item.Via != cloud.Ref{}
	for _, ref := range uses(r.Resource) {
		if hadParent && ref != item.Via {
			return true
		}
		used := r.Region.byRef[ref]
		if used == nil && (hadParent || f.Gone[r.Region.Place.Key(ref)]) {
			continue
		}
		if used == nil || used.Owner != f.byUUID[item.ModelUUID] {
			return true
		}
	}
	return false
}

// claimByMemory restores a remembered link.
func (f *Facts) claimByMemory(r *Resource) {
	item := f.memories[r.Key()].Item
	// What was signed and no longer is has been taken out of its model.
	if item == nil || evidence[item.Evidence].signed || !r.Region.cloud.knownByID(r) {
		return
	}
	if item.Evidence.OfWorkload() {
		return // its cluster's marks outlive the link, and call for their own --include word
	}
	wasRecorded := item.Evidence == plan.EvidenceRecord || item.Evidence == plan.EvidenceJournal
	if r.IsInstance() && !wasRecorded {
		return // no instance is part of another
	}
	// A dying model's record drops resources that still exist, so only a live, complete one shows that r has left the model.
	m := f.byUUID[item.ModelUUID]
	trustworthy := m.Listed && !m.Dying() && m.Record.HasMachines && m.Record.HasStorage
	removed := trustworthy && item.Via == (cloud.Ref{}) && r.RecordedBy != m
	if removed || f.recall(r) == nil {
		r.Formerly = m
		r.WhyNot = "an earlier plan had it as the model's, but it has changed since, or nothing in the cloud confirms that"
		return
	}
	r.Owner = m
	r.Evidence = cmp.Or(kinds[r.Kind].only, plan.EvidenceJournal)
	r.Via = item.Via
}

// claimUnseenTrunk claims a trunk that could not be listed while its port was
// still bound. A trunk never changes its port, so its age shows that it was there.
func (f *Facts) claimUnseenTrunk(r *Resource) {
	for _, port := range r.LinkedTo(cloud.ParentPort) {
		if port.Evidence != plan.EvidenceJournal || r.Created.IsZero() {
			continue
		}
		began := f.approval.Created
		if port.Owner.Journal != nil {
			began = port.Owner.Journal.Began
		}
		if r.Created.Before(began) {
			r.Owner = port.Owner
			r.Evidence = plan.EvidenceJournal
			r.Via = port.Ref()
		}
	}
}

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
func (links Links) Confirmed() []plan.Item {
	items := make([]plan.Item, 0, len(links))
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
