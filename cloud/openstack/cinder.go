package openstack

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// Nova frees a deleted server's volumes itself, if it ever will, within these.
	clearAfter = 3 * time.Second
	resetAfter = 20 * time.Second
)

var volumes = &collection{
	kind: cloud.Volume, api: cinder, path: "volumes", plural: "volumes", singular: "volume",
	decode: decodeAs[volume],
}

// stored is what volumes and snapshots have in common.
type stored struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Status      string            `json:"status"`
	Created     string            `json:"created_at"`
	Size        int               `json:"size"`
	Metadata    map[string]string `json:"metadata"`
}

// itemOf takes the kind's words in the openstack client.
func (s stored) itemOf(kind cloud.Kind, project string, noun ...string) item {
	r := cloud.Resource{
		Kind: kind, ID: s.ID, Name: s.Name, Description: s.Description, Status: s.Status, State: cloud.Busy, Lock: cloud.Unlocked,
		Tags: tagsOf(s.Metadata, nil), Created: timeOf(s.Created), Size: cloud.Size{DiskGiB: s.Size},
	}
	noun = append(noun, "delete", "--force", s.ID)
	// Any state that is not named here passes by itself.
	switch s.Status {
	case "available", "in-use", "error", "error_restoring", "error_extending", "error_managing":
		r.State = cloud.Ready
	case "deleting":
		r.State, r.Remedies = cloud.Deleting, []cloud.Remedy{remedy(cloud.ForceDelete, deleteTimeout, noun...)}
	case "awaiting-transfer":
		r.Manager = "a transfer to another project (it is awaiting-transfer), until `openstack volume transfer request delete` withdraws that"
	case "maintenance":
		r.Manager = "an administrator (it is in maintenance), until `openstack volume set --state available` ends that"
	case "error_deleting", "error_backing-up", "error_unmanaging", "error_managing_deleting":
		r.Remedies = []cloud.Remedy{essential(remedy(cloud.ForceDelete, 0, noun...))}
	}
	return item{Resource: r, project: project, deleted: s.Status == "deleted"}
}

type volume struct {
	stored
	Project     string `json:"os-vol-tenant-attr:tenant_id"`
	User        string `json:"user_id"`
	Source      string `json:"source_volid"`
	Snapshot    string `json:"snapshot_id"`
	Attachments []struct {
		ID     string `json:"attachment_id"` // "id" is the volume's
		Server string `json:"server_id"`
		Device string `json:"device"`
	} `json:"attachments"`
}

func (v volume) item() item {
	it := v.itemOf(cloud.Volume, v.Project, "volume")
	it.Creator = v.User
	it.CopySign = v.copySign()
	if v.Status == "in-use" || isMidAttachment(v.Status) {
		reset := remedy(cloud.ResetState, resetAfter, "volume", "set", "--state", "available", "--detached", v.ID)
		it.Remedies = []cloud.Remedy{essential(reset)}
	}
	for _, a := range v.Attachments {
		addAttachment(&it.Resource, attachment{ID: a.ID, Server: a.Server})
		it.DataDisk = !cloud.RootDevice.MatchString(a.Device)
	}
	return it
}

// copySign says what the volume was made from, unless that is an image or nothing.
func (v volume) copySign() string {
	// Cinder adds this key to the metadata that a restore brings back.
	if backup := v.Metadata["src_backup_id"]; backup != "" {
		return "it was restored from backup " + backup
	}
	if v.Snapshot != "" {
		return "it was made from snapshot " + v.Snapshot
	}
	if v.Source != "" {
		return "it was cloned from volume " + v.Source
	}
	return ""
}

var snapshots = &collection{
	kind: cloud.Snapshot, api: cinder, path: "snapshots", plural: "snapshots", singular: "snapshot",
	decode: decodeAs[snapshot],
}

type snapshot struct {
	stored
	Project string `json:"os-extended-snapshot-attributes:project_id"`
	Volume  string `json:"volume_id"`
}

func (s snapshot) item() item {
	it := s.itemOf(cloud.Snapshot, s.Project, "volume", "snapshot")
	it.Links = []cloud.Link{link(cloud.Pins, cloud.Volume, s.Volume)}
	return it
}
