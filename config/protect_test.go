package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

func TestWhatMayHideTheFileIsAnError(t *testing.T) {
	for _, link := range []string{".config", ".config/reaper", ".config/reaper/config.yaml"} {
		cloudtest.Isolate(t, nil)
		path := filepath.Join(os.Getenv("HOME"), link)
		write(t, path+".other", "")
		if err := os.Symlink("unmounted", path); err != nil {
			t.Fatal(err)
		}
		_, err := loadArgs()
		wantError(t, err, path+" is a link to unmounted")
	}
	for file, want := range map[string]string{"reaper": "make it a folder", "reaper/config.yaml/x": "cannot read the config file"} {
		cloudtest.Isolate(t, nil)
		write(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), file), "protect: prod")
		_, err := loadArgs()
		wantError(t, err, want)
	}
}

func TestOddPatternsReachThePlanner(t *testing.T) {
	for written, want := range map[string]string{
		"\n  -prod-*": "-prod-*", "prod-* stage-*": "prod-* stage-*", "|\n  prod-*\n  stage-*\n": "prod-*\nstage-*",
		"owner = qa": "owner = qa", "PROD-*": "PROD-*", `'"prod-*"'`: `"prod-*"`, "007": "007", `"true"`: "true",
	} {
		same(t, []string{want}, mustLoad(t, "protect: "+written, nil, "").Targets[0].Policy.Protect)
	}
}

func TestShapesThatAreNoPatternsAreRefused(t *testing.T) {
	for _, written := range []string{"", "~", "true", "[False]", "{}", "{owner: qa}", "\n  - owner: qa", "[[a]]", "[a, ~]", "!prod", "!prod stage", "&prod", "!!binary YQ=="} {
		_, err := load(t, "protect: "+written, nil, "")
		wantError(t, err, "config.yaml:1: protect: ")
	}
}

func TestAMatchMustBeAbleToMatch(t *testing.T) {
	for _, match := range []string{"zaza-*", "alice/*", "*/ci-?", "bob@external/[a-c]*"} {
		same(t, []string{match}, mustLoad(t, "", nil, "--ttl 1h --account a --match "+match).Targets[0].Policy.Match)
	}
	for _, match := range []string{"alice/", "/x", "a/b/c", "lab:alice/*", "lab:x", "Zaza-*", "a b", "k=v", "[!a]*", "0a4b2d6c-0000-4000-8000-000000000000"} {
		_, err := load(t, "match: '"+match+"'", nil, "")
		wantError(t, err, "could match no model")
	}
}

func TestAnotherFilesSecretsAreNotQuoted(t *testing.T) {
	for _, text := range []string{"password: *CANARY", "password: CANARY", "export OS_PASSWORD=CANARY: x", "CANARY", "{pw:CANARY}", "a=CANARY: 1\nA=CANARY: 2"} {
		if _, err := load(t, text, nil, ""); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
