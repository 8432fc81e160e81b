package plan

import "slices"

// verdicts say what happens to each resource and, finally, to each model.
type verdicts struct {
	*rulings
	notes
	onModel map[*model]verdict
	onNode  []verdict
	// shownWith holds the model, if any, beside which a resource that is not its own is reported.
	shownWith []*model
}

func (v *verdicts) verdict(n *node) *verdict { return &v.onNode[n.index] }

func (v *verdicts) goes(n *node) bool { return v.verdict(n).action == Delete }

func (v *verdicts) stays(n *node) bool { return !v.goes(n) }

func (v *verdicts) modelGoes(m *model) bool { return v.onModel[m].action == Delete }

// guard asks why each resource that would go should stay, and reports whether any does.
// It can only turn a delete into a keep.
func (v *verdicts) guard(nodes []*node, why func(*node) verdict) (changed bool) {
	for _, n := range nodes {
		if v.goes(n) {
			if kept := why(n); kept.action == Keep {
				*v.verdict(n), changed = kept, true
			}
		}
	}
	return changed
}

func hasStep(steps []Step, step Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Op == step.Op && s.Arg == step.Arg })
}
