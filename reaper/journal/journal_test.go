package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const fixtureModel = "5a61d9f7-2c83-4e0b-97f4-d3b8a67e41c9"

var (
	fixtureTime = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)
	demoRegion  = []plan.Place{{Cloud: "openstack", Account: "38ffff682123e08aacfc572dc29cb1fd", Region: "RegionOne"}}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a released format, and is never edited. Its run was cut short
// after one of its three instances had gone.
func fixture(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/journal-v1.jsonl")
	must(t, err)
	return text
}

func readJournalText(t *testing.T, text []byte, places []plan.Place) (Memory, error) {
	state := t.TempDir()
	must(t, os.MkdirAll(journalDir(state), privateDir))
	must(t, os.WriteFile(filepath.Join(journalDir(state), "run"+journalSuffix), text, 0o600))
	return Read(state, places, fixtureTime)
}

func TestJournalFormat1OpensWhole(t *testing.T) {
	text := fixture(t)
	for name, variant := range map[string][]byte{
		"as written": text,
		"CRLF":       bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
		"with a BOM": append([]byte("\ufeff"), text...),
		"torn":       append(bytes.Clone(text), `{"format":1,"event":"outc`...),
		"zeroed end": append(bytes.Clone(text), make([]byte, 4096)...),
	} {
		memory, err := readJournalText(t, variant, demoRegion)
		kinds := map[cloud.Kind]int{}
		for _, item := range memory.Items {
			kinds[item.Kind]++
		}
		if err != nil || len(memory.Models) != 1 || memory.Models[0].UUID != fixtureModel || memory.Models[0].Name != "zaza-91c2" ||
			len(kinds) != 2 || kinds[cloud.Instance] != 2 || kinds[cloud.Port] != 3 {
			t.Errorf("%s: %v, %+v, %v", name, err, memory.Models, kinds)
		}
	}
}

func TestAJournalSaysNothingOfAnotherProject(t *testing.T) {
	other := demoRegion[0]
	other.Account = "another"
	if memory, err := readJournalText(t, fixture(t), []plan.Place{other}); err != nil || len(memory.Models)+len(memory.Items) > 0 {
		t.Errorf("%+v, %v", memory, err)
	}
}

func TestANewerJournalIsNamedAndNotGuessedAt(t *testing.T) {
	memory, err := readJournalText(t, bytes.ReplaceAll(fixture(t), []byte(`"format":1`), []byte(`"format":2`)), demoRegion)
	if err == nil || !strings.Contains(err.Error(), "newer reaper") || len(memory.Items) > 0 {
		t.Errorf("%+v, %v", memory, err)
	}
}

func TestAWriteThatFailsMidRunFailsEveryLaterCommit(t *testing.T) {
	j := &Writer{dir: t.TempDir()}
	must(t, j.Commit())
	sound := j.file
	readOnly, err := os.Open(sound.Name())
	must(t, err)
	j.file = readOnly
	j.Note(Entry{Event: EventOutcome})
	must(t, readOnly.Close())

	j.file = sound
	if j.Commit(Entry{Event: EventPlanned}) == nil {
		t.Error("a journal with a gap took another plan")
	}
	if j.Close(0) == nil {
		t.Error("the gap is not reported")
	}
}

func TestTheJournalIsBounded(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	files := []struct {
		age   time.Duration
		bytes int64
		stays bool
	}{
		{journalMaxAge + time.Hour, 1, false},
		{3 * 24 * time.Hour, journalMaxBytes / 2, false},
		{2 * 24 * time.Hour, journalMaxBytes / 4, true},
		{time.Hour, journalMaxBytes / 2, true},
	}
	path := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, journalSuffix)) }
	for i, file := range files {
		must(t, os.WriteFile(path(i), nil, 0o600))
		must(t, os.Truncate(path(i), file.bytes))
		must(t, os.Chtimes(path(i), now, now.Add(-file.age)))
	}
	notes := filepath.Join(dir, "notes.txt")
	must(t, os.WriteFile(notes, nil, 0o600))
	must(t, os.Chtimes(notes, now, now.Add(-2*journalMaxAge)))

	prune(dir, now)
	for i, file := range files {
		if _, err := os.Stat(path(i)); (err == nil) != file.stays {
			t.Errorf("file %d: %v", i, err)
		}
	}
	_, err := os.Stat(notes)
	must(t, err)
}

func FuzzJournal(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, text []byte) {
		r := newJournalReader(demoRegion, fixtureTime)
		_ = r.read(text)
		for key, item := range r.items {
			if !r.covers(key) || !plan.IsUUID(item.Resource.ModelUUID) {
				t.Errorf("it remembers %+v", item)
			}
		}
	})
}

func TestTheJournalRemembersOnlyWhatItSetOutToDelete(t *testing.T) {
	here, there := demoRegion[0], plan.Place{Target: "other", Cloud: "openstack", Account: "another"}
	port := func(id string, place plan.Place, outcome plan.Outcome) *plan.Item {
		return &plan.Item{Kind: cloud.Port, ID: id, ModelUUID: fixtureModel, Action: plan.Delete, Evidence: plan.EvidenceInstance, Place: place, Outcome: outcome}
	}
	var text bytes.Buffer
	for _, e := range []Entry{
		{Event: EventRun, Time: fixtureTime, Scopes: []plan.Place{here, there}},
		{Event: EventModel, Model: &plan.Model{UUID: "pruned", Action: plan.Prune}},
		{Event: EventModel, Model: &plan.Model{UUID: "another target's", Action: plan.Delete, Target: there.Target}},
		{Event: EventPlanned, Resource: port("elsewhere", there, "")},
		{Event: EventPlanned, Resource: port("spared", here, "")},
		{Event: EventOutcome, Resource: port("spared", here, plan.Kept)},
		{Event: EventPlanned, Resource: port("left", here, "")},
	} {
		e.Format = journalFormat
		must(t, json.NewEncoder(&text).Encode(e))
	}
	memory, err := readJournalText(t, text.Bytes(), demoRegion)
	if err != nil || len(memory.Models) > 0 || len(memory.Items) != 1 || memory.Items[0].ID != "left" {
		t.Errorf("%+v, %v", memory, err)
	}
}
