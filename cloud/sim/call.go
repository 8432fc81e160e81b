package sim

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Call describes one request.
type Call struct {
	// Action is EC2's name for it, such as "TerminateInstances". On OpenStack
	// it is the method and collection, then any action or sub-resource:
	// "POST tokens", "GET servers", "DELETE ports", "POST servers forceDelete",
	// "POST volumes metadata". LXD's are alike: "GET instances",
	// "PUT instances state", "DELETE volumes", "GET operations wait".
	Action string
	// Kind is empty for a call about no resource, such as a sign-in.
	Kind cloud.Kind
	// IDs are the resources that the request names, or filters by id.
	IDs    []string
	Region string
	// Changing is true if the request asks to change a resource.
	Changing bool
	Listing  bool
	// Query is the URL's query, or EC2's form.
	Query          string
	SkipOSShutdown bool
	// Stray marks a request to the host that a ForeignNextLink named.
	Stray bool
	// HasToken tells whether the request carried a token or a signature.
	HasToken bool
	Time     time.Time

	// Status is the HTTP status: zero in Intercept, and if there was no reply.
	Status int
	// Code is the cloud's word for a refusal, such as "DependencyViolation".
	Code      string
	Throttled bool
	Fault     Fault
}

// Fault is what goes wrong with one request.
type Fault int

// The faults. Those about paging do nothing to a call that is not a listing.
const (
	NoFault         Fault = iota
	Forbidden             // 403, as policy or IAM says it
	Throttle              // 429 with Retry-After, or RequestLimitExceeded
	ServerError           // 500
	Unavailable           // 503
	ResetBefore           // the connection is reset, and nothing was done
	ResetAfter            // the request is carried out, then the connection is reset
	Hang                  // nothing is done or sent until the request's context ends
	Truncate              // the request is carried out, and half the body is sent
	ProxyPage             // a proxy answers 200 with HTML, and nothing was done
	ProxyNotFound         // a proxy answers 404 with HTML, and nothing was done
	ExpireToken           // every Keystone token expires; EC2 answers RequestExpired
	PagingLoop            // the page has a next one, and in the end names itself
	ForeignNextLink       // OpenStack's next link names another host: see Call.Stray
	VanishedMarker        // a page after the first is refused, as if its marker were deleted
)

// Effect is a kind of Change.
type Effect string

// What a request can do to a resource.
const (
	Deleted     Effect = "deleted" // a delete was accepted
	Retagged    Effect = "retagged"
	Unlocked    Effect = "unlocked"
	RuleRevoked Effect = "rule-revoked"
	Detached    Effect = "detached"
	Reset       Effect = "reset"
	Stopped     Effect = "stopped"
)

// Change is something that a request did to a resource. Add, Remove and Update
// make none.
type Change struct {
	Region string
	Ref    cloud.Ref
	Effect Effect
	// Cause is zero if the request named Ref. For a side effect, it is the
	// resource whose deletion brought it about.
	Cause cloud.Ref
	Time  time.Time
}
