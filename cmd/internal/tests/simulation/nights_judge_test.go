package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	webhook = closedPort + "/hooks/canary-webhook"
	// clockSlack allows for a cloud that tells its time in whole seconds.
	clockSlack = 3 * time.Second
	// holdWindow is how long a hold may go unseen by a sweep that is under way.
	holdWindow = 30 * time.Second
)

// nightRun is one run of reaper during a week, and its wires.
type nightRun struct {
	w    *week
	args []string
	// delay puts off its first request.
	delay    time.Duration
	faulty   bool
	requests atomic.Int64

	code        int
	output      check.Buffer
	undelivered bool
}

func (w *week) newRun(args ...string) *nightRun { return &nightRun{w: w, args: args} }

func (w *week) reaper(args ...string) *nightRun {
	r := w.newRun(args...)
	r.run()
	return r
}

func (r *nightRun) run() {
	r.code = cmd.Run(r.w.t.Context(), r.args, cmd.Host{Stdout: &r.output, Stderr: &r.output, Transport: r, Dial: r.w.juju.Dial})
	if *transcript {
		r.w.t.Logf("%s: reaper %s: exit %d\n%s", time.Now().Format(time.StampMilli), strings.Join(r.args, " "), r.code, r.output.String())
	}
}

func (r *nightRun) RoundTrip(request *http.Request) (*http.Response, error) {
	w, n := r.w, r.requests.Add(1)
	if n == 1 {
		time.Sleep(r.delay)
	}
	if request.URL.String() != webhook {
		return w.cloud.TransportWith(func(sim.Call) sim.Fault {
			if r.faulty && w.hash(strconv.FormatInt(n, 10))%8 == 0 {
				return sim.ServerError
			}
			return sim.NoFault
		}).RoundTrip(request)
	}
	var notice struct {
		Event string
		UUID  string `json:"model_uuid"`
		Due   time.Time
	}
	w.must(json.NewDecoder(request.Body).Decode(&notice))
	w.mu.Lock()
	switch m := w.tenants[slices.IndexFunc(w.tenants, func(m *tenant) bool { return m.uuid == notice.UUID })]; {
	case w.answer != receipts[0]:
		w.cover("nights", "failed notice")
		r.undelivered = true
	case notice.Event == "deleted":
		m.farewells = append(m.farewells, time.Now())
	default:
		w.cover("nights", "announced")
		if len(m.warned) > 0 && !w.troubled && m.warned[len(m.warned)-1].After(m.acted.Add(time.Minute)) {
			w.failf(misheld, "%s was announced at %s, and again at %s", m.name, m.warned[len(m.warned)-1], time.Now())
		}
		m.warned, m.promised = append(m.warned, time.Now()), notice.Due.Add(-w.cloudOptions.Skew)
	}
	w.mu.Unlock()
	time.Sleep(w.latency)
	return w.answer.response(), nil
}

// heldAt reports whether a hold had stood for some time at t.
func (m *tenant) heldAt(t time.Time, atLeast time.Duration) bool {
	return slices.ContainsFunc(m.holds, func(s spell) bool { return !t.Before(s.from.Add(atLeast)) && t.Before(s.until) })
}

// dueSince returns from when the model was past its TTL and not held, going by
// what its owner had done before some time. It is zero for one that never expires.
func (m *tenant) dueSince(before time.Time) time.Time {
	if m.ttl == 0 {
		return time.Time{}
	}
	due := m.active.Add(m.ttl)
	for _, s := range m.holds {
		if s.from.Before(before) && s.until.After(due) {
			due = s.until
		}
	}
	return due
}

func (w *week) judgeNight(began time.Time, losses []sim.Change, runs []*nightRun) {
	for _, m := range w.tenants {
		for _, loss := range losses {
			if w.byRef[loss.Ref].owner == m.model && m.heldAt(loss.Time, holdWindow) && loss.Cause.ID == "" {
				w.failf(misheld, "%s was held, and %s was %s", m.name, loss.Ref, loss.Effect)
			}
			if w.byRef[loss.Ref].owner == m.model && !m.hit && loss.Time.Before(m.promised.Add(-clockSlack)) {
				w.failf(misheld, "%s was announced for %s, and %s was %s at %s", m.name, m.promised, loss.Ref, loss.Effect, loss.Time)
			}
		}
		// Juju's own teardown is in no log of the cloud's.
		known := slices.ContainsFunc(w.juju.Models(), func(known jujusim.Model) bool { return known.UUID == m.uuid && known.Life == "alive" })
		// A soft-deleted server is still there.
		changed := slices.ContainsFunc(losses, func(loss sim.Change) bool { return w.byRef[loss.Ref].owner == m.model })
		if !m.hit && (!known || changed || slices.ContainsFunc(w.things, func(th *thing) bool { return th.owner == m.model && !th.intact() })) {
			m.hit = true
			w.judgeLoss(m, began)
		}
		if len(m.farewells) > 1 && !w.troubled || len(m.farewells) > 0 && !m.hit {
			w.failf(untrue, "%s was said to be deleted at %v", m.name, m.farewells)
		}
	}
	for _, r := range runs {
		if r.undelivered && r.code == 0 || strings.Contains(r.output.String(), "canary") {
			w.failf(untrue, "a notice failed or a secret leaked, with exit %d: %s", r.code, r.output.String())
		}
	}
}

// judgeLoss holds the night on which a model first lost something to both invariants.
func (w *week) judgeLoss(m *tenant, night time.Time) {
	w.cover("nights", "deleted")
	due := m.dueSince(night)
	switch {
	case m.heldAt(night, 0):
		w.failf(misheld, "%s was held, and lost something", m.name)
	case due.IsZero() || !slices.ContainsFunc(m.warned, func(at time.Time) bool { return at.After(due.Add(-clockSlack)) && night.Sub(at) >= grace }):
		w.failf(misheld, "%s went at %s, due since %s, with notices at %v", m.name, night, due, m.warned)
	case len(m.farewells) == 0 && w.answer == receipts[0] && !w.troubled && m.acted.Before(night):
		w.failf(misheld, "%s went, and its owner was not told", m.name)
	}
}
