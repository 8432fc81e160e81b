package rules

import (
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// tagSnapshotRequest names the VolumeSnapshot that a driver was given.
const tagSnapshotRequest = "csi.storage.k8s.io/volumesnapshot/name"

func whyVelero(r *cloud.Resource) string {
	if hasKeyUnder(r, "velero.io/") || strings.HasPrefix(r.Tags[tagSnapshotRequest], "velero-") {
		return "Velero made it, as a backup or from one"
	}
	return ""
}

func hasKeyUnder(r *cloud.Resource, prefix string) bool {
	for key := range r.Tags {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// persistentVolume is what one of a cluster's volumes says that it is.
type persistentVolume struct{ cluster, name string }

func (w *Workload) persistentVolumeOf(r *cloud.Resource) (persistentVolume, bool) {
	made, signed := w.made[r.Ref()]
	if !signed || r.Kind != cloud.Volume {
		return persistentVolume{}, false
	}
	name := w.cloud.persistentVolume(r)
	return persistentVolume{made.cluster, name}, name != ""
}

// hasTwin reports whether another volume claims to be the same persistent volume.
// One of the two is a copy that somebody made by hand, with the tags.
func (w *Workload) hasTwin(r *cloud.Resource) bool {
	volume, named := w.persistentVolumeOf(r)
	return named && w.claimants[volume] > 1
}
