package openstack_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

var passingFaults = map[string]sim.Fault{
	"429": sim.Throttle, "500": sim.ServerError, "503": sim.Unavailable, "reset": sim.ResetBefore, "hang": sim.Hang,
	"proxy 200": sim.ProxyPage, "proxy 404": sim.ProxyNotFound, "truncated": sim.Truncate,
}

// failOnce spoils the first call of each action that matches.
func (s *scene) failOnce(fault sim.Fault, matches func(sim.Call) bool) {
	var seen sync.Map
	s.Intercept(func(call sim.Call) sim.Fault {
		if matches(call) {
			if _, again := seen.LoadOrStore(call.Action, true); !again {
				return fault
			}
		}
		return sim.NoFault
	})
}

func (s *scene) failAlways(fault sim.Fault) { s.Intercept(func(sim.Call) sim.Fault { return fault }) }

func anyCall(sim.Call) bool { return true }

func (s *scene) addOneOfEach() []cloud.Ref {
	server, volume, port := add(s, cloud.Instance, ""), add(s, cloud.Volume, ""), add(s, cloud.Port, "")
	return []cloud.Ref{
		add(s, cloud.Snapshot, "", linkTo(volume, cloud.Pins)), add(s, cloud.Trunk, "", linkTo(port, cloud.ParentPort)),
		add(s, cloud.Address, ""), add(s, cloud.SecurityGroup, ""), server, volume, port,
	}
}

func (s *scene) wantFullInventory(t *testing.T) {
	t.Helper()
	if inv := s.p.Inventory(t.Context()); len(inv.Unread) > 0 || len(inv.Resources) != len(s.Resources()) {
		t.Errorf("listed %d of %d; unread: %v", len(inv.Resources), len(s.Resources()), inv.Unread)
	}
}

// wantNothingBelieved checks that no answer is taken for empty, gone or accepted.
func (s *scene) wantNothingBelieved(t *testing.T, refs []cloud.Ref, changesToo bool) {
	t.Helper()
	unread := s.p.Inventory(t.Context()).Unread
	for _, ref := range refs {
		wantClass(t, unread[ref.Kind], cloud.Transient)
		for _, ids := range [][]string{{ref.ID}, {ref.ID, "a", "b"}} {
			_, err := s.p.Observe(t.Context(), ref.Kind, ids)
			wantClass(t, err, cloud.Transient)
		}
		if changesToo {
			wantClass(t, remove(t, s.p, ref), cloud.Transient)
		}
	}
}

func TestFaults(t *testing.T) {
	for name, fault := range passingFaults {
		onSim(t, name+" passes", sim.Options{PageSize: 2}, func(t *testing.T, s *scene) {
			refs := s.addOneOfEach()
			s.failOnce(fault, anyCall)
			s.p = connect(t, openstack.Options{Transport: s})
			s.wantFullInventory(t)
			for _, ref := range refs {
				// It is the caller who repeats a change.
				if must(t, cloud.Retry(t.Context(), 2, func() error { return remove(t, s.p, ref) })); s.exists(ref) {
					t.Errorf("%s is left", ref)
				}
			}
		})
		onSim(t, name+" lasts", sim.Options{}, func(t *testing.T, s *scene) {
			refs := s.addOneOfEach()
			s.failAlways(fault)
			start := time.Now()
			if calls := s.callsOf(func() { s.p.Inventory(t.Context()) }); len(calls) != 4*len(refs) || time.Since(start) > 3*time.Minute {
				t.Errorf("gave up after %d calls and %s", len(calls), time.Since(start))
			}
			s.wantNothingBelieved(t, refs, fault != sim.Truncate)
		})
	}
}

func TestRepliesThatAreNotTheServices(t *testing.T) {
	for _, reply := range []struct {
		status int
		body   string
	}{
		{200, ""}, {200, "{}"}, {200, "[]"}, {203, "{}"}, {202, "<html>Sign in</html>"}, {204, "<html></html>"},
		{404, ""}, {404, `{"message":"no Route matched"}`},
		{200, `{"servers":null,"server":null,"volumes":null,"volume":{},"ports":[{}]}`},
		{200, `{"server":{"id":"other","status":"DELETED"},"volume":{"id":"other","status":"deleted"}}`},
	} {
		onSim(t, fmt.Sprint(reply), sim.Options{}, func(t *testing.T, s *scene) {
			refs := s.addOneOfEach()
			s.tamper = func(*http.Request) *http.Response { return answer(reply.status, reply.body) }
			s.wantNothingBelieved(t, refs, true)
		})
	}
}

func TestOnlyTheResourcesOwn404MeansGone(t *testing.T) {
	for name, test := range map[string]struct {
		kind cloud.Kind
		body string
	}{
		"Cinder has no such path":  {cloud.Volume, `{"itemNotFound":{"message":"The resource could not be found."}}`},
		"Neutron has no such path": {cloud.Port, `{"NeutronError":{"type":"HTTPNotFound"}}`},
		"a subnet vanished":        {cloud.Port, `{"NeutronError":{"type":"SubnetNotFound"}}`},
	} {
		onSim(t, name, sim.Options{}, func(t *testing.T, s *scene) {
			ref := add(s, test.kind, "")
			s.tamper = func(*http.Request) *http.Response { return answer(http.StatusNotFound, test.body) }
			_, observed := s.p.Observe(t.Context(), ref.Kind, []string{ref.ID})
			for _, err := range []error{observed, remove(t, s.p, ref)} {
				if err == nil || cloud.ClassOf(err) == cloud.NotFound {
					t.Errorf("read as gone: %v", err)
				}
			}
		})
	}
}

func TestRetries(t *testing.T) {
	onSim(t, "Retry-After is kept", sim.Options{RetryAfter: 17 * time.Second}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Port, "")
		s.failOnce(sim.Throttle, anyCall)
		calls := s.callsOf(func() {
			_, err := s.p.Observe(t.Context(), ref.Kind, []string{ref.ID})
			must(t, err)
		})
		if pause := calls[1].Time.Sub(calls[0].Time); pause != 17*time.Second {
			t.Errorf("paused %s", pause)
		}
	})
	onSim(t, "a refusal is not repeated", sim.Options{}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Port, "")
		s.failAlways(sim.Forbidden)
		if calls := s.callsOf(func() { wantClass(t, remove(t, s.p, ref), cloud.Forbidden) }); len(calls) != 1 {
			t.Errorf("%d calls", len(calls))
		}
	})
}

func TestTokenExpiry(t *testing.T) {
	isSignIn := func(call sim.Call) bool { return call.Action == "POST tokens" }
	onSim(t, "one renewal serves all", sim.Options{Latency: time.Second}, func(t *testing.T, s *scene) {
		time.Sleep(2 * time.Hour)
		calls := s.callsOf(func() { s.wantFullInventory(t) })
		if renewals := slices.DeleteFunc(calls, func(c sim.Call) bool { return !isSignIn(c) }); len(renewals) != 1 {
			t.Errorf("%d renewals", len(renewals))
		}
	})
	onSim(t, "Keystone's 404 is not the server's", sim.Options{}, func(t *testing.T, s *scene) {
		server := add(s, cloud.Instance, "")
		time.Sleep(2 * time.Hour)
		s.tamper = func(req *http.Request) *http.Response {
			if req.Method == http.MethodPost {
				return answer(http.StatusNotFound, `{"itemNotFound":{"message":"no such user"}}`)
			}
			return nil
		}
		_, err := s.p.Observe(t.Context(), cloud.Instance, []string{server.ID})
		wantClass(t, err, cloud.Unauthenticated)
	})
	onSim(t, "the project must not change", sim.Options{}, func(t *testing.T, s *scene) {
		time.Sleep(2 * time.Hour)
		s.rewrite("/tokens", func(body string) string { return strings.ReplaceAll(body, s.Account(), "namesake") })
		wantError(t, s.p.Inventory(t.Context()).Unread[cloud.Instance], "another project")
	})
}

func TestPaging(t *testing.T) {
	onLaterPage := func(call sim.Call) bool { return strings.Contains(call.Query, "marker=") }
	for name, fault := range map[string]sim.Fault{"loop": sim.PagingLoop, "vanished marker": sim.VanishedMarker} {
		onSim(t, name, sim.Options{PageSize: 2}, func(t *testing.T, s *scene) {
			refs := slices.Concat(s.addOneOfEach(), s.addOneOfEach(), s.addOneOfEach())
			s.failOnce(fault, onLaterPage)
			s.wantFullInventory(t)
			s.failAlways(fault)
			unread := s.p.Inventory(t.Context()).Unread
			for _, ref := range refs {
				wantClass(t, unread[ref.Kind], cloud.Transient)
			}
		})
	}
	onSim(t, "endless markers", sim.Options{}, func(t *testing.T, s *scene) {
		s.tamper = func(req *http.Request) *http.Response {
			return answer(http.StatusOK, `{"ports":[],"ports_links":[{"rel":"next","href":"?marker=x`+req.URL.Query().Get("marker")+`"}]}`)
		}
		wantError(t, s.p.Inventory(t.Context()).Unread[cloud.Port], "loop")
	})
	onSim(t, "links to another host", sim.Options{PageSize: 2}, func(t *testing.T, s *scene) {
		addMany(s, cloud.Instance, 5)
		s.failOnce(sim.ForeignNextLink, func(call sim.Call) bool { return call.Kind == cloud.Instance || call.Kind == cloud.Port })
		s.wantFullInventory(t)
		if slices.ContainsFunc(s.Calls(), func(call sim.Call) bool { return call.Stray }) {
			t.Error("a request followed the link")
		}
	})
}

func TestRedirects(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		host   string
	}{"to another host": {http.StatusTemporaryRedirect, "127.0.0.1:2"}, "to another method": {http.StatusFound, "127.0.0.1:1"}} {
		onSim(t, name, sim.Options{}, func(t *testing.T, s *scene) {
			ref := add(s, cloud.Port, "")
			s.tamper = func(req *http.Request) *http.Response {
				if req.URL.Path == "/moved" {
					t.Errorf("followed to %s", req.URL)
					return answer(http.StatusNoContent, "")
				}
				resp := answer(test.status, "")
				resp.Header.Set("Location", "http://"+test.host+"/moved")
				return resp
			}
			_, err := openstack.Connect(t.Context(), openstack.Options{Transport: s})
			wantError(t, err, "redirect")
			wantError(t, remove(t, s.p, ref), "redirect")
		})
	}
}

func TestOlderNova(t *testing.T) {
	onSim(t, "its latest microversion is used", sim.Options{}, func(t *testing.T, s *scene) {
		locked := cloud.Ref{Kind: cloud.Instance, ID: s.Add(cloud.Resource{Kind: cloud.Instance, Lock: cloud.Locked})}
		for latest, want := range map[string]cloud.Lock{"2.60": cloud.Locked, "2.3": cloud.LockUnread} {
			s.tamper = func(req *http.Request) *http.Response {
				switch {
				case strings.HasSuffix(req.URL.Path, "/v2.1/"):
					return answer(http.StatusOK, `{"version":{"version":"`+latest+`"}}`)
				case strings.Contains(req.URL.Path, "/servers") && req.Header.Get("X-OpenStack-Nova-API-Version") != latest:
					return answer(http.StatusNotAcceptable, "")
				}
				return nil
			}
			p := connect(t, openstack.Options{Transport: s})
			if got := inventory(t, p)[locked].Lock; got != want {
				t.Errorf("at %s the lock is %d, want %d", latest, got, want)
			}
			if _, err := p.ReadLocks(t.Context(), []string{locked.ID}, true); (err != nil) != (want == cloud.LockUnread) {
				t.Errorf("at %s ReadLocks gave %v", latest, err)
			}
		}
	})
}
