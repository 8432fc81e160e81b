package rules

import (
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/list"
)

// lookup lets a rule about one model read only a part of a region. It decides nothing.
type lookup struct {
	byClue map[string][]*Resource
	// linkingTo holds what tells of a link to each resource, listed or not.
	linkingTo map[cloud.Ref][]*Resource
}

func (r *Region) lookUp() *lookup {
	if r.lookup != nil {
		return r.lookup
	}
	r.lookup = &lookup{byClue: map[string][]*Resource{}, linkingTo: map[cloud.Ref][]*Resource{}}
	for _, resource := range r.Resources {
		for _, clue := range list.Set(r.cloud.cluesOn(resource)) {
			r.lookup.byClue[clue] = append(r.lookup.byClue[clue], resource)
		}
		for _, link := range resource.Links {
			r.lookup.linkingTo[link.To] = append(r.lookup.linkingTo[link.To], resource)
		}
	}
	return r.lookup
}

// recordedBy returns what m's record lists here.
func (r *Region) recordedBy(m *Model) []*Resource {
	return r.listed(slices.Collect(maps.Keys(m.recorded)))
}

// around returns, in order, all that Juju's teardown of m may go by, and what it can reach from there. The
// longest way is from a group to a port in it, to that port's instance, to its other ports, and to their groups.
func (r *Region) around(m *Model) []*Resource {
	found := append(r.recordedBy(m), r.listed(slices.Collect(maps.Keys(m.recordedEarlier)))...)
	for _, clue := range r.cloud.cluesTo(m) {
		found = append(found, r.lookUp().byClue[clue]...)
	}
	found = r.withNeighbours(found)
	found = append(found, r.withNeighbours(list.Filter(found, (*Resource).IsInstance))...)
	return inOrder(found)
}

// withNeighbours adds what links to some resources, and then all that any of them links to.
func (r *Region) withNeighbours(some []*Resource) []*Resource {
	near := slices.Clone(some)
	for _, resource := range inOrder(some) {
		near = append(near, r.lookUp().linkingTo[resource.Ref()]...)
	}
	for _, resource := range inOrder(near) {
		near = append(near, r.listed(list.Map(resource.Links, func(link cloud.Link) cloud.Ref { return link.To }))...)
	}
	return near
}

// inOrder returns each resource once, in the order of Facts.Resources.
func inOrder(resources []*Resource) []*Resource {
	return slices.Compact(slices.SortedFunc(slices.Values(resources), func(a, b *Resource) int { return compareRefs(a.Ref(), b.Ref()) }))
}
