package cmd

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
)

const (
	shopUUID = "3f1c9a52-7b1e-4c0d-9a44-5d2e81a4b2d6"
	blogUUID = "9b0e1f34-2c6d-4a7b-8e55-0c1d2e3f4a5b"
	labUUID  = "c0ffee00-1111-4222-8333-444455556666"
	oldUUID  = "deadbeef-1111-4222-8333-444455556666"
)

type invocation struct {
	code           int
	stdout, stderr string
}

func invoke(t *testing.T, host Host, args ...string) invocation {
	t.Helper()
	return invokeIn(t.Context(), host, args...)
}

func invokeIn(ctx context.Context, host Host, args ...string) invocation {
	var stdout, stderr strings.Builder
	if host.Stdout == nil {
		host.Stdout = &stdout
	}
	host.Stderr = &stderr
	code := Run(ctx, args, host)
	return invocation{code, stdout.String(), stderr.String()}
}

// expect checks the exit code, and that each stream holds the given text.
func (got invocation) expect(t *testing.T, code int, stdout, stderr string) {
	t.Helper()
	if got.code != code || !strings.Contains(got.stdout, stdout) || !strings.Contains(got.stderr, stderr) {
		t.Errorf("want exit %d with %q on stdout and %q on stderr; got exit %d\n--- stdout\n%s--- stderr\n%s",
			code, stdout, stderr, got.code, got.stdout, got.stderr)
	}
}

func assertEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare), cmp.AllowUnexported(invocation{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func putFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func putConfig(t *testing.T, text string) {
	t.Helper()
	putFile(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reaper", "config.yaml"), text)
}

// twoModels is a cloud with an instance each of shop and blog, and no Juju.
type twoModels struct {
	*sim.Cloud
	host Host
}

func newTwoModels(t *testing.T, options sim.Options) twoModels {
	t.Helper()
	c := sim.New(options)
	cloudtest.Isolate(t, c.Env("http://127.0.0.1:1"))
	t.Setenv("REAPER_SETTLE", "1ms")
	t.Chdir(t.TempDir())
	putConfig(t, "")
	for name, uuid := range map[string]string{"shop": shopUUID, "blog": blogUUID} {
		instance := fixture.Model{Name: name, UUID: uuid, Controller: labUUID}.Instance(0)
		instance.Created = time.Now().Add(-48 * time.Hour)
		c.Add(instance)
	}
	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no controller listens")
	}
	return twoModels{c, Host{Transport: c.Transport(), Dial: refuse}}
}

func (s twoModels) run(t *testing.T, line string) invocation {
	t.Helper()
	return invoke(t, s.host, strings.Fields(line)...)
}

func (s twoModels) asking(answers io.Reader) twoModels {
	s.host.Interactive, s.host.Stdin = true, answers
	return s
}

// expectStanding checks which models still have an instance.
func (s twoModels) expectStanding(t *testing.T, uuids ...string) {
	t.Helper()
	var standing []string
	for _, r := range s.Resources() {
		if r.Kind == cloud.Instance {
			standing = append(standing, r.Tags["juju-model-uuid"])
		}
	}
	assertEqual(t, uuids, slices.Compact(standing))
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }
