package bench

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd"
)

// labWork is the model that each lab tears down, and reaper's budget for it.
var labWork = map[string]struct {
	machines, calls int
	// stagger is the time between one server's going and the next's.
	stagger time.Duration
}{
	"openstack": {30, 150, 400 * time.Millisecond},
	"ec2":       {100, 340, 0},
}

// arena is a fresh project of a lab with the work in it. The process's
// environment points at it, through a counter.
type arena struct {
	scene
	*counter
	model      model
	bystanders []string
}

func newArena(t testing.TB, stage cloudtest.Stage) arena {
	t.Helper()
	a := arena{scene: scene{stage, stage.Cloud(), 6}, counter: newCounter(t)}
	a.Add(cloud.Resource{Kind: cloud.Volume, Name: "bystander"})
	a.bystanders = a.refs()
	a.model = a.deploy("shop", labWork[a.cloud].machines)
	if t.Failed() {
		t.FailNow()
	}
	env := stage.Env()
	for name, value := range env {
		env[name] = a.divert(value)
	}
	cloudtest.Isolate(t, env)
	return a
}

func TestLabCallBudgetOnMoto(t *testing.T) {
	a := newArena(t, cloudtest.MotoLab(t))
	var stdout bytes.Buffer
	host := cmd.Host{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: io.Discard}
	if code := cmd.Run(t.Context(), a.model.kill(), host); code != 0 {
		t.Fatalf("exit %d\n%s", code, &stdout)
	}
	a.wantOnly(t, a.bystanders)
	t.Log(a.profile())
	atMost(t, "calls", a.count(), labWork["ec2"].calls)
}
