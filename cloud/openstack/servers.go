package openstack

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// hostTimeout is just over the minute after which Nova takes a silent
	// compute host for dead, and deletes its servers without it.
	hostTimeout = 65 * time.Second
	// deleteTimeout is how long a delete may take before it counts as stuck.
	deleteTimeout = 5 * time.Minute
)

var servers = &collection{
	kind: cloud.Instance, api: nova, path: "servers", plural: "servers", singular: "server",
	decode: decodeAs[server],
}

type server struct {
	ID          string            `json:"id"`
	Project     string            `json:"tenant_id"`
	User        string            `json:"user_id"`
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Status      string            `json:"status"`
	Task        string            `json:"OS-EXT-STS:task_state"`
	Created     string            `json:"created"`
	Locked      *bool             `json:"locked"`
	Metadata    map[string]string `json:"metadata"`
	Tags        []string          `json:"tags"`
	// Image is an object, or "" for a server that boots from a volume.
	Image  json.RawMessage `json:"image"`
	Flavor struct {
		VCPUs     int `json:"vcpus"`
		RAM       int `json:"ram"`
		Disk      int `json:"disk"`
		Ephemeral int `json:"ephemeral"`
	} `json:"flavor"`
	Addresses map[string][]struct {
		Addr string `json:"addr"`
	} `json:"addresses"`
	Volumes []struct {
		ID                  string `json:"id"`
		DeleteOnTermination bool   `json:"delete_on_termination"`
	} `json:"os-extended-volumes:volumes_attached"`
}

func (s server) item() item {
	r := cloud.Resource{
		Kind: cloud.Instance, ID: s.ID, Name: s.Name, Description: s.Description, Status: s.Status,
		Tags: tagsOf(s.Metadata, s.Tags), Created: timeOf(s.Created), Creator: s.User, Lock: s.lock(),
		Size: cloud.Size{VCPUs: s.Flavor.VCPUs, RAMMiB: s.Flavor.RAM, DiskGiB: s.Flavor.Ephemeral},
	}
	r.State, r.Remedies = s.state()
	var image identified
	if string(s.Image) == `""` {
		r.Image = cloud.FromVolume
	} else if json.Unmarshal(s.Image, &image) == nil {
		r.Image = image.ID
		r.Size.DiskGiB += s.Flavor.Disk
	}
	for _, network := range s.Addresses {
		for _, address := range network {
			r.IPs = append(r.IPs, address.Addr)
		}
	}
	slices.Sort(r.IPs)
	for _, volume := range s.Volumes {
		if volume.DeleteOnTermination {
			r.Links = append(r.Links, link(cloud.TakesAlong, cloud.Volume, volume.ID))
		}
	}
	// Nova says DELETED a moment before it drops the server, metadata and all.
	deleted := s.Status == "DELETED" && len(s.Metadata) == 0
	return item{Resource: r, project: s.Project, deleted: deleted, stub: s.Status == "UNKNOWN" && s.Name == "", hasVolumes: len(s.Volumes) > 0}
}

func (s server) lock() cloud.Lock {
	switch {
	case s.Locked == nil:
		return cloud.LockUnread
	case *s.Locked:
		return cloud.Locked
	}
	return cloud.Unlocked
}

func (s server) state() (cloud.State, []cloud.Remedy) {
	switch {
	case isOneOf(s.Task, "deleting", "soft-deleting"), s.Status == "DELETED":
		return cloud.Deleting, []cloud.Remedy{
			remedy(cloud.RepeatDelete, hostTimeout, "server", "delete", s.ID),
			remedy(cloud.ResetState, deleteTimeout, "server", "set", "--state", "error", s.ID),
		}
	case s.Status == "SOFT_DELETED":
		return cloud.SoftDeleted, []cloud.Remedy{essential(remedy(cloud.ForceDelete, 0, "server", "delete", "--force", s.ID))}
	case s.Status == "BUILD":
		return cloud.Starting, nil
	case isOneOf(s.Status, "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED", "RESCUE", "ERROR", "UNKNOWN"):
		return cloud.Down, nil
	case isOneOf(s.Status, "ACTIVE", "REBOOT", "HARD_REBOOT", "MIGRATING", "PASSWORD", "REBUILD", "RESIZE", "REVERT_RESIZE", "VERIFY_RESIZE"):
		return cloud.Ready, nil
	}
	return cloud.UnknownState, nil
}

// isLockConflict reads the text, as nothing else tells a lock from a wrong state.
func isLockConflict(err error) bool {
	return statusOf(err) == http.StatusConflict && strings.Contains(err.Error(), "locked")
}

func cellDown(id string) error {
	return cloud.Errorf(cloud.Transient, "Nova: server %s is UNKNOWN, so its cell is down and others may be hidden; try again when it is back", id)
}
