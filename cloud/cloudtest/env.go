package cloudtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Isolate keeps a test away from the real clouds, controllers and files of
// whoever runs it: it gives the process a scratch home, clears every variable
// that points a client somewhere, and then sets env. All of it is undone when
// the test ends. Like t.Setenv, it cannot be used in a parallel test.
func Isolate(t testing.TB, env map[string]string) {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !steersClient(name) {
			continue
		}
		t.Setenv(name, "") // registers the old value for restoring
		if err := os.Unsetenv(name); err != nil {
			t.Fatalf("clearing %s: %v", name, err)
		}
	}

	home := t.TempDir()
	for name, dir := range map[string]string{
		"HOME":            "",
		"USERPROFILE":     "",
		"APPDATA":         "AppData/Roaming",
		"LOCALAPPDATA":    "AppData/Local",
		"XDG_CONFIG_HOME": ".config",
		"XDG_CACHE_HOME":  ".cache",
		"XDG_DATA_HOME":   ".local/share",
		"XDG_STATE_HOME":  ".local/state",
	} {
		t.Setenv(name, filepath.Join(home, dir))
	}
	t.Setenv("LXD_DIR", home) // which has no socket, so that this machine's own LXD is not looked for
	t.Setenv("LXD_GLOBAL_CONF", home)
	t.Setenv("INCUS_GLOBAL_CONF", home)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name, value := range env {
		t.Setenv(name, value)
	}
}

// skipWithout skips a test unless LAB_TESTS asks for every lab, or for this one.
func skipWithout(t testing.TB, lab string) {
	t.Helper()
	if asked := os.Getenv("LAB_TESTS"); asked != "1" && asked != lab {
		t.Skipf("set LAB_TESTS=%s to run against the lab", lab)
	}
}

func steersClient(name string) bool {
	name = strings.ToUpper(name)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"OS_", "AWS_", "LXD_", "LXC_", "INCUS_", "KUBE", "JUJU_", "REAPER_"}, hasPrefix) ||
		slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, name)
}

// runScript runs one of the scripts in lab/, and returns what it printed.
func runScript(lab string, env []string, args ...string) (string, error) {
	_, source, _, _ := runtime.Caller(0)
	script := exec.Command(filepath.Join(filepath.Dir(source), "lab", lab), args...)
	script.Env = append(os.Environ(), env...)
	out, err := script.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return string(out), err
}

// readExports returns the variables that a script printed.
func readExports(printed string) map[string]string {
	vars := map[string]string{}
	for line := range strings.Lines(printed) {
		if assignment, ok := strings.CutPrefix(strings.TrimSpace(line), "export "); ok {
			name, value, _ := strings.Cut(assignment, "=")
			vars[name] = value
		}
	}
	return vars
}
