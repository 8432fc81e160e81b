package planner

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// reportIdlePatterns names each --protect and --match pattern that matches nothing, as a mistyped one does.
func (p *planner) reportIdlePatterns() {
	partlyRead := slices.ContainsFunc(p.Regions, func(region *rules.Region) bool { return len(region.UnreadKinds) > 0 })
	if p.Underway || p.watchesOnly() || partlyRead {
		return
	}
	for _, entry := range p.Policy.Protect {
		// A name may hold spaces, so a word counts if a longer reading does.
		var matched []string
		for reading := range slices.Chunk(rules.Protect([]string{entry}), 1) {
			matched = append(matched, rules.Words(p.firstProtected(reading))...)
		}
		for _, word := range rules.Words(entry) {
			p.warnUnless(slices.Contains(matched, word), "--protect "+word+" matches no model and no resource")
		}
	}
	if slices.ContainsFunc(p.Policy.Protect, func(entry string) bool { return strings.Contains(entry, "=") }) {
		p.warnOfUnseenTags("--protect")
	}
	if !p.Purpose.Sweeps() {
		return
	}
	if p.Policy.TTLTags {
		p.warnOfUnseenTags("--ttl-tags")
	}
	setting := "--match "
	if len(p.Policy.TTLs) > 0 {
		setting = "the ttl pattern "
	}
	for _, pattern := range p.Policy.Patterns() {
		glob := pattern.Match
		warning := setting + glob + " matches no model"
		if strings.Contains(glob, "/") {
			warning += ": an owner matches only where Juju's record tells it"
		}
		p.warnUnless(slices.ContainsFunc(p.Models, func(m *rules.Model) bool { return m.Exists() && rules.Matches(glob, m.Owner(), m.Name) }), warning)
	}
}

// warnUnless also keeps another target's document from adding a warning that this one disproves.
func (p *planner) warnUnless(matched bool, warning string) {
	if matched {
		p.doc.Disproved = append(p.doc.Disproved, warning)
	} else {
		p.warn("%s", warning)
	}
}

// firstProtected returns the pattern, if it covers any model or resource.
func (p *planner) firstProtected(protection rules.Protection) string {
	for _, m := range p.Models {
		if pattern := m.ProtectedBy(protection); pattern != "" {
			return pattern
		}
		if pattern := protection.Matching(&cloud.Resource{Tags: m.ConfigTags()}); pattern != "" {
			return pattern
		}
	}
	for _, r := range p.Resources {
		if pattern := protection.Matching(r.Resource); pattern != "" {
			return pattern
		}
	}
	return ""
}

func (p *planner) warnOfUnseenTags(option string) {
	unseen := list.Filter(p.Models, func(m *rules.Model) bool {
		mayLive := !m.Listed && m.State != plan.StateGone
		return mayLive && m.Present() && !m.Proven[0].Region.TagsInstances()
	})
	if len(unseen) > 0 {
		p.warn("%s: on this cloud Juju puts no resource-tags on instances. Without their controller they cannot be seen, except on volumes or applications, for %s", option, say.Labels(unseen))
	}
}
