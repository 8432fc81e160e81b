package jujusim

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// utcLayout is that of the dates of juju status --utc.
const utcLayout = "2006-01-02 15:04:05Z07:00"

func (c *client) printVersion() error {
	_, err := fmt.Fprintln(c.stdout, c.options.Version+"-genericlinux-amd64")
	return err
}

func (c *client) printModels() error {
	list, err := ask[wire.Results[wire.Item[wire.Summary]]](c, "ModelManager", "ListModelSummaries",
		wire.SummaryQuery{UserTag: "user-" + c.user, All: c.has("--all")})
	var models []printed.Model
	for _, item := range list.Results {
		s := item.Result
		models = append(models, printed.Model{
			Name: s.Qualifier + strings.TrimPrefix(s.OwnerTag, "user-") + "/" + s.Name, ShortName: s.Name, UUID: s.UUID,
			ControllerUUID: s.ControllerUUID, IsController: s.IsController, Access: s.UserAccess, Version: s.AgentVersion,
			Cloud: strings.TrimPrefix(s.CloudTag, "cloud-"), Region: s.Region, Provider: s.ProviderType,
			Life: s.Life, State: printed.State{Current: s.Status.Status, Since: "just now", Message: s.Status.Info},
		})
	}
	return printJSON(c, map[string][]printed.Model{"models": models}, err)
}

func printJSON[T any](c *client, value T, err error) error {
	if err != nil {
		return err
	}
	return json.NewEncoder(c.stdout).Encode(value)
}

func (c *client) printMachines() error {
	full, err := ask[wire.FullStatus](c, "Client", "FullStatus", wire.StatusQuery{})
	return printJSON(c, struct {
		Model    string                     `json:"model"`
		Machines map[string]printed.Machine `json:"machines"`
	}{full.Model.Name, printed.StatusOf(full, utcLayout).Machines}, err)
}

func (c *client) printStatus() error {
	full, err := ask[wire.FullStatus](c, "Client", "FullStatus", wire.StatusQuery{IncludeStorage: true})
	if err != nil {
		fmt.Fprintln(c.stdout, "{}")
		return err
	}
	status := printed.StatusOf(full, utcLayout)
	return printJSON(c, struct {
		Model printed.Head `json:"model"`
		printed.Status
	}{status.Model, status}, nil)
}

func (c *client) printOffers() error {
	m, _ := c.Model(c.modelUUID()) // the call refuses one that is missing
	list, err := ask[wire.Results[wire.Offer]](c, "ApplicationOffers", "ListApplicationOffers",
		wire.OfferQuery{Filters: []wire.OfferFilter{{Owner: m.Owner, Qualifier: m.Owner, Model: m.Name}}})
	return printJSON(c, printed.OffersOf(list.Results, m.UUID), err)
}

func (c *client) printBlocks() error {
	if !c.has("--all") {
		list, err := ask[wire.Results[wire.Item[wire.Block]]](c, "Block", "List", struct{}{})
		blocks := []map[string]string{}
		for _, item := range list.Results {
			blocks = append(blocks, map[string]string{"command-set": wire.BlockTypes[item.Result.Type]})
		}
		return printJSON(c, blocks, err)
	}
	list, err := ask[wire.BlockedModels](c, "Controller", "ListBlockedModels", struct{}{})
	models := []printed.BlockedModel{}
	for _, found := range list.Models {
		out := printed.BlockedModel{UUID: found.UUID}
		for _, block := range found.Blocks {
			out.Sets = append(out.Sets, wire.BlockTypes[block])
		}
		models = append(models, out)
	}
	return printJSON(c, models, err)
}

func (c *client) printHistory() error {
	list, err := ask[wire.Results[wire.History]](c, "Client", "StatusHistory", wire.HistoryQuery{Requests: []wire.HistoryRequest{{Kind: "model"}}})
	if err != nil {
		return err
	}
	return printJSON(c, list.Results[0].History.Statuses, nil)
}
