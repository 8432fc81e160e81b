package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// Explain tells what the plan of a kill or a sweep does with each model and resource that has this name or id.
// It makes that very plan, and reads the actions from it. The rule and the cure are from the verdicts behind them.
func Explain(in plan.Input, word string) (found []plan.Explanation) {
	p := choose(rules.Index(in))
	if p == nil {
		return nil
	}
	p.build()
	add := func(e plan.Explanation, fate plan.Fate) {
		if p.Purpose == plan.Kill {
			e.Kill = &fate
		} else {
			e.Sweep = &fate
		}
		found = append(found, e)
	}
	ref, _ := plan.ParseModelRef(word) // what is no model's name means none
	models := list.Filter(p.Models, func(m *rules.Model) bool { return p.isMeantBy(ref, m) })
	for _, m := range models {
		add(plan.Explanation{Model: p.explainModel(m)}, p.fateOfModel(m))
	}
	for _, r := range p.Resources {
		// A namespace has its model's name. It is told of with that, or as KIND/ID.
		if plan.Names(word, r.Ref(), r.Name) && !slices.Contains(models, r.Owner) {
			m := p.modelBeside(r)
			add(plan.Explanation{Resource: explainResource(r, m), Model: p.explainModel(m)}, p.fateOfResource(r))
		}
	}
	return found
}

// isMeantBy leaves out a model of which only the journal knows.
func (p *planner) isMeantBy(ref plan.ModelRef, m *rules.Model) bool {
	if m.UUID == "" || (!m.Exists() && len(m.Resources) == 0) {
		return false
	}
	named := ref.Name != "" && ref.Name == m.Name && m.InView()
	return ref.UUID == m.UUID || (named && !p.ruledOut(ref, m))
}

// modelBeside returns r's owner, or else a model whose plan would show it, or nil.
func (p *planner) modelBeside(r *rules.Resource) *rules.Model {
	candidates := []*rules.Model{r.Owner, r.RecordedBy, r.Formerly}
	for _, neighbour := range neighboursOf(r) {
		candidates = append(candidates, neighbour.Owner)
	}
	if isUnsignedCopy(r) {
		candidates = append(candidates, p.SuggestedBy(r))
	}
	return list.First(candidates, func(m *rules.Model) bool { return m != nil && m.UUID != "" })
}

func explainResource(r *rules.Resource, m *rules.Model) *plan.ExplainedResource {
	out := &plan.ExplainedResource{Ref: r.Ref(), Name: r.Name, Place: r.Region.Place, Status: r.Status, Created: r.Created.UTC(),
		Owned: r.Owner != nil, Proven: r.Proven(), Evidence: r.Evidence, Via: r.Via}
	if r.Owner == nil && m != nil {
		out.Evidence = bystanderEvidence(r, m)
	}
	return out
}

func (p *planner) explainModel(m *rules.Model) *plan.ExplainedModel {
	if m == nil {
		return nil
	}
	told := p.keptModel(m, rules.Verdict{})
	out := &plan.ExplainedModel{UUID: m.UUID, Name: told.Name, Owner: told.Owner, Target: told.Target, Controller: told.Controller,
		ControllerUUID: told.ControllerUUID, State: told.State, Created: told.Created, Hold: told.Hold,
		Creator: told.Creator, Handle: p.Handle(m)}
	if term := p.TermOf(m); term.Lifespan > 0 {
		out.TTL = &plan.TTL{Seconds: term.Lifespan.Seconds(), Pattern: term.Pattern, Expires: told.Expires}
	}
	for _, r := range m.Resources {
		i := slices.IndexFunc(out.Evidence, func(c plan.EvidenceCount) bool { return c.Evidence == r.Evidence && c.Kind == r.Kind })
		if i < 0 {
			i = len(out.Evidence)
			out.Evidence = append(out.Evidence, plan.EvidenceCount{Evidence: r.Evidence, Kind: r.Kind})
		}
		out.Evidence[i].Count++
	}
	return out
}

func rulingOf(v rules.Verdict) plan.Ruling {
	return plan.Ruling{Reason: v.Reason, Rule: v.Rule, Detail: v.Detail, Cure: v.Cure}
}

func (p *planner) fateOfModel(m *rules.Model) plan.Fate {
	if !p.isChosen[m] {
		return plan.Fate{Action: plan.Keep, Ruling: p.whyPassedOver(m)}
	}
	told := list.First(p.doc.Models, func(told plan.Model) bool { return told.UUID == m.UUID })
	if told.Action == plan.Keep {
		return plan.Fate{Action: plan.Keep, Ruling: p.whyModelStays(m), Skipped: p.Purpose == plan.Kill && p.WhySkipped(m) != nil}
	}
	cure := "run " + m.Command("keep", p.Handle(m), "--for", "7d")
	fate := plan.Fate{Action: told.Action, Ruling: plan.Ruling{Reason: told.Reason, Rule: rules.Grounds, Detail: p.decision.OnModel(m).Detail, Cure: cure}}
	for _, item := range p.doc.Resources {
		r := p.Resource(item.Key())
		if r.Owner != m {
			continue
		}
		if item.Action == plan.Delete {
			fate.Deletes++
		}
		if len(item.BlockedBy) > 0 {
			addException(&fate, whyHeldUp(item), r.Ref())
		} else if item.Action == plan.Keep && told.Action == plan.Delete {
			addException(&fate, p.whyResourceStays(r), r.Ref())
		}
	}
	// The document has its own sentence on a model only where Juju is not told.
	if told.Action == plan.Delete && told.Detail != fate.Detail {
		fate.Exceptions = append(fate.Exceptions, plan.Exception{Ruling: p.whyJujuIsNotTold(m, told)})
	}
	return fate
}

func addException(fate *plan.Fate, ruling plan.Ruling, ref cloud.Ref) {
	i := slices.IndexFunc(fate.Exceptions, func(e plan.Exception) bool { return e.Rule == ruling.Rule && e.Reason == ruling.Reason })
	if i < 0 {
		i = len(fate.Exceptions)
		fate.Exceptions = append(fate.Exceptions, plan.Exception{Ruling: ruling})
	}
	fate.Exceptions[i].Resources = append(fate.Exceptions[i].Resources, ref)
}

func (p *planner) whyJujuIsNotTold(m *rules.Model, told plan.Model) plan.Ruling {
	v := p.decision.OnTeardown(m)
	if v.Allowed || m.IsController {
		v = rules.ControllerRunsOn
	}
	v.Detail = told.Detail
	return rulingOf(v)
}

func whyHeldUp(item plan.Item) plan.Ruling {
	v, blocker := rules.HeldUp, item.BlockedBy[0]
	v.Detail = strings.TrimSuffix("it is blocked by "+blocker.String()+": "+blocker.Detail, ": ")
	if item.Command != "" {
		v.Cure = "run " + item.Command
	}
	return rulingOf(v)
}

// whyPassedOver is for a model that the command is not about.
func (p *planner) whyPassedOver(m *rules.Model) plan.Ruling {
	if m.IsAside() {
		return plan.Ruling{Reason: plan.ReasonForeign, Rule: rules.Grounds, Detail: "it is on controller " + m.Controller.Name + ", which this command is not for",
			Cure: "add -c " + m.Controller.Name}
	}
	return plan.Ruling{Reason: plan.ReasonNotIncluded, Rule: rules.Grounds, Detail: "nothing is left that is proven the model's",
		Cure: "name the model in a kill, with --include"}
}

// whyModelStays gives the rule's own reason, where the document says only that it was refused.
func (p *planner) whyModelStays(m *rules.Model) plan.Ruling {
	v := p.decision.OnModel(m)
	if v.Allowed && p.halted {
		return p.whyHalted()
	}
	if v.Allowed {
		v = rules.NotSurplus
	}
	if v.Reason == plan.ReasonAlive && v.Detail == "" {
		v.Detail = p.describeLife(m)
	}
	if v.Detail == "" && m.Controller != nil && !m.Controller.Answered {
		v.Detail = "controller " + m.Controller.Name + " could not be asked"
	}
	return rulingOf(v)
}

// describeLife says why no TTL takes a model that its controller has.
func (p *planner) describeLife(m *rules.Model) string {
	term := p.TermOf(m)
	if term.OutOfRegion {
		return "no TTL applies in " + m.Proven[0].Region.Place.Region + ", since the environment names another region and --region is not given"
	}
	if term.Lifespan == 0 {
		return "no TTL covers it"
	}
	if term.Ends().IsZero() {
		return "its age is unknown, so it is not known to be past " + p.DescribeTTL(term)
	}
	return "it is not yet past " + p.DescribeTTL(term)
}

// whyHalted names what stops the whole command. Such a safeguard goes by its reason, and its sentence has the cure.
func (p *planner) whyHalted() plan.Ruling {
	if len(p.doc.Refusals) > 0 {
		// A sweep goes on past what it refuses of one model.
		refusal := cmp.Or(list.First(p.doc.Refusals, func(r plan.Refusal) bool { return r.ModelUUID == "" }), p.doc.Refusals[0])
		return plan.Ruling{Reason: plan.ReasonRefused, Rule: string(refusal.Reason), Detail: refusal.Detail}
	}
	problem := list.First(p.doc.Errors, func(plan.Problem) bool { return true })
	return plan.Ruling{Reason: plan.ReasonRefused, Rule: string(plan.ReasonUnread), Detail: problem.Detail}
}

func (p *planner) fateOfResource(r *rules.Resource) plan.Fate {
	item := list.First(p.doc.Resources, func(item plan.Item) bool { return item.Key() == r.Key() })
	if item.Action != plan.Delete {
		return plan.Fate{Action: plan.Keep, Ruling: p.whyResourceStays(r)}
	}
	fate := plan.Fate{Action: plan.Delete, Ruling: plan.Ruling{Reason: item.Reason, Rule: rules.Grounds,
		Detail: cmp.Or(item.Detail, p.decision.OnModel(r.Owner).Detail), Cure: "pass " + cloud.Command("--protect", r.ID)}}
	if len(item.BlockedBy) > 0 {
		addException(&fate, whyHeldUp(item), r.Ref())
	}
	return fate
}

func (p *planner) whyResourceStays(r *rules.Resource) plan.Ruling {
	m := r.Owner
	if m == nil {
		return rulingOf(p.bystanderVerdict(r).Named(rules.Unowned.Rule, rules.Unowned.Cure))
	}
	if !p.isChosen[m] {
		return p.whyPassedOver(m)
	}
	v, ofModel := p.decision.OnResource(r), p.decision.OnModel(m)
	if !ofModel.Allowed {
		ruling := p.whyModelStays(m)
		ruling.Detail = strings.TrimSuffix("its model stays: "+ruling.Detail, ": ")
		return ruling
	}
	if p.halted && p.verdictOn(r).Reason == plan.ReasonRefused {
		return p.whyHalted()
	}
	if v.Reason == plan.ReasonAlive {
		v.Detail = "its model stays: " + p.describeLife(m)
	}
	return rulingOf(v)
}
