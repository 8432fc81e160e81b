package plan

import "github.com/juju-reaper/reaper/plan/list"

// Workload is what is known of a model's clusters.
type Workload struct {
	Notes
	// Resources counts what they made and is kept for want of the --include words in Include.
	Resources int      `json:"resources,omitempty"`
	Include   []string `json:"include,omitempty"`
}

// Notes are what ties clusters to a model, and dies with its instances.
type Notes struct {
	// Applications are those that a cluster's name may be the hash of.
	Applications []string `json:"applications,omitempty"`
	// Clusters are those that led to its servers, and to no others.
	Clusters []string `json:"clusters,omitempty"`
	// LikelyClusters led to its servers by volumes alone, which it may have imported.
	LikelyClusters []string `json:"likely_clusters,omitempty"`
	// Controllers are those that it ran, by UUID.
	Controllers []string `json:"controllers,omitempty"`
	// StorageKept means that it was removed with --keep-storage.
	StorageKept bool `json:"storage_kept,omitempty"`
	// OldLabels means that its namespace had labels with no UUID, which Juju's teardown goes by.
	OldLabels bool `json:"old_labels,omitempty"`
	// Addresses are its servers', which a balancer goes on naming.
	Addresses []string `json:"addresses,omitempty"`
}

// With returns both notes in one.
func (n Notes) With(more Notes) Notes {
	return Notes{
		Applications:   list.Set(n.Applications, more.Applications),
		Clusters:       list.Set(n.Clusters, more.Clusters),
		LikelyClusters: list.Set(n.LikelyClusters, more.LikelyClusters),
		Controllers:    list.Set(n.Controllers, more.Controllers),
		StorageKept:    n.StorageKept || more.StorageKept,
		OldLabels:      n.OldLabels || more.OldLabels,
		Addresses:      list.Set(n.Addresses, more.Addresses),
	}
}

// OfWorkload reports whether the evidence is a workload's, rather than Juju's.
func (e Evidence) OfWorkload() bool {
	return e == EvidenceLoadBalancer || e == EvidenceWorkloadVolume || e == EvidenceIAMName || e == EvidenceHint
}
