package simulation

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	// seedsPerWeek is how many seeds of TestSimulation cost as much as one of TestNights.
	seedsPerWeek = 16
	busyNights   = 6
	// quietNights are enough to announce a model, sit out its grace and delete it.
	quietNights = 3
	grace       = 30 * time.Hour
	ttlTag      = "reaper-ttl"
)

// tenant is a live model, and what its owner has done and heard.
type tenant struct {
	*model
	// ttl is zero for a model that never expires.
	ttl    time.Duration
	active time.Time
	holds  []spell
	// acted is when its owner last did something that calls for a new notice.
	acted time.Time
	// warned and farewells are when its notices were delivered.
	warned, farewells []time.Time
	// promised is the time that the latest notice named.
	promised time.Time
	// hit is set once it has lost something.
	hit bool
}

// spell is the time for which a hold stood.
type spell struct{ from, until time.Time }

// week is a shared cloud that is swept every night, from machines that keep nothing.
type week struct {
	*world
	tenants []*tenant
	// The webhook's answer tonight, and how long it takes.
	answer  chatReply
	latency time.Duration
	// troubled means that the cloud has failed requests on some night so far.
	troubled bool
}

func TestNights(t *testing.T) {
	covered := coverage{}
	for seed := *firstSeed; seed < *firstSeed+(*seedCount+seedsPerWeek-1)/seedsPerWeek; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newWeek(t, seed, covered).play() })
		})
	}
	t.Log(covered)
	for _, what := range []string{"hold", "hold during a sweep", "unkeep", "extension", "new machine", "failed notice", "two at once", "announced", "deleted"} {
		if *seedCount >= defaultSeeds && covered["nights: "+what] == 0 {
			t.Errorf("no seed covered %q", what)
		}
	}
}

func newWeek(t *testing.T, seed uint64, covered coverage) *week {
	w := &week{world: &world{t: t, seed: seed, covered: covered, byRef: map[cloud.Ref]*thing{},
		random: rand.New(rand.NewPCG(seed, 0x9167)), twists: rand.New(rand.NewPCG(seed, 0x7715))}}
	w.chooseCloud()
	cloudtest.Isolate(t, w.cloud.Env(closedPort))
	region := w.cloudOptions.Regions[0]
	w.juju = jujusim.New(jujusim.Options{Name: "lab", UUID: labUUID, Version: pick(w.world, jujuVersions...),
		Cloud: w.cloud, Provider: w.cloudOptions.Cloud, Region: region})
	t.Cleanup(w.juju.Close)
	for i := range 5 {
		m := &tenant{model: w.newModel("team-"+strconv.Itoa(i), alive)}
		m.region, m.age = region, pick(w.world, 2*time.Hour, 3*day)
		lifespans := map[string]time.Duration{"4h": 4 * time.Hour, "1d12h": 36 * time.Hour}
		if written := pick(w.world, "4h", "4h", "4h", "1d12h", "soon", ""); written != "" {
			m.tags, m.ttl = map[string]string{ttlTag: written}, lifespans[written]
		}
		m.addStorage("storage", cloud.Resource{Links: link(cloud.AttachedTo, m.addMachine(cloud.Resource{}))})
		m.active = time.Now().Add(-m.age)
		w.tenants = append(w.tenants, m)
	}
	w.startController()
	return w
}

func (w *week) play() {
	for night := range busyNights + quietNights {
		busy := night < busyNights
		time.Sleep(day / 2)
		for _, m := range w.tenants {
			if busy && !m.hit && w.chance(25) {
				w.act(m)
			}
		}
		time.Sleep(day / 2)
		w.night(busy)
	}
	for _, m := range w.tenants {
		if due := m.dueSince(time.Now()); !m.hit && !due.IsZero() && time.Since(due) > quietNights*day {
			w.failf(undone, "%s has been due since %s, and still stands", m.name, due)
		}
	}
}

// act is something that an owner does by day.
func (w *week) act(m *tenant) {
	switch action := pick(w.world, "hold", "hold", "unkeep", "extension", "new machine"); {
	case action == "hold":
		w.hold(m, pick(w.world, 2*time.Hour, 2*day, 30*day), action)
	case action == "unkeep" && m.heldAt(time.Now(), 0):
		w.cover("nights", action)
		w.wantDone(w.reaper("unkeep", m.uuid))
		m.acted = time.Now()
		for i, s := range m.holds {
			if s.until.After(m.acted) {
				m.holds[i].until = m.acted
			}
		}
	case action == "extension" && m.ttl > 0:
		w.cover("nights", action)
		m.ttl, m.acted = time.Since(m.active).Round(time.Hour)+pick(w.world, 2*time.Hour, 2*day), time.Now()
		w.cloud.Update(m.first(cloud.Volume), func(r *cloud.Resource) { r.Tags[ttlTag] = m.ttl.String() })
	case action == "new machine":
		w.cover("nights", action)
		m.age, m.active, m.acted = 0, time.Now(), time.Now()
		m.addMachine(cloud.Resource{})
		w.juju.Update(m.uuid, func(known *jujusim.Model) { known.Machines = slices.Clone(m.record.Machines) })
	}
}

func (w *week) hold(m *tenant, length time.Duration, what string) {
	began := time.Now()
	r := w.reaper("keep", m.name, "--for", length.String())
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.acted = time.Now(); r.code != 0 && what != "hold" {
		return // the sweep was quicker
	}
	w.wantDone(r)
	w.cover("nights", what)
	m.holds = append(m.holds, spell{time.Now(), began.Add(length - clockSlack)})
}

func (w *week) wantDone(r *nightRun) {
	if r.code != 0 {
		w.failf(undone, "reaper %s: exit %d: %s", strings.Join(r.args, " "), r.code, r.output.String())
	}
}

func (w *week) night(busy bool) {
	w.answer, w.latency = receipts[0], pick(w.world, 0, 0, 25*time.Second)
	sweepers, faulty := 1, busy && w.chance(15)
	if busy && w.chance(25) {
		w.answer = pick(w.world, append([]chatReply{{status: 404}, {status: 302}, {status: 503}}, refusals...)...)
	}
	if w.chance(40) {
		w.cover("nights", "two at once")
		sweepers = 2
	}
	w.troubled = w.troubled || faulty
	began, changes := time.Now(), len(w.cloud.Changes())
	var runs []*nightRun
	var group sync.WaitGroup
	for range sweepers {
		r := w.newRun("sweep", "--account", w.cloud.Account(), "--ttl-tags", "--grace", grace.String(), "--notify-url", webhook, "--yes", "--wait", "--quiet")
		r.delay, r.faulty = time.Second+pick(w.world, 0, 0, 100*time.Millisecond, 3*time.Second, 20*time.Second), faulty
		runs = append(runs, r)
		w.t.Setenv("XDG_STATE_HOME", w.t.TempDir())
		group.Go(r.run)
		synctest.Wait() // it has read its environment
	}
	if m := pick(w.world, w.tenants...); busy && !m.hit && w.chance(40) {
		time.Sleep(pick(w.world, 2*time.Second, 6*time.Second))
		w.hold(m, 2*day, "hold during a sweep")
	}
	group.Wait()
	w.judgeNight(began, slices.DeleteFunc(w.cloud.Changes()[changes:], func(c sim.Change) bool { return c.Effect == sim.Retagged }), runs)
}

func (m *tenant) first(kind cloud.Kind) cloud.Ref {
	return m.w.things[slices.IndexFunc(m.w.things, func(th *thing) bool { return th.owner == m.model && th.Kind == kind })].Ref
}
