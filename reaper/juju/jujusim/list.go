package jujusim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

func (x *exchange) named(r *record) wire.Model {
	modelType := "iaas"
	if r.Provider == kubernetes {
		modelType = "caas"
	}
	if x.is4() {
		return wire.Model{Name: r.Name, UUID: r.UUID, Type: modelType, Qualifier: r.Owner}
	}
	return wire.Model{Name: r.Name, UUID: r.UUID, Type: modelType, OwnerTag: "user-" + r.Owner}
}

// ownState is the model's status but for a suspension.
func (r *record) ownState() wire.State {
	state := wire.State{Status: "available", Since: r.Since}
	if r.Migrating {
		state.Status = "busy"
	} else if r.Life != "alive" {
		state.Status = "destroying"
	}
	return state
}

func (x *exchange) state(r *record) wire.State {
	state := r.ownState()
	if r.ending && !x.is4() {
		state.Info = "tearing down cloud environment"
	}
	if r.Suspended {
		state = wire.State{Status: "suspended"}
	}
	if x.is4() {
		state.Since = time.Now()
	}
	return state
}

func (x *exchange) history(query wire.HistoryQuery) (list wire.Results[wire.History], refusal *wire.Error) {
	var found wire.History
	found.History.Statuses = []wire.State{x.model.ownState()}
	list.Results = slices.Repeat([]wire.History{found}, len(query.Requests))
	return list, nil
}

func (x *exchange) allModels(struct{}) (all wire.AllModels, refusal *wire.Error) {
	if !x.superuser(x.peer.user) && !x.options.JAAS {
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
	if query.UserTag != "user-"+x.peer.user || query.All && !x.superuser(x.peer.user) && x.is4() {
		return list, errDenied
	}
	for _, r := range x.models {
		if r.Importing || !x.sees(r) || !query.All && x.granted(r) == "" {
			continue
		}
		summary := wire.Summary{
			Model: x.named(r), ControllerUUID: x.uuid, IsController: r.IsController,
			ProviderType: r.Provider, CloudTag: "cloud-" + r.Cloud, Region: r.Region,
			Life: r.Life, Status: x.state(r), AgentVersion: x.options.Version, UserAccess: x.granted(r),
		}
		if r.Migrating {
			summary.Migration = &wire.Migration{}
		}
		if x.is4() && query.All {
			summary.UserAccess = ""
		}
		if x.is4() && r.IsController {
			summary.ProviderType = ""
		}
		if !x.is4() && r.Credential != "" {
			summary.CredentialTag = "cloudcred-" + r.Credential
		}
		list.Results = append(list.Results, wire.Item[wire.Summary]{Result: summary})
	}
	return list, nil
}

func (x *exchange) modelInfo(query wire.Entities) (list wire.Results[wire.Item[wire.Summary]], refusal *wire.Error) {
	for _, entity := range query.Entities {
		item := wire.Item[wire.Summary]{Error: errDenied}
		if r := x.find(strings.TrimPrefix(entity.Tag, "model-")); r != nil && x.sees(r) {
			item = wire.Item[wire.Summary]{Result: wire.Summary{Model: x.named(r), ControllerUUID: x.uuid, Life: r.Life, Status: x.state(r)}}
		}
		list.Results = append(list.Results, item)
	}
	return list, nil
}

func (r *record) blockTypes() []string {
	types := []string{}
	for _, set := range r.Blocks {
		for name, blocked := range wire.BlockTypes {
			if blocked == set {
				types = append(types, name)
			}
		}
	}
	return types
}

func (x *exchange) listBlocks(struct{}) (list wire.Results[wire.Item[wire.Block]], refusal *wire.Error) {
	if x.granted(x.model) == "" {
		return list, errDenied
	}
	for _, name := range x.model.blockTypes() {
		list.Results = append(list.Results, wire.Item[wire.Block]{Result: wire.Block{Type: name}})
	}
	return list, nil
}

func (x *exchange) blockedModels(struct{}) (list wire.BlockedModels, refusal *wire.Error) {
	if !x.superuser(x.peer.user) {
		return list, errDenied
	}
	for _, r := range x.models {
		if len(r.Blocks) > 0 || x.is4() {
			list.Models = append(list.Models, wire.BlockedModel{UUID: r.UUID, Blocks: r.blockTypes()})
		}
	}
	return list, nil
}

func (x *exchange) inventories(query wire.Entities) (list wire.Inventories, refusal *wire.Error) {
	for _, entity := range query.Entities {
		var held wire.Inventory
		switch r := x.find(strings.TrimPrefix(entity.Tag, "model-")); {
		case r == nil:
			held.Error = notFound("model")
		case !x.administers(r):
			held.Error = errDenied
		default:
			held.Tag = entity.Tag
			for _, v := range r.Volumes {
				held.Volumes = append(held.Volumes, wire.HeldVolume{ID: v.ID, ProviderID: v.ProviderID})
			}
			if r.Provider == lxd {
				held.Volumes, held.Filesystems = nil, held.Volumes
			}
		}
		list.Models = append(list.Models, held)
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
			return x.sees(r) && r.Name == filter.Model && r.Owner == cmp.Or(owner, x.peer.user)
		})
		if i < 0 {
			return list, notFound("model")
		}
		r := x.models[i]
		if !x.administers(r) {
			return list, errDenied
		}
		for _, offer := range r.Offers {
			found := wire.Offer{Name: offer.Name, URL: r.offerURL(offer), ModelTag: "model-" + r.UUID}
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
