package planner

import (
	"cmp"
	"fmt"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// planner makes one document.
type planner struct {
	*rules.Facts
	doc *plan.Document

	// chosen are the models that the command is about.
	chosen   []*rules.Model
	isChosen map[*rules.Model]bool
	// skipped are those that a kill's selection matches, and passes over.
	skipped   []*rules.Model
	isSkipped map[*rules.Model]bool
	// unmatched means that part of the selection matches no model, and
	// unseen that no earlier run knew such a model either.
	unmatched, unseen bool
	// mayMatch are the models that fail the plan, since nothing tells whether they have the selected tags.
	mayMatch []*rules.Model
	// lastKills has the latest kill by each name or tag that matches no model, or nil if there was none.
	lastKills []*plan.RememberedModel

	decision *rules.Decision
	// foreseen is set for a status with a TTL: see foresee.
	foreseen *rules.Decision
	// hasFindings holds the models that have been reported.
	hasFindings map[*rules.Model]bool
	// warned and doubted hold what has been said.
	warned, doubted map[string]bool
	// halted means that nothing at all may be changed.
	halted bool
}

// Build makes the plan. The order of the input does not matter, and the input is not changed.
func Build(in plan.Input) *plan.Document { return BuildFrom(rules.Index(in)) }

// BuildFrom is Build for an input that is indexed already.
func BuildFrom(f *rules.Facts) *plan.Document {
	p := choose(f)
	if p == nil {
		doc := plan.NewDocument(f.Purpose, f.Now)
		doc.Errors = []plan.Problem{{Detail: fmt.Sprintf("reaper cannot plan a %q on these clouds", f.Purpose)}}
		return doc
	}
	p.build()
	return p.doc
}

func (p *planner) build() {
	p.decide()
	p.foresee()
	p.reportDrift()
	p.reportVerdicts()
	p.failBesideAbandoned()
	p.reportBystanders()
	p.reportWorkloads()
	p.write()
	p.reportIdlePatterns()
}

// choose resolves the selection. It returns nil for a purpose or a cloud that reaper does not know.
func choose(f *rules.Facts) *planner {
	knownPurpose := f.Purpose.Sweeps() || f.Purpose.Ends() || f.Purpose.SetsHolds()
	if !knownPurpose || len(f.Regions) < len(f.Views) {
		return nil
	}
	p := &planner{Facts: f, doc: plan.NewDocument(f.Purpose, f.Now), isChosen: map[*rules.Model]bool{}, isSkipped: map[*rules.Model]bool{}, hasFindings: map[*rules.Model]bool{}}
	p.warned = map[string]bool{}
	p.doubted = map[string]bool{}
	for _, warning := range p.Warnings {
		p.warn("%s", warning)
	}
	p.chooseModels()
	return p
}

// watchesOnly reports whether the command deletes nothing, and foresees no delete.
func (p *planner) watchesOnly() bool { return p.Purpose == plan.Wait || p.Purpose.SetsHolds() }

func (p *planner) decide() {
	var intents []rules.Intent
	if !p.watchesOnly() {
		intents = list.Map(p.chosen, func(m *rules.Model) rules.Intent { return rules.Intent{Model: m, Reason: p.reasonFor(m)} })
	}
	p.decision = rules.Decide(p.Facts, intents)

	// What only a live model is owed, such as a grace, does not save an orphan.
	again := false
	for i, intent := range intents {
		keptByTTL := intent.Reason == plan.ReasonExpired && !p.decision.GoesWhole(intent.Model) && !p.Underway
		if other := p.reasonByRecord(intent.Model); keptByTTL && p.isOrphan(intent.Model, other) {
			intents[i].Reason = other
			again = true
		}
	}
	if again {
		p.decision = rules.Decide(p.Facts, intents)
	}
}

// isOrphan reports whether m could go for a reason that its record gives.
func (p *planner) isOrphan(m *rules.Model, reason plan.Reason) bool {
	if m.State != plan.StateGone && m.State != plan.StateStuck {
		return false
	}
	return p.GoesAlone(rules.Intent{Model: m, Reason: reason})
}

// reasonFor returns the reason for which m would go. The rules say whether it holds.
func (p *planner) reasonFor(m *rules.Model) plan.Reason {
	if p.Purpose == plan.Kill {
		return plan.ReasonRequested
	}
	if p.Underway {
		return p.Approved(m).Reason
	}
	if p.Expired(m) && !p.DeclaredDead(m) {
		return plan.ReasonExpired
	}
	return p.reasonByRecord(m)
}

func (p *planner) reasonByRecord(m *rules.Model) plan.Reason {
	if m.Listed && m.State == plan.StateStuck {
		return plan.ReasonStuck
	}
	if m.Listed {
		return rules.Surplus
	}
	if p.DeclaredDead(m) {
		return plan.ReasonDeadController
	}
	return plan.ReasonModelGone
}

// wholeTarget stands in where a note is about no one model.
var wholeTarget = &rules.Model{}

func (p *planner) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !p.warned[warning] {
		p.warned[warning] = true
		p.doc.Warnings = append(p.doc.Warnings, warning)
	}
}

// doubt is a warning that even a quiet run shows.
func (p *planner) doubt(format string, args ...any) {
	p.warn(format, args...)
	if doubt := fmt.Sprintf(format, args...); !p.doubted[doubt] {
		p.doubted[doubt] = true
		p.doc.Doubts = append(p.doc.Doubts, doubt)
	}
}

func (p *planner) fail(format string, args ...any) {
	p.doc.Errors = append(p.doc.Errors, plan.Problem{Target: p.FirstTarget(), Detail: fmt.Sprintf(format, args...)})
}

func (p *planner) refuse(m *rules.Model, reason plan.Reason, format string, args ...any) {
	refusal := plan.Refusal{Reason: reason, ModelUUID: m.UUID, Target: cmp.Or(m.Target, p.FirstTarget()), Detail: fmt.Sprintf(format, args...)}
	p.doc.Refusals = append(p.doc.Refusals, refusal)
}

// halt refuses, and has nothing changed at all.
func (p *planner) halt(m *rules.Model, reason plan.Reason, format string, args ...any) {
	p.refuse(m, reason, format, args...)
	p.halted = true
}

func (p *planner) report(m *rules.Model, finding plan.Finding) {
	p.hasFindings[m] = true
	finding.ModelUUID = m.UUID
	finding.Target = cmp.Or(m.Target, p.FirstTarget())
	p.doc.Findings = append(p.doc.Findings, finding)
}
