package plan

import (
	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// disownCopies takes from each model what only looks like its own.
func (o *owners) disownCopies() {
	type original struct {
		*model
		*region
		name string
	}
	volumes := map[original]int{}
	onLXD := filter(o.nodes, func(n *node) bool { return n.region.row().ReusedIDs })
	for _, n := range filter(onLXD, func(n *node) bool { return n.Kind == cloud.Volume }) {
		volumes[original{o.owner(n), n.region, n.Name}]++
	}
	for _, n := range onLXD {
		c := o.claim(n)
		m, why := c.model, ""
		switch {
		case m == nil && n.mark.CopyOf != "":
			m, why = o.ensure(n.mark.CopyOf), "it has the model's key under a name that Juju would not give: a copy, or renamed"
		case m == nil:
		case !m.mayHave(n):
			why = "the model is in project " + m.project() + ", so this is a copy"
		case n.Kind != cloud.Volume || c.recordedBy == m:
		case m.record != nil && rules.RecordedElsewhere(n.Resource, m.recorded()):
			why = "the model's volume of that name is in another pool, so this is a copy"
		default:
			c.twinned = volumes[original{m, n.region, n.Name}] > 1
		}
		if why != "" {
			*c = claim{formerly: m, disputed: true, lapsed: why, recordedBy: c.recordedBy}
		}
	}
}
