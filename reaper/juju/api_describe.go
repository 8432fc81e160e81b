package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const (
	firstClientWithStorage   = 7
	firstOffersWithQualifier = 6
)

func (a *api) describe(ctx context.Context, model *plan.RecordedModel) error {
	var storageErr error
	err := a.withModel(ctx, model.UUID, func(s *session) error {
		withStorage := s.version("Client") >= firstClientWithStorage
		status, err := call[wire.FullStatus](ctx, s, "Client", "FullStatus", wire.StatusQuery{Patterns: []string{}, IncludeStorage: withStorage})
		if err != nil {
			return err
		}
		if status.Model.Name == "" {
			return errors.New("its status is empty")
		}
		fromAPI(status, s.ServerVersion).fill(model)
		if !withStorage {
			storageErr = listVolumes(ctx, s, model)
		}
		return listBlocks(ctx, s, model)
	})
	if err == nil && len(model.Offers) > 0 {
		err = a.withController(ctx, func(s *session) error {
			offers, err := listOffers(ctx, s, *model)
			if err != nil {
				return err
			}
			return addConnections(model, offers)
		})
	}
	model.HasGuards = err == nil
	return cmp.Or(err, storageErr)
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
		s.Offers[name] = offerCount{fallible: failed(offer.Err), Total: count(offer.Total)}
	}
	s.Storage = &storage{Volumes: volumesFromAPI(full.Volumes), instances: len(full.Storage)}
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
			Agent: state{Current: m.Agent.Status}, Containers: machinesFromAPI(m.Containers),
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

func volumesFromAPI(in []wire.Volume) map[string]volume {
	out := make(map[string]volume, len(in))
	for _, v := range in {
		out[strings.ReplaceAll(strings.TrimPrefix(v.Tag, "volume-"), "-", "/")] = volume{ProviderID: v.Info.ID}
	}
	return out
}

// listVolumes serves controllers whose status has no storage.
func listVolumes(ctx context.Context, s *session, model *plan.RecordedModel) error {
	model.HasStorage = false
	if mayHideVolumes(s.ServerVersion) {
		return nil
	}
	reply, err := call[wire.Results[wire.Item[[]wire.Volume]]](ctx, s, "Storage", "ListVolumes", wire.VolumeQuery{Filters: []struct{}{{}}})
	switch {
	case err != nil:
		return fmt.Errorf("listing volumes: %w", err)
	case len(reply.Results) != 1:
		return fmt.Errorf("listing volumes: %d results for one filter", len(reply.Results))
	case reply.Results[0].Error != nil:
		return fmt.Errorf("listing volumes: %w", reply.Results[0].Error)
	}
	model.Volumes, model.HasStorage = cloudVolumes(volumesFromAPI(reply.Results[0].Result)), true
	return nil
}

func listBlocks(ctx context.Context, s *session, model *plan.RecordedModel) error {
	reply, err := call[wire.Results[wire.Item[wire.Block]]](ctx, s, "Block", "List", noParams{})
	if err != nil {
		return fmt.Errorf("listing disabled commands: %w", err)
	}
	for _, item := range reply.Results {
		if item.Error != nil {
			return fmt.Errorf("listing disabled commands: %w", item.Error)
		}
		model.Blocks = append(model.Blocks, cmp.Or(wire.BlockTypes[item.Result.Type], "all"))
	}
	return nil
}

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
