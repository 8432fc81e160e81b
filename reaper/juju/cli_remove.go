package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// operand is a word that juju cannot take for a flag.
var operand = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9@+._/:-]*$`)

func (c *cli) stage(ctx context.Context, uuid string) (stage, error) {
	if major(c.Version) >= 4 {
		return stageEarlier, nil
	}
	found, err := c.identities(ctx)
	if i := slices.IndexFunc(found, func(id identity) bool { return id.UUID == uuid }); i >= 0 {
		return stageOf(found[i].Life, found[i].message), nil
	}
	return stageUnlisted, err
}

func (c *cli) destroy(ctx context.Context, uuid string, how destruction) error {
	old, err := c.isOldClient(ctx)
	if err := cmp.Or(err, cloud.CheckUnexpired(ctx)); err != nil {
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
	model = list.First(models, func(m plan.RecordedModel) bool { return m.UUID == uuid })
	return model, model.UUID != "", err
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
	return c.remove(ctx, uuid, command{args: args}, machine)
}

func (c *cli) removeConsumed(ctx context.Context, uuid, name string) error {
	return c.remove(ctx, uuid, command{args: []string{"remove-saas", "--model", c.model(uuid), "--force", "--no-wait"}}, name)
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
	store, err := c.storeWithCurrent(current)
	if err != nil {
		return fmt.Errorf("making a client store for juju remove-offer: %w", err)
	}
	defer os.RemoveAll(store)
	cmd := command{args: []string{"remove-offer", "--controller", c.name, "--force", "-y"}, store: store}
	return c.remove(ctx, model.UUID, cmd, current.Owner+"/"+current.Name+"."+name)
}

// storeWithCurrent copies the login into a store whose current model is the one
// given. juju remove-offer insists on having one, and does not heed JUJU_MODEL.
// The copy is inside the user's store, where a confined snap can read it.
func (c *cli) storeWithCurrent(model plan.RecordedModel) (dir string, err error) {
	if dir, err = os.MkdirTemp(c.storeDir, "reaper-"); err != nil {
		return "", err
	}
	name := model.Owner + "/" + model.Name
	cache := fmt.Sprintf("controllers: {%q: {models: {%q: {uuid: %q, type: iaas}}, current-model: %q}}\n", c.name, name, model.UUID, name)
	err = errors.Join(os.Mkdir(filepath.Join(dir, "cookies"), 0o700), os.WriteFile(filepath.Join(dir, "models.yaml"), []byte(cache), 0o600))
	for _, file := range []string{"controllers.yaml", "accounts.yaml", filepath.Join("cookies", c.name+".json")} {
		if data, readErr := os.ReadFile(filepath.Join(c.storeDir, file)); readErr == nil { // juju says what it misses
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, file), data, 0o600))
		}
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// remove succeeds if juju does not find the thing, or no longer lists its model.
func (c *cli) remove(ctx context.Context, uuid string, cmd command, what string) error {
	if !operand.MatchString(what) {
		return fmt.Errorf("%q is not a name that Juju gives", what)
	}
	if err := cloud.CheckUnexpired(ctx); err != nil {
		return err
	}
	cmd.args = append(cmd.args, what)
	_, _, err := c.run(ctx, cmd)
	failure, refused := errors.AsType[*commandError](err)
	if !refused {
		return err
	}
	message := strings.TrimSuffix(failure.message, " (not found)")
	if (strings.HasSuffix(message, " not found") || strings.HasSuffix(message, " does not exist")) &&
		!strings.Contains(message, "controller "+c.name) && !metVanishingModel(message) {
		return nil
	}
	if _, listed, listErr := c.find(ctx, uuid); listErr == nil && !listed {
		return nil
	}
	return err
}
