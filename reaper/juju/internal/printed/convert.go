package printed

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// StatusOf puts the API's status into the form that the juju command prints, with dates in the layout.
func StatusOf(full wire.FullStatus, layout string) Status {
	m := full.Model
	s := Status{
		Model:        Head{Name: m.Name, Cloud: strings.TrimPrefix(m.CloudTag, "cloud-"), Region: m.Region, Version: m.Version, State: stateOf(m.Status, layout)},
		Machines:     machinesOf(full.Machines, layout),
		Applications: map[string]Application{},
		Consumed:     map[string]fallible{},
		Offers:       map[string]offerCount{},
		Storage:      new(StorageOf(full.Storage, full.Volumes, full.Filesystems)),
	}
	for name, app := range full.Applications {
		s.Applications[name] = Application{fallible: failed(app.Err), Units: unitsOf(app.Units)}
	}
	for name, remote := range full.Consumed {
		s.Consumed[name] = failed(remote.Err)
	}
	for name, offer := range full.Offers {
		s.Offers[name] = offerCount{fallible: failed(offer.Err), Total: json.Number(strconv.Itoa(offer.Total))}
	}
	return s
}

func failed(errs ...*wire.Error) fallible {
	if err := cmp.Or(errs...); err != nil {
		return fallible{Err: cmp.Or(err.Error(), "unknown error")}
	}
	return fallible{}
}

func stateOf(d wire.Detail, layout string) State {
	state := State{Current: d.Status, Life: d.Life}
	if !d.Since.IsZero() {
		state.Since = d.Since.Format(layout)
	}
	return state
}

func machinesOf(in map[string]wire.Machine, layout string) map[string]Machine {
	out := make(map[string]Machine, len(in))
	for id, m := range in {
		out[id] = Machine{
			fallible: failed(m.Agent.Err, m.Instance.Err), InstanceID: m.InstanceID, DNSName: m.DNSName, IPs: m.IPs,
			Agent: stateOf(m.Agent, layout), Instance: stateOf(m.Instance, layout), Containers: machinesOf(m.Containers, layout),
		}
	}
	return out
}

func unitsOf(in map[string]wire.Unit) map[string]Unit {
	out := make(map[string]Unit, len(in))
	for name, u := range in {
		out[name] = Unit{fallible: failed(u.Agent.Err, u.Workload.Err), Machine: u.Machine, Subordinates: unitsOf(u.Subordinates)}
	}
	return out
}

// StorageOf is StatusOf for storage alone.
func StorageOf(instances []wire.Storage, volumes []wire.Volume, filesystems []wire.Filesystem) Storage {
	s := Storage{Instances: map[string]storageInstance{}, Volumes: map[string]Volume{}, Filesystems: map[string]Volume{}}
	for _, found := range instances {
		instance := storageInstance{Life: found.Life}
		if found.OwnerTag != "" {
			instance.Attachments.Units = map[string]struct{}{found.OwnerTag: {}}
		}
		id := strings.TrimPrefix(found.Tag, "storage-")
		if i := strings.LastIndex(id, "-"); i >= 0 {
			id = id[:i] + "/" + id[i+1:]
		}
		s.Instances[id] = instance
	}
	for _, v := range volumes {
		s.Volumes[strings.ReplaceAll(strings.TrimPrefix(v.Tag, "volume-"), "-", "/")] = Volume{ProviderID: v.Info.ID}
	}
	for _, f := range filesystems {
		s.Filesystems[strings.ReplaceAll(strings.TrimPrefix(f.Tag, "filesystem-"), "-", "/")] = Volume{ProviderID: f.Info.ID, On: f.VolumeTag}
	}
	return s
}

// OffersOf returns one model's offers by name. Juju looks them up by the
// model's name, so a namesake's are weeded out by UUID.
func OffersOf(listed []wire.Offer, uuid string) map[string]Offer {
	offers := map[string]Offer{}
	for _, found := range listed {
		if found.ModelTag != "model-"+uuid {
			continue
		}
		offer := Offer{URL: found.URL}
		for _, c := range found.Connections {
			offer.Connections = append(offer.Connections, connection{
				Consumer: strings.TrimPrefix(c.ModelTag, "model-"),
				User:     c.User, RelationID: c.RelationID, Endpoint: c.Endpoint, State: State{Current: c.Status.Status},
			})
		}
		offers[found.Name] = offer
	}
	return offers
}
