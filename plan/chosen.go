package plan

import "slices"

// chosen is the models that the command is about.
type chosen struct {
	*owners
	notes
	isChosen     map[*model]bool
	chosenModels []*model
	// unmatched means that part of the selection matches no model, and
	// unresolved that it may mean one, so that nothing may be changed.
	unmatched, unresolved bool
	// unseen means that no earlier run knew the unmatched model either.
	unseen bool
	// adopters holds, by address, the models that stay and have a manual machine there.
	adopters map[string]*model
	// unreadAdopter is a model that may have one, and whose machines could not be read.
	unreadAdopter *model
}

// adopter returns a model that stays and has instance n as a manual machine.
// Such an instance keeps the tags of the model that launched it.
func (c *chosen) adopter(n *node) *model {
	return first(mapTo(n.IPs, func(ip string) *model { return c.adopters[ip] }), func(m *model) bool { return m != nil })
}

// mayBeAdopted reports whether n is an instance that another model could have as a
// manual machine. Juju refuses to adopt one that runs an agent.
func (c *chosen) mayBeAdopted(n *node) bool {
	return n.isInstance() && len(n.IPs) > 0 && !n.State.Leaving() && c.claim(n).recordedBy == nil
}

// mayAdopt reports whether m could have a manual machine that it needs.
func (m *model) mayAdopt() bool {
	return m.listed && !m.dying() && !m.record.Migrating && m.record.Provider != "kubernetes"
}

// whatElse says what a word that names no model is the id or name of, if anything.
func (c *chosen) whatElse(word string) string {
	switch n := first(c.nodes, func(n *node) bool { return n.ID == word || n.Name == word }); {
	case c.controllerWith(word) != nil || slices.ContainsFunc(c.models, func(m *model) bool { return m.named[word] }):
		return "; that is a controller's UUID, whose models -c " + word + " --all-models selects"
	case n == nil:
		return ""
	case c.proven(n):
		return "; that is " + n.label() + ", in model " + c.owner(n).label() + ": reaper takes whole models only"
	default:
		return "; that is " + n.label() + ", which is in no model"
	}
}

func (c *chosen) add(models ...*model) {
	for _, m := range models {
		c.isChosen[m] = true
	}
}
