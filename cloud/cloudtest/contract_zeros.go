package cloudtest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Unlocked, Ready and AttachedTo, and an empty Unread, all lean
// towards a delete. A provider must not give one for want of knowing better.

// checkZerosWhenRead covers Observe too, since the last look before a change may be by id.
func (s *scene) checkZerosWhenRead() {
	listed := s.inventory()
	for how, read := range map[string]func(cloud.Ref) cloud.Resource{
		"Inventory": func(ref cloud.Ref) cloud.Resource { return listed[ref] }, "Observe": s.current,
	} {
		if read(s.locked).Lock == cloud.Unlocked {
			s.t.Errorf("%s calls a locked instance Unlocked", how)
		}
		if read(s.stopped).State == cloud.Ready {
			s.t.Errorf("%s calls a stopped instance Ready", how)
		}
		if !slices.Contains(read(s.server).Linked(cloud.TakesAlong), s.root) {
			s.t.Errorf("%s does not tell that the server takes its root volume along", how)
		}
		for ref := range s.staged {
			r := read(ref)
			if r.State == cloud.UnknownState || r.Lock == cloud.LockUnread && ref.Kind != cloud.Instance {
				s.t.Errorf("%s leaves out the State or the Lock of %s", how, ref)
			}
			for _, link := range r.Links {
				if link.Type == 0 {
					s.t.Errorf("%s gives %s a link to %s of no type", how, ref, link.To)
				}
				outlives := link.To.Kind == cloud.Instance && (ref == s.data || ref == s.port && s.onEC2() || ref == s.root && how == "Observe")
				if _, bystander := s.bystanders[ref]; link.Type == cloud.AttachedTo && !outlives && !bystander {
					s.t.Errorf("%s calls %s merely AttachedTo %s", how, ref, link.To)
				}
			}
		}
	}
}

func (s *scene) checkZerosWhenUnread() {
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	unread := s.provider.Inventory(ctx).Unread
	for ref := range s.staged {
		if unread[ref.Kind] == nil {
			s.t.Errorf("no %s could be listed, and Unread does not say so", ref.Kind)
		}
		if _, err := s.provider.Observe(ctx, ref.Kind, []string{ref.ID}); err == nil {
			s.t.Errorf("%s could not be read, and Observe does not fail", ref)
		}
	}
	if locks, err := s.provider.ReadLocks(ctx, []string{s.locked.ID}, true); err == nil || len(locks) > 0 {
		s.t.Errorf("no lock could be read, and ReadLocks = %v, %v", locks, err)
	}
}

func (s *scene) checkClock() {
	if clock := s.provider.Inventory(s.t.Context()).Clock; time.Since(clock).Abs() > time.Minute {
		s.t.Errorf("the cloud runs on this machine, and the inventory's Clock reads %v", clock)
	}
}

// checkLateChanges is followed by a look at the cloud, which must be unchanged.
func (s *scene) checkLateChanges(deletable ...cloud.Ref) {
	late := cloud.SendOnceBy(s.t.Context(), time.Now().Add(-time.Second))
	errs := []error{
		s.provider.Apply(late, s.current(s.locked), cloud.Change{Op: cloud.Unlock}),
		s.provider.Apply(late, s.current(s.data), cloud.Change{Op: cloud.SetTags, Tags: map[string]string{"late": "yes"}}),
		s.provider.Apply(late, s.current(s.server), cloud.Change{Op: cloud.PutTags, Tags: map[string]string{"late": "yes"}}),
		s.provider.Apply(late, s.current(s.data), cloud.Change{Op: cloud.RemoveTags, Tags: map[string]string{"owner": ""}}),
	}
	for _, ref := range deletable {
		errs = append(errs, s.provider.Delete(late, []cloud.Deletion{{Resource: s.current(ref)}})...)
	}
	for i, err := range errs {
		if !errors.Is(err, cloud.ErrExpired) {
			s.t.Errorf("change %d came too late, and gave %v", i, err)
		}
	}
}
