package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// spread keeps whatever a kept resource needs, until nothing more changes.
func (b *builder) spread() {
	for changed := true; changed; {
		changed = b.keepNeededControllers()
		b.eachNode(func(n *node) {
			if n.action != Delete {
				return
			}
			if reason, detail := b.neededBecause(n); reason != "" {
				n.keep(reason, detail)
				changed = true
			}
		})
	}
}

func kept(n *node) bool { return n.action == Keep }

func firstKept(nodes []*node) *node {
	if i := slices.IndexFunc(nodes, kept); i >= 0 {
		return nodes[i]
	}
	return nil
}

// neededBecause says why something that stays needs n to stay too.
func (b *builder) neededBecause(n *node) (Reason, string) {
	for _, e := range n.in {
		// A port of the user's own keeps its server only if it is protected.
		if kept(e.near) && rules.MayDieWith(e.near.Resource, n.Resource) && (!e.FarMayGo || b.protects(e.near)) {
			return ReasonHoldsKept, "deleting it would take along " + e.near.label() + ", which is kept"
		}
	}
	for _, e := range n.out {
		switch {
		case e.NearMayGo || !kept(e.far):
		case e.far.Kind == cloud.Instance:
			return ReasonInUse, "it is attached to " + e.far.label() + ", which stays"
		case e.far.Kind == cloud.Volume:
			return ReasonInUse, "its " + e.far.label() + " stays"
		default:
			return ReasonInUse, "it is on " + e.far.Ref().String() + ", which stays"
		}
	}
	for _, ref := range rules.Uses(n.Resource) {
		if ref.Kind == cloud.Port && n.view.byRef[ref] == nil && ref != n.via {
			return ReasonInUse, "it is on " + ref.String() + ", which stays"
		}
	}
	if user := n.keptMemberInstance(); user != nil {
		return ReasonInUse, "it is used by " + user.label() + ", which stays"
	}
	return "", ""
}

// keptMemberInstance returns a kept instance of the group's own model that uses
// it. A stranger's instance does not protect the group: it blocks it.
func (n *node) keptMemberInstance() *node {
	for _, member := range n.nears(ofType(cloud.MemberOf)) {
		for _, instance := range append(member.users(), member) {
			if instance.Kind == cloud.Instance && instance.model == n.model && kept(instance) {
				return instance
			}
		}
	}
	return nil
}
