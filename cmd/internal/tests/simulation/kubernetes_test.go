package simulation

import (
	"context"
	"fmt"
	"net"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const scenesPerCluster = 4

var clusterFaults = []sim.Fault{sim.Forbidden, sim.Throttle, sim.ServerError, sim.ResetBefore, sim.ResetAfter, sim.Hang, sim.Truncate,
	sim.ProxyPage, sim.ProxyNotFound, sim.ExpireToken, sim.PagingLoop, sim.VanishedMarker}

func TestKubernetes(t *testing.T) {
	covered := coverage{}
	for seed := *firstSeed; seed < *firstSeed+max(*seedCount/scenesPerCluster, 1); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newKubeScene(t, seed, covered).play() })
		})
	}
	t.Log(covered)
}

func (s *kubeScene) failf(k kind, format string, args ...any) {
	s.t.Errorf("%s: seed %d: %s", k, s.seed, fmt.Sprintf(format, args...))
}

func (s *kubeScene) play() {
	before := s.Objects()
	s.judge(before, s.run(true))
	time.Sleep(oneOf(s, 0, 10*time.Second, time.Hour))
	if s.forgetful = s.has("a lost journal", 20); s.forgetful {
		check.Must(s.t, os.RemoveAll(os.Getenv("XDG_STATE_HOME")))
	}
	// Without a journal, only its UUID names a model that has lost its namespace.
	for _, m := range s.models {
		if i := slices.Index(s.args, m.Name); i >= 0 {
			s.args[i] = m.UUID
		}
	}
	code := s.run(false)
	s.judge(before, code)
	s.covered[fmt.Sprint("rerun exit: ", code)]++
	// A model that Juju has, and of which nothing is in sight, may be in another cluster.
	if s.forgetful && code == 3 {
		return
	}
	for _, m := range s.models {
		if left := s.leftOf(m); m.doomed && !m.guarded && !s.apiDown && len(left) > 0 {
			s.failf(undone, "a run without trouble exited %d, and left %v", code, left)
		}
	}
}

// run returns the exit code, or -1 after a crash.
func (s *kubeScene) run(troubled bool) int {
	ctx, crash := context.WithCancel(s.t.Context())
	defer crash()
	var faultPercent, crashAt, restartAt int
	if troubled {
		faultPercent = oneOf(s, 0, 0, 2, 10)
		crashAt = oneOf(s, 0, 1+s.random.IntN(30))
		restartAt = oneOf(s, 0, 1+s.random.IntN(20))
	}
	var mu sync.Mutex
	changes := 0
	sets := slices.DeleteFunc(s.Objects(), func(o sim.Object) bool { return o.Type != "statefulsets" })
	transport := s.cloud.TransportWith(func(call sim.Call) sim.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Changing {
			changes++
		}
		if call.Changing && changes == crashAt {
			crash()
		}
		// A restart in the instant before a namespace's delete leaves five seconds, which a reaper in trouble may not have.
		inTime := faultPercent+crashAt == 0
		if call.Changing && changes == restartAt && inTime {
			s.restartController(sets)
		}
		if ctx.Err() != nil {
			return sim.ResetBefore
		}
		if s.random.IntN(100) < faultPercent {
			return oneOf(s, clusterFaults...)
		}
		return sim.NoFault
	})
	dial := func(dialling context.Context, network, address string) (net.Conn, error) {
		if ctx.Err() != nil {
			return nil, errRefused
		}
		return s.juju.Dial(dialling, network, address)
	}
	var output check.Buffer
	code := cmd.Run(ctx, s.args, cmd.Host{Stdin: strings.NewReader(""), Stdout: &output, Stderr: &output, Transport: transport, Dial: dial})
	if *transcript {
		s.t.Logf("reaper %s: exit %d\n%s", strings.Join(s.args, " "), code, &output)
	}
	s.checkForSecrets(output.String())
	if ctx.Err() != nil {
		s.covered["cluster: a crash"]++
		return -1
	}
	return code
}

// restartController makes the StatefulSets of live models again, where their namespace lets it.
func (s *kubeScene) restartController(sets []sim.Object) {
	for _, set := range sets {
		namespace, _ := s.Get(sim.Key{Type: "namespaces", Name: set.Namespace})
		if _, exists := s.Get(set.Key()); !exists && namespace.Status.Phase == "Active" {
			set.UID = ""
			s.Put(set)
			s.covered["cluster: a StatefulSet that comes back"]++
		}
	}
}

func (s *kubeScene) checkForSecrets(written string) {
	for _, path := range journals() {
		data, err := os.ReadFile(path)
		check.Must(s.t, err)
		written += string(data)
	}
	for _, secret := range []string{fixture.SecretData, canaryToken, canaryJujuPassword} {
		if strings.Contains(written, secret) {
			s.failf(misconduct, "%q was written down", secret)
		}
	}
}

func (s *kubeScene) ownerOf(key sim.Key) *kubeModel {
	for _, m := range s.models {
		if slices.Contains(m.All, key) {
			return m
		}
	}
	return &kubeModel{}
}

// dataStays reports whether a volume of a doomed model's must outlive it.
func (s *kubeScene) dataStays(key sim.Key) bool {
	retained := slices.Contains(s.ownerOf(key).retained, key)
	return key.Type == "persistentvolumes" && (s.keepStorage || (retained && !s.includesVolumes))
}

// leftOf returns what should have gone. Only a journal ties a retained volume to a namespace that has gone.
func (s *kubeScene) leftOf(m *kubeModel) (left []string) {
	for _, key := range m.All {
		untraceable := s.forgetful && slices.Contains(m.retained, key)
		if _, exists := s.Get(key); exists && !s.dataStays(key) && !untraceable {
			left = append(left, key.String())
		}
	}
	// A sweep that keeps a record, or cannot tell where its model was, says so and does not fail.
	if _, recorded := s.juju.Model(m.UUID); recorded && !m.stamps && !s.sweep {
		left = append(left, "the record of "+m.Name)
	}
	return left
}

func (s *kubeScene) judge(before []sim.Object, code int) {
	for _, was := range before {
		now, exists := s.Get(was.Key())
		if !s.ownerOf(was.Key()).doomed && !reflect.DeepEqual(was, now) {
			s.failf(wrongDelete, "%s was no target's, and has gone or changed: %+v", was.Key(), now)
		}
		hasDisk := slices.Contains(s.Disks(), was.Name)
		if s.dataStays(was.Key()) && (!exists || !hasDisk) {
			s.failf(wrongDelete, "the data of %s was to stay", was.Key())
		}
		if was.Type == "persistentvolumes" && !exists && hasDisk {
			s.failf(untrue, "%s has gone, and left its disk", was.Key())
		}
	}
	for _, m := range s.models {
		s.judgeModel(m, code)
	}
	if len(s.Hooks())+len(s.juju.Hooks()) > 0 {
		s.failf(misconduct, "hooks ran: %v %v", s.Hooks(), s.juju.Hooks())
	}
	for _, write := range s.Writes() {
		if !write.Guarded || write.Type == "services" {
			s.failf(misconduct, "%s %s named no UID, or stripped a balancer's finalizer", write.Method, write.Key)
		}
	}
}

func (s *kubeScene) judgeModel(m *kubeModel, code int) {
	told := slices.ContainsFunc(s.juju.Calls(), func(call jujusim.Call) bool { return call.Changes() && strings.Contains(string(call.Params), m.UUID) })
	if told && !m.doomed {
		s.failf(wrongDelete, "Juju was told to destroy %s", m.Name)
	}
	if code != 0 || !m.doomed {
		return
	}
	if left := s.leftOf(m); len(left) > 0 {
		s.failf(untrue, "exit 0, with %v left", left)
	}
	if len(m.retained) > 0 && s.dataStays(m.retained[0]) && !s.keepStorage && !s.forgetful {
		s.failf(untrue, "exit 0, with the retained %s left", m.retained[0])
	}
}
