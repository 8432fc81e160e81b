package jujusim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

type outcomes = wire.Results[wire.Outcome]

var (
	errBlocked   = &wire.Error{Message: "the operation has been blocked", Code: wire.CodeBlocked}
	errMigrating = &wire.Error{Message: "the model is migrating", Code: "model migration in progress"}
)

func each[T any](items []T, do func(T) *wire.Error) (outcomes, *wire.Error) {
	return outcomes{Results: list.Map(items, func(item T) wire.Outcome { return wire.Outcome{Error: do(item)} })}, nil
}

// refuseRemoval applies to the things in a model, which a block of
// destroy-model alone does not cover.
func (x *exchange) refuseRemoval() *wire.Error {
	r := x.model
	if level := x.granted(r); level != "write" && level != "admin" {
		return errDenied
	}
	if r.Migrating || r.Importing {
		return errMigrating
	}
	if slices.ContainsFunc(r.Blocks, func(set string) bool { return set != "destroy-model" }) {
		return errBlocked
	}
	return nil
}

func (x *exchange) destroyModels(params wire.DestroyModels) (outcomes, *wire.Error) {
	return each(params.Models, func(asked wire.DestroyModel) *wire.Error {
		r := x.find(strings.TrimPrefix(asked.Tag, "model-"))
		switch {
		case r == nil:
			return x.missing(strings.TrimPrefix(asked.Tag, "model-"))
		case !x.administers(r):
			return errDenied
		case len(r.Blocks) > 0:
			return errBlocked
		case r.Migrating || r.Importing:
			return errMigrating
		case r.IsController:
			return &wire.Error{Message: "the controller's own model goes only with the controller"}
		}
		if !r.Forced {
			x.disturb(r, r.Machines)
			x.condemned = append(x.condemned, r.clone())
		}
		if r.Life == "alive" {
			r.Life, r.Since = "dying", time.Now()
		}
		r.ReleaseStorage = !asked.DestroyStorage
		if !asked.Force {
			return nil
		}
		x.withdraw(r, r.Offers...)
		r.Forced = true
		if !r.ConsumedDying {
			r.Consumed = nil
		}
		drop := asked.Timeout != nil && *asked.Timeout == 0
		// Juju 4.0 does not read the timeout, so it always passes over the cloud.
		if x.is4() {
			r.Life = "dead"
		} else if drop && r.Provider != kubernetes { // there the removal of its applications races with the drop
			x.forget(r.UUID)
			return nil
		}
		r.Linger = r.Linger && !drop
		x.changed = append(x.changed, r)
		return nil
	})
}

// withdraw removes offers by force. Before 4.0, one that was in use leaves an
// application that no destroy removes.
func (x *exchange) withdraw(r *record, offers ...plan.Offer) {
	for _, offer := range slices.Clone(offers) {
		r.Linger = r.Linger || len(offer.Connections) > 0 && !x.is4()
		r.Offers = slices.DeleteFunc(r.Offers, func(o plan.Offer) bool { return o.Name == offer.Name })
	}
}

// disturb notes a hook for each unit of the machines, on its host's instance.
func (x *exchange) disturb(r *record, machines []plan.Machine) {
	for _, m := range machines {
		host, _, _ := strings.Cut(m.ID, "/")
		i := slices.IndexFunc(r.Machines, func(h plan.Machine) bool { return h.ID == host && inCloud(h) })
		if i < 0 {
			continue
		}
		for _, unit := range m.Units {
			x.disturbed = append(x.disturbed, Hook{Model: r.UUID, Unit: unit, InstanceID: r.Machines[i].InstanceID})
		}
	}
}

func inCloud(m plan.Machine) bool {
	return m.InstanceID != "" && (m.Type == plan.CloudMachine || m.Type == "")
}

func (x *exchange) destroyMachines(params wire.DestroyMachines) (outcomes, *wire.Error) {
	r := x.model
	if refusal := x.refuseRemoval(); refusal != nil {
		return outcomes{}, refusal
	}
	x.changed = append(x.changed, r)
	return each(params.Tags, func(tag string) *wire.Error {
		id := strings.ReplaceAll(strings.TrimPrefix(tag, "machine-"), "-", "/")
		goes := func(m plan.Machine) bool { return m.ID == id || strings.HasPrefix(m.ID, id+"/") }
		going := list.Filter(r.Machines, goes)
		if len(going) == 0 && x.is4() {
			return &wire.Error{Message: fmt.Sprintf("machine %q: machine not found", id)}
		} else if len(going) == 0 {
			return notFound("machine " + id)
		}
		if !params.Force || !params.Keep {
			return &wire.Error{Message: "only a forced removal that keeps the instance is simulated", Code: "not supported"}
		}
		x.disturb(r, going)
		r.Machines = list.Filter(r.Machines, func(m plan.Machine) bool { return !goes(m) })
		return nil
	})
}

func (x *exchange) destroyConsumed(params wire.DestroyConsumed) (outcomes, *wire.Error) {
	r := x.model
	if refusal := x.refuseRemoval(); refusal != nil {
		return outcomes{}, refusal
	}
	x.changed = append(x.changed, r)
	return each(params.Applications, func(asked wire.Consumed) *wire.Error {
		name := strings.TrimPrefix(asked.Tag, "application-")
		i := slices.Index(r.Consumed, name)
		switch {
		case i < 0 && x.is4():
		case i < 0:
			return notFound(fmt.Sprintf("saas application %q", name))
		case asked.Force || !r.ConsumedDying:
			r.Consumed = slices.Delete(r.Consumed, i, i+1)
		}
		return nil
	})
}

func (x *exchange) destroyOffers(params wire.DestroyOffers) (outcomes, *wire.Error) {
	return each(params.URLs, func(url string) *wire.Error {
		for _, r := range x.models {
			i := slices.IndexFunc(r.Offers, func(offer plan.Offer) bool { return r.offerURL(offer) == url })
			if i < 0 || !x.administers(r) {
				continue
			}
			if !params.Force && len(r.Offers[i].Connections) > 0 {
				return &wire.Error{Message: "the offer has relations"}
			}
			x.withdraw(r, r.Offers[i])
			return nil
		}
		return notFound("offer")
	})
}
