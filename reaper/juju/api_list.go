package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

func (a *api) list(ctx context.Context) (plan.Controller, []plan.RecordedModel) {
	var standing plan.Controller
	var models map[string]plan.RecordedModel
	err := a.withController(ctx, func(s *session) (err error) {
		if models, err = a.summaries(ctx, s); err != nil {
			return err
		}
		standing = a.standing()
		standing.Answered, standing.Version, standing.Proxy = true, s.ServerVersion, s.jaas()
		if standing.Detail = a.whyPartial(s, models); standing.Detail != "" {
			return nil
		}
		all, err := allModels(ctx, s)
		if err != nil {
			return err
		}
		for _, entry := range all {
			// Summaries leave out a model that is being imported.
			if _, summarised := models[entry.Model.UUID]; !summarised {
				model := a.named(s, entry.Model)
				model.Migrating = true
				models[model.UUID] = model
			}
		}
		standing.Complete = true
		return nil
	})
	if err != nil {
		// Not Answered even after a login: a list that failed must never read
		// as one that lacks a model.
		standing = a.standing()
		standing.Silent, standing.Detail = errors.Is(err, errSilent), err.Error()
		return standing, nil
	}
	return standing, slices.Collect(maps.Values(models))
}

func (a *api) whyPartial(s *session, models map[string]plan.RecordedModel) string {
	isElsewhere := func(model plan.RecordedModel) bool { return model.ControllerUUID != a.UUID }
	fronts := s.jaas() || slices.ContainsFunc(slices.Collect(maps.Values(models)), isElsewhere)
	switch {
	case fronts:
		return "JAAS lists only the models that you can reach: use the controller behind it, as a superuser"
	case !s.superuser():
		return a.User + " is not a superuser, and sees only some models: log in as one, or have `juju grant` make it one"
	}
	return ""
}

func (a *api) summaries(ctx context.Context, s *session) (map[string]plan.RecordedModel, error) {
	reply, err := call[wire.Results[wire.Item[wire.Summary]]](ctx, s, "ModelManager", "ListModelSummaries",
		wire.SummaryQuery{UserTag: "user-" + a.User, All: s.superuser()})
	if err != nil {
		return nil, err
	}
	models := make(map[string]plan.RecordedModel, len(reply.Results))
	for _, item := range reply.Results {
		if item.Error != nil {
			if s.seesAll() || isNotFound(item.Error) {
				continue // AllModels still lists it, or it has just gone
			}
			return nil, item.Error
		}
		summary := item.Result
		model := a.named(s, summary.Model)
		model.ControllerUUID = cmp.Or(summary.ControllerUUID, a.UUID)
		model.Provider, model.Region = cmp.Or(summary.ProviderType, model.Provider), summary.Region
		model.Cloud = strings.TrimPrefix(summary.CloudTag, "cloud-")
		model.Credential = strings.TrimPrefix(summary.CredentialTag, "cloudcred-")
		model.Life, model.IsController = summary.Life, summary.IsController
		if datesModelStatus(s.ServerVersion) {
			model.Since = summary.Status.Since
		}
		model.Migrating = summary.Status.Status == migratingStatus || summary.Migration != nil && summary.Migration.End.IsZero()
		models[model.UUID] = model
	}
	return models, nil
}

// providerOfType serves where Juju tells a model's type and not its provider.
var providerOfType = map[string]string{"caas": "kubernetes"}

func (a *api) named(s *session, m wire.Model) plan.RecordedModel {
	return plan.RecordedModel{
		Provider: providerOfType[m.Type], UUID: m.UUID, Name: m.Name, Owner: cmp.Or(m.Qualifier, strings.TrimPrefix(m.OwnerTag, "user-")),
		ControllerName: a.name, ControllerUUID: a.UUID, IgnoresRelease: ignoresRelease(s.ServerVersion),
	}
}

// allModels refuses a reply of the wrong shape, which would otherwise read as
// a controller with no models.
func allModels(ctx context.Context, s *session) ([]wire.UserModel, error) {
	reply, err := call[wire.AllModels](ctx, s, "Controller", "AllModels", noParams{})
	if err != nil {
		return nil, err
	}
	if len(reply.Models) == 0 || slices.ContainsFunc(reply.Models, func(m wire.UserModel) bool { return !plan.IsUUID(m.Model.UUID) }) {
		return nil, errors.New("its list of models is empty or damaged, though every controller has a model of its own")
	}
	return reply.Models, nil
}

func (a *api) moved(ctx context.Context, uuid string) (bool, error) {
	round := a.rounds.join()
	refusal := a.withModel(ctx, uuid, func(*session) error { return plan.ErrStillThere })
	mayBeGone := isNotFound(refusal) || hasCode(refusal, wire.CodeUnauthorized)
	if a.rounds.leave(round, mayBeGone) {
		round.finish(a.completeList(ctx))
	}
	if hasCode(refusal, wire.CodeRedirect) {
		return true, nil
	}
	if !mayBeGone {
		return false, refusal
	}
	// A refused login does not say which controller refused it, nor why.
	listed, err := round.await(ctx)
	if listed[uuid] {
		return false, plan.ErrStillThere
	}
	if errors.Is(err, errProxied) && isNotFound(refusal) {
		return false, nil
	}
	if err != nil && !errors.Is(err, errPartialView) {
		return false, err
	}
	return a.knock(ctx, uuid)
}

// knock logs in to a model as Juju's anonymous user, who has no password. That
// user is let into any model that exists, and always told of a migration. Before
// 4.0, even a superuser is told only if the model was shared with them.
func (a *api) knock(ctx context.Context, uuid string) (moved bool, err error) {
	if err := a.takeModelSlot(ctx); err != nil {
		return false, err
	}
	defer func() { <-a.modelSlots }()
	s, err := a.loginAs(ctx, modelPath(uuid), wire.AnonymousTag, "", *a.serverVersion.Load())
	switch {
	case err == nil:
		s.close()
		return false, plan.ErrStillThere
	case hasCode(err, wire.CodeRedirect):
		return true, nil
	case isNotFound(err) || hasCode(err, wire.CodeUnauthorized):
		return false, nil
	}
	return false, err
}

var (
	errPartialView = errors.New("only a superuser's list of models is complete")
	errProxied     = fmt.Errorf("%w: JAAS does not tell a model that is gone from one that is not shared", errors.ErrUnsupported)
)

// confirmAbsent succeeds only if a complete list lacks the model.
func (a *api) confirmAbsent(ctx context.Context, uuid string) error {
	listed, err := a.completeList(ctx)
	if listed[uuid] {
		return plan.ErrStillThere
	}
	return err
}

// completeList returns the UUIDs of all of the controller's models.
func (a *api) completeList(ctx context.Context) (map[string]bool, error) {
	listed := map[string]bool{}
	err := a.withController(ctx, func(s *session) error {
		if s.jaas() {
			return errProxied
		}
		if !s.superuser() {
			return errPartialView
		}
		all, err := allModels(ctx, s)
		if err != nil {
			return fmt.Errorf("listing models: %w", err)
		}
		for _, m := range all {
			listed[m.Model.UUID] = true
		}
		return nil
	})
	return listed, err
}
