//go:build juju

package jujusuite

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// delayDeletes puts proxies before Keystone and Nova, since pausing nova-compute
// would hold up the other scenes.
func (s *realStage) delayDeletes(d time.Duration) {
	keystone, err := url.Parse(s.cloudEnv["OS_AUTH_URL"])
	check.Must(s.t, err)
	port, err := strconv.Atoi(keystone.Port())
	check.Must(s.t, err)
	novaAddress := "127.0.0.1:" + strconv.Itoa(port+1)

	var delayed sync.WaitGroup
	toNova := proxyTo(novaAddress)
	nova := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodDelete {
			toNova.ServeHTTP(w, r)
			return
		}
		later := r.Clone(context.Background())
		delayed.Go(func() {
			time.Sleep(d)
			toNova.ServeHTTP(httptest.NewRecorder(), later)
		})
		w.WriteHeader(http.StatusNoContent)
	}))

	toKeystone := proxyTo(keystone.Host)
	toKeystone.ModifyResponse = func(reply *http.Response) error {
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		catalog := strings.ReplaceAll(string(body), novaAddress, nova.Listener.Addr().String())
		reply.Body = io.NopCloser(strings.NewReader(catalog))
		reply.Header.Set("Content-Length", strconv.Itoa(len(catalog)))
		return err
	}
	front := httptest.NewServer(toKeystone)
	s.cloudEnv["OS_AUTH_URL"] = front.URL + keystone.Path
	s.t.Cleanup(func() {
		front.Close()
		nova.Close()
		delayed.Wait()
	})
}

// proxyTo keeps the Host header, from which the services build their links.
func proxyTo(address string) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
	}
}
