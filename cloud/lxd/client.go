package lxd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	requestTimeout = 30 * time.Second
	// operationPoll is how long one request waits for an operation, and operationTimeout all of them.
	operationPoll    = 20 * time.Second
	operationTimeout = 5 * time.Minute
	attempts         = 4
	maxReplyBytes    = 1 << 30
)

// client sends requests to one server.
type client struct {
	http http.Client
	root string
	log  *slog.Logger
	// clock is the server's time in its latest reply.
	clock atomic.Pointer[time.Time]
}

// reply is the envelope of every answer.
type reply struct {
	Type      string          `json:"type"`
	Operation string          `json:"operation"`
	Error     string          `json:"error"`
	Metadata  json.RawMessage `json:"metadata"`
	status    int
}

// address is a path below /1.0, and its query.
type address struct {
	path  []string
	query url.Values
}

func at(path ...string) address { return address{path: path, query: url.Values{}} }

func (a address) with(key, value string) address {
	if value != "" {
		a.query.Set(key, value)
	}
	return a
}

func (a address) recursive() address { return a.with("recursion", "1") }

func (a address) String() string {
	text := "/1.0"
	for _, part := range a.path {
		text += "/" + url.PathEscape(part)
	}
	return strings.TrimSuffix(text+"?"+a.query.Encode(), "?")
}

// get reads one thing, and repeats the request while it fails in a way that may pass.
func get[T any](ctx context.Context, c *client, a address) (value T, err error) {
	err = cloud.Retry(ctx, attempts, func() (err error) {
		value, err = getOnce[T](ctx, c, a)
		return err
	})
	return value, err
}

func getOnce[T any](ctx context.Context, c *client, a address) (T, error) {
	var value, none T
	answer, err := c.send(ctx, http.MethodGet, a, nil)
	if err != nil {
		return none, err
	}
	if answer.Type != "sync" || json.Unmarshal(answer.Metadata, &value) != nil {
		return none, cloud.Errorf(cloud.Transient, "GET %s: a damaged reply", a)
	}
	return value, nil
}

// change sends one changing request, and waits for the operation if it starts one.
func (c *client) change(ctx context.Context, method string, a address, body []byte) error {
	if err := cloud.CheckUnexpired(ctx); err != nil {
		return err
	}
	answer, err := c.send(ctx, method, a, body)
	if err != nil || answer.Type == "sync" {
		return err
	}
	operation, _, _ := strings.Cut(strings.TrimPrefix(answer.Operation, "/1.0/operations/"), "?")
	if err := c.await(ctx, operation, a.query.Get("project")); err != nil {
		return fmt.Errorf("%s %s: %w", method, a, err)
	}
	return nil
}

// await returns an operation's own outcome, which the HTTP status does not tell.
func (c *client) await(ctx context.Context, operation, project string) error {
	a := at("operations", operation, "wait").with("timeout", fmt.Sprint(operationPoll.Seconds())).with("project", project)
	for began := time.Now(); time.Since(began) < operationTimeout; {
		asked := time.Now()
		answer, err := c.send(ctx, http.MethodGet, a, nil)
		var state struct {
			Code int    `json:"status_code"`
			Err  string `json:"err"`
		}
		switch {
		case answer.Type == "error" && time.Since(asked) >= operationPoll: // how newer servers say "not yet"
		case answer.Type == "error" && answer.status == http.StatusOK:
			return refusal(http.StatusBadRequest, answer.Error)
		case err != nil:
			// Not NotFound: it is the operation that is forgotten, within seconds of its end.
			return cloud.Errorf(cloud.Transient, "its outcome is unknown: %v", err)
		case json.Unmarshal(answer.Metadata, &state) != nil || state.Code == 0:
			return cloud.Errorf(cloud.Transient, "its outcome is unknown: a damaged reply")
		case state.Code == http.StatusOK:
			return nil
		case state.Code > http.StatusOK:
			return refusal(http.StatusBadRequest, cmp.Or(state.Err, "the operation failed"))
		case time.Since(asked) < time.Second:
			return cloud.Errorf(cloud.Transient, "its operation is still running")
		}
	}
	return cloud.Errorf(cloud.Transient, "its operation is still running after %.0fm", operationTimeout.Minutes())
}

// send logs and quotes no body, since most hold user-data.
func (c *client) send(ctx context.Context, method string, a address, body []byte) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer within %s", requestTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.root+a.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, cloud.Errorf(cloud.Failed, "%s %s: %v", method, a, err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		c.log.DebugContext(ctx, "request", "method", method, "url", a.String(), "status", "no reply")
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return reply{}, cloud.Errorf(classOfSilence(err), "%s %s: %v", method, a, cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	c.log.DebugContext(ctx, "request", "method", method, "url", a.String(), "status", response.StatusCode)

	answer := reply{status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&answer) != nil {
		answer.Type = ""
	}
	switch {
	case answer.Type == "error":
		return answer, fmt.Errorf("%s %s: %w", method, a, refusal(answer.status, answer.Error))
	case answer.status >= http.StatusMultipleChoices || (answer.Type != "sync" && answer.Type != "async"):
		return reply{}, cloud.Errorf(cloud.Transient, "%s %s: HTTP %d, and a damaged reply, or one that is not LXD's", method, a, answer.status)
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.clock.Store(&date)
	}
	return answer, nil
}

func (c *client) now() time.Time {
	if clock := c.clock.Load(); clock != nil {
		return *clock
	}
	return time.Time{}
}

// An operation fails with one code whatever the cause, and a profile in use is
// a 500 before 5.21, so the words must tell.
var (
	saysProtected = regexp.MustCompile(`(?i)\bis protected\b`)
	saysInUse     = regexp.MustCompile(`(?i)\b(still|currently) in use\b|\bis running\b`)
	saysBusy      = regexp.MustCompile(`(?i)\bbusy\b|non-reusable operation|database is locked|cluster member`)
	// A path that LXD does not have is a bare "not found".
	saysMissing = regexp.MustCompile(`(?i)\b(instance|volume|pool|profile|project) not found$`)
)

func refusal(status int, message string) error {
	class := cloud.Failed
	switch {
	case status == http.StatusNotFound && saysMissing.MatchString(message):
		class = cloud.NotFound
	case status == http.StatusUnauthorized:
		class = cloud.Unauthenticated
	case saysProtected.MatchString(message):
		class = cloud.Protected
	case status == http.StatusForbidden:
		class = cloud.Forbidden
	case saysInUse.MatchString(message):
		class = cloud.InUse
	case saysBusy.MatchString(message), status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		class = cloud.Transient
	}
	err := cloud.Errorf(class, "%.300s", message)
	err.Throttled = status == http.StatusTooManyRequests
	return err
}

// classOfSilence judges a request that got no reply.
func classOfSilence(err error) cloud.Class {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case unverified, errors.Is(err, errNotPinned), errors.Is(err, fs.ErrNotExist):
		return cloud.Failed
	case errors.Is(err, fs.ErrPermission):
		return cloud.Forbidden
	}
	return cloud.Transient
}

func isGone(err error) bool { return cloud.ClassOf(err) == cloud.NotFound }
