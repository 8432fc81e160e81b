package gate

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// Link is what made a resource its model's, until a delete erased that. Its Via is the parent.
type Link struct {
	plan.Item
	// Tentative means that the delete did not happen after all.
	Tentative bool
	// indirect means that the delete was not the parent's, but that of what the parent is part of.
	indirect bool
}

// startMemory adds the plan to the journal's memory, as the run does on disk.
func (g *Gate) startMemory() {
	memory := plan.Memory{Models: slices.Clone(g.in.Memory.Models), Gone: g.in.Memory.Gone}
	for uuid, m := range g.models {
		intended := m.Action != plan.Keep || m.Reason == plan.ReasonGrace
		if intended && !slices.ContainsFunc(memory.Models, func(r plan.RememberedModel) bool { return r.UUID == uuid }) {
			m.Reason = "" // the run is not one that was cut short
			memory.Models = append(memory.Models, plan.RememberedModel{Model: m})
		}
	}
	// An instance that still stands was not deleted, so its links are recorded anew when it is.
	for _, item := range g.in.Memory.Items {
		if item.Via.Kind != cloud.Instance || !g.stands(item.Place.Key(item.Via)) {
			g.links[item.Key()] = Link{Item: item}
		}
	}
	g.in.Memory = memory
	// A dying model's record drops what still exists, and a deleted instance shows no tags.
	for _, r := range rules.Index(g.Input(g.in.Now)).Resources {
		standsAlone := r.Proven() && r.Via == cloud.Ref{}
		if standsAlone && g.planned[r.Key()] != nil {
			g.links[r.Key()] = g.linkOf(r.Proof())
		}
	}
}

func (g *Gate) stands(key plan.Key) bool {
	r := g.seen[key].Resource
	return r != nil && !g.in.Gone[key] && !r.State.Leaving()
}

func (g *Gate) confirmedLinks() (items []plan.Item) {
	for _, link := range g.links {
		if !link.Tentative {
			items = append(items, link.Item)
		}
	}
	return items
}

func (g *Gate) linksErasedWith(r *rules.Resource) (links []Link) {
	for _, proof := range r.ErasedWith() {
		link := g.linkOf(proof)
		link.indirect = proof.Via != r.Ref()
		links = append(links, link)
	}
	return links
}

// linkOf adds to a proof what the plan means to do with the resource, and why.
func (g *Gate) linkOf(proof plan.Item) Link {
	proof.Action = plan.Delete
	proof.Reason = g.models[proof.ModelUUID].Reason
	if item := g.items[proof.Key()]; item != nil {
		proof.Action = item.Action
		proof.Reason = item.Reason
		proof.Left = item.Left
	}
	return Link{Item: proof}
}

// NoteErased keeps the links of a change that is about to be sent. They count once a read shows its effect.
func (g *Gate) NoteErased(links []Link) {
	for _, link := range links {
		g.links[link.Key()] = link
	}
}

// Remember keeps links that count at once: another run's, or ones that are taken back.
func (g *Gate) Remember(links []Link) {
	g.NoteErased(links)
	g.decision = nil
}

// forgetRescued drops for good the link of whatever someone has taken off a living parent.
func (g *Gate) forgetRescued() {
	for key, item := range g.items {
		link, recorded := g.links[key]
		erasedByDelete := recorded && !link.Tentative && !link.indirect
		parent := item.Place.Key(item.Via)
		if !erasedByDelete && g.stands(parent) && isTakenOff(key, g.seen[key].Resource, g.seen[parent].Resource) {
			delete(g.links, key)
			item.Via = cloud.Ref{}
		}
	}
}

func isTakenOff(key plan.Key, part, parent *cloud.Resource) bool {
	return part != nil && parent != nil && !rules.IsPartOf(key.Cloud, part, parent)
}

// ShowsLateRescue reports whether a listing would drop a link although the delete that leads to its loss was sent.
func (g *Gate) ShowsLateRescue(view plan.View) bool {
	listed := map[plan.Key]*cloud.Resource{}
	for i := range view.Resources {
		listed[view.Place().Key(view.Resources[i].Ref())] = &view.Resources[i]
	}
	for key, link := range g.links {
		parent := link.Place.Key(link.Via)
		if link.indirect && !link.Tentative && g.stands(parent) && isTakenOff(key, listed[key], listed[parent]) {
			return true
		}
	}
	return false
}
