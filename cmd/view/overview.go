package view

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var stateTones = map[plan.ModelState]tone{plan.StateGone: bad, plan.StateStuck: bad, plan.StateDying: caution}

// ownerOf falls back on the cloud's user. A terminal shows the start of one whose name the cloud does not tell.
func (s *screen) ownerOf(m *plan.Model) string { return s.userName(cmp.Or(m.Owner, m.Creator)) }

var userID = regexp.MustCompile(`^[0-9a-f]{32,}$`)

func (s *screen) userName(user string) string {
	if s.opts.Width > 0 && !s.opts.Verbose && userID.MatchString(user) {
		return user[:8] + "…"
	}
	return user
}

// overview has a row for each model, and the columns that tell them apart.
func (s *screen) overview() table {
	if s.opts.By != "" {
		return s.totalsBy()
	}
	projects := slices.ContainsFunc(s.doc.Scopes, func(scope plan.Scope) bool {
		return scope.Target == s.doc.Scopes[0].Target && scope.Account != s.doc.Scopes[0].Account
	})
	expiry := slices.ContainsFunc(s.models, func(m *model) bool {
		return !m.Expires.IsZero() || m.Spared != "" || m.Hold != nil || m.Mark != nil
	})
	tab := table{columns: slices.Concat(s.modelColumns(), ifShown(projects, column{title: "PROJECT", literal: true}),
		standingColumns, ifShown(expiry, column{title: "EXPIRES"}), s.quotaColumns())}
	for _, m := range s.models {
		usage := s.quotaCells(m.Usage, s.counted(m))
		r := row{}
		if m.Unsupported != "" {
			usage = slices.Repeat(cells("?"), len(usage))
			tab.remark, r.remark = "NOTE", "on "+m.Unsupported+", unseen"
		}
		r.cells = slices.Concat(s.modelCells(m.label, m.Target), ifShown(projects, cell{text: s.projectName(m.Account)}),
			s.standingCells(m.Model), ifShown(expiry, s.expiryCell(m)), usage)
		tab.rows = append(tab.rows, r)
	}
	for _, other := range s.notJujus() {
		tab.rows = append(tab.rows, row{cells: slices.Concat(s.modelCells("not Juju's", other.Target), ifShown(projects, cell{text: s.projectName(other.Account)}),
			cells("", "", ""), ifShown(expiry, cell{}), s.quotaCells(other.Other, s.countedOthers(other)))})
	}
	return tab
}

// countsAKind reports whether the fullest quota is one that the usual columns lack.
func (s *screen) countsAKind() bool { return s.fullest != nil && s.fullest.heading != "" }

// ramColumn gives its place to such a quota, since a terminal has no room for both.
const ramColumn = 2

// onlyClusters reports whether nothing that was searched has instances.
func (s *screen) onlyClusters() bool {
	return len(s.doc.Scopes) > 0 && !slices.ContainsFunc(s.doc.Scopes, func(scope plan.Scope) bool { return scope.Cloud != "kubernetes" })
}

func (s *screen) quotaColumns() []column {
	if s.onlyClusters() {
		return []column{{title: "RESOURCES", numeric: true}, {title: "DISK", numeric: true}}
	}
	if !s.countsAKind() {
		return usageColumns
	}
	return append(slices.Delete(slices.Clone(usageColumns), ramColumn, ramColumn+1), column{title: s.fullest.heading, numeric: true})
}

func (s *screen) quotaCells(usage plan.Usage, counted int) []cell {
	if s.onlyClusters() {
		return cells(number(usage.Resources), gibibytes(usage.DiskGiB))
	}
	if !s.countsAKind() {
		return usageCells(usage)
	}
	return append(slices.Delete(usageCells(usage), ramColumn, ramColumn+1), cell{text: number(counted)})
}

// counted is how many of that kind a model has, in any region.
func (s *screen) counted(m *model) (n int) {
	for _, item := range slices.Concat(m.items[:]...) {
		if s.countsAKind() && isHeld(item) {
			n += s.fullest.of(item.Kind, item.Size)
		}
	}
	return n
}

// countedOthers leaves out an address that is on a model's instance, which counts for that model.
func (s *screen) countedOthers(scope plan.Scope) (n int) {
	if !s.countsAKind() {
		return 0
	}
	ofModels := map[cloud.Ref]bool{}
	for i := range s.doc.Resources {
		if item := &s.doc.Resources[i]; item.Account == scope.Account && isHeld(item) {
			ofModels[item.Ref()] = true
		}
	}
	for _, other := range scope.Others {
		if !ofModels[other.Ref] {
			n += s.fullest.of(other.Kind, other.Size)
		}
	}
	return n
}

// attention has a row for each model with findings or a command. Many that read the same share one.
func (s *screen) attention() table {
	type advice struct{ target, findings, command string }
	var order []advice
	labels := map[advice][]string{}
	for _, m := range s.models {
		a := advice{m.Target, findingCounts(m.findings), m.Next}
		if len(m.findings) == 1 && m.findings[0].Kind == plan.FindingLeaked {
			a.findings = "leaked" + onlyIf(m.Action == plan.Keep, ", and kept ("+phrase(reasonPhrases, m.Reason)+")")
		} else if len(m.findings) == 0 && m.Next != "" {
			a.findings = phrase(reasonPhrases, m.Reason)
		}
		if a.findings == "" {
			continue
		}
		if labels[a] == nil {
			order = append(order, a)
		}
		labels[a] = append(labels[a], m.label)
	}
	tab := table{columns: s.modelColumns(), remark: "NEEDS ATTENTION"}
	for _, a := range order {
		shown := labels[a]
		if len(shown) > fewModels && !s.opts.Verbose {
			shown = []string{count(len(shown), "model")}
		}
		for _, label := range shown {
			tab.rows = append(tab.rows, row{cells: s.modelCells(label, a.target), remark: a.findings, command: a.command})
		}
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
			sums[i].Others = slices.Concat(sums[i].Others, scope.Others)
		}
	}
	return sums
}

func (s *screen) totalsBy() table {
	title, nameless := strings.ToUpper(s.opts.By), "?"
	if key, byTag := strings.CutPrefix(s.opts.By, ByTag); byTag {
		title, nameless = "TAG "+key, "untagged"
	}
	counted := map[string]int{}
	for _, m := range s.models {
		counted[s.totalName(m)] += s.counted(m)
	}
	tab := table{columns: append([]column{{title: title, literal: true}, {title: "MODELS", numeric: true}}, s.quotaColumns()...)}
	for _, total := range s.doc.Totals {
		name := cmp.Or(total.Name, nameless)
		if s.opts.By == "owner" {
			name = s.userName(name)
		}
		tab.rows = append(tab.rows, row{cells: append(cells(name, number(total.Models)), s.quotaCells(total.Usage, counted[total.Name])...)})
	}
	others := s.notJujus()
	for _, other := range others {
		label := "not Juju's" + onlyIf(len(others) > 1, ", in "+s.projectName(other.Account))
		tab.rows = append(tab.rows, row{cells: append(cells(label, ""), s.quotaCells(other.Other, s.countedOthers(other))...)})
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
