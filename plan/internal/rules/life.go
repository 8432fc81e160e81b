package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// Life is what a model's proven resources say of how long it may stay.
type Life struct {
	// Youngest is zero if nothing has a date. Undated means that something lacks one that it should have.
	Youngest time.Time
	Undated  bool
	// Spent means that no instance is left, and no volume that tells its age.
	Spent bool
	// Bare means that nothing is left that could carry a mark.
	Bare bool
	Hold *Hold
	// TTL is the longest that a tag gives. Partial means that some machine has no such tag.
	TTL     time.Duration
	Partial bool
	// Unreadable holds the tags that give none, as key=value.
	Unreadable []string
	// notices holds each value of TagDue.
	notices []string
}

// LifeOf reads a model's resources.
func LifeOf(cloudName string, resources []*cloud.Resource) Life {
	life := Life{Hold: LongestHold(resources...), Spent: true, Bare: true}
	present, untagged := map[cloud.Kind]bool{}, map[cloud.Kind]bool{}
	for _, r := range resources {
		hasAge := !r.Created.IsZero() || !MayLackDate(cloudName, r.Kind)
		life.Undated = life.Undated || (hasAge && r.Created.IsZero())
		if r.Kind == cloud.Instance || (r.Kind == cloud.Volume && hasAge) {
			life.Spent = false
		}
		if r.Created.After(life.Youngest) {
			life.Youngest = r.Created
		}
		life.Bare = life.Bare && !kinds[r.Kind].Carries
		lifespans := valuesOf(r, TagTTL)
		present[r.Kind], untagged[r.Kind] = true, untagged[r.Kind] || len(lifespans) == 0
		for _, value := range lifespans {
			ttl, err := text.ParseDuration(strings.TrimSpace(value))
			if life.TTL = max(life.TTL, ttl); err != nil {
				life.Unreadable = append(life.Unreadable, TagTTL+"="+value)
			}
		}
		life.notices = append(life.notices, valuesOf(r, TagDue)...)
	}
	// One tagged server or volume does not speak for a model whose other machines have no end.
	life.Partial = life.TTL > 0 && (untagged[cloud.Instance] || (!present[cloud.Instance] && untagged[cloud.Volume]))
	life.Unreadable = slices.Compact(slices.Sorted(slices.Values(life.Unreadable)))
	life.notices = slices.Compact(slices.Sorted(slices.Values(life.notices)))
	return life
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
func (e Expiry) Lifespan(life Life, owner, name string) time.Duration {
	matched := e.TTL > 0 && slices.ContainsFunc(e.Match, func(glob string) bool { return Matches(glob, owner, name) })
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
	if lifespan <= 0 || l.Undated || l.Youngest.IsZero() {
		return time.Time{}
	}
	return l.Youngest.Add(lifespan)
}

// Marked reports whether anything has the tag of a notice, good or not.
func (l Life) Marked() bool { return len(l.notices) > 0 }

// Promised returns the latest time that any notice has named. Whatever its own
// policy, no sweep takes the model sooner.
func (l Life) Promised() (latest time.Time) {
	for _, value := range l.notices {
		if n, readable := ReadNotice(value); readable && n.Due.After(latest) {
			latest = n.Due
		}
	}
	return latest
}

// Announced returns the notice that stands, due no sooner than a grace after it. One
// counts only if the model has been due, and not held, ever since. Of several the
// latest decides, and beside one that cannot be read none counts.
func (l Life) Announced(lifespan, grace time.Duration) (standing Notice, ok bool) {
	for _, value := range l.notices {
		n, readable := ReadNotice(value)
		if !readable {
			return Notice{}, false
		}
		if n.Due.Sub(n.At) < grace {
			n.Due = n.At.Add(grace)
		}
		if !n.At.Before(l.Youngest.Add(lifespan)) && !l.Hold.Outlasts(n.At) && n.Due.After(standing.Due) {
			standing, ok = n, true
		}
	}
	return standing, ok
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
