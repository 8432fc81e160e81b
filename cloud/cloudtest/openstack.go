package cloudtest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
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
	exports, err := runScript("openstack", nil, "project", "test-"+strings.ToLower(rand.Text()[:12]))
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
	l := &Lab{t: t, vars: readExports(exports)}
	delete(l.vars, "OS_CLIENT_CONFIG_FILE")
	l.member = l.signIn(l.vars["OS_USERNAME"], l.vars["OS_PROJECT_NAME"])
	// The lab's administrator needs the admin role in the project.
	root := l.signIn("admin", "admin")
	role := root.first("identity", "roles?name=admin", "roles")
	root.change(http.MethodPut, "identity", fmt.Sprintf("projects/%s/users/%s/roles/%s", l.Account(), root.id, role.ID), "")
	l.admin = l.signIn("admin", l.vars["OS_PROJECT_NAME"])
	return l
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
	id := l.member.create("identity", "users/"+l.member.id+"/application_credentials", "application_credential",
		labJSON(`{"name":%s,"secret":%s}`, rand.Text(), secret))
	return map[string]string{
		"OS_AUTH_URL": l.vars["OS_AUTH_URL"], "OS_AUTH_TYPE": "v3applicationcredential",
		"OS_APPLICATION_CREDENTIAL_ID": id, "OS_APPLICATION_CREDENTIAL_SECRET": secret,
	}
}

// Pause freezes a daemon, such as "nova-compute", until Resume or the test's end.
func (l *Lab) Pause(service string) {
	l.mustBeAlone()
	l.t.Cleanup(func() { l.Resume(service) })
	l.script(nil, "pause", service)
}

// Resume lets a paused daemon run again.
func (l *Lab) Resume(service string) { l.script(nil, "resume", service) }

// SetPageSize caps the pages of every listing until the test's end. It restarts
// the APIs, and resumes whatever is paused.
func (l *Lab) SetPageSize(size int) {
	l.mustBeAlone()
	l.t.Cleanup(func() { l.script([]string{"LAB_PAGE_SIZE=0"}, "up") })
	l.script([]string{"LAB_PAGE_SIZE=" + strconv.Itoa(size)}, "up")
}

func (l *Lab) script(env []string, args ...string) {
	_, err := runScript("openstack", env, args...)
	l.check(strings.Join(args, " "), err)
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
