package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// claimProfiles gives each model the profiles that have its exact names, which takes knowing its own.
func (o *owners) claimProfiles() {
	for _, n := range filter(o.nodes, func(n *node) bool { return n.Kind == cloud.Profile }) {
		// The name is lost with the last instance, unless a plan has saved it.
		for _, saved := range filter(o.followedModels(), func(m Model) bool { return rules.IsProfileOf(n.Resource, m.UUID, m.Name) }) {
			o.ensure(saved.UUID).learnName(saved.Name, rankJournal)
		}
		if m := first(o.models, func(m *model) bool { return m.mayHave(n) && rules.IsProfileOf(n.Resource, m.uuid, m.name) }); m != nil {
			*o.claim(n) = claim{model: m, evidence: EvidenceName}
		} else {
			o.suggestNames(n)
		}
	}
}

// suggestNames takes a model's name from a profile that has the first digits of its
// UUID. That is too little to select the model by, and enough to protect it.
func (o *owners) suggestNames(profile *node) {
	for _, name := range profile.shortNames() {
		for _, m := range o.models {
			if name.Leading && m.name == "" && m.fits(name) {
				m.aliases = appendNew(m.aliases, name.Model)
			}
		}
	}
}

// warnOfUnseenTags says so if an option goes by tags that Juju does not write on LXD's instances.
func (o *owners) warnOfUnseenTags(option string, say func(string, ...any)) {
	unseen := filter(o.models, func(m *model) bool {
		return !m.listed && m.state != StateGone && slices.ContainsFunc(m.proven, func(n *node) bool { return n.region.row().TagsInConfig })
	})
	if len(unseen) > 0 {
		say("%s: Juju puts no resource-tags on LXD's instances. Without their controller they cannot be seen, except on volumes, for %s", option, labels(unseen))
	}
}
