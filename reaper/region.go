package reaper

import (
	"sync"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
)

// region is one place of a target, with what the survey keeps of it.
type region struct {
	*execute.Region
	// outOfReach marks another project than the credentials' own, which only a status looks at.
	outOfReach bool
	// mayBeBarred marks a region that nothing points to. Many accounts are barred from all but a few.
	mayBeBarred bool
	// neighbourly is nil unless the sign-in may see other such regions.
	neighbourly cloud.Neighbourly

	// workload is nil for a provider that has none of those kinds.
	workload   cloud.WorkloadLister
	glanceOnce *sync.Once
	glance     cloud.Inventory
}

func newRegion(target string, provider cloud.Provider) *region {
	r := &region{Region: execute.NewRegion(target, provider), glanceOnce: new(sync.Once)}
	r.neighbourly, _ = provider.(cloud.Neighbourly)
	r.workload, _ = provider.(cloud.WorkloadLister)
	return r
}
