package ec2_test

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestBatchSurvivesItsBadMembers(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, batch, bystander := w.connect(), w.addMany(cloud.Instance, 100), w.add(cloud.Resource{Kind: cloud.Instance})
		const unknown, protected, denied = 7, 40, 99
		batch[unknown].ID = "i-0123456789abcdef0"
		w.Update(batch[protected].Ref(), func(r *cloud.Resource) { r.Lock = cloud.Locked })
		w.Intercept(func(call sim.Call) sim.Fault {
			if slices.Contains(call.IDs, batch[denied].ID) {
				return sim.Forbidden
			}
			return sim.NoFault
		})
		refusals := map[int]cloud.Class{unknown: cloud.NotFound, protected: cloud.Protected, denied: cloud.Forbidden}
		for i, err := range w.delete(p, batch...) {
			if class, refused := refusals[i]; refused {
				w.expect(err, class)
			} else if err != nil || w.exists(batch[i]) {
				w.t.Errorf("member %d is not gone: %v", i, err)
			}
		}
		if calls := len(w.callsOf("TerminateInstances")); calls > 40 || !w.exists(batch[protected]) || !w.exists(bystander) {
			w.t.Errorf("%d calls left %d resources", calls, len(w.Resources()))
		}
	})
}

func TestOnlyAGracefulDeleteShutsTheGuestDown(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		instances := w.addMany(cloud.Instance, 3)
		w.connect().Delete(w.t.Context(), []cloud.Deletion{{Resource: instances[0]}, {Resource: instances[1], Graceful: true}, {Resource: instances[2]}})
		calls := w.callsOf("TerminateInstances")
		if len(calls) != 2 || slices.ContainsFunc(instances, w.exists) {
			w.t.Fatalf("calls = %+v", calls)
		}
		for _, call := range calls {
			if call.SkipOSShutdown == slices.Contains(call.IDs, instances[1].ID) {
				w.t.Errorf("wrong shutdown in %s", call.Query)
			}
		}
	})
}

// EC2 would carry some of these out, so the request must never be sent.
func TestRefusedWithoutARequest(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, port := w.connect(), w.add(cloud.Resource{Kind: cloud.Port})
		address := w.observe(p, w.add(cloud.Resource{Kind: cloud.Address, Links: links(cloud.AssociatedWith, port)}))
		managed := w.observe(p, w.add(cloud.Resource{Kind: cloud.Volume, Manager: "eks"}))
		before := len(w.Calls())
		w.expect(w.delete(p, address)[0], cloud.InUse, port.ID)
		w.expect(w.delete(p, managed)[0], cloud.Failed, "managed by eks")
		w.expect(w.delete(p, cloud.Resource{Kind: cloud.Instance})[0], cloud.Failed)
		w.expect(w.delete(p, cloud.Resource{Kind: cloud.Trunk, ID: "t"})[0], cloud.Failed)
		w.expect(p.Apply(w.t.Context(), managed, cloud.Change{Op: cloud.SetTags, Tags: map[string]string{"a": ""}}), cloud.Failed, "managed by eks")
		w.expect(p.Apply(w.t.Context(), port, cloud.Change{Op: cloud.ForceDelete}), cloud.Failed, "cannot apply force-delete")
		if calls := w.Calls()[before:]; len(calls) > 0 {
			w.t.Errorf("calls = %+v", calls)
		}
	})
}

func TestAddressInAnotherBorderGroup(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, address := w.connect(), w.add(cloud.Resource{Kind: cloud.Address})
		w.SetQuirks(address.Ref(), sim.Quirks{Zone: "us-east-1-bos-1"})
		w.expect(w.delete(p, address)[0], cloud.Failed) // not seen yet, and above all not NotFound
		if err := w.delete(p, w.observe(p, address))[0]; err != nil || w.exists(address) {
			w.t.Errorf("Delete = %v", err)
		}
	})
}

func TestUnlockLiftsStopProtectionOnlyWhereSet(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p := w.connect()
		for _, c := range []struct {
			lock    cloud.Lock
			stop    bool
			changes int
		}{{cloud.Locked, false, 1}, {cloud.Locked, true, 2}, {cloud.Unlocked, true, 2}} {
			instance := w.add(cloud.Resource{Kind: cloud.Instance, Lock: c.lock})
			w.SetQuirks(instance.Ref(), sim.Quirks{StopProtection: c.stop})
			w.expect(w.delete(p, instance)[0], cloud.Protected)
			before := len(w.callsOf("ModifyInstanceAttribute"))
			unlocked := p.Apply(w.t.Context(), instance, cloud.Change{Op: cloud.Unlock})
			deleted := w.delete(p, instance)[0]
			if changes := len(w.callsOf("ModifyInstanceAttribute")) - before; unlocked != nil || w.exists(instance) || changes != c.changes {
				w.t.Errorf("%+v: Unlock = %v in %d changes, Delete = %v", c, unlocked, changes, deleted)
			}
		}
		const vanished = "i-0123456789abcdef0"
		if locks, err := p.ReadLocks(w.t.Context(), []string{vanished}, true); err != nil || len(locks) != 1 || locks[vanished] != cloud.Unlocked {
			w.t.Errorf("ReadLocks of a vanished instance = %v, %v", locks, err)
		}
	})
}

func TestRevokeEgressRuleWhoseReplyIsLost(t *testing.T) {
	inWorld(t, sim.Options{IgnoreFilters: true}, func(w *world) {
		p, named := w.connect(), w.addMany(cloud.SecurityGroup, 2)
		group := w.add(cloud.Resource{Kind: cloud.SecurityGroup, Links: links(cloud.RuleNames, named...)})
		bystander := w.add(cloud.Resource{Kind: cloud.SecurityGroup, Links: links(cloud.RuleNames, named...)})
		w.SetQuirks(group.Ref(), sim.Quirks{EgressRules: true})
		w.fail("RevokeSecurityGroupEgress", sim.ResetAfter, 1)
		revoke := cloud.Change{Op: cloud.RevokeRule, Arg: named[0].ID}
		w.expect(p.Apply(w.t.Context(), group, revoke), cloud.Transient)
		err := p.Apply(w.t.Context(), group, revoke)
		group, _ = w.Get(group.Ref())
		bystander, _ = w.Get(bystander.Ref())
		if err != nil || !slices.Equal(group.Linked(cloud.RuleNames), []cloud.Ref{named[1].Ref()}) || len(bystander.Links) != 2 {
			w.t.Errorf("RevokeRule = %v, leaving %+v and %+v", err, group.Links, bystander.Links)
		}
	})
}

func TestStuckVolumeIsFreedOnlyFromAGoneInstance(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, live := w.connect(), w.add(cloud.Resource{Kind: cloud.Instance})
		gone := w.add(cloud.Resource{Kind: cloud.Instance, Status: "terminated"})
		remedy := func(instance cloud.Resource) (cloud.Resource, error) {
			volume := w.observe(p, w.add(cloud.Resource{Kind: cloud.Volume, Status: "detaching", Links: links(cloud.AttachedTo, instance)}))
			if volume.State != cloud.Busy || len(volume.Remedies) != 1 {
				w.t.Fatalf("the stuck volume reads %+v", volume)
			}
			err := p.Apply(w.t.Context(), volume, volume.Remedies[0].Change)
			volume, _ = w.Get(volume.Ref())
			return volume, err
		}
		if volume, err := remedy(live); cloud.ClassOf(err) != cloud.InUse || len(volume.Links) != 1 {
			w.t.Errorf("on a live instance the remedy gave %v, and left %+v", err, volume)
		}
		if volume, err := remedy(gone); err != nil || w.delete(p, volume)[0] != nil || w.exists(volume) {
			w.t.Errorf("on a gone instance the remedy gave %v, and left %+v", err, volume)
		}
	})
}

func TestPacingMeetsNoThrottle(t *testing.T) {
	for _, c := range []struct {
		kind  cloud.Kind
		count int
		// floor is the time that the bucket needs to refill for those beyond its burst.
		floor time.Duration
	}{
		{cloud.Instance, 2000, 50 * time.Second},
		{cloud.Volume, 200, 20 * time.Second},
		{cloud.Port, 200, 20 * time.Second},
		{cloud.SecurityGroup, 150, 20 * time.Second},
		{cloud.Address, 150, 20 * time.Second},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			inWorld(t, sim.Options{RateLimits: true}, func(w *world) {
				p, resources, start := w.connect(), w.addMany(c.kind, c.count), time.Now()
				// The first requests are slow on the way, so that later ones crowd them.
				w.replace = func(*http.Request, url.Values) *http.Response {
					time.Sleep(300*time.Millisecond - time.Since(start))
					return nil
				}
				var group sync.WaitGroup
				for batch := range slices.Chunk(resources, p.BatchSize(c.kind)) {
					group.Go(func() { w.delete(p, batch...) })
				}
				group.Wait()
				w.expectPaced(time.Since(start), c.floor)
				if slices.ContainsFunc(resources, w.exists) {
					w.t.Error("some are left")
				}
			})
		})
	}
	t.Run("locks", func(t *testing.T) {
		inWorld(t, sim.Options{RateLimits: true, Latency: 100 * time.Millisecond}, func(w *world) {
			p, ids, start := w.connect(), idsOf(w.addMany(cloud.Instance, 300)), time.Now()
			if locks, err := p.ReadLocks(w.t.Context(), ids, true); err != nil || len(locks) != len(ids) {
				w.t.Errorf("ReadLocks read %d: %v", len(locks), err)
			}
			w.expectPaced(time.Since(start), 25*time.Second)
		})
	})
}

func TestPacingEndsAtTheDeadline(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, ids, start := w.connect(), idsOf(w.addMany(cloud.Instance, 200)), time.Now()
		ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
		defer cancel()
		locks, err := p.ReadLocks(ctx, ids, true)
		w.expect(err, cloud.Transient, "deadline exceeded")
		if time.Since(start) != time.Second || len(locks) < 50 || len(locks) > 60 {
			w.t.Errorf("%d locks in %s of virtual time", len(locks), time.Since(start))
		}
	})
}

func (w *world) expectPaced(took, floor time.Duration) {
	w.t.Helper()
	if throttled := slices.ContainsFunc(w.Calls(), func(call sim.Call) bool { return call.Throttled }); throttled || took > floor*105/100 {
		w.t.Errorf("throttled: %t, in %s of virtual time against a floor of %s", throttled, took, floor)
	}
}
