package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
)

// bindRecords attaches each record to its model, a controller's before a file's,
// and lets the records claim the untagged resources that they list.
func (f *Facts) bindRecords() {
	for i := range f.Record.Models {
		if record := &f.Record.Models[i]; record.Source == "" {
			f.bindRecord(record.UUID, record)
		}
	}
	for i := range f.Record.Models {
		if record := &f.Record.Models[i]; record.Source != "" {
			f.bindRecord(f.modelOfFile(record), record)
		}
	}
	for i := range f.EarlierRecord.Models {
		record := &f.EarlierRecord.Models[i]
		if m := f.byUUID[record.UUID]; m != nil && record.Source == "" {
			m.recordedEarlier = listedIn(record)
		}
	}
	for _, uuid := range f.Record.Moved {
		f.ensure(uuid).Moved = true
	}
	for _, uuid := range f.Record.Departed {
		f.ensure(uuid).Departed = true
	}
	for _, uuid := range f.Record.Hidden {
		f.ensure(uuid).Hidden = true
	}
	for _, m := range f.Models {
		for ref := range m.recorded {
			if r := f.Find(m, ref); r != nil {
				claimByRecord(m, r)
			}
		}
	}
}

func (f *Facts) bindRecord(uuid string, record *plan.RecordedModel) {
	if !plan.IsUUID(uuid) {
		return
	}
	m := f.ensure(uuid)
	if m.Record != nil {
		// Two controllers list a model only while it moves between them, unless one fronts the other.
		listedTwice := record.Source == "" && record.ControllerUUID != m.Record.ControllerUUID
		fronted := f.isProxy(record.ControllerUUID) || f.isProxy(m.Record.ControllerUUID)
		m.Moved = m.Moved || (listedTwice && !fronted)
		return
	}
	m.Record = record
	m.Listed = record.Source == ""
	m.IsController = record.IsController
	m.learnName(record.Name, fromRecord)
	m.machines = map[string]plan.Machine{}
	for _, machine := range record.Machines {
		m.machines[machine.ID] = machine
	}
	m.recorded = listedIn(record)
}

// listedIn returns a record's instances and volumes.
func listedIn(record *plan.RecordedModel) map[cloud.Ref]bool {
	refs := map[cloud.Ref]bool{}
	for _, machine := range record.Machines {
		if machine.Type == plan.CloudMachine {
			refs[instanceOf(machine)] = true
		}
	}
	for _, volume := range record.Volumes {
		refs[cloud.Ref{Kind: cloud.Volume, ID: volume.ProviderID}] = true
	}
	return refs
}

func instanceOf(machine plan.Machine) cloud.Ref {
	return cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}
}

// modelOfFile returns the UUID of the model that a saved file describes. A status
// has none, so the tags of the instances that it lists must tell, and must agree.
func (f *Facts) modelOfFile(record *plan.RecordedModel) string {
	if len(record.Problems) > 0 {
		f.warn("%s is incomplete, and proves nothing of machines or volumes: %s", record.Source, say.Some(record.Problems))
	}
	uuids := list.Set([]string{record.UUID})
	for _, machine := range record.Machines {
		if r := f.Find(&Model{}, instanceOf(machine)); r != nil && r.Signature.By == plan.EvidenceTag {
			uuids = list.AppendNew(uuids, r.Signature.Model)
		}
	}
	switch len(uuids) {
	case 0:
		f.warn("%s proves nothing: none of the instances of its model %s is here with a model tag. "+
			"Add the output of juju show-model with another --record", record.Source, record.Name)
	case 1:
		return uuids[0]
	default:
		f.warn("%s proves nothing: it is another model's file, or mixes several (%s)", record.Source, strings.Join(uuids, ", "))
	}
	return ""
}

func (f *Facts) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

func claimByRecord(m *Model, r *Resource) {
	r.RecordedBy = m
	r.recorders = append(r.recorders, m)
	if r.Evidence == plan.EvidenceRecord && r.Owner != m {
		r.Ownership = Ownership{RecordedBy: m, Disowned: true} // two records list it, so it can be nobody's
		return
	}
	if !r.Claimable() || !r.Region.cloud.knownByID(r) || len(m.Record.Problems) > 0 {
		return
	}
	if !m.Listed && !slices.ContainsFunc(r.ShortNames(), m.Fits) {
		r.WhyNot = m.Record.Source + " lists it, but may be stale: it has neither Juju's tags nor Juju's name"
		return
	}
	r.Owner = m
	r.Evidence = plan.EvidenceRecord
}
