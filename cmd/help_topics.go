package cmd

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// topic is a page of help on what several commands share.
type topic struct {
	name, short, text string
	// flags are described here, and left out of the commands' own help.
	flags []string
}

var topics = []topic{
	{
		name: "models", short: "Select models by name, glob, tag or controller",
		flags: []string{"tag", "all-models", "model", "missing-ok"},
		text: `Select models in one of these ways. There is no default model.

  reaper kill shop                  # your own model, by its name
  reaper kill lab:alice/shop        # [controller:][owner/]name
  reaper kill 3f1c9a52-7b1e-4c0d-9a44-5d2e81a4b2d6
  reaper kill 'test-*'              # each of your own whose name fits
  reaper kill '*/test-*'            # the same, for every owner
  reaper kill --tag ci-run=4711     # a tag on its resources, or in its config
  reaper kill -c lab --all-models   # every owner's, on that controller

Quote a glob, so that the shell leaves it alone. Repeat --tag to require several
tags. sweep and history take names, globs and UUIDs only.

A kill by glob, tag or controller skips a model that is held or protected, and
names it. A kill that names such a model outright is refused.`,
	},
	{
		name: "clouds", short: "Say which cloud, region and project to look at",
		flags: []string{"cloud", "region", "account", "os-cloud", "profile", "lxd-remote", "lxd-project", "kube-context", "juju-credential", "all-projects"},
		text: `With none of these flags, reaper works where the controller's models are. It
reads the same variables and files as openstack, aws, lxc and kubectl, and where
those have no credentials for a cloud, it takes the Juju client's.
reaper doctor shows what it would use, and where each setting came from.

  reaper status --os-cloud staging --region all
  reaper status --profile ci --region eu-west-1
  reaper status --lxd-remote build --lxd-project all
  reaper status --kube-context ci
  reaper status --juju-credential staging/alice`,
	},
	{
		name: "controllers", short: "Say which Juju controllers to ask",
		flags: []string{"controller", "no-juju", "record"},
		text: `reaper asks the Juju client's current controller which models it has. Only a
model's own controller can prove to a sweep that the model is gone.

  reaper status -c lab
  reaper status -c all                 # every controller of the client
  reaper kill shop --no-juju --wait    # clean the cloud, and tell Juju nothing
  juju status --format json | reaper status --record -`,
	},
	{
		name: "include", short: "Take what is left alone by default",
		text: `--include takes a list of these words, as in --include snapshots,workload.

  addresses          floating and elastic IPs of the model's instances
  snapshots          snapshots of its volumes, and backups that die with it
  name-matches       what has the model's name, and nothing else to prove it
  workload           what its Kubernetes cluster made, which is these three:
    load-balancers     balancers, with their addresses and groups
    workload-volumes   volumes for the cluster's storage
    iam                roles, policies and instance profiles

A sweep also takes these:

  unrecorded         what has a live model's tag, and is not in Juju's record
  ghosts             the records of machines whose instances are gone
  stuck              models that have been dying for longer than --older-than`,
	},
	{
		name: "config", short: "Keep settings in a file, and set the pace",
		flags: []string{"config", "target", "timeout", "settle", "concurrency"},
		text: `Most flags are also keys of ~/.config/reaper/config.yaml, and variables such as
REAPER_OLDER_THAN. A flag outranks a variable, which outranks the file. Consent,
such as --yes or --unlock, is given on the command line only.

  protect: [prod-*]
  targets:
    ci:
      controller: ci
      account: 5e52c4bb25954dbe8ce78e65a10e0b8d
      ttl: {"test-*": 4h, "*": 2w}
    staging: {profile: staging, region: eu-west-1}

  reaper sweep --target all --yes --wait

A DURATION is written as 90s, 15m, 4h, 7d or 2w. --settle is for the commands
that wait, and --concurrency for those that delete.`,
	},
	{
		name: "output", short: "Print more, less, or for a program",
		flags: []string{"format", "quiet", "verbose", "debug"},
		text: `The result goes to stdout. Progress, warnings and errors go to stderr. The
wording of a screen may change, so give a program JSON or YAML.

  reaper status --format json | jq '.models[].name'
  reaper plan --format markdown >> "$GITHUB_STEP_SUMMARY"
  reaper plan --check --format junit > leaks.xml
  reaper sweep --yes --wait --quiet    # says nothing if nothing was to do

NO_COLOR=1 turns colour off.`,
	},
	{
		name: "exit-codes", short: "What each exit code means",
		text: "With --wait, exit 0 means that the cloud has confirmed that all of it is gone.\n\n" +
			exits(exitsDone, exitsUnseen, exitsDrift, exitsRefused, exitsLeft)[exitsAnnotation] + `

Once something has changed, any trouble is 4. Otherwise 1 outranks 3, which
outranks 2.`,
	},
}

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND|TOPIC]",
		Short:   "Show the help of a command, or on a topic",
		Example: "  reaper help kill\n  reaper help models",
		ValidArgsFunction: func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(append(commandNames(command.Root()), topicNames()...), "", typed)
		},
		RunE: showHelp,
	}
}

func showHelp(command *cobra.Command, args []string) error {
	root := command.Root()
	if i := slices.Index(topicNames(), strings.Join(args, " ")); i >= 0 {
		_, err := io.WriteString(command.OutOrStdout(), topics[i].page(root))
		return err
	}
	found, rest, err := root.Find(args)
	if err != nil || len(rest) > 0 {
		return usagef("there is no help on %q: name a command, or one of the topics %s", strings.Join(args, " "), strings.Join(topicNames(), ", "))
	}
	found.InitDefaultHelpFlag()
	return found.Help()
}

func topicNames() (names []string) {
	for _, t := range topics {
		names = append(names, t.name)
	}
	return names
}

func commandNames(root *cobra.Command) (names []string) {
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return names
}

func (t topic) page(root *cobra.Command) string {
	if len(t.flags) == 0 {
		return t.text + "\n"
	}
	kill, _, _ := root.Find([]string{"kill"}) // which has every shared flag
	page := t.text + "\n\nFlags:\n"
	for _, name := range t.flags {
		page += flagLines(kill.Flags().Lookup(name))
	}
	return page
}

// pointer is the line that leads from a command's help to the topic, with as many of its flags as fit.
func (t topic) pointer(command *cobra.Command) string {
	var names []string
	for _, name := range t.flags {
		if command.Flags().Lookup(name) != nil {
			names = append(names, "--"+name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	line := fmt.Sprintf("%-*s %s", flagColumn, "  reaper help "+t.name, strings.Join(names, ", "))
	if len(line) > helpWidth {
		const more = " and more"
		line = line[:strings.LastIndex(line[:helpWidth-len(more)], ",")] + more
	}
	return line + "\n"
}

func isShared(flag string) bool {
	return slices.ContainsFunc(topics, func(t topic) bool { return slices.Contains(t.flags, flag) })
}
