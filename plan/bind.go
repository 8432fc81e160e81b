package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// bindRecords attaches each record to its model, a controller's before a file's,
// and lets the records claim the untagged resources that they list.
func (b *builder) bindRecords() {
	for _, fromFile := range []bool{false, true} {
		for i := range b.in.Record.Models {
			if record := &b.in.Record.Models[i]; (record.Source != "") == fromFile {
				b.bindRecord(record)
			}
		}
	}
	for _, uuid := range b.in.Record.Moved {
		b.model(uuid).moved = true
	}
	for _, uuid := range b.in.Record.Departed {
		b.model(uuid).departed = true
	}
	for _, m := range b.models {
		if m.record != nil {
			b.claimRecorded(m)
		}
	}
}

func (b *builder) bindRecord(record *RecordedModel) {
	uuid := record.UUID
	if record.Source != "" {
		if uuid = b.bindFile(record); uuid == "" {
			return
		}
	}
	if !IsUUID(uuid) {
		return
	}
	m := b.model(uuid)
	if m.record != nil {
		// Two controllers list a model only while it moves between them.
		m.moved = m.moved || (record.Source == "" && record.ControllerUUID != m.record.ControllerUUID)
		return
	}
	m.record, m.listed, m.owner = record, record.Source == "", record.Owner
	m.isController = m.isController || record.IsController
	m.learnName(record.Name, rankRecord)
}

// bindFile returns the model that a saved file describes. A status has no UUID,
// so the tags of the instances that it lists must tell, and must agree.
func (b *builder) bindFile(record *RecordedModel) string {
	if len(record.Problems) > 0 {
		b.warn("%s is incomplete, and proves nothing of machines or volumes: %s", record.Source, listSome(record.Problems))
	}
	var owners []string
	if record.UUID != "" {
		owners = append(owners, record.UUID)
	}
	for _, machine := range record.Machines {
		n := b.find(cloud.Instance, machine.InstanceID)
		if n != nil && n.evidence == EvidenceTag && !slices.Contains(owners, n.model.uuid) {
			owners = append(owners, n.model.uuid)
		}
	}
	switch len(owners) {
	case 0:
		b.warn("%s proves nothing: none of the instances of its model %s is here with a model tag. "+
			"Add the output of juju show-model with another --record", record.Source, record.Name)
	case 1:
		return owners[0]
	default:
		b.warn("%s proves nothing: it is another model's file, or mixes several (%s)", record.Source, strings.Join(owners, ", "))
	}
	return ""
}

func (b *builder) claimRecorded(m *model) {
	claim := func(kind cloud.Kind, id string) {
		n := b.find(kind, id)
		if n == nil {
			return
		}
		n.recordedBy = m
		switch {
		case n.evidence == EvidenceRecord && n.model != m:
			n.model, n.evidence, n.barred = nil, "", true
		case !n.claimable() || len(m.record.Problems) > 0:
		case m.record.Source != "" && !slices.ContainsFunc(rules.ShortNames(n.Kind, n.Name), func(name rules.Name) bool { return name.Fits(m.uuid, m.name) }):
			n.lapsed = m.record.Source + " lists it, but may be stale: it has neither Juju's tags nor Juju's name"
		default:
			n.model, n.evidence = m, EvidenceRecord
		}
	}
	for _, machine := range m.record.Machines {
		if machine.Type == CloudMachine {
			claim(cloud.Instance, machine.InstanceID)
		}
	}
	for _, volume := range m.record.Volumes {
		claim(cloud.Volume, volume.ProviderID)
	}
}

// sameRegion reports whether the record puts m in v's cloud and region, as far
// as it tells.
func sameRegion(record *RecordedModel, v *view) bool {
	return (record.Provider == "" || record.Provider == v.place.Cloud) &&
		(record.Region == "" || v.place.Region == "" || strings.EqualFold(record.Region, v.place.Region))
}

// expectedIn reports whether m's recorded instances should be in v. A healthy
// model in another project of the same region would look all ghost, so a
// resource of it, the journal or --account must vouch for the project.
func (b *builder) expectedIn(m *model, v *view) bool {
	if !sameRegion(m.record, v) {
		return false
	}
	if slices.ContainsFunc(m.nodes, func(n *node) bool { return n.view == v && n.proven() }) {
		return true
	}
	return m.record.Provider != "" && !m.present() && (b.in.Policy.Account != "" || m.memory != nil)
}

// home returns the view in which m's instances are expected, or nil.
func (b *builder) home(m *model) *view {
	if i := slices.IndexFunc(b.views, func(v *view) bool { return b.expectedIn(m, v) }); i >= 0 {
		return b.views[i]
	}
	return nil
}

// whereRecorded says where the record puts a model.
func whereRecorded(record *RecordedModel) string {
	return fmt.Sprintf("cloud %s, region %s", record.Cloud, record.Region)
}
