package jujusuite

import (
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

// nightlyConfig is the file that docs/sweep.md begins with, in seconds where that has days.
const nightlyConfig = `account: %q
controller: %s
protect: ["prod-*"]
ttl-tags: true
ttl: 1s
match: "%s-test-*"
older-than: 1s
grace: 1s
notify-url: %s
`

// leaveVolume adds what is left of a model whose controller the client does not have.
func (w *world) leaveVolume(name string) *model {
	m := &model{name: w.prefix + "-" + name, uuid: fixture.UUID(w.prefix + name)}
	volume := cloud.Ref{Kind: cloud.Volume, ID: w.Add(cloud.Resource{
		Kind: cloud.Volume, Name: fmt.Sprintf("juju-%s-%s-volume-0", m.uuid[30:], m.name),
		Tags: map[string]string{"juju-model-uuid": m.uuid, "juju-controller-uuid": fixture.UUID("a CI controller")},
	})}
	w.t.Cleanup(func() {
		if _, exists := w.find(volume); exists {
			w.Remove(volume)
		}
	})
	return m
}

// nightlySweep takes an expired model of the client's controller, and those of controllers that the client has never heard of.
func nightlySweep(w *world) {
	own := w.add(model{name: "test-own", apps: oneMachine})
	foreign, unmatched := w.leaveVolume("test-ci"), w.leaveVolume("demo")
	config := fmt.Sprintf(nightlyConfig, w.Account(), w.controller.Name, w.prefix, w.webhook(&chat{}))
	nightly := sweep(w, "--config", write(w.t, w.t.TempDir(), "config.yaml", config))
	night := func(w *world, args ...string) *result {
		w.t.Helper()
		time.Sleep(3 * time.Second) // the cloud tells its time in whole seconds
		return w.run(0, args...)
	}

	if !w.is4() { // 4.0's recordings lack this call
		w.witness("config", own, readConfig)
	}
	wantUnchanged := w.watch(own)
	night(w, nightly...)
	wantUnchanged()
	preview := night(w, append([]string{"plan"}, nightly[3:]...)...)
	for _, m := range []*model{own, foreign} {
		if !slices.ContainsFunc(preview.Resources, func(item plan.Item) bool { return item.ModelUUID == m.uuid && item.Action == plan.Delete }) {
			w.t.Errorf("the preview takes nothing of %s:\n%s", m.name, preview.text)
		}
	}
	night(w, nightly...)
	w.wantGone(own)
	w.wantCloudClear(foreign)

	// To a client with an empty store, this controller is the one that it has never heard of.
	run := w.add(model{name: "test-run", apps: oneMachine})
	stranger := *w
	stranger.store = w.t.TempDir()
	w.emptyHome()
	night(&stranger, sweep(w, "--account", w.Account(), "--ttl=1s", "--match", w.prefix+"-test-*", "--older-than=1s")...)
	w.wantCloudClear(run)
	if len(resourcesOf(w.stage, unmatched)) != 1 {
		w.t.Errorf("%s matches no TTL, and is gone", unmatched.name)
	}
}
