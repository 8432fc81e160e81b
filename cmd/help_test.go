package cmd

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/config"
)

// helpHeight is two screens of a terminal of 80 by 24.
const helpHeight = 48

func expectToFit(t *testing.T, name, page string) {
	t.Helper()
	if lines := strings.Count(page, "\n"); lines > helpHeight {
		t.Errorf("the help of %s has %d lines, over %d: keep each flag's text to a line, or move it to a topic\n%s", name, lines, helpHeight, page)
	}
	for line := range strings.Lines(page) {
		if len(line) > helpWidth+1 {
			t.Errorf("the help of %s is too wide: %s", name, line)
		}
	}
}

func TestEveryHelpFitsAndLeadsWithExamples(t *testing.T) {
	for _, command := range allCommands() {
		words := strings.Fields(command.CommandPath())[1:]
		got := invoke(t, Host{}, append(words, "--help")...)
		got.expect(t, 0, "Examples:", "")
		expectToFit(t, command.Name(), got.stdout)
		if before, _, _ := strings.Cut(got.stdout, "Examples:"); strings.Contains(before, "Flags:") {
			t.Errorf("the help of %s has flags before its examples", command.Name())
		}
		assertEqual(t, got, invoke(t, Host{}, append([]string{"help"}, words...)...))
	}
	for _, name := range topicNames() {
		invoke(t, Host{}, "--help").expect(t, 0, "\n  "+name+" ", "")
		got := invoke(t, Host{}, "help", name)
		got.expect(t, 0, "\n", "")
		expectToFit(t, name, got.stdout)
	}
}

func TestEveryFlagIsDescribedOnceInItsHelpOrATopicThatThisNames(t *testing.T) {
	for _, command := range allCommands()[1:] {
		pages := invoke(t, Host{}, "help", command.Name()).stdout
		for _, pointer := range regexp.MustCompile(`(?m)^  reaper help (\S+)`).FindAllStringSubmatch(pages, -1) {
			pages += invoke(t, Host{}, "help", pointer[1]).stdout
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			entry := regexp.MustCompile(`(?m)^  (-., |    )--` + flag.Name + `\s`)
			if n := len(entry.FindAllString(pages, -1)); n != 1 {
				t.Errorf("the help of %s describes --%s %d times", command.Name(), flag.Name, n)
			}
		})
	}
}

func TestHelpExplainsEveryIncludeWord(t *testing.T) {
	flags := config.Flags()
	include := flags[slices.IndexFunc(flags, func(flag config.Flag) bool { return flag.Name == "include" })]
	for _, word := range include.Choices {
		invoke(t, Host{}, "help", "include").expect(t, 0, "  "+word+"  ", "")
	}
}

func TestAWrongWordGetsATrueHintOrNone(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for line, want := range map[string]string{
		"kill shop --exclude db":   "there is no --exclude: use --protect PATTERN to keep what matches",
		"kill --all":               "there is no --all: for every model of a controller, use -c CONTROLLER --all-models",
		"sweep --all":              "unknown flag: --all",
		"wait shop --exclude db":   "unknown flag: --exclude",
		"status --assume-yes":      "unknown flag: --assume-yes",
		"status --watch 2s":        "unknown flag: --watch",
		"kill shop --plain":        "unknown flag: --plain",
		"kill shop --unprotect db": "unknown flag: --unprotect",
		"kill shop --lock":         "unknown flag: --lock",
		"sweep --min-instances 1":  "unknown flag: --min-instances",
		"sweep --trace":            "unknown flag: --trace",
		"kill shop --project a":    "there is no --project: the credentials say which project it is, and --account ID refuses any other; on LXD, use --lxd-project",
		"kill shop --portect db":   `unknown flag: --portect: did you mean "--protect"?`,
		"kill shop --waitt":        `unknown flag: --waitt: did you mean "--wait"?`,
		"kill --tags a=b":          `unknown flag: --tags: did you mean "--tag"?`,
		"sweep --older_than 1h":    `unknown flag: --older_than: did you mean "--older-than"?`,
		"sweep --older-then 1h":    `unknown flag: --older-then: did you mean "--older-than"?`,
		"sleep":                    `unknown command "sleep"`,
		"stauts":                   `unknown command "stauts": did you mean "status"?`,
		"exit-codes":               `unknown command "exit-codes": it is a topic, so run reaper help exit-codes`,
		"help nothing":             `there is no help on "nothing": name a command, or one of the topics ` + strings.Join(topicNames(), ", "),
	} {
		got := s.run(t, line)
		said, _, _ := strings.Cut(got.stderr, "\n")
		assertEqual(t, invocation{code: 1, stderr: "reaper: " + want}, invocation{code: got.code, stdout: got.stdout, stderr: said})
	}
	assertEqual(t, 0, len(s.Calls()))
}
