package plan

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// warnOfIdlePatterns names each --protect and --match pattern that matches nothing, as a mistyped one does.
func (b *builder) warnOfIdlePatterns() {
	if b.in.Underway || b.in.Purpose == Wait || slices.ContainsFunc(b.views, func(v *view) bool { return len(v.unread) > 0 }) {
		return
	}
	note := func(matched bool, warning string) {
		if matched {
			b.doc.Disproved = append(b.doc.Disproved, warning)
		} else {
			b.warn("%s", warning)
		}
	}
	for _, entry := range b.in.Policy.Protect {
		readings := rules.Protect([]string{entry})
		var matching []string
		for i := range readings {
			matching = append(matching, b.firstProtected(readings[i:i+1]))
		}
		for _, word := range rules.Words(entry) {
			// A name may hold spaces, so a word counts if a longer reading does.
			matched := slices.ContainsFunc(matching, func(reading string) bool { return slices.Contains(rules.Words(reading), word) })
			note(matched, "--protect "+word+" matches no model and no resource")
		}
	}
	if b.in.Policy.TTL <= 0 || b.in.Purpose == Kill {
		return
	}
	for _, glob := range b.in.Policy.Match {
		warning := "--match " + glob + " matches no model"
		if strings.Contains(glob, "/") {
			warning += ": an owner matches only where Juju's record tells it"
		}
		note(slices.ContainsFunc(b.models, func(m *model) bool { return m.exists() && m.matches(glob) }), warning)
	}
}

// firstProtected returns the pattern, if it covers any model or resource.
func (b *builder) firstProtected(p rules.Protection) string {
	for _, m := range b.models {
		if pattern := p.OfModel(m.uuid, m.owner, m.aliases); pattern != "" {
			return pattern
		}
	}
	for _, v := range b.views {
		for _, n := range v.nodes {
			if pattern := p.Matching(n.Resource); pattern != "" {
				return pattern
			}
		}
	}
	return ""
}

// matches reports whether --match [owner/]name is known to cover m.
func (m *model) matches(glob string) bool {
	owner, name, owned := strings.Cut(glob, "/")
	if !owned {
		return rules.Glob(glob, m.name)
	}
	return m.knownOwner() != "" && rules.Glob(owner, m.knownOwner()) && rules.Glob(name, m.name)
}
