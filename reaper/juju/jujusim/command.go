package jujusim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// errSilent is a failure that the command has already reported in its own way.
var errSilent = errors.New("exit status 1")

// client is one run of the juju command.
type client struct {
	*Controller
	args           []string
	user           string
	currentModel   string
	stdout, stderr io.Writer
}

var commands = map[string]func(*client) error{
	"version": (*client).printVersion, "clouds": (*client).printClouds, "models": (*client).printModels, "status": (*client).printStatus,
	"machines": (*client).printMachines, "offers": (*client).printOffers, "disabled-commands": (*client).printBlocks,
	"model-config": (*client).printConfig, "show-status-log": (*client).printHistory, "destroy-model": (*client).destroyModel,
	"remove-machine": (*client).removeMachine, "remove-saas": (*client).removeSaas, "remove-offer": (*client).removeOffer,
}

// Command is the juju command, as far as reaper uses it, for the user who is
// logged in to the client store. It prints only JSON, knows a model only as
// CONTROLLER:UUID, and does not wait for a destroy. Its calls reach Intercept.
func (c *Controller) Command(_ context.Context, store string, args []string, stdout, stderr io.Writer) error {
	run := &client{Controller: c, args: args, stdout: stdout, stderr: stderr}
	run.user, run.currentModel = c.stored(store, "accounts.yaml").User, c.stored(store, "models.yaml").Current
	var err error
	switch _, known := c.Model(run.modelUUID()); {
	case len(args) == 0 || commands[args[0]] == nil:
		err = errors.New("that command is not simulated")
	case run.modelUUID() != "" && !known:
		err = fmt.Errorf("%s not found", run.modelUUID())
	default:
		err = commands[args[0]](run)
	}
	if err != nil && !errors.Is(err, errSilent) {
		fmt.Fprintln(stderr, "ERROR", err)
	}
	return err
}

type storeEntry struct {
	User    string `yaml:"user"`
	Current string `yaml:"current-model"`
}

// stored is empty for a file that cannot be read, which fails the command later.
func (c *Controller) stored(store, name string) storeEntry {
	var file struct {
		Controllers map[string]storeEntry `yaml:"controllers"`
	}
	data, _ := os.ReadFile(filepath.Join(store, name))
	_ = yaml.Unmarshal(data, &file)
	return file.Controllers[c.options.Name]
}

func (c *client) has(flag string) bool { return slices.Contains(c.args, flag) }
func (c *client) operand() string      { return c.args[len(c.args)-1] }

func (c *client) modelUUID() string {
	for _, arg := range c.args {
		if uuid, found := strings.CutPrefix(arg, c.options.Name+":"); found {
			return uuid
		}
	}
	return ""
}

// ask logs in, to the model if the facade is a model's, and makes one call.
func ask[R, P any](c *client, facade, method string, params P) (result R, err error) {
	p := &peer{}
	if !slices.Contains(controllerFacades, facade) {
		p.model = c.modelUUID()
	}
	login := wire.Login{AuthTag: "user-" + c.user, Credentials: c.options.Password, ClientVersion: c.options.Version}
	if _, err := send(c, p, "Admin", "Login", login); err != nil {
		return result, err
	}
	response, err := send(c, p, facade, method, params)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(response, &result)
}

func send[P any](c *client, p *peer, facade, method string, params P) (json.RawMessage, error) {
	data, err := json.Marshal(params)
	var down bool
	if c.locked(func() { down = c.down }); err != nil || down {
		return nil, cmp.Or(err, errRefused)
	}
	reply, fault := c.carryOut(p, wire.Request{Facade: facade, Version: c.offered(p, facade), Method: method, Params: data})
	switch {
	case fault.Hang || fault.Disconnect:
		return nil, errors.New("connection is shut down")
	case reply.Error != "" || reply.Code != "":
		return nil, &wire.Error{Message: reply.Error, Code: reply.Code}
	}
	return reply.Response, nil
}

// change makes a bulk call of one item, and returns the item's refusal apart.
func change[P any](c *client, facade, method string, params P) (refusal, err error) {
	reply, err := ask[outcomes](c, facade, method, params)
	if err == nil && reply.Results[0].Error != nil {
		refusal = errors.New(reply.Results[0].Error.Message)
	}
	return refusal, err
}

func (c *client) haste() wire.Haste { return wire.Haste{Force: c.has("--force")} }

func (c *client) destroyModel() error {
	model := wire.DestroyModel{Tag: "model-" + c.modelUUID(), DestroyStorage: c.has("--destroy-storage"), Haste: c.haste()}
	if c.has("--timeout=0s") {
		model.Timeout = new(time.Duration(0))
	}
	refusal, err := change(c, "ModelManager", "DestroyModels", wire.DestroyModels{Models: []wire.DestroyModel{model}})
	fmt.Fprint(c.stderr, "Destroying model")
	if err = cmp.Or(err, refusal); err == nil {
		fmt.Fprint(c.stderr, "\nWaiting for model to be removed...")
	}
	return err
}

func (c *client) removeMachine() error {
	tag := "machine-" + strings.ReplaceAll(c.operand(), "/", "-")
	refusal, err := change(c, "MachineManager", "DestroyMachineWithParams",
		wire.DestroyMachines{Tags: []string{tag}, Keep: c.has("--keep-instance"), Haste: c.haste()})
	if refusal != nil {
		return fmt.Errorf("removing machine failed: %w", refusal)
	}
	return err
}

func (c *client) removeSaas() error {
	refusal, err := change(c, "Application", "DestroyConsumedApplications",
		wire.DestroyConsumed{Applications: []wire.Consumed{{Tag: "application-" + c.operand(), Haste: c.haste()}}})
	if refusal != nil {
		fmt.Fprintf(c.stderr, "removing SAAS application %s failed: %v\n", c.operand(), refusal)
		return errSilent
	}
	return err
}

func (c *client) removeOffer() error {
	if c.currentModel == "" {
		return errors.New("No selected model.") //nolint:staticcheck,revive // as juju has it
	}
	refusal, err := change(c, "ApplicationOffers", "DestroyOffers", wire.DestroyOffers{URLs: []string{c.operand()}, Force: c.has("--force")})
	return cmp.Or(err, refusal)
}
