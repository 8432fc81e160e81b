package planner

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// aCentury outlasts any TTL, hold or grace.
const aCentury = 100

// foresee asks the rules, for a status, what a sweep would say of each model that has a TTL once time no longer keeps it.
func (p *planner) foresee() {
	if p.Purpose != plan.Status || !p.Policy.Expires() {
		return
	}
	var intents []rules.Intent
	for _, m := range p.chosen {
		if !p.TermOf(m).Ends().IsZero() {
			intents = append(intents, rules.Intent{Model: m, Reason: plan.ReasonExpired})
		}
	}
	later := *p.Facts
	later.Now = p.Now.AddDate(aCentury, 0, 0)
	p.foreseen = rules.Decide(&later, intents)
}

// locksToForesee returns the instances whose locks decide whether their model will ever expire.
func (p *planner) locksToForesee() (keys []plan.Key) {
	if p.foreseen == nil {
		return nil
	}
	for _, m := range p.chosen {
		if p.foreseen.OnModel(m).Unread == rules.TheLock {
			keys = append(keys, list.Map(list.Filter(m.Instances(), (*rules.Resource).LockUnread), (*rules.Resource).Key)...)
		}
	}
	return keys
}

// withdrawExpiry takes the date off a model that no sweep would take on that date.
func (p *planner) withdrawExpiry(out *plan.Model, m *rules.Model) {
	if p.foreseen == nil || out.Expires.IsZero() {
		return
	}
	out.Spared = p.whySpared(m)
	if out.Spared != "" {
		out.Expires = time.Time{}
	}
}

func (p *planner) whySpared(m *rules.Model) plan.Reason {
	// A tag with a date does not protect a century on.
	protectedNow := p.decision.OnModel(m).Reason == plan.ReasonProtected || slices.ContainsFunc(m.Instances(), p.Protects)
	v := p.foreseen.OnModel(m)
	if protectedNow || v.Reason == plan.ReasonProtected {
		return plan.ReasonProtected
	}
	if v.Allowed || v.Waiting {
		return ""
	}
	return v.Reason
}

// creatorOf returns the cloud's user who made m's oldest instance or, if it has none, its oldest volume.
func creatorOf(m *rules.Model) string {
	made := list.Filter(m.Proven, func(r *rules.Resource) bool { return r.Creator != "" })
	if instances := list.Filter(made, (*rules.Resource).IsInstance); len(instances) > 0 {
		made = instances
	}
	if len(made) == 0 {
		return ""
	}
	return slices.MinFunc(made, func(a, b *rules.Resource) int { return a.Created.Compare(b.Created) }).Creator
}
