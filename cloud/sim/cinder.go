package sim

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

var cinderRoutes = map[string]func(*osRequest) reply{
	"GET volumes":                    collection("volume", (*osRequest).showVolume),
	"DELETE volumes":                 onItem((*osRequest).deleteStorage),
	"POST volumes os-force_delete":   adminOnly((*osRequest).deleteStorage),
	"POST volumes os-reset_status":   adminOnly((*osRequest).resetStorage),
	"POST volumes metadata":          onItem((*osRequest).writeMetadata),
	"DELETE volumes metadata":        onItem((*osRequest).deleteMetadata),
	"GET snapshots":                  collection("snapshot", (*osRequest).showSnapshot),
	"DELETE snapshots":               onItem((*osRequest).deleteStorage),
	"POST snapshots os-force_delete": adminOnly((*osRequest).deleteStorage),
	"GET attachments":                (*osRequest).getAttachments,
	"DELETE attachments":             (*osRequest).deleteAttachment,
	"GET limits":                     (*osRequest).cinderLimits,
}

// storage is what Cinder shows of both volumes and snapshots.
type storage struct {
	ID          string            `json:"id"`
	Name        *string           `json:"name"`
	Description *string           `json:"description"`
	Status      string            `json:"status"`
	Size        int               `json:"size"`
	CreatedAt   string            `json:"created_at"`
	Metadata    map[string]string `json:"metadata"`
}

func (q *osRequest) showStorage(it *item) storage {
	const layout = "2006-01-02T15:04:05.000000"
	return storage{
		it.ID, nullable(it.Name), nullable(it.Description), it.Status, it.Size.DiskGiB,
		q.opts.told(it.Created).Format(layout), metadataOf(it),
	}
}

type cinderVolume struct {
	storage
	Project     string             `json:"os-vol-tenant-attr:tenant_id"`
	UserID      string             `json:"user_id"`
	Source      *string            `json:"source_volid"`
	Attachments []volumeAttachment `json:"attachments"`
}

// volumeAttachment's ID is the volume's, as in Cinder.
type volumeAttachment struct {
	ID           string `json:"id"`
	AttachmentID string `json:"attachment_id"`
	VolumeID     string `json:"volume_id"`
	ServerID     string `json:"server_id"`
	Device       string `json:"device"`
}

// attachmentStatus is that of each of a volume's attachments.
func attachmentStatus(volume *item) string {
	if volume.Status == "reserved" || volume.Status == "attaching" {
		return volume.Status
	}
	return "attached"
}

func (q *osRequest) showVolume(it *item) cinderVolume {
	v := cinderVolume{q.showStorage(it), it.owner, creatorOf(it), nil, []volumeAttachment{}}
	if it.CopySign != "" {
		v.Source = new(clonedVolume)
	}
	if attachmentStatus(it) == "attached" {
		for _, link := range it.links(attachmentTypes...) {
			v.Attachments = append(v.Attachments, volumeAttachment{it.ID, link.ID, it.ID, link.To.ID, it.device(link)})
		}
	}
	return v
}

type cinderSnapshot struct {
	storage
	Project  string `json:"os-extended-snapshot-attributes:project_id"`
	VolumeID string `json:"volume_id"`
}

func (q *osRequest) showSnapshot(it *item) cinderSnapshot {
	return cinderSnapshot{q.showStorage(it), it.owner, it.link(cloud.Pins).To.ID}
}

var deletableStatuses = []string{"available", "error", "error_restoring", "error_extending", "error_managing"}

func (q *osRequest) deleteStorage(it *item) reply {
	if len(q.query) > 0 {
		return q.badRequest("Neither force nor cascade is simulated.")
	}
	force := q.method == http.MethodPost
	if !force && !slices.Contains(deletableStatuses, it.Status) ||
		it.attached() && attachmentStatus(it) == "attached" ||
		q.held(it, cloud.Snapshot, cloud.Pins) {
		// Cinder has one answer for every cause.
		return q.badRequest("Invalid " + string(it.Kind) + ": status must be available or error, and it must not be attached or have snapshots.")
	}
	q.acceptDelete(it)
	return emptyReply(http.StatusAccepted)
}

func (q *osRequest) resetStorage(it *item) reply {
	var request map[string]struct {
		Status       string
		AttachStatus string `json:"attach_status"`
	}
	_ = json.Unmarshal(q.body, &request)
	reset := request["os-reset_status"]
	if reset.Status == "" && reset.AttachStatus == "" {
		return q.badRequest("Must specify 'status' or 'attach_status' for update.")
	}
	if reset.AttachStatus == "detached" && it.attached() {
		q.setLinks(it, nil)
		q.changed(it, Detached)
	}
	if reset.Status != "" {
		q.setStatus(it, reset.Status)
	}
	q.changed(it, Reset)
	return emptyReply(http.StatusAccepted)
}

func (q *osRequest) cinderLimits() reply {
	count, used := q.usage(cloud.Volume, q.query.Get("project_id"))
	_, copies := q.usage(cloud.Snapshot, q.query.Get("project_id"))
	return wrapped("limits", map[string]map[string]int{"absolute": {
		"maxTotalVolumes": q.cloud.quota("volumes"), "totalVolumesUsed": count,
		"maxTotalVolumeGigabytes": q.cloud.quota("disk_gib"), "totalGigabytesUsed": used.DiskGiB + copies.DiskGiB,
	}})
}

// attachmentsMicro is the microversion that has the attachments API.
const attachmentsMicro = 27

type cinderAttachment struct {
	ID       string `json:"id"`
	Instance string `json:"instance"`
	VolumeID string `json:"volume_id"`
}

// getAttachments takes a marker but gives no next link.
func (q *osRequest) getAttachments() reply {
	if q.micro < attachmentsMicro || q.id != "" {
		return q.noRoute()
	}
	found := []cinderAttachment{}
	for _, it := range q.candidates(cloud.Volume, q.filter("volume_id")) {
		if it.gone() || !q.inScope(it) {
			continue
		}
		for _, link := range it.links(attachmentTypes...) {
			found = append(found, cinderAttachment{link.ID, link.To.ID, it.ID})
		}
	}
	if marker := q.query.Get("marker"); marker != "" {
		i := slices.IndexFunc(found, func(a cinderAttachment) bool { return a.ID == marker })
		if i < 0 {
			return q.attachmentNotFound(marker)
		}
		found = found[i+1:]
	}
	return wrapped("attachments", found[:min(len(found), q.limit())])
}

func (q *osRequest) attachmentNotFound(id string) reply {
	return q.refuse(http.StatusNotFound, "itemNotFound", "Volume attachment could not be found with filter: attachment_id = "+id+".")
}

// findAttachment returns no volume for an id that is unknown.
func (q *osRequest) findAttachment(id string) (volume *item, attachment cloud.Link) {
	for _, it := range q.byKind[cloud.Volume] {
		if i := slices.IndexFunc(it.Links, func(link cloud.Link) bool { return link.ID == id }); i >= 0 && !it.gone() {
			return it, it.Links[i]
		}
	}
	return nil, cloud.Link{}
}

func (q *osRequest) deleteAttachment() reply {
	if q.micro < attachmentsMicro {
		return q.noRoute()
	}
	it, link := q.findAttachment(q.id)
	if it == nil || !q.owns(it) && !q.opts.Admin {
		return q.attachmentNotFound(q.id)
	}
	// A reserved attachment has no connection yet, so Cinder does not guard it.
	if q.live(link.To) != nil && attachmentStatus(it) != "reserved" {
		return q.refuse(http.StatusConflict, "conflictingRequest", "Detach volume from instance "+link.To.ID+" using the Compute API")
	}
	q.detach(it, func(l cloud.Link) bool { return l == link })
	q.changed(it, Detached)
	return wrapped("attachments", []cinderAttachment{})
}
