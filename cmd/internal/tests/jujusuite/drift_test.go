package jujusuite

import (
	"os"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

// The ghost's agent never started, since these machines have no guests.
func ghostAndDuplicate(w *world) {
	shop := w.add(model{name: "shop", groups: true, apps: []app{{name: "db"}, {name: "web", machine: 1}}})
	recorded, _ := w.find(w.instance(shop, "0"))
	duplicate := cloud.Ref{Kind: cloud.Instance, ID: w.Add(cloud.Resource{Kind: cloud.Instance, Name: recorded.Name, Tags: recorded.Tags})}
	w.Remove(w.instance(shop, "1"))
	w.witness("read", shop, describe)
	r := w.run(2, "status", shop.name, "--check")
	if len(r.findings(shop, plan.FindingGhost)) != 1 || len(r.findings(shop, plan.FindingDuplicate)) != 1 {
		w.t.Errorf("the findings are %+v", r.Findings)
	}

	wantUnchanged := w.watch(shop)
	time.Sleep(2 * time.Second)
	if w.viaCommand {
		w.run(1, sweep(w, "--include=ghosts", "--older-than=1s")...)
		wantUnchanged()
	} else {
		w.screen(0, sweep(w, "--include=ghosts")...).mentions("--older-than")
		wantUnchanged()
		w.run(0, sweep(w, "--include=ghosts", "--older-than=1s")...)
		eventually(w.t, "the ghost's record goes", func() bool { return len(w.status(shop).Machines) == 1 })
		_, duplicateStands := w.find(duplicate)
		if _, recordedStands := w.find(recorded.Ref()); duplicateStands || !recordedStands {
			w.t.Errorf("the duplicate stands: %t; the recorded instance: %t", duplicateStands, recordedStands)
		}
		w.run(0, "status", shop.name, "--check")
	}
	w.kill(shop)
}

func forgottenModel(w *world) {
	shop := w.add(model{name: "shop", groups: true, apps: oneMachine})
	w.forget(shop)
	if len(resourcesOf(w.stage, shop)) == 0 || w.isListed(shop) {
		w.t.Fatal("Juju has not forgotten the model and left its resources")
	}
	time.Sleep(2 * time.Second)
	if w.viaCommand {
		w.run(3, "kill", shop.name, "--yes", "--wait") // nothing proves that it is no namesake
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
	} else {
		w.witness("trace", shop, trace)
		w.run(0, sweep(w, "--older-than=1s")...)
	}
	w.wantGone(shop)
}

func troubleOnTheClient(w *world) {
	if w.viaCommand {
		r := w.screen(0, "doctor")
		r.mentions("password:", "accounts.yaml")
		r.omits("use a superuser")
		accounts := check.Read(w.t, w.store, "accounts.yaml")
		before, _, _ := strings.Cut(accounts, "user: admin")
		indent := before[strings.LastIndex(before, "\n"):]
		write(w.t, w.store, "accounts.yaml", strings.Replace(accounts, "user: admin", "user: admin"+indent+"password: "+w.controller.Password, 1))
		w.screen(0, "doctor").mentions("complete list")
		return
	}
	shop := w.add(model{name: "shop", apps: oneMachine})
	wantUnchanged := w.watch(shop)
	down := *w
	down.store = w.t.TempDir()
	check.Must(w.t, os.CopyFS(down.store, os.DirFS(w.store)))
	write(w.t, down.store, "controllers.yaml", strings.ReplaceAll(check.Read(w.t, w.store, "controllers.yaml"), w.controller.Addresses[0], "127.0.0.1:1"))
	for _, args := range [][]string{{"status"}, sweep(w, "--older-than=1s")} {
		r := down.screen(1, args...)
		if r.omits("reaper kill"); strings.Count(r.text, "cannot prove") > 1 {
			w.t.Errorf("the warning is repeated:\n%s", r.text)
		}
	}
	wantUnchanged()
	w.kill(shop)
}
