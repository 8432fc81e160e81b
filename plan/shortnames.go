package plan

import (
	"slices"

	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// suffixLength is how many of a UUID's last digits Juju puts in a short name.
const suffixLength = 6

// shortNameIndex finds the models that a short name could mean.
type shortNameIndex struct {
	bySuffix map[string][]*model
	byName   map[string][]*model
}

func newShortNameIndex(models []*model) shortNameIndex {
	index := shortNameIndex{bySuffix: map[string][]*model{}, byName: map[string][]*model{}}
	for _, m := range models {
		if m.uuid != "" {
			suffix := m.uuid[len(m.uuid)-suffixLength:]
			index.bySuffix[suffix] = append(index.bySuffix[suffix], m)
		}
		index.byName[m.name] = append(index.byName[m.name], m)
	}
	return index
}

// only returns the model that n's name suggests, if there is exactly one.
func (index shortNameIndex) only(n *node) *model {
	var known, imagined []*model
	for _, r := range rules.ShortNames(n.Kind, n.Name) {
		suffix := r.UUID[max(len(r.UUID)-suffixLength, 0):]
		for _, m := range slices.Concat(index.bySuffix[suffix], index.byName[r.Model]) {
			switch {
			case !r.Fits(m.uuid, m.name) || slices.Contains(known, m):
			case m.uuid == "":
				imagined = []*model{m}
			default:
				known = append(known, m)
			}
		}
	}
	if len(known) == 0 {
		known = imagined
	}
	if len(known) != 1 {
		return nil
	}
	return known[0]
}

func (index shortNameIndex) claim(n *node) {
	if m := index.only(n); m != nil {
		n.model, n.evidence, n.weak = m, EvidenceShortName, true
	}
}

// imagineNamedModels gives each name that was asked for, and that no model has,
// a model with no UUID. Untagged resources with that name are shown under it.
func (b *builder) imagineNamedModels() {
	var names []string
	if b.in.Earlier != nil {
		for _, m := range b.in.Earlier.Models {
			if m.UUID == "" {
				names = append(names, m.Name)
			}
		}
	} else {
		for _, ref := range b.in.Selection.Models {
			if ref.Name != "" && !ref.isGlob() {
				names = append(names, ref.Name)
			}
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(b.models, func(m *model) bool { return m.name == name }) {
			b.models = append(b.models, &model{name: name, aliases: []string{name}, action: Keep})
		}
	}
}
