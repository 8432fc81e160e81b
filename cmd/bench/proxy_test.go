package bench

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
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
	calls  tally
}

func newCounter(t testing.TB) *counter {
	return &counter{t: t, fronts: map[string]string{}, calls: tally{}}
}

// divert points each address in text at its front.
func (c *counter) divert(text string) string {
	return loopbackAddress.ReplaceAllStringFunc(text, c.frontOf)
}

func (c *counter) frontOf(address string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fronts[address] == "" {
		server := httptest.NewServer(&httputil.ReverseProxy{
			Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
			// The Host header stays, and the services build their links from it.
			Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL.Scheme, r.Out.URL.Host = "http", address
				c.note(r.Out)
			},
			ModifyResponse: c.divertCatalog,
		})
		c.t.Cleanup(server.Close)
		front := server.Listener.Addr().String()
		c.fronts[address], c.fronts[front] = front, front
	}
	return c.fronts[address]
}

func (c *counter) note(request *http.Request) {
	var form url.Values
	if request.Body != nil {
		body, _ := io.ReadAll(request.Body) // a short one fails the request
		request.Body = io.NopCloser(bytes.NewReader(body))
		form, _ = url.ParseQuery(string(body))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[cmp.Or(form.Get("Action"), request.Method+" "+idInPath.ReplaceAllString(request.URL.Path, "/ID"))]++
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

func (c *counter) tally() tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.calls)
}
