package simulation

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	// closedPort is where a request would end if it ever left the in-memory transport.
	closedPort = "http://127.0.0.1:1"

	canaryPassword     = "canary-cloud-password"
	canaryToken        = "canary-token"
	canaryJujuPassword = "canary-juju-password"

	labUUID    = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
	secondUUID = "22222222-2222-4333-8444-777777777777"
	otherUUID  = "11111111-2222-4333-8444-555555555555"
	deadUUID   = "dddddddd-2222-4333-8444-666666666666"

	day = 24 * time.Hour
	// settle is the default of --settle, which no lag reaches.
	settle       = 2 * time.Second
	latestLaunch = 15 * time.Second
)

var jujuVersions = []string{"2.9.47", "3.6.14", "4.0.12"}

// world is one seed's scene.
type world struct {
	t    *testing.T
	seed uint64
	mode mode
	// random draws the scene, and twists what is then added to it, so that a new
	// twist leaves the scene of a seed as it was.
	random, twists *rand.Rand

	cloudOptions sim.Options
	cloud        *sim.Cloud
	jujuOptions  jujusim.Options
	// juju is nil where there is no controller, and second where the client has no other.
	juju, second *jujusim.Controller
	command      command
	// afterPlan happens between showing or saving a plan and carrying it out,
	// and beforeRerun in the pause between the runs.
	afterPlan, beforeRerun []func()
	// lapses end protections that a plan has seen.
	lapses []func()
	// launching means that a target's machine is pending as the first run starts.
	launching bool
	rerunning bool

	// mu guards the rest once the controller's goroutines or a run have started.
	mu      sync.Mutex
	failed  bool
	covered coverage
	// twisted names the twists of this seed.
	twisted []string
	running []*process
	runs    []*result
	// requests and changes count what every process has sent since the events began.
	requests, changes int
	claims            []*claim
	// adopter is the foreign model that things are given to.
	adopter *model
	models  []*model
	things  []*thing
	byRef   map[cloud.Ref]*thing
	events  []event
	takers  []taker
	// touchedByJuju is what a teardown has deleted or released.
	touchedByJuju []sim.Change
	hindsight     hindsight
}

// mode is how a seed is played.
type mode int

const (
	full      mode = iota
	untwisted      // the bare scene
	gateAlone      // with a reckless planner, and judged only by what it must spare
	busy           // with deletes that stall while people stir, and judged only by hindsight
)

func generate(t *testing.T, seed uint64, how mode, covered coverage) *world {
	w := &world{t: t, seed: seed, mode: how, covered: covered, byRef: map[cloud.Ref]*thing{},
		random: rand.New(rand.NewPCG(seed, 0x5eed)), twists: rand.New(rand.NewPCG(seed, 0x7715))}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.chooseCloud()
	cloudtest.Isolate(t, w.cloud.Env(closedPort))
	w.chooseController()
	w.chooseCommand()
	neighbour := w.addNeighbour()
	if w.command.sweep {
		w.addOrphans(neighbour)
	} else {
		w.addKillTargets(neighbour)
	}
	w.addBystanders(neighbour)
	w.addEvents(neighbour)
	w.addDeeds(neighbour)
	w.chooseCompany()
	w.addClusters()
	w.addRestoredVolume()
	time.Sleep(settle) // for listings to catch up with the scene
	w.startController()
	w.addSecondController()
	w.startHindsight()
	return w
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// twist decides whether the scene gets the named twist.
func (w *world) twist(name string, percent int) bool {
	if w.twists.IntN(100) >= percent || w.mode == untwisted {
		return false
	}
	w.cover("twist", name)
	w.twisted = append(w.twisted, name)
	return true
}

// vary is pick for the details of a twist.
func vary[T any](w *world, choices ...T) T { return choices[w.twists.IntN(len(choices))] }

// hash is a random number that depends on the seed and the words, and not on
// the order in which goroutines ask.
func (w *world) hash(words ...string) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, words)
	return rand.NewPCG(w.seed, h.Sum64()).Uint64()
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("seed %d: %v", w.seed, err)
	}
}

func (w *world) isEC2() bool { return w.cloudOptions.Cloud == "ec2" }

func (w *world) chooseCloud() {
	lag := func() time.Duration { return pick(w, 0, 0, settle/4, settle*9/10) }
	o := sim.Options{
		Cloud: pick(w, "openstack", "ec2"), Seed: w.seed, Password: canaryPassword, Token: canaryToken,
		PageSize: pick(w, 0, 0, 0, 5, 12), Latency: pick(w, 0, 10*time.Millisecond, 300*time.Millisecond),
		ListLag: lag(), Flicker: lag(), IgnoreFilters: w.chance(15),
	}
	if w.twist("skewed clock", 20) {
		o.Skew = vary(w, -3*time.Hour, -9*time.Hour, 9*time.Hour)
	}
	if w.twist("long Retry-After", 40) {
		o.RetryAfter = vary(w, 20*time.Second, 35*time.Second, 50*time.Second)
	}
	longest := pick(w, 0, time.Second, 3*time.Second, 12*time.Second)
	if w.twist("slow deletes", 6) {
		longest = 50 * time.Second
	}
	if longest > 0 {
		o.DeleteTime = func(r cloud.Resource) time.Duration { return time.Duration(w.hash(r.ID) % uint64(longest)) }
	}
	if o.Cloud == "ec2" {
		o.Regions = []string{"us-east-1", "eu-west-1"}
		o.RateLimits, o.EmptyPages, o.TerminatedLinger = w.chance(30), w.chance(10), pick(w, 0, 0, -time.Second)
	} else {
		o.Regions = []string{"RegionOne", "RegionTwo"}
		o.Admin, o.SoftDelete, o.Octavia = w.chance(35), w.chance(20), true
	}
	if w.twist("LXD", 25) {
		o = w.asLXD(o)
	}
	if w.chance(12) {
		w.cover("cloud", "several regions")
	} else {
		o.Regions = o.Regions[:1]
	}
	if o.Admin {
		w.cover("cloud", "admin")
	}
	w.cover("cloud", o.Cloud)
	w.cloudOptions, w.cloud = o, sim.New(o)
}

func (w *world) chooseController() {
	if w.chance(15) {
		w.cover("controller", "none")
		return
	}
	w.jujuOptions = jujusim.Options{
		Name: "lab", UUID: labUUID, Version: pick(w, jujuVersions...), Password: canaryJujuPassword, Ordinary: w.chance(15),
		Cloud: jujuHands{w}, Provider: w.cloudOptions.Cloud, Region: w.cloudOptions.Regions[0], ToldToDie: w.toldToDie,
		LaunchDelay: pick(w, 10*time.Millisecond, time.Second, 6*time.Second, latestLaunch),
		// A machine takes longer to start than a listing to show it.
		RecordDelay:   pick(w, settle, 10*time.Second),
		TeardownDelay: pick(w, 0, time.Second, 5*time.Second, 40*time.Second),
	}
	w.cover("controller", w.jujuOptions.Version)
	if w.jujuOptions.Ordinary {
		w.cover("controller", "ordinary account")
	}
	w.juju = jujusim.New(w.jujuOptions)
	w.t.Cleanup(w.juju.Close)
}

// superuser reports whether there is a controller that can prove a model gone.
func (w *world) superuser() bool { return w.juju != nil && !w.jujuOptions.Ordinary }

func (w *world) startController() {
	if w.juju == nil {
		return
	}
	for _, m := range w.models {
		m.register()
	}
	w.must(w.juju.WriteStore(jujuStore()))
}

func jujuStore() string { return filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju") }

// pause lets time pass before the rerun, which may find deletes still under way.
func (w *world) pause() {
	length := pick(w, settle, settle, 90*time.Second)
	if w.launching {
		length += latestLaunch
	}
	time.Sleep(length)
	w.mu.Lock()
	w.letTakersAct()
	w.hindsight.underway = w.command.saved
	happen(&w.beforeRerun)
	for _, th := range w.things {
		th.goneBeforeRerun = !th.exists()
	}
	// The rerun is left in peace, so that it can be held to finishing the job.
	w.takers, w.events, w.rerunning = nil, nil, true
	claimed := len(w.claims) > 0
	w.mu.Unlock()
	if claimed {
		time.Sleep(settle) // for listings to catch up with the claims
	}
}
