package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	forwardProtocol = "portforward.k8s.io"
	// forwardPing keeps a balancer before the API server from cutting a connection that is idle.
	forwardPing = 5 * time.Second
	// maxForwardReply is ample for a service and its few pods.
	maxForwardReply = 8 << 20
)

// Service is a port of the pods behind a service.
type Service struct{ Namespace, Name, Port string }

// Forward connects to one of the service's pods through the API server, as `kubectl port-forward` does. ctx bounds
// only the connecting. The error is of class NotFound only on the cluster's word that no pod of the service runs.
func Forward(ctx context.Context, opts Options, to Service) (net.Conn, error) {
	opts.upgrades = true
	config, _, err := restConfig(opts)
	if err != nil {
		return nil, err
	}
	f := forwarder{transport: config.Transport, root: config.Host + "/api/v1/namespaces/" + url.PathEscape(to.Namespace)}
	pod, err := f.findPod(ctx, to)
	if err != nil {
		return nil, err
	}
	link, err := f.upgrade(ctx, pod)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { link.Close() })()
	conn, err := openStreams(link, to.Port)
	if err != nil {
		link.Close()
		return nil, cloud.Errorf(cloud.Transient, "pod %q opened no stream to its port %s: %v", pod, to.Port, err)
	}
	return conn, nil
}

type forwarder struct {
	transport http.RoundTripper
	// root is the namespace's URL.
	root string
}

// findPod prefers a pod that is ready, and takes any that runs.
func (f forwarder) findPod(ctx context.Context, to Service) (string, error) {
	service, err := readForForward[struct {
		Spec struct{ Selector map[string]string }
	}](ctx, f, "/services/"+url.PathEscape(to.Name))
	if err != nil {
		return "", err
	}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		terms = append(terms, key+"="+service.Spec.Selector[key])
	}
	if len(terms) == 0 {
		return "", cloud.Errorf(cloud.Failed, "service %q selects no pods", to.Name)
	}
	type condition struct{ Type, Status string }
	pods, err := readForForward[struct {
		Kind  string
		Items []struct {
			Metadata struct{ Name string }
			Status   struct {
				Phase      string
				Conditions []condition
			}
		}
	}](ctx, f, "/pods?labelSelector="+url.QueryEscape(strings.Join(terms, ",")))
	if err != nil {
		return "", err
	}
	if pods.Kind != "PodList" {
		return "", cloud.Errorf(cloud.Failed, "its reply is not a list of pods")
	}
	running := ""
	for _, pod := range pods.Items {
		if pod.Status.Phase != "Running" {
			continue
		}
		if slices.Contains(pod.Status.Conditions, condition{"Ready", "True"}) {
			return pod.Metadata.Name, nil
		}
		running = pod.Metadata.Name
	}
	if running == "" {
		return "", cloud.Errorf(cloud.NotFound, "no pod of service %q is running", to.Name)
	}
	return running, nil
}

func readForForward[T any](ctx context.Context, f forwarder, path string) (reply T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.root+path, nil)
	if err != nil {
		return reply, err
	}
	response, err := f.transport.RoundTrip(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply, forwardRefusal(response)
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxForwardReply)).Decode(&reply) != nil {
		return reply, cloud.Errorf(cloud.Transient, "its reply cannot be read")
	}
	return reply, nil
}

func forwardRefusal(response *http.Response) *cloud.Error {
	var status struct {
		Kind, Message string
		Details       struct{ Kind string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxForwardReply)).Decode(&status) // a proxy's page leaves it empty
	if response.StatusCode == http.StatusUnauthorized {
		return cloud.Errorf(cloud.Unauthenticated, "the cluster does not know the token")
	}
	if status.Kind != "Status" {
		return cloud.Errorf(cloud.Failed, "the cluster answers with HTTP %d", response.StatusCode)
	}
	if response.StatusCode == http.StatusNotFound && status.Details.Kind == "services" {
		return cloud.Errorf(cloud.NotFound, "%.300s", status.Message)
	}
	return cloud.Errorf(cloud.Failed, "%.300s", status.Message)
}

// upgrade speaks SPDY, as the juju command does, so that what lets that through lets reaper through.
func (f forwarder) upgrade(ctx context.Context, pod string) (net.Conn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.root+"/pods/"+url.PathEscape(pod)+"/portforward", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, forwardProtocol)
	response, err := f.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	link, upgraded := response.Body.(io.ReadWriteCloser)
	if response.StatusCode != http.StatusSwitchingProtocols || !upgraded {
		defer response.Body.Close()
		return nil, forwardRefusal(response)
	}
	return asConn(link, link), nil
}

// openStreams opens the pair that a kubelet waits for: one for its complaints, and one for the data.
func openStreams(link net.Conn, port string) (net.Conn, error) {
	streams, err := spdy.NewClientConnectionWithPings(link, forwardPing)
	if err != nil {
		return nil, err
	}
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set("streamType", kind)
		headers.Set("port", port)
		headers.Set("requestID", "0")
		return streams.CreateStream(headers)
	}
	complaints, err := open("error")
	if err != nil {
		return nil, err
	}
	complaints.Close() // for writing
	data, err := open("data")
	if err != nil {
		return nil, err
	}
	conn := &forwarded{Conn: asConn(data, link), complaint: make(chan error, 1)}
	go func() {
		if message, _ := io.ReadAll(io.LimitReader(complaints, maxForwardReply)); len(message) > 0 {
			conn.complaint <- fmt.Errorf("the pod's node says: %.300s", message)
			conn.Close()
		}
	}()
	return conn, nil
}

// forwarded gives the kubelet's complaint, where there is one, as the reason why the connection ended.
type forwarded struct {
	net.Conn
	complaint chan error
}

func (f *forwarded) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	return n, f.explain(err)
}

func (f *forwarded) Write(p []byte) (int, error) {
	n, err := f.Conn.Write(p)
	return n, f.explain(err)
}

func (f *forwarded) explain(err error) error {
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	select {
	case complaint := <-f.complaint:
		return complaint
	default:
		return err
	}
}

// asConn gives a stream the deadlines of a net.Conn. When either side ends, it closes under.
func asConn(stream io.ReadWriter, under io.Closer) net.Conn {
	near, far := net.Pipe()
	carry := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // the user of near sees the end
		far.Close()
		under.Close()
	}
	go carry(far, stream)
	go carry(stream, far)
	return near
}
