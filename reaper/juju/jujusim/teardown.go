package jujusim

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// held reports whether something outlasts a forced destroy.
func (c *Controller) held(m *record) bool {
	manual := slices.ContainsFunc(m.Machines, func(machine plan.Machine) bool { return machine.Type == plan.ManualMachine })
	return m.Linger || !c.is4() && (manual || m.ConsumedDying && len(m.Consumed) > 0)
}

// stillRunning keeps the hooks whose instances have not been told to die.
func (c *Controller) stillRunning(hooks []Hook) []Hook {
	if len(hooks) == 0 {
		return nil
	}
	toldToDie := c.options.ToldToDie
	if toldToDie == nil && c.options.Cloud != nil {
		existing := c.options.Cloud.Resources()
		toldToDie = func(id string) bool {
			return !slices.ContainsFunc(existing, func(r cloud.Resource) bool {
				return r.Kind == cloud.Instance && r.ID == id && r.State != cloud.Deleting
			})
		}
	}
	return slices.DeleteFunc(hooks, func(h Hook) bool { return toldToDie != nil && toldToDie(h.InstanceID) })
}

// tearDown does nothing for a model that has been dropped meanwhile.
func (c *Controller) tearDown(r *record) {
	if !async.Sleep(c.ctx, c.options.TeardownDelay) {
		return
	}
	var model Model
	var due bool
	c.locked(func() {
		model, due = r.clone(), c.find(r.UUID) == r && !c.held(r)
		r.ending = due
	})
	if !due {
		return
	}
	switch {
	case c.options.Cluster != nil && model.Provider == kubernetes:
		c.emptyCluster(model)
	case c.options.Cloud != nil && c.options.Provider == lxd:
		c.emptyLXD(model)
	case c.options.Cloud != nil:
		c.emptyCloud(model)
	}
	c.locked(func() {
		c.forget(model.UUID)
		c.destroyed[model.UUID] = true
		for _, other := range c.models {
			for i := range other.Offers {
				offer := &other.Offers[i]
				left := slices.DeleteFunc(offer.Connections, func(c plan.Connection) bool { return c.ConsumerUUID == model.UUID })
				offer.Connected = max(offer.Connected-(len(offer.Connections)-len(left)), 0)
				offer.Connections = left
			}
		}
	})
}

// emptyCloud heeds no protection, as Juju knows of none. Only what the cloud
// would refuse to delete, and a volume that is released, stay.
func (c *Controller) emptyCloud(model Model) {
	for _, kind := range []cloud.Kind{cloud.Instance, cloud.Port, cloud.Volume, cloud.SecurityGroup} {
		existing := c.options.Cloud.Resources()
		for _, r := range existing {
			switch {
			case r.Kind != kind || !model.claims(r):
			case kind == cloud.Volume && c.is4() && model.Detached && r.Tags[modelTag] != model.UUID:
			case kind == cloud.Volume && model.records(r) && model.ReleaseStorage && !c.is4():
				c.release(r.Ref())
			case c.refused(model, r, existing):
			default:
				c.options.Cloud.Remove(r.Ref())
			}
		}
	}
}

func (m Model) claims(r cloud.Resource) bool {
	byName := r.Kind == cloud.Port || r.Kind == cloud.SecurityGroup
	return r.Tags[modelTag] == m.UUID || m.records(r) || byName && strings.HasPrefix(r.Name, "juju-") && strings.Contains(r.Name, m.UUID)
}

func (m Model) records(r cloud.Resource) bool {
	return r.Kind == cloud.Instance && slices.ContainsFunc(m.Machines, func(machine plan.Machine) bool { return machine.InstanceID == r.ID }) ||
		r.Kind == cloud.Volume && slices.ContainsFunc(m.Volumes, func(v plan.RecordedVolume) bool { return v.ProviderID == r.ID })
}

// refused reports whether a plain delete of r fails: its state forbids it, or
// something that the teardown does not remove holds it.
func (c *Controller) refused(model Model, r cloud.Resource, all []cloud.Resource) bool {
	namedBy := func(other cloud.Resource) bool {
		return c.options.Provider == "ec2" && slices.Contains(other.Linked(cloud.RuleNames), r.Ref()) && !model.claims(other)
	}
	return r.State == cloud.Busy || slices.ContainsFunc(all, func(other cloud.Resource) bool {
		return slices.Contains(other.Linked(cloud.MemberOf, cloud.Pins, cloud.ParentPort, cloud.SubPort), r.Ref()) || namedBy(other)
	})
}

func (c *Controller) update(ref cloud.Ref, edit func(*cloud.Resource)) {
	if updater, ok := c.options.Cloud.(interface {
		Update(cloud.Ref, func(*cloud.Resource))
	}); ok {
		updater.Update(ref, edit)
	}
}

func (c *Controller) release(volume cloud.Ref) {
	c.update(volume, func(r *cloud.Resource) {
		tags := map[string]string{}
		maps.Copy(tags, r.Tags)
		tags[modelTag], tags[controllerTag] = "", ""
		if c.options.Provider == lxd {
			maps.DeleteFunc(tags, func(_, value string) bool { return value == "" })
		}
		r.Tags = tags
	})
}
