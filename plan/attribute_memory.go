package plan

import (
	"cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// WorthRemembering reports whether a later run needs the item to finish the
// job: it is an instance, which a listing may hide, or its link will be erased.
func (i *Item) WorthRemembering() bool {
	linked := i.Via != cloud.Ref{}
	switch row := rules.Evidence(i.Evidence); {
	case !IsUUID(i.ModelUUID) || i.Reason == ReasonNotOwned:
		return false
	case !row.Proof:
		return linked
	case row.Mark:
		return i.Action == Delete && (i.Kind == cloud.Instance || i.Via.Kind == cloud.Instance || i.Reason == ReasonGhost)
	}
	return i.Action == Delete || (linked && (i.Left || i.Reason == ReasonProtected))
}

// readMemory brings in the journal, and the links of the plan that this one follows.
func (o *owners) readMemory() {
	for i := range o.memory.Models {
		if remembered := &o.memory.Models[i]; IsUUID(remembered.UUID) {
			if m := o.ensure(remembered.UUID); m.journal == nil || remembered.At.After(m.journal.At) {
				m.journal = remembered
			}
		}
	}
	for _, m := range filter(o.models, func(m *model) bool { return m.journal != nil }) {
		m.learnName(m.journal.Name, rankJournal)
		m.isController = m.isController || m.journal.IsController
	}
	o.remember(o.memory.Items, false)
	o.remember(o.memory.Tentative, true)
	if o.earlier != nil {
		o.remember(o.earlier.Resources, true)
	}
}

func (o *owners) remember(items []Item, tentative bool) {
	for i := range items {
		if item := &items[i]; item.WorthRemembering() && o.recollections[item.Key()].Item == nil {
			o.recollections[item.Key()] = recollection{item, tentative}
			m := o.ensure(item.ModelUUID)
			m.remembered = append(m.remembered, item)
		}
	}
}

// recalled returns what is remembered of n, if that still counts.
func (o *owners) recalled(n *node) *Item {
	item := o.recollections[n.key()]
	if item.Item == nil || o.shownKept[n.key()] == ReasonNotOwned {
		return nil
	}
	// Waiting for a stranger's port harms nothing.
	memory := rules.Memory{Model: item.ModelUUID, Name: item.Name, Via: item.Via, Tentative: item.tentative && !o.watchOnly}
	isModels := func(ref cloud.Ref) bool {
		return n.region.byRef[ref] != nil && o.owner(n.region.byRef[ref]) == o.byUUID[item.ModelUUID]
	}
	if !memory.Holds(n.Resource, cmp.Or(n.region.byRef[item.Via], &node{}).Resource, isModels) {
		return nil
	}
	return item.Item
}

// claimByMemory restores a remembered link.
func (o *owners) claimByMemory(n *node) {
	item, c := o.recollections[n.key()].Item, o.claim(n)
	// What was marked and no longer is has been taken out of its model.
	if item == nil || rules.Evidence(item.Evidence).Mark || n.region.row().ReusedIDs ||
		(n.isInstance() && item.Evidence != EvidenceRecord && item.Evidence != EvidenceJournal) {
		return
	}
	// So has what a living model's record has let go of.
	m := o.byUUID[item.ModelUUID]
	letGo := item.Via == cloud.Ref{} && m.listed && !m.dying() && m.record.HasMachines && m.record.HasStorage && c.recordedBy != m
	if letGo || o.recalled(n) == nil {
		c.formerly, c.lapsed = m, "an earlier plan had it as the model's, but it has changed since, or nothing in the cloud confirms that"
		return
	}
	c.model, c.evidence, c.via = m, Evidence(cmp.Or(rules.Kind(n.Kind).Only, rules.ByJournal)), item.Via
}

// claimUnseenTrunk claims a trunk that could not be listed while its port was
// still bound. A trunk never changes its port, so its age shows that it was there.
func (o *owners) claimUnseenTrunk(n *node) {
	for _, port := range n.fars(ofType(cloud.ParentPort)) {
		if o.claim(port).evidence != EvidenceJournal || n.Created.IsZero() {
			continue
		}
		began := cmp.Or(o.earlier, &Document{}).Created
		if journal := o.owner(port).journal; journal != nil {
			began = journal.Began
		}
		if c := o.claim(n); n.Created.Before(began) {
			c.model, c.evidence, c.via = o.owner(port), EvidenceJournal, port.Ref()
		}
	}
}
