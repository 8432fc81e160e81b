package jujusuite

import (
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// The healthy unit is the one that would run hooks if Juju were told too soon.
func killRunsNoHook(w *world) {
	shop := w.add(model{name: "shop", guests: true, apps: []app{
		{name: "db", storage: "data"}, {name: "bad", fail: "start"}, {name: "slow", machine: 1, hang: "start"},
	}})
	w.witness("read", shop, describe)
	// Juju can run config-changed once more, some seconds after a unit is idle.
	var before []string
	for now := w.hooks(shop); !slices.Equal(before, now); now = w.hooks(shop) {
		before = now
		time.Sleep(15 * time.Second)
	}
	w.delayDeletes(15 * time.Second)
	if w.viaCommand {
		w.run(0, "kill", shop.name, "--yes")
	}
	w.kill(shop)
	if diff := cmp.Diff(before, w.hooks(shop)); diff != "" {
		w.t.Errorf("hooks ran: %s", diff)
	}
	w.kill(shop)
}

func stuckOnStorage(w *world) {
	shop := w.add(model{name: "shop", guests: true, apps: []app{{name: "db", storage: "files", fail: "files-storage-detaching"}}})
	w.stall(shop)
	eventually(w.t, "the status with storage fails", func() bool {
		_, err := w.controller.status(w.dial, shop, true)
		return w.is4() || err != nil && strings.Contains(err.Error(), `filesystem "0"`)
	})
	time.Sleep(15 * time.Second)
	w.witness("read", shop, describe)

	r := w.run(0, "status", shop.name, "--older-than=5s")
	if drift := r.findings(shop, plan.FindingUnrecorded, plan.FindingGhost, plan.FindingDuplicate); len(drift) > 0 {
		w.t.Errorf("what Juju is destroying is drift: %+v", drift)
	}
	if r.mentions("reaper kill "); (r.model(shop).State == plan.StateStuck) == w.is4() {
		w.t.Errorf("its state is %s", r.model(shop).State)
	}
	w.run(0, "plan", shop.name)
	if !w.viaCommand {
		w.run(0, sweep(w, "--include=stuck", "--older-than=5s")...)
		if !w.is4() {
			w.wantGone(shop)
			return
		}
		if !w.isListed(shop) {
			w.t.Error("a sweep took a model that has been dying for an unknown time")
		}
	}
	w.kill(shop)
}

// On 4.0 no dying model has an age, so there the scene shows only that it can be killed.
func suspendedCredential(w *world) {
	shop := w.add(model{name: "shop", apps: oneMachine})
	w.stall(shop)
	if !w.is4() {
		w.suspend(shop)
		time.Sleep(6 * time.Second)
		if r := w.run(0, "status", shop.name, "--older-than=5s"); r.model(shop).State != plan.StateStuck {
			w.t.Errorf("it is not stuck:\n%s", r.text)
		}
	}
	w.witness("read", shop, describe)
	w.kill(shop)
}

func keepStorage(w *world) {
	shop := w.add(model{name: "shop", apps: []app{{name: "db", storage: "data"}}})
	owned := resourcesOf(w.stage, shop)
	volume := owned[slices.IndexFunc(owned, func(r cloud.Resource) bool { return r.Kind == cloud.Volume })].Ref()
	if w.is4() {
		w.screen(4, "kill", shop.name, "--yes", "--wait", "--keep-storage").mentions("juju detach-storage", "--force data/0")
		w.wantCloudClear(shop)
		w.detach(shop)
		w.witness("read-detached", shop, describe)
	}
	w.kill(shop, "--keep-storage")
	time.Sleep(20 * time.Second) // a delete of Juju's could still be on its way
	if kept, _ := w.find(volume); kept.Status != "available" || kept.Tags["juju-model-uuid"] != "" {
		w.t.Errorf("the volume is not kept and released: %+v", kept)
	}
	w.Remove(volume)
}

// killController ends the controller, so nothing can run beside it or after it.
func killController(w *world) {
	w.add(model{name: "shop", groups: true, apps: []app{{name: "db", storage: "data"}}})
	w.add(model{name: "blog", owner: alice, apps: oneMachine})
	foreign := cloud.Ref{Kind: cloud.Volume, ID: w.Add(cloud.Resource{Kind: cloud.Volume, Name: "juju-555555-shop-volume-0", Tags: map[string]string{
		"juju-model-uuid": "99999999-2222-4333-8444-555555555555", "juju-controller-uuid": "11111111-2222-4333-8444-555555555555",
	}})}
	args := []string{"kill", "-c", w.controller.Name, "--all-models", "--kill-controller", "--yes", "--wait"}
	w.run(0, args...)
	for _, r := range w.Resources() {
		if r.Tags["juju-controller-uuid"] == w.controller.UUID || strings.Contains(r.Name, w.controller.UUID) {
			w.t.Errorf("%s (%s) is still there", r.Ref(), r.Name)
		}
	}
	if _, exists := w.find(foreign); !exists {
		w.t.Error("another controller's volume is gone")
	}
	w.run(0, args...)
}
