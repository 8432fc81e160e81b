package rules

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Order is what must come before one delete, and what stands in its way.
type Order struct {
	After     []*Resource
	BlockedBy []plan.Blocker
	// Command would free it.
	Command string
}

// OrderOf returns that of a resource that may go.
func (d *Decision) OrderOf(r *Resource) Order {
	if d.orders == nil {
		d.findOrders()
	}
	return d.orders[r.index]
}

func (d *Decision) findOrders() {
	d.orders = make([]Order, len(d.Resources))
	going := list.Filter(d.Resources, d.Goes)
	for _, r := range going {
		after := append(d.servedBy(r), r.nearEnds(goesFirst(nearEnd))...)
		for _, port := range r.LinkedTo(cloud.ParentPort) {
			after = append(after, port.Users()...)
		}
		slices.SortFunc(after, func(a, b *Resource) int { return a.index - b.index })
		d.orders[r.index].After = list.Filter(slices.Compact(after), d.Goes)
	}
	// What is blocked blocks what waits for it.
	for {
		for _, r := range going {
			d.findBlockers(r)
		}
		free := list.Filter(going, d.Unblocked)
		if len(free) == len(going) {
			return
		}
		going = free
	}
}

// servedBy returns what r serves, which must be gone first.
func (d *Decision) servedBy(r *Resource) []*Resource {
	served := r.farEnds(goesFirst(farEnd))
	if r.Made != nil {
		served = append(served, d.goneBeforeMade(r)...)
	}
	// The cloud frees a port or a disk midway through its instance's delete, which may yet fail.
	if former := r.Region.byRef[r.Via]; r.Evidence == plan.EvidenceJournal && former != nil && former.IsInstance() {
		served = append(served, former)
	}
	return served
}

func goesFirst(first end) func(edge) bool { return func(e edge) bool { return e.first == first } }

// Unblocked reports whether r is to go, and nothing known stands in its way.
func (d *Decision) Unblocked(r *Resource) bool { return d.Goes(r) && len(d.OrderOf(r).BlockedBy) == 0 }

// NamedGroups returns the groups that r's rules keep alive.
func (r *Resource) NamedGroups() []*Resource { return slices.Compact(r.farEnds(goesFirst(revoked))) }

func (d *Decision) findBlockers(r *Resource) {
	order := &d.orders[r.index]
	block := func(by *Resource, detail string) {
		if !slices.ContainsFunc(order.BlockedBy, func(b plan.Blocker) bool { return b.Ref == by.Ref() }) {
			order.BlockedBy = append(order.BlockedBy, plan.Blocker{Ref: by.Ref(), Name: by.Name, Detail: detail})
		}
	}
	for _, e := range r.in {
		if d.Unblocked(e.near) || (r.Made != nil && outlastsItsBalancer(e.near)) {
			continue
		}
		if e.first == revoked {
			block(e.near, "a rule of it names this group")
			order.Command = cmp.Or(order.Command, e.link.Command)
		}
		if e.first == nearEnd {
			block(e.near, d.describeBlocker(e))
		}
	}
	// A root disk or a port with no signature has nothing but its instance to show whose it is.
	// Were that deleted first, a run with no journal would find nothing left.
	for _, part := range r.parts() {
		restsOnInstance := r.IsInstance() && d.Goes(part) && !part.signed()
		if !restsOnInstance {
			continue
		}
		for _, user := range list.Filter(part.nearEnds(goesFirst(nearEnd)), d.stays) {
			detail := "it holds " + part.Label() + ", which only this instance shows to be the model's"
			if d.OnResource(user).Reason == plan.ReasonNotIncluded {
				detail += "; --include " + evidence[user.Evidence].include + " deletes all of them"
			}
			block(user, detail)
		}
	}
	for _, prerequisite := range order.After {
		if !d.Unblocked(prerequisite) {
			block(prerequisite, "it is blocked itself")
		}
	}
}

func (d *Decision) describeBlocker(e edge) string {
	if words := d.LacksWords(e.near); words != "" {
		return "--include " + words + " deletes both"
	}
	if e.link.Type == cloud.Pins && d.OnResource(e.near).Reason == plan.ReasonNotIncluded {
		return "--include snapshots deletes both"
	}
	return cmp.Or(e.near.Manager, e.near.Description)
}

// outlastsItsBalancer reports whether the cloud is still removing a port, which can take minutes.
func outlastsItsBalancer(port *Resource) bool {
	balancers := port.Linked(cloud.PartOf)
	return len(balancers) > 0 && len(port.Region.listed(balancers)) == 0
}

// OnChange says whether a change may be made to r now.
func (d *Decision) OnChange(r *Resource, op plan.Op) Verdict {
	v := d.OnResource(r)
	if op == plan.OpRelease && v.Release {
		return Verdict{Allowed: true}
	}
	if op == plan.OpRelease && v.Allowed {
		return keep(plan.ReasonNotInPlan, "it is no longer storage to be released").Named("approved", "make a new plan")
	}
	leftToTheCloud := op == plan.OpDelete && r.Kind == cloud.SecurityGroup && r.Made == nil
	if !v.Allowed || leftToTheCloud {
		return v
	}
	return allowUnless(firstObjection(d, readyRules, r))
}

func notYet(detail string) *Verdict {
	return &Verdict{Reason: plan.ReasonInUse, Detail: detail, Later: true}
}

func parentsAreGone(d *Decision, r *Resource) *Verdict {
	if parents := d.servedBy(r); len(parents) > 0 {
		return notYet("it serves " + parents[0].Ref().String() + ", which is not gone")
	}
	return nil
}

func nothingInTheWay(d *Decision, r *Resource) *Verdict {
	if blockers := d.OrderOf(r).BlockedBy; len(blockers) > 0 {
		return notYet("it is used by " + blockers[0].String() + ", which stays")
	}
	return nil
}
