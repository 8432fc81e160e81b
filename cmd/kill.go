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
	command := onModels(&cobra.Command{
		Use:        "kill MODEL...",
		Short:      "Remove models from the cloud and from Juju, by force",
		SuggestFor: []string{"destroy", "destroy-model", "delete", "remove", "rm"},
		Long: `Remove the models' resources and their Juju records, without running a hook.
It shows the plan and asks first. Repeating it finishes a run that was cut
short. A glob, --tag or --all-models skips what is held, protected or younger
than --older-than. A glob means your own models, and '*/test-*' everyone's.` + modelHelp,
		Example: `  reaper kill shop --wait
  reaper kill 'jubilant-*' --older-than 1d --protect jubilant-demo --wait
  reaper kill --tag ci-run=4711 --yes --wait --timeout 4m
  reaper kill -c ci --all-models --kill-controller --dry-run`,
		Annotations: exits(exitsDone, exitsUnseen, exitsRefused, exitsLeft),
		RunE:        a.kill,
	}, commonFlags, selectionFlags, removalFlags, runFlags, []string{"older-than", "plan"})
	// The sweep's default is not a kill's.
	command.Flag("older-than").DefValue = ""
	command.Flag("older-than").Usage = "take only models with nothing younger than `DURATION`"
	return command
}

func (a *app) kill(command *cobra.Command, args []string) error {
	r := request{do: reaper.Kill, deletes: true}
	r.minAge, r.flags = takeMinAge(command.Flags())
	began := time.Now()
	paths := config.Given(r.flags, "plan")
	var err error
	switch {
	case len(paths) == 0:
		r.selection, err = requireSelection(r.flags, args)
	case len(paths) > 1:
		err = usagef("--plan takes one file: run once for each")
	case len(args) > 0 || r.flags.Changed("tag") || r.flags.Changed("all-models") || r.minAge > 0:
		err = usagef("--plan says what to remove: give no MODEL, --tag, --all-models or --older-than with it")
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
	r.amend = func(doc *plan.Document) { adviseOnDeadControllers(doc, command.Flags(), r.selection) }
	return a.perform(command.Context(), r.orDryRun(reaper.Plan, command, args))
}

// adviseOnDeadControllers adds the command that gets past a controller at whose addresses nothing listens. That
// passes by Juju's safeguards too, so it has no --yes. It goes by UUID, since only a controller tells namesakes apart.
func adviseOnDeadControllers(doc *plan.Document, flags *pflag.FlagSet, s selection) {
	if len(doc.Errors) == 0 || doc.Purpose != plan.Kill {
		return
	}
	flags = flagsWithout(flags, "controller", "yes", "dry-run", "save", "check", "format")
	for _, c := range doc.Controllers {
		if !c.Silent || c.Aside {
			continue
		}
		args := modelsOf(c, doc, s, isOn(flags, "kill-controller"))
		if flags.Changed("plan") {
			args = nil
		} else if len(args) == 0 {
			continue
		}
		line := commandLine("kill", append(args, "--no-juju"), flags, "Models")
		doc.Errors = append(doc.Errors, plan.Problem{Detail: "if controller " + c.Name + " is gone for good, clean the cloud without it: run " + line})
	}
}

// modelsOf returns the arguments that select the plan's models on one controller, without asking it.
func modelsOf(c plan.Controller, doc *plan.Document, s selection, withItsOwn bool) (args []string) {
	all := []string{"-c", c.Name, "--all-models"}
	if len(s.allOf) > 0 {
		return all
	}
	for _, m := range doc.Models {
		// A controller goes only together with its models.
		if m.IsController && m.ControllerUUID == c.UUID && withItsOwn {
			return all
		}
		mayBeItsOwn := m.ControllerUUID == c.UUID || m.ControllerUUID == ""
		if mayBeItsOwn && m.UUID != "" {
			args = append(args, c.Name+":"+m.UUID)
		}
	}
	return args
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
	meant := commandLine("sweep", s.arguments(), flags, "Output", "Models", "Consent")
	for _, uuid := range config.Given(flags, "dead-controller") {
		meant += " --dead-controller " + uuid
	}
	return usagef("%s has no part in a kill, which removes whole models, live or not: drop it to do that. "+
		"A sweep takes only what is surplus, and asks first: %s", setting, meant)
}
