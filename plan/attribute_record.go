package plan

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// bindRecords attaches each record to its model, a controller's before a file's,
// and lets the records claim the untagged resources that they list.
func (o *owners) bindRecords() {
	for _, fromFile := range []bool{false, true} {
		for i := range o.record.Models {
			if record := &o.record.Models[i]; (record.Source != "") == fromFile {
				o.bindRecord(record)
			}
		}
	}
	for _, uuid := range o.record.Moved {
		o.ensure(uuid).moved = true
	}
	for _, uuid := range o.record.Departed {
		o.ensure(uuid).departed = true
	}
	for _, uuid := range o.record.Hidden {
		o.ensure(uuid).hidden = true
	}
	for _, m := range filter(o.models, func(m *model) bool { return m.record != nil }) {
		for _, ref := range m.recorded() {
			if n := o.find(m, ref.Kind, ref.ID); n != nil {
				o.claimByRecord(m, n)
			}
		}
	}
}

func (o *owners) bindRecord(record *RecordedModel) {
	uuid := record.UUID
	if record.Source != "" {
		uuid = o.modelOfFile(record)
	}
	if !IsUUID(uuid) {
		return
	}
	m := o.ensure(uuid)
	if m.record != nil {
		// Two controllers list a model only while it moves between them, unless one fronts the other.
		twice := record.Source == "" && record.ControllerUUID != m.record.ControllerUUID
		if twice && !o.isProxy(record.ControllerUUID) && !o.isProxy(m.record.ControllerUUID) {
			m.moved = true
		}
		return
	}
	m.record, m.listed, m.owner, m.isController = record, record.Source == "", record.Owner, record.IsController
	m.learnName(record.Name, rankRecord)
}

// modelOfFile returns the UUID of the model that a saved file describes. A status
// has none, so the tags of the instances that it lists must tell, and must agree.
func (o *owners) modelOfFile(record *RecordedModel) string {
	if len(record.Problems) > 0 {
		o.warn("%s is incomplete, and proves nothing of machines or volumes: %s", record.Source, listSome(record.Problems))
	}
	var uuids []string
	if record.UUID != "" {
		uuids = []string{record.UUID}
	}
	for _, machine := range record.Machines {
		if n := o.find(noModel, cloud.Instance, machine.InstanceID); n != nil && n.mark.By == rules.ByTag {
			uuids = appendNew(uuids, n.mark.Model)
		}
	}
	switch len(uuids) {
	case 0:
		o.warn("%s proves nothing: none of the instances of its model %s is here with a model tag. "+
			"Add the output of juju show-model with another --record", record.Source, record.Name)
	case 1:
		return uuids[0]
	default:
		o.warn("%s proves nothing: it is another model's file, or mixes several (%s)", record.Source, strings.Join(uuids, ", "))
	}
	return ""
}

func (o *owners) claimByRecord(m *model, n *node) {
	c := o.claim(n)
	switch c.recordedBy = m; {
	case c.evidence == EvidenceRecord && c.model != m:
		c.model, c.evidence, c.disputed = nil, "", true
	case rules.Imported(n.Resource, n.mark, m.uuid) && m.listed && len(m.record.Problems) == 0:
		c.model, c.evidence = m, EvidenceRecord
	case !o.claimable(n) || n.region.row().ReusedIDs || len(m.record.Problems) > 0:
	case !m.listed && !slices.ContainsFunc(n.shortNames(), m.fits):
		c.lapsed = m.record.Source + " lists it, but may be stale: it has neither Juju's tags nor Juju's name"
	default:
		c.model, c.evidence = m, EvidenceRecord
	}
}
