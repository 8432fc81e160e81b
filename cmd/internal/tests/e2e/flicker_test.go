package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestAServerThatFlickersBackMakesNoPartLookRescued(t *testing.T) {
	simulate(t, sim.Options{Flicker: 1800 * time.Millisecond}, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		port, address := w.portNamedAfter(server), w.add(cloud.Address, "", link(cloud.AssociatedWith, server))
		args := []string{"kill", shop.uuid, "--include", "addresses", "--yes", "--wait"}

		ctx, interrupt := context.WithCancel(w.t.Context())
		defer interrupt()
		w.sim.Intercept(func(sim.Call) sim.Fault {
			deleted := !w.exists(server)
			if deleted {
				interrupt()
			}
			return faultIf(deleted, sim.ResetBefore)
		})
		w.runIn(ctx, 130, args...)
		w.sim.Intercept(nil)

		time.Sleep(time.Second)
		w.run(0, args...)
		w.wantGone(port, address)
	})
}

func TestAPortThatFlickersBackMakesNoAddressLookRescued(t *testing.T) {
	simulate(t, sim.Options{Flicker: 500 * time.Millisecond}, func(w *world) {
		shop := w.model("shop")
		address := w.add(cloud.Address, "", link(cloud.AssociatedWith, shop.instance(0)))
		w.run(0, "kill", shop.uuid, "--include", "addresses", "--yes", "--wait")
		w.wantGone(address)
	})
}
