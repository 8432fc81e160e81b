package openstack

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const maxRedirects = 5

func newHTTPClient(opts Options, s settings) (http.Client, error) {
	config, err := tlsConfig(s, opts.Credential)
	if err != nil {
		return http.Client{}, err
	}
	transport := opts.Transport
	if transport == nil {
		transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     config,
			MaxIdleConnsPerHost: maxInFlight,
			IdleConnTimeout:     time.Minute,
		}
	}
	log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	return http.Client{Transport: watchedTransport{next: transport, log: log}, CheckRedirect: followOnlyInPlace}, nil
}

// followOnlyInPlace keeps the token and the password from other hosts, and a
// DELETE from turning into a GET that succeeds.
func followOnlyInPlace(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > maxRedirects || next.Method != first.Method ||
		next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// watchedTransport holds a change to cloud.SendOnceBy even when gophercloud sends
// it again after renewing the token, or follows a redirect. It logs each request,
// but no header, body or error text: any may hold a secret.
type watchedTransport struct {
	next http.RoundTripper
	log  *slog.Logger
}

func (t watchedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	changes := req.Method != http.MethodGet && !strings.HasSuffix(req.URL.Path, "/auth/tokens")
	if err := cloud.CheckUnexpired(req.Context()); err != nil && changes {
		return nil, err
	}
	resp, err := t.next.RoundTrip(req)
	status := slog.String("status", "no reply")
	if err == nil {
		status = slog.Int("status", resp.StatusCode)
	}
	t.log.LogAttrs(req.Context(), slog.LevelDebug, "request",
		slog.String("method", req.Method), slog.String("url", req.URL.Redacted()), status)
	return resp, err
}

func tlsConfig(s settings, credential *Credential) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: isYes(s["insecure"]) || isNo(s["verify"])}
	if credential != nil {
		config.InsecureSkipVerify = credential.Insecure
		if len(credential.CACerts) > 0 {
			system, _ := x509.SystemCertPool() // a machine may have none
			config.RootCAs = cmp.Or(system, x509.NewCertPool())
			if !config.RootCAs.AppendCertsFromPEM([]byte(strings.Join(credential.CACerts, "\n"))) {
				return nil, errors.New("the cloud's CA certificates in Juju are not in PEM format")
			}
		}
	}
	path := s["cacert"]
	if verify := s["verify"]; path == "" && strings.ContainsAny(verify, `/\.`) {
		path = verify
	}
	if path != "" {
		pem, err := readSmallFile(path)
		if err != nil {
			return nil, fmt.Errorf("the CA file (cacert, OS_CACERT): %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no certificate in PEM format", path)
		}
	}
	if path := s["cert"]; path != "" {
		pair, err := keyPair(path, cmp.Or(s["key"], path))
		if err != nil {
			return nil, fmt.Errorf("the client certificate (cert and key, OS_CERT and OS_KEY): %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func keyPair(certPath, keyPath string) (tls.Certificate, error) {
	cert, certErr := readSmallFile(certPath)
	key, keyErr := readSmallFile(keyPath)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

func isYes(word string) bool { return isOneOf(strings.ToLower(word), "true", "yes", "on", "1") }
func isNo(word string) bool  { return isOneOf(strings.ToLower(word), "false", "no", "off", "0") }
