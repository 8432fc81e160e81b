package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// spread keeps whatever a kept resource needs, until nothing more changes.
func (b *builder) spread() {
	for changed := true; changed; {
		changed = b.keepNeededControllers()
		b.eachNode(func(n *node) {
			if n.action != Delete {
				return
			}
			if reason, detail := n.neededBecause(); reason != "" {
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
func (n *node) neededBecause() (Reason, string) {
	switch n.Kind {
	case cloud.Instance:
		if part := firstKept(n.takenAlong()); part != nil {
			return ReasonHoldsKept, "deleting it would take along " + part.label() + ", which is kept"
		}
	case cloud.Volume, cloud.Port:
		if user := firstKept(n.users()); user != nil {
			return ReasonInUse, "it is attached to " + user.label() + ", which stays"
		}
	case cloud.SecurityGroup:
		if user := n.keptMemberInstance(); user != nil {
			return ReasonInUse, "it is used by " + user.label() + ", which stays"
		}
	case cloud.Address, cloud.Trunk:
		for _, ref := range n.Linked(cloud.AssociatedWith, cloud.ParentPort) {
			if port := n.view.byRef[ref]; (port == nil && ref != n.via) || (port != nil && kept(port)) {
				return ReasonInUse, "it is on " + ref.String() + ", which stays"
			}
		}
	case cloud.Snapshot:
		if volume := firstKept(n.linked(cloud.Pins, cloud.CopyOf)); volume != nil && n.evidence == EvidenceSnapshot {
			return ReasonInUse, "its " + volume.label() + " stays"
		}
	}
	return "", ""
}

// takenAlong returns what the cloud may delete together with instance n.
func (n *node) takenAlong() []*node {
	ports := slices.DeleteFunc(n.linkedFrom(cloud.BoundTo), func(port *node) bool {
		// Nova deletes only the ports that it made: nameless, and after the server.
		return port.Name != "" && !port.Created.IsZero() && port.Created.Before(n.Created)
	})
	return slices.Concat(n.linked(cloud.TakesAlong), n.linkedFrom(cloud.DiesWith), ports)
}

// keptMemberInstance returns a kept instance of the group's own model that uses
// it. A stranger's instance does not protect the group: it blocks it.
func (n *node) keptMemberInstance() *node {
	for _, member := range n.linkedFrom(cloud.MemberOf) {
		for _, instance := range append(member.users(), member) {
			if instance.Kind == cloud.Instance && instance.model == n.model && kept(instance) {
				return instance
			}
		}
	}
	return nil
}
