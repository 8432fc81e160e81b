package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// One answer serves all three, since they are typed together.
const alwaysForced = "reaper always forces, runs no hook and deletes storage, so drop --force, --no-wait and --destroy-storage; " +
	"--keep-storage keeps the volumes"

// habits are flags of juju, aws and openstack that have no exact twin here, each with what to do instead.
var habits = map[string]string{
	"force":           alwaysForced,
	"no-wait":         alwaysForced,
	"destroy-storage": alwaysForced,
	// Juju's flag does not agree to force, or to the loss of storage, so it cannot stand for --yes.
	"no-prompt":          "use --yes, which also agrees to delete the storage unless you pass --keep-storage",
	"assume-yes":         "use --yes",
	"destroy-all-models": "use reaper kill -c CONTROLLER --all-models, and --kill-controller for the controller itself",
	"keep-instance":      "use --protect with the instance's id or name",
	"model-timeout":      "use --timeout",
	"dry-run":            "reaper plan is the preview, and changes nothing",
	"filters":            "select models by name, or with --tag KEY=VALUE",
	"query":              "use --format json, and jq",
	"json":               "use --format json",
	"output":             "use --format, and > FILE to write a file",
	"o":                  "use --format, and > FILE to write a file",
	"f":                  "use --format, or drop it if it means force: reaper always forces",
	"show-log":           "use --debug",
	"no-color":           "set NO_COLOR=1",
	"endpoint-url":       "set AWS_ENDPOINT_URL",
	"os-region-name":     "use --region",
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
	models := command.Flags().StringArrayP("model", "m", nil, "the same as giving one `MODEL` as the argument")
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
