package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

// forecastFlags decide what a status says that a sweep would take.
var forecastFlags = []string{"include", "protect", "keep-storage", "older-than", "ttl", "match", "ttl-tags", "grace", "max-instances"}

var totalKeys = []string{"owner", "project"}

func (a *app) statusCommand() *cobra.Command {
	command := onModels(&cobra.Command{
		Use:        "status [MODEL...]",
		Short:      "Show who uses what, and where Juju and the cloud disagree",
		SuggestFor: []string{"list", "ls", "models"},
		Long: `Show every model in the cloud or in Juju's record, what it uses, when it
expires, and the drift between the two. For given models, show their machines
beside their instances.` + modelHelp,
		Example: `  reaper status
  reaper status k8s
  reaper status --by owner
  reaper status --all-projects --sort vcpu
  juju status --format json | reaper status --record - --check`,
		Annotations: exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused),
		RunE:        a.status,
	}, commonFlags, selectionFlags, forecastFlags, []string{"check"})
	command.Flags().String("by", "", "add the models up by `KEY`: "+strings.Join(totalKeys, " or "))
	command.Flags().String("sort", "", "sort by `KEY`: "+strings.Join(view.SortKeys(), ", "))
	return command
}

func (a *app) status(command *cobra.Command, args []string) error {
	flags := command.Flags()
	r := request{flags: flags, do: reaper.Status}
	var err error
	if r.selection, err = readSelection(flags, args); err != nil {
		return err
	}
	if r.by, err = oneOf(flags, "by", totalKeys); err != nil {
		return err
	}
	key, err := oneOf(flags, "sort", view.SortKeys())
	if err != nil {
		return err
	}
	r.amend = func(doc *plan.Document) {
		view.Arrange(doc, r.by, key)
		if slices.ContainsFunc(forecastFlags, flags.Changed) {
			suggestTheSameSweep(doc, flags)
		}
	}
	return a.perform(command.Context(), r)
}

// suggestTheSameSweep gives each suggested sweep the flags that the forecast rests on.
func suggestTheSameSweep(doc *plan.Document, flags *pflag.FlagSet) {
	without := flagsWithout(flags, "target", "all-projects") // the suggestion has its own
	settings := strings.TrimPrefix(commandLine("sweep", nil, without, "Output", "Models"), "reaper sweep")
	for i, m := range doc.Models {
		if strings.HasPrefix(m.Next, "reaper sweep") {
			doc.Models[i].Next += settings
		}
	}
}

func oneOf(flags *pflag.FlagSet, name string, choices []string) (string, error) {
	word := strings.ToLower(flags.Lookup(name).Value.String())
	if flags.Changed(name) && !slices.Contains(choices, word) {
		return "", usagef("--%s: %q is not one of %s%s", name, word, strings.Join(choices, ", "), config.Suggest(word, choices))
	}
	return word, nil
}
