package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

func (c *chosen) resolveName(ref ModelRef) {
	candidates, past := c.candidates(ref)
	for _, m := range candidates {
		if c.add(m); c.unchecked(ref, m) != "" {
			c.doubt("%s is taken to mean %s, although nothing tells its %s", ref, m.label(), c.unchecked(ref, m))
		}
	}
	if len(candidates) == 0 || ref.isGlob() {
		// What is left of these has only a short name, or is opt-in, or is hidden from listings.
		c.add(filter(past, func(m *model) bool { return len(m.nodes)+len(m.remembered) > 0 })...)
	}
	withWorkload := filter(past, func(m *model) bool { return slices.ContainsFunc(m.nodes, c.owed) })
	switch {
	case len(candidates) == 0 && len(withWorkload) > 1 && !ref.isGlob() && !c.reportOnly:
		c.refuse(noModel, ReasonAmbiguous, "%s could mean %s: name the one you mean by its UUID", ref, labels(withWorkload))
	case len(candidates) == 0:
		c.resolveToNothing(ref, past)
	case ref.isGlob():
		c.failIfUnexplained(ref, "more models than those shown may match "+ref.String()+", since", latestKill(append(past, candidates...)))
	case len(candidates) > 1 && !c.reportOnly:
		c.refuse(noModel, ReasonAmbiguous, "%s could mean %s: name the one you mean by its UUID", ref, labels(candidates))
		return
	}
	for _, m := range candidates {
		c.refuseNamesake(ref, m)
	}
}

// candidates returns the models that ref could mean, and apart from them those
// that have its name and nothing proven left.
func (c *chosen) candidates(ref ModelRef) (candidates, past []*model) {
	for _, m := range c.models {
		switch {
		case m.name == "" || !rules.Glob(ref.Name, m.name) || c.ruledOut(ref, m) || !m.inView():
		case ref.isGlob() && ref.Owner == "" && m.anotherUsers() && !c.reportOnly:
			c.warn("%s skips %s, which is another user's: '*/%s' means everyone's", ref, m.label(), ref.Name)
		case ref.isGlob() && m.isAside() && m.listed && !c.byPolicy:
			c.warn("%s skips %s, which is on controller %s", ref, m.label(), m.controller.Name)
		case ref.isGlob() && c.unchecked(ref, m) != "":
			if m.exists() {
				c.doubt("%s skips %s, since nothing tells its %s: name it by its UUID if it is meant", ref, m.label(), c.unchecked(ref, m))
			}
		case m.exists():
			candidates = append(candidates, m)
		default:
			past = append(past, m)
		}
	}
	prefer := func(such func(*model) bool) {
		if !ref.isGlob() && slices.ContainsFunc(candidates, such) {
			candidates = filter(candidates, such)
		}
	}
	prefer(func(m *model) bool { return !m.isAside() })
	prefer(func(m *model) bool { return ref.Owner == "" || m.knownOwner() == ref.Owner })
	// Someone else's namesake on another cloud is not what is meant.
	prefer(func(m *model) bool { return !c.elsewhere(m) || !m.anotherUsers() })
	return candidates, past
}

// isOn reports whether m is known to be on the named controller, or known to be on another.
func (c *chosen) isOn(m *model, name string) (on, onAnother bool) {
	for _, controller := range c.record.Controllers {
		if controller.Name == name || controller.UUID == name {
			on = slices.Contains(m.controllers, controller.UUID)
			return on, !on && len(m.controllers) > 0
		}
	}
	return slices.Contains(m.controllers, name) || (m.record != nil && m.record.ControllerName == name), false
}

// ruledOut reports whether m is known to have another owner or controller than ref names.
func (c *chosen) ruledOut(ref ModelRef, m *model) bool {
	_, onAnother := c.isOn(m, ref.Controller)
	return (ref.Controller != "" && onAnother) || (ref.Owner != "" && m.knownOwner() != "" && !rules.Glob(ref.Owner, m.knownOwner()))
}

// unchecked returns what ref asks of a model and nothing tells of m: "owner", "controller" or "".
func (c *chosen) unchecked(ref ModelRef, m *model) string {
	switch on, _ := c.isOn(m, ref.Controller); {
	case ref.Owner != "" && ref.Owner != "*" && m.knownOwner() == "":
		return "owner"
	case ref.Controller != "" && !on:
		return "controller"
	}
	return ""
}

// refuseNamesake refuses a model that has the name but may not be the one meant.
func (c *chosen) refuseNamesake(ref ModelRef, m *model) {
	switch {
	case !c.requested || (m.journal != nil && !m.listed):
	case m.isAside() && (m.record == nil || m.listed):
		c.refuse(m, ReasonNamesake, "%s is of controller %s: to remove it, name it as %s:%s", m.label(), m.controller.Name, m.controller.Name, ref)
	case !m.listed && !ref.isGlob() && c.blindRegionBeside(m) != nil:
		c.refuse(m, ReasonAmbiguous, "%s could not be listed, and may have another model named %s: if you mean %s, name it by its UUID",
			c.blindRegionBeside(m).label(), ref, m.label())
	case len(c.consulted()) == 0:
	case ref.Owner == "" && !ref.isGlob() && m.anotherUsers():
		c.refuse(m, ReasonNamesake, "%s belongs to another user: to remove it, name it as %s/%s", m.label(), m.owner, m.name)
	case m.record == nil && m.state != StateGone:
		c.refuse(m, ReasonNamesake, "%s is known only from the cloud, and no controller that reaper asked proves it gone, so it may be "+
			"another model with the same name: if it is the one you mean, run reaper kill %s", m.label(), m.uuid)
	}
}

// blindRegionBeside returns a region other than m's whose instances could not be listed.
func (c *chosen) blindRegionBeside(m *model) *region {
	return first(c.regions, func(r *region) bool {
		return r.Unread[cloud.Instance] != nil && !slices.ContainsFunc(m.proven, func(n *node) bool { return n.region == r })
	})
}

// resolveToNothing handles a name that no existing model has. That is success,
// unless leftovers that carry no name could be the model's.
func (c *chosen) resolveToNothing(ref ModelRef, past []*model) {
	c.unmatched = true
	for _, m := range past {
		if m.uuid == "" && len(m.nodes) > 0 && c.requested && c.policy.Include.NameMatches {
			c.refuseDoubtfulNames(m)
		}
	}
	hint := c.whatElse(ref.Name)
	if c.failIfUnexplained(ref, "no model is named "+ref.String()+hint+", but", latestKill(past)) {
		c.unresolved = true
		return
	}
	nearMisses := filter(c.models, func(m *model) bool {
		return m.exists() && m.name != "" && m.inView() && !c.isChosen[m] && resembles(ref.Name, m.name)
	})
	if hint == "" && len(nearMisses) > 0 {
		hint = "; did you mean " + labels(nearMisses) + "?"
	}
	if latestKill(past) == nil {
		c.unseen = true
		c.doubt("no model matches %s in %s%s", ref, c.searched(), hint)
	}
}

func latestKill(models []*model) (latest *RememberedModel) {
	for _, m := range models {
		if m.journal != nil && (latest == nil || m.journal.At.After(latest.At)) {
			latest = m.journal
		}
	}
	return latest
}

// failIfUnexplained reports leftovers that carry no name, and so could be those of a model that ref means.
func (c *chosen) failIfUnexplained(ref ModelRef, lead string, lastKill *RememberedModel) (failed bool) {
	var unexplained []*model
	for _, m := range c.models {
		switch {
		case c.policy.MissingOK || !c.keptIsLeft || !m.nameless() || c.isChosen[m] || c.ruledOut(ref, m):
		// What lay about when the name last meant a model is not that name's.
		case lastKill == nil || !slices.Contains(lastKill.Others, m.uuid):
			unexplained = append(unexplained, m)
		case ref.isGlob():
			c.doubt("%s leaves %s, as its last run did: its leftovers carry no model name", ref, m.label())
		}
	}
	if len(unexplained) > 0 {
		c.fail("%s %s has leftovers that carry no model name, of %s: name the model by its UUID, or pass --missing-ok if none is the one",
			lead, c.searched(), labels(unexplained))
	}
	return len(unexplained) > 0
}

// refuseDoubtfulNames guards a placeholder, which only short names suggest.
func (c *chosen) refuseDoubtfulNames(m *model) {
	var endings []string
	for _, n := range m.nodes {
		for _, name := range filter(n.shortNames(), func(name rules.Name) bool { return m.fits(name) && name.UUID != "" }) {
			endings = appendNew(endings, name.UUID)
		}
	}
	switch slices.Sort(endings); {
	case len(endings) > 1:
		c.refuse(m, ReasonAmbiguous, "the names that match %s come from several models, whose UUIDs end in %s: name one by its UUID",
			m.name, listSome(endings))
	case len(c.consulted()) > 0:
		c.refuse(m, ReasonNamesake, "only names suggest a model %s, so it may be another model with the same name: add --no-juju if it is yours", m.name)
	}
}
