package planner

import (
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// write sets the verdicts down in the document.
func (p *planner) write() {
	doc := p.doc
	doc.Selected = !p.coversEverything()
	doc.Options = p.options()
	doc.Controllers = list.Filter(p.Record.Controllers, func(c plan.Controller) bool {
		return !c.Aside || slices.ContainsFunc(p.chosen, func(m *rules.Model) bool { return m.ControllerUUID == c.UUID })
	})
	for _, region := range p.Regions {
		doc.Scopes = append(doc.Scopes, p.scopeOf(region))
		doc.Errors = append(doc.Errors, unreadErrors(region)...)
	}
	for _, m := range p.chosen {
		doc.Models = append(doc.Models, p.modelOf(m))
	}
	doc.Skipped = list.Map(p.skipped, func(m *rules.Model) plan.Model { return p.keptModel(m, *p.WhySkipped(m)) })
	if p.FollowsModels() {
		doc.Skipped = p.Earlier.Skipped
	}
	for _, r := range p.Resources {
		if p.isChosen[r.Owner] {
			doc.Resources = append(doc.Resources, p.ownItem(r))
		} else if m := p.shownWith(r); p.isChosen[m] {
			doc.Resources = append(doc.Resources, itemOf(r, m, bystanderEvidence(r, m), p.bystanderVerdict(r)))
		} else if r.Signature.Released && !doc.Selected {
			doc.Resources = append(doc.Resources, itemOf(r, wholeTarget, plan.EvidenceTag, p.bystanderVerdict(r)))
		}
	}
}

func (p *planner) options() plan.Options {
	options := plan.Options{Include: p.Policy.Include, KeepStorage: p.Policy.KeepStorage, Protect: p.Policy.Protect}
	options.OlderThanSeconds = p.Policy.MinAge.Seconds()
	if p.Purpose == plan.Sweep {
		options.OlderThanSeconds = p.Policy.OlderThan.Seconds()
		options.TTLSeconds = p.Policy.TTL.Seconds()
		options.Match = p.Policy.Match
		options.TTLs = p.Policy.TTLs
		options.TTLTags = p.Policy.TTLTags
		options.GraceSeconds = p.Policy.Grace.Seconds()
	}
	return options
}

func (p *planner) scopeOf(region *rules.Region) plan.Scope {
	others := list.Filter(region.Resources, func(r *rules.Resource) bool {
		return !countsForModel(r) && !r.Kind.OfWorkload() && r.Manager == ""
	})
	scope := plan.Scope{Place: region.Place, AccountName: region.Scope.AccountName, Unread: region.UnreadKinds, Other: usageOf(others)}
	scope.Followed = len(region.FollowedFor) > 0
	scope.OtherProject = region.OtherProject
	if p.Purpose == plan.Status && p.Selection.Empty() {
		scope.Clusters = region.Workload.Unplaced()
		scope.Others = list.Map(others, func(r *rules.Resource) plan.Other {
			return plan.Other{Ref: r.Ref(), Name: r.Name, Created: r.Created.UTC(), Size: r.Size, Tags: r.Tags}
		})
	}
	return scope
}

func countsForModel(r *rules.Resource) bool { return r.Proven() || r.Evidence.OfWorkload() }

func usageOf(resources []*rules.Resource) (usage plan.Usage) {
	for _, r := range resources {
		usage.Add(r.Kind, r.Size)
	}
	return usage
}

// unreadErrors tells each cause, such as a region that is down, once.
func unreadErrors(region *rules.Region) []plan.Problem {
	var causes []string
	kinds := map[string][]string{}
	for _, kind := range region.UnreadKinds {
		cause := region.Unread[kind].Error()
		causes = list.AppendNew(causes, cause)
		kinds[cause] = append(kinds[cause], string(kind))
	}
	return list.Map(causes, func(cause string) plan.Problem {
		return plan.Problem{Target: region.Target, Detail: fmt.Sprintf("%s could not be listed in full (%s): %s", region.Label(), say.Some(kinds[cause]), cause)}
	})
}

func itemOf(r *rules.Resource, m *rules.Model, evidence plan.Evidence, v rules.Verdict) plan.Item {
	return plan.Item{
		Kind: r.Kind, ID: r.ID, Name: r.Name, ModelUUID: m.UUID, Action: plan.Keep, Reason: v.Reason, Detail: v.Detail, Evidence: evidence,
		Place: r.Region.Place, Status: r.Status, Created: r.Created.UTC(), Size: r.Size, Tags: r.Tags, Serial: r.Serial, Image: r.Image, Via: r.Via,
	}
}

func (p *planner) ownItem(r *rules.Resource) plan.Item {
	v := p.verdictOn(r)
	item := itemOf(r, r.Owner, r.Evidence, v)
	if v.Release {
		item.Steps = []plan.Step{{Op: plan.OpRelease}}
	}
	if !v.Allowed {
		item.Left = p.isLeft(r, v.Reason)
		return item
	}
	order := p.decision.OrderOf(r)
	item.Action = plan.Delete
	item.After = list.Map(order.After, (*rules.Resource).Ref)
	item.Steps = p.stepsFor(r)
	item.BlockedBy = order.BlockedBy
	item.Command = order.Command
	item.Left = len(order.BlockedBy) > 0
	return item
}

// isLeft reports whether a resource that stays should have gone.
func (p *planner) isLeft(r *rules.Resource, reason plan.Reason) bool {
	if !p.Owed(r) || reason == plan.ReasonKeepStorage || reason == plan.ReasonRefused {
		return false
	}
	// What a sweep keeps, it keeps on purpose, unless the cloud will not let go of it.
	if p.Purpose == plan.Sweep {
		retained := r.Retained && reason == plan.ReasonNotIncluded && p.goesWhole(r.Owner)
		stillObstructed := reason == plan.ReasonNotInPlan && p.WasLeft(r)
		return reason == plan.ReasonManaged || p.verdictOn(r).Obstructed || stillObstructed || retained || p.sweepFallsShortOf(r)
	}
	return p.Purpose.Ends()
}
