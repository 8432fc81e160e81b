package jujusuite

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// recordedVersions are the folders of testdata.
var recordedVersions = []string{"3.6.26", "4.0.13"}

func TestOnTheSimulator(t *testing.T) {
	for _, version := range recordedVersions {
		for _, s := range append(slices.Clone(scenes), scene{name: "controller"}) {
			for _, route := range routes {
				t.Run(version+"/"+s.name+"-"+route, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						stage := newSimulated(t, version)
						w := newWorld(t, stage, s.name+"-"+route, route == "cli")
						if w.recording = compare; s.play == nil {
							killController(w)
						} else {
							addBystanders(stage).beside(w, s.play)
						}
					})
				})
			}
		}
	}
}

const (
	simulatedPassword    = "simulated-password"
	closedPort, chatPath = "http://127.0.0.1:1", "/chat"
)

type simulated struct {
	t *testing.T
	*sim.Cloud
	controller *jujusim.Controller
	is4        bool
	novaDelay  atomic.Int64
	chat       http.Handler
}

func newSimulated(t *testing.T, version string) *simulated {
	s := &simulated{t: t, is4: version[0] == '4'}
	s.Cloud = sim.New(sim.Options{DeleteTime: func(r cloud.Resource) time.Duration {
		if r.Kind == cloud.Instance {
			return time.Second + time.Duration(s.novaDelay.Load())
		}
		return time.Second
	}})
	cloudtest.Isolate(t, s.Env(closedPort))
	t.Setenv("JUJU_DATA", "") // restores what witness sets
	s.controller = jujusim.New(jujusim.Options{
		Name: simulatedName, UUID: fixture.UUID(simulatedName), Version: version, CloudName: "openstack-lab", Cloud: s.Cloud,
		Password: simulatedPassword, Others: []string{alice, bob}, TeardownDelay: 20 * time.Second,
	})
	t.Cleanup(s.controller.Close)
	own := &model{name: "controller", owner: admin, guests: true, apps: []app{{name: "controller"}}}
	s.deploy(own)
	server := cloud.Ref{Kind: cloud.Instance, ID: s.record(own).Machines[0].InstanceID}
	s.Update(server, func(r *cloud.Resource) { r.Tags["juju-is-controller"] = "true" })
	s.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing && slices.Contains(call.IDs, server.ID) {
			_ = s.controller.SetDown(true) // going down cannot fail
		}
		return sim.NoFault
	})
	return s
}

func (s *simulated) record(m *model) jujusim.Model {
	found, _ := s.controller.Model(m.uuid)
	return found
}

// deploy leaves the launches to the controller, and adds the volumes itself.
func (s *simulated) deploy(m *model) {
	record := plan.RecordedModel{UUID: fixture.UUID(m.name), Name: m.name, Owner: m.owner, IsController: m.name == "controller"}
	for _, a := range m.apps {
		if a.machine == len(record.Machines) {
			record.Machines = append(record.Machines, plan.Machine{ID: strconv.Itoa(a.machine), Type: plan.PendingMachine, Since: time.Now()})
		}
		record.Machines[a.machine].Units = append(record.Machines[a.machine].Units, a.name+"/0")
	}
	m.uuid = s.controller.AddModel(record)
	synctest.Wait()
	s.controller.Update(m.uuid, func(known *jujusim.Model) {
		for _, a := range m.apps {
			if !m.guests {
				known.Machines[a.machine].Agent = "pending"
			}
			if m.ttl != "" {
				s.Update(cloud.Ref{Kind: cloud.Instance, ID: known.Machines[a.machine].InstanceID}, func(r *cloud.Resource) { r.Tags["reaper-ttl"] = m.ttl })
			}
			if a.storage != "" {
				known.Volumes = append(known.Volumes, plan.RecordedVolume{ID: "0", ProviderID: s.Add(cloud.Resource{
					Kind: cloud.Volume, Name: fmt.Sprintf("juju-%s-%s-volume-0", m.uuid[30:], m.name),
					Tags:  map[string]string{"juju-model-uuid": m.uuid, "juju-controller-uuid": s.controller.UUID()},
					Links: []cloud.Link{{Type: cloud.AttachedTo, To: cloud.Ref{Kind: cloud.Instance, ID: known.Machines[a.machine].InstanceID}}},
				})})
			}
		}
	})
}

func (s *simulated) grant(m *model, user, level string) {
	s.controller.Update(m.uuid, func(known *jujusim.Model) { known.Grants = map[string]string{user: level} })
}

func (s *simulated) relate(provider, consumer *model) {
	name := provider.apps[0].name
	s.controller.Update(provider.uuid, func(known *jujusim.Model) {
		known.Offers = []plan.Offer{{Name: name, Connections: []plan.Connection{{ConsumerUUID: consumer.uuid, Endpoint: "server", User: admin, Status: "joining"}}}}
	})
	s.controller.Update(consumer.uuid, func(known *jujusim.Model) { known.Consumed = []string{name} })
}

func (s *simulated) setBlock(m *model, set string, blocked bool) {
	s.controller.Update(m.uuid, func(known *jujusim.Model) {
		if known.Blocks = nil; blocked {
			known.Blocks = []string{set}
		}
	})
}

func (s *simulated) detach(m *model) {
	s.controller.Update(m.uuid, func(known *jujusim.Model) { known.Detached = true })
}

func (s *simulated) stall(m *model) {
	s.controller.Update(m.uuid, func(known *jujusim.Model) {
		known.Life, known.Since, known.HalfDetached = "dying", time.Now(), m.apps[0].storage == "files"
		// A unit that never had an agent goes at once, and its machine then waits for one.
		if known.Machines[0].Dying = true; !m.guests {
			known.Machines[0].Units = nil
		} else {
			known.Machines[0].Agent = "stopped"
		}
	})
}

func (s *simulated) suspend(m *model) {
	s.controller.Update(m.uuid, func(known *jujusim.Model) { known.Suspended = true })
}

func (s *simulated) forget(m *model) { s.controller.RemoveModel(m.uuid) }

func (s *simulated) hooks(m *model) (lines []string) {
	for _, hook := range s.controller.Hooks() {
		if hook.Model == m.uuid {
			lines = append(lines, hook.Unit)
		}
	}
	return lines
}

func (s *simulated) delayDeletes(d time.Duration) { s.novaDelay.Store(int64(d)) }

func (s *simulated) login(user string, storePassword bool) string {
	store := s.t.TempDir()
	check.Must(s.t, s.controller.WriteStore(store))
	account := "controllers:\n  lab:\n    user: " + user + "\n"
	if storePassword {
		account += "    password: " + simulatedPassword + "\n"
	}
	if user == admin {
		account += "    last-known-access: superuser\n"
	}
	write(s.t, store, "accounts.yaml", account)
	return store
}

func (s *simulated) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	return s.controller.Dial(ctx, network, addr)
}

func (s *simulated) juju(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error {
	return s.controller.Command(ctx, store, args, stdout, stderr)
}

func (s *simulated) emptyHome() string {
	cloudtest.Isolate(s.t, s.Env(closedPort))
	return os.Getenv("HOME")
}

func (s *simulated) leaveOnly(store string) {
	expand := func(text string) string {
		return os.Expand(text, func(name string) string { return s.Env(closedPort)[name] })
	}
	write(s.t, store, "clouds.yaml", expand("clouds: {openstack-lab: {type: openstack, endpoint: '$OS_AUTH_URL'}}"))
	write(s.t, store, "credentials.yaml", expand("credentials: {openstack-lab: {member: {auth-type: userpass, username: $OS_USERNAME, password: $OS_PASSWORD, "+
		"tenant-name: $OS_PROJECT_NAME, user-domain-name: $OS_USER_DOMAIN_NAME, project-domain-name: $OS_PROJECT_DOMAIN_NAME}}}"))
	cloudtest.Isolate(s.t, nil)
}

func (s *simulated) webhook(handler http.Handler) string {
	s.chat = handler
	return closedPort + chatPath
}

// RoundTrip puts the webhook on the cloud's wire.
func (s *simulated) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path != chatPath {
		return s.Transport().RoundTrip(r)
	}
	answer := httptest.NewRecorder()
	s.chat.ServeHTTP(answer, r)
	return answer.Result(), nil
}

func (s *simulated) reaper(store string, args []string) (int, string, string) {
	s.t.Setenv("JUJU_DATA", store)
	var stdout, stderr check.Buffer
	code := cmd.Run(s.t.Context(), args, cmd.Host{
		Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Transport: s, Dial: s.dial, Juju: s.juju,
	})
	return code, stdout.String(), stderr.String()
}
