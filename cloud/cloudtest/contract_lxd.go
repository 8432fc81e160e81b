package cloudtest

import (
	"context"
	"maps"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// LXD has no ports or groups, and has traps of its own. So it gets its own
// scene, and shares those of the checks that ask for no more than that has.

var (
	lxdProfile = cloud.Ref{Kind: cloud.Profile, ID: "profile"}
	lxdFrozen  = cloud.Ref{Kind: cloud.Instance, ID: "frozen"}
)

func (s *scene) buildOnLXD() {
	bystander := s.add(cloud.Instance, "server-2")
	s.add(cloud.Volume, "server", linkTo(cloud.AttachedTo, bystander))
	s.add(cloud.Profile, "server", linkTo(cloud.AttachedTo, bystander))
	s.bystanders = s.truth()

	s.server = s.add(cloud.Instance, "server")
	s.data = s.add(cloud.Volume, "data", linkTo(cloud.AttachedTo, s.server))
	s.add(lxdProfile.Kind, lxdProfile.ID, linkTo(cloud.AttachedTo, s.server))
	s.copied = s.put(cloud.Resource{Kind: cloud.Volume, Name: "copied", Snapshots: 2})
	s.stopped = s.put(cloud.Resource{Kind: cloud.Instance, Name: "stopped", Status: "Stopped", Snapshots: 1})
	s.put(cloud.Resource{Kind: lxdFrozen.Kind, Name: lxdFrozen.ID, Status: "Frozen"})
	s.locked = s.put(cloud.Resource{Kind: cloud.Instance, Name: "locked", Lock: cloud.Locked})
	s.vanishing = s.add(cloud.Instance, "vanishing")
	s.before = s.truth()
}

func (s *scene) stepsOnLXD() []step {
	return []step{
		{"scope is the stage's", s.checkScope},
		{"inventory lists what exists", s.checkInventory},
		{"a listing and a read by id describe alike", s.checkDescriptionsOnLXD},
		{"observe leaves out only what is gone", s.checkObserve},
		{"locks are read", s.checkLocks},
		{"quotas and diagnosis are well formed", s.checkQuotasAndDiagnosis},
		{"no zero value stands for what was not read", s.checkZerosWhenUnread},
		{"the inventory has the cloud's clock", s.checkClock},
		{"changes that come too late are not sent", func() { s.checkLateChanges(s.server, s.stopped, s.copied) }},
		{"what is locked or in use is refused", func() {
			s.expectRefused(s.locked, cloud.Protected)
			s.expectRefused(s.data, cloud.InUse)
			s.expectRefused(lxdProfile, cloud.InUse)
		}},
		{"nothing has changed, or stopped", s.checkUnchanged},
		{"set-tags removes an empty tag and leaves others", s.checkSetTags},
		{"own tags are written and removed", s.checkOwnTags},
		{"a profile takes own tags, and its instances show them as labels", s.checkTagsOnAProfile},
		{"what has changed since it was read is left alone", s.checkChangedSince},
		{"unlock lets a delete through", s.checkUnlock},
		{"deletes in the right order succeed", s.checkRightOrderOnLXD},
		{"a second delete is harmless", s.checkSecondDelete},
		{"only the bystanders are left, untouched", s.checkBystanders},
	}
}

func (s *scene) checkDescriptionsOnLXD() {
	listed := s.inventory()
	for ref, staged := range s.staged {
		for how, r := range map[string]cloud.Resource{"Inventory": listed[ref], "Observe": s.current(ref)} {
			s.expectAsStaged(ref, r)
			s.expectLinked(r, cloud.AttachedTo, staged.Linked(cloud.AttachedTo)...)
			if r.Snapshots != staged.Snapshots || r.Lock != staged.Lock || r.Status != s.before[ref].Status || !maps.Equal(r.Tags, staged.Tags) {
				s.t.Errorf("%s gives %+v for %+v", how, r, staged)
			}
			if ref.Kind == cloud.Instance && (r.Serial == "" || time.Since(r.Created).Abs() > time.Hour) {
				s.t.Errorf("%s gives %s the serial %q and the time %v", how, ref, r.Serial, r.Created)
			}
		}
	}
}

func (s *scene) checkTagsOnAProfile() {
	const key = "reaper-hold"
	for _, step := range []struct {
		op   cloud.Op
		want string
	}{{cloud.PutTags, "until=forever"}, {cloud.RemoveTags, ""}} {
		s.apply(lxdProfile, cloud.Change{Op: step.op, Tags: map[string]string{key: "until=forever"}})
		profile, server := s.current(lxdProfile), s.current(s.server)
		if profile.Tags[key] != step.want || server.Labels[key] != step.want || server.Tags[key] != "" {
			s.t.Errorf("after %s, the profile is %+v and its instance %+v", step.op, profile, server)
		}
	}
	s.expectTruth(s.before)
}

func (s *scene) checkChangedSince() {
	replaced, retagged, snapped := s.current(s.vanishing), s.current(s.server), s.current(s.copied)
	s.stage.Remove(s.vanishing)
	s.add(cloud.Instance, replaced.Name)
	retagged.Tags, snapped.Snapshots = map[string]string{"owner": "earlier"}, 0
	for _, stale := range []cloud.Resource{replaced, retagged, snapped} {
		if err := s.delete(stale); cloud.ClassOf(err) != cloud.Transient {
			s.t.Errorf("deleting %s as it once was gave %v", stale.Ref(), err)
		}
	}
	if err := s.provider.Apply(s.t.Context(), replaced, cloud.Change{Op: cloud.Unlock}); err == nil {
		s.t.Errorf("%s was replaced, and its successor was unlocked", s.vanishing)
	}
	s.expectTruth(s.before)
}

func (s *scene) checkRightOrderOnLXD() {
	ctx, cancel := context.WithTimeout(s.t.Context(), scenePatience)
	defer cancel()
	if errs := s.provider.Delete(ctx, []cloud.Deletion{{Resource: s.current(s.server), Graceful: true}}); errs[0] != nil {
		s.t.Fatalf("deleting a running instance gave %v", errs[0])
	}
	if _, present := s.observe(s.server); present {
		s.t.Error("the delete returned before its work was done")
	}
	s.destroy(s.stopped, lxdFrozen, s.vanishing, s.data, s.copied, lxdProfile)
}
