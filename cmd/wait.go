package cmd

import (
	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) waitCommand() *cobra.Command {
	return onModels(&cobra.Command{
		Use:   "wait MODEL...",
		Short: "Block until the cloud holds nothing of the models",
		Long: `Block until two looks, --settle apart, find nothing of the models in the cloud,
and their controller no longer lists them. It deletes nothing.` + modelHelp,
		Example: `  juju destroy-model shop --no-prompt; reaper wait shop --timeout 10m
  reaper wait --tag ci-run=4711`,
		Annotations: exits(exitsDone, exitsUnseen, exitsRefused, exitsLeft),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := requireSelection(command.Flags(), args)
			if err != nil {
				return err
			}
			return a.perform(command.Context(), request{flags: command.Flags(), selection: s, do: reaper.Wait})
		},
	}, commonFlags, selectionFlags, []string{"include", "settle"})
}
