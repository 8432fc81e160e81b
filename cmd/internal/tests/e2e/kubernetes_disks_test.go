package e2e

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

func (k *kube) putOnOneDisk(volumes ...sim.Key) {
	for _, volume := range volumes {
		k.Update(volume, func(o *sim.Object) { o.Spec.CSI = sim.CSI{Driver: "ebs.csi.aws.com", Handle: "vol-0a1b"} })
	}
}

// That is how a disk is rescued, restored or shared: a second volume names it.
func TestADiskThatAnotherVolumeHasStays(t *testing.T) {
	for _, policy := range []string{"Retain", "Delete"} {
		onKubernetes(t, func(k *kube) {
			shop, rescue := k.live("shop"), k.live("rescue")
			old, heir := shop.Storage("data", policy), rescue.Storage("data", "Retain")
			k.putOnOneDisk(old, heir)
			r := k.run(4, killing("shop", "--include", "workload-volumes")...)
			wantText(t, r.wantItem(old.Ref(), plan.ReasonInUse, plan.Kept).Detail, heir.Name)
			k.wantDisks(old, heir)

			k.run(0, killing(shop.UUID, "--keep-storage")...)
			k.wantDisks(old, heir)
			k.wantRecord(shop, false)
			k.wantNoHook()
		})
	}
	onKubernetes(t, func(k *kube) {
		shop, blog := k.live("shop"), k.live("blog")
		k.putOnOneDisk(shop.Storage("data", "Retain"), blog.Storage("data", "Retain"))
		k.takes(slices.Concat(shop.All, blog.All), func() { k.run(0, killing("shop", "blog", "--include", "workload-volumes")...) })
	})
}
