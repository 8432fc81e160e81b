package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

const (
	redrawEvery    = 200 * time.Millisecond
	heartbeatEvery = 30 * time.Second
	assumedWidth   = 80
	// eraseLineAbove moves the cursor up and clears from there down. It first
	// returns to the margin, which the echo of a key such as ^C has left.
	eraseLineAbove = "\r\x1b[A\x1b[J"
)

// Progress shows a run as it goes. It is safe for concurrent use.
type Progress struct {
	w     io.Writer
	live  bool
	every time.Duration
	opts  Options

	// turn is the lock on w and on all below. It is held while writing, which
	// virtual time can wait for on a channel but not on a mutex.
	turn    chan struct{}
	started time.Time
	// timer is nil until the first event.
	timer  *time.Timer
	closed bool
	// outcomes follows each deletion of a run, so that none is counted twice.
	outcomes map[plan.Key]plan.Outcome
	waiting  string
	// drawn is the number of live lines on the screen.
	drawn int
}

// NewProgress returns a display that redraws itself if live, and otherwise
// prints plain lines and a heartbeat. It does nothing until its first event.
func NewProgress(w io.Writer, live bool, opts Options) *Progress {
	every := heartbeatEvery
	if live {
		every, opts.Width = redrawEvery, cmp.Or(max(opts.Width, 0), assumedWidth)
	}
	return &Progress{w: w, live: live, every: every, opts: opts, turn: make(chan struct{}, 1), outcomes: map[plan.Key]plan.Outcome{}}
}

func (p *Progress) lock()   { p.turn <- struct{}{} }
func (p *Progress) unlock() { <-p.turn }

// Event takes in a piece of progress. After Close it does nothing.
func (p *Progress) Event(e reaper.Event) {
	p.lock()
	defer p.unlock()
	if p.closed {
		return
	}
	first := p.timer == nil
	if first {
		p.started, p.timer = time.Now(), time.AfterFunc(p.every, p.tick)
	}
	if line := p.record(e); line != "" || first && p.live {
		p.show(line)
	}
}

// record updates the state, and returns a line to keep if the event merits one.
func (p *Progress) record(e reaper.Event) string {
	switch {
	case len(e.Planned) > 0:
		var added []*plan.Item
		for i := range e.Planned {
			item := &e.Planned[i]
			if _, known := p.outcomes[item.Key()]; !known {
				p.outcomes[item.Key()] = ""
				added = append(added, item)
			}
		}
		return onlyIf(!p.live, labelled("to go:", byKind(added)))
	case e.Settled != nil:
		item := e.Settled
		p.outcomes[item.Key()] = item.Outcome
		what := join(" ", refText(item.Ref()), item.Name)
		return onlyIf(p.opts.Verbose, join(": ", what, phrase(outcomePhrases, item.Outcome)))
	case e.Note != "":
		return e.Note
	}
	changed := e.Waiting != p.waiting
	p.waiting = e.Waiting
	return onlyIf(changed && p.opts.Verbose && !p.live, p.waitingFor())
}

func (p *Progress) waitingFor() string { return labelled("waiting for", p.waiting) }

func (p *Progress) tick() {
	p.lock()
	defer p.unlock()
	if p.closed {
		return
	}
	p.timer.Reset(p.every)
	heartbeat := join("; ", strings.Join(p.facts(), ", "), p.waitingFor())
	p.show(onlyIf(!p.live, cmp.Or(heartbeat, "still working")))
}

// show prints a line that stays, if there is one, above the live lines. It is
// one write, so that nothing flickers.
func (p *Progress) show(line string) {
	t := terminal{opts: p.opts}
	clock := text.FormatDuration(time.Since(p.started).Truncate(time.Second))
	t.WriteString(strings.Repeat(eraseLineAbove, p.drawn))
	if line != "" {
		t.line(0, t.paint(faint, "["+clock+"]")+" "+Clean(line))
	}
	if p.live {
		// A line that wrapped would throw out the count of lines to erase.
		room := p.opts.Width - 1
		lines := fill(append([]string{"[" + clock + "]"}, p.facts()...), gap, room, room)
		for _, text := range lines {
			t.line(0, t.paint(strong, shorten(text, room)))
		}
		p.drawn = len(lines)
		if p.waiting != "" {
			t.line(0, t.paint(faint, shorten(Clean(p.waitingFor()), room)))
			p.drawn++
		}
	}
	fmt.Fprint(p.w, t.String())
}

// Close erases the live lines, and nothing is written after it. It may be called again.
func (p *Progress) Close() {
	p.lock()
	defer p.unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.drawn > 0 {
		fmt.Fprint(p.w, strings.Repeat(eraseLineAbove, p.drawn))
	}
	p.closed, p.drawn = true, 0
}

// facts reads "instances 3/5", counting as done only what is gone.
func (p *Progress) facts() (facts []string) {
	total, gone, byOutcome := map[cloud.Kind]int{}, map[cloud.Kind]int{}, map[plan.Outcome]int{}
	for key, outcome := range p.outcomes {
		total[key.Kind]++
		byOutcome[outcome]++
		if outcome == plan.Gone {
			gone[key.Kind]++
		}
	}
	for _, kind := range cloud.Kinds() {
		if total[kind] > 0 {
			facts = append(facts, plural(kindNoun(kind))+" "+number(gone[kind])+"/"+number(total[kind]))
		}
	}
	for _, outcome := range []plan.Outcome{plan.Accepted, plan.Blocked, plan.Failed, plan.Kept} {
		if n := byOutcome[outcome]; n > 0 {
			facts = append(facts, number(n)+" "+string(outcome))
		}
	}
	return facts
}
