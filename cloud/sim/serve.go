package sim

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"testing/iotest"
	"time"
)

const maxRequestBytes = 1 << 20

// face is one cloud's API. Its methods are called with the lock held.
type face interface {
	// parse describes a request. answer carries it out, and shows any fault
	// that takes the cloud's own form.
	parse(req *http.Request, body []byte) (call Call, answer func(Fault) reply)
}

type reply struct {
	status int
	header http.Header
	body   []byte
	// code is the cloud's word for a refusal.
	code string
	// truncated means that only half of the body arrives.
	truncated bool
	// pause is how long the reply is held back.
	pause time.Duration
}

func newReply(status int, contentType string, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func proxyPage(status int) reply {
	const page = "<!DOCTYPE html>\n<html><head><title>Gateway</title></head><body><h1>%s</h1></body></html>\n"
	return newReply(status, "text/html", fmt.Appendf(nil, page, http.StatusText(status)))
}

func (r reply) sent() []byte {
	if r.truncated {
		return r.body[:len(r.body)/2]
	}
	return r.body
}

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

// exchange answers a request. An error means that the client gets no reply.
func (c *Cloud) exchange(req *http.Request, intercept func(Call) Fault) (reply, error) {
	body, err := readBody(req)
	if err != nil {
		return reply{}, err
	}
	ctx := req.Context()
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}

	c.mu.Lock()
	call, answer := c.face.parse(req, body)
	call.Time = time.Now()
	index := len(c.calls)
	if intercept == nil {
		intercept = c.intercept
	}
	c.calls = append(c.calls, call)
	c.mu.Unlock()

	fault := NoFault
	if intercept != nil {
		fault = intercept(call)
	}
	// Half the latency is spent each way, so a client that gives up may or may
	// not have had its request carried out.
	if err := sleep(ctx, c.opts.Latency/2); err != nil {
		return reply{}, err
	}
	out := c.carryOut(index, fault, answer)
	if fault == Hang {
		<-ctx.Done()
		return reply{}, ctx.Err()
	}
	if err := sleep(ctx, out.pause+c.opts.Latency-c.opts.Latency/2); err != nil {
		return reply{}, err
	}
	if out.status == 0 {
		return reply{}, errReset
	}
	out.header.Set("Date", c.opts.told(time.Now()).Format(http.TimeFormat))
	out.header.Set("Content-Length", strconv.Itoa(len(out.body)))
	return out, nil
}

// carryOut returns the zero reply if the fault lets none through.
func (c *Cloud) carryOut(index int, fault Fault, answer func(Fault) reply) reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	var out reply
	switch fault {
	case Hang, ResetBefore:
	case ResetAfter:
		answer(fault)
	case ProxyPage:
		out = proxyPage(http.StatusOK)
	case ProxyNotFound:
		out = proxyPage(http.StatusNotFound)
	default:
		out = answer(fault)
		out.truncated = fault == Truncate && len(out.body) > 0
	}
	call := &c.calls[index]
	call.Fault, call.Status, call.Code = fault, out.status, out.code
	call.Throttled = out.status == http.StatusTooManyRequests || out.code == "RequestLimitExceeded"
	return out
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// ServeHTTP serves every service and region of the cloud.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	out, err := c.exchange(req, nil)
	if err != nil {
		panic(http.ErrAbortHandler) // the server drops the connection
	}
	maps.Copy(w.Header(), out.header)
	w.WriteHeader(out.status)
	// The server closes a connection whose body falls short of its length.
	_, _ = w.Write(out.sent())
}

// Transport returns a RoundTripper that serves the cloud in memory, whatever
// host a request names.
func (c *Cloud) Transport() http.RoundTripper { return transport{cloud: c} }

// TransportWith is Transport for one client among several: its requests go to
// intercept, in place of the function given to Intercept.
func (c *Cloud) TransportWith(intercept func(Call) Fault) http.RoundTripper {
	return transport{c, intercept}
}

type transport struct {
	cloud     *Cloud
	intercept func(Call) Fault
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	out, err := t.cloud.exchange(req, t.intercept)
	if err != nil {
		return nil, err
	}
	var body io.Reader = bytes.NewReader(out.sent())
	if out.truncated {
		body = io.MultiReader(body, iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	return out.response(req, body), nil
}

func (r reply) response(req *http.Request, body io.Reader) *http.Response {
	return &http.Response{
		Status: fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)), StatusCode: r.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.header, Body: io.NopCloser(body), ContentLength: int64(len(r.body)), Request: req,
	}
}

// Onlooker returns a RoundTripper for a client that watches without disturbing. Its requests
// take no time, meet no lag, fault or rate limit, and are not among the Calls.
func (c *Cloud) Onlooker() http.RoundTripper { return onlooker{c} }

type onlooker struct{ cloud *Cloud }

func (o onlooker) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	c := o.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onlooking = true
	_, answer := c.face.parse(req, body)
	out := answer(NoFault)
	c.onlooking = false
	out.header.Set("Date", c.opts.told(time.Now()).Format(http.TimeFormat))
	return out.response(req, bytes.NewReader(out.body)), nil
}

func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(io.LimitReader(req.Body, maxRequestBytes))
}
