package simulation

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

var errRefused = errors.New("connection refused")

// process is one run of reaper, and its wires. The world's lock guards it.
type process struct {
	w *world
	trouble
	interrupt   context.CancelFunc
	interrupted <-chan struct{}
	requests    int
	changes     int
	deletes     int
	stallEnds   time.Time
	repeats     map[string]int
	// reads are those since the process began, or since its prompt was answered.
	reads []read
	// prompted is how long the person took to answer.
	prompted time.Duration
	crashed  bool
	// journalSizes are those at the instant of the crash.
	journalSizes map[string]int64
}

// result is what a run gave back. After a crash nobody would have seen it.
type result struct {
	args           []string
	how            manner
	trouble        trouble
	code           int
	crashed        bool
	requests       int
	stdout, stderr string
	took           time.Duration
}

// runFirst runs the command in trouble, and perhaps once more at the same time.
func (w *world) runFirst() []*result {
	w.mu.Lock()
	how, t := w.command.first, w.planTrouble()
	args := w.command.line(how)
	w.requests, w.changes = 0, 0
	w.planLapses(t)
	w.hindsight.underway = true
	w.mu.Unlock()
	if !w.command.twice {
		return []*result{w.run(args, how, t)}
	}
	delay := vary(w, 0, 0, 3*w.cloudOptions.Latency, time.Second, 5*time.Second, 20*time.Second)
	other := trouble{throttledReads: vary(w, 0, 0, 1, 7)}
	second := make(chan *result)
	go func() {
		time.Sleep(delay)
		second <- w.run(args, how, other)
	}()
	return []*result{w.run(args, how, t), <-second}
}

// run runs a process to its end, and holds it to what it says at that instant.
func (w *world) run(args []string, how manner, t trouble) *result {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	if t.listing != sim.Listed {
		w.cloud.SetListing(t.service, t.listing)
		defer w.cloud.SetListing(t.service, sim.Listed)
	}
	p := &process{w: w, trouble: t, interrupt: cancel, interrupted: ctx.Done(), repeats: map[string]int{}}
	w.mu.Lock()
	// The controller cannot tell its clients apart, so they share the first one's trouble.
	if w.running = append(w.running, p); w.juju != nil && len(w.running) == 1 {
		w.juju.Intercept(p.controllerFault)
	}
	w.mu.Unlock()

	var stdout, stderr check.Buffer
	began := time.Now()
	code := cmd.Run(ctx, args, cmd.Host{Stdin: p, Interactive: how.prompt, Stdout: &stdout, Stderr: &stderr, Transport: p, Dial: p.dial})
	if !w.command.twice {
		synctest.Wait()
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	r := &result{args: args, how: how, trouble: t, code: code, crashed: p.crashed, requests: p.requests,
		stdout: stdout.String(), stderr: stderr.String(), took: time.Since(began) - p.prompted}
	if p.crashed {
		p.rewindJournals()
	} else if args[0] != "plan" && args[0] != "why" {
		p.checkPromises(r)
	}
	w.runs, w.running = append(w.runs, r), slices.DeleteFunc(w.running, func(other *process) bool { return other == p })
	return r
}

// Read is the person at the prompt, who says yes to a plan that has grown stale.
func (p *process) Read(answer []byte) (int, error) {
	w := p.w
	select {
	case <-p.interrupted:
		return 0, io.EOF
	default:
	}
	w.mu.Lock()
	w.letPlanGrowStale()
	p.reads, p.prompted = nil, vary(w, settle, 45*time.Second, 20*time.Minute)
	w.mu.Unlock()
	time.Sleep(p.prompted)
	return copy(answer, "y\n"), nil
}

// RoundTrip lets takers act before reaper hears that an instance has gone.
func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	defer func() {
		p.w.mu.Lock()
		defer p.w.mu.Unlock()
		p.w.letTakersAct()
	}()
	return p.w.cloud.TransportWith(p.cloudFault).RoundTrip(request)
}

func (p *process) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	p.w.mu.Lock()
	down := p.crashed || p.controllerOutage.covers(p.requests)
	if down && !p.crashed {
		p.w.cover("controller fault", "down")
	}
	p.w.mu.Unlock()
	if down || p.w.juju == nil {
		return nil, errRefused
	}
	if second := p.w.second; second != nil && addr == second.Address() {
		return second.Dial(ctx, network, addr)
	}
	return p.w.juju.Dial(ctx, network, addr)
}

// admit counts a request, and reports whether the process lived to send it.
// subject is what the request would change, if anything.
func (p *process) admit(subject *thing) bool {
	if p.crashed {
		return false
	}
	p.requests++
	p.w.letEventsHappen(subject)
	if subject != nil {
		p.changes++
	}
	if subject != nil && p.changes == p.crashAtChange {
		p.crashAt = p.requests
	}
	switch p.requests {
	case p.crashAt:
		p.crashed, p.journalSizes = true, map[string]int64{}
		for _, path := range journals() {
			if info, err := os.Stat(path); err == nil {
				p.journalSizes[path] = info.Size()
			}
		}
		p.interrupt()
	case p.interruptAt:
		p.interrupt()
	}
	return !p.crashed
}

func journals() []string {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal", "*")) // the pattern is well formed
	return paths
}

// rewindJournals undoes what was written after the crash, or all but half a line of it.
func (p *process) rewindJournals() {
	for _, path := range journals() {
		data, err := os.ReadFile(path)
		p.w.must(err)
		size := p.journalSizes[path]
		if next := bytes.IndexByte(data[size:], '\n'); p.tearsJournal && next > 1 {
			size += int64(next / 2)
			p.w.cover("journal", "torn")
		}
		p.w.must(os.Truncate(path, size))
	}
}
