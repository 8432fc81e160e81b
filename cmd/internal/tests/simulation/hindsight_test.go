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
		s := sending{at: time.Now(), action: call.Action, region: call.Region, ref: ref, begun: w.begunModels()}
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
		h.sent = append(h.sent, sending{at: time.Now(), action: call.Method, model: m.uuid, begun: w.begunModels()})
		h.told[m.uuid] = true
	}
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

// keeping is why a plan keeps something. The reason is empty if the plan does not show it at all.
type keeping struct {
	reason plan.Reason
	detail string
	// model is the one that the reason is about.
	model string
	// disowned means that the plan does not have the resource as the model's.
	disowned bool
}

// keeps returns nil if the plan has the change.
func (p *newPlan) keeps(s sending) *keeping {
	why := keeping{model: s.model, disowned: s.ref.ID != ""}
	m := p.model(s.model)
	if m != nil {
		if s.ref.ID == "" && m.Action == plan.Delete && (len(m.Steps) > 0 || p.endsController(m.ControllerUUID)) {
			return nil
		}
		why.reason, why.detail = m.Reason, m.Detail
		if m.Action == plan.Prune {
			why.reason = plan.ReasonAlive // its own reason tells only of what it loses
		}
	}
	for _, item := range p.Resources {
		if item.Ref() != s.ref || item.Region != s.region {
			continue
		}
		if item.Action == plan.Delete {
			return nil
		}
		why.disowned = item.Reason == plan.ReasonNotOwned
		why.reason, why.detail = item.Reason, p.withCauses(item.Detail)+" / "+why.detail
	}
	// An unrecorded volume needs its --include word only because its model lives on.
	livesOn := m != nil && (m.Reason == plan.ReasonAlive || m.Action == plan.Prune)
	if why.reason == plan.ReasonNotIncluded && livesOn {
		why.reason = plan.ReasonAlive
	}
	if why.reason == plan.ReasonRefused && p.refusesOnlyOthers(s.model) {
		return nil
	}
	if why.reason == plan.ReasonRefused || why.reason == plan.ReasonController {
		if hosted := p.keeperOf(m); hosted != nil {
			why = keeping{reason: hosted.Reason, detail: "its model " + hosted.Name + " stays: " + hosted.Detail, model: hosted.UUID}
		}
	}
	// A kill with --older-than refuses a named model for the age that a sweep would keep it for.
	forItsAge := func(r plan.Refusal) bool { return r.Reason == plan.ReasonYoung && r.ModelUUID == why.model }
	forAnotherCause := func(r plan.Refusal) bool { return r.Reason != plan.ReasonYoung && r.Reason != plan.ReasonController }
	if why.reason == plan.ReasonRefused && slices.ContainsFunc(p.Refusals, forItsAge) && !slices.ContainsFunc(p.Refusals, forAnotherCause) {
		why.reason = plan.ReasonYoung
	}
	return &why
}

// keeperOf returns the hosted model for whose sake a controller's own model stays, or nil.
func (p *newPlan) keeperOf(own *plan.Model) *plan.Model {
	if own == nil || !own.IsController {
		return nil
	}
	detail := own.Detail
	for _, r := range p.Refusals {
		if r.ModelUUID == own.UUID && r.Reason == plan.ReasonController {
			detail = r.Detail
		}
	}
	for _, m := range slices.Concat(p.Models, p.Skipped) {
		if !m.IsController && m.UUID != "" && strings.Contains(detail, m.UUID) {
			return &m
		}
	}
	return nil
}

// withCauses adds why each thing stays that a sentence names. A trunk is kept for its port, and that for its instance.
func (p *newPlan) withCauses(detail string) string {
	for more := true; more; {
		more = false
		for _, item := range p.Resources {
			named := item.Reason == plan.ReasonInUse && strings.Contains(detail, item.Ref().String())
			if named && !strings.Contains(detail, item.Detail) {
				detail, more = detail+"; "+item.Detail, true
			}
		}
	}
	return detail
}

// refusesOnlyOthers reports whether a kill is refused for its other models alone. One that is under way goes on with this one.
func (p *newPlan) refusesOnlyOthers(uuid string) bool {
	coversIt := func(r plan.Refusal) bool { return r.ModelUUID == "" || r.ModelUUID == uuid }
	return p.Purpose == plan.Kill && len(p.Refusals) > 0 && !slices.ContainsFunc(p.Refusals, coversIt)
}

// endsController reports whether the plan deletes a controller, whose records then go without a step.
func (p *newPlan) endsController(uuid string) bool {
	return slices.ContainsFunc(p.Models, func(m plan.Model) bool { return m.IsController && m.ControllerUUID == uuid && m.Action == plan.Delete })
}

func (p *newPlan) model(uuid string) *plan.Model {
	for _, m := range slices.Concat(p.Models, p.Skipped) {
		if m.UUID == uuid {
			return &m
		}
	}
	return nil
}

// erased reports whether the plan keeps something only for what the run's own deletes erase.
func (w *world) erased(s sending, why *keeping) bool {
	// A deed may come too late for an instance, whose delete then frees all that was kept for its sake.
	isItsCause := func(c sim.Change) bool {
		return c.Effect == sim.Deleted && c.Time.Before(s.at) && c.Ref != s.ref && strings.Contains(why.detail, c.Ref.String())
	}
	if why.reason == plan.ReasonInUse || why.reason == plan.ReasonProtected && w.hindsight.expires {
		return slices.ContainsFunc(w.cloud.Changes(), isItsCause)
	}
	// Such a deed came within the window before the instance's delete, after which no read shows it.
	leftNoTrace := func(c *claim) bool { return c.thing.Ref == s.ref && c.traceless && c.void }
	if slices.ContainsFunc(w.claims, leftNoTrace) {
		return true
	}
	if why.disowned && w.hungOnLateRescue(s) {
		return true
	}
	byDateOrTag := []plan.Reason{"", plan.ReasonYoung, plan.ReasonGrace}
	if w.hindsight.expires {
		// These are what a plan says of a model that is not past its TTL.
		byDateOrTag = append(byDateOrTag, plan.ReasonAlive, plan.ReasonForeign, plan.ReasonUnproven)
	}
	return s.begun[why.model] && slices.Contains(byDateOrTag, why.reason)
}

// hungOnLateRescue reports whether the subject was the model's by way of an instance that somebody took out of the
// model too late for its delete. A plan made in between disowns both, and no later read shows that.
func (w *world) hungOnLateRescue(s sending) bool {
	th := w.byRef[s.ref]
	if th == nil || th.claim != nil {
		return false
	}
	parents := slices.Clone(th.sparedWith)
	for _, parent := range th.sparedWith {
		parents = append(parents, parent.sparedWith...) // an address is on a port, and a snapshot of a disk
	}
	return slices.ContainsFunc(w.cloud.Changes(), func(c sim.Change) bool {
		instance := w.byRef[c.Ref]
		deletedBefore := c.Ref.Kind == cloud.Instance && c.Effect == sim.Deleted && c.Time.Before(s.at)
		return deletedBefore && instance != th && slices.Contains(parents, instance) && instance.claim != nil
	})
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
