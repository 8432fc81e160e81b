package view

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

var usageColumns = []column{
	{title: "INSTANCES", numeric: true}, {title: "vCPU", numeric: true},
	{title: "RAM", numeric: true}, {title: "DISK", numeric: true},
}

func usageCells(u plan.Usage) []cell {
	ram := mebibytes(u.RAMMiB)
	if u.Instances > 0 && u.RAMMiB == 0 {
		ram = "-" // EC2 does not tell it
	}
	return cells(number(u.Instances), number(u.VCPUs), ram, gibibytes(u.DiskGiB))
}

// modelColumns start each table that has a row for a model.
func (s *screen) modelColumns() []column {
	columns := []column{{title: "MODEL", literal: true}}
	if s.manyTargets {
		columns = append(columns, column{title: "TARGET", literal: true})
	}
	return columns
}

func (s *screen) modelCells(label, target string) []cell {
	if s.manyTargets {
		return cells(label, target)
	}
	return cells(label)
}

var standingColumns = []column{{title: "OWNER", literal: true}, {title: "STATE"}, {title: "AGE", numeric: true}}

// standingCells say whose a model is, and how it stands.
func (s *screen) standingCells(m *plan.Model) []cell {
	return []cell{{text: cmp.Or(s.ownerOf(m), "?")}, {string(m.State), stateTones[m.State]}, {text: age(m.Created, s.opts.Now)}}
}

// goes reports whether a plan removes the model, which may have nothing but its record.
func (s *screen) goes(m *model) bool {
	recorded := len(m.Steps) > 0 || slices.Contains([]plan.ModelState{plan.StateAlive, plan.StateDying, plan.StateStuck}, m.State)
	return !s.vetoed && m.Action == plan.Delete && (recorded || len(m.items[going]) > 0)
}

// loses reports whether a plan takes the model, or any of its resources.
func (s *screen) loses(m *model) bool { return s.goes(m) || len(m.items[going]) > 0 }

// doomedSection has a row for each model that a plan takes, whole or in part. A sweep's has its reasons in place of sizes.
func (s *screen) doomedSection() section {
	sweeps := s.doc.Purpose == plan.Sweep
	sizes := len(usageColumns)
	tab := table{}
	if sweeps {
		sizes = 1
		tab.remark = "WHY"
	}
	tab.columns = slices.Concat(s.modelColumns(), standingColumns, []column{{title: "DELETE", numeric: true}}, usageColumns[:sizes])
	for _, m := range s.everyModel() {
		if !s.loses(m) {
			continue
		}
		items := m.items[going]
		tab.rows = append(tab.rows, row{remark: onlyIf(sweeps, phrase(reasonPhrases, m.Reason)),
			cells: slices.Concat(s.modelCells(m.label, m.Target), s.standingCells(m.Model), cells(number(len(items))), usageCells(usageOf(items))[:sizes])})
	}
	return section{table: tab}
}

// skippedSection names each model that a kill matched and passes over.
func (s *screen) skippedSection() section {
	tab := table{columns: slices.Concat(s.modelColumns(), standingColumns), remark: "WHY"}
	for i := range s.doc.Skipped {
		m := &s.doc.Skipped[i]
		// A nightly kill passes over many young models, and their count is enough.
		if s.opts.Quiet && m.Reason == plan.ReasonYoung {
			continue
		}
		tab.rows = append(tab.rows, row{cells: slices.Concat(s.modelCells(cmp.Or(m.Name, m.UUID), m.Target), s.standingCells(m)), remark: m.Detail})
	}
	return section{title: "Skipped", tone: caution, table: tab}
}

// skips says that in a sentence.
func (s *screen) skips() string { return sentence("Skipped", some(len(s.doc.Skipped), "model")) }

// totalsSection adds up each model's resources of the given fates. A model with none
// has a row only if its record has gone; the lists say what becomes of the rest.
func (s *screen) totalsSection(heading string, fates ...fate) section {
	tab := table{columns: append(append(s.modelColumns(), column{title: heading, numeric: true}), usageColumns...)}
	if s.doc.Purpose == plan.Sweep {
		tab.remark = "WHY"
	}
	for _, m := range s.everyModel() {
		var items []*plan.Item
		for _, f := range fates {
			items = append(items, m.items[f]...)
		}
		shownForRecord := recordWent(m) && slices.Contains(fates, going)
		if len(items) == 0 && !shownForRecord {
			continue
		}
		r := row{cells: append(append(s.modelCells(m.label, m.Target), cell{text: number(len(items))}), usageCells(usageOf(items))...)}
		if tab.remark != "" {
			r.remark = phrase(reasonPhrases, m.Reason)
		}
		tab.rows = append(tab.rows, r)
	}
	return section{table: tab}
}
