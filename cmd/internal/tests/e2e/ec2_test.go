package e2e

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

var ec2 = sim.Options{Cloud: "ec2"}

func TestGroupsAloneAreKilledAndSwept(t *testing.T) {
	for _, command := range []string{"kill", "sweep"} {
		simulate(t, ec2, func(w *world) {
			w.controller(lab)
			shop, foreign := w.model("shop"), w.model("foreign")
			shop.group("")
			shop.group("-0")
			foreign.controller = otherUUID
			bystander := foreign.group("")
			args := []string{command, "--yes", "--wait"}
			if command == "kill" {
				args = append(args, shop.uuid)
			}
			w.run(0, args...)
			shop.wantCleared()
			w.wantStanding(bystander)
		})
	}
}

func TestARequesterManagedInterfaceIsNamedAndNeverDetached(t *testing.T) {
	simulate(t, ec2, func(w *world) {
		shop := w.model("shop").deploy(1)
		group := shop.all[0]
		managed := w.add(cloud.Port, "", link(cloud.MemberOf, group), func(r *cloud.Resource) {
			r.Manager, r.Description = "amazon-rds", "RDSNetworkInterface"
		})
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantFaster(15)
		by := r.wantItem(group, plan.ReasonRequested, plan.Blocked).BlockedBy
		if len(by) != 1 || by[0].Ref != managed {
			t.Fatalf("the group is blocked by %+v", by)
		}
		wantText(t, by[0].Detail, "RDSNetworkInterface")
		w.wantStanding(managed, group)
		w.wantGone(shop.all[1:]...)
	})
}

func TestGroupsThatNameEachOtherAreFreedButDefaultIsNotEdited(t *testing.T) {
	simulate(t, ec2, func(w *world) {
		shop := w.model("shop")
		a, c := shop.group("-0"), shop.group("-2")
		b := shop.group("-1", link(cloud.RuleNames, a))
		w.sim.Update(a, link(cloud.RuleNames, b))
		standard := w.add(cloud.SecurityGroup, "default", link(cloud.RuleNames, c))

		if steps := w.run(0, "plan", shop.uuid).item(a).Steps; !slices.Equal(steps, []plan.Step{{Op: plan.OpRevokeRule, Arg: b.ID}}) {
			t.Errorf("the plan's steps are %+v", steps)
		}
		blocked := w.run(4, "kill", shop.uuid, "--yes", "--wait").wantItem(c, plan.ReasonRequested, plan.Blocked)
		wantText(t, blocked.Command, "revoke-security-group-ingress", standard.ID, c.ID)
		w.wantGone(a, b)
		w.wantStanding(c, standard)
	})
}

func TestProtectionThatCannotBeReadKeepsTheInstance(t *testing.T) {
	simulate(t, ec2, func(w *world) {
		instance := w.model("shop").instance(0)
		w.sim.Intercept(deny("DescribeInstanceAttribute"))
		w.run(1, "kill", "shop", "--yes", "--wait").wantItem(instance, plan.ReasonUnread, "")
		w.wantNoChange()
	})
}

func TestStopProtectionThatIsSetAfterThePlanIsRespected(t *testing.T) {
	simulate(t, ec2, func(w *world) {
		shop := w.model("shop")
		protected, free := shop.machine(0), shop.machine(1)
		c := w.controller(lab)
		c.AddModel(shop.record)
		w.beforeFirstChange(func() { w.sim.SetQuirks(protected, sim.Quirks{StopProtection: true}) })
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(protected, plan.ReasonLocked, plan.Kept)
		w.wantGone(free)
		w.wantStanding(protected)
		wantNoJujuChange(t, c)

		w.run(0, "kill", "shop", "--yes", "--wait", "--unlock")
		shop.wantCleared()
	})
}

func deny(action string) func(sim.Call) sim.Fault {
	return func(call sim.Call) sim.Fault {
		if call.Action == action {
			return sim.Forbidden
		}
		return sim.NoFault
	}
}
