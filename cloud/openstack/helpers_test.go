package openstack_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

const (
	// simURL is never dialled: the simulator's transport answers in memory.
	simURL   = "http://127.0.0.1:1"
	absentID = "00000000-0000-4000-8000-000000000000"
)

// scene is a simulated cloud and a provider that is signed in to it.
type scene struct {
	*sim.Cloud
	p cloud.Provider
	// tamper, if set, may answer in the cloud's place, or return nil.
	tamper func(*http.Request) *http.Response
}

func (s *scene) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.tamper != nil {
		if resp := s.tamper(req); resp != nil {
			return resp, nil
		}
	}
	return s.Transport().RoundTrip(req)
}

func newScene(t *testing.T, opts sim.Options) *scene {
	opts.Cloud = "openstack"
	s := &scene{Cloud: sim.New(opts)}
	cloudtest.Isolate(t, s.Env(simURL))
	return s
}

// onSim runs a subtest on virtual time.
func onSim(t *testing.T, name string, opts sim.Options, test func(*testing.T, *scene)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := newScene(t, opts)
			s.p = connect(t, openstack.Options{Transport: s})
			test(t, s)
		})
	})
}

// rewrite edits the cloud's replies to the requests whose path has the suffix.
func (s *scene) rewrite(suffix string, edit func(string) string) {
	s.tamper = func(req *http.Request) *http.Response {
		if !strings.HasSuffix(req.URL.Path, suffix) {
			return nil
		}
		recorder := httptest.NewRecorder()
		s.ServeHTTP(recorder, req)
		resp := recorder.Result()
		resp.Body = io.NopCloser(strings.NewReader(edit(recorder.Body.String())))
		return resp
	}
}

func answer(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}
}

func (s *scene) exists(ref cloud.Ref) bool {
	_, ok := s.Get(ref)
	return ok
}

// callsOf returns the requests that do makes.
func (s *scene) callsOf(do func()) []sim.Call {
	before := len(s.Calls())
	do()
	return s.Calls()[before:]
}

func connect(t *testing.T, opts openstack.Options) cloud.Provider {
	t.Helper()
	providers, err := openstack.Connect(t.Context(), opts)
	if err != nil || len(providers) != 1 {
		t.Fatalf("Connect gave %d providers: %v", len(providers), err)
	}
	return providers[0]
}

type adder interface{ Add(cloud.Resource) string }

func add(to adder, kind cloud.Kind, status string, links ...cloud.Link) cloud.Ref {
	return cloud.Ref{Kind: kind, ID: to.Add(cloud.Resource{Kind: kind, Name: "thing", Status: status, Links: links})}
}

func addMany(to adder, kind cloud.Kind, n int) (ids []string) {
	for range n {
		ids = append(ids, add(to, kind, "").ID)
	}
	return ids
}

func linkTo(ref cloud.Ref, t cloud.LinkType) cloud.Link { return cloud.Link{Type: t, To: ref} }

func byRef(inv cloud.Inventory) map[cloud.Ref]cloud.Resource {
	all := map[cloud.Ref]cloud.Resource{}
	for _, r := range inv.Resources {
		all[r.Ref()] = r
	}
	return all
}

// inventory fails the test unless every kind was read.
func inventory(t *testing.T, p cloud.Provider) map[cloud.Ref]cloud.Resource {
	t.Helper()
	inv := p.Inventory(t.Context())
	if len(inv.Unread) > 0 {
		t.Fatalf("unread: %v", inv.Unread)
	}
	return byRef(inv)
}

func observe(t *testing.T, p cloud.Provider, ref cloud.Ref) (cloud.Resource, bool) {
	t.Helper()
	found, err := p.Observe(t.Context(), ref.Kind, []string{ref.ID})
	if err != nil {
		t.Fatalf("observing %s: %v", ref, err)
	}
	r, ok := found[ref.ID]
	return r, ok
}

func remove(t *testing.T, p cloud.Provider, ref cloud.Ref) error {
	return p.Delete(t.Context(), []cloud.Deletion{{Resource: cloud.Resource{Kind: ref.Kind, ID: ref.ID}}})[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantClass(t *testing.T, err error, class cloud.Class) {
	t.Helper()
	if err == nil || cloud.ClassOf(err) != class {
		t.Errorf("got class %d (%v), want an error of class %d", cloud.ClassOf(err), err, class)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func setenv(t *testing.T, env map[string]string) {
	for name, value := range env {
		t.Setenv(name, value)
	}
}

// writeConfig puts a file where the openstack client looks for it.
func writeConfig(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "openstack", name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
