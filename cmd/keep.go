package cmd

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper"
)

var holdExits = exits("0    it was read back as asked", exitsUnseen, exitsRefused, "4    only a part of it was done")

func (a *app) keepCommand() *cobra.Command {
	command := onModels(&cobra.Command{
		Use:        "keep MODEL...",
		Short:      "Hold models, so that no sweep or kill takes them",
		SuggestFor: []string{"hold", "extend", "protect"},
		Long: `Place a hold on whole models, machines that are added later included. It is kept
in the cloud's tags, and says who placed it. A longer hold stands: only unkeep
shortens one. Give one of --for, --until and --forever.` + modelHelp,
		Example: `  reaper keep shop --for 7d --reason 'demo on Monday'
  reaper keep 'perf-*' --until 2031-03-01
  reaper keep alice/db --forever`,
		Annotations: holdExits,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := requireSelection(command.Flags(), args)
			if err != nil {
				return err
			}
			term, err := readTerm(command.Flags())
			if err != nil {
				return err
			}
			return a.perform(command.Context(), request{flags: command.Flags(), selection: s,
				do: func(ctx context.Context, job reaper.Job) *plan.Document { return reaper.Keep(ctx, job, term) }})
		},
	}, commonFlags, []string{"tag", "all-models"})
	command.Flags().String("for", "", "hold for `DURATION` from now, such as 7d")
	command.Flags().String("until", "", "hold through `DATE` in UTC, or until a time such as 2031-03-01T09:00:00+01:00")
	command.Flags().Bool("forever", false, "hold until reaper unkeep")
	command.Flags().String("reason", "", "say why, in `TEXT` that everyone in the project can read")
	return command
}

func (a *app) unkeepCommand() *cobra.Command {
	return onModels(&cobra.Command{
		Use:         "unkeep MODEL...",
		Short:       "Lift the holds of models",
		SuggestFor:  []string{"unhold", "release"},
		Long:        `Lift the holds that reaper keep placed. It leaves reaper-keep tags alone.` + modelHelp,
		Example:     `  reaper unkeep shop`,
		Annotations: holdExits,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := requireSelection(command.Flags(), args)
			if err != nil {
				return err
			}
			return a.perform(command.Context(), request{flags: command.Flags(), selection: s, do: reaper.Unkeep})
		},
	}, commonFlags, []string{"tag", "all-models"})
}

func readTerm(flags *pflag.FlagSet) (term reaper.Term, err error) {
	value := func(name string) string { return flags.Lookup(name).Value.String() }
	span, date, forever := flags.Changed("for"), flags.Changed("until"), value("forever") == "true"
	switch {
	case span && !date && !forever:
		if term.For, err = text.ParseDuration(value("for")); err != nil {
			return term, usagef("--for: %w", err)
		}
	case date && !span && !forever:
		if day, err := time.Parse(time.DateOnly, value("until")); err == nil {
			term.Until = day.AddDate(0, 0, 1)
		} else if term.Until, err = time.Parse(time.RFC3339, value("until")); err != nil || term.Until.IsZero() {
			return term, usagef("--until: %q is not a date: write 2031-03-01, or 2031-03-01T09:00:00+01:00", value("until"))
		}
	case !forever || span || date:
		return term, usagef("say for how long, with one of --for DURATION, --until DATE and --forever")
	}
	term.Reason = value("reason")
	if _, err := rules.HoldValue(plan.Hold{Until: term.Until, Reason: term.Reason}, ""); err != nil {
		return term, usageError{err}
	}
	return term, nil
}
