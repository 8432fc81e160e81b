package bench

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// checkLasts is how long one reading of a resource may justify its delete.
const checkLasts = 30 * time.Second

// slowDeletes makes a queue form behind the deletes of one kind.
func (s *simulation) slowDeletes(kind cloud.Kind, takes time.Duration, arrives func()) {
	s.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing && call.Kind == kind {
			arrives()
			time.Sleep(takes)
		}
		return sim.NoFault
	})
}

func TestLongQueueHidesNoProtection(t *testing.T) {
	// A volume is read again when its instance has gone. A group joins the queue
	// on the word of the inventory, which by then is 20 s old.
	for _, c := range []struct {
		kind      cloud.Kind
		protectAt time.Duration
	}{{cloud.Volume, 25 * time.Second}, {cloud.SecurityGroup, time.Second}} {
		t.Run(string(c.kind), func(t *testing.T) {
			onBothClouds(t, func(t *testing.T, options sim.Options) {
				simulate(t, options, func(s *simulation) { protectInQueue(s, c.kind, c.protectAt) })
			})
		})
	}
}

func protectInQueue(s *simulation, kind cloud.Kind, protectAt time.Duration) {
	m := s.deploy("shop", 40)
	var refs []cloud.Ref
	for _, machine := range m.machines {
		s.takes[machine.instance] = 20 * time.Second
		refs = append(refs, cloud.Ref{Kind: kind, ID: map[cloud.Kind]string{cloud.Volume: machine.volume, cloud.SecurityGroup: machine.group}[kind]})
	}
	protected := time.Now().Add(quietTime + protectAt)
	time.AfterFunc(time.Until(protected), func() {
		for _, ref := range refs {
			s.sim.Update(ref, func(r *cloud.Resource) { r.Tags = withKeep(r.Tags) })
		}
	})
	s.slowDeletes(kind, 7*time.Second, func() {
		if late := time.Since(protected); late > checkLasts {
			s.t.Errorf("a delete came %s after the protection", late)
		}
	})
	o := s.run(plan.ExitLeft, append(m.kill(), "--concurrency", "4")...)

	deleted, left := o.count(func(call sim.Call) bool { return call.Changing && call.Kind == kind }), 0
	for _, r := range s.Resources() {
		if r.Kind == kind && r.Tags["reaper-keep"] != "" {
			left++
		}
	}
	if deleted == 0 || left == 0 || deleted+left != len(refs) {
		s.t.Errorf("%d were deleted and %d are left, want the head of the queue gone and all the rest there", deleted, left)
	}
}

func withKeep(tags map[string]string) map[string]string {
	if tags == nil {
		tags = map[string]string{}
	}
	tags["reaper-keep"] = "true"
	return tags
}

// Each delete outlasts the checks of all but the next in the queue, and with one
// slot the kinds hold each other up as well.
func TestLongQueueStillDrains(t *testing.T) {
	onBothClouds(t, func(t *testing.T, options sim.Options) {
		simulate(t, options, func(s *simulation) {
			const machines, takes = 12, 29 * time.Second
			bystanders := s.refs()
			m := s.deploy("shop", machines)
			s.slowDeletes(cloud.Volume, takes, func() {})
			o := s.run(plan.ExitDone, append(m.kill(), "--concurrency", "1")...)
			s.wantOnly(s.t, bystanders)
			s.t.Log(o)
			atMost(s.t, "changes", o.count(isChange), 3*machines)
			atMost(s.t, "the time over that of the deletes", ratio(o.took, machines*takes), 1.2)
		})
	})
}
