package bench

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

// contender is one way to tear a model down.
type contender struct {
	name string
	run  func(testing.TB, arena)
	// idle is a fixed wait that is not counted.
	idle time.Duration
	// takesAll means that it spares no bystander.
	takesAll bool
}

func reaperContender(b *testing.B) contender {
	path := binary(b)
	return contender{name: "reaper", idle: settle, run: func(t testing.TB, a arena) { execute(t, exec.Command(path, a.model.kill()...)) }}
}

func BenchmarkOpenStackLab(b *testing.B) {
	race(b, func(t testing.TB) cloudtest.Stage { return cloudtest.OpenStackLab(t) }, reaperContender(b),
		contender{name: "floor", run: openStackFloor},
		contender{name: "project-cleanup", takesAll: true, run: projectCleanup})
}

// projectCleanup is repeated until the model has gone, since it may return with servers still going, and their volumes left.
func projectCleanup(t testing.TB, a arena) {
	const mostRuns = 5
	isModels := func(r cloud.Resource) bool { return strings.HasPrefix(r.Name, "juju-") }
	for range mostRuns {
		cleanup := exec.Command("openstack", "project", "cleanup", "--auth-project")
		cleanup.Stdin = strings.NewReader("y\n")
		execute(t, cleanup)
		if !slices.ContainsFunc(a.Resources(), isModels) {
			return
		}
	}
}

func BenchmarkMoto(b *testing.B) {
	race(b, cloudtest.MotoLab, reaperContender(b),
		contender{name: "paced-floor", run: ec2Floor(ec2Buckets)}, contender{name: "unpaced-floor", run: ec2Floor(nil)})
}

// race gives each contender a fresh project in each round. The labs drift, so
// the order turns from round to round, and only runs of one round are compared.
func race(b *testing.B, newStage func(testing.TB) cloudtest.Stage, contenders ...contender) {
	seconds, calls, ratios := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		for i := range contenders {
			c := contenders[(round+i)%len(contenders)]
			took, made := c.race(b, newArena(b, newStage(b)))
			seconds[c.name], calls[c.name] = append(seconds[c.name], took.Seconds()), append(calls[c.name], float64(made))
		}
		for _, c := range contenders {
			ratios[c.name] = append(ratios[c.name], seconds["reaper"][round]/seconds[c.name][round])
		}
	}
	b.ReportMetric(0, "ns/op") // it would count the seeding
	for _, c := range contenders {
		b.Logf("%-15s seconds %.1f  calls %.0f  reaper's ratio to it %.2f", c.name, seconds[c.name], calls[c.name], ratios[c.name])
		b.ReportMetric(median(seconds[c.name]), c.name+"-s")
		b.ReportMetric(median(calls[c.name]), c.name+"-calls")
	}
}

func (c contender) race(b *testing.B, a arena) (took time.Duration, calls int) {
	load, _ := os.ReadFile("/proc/loadavg")
	b.Logf("%s begins, at load %.4s", c.name, load)
	began := time.Now()
	c.run(b, a)
	took = time.Since(began) - c.idle
	b.Logf("%s ends: %.1f s, %d calls%s", c.name, took.Seconds(), a.count(), a.profile())
	if c.takesAll {
		// Neutron makes a default group again for whoever lists groups.
		a.bystanders = nil
		for _, r := range a.Resources() {
			if r.Name == "default" || r.Name == "bystander" || r.Manager != "" {
				a.bystanders = append(a.bystanders, r.Ref().String())
			}
		}
		slices.Sort(a.bystanders)
	}
	a.wantOnly(b, a.bystanders)
	return took, a.count()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
