package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

func readHistory(w *world) journal.History {
	w.t.Helper()
	var history journal.History
	w.must(json.Unmarshal([]byte(w.exec(w.t.Context(), "history", "--format", "json").stdout), &history))
	return history
}

func TestAStatusSavedWithColoursIsRead(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		recorded, duplicate := shop.instance(0), shop.instance(0)
		plain := fmt.Sprintf(`{"model":{"name":"shop"},"machines":{"0":{"instance-id":%q}},"controller":{}}`, recorded.ID)
		coloured := regexp.MustCompile(`"[^"]*"|[{}]`).ReplaceAllString(plain, "\x1b[1;94m${0}\x1b[0m")
		saved := w.file("status.json", coloured+"\r\nConnection to bastion closed.\r\n")

		r := w.run(0, "status", shop.uuid, "--record", saved)
		if found := r.findings(plan.FindingDuplicate); len(found) != 1 || found[0].Resource != duplicate {
			w.t.Errorf("the status was not read: %s", r.stdout)
		}
	})
}

func TestAHugeJournalTakesLittleMemory(t *testing.T) {
	const size = 8 << 20
	for name, c := range map[string]struct {
		content string
		code    int
	}{
		"empty lines":       {strings.Repeat("\n", size), 0},
		"one line of items": {`{"format":1,"event":"run","scopes":[` + strings.Repeat("{},", size/3) + "{}]}\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				dir := filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal")
				w.must(os.MkdirAll(dir, 0o700))
				w.must(os.WriteFile(filepath.Join(dir, "huge.jsonl"), []byte(c.content), 0o600))
				for _, args := range [][]string{{"history"}, {"plan", otherUUID, "--no-juju"}} {
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					r := w.exec(w.t.Context(), args...)
					runtime.ReadMemStats(&after)
					if used := after.TotalAlloc - before.TotalAlloc; r.code != c.code || used > 15*size {
						w.t.Errorf("%s: exit %d with %d MiB, want exit %d\n%s", args[0], r.code, used>>20, c.code, r.stderr)
					}
				}
			})
		})
	}
}
