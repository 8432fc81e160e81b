package juju

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// describe reads each part on its own, so that one failure leaves the others standing.
func (c *cli) describe(ctx context.Context, model *plan.RecordedModel) error {
	model.IgnoresRelease = model.IgnoresRelease || ignoresRelease(c.Version)
	status := c.readContents(ctx, "status", model)
	var contents error
	// In JSON a status always has storage, which one half-detached filesystem fails.
	if _, refused := errors.AsType[*commandError](status); refused {
		contents = c.readContents(ctx, "machines", model)
	} else if status != nil {
		return status
	}
	blocks := c.readBlocks(ctx, model)
	var offers error
	if model.CannotDestroy != "" {
		offers = errHiddenOffers
	} else if status != nil || len(model.Offers) > 0 {
		offers = c.readOffers(ctx, model)
	}
	if lacksAge(*model, c.Version) {
		history, _ := query[[]wire.State](ctx, c, "show-status-log", "--model", c.model(model.UUID), "--type=model") // else unknown
		model.Since = lastDestroying(history)
	}
	noteGaps(model, status, blocks, offers)
	return contents
}

func (c *cli) readContents(ctx context.Context, name string, model *plan.RecordedModel) error {
	found, err := c.read(ctx, command{args: []string{name, "--model", c.model(model.UUID), "--format=json", "--utc"}, timeout: statusTimeout})
	if err != nil {
		return err
	}
	if len(found.contents) != 1 || found.contents[0].Name != model.Name {
		return fmt.Errorf("juju %s did not describe that model", name)
	}
	s := found.contents[0]
	model.Machines, model.HasMachines, model.Volumes, model.HasStorage = s.Machines, s.HasMachines, s.Volumes, s.HasStorage
	model.Offers, model.Consumed, model.Problems, model.Since = s.Offers, s.Consumed, s.Problems, s.Since
	if name == "status" {
		model.IgnoresRelease, model.AttachedStorage = s.IgnoresRelease, s.AttachedStorage
	}
	return nil
}

func (c *cli) readBlocks(ctx context.Context, model *plan.RecordedModel) error {
	blocks, err := query[[]struct {
		Set string `json:"command-set"`
	}](ctx, c, "disabled-commands", "--model", c.model(model.UUID))
	for _, block := range blocks {
		model.Blocks = append(model.Blocks, cmp.Or(block.Set, "all"))
	}
	if err == nil || !strings.Contains(err.Error(), "permission denied") || !c.superuser() {
		return err
	}
	access{user: c.User, superuser: true, level: noAccess}.fill(model)
	all, err := query[[]printed.BlockedModel](ctx, c, "disabled-commands", "--model", c.model(model.UUID), "--all")
	for _, blocked := range all {
		if blocked.UUID == model.UUID {
			model.Blocks = blocked.Sets
		}
	}
	return err
}

// query runs a listing. With nothing to list, juju may print nothing.
func query[T any](ctx context.Context, c *cli, args ...string) (result T, err error) {
	stdout, stderr, err := c.run(ctx, command{args: slices.Concat(args, []string{"--format=json"})})
	if failure := failureLine.FindString(stderr); failure != "" {
		return result, &commandError{args[0], failure}
	}
	if err != nil || len(bytes.TrimSpace(stdout)) == 0 {
		return result, err
	}
	if decode(stdout, &result) != nil {
		return result, fmt.Errorf("the output of juju %s cannot be read", args[0])
	}
	return result, nil
}

func (c *cli) readOffers(ctx context.Context, model *plan.RecordedModel) error {
	offers, err := query[map[string]printed.Offer](ctx, c, "offers", "--model", c.model(model.UUID))
	if err != nil {
		return err
	}
	return addConnections(model, offers)
}
