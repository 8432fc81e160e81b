package cmd

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/config"
)

var (
	writeCompletions = flag.Bool("completions", false, "rewrite the scripts in completions/")
	manFolder        = flag.String("man", "", "write the man pages to this `folder`")
)

func allCommands() []*cobra.Command {
	root := newApp(Host{}).rootCommand()
	return append([]*cobra.Command{root}, root.Commands()...)
}

func TestCompletionsAreCurrent(t *testing.T) {
	for shell, name := range map[string]string{"bash": "reaper.bash", "zsh": "_reaper", "fish": "reaper.fish", "powershell": "reaper.ps1"} {
		path, script := filepath.Join("..", "completions", name), invoke(t, Host{}, "completion", shell).stdout
		if *writeCompletions {
			if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if script == "" || check.Read(t, path) != script {
			t.Errorf("%s is stale: run go test ./cmd -run Completions -completions", path)
		}
	}
}

// TestManPages is also the generator that packaging runs, which keeps
// Markdown's libraries out of the binary.
func TestManPages(t *testing.T) {
	dir := *manFolder
	if dir == "" {
		dir = t.TempDir()
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	commands := allCommands()
	for _, command := range commands {
		command.DisableAutoGenTag = true
		command.Long = cmp.Or(command.Long, command.Short+".") + manOptions(command)
		if codes := command.Annotations[exitsAnnotation]; codes != "" {
			command.Long += "\n\n# EXIT STATUS\n```\n" + codes + "\n```"
		}
	}
	for _, topic := range topics[:len(topics)-1] { // the last is the exit status
		commands[0].Long += "\n\n# " + strings.ToUpper(topic.name) + "\n```\n" + topic.text + "\n```"
	}
	if err := doc.GenManTree(commands[0], &doc.GenManHeader{Section: "1", Source: "reaper", Manual: "reaper manual"}, dir); err != nil {
		t.Fatal(err)
	}
	page := check.Read(t, filepath.Join(dir, "reaper-kill.1"))
	for _, want := range []string{"--break-offers", `--timeout\fP \fIDURATION`, "EXIT STATUS", "reaper kill shop --wait"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page for kill lacks %q", want)
		}
	}
}

// manOptions takes the place of cobra's list, which does not name the flags' values.
func manOptions(command *cobra.Command) string {
	command.InitDefaultHelpFlag()
	command.Use += " [flags]"
	text := "\n\n# OPTIONS"
	command.Flags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = true
		value, usage := describeFlag(f)
		term := "**--" + f.Name + "**"
		if f.Shorthand != "" {
			term = "**-" + f.Shorthand + "**, " + term
		}
		if value != "" {
			term += " *" + value + "*"
		}
		text += "\n\n" + term + "\n: " + usage
	})
	return text
}

// The help describes each flag. The manual only has to let a reader find it, as a flag or as a key.
func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	check.Must(t, err)
	var manual string
	for _, page := range pages {
		if filepath.Base(page) != "changelog.md" {
			manual += check.Read(t, page)
		}
	}
	for _, command := range allCommands()[1:] {
		if !strings.Contains(manual, command.CommandPath()) {
			t.Errorf("the manual lacks %s", command.CommandPath())
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if !regexp.MustCompile("(--|`)" + f.Name + "[` \n]").MatchString(manual) {
				t.Errorf("the manual lacks --%s of %s", f.Name, command.Name())
			}
		})
	}

	keys := check.Read(t, "../docs/configuration.md")
	for _, f := range config.Flags() {
		if !strings.Contains(keys, "`"+f.Name+"`") && f.Name != "config" {
			t.Errorf("configuration.md lacks the key %s", f.Name)
		}
	}
}
