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

// placeFlags say where a status looked, and so where the commands that it suggests must.
var placeFlags = []string{"cloud", "os-cloud", "profile", "lxd-remote", "kube-context", "juju-credential", "region", "lxd-project", "config", "controller"}

func (a *app) statusCommand() *cobra.Command {
	command := onModels(&cobra.Command{
		Use:        "status [MODEL...]",
		Short:      "Show who fills the quota, and what has leaked or drifted",
		SuggestFor: []string{"list", "ls", "models"},
		Long: `Show the fullest quota, who holds most of it and what would free it. Then list
every model, with what it uses, when it expires, and where Juju and the cloud
disagree. For given models, show their machines beside their instances.` + modelHelp,
		Example: `  reaper status
  reaper status k8s
  reaper status --by owner    # or --by tag:team
  reaper status --all-projects --sort vcpu
  juju status --format json | reaper status --record - --check`,
		Annotations: exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused),
		RunE:        a.status,
	}, commonFlags, selectionFlags, forecastFlags, []string{"check"})
	command.Flags().String("by", "", "add the models up by `KEY`: owner, project or tag:KEY")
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
	if r.by, err = readTotalKey(flags); err != nil {
		return err
	}
	key, err := oneOf(flags, "sort", view.SortKeys())
	if err != nil {
		return err
	}
	r.amend = func(doc *plan.Document) {
		view.Arrange(doc, r.by, key)
		suggestTheSame(doc, flags)
	}
	return a.perform(command.Context(), r)
}

// suggestTheSame points each suggested command at the same place, and gives
// each sweep of a model's the flags that the forecast rests on.
func suggestTheSame(doc *plan.Document, flags *pflag.FlagSet) {
	var notOfPlace []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(placeFlags, flag.Name) {
			notOfPlace = append(notOfPlace, flag.Name)
		}
	})
	place := flagWords(flagsWithout(flags, notOfPlace...))
	settings := place
	if slices.ContainsFunc(forecastFlags, flags.Changed) {
		settings = flagWords(flagsWithout(flags, "target", "all-projects", "missing-ok")) // the suggestion has its own
	}
	for i, m := range doc.Models {
		if strings.HasPrefix(m.Next, "reaper sweep") {
			doc.Models[i].Next = withWords(m.Next, settings)
		} else {
			doc.Models[i].Next = withWords(m.Next, place)
		}
	}
	for i, finding := range doc.Findings {
		doc.Findings[i].Command = withWords(finding.Command, place)
	}
}

func flagWords(flags *pflag.FlagSet) string {
	return strings.TrimPrefix(commandLine("status", nil, flags, "Output", "Models"), "reaper status")
}

// withWords leaves --wait last.
func withWords(command, words string) string {
	if command == "" {
		return ""
	}
	if start, waits := strings.CutSuffix(command, " --wait"); waits {
		return start + words + " --wait"
	}
	return command + words
}

// readTotalKey keeps the letter case of a tag's key.
func readTotalKey(flags *pflag.FlagSet) (string, error) {
	word, key, _ := strings.Cut(flags.Lookup("by").Value.String(), ":")
	if !strings.EqualFold(word, "tag") {
		return oneOf(flags, "by", []string{"owner", "project", "tag:KEY"})
	}
	if key == "" || strings.Contains(key, "=") {
		return "", usagef("--by tag needs a key and no value, as in --by tag:team")
	}
	return view.ByTag + key, nil
}

func oneOf(flags *pflag.FlagSet, name string, choices []string) (string, error) {
	word := strings.ToLower(flags.Lookup(name).Value.String())
	if flags.Changed(name) && !slices.Contains(choices, word) {
		return "", usagef("--%s: %q is not one of %s%s", name, word, strings.Join(choices, ", "), config.Suggest(word, choices))
	}
	return word, nil
}
