//go:build unix

package cmd

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

// silentPipe makes a named pipe that nobody writes to until the test is over.
func silentPipe(t *testing.T, path string) {
	t.Helper()
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	writer, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { writer.Close() })
}

func TestASilentPipeHeedsTheTimeoutAndSignals(t *testing.T) {
	for _, line := range []string{
		"status --record -", "kill shop -y --record pipe", "kill shop -y --config pipe", "kill -y --plan pipe", "kill shop -y --os-cloud piped",
		"doctor --config pipe", "doctor --record -",
	} {
		t.Run(line, func(t *testing.T) {
			s := newTwoModels(t, sim.Options{})
			silentPipe(t, "pipe")
			t.Setenv("OS_CLIENT_CONFIG_FILE", "pipe")
			stdin, err := os.Open("pipe")
			if err != nil {
				t.Fatal(err)
			}
			defer stdin.Close()
			s.host.Stdin = stdin

			got := s.run(t, line+" --timeout 20ms")
			assertEqual(t, 1, got.code)
			assertEqual(t, true, strings.Contains(got.stdout+got.stderr, "--timeout"))
			ctx, interrupt := context.WithCancel(t.Context())
			interrupt()
			invokeIn(ctx, s.host, strings.Fields(line)...).expect(t, 130, "", "")
			s.expectStanding(t, shopUUID, blogUUID)
		})
	}
}

func TestAStoreThatCannotBeSeenIsNotNoStore(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	t.Setenv("JUJU_DATA", "juju")
	if err := os.Symlink("unmounted", "juju"); err != nil {
		t.Fatal(err)
	}
	s.run(t, "kill shop -y").expect(t, 1, "", "is a link to unmounted")
	t.Setenv("JUJU_DATA", t.TempDir())
	silentPipe(t, filepath.Join(os.Getenv("JUJU_DATA"), "controllers.yaml"))
	s.run(t, "kill shop -y").expect(t, 1, "", "is a pipe")
	s.expectStanding(t, shopUUID, blogUUID)
}
