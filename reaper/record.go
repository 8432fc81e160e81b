package reaper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// listing is one controller's list of models.
type listing struct {
	source Controller
	plan.Controller
	models []plan.RecordedModel
}

func list(ctx context.Context, controllers []Controller) []listing {
	return inParallel(controllers, func(c Controller) listing {
		standing, models := c.List(ctx)
		return listing{source: c, Controller: standing, models: models}
	})
}

// hasMoved reports whether a model that has left the list lives on elsewhere.
func (l listing) hasMoved(ctx context.Context, uuid string) (bool, error) {
	if !l.Answered {
		return false, nil
	}
	moved, err := l.source.Moved(ctx, uuid)
	if l.failedToSay(err) {
		return false, l.untraced(uuid, err)
	}
	return moved && err == nil, nil
}

// failedToSay tells a failed call from an account that cannot be expected to know.
func (l listing) failedToSay(err error) bool {
	return err != nil && (l.Complete || !errors.Is(err, errors.ErrUnsupported))
}

func (l listing) untraced(uuid string, err error) error {
	return fmt.Errorf("controller %s did not say whether model %s was migrated: %w", l.Name, uuid, err)
}

// readRecord asks each controller for its models, and then for what the plan turns
// on. Each answer can raise new questions.
func (s *targetSet) readRecord(ctx context.Context) {
	s.in.Record, s.answering, s.problems, s.asked = plan.Record{}, map[string]Controller{}, nil, time.Now()
	listings := s.addListings(list(ctx, s.controllers), false)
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
			listings = append(listings, s.addListings(list(ctx, aside), true)...)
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
		s.in.Record.Models = inParallel(s.in.Record.Models, func(model plan.RecordedModel) plan.RecordedModel {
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
func (s *targetSet) addListings(listings []listing, aside bool) (added []listing) {
	for _, l := range listings {
		// Several targets may each hold a connection to the same controller.
		if s.answering[l.UUID] != nil {
			continue
		}
		l.Aside = aside
		s.answering[l.UUID] = l.source
		s.in.Record.Controllers = append(s.in.Record.Controllers, l.Controller)
		s.in.Record.Models = append(s.in.Record.Models, l.models...)
		added = append(added, l)
	}
	return added
}

// listedModel returns a model as its controller described it.
func (s *targetSet) listedModel(uuid string) (plan.RecordedModel, bool) {
	for _, model := range s.in.Record.Models {
		if model.UUID == uuid && model.Source == "" {
			return model, true
		}
	}
	return plan.RecordedModel{}, false
}

// askAfter finds out whether models that a controller does not list have moved.
func (s *targetSet) askAfter(ctx context.Context, l listing, uuids []string) {
	type fate struct {
		moved bool
		err   error
	}
	fates := inParallel(uuids, func(uuid string) fate {
		moved, err := l.source.Moved(ctx, uuid)
		return fate{moved, err}
	})
	for i, fate := range fates {
		switch {
		case fate.err == nil && fate.moved:
			s.in.Record.Moved = append(s.in.Record.Moved, uuids[i])
		case fate.err == nil:
			s.in.Record.Departed = append(s.in.Record.Departed, uuids[i])
		case l.Complete && !l.Aside:
			s.problems = append(s.problems, plan.Problem{Target: s.targets[0].Name, Detail: l.untraced(uuids[i], fate.err).Error()})
		case errors.Is(fate.err, plan.ErrStillThere):
			s.in.Record.Hidden = append(s.in.Record.Hidden, uuids[i])
		}
	}
}
