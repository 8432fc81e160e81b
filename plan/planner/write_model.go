package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// keptModel describes m as it stands.
func (p *planner) keptModel(m *rules.Model, v rules.Verdict) plan.Model {
	out := plan.Model{
		UUID: m.UUID, Name: m.Name, Owner: m.Owner(), Target: m.Target, ControllerUUID: m.ControllerUUID, IsController: m.IsController,
		State: m.State, Action: plan.Keep, Reason: v.Reason, Detail: v.Detail, Created: m.Oldest().UTC(), Project: m.Project(),
		Usage: usageOf(list.Filter(m.Resources, countsForModel)), Workload: p.workloadOf(m), Left: p.Purpose == plan.Wait && m.Listed,
	}
	if out.Created.IsZero() && !m.Dying() {
		out.Created = m.KnownSince().UTC()
	}
	if m.Controller != nil {
		out.Controller = m.Controller.Name
	}
	machinesRead := m.Record != nil && m.Record.HasMachines
	if machinesRead && m.State != plan.StateGone {
		out.Units = new(m.Record.PodUnits)
		for _, machine := range m.Record.Machines {
			*out.Units += len(machine.Units)
		}
	}
	if m.Unsupported() {
		out.Unsupported = m.Record.Provider
	}
	if out.Owner == "" {
		out.Creator = creatorOf(m)
	}
	if p.Purpose == plan.Status {
		out.Tags = m.ConfigTags()
	}
	p.describeTerm(&out, m)
	return out
}

func (p *planner) modelOf(m *rules.Model) plan.Model {
	v := p.modelVerdict(m)
	out := p.keptModel(m, v)
	p.withdrawExpiry(&out, m)
	if p.goesWhole(m) {
		p.describeDelete(&out, m)
	} else if v.Allowed {
		p.describePrune(&out, m)
	}
	if op := p.noticeFor(m); op != "" && p.Purpose == plan.Sweep && !p.halted {
		out.Notices = []plan.Step{{Op: op}}
	}

	if p.Purpose == plan.Status && m.Present() {
		out.Account = m.Proven[0].Region.Place.Account
	}
	if p.Purpose == plan.Status && p.doc.Selected {
		out.Machines = machineStatuses(m)
	}
	if p.Purpose.Sweeps() {
		out.Next = p.nextCommand(m, out)
	}
	return out
}

func (p *planner) describeDelete(out *plan.Model, m *rules.Model) {
	out.Action = plan.Delete
	if !m.Listed {
		return
	}
	out.Consumers = m.Consumers()
	steps, withheld := p.destroySteps(m)
	out.Steps = steps
	if withheld != "" {
		out.Detail = "Juju is not told to destroy it: " + withheld
		out.Left = p.Purpose.Ends() || (p.Purpose == plan.Sweep && !p.decision.RecordStaysOnPurpose(m))
	}
}

// describePrune says what, if anything, is taken from a live model.
func (p *planner) describePrune(out *plan.Model, m *rules.Model) {
	out.Steps = p.ghostSteps(m)
	out.Action = plan.Prune
	first := list.First(m.Resources, func(r *rules.Resource) bool { return p.goes(r) || p.verdictOn(r).Release })
	switch {
	case first != nil && p.goes(first):
		out.Reason = p.verdictOn(first).Reason
	case first != nil:
		out.Reason = plan.ReasonUnrecorded
	case len(out.Steps) > 0:
		out.Reason = plan.ReasonGhost
	default:
		out.Action = plan.Keep
		out.Reason = plan.ReasonAlive
	}
}

// machineStatuses sets each machine beside the instances that are, or claim to be, its own.
func machineStatuses(m *rules.Model) (rows []plan.MachineStatus) {
	byID, byInstance := map[string]int{}, map[string]int{}
	addRow := func(machine plan.Machine) {
		byID[machine.ID] = len(rows)
		byInstance[machine.InstanceID] = len(rows)
		rows = append(rows, plan.MachineStatus{Machine: machine})
	}
	if m.Record != nil {
		for _, machine := range m.Record.Machines {
			addRow(machine)
		}
	}
	for _, r := range list.Filter(m.Proven, (*rules.Resource).IsInstance) {
		row, recorded := byInstance[r.ID]
		if !recorded {
			number := m.MachineOf(r)
			if _, known := byID[number]; !known {
				addRow(plan.Machine{ID: number})
			}
			row = byID[number]
		}
		rows[row].Instances = append(rows[row].Instances, plan.MachineInstance{ID: r.ID, Name: r.Name, Status: r.Status, Recorded: recorded})
	}
	// By host number, a host before its containers.
	hostLength := func(id string) int { return strings.Index(id+"/", "/") }
	slices.SortStableFunc(rows, func(a, b plan.MachineStatus) int {
		return cmp.Or(hostLength(a.ID)-hostLength(b.ID), cmp.Compare(a.ID, b.ID))
	})
	return rows
}

// nextCommand suggests what a person would do about m.
func (p *planner) nextCommand(m *rules.Model, out plan.Model) string {
	sweep := ""
	if p.Purpose == plan.Status && p.doc.Selected {
		sweep = m.Command("sweep", p.Handle(m))
	} else if p.Purpose == plan.Status {
		sweep = m.Command("sweep")
	}
	if out.Action == plan.Delete {
		return sweep
	}
	if p.isNotOursToOffer(m) {
		return ""
	}
	stuck := m.State == plan.StateStuck || m.DyingUndated()
	youngOrphan := m.State == plan.StateGone && out.Reason == plan.ReasonYoung
	// A model that no controller here can speak for may be in good health, so a status must not offer it up.
	stranger := p.Purpose == plan.Sweep && (out.Reason == plan.ReasonForeign || out.Reason == plan.ReasonUnproven)
	needsPerson := stuck || youngOrphan || stranger
	if needsPerson && out.Hold == nil {
		return p.killCommand(m)
	}
	if !p.doc.Selected && p.hasFindings[m] {
		return m.Command("status", p.Handle(m))
	}
	if out.Action == plan.Prune {
		return sweep
	}
	return ""
}

// isNotOursToOffer reports whether no command of this target's would be the right one for m.
func (p *planner) isNotOursToOffer(m *rules.Model) bool {
	if m.OutOfReach() || m.Unsupported() || m.Hidden {
		return true
	}
	if m.Listed {
		return m.IsAside()
	}
	// It may be in good health on a controller that did not answer.
	return m.State != plan.StateGone && slices.ContainsFunc(p.Record.Controllers, func(c plan.Controller) bool {
		mayHaveIt := m.ControllerUUID == c.UUID || (m.ControllerUUID == "" && !c.Aside)
		return mayHaveIt && !c.Answered
	})
}
