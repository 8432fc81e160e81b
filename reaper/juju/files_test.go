package juju

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/juju-reaper/reaper/plan"
)

var samples = []string{
	"status-1.x.yaml", "status-2.9.json", "status-3.6.json", "status-3.6.yaml", "status-4.0.json",
	"show-model-3.6.yaml", "models-3.6.json", "storage-3.6.json",
}

// readTexts saves each text as a file named a, b, c..., and reads them together.
func readTexts(t *testing.T, texts ...string) []plan.RecordedModel {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, text := range texts {
		paths = append(paths, write(t, dir, string(rune('a'+i)), text))
	}
	models, err := ReadFiles(paths, nil)
	must(t, err)
	for i := range models {
		models[i].Source = filepath.Base(models[i].Source)
	}
	return models
}

func fromStdin(text string) ([]plan.RecordedModel, error) {
	return ReadFiles([]string{"-"}, strings.NewReader(text))
}

// savedShop has no UUID and no owner: trap 1.
func savedShop() plan.RecordedModel {
	want := shop()
	want.UUID, want.Owner, want.Source = "", "", "a"
	want.ControllerName, want.Cloud, want.Region, want.Life = "lab", "stratus", "RegionOne", "alive"
	want.Since = time.Date(2026, 3, 3, 9, 14, 2, 0, time.UTC)
	for i := range want.Machines {
		want.Machines[i].Since = want.Since
	}
	want.HasMachines, want.HasStorage, want.Offers = true, true, []plan.Offer{{Name: "shop-db", Connected: 1}}
	return want
}

func TestStatusSamples(t *testing.T) {
	for _, name := range samples[1:5] {
		want := savedShop()
		if name == "status-4.0.json" {
			want.IgnoresRelease, want.AttachedStorage, want.Since = true, []string{"pgdata/0", "pgdata/2"}, time.Time{}
		}
		same(t, readTexts(t, sample(t, name)), []plan.RecordedModel{want})
	}
	old := plan.RecordedModel{Name: "shop", Source: "a", HasMachines: true, Machines: shop().Machines}
	old.Machines[2].ID, old.Machines[3].Addresses = "1/lxc/0", nil
	same(t, readTexts(t, sample(t, "status-1.x.yaml")), []plan.RecordedModel{old})
}

func TestModelsSample(t *testing.T) {
	models := readTexts(t, sample(t, "models-3.6.json"))
	same(t, names(models), []string{"admin/controller", "admin/metrics", "admin/old-ci", "admin/shop", "alice/shop"})
	same(t, models[0].IsController, true)
	same(t, models[2].Life, "dying")
	same(t, models[4], plan.RecordedModel{
		UUID: namesakeUUID, Name: "shop", Owner: "alice", ControllerName: "lab", ControllerUUID: labUUID,
		Provider: "ec2", Cloud: "aws", Region: "eu-west-1", Credential: "aws_alice_alice-aws", Life: "alive", Source: "a",
	})
}

func TestFilesAreMerged(t *testing.T) {
	status, shown, volumes := sample(t, "status-3.6.yaml"), sample(t, "show-model-3.6.yaml"), sample(t, "storage-3.6.json")
	machines := "model: shop\n" + status[strings.Index(status, "machines:"):strings.Index(status, "applications:")]
	want := savedShop()
	want.UUID, want.Owner, want.ControllerUUID, want.Provider = shopUUID, "admin", labUUID, "openstack"
	same(t, readTexts(t, status, shown, volumes, machines), []plan.RecordedModel{want})
	same(t, readTexts(t, status+"---\n"+shown), []plan.RecordedModel{want})
	same(t, readTexts(t, sample(t, "status-3.6.json")+sample(t, "models-3.6.json"))[3], want)

	got := readTexts(t, volumes, machines, shown)
	same(t, len(got), 1)
	same(t, got[0].UUID, shopUUID)
	same(t, got[0].Volumes, want.Volumes)
	same(t, got[0].HasStorage, true)
	// Trap 13.
	same(t, readTexts(t, machines, `{"storage":{"pgdata/0":{}}}`)[0].HasStorage, false)
}

func TestNamesakesAreNotBound(t *testing.T) {
	status, shown := sample(t, "status-3.6.json"), sample(t, "show-model-3.6.yaml")
	noHints := strings.ReplaceAll(status, "juju-a4b2d6-", "host-")
	alices := strings.NewReplacer(shopUUID, namesakeUUID, "admin", "alice").Replace(shown)
	for name, files := range map[string][]string{
		"two candidates":   {noHints, shown, alices},
		"two statuses":     {noHints, strings.ReplaceAll(noHints, "d2b7f6a0", "ffffffff"), shown},
		"1.x in a list":    {sample(t, "status-1.x.yaml"), sample(t, "models-3.6.json")},
		"other host names": {status, alices},
		"other controller": {status, strings.ReplaceAll(shown, "controller-name: lab", "controller-name: prod")},
		"other name":       {status, strings.ReplaceAll(shown, "shop", "blog")},
	} {
		t.Run(name, func(t *testing.T) {
			models := readTexts(t, files...)
			for _, m := range models {
				same(t, m.UUID == "", m.HasMachines)
			}
			same(t, strings.Contains(strings.Join(models[0].Problems, ""), "another model's file"), strings.HasPrefix(name, "other"))
		})
	}
	for _, foreign := range [][2]string{{"postgresql/0", "mysql/0"}, {"1c58a7e3", "ffffffff"}} {
		got := readTexts(t, status, strings.ReplaceAll(sample(t, "storage-3.6.json"), foreign[0], foreign[1]))[0]
		mentions(t, strings.Join(got.Problems, ""), "another model's file")
		same(t, got.Volumes, shop().Volumes)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, bom).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			must(t, err)
			return encoded
		}
	}
	for _, name := range samples[:7] {
		want, err := fromStdin(sample(t, name))
		must(t, err)
		same(t, want[0].Source, "stdin")
		for _, save := range []func(string) string{
			func(s string) string { return "\ufeff" + s },
			func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			func(s string) string {
				return "$ juju status\nWARNING old client: upgrade\nwarning: slow\n09:14:02 INFO juju.cmd running\n\n" + s
			},
			strings.TrimSpace,
			func(s string) string {
				return "```\n" + strings.ReplaceAll(s, "is-controller: false", "is-controller: False") + "\n```\n"
			},
			utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.UseBOM),
		} {
			got, err := fromStdin(save(sample(t, name)))
			must(t, err)
			same(t, got, want)
		}
	}
}

func TestErrorsInAStatusAreProblems(t *testing.T) {
	for text, whole := range map[string]bool{
		`{"model":{"name":"m"},"machines":{"0":{"status-error":"boom"}}}`:                                     false,
		`{"model":{"name":"m"},"machines":{"0":{"instance-id":"i","juju-status":{"status-error":"boom"}}}}`:   false,
		`{"model":{"name":"m"},"machines":{},"applications":{"a":{"units":{"a/0":{"status-error":"boom"}}}}}`: true,
		`{"model":{"name":"m"},"machines":{},"offers":{"o":{"status-error":"boom"}}}`:                         true,
		"ERROR boom\n" + sample(t, "status-3.6.json"):                                                         true,
		sample(t, "status-3.6.yaml") + "ERROR boom\n":                                                         true,
	} {
		got := readTexts(t, text)[0]
		mentions(t, strings.Join(got.Problems, ""), "boom")
		same(t, got.HasMachines, whole)
	}
}

func TestSubordinatesAndLoopDevices(t *testing.T) {
	got := readTexts(t, `{"model":{"name":"m"},"machines":{"10":{"instance-id":"error"},"2":{"instance-id":"i-2"}},
		"applications":{"web":{"units":{"web/0":{"machine":"2","subordinates":{"ntp/3":{}}}}}},
		"storage":{"volumes":{"2/0":{"provider-id":"volume-2-0"},"2/1":{"provider-id":"vol-1"}}}}`)[0]
	same(t, got.Machines, []plan.Machine{
		{ID: "2", Type: plan.CloudMachine, InstanceID: "i-2", Units: []string{"ntp/3", "web/0"}},
		{ID: "10", Type: plan.PendingMachine, Agent: "error"},
	})
	same(t, got.Volumes, []plan.RecordedVolume{{ID: "2/1", ProviderID: "vol-1"}})
}

func TestBadFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for text, want := range map[string]string{
		"Model  Controller  Cloud/Region       Version\nshop   lab         stratus/RegionOne  3.6.14\n": "juju status --format=json",
		"Controller: lab\n\nModel  Cloud/Region  Type\n":                                                "it is a table",
		" \n":                                "it is empty",
		"ERROR model lab:x not found":        "model lab:x not found",
		"{}\nERROR no storage":               "no storage",
		"ERROR denied\n{}\n":                 "denied",
		"{}ERROR denied\n":                   "denied",
		"\x00{\x00}":                         "saved as UTF-8",
		"model:\n  name: caf\xe9":            "save it as UTF-8",
		strings.Repeat("{}", maxDocuments+1): "limit of 2000 outputs",
		`{"models":[` + strings.Repeat("{},", 600_000): "limit of 500000 objects",
		"\x89PNG\x00\x01":              "not the JSON or YAML",
		`{"controllers":{}}`:           "not the JSON or YAML",
		`{"model":"gpt"}`:              "not the JSON or YAML",
		`{"model":"m","machines":[1]}`: "damaged",
		bomb:                           "aliases",
		"a: &a [*a]\n":                 "aliases",
		sample(t, "storage-3.6.json"):  "does not name its model",
		sample(t, "status-3.6.yaml") + sample(t, "status-3.6.yaml"): "repeats the key",
		sample(t, "show-model-3.6.yaml")[:70]:                       "cut short",
	} {
		_, err := fromStdin(text)
		fails(t, err, want)
		fails(t, err, "stdin")
	}
	huge := write(t, t.TempDir(), "huge", "")
	must(t, os.Truncate(huge, maxFileBytes+1))
	_, err := ReadFiles([]string{huge}, nil)
	fails(t, err, "larger than the limit of 64 MiB")
	_, err = ReadFiles([]string{huge + "-absent"}, nil)
	fails(t, err, "huge-absent")
}

func TestAnotherFilesSecretsAreNotQuoted(t *testing.T) {
	for _, text := range []string{"password: *CANARY", "password: !!bool CANARY", "a:\n CANARY: 1\n CANARY: 2", "a:\n [CANARY]: 1", `{"a": CANARY}`} {
		if _, err := fromStdin(text); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTruncatedStatusIsAnError(t *testing.T) {
	for _, name := range []string{"status-3.6.json", "status-3.6.yaml"} {
		text := sample(t, name)
		for cut := 10; cut < len(text)-25; cut += 97 {
			if _, err := fromStdin(text[:cut]); err == nil {
				t.Errorf("%s cut at byte %d was read", name, cut)
			}
		}
	}
}

func TestOnlyAStatusFromBefore24MayEndWithItsApplications(t *testing.T) {
	const status = `model:
  name: shop
  controller: lab
  cloud: stratus
  region: RegionOne
  version: %s
machines:
  "0":
    juju-status: {current: started, since: "03 Mar 2017 09:14:02Z"}
    instance-id: i-0
    series: xenial
`
	const applications = "applications:\n  web:\n    relations: {db: [mysql]}\n    units:\n      web/0: {machine: \"0\"}\n"
	for _, version := range []string{"2.0.4", "2.1-rc1", "2.1.3", "2.2.9.1", "2.3.9"} {
		head := fmt.Sprintf(status, version)
		same(t, readTexts(t, head+applications)[0].Machines[0].Units, []string{"web/0"})
		same(t, readTexts(t, head+"applications: {}\n")[0].Machines[0].InstanceID, "i-0")
		for _, cut := range []string{head, head + "applications:\n"} {
			_, err := fromStdin(cut)
			fails(t, err, "cut short")
		}
	}
	for _, version := range []string{"2.4.0", "2.9.52", "2.10.0", "3.2.1", "4.0.1", ""} {
		_, err := fromStdin(fmt.Sprintf(status, version) + applications)
		fails(t, err, "cut short")
	}
}

func FuzzReadFiles(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Add("a: &a [*a]\n")
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, text string) {
		models, err := fromStdin(text)
		if err != nil {
			same(t, models, nil)
		}
		for _, m := range models {
			same(t, m.Source, "stdin")
			same(t, m.HasGuards, false)
			same(t, m.UUID == "" || plan.IsUUID(m.UUID), true)
			for _, machine := range m.Machines {
				same(t, machine.InstanceID != "", machine.Type == plan.CloudMachine)
			}
		}
	})
}
