package rules

import (
	"time"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
)

// WhySkipped says why a kill passes over m, unless it names m outright. It is nil if it does not.
func (f *Facts) WhySkipped(m *Model) *Verdict {
	return firstObjection(&Decision{Facts: f}, skipRules, m)
}

func modelPastMinAge(d *Decision, m *Model) *Verdict {
	nothingLeft := !m.Exists() && len(m.Resources) == 0
	if d.Policy.MinAge == 0 || m.begun() || nothingLeft {
		return nil
	}
	limit := "--older-than " + text.FormatDuration(d.Policy.MinAge)
	if d.PartlyHidden() {
		return unread(TheRegion, "part of the cloud could not be listed, so it is not known to be older than "+limit)
	}
	if !m.hasOwnDate() && m.isHalfRemoved() {
		return nil
	}
	latest, what := m.latestDate()
	if latest.IsZero() {
		return keep(plan.ReasonYoung, "the age of "+what+" is unknown, so it is not known to be older than "+limit)
	}
	if age := d.Age(latest); age < d.Policy.MinAge {
		return keep(plan.ReasonYoung, what+" is only "+say.Roughly(age)+" old, which is under "+limit)
	}
	return nil
}

// latestDate returns the latest time at which m is known to have grown, and what tells it. The time is zero if that has no date.
func (m *Model) latestDate() (latest time.Time, what string) {
	life := m.Life()
	if life.Undated {
		return time.Time{}, "one of its resources"
	}
	if !m.hasOwnDate() && m.KnownSince().IsZero() {
		return time.Time{}, "the model"
	}
	latest, what = life.Youngest, "its youngest resource"
	if !m.hasOwnDate() && m.KnownSince().After(latest) {
		latest, what = m.KnownSince(), "its status in Juju"
	}
	// A machine that was added a moment ago has no instance yet.
	for _, machine := range m.Machines(plan.PendingMachine) {
		if machine.Since.IsZero() {
			return time.Time{}, "its pending machine " + machine.ID
		}
		if machine.Since.After(latest) {
			latest, what = machine.Since, "its pending machine "+machine.ID
		}
	}
	return latest, what
}

func (m *Model) hasOwnDate() bool { return !m.Life().Youngest.IsZero() && !m.Life().ageless }

// KnownSince returns a time by which m's controller had it, or zero. It dates a model that has no machines.
func (m *Model) KnownSince() time.Time {
	if !m.Listed {
		return time.Time{}
	}
	return m.Record.Since
}

// isHalfRemoved reports whether an earlier run, which was cut short, has deleted what told m's age.
func (m *Model) isHalfRemoved() bool {
	inUse := m.launching() || len(m.Instances()) > 0 || m.Life().Undated
	return m.Journal != nil && !inUse
}
