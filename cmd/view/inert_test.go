package view

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/juju-reaper/reaper/plan"
)

const hostile = "\x1b[2J\x1b]0;t\a\r\n# BAD \u009b31m\u202eBAD\u2066\x7f\U000E0041 | `BAD` ``` \\| <b>BAD</b> [BAD](http://BAD.example) @BAD #12 *BAD* \"BAD\": \\"

// taint appends text to each free string in the value, leaving the stable words.
func taint(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.Pointer:
		taint(v.Elem(), text)
	case reflect.Struct:
		for i := range v.NumField() {
			taint(v.Field(i), text)
		}
	case reflect.Slice:
		for i := range v.Len() {
			taint(v.Index(i), text)
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.CanSet() && v.String() != "" {
			v.SetString(v.String() + text)
		}
	}
}

func tainted(s *scene, text string) *scene {
	taint(reflect.ValueOf(s.Document), text)
	return s
}

func assertInert(t *testing.T, name, out string) {
	t.Helper()
	if i := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); i >= 0 {
		t.Errorf("%s lets through %q", name, out[i:min(i+12, len(out))])
	}
	if strings.Contains(out, "\n# BAD") {
		t.Errorf("%s lets a name start a line", name)
	}
}

func TestHostileTextIsInertInEveryFormat(t *testing.T) {
	for name, s := range screens() {
		s.Warnings = []string{"w"}
		tainted(s, hostile)
		for _, format := range formats {
			assertInert(t, name+" as "+format, render(t, s, Options{Format: format, Width: 80, Verbose: name != "kill-large", Next: hostile}))
		}
		var stderr strings.Builder
		Diagnostics(&stderr, s.Document, Options{})
		assertInert(t, name+" on stderr", stderr.String())
	}
}

// outsideCode drops the code blocks and spans, as CommonMark finds them.
func outsideCode(markdown string) string {
	ticks := regexp.MustCompile("`+")
	var out strings.Builder
	open := ""
	for line := range strings.Lines(markdown) {
		switch trimmed := strings.TrimSpace(line); {
		case open != "":
			open = onlyIf(trimmed != open, open)
			continue
		case strings.HasPrefix(trimmed, "```") && strings.TrimLeft(trimmed, "`") == "sh":
			open = strings.TrimSuffix(trimmed, "sh")
			continue
		}
		span, from := "", 0
		for _, at := range ticks.FindAllStringIndex(line, -1) {
			if run := line[at[0]:at[1]]; span == "" {
				out.WriteString(line[from:at[0]])
				span, from = run, at[0]
			} else if run == span {
				span, from = "", at[1]
			}
		}
		out.WriteString(line[from:])
	}
	return out.String()
}

func TestMarkdownSetsHostileTextAsCode(t *testing.T) {
	ours := strings.NewReplacer("<br>", "", "<details><summary>", "", "</summary>", "", "</details>", "", "### ", "", "\n#", "\n", "**", "")
	for name, s := range screens() {
		out := render(t, tainted(s, hostile), Options{Format: "markdown", Next: hostile})
		live := strings.ReplaceAll(ours.Replace(outsideCode(out)), "### ", "")
		if i := strings.IndexAny(live, "<>[]@#*`\\/"); i >= 0 && !regexp.MustCompile(`^\d/\d`).MatchString(live[max(i-1, 0):]) {
			t.Errorf("%s: live markup in %q", name, live[max(i-20, 0):min(i+20, len(live))])
		}
		columns := 0
		for line := range strings.Lines(out) {
			n := strings.Count(line, "|") - strings.Count(line, `\|`)
			switch {
			case !strings.HasPrefix(line, "|"):
				columns = 0
			case columns == 0:
				columns = n
			case n != columns || strings.Contains(line, `\\|`):
				t.Errorf("%s: a name adds a cell to %q", name, line)
			}
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	s := large(3000).ran(plan.Gone)
	for i := range s.Resources {
		item := &s.Resources[i]
		item.Left, item.Command, item.Steps = i%2 == 0, "x", []plan.Step{{Op: plan.OpUnlock}}
		s.Warnings = append(s.Warnings, item.ID)
	}
	s.Errors = []plan.Problem{{Detail: "the gravest " + strings.Repeat("x ", 50000)}}
	out := render(t, s, Options{Format: "markdown", Verbose: true})
	if len(out) > 65536 {
		t.Errorf("%d bytes", len(out))
	}
	for _, want := range []string{"the gravest", "<details>", "Lines left out", "#### Left"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q", want)
		}
	}
}

func TestWideNamesKeepTheColumns(t *testing.T) {
	s := project(plan.Status)
	s.Models[0].Name, s.Models[1].Name = "模型👩‍💻❤️", "e\u0301\tx"
	out := render(t, s, Options{})
	// The last model is named by its UUID, which sets the first column's width.
	for _, want := range []string{"\n模型👩?💻❤?" + spaces(38-11) + "admin", "\ne\u0301 x" + spaces(38-3) + "admin"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"café 模型":                         "café 模型",
		"a\r\nb\u2028c":                   "a  b c",
		"\x1b[31m\u009b\u202e\u200b":      "?[31m???",
		"a\xffb":                          "a\ufffdb",
		"e" + strings.Repeat("\u0301", 5): "e\u0301\u0301\u0301??",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}
