package bench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// serveCrowd puts a cloud and a controller with so many models on loopback, and returns the cloud's account.
func serveCrowd(t testing.TB, kind string, models int) string {
	t.Helper()
	region := map[string]string{"openstack": "RegionOne", "ec2": "us-east-1", "lxd": "default"}[kind]
	c := sim.New(sim.Options{Cloud: kind})
	controller := jujusim.New(jujusim.Options{UUID: controllerUUID, Provider: kind, Region: region})
	t.Cleanup(controller.Close)
	for i := range models {
		addToCrowd(c, controller, i)
	}

	network, address := "tcp", "127.0.0.1:0"
	if kind == "lxd" {
		network, address = "unix", filepath.Join(t.TempDir(), "unix.socket")
	}
	listener, err := net.Listen(network, address)
	check.Must(t, err)
	server := &http.Server{Handler: c, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns when the server is closed
	t.Cleanup(func() { server.Close() })
	env := c.Env("http://" + listener.Addr().String())
	if kind == "lxd" {
		env = map[string]string{"LXD_SOCKET": address, "LXD_DIR": filepath.Dir(address)}
	}
	cloudtest.Isolate(t, env)
	_, err = controller.Listen()
	check.Must(t, err)
	writeStore(t, controller)
	return c.Account()
}

// addToCrowd adds a model of one machine. Of each ten, four are healthy.
func addToCrowd(c *sim.Cloud, controller *jujusim.Controller, i int) {
	const leaked, foreign, ghostly, empty, surplus, copied = 0, 1, 2, 3, 4, 5
	sort, name := i%10, fmt.Sprint("model-", i)
	made := fixture.Model{Cloud: c.Name(), Name: name, UUID: fixture.UUID(name), Controller: controllerUUID}
	record := plan.RecordedModel{UUID: made.UUID, Name: name, Owner: fmt.Sprint("user", i/2), Credential: fmt.Sprint("credential-", i/2)}
	add := func(r cloud.Resource) cloud.Ref {
		r.Created = time.Now().Add(-72 * time.Hour)
		return cloud.Ref{Kind: r.Kind, ID: c.Add(r)}
	}
	if sort == foreign {
		made.Controller = fixture.UUID("another controller")
	}
	if sort != empty {
		instance := add(made.Instance(0))
		volume := add(made.Volume(0, cloud.Link{Type: cloud.AttachedTo, To: instance}))
		record.Machines = []plan.Machine{{ID: "0", Type: plan.CloudMachine, InstanceID: instance.ID, Agent: "started"}}
		record.Volumes = []plan.RecordedVolume{{ID: "0", ProviderID: volume.ID}}
		if c.Name() == "lxd" {
			add(made.Profile("", instance))
		} else {
			add(made.Group(""))
		}
	}
	switch sort {
	case ghostly:
		lost := add(made.Instance(1))
		c.Remove(lost)
		record.Machines = append(record.Machines, plan.Machine{ID: "1", Type: plan.CloudMachine, InstanceID: lost.ID, Agent: "started"})
	case surplus:
		add(made.Instance(1))
	case copied:
		backup := made.Instance(0)
		backup.Name += "-backup"
		add(backup)
	}
	if sort != leaked && sort != foreign {
		controller.AddModel(record)
	}
}

// TestStatusIsLinearInTheModels counts how often each block of reaper's own code runs, with
// Go's coverage counters. With four times the models, a loop in a loop runs sixteen times as
// often, and a sort about five times.
func TestStatusIsLinearInTheModels(t *testing.T) {
	const few, many = 60, 240
	goEnv, path := os.Environ(), filepath.Join(t.TempDir(), "reaper")
	goTool := func(t *testing.T, args ...string) {
		command := exec.Command("go", args...)
		command.Env = goEnv
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}
	goTool(t, "build", "-covermode", "atomic", "-coverpkg", counted, "-o", path, module+"cmd/reaper")

	count := func(t *testing.T, kind string, models int) map[string]int {
		account, dir := serveCrowd(t, kind, models), t.TempDir()
		for _, flags := range []string{"", "--no-juju -v", "--by owner --protect nothing --match * --ttl 1w --account " + account} {
			command := exec.Command(path, append([]string{"status", "--cloud", kind}, strings.Fields(flags)...)...)
			command.Env = append(os.Environ(), "GOCOVERDIR="+dir)
			output, err := command.CombinedOutput()
			if err != nil || !strings.Contains(string(output), " models, ") {
				t.Fatalf("%v\n%.2000s", err, output)
			}
		}
		profile := filepath.Join(t.TempDir(), "profile")
		goTool(t, "tool", "covdata", "textfmt", "-i", dir, "-o", profile)
		return blockRuns(t, profile)
	}
	for _, kind := range []string{"lxd", "openstack", "ec2"} {
		t.Run(kind, func(t *testing.T) {
			wantLinear(t, few, many, many, count(t, kind, few), count(t, kind, many))
		})
	}
}
