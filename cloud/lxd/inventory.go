package lxd

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
)

func (p *provider) Inventory(ctx context.Context) cloud.Inventory {
	var instances, volumes, profiles []cloud.Resource
	var instancesErr, volumesErr, profilesErr error
	var stored storage
	var listings sync.WaitGroup
	listings.Go(func() {
		instances, instancesErr = p.listInstances(ctx)
		instancesErr = cmp.Or(instancesErr, p.addBackups(ctx, instances))
	})
	listings.Go(func() { profiles, profilesErr = p.listProfiles(ctx) })
	listings.Go(func() {
		if stored, volumesErr = p.listStorage(ctx); volumesErr == nil {
			volumes, volumesErr = p.listVolumes(ctx, stored)
			volumes = p.thoseAtHome(cloud.Volume, volumes)
			volumesErr = cmp.Or(volumesErr, p.addBackups(ctx, volumes))
		}
	})
	listings.Wait()
	profiles = p.thoseAtHome(cloud.Profile, profiles)

	for i := range instances {
		instances[i].Snapshots += stored.snapshots[instances[i].Ref()]
	}
	// A link may name an instance that was made too late to be listed.
	ask := cloud.UnlistedInstances(slices.Concat(instances, volumes, profiles))
	if stored.snapshots == nil { // the pools did not tell, so each instance must
		for _, instance := range instances {
			ask = append(ask, instance.ID)
		}
		instances = nil
	}
	if instancesErr == nil {
		var found map[string]cloud.Resource
		found, instancesErr = p.readEach(ctx, cloud.Instance, ask)
		for _, id := range slices.Sorted(maps.Keys(found)) {
			instances = append(instances, found[id])
		}
	}

	unread := map[cloud.Kind]error{cloud.Instance: instancesErr, cloud.Volume: volumesErr, cloud.Profile: profilesErr}
	maps.DeleteFunc(unread, func(_ cloud.Kind, err error) bool { return err == nil })
	return cloud.Inventory{Scope: p.Scope(), Resources: slices.Concat(instances, volumes, profiles), Unread: unread, Clock: p.now()}
}

func (p *provider) Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	if !slices.Contains(kinds, kind) {
		return nil, nil
	}
	// A list of names is cheap, and settles at once all that have gone.
	if len(ids) > 1 && kind == cloud.Instance {
		urls, err := list[string](ctx, p.client, p.at("instances"))
		if err != nil {
			return nil, err
		}
		present := map[string]bool{}
		for _, text := range urls {
			path, _ := parseURL(text)
			present[path[len(path)-1]] = true
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !present[id] })
	}
	return p.readEach(ctx, kind, ids)
}

func (p *provider) readEach(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	all, errs := cloud.InParallel(readsAtOnce, ids, func(id string) (cloud.Resource, error) {
		r, err := p.read(ctx, cloud.Ref{Kind: kind, ID: id})
		if isGone(err) {
			return cloud.Resource{}, nil
		}
		return r, err
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	found := map[string]cloud.Resource{}
	for i, r := range all {
		if r.ID != "" {
			found[ids[i]] = r
		}
	}
	return found, nil
}

// read returns one resource as it is now.
func (p *provider) read(ctx context.Context, ref cloud.Ref) (r cloud.Resource, err error) {
	switch ref.Kind {
	case cloud.Instance:
		r, err = p.readInstance(ctx, ref)
	case cloud.Volume:
		r, err = p.readVolume(ctx, ref)
	case cloud.Profile:
		return p.readProfile(ctx, ref)
	default:
		return r, cloud.Errorf(cloud.Failed, "LXD has no %s", ref.Kind)
	}
	if err != nil {
		return r, err
	}
	snapshots, err := get[[]string](ctx, p.client, p.addressOf(ref, "snapshots"))
	if err != nil {
		return r, err
	}
	backups, err := p.countBackups(ctx, ref)
	r.Snapshots = len(snapshots) + backups
	return r, err
}

// list is get for a listing. A missing project must not read as a missing resource.
func list[T any](ctx context.Context, c *client, a address) ([]T, error) {
	items, err := get[[]T](ctx, c, a)
	if isGone(err) {
		return nil, cloud.Errorf(cloud.Transient, "%v", err)
	}
	return items, err
}

// namespace returns the project whose profiles or volumes this one shows as its own.
func (p project) namespace(kind cloud.Kind) string {
	if own := map[cloud.Kind]string{cloud.Profile: p.Config.Profiles, cloud.Volume: p.Config.Volumes}[kind]; isTrue(own) {
		return p.Name
	}
	return defaultProject
}

// sharers returns the other projects of the connection that show the same things of a kind.
func (p *provider) sharers(kind cloud.Kind) (names []string) {
	for _, other := range p.projects {
		if other.Name != p.project.Name && other.namespace(kind) == p.project.namespace(kind) {
			names = append(names, other.Name)
		}
	}
	return names
}

// noteUsers links r to the instances that use it. Any other user keeps it for good.
func (p *provider) noteUsers(r *cloud.Resource, usedBy []string) {
	r.SharedWith = p.sharers(r.Kind)
	home := ""
	for _, text := range usedBy {
		path, query := parseURL(text)
		project, name := cmp.Or(query.Get("project"), defaultProject), path[len(path)-1]
		isInstance := len(path) == 2 && path[0] == "instances"
		switch {
		case isInstance && project == p.project.Name:
			r.Links = append(r.Links, cloud.Link{Type: cloud.AttachedTo, To: cloud.Ref{Kind: cloud.Instance, ID: name}})
		case isInstance:
			r.Manager = "instance " + name + " of project " + project + ", which uses it"
		default:
			r.Manager = text + ", which uses it"
		}
		if isInstance && (project == p.project.Name || slices.Contains(r.SharedWith, project)) {
			home = max(home, project)
		}
	}
	if len(r.SharedWith) > 0 {
		p.homes.LoadOrStore(r.Ref(), cmp.Or(home, min(p.project.Name, r.SharedWith[0])))
	}
}

// thoseAtHome leaves what several projects show to just one of them: its user's, if it has one.
func (p *provider) thoseAtHome(kind cloud.Kind, resources []cloud.Resource) []cloud.Resource {
	if len(p.sharers(kind)) == 0 {
		return resources
	}
	return slices.DeleteFunc(resources, func(r cloud.Resource) bool {
		home, _ := p.homes.Load(r.Ref())
		return home != p.project.Name
	})
}

// backupExtensions name what a server must have to keep backups of a kind.
var backupExtensions = map[cloud.Kind]string{cloud.Instance: "container_backup", cloud.Volume: "custom_volume_backup"}

// countBackups tells how many the server keeps of a resource. They die with it, as its snapshots do.
func (p *provider) countBackups(ctx context.Context, ref cloud.Ref) (int, error) {
	if !slices.Contains(p.info.Extensions, backupExtensions[ref.Kind]) {
		return 0, nil
	}
	backups, err := get[[]string](ctx, p.client, p.addressOf(ref, "backups"))
	return len(backups), err
}

// addBackups counts them with each resource's snapshots. No listing tells of them.
func (p *provider) addBackups(ctx context.Context, resources []cloud.Resource) error {
	counts, errs := cloud.InParallel(readsAtOnce, resources, func(r cloud.Resource) (int, error) {
		count, err := p.countBackups(ctx, r.Ref())
		if isGone(err) {
			return 0, nil
		}
		return count, err
	})
	for i, count := range counts {
		resources[i].Snapshots += count
	}
	return cmp.Or(errs...)
}
