package openstack_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

const (
	canaryPassword = `canary"pass-7f3a`
	canaryToken    = "canary-token-91c2"
)

var canaries = sim.Options{Password: canaryPassword, Token: canaryToken}

func wantNoCanary(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "pass-7f3a") || strings.Contains(text, canaryToken) {
		t.Errorf("a secret shows in: %s", text)
	}
}

func TestSignInFromVariables(t *testing.T) {
	type env = map[string]string
	for name, test := range map[string]struct {
		env     env
		wantErr string
	}{
		"openrc":              {},
		"saved on Windows":    {env: env{"OS_USERNAME": "demo\r", "OS_PASSWORD": canaryPassword + "\r"}},
		"no domains":          {env: env{"OS_USER_DOMAIN_NAME": "", "OS_PROJECT_DOMAIN_NAME": ""}},
		"domain id and name":  {env: env{"OS_PROJECT_DOMAIN_ID": "default", "OS_DOMAIN_NAME": "other"}},
		"tenant name":         {env: env{"OS_PROJECT_NAME": "", "OS_TENANT_NAME": "demo"}},
		"no version in URL":   {env: env{"OS_AUTH_URL": simURL + "/identity/"}},
		"no region":           {env: env{"OS_REGION_NAME": ""}},
		"internalURL":         {env: env{"OS_ENDPOINT_TYPE": "internalURL"}},
		"token":               {env: env{"OS_PASSWORD": "", "OS_PROJECT_NAME": "", "OS_TOKEN": canaryToken}},
		"token and project":   {env: env{"OS_AUTH_TYPE": "v3token", "OS_PASSWORD": "stale", "OS_TOKEN": canaryToken}},
		"credential by id":    {env: env{"OS_PASSWORD": "", "OS_APPLICATION_CREDENTIAL_ID": "a", "OS_APPLICATION_CREDENTIAL_SECRET": canaryPassword}},
		"credential by name":  {env: env{"OS_AUTH_TYPE": "v3applicationcredential", "OS_APPLICATION_CREDENTIAL_NAME": "a", "OS_APPLICATION_CREDENTIAL_SECRET": canaryPassword}},
		"credential's secret": {env{"OS_PASSWORD": "", "OS_APPLICATION_CREDENTIAL_ID": "a"}, "OS_APPLICATION_CREDENTIAL_SECRET"},
		"credential elsewhere": {
			env{"OS_PASSWORD": "", "OS_PROJECT_NAME": "prod", "OS_APPLICATION_CREDENTIAL_ID": "a", "OS_APPLICATION_CREDENTIAL_SECRET": canaryPassword},
			`not the configured "prod"`,
		},
		"wrong password":       {env{"OS_PASSWORD": canaryPassword + "x"}, "check the user, the secret"},
		"wrong user domain":    {env{"OS_USER_DOMAIN_NAME": "other"}, "401"},
		"wrong project domain": {env{"OS_PROJECT_DOMAIN_NAME": "other"}, "401"},
		"no password":          {env{"OS_PASSWORD": ""}, "set OS_PASSWORD"},
		"no user":              {env{"OS_USERNAME": ""}, "set OS_USERNAME"},
		"no URL":               {env{"OS_AUTH_URL": "", "OS_CLIENT_CONFIG_FILE": "absent.yaml"}, "absent.yaml"},
		"secret in URL":        {env{"OS_AUTH_URL": "http://demo:" + canaryToken + "@127.0.0.1:1"}, "must look like"},
		"unscoped":             {env{"OS_PROJECT_NAME": ""}, "not scoped to a project"},
		"unknown region":       {env{"OS_REGION_NAME": "Mars"}, `unknown region "Mars": the cloud has ["RegionOne"]`},
		"unknown interface":    {env{"OS_INTERFACE": "secret"}, "use public, internal or admin"},
		"unknown auth type":    {env{"OS_AUTH_TYPE": "v3oidcpassword"}, `"v3oidcpassword" is not supported`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, canaries)
			setenv(t, test.env)
			opts := openstack.Options{Transport: s}
			if test.wantErr != "" {
				_, err := openstack.Connect(t.Context(), opts)
				wantError(t, err, test.wantErr)
				wantNoCanary(t, fmt.Sprint(err))
				return
			}
			p := connect(t, opts)
			if want := (cloud.Scope{Cloud: "openstack", Account: s.Account(), AccountName: "demo", Region: "RegionOne"}); p.Scope() != want {
				t.Errorf("scope %v, want %v", p.Scope(), want)
			}
			inventory(t, p)
		})
	}
}

func TestCredentialReplacesTheEnvironment(t *testing.T) {
	s := newScene(t, canaries)
	setenv(t, map[string]string{"OS_CLOUD": "other", "OS_REGION_NAME": "Mars"})
	inventory(t, connect(t, openstack.Options{Transport: s, Credential: jujuCredential(simURL)}))
}

func jujuCredential(base string) *openstack.Credential {
	return &openstack.Credential{AuthURL: base + "/identity/v3", Username: "demo", Password: canaryPassword, ProjectName: "demo"}
}

func TestRegions(t *testing.T) {
	s := newScene(t, sim.Options{Regions: []string{"west", "east"}})
	t.Setenv("OS_REGION_NAME", "")
	stuck := add(s.Region("east"), cloud.Volume, "error_deleting")
	_, err := openstack.Connect(t.Context(), openstack.Options{Transport: s})
	wantError(t, err, `["east" "west"]`, "--region")

	for _, regions := range [][]string{{"all"}, {"west", "east", "west"}} {
		providers, err := openstack.Connect(t.Context(), openstack.Options{Transport: s, Regions: regions})
		if err != nil || len(providers) != 2 {
			t.Fatalf("%q gave %d providers: %v", regions, len(providers), err)
		}
		if _, ok := inventory(t, providers[1])[stuck]; ok {
			t.Error("west has east's volume")
		}
		want := "openstack volume delete --force " + stuck.ID + " --os-region-name east"
		if got := inventory(t, providers[0])[stuck].Remedies[0].Command; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestClosedPort(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := openstack.Connect(t.Context(), openstack.Options{Credential: jujuCredential(server.URL)})
	wantError(t, err, server.Listener.Addr().String(), "check the address")
}

func TestTLS(t *testing.T) {
	c := sim.New(sim.Options{Cloud: "openstack", Password: canaryPassword})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if len(req.TLS.PeerCertificates) > 0 {
			c.ServeHTTP(w, req)
			return
		}
		http.Error(w, "", http.StatusForbidden)
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	cloudtest.Isolate(t, c.Env(server.URL))
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	certFile := writeConfig(t, "cert.pem", certPEM)
	keyFile := writeConfig(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	trusting := jujuCredential(server.URL)
	trusting.CACerts = []string{certPEM}

	for name, test := range map[string]struct {
		env        map[string]string
		credential *openstack.Credential
		wantErr    string
	}{
		"unknown CA":            {wantErr: "OS_CACERT"},
		"not a CA file":         {env: map[string]string{"OS_CACERT": keyFile}, wantErr: "holds no certificate"},
		"no client certificate": {env: map[string]string{"OS_CACERT": certFile}, wantErr: "403"},
		"Juju's CA":             {credential: trusting, wantErr: "403"},
		"CA file":               {env: map[string]string{"OS_CACERT": certFile, "OS_CERT": certFile, "OS_KEY": keyFile}},
		"CA file as verify":     {env: map[string]string{"OS_VERIFY": certFile, "OS_CERT": certFile, "OS_KEY": keyFile}},
		"insecure":              {env: map[string]string{"OS_INSECURE": "True", "OS_CERT": certFile, "OS_KEY": keyFile}},
	} {
		t.Run(name, func(t *testing.T) {
			setenv(t, test.env)
			if test.wantErr == "" {
				inventory(t, connectByEnv(t))
				return
			}
			_, err := openstack.Connect(t.Context(), openstack.Options{Credential: test.credential})
			wantError(t, err, test.wantErr)
		})
	}
}

func TestSecretsReachNoErrorOrLog(t *testing.T) {
	onSim(t, "a cloud that echoes requests", canaries, func(t *testing.T, s *scene) {
		var logged bytes.Buffer
		opts := openstack.Options{Transport: s, Log: slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))}
		p := connect(t, opts)
		s.tamper = func(req *http.Request) *http.Response {
			echo := "\x1b[2Jyou sent " + req.Header.Get("X-Auth-Token")
			if req.Body != nil {
				body, _ := io.ReadAll(req.Body)
				echo += string(body)
			}
			return answer(http.StatusBadRequest, strings.ReplaceAll(fmt.Sprintf(`{"error":{"message":%q}}`, echo), `\x1b`, `\u001b`))
		}
		_, signIn := openstack.Connect(t.Context(), opts)
		for _, err := range []error{signIn, p.Inventory(t.Context()).Unread[cloud.Port]} {
			wantError(t, err, "400 [2Jyou sent", "***")
			wantNoCanary(t, fmt.Sprintf("%+v", err))
		}
		wantNoCanary(t, logged.String()+p.Diagnose(t.Context()).Source)
		if want := "method=POST url=" + simURL + "/identity/v3/auth/tokens status=201"; !strings.Contains(logged.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &logged)
		}
	})
}

func TestDiagnose(t *testing.T) {
	onSim(t, "reader", sim.Options{}, func(t *testing.T, s *scene) {
		allowed := func(p cloud.Permission) bool { return p.Known && p.Allowed }
		if d := s.p.Diagnose(t.Context()); d.Clock.IsZero() || d.Source != "the OS_* variables" || !allowed(d.Permissions[0]) {
			t.Errorf("a member's diagnosis is %+v", d)
		}
		s.rewrite("/tokens", func(body string) string { return strings.ReplaceAll(body, `"member"`, `"auditor"`) })
		if d := connect(t, openstack.Options{Transport: s}).Diagnose(t.Context()); slices.ContainsFunc(d.Permissions, allowed) {
			t.Errorf("a reader's diagnosis is %+v", d)
		}
	})
}
