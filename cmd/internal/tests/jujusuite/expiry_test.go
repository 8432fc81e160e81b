package jujusuite

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// chat is a webhook that keeps the notices which it has accepted.
type chat struct {
	mu      sync.Mutex
	broken  bool
	notices []reaper.Notice
}

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var notice reaper.Notice
	if err := json.NewDecoder(r.Body).Decode(&notice); err != nil || c.broken {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	c.notices = append(c.notices, notice)
}

func (c *chat) mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = false
}

// heard holds the notices so far to these events, all of one model, and returns them.
func (c *chat) heard(w *world, m *model, events ...string) []reaper.Notice {
	w.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.EqualFunc(c.notices, events, func(n reaper.Notice, event string) bool {
		return n.Event == event && n.ModelUUID == m.uuid && n.Model == m.name && n.Owner == m.owner && n.Usage.Instances == 1
	}) {
		w.t.Fatalf("the notices are %+v, want %v of %s", c.notices, events, m.name)
	}
	return slices.Clone(c.notices)
}

// expiryCycle makes each run from an empty home, so that only the cloud's tags join them.
func expiryCycle(w *world) {
	const grace = 2 * time.Minute
	brief := w.add(model{name: "brief", ttl: "1s", apps: oneMachine})
	held := w.add(model{name: "held", ttl: "1s", groups: true, apps: oneMachine})
	var homes []string
	run := func(wantCode int, args ...string) *result {
		w.t.Helper()
		time.Sleep(2 * time.Second) // the cloud tells its time, and so the order of events, in whole seconds
		homes = append(homes, w.emptyHome())
		return w.screen(wantCode, args...)
	}
	byTags := sweep(w, "--account", w.Account(), "--ttl-tags", "--older-than=1s")

	wantUnchanged := w.watch(held)
	run(0, "keep", held.name, "--for=7d", "--reason=demo, on Monday")
	run(0, byTags...)
	w.wantGone(brief)
	run(3, "kill", held.name, "--yes").mentions("demo, on Monday", "reaper unkeep "+held.name)
	run(0, "status", held.name).mentions("held 7d")
	run(0, "unkeep", held.name)

	team := &chat{broken: true}
	nightly := slices.Concat(byTags, []string{"--grace=" + grace.String(), "--notify-url=" + w.webhook(team), "--quiet"})
	run(1, nightly...).mentions("not delivered", "500")
	time.Sleep(grace)
	team.mend()
	run(0, nightly...)
	due := team.heard(w, held, reaper.NoticeDue)[0].Due
	for line := range strings.Lines(run(0, nightly...).text) {
		if !w.viaCommand || !strings.HasPrefix(line, "warning: controller") {
			w.t.Errorf("the second sweep says: %s", line)
		}
	}
	team.heard(w, held, reaper.NoticeDue)
	wantUnchanged()

	time.Sleep(time.Until(due) + 20*time.Second) // a slow listing leaves reaper that far behind the cloud's clock
	run(0, nightly...)
	w.wantGone(held)
	team.heard(w, held, reaper.NoticeDue, reaper.NoticeDeleted)

	w.wantHistory(homes, held.name+" held by keep", brief.name+" deleted by sweep", held.name+" unheld by unkeep",
		held.name+" not-announced by sweep", held.name+" announced by sweep", held.name+" deleted by sweep")
}

// wantHistory reads the journals of several homes as one.
func (w *world) wantHistory(homes []string, want ...string) {
	w.t.Helper()
	const folder = ".local/state/reaper/journal"
	gathered := filepath.Join(w.emptyHome(), folder)
	for _, home := range homes {
		if _, err := os.Stat(filepath.Join(home, folder)); err == nil {
			check.Must(w.t, os.CopyFS(gathered, os.DirFS(filepath.Join(home, folder))))
		}
	}
	var story journal.History
	check.Must(w.t, json.Unmarshal([]byte(w.screen(0, "history", "--since=1d", "--format", "json").text), &story))
	var got []string
	for _, e := range story.Events {
		if got = append(got, e.Model+" "+e.Event+" by "+string(e.Command)); e.Event == "deleted" && (e.Reason != plan.ReasonExpired || e.Freed.VCPUs == 0) {
			w.t.Errorf("the history has %+v", e)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("the history (-want +got):\n%s", diff)
	}
	w.t.Log(w.screen(0, "history").text)
}
