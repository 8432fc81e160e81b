package planner

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

func (p *planner) resolveName(ref plan.ModelRef) {
	candidates, past := p.candidates(ref)
	// What is left of these has only a short name, or is opt-in, or is hidden from listings.
	remnants := list.Filter(past, func(m *rules.Model) bool { return len(m.Resources)+len(m.Remembered) > 0 })
	chosen := candidates
	if ref.IsGlob() {
		chosen = p.addMatches(candidates)
		p.addMatches(remnants)
	} else if len(candidates) == 0 {
		p.add(remnants...)
	}
	for _, m := range chosen {
		p.add(m)
		if what := p.unchecked(ref, m); what != "" {
			p.doubt("%s is taken to mean %s, although nothing tells its %s", ref, m.Label(), what)
		}
	}

	meant := candidates
	if len(candidates) == 0 {
		meant = list.Filter(past, func(m *rules.Model) bool { return slices.ContainsFunc(m.Resources, p.Owed) })
	}
	mustBeOne := !ref.IsGlob() && p.Purpose != plan.Status
	if len(meant) > 1 && mustBeOne {
		p.halt(wholeTarget, plan.ReasonAmbiguous, "%s could mean %s: name the one you mean by its UUID", ref, say.Labels(meant))
		return
	}
	if len(candidates) == 0 {
		p.resolveToNothing(ref, past)
		return
	}
	if ref.IsGlob() {
		p.failIfUnexplained(ref, "more models than those shown may match "+ref.String()+", since", latestKill(append(past, candidates...)))
	}
	for _, m := range chosen {
		p.refuseNamesake(ref, m)
	}
}

// candidates returns the models that ref could mean, and apart from them those
// that have its name and nothing proven left.
func (p *planner) candidates(ref plan.ModelRef) (candidates, past []*rules.Model) {
	models := p.Models
	if !ref.IsGlob() {
		models = p.Named(ref.Name)
	}
	for _, m := range models {
		hasName := m.Name != "" && rules.Glob(ref.Name, m.Name)
		if !hasName || !m.InView() || p.ruledOut(ref, m) {
			continue
		}
		if ref.IsGlob() && p.globSkips(ref, m) {
			continue
		}
		if m.Exists() {
			candidates = append(candidates, m)
		} else {
			past = append(past, m)
		}
	}
	prefer := func(better func(*rules.Model) bool) {
		if !ref.IsGlob() && slices.ContainsFunc(candidates, better) {
			candidates = list.Filter(candidates, better)
		}
	}
	prefer(func(m *rules.Model) bool { return !m.IsAside() })
	prefer(func(m *rules.Model) bool { return ref.Owner == "" || m.Owner() == ref.Owner })
	// Someone else's namesake on another cloud is not what is meant.
	prefer(func(m *rules.Model) bool { return !p.Elsewhere(m) || !m.AnotherUsers() })
	return candidates, past
}

// globSkips keeps a glob from reaching further than whoever typed it would think, and says so.
func (p *planner) globSkips(ref plan.ModelRef, m *rules.Model) bool {
	anotherUsers := ref.Owner == "" && m.AnotherUsers()
	if anotherUsers && p.Purpose != plan.Status {
		p.warn("%s skips %s, which is another user's: '*/%s' means everyone's", ref, m.Label(), ref.Name)
		return true
	}
	anotherControllers := m.IsAside() && m.Listed
	if anotherControllers && !p.Purpose.Sweeps() {
		p.warn("%s skips %s, which is on controller %s", ref, m.Label(), m.Controller.Name)
		return true
	}
	what := p.unchecked(ref, m)
	if what != "" && m.Exists() {
		p.doubt("%s skips %s, since nothing tells its %s: name it by its UUID if it is meant", ref, m.Label(), what)
	}
	return what != ""
}

// isOn reports whether m is known to be on the named controller, or known to be on another.
func (p *planner) isOn(m *rules.Model, name string) (on, onAnother bool) {
	for _, controller := range p.Record.Controllers {
		if controller.Name == name || controller.UUID == name {
			on = slices.Contains(m.Controllers, controller.UUID)
			return on, !on && len(m.Controllers) > 0
		}
	}
	byFile := m.Record != nil && m.Record.ControllerName == name
	return byFile || slices.Contains(m.Controllers, name), false
}

// ruledOut reports whether m is known to have another owner or controller than ref names.
func (p *planner) ruledOut(ref plan.ModelRef, m *rules.Model) bool {
	if _, onAnother := p.isOn(m, ref.Controller); onAnother && ref.Controller != "" {
		return true
	}
	bothKnown := ref.Owner != "" && m.Owner() != ""
	return bothKnown && !rules.Glob(ref.Owner, m.Owner())
}

// unchecked returns what ref asks of a model and nothing tells of m: "owner", "controller" or "".
func (p *planner) unchecked(ref plan.ModelRef, m *rules.Model) string {
	asksOwner := ref.Owner != "" && ref.Owner != "*"
	if asksOwner && m.Owner() == "" {
		return "owner"
	}
	if on, _ := p.isOn(m, ref.Controller); !on && ref.Controller != "" {
		return "controller"
	}
	return ""
}

// refuseNamesake refuses a model that has the name but may not be the one meant.
func (p *planner) refuseNamesake(ref plan.ModelRef, m *rules.Model) {
	resumed := m.Journal != nil && !m.Listed
	if p.Purpose != plan.Kill || resumed {
		return
	}
	onlyInFile := m.Record != nil && !m.Listed
	if m.IsAside() && !onlyInFile {
		p.halt(m, plan.ReasonNamesake, "%s is of controller %s: to remove it, name it as %s:%s", m.Label(), m.Controller.Name, m.Controller.Name, ref)
		return
	}
	if blind := p.blindRegionBeside(m); blind != nil && !m.Listed && !ref.IsGlob() {
		p.halt(m, plan.ReasonAmbiguous, "%s could not be listed, and may have another model named %s: if you mean %s, name it by its UUID", blind.Label(), ref, m.Label())
		return
	}
	if len(p.Consulted()) == 0 {
		return
	}
	if ref.Owner == "" && m.AnotherUsers() {
		p.halt(m, plan.ReasonNamesake, "%s belongs to another user: to remove it, name it as %s/%s", m.Label(), m.Owner(), m.Name)
	}
	// While its controller is dead, its UUID would be refused as well. The rules then say what works.
	dead := m.Controller != nil && m.Controller.Silent && !p.ControllerWasKilled(m.ControllerUUID)
	if dead && p.WhyNotCleared(m) != "" {
		return
	}
	if m.Record == nil && m.State != plan.StateGone {
		p.halt(m, plan.ReasonNamesake, "%s is known only from the cloud, and no controller that reaper asked proves it gone, so it may be "+
			"another model with the same name: if it is the one you mean, run %s", m.Label(), m.Command("kill", m.UUID))
	}
}

// blindRegionBeside returns a region other than m's whose instances could not be listed.
func (p *planner) blindRegionBeside(m *rules.Model) *rules.Region {
	return list.First(p.Regions, func(region *rules.Region) bool {
		return region.Unread[cloud.Instance] != nil && !slices.ContainsFunc(m.Proven, func(r *rules.Resource) bool { return r.Region == region })
	})
}

// resolveToNothing handles a name that no existing model has. That is success,
// unless leftovers that carry no name could be the model's.
func (p *planner) resolveToNothing(ref plan.ModelRef, past []*rules.Model) {
	p.unmatched = true
	for _, m := range past {
		onlyByNames := m.UUID == "" && len(m.Resources) > len(m.Proven)
		if onlyByNames && p.Purpose == plan.Kill && p.Policy.Include.NameMatches {
			p.refuseDoubtfulNames(m)
		}
	}
	hint := p.whatElse(ref.Name)
	if p.failIfUnexplained(ref, "no model is named "+ref.String()+hint+", but", latestKill(past)) {
		p.halted = true
		return
	}
	p.lastKills = append(p.lastKills, latestKill(past))
	if latestKill(past) != nil {
		return
	}
	nearMisses := list.Filter(p.Models, func(m *rules.Model) bool {
		couldBeMeant := m.Exists() && m.InView() && !p.isChosen[m]
		return couldBeMeant && resembles(ref.Name, m.Name)
	})
	if hint == "" && len(nearMisses) > 0 {
		hint = "; did you mean " + say.Labels(nearMisses) + "?"
	}
	p.unseen = true
	if !slices.ContainsFunc(past, (*rules.Model).Present) {
		p.doubt("no model matches %s in %s%s", ref, p.Searched(), hint)
	}
}

// resembles reports whether name is a likely correction of asked.
func resembles(asked, name string) bool {
	asked = strings.Trim(asked, "*?")
	if len(asked) <= 2 || name == "" {
		return false
	}
	return strings.Contains(name, asked) || levenshtein.ComputeDistance(asked, name) <= 2
}

// unchosenNameless returns the other models of which something is left, and nothing tells the name.
func (p *planner) unchosenNameless() []*rules.Model {
	return list.Filter(p.Models, func(m *rules.Model) bool {
		nameless := m.Name == "" && m.Exists() && !m.IsController
		return nameless && !p.isChosen[m]
	})
}

// failIfUnexplained reports leftovers that carry no name, and so could be those of a model that ref means.
func (p *planner) failIfUnexplained(ref plan.ModelRef, lead string, lastKill *plan.RememberedModel) (failed bool) {
	if !p.mustBeSure() {
		return false
	}
	var unexplained []*rules.Model
	for _, m := range p.unchosenNameless() {
		if p.ruledOut(ref, m) {
			continue
		}
		// What lay about when the name last meant a model is not that name's.
		if lastKill == nil || !slices.Contains(lastKill.Others, m.UUID) {
			unexplained = append(unexplained, m)
		} else if ref.IsGlob() {
			p.doubt("%s leaves %s, as its last run did: its leftovers carry no model name", ref, m.Label())
		}
	}
	if len(unexplained) > 0 {
		p.fail("%s %s has leftovers that carry no model name, of %s: name the model by its UUID, or pass --missing-ok if none is the one",
			lead, p.Searched(), say.Labels(unexplained))
	}
	return len(unexplained) > 0
}

// refuseDoubtfulNames guards a placeholder, which only short names suggest.
func (p *planner) refuseDoubtfulNames(m *rules.Model) {
	var endings []string
	for _, r := range m.Resources {
		for _, name := range list.Filter(r.ShortNames(), m.Fits) {
			endings = list.Set(endings, []string{name.UUID})
		}
	}
	if len(endings) > 1 {
		p.halt(m, plan.ReasonAmbiguous, "the names that match %s come from several models, whose UUIDs end in %s: name one by its UUID", m.Name, say.Some(endings))
	} else if len(p.Consulted()) > 0 {
		p.halt(m, plan.ReasonNamesake, "only names suggest a model %s, so it may be another model with the same name: add --no-juju if it is yours", m.Name)
	}
}
