package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// graph is the listed resources, indexed and linked both ways.
type graph struct {
	regions []*region
	// nodes are by region, then kind, then id: an instance comes before its
	// ports, and a port before its address.
	nodes []*node
}

type region struct {
	View
	place Place
	// unread holds the kinds that could not be listed, in order.
	unread []cloud.Kind
	nodes  []*node
	byRef  map[cloud.Ref]*node
}

type node struct {
	*cloud.Resource
	region *region
	// index is its place in graph.nodes, and in what later stages say of each node.
	index int
	mark  rules.Mark
	// out and in are its links to and from what is listed, in the order of the other ends.
	out, in []edge
}

// edge is a link between two listed resources, and what the table says of it.
type edge struct {
	near, far *node
	link      *cloud.Link
	rules.LinkRow
}

// index is the first stage.
func index(views []View) *graph {
	g := &graph{}
	for _, view := range views {
		g.regions = append(g.regions, indexRegion(view))
	}
	slices.SortFunc(g.regions, func(a, b *region) int { return compareKeys(a.place.Key(cloud.Ref{}), b.place.Key(cloud.Ref{})) })
	for _, r := range g.regions {
		g.nodes = append(g.nodes, r.nodes...)
	}
	for i, n := range g.nodes {
		n.index = i
		for j := range n.Links {
			n.connect(&n.Links[j])
		}
	}
	for _, n := range g.nodes {
		slices.SortStableFunc(n.out, func(a, b edge) int { return a.far.index - b.far.index })
		slices.SortStableFunc(n.in, func(a, b edge) int { return a.near.index - b.near.index })
	}
	return g
}

func indexRegion(view View) *region {
	r := &region{View: view, place: view.Place(), byRef: make(map[cloud.Ref]*node, len(view.Resources))}
	r.unread = filter(slices.SortedFunc(maps.Keys(view.Unread), compareKinds), func(kind cloud.Kind) bool { return view.Unread[kind] != nil })
	nodes := make([]node, len(view.Resources))
	for i := range nodes {
		if resource := &view.Resources[i]; r.byRef[resource.Ref()] == nil {
			nodes[i] = node{Resource: resource, region: r, mark: rules.MarkOf(r.place.Cloud, resource)}
			if resource.Kind.OfWorkload() {
				nodes[i].mark = rules.Mark{} // Juju never makes one, so its tag is a copy
			}
			r.byRef[resource.Ref()], r.nodes = &nodes[i], append(r.nodes, &nodes[i])
		}
	}
	slices.SortFunc(r.nodes, func(a, b *node) int { return compareRefs(a.Ref(), b.Ref()) })
	return r
}

func (n *node) connect(link *cloud.Link) {
	e := edge{near: n, far: n.region.byRef[link.To], link: link, LinkRow: rules.Link(link.Type)}
	switch {
	case e.far == nil || e.far == n:
		return
	case link.Type == cloud.MemberOf && len(n.listed(n.Linked(cloud.PartOf))) > 0:
		e.near = n.listed(n.Linked(cloud.PartOf))[0] // a balancer holds what its port does
	case e.Reversed:
		e.near, e.far = e.far, e.near
	case link.Type == cloud.BoundTo && rules.UsersOwn(n.region.place.Cloud, n.Resource, e.far.Resource):
		e.LinkRow = rules.Link(cloud.AttachedTo)
	}
	e.near.out, e.far.in = append(e.near.out, e), append(e.far.in, e)
}

// partlyHidden reports whether a kind that carries Juju's marks is unread in a
// region that showed something. A region that showed nothing hides no part of a
// model seen elsewhere, since a model lives in one region.
func (g *graph) partlyHidden() bool {
	return slices.ContainsFunc(g.regions, func(r *region) bool {
		return r.unreadJujuKind() != "" && slices.ContainsFunc(r.nodes, func(n *node) bool { return !n.Kind.OfWorkload() })
	})
}

// unreadJujuKind returns an unread kind that Juju marks and tears down, or "".
func (r *region) unreadJujuKind() cloud.Kind {
	return first(r.unread, func(kind cloud.Kind) bool { return !rules.Kind(kind).JujuSpares })
}

func (r *region) label() string {
	if r.Scope.AccountName != "" {
		return r.Scope.AccountName + " (" + r.Scope.Account + ")/" + r.Scope.Region
	}
	return r.Scope.Account + "/" + r.Scope.Region
}

func (g *graph) firstTarget() string {
	if len(g.regions) == 0 {
		return ""
	}
	return g.regions[0].Target
}

// searched names the regions in a sentence.
func (g *graph) searched() string { return labels(g.regions) }

func (n *node) key() Key { return n.region.place.Key(n.Ref()) }

func (n *node) label() string {
	if n.Name == "" || n.Name == n.ID {
		return n.Ref().String()
	}
	return n.Ref().String() + " (" + n.Name + ")"
}

// fars returns the far ends of n's links that are such.
func (n *node) fars(such func(edge) bool) []*node {
	return mapTo(filter(n.out, such), func(e edge) *node { return e.far })
}

// nears returns the near ends of the links to n that are such.
func (n *node) nears(such func(edge) bool) []*node {
	return mapTo(filter(n.in, such), func(e edge) *node { return e.near })
}

func ofType(linkType cloud.LinkType) func(edge) bool {
	return func(e edge) bool { return e.link.Type == linkType }
}

func goesFirst(end rules.End) func(edge) bool { return func(e edge) bool { return e.First == end } }

func lends(e edge) bool { return e.Lends != "" }

// hosts returns the instances that n is part of, rather than merely attached to.
func (n *node) hosts() []*node {
	return n.fars(func(e edge) bool { return lends(e) && e.far.isInstance() })
}

// users returns the instances that n is attached to in any way.
func (n *node) users() []*node { return n.fars(func(e edge) bool { return e.far.isInstance() }) }

// unlistedUses returns what n serves and no listing showed.
func (n *node) unlistedUses() []cloud.Ref {
	return filter(rules.Uses(n.Resource), func(ref cloud.Ref) bool { return n.region.byRef[ref] == nil })
}

func (n *node) isInstance() bool { return n.Kind == cloud.Instance }

func (n *node) shortNames() []rules.Name { return rules.Hints(n.region.place.Cloud, n.Resource) }

func (n *node) mayLackDate() bool { return rules.MayLackDate(n.region.place.Cloud, n.Kind) }

func (n *node) fullName() rules.Name {
	name, _ := rules.FullName(n.region.place.Cloud, n.Kind, n.Name)
	return name
}

var kindOrder = cloud.Kinds()

func compareKinds(a, b cloud.Kind) int {
	return slices.Index(kindOrder, a) - slices.Index(kindOrder, b)
}

func compareRefs(a, b cloud.Ref) int {
	if a.Kind != b.Kind {
		return compareKinds(a.Kind, b.Kind)
	}
	return cmp.Compare(a.ID, b.ID)
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Cloud, b.Cloud), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), compareRefs(a.Ref, b.Ref))
}

// listed returns the nodes that these references name in n's region.
func (n *node) listed(refs []cloud.Ref) []*node {
	return filter(mapTo(refs, func(ref cloud.Ref) *node { return n.region.byRef[ref] }), func(other *node) bool { return other != nil })
}

func (r *region) row() rules.CloudRow { return rules.Cloud(r.place.Cloud) }
