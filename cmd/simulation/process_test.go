package simulation

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cmd"
)

// process is one run of reaper, and its wires. The world's lock guards it.
type process struct {
	w *world
	trouble
	interrupt context.CancelFunc
	requests  int
	repeats   map[string]int
	crashed   bool
	// journalSizes are those at the instant of the crash.
	journalSizes map[string]int64
}

// result is what a run gave back. After a crash nobody would have seen it.
type result struct {
	args           []string
	trouble        trouble
	code           int
	crashed        bool
	stdout, stderr string
	took           time.Duration
}

// lockedBuffer takes progress and warnings from several goroutines.
type lockedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (w *world) run(args []string, t trouble) *result {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	p := &process{w: w, trouble: t, interrupt: cancel, repeats: map[string]int{}}
	w.cloud.Intercept(p.cloudFault)
	if w.juju != nil {
		w.juju.Intercept(p.controllerFault)
	}
	var stdout, stderr lockedBuffer
	began := time.Now()
	code := cmd.Run(ctx, args, cmd.Host{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Transport: p, Dial: p.dial})
	synctest.Wait()
	r := &result{args: args, trouble: t, code: code, crashed: p.crashed, stdout: stdout.text.String(), stderr: stderr.text.String(), took: time.Since(began)}
	if p.crashed {
		p.rewindJournals()
	}
	w.runs = append(w.runs, r)
	return r
}

// RoundTrip lets takers act before reaper hears that an instance has gone.
func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	defer func() {
		p.w.mu.Lock()
		defer p.w.mu.Unlock()
		p.w.letTakersAct()
	}()
	return p.w.cloud.Transport().RoundTrip(request)
}

func (p *process) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	p.w.mu.Lock()
	down := p.crashed || p.controllerOutage.covers(p.requests)
	if down && !p.crashed {
		p.w.cover("controller fault", "down")
	}
	p.w.mu.Unlock()
	if down || p.w.juju == nil {
		return nil, errors.New("connection refused")
	}
	return p.w.juju.Dial(ctx, network, addr)
}

// admit counts a request, and reports whether the process lived to send it.
func (p *process) admit() bool {
	if p.crashed {
		return false
	}
	p.requests++
	p.w.letEventsHappen(p.requests)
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
