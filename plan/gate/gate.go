package gate

import (
	"cmp"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// Window is the age at which a read no longer justifies a change.
const Window = 30 * time.Second

// Request is one change: to a resource, to its tags, or with no Subject to Juju's record of a model.
type Request struct {
	Op      plan.Op
	Arg     string
	Model   string
	Subject plan.Key
	Tags    map[string]string
	// Since is when something last happened that a read must follow, such as the delete of the subject's instance.
	Since time.Time
}

// Verdict is the answer to a Request. With Unread and no Reason, it only asks for a newer read.
type Verdict struct {
	rules.Verdict
	// Relist has the regions to list again, if Unread is TheRegion.
	Relist []plan.Place
	// Until is when the reads that allow it grow too old.
	Until time.Time
	// Erases holds the links that prove an owner now, and that the change destroys.
	Erases []rules.Link
}

// Check is asked before each change and each retry. The reads are dated by our clock, and the resources by the cloud's.
func (g *Gate) Check(r Request, now, cloudTime time.Time) Verdict {
	if !g.approves(r) {
		return no(plan.ReasonNotInPlan, "the plan did not have it")
	}
	d := g.Decision(cloudTime)
	if r.callsJuju() && d.Model(r.Model) == nil {
		return no(plan.ReasonRefused, "nothing is known of the model")
	}
	fresh := g.checkFreshness(d, r, now)
	if !fresh.Allowed {
		return fresh
	}
	v := g.judge(d, r)
	if !v.Allowed && g.progressed {
		g.decision = nil
		return g.Check(r, now, cloudTime)
	}
	v.Until = fresh.Until
	if v.Unread == rules.TheRegion {
		v.Relist = g.partlyListed(r)
	}
	return v
}

func no(reason plan.Reason, detail string) Verdict {
	return Verdict{Verdict: rules.Verdict{Reason: reason, Detail: detail}.Named("gate", "make a new plan")}
}

func (r Request) callsJuju() bool { return r.Subject == plan.Key{} }

func (r Request) retags() bool {
	return r.Op == plan.Op(cloud.PutTags) || r.Op == plan.Op(cloud.RemoveTags)
}

// approves reports whether the plan has this change. A step that frees a resource is part of its delete.
func (g *Gate) approves(r Request) bool {
	model, hasModel := g.models[r.Model]
	if _, known := freshness[r.Op]; !known || !hasModel {
		return false
	}
	if r.callsJuju() {
		return plan.HasStep(model.Steps, r.Op, r.Arg)
	}
	if r.retags() {
		return true // no plan lists those, and the rules confine them to reaper's own tags
	}
	item := g.items[r.Subject]
	if item == nil || item.ModelUUID != r.Model {
		return false
	}
	if r.Op == plan.OpRelease {
		return plan.HasStep(item.Steps, plan.OpRelease, "")
	}
	return item.Action == plan.Delete
}

// judge puts an approved request to the rules.
func (g *Gate) judge(d *rules.Decision, r Request) Verdict {
	m, subject := d.Model(r.Model), d.Resource(r.Subject)
	if r.callsJuju() {
		v := Verdict{Verdict: d.OnJujuCall(rules.JujuCall{Model: m, Step: plan.Step{Op: r.Op, Arg: r.Arg}})}
		if v.Allowed {
			v.Erases = d.ErasedByTeardown(m)
		}
		return v
	}
	if r.retags() {
		if m == nil || subject == nil {
			return no(plan.ReasonNotOwned, "it is no longer listed as the model's")
		}
		return Verdict{Verdict: d.OnTag(m, subject, cloud.Change{Op: cloud.Op(r.Op), Tags: r.Tags})}
	}

	// The resource must be as it was approved, and still that model's.
	if reason, detail := rules.ChangedSince(r.Subject.Cloud, g.planned[r.Subject], subject.Resource); reason != "" {
		return no(reason, detail)
	}
	if v := d.OnModel(m); m != nil && !v.Allowed {
		v.Detail = "its model stays: " + cmp.Or(v.Detail, "it is "+string(v.Reason))
		return Verdict{Verdict: v}
	}
	if subject.Owner == nil || subject.Owner.UUID != r.Model {
		return no(plan.ReasonNotOwned, subject.WhyNotOwned())
	}
	v := Verdict{Verdict: d.OnChange(subject, r.Op)}
	deletes := r.Op == plan.OpDelete || r.Op == plan.OpRepeatDelete || r.Op == plan.OpForceDelete
	if v.Allowed && deletes {
		v.Erases = d.ErasedWith(subject)
	}
	return v
}

// Decision runs the rules on the latest reads, unless nothing has changed since it last did.
func (g *Gate) Decision(cloudTime time.Time) *rules.Decision {
	if g.decision == nil {
		facts := rules.Index(g.Input(cloudTime))
		g.decision = rules.Decide(facts, facts.ApprovedIntents())
		g.progressed = false
	}
	return g.decision
}
