package jujusuite

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

func (r *result) wantRefusal(reason plan.Reason) {
	r.t.Helper()
	if !slices.ContainsFunc(r.Refusals, func(refusal plan.Refusal) bool { return refusal.Reason == reason }) {
		r.t.Errorf("no refusal is %q: %+v", reason, r.Refusals)
	}
}

// admin is a superuser, and was granted nothing on alice's model.
func anotherUsersModel(w *world) {
	shop := w.add(model{name: "shop", owner: alice, apps: []app{{name: "db"}, {name: "web", machine: 1}}})
	wantUnchanged := w.watch(shop)
	w.witness("read", shop, describe)
	w.witness("remove-machine", shop, removeMachine)
	w.witness("remove-consumed", shop, removeConsumed)
	w.run(0, "plan", shop.qualified())

	w.setBlock(shop, "destroy-model", true)
	w.witness("read-blocked", shop, describe)
	w.run(3, "kill", shop.qualified(), "--yes").wantRefusal(plan.ReasonBlocked)
	w.setBlock(shop, "destroy-model", false)
	if !w.viaCommand {
		w.run(0, sweep(w)...)
	}
	wantUnchanged()

	if !w.viaCommand {
		w.Remove(w.instance(shop, "1"))
		time.Sleep(2 * time.Second)
		w.screen(anyCode, sweep(w, "--include=ghosts", "--older-than=1s")...).mentions("juju grant", "admin write "+shop.qualified())
		if len(w.status(shop).Machines) != 2 {
			w.t.Error("the ghost was removed without a grant")
		}
	}
	w.kill(shop)
}

func offerInUse(w *world) {
	db, shop := w.add(model{name: "db", apps: oneMachine}), w.add(model{name: "shop", apps: []app{{name: "web"}}})
	w.relate(db, shop)
	w.grant(db, bob, "write")
	wantUnchanged := w.watch(db)
	w.witness("read-provider", db, describe)
	w.witness("read-consumer", shop, describe)

	writer := w.as(bob)
	writer.witness("read-as-writer", db, describe)
	writer.witness("destroy-as-writer", db, destroy)
	writer.screen(3, "kill", db.qualified(), "--yes", "--wait").mentions("juju grant", "bob admin "+db.qualified())
	writer.screen(3, "kill", db.qualified(), "--yes", "--wait", "--break-offers")
	w.run(3, "kill", db.name, "--yes", "--wait").wantRefusal(plan.ReasonOffer)
	w.screen(anyCode, "plan", db.uuid, "--record", w.savedStatus(db)).mentions("offer db")
	wantUnchanged()

	wantUnchanged = w.watch(shop)
	if r := w.screen(anyCode, "kill", db.name, "--yes", "--break-offers"); strings.Contains(r.text, "failed") {
		w.t.Errorf("a step failed:\n%s", r.text)
	} else if !strings.Contains(r.text, "--wait") {
		eventually(w.t, "the model goes, since reaper did not say that it remains", func() bool { return !w.isListed(db) })
	}
	w.kill(db, "--break-offers")
	wantUnchanged()
	w.kill(shop)
}

func (w *world) savedStatus(m *model) string {
	var out bytes.Buffer
	check.Must(w.t, w.juju(w.t.Context(), w.store, []string{"status", "--model", w.controller.Name + ":" + m.uuid, "--format=json"}, &out, io.Discard))
	return write(w.t, w.t.TempDir(), "status.json", out.String())
}

// blocksAndRemovals also records what Juju says to removals that succeed, and to their repeats.
func blocksAndRemovals(w *world) {
	shop := w.add(model{name: "shop", apps: oneMachine})
	wantUnchanged := w.watch(shop)
	for _, set := range []string{"destroy-model", "remove-object", "all"} {
		w.setBlock(shop, set, true)
		w.run(3, "kill", shop.name, "--yes", "--wait").wantRefusal(plan.ReasonBlocked)
		if set == "remove-object" {
			w.witness("read", shop, describe)
			w.witness("destroy-blocked", shop, destroy)
			w.witness("remove-machine-blocked", shop, removeMachine)
		}
		w.setBlock(shop, set, false)
	}
	wantUnchanged()

	w.witness("remove-absent-consumed", shop, removeConsumed)
	w.witness("remove-machine", shop, removeMachine)
	eventually(w.t, "the machine is removed", func() bool { return len(w.status(shop).Machines) == 0 })
	w.witness("remove-absent-machine", shop, removeMachine)
	w.kill(shop)
	w.witness("destroy-absent", shop, destroy)
	w.witness("remove-machine-of-absent", shop, removeMachine)
}
