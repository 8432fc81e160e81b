package view

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

// fate is what a screen says of a resource.
type fate int

const (
	kept     fate = iota
	going         // a plan deletes it, or a run saw it gone
	accepted      // its delete was sent and not confirmed
	left          // it should go and does not
	fates
)

// tally sorts resources by fate.
type tally [fates][]*plan.Item

type modelKey struct{ target, uuid string }

// model is a plan.Model with what the rest of the document says of it.
type model struct {
	*plan.Model
	label    string
	items    tally
	findings []*plan.Finding
}

// screen is a document, indexed for the pages that are built from it.
type screen struct {
	doc  *plan.Document
	opts Options
	// models are the document's. Those that only a resource or a finding
	// names, "no model" among them, are strays.
	models, strays []*model
	byKey          map[modelKey]*model
	items          tally
	manyTargets    bool
	vetoed         bool
	// fullest is set for a status of all models, if anything is in use.
	fullest *fullest
}

func newScreen(doc *plan.Document, opts Options) *screen {
	if opts.Now.IsZero() {
		opts.Now = doc.Created
	}
	s := &screen{doc: doc, opts: opts, vetoed: vetoed(doc), byKey: map[modelKey]*model{}}
	s.manyTargets = slices.ContainsFunc(doc.Scopes, func(scope plan.Scope) bool { return scope.Target != doc.Scopes[0].Target })
	namesakes := map[[2]string]int{}
	for _, m := range doc.Models {
		namesakes[[2]string{m.Target, m.Name}]++
	}
	for i := range doc.Models {
		m := &model{Model: &doc.Models[i]}
		m.label = cmp.Or(m.Name, m.UUID)
		if m.Name != "" && namesakes[[2]string{m.Target, m.Name}] > 1 {
			m.label = nameAndID(m.Name, m.UUID)
		}
		s.models = append(s.models, m)
		s.byKey[modelKey{m.Target, m.UUID}] = m
	}
	for i := range doc.Resources {
		item := &doc.Resources[i]
		m, f := s.model(item.Target, item.ModelUUID), s.fate(item)
		m.items[f] = append(m.items[f], item)
		s.items[f] = append(s.items[f], item)
	}
	for i := range doc.Findings {
		m := s.model(doc.Findings[i].Target, doc.Findings[i].ModelUUID)
		m.findings = append(m.findings, &doc.Findings[i])
	}
	if doc.Purpose == plan.Status && !doc.Selected {
		s.fullest = findFullest(doc)
	}
	return s
}

func (s *screen) model(target, uuid string) *model {
	key := modelKey{target, uuid}
	if s.byKey[key] == nil {
		stray := &model{Model: &plan.Model{UUID: uuid, Target: target}, label: cmp.Or(uuid, "no model")}
		// A model that spans targets is listed under the first alone.
		if i := slices.IndexFunc(s.models, func(m *model) bool { return m.UUID == uuid }); i >= 0 {
			stray.label, stray.Reason = s.models[i].label, s.models[i].Reason
		}
		s.byKey[key], s.strays = stray, append(s.strays, stray)
	}
	return s.byKey[key]
}

func (s *screen) everyModel() []*model { return slices.Concat(s.models, s.strays) }

func (s *screen) fate(item *plan.Item) fate {
	switch {
	case s.vetoed:
		return kept
	case item.Left:
		return left
	case s.doc.Run == nil && item.Action == plan.Delete, item.Outcome == plan.Gone:
		return going
	case item.Outcome == plan.Accepted:
		return accepted
	}
	return kept
}

// vetoed reports whether a refusal stops a whole plan. A sweep carries on past
// any other, so what it still marks for deletion must be shown.
func vetoed(doc *plan.Document) bool {
	return doc.Run == nil && slices.ContainsFunc(doc.Refusals, func(r plan.Refusal) bool {
		return doc.Purpose == plan.Kill || r.Reason == plan.ReasonDeclined
	})
}

// listsIDs reports whether ordinary resources are listed, or only counted.
func (s *screen) listsIDs() bool { return s.opts.Verbose || len(s.models) <= 1 }

// incomplete reports whether something could not be seen or done.
func (s *screen) incomplete() bool {
	return len(s.doc.Errors) > 0 || slices.ContainsFunc(s.doc.Scopes, func(scope plan.Scope) bool { return len(scope.Unread) > 0 })
}

func (s *screen) page() page {
	var p page
	switch doc := s.doc; {
	case len(doc.Errors) > 0 && len(doc.Models)+len(doc.Skipped)+len(doc.Resources)+len(doc.Findings) == 0:
		// An empty table would read as a clean cloud.
		return p
	case len(doc.Scopes)+len(doc.Models)+len(doc.Resources)+len(doc.Refusals) == 0:
		p = page{answer: "No cloud was searched.", tone: caution}
	case doc.Purpose == plan.Status:
		p = s.statusPage()
	case doc.Purpose.SetsHolds():
		p = s.holdPage()
	case doc.Run == nil:
		p = s.planPage()
	default:
		p = s.reportPage()
	}
	p.header = s.header()
	deletesOrWaits := s.doc.Purpose.Ends() || s.doc.Purpose == plan.Sweep
	if s.opts.Quiet && deletesOrWaits {
		p.sections = s.quietSections()
	}
	return p
}
