package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// drift is how a model's resources differ from its record.
type drift struct {
	// trusted means that the record is good enough to delete by: live, free of
	// errors, and with storage.
	trusted    bool
	duplicates []*node
	unrecorded []*node
	ghosts     []Machine
}

func (d drift) any() bool { return len(d.duplicates)+len(d.unrecorded)+len(d.ghosts) > 0 }

// findDrift compares m's record with the cloud, and reports the findings.
func (b *builder) findDrift(m *model) {
	record := m.record
	if record == nil || m.state == StateGone || m.state == StateMigrating {
		return
	}
	b.findStuck(m)
	if !record.HasMachines || len(record.Problems) > 0 {
		b.reportUnreadRecord(m)
		return
	}
	if m.drift.trusted = m.listed && record.HasStorage; m.listed && !record.HasStorage {
		b.reportUnreadRecord(m)
	}
	if m.dying() {
		return // Juju is at work on all of it
	}
	machines := map[string]Machine{}
	for _, machine := range record.Machines {
		machines[machine.ID] = machine
	}
	b.findGhosts(m)
	for _, n := range m.nodes {
		if n.Kind == cloud.Instance && n.marked() && n.recordedBy == nil {
			b.judgeSurplusInstance(m, n, machines)
		}
	}
	for _, n := range m.nodes {
		if n.Kind != cloud.Instance && n.marked() && !b.blind() && !explained(m, n, machines) {
			b.reportUnrecorded(m, n, "")
		}
	}
}

func (b *builder) reportUnreadRecord(m *model) {
	switch problems := m.record.unreadBecause(); {
	case !m.listed || b.in.Purpose == Kill || b.in.Purpose == Wait:
	case problems == "":
		if m.present() {
			b.warn("this version of Juju may hide volumes of %s, so nothing of it is swept", m.label())
		}
	case m.present() && !m.dying():
		b.fail("cannot read the machines and storage of %s, so nothing of it is judged: %s", m.label(), problems)
	default:
		b.warn("cannot read the machines and storage of %s: %s", m.label(), problems)
	}
}

func (b *builder) findStuck(m *model) {
	if m.state == StateStuck || m.dyingUndated() {
		b.report(m, Finding{Kind: FindingStuck, Command: b.killCommand(m), Detail: "the model has been dying for " + b.dyingFor(m)})
	}
	// An offer in use is healthy until its model is meant to go.
	if !m.dying() && b.in.Purpose != Kill {
		return
	}
	for _, offer := range m.record.Offers {
		for _, connection := range offer.Connections {
			b.report(m, Finding{Kind: FindingOffer, Detail: b.describeConnection(offer, connection)})
		}
		if unnamed := offer.Connected - len(offer.Connections); unnamed > 0 {
			b.report(m, Finding{Kind: FindingOffer, Detail: fmt.Sprintf("offer %s counts %s", offer.Name, plural(unnamed, "connection"))})
		}
	}
}

// findGhosts reports machines whose instance is gone or not running.
func (b *builder) findGhosts(m *model) {
	home := b.home(m)
	for _, machine := range m.record.Machines {
		if machine.Type != CloudMachine || machine.Dying {
			continue
		}
		finding := Finding{Machine: machine.ID, Resource: cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}}
		switch n := b.find(cloud.Instance, machine.InstanceID); {
		case n == nil && home != nil && home.Unread[cloud.Instance] == nil:
			m.drift.ghosts = append(m.drift.ghosts, machine)
			finding.Kind = FindingGhost
			finding.Detail = fmt.Sprintf("Juju says %q, but the instance is gone", machine.Agent)
			if why := b.whyGhostStays(m, machine); why != "" {
				finding.Detail += "; --include ghosts leaves it: " + why
			} else if m.listed && !b.in.Policy.Include.Ghosts && b.in.Purpose != Kill {
				finding.Command = b.command(m, "sweep", "--include", "ghosts")
			}
		case n != nil && (n.State == cloud.Down || n.State == cloud.SoftDeleted):
			finding.Kind = FindingUnhealthy
			finding.Detail = fmt.Sprintf("Juju says %q, but the instance is %s", machine.Agent, n.Status)
		default:
			continue
		}
		finding.Units = strandedUnits(m.record, machine.ID)
		b.report(m, finding)
	}
}

// strandedUnits returns the units on a machine and in its containers.
func strandedUnits(record *RecordedModel, id string) []string {
	var units []string
	for _, machine := range record.Machines {
		if machine.ID == id || strings.HasPrefix(machine.ID, id+"/") {
			units = append(units, machine.Units...)
		}
	}
	slices.Sort(units)
	return units
}

// judgeSurplusInstance explains an instance that no record lists.
func (b *builder) judgeSurplusInstance(m *model, n *node, machines map[string]Machine) {
	number := n.machine()
	machine, known := machines[number]
	if machine.Type == PendingMachine || machine.Dying || (number == "" && hasPendingMachine(m.record)) || b.adopter(n) != nil {
		return
	}
	if known && machine.Type == CloudMachine {
		recorded := b.find(cloud.Instance, machine.InstanceID)
		if recorded != nil && recorded.State != cloud.Deleting && recorded.State != cloud.SoftDeleted {
			m.drift.duplicates = append(m.drift.duplicates, n)
			b.report(m, Finding{Kind: FindingDuplicate, Machine: number, Resource: n.Ref(),
				Detail: "the record names " + machine.InstanceID + " for this machine" + staleness(m.record)})
			return
		}
	}
	// Juju forgets a machine that it removes before the instance has gone.
	if n.view.Unread[cloud.Instance] == nil && n.State != cloud.Deleting {
		b.reportUnrecorded(m, n, number)
	}
}

// explained reports whether the record, a pending launch or an attachment
// accounts for a resource other than an instance.
func explained(m *model, n *node, machines map[string]Machine) bool {
	if n.recordedBy != nil || n.State == cloud.Deleting {
		return true
	}
	switch n.Kind {
	case cloud.Volume:
		// Root disks are in no record, so whatever is attached is judged with its instance.
		return !m.record.HasStorage || len(n.users()) > 0 ||
			slices.ContainsFunc(m.record.Volumes, func(v RecordedVolume) bool { return v.ProviderID == "" })
	case cloud.Port:
		return len(n.users()) > 0 || hasPendingMachine(m.record)
	case cloud.SecurityGroup:
		full, named := rules.FullName(n.view.place.Cloud, n.Kind, n.Name)
		_, recorded := machines[full.Machine]
		// Juju forgets a machine first, and deletes its group last.
		return !named || full.Machine == "" || recorded || slices.ContainsFunc(n.nears(ofType(cloud.MemberOf)), (*node).isGoing)
	}
	// Juju makes no other kind, so no record could list it.
	return true
}

// isGoing reports whether n, or an instance that it is attached to, is being deleted.
func (n *node) isGoing() bool {
	return slices.ContainsFunc(append(n.users(), n), func(o *node) bool { return o.State == cloud.Deleting })
}

// dyingUndated reports whether m is dying, and Juju does not tell since when.
func (m *model) dyingUndated() bool { return m.state == StateDying && m.record.Since.IsZero() }

func (b *builder) dyingFor(m *model) string {
	if m.record.Since.IsZero() {
		return "an unknown time"
	}
	return roughly(b.age(m.record.Since))
}

func hasPendingMachine(record *RecordedModel) bool {
	return slices.ContainsFunc(record.Machines, func(m Machine) bool { return m.Type == PendingMachine })
}

func (b *builder) reportUnrecorded(m *model, n *node, machine string) {
	m.drift.unrecorded = append(m.drift.unrecorded, n)
	detail := "the record does not list it"
	if n.Kind == cloud.Instance {
		detail += "; an instance left by --keep-instance looks the same"
	}
	b.report(m, Finding{Kind: FindingUnrecorded, Machine: machine, Resource: n.Ref(), Detail: detail + staleness(m.record)})
}

func staleness(record *RecordedModel) string {
	if record.Source == "" {
		return ""
	}
	return " (" + record.Source + " may be filtered or stale)"
}

// adopter returns a model that stays and has instance n as a manual machine.
// Such an instance keeps the tags of the model that launched it.
func (b *builder) adopter(n *node) *model {
	if b.manualHosts == nil {
		b.manualHosts = map[string]*model{}
		for _, m := range b.models {
			if m.record == nil || (b.in.Purpose == Kill && m.selected) {
				continue
			}
			for _, machine := range m.record.Machines {
				for _, address := range machine.Addresses {
					if machine.Type == ManualMachine {
						b.manualHosts[address] = m
					}
				}
			}
		}
	}
	for _, ip := range n.IPs {
		if m := b.manualHosts[ip]; m != nil {
			return m
		}
	}
	return nil
}

// findUnattributed reports what looks like Juju's and cannot be proven any model's.
func (b *builder) findUnattributed() {
	everything := b.in.Selection.Empty() && b.in.Purpose != Kill && b.in.Purpose != Wait
	b.eachNode(func(n *node) {
		switch {
		case n.Kind == cloud.SecurityGroup && n.model == nil:
		case n.evidence == EvidenceShortName && n.action == Keep && (everything || n.model.selected):
			b.report(n.model, Finding{Kind: FindingUnattributed, Resource: n.Ref(),
				Detail: n.Name + " has the model's short name, but no tag or link proves it the model's"})
		case everything && n.claimable() && len(rules.ShortNames(n.Kind, n.Name)) > 0:
			b.report(&model{}, Finding{Kind: FindingUnattributed, Resource: n.Ref(),
				Detail: n.Name + " has a name like Juju's, but nothing ties it to one model"})
		}
	})
}

func (b *builder) report(m *model, finding Finding) {
	finding.ModelUUID, finding.Target = m.uuid, b.targetOf(m)
	b.doc.Findings = append(b.doc.Findings, finding)
}
