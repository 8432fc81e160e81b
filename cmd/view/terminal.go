package view

import (
	"fmt"
	"io"
	"strings"

	"charm.land/lipgloss/v2"
)

const (
	gap = "  "
	// shortestName is the least room that a name is cut to fit.
	shortestName = 16
)

// styles keeps to the terminal's own palette, less what fades on white: yellow,
// cyan, and the bright green that bold brings on.
var styles = map[tone]lipgloss.Style{
	strong:  lipgloss.NewStyle().Bold(true),
	faint:   lipgloss.NewStyle().Faint(true),
	good:    lipgloss.NewStyle().Foreground(lipgloss.Green),
	caution: lipgloss.NewStyle().Foreground(lipgloss.Magenta).Bold(true),
	bad:     lipgloss.NewStyle().Foreground(lipgloss.Red).Bold(true),
	command: lipgloss.NewStyle().Bold(true),
}

// terminal lays a page out for a terminal or a pipe.
type terminal struct {
	strings.Builder
	opts Options
}

func terminalPage(p page, opts Options) string {
	if p.answer == "" {
		return ""
	}
	t := &terminal{opts: opts}
	for _, line := range p.preface {
		t.prose(0, 0, strong, line)
	}
	t.prose(0, 0, p.tone, p.answer)
	for _, remark := range p.remarks {
		t.prose(0, 0, plain, remark)
	}
	if len(p.header) > 0 {
		t.WriteByte('\n')
	}
	for _, facts := range p.header {
		t.flow(0, 2, plain, gap, facts)
	}
	for _, s := range p.sections {
		t.section(s)
	}
	if len(p.next) > 0 {
		t.WriteByte('\n')
		t.line(0, t.paint(strong, "Next:"))
	}
	for _, next := range p.next {
		t.command(2, next)
	}
	return t.String()
}

func (t *terminal) section(s section) {
	if s.empty() {
		return
	}
	if !s.tight {
		t.WriteByte('\n')
	}
	t.prose(0, 0, s.tone, s.title)
	if len(s.table.rows) > 0 {
		t.table(s.table)
	}
	kindWidth := 0
	for _, g := range s.groups {
		for _, e := range g.entries {
			kindWidth = max(kindWidth, width(e.kind))
		}
	}
	for _, g := range s.groups {
		t.prose(2, 6, plain, g.title)
		t.explain(4, g.notes, g.command)
		for _, e := range g.entries {
			t.entry(e, kindWidth)
		}
		if g.omitted > 0 {
			t.line(4, t.paint(faint, fmt.Sprintf("and %s more; -v lists all", number(g.omitted))))
		}
	}
}

// entry shortens a name that does not fit beside its id, unless it is the
// name of something that a person must act on.
func (t *terminal) entry(e entry, kindWidth int) {
	const indent = 4
	head := t.paint(faint, e.kind) + spaces(kindWidth-width(e.kind)) + gap + Clean(e.id)
	room := t.opts.Width - indent - lipgloss.Width(head) - len(gap)
	switch {
	case e.name == "":
		t.line(indent, head)
	case t.opts.Width == 0 || width(e.name) <= room:
		t.line(indent, head+gap+Clean(e.name))
	case room >= shortestName && !t.opts.Verbose && e.command == "":
		t.line(indent, head+gap+shorten(Clean(e.name), room))
	default:
		t.line(indent, head)
		t.line(indent+2, Clean(e.name))
	}
	t.explain(indent+2, e.notes, e.command)
}

func (t *terminal) explain(indent int, notes []string, command string) {
	for _, note := range notes {
		t.prose(indent, indent+2, plain, note)
	}
	if command != "" {
		t.command(indent, command)
	}
}

// command leaves a long line for the terminal to wrap, so that it can be copied whole.
func (t *terminal) command(indent int, line string) {
	t.line(indent, t.paint(command, line))
}

func (t *terminal) prose(indent, hang int, tone tone, text string) {
	t.flow(indent, hang, tone, " ", strings.Fields(Clean(text)))
}

// flow fills lines with pieces, indenting those after the first line by hang.
func (t *terminal) flow(indent, hang int, tone tone, separator string, pieces []string) {
	for _, line := range fill(pieces, separator, t.room(indent), t.room(hang)) {
		t.line(indent, t.paint(tone, line))
		indent = hang
	}
}

func (t *terminal) line(indent int, painted string) {
	t.WriteString(strings.TrimRight(spaces(indent)+painted, " ") + "\n")
}

// room is the number of columns that are left after those used.
func (t *terminal) room(used int) int {
	if t.opts.Width <= 0 {
		return unlimited
	}
	return t.opts.Width - used
}

func (t *terminal) paint(tone tone, text string) string {
	text = Clean(text)
	if !t.opts.Color || tone == plain || text == "" {
		return text
	}
	return styles[tone].Render(text)
}

// Aside writes a comment between commands, as a shell would take it.
func Aside(w io.Writer, text string, opts Options) {
	t := terminal{opts: opts}
	for _, line := range fill(strings.Fields(Clean(text)), " ", t.room(len("# ")), t.room(len("# "))) {
		fmt.Fprintln(w, "#", line)
	}
}
