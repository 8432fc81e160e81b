package juju

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "juju" {
		os.Exit(fakeJuju(filepath.Dir(os.Args[0]), os.Args[1:]))
	}
	snapJuju = "" // a real juju is never run
	os.Exit(m.Run())
}

// fakeJuju logs its arguments, and replays the files named after its command.
func fakeJuju(dir string, args []string) int {
	input, _ := io.ReadAll(os.Stdin)
	log, err := os.OpenFile(filepath.Join(dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil || len(input) > 0 || os.Getenv("JUJU_MODEL") != "" {
		return 3
	}
	defer log.Close()
	fmt.Fprintln(log, strings.Join(args, " "))
	out, noOutput := os.ReadFile(filepath.Join(dir, args[0]+".out"))
	messages, _ := os.ReadFile(filepath.Join(dir, args[0]+".err"))
	fmt.Print(string(out))
	fmt.Fprint(os.Stderr, string(messages))
	if strings.HasSuffix(string(messages), "...") {
		time.Sleep(time.Minute)
	}
	if noOutput != nil && len(messages) > 0 {
		return 1
	}
	return 0
}

// cliScene has an account with no password, and a fake juju on PATH.
func cliScene(t *testing.T) *scene {
	if runtime.GOOS == "windows" {
		t.Skip("the fake juju is a symbolic link")
	}
	s := newScene(t, jujusim.Options{})
	s.edit(t, "accounts.yaml", "password: "+canary, "last-known-access: superuser")
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(s.dir, "juju")))
	t.Setenv("PATH", s.dir)
	t.Setenv("JUJU_MODEL", "prod:shop")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	for command, out := range map[string]string{
		"version": "3.6.14-genericlinux-amd64\n", "models": sample(t, "models-3.6.json"), "status": sample(t, "status-3.6.json"),
		"disabled-commands": `[{"command-set":"remove-object"}]`,
		"offers": `{"shop-db":{"offer-url":"admin/shop.shop-db","connections":[{"source-model-uuid":"` + namesakeUUID +
			`","username":"alice","relation-id":7,"endpoint":"db","status":{"current":"joined"}}]}}`,
	} {
		write(t, s.dir, command+".out", out)
	}
	return s
}

// commands returns what has been run since it was last called.
func (s *scene) commands(t *testing.T) []string {
	log := strings.ReplaceAll(read(t, filepath.Join(s.dir, "log")), shopUUID, "UUID")
	write(t, s.dir, "log", "")
	return strings.Split(strings.TrimSpace(log), "\n")
}

func TestCLIReadsButIsNeverComplete(t *testing.T) {
	s := cliScene(t)
	standing, models := s.List(t.Context())
	same(t, [2]bool{standing.Answered, standing.Complete}, [2]bool{true, false})
	same(t, len(models), 5)
	same(t, models[3].Source, "")
	want := described()
	want.Blocks, want.Since, want.Machines = []string{"remove-object"}, savedShop().Since, savedShop().Machines
	same(t, s.Describe(t.Context(), shop()), want)
	same(t, s.commands(t), []string{
		"models --controller lab --format=json --all", "status --model lab:UUID --format=json --utc",
		"disabled-commands --model lab:UUID --format=json", "offers --model lab:UUID --format=json",
	})
	same(t, s.sim.Calls(), nil)
	_, err := s.Moved(t.Context(), shopUUID)
	fails(t, err, "still has it")

	// Nothing printed is an empty list only if no error was.
	write(t, s.dir, "disabled-commands.out", "")
	write(t, s.dir, "disabled-commands.err", "No commands are currently disabled.\n")
	same(t, s.Describe(t.Context(), shop()).HasGuards, true)
	write(t, s.dir, "disabled-commands.err", "ERROR connection is shut down\n")
	same(t, s.Describe(t.Context(), shop()).HasGuards, false)
	write(t, s.dir, "disabled-commands.err", "")

	write(t, s.dir, "status.err", "ERROR storage is unavailable\n")
	write(t, s.dir, "offers.out", "")
	got := s.Describe(t.Context(), shop())
	mentions(t, strings.Join(got.Problems, ""), "storage is unavailable")
	same(t, got.HasGuards, false)
	same(t, s.Describe(t.Context(), plan.RecordedModel{UUID: absentUUID, Name: "blog"}).HasMachines, false)
}

func TestCLIRemovals(t *testing.T) {
	s := cliScene(t)
	write(t, s.dir, "destroy-model.err", "Destroying model\nWaiting for model to be removed...")
	write(t, s.dir, "remove-saas.err", "removing SAAS application prometheus failed: saas application \"prometheus\" not found\n")
	removeEverything(t, s.Controller)
	same(t, s.commands(t), []string{
		"models --controller lab --format=json --all", "remove-offer --controller lab --force -y admin/shop.shop-db",
		"version", "remove-machine --model lab:UUID --force --no-wait --keep-instance --no-prompt 1/lxd/0",
		"remove-saas --model lab:UUID --force --no-wait prometheus",
		"version", "destroy-model lab:UUID --no-prompt --release-storage --force --no-wait",
		"models --controller lab --format=json --all",
		"version", "destroy-model lab:UUID --no-prompt --destroy-storage --force --no-wait --timeout=0s",
	})

	copies, err := filepath.Glob(filepath.Join(s.dir, "reaper-*"))
	must(t, err)
	same(t, copies, nil)

	write(t, s.dir, "version.out", "2.9.52-ubuntu-amd64\n")
	write(t, s.dir, "destroy-model.err", "ERROR the operation has been blocked\n")
	fails(t, s.DestroyModel(t.Context(), shop(), false), "blocked")
	same(t, s.commands(t)[1], "destroy-model lab:UUID -y --destroy-storage --force --no-wait")
	fails(t, s.RemoveConsumed(t.Context(), shop(), "--model=prod"), "not a name")

	// This admin/shop has gone, and another has its name.
	gone := plan.RecordedModel{UUID: absentUUID, Owner: "admin", Name: "shop"}
	must(t, s.RemoveOffer(t.Context(), gone, shop().Offers[0]))
	same(t, s.commands(t), []string{"models --controller lab --format=json --all"})
	must(t, s.DestroyModel(t.Context(), gone, false))
}

func TestCLITrouble(t *testing.T) {
	s := cliScene(t)
	listFails := func(want string, silent bool) {
		t.Helper()
		standing, _ := s.List(t.Context())
		fails(t, errors.New(standing.Detail), want)
		same(t, [2]bool{standing.Answered, standing.Silent}, [2]bool{false, silent})
	}
	write(t, s.dir, "models.out", strings.ReplaceAll(sample(t, "models-3.6.json"), labUUID, absentUUID))
	listFails("another controller", false)

	must(t, os.Remove(filepath.Join(s.dir, "models.out")))
	write(t, s.dir, "models.err", "enter the code CANARY\nERROR cannot log in\n")
	listFails("cannot log in", false)
	must(t, s.sim.SetDown(true))
	listFails("cannot log in", true)

	write(t, s.dir, "models.err", "Opening a browser...")
	_, _, err := s.source.(*cli).run(t.Context(), command{args: []string{"models"}, timeout: 50 * time.Millisecond})
	fails(t, err, "did not finish")

	t.Setenv("PATH", t.TempDir())
	listFails("--record", true)
	snapJuju = filepath.Join(s.dir, "juju")
	defer func() { snapJuju = "" }()
	same(t, s.Describe(t.Context(), shop()).HasGuards, true)
}
