package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// attribute settles whose each resource is, strongest evidence first. A
// resource keeps the first owner that it is given.
func (b *builder) attribute() {
	b.eachNode(b.claimByMark)
	b.bindRecords()
	b.recall()
	b.eachNode(learnFromResource)
	b.imagineNamedModels()
	shortNames := newShortNameIndex(b.models)

	// Nodes are in the order of their kinds, so an instance's owner is known
	// before its ports', and a port's before its address's.
	b.eachNode(func(n *node) {
		if n.mark.Model != "" {
			b.noteHost(n)
		}
		if n.claimable() {
			n.claimByLink()
		}
		if n.claimable() {
			b.claimByMemory(n)
		}
		if n.claimable() && n.Kind == cloud.Trunk {
			b.claimUnseenTrunk(n)
		}
		if n.claimable() {
			shortNames.claim(n)
		}
		if n.released {
			n.shownWith = shortNames.only(n)
		}
		if n.model != nil {
			n.model.nodes = append(n.model.nodes, n)
		}
	})
	slices.SortFunc(b.models, compareModels)
}

// claimable reports whether evidence short of a mark could make n a model's.
func (n *node) claimable() bool { return n.model == nil && !n.barred && n.Manager == "" }

// claimByMark gives n to the model that its own tag or name proves. On a kind
// that Juju never marks, a tag is someone's copy, and proves less.
func (b *builder) claimByMark(n *node) {
	if n.barred, n.released = n.mark.Unownable, n.mark.Released; n.mark.Model == "" {
		return
	}
	m := b.model(n.mark.Model)
	n.model, n.evidence = m, Evidence(cmp.Or(rules.Kind(n.Kind).Only, n.mark.By))
	if controller := n.Tags[rules.TagController]; controller != "" {
		m.controllers[controller] = m.controllers[controller] || n.marked()
	}
	if full, _ := rules.FullName(n.view.place.Cloud, n.Kind, n.Name); full.UUID == m.uuid && full.Controller != "" && !m.controllers[full.Controller] {
		m.controllers[full.Controller] = false
	}
}

// learnFromResource takes what a model's own resource says of it.
func learnFromResource(n *node) {
	m := n.model
	if m == nil {
		return
	}
	if rules.IsController(n.Resource) {
		m.isController = true
		m.learnAlias("controller") // on EC2 nothing of it tells its name
	}
	if m.nameRank == rankRecord || (n.Kind != cloud.Instance && n.Kind != cloud.Volume) {
		return
	}
	if r, ok := rules.MachineTag(n.Resource); ok {
		m.learnName(r.Model, rankMachineTag)
		return
	}
	for _, r := range rules.ShortNames(n.Kind, n.Name) {
		switch {
		case r.Portable:
			m.learnAlias(r.Model)
			return
		case r.UUID == "" || r.Fits(m.uuid, ""):
			m.learnName(r.Model, rankResourceName)
			return
		}
	}
}

// claimByLink gives n the owner of what it is part of.
func (n *node) claimByLink() {
	lenders := slices.DeleteFunc(slices.Clone(n.out), func(e edge) bool {
		return !lends(e) || (e.far.Kind == cloud.Port && e.far.offInstance())
	})
	if len(lenders) == 0 || slices.ContainsFunc(lenders, func(e edge) bool { return e.far.model != lenders[0].far.model }) {
		return
	}
	if bearer := lenders[0].far; bearer.model != nil {
		n.model, n.evidence, n.via, n.weak = bearer.model, Evidence(lenders[0].Lends), bearer.Ref(), bearer.weak
	}
}

// noteHost records what a marked resource is part of. Its mark outlives that link,
// but does not tell a root disk from storage, or a duplicate's port from a stray one.
func (b *builder) noteHost(n *node) {
	if bearers := n.fars(lends); len(bearers) > 0 && bearers[0].model == n.model {
		n.via = bearers[0].Ref()
	} else if item := b.recalled(n); item != nil && item.ModelUUID == n.model.uuid {
		n.via = item.Via
	}
}

// offInstance reports whether a port is not part of an instance of its own model.
func (n *node) offInstance() bool {
	return !slices.ContainsFunc(n.hosts(), func(host *node) bool { return host.model == n.model })
}

// claimUnseenTrunk claims a trunk that could not be listed while its port was
// still bound. A trunk never changes its port, so its age shows that it was there.
func (b *builder) claimUnseenTrunk(n *node) {
	for _, port := range n.fars(lends) {
		if port.evidence != EvidenceJournal || n.Created.IsZero() {
			continue
		}
		var began time.Time
		if port.model.memory != nil {
			began = port.model.memory.Began
		} else if b.in.Earlier != nil {
			began = b.in.Earlier.Created
		}
		if n.Created.Before(began) {
			n.model, n.evidence, n.via = port.model, EvidenceJournal, port.Ref()
		}
	}
}

// recall brings in the journal, and the links of the plan that this one follows.
func (b *builder) recall() {
	for i := range b.in.Memory.Models {
		remembered := &b.in.Memory.Models[i]
		if !IsUUID(remembered.UUID) {
			continue
		}
		m := b.model(remembered.UUID)
		if m.memory == nil || remembered.At.After(m.memory.At) {
			m.memory = remembered
		}
	}
	for _, m := range b.models {
		if m.memory != nil {
			m.learnName(m.memory.Name, rankJournal)
			m.isController = m.isController || m.memory.IsController
		}
	}
	remember := func(items []Item, tentative bool) {
		for i := range items {
			if item := &items[i]; item.WorthRemembering() && b.memory[item.Key()] == nil {
				b.memory[item.Key()], b.tentative[item] = item, tentative
				m := b.model(item.ModelUUID)
				m.remembered = append(m.remembered, item)
			}
		}
	}
	remember(b.in.Memory.Items, false)
	remember(b.in.Memory.Tentative, true)
	if b.in.Earlier != nil {
		remember(b.in.Earlier.Resources, true)
	}
}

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

// recalled returns what is remembered of n, if that still counts.
func (b *builder) recalled(n *node) *Item {
	item := b.memory[n.key()]
	if item == nil || b.shownKept[n.key()] == ReasonNotOwned {
		return nil
	}
	m := b.model(item.ModelUUID)
	// Waiting for a stranger's port harms nothing.
	memory := rules.Memory{Model: m.uuid, Name: item.Name, Via: item.Via, Tentative: b.tentative[item] && b.in.Purpose != Wait}
	var via *cloud.Resource
	if listed := n.view.byRef[item.Via]; listed != nil {
		via = listed.Resource
	}
	if !memory.Holds(n.Resource, via, func(ref cloud.Ref) bool { return n.view.byRef[ref] != nil && n.view.byRef[ref].model == m }) {
		return nil
	}
	return item
}

// claimByMemory restores a remembered link.
func (b *builder) claimByMemory(n *node) {
	item := b.memory[n.key()]
	// What was marked and no longer is has been taken out of its model.
	if item == nil || rules.Evidence(item.Evidence).Mark ||
		(n.Kind == cloud.Instance && item.Evidence != EvidenceRecord && item.Evidence != EvidenceJournal) {
		return
	}
	m := b.model(item.ModelUUID)
	// So has what a living model's record has let go of.
	letGo := item.Via == cloud.Ref{} && m.listed && !m.dying() && m.record.HasMachines && m.record.HasStorage && n.recordedBy != m
	if letGo || b.recalled(n) == nil {
		n.shownWith, n.lapsed = m, "an earlier plan had it as the model's, but it has changed since, or nothing bears that out"
		return
	}
	n.model, n.evidence, n.via = m, Evidence(cmp.Or(rules.Kind(n.Kind).Only, rules.ByJournal)), item.Via
}
