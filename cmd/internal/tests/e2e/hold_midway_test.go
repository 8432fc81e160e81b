package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestAHoldInTheMiddleOfAKillSavesWhatRefusedItsTag(t *testing.T) {
	slow := func(r cloud.Resource) time.Duration {
		if r.Kind == cloud.Instance {
			return time.Minute
		}
		return 0
	}
	onBothClouds(t, sim.Options{DeleteTime: slow}, func(w *world) {
		shop := w.model("shop")
		group := shop.group("")
		volume := shop.volume(0, link(cloud.AttachedTo, shop.instance(0, link(cloud.MemberOf, group))))
		held := make(chan struct{})
		go func() {
			defer close(held)
			time.Sleep(10 * time.Second)
			w.sim.Update(group, tag("reaper-hold", "until=forever;model="+shop.uuid))
		}()
		w.exec(w.t.Context(), "kill", shop.uuid, "--yes", "--wait")
		<-held
		w.wantGone(shop.first(cloud.Instance))
		w.wantStanding(group, volume)
	})
}
