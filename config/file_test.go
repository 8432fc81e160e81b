package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
)

func TestSearchOrder(t *testing.T) {
	cloudtest.Isolate(t, nil)
	t.Chdir(t.TempDir())
	home, xdg := os.Getenv("HOME"), t.TempDir()
	for _, dir := range []string{".", "reaper", "rel/reaper", home + "/.config/reaper", xdg + "/reaper"} {
		write(t, filepath.Join(dir, "config.yaml"), "")
	}
	expect := func(want string, args ...string) {
		t.Helper()
		if c, err := loadArgs(args...); err != nil || c.File != filepath.FromSlash(want) {
			t.Errorf("got %+v, %v; want %s", c, err, want)
		}
	}
	t.Setenv("XDG_CONFIG_HOME", "rel")
	expect(home + "/.config/reaper/config.yaml")
	t.Setenv("XDG_CONFIG_HOME", xdg)
	expect(xdg + "/reaper/config.yaml")
	t.Setenv("REAPER_CONFIG", "reaper/config.yaml")
	expect("reaper/config.yaml")
	expect("config.yaml", "--config", "config.yaml")
}

func TestMisnamedFileIsNotIgnored(t *testing.T) {
	cloudtest.Isolate(t, nil)
	write(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reaper", "config.yml"), "protect: prod")
	_, err := loadArgs()
	wantError(t, err, "rename it")
}

func TestVariantsReadTheSame(t *testing.T) {
	const clean = "protect: [é-*]\ntargets:\n  ci:\n    account: \"012345670123\"\n    keep-storage: true\n    cloud: ec2\n"
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := mustLoad(t, clean, nil, "--target ci").Targets
	for name, text := range map[string]string{
		"BOM":           "\ufeff" + clean,
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":      utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":      utf16(unicode.BigEndian, unicode.UseBOM),
		"case":          strings.NewReplacer("protect", "Protect", "targets", "TARGETS", "keep-storage: true", "Keep_Storage: Yes", "ec2", "EC2").Replace(clean),
		"single value":  strings.NewReplacer("[", "", "]", "").Replace(clean),
		"bare account":  strings.ReplaceAll(clean, `"`, ""),
		"document ends": "---\n" + clean + "---\n",
		"merge":         "protect: é-*\ntargets:\n  a: &a {account: 1, keep-storage: on, cloud: ec2}\n  ci: {<<: *a, account: 012345670123}",
	} {
		t.Run(name, func(t *testing.T) { same(t, want, mustLoad(t, text, nil, "--target ci").Targets) })
	}
	for _, text := range []string{"\ufeff", "# nothing\n", "---\n", "targets:\n"} {
		same(t, mustLoad(t, "", nil, "").Targets, mustLoad(t, text, nil, "").Targets)
	}
}

func TestBadFiles(t *testing.T) {
	bomb := "targets:\n  t0: &t0 {region: a}\n"
	for i := range 30 {
		bomb += fmt.Sprintf("  t%d: &t%[1]d {<<: [*t%d, *t%[2]d, *t%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"clouds: {a: {}}":                     "looks like OpenStack's clouds.yaml",
		"\nprotcet: a":                        `config.yaml:2: unknown key "protcet": did you mean "protect"?`,
		"protect: a\nProtect: b":              "duplicate key",
		"targets: {a: {ttl: 1h}, A: {}}":      "duplicate key",
		"protect: a\n---\nprotect: b":         "second YAML document",
		"protect: “prod-*”":                   "typographic quotes",
		"protect: *-prod":                     "quote a value",
		"protect: [{owner: qa}]":              "plain value",
		"account: [a, b]":                     "not a list",
		"wait:\u00a0true\nformat: json":       "no-break spaces",
		"```yaml\nwait: true\n```":            "Markdown",
		"wait: maybe":                         "neither true nor false",
		"- protect":                           "key: value",
		"protect: caf\xe9":                    "save it as UTF-8",
		"w\x00a\x00i\x00t\x00:\x00":           "save it as UTF-8",
		"config: other.yaml":                  "cannot be set in the file",
		"targets: {all: {region: a}}":         "cannot be named",
		"targets: {a: {timeout: 1m}}":         "top level",
		"targets:\n  a:\n  account: 1":        "has no settings",
		"targets: {a: &a {<<: *a}}":           "aliases expand",
		bomb:                                  "aliases expand",
		strings.Repeat("#", maxFileBytes+1):   "1 MiB",
		"targets: {unused: {older-than: 0s}}": "more than zero",
	} {
		_, err := load(t, text, nil, "")
		wantError(t, err, want)
	}
}

// FuzzFile checks that no file gives consent or an unsafe policy.
func FuzzFile(f *testing.F) {
	fixture, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Add([]byte("targets: {a: &a {ttl: 1w2d, protect: ['k=v,w']}, b: {<<: *a, Unlock: on}}"))
	set := pflag.NewFlagSet("fuzz", pflag.ContinueOnError)
	AddFlags(set, settingNames()...)
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseFile("config.yaml", data)
		if err != nil {
			return
		}
		for _, name := range append(parsed.names, "") {
			m := stack(set, parsed.top, parsed.targets[name])
			target, err := m.target(name)
			p := target.Policy
			if m.on("yes") || p.Unlock || p.BreakOffers || p.KillController || len(p.DeadControllers) > 0 {
				t.Errorf("the file gave consent: %+v", p)
			}
			if err == nil && (p.OlderThan <= 0 || p.MaxInstances <= 0 || p.TTL > 0 && (p.Account == "" || len(p.Match) == 0)) {
				t.Errorf("unsafe policy: %+v", p)
			}
		}
	})
}
