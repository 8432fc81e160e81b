package cmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/config"
)

// The flags that commands share, by what they decide.
var (
	commonFlags = []string{
		"cloud", "os-cloud", "profile", "lxd-remote", "kube-context", "juju-credential", "region", "lxd-project", "account", "all-projects", "target", "config",
		"controller", "record", "no-juju", "timeout", "format", "quiet", "verbose", "debug",
	}
	selectionFlags = []string{"tag", "all-models", "missing-ok"}
	removalFlags   = []string{"include", "protect", "keep-storage", "unlock", "break-offers", "kill-controller"}
	sweepFlags     = []string{"older-than", "ttl", "match", "ttl-tags", "grace", "notify-url", "notify-command", "max-instances", "dead-controller"}
	runFlags       = []string{"yes", "dry-run", "wait", "settle", "concurrency"}
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reaper",
		Short: "Remove what a Juju model leaves in a cloud",
		Long: `reaper removes what a Juju model leaves in OpenStack, EC2, LXD or Kubernetes,
without running a charm hook. It deletes nothing that it cannot prove is the
target's. With --wait, exit 0 means that the cloud has confirmed it all gone.`,
		Example: `  reaper demo                     # try it on a simulated cloud
  reaper doctor                   # check credentials and controllers
  reaper status                   # who fills the quota, and what has leaked
  reaper why shop                 # what would become of it, and by which rule
  reaper kill shop --wait         # show the plan, ask, delete, confirm`,
		Annotations:   exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused, exitsLeft),
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	// Defined here so that -v never means the version.
	root.Flags().Bool("version", false, "show the version")
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetUsageFunc(writeUsage)
	root.SetHelpCommand(helpCommand())
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(a.planCommand(), a.killCommand(), a.sweepCommand(), a.statusCommand(), a.whyCommand(), a.waitCommand(),
		a.keepCommand(), a.unkeepCommand(), a.historyCommand(),
		a.doctorCommand(), a.demoCommand(), completionCommand(), versionCommand())
	root.SetGlobalNormalizationFunc(ownName)
	root.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return usagef("unknown command %q%s", args[0], suggestCommand(root, args[0]))
	}
	root.RunE = func(*cobra.Command, []string) error { return root.Help() }
	return root
}

// suggestCommand knows other tools' words for a command, and slips of the finger.
func suggestCommand(root *cobra.Command, typed string) string {
	for _, command := range root.Commands() {
		if slices.Contains(command.SuggestFor, typed) {
			return fmt.Sprintf(": did you mean %q?", command.Name())
		}
	}
	if slices.Contains(topicNames(), typed) {
		return ": it is a topic, so run reaper help " + typed
	}
	return config.Suggest(typed, commandNames(root))
}

// withFlags gives a command the named settings.
func withFlags(command *cobra.Command, names ...[]string) *cobra.Command {
	config.AddFlags(command.Flags(), slices.Concat(names...)...)
	return command
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes no arguments, and was given %q", command.Name(), args[0])
	}
	return nil
}
