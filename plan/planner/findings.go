package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// reportDrift sets each chosen model's record beside the cloud.
func (p *planner) reportDrift() {
	if p.Underway {
		return
	}
	for _, m := range p.chosen {
		p.reportLeak(m)
		if m.Record == nil || m.State == plan.StateGone || m.State == plan.StateMigrating {
			continue
		}
		p.reportDying(m)
		if m.Listed && p.Purpose.Sweeps() && !m.RecordIsComplete() {
			p.reportUnreadRecord(m)
		}
		if m.MachinesRead() && !m.Dying() {
			p.reportMachines(m)
			p.reportSurplus(m)
		}
	}
	p.warnOfUnshownCopies()
}

// reportLeak is for a status. A sweep's plan is about little else.
func (p *planner) reportLeak(m *rules.Model) {
	if p.Purpose != plan.Status || m.State != plan.StateGone {
		return
	}
	left := len(list.Filter(m.Resources, countsForModel))
	if left == 0 {
		return
	}
	detail := "controller " + m.Controller.Name + " no longer has the model, and the cloud still holds " + say.Count(left, "resource")
	if v := p.decision.OnModel(m); !v.Allowed && v.Detail != "" {
		detail += "; a sweep keeps it: " + v.Detail
	}
	p.report(m, plan.Finding{Kind: plan.FindingLeaked, Detail: detail})
}

// reportDying reports a model that is stuck, and the offers that may hold it.
func (p *planner) reportDying(m *rules.Model) {
	if m.DyingUndated() {
		p.report(m, plan.Finding{Kind: plan.FindingStuck, Command: p.killCommand(m), Detail: "the model has been dying for an unknown time"})
	} else if m.State == plan.StateStuck {
		p.report(m, plan.Finding{Kind: plan.FindingStuck, Command: p.killCommand(m), Detail: "the model has been dying for " + say.Roughly(p.Age(m.Record.Since))})
	}
	// An offer in use is healthy until its model is meant to go.
	if !m.Dying() && p.Purpose != plan.Kill {
		return
	}
	for _, relation := range m.Relations() {
		p.report(m, plan.Finding{Kind: plan.FindingOffer, Detail: p.Describe(relation)})
	}
	for _, offer := range m.Record.Offers {
		if unnamed := offer.Connected - len(offer.Connections); unnamed > 0 {
			p.report(m, plan.Finding{Kind: plan.FindingOffer, Detail: fmt.Sprintf("offer %s counts %s", offer.Name, say.Count(unnamed, "connection"))})
		}
	}
}

func (p *planner) killCommand(m *rules.Model) string {
	if m.Listed && slices.ContainsFunc(m.Relations(), p.ConsumerMayLive) {
		return m.Command("kill", p.Handle(m), "--break-offers")
	}
	return m.Command("kill", p.Handle(m))
}

func (p *planner) reportUnreadRecord(m *rules.Model) {
	why := m.WhyRecordIsUnread()
	if why == "" {
		if m.Present() {
			p.warn("this version of Juju may hide volumes of %s, so nothing of it is swept", m.Label())
		}
		return
	}
	if m.Present() && !m.Dying() {
		p.fail("cannot read the machines and storage of %s, so nothing of it is judged: %s", m.Label(), why)
	} else {
		p.warn("cannot read the machines and storage of %s: %s", m.Label(), why)
	}
}

// reportMachines reports those whose instance is gone or not running.
func (p *planner) reportMachines(m *rules.Model) {
	ghosts := map[string]rules.Ghost{}
	for _, ghost := range p.decision.Drift(m).Ghosts {
		ghosts[ghost.ID] = ghost
	}
	for _, machine := range m.Machines(plan.CloudMachine) {
		finding := plan.Finding{Machine: machine.ID, Resource: cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}}
		instance := p.Find(m, finding.Resource)
		stopped := instance != nil && (instance.State == cloud.Down || instance.State == cloud.SoftDeleted)
		if ghost, isGhost := ghosts[machine.ID]; isGhost {
			p.describeGhost(&finding, m, ghost)
		} else if stopped && !machine.Dying {
			finding.Kind = plan.FindingUnhealthy
			finding.Detail = fmt.Sprintf("Juju says %q, but the instance is %s", machine.Agent, instance.Status)
		} else {
			continue
		}
		for _, stranded := range m.Record.Machines {
			if strings.HasPrefix(stranded.ID+"/", machine.ID+"/") {
				finding.Units = append(finding.Units, stranded.Units...)
			}
		}
		slices.Sort(finding.Units)
		p.report(m, finding)
	}
}

func (p *planner) describeGhost(finding *plan.Finding, m *rules.Model, ghost rules.Ghost) {
	finding.Kind = plan.FindingGhost
	finding.Detail = fmt.Sprintf("Juju says %q, but the instance is gone", ghost.Agent)
	seenTo := p.Policy.Include.Ghosts || p.Purpose == plan.Kill
	if ghost.Stays != "" {
		finding.Detail += "; --include ghosts leaves it: " + ghost.Stays
	} else if m.Listed && !seenTo {
		finding.Command = m.Command("sweep", p.Handle(m), "--include", "ghosts")
	}
}

func (p *planner) reportSurplus(m *rules.Model) {
	drift := p.decision.Drift(m)
	surplus := slices.Concat(drift.Duplicates, drift.Unrecorded)
	slices.SortFunc(surplus, func(a, b *rules.Resource) int { return rules.CompareKeys(a.Key(), b.Key()) })
	for _, r := range surplus {
		finding := plan.Finding{Kind: plan.FindingUnrecorded, Resource: r.Ref(), Detail: "the record does not list it"}
		if r.IsInstance() {
			finding.Machine = m.MachineOf(r)
			finding.Detail += "; an instance left by --keep-instance looks the same"
		}
		if r.Doubt != "" {
			finding.Detail = r.Doubt
		} else if r.IsInstance() && p.TwinOf(r) != nil {
			finding.Kind = plan.FindingDuplicate
			finding.Detail = "the record names " + p.TwinOf(r).ID + " for this machine"
		}
		if !m.Listed {
			finding.Detail += " (" + m.Record.Source + " may be filtered or stale)"
		}
		p.report(m, finding)
	}
}

// warnOfUnshownCopies names the look-alikes that no model's list will show. One may be
// a volume that a gone model had imported, which must not leak in silence.
func (p *planner) warnOfUnshownCopies() {
	unshown := list.Filter(p.Resources, func(r *rules.Resource) bool {
		if r.Signature.CopyOf == "" || r.Formerly == nil {
			return false
		}
		if p.isChosen[r.Formerly] {
			return p.Purpose == plan.Wait
		}
		return p.coversEverything() || (!r.Formerly.Exists() && p.askedFor(r))
	})
	if len(unshown) > 0 {
		p.warn("left alone, since each has a model's tag but looks like a copy: %s", say.Labels(unshown))
	}
}

// coversEverything reports whether this is a sweep or a status of all models.
func (p *planner) coversEverything() bool { return p.Purpose.Sweeps() && p.Selection.Empty() }

// askedFor reports whether the selection has the UUID in a copy's tag, or the model's name in its own.
func (p *planner) askedFor(r *rules.Resource) bool {
	return slices.ContainsFunc(p.Selection.Models, func(ref plan.ModelRef) bool {
		named := slices.ContainsFunc(r.ShortNames(), func(name rules.Name) bool { return ref.Name != "" && name.Model == ref.Name })
		return named || ref.UUID == r.Signature.CopyOf
	})
}
