package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// oddMoment puts a new plan at an instant at which nothing else is awake.
const oddMoment = 137 * time.Nanosecond

// hindsight holds a run to one property: nothing is deleted that a new plan, made 30 seconds
// earlier, would have kept. The world's lock guards it.
type hindsight struct {
	// line plans the command anew. With none, the property is not checked.
	line        []string
	controllers []*jujusim.Controller
	// expires means that the command has a TTL.
	expires bool
	// underway means that a plan has been made, and may yet be carried out.
	underway bool
	// planning counts the new plans that are being made, whose calls to Juju meet no fault. One that takes time may overlap the next.
	planning int
	planners sync.WaitGroup
	plans    []*newPlan
	sent     []sending
	// told holds the models that Juju has been asked to destroy.
	told map[string]bool
}

// newPlan is what the planner made of the true state after a deed.
type newPlan struct {
	deed       string
	done, made time.Time
	plan.Document
}

// sending is a delete, or with no ref the destroy of a model, whether or not it was carried out.
type sending struct {
	at             time.Time
	action, region string
	ref            cloud.Ref
	model          string
	// hasMember means that it is the delete of a group in use, which no cloud carries out.
	hasMember bool
	// begun holds the models whose dates and tags reaper's deletes may have erased by then.
	begun map[string]bool
	// holdStands means that something in the cloud had a hold, of any model.
	holdStands bool
}

func (w *world) startHindsight() {
	h := &w.hindsight
	h.expires = w.command.ttl
	h.told = map[string]bool{}
	h.controllers = slices.DeleteFunc([]*jujusim.Controller{w.juju, w.second}, func(c *jujusim.Controller) bool { return c == nil })
	// A reckless planner is no measure, and sloppy protection may stop any plan.
	if w.mode != gateAlone && !w.command.sloppy {
		h.line = slices.Concat([]string{"plan"}, w.command.selection, w.command.flags, asJSON)
	}
}

// replan has a new plan made as soon as a listing could show a deed.
func (w *world) replan(deed string) { w.replanAfter(deed, w.cloudOptions.ListLag) }

func (w *world) replanAfter(deed string, delay time.Duration) {
	h := &w.hindsight
	p := &newPlan{deed: deed, done: time.Now(), made: time.Now().Add(delay + oddMoment)}
	if h.line == nil || !h.underway || slices.ContainsFunc(h.plans, func(other *newPlan) bool { return other.made.Equal(p.made) }) {
		return
	}
	h.plans = append(h.plans, p)
	h.planners.Go(func() {
		time.Sleep(time.Until(p.made))
		w.addPlanning(1)
		defer w.addPlanning(-1)
		var stdout, stderr check.Buffer
		cmd.Run(w.t.Context(), h.line, cmd.Host{Stdout: &stdout, Stderr: &stderr, Transport: w.cloud.Onlooker(), Dial: h.dial})
		err := json.Unmarshal([]byte(stdout.String()), &p.Document)
		w.mu.Lock()
		defer w.mu.Unlock()
		if err != nil {
			w.failf(undone, "there is no new plan after %q: %v\n%s", deed, err, stderr.String())
		}
		if time.Since(p.made) > 0 {
			w.cover("hindsight", "plans that took time")
		}
		p.made = time.Now()
	})
}

func (w *world) addPlanning(plans int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hindsight.planning += plans
}

func (h *hindsight) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	for _, c := range h.controllers {
		if c.Address() == addr {
			return c.Dial(ctx, network, addr)
		}
	}
	return nil, errRefused
}

// destroys reports whether a request deletes something, or takes it apart for its delete.
func destroys(call sim.Call) bool { return call.Changing && !writesTags(call) }

func (w *world) noteDeletes(call sim.Call) {
	h := &w.hindsight
	if len(h.plans) == 0 || !destroys(call) {
		return
	}
	for _, id := range call.IDs {
		ref := cloud.Ref{Kind: call.Kind, ID: id}
		// Nothing is lost by deleting once more what is already going.
		if r, exists := w.cloud.Region(call.Region).Get(ref); !exists || r.State.Leaving() {
			continue
		}
		s := sending{at: time.Now(), action: call.Action, region: call.Region, ref: ref, begun: w.begunModels(), holdStands: w.holdStands()}
		if th := w.byRef[ref]; th != nil && th.near != nil {
			s.model = th.near.uuid
			s.hasMember = call.Kind == cloud.SecurityGroup && cloudGuards(th, call)
		}
		h.sent = append(h.sent, s)
	}
}

func (w *world) noteTold(call jujusim.Call) {
	h := &w.hindsight
	if h.line == nil || call.Method != "DestroyModels" {
		return
	}
	for _, m := range w.models {
		if h.told[m.uuid] || !strings.Contains(string(call.Params), m.uuid) {
			continue
		}
		h.sent = append(h.sent, sending{at: time.Now(), action: call.Method, model: m.uuid, begun: w.begunModels(), holdStands: w.holdStands()})
		h.told[m.uuid] = true
	}
}

func (w *world) holdStands() bool {
	return slices.ContainsFunc(w.things, func(th *thing) bool {
		r, exists := th.region.Get(th.Ref)
		return exists && strings.Contains(fmt.Sprint(r.Tags, r.Labels), plan.TagHold)
	})
}

// begunModels returns those that Juju was told to destroy, or that have lost an instance, or anything if they had none.
func (w *world) begunModels() map[string]bool {
	begun := map[string]bool{}
	for uuid := range w.hindsight.told {
		begun[uuid] = true
	}
	for _, change := range w.cloud.Changes() {
		th := w.byRef[change.Ref]
		if change.Effect != sim.Deleted || th == nil || th.near == nil {
			continue
		}
		isInstance := func(other *thing) bool {
			return other.owner == th.near && other.Kind == cloud.Instance && other.exists() && !other.late
		}
		if th.Kind == cloud.Instance || !slices.ContainsFunc(w.things, isInstance) {
			begun[th.near.uuid] = true
		}
	}
	return begun
}

// checkHindsight judges the runs that have just ended. The caller does not hold the lock.
func (w *world) checkHindsight() {
	h := &w.hindsight
	w.mu.Lock()
	h.underway = false
	w.mu.Unlock()
	h.planners.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.SortStableFunc(h.plans, func(a, b *newPlan) int { return a.made.Compare(b.made) })
	checked := false
	for _, s := range h.sent {
		if !w.failed && slices.ContainsFunc(h.plans, func(p *newPlan) bool { return s.at.Sub(p.made) > window }) {
			checked = true
			w.checkSending(s)
		}
	}
	if checked {
		w.cover("hindsight", "runs with a late delete")
	}
	w.countKept()
	if w.failed && *transcript {
		w.t.Log(h.plans)
	}
	h.plans, h.sent = nil, nil
}

// checkSending fails if a plan older than the window keeps what was sent, as does each plan after it.
func (w *world) checkSending(s sending) {
	w.cover("hindsight", "late deletes")
	for _, p := range slices.Backward(w.hindsight.plans) {
		if p.done.After(s.at) {
			continue
		}
		why := p.keeps(s)
		if why == nil {
			return
		}
		// To save its listings, a kill leaves a group's new member to the cloud.
		if why.reason == plan.ReasonInUse && s.hasMember && p.Purpose == plan.Kill {
			w.cover("hindsight", "late deletes of a group, left to the cloud to refuse")
			return
		}
		if w.erased(s, why) {
			w.cover("hindsight", "late deletes excused by an earlier one")
			return
		}
		if s.at.Sub(p.made) > window {
			subject := "the model " + s.model
			if th := w.byRef[s.ref]; th != nil {
				subject = th.String()
			}
			w.failf(outdated, "%s was sent for %s at %s, and the plan after %q at %s keeps it (%s: %s)", s.action, subject,
				s.at.Format("04:05.000"), p.deed, p.made.Format("04:05.000"), why.reason, why.detail)
			return
		}
	}
}

// countKept counts the new plans that kept something whose delete was tried, and which is still there.
func (w *world) countKept() {
	for _, p := range w.hindsight.plans {
		w.cover("hindsight", "new plans")
		saved := func(s sending) bool {
			th := w.byRef[s.ref]
			return th != nil && th.intact() && p.keeps(s) != nil
		}
		if slices.ContainsFunc(w.hindsight.sent, saved) {
			w.cover("hindsight", "plans that called off a delete")
			w.cover("called off by", p.deed)
		}
	}
}

// wantHindsight fails if the busy runs gave the property nothing to check.
func (c coverage) wantHindsight(t *testing.T) {
	if c["hindsight: runs with a late delete"] == 0 {
		t.Error("no seed had a late delete")
	}
}

func (p *newPlan) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "--- new plan after %q at %s: %v %v\n", p.deed, p.made.Format("04:05.000"), p.Refusals, p.Errors)
	for _, m := range slices.Concat(p.Models, p.Skipped) {
		fmt.Fprintf(&text, "%s %s: %s %s %s %v\n", m.UUID, m.Name, m.Action, m.Reason, m.Detail, m.Steps)
	}
	for _, item := range p.Resources {
		fmt.Fprintf(&text, "%s: %s %s %s\n", item.Ref(), item.Action, item.Reason, item.Detail)
	}
	return text.String()
}
