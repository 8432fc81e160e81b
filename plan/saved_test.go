package plan

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func readFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The fixtures are released formats: they are never edited, and must open whole.
func TestFormat1OpensWhole(t *testing.T) {
	for _, name := range []string{"kill-v1.json", "sweep-v1.json"} {
		text := readFixture(t, name)
		doc, err := Decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for i := range doc.Models {
			doc.Models[i].Consumers = nil // read from its sentences
		}
		again, err := json.Marshal(doc)
		if err != nil {
			t.Fatal(err)
		}
		var want, got any
		if json.Unmarshal([]byte(text), &want) != nil || json.Unmarshal(again, &got) != nil || !doc.HasWork() {
			t.Fatalf("%s is no plan", name)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAPlanThatToldOfConsumersOnlyInWordsStillShowsThem(t *testing.T) {
	for _, name := range []string{"kill-v1.json", "sweep-v1.json"} {
		text := readFixture(t, name)
		doc, err := Decode([]byte(text))
		if err != nil || strings.Contains(text, `"consumers"`) {
			t.Fatalf("%s is no such plan: %v", name, err)
		}
		for _, m := range doc.Models {
			if got := slices.Compact(m.Consumers); !slices.Equal(got, []string{"84c0f6d3-5e19-4b72-a3d8-09e7f1c25b64"}) {
				t.Errorf("%s: %s has the consumers %q", name, m.Name, got)
			}
		}
	}
}

func TestAPlanReadsTheSameHoweverItWasSaved(t *testing.T) {
	text := readFixture(t, "kill-v1.json")
	want, _ := Decode([]byte(text))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	spaced := regexp.MustCompile(`(-\d\d)T`).ReplaceAllString(text, "$1 ")
	for name, variant := range map[string]string{"times with a space": spaced, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16} {
		got, err := Decode([]byte(variant))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestABadPlanNamesTheCause(t *testing.T) {
	text := readFixture(t, "kill-v1.json")
	edit := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for bad, cause := range map[string]string{
		"":                                  "empty",
		text[:len(text)/2]:                  "damaged",
		"format: 1\n":                       "not JSON",
		"{}":                                "no format",
		edit(`"format": 1`, `"format": 2`):  "upgrade reaper",
		edit(`"kill"`, `"status"`):          "purpose",
		edit(`"instance",`, `"database",`):  "not a resource",
		edit(`"uuid": "c93b`, `"uuid": "x`): "not a model's UUID",
		edit(`"RegionOne"`, `"RegionTwo"`):  "none of its scopes",
		edit(`"kill"`, `"sweep"`):           "minimum age",
		edit(`"scopes"`, `"places"`):        "no project",
		edit(`"model_uuid": "c93b`, `"model_uuid": "d93b`): "none of its models",
		strings.ReplaceAll(text, `"delete"`, `"prune"`):    "has the action",
		edit(`"refusals": []`, `"refusals": [{}]`):         "refused",
	} {
		if _, err := Decode([]byte(bad)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestExitCodePrecedence(t *testing.T) {
	problem, refusal, left := []Problem{{}}, []Refusal{{}}, []Item{{Left: true}}
	for want, docs := range map[int][]Document{
		ExitDone:    {{}, {Run: &Run{Changed: true}}},
		ExitUnseen:  {{Errors: problem, Refusals: refusal}, {Errors: problem, Resources: left, Run: &Run{}}},
		ExitRefused: {{Refusals: refusal, Findings: []Finding{{}}}},
		ExitDrift:   {{Findings: []Finding{{}}}, {Resources: left}, {Resources: []Item{{Reason: ReasonYoung}}}},
		ExitLeft: {{Resources: left, Run: &Run{}}, {Models: []Model{{Left: true}}, Run: &Run{}},
			{Errors: problem, Run: &Run{Changed: true}}, {Refusals: refusal, Run: &Run{Changed: true}}},
	} {
		for _, doc := range docs {
			if got := doc.ExitCode(true); got != want {
				t.Errorf("%+v: got %d, want %d", doc, got, want)
			}
		}
	}
}

func TestAnOversizedPlanIsRefused(t *testing.T) {
	if _, err := Decode(make([]byte, MaxSavedBytes+1)); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestASavedPlanDropsNoProtection(t *testing.T) {
	got := Policy{KeepStorage: true, Protect: []string{"now"}}.Following(&Document{Options: Options{Protect: []string{"then"}}})
	if !got.KeepStorage || strings.Join(got.Protect, " ") != "now then" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyARunWithNothingToSayIsIdle(t *testing.T) {
	for i, doc := range []Document{{}, {Errors: []Problem{{}}}, {Refusals: []Refusal{{}}}, {Resources: []Item{{Left: true}}},
		{Resources: []Item{{Action: Delete}}}, {Resources: []Item{{Steps: []Step{{Op: OpRelease}}}}}} {
		if doc.Idle() != (i == 0) {
			t.Errorf("%+v is idle: %t", doc, doc.Idle())
		}
	}
}
