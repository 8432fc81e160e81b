package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Resource is a listed resource, with its links and its owner.
type Resource struct {
	*cloud.Resource
	Region    *Region
	Signature Signature
	Ownership

	// recorders are all the models whose records list it.
	recorders []*Model
	// index is its place in Facts.Resources.
	index int
	// out and in are its links to and from what is listed, in the order of the other ends.
	out, in []edge
}

// edge is a link between two listed resources, and what the table says of it.
type edge struct {
	near, far *Resource
	link      *cloud.Link
	linkRow
}

func (f *Facts) linkResources() {
	for i, r := range f.Resources {
		r.index = i
		for j := range r.Links {
			r.connect(&r.Links[j])
		}
	}
	for _, r := range f.Resources {
		slices.SortStableFunc(r.out, func(a, b edge) int { return a.far.index - b.far.index })
		slices.SortStableFunc(r.in, func(a, b edge) int { return a.near.index - b.near.index })
	}
}

func (r *Resource) connect(link *cloud.Link) {
	e := edge{near: r, far: r.Region.byRef[link.To], link: link, linkRow: links[link.Type]}
	if e.far == nil || e.far == r {
		return
	}
	if e.reversed {
		e.near, e.far = e.far, e.near
	}
	if link.Type == cloud.MemberOf {
		// A balancer holds the groups that its port is in.
		if balancers := r.Region.listed(r.Linked(cloud.PartOf)); len(balancers) > 0 {
			e.near = balancers[0]
		}
	}
	if link.Type == cloud.BoundTo && isUsersOwn(r.Region.cloud, r.Resource, e.far.Resource) {
		e.linkRow = links[cloud.AttachedTo]
	}
	if e.near.DataDisk && e.far.IsInstance() {
		e.inherits = "" // anyone can attach a volume with delete-on-termination, and Juju makes only the root disk so
	}
	e.near.out = append(e.near.out, e)
	e.far.in = append(e.far.in, e)
}

// Key names r across regions.
func (r *Resource) Key() plan.Key { return r.Region.Place.Key(r.Ref()) }

// Label names r in a sentence.
func (r *Resource) Label() string {
	if r.Name == "" || r.Name == r.ID {
		return r.Ref().String()
	}
	return r.Ref().String() + " (" + r.Name + ")"
}

// IsInstance reports whether r runs a machine.
func (r *Resource) IsInstance() bool { return r.Kind == cloud.Instance }

// RunsAgents reports whether r is an instance or a namespace.
func (r *Resource) RunsAgents() bool { return RunsAgents(r.Kind) }

// isAtWork reports whether r is an instance or, in a cluster, an application.
func (r *Resource) isAtWork() bool {
	return r.IsInstance() || (r.Kind == cloud.StatefulSet && !r.State.Leaving())
}

// LinkedTo returns what r has a link of this type to.
func (r *Resource) LinkedTo(linkType cloud.LinkType) []*Resource {
	return r.farEnds(func(e edge) bool { return e.link.Type == linkType })
}

// LinkedFrom returns what has a link of this type to r.
func (r *Resource) LinkedFrom(linkType cloud.LinkType) []*Resource {
	return r.nearEnds(func(e edge) bool { return e.link.Type == linkType })
}

// Users returns the instances that r is attached to in any way.
func (r *Resource) Users() []*Resource {
	return r.farEnds(func(e edge) bool { return e.far.IsInstance() })
}

// parents returns what r inherits its owner from, and parts what inherits from r.
func (r *Resource) parents() []*Resource { return r.farEnds(edge.inheritsOwner) }
func (r *Resource) parts() []*Resource   { return r.nearEnds(edge.inheritsOwner) }

// hosts returns the instances that r is part of, rather than merely attached to.
func (r *Resource) hosts() []*Resource { return list.Filter(r.parents(), (*Resource).IsInstance) }

// unlistedUses returns what r serves and no listing showed.
func (r *Resource) unlistedUses() []cloud.Ref {
	return list.Filter(uses(r.Resource), func(ref cloud.Ref) bool { return r.Region.byRef[ref] == nil })
}

func (e edge) inheritsOwner() bool { return e.inherits != "" }

func (r *Resource) farEnds(passes func(edge) bool) (found []*Resource) {
	for _, e := range r.out {
		if passes(e) {
			found = append(found, e.far)
		}
	}
	return found
}

func (r *Resource) nearEnds(passes func(edge) bool) (found []*Resource) {
	for _, e := range r.in {
		if passes(e) {
			found = append(found, e.near)
		}
	}
	return found
}

// ShortNames returns each way in which r's name could be one that only suggests a model.
func (r *Resource) ShortNames() []Name { return r.Region.cloud.shortNames(r.Resource) }

func (r *Resource) fullName() Name { return r.Region.cloud.fullName(r.Resource) }

// lacksDate reports whether r has no date although its cloud dates that kind. It then counts as young.
func (r *Resource) lacksDate() bool { return r.Created.IsZero() && r.Region.cloud.dates(r.Kind) }

// isStorage tells a data volume from a root disk.
func (r *Resource) isStorage() bool {
	return r.Kind == cloud.Volume && len(r.hosts()) == 0 && r.Via.Kind != cloud.Instance
}
