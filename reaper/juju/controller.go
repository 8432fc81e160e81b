package juju

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// Options adjust how a Controller connects.
type Options struct {
	// Dial replaces the real network, and any proxy that the environment names.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// Forward opens a tunnel. Its error is of class cloud.NotFound only if no pod runs at the far end.
	Forward func(context.Context, Tunnel) (net.Conn, error)
	// Run replaces the juju command. It is given the client store's folder.
	Run func(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error
	// Log receives each call at level Debug, without its parameters.
	Log *slog.Logger
}

// profile is what the client store knows of one controller.
type profile struct {
	name     string
	storeDir string
	storedController
	account
}

// standing is what can be said of the controller before it answers.
func (p profile) standing() plan.Controller {
	return plan.Controller{Name: p.name, UUID: p.UUID, User: p.User}
}

// source is a way to reach a controller: its API, or the juju command.
type source interface {
	list(ctx context.Context) (plan.Controller, []plan.RecordedModel)
	clouds(ctx context.Context) ([]Cloud, error)
	describe(ctx context.Context, model *plan.RecordedModel) error
	config(ctx context.Context, uuid string) (wire.Config, error)
	moved(ctx context.Context, uuid string) (bool, error)
	stage(ctx context.Context, uuid string) (stage, error)
	destroy(ctx context.Context, uuid string, how destruction) error
	removeMachine(ctx context.Context, uuid, machine string) error
	removeOffer(ctx context.Context, model plan.RecordedModel, name string) error
	removeConsumed(ctx context.Context, uuid, name string) error
	close()
}

type destruction struct{ releaseStorage, drop bool }

// Controller is a Juju controller. It is safe for concurrent use, connects when
// first used and again after a lost connection, bounds every call in time and
// caches no answer but the models' configs. Removing what is already gone succeeds.
type Controller struct {
	name, uuid string
	home       plan.RecordedModel
	source     source
	stages     *stageClock
	// configs holds the latest modelConfig of each model, by UUID.
	configs *sync.Map
	// hosts holds the host in the endpoint of each cloud, by its name.
	hosts *sync.Map
}

func newController(p profile, options Options) *Controller {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Run == nil {
		options.Run = execJuju
	}
	options.Log = options.Log.With("controller", p.name)
	c := &Controller{name: p.name, uuid: p.UUID, configs: new(sync.Map), hosts: new(sync.Map), stages: new(stageClock)}
	c.home = plan.RecordedModel{IsController: true, Provider: p.CloudType, Cloud: p.Cloud, Region: p.Region}
	d := dialer{profile: p, Options: options}
	if p.Password == "" || p.OIDC {
		c.source = &cli{dialer: d, anonymous: newAPI(d)}
	} else {
		c.source = newAPI(d)
	}
	return c
}

// Name returns the client's alias for the controller.
func (c *Controller) Name() string { return c.name }

// UUID returns the controller's UUID as the client store has it.
func (c *Controller) UUID() string { return c.uuid }

// Home returns what the client store tells of the controller's own model: its cloud and region.
func (c *Controller) Home() plan.RecordedModel { return c.home }

// Close drops the connection, once any call on it has returned.
func (c *Controller) Close() { c.source.close() }

// List returns the controller's standing and its models, without their
// contents. Failure is told in the plan.Controller.
func (c *Controller) List(ctx context.Context) (plan.Controller, []plan.RecordedModel) {
	standing, models := c.source.list(ctx)
	for range relists {
		if standing.Answered || !metVanishingModel(standing.Detail) {
			break
		}
		if async.Sleep(ctx, relistPause) {
			standing, models = c.source.list(ctx)
		}
	}
	sortModels(models)
	c.addClusterHosts(ctx, models)
	for i := range models {
		c.recallConfig(&models[i])
	}
	return standing, models
}

const (
	relists     = 5
	relistPause = time.Second
)

// metVanishingModel recognises the error, which has no code, that Juju 4.0 gives
// any call that touches a model as it goes. A list of all models touches each.
func metVanishingModel(message string) bool { return strings.Contains(message, "database not found") }

// Describe reads a listed model's machines, storage, offers and blocks afresh.
// Failure is told in its Has fields, with Problems if the machines are unread
// and Gaps for any other part.
func (c *Controller) Describe(ctx context.Context, model plan.RecordedModel) plan.RecordedModel {
	model.HasMachines, model.HasStorage, model.HasGuards = false, false, false
	model.Machines, model.Volumes, model.Offers, model.AttachedStorage = nil, nil, nil, nil
	model.Applications = nil
	model.Consumed, model.Blocks, model.Problems, model.Gaps = nil, nil, nil, nil
	if err := c.on(model.UUID, "read", func() error { return c.source.describe(ctx, &model) }); err != nil {
		model.Problems = append(model.Problems, err.Error())
	}
	// All that is still to come for a dead model is the pass that goes by tags.
	model.IgnoresRelease = model.IgnoresRelease && model.Life != "dead"
	return model
}

// DescribeWithConfig is Describe and then ReadConfig, with one login for both. A login costs more than their calls.
func (c *Controller) DescribeWithConfig(ctx context.Context, model plan.RecordedModel) plan.RecordedModel {
	login := &modelLogin{}
	defer login.close()
	ctx = context.WithValue(ctx, sharedLogin{model.UUID}, login)
	return c.ReadConfig(ctx, c.Describe(ctx, model))
}

// Moved reports whether the controller redirects a model elsewhere. False with
// no error means that the controller said it does not have the model. The error
// is plan.ErrStillThere if it has, and errors.ErrUnsupported if this route could never tell.
func (c *Controller) Moved(ctx context.Context, uuid string) (moved bool, err error) {
	err = c.on(uuid, "trace", func() error {
		moved, err = c.source.moved(ctx, uuid)
		return err
	})
	return moved, err
}

// DestroyModel starts a forced destroy with no grace period. Juju ends it by
// deleting everything that has the model's tag.
func (c *Controller) DestroyModel(ctx context.Context, model plan.RecordedModel, releaseStorage bool) error {
	return c.on(model.UUID, "destroy", func() error {
		return c.destroy(ctx, model, destruction{releaseStorage: releaseStorage})
	})
}

// DropModel is DestroyModel with a timeout of 0: Juju forgets the model without
// waiting for it to empty.
func (c *Controller) DropModel(ctx context.Context, model plan.RecordedModel, releaseStorage bool) error {
	return c.on(model.UUID, "drop", func() error {
		return c.destroy(ctx, model, destruction{releaseStorage: releaseStorage, drop: true})
	})
}

func (c *Controller) destroy(ctx context.Context, model plan.RecordedModel, how destruction) error {
	if how.drop || ending(model.Life) {
		if gone, err := c.finishesAlone(ctx, model.UUID); gone || err != nil {
			return err
		}
	}
	err := c.source.destroy(ctx, model.UUID, how)
	if !errors.Is(err, cloud.ErrExpired) {
		c.stages.restart(model.UUID)
	}
	return err
}

// RemoveMachine removes a machine's record by force, and keeps its instance.
func (c *Controller) RemoveMachine(ctx context.Context, model plan.RecordedModel, machine string) error {
	return c.on(model.UUID, "remove machine "+machine+" of", func() error { return c.source.removeMachine(ctx, model.UUID, machine) })
}

// RemoveOffer removes one of the model's offers by force, with its relations.
func (c *Controller) RemoveOffer(ctx context.Context, model plan.RecordedModel, offer plan.Offer) error {
	return c.on(model.UUID, "remove offer "+offer.Name+" of", func() error { return c.source.removeOffer(ctx, model, offer.Name) })
}

// RemoveConsumed removes an offer that the model consumes, by force.
func (c *Controller) RemoveConsumed(ctx context.Context, model plan.RecordedModel, name string) error {
	return c.on(model.UUID, "remove consumed offer "+name+" of", func() error { return c.source.removeConsumed(ctx, model.UUID, name) })
}

// on runs an operation on a model. Without a whole UUID, Juju would pick a
// model by name or by default, so nothing is run.
func (c *Controller) on(uuid, verb string, run func() error) error {
	if !plan.IsUUID(uuid) {
		return fmt.Errorf("controller %s: cannot %s model %q: that is not a UUID", c.name, verb, uuid)
	}
	if err := run(); err != nil {
		return fmt.Errorf("controller %s: cannot %s model %s: %w", c.name, verb, uuid, err)
	}
	return nil
}
