package cloudtest

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

func (s *scene) checkScope() {
	scope := s.provider.Scope()
	if scope.Cloud != s.stage.Cloud() || scope.Account != s.stage.Account() || scope.Region == "" {
		s.t.Errorf("Scope = %+v, want a region of %s account %s", scope, s.stage.Cloud(), s.stage.Account())
	}
}

func (s *scene) checkInventory() {
	listed, truth := s.inventory(), s.truth()
	for ref := range truth {
		if _, ok := listed[ref]; !ok {
			s.t.Errorf("%s exists and is not listed", ref)
		}
	}
	for ref, r := range listed {
		if _, ok := truth[ref]; !ok && r.Manager == "" {
			s.t.Errorf("%s is listed and does not exist", ref)
		}
		if ref.Kind == cloud.SecurityGroup && r.Name == "default" && r.Manager == "" {
			s.t.Errorf("the default group has no Manager")
		}
	}
}

func (s *scene) checkDescriptions() {
	listed := s.inventory()
	for ref := range s.staged {
		r := listed[ref]
		s.expectAsStaged(ref, r)
		dated := ref.Kind == cloud.Instance || ref.Kind == cloud.Volume || ref.Kind == cloud.Snapshot
		if (dated || !r.Created.IsZero()) && time.Since(r.Created).Abs() > time.Hour {
			s.t.Errorf("%s was just made, and has Created %v", ref, r.Created)
		}
		if status := s.before[ref].Status; status != "" && r.Status != status {
			s.t.Errorf("%s has Status %q, and the cloud says %q", ref, r.Status, status)
		}
	}
	if server := listed[s.server]; len(server.IPs) == 0 || (server.Size.VCPUs == 0 && !s.excused(tellsNoCPUs)) {
		s.t.Errorf("the server has IPs %v and Size %+v", server.IPs, server.Size)
	}
	if disk := listed[s.server].Size.DiskGiB; disk != 0 {
		s.t.Errorf("the server's disks are volumes, and it counts %d GiB too", disk)
	}
	if listed[s.data].Size.DiskGiB == 0 {
		s.t.Error("the volume has no size")
	}
}

func (s *scene) expectAsStaged(ref cloud.Ref, got cloud.Resource) {
	s.t.Helper()
	want := s.staged[ref]
	if got.Ref() != ref {
		s.t.Errorf("%s (%s) is missing", ref, want.Name)
		return
	}
	if _, err := netip.ParseAddr(got.Name); ref.Kind == cloud.Address && err != nil {
		s.t.Errorf("%s has no name of its own, and is called %q rather than by its IP", ref, got.Name)
	} else if ref.Kind != cloud.Address && got.Name != want.Name {
		s.t.Errorf("%s is called %q, want %q", ref, got.Name, want.Name)
	}
	for key, value := range want.Tags {
		if actual, ok := got.Tags[key]; !ok || actual != value {
			s.t.Errorf("%s has tags %q, want %s=%q among them", ref, got.Tags, key, value)
		}
	}
	state := cloud.Ready
	if ref == s.stopped || want.Status == "Frozen" {
		state = cloud.Down
	}
	if got.State != state || got.Manager != "" {
		s.t.Errorf("%s (%s) has State %d and Manager %q, want %d and none", ref, want.Name, got.State, got.Manager, state)
	}
}

func (s *scene) checkLinks() {
	listed := s.inventory()
	for ref, staged := range s.staged {
		for _, link := range staged.Links {
			// Neutron drops a rule with the group that it names, and Nova's
			// servers need not repeat the groups of their ports.
			optional := link.Type == cloud.RuleNames || (link.Type == cloud.MemberOf && ref.Kind == cloud.Instance)
			if (s.onEC2() || !optional) && !slices.Contains(listed[ref].Linked(link.Type), link.To) {
				s.t.Errorf("%s (%s) has links %+v, want %+v among them", ref, staged.Name, listed[ref].Links, link)
			}
		}
	}
	s.expectLinked(listed[s.root], cloud.DiesWith, s.server)
	s.expectLinked(listed[s.data], cloud.DiesWith)
	s.expectLinked(listed[s.port], cloud.DiesWith)
	s.expectLinked(listed[s.copied], cloud.AttachedTo)
	s.expectLinked(listed[s.looseAddress], cloud.AssociatedWith)
	s.expectLinked(listed[s.namingGroup], cloud.RuleNames, either(s, nil, []cloud.Ref{s.group, s.bystanderGroup})...)
	if taken := listed[s.server].Linked(cloud.TakesAlong); slices.Contains(taken, s.data) || slices.Contains(taken, s.port) {
		s.t.Errorf("the server takes along %v, some of which outlive it", taken)
	}

	ownPorts := 0
	for ref, r := range listed {
		if ref.Kind == cloud.Port && ref != s.port && slices.Contains(r.Linked(cloud.BoundTo, cloud.DiesWith), s.server) {
			ownPorts++
			s.expectLinked(r, cloud.MemberOf, s.group)
		}
		for _, link := range r.Links {
			if _, ok := listed[link.To]; !ok && link.To.Kind == cloud.Instance {
				s.t.Errorf("%s links to %s, which is not listed", ref, link.To)
			}
			if link.Type == cloud.RuleNames && (link.To == ref || !strings.Contains(link.Command, ref.ID)) {
				s.t.Errorf("%s has the rule link %+v, want one to another group, with a command", ref, link)
			}
		}
	}
	if ownPorts != 1 {
		s.t.Errorf("the server came with one port, and %d link to it as such", ownPorts)
	}
}

// expectLinked checks that r's links of one type lead to want and nowhere else.
func (s *scene) expectLinked(r cloud.Resource, how cloud.LinkType, want ...cloud.Ref) {
	s.t.Helper()
	byID := func(a, b cloud.Ref) int { return strings.Compare(a.ID, b.ID) }
	if got := r.Linked(how); !slices.Equal(slices.SortedFunc(slices.Values(got), byID), slices.SortedFunc(slices.Values(want), byID)) {
		s.t.Errorf("%s (%s) has links of type %d to %v, want %v", r.Ref(), r.Name, how, got, want)
	}
}

func (s *scene) checkObserve() {
	for _, kind := range slices.DeleteFunc(cloud.MachineKinds(), cloud.Kind.OfWorkload) {
		if none, err := s.provider.Observe(s.t.Context(), kind, nil); err != nil || len(none) > 0 {
			s.t.Errorf("Observe of no %s = %v, %v; want nothing", kind, none, err)
		}
		ids := s.stagedIDs(kind)
		if len(ids) == 0 {
			continue
		}
		present, err := s.provider.Observe(s.t.Context(), kind, append([]string{s.neverExisted(kind).ID}, ids...))
		if err != nil {
			s.t.Fatalf("Observe of each %s: %v", kind, err)
		}
		if diff := cmp.Diff(ids, slices.Sorted(maps.Keys(present))); diff != "" {
			s.t.Errorf("Observe of each %s (-want +got):\n%s", kind, diff)
		}
		for id, r := range present {
			s.expectAsStaged(cloud.Ref{Kind: kind, ID: id}, r)
		}
	}
	if s.onLXD() {
		return
	}
	if _, present := s.observe(s.removedGroup); present {
		s.t.Errorf("Observe returns %s, which is deleted", s.removedGroup)
	}
	s.expectLinked(s.current(s.data), cloud.AttachedTo, s.server)
	if root := s.current(s.root); !slices.Contains(root.Linked(cloud.AttachedTo, cloud.DiesWith), s.server) {
		s.t.Errorf("the root volume has links %+v, want one to its server", root.Links)
	}
}

func (s *scene) checkLocks() {
	listed := s.inventory()
	want := map[string]cloud.Lock{s.locked.ID: cloud.Locked, s.server.ID: cloud.Unlocked, s.stopped.ID: cloud.Unlocked}
	for id, lock := range want {
		if got := s.lockOf(listed[cloud.Ref{Kind: cloud.Instance, ID: id}]); got != lock {
			s.t.Errorf("instance %s has Lock %d, want %d", id, got, lock)
		}
	}
}

func (s *scene) lockOf(instance cloud.Resource) cloud.Lock {
	s.t.Helper()
	if instance.Lock != cloud.LockUnread {
		return instance.Lock
	}
	locks, err := s.provider.ReadLocks(s.t.Context(), []string{instance.ID}, true)
	lock, ok := locks[instance.ID]
	if err != nil || !ok || len(locks) != 1 {
		s.t.Fatalf("ReadLocks of %s = %v, %v", instance.ID, locks, err)
	}
	return lock
}

func (s *scene) checkQuotasAndDiagnosis() {
	quotas, err := s.provider.Quotas(s.t.Context())
	if err != nil {
		s.t.Errorf("Quotas: %v", err)
	}
	for _, quota := range quotas {
		if !slices.Contains([]string{"vcpus", "ram_mib", "instances", "volumes", "disk_gib", "security_groups", "floating_ips", "ports"}, quota.Name) || quota.Used < 0 {
			s.t.Errorf("unexpected quota %+v", quota)
		}
	}

	diagnosis := s.provider.Diagnose(s.t.Context())
	if diagnosis.Source == "" || len(diagnosis.Permissions) == 0 {
		s.t.Errorf("Diagnose = %+v, want a source and permissions", diagnosis)
	}
	if !diagnosis.Clock.IsZero() && time.Since(diagnosis.Clock).Abs() > time.Minute {
		s.t.Errorf("the cloud runs on this machine, and its clock reads %v", diagnosis.Clock)
	}
	for _, permission := range diagnosis.Permissions {
		if (permission.Known && !permission.Allowed) || permission.Detail == "" {
			s.t.Errorf("these credentials may delete everything, and Diagnose says %+v", permission)
		}
	}
	for _, name := range []string{"OS_PASSWORD", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		if secret := s.stage.Env()[name]; len(secret) >= 8 && strings.Contains(diagnosis.Source, secret) {
			s.t.Errorf("the diagnosis holds %s", name)
		}
	}
}

func (s *scene) checkUnchanged() { s.expectTruth(s.before) }
