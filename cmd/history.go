package cmd

import (
	"errors"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

func (a *app) historyCommand() *cobra.Command {
	command := onModels(&cobra.Command{
		Use:        "history [MODEL...]",
		Short:      "Show what went, when, why, and by whose run",
		SuggestFor: []string{"log", "journal", "audit"},
		Long: `Show from this machine's journal what was held, announced and deleted, what was
left, and what that freed. It needs no credentials, and asks no cloud.`,
		Example: `  reaper history --since 7d
  reaper history shop -v`,
		Annotations: exits("0    the whole journal was read", "1    usage, or a journal that cannot be read"),
		RunE:        a.history,
	}, []string{"config", "format", "verbose"})
	command.Flags().String("since", "", "show only the last `DURATION`, or from a date such as 2031-03-01")
	return command
}

func (a *app) history(command *cobra.Command, args []string) error {
	s, err := readSelection(command.Flags(), args)
	if err != nil {
		return err
	}
	var since time.Time
	if flag := command.Flag("since"); flag.Changed {
		if since, err = time.Parse(time.DateOnly, flag.Value.String()); err != nil {
			span, err := text.ParseDuration(flag.Value.String())
			if err != nil {
				return usagef("--since: %w; or give a date such as 2031-03-01", err)
			}
			since = time.Now().Add(-span)
		}
	}
	cfg, err := loadConfig(command.Context(), command.Flags())
	if err != nil {
		return err
	}
	stateDir, err := config.StateDir()
	if err != nil {
		return err
	}
	history := journal.ReadHistory(stateDir, s.models, since)
	if err := view.RenderHistory(a.Stdout, history, a.out.options(cfg)); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	trouble := &plan.Document{Errors: history.Errors}
	view.Diagnostics(a.Stderr, trouble, a.err.options(cfg))
	return exitStatus(trouble.ExitCode(false))
}
