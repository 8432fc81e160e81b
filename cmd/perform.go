package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

// request is what a command asks of package reaper.
type request struct {
	flags     *pflag.FlagSet
	selection selection
	// minAge is the --older-than of a kill.
	minAge time.Duration
	saved  *plan.Document
	do     func(context.Context, reaper.Job) *plan.Document
	// deletes means that it needs consent.
	deletes bool
	// unattended means that having no controller to ask must not pass in silence.
	unattended bool
	// next is the command that would carry out a plan.
	next string
	// by is what a status adds up by, if anything.
	by string
	// amend, if set, has the last word on the document.
	amend func(*plan.Document)
	// records, if set, holds the saved Juju output that several requests share.
	records map[string][]plan.RecordedModel
	// spent is the part of --timeout that has gone on reading files.
	spent time.Duration
}

// orDryRun returns the request or, with --dry-run, its preview.
func (r request) orDryRun(preview func(context.Context, reaper.Job) *plan.Document, command *cobra.Command, args []string) request {
	// Among several, any one is enough: to err here is to delete.
	if !slices.Contains(config.Given(command.Flags(), "dry-run"), "true") {
		return r
	}
	r.do = preview
	if r.saved != nil && r.saved.Purpose == plan.Sweep {
		r.do = reaper.PlanSweep
	}
	r.deletes = false
	r.flags = flagsWithout(r.flags, "metrics-file") // a preview must not pass for a sweep that ran
	r.next = commandLine(command.Name(), args, flagsWithout(command.Flags(), "dry-run"))
	return r
}

// perform loads the config, runs the request and reports on it.
func (a *app) perform(ctx context.Context, r request) error {
	began := time.Now().Add(-r.spent)
	cfg, err := loadConfig(ctx, r.flags)
	if err != nil {
		return err
	}
	a.format = cfg.Format
	for i := range cfg.Targets {
		cfg.Targets[i].Policy.MinAge = r.minAge
	}
	// The metrics are the whole sweep's, and the repair of one model must not pass for that.
	if !r.selection.empty() && !r.flags.Changed("metrics-file") {
		cfg.MetricsFile = ""
	}
	if path := cmp.Or(cfg.Save, cfg.MetricsFile); path != "" {
		if err := checkWritable(path); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	doc, err := a.carryOut(ctx, cfg, r, began)
	if err != nil {
		// A sweep that could not start must show as a failure, not as silence.
		return errors.Join(err, writeMetrics(cfg, failedSweep(cfg, err)))
	}
	if r.amend != nil {
		r.amend(doc)
	}
	interrupted := ctx.Err() != nil
	if err := cmp.Or(writeMetrics(cfg, doc), savePlan(cfg, doc, interrupted)); err != nil {
		doc.Errors = append(doc.Errors, plan.Problem{Detail: err.Error()})
	}
	if interrupted && cfg.Format == config.JUnit {
		doc.Errors = append(doc.Errors, plan.Problem{Detail: "the check was interrupted"})
	}
	changed := doc.Run != nil && doc.Run.Changed
	uneventful := doc.Idle() && !changed && !interrupted && doc.ExitCode(cfg.Check) == plan.ExitDone
	if cfg.Quiet && cfg.Format != config.JUnit && uneventful {
		view.Diagnostics(a.Stderr, &plan.Document{Warnings: doc.Doubts}, a.err.options(cfg))
		return nil
	}
	if slices.ContainsFunc(doc.Refusals, isDeclined) {
		return a.reportDeclined(cfg, doc)
	}
	options := a.out.options(cfg)
	options.Quiet = cfg.Quiet
	options.Next, options.By = r.next, r.by
	// A reader that has seen enough, as head has, does not change the result.
	if err := view.Render(a.Stdout, doc, options); err != nil && !errors.Is(err, syscall.EPIPE) {
		doc.Errors = append(doc.Errors, plan.Problem{Detail: "cannot print the result: " + err.Error()})
	}
	options = a.err.options(cfg)
	options.Check = cfg.Check
	view.Diagnostics(a.Stderr, doc, options)
	return exitStatus(doc.ExitCode(cfg.Check))
}

func (a *app) carryOut(ctx context.Context, cfg *config.Config, r request, began time.Time) (*plan.Document, error) {
	asks := r.deletes && !cfg.Yes
	if asks && !a.Interactive {
		return nil, errNoConsent
	}
	stateDir, err := config.StateDir()
	if err != nil && r.deletes {
		return nil, err
	}
	w := a.newWiring(cfg, r.selection, r.saved)
	defer w.close()
	if r.records != nil {
		w.records = r.records
	}
	// A check of the whole project would otherwise pass because it is blind.
	w.needsGrounds = r.unattended || cfg.Check && r.selection.empty()
	job := reaper.Job{
		AllProjects: cfg.AllProjects, Saved: r.saved, StateDir: stateDir,
		Wait: cfg.Wait, Settle: cfg.Settle, Concurrency: cfg.Concurrency,
	}
	if job.Selection, err = w.resolveSelection(); err != nil {
		return nil, err
	}
	reading, cancel := context.WithDeadline(ctx, began.Add(cfg.Timeout))
	defer cancel()
	if job.Targets, err = w.targets(reading); err != nil {
		return nil, err
	}
	// Whole seconds keep the figure readable where a message gives it.
	job.Timeout = max(cfg.Timeout-time.Since(began).Truncate(time.Second), time.Nanosecond)
	talk := &dialogue{app: a, cfg: cfg}
	defer talk.endProgress()
	if !cfg.Quiet {
		job.Events = talk.progress
	}
	if asks {
		job.Approve = func(doc *plan.Document) bool { return talk.approve(ctx, doc) }
	}
	doc := r.do(ctx, job)
	doc.Warnings = append(doc.Warnings, w.warned()...)
	if w.groundless && doc.Purpose == plan.Sweep && r.saved == nil {
		doc.Warnings, doc.Doubts = append(doc.Warnings, errNoGrounds.Error()), append(doc.Doubts, errNoGrounds.Error())
	}
	return doc, nil
}

func savePlan(cfg *config.Config, doc *plan.Document, interrupted bool) error {
	if cfg.Save == "" {
		return nil
	}
	if len(doc.Errors) > 0 || interrupted {
		doc.Warnings = append(doc.Warnings, "the plan is incomplete, so it was not saved to "+cfg.Save)
		return nil
	}
	if err := save(cfg.Save, doc); err != nil {
		return fmt.Errorf("cannot save the plan to %s: %w", cfg.Save, err)
	}
	return nil
}

func writeMetrics(cfg *config.Config, doc *plan.Document) error {
	if cfg.MetricsFile == "" {
		return nil
	}
	if err := reaper.WriteMetrics(cfg.MetricsFile, doc); err != nil {
		return fmt.Errorf("cannot write the metrics to %s: %w", cfg.MetricsFile, err)
	}
	return nil
}

func failedSweep(cfg *config.Config, err error) *plan.Document {
	doc := &plan.Document{Format: plan.Format, Purpose: plan.Sweep, Created: time.Now()}
	for _, target := range cfg.Targets {
		doc.Errors = append(doc.Errors, plan.Problem{Target: target.Name, Detail: err.Error()})
	}
	return doc
}
