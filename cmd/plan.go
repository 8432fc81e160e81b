package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) planCommand() *cobra.Command {
	command := onModels(&cobra.Command{
		Use:   "plan [MODEL...]",
		Short: "Show what kill or sweep would do, and change nothing",
		Long: `Show what kill would do to the given models or, with none, what sweep would do.
With --sweep it shows what sweep would do to them. It changes nothing, anywhere.` + modelHelp,
		Example: `  reaper plan shop
  reaper plan 'zaza-*' --save plan.json    # then: reaper kill --plan plan.json
  reaper plan --sweep k8s --include ghosts
  reaper plan --check                      # exit 2 if anything has leaked`,
		Annotations: exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused),
		RunE:        a.plan,
	}, commonFlags, selectionFlags, removalFlags, sweepFlags, []string{"save", "check"})
	command.Flags().Bool("sweep", false, "preview a sweep of the given models, not a kill")
	return command
}

func (a *app) plan(command *cobra.Command, args []string) error {
	s, err := readSelection(command.Flags(), args)
	if err != nil {
		return err
	}
	// The other command's settings must not count, from whichever source.
	if sweeps, _ := command.Flags().GetBool("sweep"); sweeps || s.empty() { // it is defined above
		if i := slices.IndexFunc(selectionFlags, command.Flags().Changed); i >= 0 {
			return usagef("--%s has no part in a sweep, which plan previews with --sweep or with no model", selectionFlags[i])
		}
		flags := flagsWithout(command.Flags(), selectionFlags...)
		return a.perform(command.Context(), request{flags: flags, selection: s, do: reaper.PlanSweep, next: commandLine("sweep", args, flags, "Output")})
	}
	r := request{selection: s, do: reaper.Plan, next: commandLine("kill", args, command.Flags(), "Output")}
	r.minAge, r.flags = takeMinAge(command.Flags())
	if i := slices.IndexFunc(sweepFlags, r.flags.Changed); i >= 0 {
		return notForKill("--"+sweepFlags[i], command.Flags(), s)
	}
	r.flags = flagsWithout(r.flags, sweepFlags...)
	if err := refuseSweepsWords(r.flags, s); err != nil {
		return err
	}
	r.amend = func(doc *plan.Document) { adviseOnDeadControllers(doc, command.Flags(), s) }
	return a.perform(command.Context(), r)
}

// isOn reports whether the command line turns a switch on.
func isOn(flags *pflag.FlagSet, name string) bool {
	given := config.Given(flags, name)
	return len(given) > 0 && given[len(given)-1] == "true"
}

func flagsWithout(all *pflag.FlagSet, names ...string) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(names, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	return flags
}

// commandLine is another command with the flags that were given, bar some groups.
func commandLine(name string, args []string, flags *pflag.FlagSet, without ...string) string {
	words := append([]string{"reaper", name}, args...)
	var secrets []string
	for _, flag := range config.Flags() {
		if slices.Contains(without, flag.Group) || name == "sweep" && flag.Name == "missing-ok" {
			continue
		}
		if flag.Secret && flags.Changed(flag.Name) {
			secrets = append(secrets, flag.Name)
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
	deletes := name == "kill" || name == "sweep"
	if deletes && !flags.Changed("wait") {
		words = append(words, "--wait")
	}
	line := cloud.Command(words...)
	// Left out, they would make a sweep that tells nobody.
	for _, secret := range secrets {
		line += " --" + secret + ` "$REAPER_` + strings.ToUpper(strings.ReplaceAll(secret, "-", "_")) + `"`
	}
	return line
}
