package ec2_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// Only KEYS sign in, and only the right section has the region eu-west-1.
func TestSharedFilesAreReadAsByTheAWSCommand(t *testing.T) {
	const (
		right = "\nregion = eu-west-1\nKEYS\n"
		wrong = "\nregion = us-west-2\naws_access_key_id = A\naws_secret_access_key = " + canary + "\n"
		sso   = "\nregion = eu-west-1\nsso_account_id = 111111111111\nsso_role_name = r\n"
		start = "\nsso_start_url = " + closedPort + "\nsso_region = us-east-1\n"
	)
	type env = map[string]string
	for name, c := range map[string]struct {
		config, credentials, profile string
		env                          env
		utf16                        bool
		wantErr                      string
	}{
		"single quotes":          {config: "[default]" + wrong + "[profile 'night shift']" + right, profile: "night shift"},
		"double quotes":          {config: `[profile "qa"]` + right, env: env{"AWS_PROFILE": "qa"}},
		"a backslash":            {config: `[profile night\ shift]` + right, profile: "night shift"},
		"no quotes":              {config: "[profile night shift]" + right, profile: "night shift"},
		"a quoted default":       {config: `[profile "default"]` + right},
		"keys in the other file": {config: "[profile 'night shift']\nregion = eu-west-1", credentials: "[night shift]\nKEYS", profile: "night shift"},
		"the later spelling":     {config: "[profile qa]" + wrong + "role_arn = x\n[profile 'qa']" + right, profile: "qa"},
		"the later default":      {config: "[profile default]" + wrong + "[default]" + right},
		"words after a header":   {config: "[default]" + right + "[profile old] do not use" + wrong},
		"a # in another name":    {config: "[default]" + right + "[profile 'team #1']" + wrong},
		"a # in its name":        {config: "[profile 'team #1']" + right, profile: "team #1", wantErr: "rename it"},
		"[DEFAULT]":              {config: "[profile qa]\nKEYS\n[DEFAULT]\nregion = eu-west-1", profile: "qa", wantErr: "move its settings"},
		"CRLF":                   {config: "\ufeff[profile \"my name\"]\r\nregion = eu-west-1\r\n", credentials: "[my name]\r\nKEYS\r\n", profile: "my name"},
		"more than a pipe holds": {config: strings.Repeat("# padding\n", 20000) + "[profile 'qa']" + right, profile: "qa"},
		"a byte order mark":      {credentials: "\ufeff[default]" + right},
		"UTF-16":                 {config: "[default]" + right, utf16: true},
		"UTF-16 with no mark":    {config: "[\x00d\x00", wantErr: "save it as UTF-8"},
		"carriage returns":       {config: "[profile old]\rregion = us-west-2\r[default]\rregion = eu-west-1\r", credentials: "[default]\nKEYS"},
		"a path with ~":          {config: "[default]" + right, env: env{"AWS_CONFIG_FILE": "~/.aws/config"}},
		"a path with $HOME":      {credentials: "[default]" + right, env: env{"AWS_SHARED_CREDENTIALS_FILE": "$HOME/.aws/credentials"}},
		"AWS_DEFAULT_PROFILE":    {config: "[default]" + right, env: env{"AWS_DEFAULT_PROFILE": "qa"}, wantErr: `profile "qa" is in neither`},
		"an SSO session":         {config: "[default]" + sso + "sso_session = Acme Labs\n[sso-session 'Acme Labs']" + start, wantErr: "aws sso login"},
		"SSO and other keys":     {config: "[default]" + sso + start, credentials: "[default]\nKEYS", wantErr: "its sso_account_id is 111111111111"},
		"keys beside a process":  {config: "[default]" + right + "credential_process = false", wantErr: "both keys and a credential_process"},
		"keys over a process":    {config: "[default]\nregion = eu-west-1\ncredential_process = false", credentials: "[default]\nKEYS"},
		"a source profile": {
			config:  "[default]\nregion = eu-west-1\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = night shift\n[profile 'night shift']" + wrong,
			wantErr: "trust policy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{Regions: []string{"eu-west-1", "us-west-2"}}, func(w *world) {
				id, secret := takeKeys(w.t)
				w.t.Setenv("TMPDIR", filepath.Join(w.t.TempDir(), "absent")) // so that no copy can be written
				w.t.Setenv("AWS_REGION", "")
				for name, value := range c.env {
					w.t.Setenv(name, value)
				}
				for file, content := range map[string]string{"config": c.config, "credentials": c.credentials} {
					content = strings.ReplaceAll(content, "KEYS", "aws_access_key_id = "+id+"\naws_secret_access_key = "+secret)
					if c.utf16 {
						content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
					}
					writeShared(w.t, file, content)
				}
				w.answer("AssumeRole", 403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")

				providers, err := ec2.Connect(w.t.Context(), ec2.Options{Profile: c.profile, Transport: w})
				if err != nil || c.wantErr != "" {
					if err == nil || c.wantErr == "" || !strings.Contains(err.Error(), c.wantErr) {
						w.t.Errorf("got %v, want an error with %q", err, c.wantErr)
					}
					return
				}
				region, source := providers[0].Scope().Region, providers[0].Diagnose(w.t.Context()).Source
				if region != "eu-west-1" || !strings.HasPrefix(source, filepath.Join(os.Getenv("HOME"), ".aws")) {
					w.t.Errorf("signed in to %s with %s", region, source)
				}
			})
		})
	}
}
