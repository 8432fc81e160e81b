package kubernetes

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	policyDelete, policyRetain = "Delete", "Retain"
	// reclaimPatience allows for a provisioner that fails once, and tries again.
	reclaimPatience = time.Minute
)

// describeVolume gives a volume its claim's UID in its Serial: one that is bound anew holds someone else's data.
func (s surroundings) describeVolume(o *object, r *cloud.Resource) {
	claim := o.Spec.Claim
	r.Serial = o.UID + "/" + claim.UID
	r.Status = cmp.Or(r.Status, o.Status.Phase)
	r.Retained = o.Spec.Policy != policyDelete
	if csi := o.Spec.CSI; csi.VolumeHandle != "" {
		r.Disk = csi.Driver + ":" + csi.VolumeHandle
	}
	if size, err := resource.ParseQuantity(o.Spec.Capacity.Storage); err == nil {
		r.Size.DiskGiB = int((size.Value() + 1<<30 - 1) >> 30)
	}
	if claim.UID == "" {
		return
	}
	r.Description = claim.Namespace + "/" + claim.Name
	marks, bound := s.claims[claim.UID]
	if bound {
		// Whoever protects a claim means its data.
		maps.Copy(marks, r.Labels)
		r.Labels = marks
	}
	if bound || s.wasMadeForItsNamespace(o) {
		r.Links = []cloud.Link{{Type: cloud.ClaimedIn, To: namespaceRef(claim.Namespace)}}
	}
	if bound || r.Retained {
		return
	}
	switch o.Status.Phase {
	case "Failed":
		r.State = cloud.Busy
		r.Obstacle = cloud.Obstacle{Why: "its disk could not be deleted: " + o.Status.Message, Patience: reclaimPatience}
	case "Released":
		r.State = cloud.Deleting
	}
}

// wasMadeForItsNamespace reports whether a volume whose claim has gone was provisioned for the namespace
// that has the name now. An older one was a namesake's, and one that was restored or applied may be anyone's.
func (s surroundings) wasMadeForItsNamespace(volume *object) bool {
	namespace := s.namespaces[volume.Spec.Claim.Namespace]
	if namespace == nil || volume.Created.Before(namespace.Created) {
		return false
	}
	copied := volume.signOfCopy() != "" || volume.Annotations[lastApplied] != ""
	return !copied && strings.HasSuffix(volume.Name, volume.Spec.Claim.UID)
}

// setPolicy is how a volume is deleted, and how it is kept. To delete the object would leave its disk.
func (p *provider) setPolicy(ctx context.Context, r cloud.Resource, policy string, annotations map[string]*string) error {
	volume, err := p.get(ctx, addressOf(r.Ref()), whole)
	if err != nil {
		return err
	}
	if volume.UID+"/"+volume.Spec.Claim.UID != r.Serial {
		return cloud.Errorf(cloud.Transient, "volume %s has been replaced, or bound to another claim", r.ID)
	}
	// The version makes sure that nobody has bound it since.
	patch := volumePatch{Metadata: metaPatch{UID: volume.UID, Version: volume.Version, Annotations: annotations}}
	patch.Spec.Policy = policy
	return change(ctx, p.client, http.MethodPatch, addressOf(r.Ref()), patch)
}

type volumePatch struct {
	Metadata metaPatch `json:"metadata"`
	Spec     struct {
		Policy string `json:"persistentVolumeReclaimPolicy"`
	} `json:"spec"`
}
