package jujusim

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

const (
	modelTag      = "juju-model-uuid"
	controllerTag = "juju-controller-uuid"
)

// advance starts whatever the model's state now calls for. It needs the lock.
func (c *Controller) advance(r *record) {
	for _, m := range r.Machines {
		if m.Type == plan.PendingMachine && m.Agent != "error" && r.Life == "alive" && c.options.Cloud != nil && !r.launched[m.ID] {
			r.launched[m.ID] = true
			model := r.clone()
			m.Units = slices.Clone(m.Units)
			c.spawn(func() { c.launch(model, m) })
		}
	}
	if r.Forced && !r.ending && !c.held(r) {
		r.ending = true
		c.spawn(func() { c.tearDown(r) })
	}
}

func (m Model) namePrefix() string { return "juju-" + m.UUID[max(len(m.UUID)-6, 0):] + "-" }

func (c *Controller) launch(model Model, machine plan.Machine) {
	if !async.Sleep(c.ctx, c.options.LaunchDelay) {
		return
	}
	id := c.addInstance(model, machine)
	if !async.Sleep(c.ctx, c.options.RecordDelay) {
		return
	}
	c.Update(model.UUID, func(m *Model) {
		for i := range m.Machines {
			if found := &m.Machines[i]; found.ID == machine.ID && found.Type == plan.PendingMachine {
				found.Type, found.InstanceID, found.Agent = plan.CloudMachine, id, "started"
			}
		}
	})
}

// addInstance first makes whichever of the machine's two groups is missing.
func (c *Controller) addInstance(model Model, machine plan.Machine) string {
	c.provisioner <- struct{}{}
	defer func() { <-c.provisioner }()
	tags := map[string]string{modelTag: model.UUID, controllerTag: c.options.UUID}
	instance := cloud.Resource{Kind: cloud.Instance, Name: model.namePrefix() + machine.ID, Tags: maps.Clone(tags)}
	modelGroup := "juju-" + model.UUID
	if c.options.Provider == "openstack" {
		instance.Name = model.namePrefix() + model.Name + "-" + machine.ID
		modelGroup, tags = "juju-"+c.options.UUID+"-"+model.UUID, nil
	}
	instance.Tags["juju-machine-id"] = model.Name + "-machine-" + machine.ID
	if len(machine.Units) > 0 {
		instance.Tags["juju-units-deployed"] = strings.Join(machine.Units, " ")
	}
	if c.options.Provider == lxd {
		return c.launchOnLXD(model, instance)
	}
	existing := c.options.Cloud.Resources()
	for _, name := range []string{modelGroup, modelGroup + "-" + machine.ID} {
		group := cloud.Resource{Kind: cloud.SecurityGroup, Name: name, Description: "juju group", Tags: maps.Clone(tags)}
		if i := slices.IndexFunc(existing, func(r cloud.Resource) bool { return r.Kind == group.Kind && r.Name == name }); i >= 0 {
			group.ID = existing[i].ID
		} else {
			group.ID = c.options.Cloud.Add(group)
		}
		instance.Links = append(instance.Links, cloud.Link{Type: cloud.MemberOf, To: group.Ref()})
	}
	return c.options.Cloud.Add(instance)
}
