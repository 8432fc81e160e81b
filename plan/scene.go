package plan

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// view is a View with its resources indexed and linked both ways.
type view struct {
	View
	place Place
	// unread holds the kinds that could not be listed, in order.
	unread []cloud.Kind
	nodes  []*node
	byRef  map[cloud.Ref]*node
}

// node is a resource, whose it is, and the verdict on it.
type node struct {
	*cloud.Resource
	view *view
	// out and in are its links to and from what is listed, in the order of the other ends.
	out, in []edge

	mark     rules.Mark
	model    *model
	evidence Evidence
	via      cloud.Ref
	// weak means that the evidence rests on a short name.
	weak bool
	// barred means that it can be nobody's: its model tag is empty or garbled,
	// or two records claim it.
	barred   bool
	released bool
	// lapsed says why a record or a memory that names it does not count.
	lapsed string
	// recordedBy is a model whose record lists it, whatever its tags say.
	recordedBy *model
	// shownWith is the model beside which a bystander is reported.
	shownWith *model

	action    Action
	reason    Reason
	detail    string
	command   string
	steps     []Step
	after     []*node
	blockedBy []Blocker
}

// edge is a link between two listed resources, and what the table says of it.
type edge struct {
	near, far *node
	link      *cloud.Link
	rules.LinkRow
}

func connect(from, to *node, link *cloud.Link) {
	e := edge{near: from, far: to, link: link, LinkRow: rules.Link(link.Type)}
	if e.Reversed {
		e.near, e.far = to, from
	}
	if link.Type == cloud.BoundTo && rules.UsersOwn(from.view.place.Cloud, from.Resource, to.Resource) {
		e.LinkRow = rules.Link(cloud.AttachedTo)
	}
	e.near.out, e.far.in = append(e.near.out, e), append(e.far.in, e)
}

func newView(in View) *view {
	v := &view{View: in, place: in.Place(), byRef: make(map[cloud.Ref]*node, len(in.Resources))}
	for kind, err := range in.Unread {
		if err != nil {
			v.unread = append(v.unread, kind)
		}
	}
	slices.SortFunc(v.unread, func(a, b cloud.Kind) int { return compareRefs(cloud.Ref{Kind: a}, cloud.Ref{Kind: b}) })
	nodes := make([]node, len(in.Resources))
	v.nodes = make([]*node, 0, len(nodes))
	for i, key := range sortedKeys(in.Resources) {
		if r := &in.Resources[key.index]; v.byRef[r.Ref()] == nil {
			nodes[i] = node{Resource: r, view: v, action: Keep, mark: rules.MarkOf(v.place.Cloud, r)}
			v.byRef[r.Ref()] = &nodes[i]
			v.nodes = append(v.nodes, &nodes[i])
		}
	}
	for _, n := range v.nodes {
		for i := range n.Links {
			if to := v.byRef[n.Links[i].To]; to != nil && to != n {
				connect(n, to, &n.Links[i])
			}
		}
	}
	for _, n := range v.nodes {
		slices.SortStableFunc(n.out, func(a, b edge) int { return compareRefs(a.far.Ref(), b.far.Ref()) })
		slices.SortStableFunc(n.in, func(a, b edge) int { return compareRefs(a.near.Ref(), b.near.Ref()) })
	}
	return v
}

// sortKey holds a resource's kind and the start of its id, so that sorting a
// large project seldom has to fetch a resource from memory.
type sortKey struct {
	head  uint64
	index int
}

// sortedKeys orders resources as compareRefs does, and repeats by their position.
func sortedKeys(resources []cloud.Resource) []sortKey {
	keys := make([]sortKey, len(resources))
	for i := range resources {
		head := [8]byte{byte(slices.Index(kindOrder, resources[i].Kind) + 1)}
		copy(head[1:], resources[i].ID)
		keys[i] = sortKey{binary.BigEndian.Uint64(head[:]), i}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Or(cmp.Compare(resources[a.index].ID, resources[b.index].ID), a.index-b.index)
	})
	return keys
}

func (n *node) key() Key { return n.view.place.Key(n.Ref()) }

// fars returns the far ends of n's links that are such.
func (n *node) fars(such func(edge) bool) (found []*node) {
	for _, e := range n.out {
		if such(e) {
			found = append(found, e.far)
		}
	}
	return found
}

// nears returns the near ends of the links to n that are such.
func (n *node) nears(such func(edge) bool) (found []*node) {
	for _, e := range n.in {
		if such(e) {
			found = append(found, e.near)
		}
	}
	return found
}

func ofType(linkType cloud.LinkType) func(edge) bool {
	return func(e edge) bool { return e.link.Type == linkType }
}

func lends(e edge) bool { return e.Lends != "" }

// hosts returns the instances that n is part of, rather than merely attached to.
func (n *node) hosts() []*node {
	return n.fars(func(e edge) bool { return lends(e) && e.far.Kind == cloud.Instance })
}

// users returns the instances that n is attached to in any way.
func (n *node) users() []*node {
	return n.fars(func(e edge) bool { return e.far.Kind == cloud.Instance })
}

// proven reports whether the evidence is enough to delete n with no opt-in.
func (n *node) proven() bool {
	return n.model != nil && !n.weak && rules.Evidence(n.evidence).Proof
}

// marked reports whether Juju itself would recognise n by its tag or name.
func (n *node) marked() bool { return rules.Evidence(n.evidence).Mark }

// machine returns the number of the machine that an instance was launched for.
func (n *node) machine() string {
	if r, ok := rules.MachineTag(n.Resource); ok {
		return r.Machine
	}
	for _, r := range rules.ShortNames(n.Kind, n.Name) {
		if r.Fits(n.model.uuid, n.model.name) {
			return r.Machine
		}
	}
	return ""
}

// label names n in a sentence.
func (n *node) label() string {
	if n.Name == "" || n.Name == n.ID {
		return n.Ref().String()
	}
	return n.Ref().String() + " (" + n.Name + ")"
}

func (n *node) keep(reason Reason, detail string) {
	n.action, n.reason, n.detail, n.steps = Keep, reason, detail, nil
}

var kindOrder = cloud.Kinds()

func compareRefs(a, b cloud.Ref) int {
	if a.Kind != b.Kind {
		return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
	}
	return cmp.Compare(a.ID, b.ID)
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Cloud, b.Cloud), cmp.Compare(a.Account, b.Account),
		cmp.Compare(a.Region, b.Region), compareRefs(a.Ref, b.Ref))
}

// unreadJujuKind returns an unread kind that Juju marks and tears down, or "".
func (v *view) unreadJujuKind() cloud.Kind {
	for _, kind := range v.unread {
		if !rules.Kind(kind).JujuSpares {
			return kind
		}
	}
	return ""
}
