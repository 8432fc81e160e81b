package cmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
)

// otherClouds returns how to reach the clouds that a guess has passed over, or nil if the operator chose one.
func (w *wiring) otherClouds(t config.Target) func(context.Context, []string) ([]cloud.Provider, error) {
	if t.Cloud != "" || t.JujuCredential != "" {
		return nil
	}
	inferred, _ := w.inferCloud(t) // the target's own connector has reported that
	return func(ctx context.Context, inUse []string) (providers []cloud.Provider, err error) {
		for _, controller := range w.consulted[t.Name] {
			inUse = append(inUse, controller.CloudType())
		}
		for _, name := range slices.Sorted(maps.Keys(adapters)) {
			if name == inferred || !slices.Contains(inUse, name) {
				continue
			}
			more, err := w.connectTo(ctx, t.Name, name)
			if err != nil {
				return nil, fmt.Errorf("nothing was found in %s, but the controller also uses %s, which cannot be searched (%w): choose with --cloud",
					adapters[inferred].title, adapters[name].title, err)
			}
			providers = append(providers, more...)
		}
		return providers, nil
	}
}

// connectTo signs in only with what this machine has set up, so that no instance role is looked for.
func (w *wiring) connectTo(ctx context.Context, target, name string) ([]cloud.Provider, error) {
	if !adapters[name].configured() {
		return nil, errors.New("this machine has no credentials for it")
	}
	return adapters[name].connector(w, config.Target{Name: target}, nil)(ctx)
}
