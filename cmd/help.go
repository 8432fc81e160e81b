package cmd

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/config"
)

const (
	helpWidth = 80
	// flagColumn is how much of a line a flag's name has.
	flagColumn      = 28
	exitsAnnotation = "exit codes"
)

// The lines of the help's list of exit codes.
const (
	exitsDone    = "0    done, or nothing to do"
	exitsUnseen  = "1    could not run, or could not see: usage, config, credentials, controller"
	exitsDrift   = "2    with --check: there is drift, or something to delete"
	exitsRefused = "3    refused by a safeguard"
	exitsLeft    = "4    something is left: failed, blocked, protected, or unconfirmed"
	exitsSignal  = "130  interrupted (143 for SIGTERM)"
)

const modelHelp = `

MODEL is a UUID, [controller:][owner/]name, or a quoted glob over names.`

func exits(lines ...string) map[string]string {
	return map[string]string{exitsAnnotation: "  " + strings.Join(append(lines, exitsSignal), "\n  ")}
}

// writeUsage stands in for a usage template, whose reflection would keep the
// linker from pruning the EC2 client.
func writeUsage(command *cobra.Command) error {
	var b strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&b, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	if command.HasParent() {
		fmt.Fprintf(&b, "Usage: %s\n", command.UseLine())
	} else {
		fmt.Fprintf(&b, "Usage: %s COMMAND [flags]\n", command.CommandPath())
	}
	section("Examples", command.Example)
	section("Commands", commandLines(command))
	section("Flags", ownFlagLines(command))
	// The usual ones are a topic.
	if codes := command.Annotations[exitsAnnotation]; !strings.Contains(codes, exitsDone) {
		section("Exit codes", codes)
	}
	if !command.HasParent() {
		section("Topics, for reaper help TOPIC", topicLines())
	} else if looksAtACloud(command) {
		section("More flags, which commands share", pointerLines(command))
	}
	_, err := io.WriteString(command.OutOrStderr(), b.String())
	return err
}

func commandLines(command *cobra.Command) (lines string) {
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			lines += fmt.Sprintf("  %-13s%s\n", sub.Name(), sub.Short)
		}
	}
	return lines
}

func topicLines() (lines string) {
	for _, t := range topics {
		lines += fmt.Sprintf("  %-13s%s\n", t.name, t.short)
	}
	return lines
}

func pointerLines(command *cobra.Command) (lines string) {
	for _, t := range topics {
		lines += t.pointer(command)
	}
	return lines
}

// looksAtACloud tells the commands that have the shared flags from those with a few of their own.
func looksAtACloud(command *cobra.Command) bool { return command.Flags().Lookup("region") != nil }

// leadingFlags are those that most runs want.
var leadingFlags = []string{"dry-run", "wait", "yes"}

// ownFlagLines puts what only this command has before the settings, which keep their order.
func ownFlagLines(command *cobra.Command) (lines string) {
	var settings []string
	for _, flag := range config.Flags() {
		settings = append(settings, flag.Name)
	}
	names := slices.Clone(leadingFlags)
	command.Flags().SortFlags = false
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(settings, flag.Name) {
			names = append(names, flag.Name)
		}
	})
	done := map[string]bool{"help": true}
	for _, name := range append(names, settings...) {
		flag := command.Flags().Lookup(name)
		inATopic := isShared(name) && looksAtACloud(command)
		if flag != nil && !done[name] && !inATopic {
			lines += flagLines(flag)
		}
		done[name] = true
	}
	return lines
}

// describeFlag returns the name of a flag's value, and its usage with any default.
func describeFlag(flag *pflag.Flag) (value, usage string) {
	value, usage = pflag.UnquoteUsage(flag)
	if flag.DefValue != "" && flag.NoOptDefVal == "" {
		usage += " (default " + flag.DefValue + ")"
	}
	return value, usage
}

// flagLines is one flag's entry, wrapped beside a column that all groups share.
func flagLines(flag *pflag.Flag) string {
	value, usage := describeFlag(flag)
	line := strings.TrimRight("      --"+flag.Name+" "+value, " ")
	if flag.Shorthand != "" {
		line = "  -" + flag.Shorthand + "," + line[5:]
	}
	lines := ""
	if len(line) > flagColumn {
		lines, line = line+"\n", ""
	}
	line = fmt.Sprintf("%-*s", flagColumn, line)
	for word := range strings.FieldsSeq(usage) {
		if len(line)+1+len(word) > helpWidth {
			lines, line = lines+line+"\n", strings.Repeat(" ", flagColumn)
		}
		line += " " + word
	}
	return lines + line + "\n"
}

func explainFlagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return explainUnknownFlag(command, unknown)
	}
	return usageError{err}
}

func explainUnknownFlag(command *cobra.Command, unknown *pflag.NotExistError) error {
	name := unknown.GetSpecifiedName()
	// What follows may be a secret, as in -notify-url=URL.
	if word, _, valued := strings.Cut(unknown.GetSpecifiedShortnames(), "="); valued && len(word) > 1 {
		return usagef("unknown flag -%s: a long flag takes two hyphens", word)
	}
	typed, short := "--"+name, unknown.GetSpecifiedShortnames() != ""
	if short {
		typed = "-" + name
	}
	var takers, own []string
	for _, other := range command.Root().Commands() {
		if other.Flags().Lookup(name) != nil || short && len(name) == 1 && other.Flags().ShorthandLookup(name) != nil {
			takers = append(takers, other.Name())
		}
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) { own = append(own, "--"+flag.Name) })
	switch {
	case len(takers) > 0 && !command.HasParent():
		return usagef("%s goes after the command, and is a flag of %s", typed, strings.Join(takers, ", "))
	case command.Name() == "kill" && slices.Contains(sweepFlags, name):
		return usagef("--%s is not a flag of kill, but of %s: kill removes whole models, live or not; you may have meant reaper sweep --%[1]s ...",
			name, strings.Join(takers, ", "))
	case len(takers) > 0:
		return usagef("%s is not a flag of %s, but of %s", typed, command.Name(), strings.Join(takers, ", "))
	}
	if habit := habitFor(command, name); habit != "" {
		return usagef("there is no %s: %s", typed, habit)
	}
	return usagef("%w%s", unknown, config.Suggest("--"+name, own))
}
