package simulation

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// jujuHands is the controller's access to every region. It notes what Juju
// does there, which the cloud's own log of requests does not show.
type jujuHands struct{ w *world }

func (h jujuHands) Resources() []cloud.Resource {
	var all []cloud.Resource
	for _, name := range h.w.cloudOptions.Regions {
		all = append(all, h.w.cloud.Region(name).Resources()...)
	}
	return all
}

func (h jujuHands) Add(r cloud.Resource) string {
	w := h.w
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.Kind == cloud.Profile {
		return r.Name // every model has its own from the start
	}
	m := w.models[slices.IndexFunc(w.models, func(m *model) bool { return r.Tags[modelTag] == m.uuid || strings.Contains(r.Name, m.uuid) })]
	w.cover("juju", "launch")
	// The end of a launch frees what a pending machine kept.
	if len(w.hindsight.plans) > 0 && r.Kind == cloud.Instance {
		w.replanAfter("launch", w.jujuOptions.RecordDelay)
	}
	return m.own("launched by Juju", r).ID
}

func (h jujuHands) Remove(ref cloud.Ref) { h.touch(ref, sim.Deleted).Remove(ref) }

func (h jujuHands) Update(ref cloud.Ref, edit func(*cloud.Resource)) {
	h.touch(ref, sim.Retagged).Update(ref, edit)
}

func (h jujuHands) touch(ref cloud.Ref, effect sim.Effect) *sim.Region {
	w := h.w
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cover("juju", "teardown")
	w.checkClaimsAgainstJuju(w.byRef[ref], effect)
	w.touchedByJuju = append(w.touchedByJuju, sim.Change{Ref: ref, Effect: effect})
	return w.byRef[ref].region
}
