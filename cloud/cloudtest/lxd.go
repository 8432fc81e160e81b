package cloudtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

// LXDLab is a project of its own on the real LXD that lab/lxd runs. It works
// through the lxc command, and is safe for concurrent use.
type LXDLab struct {
	t testing.TB
	// Vars are the lab's export lines for the project, such as LAB_LXD_PROJECT.
	Vars map[string]string
	// clientDir holds lxc's files. Its remote "lab" is the TLS endpoint, with
	// a certificate that is restricted to the project.
	clientDir string
}

// NewLXDLab makes a project, which is removed when the test ends. It skips the
// test unless LAB_TESTS is 1 or "lxd".
func NewLXDLab(t testing.TB) *LXDLab {
	t.Helper()
	skipWithout(t, "lxd")
	project := fmt.Sprintf("test-%08x", rand.Uint32())
	exports, err := runScript("lxd", nil, "project", project)
	if err != nil {
		t.Fatalf("LXD does not answer; start it with cloud/cloudtest/lab/lxd up: %v", err)
	}
	l := &LXDLab{t: t, Vars: readExports(exports), clientDir: t.TempDir()}
	const config = "remotes:\n  local: {addr: 'unix://', project: %[1]s}\n  lab: {addr: %[2]q, auth_type: tls, project: %[1]s, protocol: lxd}\n"
	l.must(os.WriteFile(filepath.Join(l.clientDir, "config.yml"), fmt.Appendf(nil, config, project, l.Vars["LAB_LXD_URL"]), 0o600))
	l.must(os.Mkdir(filepath.Join(l.clientDir, "servercerts"), 0o700))
	for name, variable := range map[string]string{"client.crt": "CLIENT_CERT", "client.key": "CLIENT_KEY", "servercerts/lab.crt": "SERVER_CERT"} {
		l.must(os.Symlink(l.Vars["LAB_LXD_"+variable], filepath.Join(l.clientDir, name)))
	}
	t.Cleanup(func() {
		for _, r := range l.Resources() {
			l.Remove(r.Ref())
		}
		l.Lxc("project", "delete", project)
	})
	return l
}

func (l *LXDLab) must(err error) {
	if l.t.Helper(); err != nil {
		l.t.Fatal(err)
	}
}

// Project is the project's name.
func (l *LXDLab) Project() string { return l.Vars["LAB_LXD_PROJECT"] }

// Lxc runs the lxc command in the project, over the socket, and returns its output.
func (l *LXDLab) Lxc(args ...string) []byte {
	l.t.Helper()
	command := exec.Command("lxc", append([]string{"--quiet"}, args...)...)
	command.Env = []string{"LXD_DIR=" + l.Vars["LXD_DIR"], "LXD_CONF=" + l.clientDir, "HOME=" + l.clientDir}
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		l.t.Errorf("lxc %q: %v: %s", args, err, &complaint)
	}
	return out
}

// Cloud is "lxd".
func (l *LXDLab) Cloud() string { return "lxd" }

// Account is the start of the server's fingerprint.
func (l *LXDLab) Account() string {
	var server struct {
		Environment struct {
			Fingerprint string `json:"certificate_fingerprint"`
		} `json:"environment"`
	}
	l.must(json.Unmarshal(l.Lxc("query", "/1.0"), &server))
	return server.Environment.Fingerprint[:12]
}

// Env points a client at the project over the socket, and with the remote "lab" over TLS.
func (l *LXDLab) Env() map[string]string {
	return map[string]string{"LXD_DIR": l.Vars["LXD_DIR"], "LXD_CONF": l.clientDir}
}

// Add is Stage.Add. A Snapshot is a backup of what it Pins, and is not among the Resources.
func (l *LXDLab) Add(r cloud.Resource) string {
	l.t.Helper()
	var keys []string
	for key, value := range r.Tags {
		keys = append(keys, "user."+key+"="+value)
	}
	pool := l.Vars["LAB_LXD_POOL"]
	switch r.Kind {
	case cloud.Volume:
		l.Lxc(append([]string{"storage", "volume", "create", pool, r.Name}, keys...)...)
		for _, user := range r.Linked(cloud.AttachedTo) {
			l.Lxc("storage", "volume", "attach", pool, r.Name, user.ID, "/mnt/"+r.Name)
		}
		for range r.Snapshots {
			l.Lxc("storage", "volume", "snapshot", pool, r.Name)
		}
		return pool + ":" + r.Name
	case cloud.Snapshot:
		owner := r.Linked(cloud.Pins)[0]
		path := "/1.0/instances/" + owner.ID
		if owner.Kind == cloud.Volume {
			path = "/1.0/storage-pools/" + pool + "/volumes/custom/" + strings.TrimPrefix(owner.ID, pool+":")
		}
		l.Lxc("query", "--wait", "--request", "POST", "--data", fmt.Sprintf(`{"name":%q}`, r.Name), path+"/backups?project="+l.Project())
		return r.Name
	case cloud.Profile:
		l.Lxc("profile", "create", r.Name)
		l.Lxc(append([]string{"profile", "set", r.Name, "boot.autostart=true"}, keys...)...)
		for _, user := range r.Linked(cloud.AttachedTo) {
			l.Lxc("profile", "add", user.ID, r.Name)
		}
		return r.Name
	}
	args := []string{cmp.Or(map[string]string{"Stopped": "init"}[r.Status], "launch"), l.Vars["LAB_LXD_IMAGE"], r.Name}
	for _, key := range append(keys, "user.user-data=#cloud-config\npassword: lab-agent-secret", fmt.Sprint("security.protection.delete=", r.Lock == cloud.Locked)) {
		args = append(args, "--config", key)
	}
	l.Lxc(args...)
	if r.Status == "Frozen" {
		l.Lxc("pause", r.Name)
	}
	for range r.Snapshots {
		l.Lxc("snapshot", r.Name)
	}
	return r.Name
}

// Remove is Stage.Remove.
func (l *LXDLab) Remove(ref cloud.Ref) {
	l.t.Helper()
	switch pool, name, _ := strings.Cut(ref.ID, ":"); ref.Kind {
	case cloud.Volume:
		l.Lxc("storage", "volume", "delete", pool, name)
	case cloud.Profile:
		l.Lxc("profile", "delete", ref.ID)
	default:
		l.Lxc("config", "set", ref.ID, "security.protection.delete=false")
		l.Lxc("delete", "--force", ref.ID)
	}
}

// Resources is Stage.Resources, without the default profile.
func (l *LXDLab) Resources() (all []cloud.Resource) {
	l.t.Helper()
	pool := l.Vars["LAB_LXD_POOL"]
	for _, collection := range []struct {
		kind         cloud.Kind
		path, prefix string
	}{{cloud.Instance, "instances", ""}, {cloud.Volume, "storage-pools/" + pool + "/volumes/custom", pool + ":"}, {cloud.Profile, "profiles", ""}} {
		var things []struct {
			Name, Status string
			Config       map[string]string
		}
		l.must(json.Unmarshal(l.Lxc("query", "/1.0/"+collection.path+"?recursion=1&project="+l.Project()), &things))
		for _, thing := range things {
			r := cloud.Resource{Kind: collection.kind, ID: collection.prefix + thing.Name, Name: thing.Name, Status: thing.Status, Tags: map[string]string{}}
			for key, value := range thing.Config {
				if key, isTag := strings.CutPrefix(key, "user."); isTag && key != "user-data" {
					r.Tags[key] = value
				}
			}
			if !strings.Contains(r.Name, "/") && r.ID != "default" {
				all = append(all, r)
			}
		}
	}
	return all
}
