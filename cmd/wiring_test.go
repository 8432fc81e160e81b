package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/config"
)

func TestWhichControllersAreInPlay(t *testing.T) {
	newTwoModels(t, sim.Options{})
	putStore(t)
	for line, want := range map[string]string{
		"":                                       "lab",
		"shop":                                   "lab",
		"old:shop":                               "old",
		"old:shop blog":                          "old lab",
		"shop -c old -c " + oldUUID:              "old",
		"-c old --all-models":                    "old; selects " + oldUUID,
		"-c old --all-models --no-juju":          "; selects " + oldUUID,
		"-c " + blogUUID + " --all-models":       "; selects " + blogUUID,
		"-c " + blogUUID:                         "error",
		"-c nosuch --all-models":                 "error",
		"--no-juju":                              "",
		"--record status.json":                   "",
		"--record status.json -c old":            "old",
		"--dead-controller " + oldUUID:           "lab old",
		"--dead-controller " + blogUUID:          "lab",
		"--no-juju --dead-controller " + oldUUID: "old",
	} {
		if got := controllersFor(t, line); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func controllersFor(t *testing.T, line string) string {
	t.Helper()
	a := newApp(Host{})
	flags := a.planCommand().Flags()
	if err := flags.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	s, err := readSelection(flags, flags.Args())
	if err != nil {
		t.Fatal(err)
	}
	w := a.newWiring(cfg, s, nil)
	defer w.close()
	selected, selectionErr := w.resolveSelection()
	controllers, err := w.controllers(cfg.Targets[0])
	if err != nil || selectionErr != nil {
		return "error"
	}
	var names []string
	for _, c := range controllers {
		names = append(names, c.Name())
	}
	got := strings.Join(names, " ")
	for _, uuid := range selected.Controllers {
		got += "; selects " + uuid
	}
	return got
}

func TestJujuCredential(t *testing.T) {
	s := newTwoModels(t, sim.Options{Password: "canary"})
	putStore(t)
	dir := os.Getenv("JUJU_DATA")
	putFile(t, filepath.Join(dir, "clouds.yaml"), fmt.Sprintf("clouds: {stack: {type: openstack, endpoint: '%s', regions: {RegionOne: {}}}}", os.Getenv("OS_AUTH_URL")))
	putFile(t, filepath.Join(dir, "credentials.yaml"), os.ExpandEnv("credentials: {stack: {me: {auth-type: userpass, username: $OS_USERNAME, "+
		"password: canary, tenant-name: $OS_PROJECT_NAME, user-domain-name: $OS_USER_DOMAIN_NAME, project-domain-name: $OS_PROJECT_DOMAIN_NAME}}}"))
	t.Setenv("OS_PASSWORD", "wrong")
	got := s.run(t, "doctor --no-juju --juju-credential stack/me --debug")
	got.expect(t, 0, s.Account(), "level=DEBUG")
	assertEqual(t, false, strings.Contains(got.stdout+got.stderr, "canary"))
	s.run(t, "plan --juju-credential stack/me --cloud ec2").expect(t, 1, "", "is for openstack")
	putFile(t, filepath.Join(dir, "credentials.yaml"), "credentials: {stack: {half: {auth-type: userpass, username: me}}, aws: {role: {auth-type: instance-role}}}")
	s.run(t, "plan --no-juju --juju-credential stack/half").expect(t, 1, "", "lacks its password")
	s.run(t, "plan --no-juju --juju-credential aws/role").expect(t, 1, "", "access-key on ec2")
}

func TestOneBrokenTargetDoesNotHideTheRest(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putConfig(t, "targets: {good: {no-juju: true}, bad: {controller: nosuch}}")
	s.run(t, "status --target all").expect(t, 1, "blog", "nosuch")
}

func TestPreviewWithoutAControllerWarns(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.run(t, "plan").expect(t, 0, "shop", "warning: there is no Juju controller to ask")
	for _, line := range []string{"plan --no-juju", "plan shop", "status"} {
		assertEqual(t, "", s.run(t, line).stderr)
	}
	s.run(t, "plan shop --check").expect(t, 2, "shop", "")
}

func TestEachCloudHasItsOwnAdapterOrNone(t *testing.T) {
	newTwoModels(t, sim.Options{})
	w := newApp(Host{}).newWiring(&config.Config{}, selection{}, nil)
	flags := config.Flags()
	offered := flags[slices.IndexFunc(flags, func(flag config.Flag) bool { return flag.Name == "cloud" })].Choices
	for _, name := range append(slices.Clone(offered), "gce") {
		_, err := w.usualCloud(config.Target{Cloud: name})
		assertEqual(t, slices.Contains(offered, name), err == nil)
	}
}
