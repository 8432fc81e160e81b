package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var faultNames = map[sim.Fault]string{
	sim.Forbidden: "forbidden", sim.Throttle: "throttle", sim.ServerError: "500", sim.Unavailable: "503",
	sim.ResetBefore: "reset before", sim.ResetAfter: "reset after", sim.Hang: "hang", sim.Truncate: "truncated",
	sim.ProxyPage: "proxy page", sim.ProxyNotFound: "proxy 404", sim.ExpireToken: "expired token",
	sim.PagingLoop: "paging loop", sim.ForeignNextLink: "foreign next link", sim.VanishedMarker: "vanished marker",
}

var controllerFaults = map[string]jujusim.Fault{
	"disconnect": {Disconnect: true},
	"hang":       {Hang: true},
	"error":      {Code: "try again", Message: "try again"},
	"down":       {Disconnect: true},
}

var (
	cloudFaultList      = slices.Sorted(maps.Keys(faultNames))
	controllerFaultList = []string{"disconnect", "hang", "error"}
)

// trouble is what goes wrong in one run.
type trouble struct {
	// The percentages of requests that meet some fault.
	cloudRate, controllerRate uint64
	// During its outage, every request about brokenKind meets brokenBy.
	brokenKind                    cloud.Kind
	brokenBy                      sim.Fault
	cloudOutage, controllerOutage outage
	// So many of the first reads, and of the first changes, are throttled.
	throttledReads, throttledChanges int
	// From the delete with this number on, deletes are throttled for a while, and people stir.
	stallAt int
	// listing is how the catalog shows service.
	service string
	listing sim.Listing
	// The process is killed, or interrupted, at the request with that number.
	crashAt, interruptAt int
	// It is killed as it sends the change with that number.
	crashAtChange int
	tearsJournal  bool
}

func (t trouble) String() string {
	type fields trouble
	if t == (trouble{}) {
		return "no faults"
	}
	return fmt.Sprintf("%+v", fields(t))
}

// outage begins at a request of the run, counted from 1. The zero value never does.
type outage struct {
	from  int
	lasts time.Duration
	until time.Time
}

func (o *outage) covers(request int) bool {
	if o.from > 0 && request >= o.from && o.until.IsZero() {
		o.until = time.Now().Add(o.lasts)
	}
	return time.Now().Before(o.until)
}

func (w *world) planTrouble() trouble {
	newOutage := func() outage {
		return outage{from: pick(w, 1, 1+w.random.IntN(60)), lasts: pick(w, time.Second, 10*time.Second, time.Hour)}
	}
	t := trouble{cloudRate: pick[uint64](w, 0, 0, 3, 12)}
	if w.chance(25) {
		t.brokenKind, t.brokenBy, t.cloudOutage = pick(w, cloud.MachineKinds()...), pick(w, cloudFaultList...), newOutage()
	}
	t.controllerRate = pick[uint64](w, 0, 0, 0, 12)
	if w.chance(12) {
		t.controllerOutage = newOutage()
	}
	switch at := 10 + w.random.IntN(60); {
	case w.chance(45):
		t.crashAt, t.tearsJournal = at, w.chance(50)
	case w.chance(12):
		t.interruptAt = at
	}
	if w.cloudOptions.RetryAfter > 0 && w.twist("throttled changes", 60) {
		t.throttledChanges = vary(w, 1, 2, 5)
	}
	if w.command.twice {
		t.crashAt = 0 // rewinding one journal would rewind both
	} else if w.isOpenStack() && w.twist("service missing", 10) {
		t.service, t.listing = vary(w, "volume", "volume", "volume", "network", "compute"), vary(w, sim.Unlisted, sim.Miscased)
		if t.service == "compute" {
			t.listing = sim.Unlisted // Nova's spelling names the region, so another would rename it for one run
		}
	}
	return t
}

// roll returns a number that depends only on the request and how often it has been made.
func (p *process) roll(request ...string) uint64 {
	key := fmt.Sprint(request)
	p.repeats[key]++
	return p.w.hash(key, fmt.Sprint(p.repeats[key]))
}

func (p *process) cloudFault(call sim.Call) sim.Fault {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	subjects := p.w.subjectsOf(call)
	var subject *thing
	if len(subjects) > 0 {
		subject = subjects[0]
	}
	if !p.admit(subject) {
		return sim.ResetBefore
	}
	fault := p.chooseFault(call)
	p.noteRead(call, fault)
	p.w.noteDeletes(call)
	p.checkClaims(call, subjects)
	return fault
}

func (p *process) chooseFault(call sim.Call) sim.Fault {
	fault := sim.NoFault
	roll := p.roll(append([]string{call.Region, call.Action}, slices.Sorted(slices.Values(call.IDs))...)...)
	switch {
	case p.cloudOutage.covers(p.requests) && call.Kind == p.brokenKind:
		fault = p.brokenBy
	case p.stalls(call):
		fault = sim.Throttle
	case call.Changing && p.throttledChanges > 0:
		fault, p.throttledChanges = sim.Throttle, p.throttledChanges-1
	case call.Listing && p.throttledReads > 0:
		fault, p.throttledReads = sim.Throttle, p.throttledReads-1
	case roll%100 < p.cloudRate:
		fault = cloudFaultList[roll/100%uint64(len(cloudFaultList))]
	default:
		return fault
	}
	p.w.cover("cloud fault", faultNames[fault])
	return fault
}

func (p *process) controllerFault(call jujusim.Call) jujusim.Fault {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	if p.w.hindsight.planning > 0 && !call.Changes() {
		return jujusim.Fault{}
	}
	if !p.admit(nil) {
		return jujusim.Fault{Disconnect: true}
	}
	name := "down"
	if roll := p.roll(call.Model, call.Method); !p.controllerOutage.covers(p.requests) {
		if roll%100 >= p.controllerRate {
			p.w.noteDestroy(call)
			p.w.noteTold(call)
			return jujusim.Fault{}
		}
		name = controllerFaultList[roll/100%uint64(len(controllerFaultList))]
	}
	p.w.cover("controller fault", name)
	return controllerFaults[name]
}
