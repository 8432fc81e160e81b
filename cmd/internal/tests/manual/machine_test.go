package manual

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

const (
	repository = "../../../.."
	// atTerminal is the variable that tells reaper that a person is there to answer.
	atTerminal = "MANUAL_AT_TERMINAL"
	// backstop fails a stuck script with its output, long before a page's own --timeout.
	backstop = 2 * time.Minute
)

// TestMain lets the test binary stand in for reaper on a shell's PATH.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "reaper" {
		os.Exit(m.Run())
	}
	if os.Getenv(atTerminal) == "" {
		os.Exit(cmd.Main())
	}
	os.Exit(cmd.Run(context.Background(), os.Args[1:],
		cmd.Host{Stdin: strings.NewReader("yes\n"), Stdout: os.Stdout, Stderr: os.Stderr, Interactive: true}))
}

// machine is a scratch root folder and an environment that inherits nothing.
type machine struct {
	t    *testing.T
	root string
	env  map[string]string
}

// newMachine also makes the test parallel, since it shares nothing.
func newMachine(t *testing.T) *machine {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash on a Unix")
	}
	t.Parallel()
	m := &machine{t: t, root: t.TempDir()}
	m.env = map[string]string{
		"HOME":                      m.path("/home"),
		"PATH":                      m.path("/usr/bin") + ":" + os.Getenv("PATH"),
		"TMPDIR":                    m.root,
		"REAPER_SETTLE":             "10ms",
		"AWS_EC2_METADATA_DISABLED": "true",
		"LXD_DIR":                   t.TempDir(),
		"GORACE":                    "atexit_sleep_ms=0",
	}
	// This hides any /etc/reaper/config.yaml of the real machine.
	m.write("/home/.config/reaper/config.yaml", "")
	m.program("/usr/bin/juju", `echo "$*" >> ~/juju.log`)
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, m.path("/usr/bin/reaper")))
	return m
}

var must, read, wantText = check.Must, check.Read, check.Text

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

// rooted moves the system's paths in a text into the scratch root.
func (m *machine) rooted(text string) string {
	return strings.NewReplacer("/usr/bin", m.path("/usr/bin"), "/etc/", m.path("/etc")+"/", "/var/", m.path("/var")+"/").Replace(text)
}

func (m *machine) write(name, text string) {
	m.t.Helper()
	must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	must(m.t, os.WriteFile(m.path(name), []byte(text), 0o600))
}

func (m *machine) program(name, script string) {
	m.t.Helper()
	m.write(name, "#!/bin/sh\n"+script+"\n")
	must(m.t, os.Chmod(m.path(name), 0o700))
}

func (m *machine) export(variables map[string]string) { maps.Copy(m.env, variables) }

// shell runs a script in the home folder as GitHub does, and returns its exit code and output.
func (m *machine) shell(script string) (int, string) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), backstop)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "--norc", "-ec", script)
	command.WaitDelay = backstop / 10
	command.Dir = m.env["HOME"]
	for name, value := range m.env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(m.t, err)
	}
	m.t.Logf("$ %s\n%s", script, output)
	return command.ProcessState.ExitCode(), string(output)
}

func (m *machine) wantExit(want int, script string) string {
	m.t.Helper()
	code, output := m.shell(script)
	if code != want {
		m.t.Errorf("exit %d, want %d", code, want)
	}
	return output
}
