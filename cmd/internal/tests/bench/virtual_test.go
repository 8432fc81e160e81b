package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	latency    = 100 * time.Millisecond
	volumeTime = 2 * time.Second
	// settle is the default of --settle, which no figure counts.
	settle = 2 * time.Second
	// quietTime comes before each command, so that the scene is not among Nova's recent changes.
	quietTime = time.Hour
	// closedPort is where a request would end if it left the in-memory transport.
	closedPort = "http://127.0.0.1:1"
)

// serverTime spreads the time that a server takes to go evenly from 5 to 40 s.
func serverTime(id string) time.Duration {
	return 5*time.Second + time.Duration(crc32.ChecksumIEEE([]byte(id))%35_001)*time.Millisecond
}

// simulation is a cloud with realistic delays, on virtual time.
type simulation struct {
	scene
	t    *testing.T
	sim  *sim.Cloud
	host cmd.Host
	// takes replaces the serverTime of some servers.
	takes map[string]time.Duration
}

func simulate(t *testing.T, options sim.Options, test func(*simulation)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, takes: map[string]time.Duration{}}
		options.Latency, options.RateLimits, options.DeleteTime = latency, true, s.deleteTime
		s.sim = sim.New(options)
		s.scene, s.host = scene{scenery: s.sim, cloud: options.Cloud}, cmd.Host{Transport: s.sim.Transport()}
		cloudtest.Isolate(t, s.sim.Env(closedPort))
		test(s)
	})
}

func onBothClouds(t *testing.T, test func(*testing.T, sim.Options)) {
	for _, name := range bothClouds {
		t.Run(name, func(t *testing.T) { test(t, sim.Options{Cloud: name}) })
	}
}

func (s *simulation) deleteTime(r cloud.Resource) time.Duration {
	if r.Kind != cloud.Instance {
		return volumeTime
	}
	return cmp.Or(s.takes[r.ID], serverTime(r.ID))
}

func writeStore(t testing.TB, controller *jujusim.Controller) {
	t.Helper()
	if err := controller.WriteStore(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")); err != nil {
		t.Fatal(err)
	}
}

// outcome is what one command cost.
type outcome struct {
	began time.Time
	// took leaves out --settle.
	took  time.Duration
	calls []sim.Call
}

// run holds a command to an exit code, and to never being throttled.
func (s *simulation) run(wantCode int, args ...string) outcome {
	s.t.Helper()
	time.Sleep(quietTime)
	var stdout bytes.Buffer
	host := s.host
	host.Stdin, host.Stdout, host.Stderr = strings.NewReader(""), &stdout, io.Discard
	began := time.Now()
	if code := cmd.Run(s.t.Context(), append(args, "--format", "json"), host); code != wantCode {
		s.t.Fatalf("reaper %s: exit %d\n%.4000s", args, code, &stdout)
	}
	o := outcome{began, time.Since(began) - settle, s.sim.Calls()}
	if throttled := o.count(func(call sim.Call) bool { return call.Throttled }); throttled > 0 {
		s.t.Errorf("%d calls were throttled", throttled)
	}
	return o
}

func (o outcome) count(matches func(sim.Call) bool) int {
	count := 0
	for _, call := range o.calls {
		if matches(call) {
			count++
		}
	}
	return count
}

func (o outcome) String() string {
	counts := map[string]int{}
	for _, call := range o.calls {
		counts[call.Action]++
	}
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[action], " ", action))
	}
	return fmt.Sprintf("%.1f s, %d calls (%s)", o.took.Seconds(), len(o.calls), strings.Join(parts, ", "))
}

func atMost[N int | float64](t testing.TB, what string, got, limit N) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: %v, want at most %v", what, got, limit)
	}
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
