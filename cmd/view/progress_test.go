package view

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
)

type console struct{ check.Buffer }

// visible is what a terminal would show.
func (c *console) visible() string {
	synctest.Wait()
	pieces := strings.Split(c.String(), eraseLineAbove)
	shown := pieces[0]
	for _, piece := range pieces[1:] {
		shown = shown[:strings.LastIndex(strings.TrimSuffix(shown, "\n"), "\n")+1] + piece
	}
	return shown
}

func (c *console) expect(t *testing.T, want string) {
	t.Helper()
	if diff := cmp.Diff(want, c.visible()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func playRun(p *Progress) {
	items := shop(plan.Kill).Resources[:3]
	settle := func(item plan.Item, outcome plan.Outcome) {
		item.Outcome = outcome
		p.Event(reaper.Event{Settled: &item})
	}
	p.Event(reaper.Event{Planned: items})
	p.Event(reaper.Event{Planned: items})
	settle(items[0], plan.Accepted)
	settle(items[1], plan.Accepted)
	time.Sleep(5 * time.Second)
	settle(items[0], plan.Gone)
	p.Event(reaper.Event{Note: "told Juju to drop shop"})
	p.Event(reaper.Event{Waiting: "1 instance"})
	time.Sleep(56 * time.Second)
}

func TestProgressDoesNothingBeforeItsFirstEvent(t *testing.T) {
	// Without Close, a goroutine would outlive the bubble and fail the test.
	synctest.Test(t, func(t *testing.T) {
		var c console
		NewProgress(&c, true, Options{})
		NewProgress(&c, false, Options{})
		closed := NewProgress(&c, true, Options{})
		closed.Close()
		closed.Event(reaper.Event{Note: "late"})
		time.Sleep(time.Hour)
		c.expect(t, "")
	})
}

func TestPlainProgressHasAHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c console
		p := NewProgress(&c, false, Options{})
		playRun(p)
		p.Close()
		p.Close()
		time.Sleep(time.Hour)
		c.expect(t, `[0s] to go: 2 instances and 1 volume
[5s] told Juju to drop shop
[30s] instances 1/2, volumes 0/1, 1 accepted; waiting for 1 instance
[1m] instances 1/2, volumes 0/1, 1 accepted; waiting for 1 instance
`)
		assertInert(t, "plain progress", c.String())
	})
}

func TestVerboseProgressNamesEachResource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c console
		p := NewProgress(&c, false, Options{Verbose: true})
		playRun(p)
		p.Close()
		item := shop(plan.Kill).Resources[0]
		if want := "[5s] instance " + item.ID + " " + item.Name + ": gone\n"; !strings.Contains(c.visible(), want) {
			t.Errorf("no %q in\n%s", want, c.visible())
		}
	})
}

func TestLiveProgressRedrawsAndCleansUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c console
		const before = "prompt\n[5s] told Juju to drop shop\n"
		_, _ = c.Write([]byte("prompt\n"))
		p := NewProgress(&c, true, Options{Width: 80})
		playRun(p)
		c.expect(t, before+"[1m1s]  instances 1/2  volumes 0/1  1 accepted\nwaiting for 1 instance\n")
		p.Close()
		p.Close()
		c.expect(t, before)
	})
}

func TestLiveLinesAreInertAndNeverWrap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c console
		p := NewProgress(&c, true, Options{Width: 24})
		defer p.Close()
		p.Event(reaper.Event{Planned: shop(plan.Kill).Resources})
		p.Event(reaper.Event{Waiting: hostile + strings.Repeat("模", 40)})
		time.Sleep(time.Second)
		for line := range strings.Lines(c.visible()) {
			if width(strings.TrimSuffix(line, "\n")) >= 24 {
				t.Errorf("%q would wrap", line)
			}
		}
		p.Event(reaper.Event{Note: hostile})
		assertInert(t, "live progress", c.visible())
	})
}
