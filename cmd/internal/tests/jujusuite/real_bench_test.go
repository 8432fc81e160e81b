//go:build juju

package jujusuite

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// patience ends the wait for a teardown that never finishes.
const patience = 90 * time.Second

// contender tears a model down, and reports whether it finished. It is given the model's resources, which only the floor uses.
type contender struct {
	name     string
	tearDown func(*realStage, *model, []cloud.Resource) bool
}

var contenders = []contender{{"reaper", killAndWait}, {"floor", floor}, {"forced", forceDestroy}}

func killAndWait(s *realStage, m *model, _ []cloud.Resource) bool {
	code, _, _ := s.reaper(s.stores[admin], []string{"kill", m.name, "--yes", "--wait"})
	return code == 0
}

func forceDestroy(s *realStage, m *model, _ []cloud.Resource) bool {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	args := []string{"destroy-model", m.uuid, "--no-prompt", "--destroy-storage", "--force", "--no-wait"}
	return s.juju(ctx, s.stores[admin], args, io.Discard, io.Discard) == nil
}

// floor is the least that a teardown with no hook can do: it deletes the servers, waits, forces the destroy, and waits.
func floor(s *realStage, m *model, resources []cloud.Resource) bool {
	var servers sync.WaitGroup
	for _, r := range resources {
		if r.Kind == cloud.Instance {
			servers.Go(func() { s.Remove(r.Ref()) })
		}
	}
	servers.Wait()
	return forceDestroy(s, m, nil)
}

// BenchmarkTeardown gives each contender a fresh model in each round. The order turns from round to round.
func BenchmarkTeardown(b *testing.B) {
	l := openLab(b)
	b.Run("one", func(b *testing.B) {
		race(b, l.stage(b), "one", model{guests: true, apps: []app{{name: "db", storage: "data"}}}, 1)
	})
	b.Run("wedged", func(b *testing.B) {
		apps := []app{{name: "db", storage: "data", hang: "stop"}, {name: "bad", fail: "start"}}
		race(b, l.stage(b), "wedged", model{guests: true, apps: apps}, 1)
	})
	// Two cores cannot run the agents of so many machines.
	b.Run("twelve", func(b *testing.B) {
		race(b, l.stage(b), "twelve", model{groups: true, apps: []app{{name: "db", storage: "data"}}}, 12)
	})
}

func race(b *testing.B, s *realStage, kind string, like model, machines int) {
	seconds := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		first := round % len(contenders)
		order := slices.Concat(contenders[first:], contenders[:first])
		models := make([]*model, len(order))
		for i, c := range order {
			m := like
			m.name, m.owner = fmt.Sprintf("%s-%s-%d", kind, c.name, round), admin
			models[i] = &m
			s.create(&m)
			if machines > 1 {
				s.in(&m, "add-unit", "db", "--num-units", strconv.Itoa(machines-1))
			}
		}
		for _, m := range models {
			eventually(b, m.name+" has settled", func() bool { return s.settled(m) && attachedVolumes(s, m) == machines })
		}
		fmt.Println("round", round, "begins")
		for i, c := range order {
			seconds[c.name] = append(seconds[c.name], c.time(s, models[i]).Seconds())
			s.discard(models[i])
		}
		fmt.Println("round", round, "ends")
	}
	b.ReportMetric(0, "ns/op") // it would count the deploying
	for name, times := range seconds {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], name+"-s")
	}
}

func attachedVolumes(s *realStage, m *model) (attached int) {
	found, _ := s.controller.status(s.dial, m, true) // a failure shows no volume
	for _, volume := range found.Volumes {
		if volume.Status.Status == "attached" {
			attached++
		}
	}
	return attached
}

// time runs until the contender has returned and the cloud is clean.
func (c contender) time(s *realStage, m *model) time.Duration {
	resources, hooks := resourcesOf(s, m), len(s.hooks(m))
	time.Sleep(2 * time.Second) // for the labs to come to rest
	start := time.Now()
	finished := c.tearDown(s, m, resources)
	took := time.Since(start)
	left := len(resourcesOf(s, m))
	for left > 0 && took < patience {
		time.Sleep(time.Second)
		took = time.Since(start)
		left = len(resourcesOf(s, m))
	}
	hooks = len(s.hooks(m)) - hooks
	fmt.Printf("%-18s %5.1f s, finished %t, %d hooks, %d of %d resources left\n", m.name, took.Seconds(), finished, hooks, left, len(resources))
	if c.name == "reaper" && (!finished || hooks+left > 0) {
		s.t.Errorf("reaper did not remove %s cleanly", m.name)
	}
	return took
}
