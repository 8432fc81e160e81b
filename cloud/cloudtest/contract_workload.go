package cloudtest

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// WorkloadContract holds a provider to the comments of cloud.WorkloadLister, as
// Contract does for the rest. An OpenStack stage must have Octavia.
func WorkloadContract(t *testing.T, newStage func(*testing.T) Stage, connect func(*testing.T) cloud.Provider) {
	w := &workloadScene{scene: newScene(t, newStage(t))}
	w.build()
	w.play(connect(t), []step{
		{"a listing and a glance show what exists, and the inventory does not", w.checkListings},
		{"contents say what is served", w.checkContents},
		{"reading has changed nothing", w.checkUnchanged},
		{"what is held is refused", w.checkHeld},
		{"a member is vacant once its server has gone", w.checkVacancy},
		{"deletes in the right order leave only the bystanders", w.checkTeardown},
	})
}

type workloadScene struct {
	*scene
	other, balancer, network, targets cloud.Ref
	profile, role, policy             cloud.Ref
}

const elsewhere = "192.0.2.50"

var stagedListeners = []cloud.Listener{{Name: "first", Tags: []string{"one", "two"}}, {Name: "second"}, {Name: "third"}}

func serving(servers ...cloud.Ref) cloud.Contents {
	contents := cloud.Contents{Listeners: stagedListeners}
	for _, server := range servers {
		contents.Members = append(contents.Members, cloud.Member{Name: "node", Ref: server})
	}
	return contents
}

func (w *workloadScene) build() {
	w.other = w.add(cloud.Instance, "other")
	w.put(cloud.Resource{Kind: cloud.LoadBalancer, Name: "bystander", Contents: serving(w.other)})
	var shared cloud.Ref
	if w.onEC2() {
		shared = w.add(cloud.Policy, "shared")
		w.add(cloud.Role, "bystander", linkTo(cloud.Uses, shared))
	}
	w.bystanders = w.truth()

	w.group = w.add(cloud.SecurityGroup, "group")
	var uses []cloud.Link
	if w.onEC2() {
		w.policy = w.add(cloud.Policy, "policy")
		w.role = w.add(cloud.Role, "role", linkTo(cloud.Uses, w.policy), linkTo(cloud.Uses, shared))
		w.profile = w.add(cloud.InstanceProfile, "profile", linkTo(cloud.Uses, w.role))
		uses = append(uses, linkTo(cloud.Uses, w.profile))
	}
	w.server = w.add(cloud.Instance, "server", uses...)
	contents := serving(w.server, w.other)
	if w.onEC2() {
		w.network = w.put(cloud.Resource{Kind: cloud.LoadBalancer, Name: "network", Description: sim.NetworkBalancer, Lock: cloud.Locked})
		w.targets = w.put(cloud.Resource{Kind: cloud.TargetGroup, Name: "targets", Contents: contents, Links: []cloud.Link{linkTo(cloud.PartOf, w.network)}})
	} else {
		contents.Members = append(contents.Members, cloud.Member{Name: "node", Address: elsewhere})
	}
	w.balancer = w.put(cloud.Resource{Kind: cloud.LoadBalancer, Name: "balancer", Contents: contents, Links: []cloud.Link{linkTo(cloud.MemberOf, w.group)}})
	if !w.onEC2() {
		w.address = w.add(cloud.Address, "", linkTo(cloud.AssociatedWith, w.balancer))
	}
	w.before = w.truth()
}

func (w *workloadScene) list(glance bool) map[cloud.Ref]cloud.Resource {
	w.t.Helper()
	kinds := slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return !kind.OfWorkload() })
	inventory := w.provider.(cloud.WorkloadLister).ListWorkload(w.t.Context(), kinds, glance)
	if len(inventory.Unread) > 0 {
		w.t.Fatalf("Unread = %v", inventory.Unread)
	}
	listed := map[cloud.Ref]cloud.Resource{}
	for _, r := range inventory.Resources {
		listed[r.Ref()] = r
	}
	return listed
}

func (w *workloadScene) checkListings() {
	inventory := w.inventory()
	for _, glance := range []bool{false, true} {
		listed := w.list(glance)
		for ref, staged := range w.staged {
			if !ref.Kind.OfWorkload() {
				continue
			}
			if _, found := inventory[ref]; found || listed[ref].Name != staged.Name || listed[ref].Contents.Whole {
				w.t.Errorf("%s: in the inventory %t, and listed (glance: %t) as %+v", ref, found, glance, listed[ref])
			}
			if ref.Kind == cloud.LoadBalancer || ref.Kind == cloud.TargetGroup {
				w.expectAsStaged(ref, listed[ref])
			}
			delete(listed, ref)
		}
		if len(listed) > 0 {
			w.t.Errorf("these are listed and do not exist: %v", listed)
		}
	}
	if w.onEC2() {
		w.expectLinked(w.list(true)[w.balancer], cloud.MemberOf, w.group)
		w.expectLinked(w.list(false)[w.targets], cloud.PartOf, w.network)
		w.expectLinked(w.list(false)[w.profile], cloud.Uses, w.role)
		w.expectLinked(inventory[w.server], cloud.Uses, w.profile)
	}
	if w.onEC2() && w.excused(makesNoInterfaces) {
		return
	}
	for ref, r := range inventory {
		if slices.Contains(r.Linked(cloud.PartOf), w.balancer) {
			w.port = ref
		}
	}
	if inventory[w.port].Manager == "" {
		w.t.Fatalf("no port is part of the balancer, with a Manager: %+v", inventory[w.port])
	}
	w.expectLinked(inventory[w.port], cloud.MemberOf, w.group)
	if !w.onEC2() {
		w.expectLinked(w.list(true)[w.balancer], cloud.ListensOn, w.port)
		w.expectLinked(inventory[w.address], cloud.AssociatedWith, w.port)
	}
}

// expectMembers compares where members lead, in any order.
func (w *workloadScene) expectMembers(got []cloud.Member, want ...cloud.Member) {
	w.t.Helper()
	if !w.onEC2() {
		want = append(want, cloud.Member{})
	}
	byEnd := func(a, b cloud.Member) bool { return a.Ref.ID < b.Ref.ID || a.Ref == b.Ref && a.Vacant && !b.Vacant }
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(cloud.Member{}, "Name", "Address"), cmpopts.SortSlices(byEnd)); diff != "" {
		w.t.Errorf("the members (-want +got):\n%s", diff)
	}
}

func (w *workloadScene) checkContents() {
	for ref := range w.staged {
		if !ref.Kind.OfWorkload() {
			continue
		}
		r := w.current(ref)
		w.expectAsStaged(ref, r)
		if undated := ref.Kind == cloud.TargetGroup; !r.Contents.Whole || !undated && time.Since(r.Created).Abs() > time.Hour {
			w.t.Errorf("%s has Created %v and Contents %+v", ref, r.Created, r.Contents)
		}
		if r.Lock != w.staged[ref].Lock {
			w.t.Errorf("%s has Lock %d", ref, r.Lock)
		}
	}
	both := []cloud.Member{{Ref: w.server}, {Ref: w.other}}
	balancer := w.current(w.balancer)
	w.expectMembers(balancer.Contents.Members, both...)
	if w.onEC2() {
		w.expectMembers(w.current(w.network).Contents.Members, both...)
		w.expectMembers(w.current(w.targets).Contents.Members, both...)
		w.expectMembers(w.current(w.policy).Contents.Members, cloud.Member{Ref: w.role})
		return
	}
	byName := cmpopts.SortSlices(func(a, b cloud.Listener) bool { return a.Name < b.Name })
	if diff := cmp.Diff(stagedListeners, balancer.Contents.Listeners, byName, cmpopts.EquateEmpty()); diff != "" {
		w.t.Errorf("the listeners (-want +got):\n%s", diff)
	}
}

func (w *workloadScene) checkHeld() {
	if !w.excused(deletesGroupInUse) {
		w.expectRefused(w.group, cloud.InUse)
	}
	if w.onEC2() {
		w.expectRefused(w.targets, cloud.InUse)
		if !w.excused(ignoresProtection) {
			w.expectRefused(w.network, cloud.Protected)
		}
	}
}

func (w *workloadScene) checkVacancy() {
	w.destroy(w.server)
	w.eventually("the member leads nowhere", func() bool {
		return !slices.ContainsFunc(w.current(w.balancer).Contents.Members, func(m cloud.Member) bool { return m.Ref == w.server })
	})
	w.expectMembers(w.current(w.balancer).Contents.Members, cloud.Member{Vacant: true}, cloud.Member{Ref: w.other})
}

func (w *workloadScene) checkTeardown() {
	w.destroy(w.balancer)
	if w.onEC2() {
		w.apply(w.network, cloud.Change{Op: cloud.Unlock})
		if lock := w.current(w.network).Lock; lock != cloud.Unlocked {
			w.t.Errorf("Lock is %d after Unlock", lock)
		}
		w.destroy(w.network, w.profile)
		w.destroy(w.targets, w.role)
		w.destroy(w.policy)
	} else {
		w.expectLinked(w.current(w.address), cloud.AssociatedWith) // it outlives the balancer
		w.destroy(w.address)
	}
	w.destroy(w.group)
	for ref := range w.staged {
		if _, stays := w.bystanders[ref]; !stays && ref.Kind.OfWorkload() {
			if err := w.delete(cloud.Resource{Kind: ref.Kind, ID: ref.ID}); !acceptedOrGone(err) {
				w.t.Errorf("deleting %s again: %v", ref, err)
			}
		}
	}
	w.eventually("no more than the bystanders are left", func() bool { return len(w.truth()) <= len(w.bystanders) })
	w.expectTruth(w.bystanders)
}
