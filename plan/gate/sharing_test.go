package gate_test

import "testing"

func TestOnlyAReadOrANoCostsANewDecision(t *testing.T) {
	told := func(w *world) { w.gate.NoteTold(shopUUID) }
	for name, c := range map[string]struct {
		then  event
		asked request
		anew  bool
	}{
		"a model has begun":          {accepted("server"), deleteOf("data"), false},
		"Juju was told":              {told, deleteOf("data"), false},
		"and the answer would be no": {told, destroy, true},
		"a controller has begun":     {accepted("brain"), deleteOf("data"), true},
		"a read":                     {reread("group"), deleteOf("data"), true},
	} {
		w := run(killed, withController, approve)
		if c.asked == destroy {
			w = run(killed, approve) // nobody tells a controller that goes itself
		}
		before := w.gate.Decision(w.Now)
		c.then(w)
		v := w.check(c.asked)
		if anew := w.gate.Decision(w.Now) != before; anew != c.anew {
			t.Errorf("%s: the answer is %s, and decided anew is %t", name, answer(v), anew)
		}
	}
}
