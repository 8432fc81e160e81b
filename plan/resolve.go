package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// resolve marks the models that the command is about.
func (b *builder) resolve() {
	selection := b.in.Selection
	switch {
	case b.in.Earlier != nil && b.in.Purpose != Sweep:
		b.selectEarlier()
		return
	case selection.Empty():
		for _, m := range b.models {
			m.selected = m.exists() || b.sweptInPart(m)
		}
		return
	}
	for _, ref := range selection.Models {
		if ref.UUID != "" {
			b.model(ref.UUID).selected = true
		} else {
			b.resolveName(ref)
		}
	}
	if len(selection.Tags) > 0 {
		if !b.selectWhere("--tag "+formatTags(selection.Tags), func(m *model) bool { return m.tagged(selection.Tags) }) {
			b.warnOfUntaggable()
		}
	}
	for _, uuid := range selection.Controllers {
		b.selectWhere("controller "+uuid, func(m *model) bool {
			// Without --kill-controller, --all-models means the hosted ones.
			wanted := !m.isController || b.in.Policy.KillController || b.in.Purpose == Status
			return wanted && slices.Contains(m.controllerUUIDs(), uuid)
		})
	}
}

// exists reports whether anything is left of m, in the cloud or in a record.
func (m *model) exists() bool {
	return m.uuid != "" && (m.present() || m.listed || (m.record != nil && !m.departed))
}

// nameless reports whether something is left of m, and none of it tells its name.
func (m *model) nameless() bool { return m.name == "" && m.exists() }

// sweptInPart reports whether an earlier sweep of m left only opt-in kinds, which this one includes.
func (b *builder) sweptInPart(m *model) bool {
	include := b.in.Policy.Include
	return b.in.Purpose == Sweep && m.memory != nil && m.memory.Reason != ReasonRequested &&
		slices.ContainsFunc(m.nodes, func(n *node) bool {
			return n.weak && include.NameMatches || slices.Contains(b.included, rules.Evidence(n.evidence).Include)
		})
}

func (b *builder) selectEarlier() {
	for _, earlier := range b.in.Earlier.Models {
		if b.in.Shrink && earlier.Action != Delete {
			continue
		}
		if earlier.UUID != "" {
			m := b.model(earlier.UUID)
			m.selected = true
			m.learnName(earlier.Name, rankJournal)
			m.isController = m.isController || earlier.IsController
			continue
		}
		for _, m := range b.models {
			m.selected = m.selected || (m.uuid == "" && m.name == earlier.Name)
		}
	}
}

func (b *builder) selectWhere(what string, matches func(*model) bool) (found bool) {
	for _, m := range b.models {
		if (m.exists() || len(m.nodes) > 0) && matches(m) {
			m.selected, found = true, true
		}
	}
	if !found {
		b.unmatched = true
		b.warn("no model matches %s in %s", what, b.searched())
	}
	return found
}

// warnOfUntaggable names the models of which too little is left to carry a user's tags.
func (b *builder) warnOfUntaggable() {
	nameless := slices.DeleteFunc(slices.Clone(b.models), func(m *model) bool { return !m.nameless() })
	if len(nameless) > 0 {
		b.warn("leftover groups and ports may lack a model's tags, and there are some of %s", labels(nameless))
	}
}

// tagged reports whether a resource of m has all the tags, or had them when an
// earlier run selected it.
func (m *model) tagged(tags map[string]string) bool {
	hasAll := func(have map[string]string) bool {
		for key, want := range tags {
			if value, ok := have[key]; !ok || value != want {
				return false
			}
		}
		return true
	}
	return (m.memory != nil && hasAll(m.memory.Tags)) ||
		slices.ContainsFunc(m.nodes, func(n *node) bool { return n.proven() && hasAll(n.Tags) })
}

func formatTags(tags map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, key+"="+tags[key])
	}
	return strings.Join(pairs, ",")
}

func (b *builder) resolveName(ref ModelRef) {
	candidates, past := b.candidates(ref)
	if len(candidates) == 0 {
		b.resolveToNothing(ref, past)
		return
	}
	for _, m := range candidates {
		m.selected = true
	}
	if ref.isGlob() {
		selectRemnants(past)
	}
	switch {
	case b.in.Purpose == Status:
	case len(candidates) > 1 && !ref.isGlob():
		b.refuse(nil, ReasonAmbiguous, "%s could mean %s: name the one you mean by its UUID", ref, labels(candidates))
	case b.in.Purpose == Kill:
		for _, m := range candidates {
			b.refuseNamesake(ref, m)
		}
	}
}

// candidates returns the models that ref could mean, and apart from them those
// that have its name and nothing proven left.
func (b *builder) candidates(ref ModelRef) (candidates, past []*model) {
	for _, m := range b.models {
		switch {
		case m.name == "" || !rules.Glob(ref.Name, m.name):
		case ref.Owner != "" && m.knownOwner() != "" && m.knownOwner() != ref.Owner:
		case ref.Controller != "" && !b.mayBeOn(m, ref.Controller):
		case m.exists():
			candidates = append(candidates, m)
		default:
			past = append(past, m)
		}
	}
	if ref.isGlob() {
		return candidates, past
	}
	narrow := func(keep func(*model) bool) {
		if slices.ContainsFunc(candidates, keep) {
			candidates = slices.DeleteFunc(candidates, func(m *model) bool { return !keep(m) })
		}
	}
	if ref.Owner != "" {
		narrow(func(m *model) bool { return m.knownOwner() == ref.Owner })
	}
	// Someone else's namesake on another cloud is not what is meant.
	narrow(func(m *model) bool { return !b.elsewhere(m) || !b.anotherOwners(m) })
	return candidates, past
}

func (m *model) knownOwner() string {
	if m.owner == "" && m.memory != nil {
		return m.memory.Owner
	}
	return m.owner
}

// mayBeOn reports whether nothing says that m is on another controller than the named one.
func (b *builder) mayBeOn(m *model, name string) bool {
	uuids := m.controllerUUIDs()
	for _, c := range b.in.Record.Controllers {
		if c.Name == name || c.UUID == name {
			return len(uuids) == 0 || slices.Contains(uuids, c.UUID)
		}
	}
	return true
}

// elsewhere reports whether m's record puts it outside every view.
func (b *builder) elsewhere(m *model) bool {
	return m.record != nil && !m.present() &&
		!slices.ContainsFunc(b.views, func(v *view) bool { return sameRegion(m.record, v) })
}

// anotherOwners reports whether m is listed as someone's other than the user's.
func (b *builder) anotherOwners(m *model) bool {
	c := b.controller(m.controllerUUID())
	return m.listed && c != nil && c.User != "" && m.owner != "" && m.owner != c.User
}

// refuseNamesake refuses a model that has the name but may not be the one meant.
func (b *builder) refuseNamesake(ref ModelRef, m *model) {
	switch {
	case m.memory != nil || len(b.in.Record.Controllers) == 0:
	case m.listed:
		if ref.Owner == "" && !ref.isGlob() && b.anotherOwners(m) {
			b.refuse(m, ReasonNamesake, "%s belongs to another user: to remove it, name it as %s/%s", m.label(), m.owner, m.name)
		}
	case m.record == nil && b.stateOf(m) != StateGone:
		b.refuse(m, ReasonNamesake, "%s is known only from the cloud, and no controller in play proves it gone, so it may be "+
			"somebody's namesake: if it is the one you mean, run reaper kill %s", m.label(), m.uuid)
	}
}

// selectRemnants selects the models of which something may be left that has only
// a short name, or is opt-in, or is hidden from listings.
func selectRemnants(past []*model) {
	for _, m := range past {
		m.selected = m.selected || len(m.nodes) > 0 || len(m.remembered) > 0
	}
}

// resolveToNothing handles a name that no existing model has. That is success,
// unless leftovers that carry no name could be the model's.
func (b *builder) resolveToNothing(ref ModelRef, past []*model) {
	b.unmatched = true
	selectRemnants(past)
	var lastKill *RememberedModel
	for _, m := range past {
		if m.memory != nil && (lastKill == nil || m.memory.At.After(lastKill.At)) {
			lastKill = m.memory
		}
		if m.uuid == "" && len(m.nodes) > 0 && b.in.Purpose == Kill && b.in.Policy.Include.NameMatches {
			b.refuseDoubtfulNames(m)
		}
	}
	var unexplained []*model
	var nearMisses []string
	for _, m := range b.models {
		switch {
		case !m.exists() || slices.ContainsFunc(b.in.Selection.Models, func(other ModelRef) bool { return other.UUID == m.uuid }):
		// What lay about when the name last meant a model is not that name's.
		case m.name == "" && (lastKill == nil || !slices.Contains(lastKill.Others, m.uuid)):
			unexplained = append(unexplained, m)
		case m.name != "" && resembles(ref.Name, m.name):
			nearMisses = append(nearMisses, m.label())
		}
	}
	if len(unexplained) > 0 && !b.in.Policy.MissingOK && b.in.Purpose != Status {
		b.fail("no model is named %s, but %s has leftovers that carry no model name, of %s: "+
			"name the model by its UUID, or pass --missing-ok if none is the one", ref, b.searched(), labels(unexplained))
		b.halted = true
		return
	}
	message := fmt.Sprintf("no model matches %s in %s", ref, b.searched())
	if len(nearMisses) > 0 {
		message += "; did you mean " + listSome(nearMisses) + "?"
	}
	b.warn("%s", message)
}

// refuseDoubtfulNames guards a model that only short names suggest.
func (b *builder) refuseDoubtfulNames(m *model) {
	suffixes := map[string]bool{}
	for _, n := range m.nodes {
		for _, r := range rules.ShortNames(n.Kind, n.Name) {
			if r.Fits(m.uuid, m.name) && r.UUID != "" {
				suffixes[r.UUID] = true
			}
		}
	}
	switch {
	case len(suffixes) > 1:
		b.refuse(m, ReasonAmbiguous, "the names that match %s come from several models, whose UUIDs end in %s: name one by its UUID",
			m.name, listSome(slices.Sorted(maps.Keys(suffixes))))
	case len(b.in.Record.Controllers) > 0:
		b.refuse(m, ReasonNamesake, "only names suggest a model %s, so it may be somebody's namesake: add --no-juju if it is yours", m.name)
	}
}

// searched names the scopes of the views.
func (b *builder) searched() string {
	places := make([]string, len(b.views))
	for i, v := range b.views {
		places[i] = describeScope(v.Scope)
	}
	return listSome(places)
}

func describeScope(s cloud.Scope) string {
	account := s.Account
	if s.AccountName != "" {
		account = s.AccountName + " (" + s.Account + ")"
	}
	return account + "/" + s.Region
}
