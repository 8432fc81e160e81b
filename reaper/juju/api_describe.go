package juju

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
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
	found := fromAPI(full, s.ServerVersion)
	if !query.IncludeStorage {
		found.Storage = nil
	}
	found.fill(model)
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

// fromAPI puts a status into the form that the juju command prints.
func fromAPI(full wire.FullStatus, version string) status {
	s := status{
		Model:        statusHead{Version: version},
		Machines:     machinesFromAPI(full.Machines),
		Applications: map[string]application{},
		Consumed:     map[string]fallible{},
		Offers:       map[string]offerCount{},
	}
	for name, app := range full.Applications {
		s.Applications[name] = application{fallible: failed(app.Err), Units: unitsFromAPI(app.Units)}
	}
	for name, remote := range full.Consumed {
		s.Consumed[name] = failed(remote.Err)
	}
	for name, offer := range full.Offers {
		s.Offers[name] = offerCount{fallible: failed(offer.Err), Total: json.Number(strconv.Itoa(offer.Total))}
	}
	s.Storage = &storage{Volumes: volumesFromAPI(full.Volumes), Filesystems: filesystemsFromAPI(full.Filesystems), Instances: storageFromAPI(full.Storage)}
	return s
}

func failed(errs ...*wire.Error) fallible {
	if err := cmp.Or(errs...); err != nil {
		return fallible{Err: cmp.Or(err.Error(), "unknown error")}
	}
	return fallible{}
}

func machinesFromAPI(in map[string]wire.Machine) map[string]machine {
	out := make(map[string]machine, len(in))
	for id, m := range in {
		out[id] = machine{
			fallible: failed(m.Agent.Err, m.Instance.Err), InstanceID: m.InstanceID, DNSName: m.DNSName, IPs: m.IPs,
			Agent:      state{Current: m.Agent.Status, Since: m.Agent.Since.Format(time.RFC3339Nano), Life: m.Agent.Life},
			Instance:   state{Since: m.Instance.Since.Format(time.RFC3339Nano)},
			Containers: machinesFromAPI(m.Containers),
		}
	}
	return out
}

func unitsFromAPI(in map[string]wire.Unit) map[string]unit {
	out := make(map[string]unit, len(in))
	for name, u := range in {
		out[name] = unit{fallible: failed(u.Agent.Err, u.Workload.Err), Machine: u.Machine, Subordinates: unitsFromAPI(u.Subordinates)}
	}
	return out
}

func storageFromAPI(in []wire.Storage) map[string]storageInstance {
	out := make(map[string]storageInstance, len(in))
	for _, found := range in {
		instance := storageInstance{Life: found.Life}
		if found.OwnerTag != "" {
			instance.Attachments.Units = map[string]struct{}{found.OwnerTag: {}}
		}
		id := strings.TrimPrefix(found.Tag, "storage-")
		if i := strings.LastIndex(id, "-"); i >= 0 {
			id = id[:i] + "/" + id[i+1:]
		}
		out[id] = instance
	}
	return out
}

func volumesFromAPI(in []wire.Volume) map[string]volume {
	out := make(map[string]volume, len(in))
	for _, v := range in {
		out[strings.ReplaceAll(strings.TrimPrefix(v.Tag, "volume-"), "-", "/")] = volume{ProviderID: v.Info.ID}
	}
	return out
}

func filesystemsFromAPI(in []wire.Filesystem) map[string]filesystem {
	out := make(map[string]filesystem, len(in))
	for _, f := range in {
		out[strings.ReplaceAll(strings.TrimPrefix(f.Tag, "filesystem-"), "-", "/")] = filesystem{ProviderID: f.Info.ID, Volume: f.VolumeTag}
	}
	return out
}

// listVolumes serves controllers whose status has no storage.
func listVolumes(ctx context.Context, s *session, model *plan.RecordedModel) error {
	if mayHideVolumes(s.ServerVersion) {
		return nil
	}
	volumes, err := listStorage[wire.Volume](ctx, s, "ListVolumes")
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	found := storage{Volumes: volumesFromAPI(volumes)}
	if rules.TraitsOf(model.Provider).Filesystems {
		filesystems, err := listStorage[wire.Filesystem](ctx, s, "ListFilesystems")
		if err != nil {
			return fmt.Errorf("listing filesystems: %w", err)
		}
		found.Filesystems = filesystemsFromAPI(filesystems)
	}
	model.Volumes, model.HasStorage = found.inCloud(), true
	return nil
}

func listStorage[T any](ctx context.Context, s *session, method string) ([]T, error) {
	reply, err := call[wire.Results[wire.Item[[]T]]](ctx, s, "Storage", method, wire.VolumeQuery{Filters: []struct{}{{}}})
	switch {
	case err != nil:
		return nil, err
	case len(reply.Results) != 1:
		return nil, fmt.Errorf("%d results for one filter", len(reply.Results))
	case reply.Results[0].Error != nil:
		return nil, reply.Results[0].Error
	}
	return reply.Results[0].Result, nil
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
	found := storage{Volumes: map[string]volume{}, Filesystems: map[string]filesystem{}}
	for _, v := range reply.Models[0].Volumes {
		found.Volumes[v.ID] = volume{ProviderID: v.ProviderID}
	}
	for _, f := range reply.Models[0].Filesystems {
		if rules.TraitsOf(model.Provider).Filesystems {
			found.Filesystems[f.ID] = filesystem{ProviderID: f.ProviderID}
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
	for _, model := range reply.Models {
		for _, block := range model.Blocks {
			if model.UUID == uuid {
				blocks = append(blocks, blockName(block))
			}
		}
	}
	return blocks, nil
}

// blockName takes a block of an unknown type for the strictest.
func blockName(blockType string) string { return cmp.Or(wire.BlockTypes[blockType], "all") }

// listOffers returns the model's offers by name. Juju looks them up by the
// model's name, so a namesake's are weeded out by UUID.
func listOffers(ctx context.Context, s *session, model plan.RecordedModel) (map[string]plan.Offer, error) {
	filter := wire.OfferFilter{Owner: model.Owner, Model: model.Name}
	if s.version("ApplicationOffers") >= firstOffersWithQualifier {
		filter = wire.OfferFilter{Qualifier: model.Owner, Model: model.Name}
	}
	reply, err := call[wire.Results[wire.Offer]](ctx, s, "ApplicationOffers", "ListApplicationOffers", wire.OfferQuery{Filters: []wire.OfferFilter{filter}})
	if err != nil {
		return nil, fmt.Errorf("listing offers: %w", err)
	}
	offers := map[string]plan.Offer{}
	for _, found := range reply.Results {
		if found.ModelTag != "model-"+model.UUID {
			continue
		}
		offer := plan.Offer{Name: found.Name, URL: found.URL}
		for _, c := range found.Connections {
			offer.Connections = append(offer.Connections, plan.Connection{
				ConsumerUUID: strings.TrimPrefix(c.ModelTag, "model-"),
				RelationID:   c.RelationID, Endpoint: c.Endpoint, User: c.User, Status: c.Status.Status,
			})
		}
		offers[offer.Name] = offer
	}
	return offers, nil
}
