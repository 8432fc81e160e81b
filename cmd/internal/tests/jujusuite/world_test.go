package jujusuite

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

// The users. Only admin is a superuser.
const admin, alice, bob = "admin", "alice", "bob"

// stage is a controller with its cloud: what differs between the real and the simulated.
type stage interface {
	Add(cloud.Resource) string
	Remove(cloud.Ref)
	Resources() []cloud.Resource
	Account() string

	// deploy makes the model, gives it its UUID and waits until it has settled.
	deploy(m *model)
	grant(m *model, user, level string)
	// relate has consumer use an offer of provider's first application.
	relate(provider, consumer *model)
	setBlock(m *model, set string, blocked bool)
	// detach is juju detach-storage --force data/0.
	detach(m *model)
	// stall starts a plain destroy, which the model's units or machines hold up.
	stall(m *model)
	// suspend makes the model's credential invalid.
	suspend(m *model)
	// forget makes Juju drop the model and leave its instance.
	forget(m *model)
	// hooks returns a line for each hook that the model's units have run.
	hooks(m *model) []string
	// delayDeletes makes Nova accept reaper's deletes at once and act on them later.
	delayDeletes(d time.Duration)

	// login returns a new client store, with no current model.
	login(user string, storePassword bool) string
	dial(ctx context.Context, network, addr string) (net.Conn, error)
	juju(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error
	reaper(store string, args []string) (code int, stdout, stderr string)
	// emptyHome gives reaper a new home from now on, and returns it.
	emptyHome() string
	// leaveOnly gives reaper an empty home and no cloud's variables, and puts the cloud's credential in a client store.
	leaveOnly(store string)
	// webhook returns a URL at which reaper reaches the handler.
	webhook(http.Handler) string
}

// model is a model to deploy.
type model struct {
	name, owner, uuid string
	// guests gives its machines running agents, which only a scene with hooks needs.
	guests bool
	// groups gives it security groups, which are most of the lab's work for a model. guests implies it.
	groups bool
	// ttl is its reaper-ttl, if it has one.
	ttl  string
	apps []app
}

// app is an application of the lab's charm, with one unit.
type app struct {
	name    string
	machine int
	// fail and hang name a hook; storage is "data" (block) or "files".
	fail, hang, storage string
}

func (m *model) qualified() string { return m.owner + "/" + m.name }

// world is one scene on one stage.
type world struct {
	t testing.TB
	stage
	// prefix begins the names of the scene's models.
	prefix string
	// viaCommand means that reaper has no password, and runs the juju command.
	viaCommand bool
	// recording says what witness does.
	recording recordingMode
	// store is admin's, for reaper. truth has admin's password in any case.
	store, truth string
	controller   endpoint
	models       []*model
}

func newWorld(t testing.TB, s stage, prefix string, viaCommand bool) *world {
	w := &world{t: t, stage: s, prefix: prefix, viaCommand: viaCommand}
	w.store, w.truth = s.login(admin, !viaCommand), s.login(admin, true)
	w.controller = readEndpoint(t, w.truth)
	return w
}

func (w *world) is4() bool { return strings.HasPrefix(w.controller.Version, "4.") }

func (w *world) add(m model) *model {
	m.name, m.owner = w.prefix+"-"+m.name, cmp.Or(m.owner, admin)
	w.models = append(w.models, &m)
	w.deploy(&m)
	return &m
}

// as is the same scene for another user.
func (w *world) as(user string) *world {
	other := *w
	other.store = w.login(user, !w.viaCommand)
	return &other
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// eventually allows for a real controller on a busy machine.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !holds(); time.Sleep(3 * time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// result is what reaper gave back. The Document is empty unless it was asked for.
type result struct {
	t    testing.TB
	code int
	text string
	plan.Document
}

// anyCode accepts every exit code.
const anyCode = -1

// screen runs reaper for what a person would read.
func (w *world) screen(wantCode int, args ...string) *result {
	w.t.Helper()
	code, stdout, stderr := w.reaper(w.store, args)
	if code != wantCode && wantCode != anyCode {
		w.t.Fatalf("reaper %s: exit %d, want %d\n%s\n%s", strings.Join(args, " "), code, wantCode, stdout, stderr)
	}
	r := &result{t: w.t, code: code, text: stdout + stderr}
	if slices.Contains(args, "--format=json") && stdout != "" {
		check.Must(w.t, json.Unmarshal([]byte(stdout), &r.Document))
	}
	return r
}

func (w *world) run(wantCode int, args ...string) *result {
	w.t.Helper()
	return w.screen(wantCode, append(args, "--format=json")...)
}

// kill must finish the job, with no step that failed.
func (w *world) kill(m *model, flags ...string) {
	w.t.Helper()
	r := w.run(0, append([]string{"kill", m.qualified(), "--yes", "--wait"}, flags...)...)
	for _, step := range r.model(m).Steps {
		if step.Error != "" {
			w.t.Errorf("step %s failed: %s", step.Op, step.Error)
		}
	}
	w.wantGone(m)
}

// sweep spares the other scenes, which may be running beside this one.
func sweep(w *world, flags ...string) []string {
	args := append([]string{"sweep", "--yes", "--wait"}, flags...)
	for _, s := range scenes {
		for _, route := range routes {
			if prefix := s.name + "-" + route; prefix != w.prefix {
				args = append(args, "--protect", prefix+"-*")
			}
		}
	}
	return args
}

func (r *result) model(m *model) plan.Model {
	if i := slices.IndexFunc(r.Models, func(found plan.Model) bool { return found.UUID == m.uuid }); i >= 0 {
		return r.Models[i]
	}
	return plan.Model{}
}

func (r *result) findings(m *model, kinds ...plan.FindingKind) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f plan.Finding) bool {
		return f.ModelUUID != m.uuid || !slices.Contains(kinds, f.Kind)
	})
}

func (r *result) mentions(parts ...string) {
	r.t.Helper()
	check.Text(r.t, r.text, parts...)
}

func (r *result) omits(part string) {
	r.t.Helper()
	if strings.Contains(r.text, part) {
		r.t.Errorf("%q is in:\n%s", part, r.text)
	}
}
