package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// findBystanders explains what stands next to a model and is not its own, so
// that nobody has to wonder whether it was seen.
func (v *verdicts) findBystanders() {
	var loosePorts []string
	doomed := func(n *node) bool { return v.goes(n) || v.modelGoes(v.owner(n)) }
	suggested := v.shortNameIndex()
	for _, n := range v.nodes {
		c := v.claim(n)
		if c.twinned && v.verdict(n).reason == ReasonAmbiguous {
			v.verdict(n).detail = c.lapsed
		}
		v.shownWith[n.index] = c.formerly
		if v.isChosen[c.model] {
			continue
		}
		if c.formerly == nil && c.disputed && n.CopySign != "" {
			v.shownWith[n.index] = suggested(n)
		}
		neighbours := append(n.users(), n.nears(ofType(cloud.SubPort))...)
		if v.isChosen[c.recordedBy] {
			v.shownWith[n.index] = c.recordedBy
		} else if neighbour := first(neighbours, doomed); neighbour != nil {
			v.shownWith[n.index] = v.owner(neighbour)
		}
		switch {
		case n.mark.Released && n.region.row().ReusedIDs:
			*v.verdict(n) = keep(ReasonReleased, "it has Juju's name, and its keys were removed")
		case n.mark.Released:
			*v.verdict(n) = keep(ReasonReleased, "its model tag is empty")
		case v.shownWith[n.index] != nil:
			*v.verdict(n) = keep(ReasonNotOwned, v.whyNotOwned(n))
		case n.Kind == cloud.Port && v.claimable(n) && len(neighbours)+len(n.nears(ofType(cloud.ListensOn))) == 0:
			loosePorts = append(loosePorts, n.ID)
		}
	}
	if len(loosePorts) > 0 && v.requested && slices.ContainsFunc(v.chosenModels, (*model).present) {
		v.warn("unbound ports with no link to any model are left alone: %s", listSome(loosePorts))
	}
}

func (v *verdicts) whyNotOwned(n *node) string {
	switch {
	case v.owner(n) != nil:
		return "it belongs to " + v.owner(n).label()
	case len(n.nears(ofType(cloud.SubPort))) > 0:
		return "it is a subport of the model's trunk, and nothing proves it the model's"
	case slices.ContainsFunc(n.users(), func(server *node) bool { return rules.MayDieWith(n.Resource, server.Resource) && v.goes(server) }):
		return "it has a name of its own; but Nova deletes it with the server if Nova made it, and protecting it keeps the server"
	case v.claim(n).lapsed != "":
		return v.claim(n).lapsed
	}
	return "nothing proves it the model's"
}

// bystanderEvidence returns the little that ties a bystander to the model that it is shown with.
func (v *verdicts) bystanderEvidence(n *node) Evidence {
	switch {
	case v.claim(n).recordedBy == v.shownWith[n.index]:
		return EvidenceRecord
	case n.mark.Released, v.claim(n).formerly != nil && (v.claim(n).disputed || n.region.row().ReusedIDs):
		return EvidenceTag
	case v.claim(n).disputed && n.CopySign != "":
		return EvidenceShortName
	case v.claim(n).hinted:
		return EvidenceHint
	case v.claim(n).lapsed != "":
		return EvidenceJournal
	}
	return EvidenceAttachment
}

// findUnattributed reports what looks like Juju's and cannot be proven any model's.
func (v *verdicts) findUnattributed() {
	everything := v.selection.Empty() && v.byPolicy
	for _, n := range v.nodes {
		switch c := v.claim(n); {
		case n.Kind == cloud.Profile && len(n.users()) > 0: // Juju before 3.6.11 names every profile so
		case c.evidence == EvidenceShortName && v.stays(n) && (everything || v.isChosen[c.model]):
			v.report(c.model, Finding{Kind: FindingUnattributed, Resource: n.Ref(),
				Detail: n.Name + " has the model's short name, but no tag or link proves it the model's"})
		case everything && v.claimable(n) && n.Kind != cloud.SecurityGroup && len(n.shortNames()) > 0:
			v.report(noModel, Finding{Kind: FindingUnattributed, Resource: n.Ref(),
				Detail: n.Name + " has a name like Juju's, but nothing ties it to one model"})
		}
	}
}
