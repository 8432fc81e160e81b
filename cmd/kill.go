package cmd

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

func (a *app) killCommand() *cobra.Command {
	return onModels(&cobra.Command{
		Use:        "kill MODEL...",
		Short:      "Remove models from the cloud and from Juju, by force",
		SuggestFor: []string{"destroy", "destroy-model", "delete", "remove", "rm"},
		Long: `Remove the models' resources and their Juju records, without running a hook.
Without --yes it shows the plan and asks first. Repeating it is safe, and
finishes a run that was cut short. A glob with no owner means your own models,
and '*/test-*' means everyone's.` + modelHelp,
		Example: `  reaper kill shop --wait
  reaper kill k8s --include workload --wait
  reaper kill --tag ci-run=4711 --yes --wait --timeout 4m
  reaper kill -c ci --all-models --kill-controller --yes --wait
  reaper kill --plan plan.json --yes`,
		Annotations: exits(exitsDone, exitsUnseen, exitsRefused, exitsLeft),
		RunE:        a.kill,
	}, commonFlags, selectionFlags, removalFlags, runFlags, []string{"plan"})
}

func (a *app) kill(command *cobra.Command, args []string) error {
	r := request{flags: command.Flags(), do: reaper.Kill, deletes: true}
	began := time.Now()
	paths := config.Given(r.flags, "plan")
	var err error
	switch {
	case len(paths) == 0:
		r.selection, err = requireSelection(r.flags, args)
	case len(paths) > 1:
		err = usagef("--plan takes one file: run once for each")
	case len(args) > 0 || r.flags.Changed("tag") || r.flags.Changed("all-models"):
		err = usagef("--plan says what to remove: give no MODEL, --tag or --all-models with it")
	default:
		if r.saved, err = readSaved(command.Context(), paths[0], config.Timeout(r.flags)); err == nil {
			r.spent = time.Since(began)
			err = aimAtSaved(r.flags, r.saved)
		}
	}
	if err == nil && (r.saved == nil || r.saved.Purpose != plan.Sweep) {
		err = refuseSweepsWords(r.flags, r.selection)
	}
	if err != nil {
		return err
	}
	return a.perform(command.Context(), r)
}

// refuseSweepsWords stops whoever meant to repair a model from destroying it.
// The config file and the variables serve every command, so they may have them.
func refuseSweepsWords(flags *pflag.FlagSet, s selection) error {
	words := slices.DeleteFunc(slices.Clone(config.Given(flags, "include")), func(word string) bool {
		return !slices.Contains([]string{"unrecorded", "ghosts", "stuck"}, word)
	})
	if len(words) == 0 {
		return nil
	}
	return notForKill("--include "+strings.Join(words, ","), flags, s)
}

// notForKill gives the sweep that was meant, without consent, so that it asks first.
func notForKill(setting string, flags *pflag.FlagSet, s selection) error {
	var models []string
	for _, model := range s.models {
		models = append(models, model.String())
	}
	meant := commandLine("sweep", models, flags, "Output", "Models", "Consent")
	for _, uuid := range config.Given(flags, "dead-controller") {
		meant += " --dead-controller " + uuid
	}
	return usagef("%s has no part in a kill, which removes whole models, live or not: drop it to do that. "+
		"A sweep takes only what is surplus, and asks first: %s", setting, meant)
}
