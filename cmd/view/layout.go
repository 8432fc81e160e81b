package view

import (
	"math"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
)

const unlimited = math.MaxInt32

// width is how many columns untrusted text takes once it is clean.
func width(text string) int { return lipgloss.Width(Clean(text)) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// fill packs pieces into a first line and further lines of the given widths. It
// never splits a piece: one that is too long has a line to itself.
func fill(pieces []string, separator string, first, rest int) []string {
	var lines []string
	start, used, room := 0, 0, first
	for i, piece := range pieces {
		w := width(piece)
		if i > start && used+w > room {
			lines = append(lines, strings.Join(pieces[start:i], separator))
			start, used, room = i, 0, rest
		}
		used += w + len(separator)
	}
	if start < len(pieces) {
		lines = append(lines, strings.Join(pieces[start:], separator))
	}
	return lines
}

// shorten cuts the middle out of clean text, since Juju's names differ at the end.
func shorten(text string, room int) string {
	if lipgloss.Width(text) <= room {
		return text
	}
	runes := []rune(text)
	for keep := min(room-1, len(runes)-1); keep > 0; keep-- {
		tail := keep / 2
		short := string(runes[:keep-tail]) + "…" + string(runes[len(runes)-tail:])
		if lipgloss.Width(short) <= room {
			return short
		}
	}
	return "…"
}

// maxMarks is how many combining marks may stack on a letter.
const maxMarks = 3

// Clean makes untrusted text inert for a terminal. Line breaks and tabs become
// spaces. Whatever else a terminal would act on or hide becomes "?".
func Clean(s string) string {
	marks := 0
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			marks++
		} else {
			marks = 0
		}
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r), marks > maxMarks, changesWidth(r):
			return '?'
		}
		return r
	}, s)
}

// changesWidth reports whether terminals disagree on how wide r makes the
// character before it: the variation selectors and the skin tones.
func changesWidth(r rune) bool {
	return r >= 0x1F3FB && r <= 0x1F3FF || unicode.Is(unicode.Variation_Selector, r)
}
