package openstack

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// idsPerRequest keeps a URL well under the usual limit of 8 KiB.
	idsPerRequest = 100
	// rowsPerRead is how many rows of a listing burden the cloud about as much
	// as one more request.
	rowsPerRead = 25
	// fewIDs are never worth a listing of changes.
	fewIDs = 2
	// clockMargin allows for skew among the cloud's own hosts. Too little costs
	// calls and nothing else, since a server that is not shown is asked for.
	clockMargin = 5 * time.Second
)

func costOf(pages, rows int) int { return pages + rows/rowsPerRead }

// pending holds the ids that are yet to be accounted for.
type pending map[string]bool

func (w pending) ids() []string { return slices.Sorted(maps.Keys(w)) }

// claim returns the items that were waited for, which no longer are.
func (w pending) claim(items []item) []item {
	var claimed []item
	for _, it := range items {
		if w[it.ID] && !it.stub {
			delete(w, it.ID)
			claimed = append(claimed, it)
		}
	}
	return claimed
}

// Observe treats what another project owns as gone from this one, as a member
// would see it. A server never moves, so another's comes back with a Manager.
func (p *provider) Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	notOffered := kind.OfWorkload() && kind != cloud.LoadBalancer
	if notOffered || len(ids) == 0 {
		return map[string]cloud.Resource{}, nil
	}
	c, err := collectionOf(kind)
	if err != nil {
		return nil, err
	}
	wanted := pending{}
	for _, id := range ids {
		if _, err := pathTo(c.path, id); err != nil {
			return nil, err
		}
		wanted[id] = true
	}
	observe := [...]func(context.Context, *collection, pending) ([]item, error){
		nova: p.observeNova, cinder: p.observeCinder, neutron: p.observeNeutron, octavia: p.observeBalancers,
	}[c.api]
	items, err := observe(ctx, c, wanted)
	if err != nil {
		return nil, err
	}
	var found []cloud.Resource
	for _, it := range items {
		switch {
		case it.deleted:
		case p.owns(c, it):
			found = append(found, it.Resource)
		case c == servers:
			found = append(found, cloud.Resource{Kind: kind, ID: it.ID, Status: it.Status, Manager: "project " + it.project})
		}
	}
	if c == volumes {
		if err := p.completeAttachments(ctx, found); err != nil {
			return nil, err
		}
	}
	p.annotate(found)
	byID := make(map[string]cloud.Resource, len(found))
	for _, r := range found {
		byID[r.ID] = r
	}
	return byID, nil
}

// observeNova asks for each server that no listing shows, because any of Nova's
// listings may omit one that exists.
func (p *provider) observeNova(ctx context.Context, c *collection, wanted pending) ([]item, error) {
	items, err := p.changedServers(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if len(wanted) > fewIDs && p.worthListing(c, len(wanted)) {
		all, err := p.listProject(ctx, c)
		if err != nil {
			return nil, err
		}
		items = append(items, wanted.claim(all)...)
	}
	rest, err := p.getAll(ctx, c, wanted.ids())
	return append(items, rest...), err
}

// changedServers confirms many deletions in one call: this listing alone shows
// servers that are DELETED.
func (p *provider) changedServers(ctx context.Context, wanted pending) ([]item, error) {
	since := p.session.began
	if date := p.services[nova].firstDate.Load(); date != nil {
		since = *date
	}
	p.mu.Lock()
	cost := max(p.changesCost, fewIDs)
	p.mu.Unlock()
	if since.IsZero() || len(wanted) <= cost {
		return nil, nil
	}
	changed, err := p.list(ctx, servers, p.inAnyProject(url.Values{"changes-since": {since.Add(-clockMargin).UTC().Format(time.RFC3339)}}))
	if err != nil {
		return nil, err
	}
	changed.items = p.withoutDoubtful(changed.items, wanted)
	others := 0
	for _, it := range changed.items {
		if !it.deleted && !wanted[it.ID] {
			others++
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changesCost = costOf(changed.pages, others)
	return wanted.claim(changed.items), nil
}

// withoutDoubtful leaves each server that is DELETED but not yet dropped for a
// read of its own. While others will need another poll anyway, it is first given
// until then, which is usually enough.
func (p *provider) withoutDoubtful(changed []item, wanted pending) []item {
	pollsAgain := slices.ContainsFunc(changed, func(it item) bool { return wanted[it.ID] && it.Status != "DELETED" })
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(changed, func(it item) bool {
		if it.Status != "DELETED" || it.deleted {
			return false
		}
		waited := p.dropping[it.ID]
		p.dropping[it.ID] = true
		return waited || !pollsAgain
	})
}

// observeCinder takes absence from a listing as proof, since Cinder's omits nothing.
func (p *provider) observeCinder(ctx context.Context, c *collection, wanted pending) ([]item, error) {
	if p.services[cinder].absent() {
		return nil, errUnlistedCinder
	}
	if !p.worthListing(c, len(wanted)) {
		return p.getAll(ctx, c, wanted.ids())
	}
	all, err := p.listProject(ctx, c)
	return wanted.claim(all), err
}

func (p *provider) observeNeutron(ctx context.Context, c *collection, wanted pending) ([]item, error) {
	batches := slices.Collect(slices.Chunk(wanted.ids(), idsPerRequest))
	lists := make([][]item, len(batches))
	err := inParallel(ctx, len(batches), func(ctx context.Context, i int) error {
		query := p.neutronQuery(c)
		query["id"] = batches[i]
		all, err := p.list(ctx, c, query)
		lists[i] = all.items
		return err
	})
	return wanted.claim(slices.Concat(lists...)), err
}

// worthListing tells whether listing the project is no dearer than n reads.
func (p *provider) worthListing(c *collection, n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return n >= max(p.listingCost[c.kind], 2)
}

// ReadLocks is seldom needed: Nova tells of locks in every listing from 2.9 on.
func (p *provider) ReadLocks(ctx context.Context, ids []string, _ bool) (map[string]cloud.Lock, error) {
	found, err := p.Observe(ctx, cloud.Instance, ids)
	if err != nil {
		return nil, err
	}
	locks := make(map[string]cloud.Lock, len(ids))
	for _, id := range ids {
		// A server that is gone has no lock.
		if lock := found[id].Lock; lock != cloud.LockUnread {
			locks[id] = lock
		} else {
			err = fmt.Errorf("cannot tell whether server %s is locked: Nova must offer microversion 2.9 or later", id)
		}
	}
	return locks, err
}
