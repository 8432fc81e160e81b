package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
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
		doomed := func(user *node) bool { return user.model != nil && user.model.action == Delete }
		if i := slices.IndexFunc(n.users(), doomed); i >= 0 {
			beside = n.users()[i].model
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
	}
	return EvidenceAttachment
}
