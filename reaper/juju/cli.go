package juju

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

// cli reaches a controller through the juju command, which holds the tokens of
// accounts that have no password. It names a model only by UUID.
type cli struct{ dialer }

func (c *cli) close() {}

func (c *cli) model(uuid string) string { return c.name + ":" + uuid }

func (c *cli) list(ctx context.Context) (plan.Controller, []plan.RecordedModel) {
	standing := c.standing()
	models, err := c.models(ctx)
	if err != nil {
		standing.Silent, standing.Detail = c.silent(ctx), err.Error()
		return standing, nil
	}
	standing.Answered, standing.Version = true, c.Version
	standing.Detail = "the juju command may leave models out of its list: use a superuser whose password is in the client store"
	return standing, models
}

func (c *cli) silent(ctx context.Context) bool {
	if c.Tunnel != nil {
		return false
	}
	socket, err := c.open(ctx, controllerPath)
	if err == nil {
		_ = socket.CloseNow()
	}
	return errors.Is(err, errSilent)
}

func (c *cli) models(ctx context.Context) ([]plan.RecordedModel, error) {
	args := []string{"models", "--controller", c.name, "--format=json"}
	if c.Access == "superuser" {
		args = append(args, "--all") // Juju 4.0 refuses it from anyone else
	}
	found, err := c.read(ctx, command{args: args})
	if err != nil {
		return nil, err
	}
	// JAAS has a public certificate, and its models have other controllers.
	direct := c.CACert != "" && !c.OIDC
	var models []plan.RecordedModel
	for _, id := range found.identities {
		if direct && !agree(id.ControllerUUID, c.UUID) {
			return nil, anotherController(id.ControllerUUID, c.UUID)
		}
		id.ControllerName, id.ControllerUUID = c.name, cmp.Or(id.ControllerUUID, c.UUID)
		id.IgnoresRelease = id.IgnoresRelease || ignoresRelease(c.Version)
		models = append(models, id.RecordedModel)
	}
	return models, nil
}

func (c *cli) read(ctx context.Context, cmd command) (outputs, error) {
	var found outputs
	stdout, stderr, err := c.run(ctx, cmd)
	if err != nil {
		return found, err
	}
	if err := found.add("", stdout); err != nil {
		return found, fmt.Errorf("the output of juju %s: %w", cmd.args[0], err)
	}
	// juju can print a part of the answer, complain, and still exit 0.
	if complaint := errorLine.FindString(stderr); complaint != "" {
		for i := range found.contents {
			found.contents[i].Problems = append(found.contents[i].Problems, "juju reported: "+complaint)
		}
	}
	return found, nil
}

func (c *cli) describe(ctx context.Context, model *plan.RecordedModel) error {
	found, err := c.read(ctx, command{args: []string{"status", "--model", c.model(model.UUID), "--format=json", "--utc"}, timeout: statusTimeout})
	if err != nil {
		return err
	}
	if len(found.contents) != 1 || found.contents[0].Name != model.Name {
		return errors.New("juju status did not describe that model")
	}
	s := found.contents[0]
	model.Machines, model.HasMachines, model.Volumes, model.HasStorage = s.Machines, s.HasMachines, s.Volumes, s.HasStorage
	model.Offers, model.Consumed, model.Problems, model.Since = s.Offers, s.Consumed, s.Problems, s.Since

	blocks, err := query[[]struct {
		Set string `json:"command-set"`
	}](ctx, c, "disabled-commands", model.UUID)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		model.Blocks = append(model.Blocks, cmp.Or(block.Set, "all"))
	}
	if len(model.Offers) > 0 {
		offers, err := c.offers(ctx, model.UUID)
		if err = cmp.Or(err, addConnections(model, offers)); err != nil {
			return err
		}
	}
	model.HasGuards = true
	return nil
}

// query runs a listing on a model. With nothing to list, juju may print nothing.
func query[T any](ctx context.Context, c *cli, name, uuid string) (result T, err error) {
	stdout, _, err := c.run(ctx, command{args: []string{name, "--model", c.model(uuid), "--format=json"}})
	if err != nil || len(bytes.TrimSpace(stdout)) == 0 {
		return result, err
	}
	if decode(stdout, &result) != nil {
		return result, fmt.Errorf("the output of juju %s cannot be read", name)
	}
	return result, nil
}

func (c *cli) offers(ctx context.Context, uuid string) (map[string]plan.Offer, error) {
	listed, err := query[map[string]struct {
		URL         string `json:"offer-url"`
		Connections []struct {
			Consumer   string `json:"source-model-uuid"`
			User       string `json:"username"`
			RelationID int    `json:"relation-id"`
			Endpoint   string `json:"endpoint"`
			State      state  `json:"status"`
		} `json:"connections"`
	}](ctx, c, "offers", uuid)
	offers := map[string]plan.Offer{}
	for name, found := range listed {
		offer := plan.Offer{Name: name, URL: found.URL}
		for _, c := range found.Connections {
			offer.Connections = append(offer.Connections, plan.Connection{
				ConsumerUUID: c.Consumer, RelationID: c.RelationID, Endpoint: c.Endpoint, User: c.User, Status: c.State.Current,
			})
		}
		offers[name] = offer
	}
	return offers, err
}

func (c *cli) moved(context.Context, string) (bool, error) {
	return false, errors.New("the juju command cannot tell a model that is gone from one that has moved or is not shared")
}

// isOldClient reports whether the command is 2.9's, which has other flags.
func (c *cli) isOldClient(ctx context.Context) (bool, error) {
	stdout, _, err := c.run(ctx, command{args: []string{"version"}})
	return major(strings.TrimSpace(string(stdout))) == 2, err
}
