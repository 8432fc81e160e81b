package cmd

import (
	"context"
	"net"

	"github.com/juju-reaper/reaper/cloud/kubernetes"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/reaper/juju"
)

// kubernetesOptions takes a credential of any auth-type, since Juju itself goes by the attributes.
func (w *wiring) kubernetesOptions(t config.Target, c *juju.Credential) kubernetes.Options {
	options := kubernetes.Options{Context: t.KubeContext, Transport: w.host.Transport, Log: w.log}
	if c == nil {
		return options
	}
	options.Credential = &kubernetes.Credential{
		Endpoint: c.Endpoint, CACerts: c.CACerts, Insecure: c.Insecure,
		ClientCert: c.Attributes["ClientCertificateData"], ClientKey: c.Attributes["ClientKeyData"],
		Token: c.Attributes["Token"], Username: c.Attributes["username"], Password: c.Attributes["password"],
	}
	return options
}

// forward reaches a controller that runs on Kubernetes. With no CA on record, the cluster goes unchecked, as it
// does by Juju. The controller at the far end must still show its own certificate before it gets a password.
func (w *wiring) forward(ctx context.Context, t juju.Tunnel) (net.Conn, error) {
	credential := &kubernetes.Credential{Endpoint: t.APIHost, Token: t.Token, CACerts: []string{t.CACert}, Insecure: t.CACert == ""}
	options := kubernetes.Options{Credential: credential, Transport: w.host.Transport, Log: w.log}
	return kubernetes.Forward(ctx, options, kubernetes.Service{Namespace: t.Namespace, Name: t.Service, Port: t.Port})
}
