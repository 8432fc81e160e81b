package e2e

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// dataDiskOf attaches a volume beside an instance's root disk, with delete-on-termination.
func dataDiskOf(instance cloud.Ref) option {
	return func(r *cloud.Resource) {
		r.DataDisk = true
		link(cloud.DiesWith, instance)(r)
	}
}

func dataDisksThatDieWithAnInstance(w *world) {
	shop := w.model("shop")
	holder, storer := shop.instance(0), shop.instance(1)
	var boot []option // on EC2 each instance has a root volume
	if w.cloud == "openstack" {
		boot = append(boot, link(cloud.TakesAlong, w.add(cloud.Volume, "")))
	}
	plain := shop.instance(2, boot...)
	users, storage := w.add(cloud.Volume, "", dataDiskOf(holder)), shop.volume(0, dataDiskOf(storer))

	w.run(4, "kill", shop.uuid, "--yes", "--wait", "--keep-storage").wantItem(storer, plan.ReasonHoldsKept, plan.Kept)
	w.wantStanding(holder, users, storer, storage)

	r := w.run(4, "kill", shop.uuid, "--yes", "--wait")
	w.wantGone(plain, storer, storage)
	w.wantStanding(holder, users)
	wantText(w.t, r.wantItem(holder, plan.ReasonHoldsKept, plan.Kept).Detail, users.ID)
	r.wantItem(users, plan.ReasonNotOwned, plan.Kept)
}

func TestOnlyARootDiskIsPartOfItsInstance(t *testing.T) {
	onBothClouds(t, sim.Options{}, dataDisksThatDieWithAnInstance)
}

func TestLabOnlyARootDiskIsPartOfItsInstance(t *testing.T) {
	t.Run("openstack", func(t *testing.T) { dataDisksThatDieWithAnInstance(onLab(t, cloudtest.OpenStackLab(t))) })
	t.Run("moto", func(t *testing.T) { dataDisksThatDieWithAnInstance(onLab(t, cloudtest.MotoLab(t))) })
}

func TestATTLLeavesAModelWholeThatWouldTakeAUsersDiskAlong(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(2)
		disk := w.add(cloud.Volume, "mine", dataDiskOf(shop.first(cloud.Instance)))
		w.controller(jujusim.Options{}).AddModel(shop.record)
		r := w.run(0, "sweep", "--account", w.account, "--ttl", "1h", "--match", "*", "--yes", "--wait")
		wantText(w.t, r.model(shop.uuid).Detail, disk.ID)
		w.wantNoChange()
	})
}

// Neutron would drop such a rule without a word.
func groupsThatRulesName(w *world) {
	shop, lab := w.model("shop"), w.controller(jujusim.Options{})
	byStranger, byProtected, byOwn := shop.group(""), shop.group("-0"), shop.group("-1")
	own := shop.group("-2", link(cloud.RuleNames, byOwn))
	protected := shop.group("-3", link(cloud.RuleNames, byProtected))
	stranger := w.add(cloud.SecurityGroup, "database", link(cloud.RuleNames, byStranger))
	lab.AddModel(shop.record)

	r := w.run(4, "kill", "shop", "--yes", "--wait", "--protect", protected.ID)
	w.wantGone(own, byOwn)
	w.wantStanding(byStranger, byProtected, protected, stranger)
	wantText(w.t, r.wantItem(byStranger, plan.ReasonInUse, plan.Kept).Detail, stranger.ID, "openstack security group rule delete ")
	w.run(4, "kill", "shop", "--yes", "--wait")
	w.wantStanding(byStranger)
	wantNoJujuChange(w.t, lab)

	w.Remove(stranger)
	w.run(0, "kill", "shop", "--yes", "--wait")
	shop.wantCleared()
}

func TestNoGroupThatStaysLosesARule(t *testing.T) {
	simulate(t, sim.Options{Cloud: "openstack"}, groupsThatRulesName)
}

func TestLabNoGroupThatStaysLosesARule(t *testing.T) {
	groupsThatRulesName(onLab(t, cloudtest.OpenStackLab(t)))
}

func TestLabANamelessPortThatNovaDidNotMakeStays(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	mine := w.add(cloud.Port, "", link(cloud.BoundTo, shop.instance(0)))
	r := w.run(0, "kill", shop.uuid, "--yes", "--wait")
	r.wantItem(mine, plan.ReasonNotOwned, plan.Kept)
	w.wantStanding(mine)
	if w.wantGone(r.deletions()...); len(r.deletions()) != 2 {
		t.Errorf("want the server and Nova's own port to go: %v", r.deletions())
	}
}

func TestStopProtectionIsReadForATTLAndForAnUnlock(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop").deploy(2)
		protected := shop.first(cloud.Instance)
		w.sim.SetQuirks(protected, sim.Quirks{StopProtection: true})
		w.controller(jujusim.Options{}).AddModel(shop.record)

		if steps := w.run(0, "plan", "shop", "--unlock").item(protected).Steps; !plan.HasStep(steps, plan.OpUnlock, "") {
			t.Errorf("the plan hides the unlock: %v", steps)
		}
		w.run(0, "sweep", "--account", w.account, "--ttl", "1h", "--match", "*", "--yes", "--wait")
		w.wantNoChange()
	})
}
