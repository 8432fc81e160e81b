package simulation

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

// askWhy asks of one thing in the scene, or of its model, while other people do nothing.
func (w *world) askWhy() {
	w.mu.Lock()
	asks := !w.launching && !w.command.sloppy && w.extra("why", 6)
	th := w.things[w.hash("why of")%uint64(len(w.things))]
	events := w.events
	if asks {
		w.events = nil
	}
	w.mu.Unlock()
	if !asks {
		return
	}
	word := th.ID
	if th.near != nil && w.hash("why of a model")%3 == 0 {
		word = th.near.uuid
	}
	w.checkWhy(word, w.command.flags, func(args ...string) *result { return w.run(args, manner{}, trouble{}) })
	w.freeze()
	defer w.mu.Unlock()
	w.events = events
}

// askWhy does the same in an estate.
func (e *estate) askWhy() {
	r := e.residents[e.hash("why of")%uint64(len(e.residents))]
	word := r.uuid
	if len(r.parts) > 0 && e.hash("why of a model")%2 == 0 {
		word = r.parts[e.hash("why of a part")%uint64(len(r.parts))].ID
	}
	var flags []string
	for _, s := range e.seats {
		if e.asked(s) {
			flags = append(flags, "-c", s.name)
		}
	}
	e.checkWhy(word, flags, func(args ...string) *result { return e.reaper(trouble{}, args...) })
}

// checkWhy holds the answer to the plans of a sweep and of a kill, which are made apart from it.
func (w *world) checkWhy(word string, flags []string, run func(args ...string) *result) {
	changes := len(w.cloud.Changes())
	var answer struct{ Subjects []plan.Explanation }
	w.must(json.Unmarshal([]byte(run(slices.Concat([]string{"why", word}, flags, asJSON)...).stdout), &answer))
	if len(w.cloud.Changes()) > changes {
		w.failf(misconduct, "why changes the cloud")
	}
	preview := func(args ...string) (doc plan.Document) {
		w.must(json.Unmarshal([]byte(run(slices.Concat([]string{"plan"}, args, asJSON)...).stdout), &doc))
		return doc
	}
	sweep := preview(flags...)
	planned := slices.ContainsFunc(sweep.Models, func(m plan.Model) bool { return m.UUID == word }) ||
		slices.ContainsFunc(sweep.Resources, func(item plan.Item) bool { return item.ID == word })
	if planned && len(answer.Subjects) == 0 {
		w.failf(untrue, "why knows nothing of %s, which the plan has", word)
	}
	for _, subject := range answer.Subjects {
		w.compareFate("sweep", subject, subject.Sweep, sweep)
		if subject.Model != nil {
			w.compareFate("kill", subject, subject.Kill, preview(append(killsFlags(flags), subject.Model.UUID)...))
		}
	}
}

// killsFlags drops what only a sweep takes.
func killsFlags(flags []string) (kept []string) {
	for i := 0; i < len(flags); i++ {
		switch flags[i] {
		case "--ttl", "--match", "--dead-controller":
			i++
		case "--include":
			i++
			for word := range strings.SplitSeq(flags[i], ",") {
				if !slices.Contains([]string{"unrecorded", "ghosts", "stuck"}, word) {
					kept = append(kept, "--include", word)
				}
			}
		default:
			kept = append(kept, flags[i])
		}
	}
	return kept
}

func (w *world) compareFate(command string, subject plan.Explanation, fate *plan.Fate, doc plan.Document) {
	if fate == nil {
		w.failf(untrue, "why does not say what a %s would do with %+v", command, subject)
		return
	}
	// What a plan does not show, it keeps. A refusal hides the rule's own reason, which why gives.
	action, reason, deletes := plan.Keep, plan.ReasonRefused, 0
	for _, m := range doc.Models {
		if subject.Resource == nil && m.UUID == subject.Model.UUID {
			action, reason = m.Action, m.Reason
		}
	}
	for _, item := range doc.Resources {
		if subject.Resource == nil && item.ModelUUID == subject.Model.UUID && item.Action == plan.Delete {
			deletes++
		}
		if r := subject.Resource; r != nil && item.Key() == r.Key(r.Ref) {
			action, reason = item.Action, item.Reason
		}
	}
	w.cover("why", command+" would "+string(action))
	sameReason := reason == fate.Reason || reason == plan.ReasonRefused
	if action != fate.Action || !sameReason || deletes != fate.Deletes || fate.Rule == "" {
		w.failf(untrue, "the plan of a %s has %s (%s) and %d deletes, and why says %+v of %+v", command, action, reason, deletes, fate, subject)
	}
}
