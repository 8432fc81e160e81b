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
	// powerKey tells what LXD last saw an instance do: start or stop.
	powerKey = "volatile.last_state.power"
	running  = "Running"
	broken   = "Error"
	stopped  = "Stopped"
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
	Config   config            `json:"config"`
	Expanded config            `json:"expanded_config"`
	Devices  map[string]config `json:"expanded_devices"`
}

// identity differs between instances that have had the same name.
func (i instance) identity() string { return i.Name + "/" + i.Config.serial(i.Created) }

func (i instance) hasProcesses() bool {
	return slices.Contains([]string{running, "Ready", "Frozen"}, i.Status)
}

// unseen tells of an instance that is listed without its config, and so could be anyone's.
func (i instance) unseen() error {
	switch {
	case i.Config != nil && i.Name != "":
		return nil
	case i.Location == unclustered:
		return cloud.Errorf(cloud.Transient, "instance %s is listed without its config, since LXD cannot load it: see lxc info for it, and mend or delete it", i.Name)
	}
	return cloud.Errorf(cloud.Transient, "instance %s is listed without its config, since cluster member %s is down or does not answer: see lxc cluster list",
		i.Name, cmp.Or(i.Location, "unknown"))
}

func (i instance) resource() cloud.Resource {
	r := cloud.Resource{
		Kind: cloud.Instance, ID: i.Name, Name: i.Name, Description: i.Description, Status: i.Status, Lock: cloud.Unlocked,
		Tags: i.Config.tags(), Labels: i.Expanded.labels(), Created: dated(i.Created), Serial: i.Config.serial(i.Created),
		Size: cloud.Size{VCPUs: cpus(i.Expanded["limits.cpu"]), RAMMiB: int(bytesIn(i.Expanded["limits.memory"]) >> 20)},
	}
	switch i.Status {
	case running, "Ready":
		r.State = cloud.Ready
	case "Starting":
		r.State = cloud.Starting
	case stopped, broken, "Stopping", "Frozen", "Freezing":
		r.State = cloud.Down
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

// listInstances counts neither snapshots nor backups. With an error, it still returns those that it could read.
func (p *provider) listInstances(ctx context.Context) (resources []cloud.Resource, err error) {
	all, err := list[instance](ctx, p.client, p.at("instances").recursive())
	slices.SortFunc(all, func(a, b instance) int { return cmp.Compare(a.Name, b.Name) })
	var instances []instance
	for _, i := range all {
		if unseen := i.unseen(); unseen != nil {
			err = cmp.Or(err, unseen)
		} else {
			instances = append(instances, i)
		}
	}
	leased := p.readLeases(ctx, instances)
	read, addressErrs := cloud.InParallel(readsAtOnce, instances, func(i instance) (cloud.Resource, error) {
		addresses, err := p.readAddresses(ctx, i, leased)
		if err != nil && !isGone(err) {
			return cloud.Resource{}, err
		}
		r := i.resource()
		r.IPs = addresses
		return r, nil
	})
	// One whose addresses are unknown is left out, since it may be another model's machine by now.
	return slices.DeleteFunc(read, func(r cloud.Resource) bool { return r.ID == "" }), cmp.Or(err, cmp.Or(addressErrs...))
}

// readInstance counts neither snapshots nor backups.
func (p *provider) readInstance(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	i, err := get[instance](ctx, p.client, p.addressOf(ref))
	if err := cmp.Or(err, i.unseen()); err != nil {
		return cloud.Resource{}, err
	}
	r := i.resource()
	r.IPs, err = p.knownAddresses(ctx, i)
	return r, err
}

// checkEnded refuses a broken instance that LXD started and never saw stop. A container
// whose monitor hangs reads Error, and LXD would delete it and leave its processes running.
func (p *provider) checkEnded(ctx context.Context, ref cloud.Ref) error {
	i, err := get[instance](ctx, p.client, p.addressOf(ref))
	if err := cmp.Or(err, i.unseen()); err != nil {
		return err
	}
	if i.Status == stopped || i.Config[powerKey] != "RUNNING" {
		return nil
	}
	return cloud.Errorf(cloud.Failed, "it reads %s and LXD cannot stop it, so its processes may still run: "+
		"on its host, resume or end its monitor process, until lxc list shows it as stopped", i.Status)
}

// defaultProfile is every project's, and is not listed, so that nothing can choose it.
const defaultProfile = "default"

type profile struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Config      config   `json:"config"`
	UsedBy      []string `json:"used_by"`
}

func (p *provider) profileResource(from profile) cloud.Resource {
	r := cloud.Resource{Kind: cloud.Profile, ID: from.Name, Name: from.Name, Description: from.Description, State: cloud.Ready, Lock: cloud.Unlocked,
		Tags: from.Config.tags(), Labels: from.Config.labels()}
	p.noteUsers(&r, from.UsedBy)
	return r
}

func (p *provider) listProfiles(ctx context.Context) (resources []cloud.Resource, err error) {
	profiles, err := list[profile](ctx, p.client, p.at("profiles").recursive())
	for _, from := range profiles {
		if from.Name != defaultProfile {
			resources = append(resources, p.profileResource(from))
		}
	}
	return resources, err
}

func (p *provider) readProfile(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	from, err := get[profile](ctx, p.client, p.addressOf(ref))
	if err != nil || from.Name == "" {
		return cloud.Resource{}, cmp.Or[error](err, cloud.Errorf(cloud.Transient, "%s: a damaged reply", ref))
	}
	return p.profileResource(from), nil
}
