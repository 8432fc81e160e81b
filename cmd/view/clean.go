package view

import (
	"strings"
	"unicode"
)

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
