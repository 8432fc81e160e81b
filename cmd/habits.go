package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// One answer serves all three, since they are typed together.
const alwaysForced = "reaper always forces, runs no hook and deletes storage, so drop --force, --no-wait and --destroy-storage; " +
	"--keep-storage keeps the volumes"

// habit is what to do instead of a flag. It is true only of a command that has the flag that it needs.
type habit struct{ needs, instead string }

// habits are flags of other tools that have no exact twin here.
var habits = map[string]habit{
	"force":           {"yes", alwaysForced},
	"no-wait":         {"yes", alwaysForced},
	"destroy-storage": {"yes", alwaysForced},
	// Juju's flag does not agree to force, or to the loss of storage, so it cannot stand for --yes.
	"no-prompt":          {"yes", "use --yes, which also agrees to delete the storage unless you pass --keep-storage"},
	"assume-yes":         {"yes", "use --yes"},
	"destroy-all-models": {"kill-controller", "use reaper kill -c CONTROLLER --all-models, and --kill-controller for the controller itself"},
	"all":                {"all-models", "for every model of a controller, use -c CONTROLLER --all-models"},
	"exclude":            {"protect", "use --protect PATTERN to keep what matches"},
	"except":             {"protect", "use --protect PATTERN to keep what matches"},
	"skip":               {"protect", "use --protect PATTERN to keep what matches"},
	"keep-instance":      {"protect", "use --protect with the instance's id or name"},
	"older":              {"older-than", "use --older-than DURATION"},
	"min-age":            {"older-than", "use --older-than DURATION"},
	"model-timeout":      {"timeout", "use --timeout"},
	"filters":            {"tag", "select models by name, or with --tag KEY=VALUE"},
	"project":            {"account", "the credentials say which project it is, and --account ID refuses any other; on LXD, use --lxd-project"},
	"query":              {"format", "use --format json, and jq"},
	"json":               {"format", "use --format json"},
	"output":             {"format", "use --format, and > FILE to write a file"},
	"o":                  {"format", "use --format, and > FILE to write a file"},
	"f":                  {"format", "use --format, or drop it if it means force: reaper always forces"},
	"show-log":           {"debug", "use --debug"},
	"no-color":           {"format", "set NO_COLOR=1"},
	"endpoint-url":       {"profile", "set AWS_ENDPOINT_URL"},
	"os-region-name":     {"region", "use --region"},
}

func habitFor(command *cobra.Command, flag string) string {
	if habit := habits[flag]; command.Flags().Lookup(habit.needs) != nil {
		return habit.instead
	}
	return ""
}

// ownName gives reaper's name for a flag that means the same in juju.
func ownName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "release-storage" {
		return "keep-storage"
	}
	return pflag.NormalizedName(name)
}

// onModels is withFlags for a command whose arguments are models. As in juju, -m can name one.
func onModels(command *cobra.Command, names ...[]string) *cobra.Command {
	command.ValidArgsFunction = completeModels
	models := command.Flags().StringArrayP("model", "m", nil, "the same as one `MODEL` as the argument")
	command.Flag("model").DefValue = ""
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		// To juju, "-m shop db" is a part of shop. Here it would be the whole of two models.
		if len(*models) > 0 && len(*models)+len(args) > 1 {
			return usagef("-m takes one model, and no argument beside it: reaper works on whole models, " +
				"not on applications, units or machines; to name several models, give them all as arguments")
		}
		return run(command, append(args, *models...))
	}
	return withFlags(command, names...)
}
