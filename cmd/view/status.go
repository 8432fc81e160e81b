package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// statusPage is the overview, or the machines and findings of selected models.
func (s *screen) statusPage() page {
	if len(s.models) == 0 && len(s.doc.Refusals) > 0 {
		return page{answer: sentence("Refused:", s.refusalReasons()), tone: bad}
	}
	p := page{tone: strong, remarks: s.sweepForecast()}
	p.answer = count(len(s.models), "model") + ", " + cmp.Or(some(len(s.doc.Findings), "finding"), "no findings") + "."
	if len(s.models) == 0 {
		p.answer = "No " + onlyIf(s.doc.Selected, "such ") + "Juju model" + s.searched() + "."
	}
	overview := section{table: s.overview()}
	if s.fullest != nil && !s.opts.Quiet {
		overview.title = join(" ", p.answer, sentence("A sweep frees", s.sweepFrees()))
		p.answer, p.tone, p.remarks = s.quotaAnswer()
	}
	p.remarks = append(p.remarks, present(s.partlyRefused(), onlyIf(s.incomplete(), incompleteView))...)
	if !s.opts.Quiet {
		p.sections = append(p.sections, overview)
	}
	if !s.doc.Selected {
		p.sections = append(p.sections, section{table: s.attention()})
	}

	findings := section{title: "Findings", tone: caution}
	detailed := s.strays
	if s.doc.Selected || s.opts.Verbose {
		detailed = s.everyModel()
	}
	for _, m := range detailed {
		findings.groups = append(findings.groups, s.findingGroups(m, m.findings)...)
	}
	if s.doc.Selected {
		p.next = s.modelCommands()
	}
	if s.opts.Quiet {
		p.sections = append(p.sections, findings)
		return p
	}
	p.sections = append(p.sections, section{table: s.machines()}, s.holdsSection(), findings)
	if s.opts.Verbose {
		p.sections = append(p.sections, s.othersSection(), s.deletesSection("A sweep deletes", going), s.keptSection("A sweep keeps"))
	}
	p.sections = append(p.sections, s.unplacedSection(), s.workloadSection())
	return p
}

// sweepForecast says what a sweep frees, and what only a person can: the models
// that it keeps although they are not alive, and that have a command.
func (s *screen) sweepForecast() []string {
	var undecided plan.Usage
	for _, m := range s.models {
		if needsADecision(m) {
			undecided = undecided.Plus(m.Usage)
		}
	}
	frees := s.sweepFrees()
	waits := cmp.Or(capacity(cloud.Size{VCPUs: undecided.VCPUs}), some(undecided.Resources, "resource"))
	if frees != "" {
		waits = labelled("another", waits)
	}
	return present(sentence("A sweep frees", frees), sentence("Your decision could free", waits))
}

func (s *screen) sweepFrees() string {
	freed := usageOf(s.items[going])
	return cmp.Or(capacity(freed.Size), some(freed.Resources, "resource"))
}

// machines sets each machine beside its instances, one instance to a row.
func (s *screen) machines() table {
	tab := table{
		columns: []column{{title: "MACHINE", literal: true}, {title: "AGENT"}, {title: "INSTANCE", literal: true}, {title: "STATUS"}},
		remark:  "NOTE",
	}
	if len(s.models) > 1 {
		tab.columns = slices.Concat(s.modelColumns(), tab.columns)
	}
	for _, m := range s.models {
		for _, machine := range m.Machines {
			for _, r := range s.machineRows(m, machine) {
				if len(s.models) > 1 {
					r.cells = slices.Concat(s.modelCells(m.label, m.Target), r.cells)
				}
				tab.rows = append(tab.rows, r)
			}
		}
	}
	return tab
}

func (s *screen) machineRows(m *model, machine plan.MachineStatus) []row {
	var rows []row
	add := func(id string, status cell, note string) {
		units := onlyIf(len(rows) == 0 && s.opts.Verbose, strings.Join(machine.Units, ", "))
		rows = append(rows, row{cells: append(cells(machine.ID, machine.Agent, id), status), remark: join("; ", note, units)})
	}
	recorded := func(i plan.MachineInstance) bool { return i.Recorded }
	switch {
	case machine.Type == plan.CloudMachine && !slices.ContainsFunc(machine.Instances, recorded):
		add(machine.InstanceID, cell{"not found", bad}, m.findingOn(machine.ID, ""))
	case machine.Type != plan.CloudMachine && len(machine.Instances) == 0:
		add("", cell{}, string(machine.Type))
	}
	for _, instance := range machine.Instances {
		if instance.Recorded {
			add(instance.ID, cell{text: instance.Status}, m.findingOn(machine.ID, ""))
		} else {
			add(instance.ID, cell{text: instance.Status}, cmp.Or(m.findingOn(machine.ID, instance.ID), onlyIf(machine.Type == plan.PendingMachine, "pending")))
		}
	}
	return rows
}

// findingOn names the finding on a surplus instance, or with no id on the machine itself.
func (m *model) findingOn(machine, instance string) string {
	for _, f := range m.findings {
		own := f.Kind == plan.FindingGhost || f.Kind == plan.FindingUnhealthy
		if instance == "" && own && f.Machine == machine || instance != "" && f.Resource.ID == instance {
			return string(f.Kind)
		}
	}
	return ""
}
