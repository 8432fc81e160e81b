//go:build unix

package cmd

import (
	"flag"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// TestAsProcess is the reaper that the other tests here start.
func TestAsProcess(t *testing.T) {
	if os.Getenv("RUN_AS_REAPER") == "" {
		t.Skip("runs only as a child process")
	}
	os.Args = append([]string{"reaper"}, flag.Args()...)
	os.Exit(Main())
}

// process serves the cloud on loopback, and prepares a reaper that has only
// HOME and PATH, as under cron.
func (s twoModels) process(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	server := httptest.NewServer(s.Cloud)
	t.Cleanup(server.Close)
	t.Setenv("OS_AUTH_URL", s.Env(server.URL)["OS_AUTH_URL"])
	putFile(t, os.Getenv("HOME")+"/.config/openstack/clouds.yaml", os.ExpandEnv("clouds: {sim: {auth: {auth_url: '$OS_AUTH_URL', username: $OS_USERNAME, "+
		"password: $OS_PASSWORD, project_name: $OS_PROJECT_NAME, user_domain_name: $OS_USER_DOMAIN_NAME, project_domain_name: $OS_PROJECT_DOMAIN_NAME}}}"))
	putConfig(t, "{os-cloud: sim, settle: 1ms}")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, append([]string{"-test.run=^TestAsProcess$", "--"}, strings.Fields(line)...)...)
	command.Env = []string{"RUN_AS_REAPER=1", "HOME=" + os.Getenv("HOME"), "LXD_DIR=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	return command
}

// signalDuringKill starts a kill that never finishes, sends the signals once it
// deletes, and returns its exit code.
func signalDuringKill(t *testing.T, stdout io.Writer, signals ...syscall.Signal) int {
	t.Helper()
	s := newTwoModels(t, sim.Options{DeleteTime: func(cloud.Resource) time.Duration { return sim.Never }})
	deleting := make(chan struct{})
	notify := sync.OnceFunc(func() { close(deleting) })
	s.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing {
			notify()
		}
		return sim.NoFault
	})
	command := s.process(t, "kill shop -y --wait --format json")
	command.Stdout = stdout
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("ended before any delete: %v", err)
	case <-deleting:
	}
	for _, signal := range signals {
		if err := command.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
	}
	<-ended
	return command.ProcessState.ExitCode()
}

func TestSignalPrintsTheReportSoFar(t *testing.T) {
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		var stdout strings.Builder
		code := signalDuringKill(t, &stdout, signal)
		invocation{code: code, stdout: stdout.String()}.expect(t, want, `"interrupted": true`, "")
	}
}

func TestSecondSignalEndsAtOnce(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	// With the pipe full, the first signal's report blocks for ever.
	if err := writer.SetWriteDeadline(time.Now().Add(50 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Write(make([]byte, 4<<20)); err == nil {
		t.Fatal("the pipe did not fill")
	}
	if code := signalDuringKill(t, writer, syscall.SIGINT, syscall.SIGTERM); code != 130 && code != 143 {
		t.Errorf("got exit %d", code)
	}
}

func TestClosedOutputDoesNotStopAKill(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	command := s.process(t, "kill shop -y --wait --debug")
	command.Stdout, command.Stderr = writer, writer
	if err := command.Run(); err != nil {
		t.Error(err)
	}
	s.expectStanding(t, blogUUID)
}
