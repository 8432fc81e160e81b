package lxd

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	protectionKey = "security.protection.delete"
	// templateKey tells how an instance came to be, until it is next started.
	templateKey = "volatile.apply_template"
	running     = "Running"
	stopped     = "Stopped"
	// unclustered is the location of everything on a server that is in no cluster.
	unclustered = "none"
)

type instance struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Status      string    `json:"status"`
	Location    string    `json:"location"`
	Created     time.Time `json:"created_at"`
	// Config is its own, and Expanded has its profiles' too.
	Config   config `json:"config"`
	Expanded config `json:"expanded_config"`
}

// unseen tells of an instance that is listed without its config, and so could be anyone's.
func (i instance) unseen() error {
	switch {
	case i.Config != nil && i.Name != "":
		return nil
	case i.Location == unclustered:
		return failure(cloud.Transient, "instance %s is listed without its config, since LXD cannot load it: see lxc info for it, and mend or delete it", i.Name)
	}
	return failure(cloud.Transient, "instance %s is listed without its config, since cluster member %s is down or does not answer: see lxc cluster list",
		i.Name, cmp.Or(i.Location, "unknown"))
}

func (i instance) resource() cloud.Resource {
	r := cloud.Resource{
		Kind: cloud.Instance, ID: i.Name, Name: i.Name, Description: i.Description, Status: i.Status, State: cloud.Down,
		Tags: i.Config.tags(), Labels: i.Expanded.labels(), Created: dated(i.Created), Serial: i.Config.serial(i.Created),
		Size: cloud.Size{VCPUs: cpus(i.Expanded["limits.cpu"]), RAMMiB: int(bytesIn(i.Expanded["limits.memory"]) >> 20)},
	}
	switch i.Status {
	case running, "Ready":
		r.State = cloud.Ready
	case "Starting":
		r.State = cloud.Starting
	}
	if isTrue(cmp.Or(i.Expanded[protectionKey], i.Config[protectionKey])) {
		r.Lock = cloud.Locked
	}
	// Juju's own read "create" until their first start, and a renamed one reads "rename".
	if i.Config[templateKey] == "copy" {
		r.CopySign = templateKey + "=copy"
	}
	return r
}

func (p *provider) listInstances(ctx context.Context) (resources []cloud.Resource, err error) {
	instances, err := list[instance](ctx, p.client, p.at("instances").recursive())
	slices.SortFunc(instances, func(a, b instance) int { return cmp.Compare(a.Name, b.Name) })
	for _, i := range instances {
		if unseen := i.unseen(); unseen != nil {
			err = cmp.Or(err, unseen)
		} else {
			resources = append(resources, i.resource())
		}
	}
	return resources, err
}

// readInstance does not count snapshots.
func (p *provider) readInstance(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	i, err := get[instance](ctx, p.client, p.addressOf(ref))
	return i.resource(), cmp.Or(err, i.unseen())
}
