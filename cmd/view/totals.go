package view

import "github.com/juju-reaper/reaper/plan"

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

// totalsSection adds up each model's resources of the given fates. A model with
// none has no row; the lists say what becomes of it.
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
		if len(items) == 0 {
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
