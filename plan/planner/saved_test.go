package planner

import (
	"os"
	"testing"

	"github.com/juju-reaper/reaper/plan"
)

func FuzzDecode(f *testing.F) {
	fixture, err := os.ReadFile("../testdata/kill-v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Add([]byte(`{"format":1,"purpose":"kill","scopes":[{}],"models":[{"name":"a","action":"delete"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		saved, err := plan.Decode(data)
		if err != nil {
			return
		}
		// Whatever a file says, it cannot put into a plan what the cloud does not hold.
		doc := Build(plan.Input{Purpose: saved.Purpose, Earlier: saved, Shrink: true, Policy: plan.Policy{}.Following(saved)})
		if doc.HasWork() {
			t.Errorf("an empty cloud has work: %+v", doc)
		}
	})
}
