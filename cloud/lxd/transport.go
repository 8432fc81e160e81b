package lxd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	socketRoot         = "http://lxd"
	maxIdleConnections = 64
)

var errNotPinned = errors.New("the server's certificate is not the one on record: check the address, and add the remote or credential again only if the server was reinstalled")

func newClient(r remote, opts Options) (*client, error) {
	c := &client{root: socketRoot, log: opts.Log}
	transport := &http.Transport{MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: time.Minute}
	if r.Endpoint == "" {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", r.socket)
		}
	} else {
		var addressErr, tlsErr error
		c.root, addressErr = rootOf(r.Endpoint)
		transport.TLSClientConfig, tlsErr = r.tlsConfig()
		if err := cmp.Or(addressErr, tlsErr); err != nil {
			return nil, fmt.Errorf("%s: %w", r.source, err)
		}
		transport.Proxy = http.ProxyFromEnvironment
	}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if c.http.Transport = opts.Transport; opts.Transport == nil {
		c.http.Transport = transport
	}
	return c, nil
}

// rootOf completes an address as Juju and lxc do.
func rootOf(endpoint string) (string, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return "", errors.New("its address is not like https://HOST:8443")
	}
	return "https://" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "8443")) + strings.TrimSuffix(u.Path, "/"), nil
}

func (r remote) tlsConfig() (*tls.Config, error) {
	pair, err := tls.X509KeyPair([]byte(r.ClientCert), []byte(r.ClientKey))
	if err != nil {
		return nil, errors.New("its client certificate and key are not a pair in PEM format, or the key has a password")
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if r.authority != "" {
		system, _ := x509.SystemCertPool() // a machine may have none
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM([]byte(r.authority)) {
			return nil, errors.New("its client.ca is not a certificate in PEM format")
		}
	}
	pinned, err := r.pinned()
	if pinned != nil {
		// LXD signs its own certificate, and names no address in it: the pin replaces both checks.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, pinned) {
				return errNotPinned
			}
			return nil
		}
	}
	return config, err
}

// pinned returns the server's certificate in DER, or nil if there is none on record.
func (r remote) pinned() ([]byte, error) {
	block, _ := pem.Decode([]byte(r.ServerCert))
	switch {
	case r.ServerCert == "":
		return nil, nil
	case block == nil || block.Type != "CERTIFICATE":
		return nil, errors.New("its server certificate is not in PEM format")
	}
	return block.Bytes, nil
}
