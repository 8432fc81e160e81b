package juju

import (
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// historySize is how many of a model's latest statuses are searched.
const historySize = 20

// since reads the dates of juju status, of juju status --utc and of the API.
// Any other, such as "2 minutes ago", is unknown.
func since(s printed.State) time.Time {
	for _, layout := range []string{"02 Jan 2006 15:04:05Z07:00", "2006-01-02 15:04:05Z07:00", time.RFC3339} {
		if t, err := time.Parse(layout, s.Since); err == nil {
			return t
		}
	}
	return time.Time{}
}

func ending(life string) bool { return life == "dying" || life == "dead" }

// datesModelStatus is false from Juju 4.0 on, which keeps no date for a model's
// status and gives the time of the question.
func datesModelStatus(version string) bool { return major(version) < 4 }

// lacksAge reports whether a dying model's history is worth reading. While its
// credential is invalid, its status is "suspended" and has no date.
func lacksAge(model plan.RecordedModel, version string) bool {
	return ending(model.Life) && model.Since.IsZero() && datesModelStatus(version)
}

// lastDestroying returns the date that the status would have, but for the suspension.
func lastDestroying(history []wire.State) (last time.Time) {
	for _, entry := range history {
		if entry.Status == "destroying" && entry.Since.After(last) {
			last = entry.Since
		}
	}
	return last
}
