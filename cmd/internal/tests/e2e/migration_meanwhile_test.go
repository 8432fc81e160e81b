package e2e

import (
	"testing"
	"time"
)

func TestAKillAsksTheControllerThatListedAModelAlthoughItsTagsNameAnother(t *testing.T) {
	const unknown = "99999999-2222-4333-8444-555555555555"
	for name, migrates := range map[string]bool{"it migrates": true, "it stays": false} {
		t.Run(name, func(t *testing.T) {
			simulate(t, longRetry, func(w *world) {
				c, shop := w.controller(lab), w.model("shop")
				server := shop.machine(0, tag("juju-controller-uuid", unknown))
				c.AddModel(shop.record)
				if !migrates {
					w.run(0, "kill", "shop", "--yes", "--wait")
					w.wantGone(server)
					return
				}
				w.throttleFor(time.Minute, func() { c.Migrate(shop.uuid) })
				w.try("kill", "shop", "--yes", "--wait")
				w.wantStanding(server)
			})
		})
	}
}
