//go:build juju

package jujusuite

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// destroyPatience ends the wait for a destroy that a hook holds up for ever.
const destroyPatience = 30 * time.Second

// contender tears a model down, and reports whether it finished.
type contender struct {
	name     string
	tearDown func(*realStage, *model) bool
}

func destroyModel(flags ...string) func(*realStage, *model) bool {
	return func(s *realStage, m *model) bool {
		ctx, cancel := context.WithTimeout(s.t.Context(), destroyPatience)
		defer cancel()
		args := append([]string{"destroy-model", m.uuid, "--no-prompt", "--destroy-storage"}, flags...)
		return s.juju(ctx, s.stores[admin], args, io.Discard, io.Discard) == nil
	}
}

var contenders = []contender{
	{"reaper", func(s *realStage, m *model) bool {
		code, _, _ := s.reaper(s.stores[admin], []string{"kill", m.name, "--yes", "--wait"})
		return code == 0
	}},
	{"floor", floor},
	{"plain", destroyModel()},
	{"forced", destroyModel("--force", "--no-wait")},
}

// BenchmarkTeardown gives each contender a fresh model in each round: a machine
// with a unit, a volume and two groups. The order turns from round to round.
func BenchmarkTeardown(b *testing.B) {
	s := openLab(b).stage(b)
	for round := 0; b.Loop(); round++ {
		order := slices.Concat(contenders[round%len(contenders):], contenders[:round%len(contenders)])
		var models []*model
		for _, kind := range []struct{ name, hang string }{{"healthy", ""}, {"hanging", "stop"}} {
			for _, c := range order {
				models = append(models, &model{name: fmt.Sprintf("%s-%s-%d", kind.name, c.name, round), owner: admin, guests: true,
					apps: []app{{name: "db", storage: "data", hang: kind.hang}}})
			}
		}
		for _, m := range models {
			s.create(m)
		}
		for _, m := range models {
			eventually(b, m.name+" has settled", func() bool { return s.settled(m) })
		}
		for i, m := range models {
			hooks, start := len(s.hooks(m)), time.Now()
			finished := order[i%len(order)].tearDown(s, m)
			fmt.Printf("%-18s %5.1f s, finished %t, %d hooks, %d resources left\n", m.name,
				time.Since(start).Seconds(), finished, len(s.hooks(m))-hooks, len(resourcesOf(s, m)))
			s.discard(m)
		}
	}
}

// floor is the least that a teardown with no hook can do: it deletes the servers, waits, forces the destroy, and waits.
func floor(s *realStage, m *model) bool {
	for _, r := range resourcesOf(s, m) {
		if r.Kind == cloud.Instance {
			s.Remove(r.Ref())
		}
	}
	return destroyModel("--force", "--no-wait")(s, m)
}
