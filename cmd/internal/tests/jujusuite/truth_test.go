package jujusuite

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// endpoint is the one controller of a client store. The scenes ask it with a
// client of their own, so that reaper's is not its own judge.
type endpoint struct {
	Name      string   `yaml:"-"`
	UUID      string   `yaml:"uuid"`
	Addresses []string `yaml:"api-endpoints"`
	CACert    string   `yaml:"ca-cert"`
	Version   string   `yaml:"agent-version"`
	User      string   `yaml:"user"`
	Password  string   `yaml:"password"`
}

func readEndpoint(t testing.TB, store string) (e endpoint) {
	t.Helper()
	for _, name := range []string{"controllers.yaml", "accounts.yaml"} {
		var file struct{ Controllers map[string]yaml.Node }
		check.Must(t, yaml.Unmarshal([]byte(check.Read(t, store, name)), &file))
		for controller, entry := range file.Controllers {
			e.Name = controller
			check.Must(t, entry.Decode(&e))
		}
	}
	return e
}

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// connect opens a socket to a model, or with no UUID to the controller.
func (e endpoint) connect(ctx context.Context, dial dialFunc, uuid string) (*websocket.Conn, error) {
	config := &tls.Config{ServerName: "juju-apiserver", RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(e.CACert))
	path := "/api"
	if uuid != "" {
		path = "/model/" + uuid + "/api"
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DialContext: dial}}
	socket, _, err := websocket.Dial(ctx, "wss://"+e.Addresses[0]+path, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the library owns the body
	if err == nil {
		socket.SetReadLimit(-1)
	}
	return socket, err
}

type request struct {
	ID      int             `json:"request-id"`
	Facade  string          `json:"type"`
	Version int             `json:"version"`
	Method  string          `json:"request"`
	Params  json.RawMessage `json:"params"`
}

type reply struct {
	Response json.RawMessage `json:"response,omitempty"`
	Error    string          `json:"error,omitempty"`
	Code     string          `json:"error-code,omitempty"`
}

func send(ctx context.Context, socket *websocket.Conn, r request) (answer reply, err error) {
	r.ID = 1
	if err = wsjson.Write(ctx, socket, r); err == nil {
		err = wsjson.Read(ctx, socket, &answer)
	}
	return answer, err
}

// ask logs in and makes one call, at the newest version on offer.
func ask[R any](e endpoint, dial dialFunc, uuid, facade, method, params string) (result R, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	socket, err := e.connect(ctx, dial, uuid)
	if err != nil {
		return result, err
	}
	defer func() { _ = socket.CloseNow() }()
	login := fmt.Sprintf(`{"auth-tag":"user-%s","credentials":%q,"client-version":%q}`, e.User, e.Password, e.Version)
	answer, err := send(ctx, socket, request{Facade: "Admin", Version: 3, Method: "Login", Params: []byte(login)})
	var session struct {
		Facades []struct {
			Name     string
			Versions []int
		}
	}
	_ = json.Unmarshal(answer.Response, &session) // a refused login has no facades
	for _, offered := range session.Facades {
		if offered.Name == facade {
			answer, err = send(ctx, socket, request{Facade: facade, Version: slices.Max(offered.Versions), Method: method, Params: []byte(params)})
		}
	}
	if err != nil || answer.Error != "" {
		return result, errors.Join(err, errors.New(answer.Error))
	}
	return result, json.Unmarshal(answer.Response, &result)
}

// listed returns the UUID of every model, by its name.
func (e endpoint) listed(t testing.TB, dial dialFunc) map[string]string {
	t.Helper()
	list, err := ask[struct {
		Models []struct{ Model struct{ Name, UUID string } } `json:"user-models"`
	}](e, dial, "", "Controller", "AllModels", "{}")
	check.Must(t, err)
	uuids := map[string]string{}
	for _, entry := range list.Models {
		uuids[entry.Model.Name] = entry.Model.UUID
	}
	return uuids
}

type state struct{ Status, Info string }

type status struct {
	Model struct {
		State state `json:"model-status"`
	}
	Machines map[string]struct {
		InstanceID string `json:"instance-id"`
	}
	Applications map[string]struct {
		Units map[string]struct {
			Agent    state `json:"agent-status"`
			Workload state `json:"workload-status"`
		}
	}
	Offers map[string]struct {
		Connected int `json:"total-connected-count"`
	}
	Volumes []struct {
		Status state
	}
}

func (e endpoint) status(dial dialFunc, m *model, withStorage bool) (status, error) {
	return ask[status](e, dial, m.uuid, "Client", "FullStatus", fmt.Sprintf(`{"patterns":[],"include-storage":%t}`, withStorage))
}

func (w *world) isListed(m *model) bool { return w.controller.listed(w.t, w.dial)[m.name] == m.uuid }

func (w *world) status(m *model) status {
	w.t.Helper()
	found, err := w.controller.status(w.dial, m, false)
	check.Must(w.t, err)
	return found
}

func (w *world) instance(m *model, machine string) cloud.Ref {
	w.t.Helper()
	return cloud.Ref{Kind: cloud.Instance, ID: w.status(m).Machines[machine].InstanceID}
}

// resourcesOf returns what has the model's tag, or its UUID in the name.
func resourcesOf(s stage, m *model) []cloud.Resource {
	return slices.DeleteFunc(s.Resources(), func(r cloud.Resource) bool {
		return r.Tags["juju-model-uuid"] != m.uuid && !strings.Contains(r.Name, m.uuid)
	})
}

func (w *world) find(ref cloud.Ref) (cloud.Resource, bool) {
	all := w.Resources()
	if i := slices.IndexFunc(all, func(r cloud.Resource) bool { return r.Ref() == ref }); i >= 0 {
		return all[i], true
	}
	return cloud.Resource{}, false
}

func (w *world) wantCloudClear(m *model) {
	w.t.Helper()
	for _, r := range resourcesOf(w.stage, m) {
		w.t.Errorf("%s (%s) of %s is still there, and %s", r.Ref(), r.Name, m.name, r.Status)
	}
}

func (w *world) wantGone(m *model) {
	w.t.Helper()
	if w.isListed(m) {
		w.t.Errorf("Juju still has %s", m.name)
	}
	w.wantCloudClear(m)
}

// watch returns a check that a model is as it is now, in the cloud and in Juju.
func (w *world) watch(m *model) (wantUnchanged func()) {
	w.t.Helper()
	look := func() []string {
		s := w.status(m)
		facts := []string{fmt.Sprint(s.Model.State.Status, s.Machines, s.Offers)}
		for _, r := range resourcesOf(w.stage, m) {
			facts = append(facts, r.Ref().String()+" "+r.Status)
		}
		slices.Sort(facts)
		return facts
	}
	before := look()
	if len(before) == 1 {
		w.t.Fatalf("%s has nothing in the cloud to watch", m.name)
	}
	return func() {
		w.t.Helper()
		if diff := cmp.Diff(before, look()); diff != "" {
			w.t.Errorf("%s has changed (-before +after):\n%s", m.name, diff)
		}
	}
}
