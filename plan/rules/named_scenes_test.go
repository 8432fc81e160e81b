package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/plan/rules"
)

// namedScenes holds, by name, the answer after one more edit: allowed, or the name of the rule that keeps.
type namedScenes map[string]struct {
	want string
	when edit
}

// The answers to a question that is made with whether.
const isSo, isNotSo = allowed, ""

var nothingElse = all()

func askInEach(t *testing.T, q question, scene edit, cases namedScenes) {
	t.Helper()
	for name, c := range cases {
		v := q.ask(decide(all(scene, c.when)))
		got := v.Rule
		if v.Allowed {
			got = allowed
		}
		if got != c.want {
			t.Errorf("%s: got %q (%s: %s), want %q", name, got, v.Reason, v.Detail, c.want)
		}
	}
}

func ofTheShop(holds func(*rules.Decision, *rules.Model) bool) question {
	return whether(func(d *rules.Decision) bool { return holds(d, d.Model(shopUUID)) })
}
