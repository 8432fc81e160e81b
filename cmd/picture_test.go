package cmd

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/config"
)

var writePicture = flag.Bool("picture", false, "redraw docs/demo.svg")

// TestPictureIsCurrent also draws the README's picture, from what the commands
// print on the demo's cloud.
func TestPictureIsCurrent(t *testing.T) {
	const path = "../docs/demo.svg"
	drawn := draw(t, demoScreens(t, "status", "kill zaza-91c2 --yes --wait"))
	if *writePicture {
		if err := os.WriteFile(path, []byte(drawn), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	elapsed := regexp.MustCompile(`\([\dm.]+s\)`)
	if elapsed.ReplaceAllString(check.Read(t, path), "") != elapsed.ReplaceAllString(drawn, "") {
		t.Errorf("%s is stale: run go test ./cmd -run Picture -picture", path)
	}
}

// demoScreens returns what stays on a colour terminal after the commands.
func demoScreens(t *testing.T, lines ...string) string {
	t.Setenv("NO_COLOR", "")
	box, err := openSandbox(config.OpenStack)
	if err != nil {
		t.Fatal(err)
	}
	defer box.close()
	restore, err := box.enter()
	defer restore()
	if err != nil {
		t.Fatal(err)
	}
	var shown strings.Builder
	a := newApp(Host{Stdout: &shown})
	a.out = screen{terminal: true, width: helpWidth, redraws: true}
	for _, line := range lines {
		fmt.Fprintf(&shown, "\n\x1b[34m$ reaper %s\x1b[m\n", line)
		assertEqual(t, 0, a.run(t.Context(), strings.Fields(line)))
	}
	return strings.TrimSpace(shown.String())
}

// draw turns a terminal's text into SVG, with a class for each style code.
func draw(t *testing.T, text string) string {
	const (
		margin, cellWidth, lineHeight = 16, 8.4, 19
		style                         = `text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#d8dee9;white-space:pre}` +
			`.s1{font-weight:bold}.s2{fill:#8b949e}.s31{fill:#ff7b72}.s32{fill:#7ee787}.s34{fill:#79c0ff}.s35{fill:#d2a8ff}`
	)
	lines := strings.Split(text, "\n")
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" xml:space="preserve">`+"\n",
		helpWidth*cellWidth+2*margin, len(lines)*lineHeight+2*margin)
	fmt.Fprintf(&svg, "<style>%s</style>\n"+`<rect width="100%%" height="100%%" rx="8" fill="#161b22"/>`+"\n", style)
	styled := regexp.MustCompile("\x1b\\[([\\d;]+)m([^\x1b]*)\x1b\\[m")
	for i, line := range lines {
		if utf8.RuneCountInString(styled.ReplaceAllString(line, "$2")) > helpWidth {
			t.Errorf("too wide for the picture: %q", line)
		}
		line = styled.ReplaceAllStringFunc(html.EscapeString(line), func(span string) string {
			parts := styled.FindStringSubmatch(span)
			return fmt.Sprintf(`<tspan class="s%s">%s</tspan>`, strings.ReplaceAll(parts[1], ";", " s"), parts[2])
		})
		if line != "" {
			fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text>`+"\n", margin, margin+i*lineHeight+14, line)
		}
	}
	return svg.String() + "</svg>\n"
}
