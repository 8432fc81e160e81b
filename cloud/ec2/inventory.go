package ec2

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

// listing holds entries of one kind by id.
type listing map[string]cloud.Resource

func (p *provider) Inventory(ctx context.Context) cloud.Inventory {
	inventory := cloud.Inventory{Scope: p.scope, Unread: map[cloud.Kind]error{}}
	order := offeredKinds()
	results, errs := cloud.InParallel(concurrency, order, func(k cloud.Kind) (listing, error) { return p.list(ctx, kinds[k], nil) })
	listings := map[cloud.Kind]listing{}
	for i, k := range order {
		listings[k] = results[i]
		if errs[i] != nil {
			inventory.Unread[k] = errs[i]
		}
	}

	if inventory.Unread[cloud.Instance] == nil {
		late, err := p.Observe(ctx, cloud.Instance, unlistedInstances(listings))
		if err != nil {
			inventory.Unread[cloud.Instance] = err
		}
		maps.Copy(listings[cloud.Instance], late)
	}
	markTakenAlong(listings)

	for _, k := range order {
		for _, id := range slices.Sorted(maps.Keys(listings[k])) {
			inventory.Resources = append(inventory.Resources, listings[k][id])
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	inventory.Clock = p.clock
	return inventory
}

func (p *provider) list(ctx context.Context, k kind, filters []types.Filter) (listing, error) {
	entries, err := allPages(func(token *string) ([]cloud.Resource, *string, error) { return k.page(p, ctx, filters, token) })
	if err != nil {
		return nil, err
	}
	found := make(listing, len(entries))
	for _, e := range entries {
		if e.ID == "" {
			return nil, cloud.Errorf(cloud.Transient, "EC2 in %s listed one %s without an id", p.region, e.Kind)
		}
		// EC2 goes on listing some instances and volumes that are gone.
		gone := e.Kind == cloud.Instance && e.Status == "terminated" || e.Kind == cloud.Volume && e.Status == "deleted"
		if !gone {
			found[e.ID] = e
		}
	}
	return found, nil
}

// unlistedInstances returns the instances that only a link speaks of.
func unlistedInstances(listings map[cloud.Kind]listing) []string {
	var ids []string
	for _, entries := range listings {
		for _, e := range entries {
			for _, instance := range e.Linked(cloud.AttachedTo, cloud.DiesWith) {
				if _, listed := listings[cloud.Instance][instance.ID]; !listed {
					ids = append(ids, instance.ID)
				}
			}
		}
	}
	return ids
}

// markTakenAlong makes the two ends of an attachment agree. What an instance
// says that it takes along will go with it, whatever the other end says.
func markTakenAlong(listings map[cloud.Kind]listing) {
	for _, instance := range listings[cloud.Instance] {
		for _, taken := range instance.Linked(cloud.TakesAlong) {
			links := listings[taken.Kind][taken.ID].Links
			for i, l := range links {
				if l.Type == cloud.AttachedTo && l.To == instance.Ref() {
					links[i].Type = cloud.DiesWith
				}
			}
		}
	}
}

// Observe selects by filter, because one unknown id in a list of ids fails the
// whole call.
func (p *provider) Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	if kind.OfWorkload() {
		return p.observeWorkload(ctx, kind, ids)
	}
	present := map[string]cloud.Resource{}
	k, offered := kinds[kind]
	if !offered {
		return present, nil
	}
	if slices.Contains(ids, "") {
		return nil, cloud.Errorf(cloud.Failed, "cannot look for a %s without an id", kind)
	}
	chunks := slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), maxFilterValues))
	listings, errs := cloud.InParallel(concurrency, chunks, func(chunk []string) (listing, error) {
		return p.list(ctx, k, filter(k.idFilter, chunk...))
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for i, chunk := range chunks {
		for _, id := range chunk {
			if e, listed := listings[i][id]; listed {
				present[id] = e
			}
		}
	}
	return present, nil
}
