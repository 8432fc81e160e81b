package jujusuite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

type recordingMode int

const (
	justRun recordingMode = iota
	record                // save what a real controller says
	compare               // hold the simulator to what was saved
)

// exchange is a call to the API with its reply, or a run of the juju command.
// The command's output is in Response, its failure in Error and its messages in Stderr.
type exchange struct {
	Call   string          `json:"call"`
	Params json.RawMessage `json:"params,omitempty"`
	reply
	Stderr string `json:"stderr,omitempty"`
}

// conclusion is what reaper's client makes of a conversation.
type conclusion struct {
	Model          plan.RecordedModel
	Complete, Fail bool
}

// probe is one use of reaper's client.
type probe func(context.Context, *juju.Controller, plan.RecordedModel) conclusion

func describe(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	standing, models := c.List(ctx)
	i := slices.IndexFunc(models, func(listed plan.RecordedModel) bool { return listed.UUID == m.UUID })
	if i < 0 {
		return conclusion{Fail: true}
	}
	return conclusion{Model: steady(c.Describe(ctx, models[i])), Complete: standing.Complete}
}

func readConfig(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	read := c.ReadConfig(ctx, m)
	return conclusion{Fail: len(read.Problems) > 0}
}

func destroy(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	return conclusion{Fail: c.DestroyModel(ctx, m, false) != nil}
}

func removeMachine(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	return conclusion{Fail: c.RemoveMachine(ctx, m, "0") != nil}
}

func removeConsumed(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	return conclusion{Fail: c.RemoveConsumed(ctx, m, "db") != nil}
}

func trace(ctx context.Context, c *juju.Controller, m plan.RecordedModel) conclusion {
	moved, err := c.Moved(ctx, m.UUID)
	return conclusion{Complete: !moved, Fail: err != nil}
}

// steady keeps, of what differs from run to run, only whether it is known.
func steady(m plan.RecordedModel) plan.RecordedModel {
	date := func(t *time.Time) {
		if !t.IsZero() {
			*t = time.Unix(0, 0)
		}
	}
	text := func(s *string) {
		if *s != "" {
			*s = "known"
		}
	}
	date(&m.Since)
	m.Credential = ""
	for i := range m.Machines {
		date(&m.Machines[i].Since)
		text(&m.Machines[i].InstanceID)
		m.Machines[i].Addresses = nil
	}
	for i := range m.Volumes {
		text(&m.Volumes[i].ProviderID)
	}
	for i := range m.Gaps {
		text(&m.Gaps[i])
	}
	return m
}

// witness uses reaper's client on a model, and records or compares the conversation.
func (w *world) witness(name string, m *model, use probe) {
	w.t.Helper()
	subject := plan.RecordedModel{UUID: m.uuid, Name: m.name, Owner: m.owner}
	path := filepath.Join("testdata", w.controller.Version, w.prefix+"-"+name+".json")
	live := &tap{world: w, sockets: map[string]*websocket.Conn{}}
	defer live.close()
	concluded := w.converse(live, subject, use)
	for i, e := range live.heard {
		live.heard[i].Response = w.withoutOtherModels(e)
	}
	switch w.recording {
	case justRun:
	case record:
		check.Must(w.t, os.MkdirAll(filepath.Dir(path), 0o750))
		write(w.t, "", path, w.cleaned(live.heard))
	case compare:
		var recorded []exchange
		check.Must(w.t, json.Unmarshal([]byte(check.Read(w.t, path)), &recorded))
		replayed := w.converse(&replay{left: recorded}, subject, use)
		if diff := cmp.Diff(replayed, concluded); diff != "" {
			w.t.Errorf("%s: reaper concludes otherwise (-real +simulated):\n%s", path, diff)
		}
		for _, difference := range differences(recorded, live.heard) {
			w.t.Errorf("%s: %s", path, difference)
		}
	}
}

// answerer stands between reaper's client and a controller.
type answerer interface {
	api(asked exchange, call jujusim.Call) reply
	command(ctx context.Context, asked exchange, store string, args []string) exchange
}

// storeChoice guards JUJU_DATA, which scenes that run side by side would share.
var storeChoice sync.Mutex

// converse puts a simulated controller in front of the answerer, for its TLS and its WebSockets.
func (w *world) converse(a answerer, subject plan.RecordedModel, use probe) conclusion {
	e, store := readEndpoint(w.t, w.store), w.store
	front := jujusim.New(jujusim.Options{Name: e.Name, UUID: e.UUID, Version: e.Version, User: e.User, Password: e.Password})
	defer front.Close()
	front.Intercept(func(call jujusim.Call) jujusim.Fault {
		asked := exchange{Call: fmt.Sprintf("%s.%s v%d", call.Facade, call.Method, call.Version), Params: call.Params}
		if call.Method == "Login" {
			asked.Params = nil
		}
		answer := a.api(asked, call)
		return jujusim.Fault{Response: answer.Response, Message: answer.Error, Code: answer.Code}
	})
	if !w.viaCommand {
		store = w.t.TempDir()
		check.Must(w.t, front.WriteStore(store))
	}
	storeChoice.Lock()
	check.Must(w.t, os.Setenv("JUJU_DATA", store))
	opened, err := juju.OpenStore()
	storeChoice.Unlock()
	check.Must(w.t, err)
	client, err := opened.Controller(e.Name, juju.Options{Dial: front.Dial,
		Run: func(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error {
			ran := a.command(ctx, exchange{Call: "juju " + strings.Join(args, " ")}, store, args)
			var plain string
			if json.Unmarshal(ran.Response, &plain) != nil {
				plain = string(ran.Response)
			}
			fmt.Fprint(stdout, plain)
			if fmt.Fprint(stderr, ran.Stderr); ran.Error != "" {
				return errors.New(ran.Error)
			}
			return nil
		}})
	check.Must(w.t, err)
	defer client.Close()
	return use(w.t.Context(), client, subject)
}

// tap passes a conversation on to the stage's controller, and keeps it.
type tap struct {
	*world
	sockets map[string]*websocket.Conn // by model
	heard   []exchange
}

func (t *tap) api(asked exchange, call jujusim.Call) reply {
	var err error
	if call.Method == "Login" {
		if earlier := t.sockets[call.Model]; earlier != nil {
			_ = earlier.CloseNow()
		}
		t.sockets[call.Model], err = t.controller.connect(t.t.Context(), t.dial, call.Model)
	}
	if err == nil {
		asked.reply, err = send(t.t.Context(), t.sockets[call.Model], request{Facade: call.Facade, Version: call.Version, Method: call.Method, Params: call.Params})
	}
	if err != nil {
		t.t.Errorf("%s: %v", asked.Call, err)
		asked.Error = err.Error()
	}
	t.heard = append(t.heard, asked)
	return asked.reply
}

func (t *tap) command(ctx context.Context, asked exchange, store string, args []string) exchange {
	var stdout, stderr bytes.Buffer
	if t.juju(ctx, store, args, &stdout, &stderr) != nil {
		asked.Error = "it failed"
	}
	if asked.Response, asked.Stderr = stdout.Bytes(), stderr.String(); !json.Valid(asked.Response) {
		asked.Response, _ = json.Marshal(stdout.String()) // a string always encodes
	}
	t.heard = append(t.heard, asked)
	return asked
}

func (t *tap) close() {
	for _, socket := range t.sockets {
		if socket != nil {
			_ = socket.CloseNow()
		}
	}
}

// replay answers from a recording, in its order.
type replay struct{ left []exchange }

func (r *replay) next(asked exchange) exchange {
	if len(r.left) == 0 || r.left[0].Call != asked.Call {
		return exchange{reply: reply{Error: "the recording has no such call here"}}
	}
	found := r.left[0]
	r.left = r.left[1:]
	return found
}

func (r *replay) api(asked exchange, _ jujusim.Call) reply { return r.next(asked).reply }

func (r *replay) command(_ context.Context, asked exchange, _ string, _ []string) exchange {
	return r.next(asked)
}

// simulatedName is the simulated controller's. Its UUID, and each model's, comes from the name.
const simulatedName = "lab"

// cleaned gives a real conversation the simulator's names. Logins, which alone
// hold a secret, have lost their parameters already.
func (w *world) cleaned(heard []exchange) string {
	name := w.controller.Name
	renames := []string{w.controller.UUID, fixture.UUID(simulatedName), " " + name + ":", " lab:", "--controller " + name, "--controller lab", `"` + name + `"`, `"lab"`}
	for _, m := range w.models {
		renames = append(renames, m.uuid, fixture.UUID(m.name))
	}
	var lines []string
	for _, e := range heard {
		line, err := json.Marshal(e)
		check.Must(w.t, err)
		lines = append(lines, strings.NewReplacer(renames...).Replace(string(line)))
	}
	text := "[\n" + strings.Join(lines, ",\n") + "\n]\n"
	if strings.Contains(text, w.controller.Password) {
		w.t.Fatal("a reply holds the password")
	}
	return text
}

func (w *world) withoutOtherModels(e exchange) json.RawMessage {
	foreign := func(entry json.RawMessage) bool {
		return !bytes.Contains(entry, []byte(w.prefix+"-")) && !bytes.Contains(entry, []byte(`name":"controller"`))
	}
	if !strings.HasSuffix(e.Call, "--all --format=json") && !strings.HasPrefix(e.Call, "juju models") &&
		!slices.Contains([]string{"ModelManager.ListModelSummaries", "Controller.AllModels", "Controller.ListBlockedModels"}, strings.Fields(e.Call)[0]) {
		return e.Response
	}
	filter := func(value json.RawMessage) json.RawMessage {
		var list []json.RawMessage
		if json.Unmarshal(value, &list) == nil {
			value, _ = json.Marshal(slices.DeleteFunc(list, foreign)) // it was JSON already
		}
		return value
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(e.Response, &object) != nil {
		return filter(e.Response)
	}
	for key, value := range object {
		object[key] = filter(value)
	}
	filtered, err := json.Marshal(object)
	check.Must(w.t, err)
	return filtered
}
