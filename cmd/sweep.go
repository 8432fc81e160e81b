package cmd

import (
	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) sweepCommand() *cobra.Command {
	return onModels(&cobra.Command{
		Use:   "sweep [MODEL...]",
		Short: "Remove orphans and expired models, unattended",
		Long: `Remove what belongs to models that their controller proves gone, and duplicate
instances of live ones. With a TTL, which needs --account, it also takes live
models that are due. Without --yes it shows the plan and asks first.`,
		Example: `  reaper sweep --dry-run
  reaper sweep --target all --yes --wait -q    # from cron
  reaper sweep --account 123456789012 --ttl 8h --match 'zaza-*' --wait
  reaper sweep --account 123456789012 --ttl-tags --grace 1d --wait
  reaper sweep k8s --include ghosts --wait     # repair one model`,
		Annotations: exits(exitsDone, exitsUnseen, exitsRefused, exitsLeft),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := readSelection(command.Flags(), args)
			if err != nil {
				return err
			}
			r := request{flags: command.Flags(), selection: s, do: reaper.Sweep, deletes: true, unattended: true}
			return a.perform(command.Context(), r.orDryRun(reaper.PlanSweep, command, args))
		},
	}, commonFlags, removalFlags, sweepFlags, runFlags, []string{"metrics-file"})
}
