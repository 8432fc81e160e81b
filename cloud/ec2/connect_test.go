package ec2_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/sim"
)

const canary = "canary-5f1d0c9e7b"

func writeShared(t *testing.T, name, content string) {
	t.Helper()
	dir := filepath.Join(os.Getenv("HOME"), ".aws")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// takeKeys removes the keys from the environment, and returns them.
func takeKeys(t *testing.T) (id, secret string) {
	id, secret = os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	return id, secret
}

func TestBadInputNamesCauseAndCure(t *testing.T) {
	set := func(name, value string) func(*world) { return func(w *world) { w.t.Setenv(name, value) } }
	only := func(file, content string) func(*world) {
		return func(w *world) { takeKeys(w.t); writeShared(w.t, file, content) }
	}
	for name, c := range map[string]struct {
		arrange func(*world)
		opts    ec2.Options
		class   cloud.Class
		words   string
	}{
		"no credentials":    {arrange: only("config", ""), class: cloud.Unauthenticated, words: "no AWS credentials found: set AWS_ACCESS_KEY_ID"},
		"half a pair":       {arrange: set("AWS_SECRET_ACCESS_KEY", ""), class: cloud.Unauthenticated, words: "set both"},
		"half a given pair": {opts: ec2.Options{SecretKey: canary}, class: cloud.Unauthenticated, words: "needs both"},
		"wrong secret":      {arrange: set("AWS_SECRET_ACCESS_KEY", canary), class: cloud.Unauthenticated, words: "check the access key"},
		"unknown profile":   {opts: ec2.Options{Profile: "qa"}, class: cloud.Unauthenticated, words: `profile "qa" is in neither`},
		"no region":         {arrange: set("AWS_REGION", ""), words: "give --region"},
		"a zone":            {opts: ec2.Options{Regions: []string{"us-east-1a"}}, words: `"us-east-1a" is not the name of an AWS region`},
		"an empty region":   {opts: ec2.Options{Regions: []string{"us-east-1", ""}}, words: `"" is not the name`},
		"a bad endpoint":    {arrange: set("AWS_ENDPOINT_URL", "http://u:"+canary+"@127.0.0.1:1 x"), words: "AWS_ENDPOINT_URL"},
		"expired": {
			arrange: func(w *world) { w.fail("GetCallerIdentity", sim.ExpireToken, always) },
			class:   cloud.Unauthenticated, words: "have expired: renew them",
		},
		"not AWS": {
			arrange: func(w *world) { w.fail("GetCallerIdentity", sim.ProxyPage, always) },
			class:   cloud.Transient, words: "not from AWS: check any proxy",
		},
		"regions denied": {
			arrange: func(w *world) { w.fail("DescribeRegions", sim.Forbidden, always) },
			opts:    ec2.Options{Regions: []string{"all"}}, class: cloud.Forbidden, words: "the IAM action ec2:DescribeRegions",
		},
		"no SSO session": {
			arrange: only("config", "[default]\nsso_start_url = "+closedPort+"\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = r\n"),
			class:   cloud.Unauthenticated, words: "aws sso login",
		},
		"a role that is refused": {
			arrange: func(w *world) {
				only("config", "[default]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = base\n"+
					"[profile base]\naws_access_key_id = A\naws_secret_access_key = "+canary+"\n")(w)
				w.answer("AssumeRole", 403, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>"+canary+"</Message></Error></ErrorResponse>")
			},
			class: cloud.Unauthenticated, words: "trust policy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{}, func(w *world) {
				if c.arrange != nil {
					c.arrange(w)
				}
				c.opts.Transport = w
				start := time.Now()
				_, err := ec2.Connect(w.t.Context(), c.opts)
				w.expect(err, c.class, c.words)
				if strings.Contains(err.Error(), canary) || time.Since(start) > 2*time.Second {
					w.t.Errorf("after %s of virtual time: %v", time.Since(start), err)
				}
			})
		})
	}
}

func TestCredentialProcessOutputStaysSecret(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	cloudtest.Isolate(t, map[string]string{"AWS_ENDPOINT_URL": closedPort, "AWS_REGION": "us-east-1"})
	writeShared(t, "config", "[default]\ncredential_process = echo "+canary+"\n")
	_, err := ec2.Connect(t.Context(), ec2.Options{})
	if err == nil || !strings.Contains(err.Error(), "credential_process") || strings.Contains(err.Error(), canary) {
		t.Errorf("Connect: %v", err)
	}
}

func TestSourcesOfCredentials(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		source := func(opts ec2.Options) string {
			opts.Transport = w
			return connectTo(w.t, opts).Diagnose(w.t.Context()).Source
		}
		sources := []string{source(ec2.Options{})}
		id, secret := takeKeys(w.t)

		// The profile and the given keys both outrank the environment.
		w.t.Setenv("AWS_ACCESS_KEY_ID", "wrong")
		w.t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		writeShared(w.t, "credentials", "[qa]\r\naws_access_key_id = "+id+"\r\naws_secret_access_key = "+secret+"\r\n")
		sources = append(sources, source(ec2.Options{Profile: "qa"}), source(ec2.Options{AccessKey: id, SecretKey: secret}))

		file := filepath.Join(os.Getenv("HOME"), ".aws", "credentials")
		if want := []string{"AWS_ACCESS_KEY_ID", file + " (profile qa)", "the given access key"}; !slices.Equal(sources, want) {
			w.t.Errorf("sources = %q, want %q", sources, want)
		}
	})
}

// Nothing listens at closedPort, so these can only succeed through Transport.
func TestRolesComeThroughTheTransportAndAreRenewed(t *testing.T) {
	for name, env := range map[string]map[string]string{
		"container": {"AWS_CONTAINER_CREDENTIALS_FULL_URI": closedPort + "/role"},
		"instance":  {"AWS_EC2_METADATA_SERVICE_ENDPOINT": closedPort, "AWS_EC2_METADATA_DISABLED": "false"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{Token: canary}, func(w *world) {
				id, secret := takeKeys(w.t)
				for name, value := range env {
					w.t.Setenv(name, value)
				}
				issued := 0
				w.replace = func(request *http.Request, form url.Values) *http.Response {
					if form.Has("Action") {
						return nil
					}
					if !strings.HasSuffix(request.URL.Path, "/role") {
						listing := reply(200, "role")
						listing.Header.Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "600")
						return listing
					}
					issued++
					return reply(200, fmt.Sprintf(`{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":%q,"Token":%q,"Expiration":%q}`,
						id, secret, canary, time.Now().Add(time.Hour).Format(time.RFC3339)))
				}
				p, volume := w.connect(), w.add(cloud.Resource{Kind: cloud.Volume})
				w.fail("DeleteVolume", sim.ExpireToken, 1)
				if err := w.delete(p, volume)[0]; err != nil || w.exists(volume) || issued != 2 {
					w.t.Errorf("Delete = %v, after %d sets of keys", err, issued)
				}
			})
		})
	}
}

func TestRegions(t *testing.T) {
	opts := sim.Options{Regions: []string{"us-west-2", "eu-west-1"}}
	inWorld(t, opts, func(w *world) {
		w.Region("eu-west-1").Add(cloud.Resource{Kind: cloud.Volume})
		w.t.Setenv("AWS_REGION", "")
		for asked, want := range map[string]string{
			"all":                           "eu-west-1:1 us-west-2:0",
			"us-west-2 eu-west-1 us-west-2": "eu-west-1:1 us-west-2:0",
			"ap-east-1 eu-west-1":           "ap-east-1:0 eu-west-1:1",
		} {
			providers, err := ec2.Connect(w.t.Context(), ec2.Options{Regions: strings.Fields(asked), Transport: w})
			if err != nil {
				w.t.Fatalf("%s: %v", asked, err)
			}
			var got []string
			for _, p := range providers {
				inventory := p.Inventory(w.t.Context())
				got = append(got, fmt.Sprintf("%s:%d", p.Scope().Region, len(ofKind(inventory, cloud.Volume))))
				if p.Scope().Region == "ap-east-1" {
					w.expect(inventory.Unread[cloud.Volume], cloud.Unauthenticated, "opt the account into ap-east-1")
				}
			}
			if strings.Join(got, " ") != want {
				w.t.Errorf("%s gave regions and volumes %q, want %s", asked, got, want)
			}
		}
	})
}

func TestSecretsReachNoErrorOrLog(t *testing.T) {
	inWorld(t, sim.Options{Password: canary + "-key", Token: canary + "-token"}, func(w *world) {
		var seen bytes.Buffer
		log := slog.New(slog.NewTextHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
		p := connectTo(w.t, ec2.Options{Transport: w, Log: log})
		echo := canary + "-key " + canary + "-token"
		for _, body := range []string{errorXML("SignatureDoesNotMatch", echo), errorXML("Odd", echo), errorXML(echo, ""), "<html>" + echo + "</html>"} {
			w.answer("DeleteVolume", 400, body)
			err := w.delete(p, cloud.Resource{Kind: cloud.Volume, ID: "vol-1"})[0]
			diagnosis := p.Diagnose(w.t.Context())
			fmt.Fprintf(&seen, "%v %+v\n", err, diagnosis)
		}
		if text := seen.String(); strings.Contains(text, canary) || !strings.Contains(text, "action=DeleteVolume status=400") {
			w.t.Errorf("errors and log:\n%s", text)
		}
	})
}

func TestConfigured(t *testing.T) {
	cloudtest.Isolate(t, map[string]string{"AWS_REGION": "us-east-1", "AWS_CONFIG_FILE": os.DevNull})
	if ec2.Configured() {
		t.Error("a region and an empty file count as configured")
	}
	t.Setenv("AWS_PROFILE", "qa")
	if !ec2.Configured() {
		t.Error("a profile does not count")
	}
	t.Setenv("AWS_PROFILE", "")
	writeShared(t, "credentials", "[default]\n")
	if !ec2.Configured() {
		t.Error("a shared file does not count")
	}
}
