package rules

import (
	"cmp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// The drivers write the name of the persistent volume under these keys.
	tagCinderPV = "csi.storage.k8s.io/pv/name"
	tagEBSPV    = "CSIVolumeName"
	// tagSnapshotRequest names the VolumeSnapshot that a driver was given.
	tagSnapshotRequest = "csi.storage.k8s.io/volumesnapshot/name"
	// tagRestored is added by Cinder to the metadata that a restore brings back.
	tagRestored = "src_backup_id"
)

// whyBackup says what shows that a cluster's volume or snapshot is some other tool's copy, if anything does.
func whyBackup(r *cloud.Resource) string {
	_, byCinder := r.Tags[tagCinderCSI]
	_, byEBS := r.Tags[tagEBSCSI]
	if !byCinder && !byEBS {
		return ""
	}
	if hasKeyUnder(r, "velero.io/") || strings.HasPrefix(r.Tags[tagSnapshotRequest], "velero-") {
		return "Velero made it, as a backup or from one"
	}
	if hasKeyUnder(r, "aws:backup:") || hasKeyUnder(r, "aws:dlm:") {
		return "a backup service of AWS made it"
	}
	if r.Tags[tagRestored] != "" {
		return "it was restored from backup " + r.Tags[tagRestored]
	}
	// The driver clones and restores too, but names the result after a persistent volume of its own.
	namedByDriver := strings.HasPrefix(r.Name, "pvc-")
	if name := r.Tags[tagCinderPV]; name != "" {
		namedByDriver = r.Name == name
	}
	if byCinder && r.Kind == cloud.Volume && !namedByDriver {
		return r.CopySign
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
	made, marked := w.made[r.Ref()]
	name := cmp.Or(r.Tags[tagCinderPV], r.Tags[tagEBSPV])
	return persistentVolume{made.cluster, name}, marked && r.Kind == cloud.Volume && name != ""
}

// hasTwin reports whether another volume claims to be the same persistent volume.
// One of the two is a copy that somebody made by hand, with the tags.
func (w *Workload) hasTwin(r *cloud.Resource) bool {
	volume, named := w.persistentVolumeOf(r)
	return named && w.claimants[volume] > 1
}
