package openstack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// The simulator has one project, demo, and refuses a sign-in to any other.
func TestNoSettingThatPicksTheProjectIsDropped(t *testing.T) {
	type env = map[string]string
	inOther := strings.Replace(cloudsYAML, "project_name: demo", "project_name: other", 1)
	noURL := strings.Replace(cloudsYAML, "auth_url", "comment", 1)
	const toDemo = "    regions: [{name: RegionOne, values: {auth: {project_name: demo}}}]\n"
	for name, test := range map[string]struct {
		clouds, secure, public string
		env                    env
		regions                []string
		wantErr, wantWarning   string
	}{
		"a region's project":         {clouds: inOther + toDemo},
		"by --region":                {clouds: inOther + toDemo, regions: []string{"RegionOne"}},
		"by --region all":            {clouds: inOther + toDemo, regions: []string{"all"}},
		"by the variable":            {clouds: inOther + toDemo, env: env{"OS_REGION_NAME": "RegionOne"}},
		"in another case":            {clouds: inOther + strings.Replace(toDemo, "RegionOne", "regionone", 1), regions: []string{"RegionOne"}},
		"as a tenant":                {clouds: inOther + strings.Replace(toDemo, "project_name", "tenant-name", 1), wantErr: "by an old name"},
		"in secure.yaml":             {clouds: inOther, secure: "clouds:\n  lab:\n" + toDemo},
		"not another region's":       {clouds: cloudsYAML + "    regions: [{name: Mars, values: {project_name: other}}, RegionOne]\n", regions: []string{"RegionOne"}},
		"a region's Keystone":        {clouds: noURL + "    regions: [{name: RegionOne, values: {auth: {auth_url: '" + simURL + "/identity'}}}]\n"},
		"without values":             {clouds: cloudsYAML + "    regions: [{name: RegionOne, auth: {project_name: other}}]\n", wantErr: "go under values"},
		"regions as a mapping":       {clouds: cloudsYAML + "    regions: {RegionOne: {project_name: other}}\n", wantErr: "not nested keys"},
		"a region twice":             {clouds: cloudsYAML + "    regions: [RegionOne, {name: RegionOne}]\n", wantErr: "names a region again"},
		"region_name as a list":      {clouds: cloudsYAML + "    region_name: [Mars]\n", wantErr: `unknown region "Mars"`},
		"outside auth as well":       {clouds: cloudsYAML + "    project_name: other\n", wantErr: "another value elsewhere"},
		"a name under an id":         {clouds: inOther + "      project_id: ACCOUNT\n", wantErr: `not the configured "other"`},
		"a trust":                    {clouds: cloudsYAML + "      trust_id: abc\n", wantErr: "trust_id"},
		"a profile":                  {clouds: noURL + "    profile: acme\n", public: "public-clouds: {acme: {auth: {auth_url: '" + simURL + "/identity', project_name: other}}}"},
		"a profile's regions":        {clouds: inOther + "    profile: acme\n", public: "public-clouds:\n  acme:\n" + toDemo},
		"a missing profile":          {clouds: noURL + "    profile: acme\n", wantErr: `the profile "acme"`},
		"one that it can do without": {clouds: cloudsYAML + "    cloud: acme\n", wantWarning: `the profile "acme"`},
		"only in secure.yaml":        {clouds: "clouds: {ci: {}}", secure: cloudsYAML, env: env{"OS_CLOUD": "lab"}},
		"only in a variable":         {clouds: strings.Replace(cloudsYAML, "project_name", "comment", 1), env: env{"OS_PROJECT_NAME": "demo"}},
		"a variable that loses":      {clouds: cloudsYAML, env: env{"OS_PROJECT_NAME": "other"}, wantWarning: "passed over"},
		"a user that loses":          {clouds: cloudsYAML, env: env{"OS_USERNAME": "other"}, wantWarning: "passed over"},
		"an openrc that loses":       {clouds: cloudsYAML, env: env{"OS_CLOUD": "lab", "OS_AUTH_URL": "http://127.0.0.1:2"}, wantWarning: "passed over"},
	} {
		t.Run(name, func(t *testing.T) {
			c := sim.New(sim.Options{Cloud: "openstack", Password: "0070"})
			cloudtest.Isolate(t, test.env)
			writeConfig(t, "clouds.yaml", strings.Replace(test.clouds, "ACCOUNT", c.Account(), 1))
			writeConfig(t, "secure.yaml", test.secure)
			writeConfig(t, "clouds-public.yaml", test.public)
			var warned string
			_, err := openstack.Connect(t.Context(), openstack.Options{Transport: c.Transport(), Regions: test.regions, Warn: func(w string) { warned += w }})
			if test.wantErr != "" {
				wantError(t, err, test.wantErr)
				return
			}
			if must(t, err); (warned == "") != (test.wantWarning == "") || !strings.Contains(warned, test.wantWarning) {
				t.Errorf("the warning is %q, want %q", warned, test.wantWarning)
			}
		})
	}
}

func TestABrokenLinkIsNotPassedOver(t *testing.T) {
	cloudtest.Isolate(t, nil)
	path := writeConfig(t, "clouds.yml", cloudsYAML)
	must(t, os.Symlink("unmounted", filepath.Join(filepath.Dir(path), "clouds.yaml")))
	_, err := openstack.Connect(t.Context(), openstack.Options{Transport: sim.New(sim.Options{Password: "0070"}).Transport()})
	wantError(t, err, "is a link to unmounted")
}

func TestHugeMappingsAreRefused(t *testing.T) {
	var many strings.Builder
	for i := range 90_000 {
		fmt.Fprintf(&many, " %x:\n", i)
	}
	for keys, want := range map[string]string{many.String(): "limit of 5000 keys", strings.Repeat(" a:\n", 8000): "line 3 repeats the key of line 2"} {
		cloudtest.Isolate(t, nil)
		writeConfig(t, "clouds.yaml", "clouds:\n"+keys)
		_, err := openstack.Connect(t.Context(), openstack.Options{})
		wantError(t, err, want)
	}
}
