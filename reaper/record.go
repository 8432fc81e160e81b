package reaper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// recordReader asks each controller for its models, and then for what the plan turns
// on. Each answer can raise new questions.
type recordReader struct {
	in plan.Input
	// answering holds each controller by its UUID.
	answering map[string]Controller
	problems  []plan.Problem
}

func (s *targetSet) readRecord(ctx context.Context) {
	s.asked = time.Now()
	reader := s.askControllers(ctx, s.in)
	s.in.Record = reader.in.Record
	s.answering = reader.answering
	s.problems = reader.problems
}

// ReadRecord does the same for the gate.
func (s *targetSet) ReadRecord(ctx context.Context, in plan.Input) plan.Record {
	return s.askControllers(ctx, in).in.Record
}

// askControllers starts again, once, if a model that could not be read has left its list
// meanwhile, or is on its way out. On a busy controller somebody is always destroying one.
func (s *targetSet) askControllers(ctx context.Context, in plan.Input) *recordReader {
	r := s.askOnce(ctx, in)
	unread := slices.DeleteFunc(slices.Clone(r.in.Record.Models), func(m plan.RecordedModel) bool {
		// A dying model's status often fails, which matters only before a run, and only for its offers.
		matters := m.Life == "alive" || (m.Life == "dying" && !m.HasGuards && !in.Underway)
		return m.Source != "" || !matters || len(m.Problems)+len(m.Gaps) == 0
	})
	if len(unread) == 0 {
		return r
	}
	l := execute.List(ctx, []Controller{r.answering[unread[0].ControllerUUID]})[0]
	latest := plan.Record{Models: l.Models}.Listed()
	unchanged := func(m plan.RecordedModel) bool { return m.ControllerUUID != l.UUID || latest[m.UUID].Life == m.Life }
	if !l.Answered || len(slices.DeleteFunc(unread, unchanged)) == 0 {
		return r
	}
	return s.askOnce(ctx, in)
}

func (s *targetSet) askOnce(ctx context.Context, in plan.Input) *recordReader {
	in.Record = plan.Record{}
	r := &recordReader{in: in, answering: map[string]Controller{}}
	listings := r.add(execute.List(ctx, s.controllers), false)
	for _, target := range s.targets {
		r.in.Record.Models = append(r.in.Record.Models, target.Files...)
		r.in.Record.Controllers = append(r.in.Record.Controllers, target.Unasked...)
	}
	aside := s.aside
	described, configured := map[string]bool{}, map[string]bool{}
	for len(listings)+len(aside) > 0 {
		questions := planner.InquireOfJuju(r.in)
		if questions.Aside && len(aside) > 0 {
			listings = append(listings, r.add(execute.List(ctx, aside), true)...)
			aside = nil
			continue
		}
		describe, configure := takeNew(described, questions.Describe), takeNew(configured, questions.Configure)
		if len(describe)+len(configure) > 0 {
			r.readDetails(ctx, describe, configure)
			continue
		}
		for _, l := range listings {
			r.askAfter(ctx, l, questions.Unlisted[l.UUID], s.targets[0].Name)
		}
		break
	}
	return r
}

func (r *recordReader) readDetails(ctx context.Context, describe, configure map[string]bool) {
	r.in.Record.Models = async.Map(r.in.Record.Models, func(model plan.RecordedModel) plan.RecordedModel {
		controller := r.answering[model.ControllerUUID]
		if controller == nil || model.Source != "" {
			return model
		}
		if describe[model.UUID] && configure[model.UUID] {
			return controller.DescribeWithConfig(ctx, model)
		}
		if describe[model.UUID] {
			return controller.Describe(ctx, model)
		}
		if configure[model.UUID] {
			return controller.ReadConfig(ctx, model)
		}
		return model
	})
}

// takeNew returns what has not been asked about, and notes it as asked.
func takeNew[T comparable](asked map[T]bool, questions []T) map[T]bool {
	fresh := map[T]bool{}
	for _, question := range questions {
		if !asked[question] {
			asked[question] = true
			fresh[question] = true
		}
	}
	return fresh
}

// add puts controllers and their models in the record, and returns those that were new to it.
func (r *recordReader) add(listings []execute.Listing, aside bool) (added []execute.Listing) {
	for _, l := range listings {
		// Several targets may each hold a connection to the same controller.
		if r.answering[l.UUID] != nil {
			continue
		}
		l.Aside = aside
		r.answering[l.UUID] = l.Source
		r.in.Record.Controllers = append(r.in.Record.Controllers, l.Controller)
		r.in.Record.Models = append(r.in.Record.Models, l.Models...)
		added = append(added, l)
	}
	return added
}

// askAfter finds out whether models that a controller does not list have moved.
func (r *recordReader) askAfter(ctx context.Context, l execute.Listing, uuids []string, target string) {
	moved, errs := l.Trace(ctx, uuids)
	for i, err := range errs {
		// A partial list may hide a model of which the cloud shows nothing, so a kill or a wait needs the answer.
		unanswered := !errors.Is(err, plan.ErrStillThere) && !errors.Is(err, errors.ErrUnsupported)
		mustTell := l.Complete || (unanswered && r.in.Purpose.Ends())
		switch {
		case err == nil && moved[i]:
			r.in.Record.Moved = append(r.in.Record.Moved, uuids[i])
		case err == nil:
			r.in.Record.Departed = append(r.in.Record.Departed, uuids[i])
		case mustTell && !l.Aside:
			r.problems = append(r.problems, plan.Problem{Target: target, Detail: l.Untraced(uuids[i], err).Error()})
		case errors.Is(err, plan.ErrStillThere):
			r.in.Record.Hidden = append(r.in.Record.Hidden, uuids[i])
		}
	}
}
