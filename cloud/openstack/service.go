package openstack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	requestTimeout = 30 * time.Second
	attempts       = 4
	maxInFlight    = 64 // for each service in a region
	maxReplyBytes  = 1 << 30

	// novaVersion is the first that tells of servers in a cell that is down.
	novaVersion = "2.69"
)

// service sends requests to one API.
type service struct {
	name string
	// kind is the service's word in the microversion header.
	kind string
	root string
	// unusable is why the catalog gave no root.
	unusable error
	client   *gophercloud.ProviderClient
	secrets  *secrets
	slots    chan struct{}

	// version is the microversion of requests that name none.
	version atomic.Pointer[string]
	// firstDate and lastDate are the service's clock in its first and latest reply.
	firstDate, lastDate atomic.Pointer[time.Time]
}

type request struct {
	method string
	// path is below the service's root.
	path    string
	query   url.Values
	headers map[string]string
	version string
	body    any // sent as JSON
	// read takes the body of a 200 or 201, afresh on each attempt. Without it,
	// the reply must be a 202 or 204.
	read func(io.Reader) error
}

// absent tells that the cloud does not offer the service.
func (s *service) absent() bool { return s.root == "" && s.unusable == nil }

// call sends a request, and repeats a read while it fails in a way that may pass.
func (s *service) call(ctx context.Context, req request) error {
	limit := attempts
	if req.method != http.MethodGet {
		limit = 1
	}
	return cloud.Retry(ctx, limit, func() error {
		_, err := s.once(ctx, req)
		if s.version.Load() != nil && statusOf(err) == http.StatusNotAcceptable {
			if err = s.settleForLatest(ctx); err == nil {
				_, err = s.once(ctx, req)
			}
		}
		return err
	})
}

// settleForLatest lowers the microversion to that of an older Nova.
func (s *service) settleForLatest(ctx context.Context) error {
	var latest struct {
		Version string `json:"version"`
	}
	root := versioned.ReplaceAllString(s.root, "$1")
	_, err := s.send(ctx, root+"/", request{method: http.MethodGet, version: "2.1", read: member("version", &latest)})
	if err == nil {
		s.version.Store(&latest.Version)
	}
	return err
}

func (s *service) once(ctx context.Context, req request) (http.Header, error) {
	if s.root == "" {
		return nil, cmp.Or(s.unusable, fmt.Errorf("this region has no %s", s.name))
	}
	target := s.root + "/" + req.path
	if len(req.query) > 0 {
		target += "?" + req.query.Encode()
	}
	return s.send(ctx, target, req)
}

func (s *service) send(ctx context.Context, target string, req request) (http.Header, error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, s.failure(req, context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer within %s", requestTimeout))
	defer cancel()

	client := gophercloud.ServiceClient{ProviderClient: s.client, Type: s.kind, Microversion: req.version}
	if usual := s.version.Load(); usual != nil && req.version == "" {
		client.Microversion = *usual
	}
	opts := gophercloud.RequestOpts{
		JSONBody:         req.body,
		MoreHeaders:      maps.Clone(req.headers),
		OkCodes:          []int{http.StatusOK, http.StatusCreated},
		KeepResponseBody: true,
	}
	if req.read == nil {
		opts.OkCodes, req.read = []int{http.StatusAccepted, http.StatusNoContent}, notAPage
	}
	resp, err := client.Request(ctx, req.method, target, &opts)
	if err == nil {
		defer resp.Body.Close()
		if err = req.read(io.LimitReader(resp.Body, maxReplyBytes)); err != nil {
			err = fmt.Errorf("a damaged reply, or a proxy's: %w", err)
		}
	}
	if err != nil {
		return nil, s.failure(req, cmp.Or(context.Cause(ctx), err))
	}
	if date := dateOf(resp.Header); !date.IsZero() {
		s.firstDate.CompareAndSwap(nil, &date)
		s.lastDate.Store(&date)
	}
	return resp.Header, nil
}

// notAPage judges by the body, since the services themselves label some empty
// replies as HTML.
func notAPage(body io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(body, 4096))
	if bytes.Contains(text, []byte("<")) {
		return errors.New("it is a web page")
	}
	return err
}
