package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	attempts       = 4
	requestTimeout = 30 * time.Second
	pageSize       = 500
	maxReplyBytes  = 256 << 20
	maxErrorBytes  = 64 << 10

	whole = "application/json"
	// These have no fallback, since a secret's data must not arrive.
	metadataOnly     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	metadataListOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// client speaks to one API server. client-go's own would send a change again, unasked, after a 429.
type client struct {
	http *http.Client
	base string
	// skew is how far the cluster's clock is ahead of ours, or nil until it has told.
	skew atomic.Pointer[time.Duration]
}

type request struct {
	method, path string
	query        url.Values
	accept       string
	body         []byte
}

// now returns the time by the cluster's clock, or zero.
func (c *client) now() time.Time {
	if skew := c.skew.Load(); skew != nil {
		return time.Now().Add(*skew)
	}
	return time.Time{}
}

// since returns how long ago a time of the cluster's was.
func (c *client) since(t time.Time) time.Duration { return cmp.Or(c.now(), time.Now()).Sub(t) }

// ask sends a request that changes nothing, and reads the reply.
func ask[T any](ctx context.Context, c *client, r request) (reply T, err error) {
	err = cloud.Retry(ctx, attempts, func() error {
		reply = *new(T)
		return c.send(ctx, r, func(body io.Reader) error { return json.NewDecoder(body).Decode(&reply) })
	})
	return reply, err
}

// get reads one object.
func (c *client) get(ctx context.Context, address, accept string) (*object, error) {
	o, err := ask[object](ctx, c, request{method: http.MethodGet, path: address, accept: accept})
	if err == nil && o.UID == "" {
		return nil, cloud.Errorf(cloud.Transient, "the reply to GET %s is no object", address)
	}
	return &o, err
}

// list shows each object to visit, and holds one page at a time. The pages are of one moment.
func (c *client) list(ctx context.Context, address, accept, selector string, visit func(*object)) error {
	type page struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Continue string `json:"continue"`
		} `json:"metadata"`
		Items []object `json:"items"`
	}
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if selector != "" {
		query.Set("labelSelector", selector)
	}
	for seen := map[string]bool{}; ; {
		p, err := ask[page](ctx, c, request{method: http.MethodGet, path: address, query: query, accept: accept})
		if err != nil {
			return err
		}
		if !strings.HasSuffix(p.Kind, "List") {
			return cloud.Errorf(cloud.Transient, "the reply to GET %s is no list", address)
		}
		for i := range p.Items {
			visit(&p.Items[i])
		}
		next := p.Metadata.Continue
		if next == "" {
			return nil
		}
		if seen[next] {
			return cloud.Errorf(cloud.Failed, "the pages of %s go round in a loop", address)
		}
		seen[next] = true
		query.Set("continue", next)
	}
}

// listAll is for a list that is short, as one within a namespace is.
func (c *client) listAll(ctx context.Context, address, accept string) (all []*object, err error) {
	err = c.list(ctx, address, accept, "", func(o *object) { all = append(all, o) })
	return all, err
}

// change sends a delete or a merge patch. Its reply may hold the object, so only the kind is read.
func change[T any](ctx context.Context, c *client, method, address string, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if err := cloud.CheckUnexpired(ctx); err != nil {
		return err
	}
	return c.send(ctx, request{method: method, path: address, accept: whole, body: data}, func(body io.Reader) error {
		return json.NewDecoder(body).Decode(new(struct{}))
	})
}

func (c *client) send(ctx context.Context, r request, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address := c.base + (&url.URL{Path: r.path, RawQuery: r.query.Encode()}).String()
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return cloud.Errorf(cloud.Failed, "%v", err)
	}
	req.Header.Set("Accept", r.accept)
	req.Header.Set("User-Agent", "reaper")
	if r.method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	} else if r.body != nil {
		req.Header.Set("Content-Type", whole)
	}
	response, err := c.http.Do(req)
	if err != nil {
		return silence(err)
	}
	defer response.Body.Close()
	if told, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.skew.Store(new(time.Until(told)))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(r, response)
	}
	if read(io.LimitReader(response.Body, maxReplyBytes)) != nil {
		return cloud.Errorf(cloud.Transient, "the reply to %s %s is damaged, or is not from Kubernetes", r.method, r.path)
	}
	return nil
}

// silence judges a request that got no reply.
func silence(err error) error {
	if own, ok := errors.AsType[*cloud.Error](err); ok {
		return own
	}
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		return cloud.Errorf(cloud.Failed, "%v: check the cluster's certificate-authority", err)
	}
	return cloud.Errorf(cloud.Transient, "%v", err)
}

func refusal(r request, response *http.Response) error {
	var status struct {
		Kind, Reason, Message string
		Details               struct{ Name string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&status) // a proxy's page has only its code
	code := response.StatusCode
	if status.Kind != "Status" {
		status.Message = r.method + " " + r.path + " got " + response.Status + ", and not from Kubernetes"
	}
	// An admission webhook that refuses a change may quote the object.
	if r.method != http.MethodGet && strings.Contains(r.path, "/secrets/") {
		status.Message = r.method + " " + r.path + " got " + response.Status
	}
	err := cloud.Errorf(cloud.Failed, "%.400s", status.Message)
	err.Status = code
	err.Code = status.Reason
	switch code {
	case http.StatusNotFound:
		if status.Reason == "NotFound" && status.Details.Name == path.Base(r.path) {
			err.Class = cloud.NotFound
		}
	case http.StatusUnauthorized:
		err.Class = cloud.Unauthenticated
	case http.StatusForbidden:
		err.Class = cloud.Forbidden
	case http.StatusConflict, http.StatusGone:
		// Another object has taken the name, or a listing has outlived its pages. The next read tells.
		err.Class = cloud.Transient
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		err.Class = cloud.Transient
		err.Throttled = true
		err.RetryAfter = time.Duration(seconds) * time.Second
	default:
		if code >= http.StatusInternalServerError {
			err.Class = cloud.Transient
		}
	}
	return err
}

func isGone(err error) bool { return cloud.ClassOf(err) == cloud.NotFound }
