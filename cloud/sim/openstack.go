package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// The services, as they appear in paths: /identity, /REGION/compute and so on.
const (
	keystone = "identity"
	nova     = "compute"
	cinder   = "volume"
	neutron  = "network"
	octavia  = "load-balancer"
)

// openStack is the face that speaks Keystone, Nova, Cinder, Neutron and Octavia.
type openStack struct {
	cloud *Cloud
	// tokens holds the expiry of each token issued.
	tokens map[string]time.Time
	// strayHosts are the hosts that a ForeignNextLink has named.
	strayHosts map[string]bool
}

func newOpenStack(c *Cloud) *openStack {
	return &openStack{
		cloud:      c,
		tokens:     map[string]time.Time{c.opts.Token: time.Now().Add(c.opts.TokenLifetime)},
		strayHosts: map[string]bool{},
	}
}

// osRequest is a request to OpenStack. Region is nil for Keystone.
type osRequest struct {
	*Region
	face    *openStack
	opts    *Options
	method  string
	url     url.URL
	query   url.Values
	header  http.Header
	body    []byte
	service string
	// version is the version in the path, and micro the minor microversion.
	version string
	micro   int
	// The rest of the path is collection[/detail] or collection/id[/sub[/subID]].
	collection, id, sub, subID string
	fault                      Fault
}

var collectionKinds = map[string]cloud.Kind{
	"servers": cloud.Instance, "volumes": cloud.Volume, "attachments": cloud.Volume, "snapshots": cloud.Snapshot,
	"ports": cloud.Port, "security-groups": cloud.SecurityGroup, "floatingips": cloud.Address, "trunks": cloud.Trunk,
	"loadbalancers": cloud.LoadBalancer, "listeners": cloud.LoadBalancer, "pools": cloud.LoadBalancer,
}

var osRoutes = map[string]map[string]func(*osRequest) reply{
	keystone: keystoneRoutes, nova: novaRoutes, cinder: cinderRoutes, neutron: neutronRoutes, octavia: octaviaRoutes,
}

func (o *openStack) parse(req *http.Request, body []byte) (Call, func(Fault) reply) {
	q := &osRequest{face: o, opts: &o.cloud.opts, method: req.Method, url: *req.URL, query: req.URL.Query(), header: req.Header, body: body}
	q.url.Host = cmp.Or(req.Host, req.URL.Host)
	if q.url.Scheme = cmp.Or(req.URL.Scheme, "http"); req.TLS != nil {
		q.url.Scheme = "https"
	}
	q.splitPath()
	call := Call{
		Action: q.action(), Kind: q.kind(), IDs: q.query["id"], Query: req.URL.RawQuery,
		Stray: o.strayHosts[q.url.Host], HasToken: req.Header.Get("X-Auth-Token") != "",
	}
	if q.Region != nil {
		call.Region = q.name
	}
	if call.Kind != "" {
		call.Changing = req.Method != http.MethodGet
		call.Listing = !call.Changing && q.id == ""
		if q.id != "" {
			call.IDs = []string{q.id}
		}
	}
	return call, func(fault Fault) reply {
		q.fault = fault
		return q.answer(call.Action)
	}
}

func (q *osRequest) splitPath() {
	parts := strings.FieldsFunc(q.url.Path, func(r rune) bool { return r == '/' })
	next := func() (part string) {
		if len(parts) > 0 {
			part, parts = parts[0], parts[1:]
		}
		return part
	}
	if first := next(); first == keystone {
		q.service = keystone
	} else if q.Region = q.face.cloud.Region(first); q.Region != nil {
		q.service = next()
	}
	q.version = next()
	if q.collection = next(); q.collection == "auth" || q.collection == "lbaas" || q.collection == q.face.cloud.account {
		q.collection = next()
	}
	if q.id = next(); q.id == "detail" {
		q.id = ""
	}
	q.sub, q.subID = next(), next()
}

func (q *osRequest) kind() cloud.Kind { return collectionKinds[q.collection] }

func (q *osRequest) action() string {
	words := q.method + " " + q.collection
	var named map[string]json.RawMessage
	if q.sub == "action" && json.Unmarshal(q.body, &named) == nil && len(named) == 1 {
		for name := range named {
			return words + " " + name
		}
	}
	return strings.TrimSpace(words + " " + q.sub)
}

func (q *osRequest) answer(action string) reply {
	switch q.fault {
	case Forbidden:
		return q.forbid()
	case Throttle:
		out := q.refuse(http.StatusTooManyRequests, "overLimit", "Rate limit exceeded.")
		out.header.Set("Retry-After", strconv.Itoa(int((q.opts.RetryAfter+time.Second-1)/time.Second)))
		return out
	case ServerError:
		return q.refuse(http.StatusInternalServerError, "computeFault", "Unexpected API error.")
	case Unavailable:
		return proxyPage(http.StatusServiceUnavailable)
	case ExpireToken:
		for token := range q.face.tokens {
			q.face.tokens[token] = time.Time{}
		}
	}
	api, known := apiVersions[q.service]
	if !known || q.version != api.path || q.service == cinder && q.opts.NoCinder {
		return proxyPage(http.StatusNotFound)
	}
	if action != "POST tokens" && !q.face.valid(q.header.Get("X-Auth-Token")) {
		return unauthorized()
	}
	if !q.negotiate(api) {
		return q.refuse(http.StatusNotAcceptable, "computeFault", "The microversion is not supported by the API.")
	}
	route := osRoutes[q.service][action]
	if route == nil || q.kind() == cloud.Trunk && q.opts.NoTrunks {
		return q.noRoute()
	}
	if q.Region != nil {
		q.catchUp()
	}
	return route(q)
}

// onItem makes a route for the resource that the path names.
func onItem(handle func(*osRequest, *item) reply) func(*osRequest) reply {
	return func(q *osRequest) reply {
		it := q.live(cloud.Ref{Kind: q.kind(), ID: q.id})
		if it == nil || !q.owns(it) && !q.opts.Admin {
			return q.notFound(q.id)
		}
		if it.quirks.DownCell {
			return q.fromDownCell(it)
		}
		return handle(q, it)
	}
}

func adminOnly(handle func(*osRequest, *item) reply) func(*osRequest) reply {
	return onItem(func(q *osRequest, it *item) reply {
		if !q.opts.Admin {
			return q.forbid()
		}
		return handle(q, it)
	})
}

var defaultQuotas = map[string]int{
	"instances": 100, "vcpus": 200, "ram_mib": 512 << 10, "volumes": 200, "disk_gib": 10000, "security_groups": 100,
	"floating_ips": 50, "ports": 500,
}

// quota returns a limit by its name in cloud.Quota.
func (c *Cloud) quota(name string) int {
	if limit, ok := c.opts.Quotas[name]; ok {
		return limit
	}
	return defaultQuotas[name]
}

// usage counts and sums a project's resources of a kind, by default the account's.
func (r *Region) usage(kind cloud.Kind, project string) (count int, total cloud.Size) {
	for _, it := range r.byKind[kind] {
		if !it.gone() && it.owner == cmp.Or(project, r.cloud.account) {
			count++
			total.VCPUs += it.Size.VCPUs
			total.RAMMiB += it.Size.RAMMiB
			total.DiskGiB += it.Size.DiskGiB
		}
	}
	return count, total
}
