package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

var (
	givenBinary = flag.String("binary", "", "measure the reaper at this absolute `path`, and build none")
	usageFile   = flag.String("usage", "", "run the arguments as a command, and write its CPU time and peak memory to this `file`")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *usageFile == "" {
		os.Exit(m.Run())
	}
	if err := meter(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// meter runs in a small process of its own, because Linux starts a child's peak
// memory at its parent's, and the benchmark's process holds a whole cloud.
func meter(args []string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	state := command.ProcessState
	peakKiB := state.SysUsage().(*syscall.Rusage).Maxrss
	return os.WriteFile(*usageFile, fmt.Appendln(nil, (state.UserTime()+state.SystemTime()).Seconds(), float64(peakKiB)/1024), 0o600)
}

func metered(b *testing.B, args ...string) (stdout []byte, cpuSeconds, peakMiB float64) {
	b.Helper()
	file := filepath.Join(b.TempDir(), "usage")
	stdout = execute(b, exec.Command(os.Args[0], append([]string{"-usage", file}, args...)...))
	usage, err := os.ReadFile(file)
	if err == nil {
		_, err = fmt.Sscan(string(usage), &cpuSeconds, &peakMiB)
	}
	if err != nil {
		b.Fatal(err)
	}
	return stdout, cpuSeconds, peakMiB
}

// binary builds reaper as a release does. Call it before cloudtest.Isolate,
// which hides Go's caches.
func binary(b *testing.B) string {
	b.Helper()
	if *givenBinary != "" {
		return *givenBinary
	}
	path := filepath.Join(b.TempDir(), "reaper")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", path, "../../../reaper")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	execute(b, build)
	return path
}

func execute(t testing.TB, command *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s\n%.2000s", command, err, &stderr, stdout)
	}
	return stdout
}

func BenchmarkBinary(b *testing.B) {
	path := binary(b)
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	var milliseconds []float64
	for b.Loop() {
		for range 20 {
			began := time.Now()
			execute(b, exec.Command(path, "--help"))
			milliseconds = append(milliseconds, time.Since(began).Seconds()*1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(info.Size())/1e6, "MB")
	b.ReportMetric(median(milliseconds), "help-ms")
}
