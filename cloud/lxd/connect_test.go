package lxd

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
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
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// serveTLS returns a credential for a server that demands a client certificate.
func serveTLS(t *testing.T, handler http.Handler) Credential {
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	return Credential{server.URL, inPEM("CERTIFICATE", cert), inPEM("EC PRIVATE KEY", private), inPEM("CERTIFICATE", server.Certificate().Raw)}
}

// outcome is the projects that Connect gives, or its error.
func outcome(t *testing.T, opts Options) string {
	providers, err := Connect(t.Context(), opts)
	if err != nil {
		return err.Error()
	}
	var projects []string
	for _, p := range providers {
		projects = append(projects, p.Scope().Region)
	}
	return fmt.Sprint(projects)
}

func TestRemotesOfLxc(t *testing.T) {
	c := serveTLS(t, sim.New(sim.Options{Cloud: "lxd", Regions: []string{"default", "ci", "qa"}}))
	config := strings.ReplaceAll(`default-remote: far
remotes:
  far: {addr: "URL", project: ci}
  mispinned: {addr: "URL"}
  unpinned: {addr: "URL"}
  plain: {addr: "http://127.0.0.1:1"}
  sso: {addr: "URL", auth_type: oidc}
  images: {addr: "URL", protocol: simplestreams, public: true}
`, "URL", c.Endpoint)
	for _, scene := range []struct {
		opts         Options
		config, want string
	}{
		{Options{}, config, "[ci]"},
		{Options{}, "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"), "[ci]"},
		{Options{Remote: "far:", Projects: []string{"qa", "default", "qa"}}, config, "[default qa]"},
		{Options{Projects: []string{"all"}}, config, "[ci default qa]"},
		{Options{Projects: []string{"all", "typo"}}, config, `"typo" does not exist`},
		{Options{Likely: []string{"", "qa", "another server's"}}, config, "[ci qa]"},
		{Options{Remote: "mispinned"}, config, "not the one on record"},
		{Options{Remote: "unpinned"}, config, "unknown authority"},
		{Options{Remote: "plain"}, config, "not like https://"},
		{Options{Remote: "sso"}, config, "only a certificate"},
		{Options{Remote: "images"}, config, "not a server of instances"},
		{Options{Remote: "typo"}, config, "which has far, images, local"},
		{Options{Remote: "local"}, config, "correct LXD_DIR"},
		{Options{}, "remotes: [far]", "config.yml: it is not laid out"},
		{Options{Credential: &c}, config, "[default]"},
		{Options{Credential: &Credential{c.Endpoint, c.ClientCert, "secret", c.ServerCert}}, config, "not a pair"},
	} {
		dir := t.TempDir()
		cloudtest.Isolate(t, map[string]string{"LXD_CONF": dir})
		must(t, os.Mkdir(filepath.Join(dir, "servercerts"), 0o700))
		for name, text := range map[string]string{"config.yml": scene.config, "client.crt": c.ClientCert, "client.key": c.ClientKey,
			"servercerts/far.crt": c.ServerCert, "servercerts/mispinned.crt": c.ClientCert} {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		if got := outcome(t, scene.opts); !strings.Contains(got, scene.want) || !Configured() {
			t.Errorf("%+v gives %q, want %q", scene.opts, got, scene.want)
		}
	}
}

func TestTheSocketIsFoundAsLxcDoes(t *testing.T) {
	dir, err := os.MkdirTemp("", "lxd")
	must(t, err)
	defer os.RemoveAll(dir)
	named, usual := filepath.Join(dir, "unix.socket"), filepath.Join(dir, "usual")
	for _, path := range []string{named, usual} {
		listener, err := net.Listen("unix", path)
		must(t, err)
		defer listener.Close()
	}
	defer func(before []string) { usualSockets = before }(usualSockets)
	usualSockets = []string{filepath.Join(dir, "absent"), usual}
	for _, scene := range []struct {
		env  map[string]string
		want string
	}{
		{map[string]string{"LXD_DIR": ""}, usual},
		{map[string]string{"LXD_DIR": dir}, named},
		{map[string]string{"LXD_DIR": dir, "LXD_SOCKET": usual}, usual},
		{map[string]string{"LXD_DIR": "", "INCUS_DIR": dir}, named},
		{map[string]string{"LXD_DIR": t.TempDir(), "INCUS_DIR": dir}, ""}, // a variable is final
	} {
		cloudtest.Isolate(t, scene.env)
		if got, _, err := findSocket(); (err == nil && got != scene.want) || (err != nil) != (scene.want == "") || Configured() != (err == nil) {
			t.Errorf("%v gives %q, %v; want %q", scene.env, got, err, scene.want)
		}
	}
}

func TestFineGrainedPermissionsMustShowAWholeProject(t *testing.T) {
	for permission, want := range map[string]string{
		`{"url":"/1.0","entitlement":"admin"}`:                     "[default]",
		`{"url":"/1.0/projects/default","entitlement":"operator"}`: "[default]",
		`{"url":"/1.0/projects/default","entitlement":"can_view"}`: "restricted",
		`{"url":"/1.0/projects/ci","entitlement":"operator"}`:      "restricted",
	} {
		c := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"type":"sync","metadata":%s}`, map[string]string{
				"/1.0":                         `{"auth":"trusted","api_extensions":["access_management"],"environment":{"certificate_fingerprint":"0123456789abcdef"}}`,
				"/1.0/projects":                `[{"name":"default"}]`,
				"/1.0/auth/identities/current": `{"type":"Client certificate","effective_permissions":[` + permission + `]}`,
			}[r.URL.Path])
		}))
		cloudtest.Isolate(t, nil)
		if got := outcome(t, Options{Credential: &c}); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", permission, got, want)
		}
	}
}

func TestOnlyShortUserKeysAreTags(t *testing.T) {
	got := instance{Name: "c", Config: config{"user.a": "b", "user.user-data": "secret", "cloud-init.user-data": "secret", "environment.KEY": "secret",
		"user.script": "a\nsecret"}, Expanded: config{"user.vendor-data": "secret", "user.juju-model-uuid": "inherited", "limits.cpu": "0-3,8", "limits.memory": "2GiB"}}.resource()
	if text := fmt.Sprint(got); strings.Contains(text, "secret") || len(got.Tags) != 2 || got.Tags["a"] != "b" || got.Size != (cloud.Size{VCPUs: 5, RAMMiB: 2048}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInstanceWithoutItsConfigNamesTheCause(t *testing.T) {
	for location, want := range map[string]string{"none": "cannot load it", "member-2": "member-2 is down"} {
		if err := (instance{Name: "c", Location: location}).unseen(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("at %s: got %v, want %q", location, err, want)
		}
	}
}
