package reaper

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// readRecord asks each controller for its models, and then for the details that
// the plan turns on.
func (s *targetSet) readRecord(ctx context.Context) {
	s.in.Record, s.answering, s.problems, s.asked = plan.Record{}, map[string]Controller{}, nil, time.Now()
	record := &s.in.Record
	var listings []listing
	for _, l := range list(ctx, s.controllers) {
		// Several targets may each hold a connection to the same controller.
		if slices.ContainsFunc(listings, func(other listing) bool { return other.UUID == l.UUID }) {
			continue
		}
		listings = append(listings, l)
		record.Controllers = append(record.Controllers, l.Controller)
		record.Models, s.answering[l.UUID] = append(record.Models, l.models...), l.source
	}
	for _, target := range s.targets {
		record.Models = append(record.Models, target.Files...)
	}
	if len(listings) == 0 {
		return
	}

	questions := plan.Inquire(s.in)
	record.Models = inParallel(record.Models, func(model plan.RecordedModel) plan.RecordedModel {
		i := slices.IndexFunc(listings, func(l listing) bool { return l.UUID == model.ControllerUUID })
		if i < 0 || model.Source != "" || !slices.Contains(questions.Describe, model.UUID) {
			return model
		}
		return listings[i].source.Describe(ctx, model)
	})
	for _, l := range listings {
		s.askAfter(ctx, l, questions.Unlisted[l.UUID])
	}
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
		case l.Complete:
			s.problems = append(s.problems, plan.Problem{Target: s.targets[0].Name, Detail: l.untraced(uuids[i], fate.err).Error()})
		case l.failedToSay(fate.err):
			s.in.Record.Untraced = append(s.in.Record.Untraced, uuids[i])
		}
	}
}
