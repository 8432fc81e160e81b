package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// Model is what is known of a model apart from its resources.
type Model struct {
	Cloud, UUID, Name string
	// Listed means that a controller has it, and Launching that a machine of it is pending.
	Listed, Launching bool
	// Config is its resource-tags, or nil if they were not read.
	Config map[string]string
}

// Life is what a model's proven resources say of how long it may stay.
type Life struct {
	// Name is the model's, which a mark remembers once nothing else tells it.
	Name string
	// Youngest is zero if nothing has a date. Undated means that something lacks one that it should have.
	Youngest time.Time
	Undated  bool
	// Spent means that no instance is left, and no volume that tells its age.
	Spent bool
	// Bare means that nothing is left that could carry a mark.
	Bare bool
	Hold *Hold
	// TTL is the longest that a tag gives. Partial means that it does not speak for the whole model.
	TTL     time.Duration
	Partial bool
	// Unreadable holds the tags that give none, as key=value.
	Unreadable []string
	// LostTTL means that it was marked for a tag that has since been taken away.
	LostTTL bool

	// ageless means that all its dates are those of volumes from other models.
	ageless bool
	// marked means that anything has a mark of the model, and garbled that one cannot be read.
	marked, garbled bool
	// marks are those that stand.
	marks []Due
	// promised is the latest time that any notice has named.
	promised time.Time
}

// LifeOf reads a model's resources.
func LifeOf(m Model, resources []*cloud.Resource) Life {
	life := Life{Name: m.Name, Hold: HoldOf(m.UUID, resources...)}
	life.Bare = !slices.ContainsFunc(resources, func(r *cloud.Resource) bool { return Carries(m.Cloud, m.UUID, m.Name, r) })
	life.readDates(m, resources)
	life.readTTL(m, resources)
	life.readMarks(m, resources)
	hasMachine := m.Launching || slices.ContainsFunc(resources, func(r *cloud.Resource) bool { return r.Kind == cloud.Instance })
	for _, mark := range life.marks {
		if !hasMachine {
			life.recall(m, mark)
		}
		// A config that was not read, as in an outage, has not lost its tag.
		seen := !mark.FromConfig || m.Config != nil
		if mark.TTL > 0 && seen && (life.TTL == 0 || life.Partial) {
			life.LostTTL = true
		}
	}
	return life
}

func (l *Life) readDates(m Model, resources []*cloud.Resource) {
	l.Spent = true
	ownDate := false
	for _, r := range resources {
		dated := !r.Created.IsZero()
		hasAge := dated || !MayLackDate(m.Cloud, r.Kind)
		if hasAge && !dated {
			l.Undated = true
		}
		if r.Kind == cloud.Instance || (r.Kind == cloud.Volume && hasAge) {
			l.Spent = false
		}
		if r.Created.After(l.Youngest) {
			l.Youngest = r.Created
		}
		if dated && !m.imported(r) {
			ownDate = true
		}
	}
	// A model of a minute may have imported a volume of a year.
	l.ageless = !ownDate && !l.Youngest.IsZero()
}

func (l *Life) readTTL(m Model, resources []*cloud.Resource) {
	present, untagged := map[cloud.Kind]bool{}, map[cloud.Kind]bool{}
	for _, r := range AsTagged(m.Cloud, resources, m.Config, m.Listed) {
		lifespans := valuesOf(r, TagTTL)
		present[r.Kind] = true
		if len(lifespans) == 0 {
			untagged[r.Kind] = true
		}
		for _, value := range lifespans {
			ttl, err := text.ParseDuration(strings.TrimSpace(value))
			if err != nil {
				l.Unreadable = append(l.Unreadable, TagTTL+"="+value)
			}
			l.TTL = max(l.TTL, ttl)
		}
	}
	l.Unreadable = slices.Compact(slices.Sorted(slices.Values(l.Unreadable)))

	// One tagged server or volume does not speak for a model whose other machines have no end.
	someLack := untagged[cloud.Instance] || (!present[cloud.Instance] && untagged[cloud.Volume])
	// A volume keeps its tags when it is imported, and nothing need show that it was. So
	// where a controller has the model, only the config or another resource gives it an end.
	isOwn := func(r *cloud.Resource) bool {
		mayBeInherited := r.Kind == cloud.Volume && (m.Listed || m.imported(r))
		return len(valuesOf(r, TagTTL)) > 0 && !mayBeInherited
	}
	inherited := !m.hasTTLInConfig() && !slices.ContainsFunc(resources, isOwn)
	l.Partial = l.TTL > 0 && (someLack || inherited)
}

func (m Model) hasTTLInConfig() bool {
	return len(valuesOf(&cloud.Resource{Tags: m.Config}, TagTTL)) > 0
}

// imported reports whether r is a volume that shows a former life in another model.
func (m Model) imported(r *cloud.Resource) bool {
	if r.Kind != cloud.Volume {
		return false
	}
	state := slices.Concat(valuesOf(r, TagHold), valuesOf(r, TagDue))
	if slices.ContainsFunc(state, func(value string) bool { return isAnothers(value, m.UUID) }) {
		return true
	}
	another := false
	for _, name := range Hints(m.Cloud, r) {
		if name.Fits(m.UUID, m.Name) {
			return false
		}
		// A name without digits tells nothing against a model whose own is unknown.
		if name.UUID != "" || m.Name != "" {
			another = true
		}
	}
	return another
}

func (l *Life) readMarks(m Model, resources []*cloud.Resource) {
	var ended time.Time
	for _, r := range resources {
		for _, value := range valuesOf(r, TagDue) {
			if isAnothers(value, m.UUID) {
				continue
			}
			l.marked = true
			mark, readable := ReadDue(value)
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
		l.marks = slices.DeleteFunc(l.marks, func(mark Due) bool { return !mark.Notice.At.After(ended) })
	}
}

// mayHaveInherited reports whether r is a volume whose name does not show that Juju made it for m.
func (m Model) mayHaveInherited(r *cloud.Resource) bool {
	madeForIt := func(name Name) bool { return name.UUID != "" && name.Fits(m.UUID, m.Name) }
	return r.Kind == cloud.Volume && !slices.ContainsFunc(Hints(m.Cloud, r), madeForIt)
}

// recall puts back what the model's machines told when it was marked. So a sweep that
// was cut short after their deletes is finished by the next, which needs no journal.
func (l *Life) recall(m Model, mark Due) {
	l.Name = cmp.Or(l.Name, mark.Name)
	if mark.Since.After(l.Youngest) {
		l.Youngest = mark.Since
	}
	if !mark.Since.IsZero() {
		l.ageless = false
	}
	// A config outlives the machines, and its owner may have changed it.
	if mark.TTL > 0 && (!mark.FromConfig || !m.Listed) {
		l.TTL = max(l.TTL, mark.TTL)
		l.Partial = false
	}
}

// DueOf returns the mark, with no notice yet, that lets a later sweep finish a model.
func DueOf(m Model, resources []*cloud.Resource) Due {
	life := LifeOf(m, resources)
	mark := Due{Model: m.UUID, Since: life.Youngest, Name: life.Name}
	if !life.Partial && len(life.Unreadable) == 0 {
		mark.TTL = life.TTL
		mark.FromConfig = m.hasTTLInConfig()
	}
	return mark
}

// Expiry is the operator's policy on live models.
type Expiry struct {
	TTL   time.Duration
	Match []string
	// Tags honours TagTTL.
	Tags bool
}

// Matches reports whether --match [owner/]name is known to cover a model.
func Matches(glob, owner, name string) bool {
	ownerGlob, nameGlob, owned := strings.Cut(glob, "/")
	if !owned {
		return Glob(glob, name)
	}
	return owner != "" && Glob(ownerGlob, owner) && Glob(nameGlob, name)
}

// Lifespan returns how long a model may stand idle, or zero for as long as it likes.
func (e Expiry) Lifespan(life Life, owner string) time.Duration {
	matched := e.TTL > 0 && slices.ContainsFunc(e.Match, func(glob string) bool { return Matches(glob, owner, life.Name) })
	switch {
	case !e.Tags && matched:
		return e.TTL
	case !e.Tags || len(life.Unreadable) > 0:
		return 0
	case matched:
		return max(e.TTL, life.TTL)
	case life.Partial:
		return 0
	}
	return life.TTL
}

// Expires returns when a lifespan ends, or zero if it never does or the age is unknown.
func (l Life) Expires(lifespan time.Duration) time.Time {
	if lifespan <= 0 || l.Undated || l.ageless {
		return time.Time{}
	}
	if l.Youngest.IsZero() {
		// A notice that names no model tells no age either, only that it was due by then.
		notice, _ := l.Announced(lifespan, 0)
		return notice.At
	}
	return l.Youngest.Add(lifespan)
}

// Marked reports whether anything has a mark of the model, good or not.
func (l Life) Marked() bool { return l.marked }

// Promised returns the latest time that any notice has named. Whatever its own
// policy, no sweep takes the model sooner.
func (l Life) Promised() time.Time { return l.promised }

// Announced returns the notice that stands, due no sooner than a grace after it. One
// counts only if the model has been due, and not held, ever since. Of several the
// latest decides, and beside one that cannot be read none counts.
func (l Life) Announced(lifespan, grace time.Duration) (standing Notice, ok bool) {
	if l.garbled {
		return Notice{}, false
	}
	for _, mark := range l.marks {
		n := mark.Notice
		wasDue := !n.At.IsZero() && !n.At.Before(l.Youngest.Add(lifespan))
		if !wasDue || l.Hold.Outlasts(n.At) {
			continue
		}
		if n.Due.Sub(n.At) < grace {
			n.Due = n.At.Add(grace)
		}
		if n.Due.After(standing.Due) {
			standing = n
		}
	}
	return standing, !standing.At.IsZero()
}

// OfInstance says what makes an instance one that a TTL must not delete around, or "".
func (p Protection) OfInstance(r *cloud.Resource, unlock bool, now time.Time) string {
	switch why := p.Of(r, now); {
	case r.Kind != cloud.Instance:
		return ""
	case why == "" && r.Lock == cloud.Locked && !unlock:
		return "it is locked against deletion"
	default:
		return why
	}
}

// MisleadingKeep returns a reaper-keep tag that looks as if it would end, and never does.
func MisleadingKeep(r *cloud.Resource) string {
	for _, value := range valuesOf(r, "reaper-keep") {
		if _, err := text.ParseDuration(strings.ToLower(strings.TrimSpace(value))); err == nil {
			return "reaper-keep=" + value
		}
	}
	return ""
}
