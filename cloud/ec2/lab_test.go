package ec2_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
)

// TestLabCallBudget makes the calls of a teardown of 100 machines beside 20.
func TestLabCallBudget(t *testing.T) {
	stage := cloudtest.MotoLab(t)
	cloudtest.Isolate(t, stage.Env())
	addMachines(stage, "other", 20)
	bystanders := stage.Resources()
	addMachines(stage, "target", 100)

	var requests strings.Builder
	p := connectTo(t, ec2.Options{Log: slog.New(slog.NewTextHandler(&requests, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	inventory := p.Inventory(t.Context())
	for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup} {
		targets := slices.DeleteFunc(ofKind(inventory, kind), func(r cloud.Resource) bool { return !strings.HasPrefix(r.Name, "target") })
		if kind == cloud.Instance {
			if _, err := p.ReadLocks(t.Context(), idsOf(targets), false); err != nil { // as a kill without --unlock does
				t.Fatal(err)
			}
		}
		for batch := range slices.Chunk(deletions(targets), p.BatchSize(kind)) {
			p.Delete(t.Context(), batch)
		}
		if left, err := p.Observe(t.Context(), kind, idsOf(targets)); err != nil || len(left) > 0 {
			t.Fatalf("%d of kind %s are left: %v", len(left), kind, err)
		}
	}
	p.Inventory(t.Context())
	p.Inventory(t.Context())

	if diff := cmp.Diff(bystanders, stage.Resources()); diff != "" {
		t.Errorf("(-bystanders +left):\n%s", diff)
	}
	calls := strings.Count(requests.String(), "\n")
	if t.Logf("%d calls", calls); calls > 340 {
		t.Error("that is over the budget of 340")
	}
}

func addMachines(stage cloudtest.Stage, model string, count int) {
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() {
			add := func(kind cloud.Kind, links []cloud.Link) cloud.Resource {
				r := cloud.Resource{Kind: kind, Name: fmt.Sprint(model, "-", i), Tags: map[string]string{"model": model}, Links: links}
				r.ID = stage.Add(r)
				return r
			}
			instance := add(cloud.Instance, links(cloud.MemberOf, add(cloud.SecurityGroup, nil)))
			add(cloud.Volume, links(cloud.AttachedTo, instance))
		})
	}
	all.Wait()
}
