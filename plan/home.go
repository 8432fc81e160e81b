package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// A healthy model in another project of the same cloud and region looks just like
// one that has lost everything. This file tells the two apart.

// elsewhere reports whether m's record puts it outside every region.
func (o *owners) elsewhere(m *model) bool {
	return m.record != nil && !m.present() && !slices.ContainsFunc(o.regions, m.recordedIn)
}

// homes returns the regions in which m's recorded instances should be, where something shows that.
func (c *chosen) homes(m *model) []*region {
	return filter(c.regions, func(r *region) bool {
		if !m.recordedIn(r) {
			return false
		}
		if m.present() {
			return slices.ContainsFunc(m.proven, func(n *node) bool { return n.region == r })
		}
		return m.record.Provider != "" && c.accountIsItsOwn(m, r)
	})
}

// accountIsItsOwn reports whether r's account is known to be that of m, of which nothing is in sight.
func (c *chosen) accountIsItsOwn(m *model, r *region) bool {
	if m.journal != nil || c.accountIsTypedFor(m) {
		return true
	}
	// One credential leads to one account.
	return m.listed && m.record.Credential != "" && slices.ContainsFunc(c.models, func(other *model) bool {
		alike := other.listed && other.controllerUUID == m.controllerUUID && other.record.Credential == m.record.Credential
		return alike && slices.ContainsFunc(other.proven, func(n *node) bool { return n.region.sharesAccountWith(r) })
	})
}

// accountIsTypedFor reports whether the operator has said, of m alone, that this is its account.
// That is the way to end a model whose project no longer exists.
func (c *chosen) accountIsTypedFor(m *model) bool {
	if !c.requested || !c.policy.AccountTyped || len(c.chosenModels) != 1 || !c.isChosen[m] {
		return false
	}
	if c.selection.Empty() {
		return true // a saved plan of this one model
	}
	return len(c.selection.Models) == 1 && !c.selection.Models[0].isGlob()
}

func (r *region) sharesAccountWith(other *region) bool {
	return r.place.Cloud == other.place.Cloud && r.place.Account == other.place.Account
}

// whyUnseen says why m may have resources that this run cannot see. Juju would be
// told to drop it, or seen to, and nothing would watch them.
func (c *chosen) whyUnseen(m *model) verdict {
	if m.record == nil || m.state == StateGone {
		return verdict{}
	}
	if m.unsupported() {
		return keep(ReasonUnsupported, "it is on "+m.record.Provider+", which reaper cannot look at: run "+m.destroyCommand())
	}
	onProjects := slices.ContainsFunc(c.regions, func(r *region) bool { return r.row().Projects })
	if onProjects && m.project() != "" && !slices.ContainsFunc(c.regions, m.recordedIn) {
		return keep(ReasonWrongProject, "it is in project "+m.project()+", not in "+c.searched()+
			": point reaper at that server, and that project with --lxd-project")
	}
	if c.elsewhere(m) {
		return keep(ReasonWrongProject, "it is in cloud "+m.record.Cloud+", region "+m.record.Region+", not in "+c.searched()+
			": point reaper at that cloud and region")
	}
	inSight := m.present() || slices.ContainsFunc(m.recorded(), func(ref cloud.Ref) bool { return c.find(m, ref.Kind, ref.ID) != nil })
	if inSight || slices.ContainsFunc(c.regions, func(r *region) bool { return c.accountIsItsOwn(m, r) }) {
		return verdict{}
	}
	cure := ", yet nothing of it is in " + c.searched() + ": check the credentials; if its project no longer exists, run " +
		m.command("kill", m.uuid, "--account", c.regions[0].place.Account)
	if len(m.machines(CloudMachine)) > 0 {
		return keep(ReasonWrongProject, "Juju records instances for it"+cure)
	}
	// A wait meets the last moments of a model, in which its status fails.
	mayHaveSome := m.launching() || len(m.record.Volumes) > 0 || (m.listed && !m.record.HasMachines)
	if mayHaveSome && !c.watchOnly {
		return keep(ReasonWrongProject, "Juju may have instances or volumes for it"+cure)
	}
	return verdict{}
}

// destroyCommand is how Juju itself removes m.
func (m *model) destroyCommand() string {
	if m.isController {
		return cloud.Command("juju", "destroy-controller", m.record.ControllerName)
	}
	return cloud.Command("juju", "destroy-model", m.jujuName(), "--destroy-storage")
}

// jujuName is the name by which the juju command knows m.
func (m *model) jujuName() string {
	name := m.name
	if m.owner != "" {
		name = m.owner + "/" + name
	}
	if m.record.ControllerName != "" {
		name = m.record.ControllerName + ":" + name
	}
	return name
}
