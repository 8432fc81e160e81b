package cmd

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) planCommand() *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "plan [MODEL...]",
		Short: "Show what kill or sweep would do, and change nothing",
		Long: `Show what kill would do to the given models or, with none, what sweep would do.
It changes nothing, anywhere.` + modelHelp,
		Example: `  reaper plan shop
  reaper plan 'zaza-*' --save plan.json    # then: reaper kill --plan plan.json
  reaper plan --check                      # exit 2 if anything has leaked`,
		Annotations:       exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused),
		ValidArgsFunction: completeModels,
		RunE:              a.plan,
	}, commonFlags, selectionFlags, removalFlags, sweepFlags, []string{"save", "check"})
}

func (a *app) plan(command *cobra.Command, args []string) error {
	s, err := readSelection(command.Flags(), args)
	if err != nil {
		return err
	}
	previewed, foreign := "kill", sweepFlags
	if s.empty() {
		previewed, foreign = "sweep", selectionFlags
	}
	// The other command's settings must not count, from whichever source.
	flags := pflag.NewFlagSet(previewed, pflag.ContinueOnError)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(foreign, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	for _, name := range foreign {
		if command.Flags().Changed(name) {
			return usagef("--%s has no part in a %s: plan previews kill when given models, and sweep when not", name, previewed)
		}
	}
	return a.perform(command.Context(), request{
		flags: flags, selection: s, do: reaper.Plan, next: nextCommand(previewed, flags, args),
	})
}

// nextCommand is the plan's command line, without what only shapes the output.
func nextCommand(name string, flags *pflag.FlagSet, args []string) string {
	words := append([]string{"reaper", name}, args...)
	for _, flag := range config.Flags() {
		if flag.Group == "Output" {
			continue
		}
		for _, value := range config.Given(flags, flag.Name) {
			switch flags.Lookup(flag.Name).NoOptDefVal {
			case "":
				words = append(words, "--"+flag.Name, value)
			case value:
				words = append(words, "--"+flag.Name)
			default:
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	}
	return cloud.Command(words...)
}
