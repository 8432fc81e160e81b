package cloud

import (
	"context"
	"slices"
)

// The kinds that only a model's workload makes. Provider.Inventory leaves them
// out, since they take calls and rights that most runs can do without.
const (
	LoadBalancer    Kind = "load-balancer" // with its listeners, pools and members
	TargetGroup     Kind = "target-group"
	InstanceProfile Kind = "iam-instance-profile"
	Role            Kind = "iam-role"
	Policy          Kind = "iam-policy"
)

var workloadKinds = []Kind{LoadBalancer, TargetGroup, InstanceProfile, Role, Policy}

// OfWorkload reports whether the kind is one that only a WorkloadLister lists.
func (k Kind) OfWorkload() bool { return slices.Contains(workloadKinds, k) }

// WorkloadLister is a Provider that has some of the workload's kinds. Its
// Observe reads their Contents whole, and its Delete takes a resource's own
// parts along: a balancer's listeners, a role's hold on its policies.
type WorkloadLister interface {
	// ListWorkload lists these kinds as Inventory does the others, without
	// their Contents. A glance takes as few calls as it can, and may lag or
	// lack links: it serves to show, never to prove anything gone.
	ListWorkload(ctx context.Context, kinds []Kind, glance bool) Inventory
}

// Contents is what a resource of a workload's kind holds or serves.
type Contents struct {
	// Whole means that all of it was read, and the resource's tags and lock too.
	Whole bool
	// Pools are the ids of an Octavia balancer's pools, which a listing tells.
	Pools     []string
	Listeners []Listener
	Members   []Member
}

// Listener is one of an Octavia balancer's.
type Listener struct {
	Name string
	Tags []string
}

// Member is where a balancer or target group sends traffic, or whom a policy
// is attached to.
type Member struct {
	Name, Address string
	// Ref is the instance, else the port, or the role that it leads to. With
	// neither this nor Vacant, it leads to something that cannot be seen.
	Ref Ref
	// Vacant means that nothing is there any more.
	Vacant bool
}
