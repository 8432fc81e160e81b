package execute

import (
	"context"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// Region is a provider and the place that it reaches. Outside this package it can only be read.
type Region struct {
	reader
	Place plan.Place
	// writer is for change.go alone.
	writer cloud.Provider
	// synchronous is nil unless the provider's deletes are done when they return.
	synchronous cloud.Synchronous
}

// NewRegion returns the region that a target's provider reaches.
func NewRegion(target string, provider cloud.Provider) *Region {
	place := plan.View{Target: target, Inventory: cloud.Inventory{Scope: provider.Scope()}}.Place()
	r := &Region{reader: provider, writer: provider, Place: place}
	r.synchronous, _ = provider.(cloud.Synchronous)
	return r
}

// reader is the part of a cloud.Provider that changes nothing.
type reader interface {
	Scope() cloud.Scope
	Inventory(ctx context.Context) cloud.Inventory
	Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error)
	ReadLocks(ctx context.Context, ids []string, thorough bool) (map[string]cloud.Lock, error)
	Quotas(ctx context.Context) ([]cloud.Quota, error)
	BatchSize(kind cloud.Kind) int
}

func (r *Region) String() string { return r.Place.Cloud + " " + r.Place.Account + "/" + r.Place.Region }

// Contains reports whether a resource is in this region.
func (r *Region) Contains(key plan.Key) bool { return r.Place.Key(key.Ref) == key }
