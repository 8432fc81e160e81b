package cmd

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

func TestPrompt(t *testing.T) {
	for answer, goes := range map[string]bool{"y\n": true, " YES\r\n": true, "n\n": false, "\n": false, "": false, "y": false, "yes please\n": false} {
		s := newTwoModels(t, sim.Options{})
		got := s.asking(strings.NewReader(answer)).run(t, "kill shop --wait")
		if goes {
			got.expect(t, 0, "shop", "resources of shop? This cannot be undone. [y/N]")
			s.expectStanding(t, blogUUID)
		} else {
			got.expect(t, 3, "shop", "[y/N]")
			s.expectStanding(t, shopUUID, blogUUID)
		}
	}
}

func TestPromptLeavesStdoutOneDocument(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	got := s.asking(strings.NewReader("y\n")).run(t, "kill shop --wait --format json")
	got.expect(t, 0, `"gone"`, "juju-a4b2d6-shop-0")
	assertEqual(t, true, json.Valid([]byte(got.stdout)))
}

func TestInterruptAtThePrompt(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	silent := readFunc(func([]byte) (int, error) {
		interrupt()
		<-t.Context().Done()
		return 0, io.EOF
	})
	invokeIn(ctx, s.asking(silent).host, "kill", "shop").expect(t, 130, "shop", "[y/N]")
	s.expectStanding(t, shopUUID, blogUUID)
}

func TestQuiet(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	got := s.run(t, "kill -qy --wait "+shopUUID)
	got.expect(t, 0, "shop", "")
	assertEqual(t, "", got.stderr)
	assertEqual(t, invocation{}, s.run(t, "kill -qy --wait "+shopUUID))
}

func TestPlanEndsWithItsOwnCommand(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.run(t, "plan sh* --check -v --protect a* --unlock --keep-storage=false").
		expect(t, 2, "reaper kill 'sh*' --keep-storage=false --protect 'a*' --unlock", "")
	s.run(t, "plan --dead-controller "+labUUID).expect(t, 0, "reaper sweep --dead-controller "+labUUID, "")
}

func TestSavedPlanKnowsItsCloudAndRegion(t *testing.T) {
	s := newTwoModels(t, sim.Options{Regions: []string{"one", "two"}})
	s.run(t, "plan shop --save plan.json").expect(t, 0, "shop", "")
	if info, err := os.Stat("plan.json"); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatalf("want a private file, got %v, %v", info, err)
	}
	t.Setenv("OS_REGION_NAME", "two")
	t.Setenv("AWS_PROFILE", "qa")
	s.run(t, "kill --plan plan.json -y --wait").expect(t, 0, "shop", "")
	s.expectStanding(t, blogUUID)
}

func TestSavedPlanKnowsItsTarget(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putConfig(t, "targets: {ci: {cloud: openstack}}")
	s.run(t, "plan shop --target ci --save plan.json").expect(t, 0, "shop", "")
	putConfig(t, "targets: {ci: {protect: shop}}")
	s.run(t, "kill --plan plan.json -y").expect(t, 3, "", "protect")
	s.expectStanding(t, shopUUID, blogUUID)
}

func TestIncompletePlanIsNotSaved(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.Intercept(func(call sim.Call) sim.Fault {
		if call.Action == "GET volumes" {
			return sim.Forbidden
		}
		return sim.NoFault
	})
	s.run(t, "plan shop --save plan.json").expect(t, plan.ExitUnseen, "", "not saved")
	left, err := os.ReadDir(".")
	if err != nil || len(left) > 0 {
		t.Errorf("want an empty folder, got %v, %v", left, err)
	}
}

func TestMetricsFollowEverySweep(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for file, c := range map[string]struct {
		flags string
		code  int
	}{
		"swept.prom":     {"-y --dead-controller " + labUUID, 0},
		"unstarted.prom": {"-y -c nosuch", 1},
		"unseen.prom":    {"-y --region nowhere", 1},
		"refused.prom":   {"", 3},
	} {
		s.run(t, "sweep --metrics-file "+file+" "+c.flags).expect(t, c.code, "", "")
		assertEqual(t, true, strings.Contains(check.Read(t, file), "reaper_"))
	}
}

func TestAFailingCheckSaysWhy(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.run(t, "plan shop --check -q").expect(t, 2, "shop", "check failed: 2 resources to delete")
	s.run(t, "kill shop -y --wait").expect(t, 0, "", "")
	lookAlike := s.Add(cloud.Resource{Kind: cloud.Instance, Name: "juju-a4b2d6-shop-7"})
	for _, quiet := range []string{"", " -q"} {
		got := s.run(t, "plan "+shopUUID+" --check"+quiet)
		got.expect(t, 2, lookAlike, "check failed: 1 unattributed resource")
		assertEqual(t, false, strings.Contains(got.stdout, "Nothing to delete"))
	}
}

func TestDoubtsAreShownWhenQuiet(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	got := s.run(t, "plan -q")
	got.expect(t, 0, "", "warning: there is no Juju controller to ask")
	assertEqual(t, "", got.stdout)
}

func TestOnlyDeletingNeedsAHome(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, "")
	}
	for _, line := range []string{"plan shop", "status", "wait " + oldUUID, "doctor"} {
		s.run(t, line).expect(t, 0, "", "")
	}
	s.run(t, "kill shop -y").expect(t, 1, "", "set HOME or XDG_STATE_HOME")
	s.expectStanding(t, shopUUID, blogUUID)
	written, _ := os.ReadDir(".")
	assertEqual(t, 0, len(written))
}

func TestSweepsWordsMayStandInASharedFile(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putConfig(t, "{include: [ghosts, stuck], older-than: 2h, max-instances: 1}")
	s.run(t, "plan shop").expect(t, 0, "shop", "")
	s.run(t, "kill shop -y --wait").expect(t, 0, "shop", "")
	s.expectStanding(t, blogUUID)
	s.run(t, "plan --include ghosts --save plan.json --dead-controller "+labUUID).expect(t, 0, "blog", "")
	s.run(t, "kill --plan plan.json --include ghosts").expect(t, 3, "", "no terminal")
}

func TestAVolumeThatWaitingWillNotFreeIsNamedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newTwoModels(t, sim.Options{})
		for _, status := range []string{"awaiting-transfer", "maintenance", "available"} {
			s.Add(cloud.Resource{Kind: cloud.Volume, Name: "data", Status: status, Tags: map[string]string{"juju-model-uuid": shopUUID}})
		}
		began := time.Now()
		got := s.run(t, "kill shop -y --wait")
		got.expect(t, 4, "awaiting-transfer", "")
		got.expect(t, 4, "maintenance", "")
		assertEqual(t, true, time.Since(began) < 20*time.Second)
		s.expectStanding(t, blogUUID)
		assertEqual(t, 2, len(slices.DeleteFunc(s.Resources(), func(r cloud.Resource) bool { return r.Kind != cloud.Volume })))
	})
}
