package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// jujuCalls finish Juju's side of each model that is deleted.
type jujuCalls struct {
	*verdicts
	notes
	destroy map[*model][]Step
	// withheld says why Juju may not be told to destroy a model.
	withheld map[*model]string
}

func planJuju(v *verdicts) *jujuCalls {
	j := &jujuCalls{verdicts: v, destroy: map[*model][]Step{}, withheld: map[*model]string{}}
	for _, m := range v.chosenModels {
		// A controller whose instances are all deleted takes its records along.
		falls := func(own *model) bool {
			return own.isController && v.modelGoes(own) && own.controllerUUID == m.controllerUUID && j.whyControllerLives(own) == ""
		}
		switch {
		case !m.listed || !v.modelGoes(m):
		case m.isController:
			j.withheld[m] = j.whyControllerLives(m)
		case !slices.ContainsFunc(v.models, falls):
			steps := j.destroySteps(m)
			if j.withheld[m] = j.whyWithhold(m, steps); j.withheld[m] == "" {
				j.destroy[m] = steps
			}
		}
	}
	return j
}

// whyControllerLives says why a controller, whose own model is m, goes on running.
func (j *jujuCalls) whyControllerLives(m *model) string {
	instances := filter(m.proven, (*node).isInstance)
	if kept := first(instances, j.stays); kept != nil {
		return kept.label() + " is kept"
	}
	if len(instances) == 0 && m.journal == nil && !slices.ContainsFunc(m.remembered, func(i *Item) bool { return i.Kind == cloud.Instance }) {
		return "a controller ends with its instances, and this one has none here"
	}
	return ""
}

// whyWithhold says why Juju must not be told to destroy m. Its teardown knows no protection.
func (j *jujuCalls) whyWithhold(m *model, steps []Step) string {
	if step := first(steps, func(step Step) bool { return !hasStep(j.earlierModels[m.uuid].Steps, step) }); !j.mayGrow && step.Op != "" {
		return strings.TrimSpace("the plan did not have the step " + string(step.Op) + " " + step.Arg)
	}
	if r := first(j.regions, func(r *region) bool { return r.unreadJujuKind() != "" && m.recordedIn(r) }); r != nil {
		return "Juju's teardown could delete " + string(r.unreadJujuKind()) + "s that could not be listed"
	}
	if record := m.record; !record.HasMachines || !record.HasStorage || len(record.Problems) > 0 {
		j.warn("the record of %s could not be read whole, so the plan may lack untagged resources of it", m.label())
		if n := first(j.nodes, func(n *node) bool { return j.mayBeRecorded(m, n) }); n != nil {
			return "its record could not be read whole, and may list " + n.label() + ", which is to be kept"
		}
	}
	for _, n := range j.keptInReach(m) {
		switch releasing := n.mark.Released || j.verdict(n).reason == ReasonKeepStorage; {
		case releasing && m.record.IgnoresRelease:
			return "this version of Juju may delete " + n.label() + " although it is released: " + wayPastRelease(m)
		case !releasing || !j.policy.KeepStorage || n.Kind != cloud.Volume:
			return "Juju's teardown would delete " + n.label() + ", which is kept"
		}
	}
	return ""
}

// wayPastRelease gives the command that lets a kill with --keep-storage end.
func wayPastRelease(m *model) string {
	name := m.jujuName()
	if attached := m.record.AttachedStorage; len(attached) > 0 {
		return "run " + cloud.Command(append([]string{"juju", "detach-storage", "-m", name, "--force"}, attached...)...) +
			", and repeat this command once juju storage shows no unit"
	}
	return "to end the model at that risk, run " + cloud.Command("juju", "destroy-model", name, "--force", "--no-wait", "--release-storage")
}

// keptInReach returns what stays, and Juju's teardown of m could delete. By then
// all that the plan deletes is gone, and only m's groups still tell anything.
func (j *jujuCalls) keptInReach(m *model) (found []*node) {
	teardown := rules.Teardown{Model: m.uuid, Name: m.name, Project: m.project(),
		Version: cmp.Or(m.controller, &Controller{}).Version, Recorded: map[cloud.Ref]bool{}}
	for _, ref := range m.recorded() {
		teardown.Recorded[ref] = true
	}
	for _, r := range j.regions {
		teardown.Cloud, teardown.Region = r.place.Cloud, r.place.Region
		telling := filter(r.nodes, func(n *node) bool { return j.stays(n) || (j.owner(n) == m && n.Kind == cloud.SecurityGroup) })
		reach := teardown.Reach(mapTo(telling, func(n *node) *cloud.Resource { return n.Resource }))
		found = append(found, filter(telling, func(n *node) bool { return j.stays(n) && reach[n.Ref()] })...)
	}
	return found
}

// mayBeRecorded reports whether n is released or protected, and an unread part of
// m's record may list it, as nothing ties it to another model.
func (j *jujuCalls) mayBeRecorded(m *model, n *node) bool {
	faulty := len(m.record.Problems) > 0
	unread := (n.Kind == cloud.Volume && (faulty || !m.record.HasStorage)) || (n.isInstance() && (faulty || !m.record.HasMachines))
	if !unread || j.goes(n) || !m.recordedIn(n.region) || cmp.Or(j.owner(n), m) != m || cmp.Or(j.shownWith[n.index], m) != m {
		return false
	}
	if n.mark.Released {
		return len(n.shortNames()) == 0 || slices.ContainsFunc(n.shortNames(), m.fits)
	}
	return j.protects(n)
}

func (j *jujuCalls) destroySteps(m *model) (steps []Step) {
	for _, offer := range m.record.Offers {
		if offer.Connected > 0 || len(offer.Connections) > 0 {
			steps = append(steps, Step{Op: OpRemoveOffer, Arg: offer.Name})
		}
	}
	steps = append(steps, Step{Op: OpDestroyModel})
	// These two outlast a forced destroy.
	removals := append(mapTo(m.machines(ManualMachine), func(machine Machine) Step { return Step{Op: OpRemoveMachine, Arg: machine.ID} }),
		mapTo(m.record.Consumed, func(name string) Step { return Step{Op: OpRemoveConsumed, Arg: name} })...)
	if m.record.CannotRemove == "" {
		steps = append(steps, removals...)
	} else if len(removals) > 0 {
		j.warn("the consumed offers and manual machines of %s are left to Juju's destroy, and may hold it up: %s", m.label(), m.record.CannotRemove)
	}
	// A model that is stuck over a clean cloud has lingered already.
	return append(steps, Step{Op: OpDropRecord, IfStuck: m.state != StateStuck || m.present()})
}
