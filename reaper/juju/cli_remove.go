package juju

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

// operand is a word that juju cannot take for a flag.
var operand = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9@+._/:-]*$`)

func (c *cli) destroy(ctx context.Context, uuid string, how destruction) error {
	old, err := c.isOldClient(ctx)
	if err != nil {
		return err
	}
	consent, storage := "--no-prompt", "--destroy-storage"
	if old {
		consent = "-y"
	}
	if how.releaseStorage {
		storage = "--release-storage"
	}
	args := []string{"destroy-model", c.model(uuid), consent, storage, "--force", "--no-wait"}
	if how.drop {
		args = append(args, "--timeout=0s")
	}
	// The command goes on to wait for the model's end, which is the caller's job.
	_, _, err = c.run(ctx, command{args: args, until: "Waiting for"})
	if err == nil {
		return nil
	}
	model, listed, listErr := c.find(ctx, uuid)
	if listErr == nil && (!listed || errors.Is(err, context.DeadlineExceeded) && model.Life != "alive") {
		return nil
	}
	return err
}

func (c *cli) find(ctx context.Context, uuid string) (model plan.RecordedModel, listed bool, err error) {
	models, err := c.models(ctx)
	if i := slices.IndexFunc(models, func(m plan.RecordedModel) bool { return m.UUID == uuid }); i >= 0 {
		return models[i], true, nil
	}
	return model, false, err
}

func (c *cli) removeMachine(ctx context.Context, uuid, machine string) error {
	old, err := c.isOldClient(ctx)
	if err != nil {
		return err
	}
	args := []string{"remove-machine", "--model", c.model(uuid), "--force", "--no-wait", "--keep-instance"}
	if !old {
		args = append(args, "--no-prompt")
	}
	return c.remove(ctx, args, machine)
}

func (c *cli) removeConsumed(ctx context.Context, uuid, name string) error {
	return c.remove(ctx, []string{"remove-saas", "--model", c.model(uuid), "--force", "--no-wait"}, name)
}

// removeOffer first checks that the model's name, which is all that an offer's
// URL holds, still means this model.
func (c *cli) removeOffer(ctx context.Context, model plan.RecordedModel, name string) error {
	current, listed, err := c.find(ctx, model.UUID)
	if err != nil || !listed {
		return err
	}
	if current.Owner == "" {
		return errors.New("juju models does not name its owner")
	}
	return c.remove(ctx, []string{"remove-offer", "--controller", c.name, "--force", "-y"}, current.Owner+"/"+current.Name+"."+name)
}

func (c *cli) remove(ctx context.Context, args []string, what string) error {
	if !operand.MatchString(what) {
		return fmt.Errorf("%q is not a name that Juju gives", what)
	}
	_, _, err := c.run(ctx, command{args: append(args, what)})
	if failure, ok := errors.AsType[*commandError](err); ok &&
		(strings.HasSuffix(failure.message, " not found") || strings.HasSuffix(failure.message, " does not exist")) &&
		!strings.Contains(failure.message, "controller "+c.name) {
		return nil
	}
	return err
}
