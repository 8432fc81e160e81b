package view

import (
	"slices"
	"strings"
)

// narrowestRemark is the least room in which a remark wraps beside its row.
const narrowestRemark = 28

// table never cuts a cell. One that is wider than its column ends the line, and
// the row carries on below.
func (t *terminal) table(tab table) {
	head := row{remark: tab.remark}
	for _, c := range tab.columns {
		head.cells = append(head.cells, cell{c.title, faint})
	}
	widths := t.columnWidths(tab)
	t.row(tab.columns, widths, head, faint)
	for _, r := range tab.rows {
		t.row(tab.columns, widths, r, plain)
	}
}

// columnWidths narrows the widest column to its next widest cell until all fit.
func (t *terminal) columnWidths(tab table) []int {
	choices := make([][]int, len(tab.columns))
	widths := make([]int, len(tab.columns))
	for i, c := range tab.columns {
		choices[i] = []int{len(c.title)}
		for _, r := range tab.rows {
			choices[i] = append(choices[i], max(width(r.cells[i].text), len(c.title)))
		}
		slices.Sort(choices[i])
		choices[i] = slices.Compact(choices[i])
	}
	for {
		total, widest := len(tab.remark), -1
		for i, c := range choices {
			widths[i] = c[len(c)-1]
			total += widths[i] + len(gap)
			if len(c) > 1 && !tab.columns[i].numeric && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if t.room(total) >= 0 || widest < 0 {
			return widths
		}
		choices[widest] = choices[widest][:len(choices[widest])-1]
	}
}

func (t *terminal) row(columns []column, widths []int, r row, remarkTone tone) {
	line, used, at := "", 0, 0
	endLine := func() {
		if used > 0 {
			t.line(0, line)
		}
		line, used = "", 0
	}
	place := func(start int, tone tone, text string) {
		w := width(text)
		if t.room(start+w) < 0 {
			start = min(start, len(gap))
		}
		if used > 0 && used+len(gap) > start {
			endLine()
		}
		line += spaces(start-used) + t.paint(tone, text)
		used = start + w
	}
	for i, c := range r.cells {
		switch {
		case c.text == "":
		case columns[i].numeric:
			place(at+widths[i]-width(c.text), c.tone, c.text)
		default:
			place(at, c.tone, c.text)
		}
		at += widths[i] + len(gap)
	}

	remark := r.remark
	if remark != "" && r.command != "" {
		remark += ":"
	}
	if t.room(at) < min(narrowestRemark, width(join(" ", remark, r.command))) {
		at = len(gap)
	}
	for _, part := range fill(strings.Fields(Clean(remark)), " ", t.room(at), t.room(at)) {
		place(at, remarkTone, part)
	}
	switch {
	case r.command == "":
	case remark != "" && t.room(used+1+width(r.command)) >= 0:
		line += " " + t.paint(command, r.command)
	default:
		place(at, command, r.command)
	}
	endLine()
}
