package reaper

import (
	"context"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// Job is one command's input.
type Job struct {
	Targets   []Target
	Selection plan.Selection
	// Saved is the plan of "kill --plan", which takes the place of Selection.
	Saved *plan.Document
	// AllProjects lets a status take in the projects that follow each target's own.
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
	// Connect signs in, and returns a provider for each region.
	Connect func(context.Context) ([]cloud.Provider, error)
	// Chosen means that the operator named the regions, so that no others need be looked at.
	Chosen bool
	// Reach, if set, signs in to another cloud or region, unless the operator has chosen
	// against it. own is the target's type of cloud. Nothing is changed there.
	Reach func(ctx context.Context, own string, place plan.Place) ([]cloud.Provider, error)
	// Homes are where the Controllers themselves run.
	Homes       []plan.Place
	Controllers []Controller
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
