package reaper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// readRecord asks each controller for its models, and then for what the plan turns
// on. Each answer can raise new questions.
func (s *targetSet) readRecord(ctx context.Context) {
	s.in.Record, s.answering, s.problems, s.asked = plan.Record{}, map[string]Controller{}, nil, time.Now()
	listings := s.addListings(execute.List(ctx, s.controllers), false)
	for _, target := range s.targets {
		s.in.Record.Models = append(s.in.Record.Models, target.Files...)
		s.in.Record.Controllers = append(s.in.Record.Controllers, target.Unasked...)
	}
	aside := s.aside
	if len(listings)+len(aside) == 0 {
		return
	}
	described, configured := map[string]bool{}, map[string]bool{}
	for {
		questions := plan.Inquire(s.in)
		if questions.Aside && len(aside) > 0 {
			listings = append(listings, s.addListings(execute.List(ctx, aside), true)...)
			aside = nil
			continue
		}
		describe, configure := takeNew(described, questions.Describe), takeNew(configured, questions.Configure)
		if len(describe)+len(configure) == 0 {
			for _, l := range listings {
				s.askAfter(ctx, l, questions.Unlisted[l.UUID])
			}
			return
		}
		s.in.Record.Models = async.Map(s.in.Record.Models, func(model plan.RecordedModel) plan.RecordedModel {
			controller := s.answering[model.ControllerUUID]
			if controller == nil || model.Source != "" {
				return model
			}
			if describe[model.UUID] {
				model = controller.Describe(ctx, model)
			}
			if configure[model.UUID] {
				model = controller.ReadConfig(ctx, model)
			}
			return model
		})
	}
}

// takeNew returns the UUIDs that have not been asked about, and notes them as asked.
func takeNew(asked map[string]bool, uuids []string) map[string]bool {
	fresh := map[string]bool{}
	for _, uuid := range uuids {
		if !asked[uuid] {
			asked[uuid], fresh[uuid] = true, true
		}
	}
	return fresh
}

// addListings puts controllers and their models in the record, and returns those that were new to it.
func (s *targetSet) addListings(listings []execute.Listing, aside bool) (added []execute.Listing) {
	for _, l := range listings {
		// Several targets may each hold a connection to the same controller.
		if s.answering[l.UUID] != nil {
			continue
		}
		l.Aside = aside
		s.answering[l.UUID] = l.Source
		s.in.Record.Controllers = append(s.in.Record.Controllers, l.Controller)
		s.in.Record.Models = append(s.in.Record.Models, l.Models...)
		added = append(added, l)
	}
	return added
}

// askAfter finds out whether models that a controller does not list have moved.
func (s *targetSet) askAfter(ctx context.Context, l execute.Listing, uuids []string) {
	type fate struct {
		moved bool
		err   error
	}
	fates := async.Map(uuids, func(uuid string) fate {
		moved, err := l.Source.Moved(ctx, uuid)
		return fate{moved, err}
	})
	for i, fate := range fates {
		switch {
		case fate.err == nil && fate.moved:
			s.in.Record.Moved = append(s.in.Record.Moved, uuids[i])
		case fate.err == nil:
			s.in.Record.Departed = append(s.in.Record.Departed, uuids[i])
		case l.Complete && !l.Aside:
			s.problems = append(s.problems, plan.Problem{Target: s.targets[0].Name, Detail: l.Untraced(uuids[i], fate.err).Error()})
		case errors.Is(fate.err, plan.ErrStillThere):
			s.in.Record.Hidden = append(s.in.Record.Hidden, uuids[i])
		}
	}
}

// ReadRecord asks a model's controller about it again.
func (s *targetSet) ReadRecord(ctx context.Context, model plan.Model) execute.Listing {
	var l execute.Listing
	if c := s.answering[model.ControllerUUID]; c != nil {
		l = execute.List(ctx, []Controller{c})[0]
	}
	if i := slices.IndexFunc(l.Models, func(m plan.RecordedModel) bool { return m.UUID == model.UUID }); i >= 0 {
		l.Models[i] = l.Source.ReadConfig(ctx, l.Source.Describe(ctx, l.Models[i]))
	} else if planned, listed := s.latest().ListedModel(model.UUID); listed {
		if moved, err := l.HasMoved(ctx, model.UUID); err != nil {
			l.Answered, l.Detail = false, err.Error()
		} else if moved {
			planned.Migrating = true
			l.Models = append(l.Models, planned)
		}
	}
	return l
}
