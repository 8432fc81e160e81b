package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// idlePatterns names each --protect and --match pattern that matches nothing, as a mistyped one does.
func idlePatterns(o *owners) (idle notes) {
	if o.underway || o.watchOnly || slices.ContainsFunc(o.regions, func(r *region) bool { return len(r.unread) > 0 }) {
		return idle
	}
	note := func(matched bool, warning string) {
		if matched {
			idle.disproved = append(idle.disproved, warning)
		} else {
			idle.warn("%s", warning)
		}
	}
	for _, entry := range o.policy.Protect {
		// A name may hold spaces, so a word counts if a longer reading does.
		var matched []string
		for reading := range slices.Chunk(rules.Protect([]string{entry}), 1) {
			matched = append(matched, rules.Words(o.firstProtected(reading))...)
		}
		for _, word := range rules.Words(entry) {
			note(slices.Contains(matched, word), "--protect "+word+" matches no model and no resource")
		}
	}
	if slices.ContainsFunc(o.policy.Protect, func(entry string) bool { return strings.Contains(entry, "=") }) {
		o.warnOfUnseenTags("--protect", idle.warn)
	}
	if o.policy.TTLTags && o.byPolicy {
		o.warnOfUnseenTags("--ttl-tags", idle.warn)
	}
	for _, glob := range o.policy.Match {
		warning := "--match " + glob + " matches no model"
		if strings.Contains(glob, "/") {
			warning += ": an owner matches only where Juju's record tells it"
		}
		if o.policy.TTL > 0 && o.byPolicy {
			note(slices.ContainsFunc(o.models, func(m *model) bool { return m.exists() && m.matches(glob) }), warning)
		}
	}
	return idle
}

// firstProtected returns the pattern, if it covers any model or resource.
func (o *owners) firstProtected(p rules.Protection) string {
	if m := first(o.models, func(m *model) bool { return p.OfModel(m.uuid, m.owner, m.aliases) != "" }); m != nil {
		return p.OfModel(m.uuid, m.owner, m.aliases)
	}
	if n := first(o.nodes, func(n *node) bool { return p.Matching(n.Resource) != "" }); n != nil {
		return p.Matching(n.Resource)
	}
	byConfig := mapTo(o.models, func(m *model) string { return p.Matching(&cloud.Resource{Tags: m.configTags()}) })
	return cmp.Or(byConfig...)
}
