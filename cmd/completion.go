package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/reaper/juju"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Long: `Print the completion script for bash, zsh, fish or powershell. Models,
controllers, clouds and targets complete from local files, never the network.`,
		Example: `  source <(reaper completion bash)
  reaper completion zsh > "${fpath[1]}/_reaper"
  reaper completion fish > ~/.config/fish/completions/reaper.fish
  reaper completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(command *cobra.Command, args []string) error {
			root, out := command.Root(), command.OutOrStdout()
			switch strings.Join(args, " ") {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("name one shell: %s", strings.Join(command.ValidArgs, ", "))
		},
	}
}

func completeModels(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(fromStore((*juju.Store).ModelNames), "", typed)
}

func completeFlag(flag config.Flag) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		candidates := flag.Choices
		switch flag.Name {
		case "controller":
			candidates = fromStore((*juju.Store).ControllerNames)
		case "os-cloud":
			candidates = openstack.CloudNames()
		case "target":
			candidates = append(config.TargetNames(command.Flags()), "all")
		case "format":
			if command.Flags().Lookup("check") == nil {
				candidates = slices.DeleteFunc(slices.Clone(candidates), func(format string) bool { return format == config.JUnit })
			}
		case "region":
			candidates = []string{"all"}
		}
		return offer(candidates, typed[:strings.LastIndex(typed, ",")+1], typed)
	}
}

func fromStore(names func(*juju.Store) []string) []string {
	store, err := juju.OpenStore()
	if store == nil || err != nil {
		return nil
	}
	return names(store)
}

// offer returns the candidates that continue what was typed, after the members
// of a list that are done. It leaves out any that a shell would have to quote.
func offer(candidates []string, done, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	for _, candidate := range candidates {
		if strings.HasPrefix(done+candidate, typed) && cloud.Command(candidate) == candidate {
			offers = append(offers, done+candidate)
		}
	}
	slices.Sort(offers)
	return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
}

func completeFlags(root *cobra.Command) {
	for _, command := range root.Commands() {
		for _, flag := range config.Flags() {
			if command.Flags().Lookup(flag.Name) != nil && !flag.IsPath {
				// This fails only for a flag that is missing or has a completion already.
				_ = command.RegisterFlagCompletionFunc(flag.Name, completeFlag(flag))
			}
		}
	}
}
