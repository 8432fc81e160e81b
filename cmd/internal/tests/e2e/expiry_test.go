package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const hookURL = closedPort + "/hooks/canary-secret"

// hook is a webhook that shares the wire with the cloud.
type hook struct {
	http.RoundTripper
	answer  int
	notices []posted
	// meanwhile, if set, happens before each answer.
	meanwhile func()
}

type posted struct {
	Text string
	reaper.Notice
}

func (w *world) hook() *hook {
	h := &hook{RoundTripper: w.host.Transport, answer: http.StatusOK}
	w.host.Transport = h
	return h
}

func (h *hook) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.String() != hookURL {
		return h.RoundTripper.RoundTrip(request)
	}
	var notice posted
	err := json.NewDecoder(request.Body).Decode(&notice)
	if h.meanwhile != nil {
		h.meanwhile()
	}
	if h.answer == http.StatusOK {
		h.notices = append(h.notices, notice)
	}
	return &http.Response{StatusCode: h.answer, Body: http.NoBody}, err
}

func (h *hook) want(t *testing.T, events ...string) {
	t.Helper()
	var got []string
	for _, notice := range h.notices {
		got = append(got, notice.Model+" "+notice.Event)
	}
	if diff := cmp.Diff(events, got); diff != "" {
		t.Errorf("the notices (-want +got):\n%s", diff)
	}
}

// lasting returns a live model of three days, with a machine for each value of reaper-ttl.
func (w *world) lasting(c *jujusim.Controller, name string, lifespans ...string) *model {
	m := w.model(name)
	group := m.group("")
	for i, ttl := range lifespans {
		m.machine(i, link(cloud.MemberOf, group), func(r *cloud.Resource) {
			if r.Size = (cloud.Size{VCPUs: 2, RAMMiB: 4096}); ttl != "" {
				tag("reaper-ttl", ttl)(r)
			}
		})
	}
	c.AddModel(m.record)
	return m
}

func (w *world) nightly(more ...string) []string {
	return append([]string{"sweep", "--account", w.account, "--ttl-tags", "--grace", "24h", "--notify-url", hookURL, "--yes", "--wait"}, more...)
}

func TestAModelExpiresByItsOwnTag(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		short, extended, garbled := w.lasting(c, "short", "4h", "1d12h"), w.lasting(c, "extended", "4h", "1w"), w.lasting(c, "garbled", "4h", "4 hours")
		partly, plain, matched := w.lasting(c, "partly", "4h", ""), w.lasting(c, "plain", ""), w.lasting(c, "ci-1", "4h")
		stay := slices.Concat(extended.all, garbled.all, partly.all, plain.all, matched.all)

		w.run(1, "sweep", "--ttl-tags", "--yes")
		w.run(0, "sweep", "--account", w.account, "--yes")
		w.wantNoChange()

		r := w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--ttl", "30d", "--match", "ci-*", "--yes", "--wait")
		short.wantCleared()
		w.wantStanding(stay...)
		wantText(w.t, r.stderr, "reaper-ttl=4 hours", "only some of its machines")
		for m, want := range map[*model]time.Duration{extended: 4 * day, matched: 27 * day} {
			if got := r.model(m.uuid).Expires; time.Until(got).Round(time.Hour) != want {
				w.t.Errorf("%s expires at %s, want in %s", m.name, got, want)
			}
		}

		w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--ttl", "1h", "--match", "*", "--yes", "--wait")
		w.wantStanding(slices.Concat(extended.all, garbled.all)...)
		plain.wantCleared()
	})
}

func TestAModelIsAnnouncedOnceAndGoesAfterItsGrace(t *testing.T) {
	onBothClouds(t, sim.Options{Skew: 9 * time.Hour}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		shop, orphan := w.lasting(c, "shop", "4h"), w.model("orphan").deploy(1)
		w.run(0, "sweep", "orphan", "--yes", "--wait")
		orphan.wantCleared()
		before := w.tags()

		h.answer = http.StatusInternalServerError
		failed := w.run(1, w.nightly("--debug")...)
		wantText(w.t, failed.stderr, "not delivered", "500")
		w.wantTags(before)

		time.Sleep(2 * day)
		h.answer = http.StatusOK
		mark := w.run(0, w.nightly()...).model(shop.uuid).Mark
		h.want(w.t, "shop due")
		if n := h.notices[0]; n.Owner != "admin" || !n.Due.Equal(mark.Due) || n.Usage.VCPUs != 2 || !strings.Contains(n.Text, "`"+n.Keep+"`") {
			w.t.Errorf("the notice is %+v", n)
		}

		time.Sleep(day - time.Minute)
		if r := w.exec(w.t.Context(), w.nightly("--quiet")...); r.code != 0 || r.stdout+r.stderr != "" {
			w.t.Errorf("the second sweep gave %d: %s%s", r.code, r.stdout, r.stderr)
		}
		shop.wantWhole()

		time.Sleep(2 * time.Minute)
		w.run(0, w.nightly()...)
		w.run(0, w.nightly()...)
		shop.wantCleared()
		h.want(w.t, "shop due", "shop deleted")

		story, events := w.history("shop")
		if diff := cmp.Diff([]string{"not-announced", "announced", "deleted"}, events); diff != "" || story.Freed.VCPUs != 2 {
			w.t.Errorf("the history (-want +got):\n%s\n%+v", diff, story)
		}
		preview := w.exec(w.t.Context(), "plan", "--notify-url", hookURL)
		for _, shown := range []string{failed.stdout, failed.stderr, preview.stdout, w.journalText()} {
			if strings.Contains(shown, "canary") {
				w.t.Errorf("the URL is in: %s", shown)
			}
		}
	})
}

func (w *world) journalText() (text string) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal", "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		w.must(err)
		text += string(data)
	}
	return text
}

func TestAHoldOrNewActivityCallsForANewNotice(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		busy, held := w.lasting(c, "busy", "4h"), w.lasting(c, "held", "4h")
		w.run(0, w.nightly()...)
		time.Sleep(time.Hour)
		busy.volume(0, aged(0))
		w.run(0, strings.Fields(h.notices[1].Keep)[1:]...)
		w.run(0, "unkeep", "held")

		w.run(0, w.nightly("busy")...)
		for ref, tags := range w.tags() {
			if tags["reaper-due"]+tags["reaper-claim"] != "" {
				w.t.Errorf("%s still has %v", ref, tags)
			}
		}
		time.Sleep(2 * day)
		w.run(0, w.nightly()...)
		busy.wantWhole()
		held.wantWhole()
		h.want(w.t, "busy due", "held due", "busy due", "held due")
	})
}

func TestNothingIsAnnouncedThatCannotBeMarkedOrWasNotApproved(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		w.sim.Update(w.lasting(c, "shop", "4h").first(cloud.SecurityGroup), tag("reaper-keep", "true"))
		saved := filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "--account", w.account, "--ttl-tags", "--grace", "1d", "--notify-url", hookURL, "--save", saved)
		wantText(w.t, w.run(0, "kill", "--plan", saved, "--yes").stderr, "only a sweep")
		w.answering("n", func() {})
		w.run(3, slices.DeleteFunc(w.nightly(), func(word string) bool { return word == "--yes" })...)
		w.wantNoChange()

		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Changing, sim.Forbidden) })
		wantText(w.t, w.run(1, w.nightly()...).stderr, "nothing of it can carry a mark")
		h.want(w.t)
	})
}

func TestACommandGetsTheNoticeOnStdinAndNamesStayInert(t *testing.T) {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("needs a POSIX shell")
	}
	simulate(t, sim.Options{Cloud: "openstack"}, func(w *world) {
		c, shop := w.controller(jujusim.Options{}), w.model("shop")
		shop.record.Owner = "<!channel> @here `$(id)` http://evil.example"
		shop.machine(0, tag("reaper-ttl", "4h"))
		c.AddModel(shop.record)
		mailbox := filepath.Join(t.TempDir(), "mail")
		sweep := []string{"sweep", "--account", w.account, "--ttl-tags", "--grace", "1d", "--yes", "--notify-command"}

		if r := w.run(1, append(sweep, "echo canary >&2; exit 7")...); r.model(shop.uuid).Mark != nil || strings.Contains(r.stderr, "canary") {
			t.Errorf("a failed command gave: %s%s", r.stdout, r.stderr)
		}
		w.run(0, append(sweep, `read -r line; printf %s "$line" >`+cloud.Command(mailbox))...)
		data, err := os.ReadFile(mailbox)
		w.must(err)
		var notice posted
		w.must(json.Unmarshal(data, &notice))
		if notice.Owner != shop.record.Owner || regexp.MustCompile(`[<>@$!]|//|evil\.`).MatchString(notice.Text) {
			t.Errorf("the notice is %+v", notice)
		}
	})
}

func TestSweepOfAModelTouchesNoOther(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		mine, theirs, orphan := w.lasting(c, "mine", ""), w.lasting(c, "theirs", ""), w.model("orphan").deploy(1)
		theirs.instance(0)
		stay := slices.Concat(mine.all, theirs.all, orphan.all)
		duplicate := mine.instance(0)
		namesake := w.model("theirs", "namesake").deploy(1)

		if r := w.run(0, "plan", "--sweep", "mine"); len(r.Models) != 1 || r.Models[0].Action != plan.Prune || r.item(duplicate).Action != plan.Delete {
			w.t.Errorf("the preview is %s", r.stdout)
		}
		wantText(w.t, w.run(0, "sweep", "mien", "--yes").stderr, "no model matches")
		w.run(3, "sweep", "theirs", "--yes").wantRefusal(plan.ReasonAmbiguous)
		w.wantNoChange()
		w.run(0, "sweep", "mine", "--yes", "--wait")
		w.wantGone(duplicate)
		w.wantStanding(append(stay, namesake.all...)...)
	})
}

func TestAnExpiredModelThatIsUsedAgainBeforeItsDeleteStays(t *testing.T) {
	onBothClouds(t, longRetry, func(w *world) {
		shop := w.lasting(w.controller(jujusim.Options{}), "shop", "")
		w.throttleFor(time.Minute, func() { shop.instance(5, aged(0)) })
		w.exec(w.t.Context(), w.sweepByAge()...)
		w.wantStanding(shop.all...)
	})
}
