package view

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

const incompleteView = "Not everything could be read, so there may be more."

// planPage is a kill or a sweep that has not run.
func (s *screen) planPage() page {
	steps, changes := s.stepsSection()
	doomed := s.items[going]
	if s.vetoed || len(s.doc.Refusals) > 0 && len(doomed) == 0 && changes == 0 {
		return s.refusedPage()
	}
	p := page{tone: strong}
	switch {
	case len(doomed) > 0:
		p.answer = "Plan: delete " + count(len(doomed), "resource") + s.ofModels("of", s.loses) + "."
		p.remarks = present(sentence("That is", byKind(doomed)), sentence("It frees", capacity(usageOf(doomed).Size)))
	case changes > 0:
		p.answer = "Plan: make " + count(changes, "change") + ", and delete no resource."
	case s.leftovers() != "":
		p.answer, p.tone = "Nothing can be deleted.", caution
	default:
		p.answer, p.tone = s.nothingToDo()
	}
	p.remarks = append(p.remarks, present(sentence("It leaves", s.leftovers()), s.skips(), s.partlyRefused(), onlyIf(s.incomplete(), incompleteView))...)
	if len(doomed) > 0 || changes > 0 {
		p.remarks = append(p.remarks, "Nothing has been changed.")
		p.preface, p.next = s.lives(), present(s.opts.Next)
	}
	p.sections = []section{
		s.doomedSection(),
		s.skippedSection(),
		s.deletesSection("Delete", going),
		steps,
		s.keptSection("Keep"),
		s.leftSection("Will be left"),
		s.personSection(),
		s.workloadSection(),
	}
	return p
}

// refusedPage lists no resource and no step, since none will be touched.
func (s *screen) refusedPage() page {
	p := page{
		answer:   "Refused: nothing will be deleted.",
		tone:     bad,
		remarks:  []string{sentence("Why:", s.refusalReasons())},
		sections: []section{s.totalsSection("UNTOUCHED", kept, left), s.skippedSection()},
	}
	switch {
	case s.doc.Purpose != plan.Sweep:
		p.next = s.modelCommands()
	case !s.vetoed:
		p.sections = append(p.sections, s.personSection())
	}
	return p
}

// modelCommands are the models' next commands, each once.
func (s *screen) modelCommands() []string {
	var commands []string
	for _, m := range s.models {
		if m.Next != "" && !slices.Contains(commands, m.Next) {
			commands = append(commands, m.Next)
		}
	}
	return commands
}

func (s *screen) refusalReasons() string {
	var reasons []string
	for _, r := range s.doc.Refusals {
		text := phrase(reasonPhrases, r.Reason)
		if r.Reason == plan.ReasonProtected || r.Reason == plan.ReasonHeld {
			text = "a model is " + text
		}
		if !slices.Contains(reasons, text) {
			reasons = append(reasons, text)
		}
	}
	return join("; ", reasons...)
}

func (s *screen) partlyRefused() string { return sentence("Part was refused:", s.refusalReasons()) }

func (s *screen) nothingToDo() (string, tone) {
	if s.incomplete() {
		return "Found nothing to delete in what could be read.", caution
	}
	if open := len(s.doc.Findings); open > 0 {
		return "Nothing is proven safe to delete" + s.searched() + ", but see " + count(open, "finding") + " below.", caution
	}
	return "Nothing to delete" + s.searched() + ".", good
}

// leftovers counts what should go and does not.
func (s *screen) leftovers() string {
	records := 0
	for _, m := range s.models {
		if m.Left {
			records++
		}
	}
	return series(some(len(s.items[left]), "resource"), some(records, "Juju record"))
}

// sentence is nothing when it has no object.
func sentence(opening, object string) string {
	return onlyIf(object != "", opening+" "+object+".")
}
