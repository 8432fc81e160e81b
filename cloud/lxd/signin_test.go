package lxd

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// folderOf returns a new folder that holds the files.
func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

// serveReplies answers each path with its metadata, and any other with a 500.
func serveReplies(t *testing.T, replies map[string]string) Credential {
	return serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if metadata, known := replies[r.URL.Path]; known {
			fmt.Fprintf(w, `{"type":"sync","metadata":%s}`, metadata)
			return
		}
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprint(w, `{"type":"error","error":"Certificate is restricted"}`)
	}))
}

func TestTheRemoteIsTheOneThatTheClientWouldUse(t *testing.T) {
	c := serveTLS(t, sim.New(sim.Options{Cloud: "lxd", Regions: []string{"default", "usual", "other", "site", "incus"}}))
	remotes := func(text string) string { return strings.ReplaceAll(text, "URL", c.Endpoint) }
	lxc := folderOf(t, map[string]string{
		"config.yml": remotes(`{default-remote: usual, remotes: {usual: {addr: "URL", project: usual}, other: {addr: "URL", project: other}}}`),
		"client.crt": c.ClientCert, "client.key": c.ClientKey, "servercerts/usual.crt": c.ServerCert, "servercerts/other.crt": c.ServerCert,
	})
	global := folderOf(t, map[string]string{
		"config.yml":           remotes(`{default-remote: site, remotes: {site: {addr: "URL", project: site}, other: {addr: "URL", project: site}}}`),
		"servercerts/site.crt": c.ServerCert,
	})
	onlyAPair := folderOf(t, map[string]string{"client.crt": c.ClientCert, "client.key": c.ClientKey})
	signed := folderOf(t, map[string]string{
		"config.yml": remotes(`{default-remote: far, remotes: {far: {addr: "URL"}}}`),
		"client.crt": c.ClientCert, "client.key": c.ClientKey, "client.ca": c.ServerCert,
	})
	incus := folderOf(t, map[string]string{
		"config.yml":          remotes(`{default-remote: far, remotes: {far: {addr: "URL", project: incus}, near: {addr: "URL"}}}`),
		"clientcerts/far.crt": c.ClientCert, "clientcerts/far.key": c.ClientKey, "servercerts/far.crt": c.ServerCert,
	})
	for name, scene := range map[string]struct {
		env          map[string]string
		remote, want string
	}{
		"the variable outranks the default": {map[string]string{"LXD_CONF": lxc, "LXC_REMOTE": "other"}, "", "[other]"},
		"the flag outranks the variable":    {map[string]string{"LXD_CONF": lxc, "LXC_REMOTE": "other"}, "usual", "[usual]"},
		"a wrong variable is named":         {map[string]string{"LXD_CONF": lxc, "LXC_REMOTE": "typo"}, "", "(from LXC_REMOTE)"},
		"a system-wide remote":              {map[string]string{"LXD_CONF": lxc, "LXD_GLOBAL_CONF": global}, "site", "[site]"},
		"the user's own outranks it":        {map[string]string{"LXD_CONF": lxc, "LXD_GLOBAL_CONF": global}, "other", "[other]"},
		"the user has no file":              {map[string]string{"LXD_CONF": onlyAPair, "LXD_GLOBAL_CONF": global, "LXC_REMOTE": "site"}, "", "[site]"},
		"a private authority":               {map[string]string{"LXD_CONF": signed}, "", "[default]"},
		"beside Incus":                      {map[string]string{"LXD_DIR": "", "INCUS_DIR": incus, "INCUS_CONF": incus}, "", "[incus]"},
		"Incus's project":                   {map[string]string{"LXD_DIR": "", "INCUS_DIR": incus, "INCUS_CONF": incus, "INCUS_PROJECT": "other"}, "", "[other]"},
		"Incus's remote":                    {map[string]string{"LXD_DIR": "", "INCUS_DIR": incus, "INCUS_CONF": incus, "INCUS_REMOTE": "near"}, "", "remote near"},
		"lxc's default outranks Incus":      {map[string]string{"LXD_DIR": "", "INCUS_DIR": incus, "INCUS_CONF": incus, "LXD_CONF": lxc}, "", "[usual]"},
	} {
		t.Run(name, func(t *testing.T) {
			cloudtest.Isolate(t, scene.env)
			if got := outcome(t, Options{Remote: scene.remote}); !strings.Contains(got, scene.want) || !Configured() {
				t.Errorf("got %q, want %q; configured: %v", got, scene.want, Configured())
			}
		})
	}
}

func TestFineGrainedPermissionsMustShowWhatAProjectShares(t *testing.T) {
	const onCI, onDefault = `{"url":"/1.0/projects/ci","entitlement":"operator"}`, `{"url":"/1.0/projects/default","entitlement":"operator"}`
	for _, scene := range []struct{ features, permissions, want string }{
		{`"features.profiles":"true","features.storage.volumes":"true"`, onCI, "[ci]"},
		{`"features.profiles":"true"`, onCI, `keeps its volumes in project "default"`},
		{`"features.storage.volumes":"true"`, onCI, `keeps its profiles in project "default"`},
		{``, onCI + "," + onDefault, "[ci]"},
	} {
		c := serveReplies(t, map[string]string{
			"/1.0":                         `{"auth":"trusted","api_extensions":["access_management"],"environment":{"certificate_fingerprint":"0123456789abcdef"}}`,
			"/1.0/projects":                `[{"name":"ci","config":{` + scene.features + `}}]`,
			"/1.0/auth/identities/current": `{"type":"Client certificate","effective_permissions":[` + scene.permissions + `]}`,
		})
		cloudtest.Isolate(t, nil)
		if got := outcome(t, Options{Credential: &c, Projects: []string{"ci"}}); !strings.Contains(got, scene.want) {
			t.Errorf("%+v gives %q", scene, got)
		}
	}
}

func serveIncus(t *testing.T, method, config string) Credential {
	cloudtest.Isolate(t, nil)
	return serveReplies(t, map[string]string{
		"/1.0": `{"auth":"trusted","auth_user_method":"` + method + `","config":` + config +
			`,"environment":{"server":"incus","certificate_fingerprint":"0123456789abcdef"}}`,
		"/1.0/projects": `[{"name":"default"}]`, "/1.0/instances": `[]`, "/1.0/profiles": `[]`,
	})
}

func TestARestrictedClientOfIncusCannotAskForAllProjects(t *testing.T) {
	for _, scene := range []struct{ method, config, want string }{
		{"tls", `{}`, "restricted"},
		{"tls", `{"core.https_address":":8443"}`, "[default]"},
		{"unix", `{}`, "[default]"},
	} {
		c := serveIncus(t, scene.method, scene.config)
		if got := outcome(t, Options{Credential: &c, Projects: []string{"all"}}); !strings.Contains(got, scene.want) {
			t.Errorf("%+v gives %q", scene, got)
		}
	}
}

func TestPoolsThatIncusHidesAreUnreadWithTheCure(t *testing.T) {
	c := serveIncus(t, "tls", `{}`)
	unread := connectWith(Options{Credential: &c})(t).Inventory(t.Context()).Unread
	if len(unread) != 1 || !strings.Contains(fmt.Sprint(unread[cloud.Volume]), "use an unrestricted one") {
		t.Errorf("unread: %v", unread)
	}
}
