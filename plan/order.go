package plan

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// schedule is what must come before each delete, and what stands in its way.
type schedule struct {
	*verdicts
	slots []slot
}

type slot struct {
	after     []*node
	blockedBy []Blocker
	// command would free it.
	command string
	steps   []Step
}

// order gives each deletion its prerequisites, its blockers and its steps.
func order(v *verdicts) *schedule {
	s := &schedule{verdicts: v, slots: make([]slot, len(v.nodes))}
	going := filter(v.nodes, v.goes)
	for _, n := range going {
		after := append(n.fars(goesFirst(rules.Far)), n.nears(goesFirst(rules.Near))...)
		for _, port := range n.fars(ofType(cloud.ParentPort)) {
			after = append(after, port.users()...)
		}
		if v.claim(n).made != nil {
			after = append(after, v.clusterAfter(n)...)
		}
		slices.SortFunc(after, func(a, b *node) int { return a.index - b.index })
		s.slots[n.index].after = filter(slices.Compact(after), v.goes)
	}
	for free := -1; free != len(going); going = filter(going, s.unblocked) {
		free = len(going)
		for _, n := range going {
			s.findBlockers(n)
		}
	}
	for _, n := range going {
		s.slots[n.index].steps = s.stepsFor(n)
	}
	return s
}

// unblocked reports whether n is to go, and nothing known holds it.
func (s *schedule) unblocked(n *node) bool { return s.goes(n) && len(s.slots[n.index].blockedBy) == 0 }

func (s *schedule) findBlockers(n *node) {
	slot, named := &s.slots[n.index], map[*node]bool{}
	block := func(by *node, detail string) {
		if !named[by] {
			named[by], slot.blockedBy = true, append(slot.blockedBy, Blocker{Ref: by.Ref(), Name: by.Name, Detail: detail})
		}
	}
	for _, e := range n.in {
		switch {
		case s.unblocked(e.near), s.claim(n).made != nil && outlastsItsBalancer(e.near):
		case e.First == rules.Revoked:
			block(e.near, "a rule of it names this group")
			slot.command = cmp.Or(slot.command, e.link.Command)
		case e.First == rules.Near && s.lacksWords(e.near) != "":
			block(e.near, "--include "+s.lacksWords(e.near)+" deletes both")
		case e.link.Type == cloud.Pins && s.verdict(e.near).reason == ReasonNotIncluded:
			block(e.near, "--include snapshots deletes both")
		case e.First == rules.Near:
			block(e.near, cmp.Or(e.near.Manager, e.near.Description))
		}
	}
	// A root disk or a port with no mark has nothing but its instance to show whose it is.
	// Were that deleted first, a run with no journal would find nothing left.
	for _, part := range n.nears(lends) {
		if !n.isInstance() || !s.goes(part) || s.marked(part) {
			continue
		}
		for _, holder := range filter(part.nears(goesFirst(rules.Near)), s.stays) {
			block(holder, "it holds "+part.label()+", which only this instance shows to be the model's"+s.wayPast(holder))
		}
	}
	for _, prerequisite := range slot.after {
		if !s.unblocked(prerequisite) {
			block(prerequisite, "it is blocked itself")
		}
	}
}

func (s *schedule) wayPast(holder *node) string {
	if s.verdict(holder).reason != ReasonNotIncluded {
		return ""
	}
	return "; --include " + rules.Evidence(s.claim(holder).evidence).Include + " deletes all of them"
}

// outlastsItsBalancer reports whether the cloud is still removing a port, as AWS does for minutes.
func outlastsItsBalancer(port *node) bool {
	balancers := port.Linked(cloud.PartOf)
	return len(balancers) > 0 && len(port.listed(balancers)) == 0
}

// stepsFor shows the changes that deleting n may take.
func (s *schedule) stepsFor(n *node) (steps []Step) {
	// No order of deletes frees groups that name each other.
	for _, named := range filter(slices.Compact(n.fars(goesFirst(rules.Revoked))), s.unblocked) {
		steps = append(steps, Step{Op: OpRevokeRule, Arg: named.ID})
	}
	// A volume in ordinary use is freed by its instance's deletion.
	if n.State == cloud.Ready && len(n.users()) > 0 {
		return steps
	}
	for i, remedy := range n.Remedies {
		steps = append(steps, Step{Op: Op(remedy.Change.Op), Arg: remedy.Change.Arg,
			IfStuck: i > 0 || !remedy.Essential && remedy.After > 0 || len(s.slots[n.index].after) > 0})
	}
	return steps
}
