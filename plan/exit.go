package plan

import "slices"

// The exit codes that a Document can call for.
const (
	ExitDone    = 0
	ExitUnseen  = 1
	ExitDrift   = 2
	ExitRefused = 3
	ExitLeft    = 4
)

// ExitCode returns the exit code for the document. With check, drift and
// anything to delete are ExitDrift.
func (d *Document) ExitCode(check bool) int {
	left := d.Run != nil && d.anyLeft()
	trouble := left || len(d.Errors) > 0 || len(d.Refusals) > 0
	switch {
	case trouble && d.Run != nil && d.Run.Changed:
		return ExitLeft
	case len(d.Errors) > 0:
		return ExitUnseen
	case len(d.Refusals) > 0:
		return ExitRefused
	case left:
		return ExitLeft
	case check && d.drifts():
		return ExitDrift
	}
	return ExitDone
}

// Idle reports whether there was nothing to do, nothing was skipped and nothing went wrong.
func (d *Document) Idle() bool {
	// A model that is only too young is the ordinary case, and no news.
	skips := slices.ContainsFunc(d.Skipped, func(m Model) bool { return m.Reason != ReasonYoung })
	return len(d.Errors)+len(d.Refusals) == 0 && !skips && !d.anyLeft() && !d.HasWork()
}

// HasWork reports whether the document deletes or changes anything.
func (d *Document) HasWork() bool {
	return slices.ContainsFunc(d.Resources, func(i Item) bool { return i.Action == Delete || len(i.Steps) > 0 }) ||
		slices.ContainsFunc(d.Models, func(m Model) bool { return len(m.Steps)+len(m.Notices) > 0 })
}

func (d *Document) anyLeft() bool {
	return slices.ContainsFunc(d.Resources, func(i Item) bool { return i.Left }) ||
		slices.ContainsFunc(d.Models, func(m Model) bool { return m.Left })
}

func (d *Document) drifts() bool {
	// A leaked model counts by what a sweep would take of it, so one that is held or protected does not.
	// One in a place that the command does not cover has a command of its own.
	found := slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Kind != FindingLeaked || f.Command != "" })
	return found || d.HasWork() || d.anyLeft() ||
		slices.ContainsFunc(d.Resources, func(i Item) bool { return i.Reason == ReasonYoung || i.Reason == ReasonRefused })
}
