package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

func (c *check) recordIsFresh() Verdict {
	switch {
	case c.stale(c.Record.Read, c.Since):
		return Verdict{Reread: TheRecord}
	case c.Record.Failure != "":
		return unread(TheRecord, "its controller could not be asked again: %s", c.Record.Failure)
	case !c.Record.Listed:
		return no("refused", "its controller no longer lists it")
	case c.Record.Migrating:
		return no("migrating", "it is being migrated")
	}
	return Verdict{}
}

// recordMayGo honours Juju's own safeguards.
func (c *check) recordMayGo() Verdict {
	isNew := func(consumer string) bool { return !slices.Contains(c.Plan.Record.Consumers, consumer) }
	switch v := c.recordIsFresh(); {
	case v.refuses():
		return v
	case c.Plan.Grounds != Chosen && c.Plan.Grounds != Expired:
		return no("alive", "the model was not chosen to go")
	// A dying model's status often fails, which must not make it unkillable.
	case c.Plan.Record.HasGuards && !c.Record.HasGuards && !c.Record.Dying:
		return unread(TheRecord, "its blocks and offers could not be read again")
	case len(c.Record.Blocks) > 0:
		return no("blocked", "it has commands disabled (%s): lift that with juju enable-command", strings.Join(c.Record.Blocks, ", "))
	case slices.ContainsFunc(c.Record.Consumers, isNew) && !c.policy.BreakOffers:
		return no("offer", "an offer has gained a consumer since the plan: remove that relation, or pass --break-offers")
	}
	return Verdict{}
}

// reach returns what Juju's teardown could delete here, from a fresh and whole listing.
func (c *check) reach() (reach []*cloud.Resource, v Verdict) {
	record, scope := c.Record, c.Region.scope
	if c.isElsewhere() {
		return nil, Verdict{}
	}
	if c.stale(c.Region.listed, c.Since) {
		return nil, Verdict{Reread: TheRegion}
	}
	for kind, err := range c.Region.unread {
		if err != nil && !rules.Kind(kind).JujuSpares {
			return nil, unread(TheRegion, "its %ss could not be read again: %v", kind, err)
		}
	}
	for ref := range c.Region.seen {
		if r := c.Region.get(ref); r != nil {
			reach = append(reach, r)
		}
	}
	recorded := maps.Collect(maps.All(c.Plan.Record.Holds))
	maps.Copy(recorded, record.Holds)
	reached := rules.Teardown{Cloud: scope.Cloud, Model: c.Plan.Model, Version: record.Version, Recorded: recorded,
		Name: cmp.Or(c.Plan.Names...), Project: cmp.Or(record.Project, c.Plan.Record.Project), Region: scope.Region}.Reach(reach)
	reach = slices.DeleteFunc(reach, func(r *cloud.Resource) bool { return !reached[r.Ref()] })
	slices.SortFunc(reach, func(a, b *cloud.Resource) int { return cmp.Compare(a.ID, b.ID) })
	return reach, Verdict{}
}

// teardownTakesNothingKept judges all that Juju would delete, since Juju knows no protection.
func (c *check) teardownTakesNothingKept() Verdict {
	reach, v := c.reach()
	if v.refuses() {
		return v
	}
	for ref := range c.Plan.Takes {
		if ref.Kind == cloud.Instance && !c.Region.gone[ref] {
			return no("in-use", "%s is not gone, and its agent would run hooks", ref)
		}
	}
	for _, r := range reach {
		if v := c.jujuMayTake(r); v.refuses() {
			v.Detail = "Juju's teardown would reach " + r.Ref().String() + ", and " + v.Detail
			return v
		}
		c.noteIfRecorded(r)
	}
	return Verdict{}
}

func (c *check) jujuMayTake(r *cloud.Resource) Verdict {
	switch {
	case c.policy.KeepStorage && r.Kind == cloud.Volume && rules.MarkOf(c.Region.scope.Cloud, r).Released && !c.Record.IgnoresRelease:
		return Verdict{} // it is told to release storage, and finds no tag to go by
	case c.Op == dropRecord:
		return no("in-use", "the record is the last thing that knows of it")
	case !standing(r) && r.Kind != cloud.Instance:
		return Verdict{}
	case c.isKeptStorage(r):
		return no("not-in-plan", "it has not been released")
	case slices.ContainsFunc(slices.Collect(maps.Values(c.Record.Machines)), func(m Machine) bool { return m.Instance == r.Ref() && m.Started }):
		return no("not-in-plan", "its agent would run hooks")
	}
	if v := c.mayGo(r); v.refuses() || r.Kind != cloud.Instance {
		return v
	}
	return c.partsOf(r)
}

// machineIsAGhost lets a machine's record go. Its storage can go with it.
func (c *check) machineIsAGhost() Verdict {
	if v := c.recordIsFresh(); v.refuses() {
		return v
	}
	instance := c.Record.Machines[c.Arg].Instance
	reach, v := c.reach()
	switch {
	case v.refuses():
		return v
	case !c.Record.Whole:
		return unread(TheRecord, "the model's record could not be read again")
	case !slices.Contains(c.policy.Include, "ghosts"):
		return no("not-included", "it needs --include ghosts")
	case instance.ID == "" || instance != c.Plan.Record.Machines[c.Arg].Instance || c.Region.get(instance) != nil:
		return no("alive", "it is no longer a ghost")
	}
	for _, r := range reach {
		if why := c.protection.Of(r, c.CloudTime); why != "" && r.Kind == cloud.Volume && c.Record.Holds[r.Ref()] {
			return no("protected", "removing a machine can destroy its storage, such as %s, and %s", r.Ref(), why)
		}
	}
	return Verdict{}
}
