package reaper

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/plan"
)

func TestAKillOverSeveralTargetsTakesTheStrictestPolicy(t *testing.T) {
	lax := Target{Policy: plan.Policy{Account: "project", MissingOK: true, Include: plan.Include{Addresses: true, Snapshots: true, NameMatches: true}}}
	strict := Target{Policy: plan.Policy{Protect: []string{"prod"}, KeepStorage: true}}
	for _, targets := range [][]Target{{lax, strict}, {strict, lax}} {
		if diff := cmp.Diff(strict.Policy, strictest(targets)); diff != "" {
			t.Error(diff)
		}
	}
}
