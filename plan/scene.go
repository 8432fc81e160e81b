package plan

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// view is a View with its resources indexed and linked both ways.
type view struct {
	View
	place Place
	nodes []*node
	byRef map[cloud.Ref]*node
}

// node is a resource, whose it is, and the verdict on it.
type node struct {
	*cloud.Resource
	view    *view
	inbound []edge

	model    *model
	evidence Evidence
	via      cloud.Ref
	// weak means that the evidence rests on a short name.
	weak bool
	// barred means that it can be nobody's: its model tag is empty or garbled,
	// or two records claim it.
	barred   bool
	released bool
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

// edge is a link seen from its far end.
type edge struct {
	from *node
	link *cloud.Link
}

// attachments are the types of link from a volume or port to an instance.
var attachments = []cloud.LinkType{cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith}

func newView(in View) *view {
	v := &view{View: in, place: in.Place(), byRef: make(map[cloud.Ref]*node, len(in.Resources))}
	nodes := make([]node, len(in.Resources))
	v.nodes = make([]*node, 0, len(nodes))
	for i, key := range sortedKeys(in.Resources) {
		if r := &in.Resources[key.index]; v.byRef[r.Ref()] == nil {
			nodes[i] = node{Resource: r, view: v, action: Keep}
			v.byRef[r.Ref()] = &nodes[i]
			v.nodes = append(v.nodes, &nodes[i])
		}
	}
	for _, n := range v.nodes {
		for i := range n.Links {
			if to := v.byRef[n.Links[i].To]; to != nil && to != n {
				to.inbound = append(to.inbound, edge{from: n, link: &n.Links[i]})
			}
		}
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

// linked returns what exists at the far end of n's links of these types.
func (n *node) linked(types ...cloud.LinkType) []*node {
	var found []*node
	for _, link := range n.Links {
		if slices.Contains(types, link.Type) {
			if to := n.view.byRef[link.To]; to != nil && to != n {
				found = append(found, to)
			}
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return compareRefs(a.Ref(), b.Ref()) })
	return found
}

// linkedFrom returns what points at n with a link of these types.
func (n *node) linkedFrom(types ...cloud.LinkType) []*node {
	var found []*node
	for _, e := range n.inbound {
		if slices.Contains(types, e.link.Type) {
			found = append(found, e.from)
		}
	}
	return found
}

// hosts returns the instances that n is part of, rather than merely attached to.
func (n *node) hosts() []*node {
	return append(n.linked(cloud.BoundTo, cloud.DiesWith), n.linkedFrom(cloud.TakesAlong)...)
}

// users returns the instances that n is attached to in any way.
func (n *node) users() []*node {
	return append(n.linked(attachments...), n.linkedFrom(cloud.TakesAlong)...)
}

// proven reports whether the evidence is enough to delete n with no opt-in.
func (n *node) proven() bool {
	return n.model != nil && !n.weak && n.evidence != EvidenceAddress && n.evidence != EvidenceSnapshot
}

// marked reports whether Juju itself would recognise n by its tag or name.
func (n *node) marked() bool { return n.evidence.isMark() }

func (e Evidence) isMark() bool { return e == EvidenceTag || e == EvidenceName }

// machine returns the number of the machine that an instance was launched for.
func (n *node) machine() string {
	if r, ok := readMachineTag(n.Tags[tagMachine]); ok {
		return r.machine
	}
	for _, r := range readShortName(n.Kind, n.Name) {
		if r.fits(n.model) {
			return r.machine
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
