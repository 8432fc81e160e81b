package view

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

// fewModels is how many a plan describes one by one.
const fewModels = 3

var statePhrases = map[plan.ModelState]string{
	plan.StateAlive:     "is alive",
	plan.StateDying:     "is being destroyed",
	plan.StateStuck:     "is stuck dying",
	plan.StateGone:      "is gone from Juju",
	plan.StateMigrating: "is migrating",
	plan.StateForeign:   "may be alive: reaper did not ask its controller",
	plan.StateUnknown:   "may be alive: Juju has not said",
}

// lives says what is running in the models that a plan takes whole. Of a sweep's orphans that goes without saying.
func (s *screen) lives() (sentences []string) {
	doomed := slices.DeleteFunc(slices.Clone(s.models), func(m *model) bool {
		onlyLeaks := m.UUID == "" && m.Usage.Resources > 0 // what is proven with no UUID has outlived its model
		return onlyLeaks || m.Action != plan.Delete || s.doc.Purpose == plan.Sweep && m.State == plan.StateGone
	})
	if len(doomed) <= fewModels {
		for _, m := range doomed {
			sentences = append(sentences, "Model "+m.label+" "+phrase(statePhrases, m.State)+unitsOf(m)+".")
		}
		return sentences
	}
	inState := func(states ...plan.ModelState) []*model {
		return slices.DeleteFunc(slices.Clone(doomed), func(m *model) bool { return !slices.Contains(states, m.State) })
	}
	alive, unsure := inState(plan.StateAlive), inState(plan.StateForeign, plan.StateUnknown)
	return []string{"Alive: " + number(len(alive)) + " of " + count(len(doomed), "model") + unitsOf(alive...) +
		onlyIf(len(unsure) > 0, "; Juju has not said of "+number(len(unsure))+" more") + "."}
}

func unitsOf(models ...*model) string {
	units, unread := 0, 0
	for _, m := range models {
		if m.Units != nil {
			units += *m.Units
		} else if m.State == plan.StateAlive {
			unread++
		}
	}
	switch {
	case unread > 0 && units > 0:
		return ", with at least " + count(units, "unit")
	case unread > 0:
		return ", with units that could not be counted"
	case units > 0:
		return ", with " + count(units, "unit")
	}
	return onlyIf(slices.ContainsFunc(models, func(m *model) bool { return m.State == plan.StateAlive }), ", with no units")
}

// Question asks for consent to a plan. It repeats what is at stake, which may have scrolled away.
func Question(doc *plan.Document, opts Options) string {
	s, t := newScreen(doc, opts), terminal{opts: opts}
	ask := "Delete " + count(len(s.items[going]), "resource") + s.ofModels("of", s.loses) + "?"
	if _, changes := s.stepsSection(); len(s.items[going]) == 0 {
		changed := func(m *model) bool { return m.Action != plan.Keep || len(m.Notices) > 0 }
		ask = "Make " + count(changes, "change") + s.ofModels("to", changed) + "?"
	}
	for _, life := range s.lives() {
		t.prose(0, 0, plain, life)
	}
	doomed := table{columns: slices.Concat(s.modelColumns(), standingColumns)}
	for _, m := range s.models {
		if s.goes(m) {
			doomed.rows = append(doomed.rows, row{cells: slices.Concat(s.modelCells(m.label, m.Target), s.standingCells(m.Model))})
		}
	}
	if len(doomed.rows) > 0 {
		t.table(doomed)
	}
	t.prose(0, 0, plain, ask+" This cannot be undone. [y/N]")
	return t.String()[:t.Len()-1] + " "
}
