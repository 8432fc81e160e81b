//go:build juju

package jujusuite

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// realStage sets scenes with the juju command, as an operator would.
type realStage struct {
	t testing.TB
	*lab
	*cloudtest.Lab
	home     string
	cloudEnv map[string]string
	// leavesNothing means that the scene ends the controller, so nothing is cleaned up.
	leavesNothing bool
}

func (s *realStage) command(ctx context.Context, store, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = s.home
	command.Env = []string{"HOME=" + s.home, "JUJU_DATA=" + store, "PATH=" + filepath.Dir(s.wrapper) + ":/usr/sbin:/usr/bin:/sbin:/bin", "AWS_EC2_METADATA_DISABLED=true"}
	for name, value := range s.cloudEnv {
		command.Env = append(command.Env, name+"="+value)
	}
	// The wrapper's children must end with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	return command
}

func (s *realStage) juju(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error {
	command := s.command(ctx, store, s.wrapper, args...)
	command.Stdout, command.Stderr = stdout, stderr
	return command.Run()
}

func (s *realStage) reaper(store string, args []string) (int, string, string) {
	var stdout, stderr bytes.Buffer
	command := s.command(s.t.Context(), store, s.binary, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		s.t.Fatal(err)
	}
	s.t.Logf("reaper %s: exit %d after %.0f s", strings.Join(args[:min(len(args), 6)], " "), command.ProcessState.ExitCode(), time.Since(start).Seconds())
	return command.ProcessState.ExitCode(), stdout.String(), stderr.String()
}

func (s *realStage) emptyHome() string {
	s.home = s.t.TempDir()
	return s.home
}

func (s *realStage) leaveOnly(store string) {
	write(s.t, store, "credentials.yaml", check.Read(s.t, s.stores[admin], "credentials.yaml"))
	s.cloudEnv = map[string]string{"LXD_DIR": s.emptyHome()}
}

func (s *realStage) webhook(handler http.Handler) string {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s *realStage) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, addr)
}

func (s *realStage) mustWith(store, input string, args ...string) string {
	s.t.Helper()
	command := s.command(context.Background(), store, s.wrapper, args...)
	command.Stdin = strings.NewReader(input + "\n")
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("juju %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (s *realStage) must(user string, args ...string) string {
	s.t.Helper()
	return s.mustWith(s.stores[user], "", args...)
}

// in runs a command on a model, as its owner.
func (s *realStage) in(m *model, name string, args ...string) string {
	s.t.Helper()
	return s.must(m.owner, append([]string{name, "--model", m.uuid}, args...)...)
}

func (s *realStage) login(user string, storePassword bool) string {
	store := s.t.TempDir()
	for _, name := range []string{"controllers.yaml", "clouds.yaml"} {
		write(s.t, store, name, check.Read(s.t, s.stores[admin], name))
	}
	if storePassword {
		write(s.t, store, "accounts.yaml", fmt.Sprintf("controllers: {%s: {user: %s, password: %q}}\n", s.controller.Name, user, s.controller.Password))
		return store
	}
	s.mustWith(store, s.controller.Password, "login", "--user", user, "--controller", s.controller.Name, "--no-prompt")
	_ = os.Remove(filepath.Join(store, "models.yaml")) // a login may choose a current model
	return store
}

// deploy keeps the bystander from run to run, and replaces any other model that an earlier run left.
func (s *realStage) deploy(m *model) {
	s.t.Helper()
	m.uuid = s.controller.listed(s.t, s.dial)[m.name]
	if m.name != "bystander" && m.uuid != "" {
		s.discard(m)
		m.uuid = ""
	}
	if m.uuid == "" {
		s.create(m)
	}
	eventually(s.t, m.name+" has settled", func() bool { return s.settled(m) })
}

// create gives each model a credential of its own, which can be made invalid.
func (s *realStage) create(m *model) {
	s.t.Helper()
	store, credential := s.login(m.owner, true), "c"+strings.ToLower(rand.Text()[:8])
	write(s.t, store, "credentials.yaml", strings.Replace(check.Read(s.t, s.stores[admin], "credentials.yaml"), "member:", credential+":", 1))
	args := []string{"add-model", m.name, "openstack-lab", "--no-switch", "--credential", credential, "--config", "automatically-retry-hooks=false"}
	var tags []string
	if !m.guests {
		tags = append(tags, "lab-guest=none")
	}
	if m.ttl != "" {
		tags = append(tags, "reaper-ttl="+m.ttl)
	}
	if len(tags) > 0 {
		args = append(args, "--config", "resource-tags="+strings.Join(tags, " "))
	}
	if !m.groups && !m.guests {
		args = append(args, "--config", "firewall-mode=none", "--config", "network="+s.openNetwork)
	}
	s.mustWith(store, "", args...)
	m.uuid = s.controller.listed(s.t, s.dial)[m.name]
	if m.name != "bystander" && !s.leavesNothing {
		s.t.Cleanup(func() { s.discard(m) })
	}
	machines := 0
	for _, a := range m.apps {
		args := []string{s.charm, a.name, "--config", "fail=" + a.fail, "--config", "hang=" + a.hang}
		if a.machine < machines {
			args = append(args, "--to", strconv.Itoa(a.machine))
		}
		if machines = max(machines, a.machine+1); a.storage != "" {
			args = append(args, "--storage", a.storage+"=cinder,1G")
		}
		s.in(m, "deploy", args...)
		eventually(s.t, "the unit has a machine", func() bool {
			found, _ := s.controller.status(s.dial, m, false) // a failure shows no machine
			return len(found.Machines) == machines
		})
	}
}

func (s *realStage) settled(m *model) bool {
	found, err := s.controller.status(s.dial, m, true)
	if err != nil {
		return false
	}
	for _, a := range m.apps {
		unit := found.Applications[a.name].Units[a.name+"/0"]
		instance := found.Machines[strconv.Itoa(a.machine)].InstanceID
		switch {
		case instance == "" || instance == "pending":
			return false
		case a.storage != "" && (len(found.Volumes) == 0 || found.Volumes[0].Status.Status != "attached"):
			return false
		case !m.guests:
		case a.fail == "start" || a.hang == "start":
			if !slices.Contains(s.hooks(m), a.name+"/0 start") {
				return false
			}
		case unit.Workload.Status != "active" || unit.Agent.Status != "idle":
			return false
		}
	}
	return true
}

func (s *realStage) destroy(m *model, how string) {
	s.t.Helper()
	_, err := ask[struct{}](s.controller, s.dial, "", "ModelManager", "DestroyModels",
		fmt.Sprintf(`{"models":[{"model-tag":"model-%s","destroy-storage":true%s}]}`, m.uuid, how))
	check.Must(s.t, err)
}

// atOnce are the options of a destroy that waits for nothing.
const atOnce = `,"force":true,"max-wait":0,"timeout":0`

func (s *realStage) drop(m *model) {
	s.t.Helper()
	s.destroy(m, atOnce)
	eventually(s.t, "Juju drops "+m.name, func() bool { return s.controller.listed(s.t, s.dial)[m.name] != m.uuid })
}

// discard removes whatever a scene left of a model, without reaper.
func (s *realStage) discard(m *model) {
	if s.controller.listed(s.t, s.dial)[m.name] == m.uuid {
		for _, set := range []string{"all", "remove-object", "destroy-model"} {
			_ = s.juju(context.Background(), s.stores[m.owner], []string{"enable-command", "--model", m.uuid, set}, io.Discard, io.Discard) // most are not disabled
		}
		s.drop(m)
	}
	for _, r := range resourcesOf(s, m) {
		s.Remove(r.Ref())
	}
}

func (s *realStage) grant(m *model, user, level string) {
	s.must(m.owner, "grant", user, level, m.qualified())
}

func (s *realStage) relate(provider, consumer *model) {
	name := provider.apps[0].name
	s.must(provider.owner, "offer", provider.qualified()+"."+name+":server")
	s.in(consumer, "integrate", consumer.apps[0].name+":client", provider.qualified()+"."+name)
	eventually(s.t, "the offer is in use", func() bool {
		found, _ := s.controller.status(s.dial, provider, false) // a failure shows no offer
		return found.Offers[name].Connected == 1
	})
}

func (s *realStage) setBlock(m *model, set string, blocked bool) {
	s.in(m, map[bool]string{true: "disable-command", false: "enable-command"}[blocked], set)
}

func (s *realStage) detach(m *model) {
	s.in(m, "detach-storage", "--force", "data/0")
	eventually(s.t, "no unit has the storage", func() bool { return !strings.Contains(s.in(m, "storage"), m.apps[0].name+"/0") })
}

func (s *realStage) stall(m *model) {
	s.destroy(m, "")
	eventually(s.t, "the destroy stalls", func() bool {
		found, _ := s.controller.status(s.dial, m, false) // a failure shows no state
		return found.Model.State.Status == "destroying"
	})
	time.Sleep(10 * time.Second) // Juju's clean-ups go as far as they can
}

func (s *realStage) suspend(m *model) {
	_, err := ask[struct{}](s.controller, s.dial, m.uuid, "CredentialManager", "InvalidateModelCredential", `{"reason":"it was revoked"}`)
	check.Must(s.t, err)
	eventually(s.t, "the model is suspended", func() bool {
		found, _ := s.controller.status(s.dial, m, false) // a failure shows no state
		return found.Model.State.Status == "suspended"
	})
}

func (s *realStage) forget(m *model) {
	found, err := s.controller.status(s.dial, m, false)
	check.Must(s.t, err)
	for machine := range maps.Values(found.Machines) {
		server := cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}
		s.SetLock(server, true)
		defer s.SetLock(server, false)
	}
	s.drop(m)
	time.Sleep(10 * time.Second) // its workers stop a little later
}

// hooks leaves out update-status, which runs by the clock.
func (s *realStage) hooks(m *model) (lines []string) {
	logs, err := filepath.Glob(filepath.Join(s.vars["LAB_GUEST_LOGS"], "juju-"+m.uuid[30:]+"-"+m.name+"-*", "hooks.log"))
	check.Must(s.t, err)
	for _, log := range logs {
		for line := range strings.Lines(check.Read(s.t, log)) {
			if _, hook, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasSuffix(hook, "update-status") {
				lines = append(lines, hook)
			}
		}
	}
	return lines
}
