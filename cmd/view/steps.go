package view

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

// stepsSection shows every change beyond a delete, and is never capped. It also
// counts those that are certain in a plan, or were made in a run.
func (s *screen) stepsSection() (sec section, changes int) {
	sec = section{title: "Other changes", tone: strong}
	index := map[string]int{}
	add := func(m *model, region, where string, step plan.Step) *group {
		if step.Done || s.doc.Run == nil && !step.IfStuck {
			changes++
		}
		title := join(": ", s.subject(m, region), join(", ", where, s.stepText(step)))
		if _, ok := index[title]; !ok {
			index[title] = len(sec.groups)
			sec.groups = append(sec.groups, group{title: title})
		}
		return &sec.groups[index[title]]
	}
	for _, m := range s.everyModel() {
		for _, item := range slices.Concat(m.items[:]...) {
			for _, step := range s.shownSteps(item.Steps) {
				e := named(item)
				e.notes = present(step.Error)
				g := add(m, item.Region, "", step)
				g.entries = append(g.entries, e)
			}
		}
		for _, step := range s.shownSteps(m.Steps) {
			g := add(m, "", "in Juju", step)
			g.notes = append(g.notes, present(step.Error)...)
		}
		for _, step := range m.Notices {
			add(m, "", "", step)
		}
	}
	return sec, changes
}

// shownSteps leaves out of a report the last resorts that were not tried.
func (s *screen) shownSteps(steps []plan.Step) []plan.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool {
		return s.doc.Run != nil && step.IfStuck && !step.Done && step.Error == ""
	})
}

func (s *screen) stepText(step plan.Step) string {
	text := join(" ", phrase(opPhrases, step.Op), step.Arg)
	if step.Op == plan.OpForcePods || step.Op == plan.OpRemoveFinalizers {
		text = join(": ", phrase(opPhrases, step.Op), step.Arg) // a list, which a plan may lack
	}
	switch {
	case step.Done:
		return text + " (done)"
	case step.Error != "":
		return text + " (failed)"
	case s.doc.Run != nil:
		return text + " (not done)"
	case step.IfStuck:
		return text + " (only if stuck)"
	}
	return text
}
