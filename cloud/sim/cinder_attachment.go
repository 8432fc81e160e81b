package sim

import (
	"net/http"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// attachmentsMicro is the microversion that has the attachments API.
const attachmentsMicro = 27

type cinderAttachment struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Instance string `json:"instance"`
	VolumeID string `json:"volume_id"`
}

// getAttachments takes a marker but gives no next link.
func (q *osRequest) getAttachments() reply {
	if q.micro < attachmentsMicro || q.id != "" {
		return q.noAttachmentsAPI()
	}
	found := []cinderAttachment{}
	for _, it := range q.candidates(cloud.Volume, q.filter("volume_id")) {
		if it.gone() || !q.inScope(it) {
			continue
		}
		for _, link := range it.links(attachmentTypes...) {
			found = append(found, cinderAttachment{link.ID, attachmentStatus(it), link.To.ID, it.ID})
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

func (q *osRequest) deleteAttachment() reply {
	if q.micro < attachmentsMicro {
		return q.noAttachmentsAPI()
	}
	it, link := q.findLink(q.id, attachmentTypes...)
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

func (q *osRequest) noAttachmentsAPI() reply {
	return q.refuse(http.StatusNotFound, "itemNotFound", "The resource could not be found.")
}
