package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// mode is all that the stages know of why a plan is made.
type mode struct {
	// requested means that the chosen models go on the operator's word: at any age, and all or none.
	requested bool
	// keptIsLeft means that nothing of a chosen model stays on purpose.
	keptIsLeft bool
	// byPolicy means that each model is judged as a sweep judges it, and its drift matters.
	byPolicy bool
	// unattended means that such a judgement is to be carried out.
	unattended bool
	// reportOnly refuses nothing. watchOnly keeps everything.
	reportOnly, watchOnly bool
	// locksRead is false while reaper is finding out which are worth reading. Until then they count as open.
	locksRead bool
	// mayGrow allows changes that the earlier plan lacks.
	mayGrow bool
	// underway means that the verdicts on the earlier plan's models stand.
	underway bool
}

// request is an Input, less its views, in the form that the stages read.
type request struct {
	mode
	now       time.Time
	record    Record
	selection Selection
	memory    Memory

	policy     Policy
	protection rules.Protection
	included   []string

	earlier       *Document
	earlierModels map[string]Model
	earlierItems  map[Key]*Item
	// shownKept holds why the earlier plans of this run kept what they kept.
	shownKept map[Key]Reason
}

func newRequest(in Input, mode mode) *request {
	r := &request{mode: mode, now: in.Now, record: in.Record, selection: in.Selection, memory: in.Memory,
		policy: in.Policy, protection: rules.Protect(in.Policy.Protect), included: in.Policy.Include.Words(),
		earlier: in.Earlier, earlierModels: map[string]Model{}, earlierItems: map[Key]*Item{}, shownKept: map[Key]Reason{}}
	earlier := cmp.Or(in.Earlier, &Document{})
	for _, m := range earlier.Models {
		r.earlierModels[m.UUID] = m
	}
	for i := range earlier.Resources {
		item := &earlier.Resources[i]
		if r.earlierItems[item.Key()] = item; item.Action == Keep {
			r.shownKept[item.Key()] = item.Reason
		}
	}
	for i := range in.Kept {
		r.shownKept[in.Kept[i].Key()] = in.Kept[i].Reason
	}
	return r
}

func (r *request) age(t time.Time) time.Duration { return r.now.Sub(t) }

func (r *request) protects(n *node) bool { return r.protection.Of(n.Resource, r.now) != "" }

// controllerWith returns the consulted controller that has this UUID, or nil.
func (r *request) controllerWith(uuid string) *Controller {
	if i := slices.IndexFunc(r.record.Controllers, func(c Controller) bool { return uuid != "" && c.UUID == uuid }); i >= 0 {
		return &r.record.Controllers[i]
	}
	return nil
}

func (r *request) isProxy(uuid string) bool {
	c := r.controllerWith(uuid)
	return c != nil && c.Proxy
}

// consulted returns the controllers that the command is for.
func (r *request) consulted() []Controller {
	return filter(r.record.Controllers, func(c Controller) bool { return !c.Aside })
}

// followsModels reports whether the earlier plan's models take the place of the
// selection, so that a name cannot come to mean another model.
func (r *request) followsModels() bool { return r.earlier != nil && !r.unattended }

func (r *request) followedModels() []Model {
	if !r.followsModels() {
		return nil
	}
	return filter(r.earlier.Models, func(m Model) bool { return r.mayGrow || m.Action == Delete })
}
