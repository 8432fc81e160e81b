package view

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// personSection has the findings that a plan or a run does not settle, and the
// commands for models that a sweep may not take.
func (s *screen) personSection() section {
	sec := section{title: "Needs a person", tone: caution}
	for _, m := range s.everyModel() {
		open := s.openFindings(m)
		sec.groups = append(sec.groups, s.findingGroups(m, open)...)
		suggested := slices.ContainsFunc(open, func(f *plan.Finding) bool { return f.Command != "" })
		if m.Next != "" && m.Action == plan.Keep && !m.Left && !suggested && m.State != plan.StateAlive {
			title := join(": ", s.subject(m, ""), phrase(reasonPhrases, m.Reason))
			sec.groups = append(sec.groups, group{title: title, notes: present(m.Detail), command: m.Next})
		}
	}
	return sec
}

func (s *screen) openFindings(m *model) []*plan.Finding {
	if len(m.findings) == 0 {
		return nil
	}
	deleted := map[cloud.Ref]bool{}
	for _, item := range slices.Concat(m.items[going], m.items[accepted]) {
		deleted[item.Ref()] = true
	}
	doomed := m.Action == plan.Delete && (m.Left || s.doc.HasWork())
	return slices.DeleteFunc(slices.Clone(m.findings), func(f *plan.Finding) bool {
		// Removing a model settles all but what could not be proven to be its own.
		return doomed && f.Kind != plan.FindingUnattributed || deleted[f.Resource] || f.Kind == plan.FindingGhost && slices.ContainsFunc(m.Steps, func(step plan.Step) bool {
			return step.Op == plan.OpRemoveGhost && step.Arg == f.Machine && (step.Done || s.doc.Run == nil)
		})
	})
}

// findingGroups caps each kind of finding.
func (s *screen) findingGroups(m *model, findings []*plan.Finding) []group {
	var groups []group
	shown, last := map[plan.FindingKind]int{}, map[plan.FindingKind]int{}
	for _, f := range findings {
		if shown[f.Kind]++; shown[f.Kind] > listCap && !s.opts.Verbose {
			groups[last[f.Kind]].omitted++
			continue
		}
		last[f.Kind] = len(groups)
		resource := onlyIf(!strings.Contains(f.Detail, f.Resource.ID), refText(f.Resource))
		groups = append(groups, group{
			title:   join(": ", s.subject(m, ""), join(", ", string(f.Kind), labelled("machine", f.Machine), resource)),
			notes:   present(f.Detail, labelled("stranded units:", strings.Join(f.Units, ", "))),
			command: f.Command,
		})
	}
	return groups
}

// findingCounts reads "2 duplicates, 1 ghost".
func findingCounts(findings []*plan.Finding) string {
	counts := map[plan.FindingKind]int{}
	var kinds []plan.FindingKind
	for _, f := range findings {
		if counts[f.Kind]++; counts[f.Kind] == 1 {
			kinds = append(kinds, f.Kind)
		}
	}
	var parts []string
	for _, kind := range kinds {
		parts = append(parts, count(counts[kind], phrase(findingNouns, kind)))
	}
	return strings.Join(parts, ", ")
}
