package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

// holdsScene is the cloud on which the first release with holds wrote the files in
// testdata/release-holds, which are never edited. Its tags name no model.
type holdsScene struct {
	w                    *world
	held, lifted, marked *model
}

func newHoldsScene(w *world) holdsScene {
	dated := func(r *cloud.Resource) { r.Created = time.Date(1999, 12, 1, 0, 0, 0, 0, time.UTC) }
	deploy := func(name string) *model {
		m := w.model(name)
		server := m.instance(0, dated, tag("reaper-ttl", "4h"), link(cloud.MemberOf, m.group("", dated)))
		m.volume(0, dated, tag("reaper-ttl", "4h"), usedBy(server))
		return m
	}
	return holdsScene{w: w, held: deploy("held"), lifted: deploy("lifted"), marked: deploy("marked")}
}

func (s holdsScene) file(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "release-holds", name))
	s.w.must(err)
	return path
}

// asReleaseLeftIt puts the release's tags back, and moves the clock to when it wrote them.
func (s holdsScene) asReleaseLeftIt() (tags map[string]string) {
	s.w.must(json.Unmarshal([]byte(check.Read(s.w.t, s.file("tags.json"))), &tags))
	for _, ref := range s.held.all {
		s.w.sim.Update(ref, tag(plan.TagHold, tags[plan.TagHold]))
	}
	for _, ref := range s.marked.all {
		s.w.sim.Update(ref, tag(plan.TagMark, tags[plan.TagMark]))
	}
	var saved plan.Document
	s.w.must(json.Unmarshal([]byte(check.Read(s.w.t, s.file("plan.json"))), &saved))
	time.Sleep(time.Until(saved.Created.Add(time.Minute)))
	return tags
}

func TestTheReleasesHoldAndMarkAreHonoured(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s, h := newHoldsScene(w), w.hook()
		s.asReleaseLeftIt()
		w.run(3, "kill", "held", "--yes").wantRefusal(plan.ReasonHeld, "for ever", "ci@runner", "démo, a/b")
		w.run(0, "keep", "held", "--for", "1h")
		w.run(0, w.sweepByAge("held", "marked")...)
		s.marked.wantWhole()

		time.Sleep(day)
		w.run(0, w.nightly("held", "marked")...)
		s.marked.wantCleared()
		s.held.wantWhole()
		h.want(w.t, "marked deleted")
	})
}

func TestTheReleasesMarkOnAnImportedVolumeIsNoNotice(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s, h := newHoldsScene(w), w.hook()
		heir := w.model("heir")
		heir.instance(0, tag("reaper-ttl", "4h"))
		s.asReleaseLeftIt()
		heir.importVolume(s.marked)
		w.run(0, w.sweepByAge("heir")...) // the time that it names still counts
		time.Sleep(2 * day)
		w.run(0, w.nightly("heir")...)
		heir.wantWhole()
		h.want(w.t, "heir due")
	})
}

func TestTheReleasesMarkFinishesAModelOnLXD(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		var tags map[string]string
		w.must(json.Unmarshal([]byte(check.Read(w.t, holdsScene{w: w}.file("tags.json"))), &tags))
		shop.volume(0, tag("reaper-ttl", "4h"), tag(plan.TagMark, tags[plan.TagMark]))
		time.Sleep(100 * 365 * day)
		w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--grace", "1d", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestTheReleasesClaimStandsUntilItLapses(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s, h := newHoldsScene(w), w.hook()
		w.sim.Update(s.lifted.all[0], tag(plan.TagClaim, s.asReleaseLeftIt()[plan.TagClaim]))
		w.run(0, w.nightly("lifted")...)
		h.want(w.t)
		time.Sleep(10 * time.Minute)
		w.run(0, w.nightly("lifted")...)
		h.want(w.t, "lifted due")
	})
}

func TestTheReleasesSavedSweepIsCarriedOut(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s := newHoldsScene(w)
		s.asReleaseLeftIt()
		w.run(0, "kill", "--plan", s.file("plan.json"), "--yes", "--wait")
		s.lifted.wantCleared()
		s.held.wantWhole()
		s.marked.wantWhole()
	})
}

func TestTheReleasesJournalTellsOfHoldsAndNotices(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s := newHoldsScene(w)
		s.asReleaseLeftIt()
		w.must(os.CopyFS(journalFolder(), os.DirFS(s.file("journal"))))
		story, events := w.history()
		if diff := cmp.Diff([]string{"held", "held", "unheld", "announced"}, events); diff != "" || len(story.Errors) > 0 {
			w.t.Fatalf("the history (-want +got):\n%s\n%+v", diff, story)
		}
		wantText(w.t, story.Events[0].Detail, "for ever", "démo, a/b")
	})
}

func TestWriteReleaseHoldsFiles(t *testing.T) {
	if *releaseBinary == "" {
		t.Skip("runs only with -release")
	}
	t.Setenv("LAB_BINARY", *releaseBinary)
	w := onLab(t, cloudtest.SimStage(t, sim.New(sim.Options{})))
	s, tags := newHoldsScene(w), map[string]string{}
	// A claim is there only while its notice is being delivered.
	chat := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { maps.Copy(tags, w.tags()[s.marked.all[0]]) }))
	defer chat.Close()
	w.must(os.MkdirAll(s.file("journal"), 0o700))
	for _, command := range [][]string{
		{"keep", "held", "--forever", "--reason", "démo, a/b"},
		{"keep", "lifted", "--for", "7d"},
		{"unkeep", "lifted"},
		{"sweep", "marked", "--account", w.account, "--ttl-tags", "--grace", "24h", "--notify-url", chat.URL, "--yes"},
		{"plan", "--account", w.account, "--ttl-tags", "--save", s.file("plan.json")},
	} {
		w.run(0, command...)
		time.Sleep(time.Second)
	}
	tags[plan.TagHold] = w.tags()[s.held.all[0]][plan.TagHold]
	tags[plan.TagMark] = w.tags()[s.marked.all[0]][plan.TagMark]
	maps.DeleteFunc(tags, func(key, _ string) bool { return !strings.HasPrefix(key, "reaper-") })
	encoded, err := json.MarshalIndent(tags, "", "  ")
	w.must(err)

	write := func(name, text string) {
		text = regexp.MustCompile(`"user":"[^"]*","host":"[^"]*"`).ReplaceAllString(text, `"user":"ci","host":"runner"`)
		text = regexp.MustCompile(`[\w.-]+@[\w.-]+`).ReplaceAllString(text, "ci@runner")
		w.must(os.WriteFile(s.file(name), []byte(text), 0o600))
	}
	write("tags.json", string(encoded)+"\n")
	write("plan.json", check.Read(t, s.file("plan.json")))
	written, _ := filepath.Glob(filepath.Join(journalFolder(), "*.jsonl"))
	for i, path := range written {
		write(filepath.Join("journal", strconv.Itoa(i)+".jsonl"), check.Read(t, path))
	}
}
