package view

import (
	"cmp"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// holdPage is the result of keep or unkeep, as it was read back.
func (s *screen) holdPage() page {
	if s.doc.Run == nil {
		return page{answer: cmp.Or(sentence("Refused:", s.refusalReasons()), "Nothing was changed."), tone: bad}
	}
	held := 0
	models := section{}
	for _, m := range s.models {
		g := group{title: m.label + ": not held", notes: present(m.Detail)}
		if m.Hold != nil {
			held++
			g.title = m.label + ": " + m.Hold.String()
		}
		models.groups = append(models.groups, g)
	}
	p := page{tone: good, sections: []section{models}}
	switch {
	case len(s.doc.Errors) > 0:
		p.answer, p.tone = "Not finished: "+number(held)+" of "+count(len(s.models), "model")+" held.", bad
	case s.doc.Purpose == plan.Holding:
		p.answer, p.remarks = "Held: "+count(held, "model")+".", []string{"No sweep or kill takes a held model. reaper unkeep lifts a hold."}
	default:
		p.answer = "No longer held: " + count(len(s.models), "model") + "."
	}
	return p
}

// holdsSection says who holds what, and whose time is running.
func (s *screen) holdsSection() section {
	sec := section{title: "Holds and expiry", tone: strong}
	for _, m := range s.models {
		switch {
		case m.Hold != nil:
			sec.groups = append(sec.groups, group{title: join(": ", s.subject(m, ""), m.Hold.String())})
		case m.Spared != "":
			sec.groups = append(sec.groups, group{title: join(": ", s.subject(m, ""), "no sweep takes it by its TTL", phrase(reasonPhrases, m.Spared))})
		case m.Mark != nil:
			sec.groups = append(sec.groups, group{title: join(": ", s.subject(m, ""), "announced "+moment(m.Mark.At)+", and goes from "+moment(m.Mark.Due))})
		}
	}
	return sec
}

// isMarked reports whether a model's grace is running.
func isMarked(m *model) bool { return m.Mark != nil && m.Spared == "" }

// expiryCell counts from the document's time, which is the cloud's.
func (s *screen) expiryCell(m *model) cell {
	now := s.doc.Created
	switch {
	case m.Hold != nil && m.Hold.Until.IsZero():
		return cell{text: "held"}
	case m.Hold != nil:
		return cell{text: "held " + span(m.Hold.Until.Sub(now))}
	case m.Action == plan.Delete && (m.Spared != "" || !m.Expires.IsZero()):
		return cell{"due", bad}
	case m.Spared == plan.ReasonProtected:
		return cell{text: "protected"}
	case m.Spared != "":
		return cell{text: "kept"}
	case m.Mark != nil && m.Mark.Due.After(now):
		return cell{"marked " + span(m.Mark.Due.Sub(now)), caution}
	case m.Expires.After(now):
		return cell{text: "in " + span(m.Expires.Sub(now))}
	case m.Mark != nil || !m.Expires.IsZero():
		return cell{"due", bad}
	}
	return cell{text: "-"}
}

// span rounds a time that is still to run, so that a hold of a week does not read 6d.
func span(d time.Duration) string {
	unit := time.Minute
	if d > 47*time.Hour {
		unit = 24 * time.Hour
	} else if d > 59*time.Minute {
		unit = time.Hour
	}
	return roughly(max(d.Round(unit), time.Minute))
}
