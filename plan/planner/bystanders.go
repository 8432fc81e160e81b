package planner

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// What stands next to a model and is not its own is shown with it, so that nobody has to wonder whether it was seen.

// shownWith returns the model beside which a resource of no chosen model's is reported, or nil.
func (p *planner) shownWith(r *rules.Resource) *rules.Model {
	if p.watchesOnly() {
		return nil
	}
	if p.isChosen[r.RecordedBy] {
		return r.RecordedBy
	}
	doomed := func(neighbour *rules.Resource) bool {
		refusedKill := p.Purpose == plan.Kill && p.isChosen[neighbour.Owner]
		return p.decision.Goes(neighbour) || p.decision.GoesWhole(neighbour.Owner) || refusedKill
	}
	if neighbour := list.First(neighboursOf(r), doomed); neighbour != nil {
		return neighbour.Owner
	}
	if r.Formerly == nil && isUnsignedCopy(r) {
		return p.SuggestedBy(r)
	}
	return r.Formerly
}

func neighboursOf(r *rules.Resource) []*rules.Resource {
	return append(r.Users(), r.LinkedFrom(cloud.SubPort)...)
}

func isUnsignedCopy(r *rules.Resource) bool { return r.Disowned && r.CopySign != "" }

// bystanderVerdict says why such a resource stays.
func (p *planner) bystanderVerdict(r *rules.Resource) rules.Verdict {
	if _, tagged := r.Tags[rules.TagModel]; r.Signature.Released && !tagged {
		return rules.Verdict{Reason: plan.ReasonReleased, Detail: "it has Juju's name, and its keys were removed"}
	}
	if r.Signature.Released {
		return rules.Verdict{Reason: plan.ReasonReleased, Detail: "its model tag is empty"}
	}
	v := rules.Verdict{Reason: plan.ReasonNotOwned, Detail: r.WhyNotOwned()}
	if r.Owner != nil {
		return v
	}
	if len(r.LinkedFrom(cloud.SubPort)) > 0 {
		v.Detail = "it is a subport of the model's trunk, and nothing proves it the model's"
	}
	if slices.ContainsFunc(r.Users(), func(server *rules.Resource) bool {
		return rules.MayDieWith(r.Resource, server.Resource) && p.decision.Goes(server)
	}) {
		v.Detail = "it has a name of its own or is older than its server; but the cloud deletes it with the server if the cloud made it, and protecting it keeps the server"
	}
	return v
}

// bystanderEvidence returns the little that ties a resource to the model that it is shown with.
func bystanderEvidence(r *rules.Resource, m *rules.Model) plan.Evidence {
	switch {
	case r.RecordedBy == m:
		return plan.EvidenceRecord
	case r.Signature.Released, r.Formerly != nil && r.Disowned:
		return plan.EvidenceTag
	case isUnsignedCopy(r):
		return plan.EvidenceShortName
	case r.Shared:
		return plan.EvidenceHint
	case r.WhyNot != "":
		return plan.EvidenceJournal
	}
	return plan.EvidenceAttachment
}

// reportBystanders reports what looks like Juju's and cannot be proven any model's.
func (p *planner) reportBystanders() {
	if p.watchesOnly() {
		return
	}
	var loosePorts []string
	for _, r := range p.Resources {
		if p.isLoosePort(r) {
			loosePorts = append(loosePorts, r.ID)
		}
		if r.Kind == cloud.Profile && len(r.Users()) > 0 {
			continue // Juju before 3.6.11 names every profile so
		}
		inScope := p.coversEverything() || p.isChosen[r.Owner]
		if r.Evidence == plan.EvidenceShortName && inScope && !p.goes(r) {
			p.report(r.Owner, plan.Finding{Kind: plan.FindingUnattributed, Resource: r.Ref(),
				Detail: r.Name + " has the model's short name, but no tag or link proves it the model's"})
		}
		// Any group whose name begins with "juju-" could be one of Juju 1.x.
		unclaimed := p.coversEverything() && r.Claimable() && r.Kind != cloud.SecurityGroup
		if unclaimed && len(r.ShortNames()) > 0 {
			p.report(wholeTarget, plan.Finding{Kind: plan.FindingUnattributed, Resource: r.Ref(),
				Detail: string(r.Kind) + " " + r.Name + " has a name like Juju's, but nothing ties it to one model"})
		}
	}
	killsSomething := p.Purpose == plan.Kill && slices.ContainsFunc(p.chosen, (*rules.Model).Present)
	if len(loosePorts) > 0 && killsSomething {
		p.warn("unbound ports with no link to any model are left alone: %s", say.Some(loosePorts))
	}
}

func (p *planner) isLoosePort(r *rules.Resource) bool {
	if r.Kind != cloud.Port || !r.Claimable() {
		return false
	}
	linked := len(neighboursOf(r))+len(r.LinkedFrom(cloud.ListensOn)) > 0
	return !linked && p.shownWith(r) == nil
}
