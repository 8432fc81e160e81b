package sim

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	maxFilterValues = 200
	minMaxResults   = 5
	maxMaxResults   = 1000
	maxVolumePage   = 500
)

var idFilters = map[cloud.Kind]string{
	cloud.Instance: "instance-id", cloud.Volume: "volume-id", cloud.Snapshot: "snapshot-id",
	cloud.Port: "network-interface-id", cloud.SecurityGroup: "group-id", cloud.Address: "allocation-id",
}

// describe makes a listing. show gives the entries for one resource.
func describe[T any](set string, show func(*ec2Request, *item) []T) func(*ec2Request) reply {
	return func(q *ec2Request) reply {
		if refusal, refused := q.checkListing(); refused {
			return refusal
		}
		token, ok := q.readToken()
		if !ok {
			return q.refuse("InvalidPaginationToken", "The pagination token is not valid.")
		}
		items, next := q.nextPage(token)
		var entries []T
		for _, it := range items {
			entries = append(entries, show(q, it)...)
		}
		body := element(set, itemSet[T]{entries})
		if next == nil || q.spec.kind == cloud.Address {
			return q.ok(body)
		}
		return q.ok(body, element("nextToken", fmt.Sprintf(tokenForm, next.from, next.afterEmpty)))
	}
}

func (q *ec2Request) checkListing() (refusal reply, refused bool) {
	values := 0
	for _, name := range slices.Sorted(maps.Keys(q.filters)) {
		values += len(q.filters[name])
		byOwner := name == "owner-id" && q.spec.kind == cloud.Snapshot
		if name != idFilters[q.spec.kind] && !byOwner && name != "description" {
			return q.refuse("InvalidParameterValue", "The filter '"+name+"' is invalid"), true
		}
	}
	asked := q.maxResults()
	switch {
	case values > maxFilterValues:
		return q.refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200"), true
	case len(q.ids) > 0: // one that is unknown would fail the whole call
		return q.refuse("InvalidParameterCombination", "Only a filter on ids is simulated, not a list of them"), true
	case !q.form.Has("MaxResults"):
	case asked < minMaxResults, asked > maxMaxResults && q.spec.kind != cloud.Volume:
		return q.refuse("InvalidParameterValue", "Value for parameter maxResults is invalid. Expecting a value from 5 to 1000."), true
	}
	return reply{}, false
}

func (q *ec2Request) maxResults() int {
	asked, _ := strconv.Atoi(q.form.Get("MaxResults"))
	return asked
}

// pageToken says where a page starts, and whether its empty page has been sent.
type pageToken struct {
	from       int
	afterEmpty bool
}

const tokenForm = "page-%d-%t"

func (q *ec2Request) readToken() (token pageToken, ok bool) {
	if !q.form.Has("NextToken") {
		return token, true
	}
	_, err := fmt.Sscanf(q.form.Get("NextToken"), tokenForm, &token.from, &token.afterEmpty)
	return token, err == nil && q.fault != VanishedMarker
}

// nextPage pages only a request that asks for it.
func (q *ec2Request) nextPage(token pageToken) ([]*item, *pageToken) {
	limit := math.MaxInt - 1
	if q.form.Has("MaxResults") && q.spec.kind != cloud.Address {
		if q.opts.EmptyPages && !token.afterEmpty {
			return nil, &pageToken{token.from, true}
		}
		if q.spec.kind == cloud.Volume {
			limit = maxVolumePage
		}
		limit = q.cloud.pageLimit(limit, q.maxResults())
	}
	items := page(q.candidates(q.spec.kind, q.filter(idFilters[q.spec.kind])), token.from, limit+1, func(it *item) bool {
		return q.visible(it) && q.passes("owner-id", it.owner) && q.passes("description", it.Description)
	})
	var next *pageToken
	if len(items) > limit {
		items, next = items[:limit], &pageToken{from: items[limit].position}
	}
	if q.fault == PagingLoop {
		next = &token
	}
	return items, next
}

// visible covers other accounts' snapshots unless the request names an owner.
func (q *ec2Request) visible(it *item) bool {
	public := it.Kind == cloud.Snapshot && !q.form.Has("Owner.1")
	return (q.owns(it) || public) && (q.listed(it) || q.lingers(it))
}

// filter returns the values that a filter asks for.
func (q *ec2Request) filter(name string) []string {
	if q.opts.IgnoreFilters {
		return nil
	}
	return q.filters[name]
}

// passes knows no wildcards.
func (q *ec2Request) passes(filter, value string) bool {
	return len(q.filter(filter)) == 0 || slices.Contains(q.filter(filter), value)
}

type tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

// tagsOf includes the Name tag, which is how all but a group get their name.
func tagsOf(it *item) []tag {
	var tags []tag
	if _, tagged := it.Tags["Name"]; !tagged && it.Name != "" && it.Name != it.ip() && it.Kind != cloud.SecurityGroup {
		tags = append(tags, tag{"Name", it.Name})
	}
	for _, key := range slices.Sorted(maps.Keys(it.Tags)) {
		tags = append(tags, tag{key, it.Tags[key]})
	}
	return tags
}
