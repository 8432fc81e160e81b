package e2e

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// closedPort is where a request would end if it ever left the in-memory transport.
const closedPort = "http://127.0.0.1:1"

var bothClouds = []string{"openstack", "ec2"}

// scenery is the part of a stage that the simulator and the labs share.
type scenery interface {
	Add(cloud.Resource) string
	Remove(cloud.Ref)
	Resources() []cloud.Resource
}

// world is a cloud, any controllers, and a user's home.
type world struct {
	t *testing.T
	scenery
	cloud   string
	account string
	// sim is nil on a lab.
	sim         *sim.Cloud
	controllers []*jujusim.Controller
	host        cmd.Host
	// binary, if set, runs the commands, in env or else in this process's environment.
	binary string
	env    []string
}

// simulate runs a test on virtual time.
func simulate(t *testing.T, options sim.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := sim.New(options)
		cloudtest.Isolate(t, c.Env(closedPort))
		w := &world{t: t, scenery: c, cloud: c.Name(), account: c.Account(), sim: c}
		w.host = cmd.Host{Transport: c.Transport(), Dial: w.dial}
		test(w)
	})
}

func onBothClouds(t *testing.T, options sim.Options, test func(*world)) {
	t.Helper()
	for _, name := range bothClouds {
		t.Run(name, func(t *testing.T) {
			options.Cloud = name
			simulate(t, options, test)
		})
	}
}

func (w *world) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	for _, c := range w.controllers {
		if c.Address() == addr {
			return c.Dial(ctx, network, addr)
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
}

func (w *world) region() string {
	if w.cloud == "ec2" {
		return "us-east-1"
	}
	return "RegionOne"
}

// controller starts a controller and puts it in the user's client store.
func (w *world) controller(options jujusim.Options) *jujusim.Controller {
	w.t.Helper()
	if options.Name == "" {
		options.Name, options.UUID = "lab", labUUID
	}
	if options.Cloud == nil {
		options.Cloud = w.scenery
	}
	options.Provider, options.Region = w.cloud, w.region()
	c := jujusim.New(options)
	w.t.Cleanup(c.Close)
	if w.host.Dial == nil {
		_, err := c.Listen()
		w.must(err)
	}
	w.must(c.WriteStore(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")))
	w.controllers = append(w.controllers, c)
	return c
}

func (w *world) must(err error) {
	w.t.Helper()
	check.Must(w.t, err)
}

func (w *world) file(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), name)
	w.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// result is what a command gave back.
type result struct {
	t              *testing.T
	code           int
	stdout, stderr string
	plan.Document
}

// exec runs a command line as it is.
func (w *world) exec(ctx context.Context, args ...string) *result {
	var stdout, stderr check.Buffer
	if w.binary != "" {
		command := w.command(ctx, args...)
		command.Stdout, command.Stderr = &stdout, &stderr
		if err := command.Run(); command.ProcessState == nil {
			w.t.Fatal(err)
		}
		return &result{t: w.t, code: command.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
	}
	host := w.host
	host.Stdout, host.Stderr = &stdout, &stderr
	if host.Stdin == nil {
		host.Stdin = strings.NewReader("")
	}
	code := cmd.Run(ctx, args, host)
	return &result{t: w.t, code: code, stdout: stdout.String(), stderr: stderr.String()}
}

func (w *world) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, w.binary, args...)
	command.Dir, command.Env = w.t.TempDir(), w.env
	return command
}

// run runs a command for its JSON document, and holds it to an exit code.
func (w *world) run(wantCode int, args ...string) *result {
	w.t.Helper()
	return w.runIn(w.t.Context(), wantCode, args...)
}

func (w *world) runIn(ctx context.Context, wantCode int, args ...string) *result {
	w.t.Helper()
	r := w.exec(ctx, append(args, "--format", "json")...)
	if r.code != wantCode {
		w.t.Fatalf("reaper %s: exit %d, want %d\n%s\n%s", strings.Join(args, " "), r.code, wantCode, r.stdout, r.stderr)
	}
	if r.stdout != "" {
		w.must(json.Unmarshal([]byte(r.stdout), &r.Document))
	}
	return r
}

func (r *result) item(ref cloud.Ref) plan.Item {
	r.t.Helper()
	i := slices.IndexFunc(r.Resources, func(item plan.Item) bool { return item.Ref() == ref })
	if i < 0 {
		r.t.Fatalf("the document lacks %s:\n%s", ref, r.stdout)
	}
	return r.Resources[i]
}

func (r *result) model(uuid string) plan.Model {
	r.t.Helper()
	i := slices.IndexFunc(r.Models, func(m plan.Model) bool { return m.UUID == uuid })
	if i < 0 {
		r.t.Fatalf("the document lacks model %s:\n%s", uuid, r.stdout)
	}
	return r.Models[i]
}

func (r *result) wantItem(ref cloud.Ref, reason plan.Reason, outcome plan.Outcome) plan.Item {
	r.t.Helper()
	item := r.item(ref)
	if item.Reason != reason || item.Outcome != outcome {
		r.t.Errorf("%s is %s and %q (%s), want %s and %q", ref, item.Reason, item.Outcome, item.Detail, reason, outcome)
	}
	return item
}

func (r *result) wantRefusal(reason plan.Reason, mentions ...string) {
	r.t.Helper()
	i := slices.IndexFunc(r.Refusals, func(refusal plan.Refusal) bool { return refusal.Reason == reason })
	if i < 0 {
		r.t.Fatalf("no refusal is %q: %+v", reason, r.Refusals)
	}
	wantText(r.t, r.Refusals[i].Detail, mentions...)
}

func (r *result) findings(kind plan.FindingKind) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f plan.Finding) bool { return f.Kind != kind })
}

func (r *result) deletions() []cloud.Ref {
	var refs []cloud.Ref
	for _, item := range r.Resources {
		if item.Action == plan.Delete {
			refs = append(refs, item.Ref())
		}
	}
	return refs
}

func (r *result) wantFaster(seconds float64) {
	r.t.Helper()
	if r.Run.Seconds > seconds {
		r.t.Errorf("it took %.0f s of virtual time, want at most %.0f", r.Run.Seconds, seconds)
	}
}

var wantText = check.Text

func (w *world) exists(ref cloud.Ref) bool {
	return slices.ContainsFunc(w.Resources(), func(r cloud.Resource) bool { return r.Ref() == ref })
}

func (w *world) wantGone(refs ...cloud.Ref) {
	w.t.Helper()
	for _, r := range w.Resources() {
		if slices.Contains(refs, r.Ref()) {
			w.t.Errorf("%s (%s) is still there, and %s", r.Ref(), r.Name, r.Status)
		}
	}
}

// wantStanding checks that resources exist and, on the simulator, that no request named them.
func (w *world) wantStanding(refs ...cloud.Ref) {
	w.t.Helper()
	resources := w.Resources()
	for _, ref := range refs {
		if !slices.ContainsFunc(resources, func(r cloud.Resource) bool { return r.Ref() == ref }) {
			w.t.Errorf("%s is gone", ref)
		}
	}
	if w.sim == nil {
		return
	}
	for _, change := range w.sim.Changes() {
		if slices.Contains(refs, change.Ref) && (change.Cause == cloud.Ref{} || change.Effect == sim.Deleted) {
			w.t.Errorf("%s was %s", change.Ref, change.Effect)
		}
	}
}

func (w *world) wantNoChange() {
	w.t.Helper()
	for _, call := range w.sim.Calls() {
		if call.Changing {
			w.t.Errorf("a change was sent: %s %v", call.Action, call.IDs)
		}
	}
	for _, c := range w.controllers {
		wantNoJujuChange(w.t, c)
	}
}

func wantNoJujuChange(t *testing.T, c *jujusim.Controller) {
	t.Helper()
	for _, call := range c.Calls() {
		if call.Changes() {
			t.Errorf("Juju was told: %s.%s", call.Facade, call.Method)
		}
	}
}

// changesTo counts the changing requests that named a resource.
func (w *world) changesTo(ref cloud.Ref) int {
	count := 0
	for _, call := range w.sim.Calls() {
		if call.Changing && slices.Contains(call.IDs, ref.ID) {
			count++
		}
	}
	return count
}

// faultIf returns the fault, or else the zero one, which lets a call through.
func faultIf[F sim.Fault | jujusim.Fault](strikes bool, fault F) (none F) {
	if strikes {
		return fault
	}
	return none
}

// beforeFirstChange does something once, after the survey and before reaper's first change lands.
func (w *world) beforeFirstChange(do func()) {
	var once sync.Once
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing {
			once.Do(do)
		}
		return sim.NoFault
	})
}

// answering puts a person at the terminal, who does something and then gives this answer.
func (w *world) answering(answer string, meanwhile func()) {
	w.host.Interactive, w.host.Stdin = true, &person{answer: strings.NewReader(answer + "\n"), meanwhile: sync.OnceFunc(meanwhile)}
}

type person struct {
	answer    *strings.Reader
	meanwhile func()
}

func (p *person) Read(buffer []byte) (int, error) {
	p.meanwhile()
	return p.answer.Read(buffer)
}
