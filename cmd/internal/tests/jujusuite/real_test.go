//go:build juju

package jujusuite

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

var recordFlag = flag.Bool("record", false, "save the controller's replies in testdata")

var (
	labScript = filepath.Join("..", "..", "..", "..", "cloud", "cloudtest", "lab", "juju")
	// labEnv is from before any test isolated itself. It has Go's caches and the lab's settings.
	labEnv = os.Environ()
)

func TestOnRealJuju(t *testing.T) {
	l := openLab(t)
	b := addBystanders(l.stage(t))
	var marking sync.Mutex
	for _, s := range scenes {
		for _, route := range routes {
			t.Run(s.name+"-"+route, func(t *testing.T) {
				t.Parallel()
				// Each route's sweep by tags would spare the other's model, and so end its mark.
				if s.name == "expiry" {
					marking.Lock()
					defer marking.Unlock()
				}
				w := newWorld(t, l.stage(t), s.name+"-"+route, route == "cli")
				if *recordFlag {
					w.recording = record
				}
				b.beside(w, s.play)
			})
		}
	}
}

// Each of these ends the controller, and the next openLab bootstraps another.
func TestKillingARealController(t *testing.T) {
	for _, route := range routes {
		t.Run(route, func(t *testing.T) {
			s := openLab(t).stage(t)
			s.leavesNothing = true
			killController(newWorld(t, s, "controller-"+route, route == "cli"))
		})
	}
}

// lab is the controller that LAB_JUJU_NAME names, ready for scenes.
type lab struct {
	exports string
	vars    map[string]string
	// wrapper is the lab's juju command, and binary is reaper.
	wrapper, binary, charm string
	// openNetwork has no port security, so that Juju makes no groups on it.
	openNetwork string
	// stores have each user's password.
	stores     map[string]string
	controller endpoint
}

func output(t testing.TB, dir string, args ...string) string {
	t.Helper()
	command := exec.Command(args[0], args[1:]...)
	var messages strings.Builder
	command.Dir, command.Env, command.Stderr = dir, labEnv, &messages
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, &messages)
	}
	return string(out)
}

func openLab(t testing.TB) *lab {
	output(t, "", labScript, "up")
	l := &lab{exports: output(t, "", labScript, "env"), vars: map[string]string{}, binary: os.Getenv("LAB_BINARY")}
	for line := range strings.Lines(l.exports) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		l.vars[name] = value
	}
	l.wrapper = filepath.Join(filepath.SplitList(l.vars["PATH"])[0], "juju")
	scratch := t.TempDir()
	if l.binary == "" {
		l.binary = filepath.Join(scratch, "reaper")
		output(t, "", "go", "build", "-o", l.binary, "../../../reaper")
	}
	l.charm = filepath.Join(scratch, "node.charm")
	output(t, filepath.Join(l.vars["LAB_CHARMS"], "node"), "python3", "-m", "zipfile", "--create", l.charm, "config.yaml", "dispatch", "manifest.yaml", "metadata.yaml")

	l.controller = readEndpoint(t, l.vars["JUJU_DATA"])
	l.stores = map[string]string{admin: l.vars["JUJU_DATA"]}
	s := l.stage(t)
	l.openNetwork = s.OpenNetwork()
	users := s.must(admin, "users", "--format=json")
	for _, user := range []string{alice, bob} {
		if !strings.Contains(users, `"`+user+`"`) {
			s.must(admin, "add-user", user)
			s.mustWith(l.stores[admin], l.controller.Password, "change-user-password", user, "--no-prompt")
			s.must(admin, "grant-cloud", user, "add-model", "openstack-lab")
		}
		l.stores[user] = s.login(user, true)
	}
	return l
}

func (l *lab) stage(t testing.TB) *realStage {
	project := cloudtest.OpenStackProject(t, l.exports)
	return &realStage{t: t, lab: l, Lab: project, home: t.TempDir(), cloudEnv: project.Env()}
}
