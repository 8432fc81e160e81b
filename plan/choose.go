package plan

import (
	"maps"
	"slices"
	"strings"
)

// choose resolves the selection. A selector that matches nothing chooses nothing.
func choose(o *owners) *chosen {
	c := &chosen{owners: o, isChosen: map[*model]bool{}, adopters: map[string]*model{}}
	switch {
	case o.followsModels():
		for _, earlier := range o.followedModels() {
			c.add(filter(o.models, func(m *model) bool { return m.uuid == earlier.UUID && (m.uuid != "" || m.name == earlier.Name) })...)
		}
	case o.selection.Empty():
		c.add(filter(o.models, c.worthALook)...)
	default:
		c.resolve(o.selection)
	}
	for _, m := range o.models {
		// A selection only narrows a sweep.
		if o.unattended && !c.worthALook(m) {
			c.isChosen[m] = false
		}
		// A sweep that is under way follows only the models that it removes whole.
		if o.byPolicy && o.underway {
			c.isChosen[m] = o.earlierModels[m.uuid].Action == Delete
		}
		if c.isChosen[m] {
			c.chosenModels = append(c.chosenModels, m)
		}
		if m.mayAdopt() && !m.record.HasMachines && len(m.record.Problems) > 0 && !(o.requested && c.isChosen[m]) {
			c.unreadAdopter = m
		}
		for _, machine := range m.machines(ManualMachine) {
			for _, address := range machine.Addresses {
				if !o.requested || !c.isChosen[m] {
					c.adopters[address] = m
				}
			}
		}
	}
	return c
}

// worthALook reports whether something is left of m, if only a copied tag, or
// opt-in kinds that an earlier sweep left and this one includes.
func (c *chosen) worthALook(m *model) bool {
	if !m.inView() {
		return false
	}
	sweptInPart := c.byPolicy && m.journal != nil && m.journal.Reason != ReasonRequested
	return m.exists() || slices.ContainsFunc(m.nodes, func(n *node) bool {
		return n.mark.Model != "" || (sweptInPart && c.optedIn(n)) || (c.byWorkload(n) && (c.reportOnly || c.owed(n)))
	})
}

func (c *chosen) resolve(selection Selection) {
	for _, ref := range filter(selection.Models, func(ref ModelRef) bool { return ref.UUID != "" }) {
		m := c.byUUID[ref.UUID]
		if c.add(m); len(m.nodes)+len(m.remembered) == 0 && m.record == nil && m.journal == nil && !m.moved {
			c.unseen = true
			c.doubt("no model matches %s in %s%s", ref, c.searched(), c.whatElse(ref.UUID))
		}
	}
	if len(selection.Tags) > 0 {
		c.resolveTags(selection.Tags)
	}
	for _, uuid := range selection.Controllers {
		say := c.doubt
		if controller := c.controllerWith(uuid); controller != nil && controller.Answered {
			say = c.warn
		}
		c.addWhere("controller "+uuid, say, func(m *model) bool {
			// Its tags may name a controller that it has left.
			if m.listed && m.controllerUUID != uuid {
				return false
			}
			// Without --kill-controller, --all-models means the hosted ones.
			return (!m.isController || c.policy.KillController || c.reportOnly) && slices.Contains(m.controllers, uuid)
		})
	}
	// Names come last, since only leftovers that nothing else selects can be theirs.
	for _, ref := range filter(selection.Models, func(ref ModelRef) bool { return ref.UUID == "" }) {
		c.resolveName(ref)
	}
}

// resolveTags chooses each model of which a resource has all the tags, or had them when an earlier run chose it.
func (c *chosen) resolveTags(tags map[string]string) {
	keys := slices.Sorted(maps.Keys(tags))
	hasAll := func(have map[string]string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { value, ok := have[key]; return !ok || value != tags[key] })
	}
	pairs := mapTo(keys, func(key string) string { return key + "=" + tags[key] })
	c.addWhere("--tag "+strings.Join(pairs, ","), c.doubt, func(m *model) bool {
		if !m.inView() {
			return false
		}
		return (m.journal != nil && hasAll(m.journal.Tags)) || hasAll(m.configTags()) ||
			slices.ContainsFunc(m.proven, func(n *node) bool { return hasAll(n.Tags) })
	})
	var leaked, strangers []*model
	for _, m := range filter(c.models, func(m *model) bool { return !c.isChosen[m] && m.tagsUnknown(keys) }) {
		switch {
		case m.listed:
			c.fail("--tag may match %s, whose resource-tags cannot be read: %s", m.label(), m.whyRecordIsUnread())
		case m.departed || len(c.consulted()) == 0 || m.controllerUUID == "":
			leaked = append(leaked, m)
		default:
			strangers = append(strangers, m)
		}
	}
	if len(leaked) > 0 && c.keptIsLeft && !c.policy.MissingOK {
		c.fail("--tag may match %s, whose leftovers bear no resource-tags: name the model by its UUID, or pass --missing-ok if none is the one", labels(leaked))
	} else if unknown := append(leaked, strangers...); len(unknown) > 0 {
		c.warn("--tag cannot be checked for %s, whose resources here bear no resource-tags", labels(unknown))
	}
}

// tagsUnknown reports whether m may have resource-tags with these keys, and nothing shows them.
func (m *model) tagsUnknown(keys []string) bool {
	if m.configTags() != nil || !m.inView() {
		return false
	}
	// A dying model's config often fails, and matters only while it has something here.
	if !m.present() {
		return m.configUnread()
	}
	if m.journal != nil && slices.ContainsFunc(keys, func(key string) bool { return m.journal.Tags[key] != "" }) {
		return false
	}
	return !slices.ContainsFunc(m.proven, func(n *node) bool { return slices.Contains(n.region.row().ShowsTags, n.Kind) })
}

// addWhere chooses the models that match. If there are none it says so, unless an earlier run knew one.
func (c *chosen) addWhere(what string, say func(string, ...any), matches func(*model) bool) {
	matching := filter(c.models, matches)
	found := filter(matching, func(m *model) bool { return m.exists() || len(m.nodes) > 0 })
	if c.add(found...); len(found) == 0 && latestKill(matching) == nil {
		c.unseen = true
		say("no model matches %s in %s", what, c.searched())
	}
	c.unmatched = c.unmatched || len(found) == 0
}
