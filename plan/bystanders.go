package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// findBystanders explains what stands next to a model and is not its own, so
// that nobody has to wonder whether it was seen.
func (b *builder) findBystanders() {
	var loosePorts []string
	b.eachNode(func(n *node) {
		if n.model != nil && n.model.selected {
			if n.recordedBy != nil && n.recordedBy != n.model {
				n.recordedBy.bystanders = append(n.recordedBy.bystanders, n)
			}
			return
		}
		beside := n.shownWith
		doomed := func(user *node) bool {
			return user.model != nil && (user.model.action == Delete || user.action == Delete)
		}
		neighbours := append(n.users(), n.nears(ofType(cloud.SubPort))...)
		if i := slices.IndexFunc(neighbours, doomed); i >= 0 {
			beside = neighbours[i].model
		}
		if n.recordedBy != nil && n.recordedBy.selected {
			beside = n.recordedBy
		}
		if n.shownWith = beside; beside != nil {
			beside.bystanders = append(beside.bystanders, n)
		}
		switch {
		case n.released:
			n.keep(ReasonReleased, "its model tag is empty")
		case beside == nil:
			if n.Kind == cloud.Port && n.claimable() && len(n.users()) == 0 && len(n.nears(ofType(cloud.SubPort))) == 0 {
				loosePorts = append(loosePorts, n.ID)
			}
		case n.model != nil:
			n.keep(ReasonNotOwned, "it belongs to "+n.model.label())
		case len(n.nears(ofType(cloud.SubPort))) > 0:
			n.keep(ReasonNotOwned, "it is a subport of the model's trunk, and nothing proves it the model's")
		case n.lapsed != "":
			n.keep(ReasonNotOwned, n.lapsed)
		case slices.ContainsFunc(n.users(), func(server *node) bool { return rules.MayDieWith(n.Resource, server.Resource) && !kept(server) }):
			n.keep(ReasonNotOwned, "it has a name of its own; but if Nova made it, it goes with its server unless you protect or detach it")
		default:
			n.keep(ReasonNotOwned, "nothing proves it the model's")
		}
	})
	if len(loosePorts) > 0 && b.in.Purpose == Kill && slices.ContainsFunc(b.selected(), (*model).present) {
		b.warn("unbound ports with no link to any model are left alone: %s", listSome(loosePorts))
	}
}

// bystanderEvidence returns the little that ties a bystander to the model it is shown with.
func (n *node) bystanderEvidence() Evidence {
	switch {
	case n.recordedBy != nil && n.recordedBy == n.shownWith:
		return EvidenceRecord
	case n.released:
		return EvidenceTag
	case n.lapsed != "":
		return EvidenceJournal
	}
	return EvidenceAttachment
}
