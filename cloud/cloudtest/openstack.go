package cloudtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// Lab is a Stage in a project of its own on the OpenStack that lab/openstack
// runs. Its methods report with Errorf, so any goroutine may call them.
//
// Pause and SetPageSize reach every project: only a test named TestLabAlone… may call them.
type Lab struct {
	t testing.TB
	// vars are the OS_* and LAB_* variables that the script prints.
	vars          map[string]string
	member, admin *labUser
}

// OpenStackLab makes a project with a member, a network and a router, and
// empties it when the test ends. It skips the test unless LAB_TESTS is 1 or "openstack".
func OpenStackLab(t testing.TB) *Lab {
	t.Helper()
	skipWithout(t, "openstack")
	exports, err := runOpenStackScript(nil, "project", "test-"+strings.ToLower(rand.Text()[:12]))
	if err != nil {
		t.Fatalf("the OpenStack lab is not up (run cloud/cloudtest/lab/openstack up): %v", err)
	}
	lab := OpenStackProject(t, exports)
	t.Cleanup(lab.empty)
	return lab
}

// OpenStackProject joins a project of the lab, given the export lines that a
// lab script printed for it. It leaves the project as it is when the test ends.
func OpenStackProject(t testing.TB, exports string) *Lab {
	t.Helper()
	lab := &Lab{t: t, vars: map[string]string{}}
	for line := range strings.Lines(exports) {
		if assignment, ok := strings.CutPrefix(strings.TrimSpace(line), "export "); ok {
			name, value, _ := strings.Cut(assignment, "=")
			lab.vars[name] = value
		}
	}
	delete(lab.vars, "OS_CLIENT_CONFIG_FILE")
	if err := lab.signIn(); err != nil {
		t.Fatalf("signing in to the OpenStack lab: %v", err)
	}
	return lab
}

func runOpenStackScript(env []string, args ...string) (string, error) {
	_, source, _, _ := runtime.Caller(0)
	script := exec.Command(filepath.Join(filepath.Dir(source), "lab", "openstack"), args...)
	script.Env = append(os.Environ(), env...)
	out, err := script.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return string(out), err
}

// signIn also gives the lab's administrator the admin role in the project.
func (l *Lab) signIn() (err error) {
	if l.member, err = l.signInAs(l.vars["OS_USERNAME"], l.vars["OS_PROJECT_NAME"]); err != nil {
		return err
	}
	root, err := l.signInAs("admin", "admin")
	if err != nil {
		return err
	}
	roles, err := root.list("identity", "roles?name=admin", "roles")
	if err != nil || len(roles) == 0 {
		return errors.Join(errors.New("no admin role"), err)
	}
	grant := fmt.Sprintf("projects/%s/users/%s/roles/%s", l.Account(), root.id, roles[0].ID)
	if _, err := root.do(http.MethodPut, "identity", grant, ""); err != nil {
		return err
	}
	l.admin, err = l.signInAs("admin", l.vars["OS_PROJECT_NAME"])
	return err
}

// Cloud is "openstack".
func (l *Lab) Cloud() string { return "openstack" }

// Account is the project's id.
func (l *Lab) Account() string { return l.vars["OS_PROJECT_ID"] }

// Env signs in as an ordinary member of the project.
func (l *Lab) Env() map[string]string {
	env := maps.Clone(l.vars)
	maps.DeleteFunc(env, func(name, _ string) bool { return !strings.HasPrefix(name, "OS_") })
	return env
}

// AdminEnv signs in to the same project as the cloud's administrator.
func (l *Lab) AdminEnv() map[string]string {
	env := l.Env()
	env["OS_USERNAME"] = "admin"
	return env
}

// TokenEnv signs in with a token of the member's.
func (l *Lab) TokenEnv() map[string]string {
	return map[string]string{"OS_AUTH_URL": l.vars["OS_AUTH_URL"], "OS_TOKEN": l.member.token}
}

// ApplicationCredentialEnv signs in with a new application credential of the member's.
func (l *Lab) ApplicationCredentialEnv() map[string]string {
	secret := rand.Text()
	id, err := l.member.create("identity", "users/"+l.member.id+"/application_credentials", "application_credential",
		labJSON(`{"name":%s,"secret":%s}`, rand.Text(), secret))
	l.check("making an application credential", err)
	return map[string]string{
		"OS_AUTH_URL": l.vars["OS_AUTH_URL"], "OS_AUTH_TYPE": "v3applicationcredential",
		"OS_APPLICATION_CREDENTIAL_ID": id, "OS_APPLICATION_CREDENTIAL_SECRET": secret,
	}
}

// Pause freezes a daemon, such as "nova-compute", until Resume or the test's end.
func (l *Lab) Pause(service string) {
	l.mustBeAlone()
	l.t.Cleanup(func() { l.Resume(service) })
	_, err := runOpenStackScript(nil, "pause", service)
	l.check("pausing "+service, err)
}

// Resume lets a paused daemon run again.
func (l *Lab) Resume(service string) {
	_, err := runOpenStackScript(nil, "resume", service)
	l.check("resuming "+service, err)
}

// SetPageSize caps the pages of every listing until the test's end. It restarts
// the APIs, and resumes whatever is paused.
func (l *Lab) SetPageSize(size int) {
	l.mustBeAlone()
	set := func(size int) {
		_, err := runOpenStackScript([]string{"LAB_PAGE_SIZE=" + strconv.Itoa(size)}, "up")
		l.check("setting the page size", err)
	}
	l.t.Cleanup(func() { set(0) })
	set(size)
}

// mustBeAlone goes by the test's name, as lab/test does when it chooses what may run side by side.
func (l *Lab) mustBeAlone() {
	if !strings.HasPrefix(l.t.Name(), "TestLabAlone") {
		l.t.Fatal("this test disturbs every project of the lab, so its name must begin with TestLabAlone")
	}
}

func (l *Lab) check(doing string, err error) {
	l.t.Helper()
	if err != nil {
		l.t.Errorf("OpenStack lab: %s: %v", doing, err)
	}
}
