package lxd

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

type volume struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Location    string    `json:"location"`
	Created     time.Time `json:"created_at"`
	Config      config    `json:"config"`
	UsedBy      []string  `json:"used_by"`
}

// storage is what the names in the pools tell.
type storage struct {
	// pools are those that have a custom volume.
	pools []string
	// snapshots counts each instance's, which its own entry does not tell.
	snapshots map[cloud.Ref]int
}

func (p *provider) listStorage(ctx context.Context) (storage, error) {
	pools, err := list[string](ctx, p.client, p.at("storage-pools"))
	if err != nil && p.isIncus() && p.restricted() {
		return storage{}, cloud.Errorf(cloud.Forbidden, "Incus before 6.0.6 lets no restricted certificate list the pools: "+
			"use an unrestricted one, or upgrade Incus (%v)", err)
	}
	if err != nil {
		return storage{}, err
	}
	names, errs := cloud.InParallel(readsAtOnce, pools, func(text string) ([]string, error) {
		path, _ := parseURL(text)
		return list[string](ctx, p.client, p.at("storage-pools", path[len(path)-1], "volumes"))
	})
	if err := cmp.Or(errs...); err != nil {
		return storage{}, err
	}
	found := storage{snapshots: map[cloud.Ref]int{}}
	for _, text := range slices.Concat(names...) {
		// storage-pools, the pool, volumes, the type, the name, and for a snapshot more.
		switch path, _ := parseURL(text); {
		case len(path) < 5:
			return storage{}, cloud.Errorf(cloud.Failed, "%q is not the address of a volume", text)
		case path[3] == "custom" && !slices.Contains(found.pools, path[1]):
			found.pools = append(found.pools, path[1])
		case path[3] != "custom" && len(path) > 5:
			found.snapshots[cloud.Ref{Kind: cloud.Instance, ID: path[4]}]++
		}
	}
	return found, nil
}

func (p *provider) listVolumes(ctx context.Context, stored storage) ([]cloud.Resource, error) {
	byPool, errs := cloud.InParallel(readsAtOnce, stored.pools, func(pool string) (resources []cloud.Resource, err error) {
		volumes, err := list[volume](ctx, p.client, p.at("storage-pools", pool, "volumes", "custom").recursive())
		type place struct{ name, member string }
		snapshots, namesakes := map[place]int{}, map[string]int{}
		for _, v := range volumes {
			if parent, _, isSnapshot := strings.Cut(v.Name, "/"); isSnapshot {
				snapshots[place{parent, v.Location}]++
			} else {
				namesakes[v.Name]++
			}
		}
		for _, v := range volumes {
			id := pool + ":" + v.Name
			if namesakes[v.Name] == 0 {
				continue
			} else if namesakes[v.Name] > 1 {
				id += "/" + v.Location // a local pool can hold one name on each member of a cluster
			}
			r := p.volumeResource(id, v)
			r.Snapshots = snapshots[place{v.Name, v.Location}]
			resources = append(resources, r)
		}
		return resources, err
	})
	return slices.Concat(byPool...), cmp.Or(errs...)
}

func (p *provider) volumeResource(id string, v volume) cloud.Resource {
	r := cloud.Resource{
		Kind: cloud.Volume, ID: id, Name: v.Name, Description: v.Description, Tags: v.Config.tags(), Labels: v.Config.labels(),
		Created: dated(v.Created), Serial: v.Config.serial(v.Created), Size: cloud.Size{DiskGiB: int(bytesIn(v.Config["size"]) >> 30)},
		State: cloud.Ready, Lock: cloud.Unlocked,
	}
	if v.Location != unclustered {
		p.members.Store(id, v.Location)
	}
	p.noteUsers(&r, v.UsedBy)
	return r
}

func (p *provider) volumeAddress(id string, below ...string) address {
	pool, name, _ := strings.Cut(id, ":")
	name, member, _ := strings.Cut(name, "/")
	seenOn, _ := p.members.Load(id)
	lastSeen, _ := seenOn.(string)
	return p.at(append([]string{"storage-pools", pool, "volumes", "custom", name}, below...)...).with("target", cmp.Or(member, lastSeen))
}

func (p *provider) readVolume(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	v, err := get[volume](ctx, p.client, p.addressOf(ref))
	if err != nil || v.Name == "" {
		return cloud.Resource{}, cmp.Or[error](err, cloud.Errorf(cloud.Transient, "%s: a damaged reply", ref))
	}
	return p.volumeResource(ref.ID, v), nil
}
