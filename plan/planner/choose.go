package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// chooseModels resolves the selection. A selector that matches nothing chooses nothing.
func (p *planner) chooseModels() {
	switch {
	case p.Purpose == plan.Sweep && p.Underway:
		// From here on it follows only the models that it removes whole.
		p.add(list.Filter(p.Models, func(m *rules.Model) bool { return p.Approved(m).Action == plan.Delete })...)
	case p.FollowsModels():
		p.add(list.Map(p.FollowedModels(), p.ModelOf)...)
	case p.Selection.Empty():
		p.add(list.Filter(p.Models, p.worthALook)...)
	default:
		p.resolveSelection()
	}
	// A selection only narrows a sweep.
	if p.Purpose == plan.Sweep && !p.Underway {
		maps.DeleteFunc(p.isChosen, func(m *rules.Model, _ bool) bool { return !p.worthALook(m) })
	}
	delete(p.isChosen, nil)
	p.chosen = list.Filter(p.Models, func(m *rules.Model) bool { return p.isChosen[m] })
	// One that is also named outright is refused.
	p.skipped = list.Filter(p.Models, func(m *rules.Model) bool { return p.isSkipped[m] && !p.isChosen[m] })
}

func (p *planner) add(models ...*rules.Model) {
	for _, m := range models {
		p.isChosen[m] = true
	}
}

// addMatches chooses what a glob, --tag or --all-models has matched, less what a kill skips. It returns those that it chose.
func (p *planner) addMatches(matches []*rules.Model) (chosen []*rules.Model) {
	for _, m := range matches {
		if p.Purpose == plan.Kill && p.WhySkipped(m) != nil {
			p.isSkipped[m] = true
		} else {
			chosen = append(chosen, m)
		}
	}
	p.add(chosen...)
	return chosen
}

// worthALook reports whether something is left of m, if only a copied tag, or
// opt-in kinds that an earlier sweep left and this one includes.
func (p *planner) worthALook(m *rules.Model) bool {
	if !m.InView() {
		return false
	}
	sweptInPart := p.Purpose.Sweeps() && m.Journal != nil && m.Journal.Reason != plan.ReasonRequested
	return m.Exists() || slices.ContainsFunc(m.Resources, func(r *rules.Resource) bool {
		if r.Evidence.OfWorkload() && (p.Purpose == plan.Status || p.Owed(r)) {
			return true
		}
		return r.Signature.Model != "" || (sweptInPart && p.OptedIn(r))
	})
}

func (p *planner) resolveSelection() {
	for _, ref := range p.Selection.Models {
		if ref.UUID != "" {
			p.resolveUUID(ref)
		}
	}
	if len(p.Selection.Tags) > 0 {
		p.resolveTags(p.Selection.Tags)
	}
	for _, uuid := range p.Selection.Controllers {
		p.resolveController(uuid)
	}
	// Names come last, since only leftovers that nothing else selects can be theirs.
	for _, ref := range p.Selection.Models {
		if ref.UUID == "" {
			p.resolveName(ref)
		}
	}
}

func (p *planner) resolveUUID(ref plan.ModelRef) {
	m := p.Model(ref.UUID)
	p.add(m)
	inCloud := len(m.Resources)+len(m.Remembered) > 0
	heardOf := m.Record != nil || m.Journal != nil || m.Moved
	if inCloud || heardOf {
		return
	}
	p.unseen = true
	p.doubt("no model matches %s in %s%s", ref, p.Searched(), p.whatElse(ref.UUID))
	for _, c := range p.Record.Controllers {
		failed := c.Aside && !c.Answered && len(p.Consulted()) > 0 // with --no-juju, none is asked
		if failed && p.mustBeSure() {
			p.fail("controller %s may have %s, and did not answer: pass --missing-ok if it does not", c.Name, ref)
		}
	}
}

func (p *planner) resolveController(uuid string) {
	tell := p.doubt
	if controller := p.Controller(uuid); controller != nil && controller.Answered {
		tell = p.warn
	}
	// Without --kill-controller, --all-models means the hosted ones.
	withItsOwn := p.Policy.KillController || p.Purpose == plan.Status
	p.addWhere("controller "+uuid, tell, func(m *rules.Model) bool {
		// Its tags may name a controller that it has left.
		if m.Listed && m.ControllerUUID != uuid {
			return false
		}
		if m.IsController && !withItsOwn {
			return false
		}
		return slices.Contains(m.Controllers, uuid)
	})
}

// resolveTags chooses each model of which a resource has all the tags, or had them when an earlier run chose it.
func (p *planner) resolveTags(tags map[string]string) {
	keys := slices.Sorted(maps.Keys(tags))
	hasAll := func(have map[string]string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			value, tagged := have[key]
			return !tagged || value != tags[key]
		})
	}
	pairs := list.Map(keys, func(key string) string { return key + "=" + tags[key] })
	hasThem := func(m *rules.Model) bool {
		byJournal := m.Journal != nil && hasAll(m.Journal.Tags)
		byTags := hasAll(m.ConfigTags()) || slices.ContainsFunc(m.Proven, func(r *rules.Resource) bool { return m.HasOwnTags(r) && hasAll(r.Tags) })
		return m.InView() && (byJournal || byTags)
	}
	if !p.addWhere("--tag "+strings.Join(pairs, ","), p.doubt, hasThem) {
		p.lastKills = append(p.lastKills, latestKill(list.Filter(p.Models, hasThem)))
	}

	var leaked, strangers []*rules.Model
	for _, m := range p.Models {
		if p.isChosen[m] || p.isSkipped[m] || !p.tagsUnknown(m) {
			continue
		}
		nobodyHasIt := m.Departed || len(p.Consulted()) == 0 || m.ControllerUUID == ""
		// Where nothing matches, one that a known controller did not show is as likely to be meant.
		withheld := m.Controller != nil && p.unseen
		switch {
		case m.Listed:
			p.mayMatch = append(p.mayMatch, m)
			p.fail("--tag may match %s, whose resource-tags cannot be read: %s", m.Label(), m.WhyRecordIsUnread())
		case nobodyHasIt || withheld:
			leaked = append(leaked, m)
		default:
			strangers = append(strangers, m)
		}
	}
	for _, m := range p.knownOnlyByCopies() {
		if m.Listed && p.unseen && p.mustBeSure() {
			p.fail("--tag matches a copy of %s, which controller %s has: name that with -c", m.Label(), m.Controller.Name)
		}
	}
	if len(leaked) > 0 && p.mustBeSure() {
		p.mayMatch = append(p.mayMatch, leaked...)
		p.fail("--tag may match %s, whose leftovers bear no resource-tags: name the model by its UUID, or pass --missing-ok if none is the one", say.Labels(leaked))
	} else if unknown := slices.Concat(leaked, strangers); len(unknown) > 0 {
		p.warn("--tag cannot be checked for %s, whose resources here bear no resource-tags", say.Labels(unknown))
	}
}

// mustBeSure reports whether finding no model passes for success only if none can have been missed.
func (p *planner) mustBeSure() bool { return p.Purpose.Ends() && !p.Policy.MissingOK }

// knownOnlyByCopies returns the models of which nothing is here but a copy with one of the selected tags.
func (p *planner) knownOnlyByCopies() (models []*rules.Model) {
	for _, r := range p.Resources {
		for key, value := range p.Selection.Tags {
			if r.Signature.CopyOf != "" && r.Formerly != nil && r.Tags[key] == value && !r.Formerly.Present() {
				models = list.AppendNew(models, r.Formerly)
			}
		}
	}
	return models
}

// tagsUnknown reports whether m may have the selected resource-tags, and nothing shows them.
func (p *planner) tagsUnknown(m *rules.Model) bool {
	if len(p.Selection.Tags) == 0 || m.ConfigTags() != nil || !m.InView() {
		return false
	}
	// A dying model's config often fails, and matters only while it has something here.
	if !m.Present() {
		return m.ConfigUnread()
	}
	for key := range p.Selection.Tags {
		if m.Journal != nil && m.Journal.Tags[key] != "" {
			return false
		}
	}
	return !m.ShowsTags()
}

// addWhere chooses the models that match, and reports whether any does. If none does it says so, unless an earlier run knew one.
func (p *planner) addWhere(what string, tell func(string, ...any), matches func(*rules.Model) bool) bool {
	matching := list.Filter(p.Models, matches)
	found := list.Filter(matching, func(m *rules.Model) bool { return m.Exists() || len(m.Resources) > 0 })
	p.addMatches(found)
	if len(found) > 0 {
		return true
	}
	p.unmatched = true
	if latestKill(matching) == nil {
		p.unseen = true
		tell("no model matches %s in %s", what, p.Searched())
	}
	return false
}

func latestKill(models []*rules.Model) (latest *plan.RememberedModel) {
	for _, m := range models {
		if m.Journal == nil {
			continue
		}
		if latest == nil || m.Journal.At.After(latest.At) {
			latest = m.Journal
		}
	}
	return latest
}

// whatElse says what a word that names no model is the id or name of, if anything.
func (p *planner) whatElse(word string) string {
	if p.Controller(word) != nil || slices.ContainsFunc(p.Models, func(m *rules.Model) bool { return slices.Contains(m.Controllers, word) }) {
		return "; that is a controller's UUID, whose models -c " + word + " --all-models selects"
	}
	r := list.First(p.Resources, func(r *rules.Resource) bool { return r.ID == word || r.Name == word })
	if r == nil {
		return ""
	}
	if r.Proven() {
		return "; that is " + r.Label() + ", in model " + r.Owner.Label() + ": reaper takes whole models only"
	}
	return "; that is " + r.Label() + ", which is in no model"
}
