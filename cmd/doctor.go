package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju"
)

func (a *app) doctorCommand() *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "doctor",
		Short: "Check config, credentials, permissions and controllers",
		Long: `Show which config, cloud, project, regions and controllers reaper would use, and
where each came from. Check what the credentials may list and delete, the clock
and the journal, and say what to fix. It changes nothing in a cloud or in Juju.`,
		Example: `  reaper doctor
  reaper doctor --target all --format json`,
		Annotations:       exits("0    no check failed", "1    a check failed"),
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.doctor,
	}, slices.DeleteFunc(slices.Clone(commonFlags), func(name string) bool { return name == "verbose" || name == "all-projects" }))
}

func passed(name, detail string) view.Check {
	return view.Check{Name: name, Result: "ok", Detail: detail}
}

func warned(name, detail, cure string) view.Check {
	return view.Check{Name: name, Result: "warn", Detail: detail, Cure: cure}
}

func failed(name, detail, cure string) view.Check {
	return view.Check{Name: name, Result: "fail", Detail: detail, Cure: cure}
}

func (a *app) doctor(command *cobra.Command, _ []string) error {
	var checks []view.Check
	cfg, err := loadConfig(command.Context(), command.Flags())
	if err != nil {
		cfg = &config.Config{}
		for _, format := range config.Given(command.Flags(), "format") {
			if format != config.JUnit {
				cfg.Format = format
			}
		}
		checks = append(checks, failed("config", err.Error(), "correct that setting, and run reaper doctor again"))
	} else {
		checks = append(checks, passed("config", cmp.Or(cfg.File, "no file; flags and variables only")), checkJournal())
		checks = append(checks, a.checkTargets(command.Context(), cfg)...)
	}
	if cfg.Quiet {
		checks = slices.DeleteFunc(checks, func(c view.Check) bool { return c.Result == "ok" })
	}
	if len(checks) > 0 {
		if err := view.RenderChecks(a.Stdout, checks, a.out.options(cfg)); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(checks, func(c view.Check) bool { return c.Result == "fail" }) {
		return exitStatus(plan.ExitUnseen)
	}
	return nil
}

// checkJournal tries the nearest folder that exists, so as to create none.
func checkJournal() view.Check {
	const cure = "set XDG_STATE_HOME to a folder that you can write to"
	dir, err := config.StateDir()
	if err != nil {
		return warned("journal", err.Error(), "kill and sweep need one: "+cure)
	}
	existing := dir
	for filepath.Dir(existing) != existing {
		if _, err := os.Lstat(existing); !errors.Is(err, os.ErrNotExist) {
			break
		}
		existing = filepath.Dir(existing)
	}
	if err := checkWritable(filepath.Join(existing, "reaper-doctor")); err != nil {
		return failed("journal", fmt.Sprintf("cannot write to %s: %v", dir, err), cure)
	}
	return passed("journal", dir)
}

// checkTargets builds the adapters one by one, and then asks them all at once.
func (a *app) checkTargets(ctx context.Context, cfg *config.Config) []view.Check {
	ctx, cancel := context.WithTimeout(ctx, cfg.Timeout)
	defer cancel()
	w := a.newWiring(cfg, selection{}, nil)
	defer w.close()
	var exams []exam
	for _, t := range cfg.Targets {
		records := w.recordExams(ctx, t)
		exams = append(exams, prefixed(t.Name, slices.Concat(w.cloudExams(t), records)))
	}
	checks := together(exams)(ctx)
	for _, warning := range w.warned() {
		checks = append(checks, warned("settings", warning, "unset or correct what is passed over"))
	}
	return checks
}

// exam is a part of the check-up that may use the network.
type exam func(context.Context) []view.Check

func settled(checks ...view.Check) exam {
	return func(context.Context) []view.Check { return checks }
}

// together runs exams in parallel, and keeps their order.
func together(exams []exam) exam {
	return func(ctx context.Context) []view.Check {
		results := make([][]view.Check, len(exams))
		var group sync.WaitGroup
		for i, e := range exams {
			group.Go(func() { results[i] = e(ctx) })
		}
		group.Wait()
		return slices.Concat(results...)
	}
}

func prefixed(prefix string, exams []exam) exam {
	return func(ctx context.Context) []view.Check {
		checks := together(exams)(ctx)
		for i := range checks {
			checks[i].Name = strings.TrimSpace(prefix + " " + checks[i].Name)
		}
		return checks
	}
}

func (w *wiring) recordExams(ctx context.Context, t config.Target) []exam {
	var exams []exam
	if models, err := w.readRecords(ctx, t.Records); err != nil {
		exams = append(exams, settled(failed("record", err.Error(), "save it again with juju status --format json")))
	} else if len(t.Records) > 0 {
		exams = append(exams, settled(passed("record", fmt.Sprintf("%s (models: %d)", strings.Join(t.Records, ", "), len(models)))))
	}
	controllers, err := w.controllers(t)
	switch {
	case err != nil:
		return append(exams, settled(failed("controller", err.Error(), "choose one of juju controllers with -c, or pass --no-juju")))
	case t.NoJuju:
		return append(exams, settled(passed("controller", "none, by "+t.Sources["no-juju"])))
	case len(controllers) == 0:
		return append(exams, settled(warned("controller", "there is none to ask, so sweep and --check can prove no model gone",
			"log in with the Juju client, or set JUJU_DATA or -c; kill, wait and status work without one")))
	}
	for _, controller := range controllers {
		source := cmp.Or(t.Sources["controller"], "the Juju client's default")
		exams = append(exams, func(ctx context.Context) []view.Check {
			return []view.Check{checkController(ctx, controller, source)}
		})
	}
	return exams
}

func checkController(ctx context.Context, controller *juju.Controller, source string) view.Check {
	standing, models := controller.List(ctx)
	name := "controller " + controller.Name()
	switch {
	case !standing.Answered:
		return failed(name, fmt.Sprintf("%s (from %s)", standing.Detail, source),
			"check that juju models works for it, or choose another with -c, or pass --no-juju")
	case !standing.Complete:
		return warned(name, fmt.Sprintf("%s (from %s)", standing.Detail, source),
			"sweep needs a complete list of models: do that, or sweep by age with --ttl")
	}
	return passed(name, fmt.Sprintf("Juju %s as %s, complete list of models: %d (from %s)", standing.Version, standing.User, len(models), source))
}
