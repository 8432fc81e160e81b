package juju

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const (
	dialTimeout   = 5 * time.Second
	maxReplyBytes = 256 << 20
)

// errSilent means that no endpoint accepted a connection.
var errSilent = errors.New("nothing answers")

// dialer opens WebSockets to one controller.
type dialer struct {
	profile
	Options
}

func (d dialer) open(ctx context.Context, path string) (*websocket.Conn, error) {
	if d.Proxy != nil {
		return d.openByTunnel(ctx, path)
	}
	return d.openAny(ctx, path)
}

// openAny tries every endpoint at once, and keeps the first that proves itself
// with the controller's certificate.
func (d dialer) openAny(parent context.Context, path string) (*websocket.Conn, error) {
	if len(d.Endpoints) == 0 {
		return nil, errors.New("the client store has no api-endpoints for it: register it again")
	}
	config, err := d.tlsConfig()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(parent, dialTimeout)
	defer cancel()
	attempts := make(chan *attempt)
	for _, endpoint := range d.Endpoints {
		go func() { attempts <- d.try(ctx, config, endpoint, path) }()
	}
	var winner *websocket.Conn
	var failure error
	for range d.Endpoints {
		switch a := <-attempts; {
		case a.err == nil && winner == nil:
			winner = a.socket
			cancel()
		case a.err == nil:
			_ = a.socket.CloseNow()
		case a.mayListen.Load():
			failure = a.err
		}
	}
	switch {
	case winner != nil:
		winner.SetReadLimit(maxReplyBytes)
		return winner, nil
	case parent.Err() != nil:
		return nil, parent.Err()
	case failure != nil:
		return nil, failure
	}
	return nil, fmt.Errorf("%w at %s: check the network, and that the controller is running", errSilent, strings.Join(d.Endpoints, ", "))
}

func (d dialer) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if d.CACert == "" {
		return config, nil
	}
	config.ServerName, config.RootCAs = wire.ServerName, x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM([]byte(d.CACert)) {
		return nil, errors.New("its ca-cert in the client store is not a certificate: register it again")
	}
	return config, nil
}

// attempt is the outcome at one endpoint.
type attempt struct {
	socket *websocket.Conn
	err    error
	// mayListen is false only when the endpoint itself took no connection.
	mayListen atomic.Bool
}

func (d dialer) try(ctx context.Context, config *tls.Config, endpoint, path string) *attempt {
	a := &attempt{}
	if _, _, err := net.SplitHostPort(endpoint); err != nil {
		a.mayListen.Store(true)
		a.err = fmt.Errorf("its endpoint %q in the client store is not HOST:PORT: register it again", endpoint)
		return a
	}
	transport := &http.Transport{TLSClientConfig: config}
	defer transport.CloseIdleConnections() // also ends a handshake in progress
	dial := d.Dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
		transport.Proxy = func(r *http.Request) (*url.URL, error) {
			proxy, err := http.ProxyFromEnvironment(r)
			// A proxy's failure says nothing of what is behind it.
			a.mayListen.Store(proxy != nil || err != nil)
			return proxy, err
		}
	}
	transport.DialContext = func(_ context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err == nil {
			a.mayListen.Store(true)
		}
		return conn, err
	}
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	address := url.URL{Scheme: "wss", Host: endpoint, Path: path}
	socket, _, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the library owns the body
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		a.err = fmt.Errorf("%s does not have this controller's certificate, so something else may have its address: check with `juju show-controller`", endpoint)
	} else if errors.Is(err, context.DeadlineExceeded) {
		a.err = fmt.Errorf("%s did not complete a connection within %s: check the controller's health", endpoint, dialTimeout)
	} else if err != nil {
		a.err = fmt.Errorf("%s does not answer as a Juju controller: %w", endpoint, err)
	}
	a.socket = socket
	return a
}
