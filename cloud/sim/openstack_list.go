package sim

import (
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// osMaxLimit is Nova's and Cinder's page size. Neutron has none.
const osMaxLimit = 1000

// collection makes the route that reads a kind which has no filters of its own.
func collection[T any](key string, show func(*osRequest, *item) T) func(*osRequest) reply {
	return func(q *osRequest) reply { return read(q, key, show, q.listed) }
}

// read serves one resource, or a page of those that are visible. key wraps one
// resource in a reply; with an "s" it wraps a listing.
func read[T any](q *osRequest, key string, show func(*osRequest, *item) T, visible func(*item) bool) reply {
	if q.id != "" {
		return onItem(func(q *osRequest, it *item) reply { return wrapped(key, show(q, it)) })(q)
	}
	from, ok := q.pageStart()
	if !ok && q.service == nova {
		return q.badRequest("marker [" + q.query.Get("marker") + "] not found")
	} else if !ok {
		return q.notFound(q.query.Get("marker"))
	}
	var ids []string
	if q.service == neutron {
		ids = q.filter("id")
	}
	limit := q.limit()
	items := page(q.candidates(q.kind(), ids), from, limit, func(it *item) bool {
		return q.inScope(it) && visible(it)
	})
	next := q.nextLink(items, limit)
	if q.service == nova {
		items = append(items, q.stubs(limit-len(items))...)
	}
	shown := make([]T, len(items))
	for i, it := range items {
		shown[i] = show(q, it)
	}
	return pageReply(key+"s", shown, next)
}

func pageReply[T any](key string, shown []T, next string) reply {
	body := map[string]json.RawMessage{key: jsonReply(0, shown).body}
	if next != "" {
		body[key+"_links"] = jsonReply(0, []map[string]string{{"rel": "next", "href": next}}).body
	}
	return jsonReply(http.StatusOK, body)
}

// filter returns the values that a query key asks for. An empty one is ignored.
func (q *osRequest) filter(key string) []string {
	if values := q.query[key]; !q.opts.IgnoreFilters && !slices.Contains(values, "") {
		return values
	}
	return nil
}

// inScope tells whether a listing covers the item's project. Neutron and Octavia
// show an admin every project without being asked.
func (q *osRequest) inScope(it *item) bool {
	if q.service != neutron && q.service != octavia {
		return q.owns(it) || q.opts.Admin && q.query.Has("all_tenants")
	}
	if wanted := q.filter("project_id"); len(wanted) > 0 && !slices.Contains(wanted, it.owner) {
		return false
	}
	return q.owns(it) || q.opts.Admin
}

func (q *osRequest) limit() int {
	if q.service == neutron {
		return q.cloud.pageLimit(math.MaxInt, 0)
	}
	return q.cloud.pageLimit(osMaxLimit, 0)
}

// pageStart returns the position after the marker. Only Nova and Octavia remember a
// marker that has been deleted.
func (q *osRequest) pageStart() (int, bool) {
	marker := q.query.Get("marker")
	if marker == "" {
		return 0, true
	}
	it := q.items[cloud.Ref{Kind: q.kind(), ID: marker}]
	if it == nil || q.fault == VanishedMarker || it.gone() && q.service != nova && q.service != octavia && !q.listed(it) {
		return 0, false
	}
	return it.position + 1, true
}

// nextLink follows every full page, even the last.
func (q *osRequest) nextLink(items []*item, limit int) string {
	next := q.url
	if q.fault == PagingLoop && q.query.Has("marker") {
		return next.String()
	}
	if len(items) < limit && q.fault != ForeignNextLink && q.fault != PagingLoop {
		return ""
	}
	if len(items) > 0 {
		query := next.Query()
		if q.service == octavia {
			query.Del("project_id")
		}
		query.Set("marker", items[len(items)-1].ID)
		next.RawQuery = query.Encode()
	}
	if q.fault == ForeignNextLink {
		next.Host = otherLoopbackName(next)
		q.face.strayHosts[next.Host] = true
	}
	return next.String()
}

// otherLoopbackName is another host to a client, yet leads back to a cloud that
// is served on loopback, and nowhere else.
func otherLoopbackName(u url.URL) string {
	host := "localhost"
	if u.Hostname() == host {
		host = "127.0.0.1"
	}
	return strings.TrimSuffix(host+":"+u.Port(), ":")
}

func linkedIDs(it *item, types ...cloud.LinkType) []string {
	ids := []string{}
	for _, ref := range it.Linked(types...) {
		ids = append(ids, ref.ID)
	}
	return ids
}

func metadataOf(it *item) map[string]string {
	if it.Tags == nil {
		return map[string]string{}
	}
	return it.Tags
}

// nullable makes an empty string JSON's null.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
