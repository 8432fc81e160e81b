package simulation

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// seedsPerEstate is how many seeds of TestSimulation are played for each of TestEstate.
const seedsPerEstate = 6

// estate is a cloud that several controllers share, and one command that is run there day after day.
type estate struct {
	*world
	// seats begins with the client's current controller, and ends with one that it has never heard of.
	seats     []*seat
	residents []*resident
	order     order
	// refusal is how the chat answers today, if it refuses the notices.
	refusal *chatReply
	diary   []string
}

type chatReply struct {
	status int
	body   string
}

var (
	receipts = []chatReply{{http.StatusOK, "ok"}, {http.StatusOK, "1"}, {http.StatusNoContent, ""}}
	refusals = []chatReply{
		{http.StatusInternalServerError, ""},
		{http.StatusOK, `{"ok":false,"error":"channel_not_found"}`},
		{http.StatusOK, "Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 413"},
	}
)

func (c chatReply) response() *http.Response {
	return &http.Response{StatusCode: c.status, Body: io.NopCloser(strings.NewReader(c.body)), Header: http.Header{"Location": {webhook}}}
}

// estateSeeds is a share of the seeds beside the other tests, and all of them when it is picked with -run.
func estateSeeds() uint64 {
	if flag.Lookup("test.run").Value.String() != "" {
		return *seedCount
	}
	return max(*seedCount/seedsPerEstate, 1)
}

func TestEstate(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	covered, busyCovered := coverage{}, coverage{}
	for seed := *firstSeed; seed < *firstSeed+estateSeeds(); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newEstate(t, seed, full, covered).play() })
		})
		if seed%estatesPerBusyRun == 0 {
			t.Run(strconv.FormatUint(seed, 10)+"-busy", func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { newEstate(t, seed, busy, busyCovered).playBusy() })
			})
		}
	}
	t.Log(covered, "\nIn busy runs:", busyCovered)
	for _, category := range []string{
		"weather: silent controller", "weather: no journal", "controller: partial list", "event: hold", "event: machine replaced",
		"spared: " + string(unread), "spared: " + string(misheld), "spared: " + string(copyTaken), "went: kill", "went: sweep",
		"command: TTLs by pattern", "command: kill --older-than",
	} {
		if *seedCount >= defaultSeeds && covered[category] == 0 {
			t.Errorf("no seed covered %q", category)
		}
	}
	if *seedCount >= defaultSeeds {
		busyCovered.wantHindsight(t)
	}
}

func newEstate(t *testing.T, seed uint64, how mode, covered coverage) *estate {
	e := &estate{world: &world{t: t, seed: seed, mode: how, covered: covered, byRef: map[cloud.Ref]*thing{},
		random: rand.New(rand.NewPCG(seed, 0xe57a)), twists: rand.New(rand.NewPCG(seed, 0xe57b))}}
	e.chooseCloud()
	e.cloudOptions.Regions = e.cloudOptions.Regions[:1]
	if e.isLXD() {
		e.cloudOptions.Regions = []string{"default", "ci", backupProject}
	}
	e.cloud = sim.New(e.cloudOptions)
	cloudtest.Isolate(t, e.cloud.Env(closedPort))
	e.chooseVerb()
	e.addSeats()
	for range 2 + e.random.IntN(2) {
		e.addResident()
	}
	e.entangle()
	e.writeOrder()
	for _, r := range e.residents {
		r.enrol()
	}
	e.writeStore()
	return e
}

// play has a day or two of events and trouble, and then as many calm days as the command needs.
func (e *estate) play() {
	defer e.explainFailure()
	troubled, calm := pick(e.world, 1, 1, 2), 1
	if e.order.grace {
		troubled, calm = 2, 2
	}
	for today := 0; today < troubled+calm && !e.failed; today++ {
		if today <= troubled {
			e.letThingsHappen()
		}
		e.passDay()
		var t trouble
		if e.clearWeather(); today < troubled {
			t = e.drawWeather()
		}
		if e.chance(35) {
			e.loseJournal()
		}
		if today == troubled && e.option("why", true, 12) {
			e.askWhy()
		}
		e.carryOut(t, today == troubled+calm-1)
		if !e.order.sweep && today == 0 && e.chance(40) {
			e.watch()
		}
	}
}

func (e *estate) clearWeather() {
	e.refusal = nil
	for _, s := range e.seats {
		s.silence(s.dead())
	}
}

func (e *estate) drawWeather() (t trouble) {
	for _, s := range e.seats {
		if s.known() && e.chance(20) {
			e.note("weather", "silent controller", s.name)
			s.silence(true)
		}
	}
	if e.order.grace && e.chance(35) {
		e.refusal = &refusals[e.random.IntN(len(refusals))]
		e.note("weather", "refused notice", e.refusal.body)
	}
	switch e.random.IntN(10) {
	case 0:
		t.cloudRate = 8
		e.note("weather", "cloud faults", "")
	case 1:
		t.controllerRate = 12
		e.note("weather", "controller faults", "")
	case 2:
		t.brokenKind = pick(e.world, cloud.Instance, cloud.Volume, cloud.SecurityGroup, cloud.Port, cloud.Profile, cloud.Snapshot)
		t.brokenBy, t.cloudOutage = pick(e.world, sim.Forbidden, sim.ProxyNotFound), outage{from: 1, lasts: time.Hour}
		e.note("weather", "unlisted kind", string(t.brokenKind))
	case 3, 4, 5:
		t.crashAtChange, t.tearsJournal = 1+e.random.IntN(8), e.chance(50)
		e.note("weather", "crash", "at change "+strconv.Itoa(t.crashAtChange))
	}
	return t
}

// loseJournal hands the command to a runner that has kept nothing.
func (e *estate) loseJournal() {
	e.note("weather", "no journal", "")
	e.must(os.RemoveAll(os.Getenv("XDG_STATE_HOME")))
	for _, r := range e.residents {
		r.confirmedGone, r.forgotten = nil, r.begun
		for _, p := range r.parts {
			if p.nature == reimported {
				p.nature = lookalike
			}
		}
	}
}

// note counts something that happened, and keeps it for the story of a failure.
func (e *estate) note(topic, what, detail string) {
	e.cover(topic, what)
	e.diary = append(e.diary, strings.TrimSpace(topic+": "+what+" "+detail))
}

// reaper runs one process to its end.
func (e *estate) reaper(t trouble, args ...string) *result {
	ctx, cancel := context.WithCancel(e.t.Context())
	defer cancel()
	p := &process{w: e.world, trouble: t, interrupt: cancel, repeats: map[string]int{}}
	for _, s := range e.seats {
		if s.known() {
			s.Intercept(p.controllerFault)
		}
	}
	var stdout, stderr check.Buffer
	wires := estateWires{e, p}
	code := cmd.Run(ctx, args, cmd.Host{Stdout: &stdout, Stderr: &stderr, Transport: wires, Dial: wires.dial})
	synctest.Wait()
	if p.crashed {
		p.rewindJournals()
	}
	r := &result{args: args, trouble: t, code: code, crashed: p.crashed, stdout: stdout.String(), stderr: stderr.String()}
	e.checkForSecrets("the output", r.stdout+r.stderr)
	e.diary = append(e.diary, fmt.Sprintf("reaper %s: exit %d, crashed %t", strings.Join(args, " "), code, p.crashed))
	if *transcript {
		e.diary = append(e.diary, r.stderr+r.stdout)
	}
	return r
}

// estateWires connects a process to the cloud, the chat and every controller.
type estateWires struct {
	e *estate
	p *process
}

func (x estateWires) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.String() != webhook {
		return x.p.RoundTrip(request)
	}
	var notice struct {
		Event string
		UUID  string `json:"model_uuid"`
	}
	e := x.e
	e.must(json.NewDecoder(request.Body).Decode(&notice))
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.refusal != nil {
		return e.refusal.response(), nil
	}
	for _, r := range e.residents {
		if r.uuid == notice.UUID && notice.Event == "due" && r.announced.IsZero() {
			r.announced = time.Now()
		}
	}
	return receipts[e.seed%uint64(len(receipts))].response(), nil
}

func (x estateWires) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	for _, s := range x.e.seats {
		if s.known() && s.Address() == addr {
			return s.Dial(ctx, network, addr)
		}
	}
	return nil, errRefused
}

func (e *estate) explainFailure() {
	if !e.failed {
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "on %s, with the config %q\n", e.cloudOptions.Cloud, e.order.config)
	for _, s := range e.seats {
		fmt.Fprintln(&text, s)
	}
	for _, r := range e.residents {
		fmt.Fprintf(&text, "model %s %s of %s on %s: %s\n", r.name, r.uuid, r.owner, r.home.name, strings.Join(r.traits, ", "))
	}
	e.t.Log(text.String() + strings.Join(append(e.diary, e.twisted...), "\n"))
	e.t.Logf("to repeat: go test ./cmd/internal/tests/simulation -run Estate -first %d -seeds 1 -transcript", e.seed)
}
