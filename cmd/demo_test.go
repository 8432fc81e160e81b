package cmd

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

// trapUser gives the user settings that fail the demo or the test if they are
// used, and returns the user's state and temporary folders.
func trapUser(t *testing.T) (state, temporary string) {
	t.Helper()
	trap := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's own cloud or proxy got %s %s", r.Method, r.URL)
	}))
	t.Cleanup(trap.Close)
	state, temporary = t.TempDir(), t.TempDir()
	cloudtest.Isolate(t, map[string]string{
		"OS_CLOUD": "real", "OS_AUTH_URL": trap.URL, "OS_TOKEN": "real", "AWS_PROFILE": "real", "AWS_ENDPOINT_URL_EC2": trap.URL,
		"JUJU_CONTROLLER": "real", "REAPER_YES": "true", "HTTP_PROXY": trap.URL, "HTTPS_PROXY": trap.URL,
		"XDG_STATE_HOME": state, "TMPDIR": temporary,
	})
	t.Chdir(t.TempDir())
	for _, path := range []string{
		"clouds.yaml", "$HOME/.aws/config", "$XDG_CONFIG_HOME/reaper/config.yaml", "$XDG_DATA_HOME/juju/controllers.yaml",
	} {
		putFile(t, os.ExpandEnv(path), "[damaged")
	}
	return state, temporary
}

func expectEmpty(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("want %s empty, got %v, %v", dir, left, err)
		}
	}
}

func TestDemoTouchesNothingOfTheUsers(t *testing.T) {
	state, temporary := trapUser(t)
	before := os.Environ()
	for line, wants := range map[string][]string{
		"demo":        {"The fullest quota is", "duplicate", "ghost", "stuck", "leaked", "$ reaper sweep", "confirmed gone"},
		"demo expiry": {"will be deleted from", "held until", "has been deleted", "$ reaper history"},
	} {
		got := invoke(t, Host{}, strings.Fields(line)...)
		for _, want := range wants {
			got.expect(t, 0, want, "")
		}
	}
	assertEqual(t, before, os.Environ())
	expectEmpty(t, state, temporary)
}

func TestDemoLeavesOnlyTheLiving(t *testing.T) {
	for kind, want := range map[string][]string{
		"openstack": {"bastion", "juju-58f3a1-controller-0", "juju-c25b64-k8s-0", "juju-c25b64-k8s-1", "juju-c25b64-k8s-2", "juju-e60d58-perf-0"},
		"ec2":       {"bastion", "juju-58f3a1-0", "juju-c25b64-0", "juju-c25b64-1", "juju-c25b64-2", "juju-e60d58-0"},
		"lxd":       {"bastion", "juju-58f3a1-0", "juju-7e41c9-2-backup", "juju-c25b64-0", "juju-c25b64-1", "juju-c25b64-2", "juju-e60d58-0"},
	} {
		trapUser(t)
		box, err := openSandbox(kind)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(box.close)
		var output strings.Builder
		a := newApp(Host{Stdout: &output, Stderr: &output})
		a.out, a.err = screen{terminal: true, width: helpWidth}, screen{terminal: true, width: helpWidth}
		for _, tour := range [][]stop{leakTour, expiryTour} {
			output.Reset()
			if err := a.showDemo(t.Context(), box, tour); err != nil {
				t.Fatalf("%v\n%s", err, &output)
			}
			expectTwoScreens(t, output.String())
		}
		var instances, models []string
		for _, r := range box.cloud.Resources() {
			if r.Kind == cloud.Instance {
				instances = append(instances, r.Name)
			}
		}
		for _, model := range box.controller.Models() {
			models = append(models, model.Name)
		}
		assertEqual(t, want, instances)
		assertEqual(t, []string{"controller", "k8s", "perf"}, models)
	}
}

func TestDemoOfAClusterLeavesOnlyTheLiving(t *testing.T) {
	trapUser(t)
	box, err := openSandbox("kubernetes")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.close)
	for _, tour := range [][]stop{clusterTour, expiryTour} {
		var output strings.Builder
		if err := newApp(Host{Stdout: &output, Stderr: &output}).showDemo(t.Context(), box, tour); err != nil {
			t.Fatalf("%v\n%s", err, &output)
		}
	}
	var namespaces []string
	for _, o := range box.cloud.Cluster().Objects() {
		if o.Type == "namespaces" {
			namespaces = append(namespaces, o.Name)
		}
	}
	assertEqual(t, []string{"controller-lab", "cos", "kube-system", "perf"}, namespaces)
}

func expectTwoScreens(t *testing.T, shown string) {
	t.Helper()
	const mostRows = 60
	rows := 0
	for line := range strings.Lines(shown) {
		rows += 1 + max(utf8.RuneCountInString(line)-2, 0)/helpWidth
	}
	if rows > mostRows {
		t.Errorf("the demo takes %d rows, over %d:\n%s", rows, mostRows, shown)
	}
}

type writeFunc func([]byte) (int, error)

func (f writeFunc) Write(p []byte) (int, error) { return f(p) }

func TestServedDemoIsReachedThroughItsScript(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a POSIX shell")
	}
	for _, kind := range []string{"openstack", "ec2"} {
		state, temporary := trapUser(t)
		ctx, interrupt := context.WithCancel(t.Context())
		paste := writeFunc(func(script []byte) (int, error) {
			defer interrupt()
			pasted, err := exec.Command("sh", "-ec", string(script)+"env").Output()
			if err != nil {
				return 0, err
			}
			outside := os.Environ()
			// A line of a value that spans several is no variable, and may be refused.
			_ = replaceEnvironment(strings.Split(strings.TrimSpace(string(pasted)), "\n"))
			invoke(t, Host{}, "doctor").expect(t, 0, "complete list", "")
			invoke(t, Host{}, "kill", "zaza-91c2", "-y").expect(t, 0, "zaza-91c2", "")
			return len(script), replaceEnvironment(outside)
		})
		invokeIn(ctx, Host{Stdout: paste}, "demo", "--serve", "--cloud", kind).expect(t, 130, "", "Paste those lines")
		expectEmpty(t, state, temporary)
	}
}
