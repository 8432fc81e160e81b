package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// compared is how the chosen models' resources differ from their records.
type compared struct {
	*chosen
	notes
	drift map[*model]drift
}

type drift struct {
	// trusted means that the record is good enough to delete by: live, free of errors, and with storage.
	trusted                bool
	duplicates, unrecorded []*node
	ghosts                 []ghost
}

// ghost is a machine whose instance is gone.
type ghost struct {
	id string
	// stays says why --include ghosts does not remove it, if so.
	stays string
}

// compare sets each record beside the cloud, and reports the findings.
func compare(ch *chosen) *compared {
	c := &compared{chosen: ch, drift: map[*model]drift{}}
	for _, m := range ch.chosenModels {
		if !c.underway && m.record != nil && m.state != StateGone && m.state != StateMigrating {
			c.reportDying(m)
			c.drift[m] = c.findDrift(m)
		}
	}
	c.warnOfUnshownCopies()
	return c
}

// warnOfUnshownCopies names the look-alikes that no model's list will show. One may be
// a volume that a gone model had imported, which must not leak in silence.
func (c *compared) warnOfUnshownCopies() {
	waiting := c.watchOnly && c.keptIsLeft
	everything := c.byPolicy && c.selection.Empty()
	unshown := filter(c.nodes, func(n *node) bool {
		m := c.claim(n).formerly
		if n.mark.CopyOf == "" || m == nil || c.underway {
			return false
		}
		if c.isChosen[m] {
			return waiting
		}
		return everything || (!m.exists() && c.askedFor(n))
	})
	if len(unshown) > 0 {
		c.warn("left alone, since each has a model's tag but looks like a copy: %s", listSome(mapTo(unshown, (*node).label)))
	}
}

// askedFor reports whether the selection has the UUID in a copy's tag, or the model's name in its own.
func (c *compared) askedFor(n *node) bool {
	return slices.ContainsFunc(c.selection.Models, func(ref ModelRef) bool {
		named := slices.ContainsFunc(n.shortNames(), func(name rules.Name) bool { return ref.Name != "" && name.Model == ref.Name })
		return named || ref.UUID == n.mark.CopyOf
	})
}

func (c *compared) findDrift(m *model) (d drift) {
	machinesRead := m.record.HasMachines && len(m.record.Problems) == 0
	if d.trusted = machinesRead && m.listed && m.record.HasStorage; !d.trusted && m.listed && c.byPolicy {
		c.reportUnreadRecord(m)
	}
	if !machinesRead || m.dying() {
		return d // in a dying model, Juju is at work on all of it
	}
	d.ghosts = c.findGhosts(m)
	machines := map[string]Machine{}
	for _, machine := range m.record.Machines {
		machines[machine.ID] = machine
	}
	unlisted := filter(m.nodes, func(n *node) bool { return c.marked(n) && c.claim(n).recordedBy == nil })
	for _, n := range filter(unlisted, (*node).isInstance) {
		finding := Finding{Machine: m.machineOf(n), Resource: n.Ref()}
		machine := machines[finding.Machine]
		switch twin := c.find(m, cloud.Instance, machine.InstanceID); {
		case machine.Type == PendingMachine || machine.Dying || (finding.Machine == "" && m.launching()) || c.adopter(n) != nil:
		case c.claim(n).twinned:
			c.reportSurplus(m, finding, FindingUnrecorded, c.claim(n).lapsed)
		case machine.Type == CloudMachine && twin != nil && !twin.State.Leaving():
			d.duplicates = append(d.duplicates, n)
			c.reportSurplus(m, finding, FindingDuplicate, "the record names "+twin.ID+" for this machine")
		// Juju forgets a machine that it removes before the instance has gone.
		case n.region.Unread[cloud.Instance] == nil && n.State != cloud.Deleting:
			d.unrecorded = append(d.unrecorded, n)
			c.reportSurplus(m, finding, FindingUnrecorded, "the record does not list it; an instance left by --keep-instance looks the same")
		}
	}
	for _, n := range filter(unlisted, func(n *node) bool { return !c.partlyHidden() && unexplained(m, n, machines) }) {
		if c.claim(n).twinned {
			c.reportSurplus(m, Finding{Resource: n.Ref()}, FindingUnrecorded, c.claim(n).lapsed)
			continue
		}
		d.unrecorded = append(d.unrecorded, n)
		c.reportSurplus(m, Finding{Resource: n.Ref()}, FindingUnrecorded, "the record does not list it")
	}
	return d
}

func (c *compared) reportSurplus(m *model, finding Finding, kind FindingKind, detail string) {
	if finding.Kind, finding.Detail = kind, detail; !m.listed {
		finding.Detail += " (" + m.record.Source + " may be filtered or stale)"
	}
	c.report(m, finding)
}

// unexplained reports whether a volume, port or group that the record lacks is
// not accounted for by a pending launch or an attachment. Juju makes no other kind.
func unexplained(m *model, n *node, machines map[string]Machine) bool {
	switch {
	case n.State == cloud.Deleting || len(n.users()) > 0:
		return false // root disks are in no record, so whatever is attached is judged with its instance
	case n.Kind == cloud.Volume:
		return m.record.HasStorage && !slices.ContainsFunc(m.record.Volumes, func(v RecordedVolume) bool { return v.ProviderID == "" })
	case n.Kind == cloud.Port:
		return !m.launching()
	}
	// Juju forgets a machine first, and deletes its group last.
	number := n.fullName().Machine
	_, recorded := machines[number]
	return number != "" && !recorded && !slices.ContainsFunc(n.nears(ofType(cloud.MemberOf)), func(member *node) bool {
		return slices.ContainsFunc(append(member.users(), member), func(o *node) bool { return o.State == cloud.Deleting })
	})
}

func (c *compared) reportUnreadRecord(m *model) {
	switch why := m.whyRecordIsUnread(); {
	case why == "" && m.present():
		c.warn("this version of Juju may hide volumes of %s, so nothing of it is swept", m.label())
	case why != "" && m.present() && !m.dying():
		c.fail("cannot read the machines and storage of %s, so nothing of it is judged: %s", m.label(), why)
	case why != "":
		c.warn("cannot read the machines and storage of %s: %s", m.label(), why)
	}
}

// reportDying reports a model that is stuck, and the offers that may hold it.
func (c *compared) reportDying(m *model) {
	if m.dyingUndated() {
		c.report(m, Finding{Kind: FindingStuck, Command: c.killCommand(m), Detail: "the model has been dying for an unknown time"})
	} else if m.state == StateStuck {
		c.report(m, Finding{Kind: FindingStuck, Command: c.killCommand(m), Detail: "the model has been dying for " + roughly(c.age(m.record.Since))})
	}
	// An offer in use is healthy until its model is meant to go.
	if !m.dying() && !c.requested {
		return
	}
	for _, offer := range m.record.Offers {
		for _, connection := range offer.Connections {
			c.report(m, Finding{Kind: FindingOffer, Detail: c.describeConnection(offer, connection)})
		}
		if unnamed := offer.Connected - len(offer.Connections); unnamed > 0 {
			c.report(m, Finding{Kind: FindingOffer, Detail: fmt.Sprintf("offer %s counts %s", offer.Name, plural(unnamed, "connection"))})
		}
	}
}

// findGhosts reports machines whose instance is gone or not running.
func (c *compared) findGhosts(m *model) (ghosts []ghost) {
	homes := c.homes(m)
	for _, machine := range m.machines(CloudMachine) {
		finding := Finding{Machine: machine.ID, Resource: cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}}
		switch n := c.find(m, cloud.Instance, machine.InstanceID); {
		case machine.Dying:
			continue
		case n == nil && len(homes) > 0 && homes[0].Unread[cloud.Instance] == nil:
			why := c.whyGhostStays(m, machine)
			ghosts = append(ghosts, ghost{machine.ID, why})
			finding.Kind, finding.Detail = FindingGhost, fmt.Sprintf("Juju says %q, but the instance is gone", machine.Agent)
			if why != "" {
				finding.Detail += "; --include ghosts leaves it: " + why
			} else if m.listed && !c.policy.Include.Ghosts && !c.requested {
				finding.Command = m.command("sweep", c.handle(m), "--include", "ghosts")
			}
		case n != nil && (n.State == cloud.Down || n.State == cloud.SoftDeleted):
			finding.Kind, finding.Detail = FindingUnhealthy, fmt.Sprintf("Juju says %q, but the instance is %s", machine.Agent, n.Status)
		default:
			continue
		}
		for _, stranded := range m.record.Machines {
			if strings.HasPrefix(stranded.ID+"/", machine.ID+"/") {
				finding.Units = append(finding.Units, stranded.Units...)
			}
		}
		slices.Sort(finding.Units)
		c.report(m, finding)
	}
	return ghosts
}

func (c *compared) whyGhostStays(m *model, machine Machine) string {
	switch {
	case slices.ContainsFunc(m.nodes, func(n *node) bool { return c.claim(n).recordedBy == m && n.Kind == cloud.Volume && c.protects(n) }):
		return "removing a machine can destroy its storage, and a volume is protected"
	case machine.Agent == "pending" && machine.Since.IsZero():
		return "its agent never started and Juju does not date it, so the cloud may not show it yet; if it is old, run " +
			cloud.Command("juju", "remove-machine", "-m", m.uuid, machine.ID, "--force", "--keep-instance")
	case machine.Agent == "pending" && c.age(machine.Since) <= c.policy.OlderThan:
		return "its agent never started and it is younger than --older-than, so the cloud may not show it yet"
	}
	return m.record.CannotRemove
}
