package cloudtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

func (s *scene) expectRefused(ref cloud.Ref, class cloud.Class) {
	s.t.Helper()
	if err := s.delete(s.current(ref)); err == nil || cloud.ClassOf(err) != class {
		s.t.Errorf("deleting %s (%s) gave class %d, want %d: %v", ref, s.staged[ref].Name, cloud.ClassOf(err), class, err)
	}
}

func (s *scene) checkWrongOrder() {
	s.expectRefused(s.locked, cloud.Protected)
	s.expectRefused(s.data, cloud.InUse)
	if !s.excused(deletesGroupInUse) {
		s.expectRefused(s.group, cloud.InUse)
	}
	if !s.onEC2() {
		s.expectRefused(s.copied, cloud.InUse)
		s.expectRefused(s.parentPort, cloud.InUse)
		s.expectRefused(s.subPort, cloud.InUse)
		return
	}
	s.expectRefused(s.address, cloud.InUse)
	if !s.excused(deletesAttachedPort) {
		s.expectRefused(s.port, cloud.InUse)
	}
}

func (s *scene) checkSetTags() {
	change := map[string]string{"owner": "", "added": "yes"}
	want := maps.Clone(s.current(s.data).Tags)
	s.apply(s.data, cloud.Change{Op: cloud.SetTags, Tags: change})
	maps.Copy(want, change)
	maps.Copy(s.before[s.data].Tags, change)
	if s.onLXD() { // it keeps no empty value
		delete(want, "owner")
		delete(s.before[s.data].Tags, "owner")
	}
	s.expectTruth(s.before)
	if diff := cmp.Diff(want, s.current(s.data).Tags); diff != "" {
		s.t.Errorf("the tags read back (-want +got):\n%s", diff)
	}
}

func (s *scene) checkRevokeRule() {
	if !s.onEC2() {
		s.t.Skip("this cloud reports no RuleNames links")
	}
	named := s.add(cloud.SecurityGroup, "named")
	naming := s.add(cloud.SecurityGroup, "naming too", linkTo(cloud.RuleNames, named), linkTo(cloud.RuleNames, s.group))
	if !s.excused(deletesNamedGroup) {
		s.expectRefused(named, cloud.InUse)
	}
	for range 2 { // the second time there is nothing to revoke
		s.apply(naming, cloud.Change{Op: cloud.RevokeRule, Arg: s.group.ID})
		s.expectLinked(s.current(naming), cloud.RuleNames, named)
	}
	s.expectLinked(s.current(s.namingGroup), cloud.RuleNames, s.group, s.bystanderGroup)
	s.apply(naming, cloud.Change{Op: cloud.RevokeRule, Arg: named.ID})
	s.destroy(named, naming)
}

func (s *scene) checkBatch() {
	batch := []cloud.Deletion{
		{Resource: s.current(s.vanishing)},
		{Resource: s.current(s.locked)},
		{Resource: cloud.Resource{Kind: cloud.Instance, ID: s.neverExisted(cloud.Instance).ID}},
		{Resource: s.current(s.stopped)},
		{Resource: s.current(s.server), Graceful: true},
	}
	s.stage.Remove(s.vanishing)
	for _, kind := range cloud.Kinds() {
		if size := s.provider.BatchSize(kind); size < 1 {
			s.t.Fatalf("BatchSize(%s) = %d", kind, size)
		}
	}
	var errs []error
	for chunk := range slices.Chunk(batch, s.provider.BatchSize(cloud.Instance)) {
		errs = append(errs, s.provider.Delete(s.t.Context(), chunk)...)
	}
	if len(errs) != len(batch) {
		s.t.Fatalf("%d deletions gave %d results", len(batch), len(errs))
	}
	if !acceptedOrGone(errs[0]) || cloud.ClassOf(errs[1]) != cloud.Protected || cloud.ClassOf(errs[2]) != cloud.NotFound ||
		errs[3] != nil || errs[4] != nil {
		s.t.Fatalf("deleting a vanished, a locked, an unknown, a stopped and a running instance gave %q", errs)
	}
	s.awaitGone(s.vanishing, s.stopped, s.server, s.root)
	truth := s.truth()
	for _, ref := range []cloud.Ref{s.locked, s.data, s.port, s.address, s.group} {
		if _, exists := truth[ref]; !exists {
			s.t.Errorf("%s (%s) went with the batch", ref, s.staged[ref].Name)
		}
	}
}

func acceptedOrGone(err error) bool { return err == nil || cloud.ClassOf(err) == cloud.NotFound }

func (s *scene) checkUnlock() {
	s.apply(s.locked, cloud.Change{Op: cloud.Unlock})
	if lock := s.lockOf(s.current(s.locked)); lock != cloud.Unlocked {
		s.t.Errorf("Lock is %d after Unlock", lock)
	}
	s.destroy(s.locked)
}

func (s *scene) checkRightOrder() {
	if s.onEC2() {
		s.destroy(s.copied) // a CopyOf link holds nothing
		s.destroy(s.snapshot)
	} else {
		s.destroy(s.snapshot, s.trunk)
		s.destroy(s.copied, s.parentPort, s.subPort)
	}
	s.destroy(s.data, s.port, s.looseAddress, s.namingGroup)
	if s.excused(keepsAssociation) {
		s.stage.Remove(s.address)
	} else {
		s.destroy(s.address)
	}
	s.destroy(s.group)
}

// destroy deletes resources whose prerequisites are gone, and waits for them.
// The cloud may take a moment to let go of each.
func (s *scene) destroy(refs ...cloud.Ref) {
	s.t.Helper()
	for _, ref := range refs {
		s.eventually("the delete of "+ref.String()+" is accepted", func() bool {
			err := s.delete(s.current(ref))
			if err != nil && cloud.ClassOf(err) != cloud.InUse {
				s.t.Fatalf("deleting %s: %v", ref, err)
			}
			return err == nil
		})
	}
	s.awaitGone(refs...)
}

func (s *scene) checkSecondDelete() {
	for ref := range s.staged {
		if _, stays := s.bystanders[ref]; stays {
			continue
		}
		// EC2 accepts a terminated instance for as long as it remembers it.
		err := s.delete(cloud.Resource{Kind: ref.Kind, ID: ref.ID})
		if cloud.ClassOf(err) != cloud.NotFound && (err != nil || ref.Kind != cloud.Instance) {
			s.t.Errorf("deleting %s again gave class %d, want NotFound: %v", ref, cloud.ClassOf(err), err)
		}
	}
}

func (s *scene) checkBystanders() {
	// What an instance takes along may follow it a moment later.
	s.eventually("no more than the bystanders are left", func() bool { return len(s.truth()) <= len(s.bystanders) })
	s.expectTruth(s.bystanders)
	s.checkInventory()
}

func (s *scene) checkOwnTags() {
	const key = "reaper-hold"
	longest := "until=2031-02-03T04:05:06Z;by=zo%C3%AB as z@host.example;reason=a%2Fb 'c' (d). "
	longest += strings.Repeat("x", 240-len(longest))
	for _, ref := range []cloud.Ref{s.server, s.stopped, s.data, s.group} {
		if ref.ID == "" {
			continue // this cloud has no such kind
		}
		want := maps.Clone(s.current(ref).Tags)
		step := func(op cloud.Op, value string) {
			s.apply(ref, cloud.Change{Op: op, Tags: map[string]string{key: value}})
			if want[key] = value; op == cloud.RemoveTags {
				delete(want, key)
			}
			if diff := cmp.Diff(want, s.current(ref).Tags); diff != "" {
				s.t.Errorf("the tags of %s after %s (-want +got):\n%s", ref, op, diff)
			}
		}
		step(cloud.PutTags, "until=forever;by=z@host.json")
		step(cloud.PutTags, "until=forever;by=z@host.com")
		step(cloud.PutTags, longest)
		step(cloud.PutTags, longest)
		step(cloud.RemoveTags, "")
		step(cloud.RemoveTags, "")
	}
	s.expectTruth(s.before)
}
