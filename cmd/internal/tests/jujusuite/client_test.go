package jujusuite

import (
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// onlyTheClient has no credentials but the Juju client's, and nothing else in its home.
func onlyTheClient(w *world) {
	old, demo := w.add(model{name: "jubilant-1a2b", apps: oneMachine}), w.add(model{name: "jubilant-demo", apps: oneMachine})
	w.leaveOnly(w.store)
	wantUnchanged := w.watch(demo)

	if m := w.run(0, "status", old.name).model(old); m.State != plan.StateAlive || m.Usage.Instances != 1 {
		w.t.Errorf("the status is %+v", m)
	}
	w.screen(0, "why", demo.name).mentions(demo.uuid)

	kill := []string{"kill", w.prefix + "-jubilant-*", "--protect", demo.name, "--yes", "--wait", "--older-than"}
	wantUntouched := w.watch(old)
	w.run(0, append(kill, "1d")...)
	wantUntouched()
	time.Sleep(3 * time.Second) // the cloud tells its time in whole seconds
	w.screen(0, append(kill, "1s")...).mentions(demo.name)
	w.wantGone(old)
	wantUnchanged()
}
