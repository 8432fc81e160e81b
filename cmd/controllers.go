package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju"
)

// controller returns the client store's controller with that name or UUID.
func (w *wiring) controller(nameOrUUID string) (*juju.Controller, error) {
	store, err := w.store()
	if err != nil {
		return nil, err
	}
	if store == nil {
		return nil, fmt.Errorf("%w %q: there is no Juju client here; set JUJU_DATA, or use --no-juju", juju.ErrUnknownController, nameOrUUID)
	}
	controller, err := store.Controller(nameOrUUID, juju.Options{Dial: w.host.Dial, Forward: w.forward, Run: w.host.Juju, Log: w.log})
	if err != nil {
		return nil, err
	}
	w.opened = append(w.opened, controller)
	return controller, nil
}

// expandAll puts every controller of the client in the place of "all", unless one has that name.
// Where the client has none the word stays, and is refused as any unknown name is.
func (w *wiring) expandAll(names []string) []string {
	if !slices.Contains(names, config.All) {
		return names
	}
	store, _ := w.store() // opening a controller reports that
	if store == nil || len(store.ControllerNames()) == 0 || slices.Contains(store.ControllerNames(), config.All) {
		return names
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == config.All }), store.ControllerNames())
}

// resolveSelection turns the controllers of --all-models into UUIDs. A UUID
// need not be known, since the cloud's tags are enough to select by.
func (w *wiring) resolveSelection() (plan.Selection, error) {
	s := plan.Selection{Models: w.selection.models, Tags: w.selection.tags}
	for _, name := range w.expandAll(w.selection.allOf) {
		uuid := strings.ToLower(name)
		if !plan.IsUUID(uuid) {
			controller, err := w.controller(name)
			if err != nil {
				return s, err
			}
			uuid = controller.UUID()
		}
		if !slices.Contains(s.Controllers, uuid) {
			s.Controllers = append(s.Controllers, uuid)
		}
	}
	return s, nil
}

// wanted is a controller to ask. An optional one is passed over if unknown.
type wanted struct {
	name     string
	optional bool
}

// controllers returns those to consult for a target, each once.
func (w *wiring) controllers(t config.Target) ([]*juju.Controller, error) {
	list, err := w.wantedControllers(t)
	if err != nil {
		return nil, err
	}
	// Even --no-juju does not skip the check that a dead controller is dead.
	for _, uuid := range t.Policy.DeadControllers {
		list = append(list, wanted{uuid, true})
	}
	var controllers []*juju.Controller
	for _, want := range list {
		controller, err := w.controller(want.name)
		switch {
		case want.optional && errors.Is(err, juju.ErrUnknownController):
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(controllers, func(c *juju.Controller) bool { return c.UUID() == controller.UUID() }):
			controllers = append(controllers, controller)
		}
	}
	w.consulted[t.Name] = controllers
	return controllers, nil
}

// addAside gives a target the Juju client's other controllers. Any of them may have a model that looks gone.
func (w *wiring) addAside(t config.Target, target *reaper.Target) error {
	// A kill that is told to ask none goes by the operator's word. A TTL is nobody's word for one model.
	if t.NoJuju && !t.Policy.Expires() {
		return nil
	}
	store, err := w.store()
	if store == nil || err != nil {
		return err
	}
	for _, name := range store.ControllerNames() {
		controller, err := w.controller(name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(w.consulted[t.Name], func(c *juju.Controller) bool { return c.UUID() == controller.UUID() }) {
			continue
		}
		if t.NoJuju {
			why := t.Sources["no-juju"] + " says not to ask it: drop that, or run juju unregister " + name + " if it is gone"
			target.Unasked = append(target.Unasked, plan.Controller{Name: name, UUID: controller.UUID(), Aside: true, Detail: why})
		} else {
			target.Aside = append(target.Aside, controller)
		}
	}
	return nil
}

func (w *wiring) wantedControllers(t config.Target) ([]wanted, error) {
	var list []wanted
	needsDefault := len(w.selection.models) == 0
	for _, model := range w.selection.models {
		if model.Controller == "" {
			needsDefault = true
		} else {
			// A saved file may name a controller that this machine does not know.
			// Beside --no-juju, the controller before a UUID only says where to look.
			list = append(list, wanted{model.Controller, len(t.Records) > 0 || (t.NoJuju && model.UUID != "")})
		}
	}
	for _, name := range w.expandAll(t.Controllers) {
		selects := slices.Contains(w.expandAll(w.selection.allOf), name)
		if id := strings.ToLower(name); plan.IsUUID(id) {
			name = id
		}
		list = append(list, wanted{name, selects})
	}
	if t.NoJuju {
		if i := slices.IndexFunc(list, func(c wanted) bool { return !c.optional }); i >= 0 {
			return nil, usagef("controller %q is named, but %s says to ask none: drop one", list[i].name, t.Sources["no-juju"])
		}
		return nil, nil
	}
	if len(t.Controllers) > 0 || len(t.Records) > 0 || !needsDefault {
		return list, nil
	}
	defaults, err := w.defaultControllers()
	return append(list, defaults...), err
}

// defaultControllers are those of a saved plan, or else the client's current one.
func (w *wiring) defaultControllers() ([]wanted, error) {
	if w.saved != nil && len(w.saved.Controllers) > 0 {
		var list []wanted
		for _, controller := range w.saved.Controllers {
			list = append(list, wanted{name: controller.UUID})
		}
		return list, nil
	}
	store, err := w.store()
	if store == nil || err != nil {
		return nil, err
	}
	name, err := store.Default()
	if name == "" || err != nil {
		return nil, err
	}
	return []wanted{{name: name}}, nil
}
