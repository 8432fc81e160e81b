package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var stateTones = map[plan.ModelState]tone{plan.StateGone: bad, plan.StateStuck: bad, plan.StateDying: caution}

// byUsage puts the largest first.
var byUsage = map[string]func(a, b plan.Usage) int{
	"instances": func(a, b plan.Usage) int { return b.Instances - a.Instances },
	"vcpu":      func(a, b plan.Usage) int { return b.VCPUs - a.VCPUs },
	"ram":       func(a, b plan.Usage) int { return b.RAMMiB - a.RAMMiB },
	"disk":      func(a, b plan.Usage) int { return b.DiskGiB - a.DiskGiB },
}

var byModel = map[string]func(a, b plan.Model) int{
	"name":    func(a, b plan.Model) int { return cmp.Compare(a.Name, b.Name) },
	"owner":   func(a, b plan.Model) int { return cmp.Compare(a.Owner, b.Owner) },
	"age":     func(a, b plan.Model) int { return earliestFirst(a.Created, b.Created) },
	"expires": func(a, b plan.Model) int { return earliestFirst(a.Expires, b.Expires) },
}

// earliestFirst puts a time that is not known last.
func earliestFirst(a, b time.Time) int {
	if a.IsZero() || b.IsZero() {
		return b.Compare(a)
	}
	return a.Compare(b)
}

// SortKeys returns what Arrange can sort by.
func SortKeys() []string {
	return append(slices.Sorted(maps.Keys(byModel)), slices.Sorted(maps.Keys(byUsage))...)
}

// Arrange sorts a status by one of SortKeys, and adds it up by "owner" or "project".
// Either may be empty.
func Arrange(doc *plan.Document, by, key string) {
	if order := byModel[key]; order != nil {
		slices.SortStableFunc(doc.Models, order)
	} else if order := byUsage[key]; order != nil {
		slices.SortStableFunc(doc.Models, func(a, b plan.Model) int { return order(a.Usage, b.Usage) })
	}
	if by == "" {
		return
	}
	for _, m := range doc.Models {
		name := m.Owner
		if by == "project" {
			name = projectName(doc, m.Account)
		}
		i := slices.IndexFunc(doc.Totals, func(t plan.Total) bool { return t.Name == name })
		if i < 0 {
			i, doc.Totals = len(doc.Totals), append(doc.Totals, plan.Total{Name: name})
		}
		doc.Totals[i].Models++
		doc.Totals[i].Usage = doc.Totals[i].Usage.Plus(m.Usage)
	}
	if order := byUsage[cmp.Or(key, "vcpu")]; order != nil {
		slices.SortStableFunc(doc.Totals, func(a, b plan.Total) int { return order(a.Usage, b.Usage) })
	} else if key == "name" || key == "owner" {
		slices.SortStableFunc(doc.Totals, func(a, b plan.Total) int { return cmp.Compare(a.Name, b.Name) })
	}
}

func projectName(doc *plan.Document, account string) string {
	if i := slices.IndexFunc(doc.Scopes, func(s plan.Scope) bool { return s.Account == account }); i >= 0 {
		return cmp.Or(doc.Scopes[i].AccountName, account)
	}
	return account
}

// overview has a row for each model, and the columns that tell them apart.
func (s *screen) overview() table {
	if s.opts.By != "" {
		return s.totalsBy()
	}
	projects := slices.ContainsFunc(s.doc.Scopes, func(scope plan.Scope) bool {
		return scope.Target == s.doc.Scopes[0].Target && scope.Account != s.doc.Scopes[0].Account
	})
	expiry := slices.ContainsFunc(s.models, func(m *model) bool { return !m.Expires.IsZero() || m.Hold != nil || m.Mark != nil })
	tab := table{columns: slices.Concat(s.modelColumns(), ifShown(projects, column{title: "PROJECT", literal: true}),
		[]column{{title: "OWNER", literal: true}, {title: "STATE"}, {title: "AGE", numeric: true}}, ifShown(expiry, column{title: "EXPIRES"}), usageColumns)}
	if !s.doc.Selected {
		tab.remark = "NEXT"
	}
	for _, m := range s.models {
		about := []cell{{text: cmp.Or(m.Owner, "?")}, {string(m.State), stateTones[m.State]}, {text: age(m.Created, s.opts.Now)}}
		usage := usageCells(m.Usage)
		if m.Unsupported != "" {
			usage = slices.Repeat(cells("?"), len(usage))
		}
		r := row{cells: slices.Concat(s.modelCells(m.label, m.Target), ifShown(projects, cell{text: projectName(s.doc, m.Account)}),
			about, ifShown(expiry, s.expiryCell(m)), usage)}
		if !s.doc.Selected {
			r.remark, r.command = findingCounts(m.findings), m.Next
		}
		if m.Unsupported != "" {
			tab.remark, r.remark = cmp.Or(tab.remark, "NOTE"), "on "+m.Unsupported+", unseen"
		}
		tab.rows = append(tab.rows, r)
	}
	for _, other := range s.notJujus() {
		tab.rows = append(tab.rows, row{cells: slices.Concat(s.modelCells("not Juju's", other.Target), ifShown(projects, cell{text: projectName(s.doc, other.Account)}),
			cells("", "", ""), ifShown(expiry, cell{}), usageCells(other.Other))})
	}
	return tab
}

func ifShown[T any](shown bool, one T) []T {
	if !shown {
		return nil
	}
	return []T{one}
}

// notJujus returns a scope for each project that has such resources, with its regions added up.
func (s *screen) notJujus() (sums []plan.Scope) {
	for _, scope := range s.doc.Scopes {
		switch i := slices.IndexFunc(sums, func(sum plan.Scope) bool { return sum.Target == scope.Target && sum.Account == scope.Account }); {
		case s.doc.Selected || scope.Other.Resources == 0:
		case i < 0:
			sums = append(sums, scope)
		default:
			sums[i].Other = sums[i].Other.Plus(scope.Other)
		}
	}
	return sums
}

func (s *screen) totalsBy() table {
	tab := table{columns: append([]column{{title: strings.ToUpper(s.opts.By), literal: true}, {title: "MODELS", numeric: true}}, usageColumns...)}
	for _, total := range s.doc.Totals {
		tab.rows = append(tab.rows, row{cells: append(cells(cmp.Or(total.Name, "?"), number(total.Models)), usageCells(total.Usage)...)})
	}
	others := s.notJujus()
	for _, other := range others {
		label := "not Juju's" + onlyIf(len(others) > 1, ", in "+projectName(s.doc, other.Account))
		tab.rows = append(tab.rows, row{cells: append(cells(label, ""), usageCells(other.Other)...)})
	}
	return tab
}

// othersSection opens the row of what is not Juju's, largest first.
func (s *screen) othersSection() section {
	sec := section{title: "Not Juju's", tone: strong}
	for _, scope := range s.doc.Scopes {
		g := group{title: join(", ", labelled("target", scope.Target), account(scope), labelled("region", scope.Region))}
		for _, other := range slices.SortedStableFunc(slices.Values(scope.Others), func(a, b plan.Other) int {
			return cmp.Or(b.VCPUs-a.VCPUs, b.DiskGiB-a.DiskGiB)
		}) {
			e := entry{kind: kindNoun(other.Kind), id: other.ID, name: other.Name}
			if other.Size != (cloud.Size{}) {
				e.notes = []string{join(", ", capacity(other.Size), onlyIf(!other.Created.IsZero(), age(other.Created, s.opts.Now)+" old"))}
			}
			g.entries = append(g.entries, e)
		}
		if len(g.entries) > 0 {
			sec.groups = append(sec.groups, g)
		}
	}
	return sec
}
