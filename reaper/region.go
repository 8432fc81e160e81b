package reaper

import (
	"sync"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// region is one place of a target, with what the survey keeps of it.
type region struct {
	*execute.Region
	area Area
	// neighbourly is nil unless the sign-in may see other such regions.
	neighbourly cloud.Neighbourly
	// directory is nil unless the cloud tells who made a resource.
	directory cloud.Directory

	// lastLook, once set, takes the place of every further one.
	lastLook *cloud.Inventory

	// workload is nil for a provider that has none of those kinds.
	workload   cloud.WorkloadLister
	glanceOnce *sync.Once
	glance     cloud.Inventory
}

func newRegion(target string, area Area) *region {
	r := &region{Region: execute.NewRegion(target, area.Provider), area: area, glanceOnce: new(sync.Once)}
	r.neighbourly, _ = area.Provider.(cloud.Neighbourly)
	r.workload, _ = area.Provider.(cloud.WorkloadLister)
	r.directory, _ = area.Provider.(cloud.Directory)
	return r
}

func (r *region) isSame(other *region) bool { return other.Contains(r.Place.Key(cloud.Ref{})) }
