package simulation

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// event is something that other people do just before a request of the first run.
type event struct {
	// It is due at the request with that number, or else at the change with that number.
	request, change int
	// happen is given what the request would change, if anything.
	happen func(subject *thing)
}

func (w *world) meanwhile(name string, happen func()) {
	w.events = append(w.events, event{request: 1 + w.random.IntN(40), happen: func(*thing) {
		w.cover("meanwhile", name)
		happen()
	}})
}

func (w *world) letEventsHappen(subject *thing) {
	if w.requests++; subject != nil {
		w.changes++
	}
	for _, e := range w.events {
		if e.request == w.requests || subject != nil && e.change == w.changes {
			e.happen(subject)
			w.replan("event")
		}
	}
}

// happen calls each function of a list, and empties it.
func happen(list *[]func()) {
	for _, f := range *list {
		f()
	}
	*list = nil
}

func (w *world) letPlanGrowStale() {
	if len(w.lapses)+len(w.afterPlan) > 0 {
		defer w.replan("event while the plan waits")
	}
	happen(&w.lapses)
	happen(&w.afterPlan)
}

// planLapses ends protections at the first change of a run that shows no plan
// beforehand, provided that it has seen them by then.
func (w *world) planLapses(t trouble) {
	c := w.command
	if !c.saved && !c.first.prompt && !c.twice && t.cloudRate == 0 && t.brokenKind == "" && t.listing == sim.Listed {
		w.events = append(w.events, event{change: 1, happen: func(*thing) { happen(&w.lapses) }})
	}
}

// addEvents has a deployment go on beside the command.
func (w *world) addEvents(neighbour *model) {
	if w.chance(40) {
		w.meanwhile("model grows", neighbour.grow)
	}
	if w.chance(40) {
		// It is in w.models from the start, and in no record until it is born.
		born := w.newModel("newborn", gone)
		born.age = 0
		w.meanwhile("model is born", func() {
			if w.juju != nil {
				born.standing = alive
				born.register()
			}
			born.grow()
		})
	}
}

func (m *model) grow() {
	if !m.listed() {
		m.deploy()
		return
	}
	machine := plan.Machine{ID: m.nextMachine(), Type: plan.PendingMachine, Agent: "pending"}
	m.record.Machines = append(m.record.Machines, machine)
	m.w.juju.Update(m.uuid, func(known *jujusim.Model) { known.Machines = append(known.Machines, machine) })
}

// removeMeanwhile has a third party delete what the command is deleting too.
func (w *world) removeMeanwhile(th *thing) {
	if th.wanted && !w.command.keepStorage {
		w.meanwhile("third party removes", func() { w.removeNow(th) })
	}
}

func (w *world) removeNow(th *thing) {
	th.removedByOthers = true
	for _, part := range th.sparedWith {
		part.removedByOthers = true
	}
	th.region.Remove(th.Ref)
}

// taker claims a resource as soon as the instance that had it is gone, before
// any reply can tell reaper so. Only a fresh read can then show the claim.
type taker struct {
	freed, instance *thing
	take            func()
}

func (w *world) takeWhenFreed(freed, instance *thing, how cloud.LinkType, neighbour *model) {
	user := w.byRef[cloud.Ref{Kind: cloud.Instance, ID: neighbour.record.Machines[0].InstanceID}]
	if user.region != freed.region || !w.chance(40) {
		return
	}
	w.takers = append(w.takers, taker{freed, instance, func() {
		freed.owner, freed.wanted = nil, false
		freed.region.Update(freed.Ref, func(r *cloud.Resource) { r.Links = link(how, user) })
	}})
}

func (w *world) letTakersAct() {
	w.takers = slices.DeleteFunc(w.takers, func(t taker) bool {
		if t.instance.exists() {
			return false
		}
		if t.freed.exists() && t.freed.claim == nil && t.instance.claim == nil {
			w.cover("meanwhile", "freed resource is taken")
			t.take()
			w.replan("freed resource is taken")
		}
		return true
	})
}
