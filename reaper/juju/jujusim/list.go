package jujusim

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

func (x *exchange) named(r *record) wire.Model {
	if x.is4() {
		return wire.Model{Name: r.Name, UUID: r.UUID, Type: "iaas", Qualifier: r.Owner}
	}
	return wire.Model{Name: r.Name, UUID: r.UUID, Type: "iaas", OwnerTag: "user-" + r.Owner}
}

func (r *record) state() wire.State {
	state := wire.State{Status: "available", Since: r.Since}
	if r.Migrating {
		state.Status = "busy"
	} else if r.Life != "alive" {
		state.Status = "destroying"
	}
	return state
}

func (x *exchange) allModels(struct{}) (all wire.AllModels, refusal *wire.Error) {
	if x.options.Ordinary && !x.options.JAAS {
		return all, errDenied
	}
	for _, r := range x.models {
		if x.sees(r) && (r.Life != "dead" || x.is4()) {
			all.Models = append(all.Models, wire.UserModel{Model: x.named(r)})
		}
	}
	return all, nil
}

func (x *exchange) summaries(query wire.SummaryQuery) (list wire.Results[wire.Item[wire.Summary]], refusal *wire.Error) {
	if query.UserTag != "user-"+x.options.User || query.All && x.options.Ordinary && x.is4() {
		return list, errDenied
	}
	for _, r := range x.models {
		if r.Importing || !x.sees(r) || !query.All && !r.Shared {
			continue
		}
		summary := wire.Summary{
			Model: x.named(r), ControllerUUID: x.uuid, IsController: r.IsController,
			ProviderType: r.Provider, CloudTag: "cloud-" + r.Cloud, Region: r.Region,
			Life: r.Life, Status: r.state(), AgentVersion: x.options.Version,
		}
		if r.Migrating {
			summary.Migration = &wire.Migration{Status: "exporting model", Start: r.Since}
		}
		if !x.is4() {
			summary.SLA = &wire.SLA{Level: "unsupported"}
		}
		list.Results = append(list.Results, wire.Item[wire.Summary]{Result: summary})
	}
	return list, nil
}

func (x *exchange) listBlocks(struct{}) (list wire.Results[wire.Item[wire.Block]], refusal *wire.Error) {
	for i, set := range x.model.Blocks {
		for name, blocked := range wire.BlockTypes {
			if blocked == set {
				block := wire.Block{ID: strconv.Itoa(i), Tag: "model-" + x.model.UUID, Type: name}
				list.Results = append(list.Results, wire.Item[wire.Block]{Result: block})
			}
		}
	}
	return list, nil
}

func (r *record) offerURL(offer plan.Offer) string { return r.Owner + "/" + r.Name + "." + offer.Name }

// listOffers finds a model by name, and with no owner takes the caller's.
func (x *exchange) listOffers(query wire.OfferQuery) (list wire.Results[wire.Offer], refusal *wire.Error) {
	for _, filter := range query.Filters {
		owner := filter.Owner
		if x.is4() {
			owner = filter.Qualifier
		}
		i := slices.IndexFunc(x.models, func(r *record) bool {
			return x.sees(r) && r.Name == filter.Model && r.Owner == cmp.Or(owner, x.options.User)
		})
		if i < 0 {
			return list, notFound("model")
		}
		r := x.models[i]
		for _, offer := range r.Offers {
			found := wire.Offer{Name: offer.Name, URL: r.offerURL(offer), UUID: uuidOf(r.UUID + offer.Name), ModelTag: "model-" + r.UUID}
			for _, c := range offer.Connections {
				found.Connections = append(found.Connections, wire.Connection{
					ModelTag: "model-" + c.ConsumerUUID, RelationID: c.RelationID, User: c.User, Endpoint: c.Endpoint,
					Status: wire.State{Status: c.Status, Since: r.Since},
				})
			}
			list.Results = append(list.Results, found)
		}
	}
	return list, nil
}
