package sim

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// serviceDownTime is how long Nova takes to notice a dead compute host.
const serviceDownTime = time.Minute

var novaRoutes = map[string]func(*osRequest) reply{
	"GET servers":                (*osRequest).getServers,
	"DELETE servers":             onItem((*osRequest).deleteServer),
	"POST servers forceDelete":   onItem((*osRequest).deleteServer),
	"POST servers unlock":        onItem((*osRequest).unlockServer),
	"POST servers os-resetState": adminOnly((*osRequest).resetServer),
	"POST servers metadata":      onSettledServer((*osRequest).writeMetadata),
	"DELETE servers metadata":    onSettledServer((*osRequest).deleteMetadata),
	"GET limits":                 (*osRequest).novaLimits,
}

func (q *osRequest) getServers() reply {
	if q.query.Has("all_tenants") && !q.opts.Admin {
		return q.forbid()
	}
	var since time.Time
	changes := q.filter("changes-since")
	if len(changes) > 0 {
		var err error
		if since, err = time.Parse(time.RFC3339, changes[0]); err != nil {
			return q.badRequest("Invalid input for query parameters changes-since.")
		}
	}
	return read(q, "server", (*osRequest).showServer, func(it *item) bool {
		switch {
		case it.quirks.DownCell:
			return false
		case len(changes) > 0:
			return (it.gone() || q.listed(it)) && !q.opts.told(it.updated).Before(since)
		}
		return q.listed(it) && it.State != cloud.SoftDeleted
	})
}

// stubs returns the down cell's servers that a listing has room for. Any filter,
// limit or marker turns them off.
func (q *osRequest) stubs(room int) []*item {
	plain := len(q.query) == 0 || len(q.query) == 1 && q.query.Has("all_tenants")
	if q.micro < 69 || !plain {
		return nil
	}
	return page(q.byKind[cloud.Instance], 0, room, func(it *item) bool {
		return it.quirks.DownCell && !it.gone() && q.inScope(it)
	})
}

// fromDownCell answers any request about a server whose cell is down.
func (q *osRequest) fromDownCell(it *item) reply {
	if q.micro >= 69 && q.method == http.MethodGet {
		return wrapped("server", q.showServer(it))
	}
	return q.refuse(http.StatusInternalServerError, "computeFault", "Unexpected API error: the cell is not responding.")
}

func (q *osRequest) deleteServer(it *item) reply {
	if it.Lock == cloud.Locked && !q.opts.Admin {
		return q.refuse(http.StatusConflict, "conflictingRequest", "Instance "+it.ID+" is locked")
	}
	force := q.method == http.MethodPost
	q.changed(it, Deleted)
	switch {
	case it.quirks.DeadHost && !it.deleteAsked.IsZero() && q.now.Sub(it.deleteAsked) >= serviceDownTime:
		q.remove(it, true)
	case !force && it.State == cloud.SoftDeleted:
	// A server that never ran has nothing worth keeping.
	case !force && q.opts.SoftDelete && it.State != cloud.Starting && it.State != cloud.Deleting:
		q.setState(it, cloud.SoftDeleted)
	default:
		q.startDelete(it)
	}
	if force {
		return emptyReply(http.StatusAccepted)
	}
	return emptyReply(http.StatusNoContent)
}

func (q *osRequest) unlockServer(it *item) reply {
	if it.quirks.AdminLock && !q.opts.Admin {
		return q.forbid()
	}
	it.Lock = cloud.Unlocked
	q.changed(it, Unlocked)
	return emptyReply(http.StatusAccepted)
}

func (q *osRequest) resetServer(it *item) reply {
	var request map[string]struct{ State string }
	_ = json.Unmarshal(q.body, &request)
	state := request["os-resetState"].State
	if state != "active" && state != "error" {
		return q.badRequest("Invalid input for field/attribute state.")
	}
	q.setStatus(it, strings.ToUpper(state))
	q.changed(it, Reset)
	return emptyReply(http.StatusAccepted)
}

func (q *osRequest) novaLimits() reply {
	count, used := q.usage(cloud.Instance, q.query.Get("tenant_id"))
	return wrapped("limits", map[string]map[string]int{"absolute": {
		"maxTotalInstances": q.cloud.quota("instances"), "totalInstancesUsed": count,
		"maxTotalCores": q.cloud.quota("vcpus"), "totalCoresUsed": used.VCPUs,
		"maxTotalRAMSize": q.cloud.quota("ram_mib"), "totalRAMUsed": used.RAMMiB,
	}})
}
