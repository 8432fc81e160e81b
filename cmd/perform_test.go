package cmd

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

func TestPrompt(t *testing.T) {
	for answer, goes := range map[string]bool{"y\n": true, " YES\r\n": true, "n\n": false, "\n": false, "": false, "y": false, "yes please\n": false} {
		s := newTwoModels(t, sim.Options{})
		got := s.asking(strings.NewReader(answer)).run(t, "kill shop --wait")
		if goes {
			got.expect(t, 0, "shop", "[y/N]")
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
		assertEqual(t, true, strings.Contains(fileText(t, file), "reaper_"))
	}
}
