package sim

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// lxdDefault names LXD's first project and its first pool.
const lxdDefault = "default"

// lxd is the face that speaks LXD's API. A project is a Region. A Snapshot that
// Pins an instance or a volume is a backup of it, and DeadHost is a container's hung monitor.
type lxd struct {
	cloud      *Cloud
	operations []lxdOperation
}

// lxdRequest is a request to LXD. Region is nil if the project does not exist.
type lxdRequest struct {
	*Region
	face    *lxd
	opts    *Options
	action  string
	project string
	query   url.Values
	body    []byte
	pool    string
	ref     cloud.Ref
}

var lxdKinds = map[string]cloud.Kind{"instances": cloud.Instance, "volumes": cloud.Volume, "profiles": cloud.Profile}

// namedAsOnLXD gives a resource its id, and an instance its volatile.uuid.
func (r *Region) namedAsOnLXD(res cloud.Resource) cloud.Resource {
	res.Name = cmp.Or(res.Name, res.ID[strings.Index(res.ID, ":")+1:], "unnamed-"+r.newID("")[:8])
	if res.Kind == cloud.Volume {
		res.ID = cmp.Or(res.ID, lxdDefault+":"+res.Name)
	} else {
		res.ID = res.Name
	}
	if res.Kind == cloud.Instance || (res.Kind == cloud.Volume && r.cloud.opts.NewerLXD) {
		res.Serial = r.newID("")
	}
	return res
}

func (l *lxd) parse(req *http.Request, body []byte) (Call, func(Fault) reply) {
	q := &lxdRequest{face: l, opts: &l.cloud.opts, query: req.URL.Query(), body: body}
	path := strings.Split(strings.TrimPrefix(strings.TrimPrefix(req.URL.Path, "/1.0"), "/"), "/")
	if path[0] == "storage-pools" && len(path) > 2 {
		q.pool, path = path[1], path[2:]
		if len(path) == 1 {
			path[0] = "pool"
		} else {
			path = slices.Delete(path, 1, 2) // "custom"
		}
	}
	q.project, q.ref.Kind = cmp.Or(q.query.Get("project"), lxdDefault), lxdKinds[path[0]]
	if len(path) > 1 {
		q.ref.ID, path = strings.TrimPrefix(q.pool+":"+path[1], ":"), slices.Delete(path, 1, 2)
	}
	if path[0] == "projects" {
		q.project = q.ref.ID
	}
	q.action, q.Region = strings.TrimSpace(req.Method+" "+strings.Join(path, " ")), l.cloud.Region(q.project)
	call := Call{Action: q.action, Kind: q.ref.Kind, Region: q.project, Query: req.URL.RawQuery, HasToken: true,
		Changing: req.Method != http.MethodGet, Listing: req.Method == http.MethodGet && q.ref.Kind != "" && q.ref.ID == ""}
	if q.ref.Kind != "" && q.ref.ID != "" {
		call.IDs = []string{q.ref.ID}
	}
	return call, q.answer
}

func (q *lxdRequest) answer(fault Fault) reply {
	if q.Region != nil {
		q.catchUp()
	}
	serverWide := q.action == "GET" || (q.action == "GET projects" && q.ref.ID == "")
	switch {
	case fault == Throttle:
		return lxdError(http.StatusTooManyRequests, "Too many requests")
	case fault == ServerError:
		return lxdError(http.StatusInternalServerError, "Failed to begin transaction: database is locked")
	case fault == Unavailable:
		return lxdError(http.StatusServiceUnavailable, "LXD is shutting down")
	case fault == Forbidden, q.opts.Untrusted && q.action != "GET", q.opts.Restricted && !serverWide && q.project != q.opts.Regions[0]:
		return lxdError(http.StatusForbidden, "not authorized")
	case q.action == "GET":
		return q.showServer()
	case serverWide:
		return q.listProjects()
	case q.action == "GET operations wait":
		return q.awaitOperation()
	case q.Region == nil && q.action == "GET instances" && q.ref.ID == "":
		return lxdSync([]string{})
	case q.Region == nil && q.ref.Kind == cloud.Instance:
		return q.notFound()
	case q.Region == nil:
		return lxdError(http.StatusNotFound, "Project not found")
	case q.ref.Kind != "" && q.ref.ID != "":
		return q.answerForOne()
	}
	switch q.action {
	case "GET projects":
		return lxdSync(showProject(q.project))
	case "GET projects state":
		return lxdSync(struct{}{}) // no project has limits
	case "GET storage-pools":
		return q.listPools()
	case "GET networks leases":
		return q.listLeases()
	case "GET pool":
		return q.listPool()
	case "GET instances", "GET volumes", "GET profiles":
		return q.list()
	}
	return lxdError(http.StatusNotFound, "not found")
}

func (q *lxdRequest) answerForOne() reply {
	it := q.live(q.ref)
	switch {
	case it == nil:
		return q.notFound()
	case it.quirks.DownCell:
		out := lxdError(http.StatusInternalServerError, "Missing event connection with target cluster member")
		out.pause = 10 * time.Second
		return out
	}
	switch strings.Replace(q.action, " "+string(it.Kind)+"s", "", 1) {
	case "GET":
		return lxdSync(q.show(it))
	case "GET snapshots":
		return lxdSync(snapshotsOf(it, q.pathOf(it)+"/snapshots"))
	case "GET backups":
		return q.listBackups(it)
	case "GET state":
		return lxdSync(struct{}{})
	case "PATCH":
		return q.patch(it)
	case "PUT state":
		return q.stop(it)
	case "DELETE":
		return q.delete(it)
	}
	return lxdError(http.StatusNotFound, "not found")
}

func (q *lxdRequest) notFound() reply {
	titles := map[cloud.Kind]string{cloud.Instance: "Instance", cloud.Volume: "Storage pool volume", cloud.Profile: "Profile"}
	return lxdError(http.StatusNotFound, titles[q.ref.Kind]+" not found")
}

type lxdEnvelope[T any] struct {
	Type      string `json:"type"`
	Operation string `json:"operation"`
	Error     string `json:"error"`
	Metadata  T      `json:"metadata"`
}

func lxdSync[T any](metadata T) reply {
	return jsonReply(http.StatusOK, lxdEnvelope[T]{Type: "sync", Metadata: metadata})
}

func lxdError(status int, message string) reply {
	out := jsonReply(status, lxdEnvelope[*struct{}]{Type: "error", Error: message})
	out.code = message
	return out
}
