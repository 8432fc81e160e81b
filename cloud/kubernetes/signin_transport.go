package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/juju-reaper/reaper/cloud"
)

// silenceClient keeps client-go from writing lines of its own to stderr.
var silenceClient = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

// signer sends requests to one server, with the user's credentials.
type signer struct {
	server *url.URL
	signed http.RoundTripper
	// plugin is the command that gives the credentials, if one does.
	plugin string
	log    *slog.Logger
}

func newSigner(config *rest.Config, server *url.URL, opts Options) (*signer, error) {
	silenceClient()
	s := &signer{server: server, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler))}
	if config.ExecProvider != nil {
		s.plugin = config.ExecProvider.Command
	}
	if opts.upgrades {
		config.NextProtos = []string{"http/1.1"}
	}
	config.Wrap(func(usual http.RoundTripper) http.RoundTripper {
		if opts.Transport != nil {
			return network{opts.Transport}
		}
		return network{usual}
	})
	var err error
	if s.signed, err = rest.TransportFor(config); err != nil {
		return nil, fmt.Errorf("its certificates or its plugin cannot be used: %w", err)
	}
	return s, nil
}

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	// The credentials are added below this point, so a redirect would take them along.
	if request.URL.Scheme != s.server.Scheme || request.URL.Host != s.server.Host {
		return nil, cloud.Errorf(cloud.Failed, "%s redirects to another host, which gets no credentials: give the API server's own address", s.server.Host)
	}
	send := s.signed.RoundTrip
	if s.plugin != "" {
		send = s.sendByPlugin
	}
	response, err := send(request)
	if failure, ok := errors.AsType[networkError](err); ok {
		err = failure.error
	}
	if err != nil {
		s.log.Debug("request", "method", request.Method, "url", request.URL.String(), "error", err)
		return nil, err
	}
	s.log.Debug("request", "method", request.Method, "url", request.URL.String(), "status", response.StatusCode)
	return response, nil
}

// sendByPlugin returns when the request's time is up, though client-go waits for a plugin for ever.
func (s *signer) sendByPlugin(request *http.Request) (*http.Response, error) {
	type outcome struct {
		response *http.Response
		err      error
	}
	ctx := request.Context()
	done := make(chan outcome)
	go func() {
		response, err := s.signed.RoundTrip(request.Clone(ctx))
		select {
		case done <- outcome{response, err}:
		case <-ctx.Done():
			if err == nil {
				response.Body.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case o := <-done:
		if _, sent := errors.AsType[networkError](o.err); o.err != nil && !sent {
			// client-go's error may quote what the plugin printed.
			return nil, cloud.Errorf(cloud.Unauthenticated, "the exec plugin %q gave no credentials: `kubectl version` shows why", s.plugin)
		}
		return o.response, o.err
	}
}

// network marks its errors, to tell them from a plugin's.
type network struct{ http.RoundTripper }

type networkError struct{ error }

func (n network) RoundTrip(request *http.Request) (*http.Response, error) {
	// A plugin may have taken longer than the read behind a change stays fresh.
	if request.Method != http.MethodGet {
		if err := cloud.CheckUnexpired(request.Context()); err != nil {
			return nil, networkError{err}
		}
	}
	response, err := n.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, networkError{err}
	}
	return response, nil
}
