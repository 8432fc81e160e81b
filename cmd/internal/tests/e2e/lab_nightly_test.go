package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// manualsConfig is the file that docs/sweep.md begins with, in seconds where that has days.
const manualsConfig = `account: %q
controller: lab
protect: ["prod-*", "test-precious"]
ttl-tags: true
ttl: 1s
match: "test-*"
older-than: 1s
grace: 1s
notify-url: %s
`

func TestLabPlanKillAndTheNightlySweep(t *testing.T) {
	t.Run("lxd", func(t *testing.T) {
		lab := cloudtest.NewLXDLab(t)
		planKillAndSweep(onLab(t, lab), func(m *model) {
			m.deployOnLXD(1).record.Project = lab.Project()
		})
	})
	t.Run("moto", func(t *testing.T) {
		planKillAndSweep(onLab(t, cloudtest.MotoLab(t)), func(m *model) { m.deploy(1) })
	})
}

func planKillAndSweep(w *world, deploy func(*model)) {
	var notices atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { notices.Add(1) }))
	defer chat.Close()
	config := w.file("config.yaml", fmt.Sprintf(manualsConfig, w.account, chat.URL))
	controller := w.controller(jujusim.Options{})
	unlisted := func(name, controllerUUID string) *model {
		m := w.model(name)
		m.controller = controllerUUID
		deploy(m)
		return m
	}
	live := func(name string) *model {
		m := unlisted(name, labUUID)
		controller.AddModel(m.record)
		return m
	}
	shop, expired, leaked, foreign := live("shop"), live("test-old"), unlisted("leaked", labUUID), unlisted("test-ci", otherUUID)
	bystanders := slices.Concat(live("blog").all, live("test-precious").all, unlisted("demo", otherUUID).all)
	wantPlanned := func(r *result, want ...[]cloud.Ref) {
		w.t.Helper()
		// EC2 gives each instance an interface and a disk that the scene did not add.
		got := slices.DeleteFunc(r.deletions(), func(ref cloud.Ref) bool { return r.item(ref).Name == "" })
		if diff := cmp.Diff(sorted(slices.Concat(want...)), sorted(got)); diff != "" {
			w.t.Errorf("the plan deletes (-want +got):\n%s", diff)
		}
	}

	wantPlanned(w.run(0, "plan", "shop"), shop.all)
	w.wantStanding(shop.all...)
	w.run(0, "kill", "shop", "--yes", "--wait")
	wantForgotten(w.t, controller, shop)

	time.Sleep(2 * time.Second)
	w.run(0, "sweep", "--yes", "--wait", "--config", config)
	leaked.wantCleared()
	w.wantStanding(slices.Concat(expired.all, foreign.all)...)
	if notices.Load() < 2 {
		w.t.Errorf("%d notices were sent, and two models are due", notices.Load())
	}

	time.Sleep(3 * time.Second)
	wantPlanned(w.run(0, "plan", "--config", config), expired.all, foreign.all)
	w.run(0, "sweep", "--yes", "--wait", "--config", config)
	wantForgotten(w.t, controller, expired)
	foreign.wantCleared()
	w.wantStanding(bystanders...)
}
