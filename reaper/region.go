package reaper

import (
	"context"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// region is a provider and the place that it reaches.
type region struct {
	reader
	place plan.Place
	// outOfReach marks another project than the credentials' own, which only a status looks at.
	outOfReach bool
	// writer is for change.go alone.
	writer cloud.Provider
	// synchronous is nil unless the provider's deletes are done when they return.
	synchronous cloud.Synchronous
	// neighbourly is nil unless the sign-in may see other such regions.
	neighbourly cloud.Neighbourly

	// workload is nil for a provider that has none of those kinds.
	workload   cloud.WorkloadLister
	glanceOnce *sync.Once
	glance     cloud.Inventory
}

func newRegion(target string, provider cloud.Provider) *region {
	place := plan.View{Target: target, Inventory: cloud.Inventory{Scope: provider.Scope()}}.Place()
	r := &region{reader: provider, writer: provider, place: place, glanceOnce: new(sync.Once)}
	r.synchronous, _ = provider.(cloud.Synchronous)
	r.neighbourly, _ = provider.(cloud.Neighbourly)
	r.workload, _ = provider.(cloud.WorkloadLister)
	return r
}

// reader is the part of a cloud.Provider that changes nothing.
type reader interface {
	Scope() cloud.Scope
	Inventory(ctx context.Context) cloud.Inventory
	Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error)
	ReadLocks(ctx context.Context, ids []string) (map[string]cloud.Lock, error)
	Quotas(ctx context.Context) ([]cloud.Quota, error)
	BatchSize(kind cloud.Kind) int
}

func (r *region) String() string { return r.place.Cloud + " " + r.place.Account + "/" + r.place.Region }

func (r *region) holds(key plan.Key) bool { return r.place.Key(key.Ref) == key }

func idsIn(r *region, kind cloud.Kind, keys []plan.Key) []string {
	var ids []string
	for _, key := range keys {
		if key.Kind == kind && r.holds(key) {
			ids = append(ids, key.ID)
		}
	}
	return ids
}
