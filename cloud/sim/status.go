package sim

import (
	"cmp"

	"github.com/juju-reaper/reaper/cloud"
)

// settledStatuses are those that follow from whether a resource is attached.
var settledStatuses = map[cloud.Kind][]string{
	cloud.Volume: {"available", "in-use"},
	cloud.Port:   {"available", "in-use", "ACTIVE", "DOWN"},
}

var instanceStates = map[string]cloud.State{
	"BUILD": cloud.Starting, "pending": cloud.Starting,
	"SHUTOFF": cloud.Down, "ERROR": cloud.Down, "PAUSED": cloud.Down, "SUSPENDED": cloud.Down,
	"SHELVED": cloud.Down, "SHELVED_OFFLOADED": cloud.Down, "stopped": cloud.Down, "stopping": cloud.Down,
	"shutting-down": cloud.Deleting, "SOFT_DELETED": cloud.SoftDeleted,
	"Starting": cloud.Starting, "Stopped": cloud.Down, "Frozen": cloud.Down, "Error": cloud.Down,
}

var storageStates = map[string]cloud.State{
	"creating": cloud.Busy, "downloading": cloud.Busy, "reserved": cloud.Busy, "attaching": cloud.Busy,
	"detaching": cloud.Busy, "backing-up": cloud.Busy, "maintenance": cloud.Busy, "extending": cloud.Busy,
	"awaiting-transfer": cloud.Busy, "error_deleting": cloud.Busy, "pending": cloud.Busy,
	"PENDING_CREATE": cloud.Busy, "PENDING_UPDATE": cloud.Busy,
	"deleting": cloud.Deleting, "PENDING_DELETE": cloud.Deleting,
}

var (
	serverStatuses = map[cloud.State]string{
		cloud.Ready: "ACTIVE", cloud.Starting: "BUILD", cloud.Down: "SHUTOFF", cloud.SoftDeleted: "SOFT_DELETED",
	}
	lxdStatuses = map[cloud.State]string{cloud.Ready: "Running", cloud.Starting: "Starting"}
	ec2Statuses = map[cloud.State]string{
		cloud.Starting: "pending", cloud.Down: "stopped", cloud.Deleting: "shutting-down",
	}
)

// setStatus sets the cloud's word, and the state that it means.
func (r *Region) setStatus(it *item, status string) {
	states := storageStates
	if it.Kind == cloud.Instance {
		states = instanceStates
	}
	it.Status, it.State, it.updated = status, cmp.Or(states[status], cloud.Ready), r.now
}

// setState sets the state, and the cloud's word for it.
func (r *Region) setState(it *item, state cloud.State) {
	it.State, it.updated = state, r.now
	it.Status = r.statusOf(it)
}

func (r *Region) statusOf(it *item) string {
	ec2 := r.cloud.isEC2()
	switch {
	case it.Kind == cloud.Instance && r.cloud.isLXD():
		return cmp.Or(lxdStatuses[it.State], "Stopped")
	case r.cloud.isLXD():
		return ""
	case it.Kind == cloud.Instance && ec2:
		return cmp.Or(ec2Statuses[it.State], "running")
	case it.Kind == cloud.Instance:
		// A server keeps its status while it is deleted: only its task state tells.
		return cmp.Or(serverStatuses[it.State], it.Status, "ACTIVE")
	case it.Kind == cloud.LoadBalancer && !ec2:
		return balancerStatuses[it.State]
	case it.State == cloud.Deleting:
		return "deleting"
	case it.State != cloud.Ready && it.Kind == cloud.Snapshot && ec2:
		return "pending"
	case it.State != cloud.Ready:
		return "creating"
	case it.Kind == cloud.Snapshot && ec2:
		return "completed"
	case it.Kind == cloud.Volume, it.Kind == cloud.Snapshot, it.Kind == cloud.Port && ec2:
		if it.attached() || it.Kind == cloud.Port && it.Manager != "" {
			return "in-use"
		}
		return "available"
	case ec2, it.Kind == cloud.SecurityGroup:
		return ""
	case it.attached():
		return "ACTIVE"
	}
	return "DOWN"
}
