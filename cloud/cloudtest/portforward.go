package cloudtest

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// ForwardToken is the only token that a PortForward knows.
const ForwardToken = "forward-secret"

const (
	forwardRoot = "/api/v1/namespaces/controller-lab"
	forwardPort = "17070"
)

// PortForward stands in for a cluster on which a Juju controller runs, since the lab has no
// kubelet. It serves what Juju's proxy account may ask, and forwards by Kubernetes's own SPDY.
type PortForward struct {
	server *httptest.Server
	target string
	// NoPod means that no pod runs, NoService that the service has gone, and Revoked that the token has.
	NoPod, NoService, Revoked atomic.Bool
}

// NewPortForward forwards to a loopback address until the test ends.
func NewPortForward(t testing.TB, target string) *PortForward {
	f := &PortForward{target: target}
	f.server = httptest.NewUnstartedServer(http.HandlerFunc(f.serve))
	f.server.EnableHTTP2 = true
	f.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	f.server.StartTLS()
	t.Cleanup(f.Close)
	return f
}

// Close makes the cluster unreachable.
func (f *PortForward) Close() { f.server.Close() }

// Route rewrites a Juju client store so that its current controller is reached only through f.
func (f *PortForward) Route(store string) error {
	type proxy struct {
		Type   string            `yaml:"type"`
		Config map[string]string `yaml:"config"`
	}
	var file struct {
		Current     string `yaml:"current-controller"`
		Controllers map[string]struct {
			Endpoints []string             `yaml:"api-endpoints"`
			Proxy     *proxy               `yaml:"proxy-config,omitempty"`
			Rest      map[string]yaml.Node `yaml:",inline"`
		} `yaml:"controllers"`
	}
	path := filepath.Join(store, "controllers.yaml")
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return err
	}
	controller := file.Controllers[file.Current]
	controller.Endpoints = []string{"127.0.0.1:1"}
	controller.Proxy = &proxy{Type: "kubernetes-port-forward", Config: map[string]string{
		"api-host": f.server.URL, "ca-cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.server.Certificate().Raw})),
		"namespace": "controller-lab", "service": "controller-service", "remote-port": forwardPort, "service-account-token": ForwardToken,
	}}
	file.Controllers[file.Current] = controller
	if data, err = yaml.Marshal(file); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (f *PortForward) serve(w http.ResponseWriter, r *http.Request) {
	refuse := func(code int, kind, message string) {
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind":"Status","code":%d,"message":%q,"details":{"kind":%q}}`, code, message, kind)
	}
	if f.Revoked.Load() || r.Header.Get("Authorization") != "Bearer "+ForwardToken {
		refuse(http.StatusUnauthorized, "", "Unauthorized")
		return
	}
	switch r.Method + " " + strings.TrimPrefix(r.URL.Path, forwardRoot) {
	case "GET /services/controller-service":
		if f.NoService.Load() {
			refuse(http.StatusNotFound, "services", `services "controller-service" not found`)
			return
		}
		fmt.Fprint(w, `{"kind":"Service","spec":{"selector":{"app.kubernetes.io/name":"controller"}}}`)
	case "GET /pods":
		const pod = `{"metadata":{"name":%q},"status":{"phase":%q,"conditions":[{"type":"Ready","status":%q}]}}`
		pods := []string{fmt.Sprintf(pod, "controller-1", "Pending", "False")}
		if r.URL.Query().Get("labelSelector") != "app.kubernetes.io/name=controller" {
			pods = append(pods, fmt.Sprintf(pod, "modeloperator", "Running", "True"))
		}
		if !f.NoPod.Load() {
			pods = append(pods, fmt.Sprintf(pod, "controller-0", "Running", "True"), fmt.Sprintf(pod, "controller-2", "Running", "False"))
		}
		fmt.Fprintf(w, `{"kind":"PodList","items":[%s]}`, strings.Join(pods, ","))
	case "POST /pods/controller-0/portforward":
		f.forward(w, r)
	default:
		refuse(http.StatusForbidden, "", r.URL.Path+" is forbidden")
	}
}

// forward waits, as a kubelet does, for a pair of streams that name one request and the port.
func (f *PortForward) forward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	type opened struct {
		httpstream.Stream
		replied <-chan struct{}
	}
	streams := make(chan opened, 2)
	link := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		if headers := stream.Headers(); headers.Get("port") != forwardPort || headers.Get("requestID") == "" {
			return fmt.Errorf("a stream has the headers %v", headers)
		}
		streams <- opened{stream, replied}
		return nil
	})
	if link == nil {
		return
	}
	defer link.Close()
	pair := map[string]httpstream.Stream{}
	for pair["data"] == nil || pair["error"] == nil {
		select {
		case stream := <-streams:
			<-stream.replied
			pair[stream.Headers().Get("streamType")] = stream.Stream
		case <-link.CloseChan():
			return
		}
	}
	pod, err := net.Dial("tcp", f.target)
	if err != nil {
		fmt.Fprintf(pair["error"], "error forwarding port %s: %v", forwardPort, err)
		pair["error"].Close()
		<-link.CloseChan()
		return
	}
	go func() {
		_, _ = io.Copy(pod, pair["data"]) // either end may hang up
		pod.Close()
	}()
	_, _ = io.Copy(pair["data"], pod)
	pair["data"].Close()
	pair["error"].Close()
}
