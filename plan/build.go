package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// builder holds one Input while it is judged.
type builder struct {
	in     Input
	doc    *Document
	views  []*view
	models []*model
	byUUID map[string]*model

	memory    map[Key]*Item
	tentative map[*Item]bool
	// shownKept holds why earlier plans of this run kept what they kept.
	shownKept     map[Key]Reason
	earlierModels map[string]*Model
	earlierItems  map[Key]*Item
	manualHosts   map[string]*model
	protection    rules.Protection
	included      []string

	// assumeUnlocked is for finding out which locks are worth reading.
	assumeUnlocked bool
	unmatched      bool
	// halted means that nothing at all may be changed.
	halted bool
}

// Build makes the plan. The order of the input does not matter, and the input
// is not changed.
func Build(in Input) *Document {
	b := newBuilder(in)
	b.assumeUnlocked = in.Purpose == Status
	b.judge()
	b.warnOfIdlePatterns()
	b.write()
	return b.doc
}

func newBuilder(in Input) *builder {
	b := &builder{
		in: in, doc: NewDocument(in.Purpose, in.Now), byUUID: map[string]*model{},
		memory: map[Key]*Item{}, tentative: map[*Item]bool{}, shownKept: map[Key]Reason{},
		earlierModels: map[string]*Model{}, earlierItems: map[Key]*Item{},
		protection: rules.Protect(in.Policy.Protect), included: in.Policy.Include.Words(),
	}
	for _, v := range in.Views {
		b.views = append(b.views, newView(v))
	}
	slices.SortFunc(b.views, func(x, y *view) int { return compareKeys(x.place.Key(cloud.Ref{}), y.place.Key(cloud.Ref{})) })
	if in.Earlier != nil {
		for i := range in.Earlier.Models {
			b.earlierModels[in.Earlier.Models[i].UUID] = &in.Earlier.Models[i]
		}
		for i := range in.Earlier.Resources {
			b.earlierItems[in.Earlier.Resources[i].Key()] = &in.Earlier.Resources[i]
			if item := &in.Earlier.Resources[i]; item.Action == Keep {
				b.shownKept[item.Key()] = item.Reason
			}
		}
	}
	for i := range in.Kept {
		b.shownKept[in.Kept[i].Key()] = in.Kept[i].Reason
	}
	return b
}

// judge runs the stages, each of which reads only what the earlier ones settled.
func (b *builder) judge() {
	b.attribute()
	b.resolve()
	for _, m := range b.models {
		m.state = b.stateOf(m)
		if m.selected && !b.in.Underway {
			b.findDrift(m)
		}
	}
	switch b.in.Purpose {
	case Wait:
		b.judgeWait()
		return
	case Kill:
		b.judgeKill()
		b.halted = b.halted || len(b.doc.Refusals) > 0
		b.decide()
	default:
		b.judgeSweep()
		b.decide()
		b.capInstances()
	}
	b.findBystanders()
	if b.halted {
		b.refuseEverything()
	}
	// Locks are read only for what would otherwise go, so they are judged last.
	if !b.assumeUnlocked {
		b.eachNode(keepIfLockUnread)
		b.spread()
		b.eachNode(b.keepIfShownKept)
		b.spread()
	}
	b.eachNode(b.releaseIfAsked)
	b.order()
	b.planJuju()
	b.findUnattributed()
}

// judgeWait deletes nothing: it only says what there is to wait for.
func (b *builder) judgeWait() {
	for _, m := range b.selected() {
		m.keep(ReasonRequested, "")
		if c := b.unvouched(m); c != nil && c.Answered {
			b.warnUnvouched(m, c)
		}
		for _, n := range m.nodes {
			if n.keep(ReasonRequested, ""); !n.proven() {
				n.keep(ReasonNotIncluded, "it is not proven the model's, and is not waited for")
			}
		}
	}
	for _, c := range b.in.Record.Controllers {
		if !c.Answered {
			b.fail("controller %s: %s", c.Name, c.Detail)
		}
	}
}

func (b *builder) refuseEverything() {
	for _, m := range b.selected() {
		if m.action != Keep {
			m.keep(ReasonRefused, "")
		}
		for _, n := range m.nodes {
			if n.action == Delete {
				n.keep(ReasonRefused, "")
			}
		}
	}
}

// model returns the model with this UUID, adding it if it is new.
func (b *builder) model(uuid string) *model {
	m := b.byUUID[uuid]
	if m == nil {
		m = &model{uuid: uuid, controllers: map[string]bool{}, action: Keep}
		b.byUUID[uuid] = m
		b.models = append(b.models, m)
	}
	return m
}

func (b *builder) selected() []*model {
	return slices.DeleteFunc(slices.Clone(b.models), func(m *model) bool { return !m.selected })
}

func (b *builder) controller(uuid string) *Controller {
	for i, c := range b.in.Record.Controllers {
		if uuid != "" && c.UUID == uuid {
			return &b.in.Record.Controllers[i]
		}
	}
	return nil
}

func (b *builder) eachNode(visit func(*node)) {
	for _, v := range b.views {
		for _, n := range v.nodes {
			visit(n)
		}
	}
}

// find looks for a resource in every view.
func (b *builder) find(kind cloud.Kind, id string) *node {
	for _, v := range b.views {
		if n := v.byRef[cloud.Ref{Kind: kind, ID: id}]; n != nil {
			return n
		}
	}
	return nil
}

// targetOf returns the target in which m was found, else the first.
func (b *builder) targetOf(m *model) string {
	switch {
	case m != nil && len(m.nodes) > 0:
		return m.nodes[0].view.Target
	case len(b.views) > 0:
		return b.views[0].Target
	}
	return ""
}

func (b *builder) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.doc.Warnings, warning) {
		b.doc.Warnings = append(b.doc.Warnings, warning)
	}
}

// doubt is a warning that even a quiet run shows.
func (b *builder) doubt(format string, args ...any) {
	known := len(b.doc.Warnings)
	b.warn(format, args...)
	b.doc.Doubts = append(b.doc.Doubts, b.doc.Warnings[known:]...)
}

func (b *builder) fail(format string, args ...any) {
	b.doc.Errors = append(b.doc.Errors, Problem{Target: b.targetOf(nil), Detail: fmt.Sprintf(format, args...)})
}

// refuse records a safeguard's no, for one model or, if m is nil, for the target.
func (b *builder) refuse(m *model, reason Reason, format string, args ...any) {
	b.doc.Refusals = append(b.doc.Refusals, Refusal{
		Reason: reason, ModelUUID: cmp.Or(m, &model{}).uuid, Target: b.targetOf(m), Detail: fmt.Sprintf(format, args...),
	})
}
