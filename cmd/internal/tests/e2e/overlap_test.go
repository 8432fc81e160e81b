package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// whenForgotten does something as soon as Juju has dropped a model, and tells when that was.
func whenForgotten(c *jujusim.Controller, m *model, do func()) <-chan time.Time {
	forgotten := make(chan time.Time, 1)
	go func() {
		for _, exists := c.Model(m.uuid); exists; _, exists = c.Model(m.uuid) {
			time.Sleep(time.Millisecond)
		}
		do()
		forgotten <- time.Now()
	}()
	return forgotten
}

func TestThePauseBetweenTheLooksRunsWhileJujuDropsTheModel(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(jujusim.Options{TeardownDelay: 4 * time.Second}), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		forgotten := whenForgotten(c, shop, func() {})
		w.run(0, "kill", "shop", "--yes", "--wait", "--settle", "3s")
		if lingered := time.Since(<-forgotten); lingered >= time.Second {
			t.Errorf("the kill went on for %s of virtual time after the record had gone", lingered)
		}
		shop.wantCleared()
	})
}

func TestTheLastLookFollowsTheRecordsGoing(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(jujusim.Options{TeardownDelay: 4 * time.Second}), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		var late cloud.Ref
		forgotten := whenForgotten(c, shop, func() { late = shop.volume(7) })
		w.run(0, "kill", "shop", "--yes", "--wait", "--settle", "3s")
		<-forgotten
		w.wantGone(late)
	})
}
