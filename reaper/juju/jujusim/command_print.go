package jujusim

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

type printedState struct {
	Current string `json:"current,omitempty"`
	Since   string `json:"since,omitempty"`
	Life    string `json:"life,omitempty"`
	Message string `json:"message,omitempty"`
}

type printedMachine struct {
	InstanceID string                    `json:"instance-id"`
	IPs        []string                  `json:"ip-addresses,omitempty"`
	Agent      printedState              `json:"juju-status"`
	Containers map[string]printedMachine `json:"containers,omitempty"`
}

func (c *client) printVersion() error {
	_, err := fmt.Fprintln(c.stdout, c.options.Version+"-genericlinux-amd64")
	return err
}

func (c *client) printModels() error {
	type model struct {
		Name           string       `json:"name"`
		ShortName      string       `json:"short-name"`
		UUID           string       `json:"model-uuid"`
		ControllerUUID string       `json:"controller-uuid"`
		IsController   bool         `json:"is-controller"`
		Cloud          string       `json:"cloud"`
		Region         string       `json:"region"`
		Provider       string       `json:"type"`
		Life           string       `json:"life"`
		State          printedState `json:"status"`
		Access         string       `json:"access"`
		Version        string       `json:"agent-version"`
	}
	list, err := ask[wire.Results[wire.Item[wire.Summary]]](c, "ModelManager", "ListModelSummaries",
		wire.SummaryQuery{UserTag: "user-" + c.user, All: c.has("--all")})
	var models []model
	for _, item := range list.Results {
		s := item.Result
		models = append(models, model{
			s.Qualifier + strings.TrimPrefix(s.OwnerTag, "user-") + "/" + s.Name, s.Name, s.UUID, s.ControllerUUID, s.IsController,
			strings.TrimPrefix(s.CloudTag, "cloud-"), s.Region, s.ProviderType, s.Life,
			printedState{Current: s.Status.Status, Since: "just now", Message: s.Status.Info}, s.UserAccess, s.AgentVersion,
		})
	}
	return printJSON(c, map[string][]model{"models": models}, err)
}

func printJSON[T any](c *client, value T, err error) error {
	if err != nil {
		return err
	}
	return json.NewEncoder(c.stdout).Encode(value)
}

func (c *client) printed(d wire.Detail) printedState {
	state := printedState{Current: d.Status, Life: d.Life}
	if !d.Since.IsZero() {
		state.Since = d.Since.UTC().Format("02 Jan 2006 15:04:05Z")
		if c.has("--utc") {
			state.Since = d.Since.UTC().Format("2006-01-02 15:04:05Z")
		}
	}
	return state
}

func (c *client) printedMachines(machines map[string]wire.Machine) map[string]printedMachine {
	out := map[string]printedMachine{}
	for id, m := range machines {
		out[id] = printedMachine{m.InstanceID, m.IPs, c.printed(m.Agent), c.printedMachines(m.Containers)}
	}
	return out
}

func (c *client) printMachines() error {
	full, err := ask[wire.FullStatus](c, "Client", "FullStatus", wire.StatusQuery{})
	return printJSON(c, struct {
		Model    string                    `json:"model"`
		Machines map[string]printedMachine `json:"machines"`
	}{full.Model.Name, c.printedMachines(full.Machines)}, err)
}

func (c *client) printStatus() error {
	full, err := ask[wire.FullStatus](c, "Client", "FullStatus", wire.StatusQuery{IncludeStorage: true})
	if err != nil {
		fmt.Fprintln(c.stdout, "{}")
		return err
	}
	type (
		fields      = map[string]string
		application struct {
			Units map[string]fields `json:"units,omitempty"`
		}
		instance struct {
			Life        string                         `json:"life"`
			Attachments map[string]map[string]struct{} `json:"attachments,omitempty"`
		}
		head struct {
			Name    string       `json:"name"`
			Cloud   string       `json:"cloud"`
			Region  string       `json:"region"`
			Version string       `json:"version"`
			State   printedState `json:"model-status"`
		}
	)
	status := struct {
		Model        head                      `json:"model"`
		Machines     map[string]printedMachine `json:"machines"`
		Applications map[string]application    `json:"applications"`
		Consumed     map[string]struct{}       `json:"application-endpoints,omitempty"`
		Offers       map[string]map[string]int `json:"offers,omitempty"`
		Storage      struct {
			Instances   map[string]instance `json:"storage,omitempty"`
			Volumes     map[string]fields   `json:"volumes,omitempty"`
			Filesystems map[string]fields   `json:"filesystems,omitempty"`
		} `json:"storage"`
	}{
		Model:    head{full.Model.Name, strings.TrimPrefix(full.Model.CloudTag, "cloud-"), full.Model.Region, full.Model.Version, c.printed(full.Model.Status)},
		Machines: c.printedMachines(full.Machines), Applications: map[string]application{},
		Consumed: map[string]struct{}{}, Offers: map[string]map[string]int{},
	}
	for name, app := range full.Applications {
		status.Applications[name] = application{map[string]fields{}}
		for id, unit := range app.Units {
			status.Applications[name].Units[id] = fields{"machine": unit.Machine}
		}
	}
	for name := range full.Consumed {
		status.Consumed[name] = struct{}{}
	}
	for name, offer := range full.Offers {
		status.Offers[name] = map[string]int{"total-connected-count": offer.Total}
	}
	status.Storage.Filesystems = map[string]fields{}
	for _, f := range full.Filesystems {
		status.Storage.Filesystems[strings.TrimPrefix(f.Tag, "filesystem-")] = fields{"provider-id": f.Info.ID}
	}
	status.Storage.Instances, status.Storage.Volumes = map[string]instance{}, map[string]fields{}
	for _, found := range full.Storage {
		out := instance{Life: found.Life}
		if found.OwnerTag != "" {
			out.Attachments = map[string]map[string]struct{}{"units": {"db/0": {}}}
		}
		status.Storage.Instances[strings.Replace(strings.TrimPrefix(found.Tag, "storage-"), "-", "/", 1)] = out
	}
	for _, v := range full.Volumes {
		status.Storage.Volumes[strings.ReplaceAll(strings.TrimPrefix(v.Tag, "volume-"), "-", "/")] = fields{"provider-id": v.Info.ID}
	}
	return printJSON(c, status, nil)
}

func (c *client) printOffers() error {
	type (
		connection struct {
			Consumer   string       `json:"source-model-uuid"`
			User       string       `json:"username"`
			RelationID int          `json:"relation-id"`
			Endpoint   string       `json:"endpoint"`
			State      printedState `json:"status"`
		}
		offer struct {
			URL         string       `json:"offer-url"`
			Connections []connection `json:"connections,omitempty"`
		}
	)
	m, _ := c.Model(c.modelUUID()) // the call refuses one that is missing
	list, err := ask[wire.Results[wire.Offer]](c, "ApplicationOffers", "ListApplicationOffers",
		wire.OfferQuery{Filters: []wire.OfferFilter{{Owner: m.Owner, Qualifier: m.Owner, Model: m.Name}}})
	offers := map[string]offer{}
	for _, found := range list.Results {
		out := offer{URL: found.URL}
		for _, to := range found.Connections {
			out.Connections = append(out.Connections,
				connection{strings.TrimPrefix(to.ModelTag, "model-"), to.User, to.RelationID, to.Endpoint, printedState{Current: to.Status.Status}})
		}
		offers[found.Name] = out
	}
	return printJSON(c, offers, err)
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
	type model struct {
		UUID string   `json:"model-uuid"`
		Sets []string `json:"disabled-commands,omitempty"`
	}
	list, err := ask[wire.BlockedModels](c, "Controller", "ListBlockedModels", struct{}{})
	models := []model{}
	for _, found := range list.Models {
		out := model{UUID: found.UUID}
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
