package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	idInPath        = regexp.MustCompile(`/[0-9a-f-]{32,36}`)
)

// counter stands in front of each of a lab's services, so that the calls of
// every contender are counted alike, and those among the services are not.
type counter struct {
	t  testing.TB
	mu sync.Mutex
	// fronts maps the address of a service, or of its front, to that of the front.
	fronts map[string]string
	calls  []labCall
}

// labCall is one request to a lab, and when it was sent and answered.
type labCall struct {
	action         string
	sent, answered time.Time
}

func newCounter(t testing.TB) *counter {
	return &counter{t: t, fronts: map[string]string{}}
}

// divert points each address in text at its front.
func (c *counter) divert(text string) string {
	return loopbackAddress.ReplaceAllStringFunc(text, c.frontOf)
}

func (c *counter) frontOf(address string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fronts[address] == "" {
		server := httptest.NewServer(c.noting(&httputil.ReverseProxy{
			Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
			// The Host header stays, and the services build their links from it.
			Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
			ModifyResponse: c.divertCatalog,
		}))
		c.t.Cleanup(server.Close)
		front := server.Listener.Addr().String()
		c.fronts[address], c.fronts[front] = front, front
	}
	return c.fronts[address]
}

func (c *counter) noting(service http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a short one fails the request
		request.Body = io.NopCloser(bytes.NewReader(body))
		form, _ := url.ParseQuery(string(body))
		action := cmp.Or(form.Get("Action"), request.Method+" "+idInPath.ReplaceAllString(request.URL.Path, "/ID"))

		c.mu.Lock()
		i := len(c.calls)
		c.calls = append(c.calls, labCall{action, time.Now(), time.Now()})
		c.mu.Unlock()
		service.ServeHTTP(w, request)
		c.mu.Lock()
		c.calls[i].answered = time.Now()
		c.mu.Unlock()
	})
}

func (c *counter) divertCatalog(reply *http.Response) error {
	if !strings.HasSuffix(reply.Request.URL.Path, "/auth/tokens") {
		return nil
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	diverted := c.divert(string(body))
	reply.Body = io.NopCloser(strings.NewReader(diverted))
	reply.Header.Set("Content-Length", strconv.Itoa(len(diverted)))
	return err
}

func (c *counter) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls)
}

// profile has a line for each action, with the seconds in which any call of it
// was in flight.
func (c *counter) profile() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var actions []string
	byAction := map[string][]labCall{}
	for _, call := range c.calls {
		if byAction[call.action] == nil {
			actions = append(actions, call.action)
		}
		byAction[call.action] = append(byAction[call.action], call)
	}
	var text strings.Builder
	for _, action := range actions {
		fmt.Fprintf(&text, "\n%4d %-32s", len(byAction[action]), action)
		for _, span := range merged(byAction[action]) {
			fmt.Fprintf(&text, " %.1f-%.1f", span.sent.Sub(c.calls[0].sent).Seconds(), span.answered.Sub(c.calls[0].sent).Seconds())
		}
	}
	return text.String()
}

// merged joins calls that overlap, or nearly do.
func merged(calls []labCall) []labCall {
	spans := calls[:1:1]
	for _, call := range calls[1:] {
		switch last := &spans[len(spans)-1]; {
		case call.sent.Sub(last.answered) > 250*time.Millisecond:
			spans = append(spans, call)
		case call.answered.After(last.answered):
			last.answered = call.answered
		}
	}
	return spans
}
