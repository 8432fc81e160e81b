package sim

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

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
