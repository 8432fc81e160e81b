package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Life is what a model's proven resources say of how long it may stay.
type Life struct {
	// Name is the model's, which a mark remembers once nothing else tells it.
	Name string
	// Youngest is zero if nothing has a date. Undated means that something lacks one that it should have.
	Youngest time.Time
	Undated  bool
	Hold     *plan.Hold
	// TTL is the longest that a tag gives. Partial means that it does not speak for the whole model.
	TTL     time.Duration
	Partial bool
	// Unreadable holds the tags that give none, as key=value.
	Unreadable []string
	// LostTTL means that it was marked for a tag that has since been taken away.
	LostTTL bool
	// Marked means that anything has a mark of the model, good or not.
	Marked bool

	// spent means that no instance is left, and no volume that tells its age.
	spent bool
	// ageless means that all its dates are those of volumes from other models.
	ageless bool
	// garbled means that a mark cannot be read.
	garbled bool
	// marks are those that stand.
	marks []Due
	// promised is the latest time that any notice has named. Whatever its
	// own policy, no sweep takes the model sooner.
	promised time.Time
}

// Life reads m's dates, lifespans, holds and marks.
func (m *Model) Life() Life {
	if m.life != nil {
		return *m.life
	}
	life := Life{Name: m.Name, Hold: longestHold(m)}
	life.readDates(m)
	life.readTTL(m)
	life.readMarks(m)
	hasMachine := m.launching() || slices.ContainsFunc(m.Proven, (*Resource).isAtWork)
	for _, mark := range life.marks {
		if !hasMachine {
			life.recall(m, mark)
		}
		// A config that was not read, as in an outage, has not lost its tag.
		seen := !mark.FromConfig || m.ConfigTags() != nil
		hasNone := life.TTL == 0 || life.Partial
		if mark.TTL > 0 && seen && hasNone {
			life.LostTTL = true
		}
	}
	m.life = &life
	return life
}

func (l *Life) readDates(m *Model) {
	l.spent = true
	ownDate := false
	for _, r := range m.Proven {
		if kinds[r.Kind].renewed {
			continue
		}
		dated := !r.Created.IsZero()
		if r.lacksDate() {
			l.Undated = true
		}
		tellsAge := dated || r.lacksDate()
		if r.isAtWork() || (r.Kind == cloud.Volume && tellsAge) {
			l.spent = false
		}
		if r.Created.After(l.Youngest) {
			l.Youngest = r.Created
		}
		if dated && !ownDate {
			ownDate = !m.imported(r)
		}
	}
	// A model of a minute may have imported a volume of a year.
	l.ageless = !ownDate && !l.Youngest.IsZero()
}

func (l *Life) readTTL(m *Model) {
	lifespans := m.lifespansOfWhole()
	someLack := false
	if len(lifespans) == 0 {
		// One tagged server or volume does not speak for a model whose other machines have no end.
		deciding := m.Instances()
		if len(deciding) == 0 {
			deciding = m.volumes()
		}
		someLack = slices.ContainsFunc(deciding, func(r *Resource) bool { return len(valuesOf(r.Tags, plan.TagTTL)) == 0 })
	}
	hasOwn := m.hasTTLInConfig()
	for _, r := range m.Proven {
		tagged := valuesOf(r.Tags, plan.TagTTL)
		lifespans = append(lifespans, tagged...)
		if len(tagged) > 0 && m.HasOwnTags(r) {
			hasOwn = true
		}
	}
	for _, value := range lifespans {
		ttl, err := text.ParseDuration(strings.TrimSpace(value))
		if err != nil {
			l.Unreadable = append(l.Unreadable, plan.TagTTL+"="+value)
		}
		l.TTL = max(l.TTL, ttl)
	}
	l.Unreadable = list.Set(l.Unreadable)
	l.Partial = l.TTL > 0 && (someLack || !hasOwn)
}

// lifespansOfWhole returns those that speak for all of m: its config's, which may have changed since Juju
// tagged anything. Where instances show no tags and no controller lists m, what all its volumes or applications have counts.
func (m *Model) lifespansOfWhole() []string {
	if !m.Present() {
		return nil
	}
	lifespans := valuesOf(m.ConfigTags(), plan.TagTTL)
	if m.Listed || m.Proven[0].Region.TagsInstances() {
		return lifespans
	}
	for _, r := range list.Filter(m.Proven, (*Resource).ShowsTags) {
		tagged := valuesOf(r.Tags, plan.TagTTL)
		if len(tagged) == 0 {
			return nil
		}
		lifespans = append(lifespans, tagged...)
	}
	return lifespans
}

// HasOwnTags reports whether r's tags may select m, or give it an end. A volume keeps its tags when it is
// imported, and nothing need show that it was. So where a controller has the model, no volume's count.
func (m *Model) HasOwnTags(r *Resource) bool {
	return r.Kind != cloud.Volume || (!m.Listed && !m.imported(r))
}

func (m *Model) volumes() []*Resource {
	return list.Filter(m.Proven, func(r *Resource) bool { return r.Kind == cloud.Volume })
}

func (m *Model) hasTTLInConfig() bool { return len(valuesOf(m.ConfigTags(), plan.TagTTL)) > 0 }

// imported reports whether r is a volume that shows a former life in another model.
func (m *Model) imported(r *Resource) bool {
	if r.Kind != cloud.Volume {
		return false
	}
	if slices.ContainsFunc(stateOf(r.Resource), func(value string) bool { return isAnothers(value, m.UUID) }) {
		return true
	}
	names := r.ShortNames()
	// A name without digits tells nothing against a model whose own is unknown.
	tells := func(name Name) bool { return name.UUID != "" || m.Name != "" }
	return !slices.ContainsFunc(names, m.Fits) && slices.ContainsFunc(names, tells)
}

func (l *Life) readMarks(m *Model) {
	var ended time.Time
	for _, r := range m.Proven {
		for _, value := range valuesOf(r.Tags, plan.TagMark) {
			if isAnothers(value, m.UUID) {
				continue
			}
			l.Marked = true
			mark, readable := readDue(value)
			if !readable {
				l.garbled = true
				continue
			}
			if mark.Ended.After(ended) {
				ended = mark.Ended
			}
			if mark.Notice.Due.After(l.promised) {
				l.promised = mark.Notice.Due
			}
			if mark.Model != "" || !m.mayHaveInherited(r) {
				l.marks = append(l.marks, mark)
			}
		}
	}
	if !ended.IsZero() {
		l.marks = list.Filter(l.marks, func(mark Due) bool { return mark.Notice.At.After(ended) })
	}
}

// mayHaveInherited reports whether r is a volume whose name does not show that Juju made it for m.
func (m *Model) mayHaveInherited(r *Resource) bool {
	madeForIt := func(name Name) bool { return name.UUID != "" && m.Fits(name) }
	return r.Kind == cloud.Volume && !slices.ContainsFunc(r.ShortNames(), madeForIt)
}

// recall puts back what the model's machines told when it was marked. So a sweep that
// was cut short after their deletes is finished by the next, which needs no journal.
func (l *Life) recall(m *Model, mark Due) {
	l.Name = cmp.Or(l.Name, mark.Name)
	if mark.Since.After(l.Youngest) {
		l.Youngest = mark.Since
	}
	if !mark.Since.IsZero() {
		l.ageless = false
	}
	// A config outlives the machines, as a namespace does its applications, and its owner may have changed it.
	configTells := mark.FromConfig && m.Listed
	namespaceTells := mark.FromNamespace && m.namespace() != nil
	if mark.TTL > 0 && !configTells && !namespaceTells {
		l.TTL = max(l.TTL, mark.TTL)
		l.Partial = false
	}
}
