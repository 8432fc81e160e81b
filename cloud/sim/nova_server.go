package sim

import (
	"encoding/json"

	"github.com/juju-reaper/reaper/cloud"
)

// server is Nova's view. The stub from a down cell has no details.
type server struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	TenantID string `json:"tenant_id"`
	Created  string `json:"created"`
	*serverDetails
}

type serverDetails struct {
	UserID      string                     `json:"user_id"`
	Name        string                     `json:"name"`
	Description *string                    `json:"description"`
	Metadata    map[string]string          `json:"metadata"`
	Tags        []string                   `json:"tags"`
	Locked      *bool                      `json:"locked,omitempty"`
	Image       json.RawMessage            `json:"image"`
	Flavor      map[string]int             `json:"flavor,omitempty"`
	Addresses   map[string][]serverAddress `json:"addresses"`
	TaskState   *string                    `json:"OS-EXT-STS:task_state"`
	Volumes     []serverVolume             `json:"os-extended-volumes:volumes_attached"`
}

type serverAddress struct {
	Addr string `json:"addr"`
}

type serverVolume struct {
	ID                  string `json:"id"`
	DeleteOnTermination *bool  `json:"delete_on_termination,omitempty"`
}

// since returns a field that appears from the given microversion on.
func (q *osRequest) since(micro int, value bool) *bool {
	if q.micro < micro {
		return nil
	}
	return &value
}

func (q *osRequest) showServer(it *item) server {
	s := server{ID: it.ID, Status: "UNKNOWN", TenantID: it.owner, Created: q.opts.isoTime(it.Created)}
	if it.quirks.DownCell {
		return s
	}
	s.Status = it.Status
	s.serverDetails = &serverDetails{
		UserID: creatorOf(it), Name: it.Name, Description: nullable(it.Description),
		Metadata: metadataOf(it), Tags: it.quirks.stringTags(), Locked: q.since(9, it.Lock == cloud.Locked),
		Image:     json.RawMessage(`{"id":"` + it.Image + `"}`),
		Addresses: map[string][]serverAddress{}, Volumes: []serverVolume{},
	}
	if q.micro >= 47 { // until then a flavor tells no sizes
		s.Flavor = map[string]int{"vcpus": it.Size.VCPUs, "ram": it.Size.RAMMiB, "disk": it.Size.DiskGiB}
	}
	if it.Image == cloud.FromVolume {
		s.Image = json.RawMessage(`""`)
	}
	switch {
	case it.gone() && !q.listed(it):
		s.Status, s.Metadata = "DELETED", map[string]string{}
	case it.State == cloud.Deleting:
		s.TaskState = new("deleting")
	case it.State == cloud.Starting:
		s.TaskState = new("spawning")
	}
	if !it.gone() {
		q.showDevices(it, s.serverDetails)
	}
	return s
}

func (q *osRequest) showDevices(it *item, d *serverDetails) {
	for _, ip := range it.IPs {
		d.Addresses["private"] = append(d.Addresses["private"], serverAddress{ip})
	}
	for _, volume := range q.holding(it, cloud.Volume, attachmentTypes...) {
		dies := volume.linksTo(it, cloud.DiesWith)
		d.Volumes = append(d.Volumes, serverVolume{volume.ID, q.since(3, dies)})
	}
	for _, port := range q.holding(it, cloud.Port, attachmentTypes...) {
		for _, address := range q.holding(port, cloud.Address, cloud.AssociatedWith) {
			d.Addresses["private"] = append(d.Addresses["private"], serverAddress{address.ip()})
		}
	}
}
