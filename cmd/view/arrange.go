package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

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

// ByTag and a key add a status up by the values of that tag.
const ByTag = "tag:"

// Arrange sorts a status by one of SortKeys, and adds it up by "owner", "project" or ByTag.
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
	s, index := newScreen(doc, Options{By: by}), map[string]int{}
	for _, m := range s.models {
		name := s.totalName(m)
		if _, known := index[name]; !known {
			index[name] = len(doc.Totals)
			doc.Totals = append(doc.Totals, plan.Total{Name: name})
		}
		total := &doc.Totals[index[name]]
		total.Models++
		total.Usage = total.Usage.Plus(m.Usage)
	}
	noneHasIt := len(doc.Totals) == 1 && doc.Totals[0].Name == ""
	if tag, byTag := strings.CutPrefix(by, ByTag); byTag && noneHasIt {
		doc.Warnings = append(doc.Warnings, "no model has the tag "+tag)
	}
	if order := byUsage[cmp.Or(key, "vcpu")]; order != nil {
		slices.SortStableFunc(doc.Totals, func(a, b plan.Total) int { return order(a.Usage, b.Usage) })
	} else if key == "name" || key == "owner" {
		slices.SortStableFunc(doc.Totals, func(a, b plan.Total) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// totalName says which of the totals a model counts in.
func (s *screen) totalName(m *model) string {
	if key, byTag := strings.CutPrefix(s.opts.By, ByTag); byTag {
		return m.tag(key)
	}
	if s.opts.By == "project" {
		return s.projectName(m.Account)
	}
	return m.Owner
}

// tag goes by the model's config, or else by its instances, or else by the rest. A volume may have
// come from another model with its tags. Where resources disagree, it has all of their values.
func (m *model) tag(key string) string {
	if value := m.Tags[key]; value != "" {
		return value
	}
	tagged := list.Filter(slices.Concat(m.items[:]...), func(item *plan.Item) bool { return isHeld(item) && item.Tags[key] != "" })
	if instances := list.Filter(tagged, func(item *plan.Item) bool { return item.Kind == cloud.Instance }); len(instances) > 0 {
		tagged = instances
	}
	return strings.Join(list.Set(list.Map(tagged, func(item *plan.Item) string { return item.Tags[key] })), ",")
}

func (s *screen) projectName(account string) string {
	if i := slices.IndexFunc(s.doc.Scopes, func(scope plan.Scope) bool { return scope.Account == account }); i >= 0 {
		return cmp.Or(s.doc.Scopes[i].AccountName, account)
	}
	return account
}
