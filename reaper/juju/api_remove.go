package juju

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

var atOnce = wire.Haste{Force: true}

func (a *api) stage(ctx context.Context, uuid string) (found stage, err error) {
	err = a.withController(ctx, func(s *session) error {
		if major(s.ServerVersion) >= 4 {
			return nil
		}
		// The list of all models is needed only for one that Juju no longer describes.
		info, err := callForOne[wire.Summary](ctx, s, "ModelManager", "ModelInfo", wire.Entities{Entities: []wire.Entity{{Tag: "model-" + uuid}}})
		described := info.UUID == uuid && info.Status.Status != ""
		if described || s.broken {
			found = stageOf(info.Life, info.Status.Info)
			return err
		}
		reply, err := call[wire.Results[wire.Item[wire.Summary]]](ctx, s, "ModelManager", "ListModelSummaries",
			wire.SummaryQuery{UserTag: "user-" + a.User, All: s.superuser()})
		found = stageUnlisted
		for _, item := range reply.Results {
			if item.Result.UUID == uuid {
				found = stageOf(item.Result.Life, item.Result.Status.Info)
			}
		}
		return err
	})
	return found, err
}

func (a *api) destroy(ctx context.Context, uuid string, how destruction) error {
	model := wire.DestroyModel{Tag: "model-" + uuid, DestroyStorage: !how.releaseStorage, Haste: atOnce}
	if how.drop {
		model.Timeout = new(time.Duration(0))
	}
	return a.removed(ctx, uuid, a.withController(ctx, func(s *session) error {
		return remove(ctx, s, "ModelManager", "DestroyModels", wire.DestroyModels{Models: []wire.DestroyModel{model}})
	}))
}

func (a *api) removeMachine(ctx context.Context, uuid, machine string) error {
	params := wire.DestroyMachines{Tags: []string{"machine-" + strings.ReplaceAll(machine, "/", "-")}, Keep: true, Haste: atOnce}
	return a.removed(ctx, uuid, a.withModel(ctx, uuid, func(s *session) error {
		return remove(ctx, s, "MachineManager", "DestroyMachineWithParams", params)
	}))
}

func (a *api) removeConsumed(ctx context.Context, uuid, name string) error {
	params := wire.DestroyConsumed{Applications: []wire.Consumed{{Tag: "application-" + name, Haste: atOnce}}}
	return a.removed(ctx, uuid, a.withModel(ctx, uuid, func(s *session) error {
		return remove(ctx, s, "Application", "DestroyConsumedApplications", params)
	}))
}

// removeOffer looks the offer up afresh: its URL holds the model's name, which
// a newer model may have taken.
func (a *api) removeOffer(ctx context.Context, model plan.RecordedModel, name string) error {
	return a.removed(ctx, model.UUID, a.withController(ctx, func(s *session) error {
		offers, err := listOffers(ctx, s, model)
		offer, exists := offers[name]
		if err != nil || !exists {
			return err
		}
		return remove(ctx, s, "ApplicationOffers", "DestroyOffers", wire.DestroyOffers{URLs: []string{offer.URL}, Force: true})
	}))
}

func remove[P any](ctx context.Context, s *session, facade, method string, params P) error {
	if err := cloud.CheckUnexpired(ctx); err != nil {
		return err
	}
	_, err := callForOne[json.RawMessage](ctx, s, facade, method, params)
	return err
}

// removed judges a removal in a model: what is already gone is no failure.
func (a *api) removed(ctx context.Context, uuid string, err error) error {
	switch {
	case isNotFound(err), err != nil && strings.HasSuffix(err.Error(), ": machine not found"): // 4.0 gives that no code
		return nil
	case (hasCode(err, wire.CodeUnauthorized) || err != nil && metVanishingModel(err.Error())) && a.confirmAbsent(ctx, uuid) == nil:
		return nil
	case hasCode(err, wire.CodeBlocked):
		return fmt.Errorf("%w: see `juju disabled-commands`, and lift the block with `juju enable-command`", err)
	}
	return err
}
