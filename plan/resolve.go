package plan

import (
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
			m.selected = m.exists() || b.sweptInPart(m) || slices.ContainsFunc(m.nodes, func(n *node) bool { return n.mark.Model != "" })
		}
		return
	}
	for _, ref := range selection.Models {
		if ref.UUID != "" {
			b.resolveUUID(ref)
		}
	}
	if len(selection.Tags) > 0 {
		if !b.selectWhere("--tag "+formatTags(selection.Tags), b.doubt, func(m *model) bool { return m.tagged(selection.Tags) }) {
			b.warnOfUntaggable()
		}
	}
	for _, uuid := range selection.Controllers {
		say := b.doubt
		if c := b.controller(uuid); c != nil && c.Answered {
			say = b.warn
		}
		b.selectWhere("controller "+uuid, say, func(m *model) bool {
			// Without --kill-controller, --all-models means the hosted ones.
			wanted := !m.isController || b.in.Policy.KillController || b.in.Purpose == Status
			return wanted && slices.Contains(m.controllerUUIDs(), uuid)
		})
	}
	// Names come last, since only leftovers that nothing else selects can be theirs.
	for _, ref := range selection.Models {
		if ref.UUID == "" {
			b.resolveName(ref)
		}
	}
}

func (b *builder) resolveUUID(ref ModelRef) {
	m := b.model(ref.UUID)
	m.selected = true
	if len(m.nodes)+len(m.remembered) == 0 && m.record == nil && m.memory == nil && !m.moved {
		b.doubt("no model matches %s in %s%s", ref, b.searched(), b.whatElse(ref.UUID))
	}
}

// whatElse says what a word that names no model is the id or name of, if anything.
func (b *builder) whatElse(word string) (hint string) {
	if b.controller(word) != nil || slices.ContainsFunc(b.models, func(m *model) bool { return m.controllers[word] }) {
		return "; that is a controller's UUID, whose models -c " + word + " --all-models selects"
	}
	b.eachNode(func(n *node) {
		switch {
		case hint != "" || (n.ID != word && n.Name != word):
		case n.proven():
			hint = "; that is " + n.label() + ", in model " + n.model.label() + ": reaper takes whole models only"
		default:
			hint = "; that is " + n.label() + ", which is in no model"
		}
	})
	return hint
}

// exists reports whether anything is left of m, in the cloud or in a record.
func (m *model) exists() bool {
	return m.uuid != "" && (m.present() || m.listed || (m.record != nil && !m.departed))
}

// nameless reports whether something is left of m, and none of it tells its name.
func (m *model) nameless() bool { return m.name == "" && m.exists() && !m.isController }

// sweptInPart reports whether an earlier sweep of m left only opt-in kinds, which this one includes.
func (b *builder) sweptInPart(m *model) bool {
	return b.in.Purpose == Sweep && m.memory != nil && m.memory.Reason != ReasonRequested && slices.ContainsFunc(m.nodes, b.optedIn)
}

// optedIn reports whether an --include word makes up for what n's evidence lacks.
func (b *builder) optedIn(n *node) bool {
	return n.weak && b.in.Policy.Include.NameMatches || slices.Contains(b.included, rules.Evidence(n.evidence).Include)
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

// selectWhere selects the models that match. Unless an earlier run knew one, it says so if there are none.
func (b *builder) selectWhere(what string, say func(string, ...any), matches func(*model) bool) (found bool) {
	repeated := false
	for _, m := range b.models {
		if (m.exists() || len(m.nodes) > 0) && matches(m) {
			m.selected, found = true, true
		}
		repeated = repeated || (m.memory != nil && matches(m))
	}
	if b.unmatched = b.unmatched || !found; !found && !repeated {
		say("no model matches %s in %s", what, b.searched())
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
		if m.selected = true; b.unchecked(ref, m) != "" {
			b.doubt("%s is taken to mean %s, although nothing tells its %s", ref, m.label(), b.unchecked(ref, m))
		}
	}
	if ref.isGlob() {
		selectRemnants(past)
		b.failIfUnexplained(ref, "more models than those shown may match "+ref.String()+", since", latestKill(append(past, candidates...)))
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
		case b.ruledOut(ref, m):
		case ref.isGlob() && b.unchecked(ref, m) != "":
			if m.exists() {
				b.doubt("%s skips %s, since nothing tells its %s: name it by its UUID if it is meant", ref, m.label(), b.unchecked(ref, m))
			}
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

// isOn reports whether m is known to be on the named controller, or known to be on another.
func (b *builder) isOn(m *model, name string) (on, onAnother bool) {
	uuids := m.controllerUUIDs()
	for _, c := range b.in.Record.Controllers {
		if c.Name == name || c.UUID == name {
			on = slices.Contains(uuids, c.UUID)
			return on, !on && len(uuids) > 0
		}
	}
	return slices.Contains(uuids, name) || (m.record != nil && m.record.ControllerName == name), false
}

// ruledOut reports whether m is known to have another owner or controller than ref names.
func (b *builder) ruledOut(ref ModelRef, m *model) bool {
	_, onAnother := b.isOn(m, ref.Controller)
	return (ref.Controller != "" && onAnother) || (ref.Owner != "" && m.knownOwner() != "" && m.knownOwner() != ref.Owner)
}

// unchecked returns what ref asks of a model and nothing tells of m: "owner", "controller" or "".
func (b *builder) unchecked(ref ModelRef, m *model) string {
	switch on, _ := b.isOn(m, ref.Controller); {
	case ref.Owner != "" && m.knownOwner() == "":
		return "owner"
	case ref.Controller != "" && !on:
		return "controller"
	}
	return ""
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
	lastKill := latestKill(past)
	for _, m := range past {
		if m.uuid == "" && len(m.nodes) > 0 && b.in.Purpose == Kill && b.in.Policy.Include.NameMatches {
			b.refuseDoubtfulNames(m)
		}
	}
	hint := b.whatElse(ref.Name)
	if b.failIfUnexplained(ref, "no model is named "+ref.String()+hint+", but", lastKill) {
		b.halted = true
		return
	}
	var nearMisses []string
	for _, m := range b.models {
		if m.exists() && m.name != "" && !m.selected && resembles(ref.Name, m.name) {
			nearMisses = append(nearMisses, m.label())
		}
	}
	if hint == "" && len(nearMisses) > 0 {
		hint = "; did you mean " + listSome(nearMisses) + "?"
	}
	if lastKill == nil {
		b.doubt("no model matches %s in %s%s", ref, b.searched(), hint)
	}
}

func latestKill(models []*model) (latest *RememberedModel) {
	for _, m := range models {
		if m.memory != nil && (latest == nil || m.memory.At.After(latest.At)) {
			latest = m.memory
		}
	}
	return latest
}

// failIfUnexplained reports leftovers that carry no name, and so could be those of a model that ref means.
func (b *builder) failIfUnexplained(ref ModelRef, lead string, lastKill *RememberedModel) (failed bool) {
	if b.in.Policy.MissingOK || b.in.Purpose == Status {
		return false
	}
	var unexplained []*model
	for _, m := range b.models {
		switch {
		case !m.nameless() || m.selected || b.ruledOut(ref, m):
		// What lay about when the name last meant a model is not that name's.
		case lastKill == nil || !slices.Contains(lastKill.Others, m.uuid):
			unexplained = append(unexplained, m)
		case ref.isGlob():
			b.doubt("%s leaves %s, as its last run did: its leftovers carry no model name", ref, m.label())
		}
	}
	if len(unexplained) > 0 {
		b.fail("%s %s has leftovers that carry no model name, of %s: name the model by its UUID, or pass --missing-ok if none is the one",
			lead, b.searched(), labels(unexplained))
	}
	return len(unexplained) > 0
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
