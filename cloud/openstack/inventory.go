package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// offeredKinds returns the kinds of an Inventory, in the order of reports.
func offeredKinds() []cloud.Kind {
	return slices.DeleteFunc(cloud.MachineKinds(), func(kind cloud.Kind) bool { return kind.OfWorkload() || kind == cloud.Profile })
}

func (p *provider) Inventory(ctx context.Context) cloud.Inventory {
	kinds := offeredKinds()
	lists, errs := cloud.InParallel(len(kinds), kinds, func(kind cloud.Kind) ([]cloud.Resource, error) {
		return p.inventoryOf(ctx, collections[kind])
	})

	inv := cloud.Inventory{Scope: p.scope, Resources: slices.Concat(lists...), Unread: map[cloud.Kind]error{}}
	for i, err := range errs {
		if err != nil {
			inv.Unread[kinds[i]] = err
		}
	}
	if p.services[cinder].absent() && p.sawVolumes.Load() {
		inv.Unread[cloud.Volume], inv.Unread[cloud.Snapshot] = errUnlistedCinder, errUnlistedCinder
	}
	if inv.Unread[cloud.Instance] == nil {
		unlisted, err := p.unlistedServers(ctx, inv.Resources)
		if err != nil {
			inv.Unread[cloud.Instance] = err
		}
		inv.Resources = append(inv.Resources, unlisted...)
	}
	joinDeleteOnTermination(inv.Resources)
	p.annotate(inv.Resources)
	inv.Clock = p.clock()
	return inv
}

var errUnlistedCinder = errors.New("there are volumes, but the catalog has no Cinder for this region: " +
	"give its address as block_storage_endpoint_override in clouds.yaml, or in OS_BLOCK_STORAGE_ENDPOINT_OVERRIDE")

// clock returns the earliest of the services' times, which makes nothing seem older than it is.
// Octavia is left out, since it may have been asked only once, long ago.
func (p *provider) clock() (earliest time.Time) {
	for _, s := range p.services[:octavia] {
		if date := s.lastDate.Load(); date != nil && (earliest.IsZero() || date.Before(earliest)) {
			earliest = *date
		}
	}
	return earliest
}

// inventoryOf returns what it could read, even with an error.
func (p *provider) inventoryOf(ctx context.Context, c *collection) ([]cloud.Resource, error) {
	items, err := p.listProject(ctx, c)
	if err != nil {
		return nil, err
	}
	found := make([]cloud.Resource, 0, len(items))
	for _, it := range items {
		if it.hasVolumes {
			p.sawVolumes.Store(true)
		}
		switch {
		case it.deleted || !p.owns(c, it):
		case it.stub:
			err = cellDown(it.ID)
		default:
			found = append(found, it.Resource)
		}
	}
	if c == volumes {
		err = p.completeAttachments(ctx, found)
	}
	return found, err
}

// listProject sends Nova no query, because any would hide a cell that is down.
func (p *provider) listProject(ctx context.Context, c *collection) ([]item, error) {
	if p.services[c.api].absent() {
		return nil, nil
	}
	items, cost, err := p.listOwn(ctx, c)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listingCost[c.kind] = cost
	return items, nil
}

func (p *provider) listOwn(ctx context.Context, c *collection) (items []item, cost int, err error) {
	if p.census != nil {
		return p.census.of(ctx, c, p.scope.Account)
	}
	var query url.Values
	switch c.api {
	case neutron:
		query = p.neutronQuery(c)
	case octavia:
		query = p.inProject()
	case nova, cinder: // they keep to the token's project
	}
	all, err := p.list(ctx, c, query)
	return all.items, costOf(all.pages, len(all.items)), err
}

// unlistedServers asks for each server that a link names and the listing omits.
// It may be new, soft-deleted, another project's or in a cell that is down.
func (p *provider) unlistedServers(ctx context.Context, resources []cloud.Resource) ([]cloud.Resource, error) {
	items, err := p.getAll(ctx, servers, cloud.UnlistedInstances(resources))
	if err != nil {
		return nil, fmt.Errorf("a port or volume names a server that is not listed: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var found []cloud.Resource
	for _, it := range items {
		switch {
		case it.deleted:
		case p.owns(servers, it):
			found = append(found, it.Resource)
		default:
			p.foreign[it.ID] = it.project
		}
	}
	return found, nil
}

// joinDeleteOnTermination tells volumes what only Nova knows of them.
func joinDeleteOnTermination(resources []cloud.Resource) {
	takers := map[cloud.Ref][]cloud.Ref{}
	for _, r := range resources {
		for _, volume := range r.Linked(cloud.TakesAlong) {
			takers[volume] = append(takers[volume], r.Ref())
		}
	}
	for i := range resources {
		r := &resources[i]
		for _, server := range takers[r.Ref()] {
			if !slices.Contains(r.Linked(cloud.AttachedTo), server) {
				r.Links = append(r.Links, cloud.Link{Type: cloud.DiesWith, To: server})
			}
			for j := range r.Links {
				if r.Links[j].To == server {
					r.Links[j].Type = cloud.DiesWith
				}
			}
		}
	}
}

// annotate adds what a reply alone does not tell: that another project's server
// uses the resource, and the region that an administrator's command needs.
func (p *provider) annotate(resources []cloud.Resource) {
	severalRegions := len(p.session.token.Catalog.regions()) > 1
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range resources {
		r := &resources[i]
		for _, link := range r.Links {
			if project, ok := p.foreign[link.To.ID]; ok {
				r.Manager = fmt.Sprintf("server %s of project %s", link.To.ID, project)
			}
		}
		if r.Manager != "" {
			r.Remedies = nil
		}
		if severalRegions && r.Kind != cloud.LoadBalancer {
			for j := range r.Remedies {
				r.Remedies[j].Command += " " + cloud.Command("--os-region-name", p.scope.Region)
			}
		}
	}
}
