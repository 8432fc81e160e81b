package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

// cli reaches a controller through the juju command, which holds the tokens of
// accounts that have no password. It names a model only by UUID.
type cli struct {
	dialer
	// anonymous is for the logins that need no password.
	anonymous *api
}

func (c *cli) close() {}

func (c *cli) model(uuid string) string { return c.name + ":" + uuid }

func (c *cli) list(ctx context.Context) (plan.Controller, []plan.RecordedModel) {
	standing := c.standing()
	models, err := c.models(ctx)
	if err != nil {
		standing.Silent, standing.Detail = c.silent(ctx), err.Error()
		return standing, nil
	}
	standing.Answered, standing.Version, standing.Proxy = true, c.Version, c.mayBeJAAS()
	standing.Superuser = c.superuser()
	standing.Detail = "the juju command may leave models out of its list: " + c.cureForPartialList()
	return standing, models
}

func (c *cli) cureForPartialList() string {
	if !c.superuser() || c.OIDC {
		return "use a superuser whose password is in the client store"
	}
	return fmt.Sprintf("`juju login` stores no password, so add the line `password: ...` under `user: %s` in %s",
		c.User, filepath.Join(c.storeDir, "accounts.yaml"))
}

// superuser reads the store again, since juju notes the access at each login.
func (c *cli) superuser() bool {
	latest, err := readAccount(c.storeDir, c.name)
	return err == nil && latest.Access == "superuser"
}

func (c *cli) silent(ctx context.Context) bool {
	socket, err := c.open(ctx, controllerPath)
	if err == nil {
		_ = socket.CloseNow()
	}
	return errors.Is(err, errSilent)
}

func (c *cli) identities(ctx context.Context) ([]identity, error) {
	args := []string{"models", "--controller", c.name, "--format=json"}
	if c.superuser() {
		args = append(args, "--all") // Juju 4.0 refuses it from anyone else
	}
	found, err := c.read(ctx, command{args: args})
	return found.identities, err
}

// mayBeJAAS goes by its public certificate or its single sign-on.
func (c *cli) mayBeJAAS() bool { return c.CACert == "" || c.OIDC }

func (c *cli) models(ctx context.Context) ([]plan.RecordedModel, error) {
	identities, err := c.identities(ctx)
	if err != nil {
		return nil, err
	}
	superuser := c.superuser()
	var models []plan.RecordedModel
	for _, id := range identities {
		if !c.mayBeJAAS() && !agree(id.ControllerUUID, c.UUID) {
			return nil, anotherController(id.ControllerUUID, c.UUID)
		}
		id.ControllerName, id.ControllerUUID = c.name, cmp.Or(id.ControllerUUID, c.UUID)
		id.IgnoresRelease = id.IgnoresRelease || ignoresRelease(c.Version)
		access{user: c.User, superuser: superuser, level: id.access}.fill(&id.RecordedModel)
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

// moved needs no password, and so no juju command.
func (c *cli) moved(ctx context.Context, uuid string) (bool, error) {
	if c.mayBeJAAS() {
		return false, fmt.Errorf("%w: the juju command cannot tell a model that is gone from one that has moved or is not shared", errors.ErrUnsupported)
	}
	return c.anonymous.knock(ctx, uuid)
}

// isOldClient reports whether the command is 2.9's, which has other flags.
func (c *cli) isOldClient(ctx context.Context) (bool, error) {
	stdout, _, err := c.run(ctx, command{args: []string{"version"}})
	return major(strings.TrimSpace(string(stdout))) == 2, err
}
