package ec2

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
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

const (
	pageSize        = 1000
	maxPages        = 10_000
	maxListRestarts = 2
	// maxFilterValues is EC2's limit for all the filters of one request.
	maxFilterValues = 200
)

// allPages follows a listing to its end, which only a missing token marks: a
// short or empty page may have a successor. The SDK's paginators neither
// fail a listing that loops nor restart one.
func allPages[T any](page func(token *string) ([]T, *string, error)) ([]T, error) {
	var all []T
	var token *string
	seen, restarts := map[string]bool{}, 0
	for len(seen) < maxPages {
		items, next, err := page(token)
		switch {
		case token != nil && isStaleToken(err) && restarts < maxListRestarts:
			all, token, seen = nil, nil, map[string]bool{}
			restarts++
			continue
		case err != nil:
			return nil, err
		case aws.ToString(next) == "":
			return append(all, items...), nil
		case seen[*next]:
			return nil, cloud.Errorf(cloud.Transient, "an EC2 listing goes round in a circle: check any proxy, and try again")
		}
		all, token, seen[*next] = append(all, items...), next, true
	}
	return nil, cloud.Errorf(cloud.Failed, "an EC2 listing has not ended after %d pages", maxPages)
}

func isStaleToken(err error) bool {
	code := cloud.CodeOf(err)
	return code == "InvalidPaginationToken" || code == "InvalidNextToken" || code == "InvalidParameterValue"
}

var wildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`)

// filter selects what matches one of the values exactly.
func filter(name string, values ...string) []types.Filter {
	f := types.Filter{Name: &name}
	for _, value := range values {
		f.Values = append(f.Values, wildcards.Replace(value))
	}
	return []types.Filter{f}
}
