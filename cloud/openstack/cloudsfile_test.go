package openstack_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

const cloudsYAML = `clouds:
  lab:
    auth:
      auth_url: ` + simURL + `/identity/v3
      username: demo
      project_name: demo
      password: 0070
`

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) string {
	text, _ := unicode.UTF16(order, mark).NewEncoder().String(cloudsYAML)
	return text
}

func withPassword(password string) string { return strings.Replace(cloudsYAML, "0070", password, 1) }

func TestCloudsFile(t *testing.T) {
	type env = map[string]string
	for name, test := range map[string]struct {
		clouds, secure string
		env            env
		wantErr        string
	}{
		"the only entry":      {clouds: cloudsYAML},
		"named":               {clouds: cloudsYAML + "  other:\n", env: env{"OS_CLOUD": "lab"}},
		"BOM and CRLF":        {clouds: "\ufeff" + strings.ReplaceAll(cloudsYAML, "\n", "\r\n")},
		"UTF-16":              {clouds: utf16(unicode.LittleEndian, unicode.UseBOM)},
		"UTF-16, no mark":     {clouds: utf16(unicode.BigEndian, unicode.IgnoreBOM), wantErr: "save it as UTF-8"},
		"merge key":           {clouds: strings.Replace(cloudsYAML, "lab:", "base: &base", 1) + "  lab:\n    <<: *base\n", env: env{"OS_CLOUD": "lab"}},
		"regions":             {clouds: cloudsYAML + "    regions: [{name: Mars}]\n", wantErr: `unknown region "Mars"`},
		"region variable":     {clouds: cloudsYAML + "    region_name: Mars\n", env: env{"OS_REGION_NAME": "RegionOne"}},
		"secure.yaml":         {clouds: withPassword("old"), secure: "clouds: {lab: {auth: {password: 0070}}}"},
		"password variable":   {clouds: withPassword(""), env: env{"OS_PASSWORD": "0070"}},
		"entry over variable": {clouds: cloudsYAML, env: env{"OS_PASSWORD": "x", "OS_PROJECT_NAME": "prod"}},
		"another cloud's password": {
			clouds: withPassword(""), env: env{"OS_CLOUD": "lab", "OS_AUTH_URL": "http://127.0.0.1:2", "OS_PASSWORD": "0070"},
			wantErr: "password is missing",
		},
		"unknown cloud":  {clouds: cloudsYAML, env: env{"OS_CLOUD": "lob"}, wantErr: `unknown cloud "lob"`},
		"several":        {clouds: cloudsYAML + "  other:\n", wantErr: `one of ["lab" "other"]`},
		"no auth":        {clouds: "clouds:\n  lab:\n    region_name: x\n", wantErr: "auth_url is missing"},
		"empty":          {wantErr: "defines no cloud"},
		"too large":      {clouds: cloudsYAML + strings.Repeat("#", 1<<20), wantErr: "limit of 1 MiB"},
		"pasted indent":  {clouds: cloudsYAML + "\u00a0\u00a0\u00a0\u00a0region_name: Mars\n", wantErr: "line 8 has a no-break space"},
		"unquoted star":  {clouds: withPassword("*" + canaryToken), wantErr: "quote a value"},
		"unclosed quote": {clouds: withPassword(`"` + canaryToken), wantErr: "near line 7"},
		"secret as auth": {clouds: cloudsYAML, secure: "clouds: {lab: {auth: pass-7f3a}}", wantErr: "secure.yaml: a key is repeated or misplaced"},
	} {
		t.Run(name, func(t *testing.T) {
			c := sim.New(sim.Options{Cloud: "openstack", Password: "0070"})
			cloudtest.Isolate(t, test.env)
			writeConfig(t, "clouds.yaml", test.clouds)
			writeConfig(t, "secure.yaml", test.secure)
			_, err := openstack.Connect(t.Context(), openstack.Options{Transport: c.Transport()})
			if test.wantErr == "" {
				must(t, err)
				return
			}
			wantError(t, err, test.wantErr)
			wantNoCanary(t, fmt.Sprint(err))
		})
	}
}

func TestWorkingFolderGetsNoSecretsFromHome(t *testing.T) {
	c := sim.New(sim.Options{Cloud: "openstack", Password: "0070"})
	cloudtest.Isolate(t, nil)
	writeConfig(t, "secure.yaml", cloudsYAML)
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("clouds.yaml", []byte(withPassword("")), 0o600))
	_, err := openstack.Connect(t.Context(), openstack.Options{Transport: c.Transport()})
	wantError(t, err, "different folders", "OS_CLIENT_SECURE_FILE")
}

func TestConfiguredAndCloudNames(t *testing.T) {
	if _, err := os.Stat("/etc/openstack"); err == nil {
		t.Skip("this machine has a clouds.yaml of its own")
	}
	cloudtest.Isolate(t, nil)
	if openstack.Configured() || len(openstack.CloudNames()) > 0 {
		t.Error("an empty home counts as configured")
	}
	_, err := openstack.Connect(t.Context(), openstack.Options{})
	wantError(t, err, "no OpenStack credentials", "openrc")
	writeConfig(t, "clouds.yml", cloudsYAML+"  ci:\n")
	if names := openstack.CloudNames(); !openstack.Configured() || !slices.Equal(names, []string{"ci", "lab"}) {
		t.Errorf("names are %q", names)
	}
	cloudtest.Isolate(t, nil)
	writeConfig(t, "secure.yaml", cloudsYAML)
	if names := openstack.CloudNames(); !openstack.Configured() || !slices.Equal(names, []string{"lab"}) {
		t.Errorf("with only secure.yaml, names are %q", names)
	}
}
