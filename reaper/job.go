package reaper

import (
	"context"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// Job is one command's input.
type Job struct {
	Targets   []Target
	Selection plan.Selection
	// Saved is the plan of "kill --plan", which takes the place of Selection.
	Saved *plan.Document
	// AllProjects means that signing in lists every project.
	AllProjects bool

	Wait bool
	// Timeout bounds the whole command, apart from the time spent in Approve.
	Timeout time.Duration
	Settle  time.Duration
	// Concurrency is how many changes are in flight in each region. Zero
	// chooses a default.
	Concurrency int

	// StateDir holds the journal and the locks. A command that changes nothing
	// can do without.
	StateDir string
	// Approve is shown a plan that changes something, and may decline it.
	// Nil approves.
	Approve func(*plan.Document) bool
	// Events, if set, hears of progress, one call at a time.
	Events func(Event)
}

// Target is one project or account, with the controllers and policy for it.
type Target struct {
	Name string
	// Connect signs in.
	Connect func(context.Context) (Coverage, error)
	// ProjectsChosen means that the operator named the projects, so that no others need be looked at.
	ProjectsChosen bool
	Controllers    []Controller
	// Aside are the Juju client's other controllers, which are asked when they may know
	// something that matters. Unasked are those that the operator has said not to ask.
	Aside   []Controller
	Unasked []plan.Controller
	// Files are the models read from saved Juju output.
	Files  []plan.RecordedModel
	Policy plan.Policy
	// Notify, if set, delivers a sweep's notices. Only nil means delivered.
	Notify func(context.Context, Notice) error
}

// Event is a piece of progress.
type Event = execute.Event

// Controller is what a run needs of a Juju controller.
type Controller = execute.Controller
