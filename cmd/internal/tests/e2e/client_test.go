package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/juju-reaper/reaper/cloud/sim"
)

// jujuClient is the clouds and the credentials of the user's Juju client.
type jujuClient struct {
	w           *world
	clouds      map[string]clientCloud
	credentials map[string]map[string]map[string]string
}

type clientCloud struct {
	Type     string `json:"type"`
	Endpoint string `json:"endpoint,omitempty"`
}

func (w *world) jujuClient() *jujuClient {
	return &jujuClient{w: w, clouds: map[string]clientCloud{}, credentials: map[string]map[string]map[string]string{}}
}

func clientStore() string { return filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju") }

// add stores CLOUD/NAME. A cloud with no type is left undefined.
func (c *jujuClient) add(cloudAndName string, definition clientCloud, attributes map[string]string) {
	cloudName, name, _ := strings.Cut(cloudAndName, "/")
	if definition.Type != "" {
		c.clouds[cloudName] = definition
	}
	if c.credentials[cloudName] == nil {
		c.credentials[cloudName] = map[string]map[string]string{}
	}
	c.credentials[cloudName][name] = attributes
	writeClientFile(c.w, "clouds", c.clouds)
	writeClientFile(c.w, "credentials", c.credentials)
}

func writeClientFile[T any](w *world, name string, content T) {
	data, err := json.Marshal(map[string]T{name: content})
	w.must(err)
	w.must(os.MkdirAll(clientStore(), 0o700))
	w.must(os.WriteFile(filepath.Join(clientStore(), name+".yaml"), data, 0o600))
}

// borrow stores the credential of a simulated cloud that is served at a URL.
func (c *jujuClient) borrow(cloudAndName string, from *sim.Cloud, url string) {
	env := from.Env(url)
	switch from.Name() {
	case "openstack":
		c.add(cloudAndName, clientCloud{"openstack", env["OS_AUTH_URL"]}, userpass(env))
	case "ec2":
		c.add(cloudAndName, clientCloud{}, map[string]string{"auth-type": "access-key", "access-key": env["AWS_ACCESS_KEY_ID"], "secret-key": env["AWS_SECRET_ACCESS_KEY"]})
	case "lxd":
		c.add(cloudAndName, clientCloud{"lxd", strings.TrimPrefix(url, "http://")}, anyCertificate)
	}
}

func userpass(env map[string]string) map[string]string {
	return map[string]string{"auth-type": "userpass", "username": env["OS_USERNAME"], "password": env["OS_PASSWORD"],
		"tenant-name": env["OS_PROJECT_NAME"], "user-domain-name": env["OS_USER_DOMAIN_NAME"], "project-domain-name": env["OS_PROJECT_DOMAIN_NAME"]}
}

// anyCertificate is a pair that the simulated LXD trusts.
var anyCertificate = func() map[string]string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	pair := server.TLS.Certificates[0]
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey) // without it, every sign-in fails
	return map[string]string{"auth-type": "certificate",
		"client-cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})),
		"client-key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
}()

// dropEnvironment leaves no credentials and no choice of cloud. AWS_ENDPOINT_URL stays, so that nothing can leave loopback.
func (w *world) dropEnvironment() {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ofAWS := strings.HasPrefix(name, "AWS_") && name != "AWS_ENDPOINT_URL" && name != "AWS_EC2_METADATA_DISABLED"
		if ofAWS || strings.HasPrefix(name, "OS_") || name == "REAPER_CLOUD" || name == "LXD_CONF" {
			w.t.Setenv(name, "")
			w.must(os.Unsetenv(name))
		}
	}
	w.t.Setenv("LXD_DIR", w.t.TempDir())
}

// secondURL is where a second cloud is served.
const secondURL = "http://127.0.0.1:3"

// beside returns the world as a second cloud shows it.
func (w *world) beside(options sim.Options) *world {
	options.Seed++
	second := sim.New(options)
	w.host.Transport = twoClouds{w.host.Transport, second.Transport()}
	other := *w
	other.scenery, other.sim = second, second
	other.cloud, other.account = second.Name(), second.Account()
	return &other
}

type twoClouds struct{ first, second http.RoundTripper }

func (t twoClouds) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Port() == "3" {
		return t.second.RoundTrip(r)
	}
	return t.first.RoundTrip(r)
}

// in returns the world as other scenery shows it, such as a second region.
func (w *world) in(other scenery) *world {
	there := *w
	there.scenery = other
	return &there
}
