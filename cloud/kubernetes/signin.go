package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// Options say which cluster to sign in to.
type Options struct {
	// Context is one of the kubeconfig's. Empty means its current one.
	Context string
	// Credential replaces the kubeconfig.
	Credential *Credential
	// Transport replaces the network, and with it the TLS settings.
	Transport http.RoundTripper
	// Log gets each request's method, URL and status, at Debug.
	Log *slog.Logger

	// upgrades keeps to HTTP/1.1, since a connection of HTTP/2 cannot change its protocol.
	upgrades bool
}

// Credential is a cluster and a user of it, as Juju stores them.
type Credential struct {
	// Endpoint is empty for this machine's MicroK8s, whose own file then gives what is missing here.
	Endpoint string
	// CACerts, ClientCert and ClientKey are in PEM format.
	CACerts               []string
	Insecure              bool
	ClientCert, ClientKey string
	Token                 string
	Username, Password    string
}

// login is a cluster and a user, wherever they were found.
type login struct {
	// source says where, for messages.
	source  string
	cluster api.Cluster
	user    api.AuthInfo
}

// podAccount is the folder in which a pod finds its service account.
var podAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

// Configured reports whether this machine has a kubeconfig, or is a pod with a service account.
func Configured() bool { return hasKubeconfig() || inPod() }

// Elsewhere reports whether the current context, or the pod's account, is for none of a cluster's known addresses.
func Elsewhere(endpoints []string) bool {
	l, err := findLogin(Options{})
	isAt := func(endpoint string) bool { return cloud.SameServer(l.cluster.Server, endpoint, "443") }
	return err == nil && len(endpoints) > 0 && !slices.ContainsFunc(endpoints, isAt)
}

func inPod() bool {
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return false
	}
	found, _ := text.Exists(filepath.Join(podAccount, "token"))
	return found
}

// restConfig finds the cluster and the user, without using the network, and says where it found them.
// The config holds no secret: its Transport signs each request, and sends none to another host.
func restConfig(opts Options) (config *rest.Config, source string, err error) {
	l, err := findLogin(opts)
	if err != nil {
		return nil, "", err
	}
	config, err = l.config(opts)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", l.source, err)
	}
	return config, l.source, nil
}

// findLogin never passes over a kubeconfig that is named or damaged, as kubectl would for
// the pod's own cluster or for localhost: a delete must not land on another cluster.
func findLogin(opts Options) (login, error) {
	if opts.Credential != nil {
		return opts.Credential.login()
	}
	if hasKubeconfig() {
		return loadKubeconfig(kubeconfigPaths(), opts.Context)
	}
	if opts.Context != "" {
		return login{}, fmt.Errorf("there is no kubeconfig in which to find context %q: set KUBECONFIG", opts.Context)
	}
	if inPod() {
		return podLogin(), nil
	}
	return login{}, errors.New("there is no kubeconfig: set KUBECONFIG, or pass --juju-credential CLOUD/NAME (for MicroK8s, microk8s/microk8s)")
}

func podLogin() login {
	address := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), cmp.Or(os.Getenv("KUBERNETES_SERVICE_PORT"), "443"))
	return login{
		source:  "the pod's service account",
		cluster: api.Cluster{Server: "https://" + address, CertificateAuthority: filepath.Join(podAccount, "ca.crt")},
		user:    api.AuthInfo{TokenFile: filepath.Join(podAccount, "token")},
	}
}

func (c *Credential) login() (login, error) {
	l := login{source: "Juju's credential", cluster: api.Cluster{Server: c.Endpoint, InsecureSkipTLSVerify: c.Insecure}}
	if !c.Insecure {
		l.cluster.CertificateAuthorityData = []byte(strings.Join(c.CACerts, "\n"))
	}
	if c.Endpoint == "" {
		var err error
		if l, err = microK8sLogin(); err != nil {
			return login{}, err
		}
	}
	// Juju's older forms have a certificate and no key, beside the token that counts.
	switch {
	case c.ClientCert != "" && c.ClientKey != "":
		l.user = api.AuthInfo{ClientCertificateData: []byte(c.ClientCert), ClientKeyData: []byte(c.ClientKey), Token: c.Token}
	case c.Token != "":
		l.user = api.AuthInfo{Token: c.Token}
	case c.Username != "":
		l.user = api.AuthInfo{Username: c.Username, Password: c.Password}
	case c.Endpoint != "":
		return login{}, errors.New("the Juju client's credential has no token, client key or user name: mend it with `juju update-k8s --client`")
	}
	return l, nil
}

// microK8sLogin reads the file that Juju reads. Inside a snap, MicroK8s shares it under SNAP_DATA.
func microK8sLogin() (login, error) {
	path := "/var/snap/microk8s/current/credentials/client.config"
	if snap := os.Getenv("SNAP_DATA"); snap != "" {
		shared := filepath.Join(snap, "microk8s", "credentials", "client.config")
		if found, _ := text.Exists(shared); found {
			path = shared
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return login{}, fmt.Errorf("cannot read the credentials of MicroK8s: %w: join its group (snap_microk8s or microk8s), "+
			"or save the output of `microk8s config` and set KUBECONFIG", err)
	}
	file.Close()
	return loadKubeconfig([]string{path}, "")
}

func (l login) config(opts Options) (*rest.Config, error) {
	server, err := serverURL(l.cluster.Server)
	if err != nil {
		return nil, err
	}
	l.cluster.Server = server.String()
	if err := checkProxy(l.cluster.ProxyURL); err != nil {
		return nil, err
	}
	if l.user, err = usable(l.user); err != nil {
		return nil, err
	}
	// With no file behind it, client-go can neither write a credential back nor ask for a password.
	const name = "this context"
	signed, err := clientcmd.NewNonInteractiveClientConfig(api.Config{
		Clusters:  map[string]*api.Cluster{name: &l.cluster},
		AuthInfos: map[string]*api.AuthInfo{name: &l.user},
		Contexts:  map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
	}, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	transport, err := newSigner(signed, server, opts)
	if err != nil {
		return nil, err
	}
	// The run sets the pace, so client-go's own limit of five requests a second is off.
	return &rest.Config{Host: server.String(), Transport: transport, UserAgent: "reaper", QPS: -1, WarningHandler: rest.NoWarnings{}}, nil
}

// serverURL's error does not quote the address, which may hold a password.
func serverURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	bad := errors.New("its server is not an address like https://HOST:6443")
	if err != nil || u.Hostname() == "" || u.User != nil {
		return nil, bad
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return nil, bad
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}, nil
}

// checkProxy comes before client-go's own check, which quotes the proxy's password.
func checkProxy(address string) error {
	if address == "" {
		return nil
	}
	if u, err := url.Parse(address); err == nil {
		switch u.Scheme {
		case "http", "https", "socks5":
			return nil
		}
	}
	return errors.New("its proxy-url is not an address that starts with http://, https:// or socks5://")
}
