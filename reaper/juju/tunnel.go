package juju

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/juju-reaper/reaper/cloud"
)

// Tunnel is the way to a controller that runs on Kubernetes with no address outside it: a port that the cluster's API forwards.
type Tunnel struct {
	APIHost string `yaml:"api-host"`
	// CACert is empty for a cluster that was added with skip-tls-verify.
	CACert    string `yaml:"ca-cert"`
	Token     string `yaml:"service-account-token"`
	Namespace string `yaml:"namespace"`
	Service   string `yaml:"service"`
	Port      string `yaml:"remote-port"`
}

type storedProxy struct {
	Type   string `yaml:"type"`
	Tunnel Tunnel `yaml:"config"`
}

// tunnelTimeout allows for three requests to the cluster, and its own to the pod's node.
const tunnelTimeout = 15 * time.Second

// openByTunnel dials none of the stored endpoints. They are addresses inside the cluster, and outside it they may be anybody's.
func (d dialer) openByTunnel(ctx context.Context, path string) (*websocket.Conn, error) {
	t := d.Proxy.Tunnel
	if d.Proxy.Type != "kubernetes-port-forward" || d.Forward == nil {
		return nil, fmt.Errorf("its proxy-config in the client store is of type %q, which reaper cannot use", d.Proxy.Type)
	}
	if slices.Contains([]string{t.APIHost, t.Token, t.Namespace, t.Service, t.Port}, "") {
		return nil, errors.New("its proxy-config in the client store is incomplete: register it again")
	}
	bounded, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	conn, err := d.Forward(bounded, t)
	if err != nil {
		return nil, t.explain(err, d.name)
	}
	// The name is for messages, and is never looked up.
	d.Endpoints = []string{net.JoinHostPort(t.Service+"."+t.Namespace, t.Port)}
	d.Dial = func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	socket, err := d.openAny(ctx, path)
	if err != nil {
		conn.Close()
	}
	// The tunnel took the connection, even if a name that makes no URL kept it from being used.
	if errors.Is(err, errSilent) {
		return nil, errors.New("its proxy-config in the client store is damaged: register it again")
	}
	return socket, err
}

// explain calls the controller silent only on the cluster's word. A cluster that cannot be asked says nothing of what runs in it.
func (t Tunnel) explain(err error, controller string) error {
	switch cloud.ClassOf(err) {
	case cloud.NotFound:
		return fmt.Errorf("%w in namespace %q of its cluster: %w", errSilent, t.Namespace, err)
	case cloud.Unauthenticated:
		return fmt.Errorf("its cluster refuses the token of its proxy-config, which ends with namespace %q: if that has gone, run `juju unregister %s`", t.Namespace, controller)
	default:
		return fmt.Errorf("cannot reach namespace %q of its cluster: %w", t.Namespace, err)
	}
}
