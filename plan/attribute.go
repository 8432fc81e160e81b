package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// attribute settles whose each resource is, strongest evidence first. A
// resource keeps the first owner that it is given.
func attribute(r *request, g *graph) *owners {
	o := &owners{request: r, graph: g, byUUID: map[string]*model{}, claims: make([]claim, len(g.nodes)), recollections: map[Key]recollection{},
		workloads: map[*region]*rules.Workload{}}
	for _, n := range g.nodes {
		o.claimByMark(n)
	}
	o.bindRecords()
	o.readMemory()
	o.disownCopies()
	for _, n := range g.nodes {
		o.learnFrom(n)
	}
	o.claimProfiles()
	o.addPlaceholders()
	o.addAskedFor()
	suggested := o.shortNameIndex()
	for _, n := range g.nodes {
		if n.mark.Model != "" && o.owner(n) != nil {
			o.noteBearer(n)
		}
		for _, claimBy := range []func(*node){o.claimByLink, o.claimByMemory, o.claimUnseenTrunk} {
			if o.claimable(n) {
				claimBy(n)
			}
		}
		c := o.claim(n)
		if n.mark.Released {
			c.formerly = suggested(n)
		} else if o.claimable(n) && suggested(n) != nil {
			c.model, c.evidence, c.byShortName = suggested(n), EvidenceShortName, true
		}
		if c.model != nil {
			c.model.nodes = append(c.model.nodes, n)
		}
	}
	slices.SortFunc(o.models, compareModels)
	o.claimByWorkload()
	for _, m := range o.models {
		o.sumUp(m)
	}
	return o
}

// claimByMark gives n to the model that its own tag or name proves. On a kind
// that Juju never marks, a tag is someone's copy, and proves less.
func (o *owners) claimByMark(n *node) {
	if n.mark.Model == "" {
		return
	}
	m := o.ensure(n.mark.Model)
	*o.claim(n) = claim{model: m, evidence: Evidence(cmp.Or(rules.Kind(n.Kind).Only, n.mark.By))}
	if controller := n.Tags[rules.TagController]; controller != "" && slices.Contains(n.region.row().NeverRetagged, n.Kind) {
		m.onceNamed = appendNew(m.onceNamed, controller)
	} else if controller != "" {
		m.named[controller] = m.named[controller] || o.marked(n)
	}
	if full := n.fullName(); full.UUID == m.uuid && full.Controller != "" && !m.named[full.Controller] {
		m.named[full.Controller] = false
	}
}

// learnFrom takes what a model's own resource says of it.
func (o *owners) learnFrom(n *node) {
	m := o.owner(n)
	if m != nil && rules.IsController(n.Resource) {
		m.isController, m.aliases = true, appendNew(m.aliases, "controller") // on EC2 nothing of it tells its name
	}
	if m == nil || m.nameRank == rankRecord || (n.Kind != cloud.Instance && n.Kind != cloud.Volume) {
		return
	}
	if name, ok := rules.MachineTag(n.Resource); ok {
		m.learnName(name.Model, rankMachineTag)
		return
	}
	if name := first(n.shortNames(), func(name rules.Name) bool { return name.UUID == "" || name.Fits(m.uuid, "") }); name.Portable {
		m.aliases = appendNew(m.aliases, name.Model)
	} else {
		m.learnName(name.Model, rankResourceName)
	}
}

// claimByLink gives n the owner of what it is part of. A port lends nothing
// unless it is itself part of an instance of its model.
func (o *owners) claimByLink(n *node) {
	lenders := filter(n.out, func(e edge) bool {
		onInstance := slices.ContainsFunc(e.far.hosts(), func(host *node) bool { return o.owner(host) == o.owner(e.far) })
		return lends(e) && (e.far.Kind != cloud.Port || onInstance)
	})
	if len(lenders) == 0 {
		return
	}
	c, bearer := o.claim(n), o.claim(lenders[0].far)
	if bearer.model != nil && !slices.ContainsFunc(lenders, func(e edge) bool { return o.owner(e.far) != bearer.model }) {
		c.model, c.evidence, c.via, c.byShortName = bearer.model, Evidence(lenders[0].Lends), lenders[0].far.Ref(), bearer.byShortName
	}
}

// noteBearer records what a marked resource is part of. Its mark outlives that link,
// but does not tell a root disk from storage, or a duplicate's port from a stray one.
func (o *owners) noteBearer(n *node) {
	c := o.claim(n)
	if bearers := n.fars(lends); len(bearers) > 0 && o.owner(bearers[0]) == c.model {
		c.via = bearers[0].Ref()
	} else if item := o.recalled(n); item != nil && item.ModelUUID == c.model.uuid {
		c.via = item.Via
	}
}

// shortNameIndex returns a lookup of the one model, if any, that a resource's short name suggests.
func (o *owners) shortNameIndex() func(*node) *model {
	lastDigits := func(uuid string) string { return uuid[max(len(uuid)-6, 0):] }
	byHint := map[string][]*model{}
	for _, m := range o.models {
		for _, hint := range []string{lastDigits(m.uuid), m.uuid[:min(len(m.uuid), 6)], m.name} {
			byHint[hint] = append(byHint[hint], m)
		}
	}
	delete(byHint, "")
	return func(n *node) *model {
		var known []*model
		var placeholder *model
		for _, name := range n.shortNames() {
			for _, m := range slices.Concat(byHint[lastDigits(name.UUID)], byHint[name.Model]) {
				if m.fits(name) && m.uuid == "" {
					placeholder = m
				} else if m.fits(name) && m.mayHave(n) {
					known = appendNew(known, m)
				}
			}
		}
		if len(known) > 1 {
			return nil
		}
		return append(known, placeholder)[0]
	}
}

// addPlaceholders gives each name that was asked for, and that no model has, a
// model with no UUID. Untagged resources with that name are shown under it.
func (o *owners) addPlaceholders() {
	exact := filter(o.selection.Models, func(ref ModelRef) bool { return ref.Name != "" && !ref.isGlob() })
	names := mapTo(exact, func(ref ModelRef) string { return ref.Name })
	if o.earlier != nil {
		names = mapTo(filter(o.earlier.Models, func(m Model) bool { return m.UUID == "" }), func(m Model) string { return m.Name })
	}
	for _, name := range names {
		if !slices.ContainsFunc(o.models, func(m *model) bool { return m.name == name }) {
			o.models = append(o.models, &model{name: name, aliases: []string{name}})
		}
	}
}

// addAskedFor adds the models that the command or its earlier plan gives by UUID.
func (o *owners) addAskedFor() {
	for _, earlier := range o.followedModels() {
		if earlier.UUID != "" {
			m := o.ensure(earlier.UUID)
			m.learnName(earlier.Name, rankJournal)
			m.isController = m.isController || earlier.IsController
		}
	}
	for _, ref := range o.selection.Models {
		if ref.UUID != "" && !o.followsModels() {
			o.ensure(ref.UUID)
		}
	}
}

// sumUp works out what follows from all that is known of m.
func (o *owners) sumUp(m *model) {
	m.proven = filter(m.nodes, o.proven)
	if m.target = o.firstTarget(); len(m.nodes) > 0 {
		m.target = m.nodes[0].region.Target
	}
	// When neither its resources nor a listing name a controller, a saved file or the journal may.
	m.controllers = filter(slices.Sorted(maps.Keys(m.named)), func(uuid string) bool { return m.named[uuid] || !m.listed })
	if len(m.controllers) == 0 && !m.listed {
		m.controllers = slices.Sorted(slices.Values(m.onceNamed))
	}
	if m.listed && o.isProxy(m.record.ControllerUUID) && len(m.controllers) == 1 {
		m.controllers = nil // the tags name the controller behind it
	}
	if m.record != nil && m.record.ControllerUUID != "" && (m.listed || len(m.controllers) == 0) {
		m.controllers = slices.Sorted(slices.Values(appendNew(m.controllers, m.record.ControllerUUID)))
	}
	if len(m.controllers) == 0 && m.journal != nil && m.journal.ControllerUUID != "" {
		m.controllers = []string{m.journal.ControllerUUID}
	}
	if m.listed {
		m.controllerUUID = m.record.ControllerUUID
	} else if len(m.controllers) == 1 {
		m.controllerUUID = m.controllers[0]
	}
	m.controller = o.controllerWith(m.controllerUUID)
	m.state = o.stateOf(m)
}

func (o *owners) stateOf(m *model) ModelState {
	switch {
	case m.moved || (m.listed && m.record.Migrating) || (!m.listed && len(m.controllers) > 1):
		return StateMigrating
	case !m.listed && m.listIsComplete() && m.departed:
		return StateGone
	case m.dying() && !m.record.Since.IsZero() && o.age(m.record.Since) > o.policy.OlderThan:
		return StateStuck
	case m.dying():
		return StateDying
	case m.record != nil:
		return StateAlive
	case m.controller == nil && m.controllerUUID != "" && len(o.consulted()) > 0:
		return StateForeign
	}
	return StateUnknown
}
