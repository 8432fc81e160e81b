package openstack

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	maxListings = 5
	// maxBarrenPages ends a loop whose markers keep changing.
	maxBarrenPages = 10
)

// brokenPages says why a listing must start again.
type brokenPages string

func (b brokenPages) Error() string { return string(b) }

// listing is every page of one query.
type listing struct {
	items []item
	pages int
}

type page struct {
	items []item
	links []struct {
		Rel  string `json:"rel"`
		Href string `json:"href"`
	}
}

// list reads all pages, and starts again when they do not lead to an end. Its
// error is never NotFound. gophercloud's pager would take "{}" for an empty list,
// and follow a link to any host.
func (p *provider) list(ctx context.Context, c *collection, query url.Values) (listing, error) {
	for tries := 1; ; tries++ {
		all, err := p.listOnce(ctx, c, query)
		_, broken := errors.AsType[brokenPages](err)
		notOffered := statusOf(err) == http.StatusNotFound && cloud.CodeOf(err) == noRoute
		switch {
		case broken && tries < maxListings:
		case broken:
			return listing{}, listingFailed(c, err.Error())
		case c == trunks && notOffered:
			return listing{}, nil
		case cloud.ClassOf(err) == cloud.NotFound:
			return listing{}, withClass(cloud.Failed, err)
		default:
			return all, err
		}
	}
}

func (p *provider) listOnce(ctx context.Context, c *collection, filters url.Values) (listing, error) {
	var pages [][]item
	query := url.Values{}
	maps.Copy(query, filters)
	seen, markers, barren := map[string]bool{}, map[string]bool{}, 0
	for {
		next, err := p.readPage(ctx, c, query)
		if status := statusOf(err); len(pages) > 0 && (status == http.StatusNotFound || status == http.StatusBadRequest) {
			return listing{}, brokenPages("the resource that marks its next page keeps vanishing")
		}
		if err != nil {
			return listing{}, err
		}
		barren++
		fresh := next.items[:0]
		for _, it := range next.items {
			if !seen[it.ID] {
				seen[it.ID], barren = true, 0
				fresh = append(fresh, it)
			}
		}
		pages = append(pages, fresh)
		marker, more := next.marker()
		switch {
		case !more:
			return listing{items: slices.Concat(pages...), pages: len(pages)}, nil
		case marker == "":
			return listing{}, brokenPages("the link to its next page has no marker")
		case markers[marker], barren > maxBarrenPages:
			return listing{}, brokenPages("its pages go round in a loop")
		}
		markers[marker] = true
		query.Set("marker", marker)
	}
}

func (p *provider) readPage(ctx context.Context, c *collection, query url.Values) (page, error) {
	path := c.path
	if c.api == nova || c.api == cinder {
		path += "/detail"
	}
	var got page
	err := p.services[c.api].call(ctx, request{method: http.MethodGet, path: path, query: query, read: func(body io.Reader) error {
		members, err := readObject(body, c.plural)
		if err != nil {
			return err
		}
		got = page{}
		got.items, err = c.decode(members[c.plural])
		if links, paged := members[c.plural+"_links"]; paged && err == nil {
			return json.Unmarshal(links, &got.links)
		}
		return err
	}})
	return got, err
}

// marker is all that is taken from a link. Its host may be wrong behind a
// proxy, and the token must not go there.
func (p page) marker() (marker string, more bool) {
	for _, link := range p.links {
		if link.Rel != "next" {
			continue
		}
		if u, err := url.Parse(link.Href); err == nil {
			marker = u.Query().Get("marker")
		}
		return marker, true
	}
	return "", false
}

func listingFailed(c *collection, why string) error {
	return cloud.Errorf(cloud.Transient, "%s: cannot list all %s: %s", apis[c.api].name, c.path, why)
}
