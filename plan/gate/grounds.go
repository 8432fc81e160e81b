package gate

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// groundsHold asks Juju again wherever its word bears on a delete.
func (c *check) groundsHold() Verdict {
	guarded := c.Plan.Record.Listed && (c.Subject.Kind == cloud.Instance || c.evidence(c.subject()) == rules.ByRecord)
	grounds := c.Plan.Grounds
	if grounds == Expired {
		grounds = Chosen // the rest is the cloud's word: see modelIsDue
	}
	switch {
	case grounds == Chosen && !guarded:
	case c.stale(c.Record.Read, time.Time{}):
		return Verdict{Reread: TheRecord}
	case c.Record.Migrating:
		return no("migrating", "its model is being migrated")
	case grounds == Chosen && len(c.Record.Blocks) > 0:
		return no("blocked", "its model has had commands disabled: lift that with juju enable-command")
	// A controller that has stopped answering does not stop a kill.
	case grounds == Chosen, grounds == Abandoned && c.Record.Silent:
	case grounds != Abandoned && c.Record.Failure != "":
		return unread(TheRecord, "its controller could not be asked again: %s", c.Record.Failure)
	case grounds == Forgotten && c.Record.Gone:
	case grounds != Surplus || !c.Record.Listed:
		return no("alive", "what its controller says of the model has changed")
	case !c.Record.Whole:
		return unread(TheRecord, "the model's record could not be read again")
	case !c.surplus(c.subject()):
		return no("alive", "the model's record does not show it to be surplus")
	}
	return Verdict{}
}

// surplus reports whether a live model can do without a resource.
func (c *check) surplus(r *cloud.Resource) bool {
	machine, recorded := c.Record.Machines[c.machineOf(r)]
	bearers, formerBearer := c.Region.bearersOf(r), c.Region.remembered[r.Ref()].Via
	switch {
	case c.Record.Holds[r.Ref()], rules.Kind(r.Kind).NeverSurplus:
		return false
	case len(bearers) > 0:
		return !slices.ContainsFunc(bearers, func(bearer *cloud.Resource) bool { return !c.surplus(bearer) })
	case r.Kind == cloud.Instance && (!standing(r) || standing(c.Region.get(machine.Instance))):
		return true // a duplicate, whose twin exists
	case r.Kind == cloud.Instance && recorded && machine.Instance.ID == "":
		return false // it may be the pending machine's
	case formerBearer.ID != "" && c.Region.absent(formerBearer):
		return true
	case r.Kind == cloud.SecurityGroup && c.machineOf(r) != "" && (!recorded || c.Region.gone[machine.Instance]):
		return slices.Contains(c.policy.Include, "ghosts") || slices.Contains(c.policy.Include, "unrecorded")
	}
	return slices.Contains(c.policy.Include, "unrecorded")
}
