package rules

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Term is how long a sweep's policy lets one model stay.
type Term struct {
	Life
	// Lifespan is how long it may stand idle, or zero for as long as it likes.
	Lifespan time.Duration
	// Pattern is the glob that gave the Lifespan. It is empty if the tag did.
	Pattern string
	// OutOfRegion means that it has a TTL, which does not count since the environment names another region.
	OutOfRegion bool
	// resumed means that a sweep which was cut short has deleted its machines.
	resumed bool
}

// TermOf holds m's life to the policy. A controller is as young as any of its models.
func (f *Facts) TermOf(m *Model) Term {
	t := Term{Life: m.Life()}
	if m.IsController {
		for _, hosted := range f.HostedBy(m) {
			life := hosted.Life()
			t.Undated = t.Undated || life.Undated
			if life.Youngest.After(t.Youngest) {
				t.Youngest = life.Youngest
			}
		}
	}
	// Without --account, a TTL could meet whichever project the environment leads to.
	mayExpire := f.Purpose.Sweeps() && f.Policy.Account != ""
	if !mayExpire || m.OutOfReach() {
		return t
	}
	lifespan, pattern := f.lifespanOf(t.Life, m.Owner())
	// A job that was set up for one region must not take the live models of the next.
	if m.Present() && m.Proven[0].Region.OtherRegion {
		t.OutOfRegion = lifespan > 0
		return t
	}
	t.Lifespan, t.Pattern = lifespan, pattern
	if m.Journal != nil && m.Journal.Reason == plan.ReasonExpired {
		usedSince := m.launching() || t.Youngest.After(m.Journal.Began)
		t.resumed = t.spent && !t.Undated && !usedSince
	}
	return t
}

func (f *Facts) lifespanOf(life Life, owner string) (lifespan time.Duration, pattern string) {
	byPattern := patternFor(f.Policy.Patterns(), owner, life.Name)
	if !f.Policy.TTLTags {
		return byPattern.Lifespan(), byPattern.Match
	}
	// A tag that cannot be read may have meant a longer life.
	if len(life.Unreadable) > 0 {
		return 0, ""
	}
	if byPattern.Lifespan() == 0 && life.Partial {
		return 0, ""
	}
	if life.TTL >= byPattern.Lifespan() {
		return life.TTL, ""
	}
	return byPattern.Lifespan(), byPattern.Match
}

// patternFor returns the pattern that gives a model its TTL, or none. Their order plays no part. One that
// matches gives way to a narrower one that matches too, and of those that are left the longest TTL wins.
// Where nothing tells the owner or the name, a pattern that could match may lengthen the TTL, and never shortens it.
func patternFor(patterns []plan.PatternTTL, owner, name string) (winner plan.PatternTTL) {
	matching := list.Filter(patterns, func(p plan.PatternTTL) bool { return Matches(p.Match, owner, name) })
	if len(matching) == 0 {
		return winner
	}
	rivals := list.Filter(matching, func(wide plan.PatternTTL) bool {
		return !slices.ContainsFunc(matching, func(other plan.PatternTTL) bool { return isNarrower(other.Match, wide.Match) })
	})
	uncertain := list.Filter(patterns, func(p plan.PatternTTL) bool { return !slices.Contains(matching, p) && mayMatch(p.Match, owner, name) })
	for _, p := range slices.Concat(rivals, uncertain) {
		if p.Seconds > winner.Seconds {
			winner = p
		}
	}
	return winner
}

// splitPattern reads [owner/]name. With no owner it covers everyone's.
func splitPattern(glob string) (ownerGlob, nameGlob string) {
	if ownerGlob, nameGlob, owned := strings.Cut(glob, "/"); owned {
		return ownerGlob, nameGlob
	}
	return "*", glob
}

func mayMatch(glob, owner, name string) bool {
	ownerGlob, nameGlob := splitPattern(glob)
	return (owner == "" || Glob(ownerGlob, owner)) && (name == "" || Glob(nameGlob, name))
}

// isNarrower reports whether wide is sure to cover all that narrow does, and not the other way round.
func isNarrower(narrow, wide string) bool {
	narrowOwner, narrowName := splitPattern(narrow)
	wideOwner, wideName := splitPattern(wide)
	within := includes(wideOwner, narrowOwner) && includes(wideName, narrowName)
	around := includes(narrowOwner, wideOwner) && includes(narrowName, wideName)
	return within && !around
}

var characterClass = regexp.MustCompile(`\[[^\]]*\]`)

// includes reports whether one glob is sure to match all that another does. Only a * can stand for another wildcard.
func includes(wide, narrow string) bool {
	if strings.ContainsAny(wide, "?[") && strings.ContainsAny(narrow, "*?[") {
		return wide == narrow
	}
	return Glob(wide, characterClass.ReplaceAllString(narrow, "?"))
}

// Matches reports whether --match [owner/]name is known to cover a model.
func Matches(glob, owner, name string) bool {
	ownerGlob, nameGlob, owned := strings.Cut(glob, "/")
	if !owned {
		return Glob(glob, name)
	}
	if owner == "" {
		return false
	}
	return Glob(ownerGlob, owner) && Glob(nameGlob, name)
}

// Expired reports whether m is past its TTL.
func (f *Facts) Expired(m *Model) bool {
	t := f.TermOf(m)
	if ends := t.Ends(); !ends.IsZero() {
		return f.Now.After(ends)
	}
	// What told the age, or had the tag, may be what has been deleted.
	mayHaveHadTag := f.Policy.TTLTags && len(t.Unreadable) == 0
	return t.resumed && (t.Lifespan > 0 || mayHaveHadTag)
}

// Ends returns when the lifespan does, or zero if it never does or the age is unknown.
func (t Term) Ends() time.Time {
	ageUnknown := t.Undated || t.ageless
	if t.Lifespan <= 0 || ageUnknown {
		return time.Time{}
	}
	if t.Youngest.IsZero() {
		// A notice that names no model tells no age either, only that it was due by then.
		return t.Notice(0).At
	}
	return t.Youngest.Add(t.Lifespan)
}

// Notice returns the one that stands, due no sooner than a grace after it, or zero. One
// counts only if the model has been due, and not held, ever since. Of several the
// latest decides, and beside one that cannot be read none counts.
func (t Term) Notice(grace time.Duration) (standing plan.Mark) {
	if t.garbled {
		return plan.Mark{}
	}
	for _, mark := range t.marks {
		notice := mark.Notice
		wasDue := !notice.At.IsZero() && !notice.At.Before(t.Youngest.Add(t.Lifespan))
		if !wasDue || t.Hold.ActiveAt(notice.At) {
			continue
		}
		if notice.Due.Sub(notice.At) < grace {
			notice.Due = notice.At.Add(grace)
		}
		if notice.Due.After(standing.Due) {
			standing = notice
		}
	}
	return standing
}

// Held reports whether a hold on m is in force.
func (f *Facts) Held(m *Model) bool { return m.Life().Hold.ActiveAt(f.Now) }

func (f *Facts) describeHold(m *Model) string {
	return m.Life().Hold.String() + "; " + m.Command("unkeep", f.Handle(m)) + " lifts that"
}

func (f *Facts) describeExpiry(m *Model) string {
	t := f.TermOf(m)
	if t.Lifespan == 0 {
		return "an earlier sweep found it past its TTL"
	}
	return "it is past " + f.DescribeTTL(t)
}

// DescribeTTL names the setting or the tag that gave a lifespan.
func (f *Facts) DescribeTTL(t Term) string {
	lifespan := text.FormatDuration(t.Lifespan)
	if t.Pattern == "" {
		return "its tag " + plan.TagTTL + "=" + lifespan
	}
	if len(f.Policy.TTLs) > 0 {
		return "the TTL of " + lifespan + " for " + t.Pattern
	}
	return "--ttl " + lifespan
}
