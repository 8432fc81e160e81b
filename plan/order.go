package plan

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// order gives each deletion its prerequisites, its blockers and its steps.
func (b *builder) order() {
	b.eachNode(func(n *node) {
		if n.action == Delete {
			n.findPrerequisites()
		}
	})
	for changed := true; changed; {
		changed = false
		b.eachNode(func(n *node) {
			if n.action == Delete && len(n.blockedBy) == 0 {
				n.findBlockers()
				changed = changed || len(n.blockedBy) > 0
			}
		})
	}
	b.eachNode(func(n *node) {
		if n.action == Delete && len(n.blockedBy) == 0 {
			n.planSteps()
		}
	})
}

func (n *node) findPrerequisites() {
	n.after = append(n.fars(func(e edge) bool { return e.First == rules.Far }), n.nears(func(e edge) bool { return e.First == rules.Near })...)
	for _, port := range n.fars(ofType(cloud.ParentPort)) {
		n.after = append(n.after, port.users()...)
	}
	n.after = slices.DeleteFunc(n.after, kept)
	slices.SortFunc(n.after, func(a, b *node) int { return compareRefs(a.Ref(), b.Ref()) })
	n.after = slices.Compact(n.after)
}

func (n *node) findBlockers() {
	stays := func(o *node) bool { return kept(o) || len(o.blockedBy) > 0 }
	named := map[*node]bool{}
	block := func(o *node, detail string) {
		if !named[o] {
			named[o] = true
			n.blockedBy = append(n.blockedBy, Blocker{Ref: o.Ref(), Name: o.Name, Detail: detail})
		}
	}
	for _, e := range n.in {
		switch {
		case !stays(e.near):
		case e.First == rules.Revoked:
			block(e.near, "a rule of it names this group")
			n.command = cmp.Or(n.command, e.link.Command)
		case e.link.Type == cloud.Pins && e.near.reason == ReasonNotIncluded:
			block(e.near, "--include snapshots deletes both")
		case e.First == rules.Near:
			block(e.near, cmp.Or(e.near.Manager, e.near.Description))
		}
	}
	for _, prerequisite := range n.after {
		if stays(prerequisite) {
			block(prerequisite, "it is blocked itself")
		}
	}
}

// planSteps shows the changes that deleting n may take.
func (n *node) planSteps() {
	// No order of deletes frees groups that name each other.
	for _, named := range slices.Compact(n.fars(func(e edge) bool { return e.First == rules.Revoked })) {
		if named.action == Delete && len(named.blockedBy) == 0 {
			n.steps = append(n.steps, Step{Op: OpRevokeRule, Arg: named.ID})
		}
	}
	// A volume in ordinary use is freed by its instance's deletion.
	if n.State == cloud.Ready && len(n.users()) > 0 {
		return
	}
	for i, remedy := range n.Remedies {
		n.steps = append(n.steps, Step{Op: Op(remedy.Change.Op), Arg: remedy.Change.Arg,
			IfStuck: i > 0 || !remedy.Essential && remedy.After > 0 || len(n.after) > 0})
	}
}
