package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/plan"
)

type env = map[string]string

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// loadArgs loads for a command that has every flag.
func loadArgs(args ...string) (*Config, error) {
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(set, settingNames()...)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	return Load(set)
}

func load(t *testing.T, text string, variables env, args string) (*Config, error) {
	t.Helper()
	cloudtest.Isolate(t, variables)
	write(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reaper", "config.yaml"), text)
	return loadArgs(strings.Fields(args)...)
}

func mustLoad(t *testing.T, text string, variables env, args string) *Config {
	t.Helper()
	c, err := load(t, text, variables, args)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Target{}, "Sources")); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestFormatFixture(t *testing.T) {
	cloudtest.Isolate(t, nil)
	got, err := loadArgs("--config", "testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	protect := []string{"prod-*", "owner=qa"}
	same(t, &Config{
		File: "testdata/v1.yaml", Defined: []string{"shared", "ci", "borrowed"},
		Wait: true, Timeout: 20 * time.Minute, Settle: 5 * time.Second, Concurrency: 4, Format: "json",
		Save: "testdata/plans/last.json", MetricsFile: "/var/lib/reaper/reaper.prom", Check: true, Quiet: true, Verbose: true, Debug: true,
		Targets: []Target{
			{Name: "shared", Cloud: OpenStack, OSCloud: "shared", Controllers: []string{"lab"}, Policy: plan.Policy{
				Account: "5e52c4bb25954dbe8ce78e65a10e0b8d", Protect: append(protect, "keep-me"),
				Include: plan.Include{Ghosts: true, Stuck: true}, OlderThan: 2 * time.Hour, MaxInstances: 50,
			}},
			{Name: "ci", Cloud: EC2, Profile: "qa", Regions: []string{"all"}, NoJuju: true, Policy: plan.Policy{
				Account: "012345678901", Protect: protect, OlderThan: 2 * time.Hour, MaxInstances: 50, TTL: 168 * time.Hour, Match: []string{"zaza-*"},
			}},
			{
				Name: "borrowed", Cloud: OpenStack, JujuCredential: "shared/alice", Regions: []string{"one", "two"}, Records: []string{"testdata/status.json"},
				Policy: plan.Policy{Protect: protect, KeepStorage: true, MissingOK: true, OlderThan: 2 * time.Hour, MaxInstances: 7},
			},
		},
	}, got)
}

func TestPrecedence(t *testing.T) {
	const text = "older-than: 2h\ntargets: {a: {older-than: 3h}}"
	variable := env{"REAPER_OLDER_THAN": "4h"}
	for hours, c := range map[time.Duration]*Config{
		1:  mustLoad(t, "", nil, ""),
		2:  mustLoad(t, text, nil, ""),
		3:  mustLoad(t, text, nil, "--target a"),
		4:  mustLoad(t, text, variable, "--target A"),
		5:  mustLoad(t, text, variable, "--target a --older-than 5h"),
		36: mustLoad(t, "", nil, "--older-than 1.5d"),
		30: mustLoad(t, "", nil, "--older-than 1d6h"),
	} {
		same(t, hours*time.Hour, c.Targets[0].Policy.OlderThan)
	}
	same(t, false, mustLoad(t, "wait: yes", nil, "--wait=false").Wait)
}

func TestProtectIsTheUnion(t *testing.T) {
	c := mustLoad(t, "protect: a\ntargets: {x: {protect: [b]}}", env{"REAPER_PROTECT": "c, d"}, "--target x --protect a --protect k=v,w")
	same(t, []string{"a", "b", "c", "d", "k=v", "w", "k=v,w"}, c.Targets[0].Policy.Protect)
}

func TestAccounts(t *testing.T) {
	for _, c := range []struct {
		text      string
		variables env
		args      string
	}{
		{"account: a", nil, "--account b"},
		{"account: a", env{"REAPER_ACCOUNT": "b"}, ""},
		{"", env{"REAPER_ACCOUNT": "b"}, "--account a"},
		{"", nil, "--account a --account b"},
		{"targets: {x: {account: a}}", nil, "--target x --account b"},
	} {
		if _, err := load(t, c.text, c.variables, c.args); !errors.Is(err, ErrAccountConflict) {
			t.Errorf("%+v: got %v, want a conflict", c, err)
		}
	}
	same(t, "b", mustLoad(t, "account: a\ntargets: {x: {account: b}}", nil, "--target x --account b").Targets[0].Policy.Account)
}

func TestTheStrongestSourceChoosesCloudAndJuju(t *testing.T) {
	for _, c := range []struct {
		text, args string
		want       Target
	}{
		{"os-cloud: a", "--profile p", Target{Cloud: EC2, Profile: "p"}},
		{"cloud: openstack", "--profile p", Target{Cloud: EC2, Profile: "p"}},
		{"os-cloud: a\nprofile: p", "--cloud EC2", Target{Cloud: EC2, Profile: "p"}},
		{"os-cloud: a", "--juju-credential c/n", Target{JujuCredential: "c/n"}},
		{"controller: lab", "--no-juju", Target{NoJuju: true}},
		{"no-juju: true", "-c lab", Target{Controllers: []string{"lab"}}},
	} {
		got := mustLoad(t, c.text, nil, c.args).Targets[0]
		got.Policy = plan.Policy{}
		same(t, c.want, got)
	}
}

func TestCommandLineOnly(t *testing.T) {
	for name, text := range map[string]string{
		"yes": "true", "unlock": "true", "break-offers": "true", "kill-controller": "true", "plan": "p.json",
		"dead-controller": "0a4b2d6c-0000-4000-8000-000000000000", "tag": "a=b", "all-models": "true",
	} {
		_, err := load(t, name+": "+text, nil, "")
		wantError(t, err, "command line only")
		_, err = load(t, "targets: {unused: {"+name+": "+text+"}}", nil, "")
		wantError(t, err, "command line only")
		_, err = load(t, "", env{variableFor(name): text}, "")
		wantError(t, err, "command line only")
	}
}

func TestNoSettingMayBeEmpty(t *testing.T) {
	for _, s := range settings {
		_, err := load(t, "", nil, "--"+s.name+"=")
		wantError(t, err, "empty")
		if s.reach <= inFile {
			_, err = load(t, "", env{variableFor(s.name): " "}, "")
			wantError(t, err, "empty")
			_, err = load(t, s.name+":", nil, "")
			wantError(t, err, "empty")
		}
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--timeout 0s":                  "more than zero",
		"--ttl -1d":                     "more than zero",
		"--settle 5":                    "not a duration",
		"--older-than 99999999w":        "not a duration",
		"--max-instances 0":             "1 or more",
		"--cloud gce":                   "not one of openstack, ec2",
		"--format jsno":                 `did you mean "json"?`,
		"--include ghost":               `did you mean "ghosts"?`,
		"--protect a[":                  "not a glob",
		"--protect a,":                  "empty",
		"--protect owner=":              "both parts",
		"--protect --wait":              "is a flag",
		"--match a*[":                   "not a glob",
		"--tag run=":                    "both parts",
		"--dead-controller lab":         "not a UUID",
		"--juju-credential alice":       "not CLOUD/NAME",
		"--ttl 8h --match a":            "needs both",
		"--ttl 8h --account a":          "needs both",
		"--match a":                     "add --ttl",
		"--target shard":                `did you mean "shared"?`,
		"--os-cloud a --profile b":      "each name credentials",
		"--os-cloud a --cloud ec2":      "does not go with",
		"--config /nonexistent/no.yaml": "cannot read the config file",
	} {
		_, err := load(t, "targets: {shared: {region: a}}", nil, args)
		wantError(t, err, want)
	}
}

func TestOtherVariables(t *testing.T) {
	_, err := load(t, "", env{"REAPER_PROTCT": "a"}, "")
	wantError(t, err, "did you mean REAPER_PROTECT?")
	mustLoad(t, "", env{"REAPER_PORT": "tcp://127.0.0.1:1", "REAPER_SERVICE_HOST": "127.0.0.1"}, "")
}

func TestOnlyTheCommandsOwnSettingsCount(t *testing.T) {
	cloudtest.Isolate(t, env{"REAPER_TTL": "1h", "REAPER_WAIT": "1"})
	set := pflag.NewFlagSet("kill", pflag.ContinueOnError)
	AddFlags(set, "wait")
	c, err := Load(set)
	if err != nil || !c.Wait || c.Targets[0].Policy.TTL != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
}
