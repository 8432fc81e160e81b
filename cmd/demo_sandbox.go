package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// sandbox is the demo's cloud and controller on loopback, with a scratch folder
// and the environment that leads to them and nowhere else.
type sandbox struct {
	cloud      *sim.Cloud
	controller *jujusim.Controller
	server     *http.Server
	dir        string
	env        map[string]string

	mu   sync.Mutex
	chat []string
}

func openSandbox(kind string) (*sandbox, error) {
	dir, err := os.MkdirTemp("", "reaper-demo-")
	if err != nil {
		return nil, err
	}
	box := &sandbox{dir: dir}
	box.cloud, box.controller = demoScene(kind)
	box.server = &http.Server{Handler: box, ReadHeaderTimeout: time.Minute}
	if err := box.start(); err != nil {
		box.close()
		return nil, err
	}
	return box, nil
}

func (b *sandbox) start() error {
	// A relative TMPDIR would yield paths that reaper passes over for the real ones.
	dir, err := filepath.Abs(b.dir)
	if err != nil {
		return err
	}
	address, err := b.serve("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if _, err := b.controller.Listen(); err != nil {
		return err
	}
	b.env = b.cloud.Env("http://" + address)
	if b.cloud.Name() == config.LXD {
		socket, err := b.serve("unix", filepath.Join(dir, "unix.socket"))
		if err != nil {
			return err
		}
		b.env = map[string]string{"LXD_SOCKET": socket, "LXD_DIR": dir, "LXD_CONF": dir}
	}
	b.env["AWS_EC2_METADATA_DISABLED"] = "true"
	b.env["JUJU_DATA"] = filepath.Join(dir, "juju")
	b.env["XDG_STATE_HOME"] = filepath.Join(dir, "state")
	errs := []error{b.controller.WriteStore(b.env["JUJU_DATA"])}
	kubeconfig := ""
	if cluster := b.cloud.Cluster(); cluster != nil {
		kubeconfig = string(cluster.Kubeconfig("http://" + address))
	}
	// Each of these files hides one that would otherwise be searched for.
	for variable, text := range map[string]string{
		"REAPER_CONFIG":               fmt.Sprintf("cloud: %s\naccount: %q\nsettle: 300ms\nnotify-url: %s\n", b.cloud.Name(), b.cloud.Account(), "http://"+address+chatPath),
		"KUBECONFIG":                  kubeconfig,
		"OS_CLIENT_CONFIG_FILE":       "",
		"OS_CLIENT_SECURE_FILE":       "",
		"AWS_CONFIG_FILE":             "",
		"AWS_SHARED_CREDENTIALS_FILE": "",
	} {
		b.env[variable] = filepath.Join(dir, strings.ToLower(variable))
		errs = append(errs, os.WriteFile(b.env[variable], []byte(text), 0o600))
	}
	return errors.Join(errs...)
}

// serve returns the address that it came to listen on.
func (b *sandbox) serve(network, address string) (string, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	// Serve returns when the server is closed, and has nothing more to tell.
	go func() { _ = b.server.Serve(listener) }()
	return listener.Addr().String(), nil
}

func (b *sandbox) close() {
	b.server.Close()
	b.controller.Close()
	os.RemoveAll(b.dir)
}

// enter replaces the process's whole environment, until restore is called.
func (b *sandbox) enter() (restore func(), err error) {
	inside := []string{"HOME=" + b.dir, "USERPROFILE=" + b.dir}
	for name, value := range b.env {
		inside = append(inside, name+"="+value)
	}
	// Windows cannot open a socket without SYSTEMROOT.
	for _, name := range []string{"NO_COLOR", "SYSTEMROOT"} {
		inside = append(inside, name+"="+os.Getenv(name))
	}
	outside := os.Environ()
	// What could be set before can be set again.
	return func() { _ = replaceEnvironment(outside) }, replaceEnvironment(inside)
}

func replaceEnvironment(entries []string) error {
	os.Clearenv()
	var errs []error
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

// script is for another shell, whose variables cannot be known here. It leaves
// proxies alone, since reaper never uses one for loopback.
func (b *sandbox) script() string {
	lines := []string{`unset OS_CLOUD $(env | grep -E '^(OS|AWS|LXC|JUJU|REAPER)_[A-Za-z0-9_]*=' | cut -d= -f1)`}
	for _, name := range slices.Sorted(maps.Keys(b.env)) {
		lines = append(lines, "export "+name+"="+cloud.Command(b.env[name]))
	}
	return strings.Join(lines, "\n") + "\n"
}

// chatPath is where the demo's webhook listens.
const chatPath = "/chat"

// ServeHTTP is the simulated cloud, and beside it a webhook that stands for the team's chat.
func (b *sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	switch {
	case r.URL.Path != chatPath:
		b.cloud.ServeHTTP(w, r)
	case json.NewDecoder(r.Body).Decode(&message) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.chat = append(b.chat, message.Text)
	}
}

// newChat returns what has been posted since it was last called.
func (b *sandbox) newChat() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	posted := b.chat
	b.chat = nil
	return posted
}

// tidy takes away what an ordinary sweep would, so that only the TTLs are left to tell of.
func (b *sandbox) tidy() {
	if cluster := b.cloud.Cluster(); cluster != nil {
		tidyCluster(cluster)
	}
	recorded := map[string]bool{}
	for _, model := range b.controller.Models() {
		for _, machine := range model.Machines {
			recorded[machine.InstanceID] = true
		}
	}
	for _, r := range b.cloud.Resources() {
		leaked := r.Tags[rules.TagModel] == demoLeak || strings.Contains(r.Name, demoLeak)
		surplus := r.Kind == cloud.Instance && r.Tags[rules.TagModel] != "" && !recorded[r.ID]
		if leaked || surplus {
			b.cloud.Remove(r.Ref())
		}
	}
}

// passADay backdates the marks, since nobody would sit through a grace.
func (b *sandbox) passADay() {
	now := time.Now()
	markFor := func(model string) string {
		return rules.Due{Model: model, Notice: plan.Mark{At: now.Add(-day - time.Hour), Due: now.Add(-time.Hour)}}.Value()
	}
	if cluster := b.cloud.Cluster(); cluster != nil {
		backdateCluster(cluster, markFor)
	}
	for _, r := range b.cloud.Resources() {
		if r.Tags[plan.TagMark] != "" {
			b.cloud.Update(r.Ref(), func(r *cloud.Resource) { r.Tags[plan.TagMark] = markFor(r.Tags[rules.TagModel]) })
		}
	}
}
