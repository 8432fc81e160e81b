package kubernetes

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

const hush = "s3cr3t"

// doorman is a server that answers with the credentials that it was shown.
type doorman struct {
	t *testing.T
	*httptest.Server
	cert, key, dir string
}

func newDoorman(t *testing.T) *doorman {
	cloudtest.Isolate(t, nil)
	d := &doorman{t: t, dir: t.TempDir()}
	d.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"), strings.Repeat("certificate", len(r.TLS.PeerCertificates)))
	}))
	d.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	d.Config.ErrorLog = log.New(io.Discard, "", 0)
	d.StartTLS()
	t.Cleanup(d.Close)
	key, err := x509.MarshalPKCS8PrivateKey(d.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	d.cert = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.Certificate().Raw}))
	d.key = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return d
}

func (d *doorman) write(name, content string) string {
	path := filepath.Join(d.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		d.t.Fatal(err)
	}
	return path
}

// kubeconfig has one context, cluster and user, all of that name.
func (d *doorman) kubeconfig(name, user string) string {
	return fmt.Sprintf(`current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
clusters: [{name: %[1]s, cluster: {server: "%[2]s", certificate-authority-data: %[3]s}}]
users: [{name: %[1]s, user: {%[4]s}}]
`, name, d.URL, base64.StdEncoding.EncodeToString([]byte(d.cert)), user)
}

func (d *doorman) use(content string) { d.t.Setenv("KUBECONFIG", d.write("config", content)) }

func (d *doorman) usePlugin(script string) {
	if runtime.GOOS == "windows" {
		d.t.Skip("the plugin is a shell script")
	}
	d.write("plugin", "#!/bin/sh\n"+script)
	d.use(d.kubeconfig("a", "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, interactiveMode: Never}"))
}

func (d *doorman) becomePod() {
	host, port, _ := net.SplitHostPort(d.Listener.Addr().String())
	d.t.Setenv("KUBERNETES_SERVICE_HOST", host)
	d.t.Setenv("KUBERNETES_SERVICE_PORT", port)
	usual := podAccount
	d.t.Cleanup(func() { podAccount = usual })
	d.write("pod/ca.crt", d.cert)
	podAccount = filepath.Dir(d.write("pod/token", "pod"))
}

func (d *doorman) knock(ctx context.Context, opts Options, path string) (string, error) {
	config, _, err := restConfig(opts)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Transport: config.Transport}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	shown, err := io.ReadAll(response.Body)
	return string(shown), err
}

func (d *doorman) wantShown(opts Options, want string) {
	d.t.Helper()
	if shown, err := d.knock(d.t.Context(), opts, "/"); shown != want || err != nil {
		d.t.Errorf("the server was shown %q, with %v; want %q", shown, err, want)
	}
}

func (d *doorman) wantRefused(opts Options, cause string) {
	d.t.Helper()
	var logged strings.Builder
	opts.Log = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	_, err := d.knock(d.t.Context(), opts, "/")
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error()+logged.String(), hush) {
		d.t.Errorf("got %v, want an error with %q and no secret\n%s", err, cause, &logged)
	}
}

func TestSignsInAsKubectlDoes(t *testing.T) {
	d := newDoorman(t)
	d.wantRefused(Options{}, "there is no kubeconfig")
	if Configured() {
		t.Error("an empty home is configured")
	}
	d.becomePod()
	d.wantShown(Options{}, "Bearer pod")
	d.wantRefused(Options{Context: "a"}, "no kubeconfig in which to find")

	t.Setenv("HOME", d.dir)
	t.Setenv("USERPROFILE", d.dir)
	d.write(".kube/config", d.kubeconfig("a", "token: home"))
	d.wantShown(Options{}, "Bearer home")

	d.write("sub/token", "second\n")
	t.Setenv("KUBECONFIG", strings.Join([]string{
		filepath.Join(d.dir, "missing"), d.write("first", d.kubeconfig("a", "token: first")),
		d.write("sub/second", d.kubeconfig("b", "tokenFile: token")), d.write("third", d.kubeconfig("a", "token: third")),
	}, string(filepath.ListSeparator)))
	d.wantShown(Options{}, "Bearer first")
	d.wantShown(Options{Context: "b"}, "Bearer second")
	d.wantRefused(Options{Context: "c"}, `choose among "a", "b"`)

	d.use(d.kubeconfig("a", "client-certificate: "+d.write("c.crt", d.cert)+", client-key: "+d.write("c.key", d.key)))
	d.wantShown(Options{}, "certificate")
	d.use(d.kubeconfig("a", "auth-provider: {name: oidc, config: {id-token: id, refresh-token: again}}"))
	d.wantShown(Options{}, "Bearer id")
	d.usePlugin(`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "fresh"}}'`)
	d.wantShown(Options{}, "Bearer fresh")
}

func TestSignsInByJujusCredential(t *testing.T) {
	d := newDoorman(t)
	d.use(d.kubeconfig("a", "token: other"))
	with := func(c Credential) Options {
		c.Endpoint, c.CACerts = d.URL, []string{d.cert}
		return Options{Credential: &c}
	}
	d.wantShown(with(Credential{Token: "t"}), "Bearer t")
	d.wantShown(with(Credential{Token: "t", ClientCert: d.cert, Insecure: true}), "Bearer t")
	d.wantShown(with(Credential{ClientCert: d.cert, ClientKey: d.key}), "certificate")
	d.wantShown(with(Credential{Username: "u", Password: "p"}), "Basic dTpw")
	d.wantRefused(with(Credential{}), "has no token")
	d.wantRefused(with(Credential{ClientCert: d.cert, ClientKey: hush}), "cannot be used")
	d.wantRefused(Options{Credential: &Credential{Endpoint: d.URL, Token: hush}}, "certificate")

	t.Setenv("SNAP_DATA", d.dir)
	d.write("microk8s/credentials/client.config", d.kubeconfig("microk8s", "token: admin"))
	d.wantShown(Options{Credential: &Credential{}}, "Bearer admin")
	d.wantShown(Options{Credential: &Credential{Token: "juju"}}, "Bearer juju")
}

func TestABadKubeconfigIsNamedAndNotQuoted(t *testing.T) {
	d := newDoorman(t)
	d.becomePod() // whose account must not take the kubeconfig's place
	good := d.kubeconfig("a", "token: "+hush)
	edited := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for _, scene := range []struct{ content, cause string }{
		{"", "has no context"},
		{good + "\t" + hush + ": [", "mend it"},
		{hush, "not a kubeconfig"},
		{good + "kind: " + hush, "not a kubeconfig"},
		{d.kubeconfig("a", "client-key-data: '"+hush+"!'"), "not a kubeconfig"},
		{edited("current-context: a", ""), "no current context"},
		{edited("cluster: a", "cluster: b"), `the cluster "b"`},
		{edited("user: a", "user: b"), `the user "b"`},
		{edited(d.URL, ""), "not an address"},
		{edited("https://", "https://u:"+hush+"@"), "not an address"},
		{edited("server:", "proxy-url: 'ftp://u:"+hush+"@127.0.0.1:1', server:"), "proxy-url"},
		{edited("authority-data: ", "authority-data: AAAA"), "cannot be used"},
		{d.kubeconfig("a", "client-certificate: config, client-key: "+hush), "client-key is not the path"},
		{d.kubeconfig("a", "tokenFile: "+hush), "tokenFile is not the path"},
		{d.kubeconfig("a", `token: "`+hush+`\nmore"`), "several lines"},
		{d.kubeconfig("a", "token: "+hush+", password: "+hush), "more than one"},
		{d.kubeconfig("a", "auth-provider: {name: gcp, config: {access-token: "+hush+"}}"), "exec plugin"},
		{d.kubeconfig("a", "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./none, interactiveMode: Never}"), "install it"},
	} {
		d.use(scene.content)
		d.wantRefused(Options{}, scene.cause)
	}
	for value, cause := range map[string]string{
		filepath.Join(d.dir, "missing"): "missing", d.dir: "cannot read", good: "a file's content", strings.Repeat(hush, 100): "a file's content",
	} {
		t.Setenv("KUBECONFIG", value)
		d.wantRefused(Options{}, cause)
	}
	d.usePlugin(`echo '{"apiVersion": "` + hush + `/v1", "kind": "` + hush + `"}'`)
	d.wantRefused(Options{}, "gave no credentials")
}

func TestAPluginThatHangsHoldsUpNoRequest(t *testing.T) {
	d := newDoorman(t)
	d.usePlugin(`cd "${0%/*}"; touch started; exec 2>/dev/null; while [ -e "$0" ]; do sleep 0.1; done`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for !mayExist(filepath.Join(d.dir, "started")) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if _, err := d.knock(ctx, Options{}, "/"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsFollowNoRedirect(t *testing.T) {
	d := newDoorman(t)
	var reached atomic.Bool
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	d.use(d.kubeconfig("a", "token: "+hush))
	if _, err := d.knock(t.Context(), Options{}, "/?to="+other.URL); err == nil || reached.Load() {
		t.Errorf("the other host was reached: %v", err)
	}
}

func TestAChangeThatAPluginDelayedIsNotSent(t *testing.T) {
	d := newDoorman(t)
	d.usePlugin(`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "late"}}'`)
	config, _, err := restConfig(Options{})
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(cloud.SendOnceBy(t.Context(), time.Now()), http.MethodDelete, d.URL, nil)
	if _, err := config.Transport.RoundTrip(request); !errors.Is(err, cloud.ErrExpired) { //nolint:bodyclose // there is none
		t.Errorf("got %v", err)
	}
}
