package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

const (
	module = "github.com/juju-reaper/reaper/"
	// counted are the packages that get Go's coverage counters.
	counted = module + "cmd/...," + module + "reaper/...," + module + "plan/...," +
		module + "cloud/lxd," + module + "cloud/openstack," + module + "cloud/ec2," + module + "cloud/kubernetes"
)

// blockRuns returns how often each block of reaper's own code has run.
func blockRuns(t *testing.T, profile string) map[string]int {
	runs := map[string]int{}
	for line := range strings.Lines(check.Read(t, profile)) {
		if fields := strings.Fields(line); !strings.Contains(line, "/jujusim/") {
			runs[fields[0]], _ = strconv.Atoi(fields[len(fields)-1]) // the first line has no count
		}
	}
	return runs
}

// wantLinear compares two such counts. With four times the work, a loop in a loop
// runs sixteen times as often, and a sort about five times. A block that runs under least times is let be.
func wantLinear(t *testing.T, few, many, least int, before, after map[string]int) {
	t.Helper()
	const mostGrowth = 9
	busy := 0
	for block, runs := range after {
		if runs < least {
			continue
		}
		busy++
		if runs > mostGrowth*max(before[block], few) {
			t.Errorf("%s runs %d times for %d, and %d times for %d", strings.TrimPrefix(block, module), before[block], few, runs, many)
		}
	}
	if busy == 0 {
		t.Error("nothing was counted")
	}
}

// TestCrowdsAreLinear counts the operations of each scene of TestCrowd, at two sizes.
func TestCrowdsAreLinear(t *testing.T) {
	path := filepath.Join(t.TempDir(), "counting.test")
	execute(t, exec.Command("go", "test", "-c", "-covermode", "atomic", "-coverpkg", counted, "-o", path))
	for _, scene := range crowdScenes {
		for _, cloudName := range scene.clouds {
			name := scene.name + "-" + cloudName
			few, many := 40, 160
			if cloudName == "ec2" {
				few, many = 8, 32 // with more, its rate limits draw the run out, and each further poll is judged
			}
			t.Run(name, func(t *testing.T) {
				count := func(size int) map[string]int {
					profile := filepath.Join(t.TempDir(), "profile")
					execute(t, exec.Command(path, "-test.run", "^TestCrowd$/^"+name+"$", "-crowd", fmt.Sprint(size), "-test.coverprofile", profile))
					return blockRuns(t, profile)
				}
				// The order in which tasks end can make a block run a few times more for each, but not once for each pair.
				wantLinear(t, few, many, max(many*many/4, 1500), count(few), count(many))
			})
		}
	}
}

// BenchmarkCrowd meters the built binary in those scenes. The cloud and the controller are served from this process, over loopback.
func BenchmarkCrowd(b *testing.B) {
	path := binary(b)
	for _, scene := range crowdScenes {
		for _, cloudName := range scene.clouds {
			for _, size := range scene.sizes {
				b.Run(fmt.Sprint(scene.name, "-", cloudName, "/", size), func(b *testing.B) {
					var cpu, memory []float64
					for b.Loop() {
						c := newCrowd(b, cloudName)
						command := append(scene.fill(c, size), "--cloud", cloudName, "--yes", "--wait", "--timeout", "1h")
						c.serve(b)
						_, seconds, peak := metered(b, append([]string{path}, command...)...)
						c.wantOnlyBystanders(b)
						cpu, memory = append(cpu, seconds), append(memory, peak)
						b.ReportMetric(float64(c.wholeLists()), "lists")
					}
					b.ReportMetric(median(cpu), "cpu-s")
					b.ReportMetric(median(memory), "peak-MiB")
				})
			}
		}
	}
}

// BenchmarkSurvey meters the commands that change nothing, over a crowd of live models.
func BenchmarkSurvey(b *testing.B) {
	path := binary(b)
	for _, cloudName := range everyCloud {
		for _, size := range []int{300, 3000} {
			b.Run(fmt.Sprint(cloudName, "/", size), func(b *testing.B) {
				c := newCrowd(b, cloudName)
				c.addModels(size)
				c.serve(b)
				meter := func(name string, command ...string) {
					b.Run(name, func(b *testing.B) { meterSurvey(b, size, append(command, "--cloud", cloudName, "--format", "json")) })
				}
				meter("status", path, "status")
				meter("plan-kill", path, "plan", "model-*")
				meter("plan-ttl", path, "plan", "--ttl", "1d", "--match", "model-*", "--account", c.sim.Account(), "--max-instances", fmt.Sprint(size))
			})
		}
	}
}

func meterSurvey(b *testing.B, size int, command []string) {
	var cpu, memory []float64
	for b.Loop() {
		stdout, seconds, peak := metered(b, command...)
		var doc plan.Document
		check.Must(b, json.Unmarshal(stdout, &doc))
		if len(doc.Models) < size {
			b.Fatalf("it tells of %d models, want all %d", len(doc.Models), size)
		}
		cpu, memory = append(cpu, seconds), append(memory, peak)
	}
	b.ReportMetric(median(cpu), "cpu-s")
	b.ReportMetric(median(memory), "peak-MiB")
}

func (c *crowd) serve(b *testing.B) {
	_, err := c.controller.Listen()
	check.Must(b, err)
	if c.sim.Name() != "lxd" {
		server := httptest.NewServer(c.sim)
		b.Cleanup(server.Close)
		c.isolate(b, server.URL)
		return
	}
	dir := b.TempDir()
	listener, err := net.Listen("unix", filepath.Join(dir, "unix.socket"))
	check.Must(b, err)
	server := &http.Server{Handler: c.sim, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns when the server is closed
	b.Cleanup(func() { server.Close() })
	c.isolate(b, dir)
}
