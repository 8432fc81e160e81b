package planner

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// Inquire returns what the verdicts turn on, and nobody has asked the clouds yet.
func Inquire(f *rules.Facts) plan.Questions {
	p := choose(f)
	if p == nil {
		return plan.Questions{}
	}
	p.decide()
	p.foresee()
	p.reportVerdicts()

	q := plan.Questions{Unmatched: p.unmatched, Unseen: p.unseen, Inspect: p.toInspect()}
	q.Locks = p.locksToForesee()
	q.TagsUnknown = list.Map(p.mayMatch, func(m *rules.Model) string { return m.UUID })
	q.Nameless = list.Map(p.unchosenNameless(), func(m *rules.Model) string { return m.UUID })
	q.WithClusters = list.Map(list.AppendNew(p.withClusterSigns(), list.Filter(p.Models, p.mayStillBeLeft)...), (*rules.Model).Label)
	for _, m := range p.chosen {
		q.Missing = append(q.Missing, p.missing(m)...)
		for _, r := range m.Resources {
			if r.LockUnread() && p.awaitsLock(r) && !p.halted {
				q.Locks = append(q.Locks, r.Key())
			}
		}
	}
	return q
}

// missing returns what the record, the journal or an instance says of m and no
// listing showed. Listings lag, and some omit soft-deleted servers.
func (p *planner) missing(m *rules.Model) (keys []plan.Key) {
	want := func(region *rules.Region, ref cloud.Ref) {
		if region.Resource(ref) == nil && region.Unread[ref.Kind] == nil {
			keys = append(keys, region.Place.Key(ref))
		}
	}
	for _, r := range m.Resources {
		if p.decision.Goes(r) || p.decision.OnResource(r).Unread != 0 {
			for _, part := range r.Linked(cloud.TakesAlong) {
				want(r.Region, part)
			}
		}
	}
	for _, region := range p.Regions {
		for _, item := range m.Remembered {
			if item.Kind == cloud.Instance && item.Key() == region.Place.Key(item.Ref()) {
				want(region, item.Ref())
			}
		}
	}
	if m.Record != nil {
		for _, region := range p.Homes(m) {
			for _, machine := range m.Machines(plan.CloudMachine) {
				if ref := (cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}); p.Find(m, ref) == nil {
					want(region, ref)
				}
			}
		}
	}
	slices.SortFunc(keys, rules.CompareKeys)
	return slices.Compact(keys)
}

// InquireOfJuju returns what the verdicts will turn on, of all that the controllers can tell.
func InquireOfJuju(in plan.Input) plan.JujuQuestions {
	q := plan.JujuQuestions{Unlisted: map[string][]string{}}
	p := choose(rules.Index(in))
	if p == nil {
		return q
	}
	// What is still to be read of a skipped model may tell its age, or its state.
	p.add(p.skipped...)
	p.chosen = append(p.chosen, p.skipped...)
	if in.Underway {
		for _, intent := range p.ApprovedIntents() {
			if !p.isChosen[intent.Model] {
				p.add(intent.Model)
				p.chosen = append(p.chosen, intent.Model)
			}
		}
	}
	unlisted := p.unlistedThatMatter()
	// Any model of any controller may have adopted an instance that its own model does not list.
	adoption := slices.ContainsFunc(p.chosen, p.mayLoseAdopted)
	q.Aside = adoption || len(unlisted) > 0 || slices.ContainsFunc(p.chosen, p.hasUnknownConsumer)
	for _, m := range list.Filter(p.Models, func(m *rules.Model) bool { return m.Listed }) {
		if p.isChosen[m] || (adoption && m.MayAdopt()) {
			q.Describe = append(q.Describe, m.UUID)
		}
		mayBeSelected := len(p.Selection.Tags) > 0 && m.InView() && !in.Underway
		if p.isChosen[m] || mayBeSelected {
			q.Configure = append(q.Configure, m.UUID)
		}
	}
	for _, m := range unlisted {
		for _, c := range p.Record.Controllers {
			if c.Answered && m.MayBeOn(c) {
				q.Unlisted[c.UUID] = append(q.Unlisted[c.UUID], m.UUID)
			}
		}
	}
	return q
}

// unlistedThatMatter returns the models that no controller has listed so far, and whose fate the plan turns on.
func (p *planner) unlistedThatMatter() []*rules.Model {
	matters := map[*rules.Model]bool{}
	for _, m := range p.knownOnlyByCopies() {
		matters[m] = true
	}
	for _, m := range p.chosen {
		matters[m] = true
		for _, consumer := range m.Consumers() {
			matters[p.Model(consumer)] = true
		}
		if m.IsController && p.Policy.KillController {
			for _, hosted := range p.HostedBy(m) {
				matters[hosted] = true
			}
		}
	}
	return list.Filter(p.Models, func(m *rules.Model) bool {
		unlisted := !m.Listed && m.UUID != ""
		return unlisted && (matters[m] || p.tagsUnknown(m))
	})
}

func (p *planner) hasUnknownConsumer(m *rules.Model) bool {
	return slices.ContainsFunc(m.Consumers(), func(uuid string) bool { return p.Model(uuid) == nil })
}

// mayLoseAdopted reports whether an instance of m that may go is one that its own record, once read, does not explain.
func (p *planner) mayLoseAdopted(m *rules.Model) bool {
	awaitsRecord := m.Listed && !m.Record.HasMachines && len(m.Record.Problems) == 0
	if awaitsRecord || p.watchesOnly() {
		return false
	}
	// No controller here can say that a stranger's model is gone.
	if m.State == plan.StateForeign && p.reasonFor(m) == plan.ReasonModelGone {
		return false
	}
	return slices.ContainsFunc(m.Resources, (*rules.Resource).MayBeAdopted)
}
