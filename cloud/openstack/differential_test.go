package openstack_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
)

func TestSetups(t *testing.T) {
	fill := front(t, http.HandlerFunc(stubKeystone), "$A", "a", "$B", "b", "$IDA", "id-a", "$IDB", "id-b",
		"$MEMBER", "member", "$PASSWORD", "secret", "$TOKEN", "token")
	for name, s := range allSetups() {
		t.Run(name, func(t *testing.T) { s.checkReaper(t, fill) })
	}
}

func TestLabSetupsAreReadAsByOpenStackSDK(t *testing.T) {
	a, b := cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t)
	target, err := url.Parse(strings.TrimSuffix(a.Env()["OS_AUTH_URL"], "/v3"))
	must(t, err)
	fill := front(t, httputil.NewSingleHostReverseProxy(target), "$A", a.Env()["OS_PROJECT_NAME"], "$B", b.Env()["OS_PROJECT_NAME"],
		"$IDA", a.Account(), "$IDB", b.Account(), "$MEMBER", a.Env()["OS_USERNAME"], "$PASSWORD", a.Env()["OS_PASSWORD"], "$TOKEN", a.TokenEnv()["OS_TOKEN"])

	byClient := askOpenStackSDK(t, fill)
	for name, s := range allSetups() {
		t.Run(name, func(t *testing.T) {
			s.checkReaper(t, fill)
			switch got, asked := byClient[name]; {
			case !asked:
			case s.refusal != "" && !s.clientDiffers:
				if got.Refusal == "" {
					t.Errorf("openstacksdk does not refuse, and is at %+v", got)
				}
			case got != s.want.inFull(fill):
				t.Errorf("openstacksdk is at\n%+v, want\n%+v", got, s.want.inFull(fill))
			}
		})
	}
}

func allSetups() map[string]setup {
	all := setups()
	maps.Copy(all, tokenSetups())
	return all
}

// place is who and where a sign-in makes us.
type place struct {
	User, Project, Region, Nova, Cinder, Neutron, Refusal string
	// via is the interface of the endpoints that are left out.
	via string
}

func (p place) inFull(fill *strings.Replacer) place {
	project, region := cmp.Or(p.Project, "$IDA"), cmp.Or(p.Region, "RegionOne")
	root := "$URL/" + region + "/" + cmp.Or(p.via, "public")
	return place{
		User: fill.Replace(cmp.Or(p.User, "admin")), Project: fill.Replace(project), Region: region,
		Nova:    fill.Replace(cmp.Or(p.Nova, root+"/v2.1")),
		Cinder:  fill.Replace(cmp.Or(p.Cinder, root+"/v3/"+project)),
		Neutron: fill.Replace(cmp.Or(p.Neutron, root)),
	}
}

// lay writes the files, and returns the variables and the working folder.
func (s setup) lay(t *testing.T, fill *strings.Replacer) (env map[string]string, dir string) {
	home, dir := t.TempDir(), t.TempDir()
	env = map[string]string{"HOME": home, "USERPROFILE": home, "OS_CLOUD": "lab"}
	for name, value := range s.env {
		if env[name] = fill.Replace(value); value == "" {
			delete(env, name)
		}
	}
	folders := map[string]string{"~": filepath.Join(home, ".config", "openstack"), ".": dir}
	must(t, os.MkdirAll(folders["~"], 0o700))
	for path, content := range s.files {
		must(t, os.WriteFile(filepath.Join(folders[path[:1]], path[2:]), []byte(fill.Replace(content)), 0o600))
	}
	return env, dir
}

func (s setup) checkReaper(t *testing.T, fill *strings.Replacer) {
	env, dir := s.lay(t, fill)
	cloudtest.Isolate(t, env)
	t.Chdir(dir)
	providers, err := openstack.Connect(t.Context(), openstack.Options{Regions: strings.Fields(s.region)})
	var got []place
	for _, p := range providers {
		user, roots, unusable := openstack.Whereabouts(p)
		err = cmp.Or(err, unusable)
		got = append(got, place{
			User: user, Project: p.Scope().Account, Region: p.Scope().Region,
			Nova: roots[0], Cinder: roots[1], Neutron: strings.TrimSuffix(roots[2], "/v2.0"),
		})
	}
	if want := s.want.inFull(fill); s.refusal != "" {
		wantError(t, err, s.refusal)
	} else if err != nil || !slices.Equal(got, []place{want}) {
		t.Errorf("reaper is at\n%+v (%v), want\n%+v", got, err, want)
	}
}

func askOpenStackSDK(t *testing.T, fill *strings.Replacer) map[string]place {
	type question struct {
		Env         map[string]string
		Dir, Region string
		ByCommand   bool
	}
	var names []string
	var questions []question
	for name, s := range setups() {
		env, dir := s.lay(t, fill)
		names, questions = append(names, name), append(questions, question{env, dir, s.region, s.byCommand})
	}
	input, err := json.Marshal(questions)
	must(t, err)
	python := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/whereabouts.py")
	python.Env, python.Stdin, python.Stderr = []string{"HOME=" + t.TempDir()}, bytes.NewReader(input), t.Output()
	output, err := python.Output()
	must(t, err)
	var places []place
	must(t, json.Unmarshal(output, &places))
	byName := map[string]place{}
	for i, name := range names {
		byName[name] = places[i]
	}
	return byName
}

// front stands before a Keystone, and gives its catalog two regions and an address for
// each interface, so that a wrong choice shows. It returns what fills in a setup.
func front(t *testing.T, keystone http.Handler, values ...string) *strings.Replacer {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/" && !strings.HasPrefix(req.URL.Path, "/v3") {
			return
		}
		reply := httptest.NewRecorder()
		keystone.ServeHTTP(reply, req)
		body := reply.Body.Bytes()
		if reply.Header().Get("X-Subject-Token") != "" {
			body = spreadCatalog(t, body, "http://"+req.Host)
		}
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return strings.NewReplacer(append(values, "$URL", server.URL)...)
}

type named struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Domain *named `json:"domain,omitempty"`
}

// spreadCatalog also makes the user's name its id.
func spreadCatalog(t *testing.T, body []byte, host string) []byte {
	var reply struct {
		Token struct {
			Methods []string `json:"methods"`
			Expires string   `json:"expires_at"`
			User    named    `json:"user"`
			Project named    `json:"project"`
			Catalog []struct {
				Type      string              `json:"type"`
				Endpoints []map[string]string `json:"endpoints"`
			} `json:"catalog"`
		} `json:"token"`
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		t.Errorf("Keystone's reply: %v", err)
	}
	reply.Token.User.ID = reply.Token.User.Name
	for i, service := range reply.Token.Catalog {
		own, _ := url.Parse(service.Endpoints[0]["url"])
		var spread []map[string]string
		for _, region := range []string{"RegionOne", "RegionTwo"} {
			for _, via := range []string{"public", "internal", "admin"} {
				spread = append(spread, map[string]string{"region_id": region, "interface": via, "url": host + "/" + region + "/" + via + own.Path})
			}
		}
		reply.Token.Catalog[i].Endpoints = spread
	}
	body, _ = json.Marshal(reply)
	return body
}

// stubKeystone signs in to any project of the default domain, whose id is "id-" and its name.
func stubKeystone(w http.ResponseWriter, req *http.Request) {
	var asked struct {
		Auth struct {
			Identity struct{ Password struct{ User named } }
			Scope    struct{ Project named }
		}
	}
	body, _ := io.ReadAll(req.Body)
	if json.Unmarshal(body, &asked) != nil || bytes.Contains(body, []byte(`"Other"`)) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	project := cmp.Or(strings.TrimPrefix(asked.Auth.Scope.Project.ID, "id-"), asked.Auth.Scope.Project.Name)
	w.Header().Set("X-Subject-Token", "issued")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token": {"user": {"name": %q}, "project": {"id": "id-%[2]s", "name": %[2]q}, "catalog": [
		{"type": "compute", "endpoints": [{"url": "/v2.1"}]}, {"type": "network", "endpoints": [{"url": ""}]},
		{"type": "volumev3", "endpoints": [{"url": "/v3/id-%[2]s"}]}]}}`, cmp.Or(asked.Auth.Identity.Password.User.Name, "member"), project)
}
