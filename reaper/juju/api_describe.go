package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const (
	firstClientWithStorage   = 7
	firstOffersWithQualifier = 6
)

// describe reads each part on its own, so that one failure leaves the others standing.
func (a *api) describe(ctx context.Context, model *plan.RecordedModel) error {
	var contents, storage, blocks error
	var rights access
	err := a.withModel(ctx, model.UUID, func(s *session) error {
		rights = access{user: a.User, superuser: s.superuser(), level: s.User.ModelAccess}
		model.IgnoresRelease = ignoresRelease(s.ServerVersion)
		contents, storage = readStatus(ctx, s, model)
		model.Blocks, blocks = listBlocks(ctx, s)
		if lacksAge(*model, s.ServerVersion) {
			model.Since = dyingSince(ctx, s, model.UUID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// A superuser's login claims admin access even where nothing was granted.
	if rights.superuser && hasCode(blocks, wire.CodeUnauthorized) {
		rights.level = noAccess
		blocks = a.withController(ctx, func(s *session) (err error) {
			model.Blocks, err = listBlocksAsSuperuser(ctx, s, model.UUID)
			return err
		})
	}
	rights.fill(model)
	if storage != nil && !mayHideVolumes(*a.serverVersion.Load()) &&
		a.withController(ctx, func(s *session) error { return listHeldVolumes(ctx, s, model) }) == nil {
		storage = nil
	}
	var offers error
	if !rights.administers() {
		offers = errHiddenOffers
	} else if contents != nil || len(model.Offers) > 0 {
		offers = a.withController(ctx, func(s *session) error {
			found, err := listOffers(ctx, s, *model)
			if err != nil {
				return err
			}
			return addConnections(model, found)
		})
	}
	noteGaps(model, storage, blocks, offers)
	return contents
}

// readStatus says why the status, or only its storage, could not be read.
func readStatus(ctx context.Context, s *session, model *plan.RecordedModel) (contents, storage error) {
	query := wire.StatusQuery{Patterns: []string{}, IncludeStorage: s.version("Client") >= firstClientWithStorage}
	full, err := call[wire.FullStatus](ctx, s, "Client", "FullStatus", query)
	// One half-detached filesystem fails a whole status that has storage.
	if err != nil && query.IncludeStorage && !s.broken {
		storage, query.IncludeStorage = fmt.Errorf("listing storage: %w", err), false
		full, err = call[wire.FullStatus](ctx, s, "Client", "FullStatus", query)
	}
	if err != nil {
		return err, nil
	}
	if full.Model.Name == "" {
		return errors.New("its status is empty"), nil
	}
	found := printed.StatusOf(full, time.RFC3339Nano)
	found.Model.Version = s.ServerVersion
	if !query.IncludeStorage {
		found.Storage = nil
	}
	fill(model, found)
	if !query.IncludeStorage && storage == nil {
		storage = listVolumes(ctx, s, model)
	}
	return nil, storage
}

// dyingSince is zero if the history does not tell, which only leaves the age unknown.
func dyingSince(ctx context.Context, s *session, uuid string) time.Time {
	request := wire.HistoryRequest{Kind: "model", Tag: "model-" + uuid, Filter: wire.HistoryFilter{Size: historySize}}
	reply, err := call[wire.Results[wire.History]](ctx, s, "Client", "StatusHistory", wire.HistoryQuery{Requests: []wire.HistoryRequest{request}})
	if err != nil || len(reply.Results) != 1 {
		return time.Time{}
	}
	return lastDestroying(reply.Results[0].History.Statuses)
}

// listVolumes serves controllers whose status has no storage.
func listVolumes(ctx context.Context, s *session, model *plan.RecordedModel) error {
	if mayHideVolumes(s.ServerVersion) {
		return nil
	}
	all := wire.VolumeQuery{Filters: []struct{}{{}}}
	volumes, err := callForOne[[]wire.Volume](ctx, s, "Storage", "ListVolumes", all)
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	var filesystems []wire.Filesystem
	if rules.TraitsOf(model.Provider).Filesystems {
		if filesystems, err = callForOne[[]wire.Filesystem](ctx, s, "Storage", "ListFilesystems", all); err != nil {
			return fmt.Errorf("listing filesystems: %w", err)
		}
	}
	found := storage(printed.StorageOf(nil, volumes, filesystems))
	model.Volumes, model.HasStorage = found.inCloud(), true
	return nil
}

// listHeldVolumes asks only for ids, and so works while storage is half detached.
func listHeldVolumes(ctx context.Context, s *session, model *plan.RecordedModel) error {
	tag := "model-" + model.UUID
	reply, err := call[wire.Inventories](ctx, s, "ModelManager", "ModelStatus", wire.Entities{Entities: []wire.Entity{{Tag: tag}}})
	if err != nil {
		return err
	}
	if len(reply.Models) != 1 || reply.Models[0].Error != nil || reply.Models[0].Tag != tag {
		return errors.New("ModelStatus did not describe that model")
	}
	found := storage{Volumes: map[string]printed.Volume{}, Filesystems: map[string]printed.Volume{}}
	for _, v := range reply.Models[0].Volumes {
		found.Volumes[v.ID] = printed.Volume{ProviderID: v.ProviderID}
	}
	for _, f := range reply.Models[0].Filesystems {
		if rules.TraitsOf(model.Provider).Filesystems {
			found.Filesystems[f.ID] = printed.Volume{ProviderID: f.ProviderID}
		}
	}
	model.Volumes, model.HasStorage = found.inCloud(), true
	return nil
}

func listBlocks(ctx context.Context, s *session) (blocks []string, err error) {
	reply, err := call[wire.Results[wire.Item[wire.Block]]](ctx, s, "Block", "List", noParams{})
	if err != nil {
		return nil, fmt.Errorf("listing disabled commands: %w", err)
	}
	for _, item := range reply.Results {
		if item.Error != nil {
			return nil, fmt.Errorf("listing disabled commands: %w", item.Error)
		}
		blocks = append(blocks, blockName(item.Result.Type))
	}
	return blocks, nil
}

func listBlocksAsSuperuser(ctx context.Context, s *session, uuid string) (blocks []string, err error) {
	reply, err := call[wire.BlockedModels](ctx, s, "Controller", "ListBlockedModels", noParams{})
	if err != nil {
		return nil, fmt.Errorf("listing the controller's disabled commands: %w", err)
	}
	blocked := list.First(reply.Models, func(model wire.BlockedModel) bool { return model.UUID == uuid })
	return list.Map(blocked.Blocks, blockName), nil
}

// blockName takes a block of an unknown type for the strictest.
func blockName(blockType string) string { return cmp.Or(wire.BlockTypes[blockType], "all") }

func listOffers(ctx context.Context, s *session, model plan.RecordedModel) (map[string]printed.Offer, error) {
	filter := wire.OfferFilter{Owner: model.Owner, Model: model.Name}
	if s.version("ApplicationOffers") >= firstOffersWithQualifier {
		filter = wire.OfferFilter{Qualifier: model.Owner, Model: model.Name}
	}
	reply, err := call[wire.Results[wire.Offer]](ctx, s, "ApplicationOffers", "ListApplicationOffers", wire.OfferQuery{Filters: []wire.OfferFilter{filter}})
	if err != nil {
		return nil, fmt.Errorf("listing offers: %w", err)
	}
	return printed.OffersOf(reply.Results, model.UUID), nil
}
