package manual

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ofThisRun is what differs between the tutorial's screens and a reader's: the time, and who ran it.
var ofThisRun = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d UTC|\S+@\S+`)

// serveDemo starts the demo's cloud, and returns the lines that a reader pastes into a shell.
func serveDemo(m *machine) string {
	demo := exec.Command(m.path("/usr/bin/reaper"), "demo", "--serve")
	for name, value := range m.env {
		demo.Env = append(demo.Env, name+"="+value)
	}
	output, err := demo.StdoutPipe()
	must(m.t, err)
	demo.Stderr = demo.Stdout
	must(m.t, demo.Start())
	m.t.Cleanup(func() {
		must(m.t, demo.Process.Signal(os.Interrupt))
		m.t.Log("the demo ended:", demo.Wait())
	})

	var pasted strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Paste those lines") {
			return pasted.String() + "export REAPER_SETTLE=10ms\n"
		}
		pasted.WriteString(lines.Text() + "\n")
	}
	m.t.Fatalf("the demo did not start:\n%s", &pasted)
	return ""
}

// wantScreen checks that the output has the lines that the page shows, in their order.
func wantScreen(t *testing.T, output, shown string) {
	t.Helper()
	printed := strings.Split(ofThisRun.ReplaceAllString(output, ""), "\n")
	for line := range strings.SplitSeq(ofThisRun.ReplaceAllString(shown, ""), "\n") {
		if line == "..." || line == "" {
			continue
		}
		i := slices.Index(printed, line)
		if i < 0 {
			t.Errorf("the tutorial shows a line that was not printed there: %q", line)
			return
		}
		printed = printed[i+1:]
	}
}

func TestTheTutorialOnTheDemosCloud(t *testing.T) {
	m := newMachine(t)
	pasted := serveDemo(m)
	m.program("/home/go/bin/reaper", `exec reaper "$@"`)
	m.env[atTerminal] = "true"

	var nightly string
	for _, block := range fencedBlock.FindAllStringSubmatch(read(t, repository, "docs/tutorial.md"), -1) {
		switch language, text := block[1], block[2]; language {
		case "console":
			for _, screen := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(screen, "\n")
				wantScreen(t, m.wantExit(0, pasted+command), shown)
			}
		case "yaml":
			m.write("/home/typed.yaml", text)
			m.wantExit(0, pasted+`cp typed.yaml "$REAPER_CONFIG"`)
		case "crontab":
			const scheduleFields = 5
			nightly = strings.Join(strings.Fields(text)[scheduleFields:], " ")
		}
	}

	delete(m.env, atTerminal)
	mail := m.wantExit(0, pasted+nightly)
	wantText(t, mail, "try-it: announce that it is due, and mark it (done)")
	if strings.Contains(mail, "perf") {
		t.Error("the first night's sweep touched the held model")
	}
}
