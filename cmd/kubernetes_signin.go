package cmd

import (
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
