package view

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/plan"
)

var (
	update  = flag.Bool("update", false, "rewrite the golden files")
	sgr     = regexp.MustCompile("\x1b\\[[0-9;]*m")
	formats = []string{"tabular", "json", "yaml", "markdown"}
)

const nextCommand = "reaper kill shop --wait"

func render(t testing.TB, s *scene, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := Render(&out, s.Document, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

func TestGoldenScreens(t *testing.T) {
	for name, s := range screens() {
		opts := Options{Width: 80, Next: nextCommand}
		if s.Purpose != plan.Kill {
			opts.Next = onlyIf(s.Purpose == plan.Sweep, "reaper sweep")
		}
		var stderr strings.Builder
		Diagnostics(&stderr, s.Document, opts)
		golden(t, name+".txt", render(t, s, opts)+onlyIf(stderr.Len() > 0, "-- stderr --\n")+stderr.String())
	}
	golden(t, "status-pipe.txt", render(t, project(plan.Status), Options{}))
	golden(t, "status.md", render(t, project(plan.Status), Options{Format: "markdown"}))
	golden(t, "kill-left.md", render(t, killLeft(), Options{Format: "markdown", Next: nextCommand}))
	golden(t, "sweep-fleet.md", render(t, fleet(), Options{Format: "markdown"}))
	golden(t, "kill-nothing.json", render(t, newScene(plan.Kill), Options{Format: "json"}))
	golden(t, "kill-nothing.yaml", render(t, newScene(plan.Kill), Options{Format: "yaml"}))
}

func TestChecks(t *testing.T) {
	checks := []Check{
		{Name: "config", Result: "ok", Detail: "/etc/reaper/config.yaml"},
		{Name: "clock", Result: "warn", Detail: "4m ahead of the cloud", Cure: "set the clock, since ages are counted from it"},
		{Name: "controller lab", Result: "fail", Detail: "bob is not a superuser, so the list of models that the controller gives may be partial", Cure: "juju grant bob superuser"},
	}
	for format, name := range map[string]string{"tabular": "doctor.txt", "json": "doctor.json", "yaml": "doctor.yaml", "markdown": "doctor.md"} {
		var out strings.Builder
		if err := RenderChecks(&out, checks, Options{Format: format, Width: 80}); err != nil {
			t.Fatal(err)
		}
		golden(t, name, out.String())
	}
}

func TestOnlyACommandOrALoneWordPassesTheEdge(t *testing.T) {
	for name, s := range screens() {
		for _, columns := range []int{80, 100, 132} {
			for _, verbose := range []bool{false, true} {
				for line := range strings.Lines(render(t, s, Options{Width: columns, Verbose: verbose})) {
					words := strings.Fields(line)
					if width(line) > columns+1 && len(words) > 1 && words[0] != "openstack" {
						t.Errorf("%s at %d columns: %q", name, columns, line)
					}
				}
			}
		}
	}
}

func TestVerboseCutsNothingAtAnyWidth(t *testing.T) {
	for _, s := range []*scene{killPlan(), killLeft(), large(30), project(plan.Sweep), project(plan.Status), fleet()} {
		for _, columns := range []int{0, 1, 40, 80} {
			out := render(t, s, Options{Width: columns, Verbose: true})
			for _, item := range s.Resources {
				for _, want := range []string{item.ID, item.Name, item.Command, item.Account, item.Region} {
					if !strings.Contains(out, want) {
						t.Errorf("%s at %d columns lacks %q", s.Purpose, columns, want)
					}
				}
			}
		}
	}
}

func TestColourAddsOnlyThePalette(t *testing.T) {
	palette := regexp.MustCompile("^\x1b\\[((0|1|2|3[1-6]);?)*m$")
	for name, s := range screens() {
		bare, coloured := render(t, s, Options{Width: 80}), render(t, s, Options{Width: 80, Color: true})
		if diff := cmp.Diff(bare, sgr.ReplaceAllString(coloured, "")); diff != "" || bare != "" && bare == coloured {
			t.Errorf("%s: colour is missing, or changes the text:\n%s", name, diff)
		}
		for _, code := range sgr.FindAllString(coloured, -1) {
			if !palette.MatchString(code) {
				t.Errorf("%s uses %q", name, code)
			}
		}
	}
}

func TestConfirmedGoneNeedsProof(t *testing.T) {
	doubts := map[string]func(*scene){
		"":                func(*scene) {},
		"no second look":  func(s *scene) { s.Run.Confirmed = false },
		"interrupted":     func(s *scene) { s.Run.Interrupted = true },
		"resource left":   func(s *scene) { s.Resources[0].Left = true },
		"record left":     func(s *scene) { s.Models[0].Left = true },
		"only accepted":   func(s *scene) { s.Resources[0].Outcome = plan.Accepted },
		"record accepted": func(s *scene) { s.Models[0].Outcome = plan.Accepted },
		"an error":        func(s *scene) { s.Errors = []plan.Problem{{Detail: "x"}} },
		"a refusal":       func(s *scene) { s.Refusals = []plan.Refusal{{Reason: plan.ReasonTooMany, Target: "ci"}} },
		"a kind unread":   func(s *scene) { s.Scopes[0].Unread = append(s.Scopes[0].Unread, "volume") },
	}
	for name, doubt := range doubts {
		out := render(t, edited(shop(plan.Kill).ran(plan.Gone), doubt), Options{})
		if strings.Contains(out, "confirmed gone") != (name == "") {
			t.Errorf("doubt %q:\n%s", name, out)
		}
	}
}

func TestAnswers(t *testing.T) {
	refusing := func(s *scene, reason plan.Reason) *scene {
		s.Refusals = []plan.Refusal{{Reason: reason, Target: "shared"}}
		return s
	}
	for want, s := range map[string]*scene{
		"Refused: nothing will be deleted.": refusing(project(plan.Sweep), plan.ReasonDeclined),
		// One region of the target is locked, and the sweep carries on in the rest.
		"Plan: delete 13 resources": refusing(project(plan.Sweep), plan.ReasonOverlap),
		"Refused: the name fits":    refusing(newScene(plan.Status), plan.ReasonAmbiguous),
		"No cloud was searched.":    edited(newScene(plan.Kill), func(s *scene) { s.Scopes = nil }),
		"No Juju model in project":  newScene(plan.Status),
		"Found nothing to delete in what could be read.": edited(fleet(), func(s *scene) {
			s.Resources, s.Refusals = nil, nil
		}),
		"Model shop is alive, with units that could not be counted.\nPlan: make 2 changes": edited(killPlan(), func(s *scene) { s.Resources = nil }),
		"Made 2 changes":            edited(killPlan(), func(s *scene) { s.Resources = nil }).ran(plan.Gone),
		"Nothing was confirmed":     newScene(plan.Wait).ran(plan.Timeout),
		"Nothing to delete in proj": newScene(plan.Sweep).ran(plan.Gone),
		"Deleted: 4 resources of shop gone, 1 not confirmed": edited(shop(plan.Kill).ran(plan.Gone), func(s *scene) {
			s.Resources[0].Outcome = plan.Accepted
		}),
	} {
		if got := render(t, s, Options{}); !strings.HasPrefix(got, want) {
			t.Errorf("want %q, got:\n%s", want, got)
		}
	}
}

func TestStepsAreNeverCapped(t *testing.T) {
	s := large(3 * listCap)
	for i := range s.Resources {
		s.Resources[i].Steps = []plan.Step{{Op: plan.OpUnlock}}
	}
	_, steps, _ := strings.Cut(render(t, s, Options{Width: 80}), "Other changes")
	for _, item := range s.Resources {
		if !strings.Contains(steps, item.ID) {
			t.Errorf("the unlock of %s is not shown", item.ID)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func TestRenderFails(t *testing.T) {
	for _, format := range formats {
		if err := Render(fullDisk{}, killPlan().Document, Options{Format: format}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: a failed write gave %v", format, err)
		}
	}
	if err := Render(&strings.Builder{}, killPlan().Document, Options{Format: "xml"}); err == nil || !strings.Contains(err.Error(), "yaml") {
		t.Errorf("an unknown format gave %v", err)
	}
}

func TestADoubtedCopyIsNotCalledAnAmbiguousName(t *testing.T) {
	s := edited(killPlan(), func(s *scene) {
		s.Resources[0].Action = plan.Keep
		s.Resources[0].Reason = plan.ReasonAmbiguous
	})
	if got := render(t, s, Options{}); !strings.Contains(got, "1 instance, may be a copy") {
		t.Errorf("the screen does not say why the instance stays:\n%s", got)
	}
}
