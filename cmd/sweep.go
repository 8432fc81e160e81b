package cmd

import (
	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) sweepCommand() *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "sweep",
		Short: "Remove orphans, unattended",
		Long: `Remove what belongs to models that their controller proves gone, and duplicate
instances of live ones. Without --yes it shows the plan and asks first. Preview
it with reaper plan.`,
		Example: `  reaper sweep
  reaper sweep --target all --yes --wait -q    # from cron
  reaper sweep --account 123456789012 --ttl 8h --match 'zaza-*' --yes`,
		Annotations:       exits(exitsDone, exitsUnseen, exitsRefused, exitsLeft),
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.perform(command.Context(), request{flags: command.Flags(), do: reaper.Sweep, deletes: true, unattended: true})
		},
	}, commonFlags, removalFlags, sweepFlags, runFlags, []string{"metrics-file"})
}
