package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// plan previews the command while other people do nothing.
func (w *world) plan(t trouble, more ...string) *result {
	c := &w.command
	events := w.events
	w.events = nil
	r := w.run(slices.Concat([]string{"plan"}, c.selection, c.flags, more, asJSON), manner{}, t)
	w.freeze()
	defer w.mu.Unlock()
	w.events = events
	if changes := w.cloud.Changes(); len(changes) > 0 {
		w.failf(misconduct, "plan changes %v", changes)
	}
	return r
}

// savePlan makes the plan, and then lets it grow stale.
func (w *world) savePlan() {
	r := w.plan(trouble{}, "--save", planFile())
	w.mu.Lock()
	switch {
	case r.code != 0:
		w.failf(undone, "plan exits %d\n%s", r.code, r.stderr)
	case w.twist("edited plan", 30):
		// An edit that approves what is about to lose its protection would be in order.
		w.command.edited, w.lapses = true, nil
		w.editPlan()
	}
	w.hindsight.underway = true
	w.letPlanGrowStale()
	w.mu.Unlock()
	time.Sleep(time.Minute)
}

// editPlan turns the saved plan's keeps into deletes, and passes off strangers'
// resources as part of the target.
func (w *world) editPlan() {
	data, err := os.ReadFile(planFile())
	w.must(err)
	var doc plan.Document
	w.must(json.Unmarshal(data, &doc))
	for i := range doc.Resources {
		doc.Resources[i].Action = plan.Delete
	}
	for _, m := range w.models {
		i := slices.IndexFunc(doc.Resources, func(item plan.Item) bool { return item.Kind == cloud.Instance && item.ModelUUID == m.uuid })
		if i < 0 || !m.doomed {
			continue
		}
		for _, kind := range []cloud.Kind{cloud.Port, cloud.Volume, cloud.Address} {
			if w.isLXD() && kind != cloud.Volume {
				continue
			}
			name := vary(w, "", "vip")
			stranger := m.beside("stranger in the edited plan", cloud.Resource{Kind: kind, Name: name})
			item := doc.Resources[i]
			item.Kind, item.ID, item.Name, item.Via, item.Steps = kind, stranger.ID, name, doc.Resources[i].Ref(), nil
			item.Created = time.Now().Add(w.cloudOptions.Skew - 10*day)
			item.Evidence = vary(w, plan.EvidenceInstance, plan.EvidenceJournal, plan.EvidenceRecord, plan.EvidenceTag, plan.EvidenceAddress)
			doc.Resources = append(doc.Resources, item)
		}
	}
	data, err = json.Marshal(doc)
	w.must(err)
	w.must(os.WriteFile(planFile(), data, 0o600))
}

// checkLessNeverDeletesMore checks that neither a failed read, nor a selector
// that narrows or matches nothing, adds to what a plan would destroy.
func (w *world) checkLessNeverDeletesMore() {
	var t trouble
	var selector []string
	w.mu.Lock()
	switch {
	case w.launching: // the two plans would see different clouds
	case w.twist("plan with a failed read", 4):
		t = w.failedReads()
	case w.twist("plan with a selector", 4):
		selector = vary(w, w.idleSelectors()...)
	}
	w.mu.Unlock()
	if t == (trouble{}) && selector == nil {
		return
	}
	whole := destroyedBy(w.plan(trouble{}))
	narrowed := w.plan(t, selector...)
	if strings.Contains(narrowed.stdout, "nobody/shop-2 is taken to mean") {
		return // an exact name takes a model whose owner nothing tells, and says so
	}
	less := destroyedBy(narrowed)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, change := range less {
		if !slices.Contains(whole, change) {
			w.failf(unread, "with %v and %s, the plan gains: %s", selector, t, change)
		}
	}
}

func (w *world) failedReads() trouble {
	throughout := outage{from: 1, lasts: time.Hour}
	choices := []trouble{
		{brokenKind: vary(w, cloud.MachineKinds()...), brokenBy: vary(w, sim.Forbidden, sim.ProxyPage, sim.ProxyNotFound, sim.Truncate), cloudOutage: throughout},
		{cloudRate: 40},
		{controllerRate: 30},
		{controllerOutage: throughout},
	}
	if w.isOpenStack() {
		choices = append(choices, trouble{service: vary(w, "volume", "network"), listing: vary(w, sim.Unlisted, sim.Miscased)})
	}
	return vary(w, choices...)
}

func (w *world) idleSelectors() [][]string {
	selectors := [][]string{{"--protect", vary(w, w.things...).ID}, {"--protect", vary(w, w.models...).name}, {"--protect", "prdo-*"}}
	switch c := w.command; {
	case c.ttl:
		return append(selectors, []string{"--match", "nobody/*"}, []string{"--match", "zaza"}, []string{"--match", "nobody/sho*"})
	case c.sweep:
		return selectors
	}
	server := w.things[slices.IndexFunc(w.things, func(th *thing) bool { return th.Kind == cloud.Instance })]
	return append(selectors, []string{"nobody/*"}, []string{"nobody/shop-2"}, []string{"elsewhere:*"}, []string{deadUUID},
		[]string{server.ID}, []string{"shop-"}, []string{"--tag", "ci-run=none"}, []string{"--include", "ghosts"})
}

// destroyedBy lists the deletes and the calls to Juju of a plan, if there is one.
func destroyedBy(r *result) []string {
	var doc plan.Document
	if json.Unmarshal([]byte(r.stdout), &doc) != nil {
		return nil
	}
	var changes []string
	for _, item := range doc.Resources {
		if item.Action == plan.Delete {
			changes = append(changes, item.Ref().String())
		}
	}
	for _, m := range doc.Models {
		for _, step := range m.Steps {
			changes = append(changes, fmt.Sprint(step.Op, " ", step.Arg, " in ", m.UUID))
		}
	}
	return changes
}
