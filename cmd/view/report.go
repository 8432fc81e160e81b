package view

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// reportPage is a kill, a sweep or a wait that has run.
func (s *screen) reportPage() page {
	steps, changes := s.stepsSection()
	if len(s.doc.Refusals) > 0 && !s.doc.Run.Changed && len(s.items[going]) == 0 && s.leftovers() == "" {
		return s.refusedPage()
	}
	var p page
	p.answer, p.tone = s.verdict(changes)
	if s.doc.Run.Interrupted {
		p.answer, p.tone = "Interrupted. "+p.answer, bad
	}
	freed := usageOf(s.items[going])
	p.remarks = present(
		sentence("Freed", join(", ", some(freed.Instances, "instance"), capacity(freed.Size))),
		s.skips(),
		s.partlyRefused(),
		onlyIf(len(s.items[accepted]) > 0, "What is not confirmed may still be there; --wait waits for proof."),
		onlyIf(s.doc.Run.Interrupted && s.doc.Purpose != plan.Wait, "Running the same command again finishes the job."),
		onlyIf(s.incomplete(), "There were errors, so more may remain."),
	)
	p.sections = []section{
		s.totalsSection("GONE", going),
		s.skippedSection(),
		s.deletesSection("Gone", going),
		s.deletesSection("Accepted, not confirmed", accepted),
		steps,
		s.keptSection("Kept"),
		s.leftSection("Left"),
		s.personSection(),
		s.workloadSection(),
	}
	if s.leftovers() != "" || s.doc.Run.Interrupted {
		p.next = present(s.opts.Next)
	}
	return p
}

func (s *screen) verdict(changes int) (string, tone) {
	gone, sent := len(s.items[going]), len(s.items[accepted])
	took := " (" + elapsed(time.Duration(s.doc.Run.Seconds*float64(time.Second))) + ")."
	unconfirmed := onlyIf(sent > 0, number(sent)+" not confirmed")
	counts := join(", ", count(gone, "resource")+s.whose("of", going)+" gone", unconfirmed)
	switch {
	case s.leftovers() != "":
		return "Not finished: " + join(", ", s.leftovers()+" left", onlyIf(gone > 0, number(gone)+" gone"), unconfirmed) + took, bad
	case s.confirmed() && gone > 0:
		went := func(m *model) bool { return len(m.items[going]) > 0 || recordWent(m) }
		return "Done: " + count(gone, "resource") + s.ofModels("of", went) + " confirmed gone" + took, good
	case s.confirmed() && s.doc.Purpose != plan.Wait && s.ofModels("of", recordWent) != "":
		return "Done: Juju's record" + s.ofModels("of", recordWent) + " confirmed gone, with no resource to delete" + took, good
	case s.confirmed() && s.doc.Purpose == plan.Wait && len(s.items[kept])+len(s.doc.Warnings) > 0:
		return "Done: nothing that is proven the model's is left" + s.searched() + ".", good
	case s.confirmed() && s.doc.Purpose == plan.Wait:
		return "Done: confirmed gone. Nothing is left" + s.searched() + ".", good
	case gone == 0 && sent > 0:
		return "Sent: " + count(sent, "delete") + s.whose("for", accepted) + " accepted, not confirmed" + took, caution
	case gone > 0 && (s.incomplete() || s.doc.Run.Interrupted):
		return "Not finished: " + counts + took, bad
	case gone > 0:
		return "Deleted: " + counts + took, strong
	case changes == 0 && slices.ContainsFunc(s.models, func(m *model) bool { return len(m.Notices) > 0 }) && s.incomplete():
		return "Not finished: nothing was announced or deleted" + took, bad
	case changes > 0 && !s.incomplete():
		return "Made " + count(changes, "change") + ", and deleted no resource" + took, strong
	case s.doc.Purpose == plan.Wait || s.doc.Run.Interrupted || s.doc.HasWork():
		return "Nothing was confirmed" + took, caution
	}
	return s.nothingToDo()
}

func recordWent(m *model) bool { return m.Action == plan.Delete && m.Outcome == plan.Gone }

// confirmed is the second promise: it is claimed only when nothing casts doubt.
func (s *screen) confirmed() bool {
	return s.doc.Run.Confirmed && !s.doc.Run.Interrupted && !s.incomplete() &&
		s.doc.ExitCode(false) == plan.ExitDone && len(s.items[accepted]) == 0 &&
		!slices.ContainsFunc(s.models, func(m *model) bool { return m.Outcome == plan.Accepted })
}
