package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

var releaseBinary = flag.String("release", "", "have this reaper `binary` write testdata/release")

// releaseScene is the cloud that the release's binary saw when it wrote the
// files in testdata/release, which are never edited.
type releaseScene struct {
	shop                            *model
	instance, port, kept, bystander cloud.Ref
	flags                           []string
}

func newReleaseScene(w *world) releaseScene {
	// Virtual time begins in 2000.
	dated := func(r *cloud.Resource) { r.Created = time.Date(1999, 12, 1, 0, 0, 0, 0, time.UTC) }
	s := releaseScene{shop: w.model("shop"), flags: []string{"--config", releaseFile(w, "config.yaml"), "--target", "ci"}}
	s.bystander = w.model("blog").instance(0, dated)
	s.kept = w.model("shop").volume(1, dated, named("keep-ledger"))
	s.instance = s.shop.instance(0, dated, link(cloud.MemberOf, s.shop.group("", dated)))
	s.shop.volume(0, dated, link(cloud.AttachedTo, s.instance))
	s.port = w.add(cloud.Port, "juju-"+s.shop.suffix()+"-shop-0_ext-port", dated, link(cloud.BoundTo, s.instance))
	return s
}

func releaseFile(w *world, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "release", name))
	w.must(err)
	return path
}

func journalFolder() string { return filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal") }

func TestTheReleasesPlanIsCarriedOut(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s := newReleaseScene(w)
		w.run(4, "kill", "--plan", releaseFile(w, "plan.json"), "--config", releaseFile(w, "config.yaml"), "--yes", "--wait")
		w.wantGone(append(s.shop.all, s.port)...)
		w.wantStanding(s.kept, s.bystander)
	})
}

// The release deleted the instance, and was refused the port. Only its journal says whose that is.
func TestTheReleasesJournalFinishesItsKill(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		s := newReleaseScene(w)
		w.Remove(s.instance)
		w.must(os.MkdirAll(journalFolder(), 0o700))
		w.must(os.WriteFile(filepath.Join(journalFolder(), "release.jsonl"), []byte(check.Read(w.t, releaseFile(w, "journal.jsonl"))), 0o600))
		w.run(4, append([]string{"kill", "shop", "--yes", "--wait"}, s.flags...)...)
		w.wantGone(append(s.shop.all, s.port)...)
		w.wantStanding(s.kept, s.bystander)
	})
}

func TestWriteReleaseFiles(t *testing.T) {
	if *releaseBinary == "" {
		t.Skip("runs only with -release")
	}
	c := sim.New(sim.Options{})
	t.Setenv("LAB_BINARY", *releaseBinary)
	w := onLab(t, cloudtest.SimStage(t, c))
	s := newReleaseScene(w)
	w.run(0, append([]string{"plan", "shop", "--save", releaseFile(w, "plan.json")}, s.flags...)...)
	c.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Action == "DELETE ports", sim.Forbidden) })
	w.run(4, append([]string{"kill", "shop", "--yes", "--wait"}, s.flags...)...)
	written, _ := filepath.Glob(filepath.Join(journalFolder(), "*.jsonl"))
	anonymous := regexp.MustCompile(`"user":"[^"]*","host":"[^"]*"`).ReplaceAllString(check.Read(t, written[0]), `"user":"ci","host":"runner"`)
	w.must(os.WriteFile(releaseFile(w, "journal.jsonl"), []byte(anonymous), 0o600))
}
