package cmd

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper"
)

// dialogue is what a run says and asks while it is under way.
type dialogue struct {
	*app
	cfg *config.Config
	// shown starts with the first event, so that it never draws over the prompt.
	shown *view.Progress
}

func (d *dialogue) progress(event reaper.Event) {
	if d.shown == nil {
		d.shown = view.NewProgress(d.Stderr, d.err.redraws && !d.cfg.Debug, d.err.options(d.cfg))
	}
	d.shown.Event(event)
}

func (d *dialogue) endProgress() {
	if d.shown != nil {
		d.shown.Close()
		d.shown = nil
	}
}

// approve shows the plan and asks. Anything but a yes declines.
func (d *dialogue) approve(ctx context.Context, doc *plan.Document) bool {
	d.endProgress()
	w, options := d.Stdout, d.out.options(d.cfg)
	// The person must see the plan, and stdout must stay one document.
	if d.cfg.Format != "tabular" || d.err.terminal && !d.out.terminal {
		w, options = d.Stderr, d.err.options(d.cfg)
		options.Format = "tabular"
	}
	if err := view.Render(w, doc, options); err != nil {
		return false
	}
	view.Diagnostics(d.Stderr, doc, d.err.options(d.cfg))
	fmt.Fprint(d.Stderr, "\n", view.Question(doc, d.err.options(d.cfg)))
	answer, err := interruptibly(ctx, "an answer", func() (string, error) { return bufio.NewReader(d.Stdin).ReadString('\n') })
	fmt.Fprintln(d.Stderr)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && ctx.Err() == nil && (answer == "y" || answer == "yes")
}

func isDeclined(refusal plan.Refusal) bool { return refusal.Reason == plan.ReasonDeclined }

// reportDeclined repeats nothing that the person has just read. A program still gets its document.
func (a *app) reportDeclined(cfg *config.Config, doc *plan.Document) error {
	if cfg.Format != "tabular" {
		_ = view.Render(a.Stdout, doc, a.out.options(cfg)) // the command has failed already
	}
	view.Diagnostics(a.Stderr, &plan.Document{Refusals: list.Filter(doc.Refusals, isDeclined), Errors: doc.Errors}, a.err.options(cfg))
	return exitStatus(doc.ExitCode(false))
}
