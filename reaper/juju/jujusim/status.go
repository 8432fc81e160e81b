package jujusim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

var errHalfDetached = notFound(`filesystem "0" on "machine 0"`)

func (x *exchange) storageFails() bool { return x.model.HalfDetached && !x.is4() }

func (x *exchange) fullStatus(query wire.StatusQuery) (wire.FullStatus, *wire.Error) {
	r := x.model
	if query.IncludeStorage && x.storageFails() {
		return wire.FullStatus{}, errHalfDetached
	}
	byHost := map[string][]plan.Machine{}
	for _, m := range r.Machines {
		byHost[hostOf(m.ID)] = append(byHost[hostOf(m.ID)], m)
	}
	status := wire.FullStatus{
		Model: wire.ModelStatus{
			Name: r.Name, CloudTag: "cloud-" + r.Cloud, Region: r.Region,
			Version: x.options.Version, Status: wire.Detail{State: x.state(r)},
		},
		Machines: x.machinesOn("", byHost), Applications: x.applications(),
		Consumed: map[string]wire.RemoteApplication{}, Offers: map[string]wire.OfferStatus{},
	}
	for _, name := range r.Consumed {
		status.Consumed[name] = wire.RemoteApplication{}
	}
	for _, offer := range r.Offers {
		if connected := max(offer.Connected, len(offer.Connections)); x.administers(r) {
			status.Offers[offer.Name] = wire.OfferStatus{Total: connected}
		}
	}
	if query.IncludeStorage && !x.is2() {
		status.Volumes, status.Filesystems, status.Storage = r.volumes(), r.filesystems(), r.storage()
	}
	return status, nil
}

// hostOf returns "1" for "1/lxd/0", and "" for a machine that is no container.
func hostOf(id string) string {
	parts := strings.Split(id, "/")
	return strings.Join(parts[:max(len(parts)-2, 0)], "/")
}

func (x *exchange) machinesOn(host string, byHost map[string][]plan.Machine) map[string]wire.Machine {
	machines := map[string]wire.Machine{}
	for _, m := range byHost[host] {
		out := wire.Machine{InstanceID: m.InstanceID, IPs: m.Addresses}
		if len(m.Addresses) > 0 {
			out.DNSName = m.Addresses[0]
		}
		out.Agent.Status, out.Agent.Since = cmp.Or(m.Agent, "started"), m.Since
		if m.Dying {
			out.Agent.Life = "dying"
		}
		switch m.Type {
		case plan.PendingMachine:
			out.InstanceID, out.Agent.Status = "pending", cmp.Or(m.Agent, "pending")
		case plan.ManualMachine:
			out.InstanceID = "manual:" + out.DNSName
		case plan.ContainerMachine:
			out.InstanceID = x.model.namePrefix() + strings.ReplaceAll(m.ID, "/", "-")
		}
		if m.ID != host {
			out.Containers = x.machinesOn(m.ID, byHost)
		}
		machines[m.ID] = out
	}
	return machines
}

func (x *exchange) applications() map[string]wire.Application {
	applications := map[string]wire.Application{}
	for _, name := range x.model.Applications {
		applications[name] = wire.Application{Units: map[string]wire.Unit{name + "/0": {}}}
	}
	for _, m := range x.model.Machines {
		for _, unit := range m.Units {
			name, _, _ := strings.Cut(unit, "/")
			if applications[name].Units == nil {
				applications[name] = wire.Application{Units: map[string]wire.Unit{}}
			}
			applications[name].Units[unit] = wire.Unit{Machine: m.ID}
		}
	}
	if len(x.model.Problems) > 0 {
		applications["unreadable"] = wire.Application{Err: &wire.Error{Message: strings.Join(x.model.Problems, "; ")}, Units: map[string]wire.Unit{}}
	}
	return applications
}

func (r *record) volumes() []wire.Volume {
	if r.Provider == lxd {
		return nil
	}
	volumes := make([]wire.Volume, len(r.Volumes))
	for i, v := range r.Volumes {
		volumes[i].Tag = "volume-" + strings.ReplaceAll(v.ID, "/", "-")
		volumes[i].Info.ID = v.ProviderID
	}
	return volumes
}

// storage has an instance for each volume N: "data/N", or "files/N" if it is half detached.
func (r *record) storage() (instances []wire.Storage) {
	name := "data"
	if r.HalfDetached {
		name = "files"
	}
	for _, v := range r.Volumes {
		instance := wire.Storage{Tag: "storage-" + name + "-" + v.ID, Life: "alive"}
		if !r.Detached {
			instance.OwnerTag, instance.Life = "unit-db-0", r.Life
		}
		instances = append(instances, instance)
	}
	return instances
}

// listVolumes is a stub in early releases of 4.0: it succeeds, and lists nothing.
func (x *exchange) listVolumes(query wire.VolumeQuery) (list wire.Results[wire.Item[[]wire.Volume]], refusal *wire.Error) {
	var item wire.Item[[]wire.Volume]
	if x.storageFails() {
		item.Error = errHalfDetached
	} else if !x.is4() {
		item.Result = x.model.volumes()
	}
	list.Results = slices.Repeat([]wire.Item[[]wire.Volume]{item}, len(query.Filters))
	return list, nil
}
