package cmd

import (
	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) statusCommand() *cobra.Command {
	return withFlags(&cobra.Command{
		Use:        "status [MODEL...]",
		Short:      "Show who uses what, and where Juju and the cloud disagree",
		SuggestFor: []string{"list", "ls", "models"},
		Long: `Show every model in the cloud or in Juju's record, what it uses, and the drift
between the two. For given models, show their machines beside their instances.` + modelHelp,
		Example: `  reaper status
  reaper status k8s
  juju status --format json | reaper status --record - --check`,
		Annotations:       exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused),
		ValidArgsFunction: completeModels,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := readSelection(command.Flags(), args)
			if err != nil {
				return err
			}
			return a.perform(command.Context(), request{flags: command.Flags(), selection: s, do: reaper.Status})
		},
	}, commonFlags, selectionFlags, []string{"include", "protect", "older-than", "ttl", "match", "check"})
}
