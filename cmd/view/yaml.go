package view

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
)

var (
	yamlWord = regexp.MustCompile(`^"[A-Za-z][A-Za-z0-9_-]*"$`)
	// Some readers take these for booleans, null or numbers.
	yamlKeyword = regexp.MustCompile(`(?i)^"(y|n|yes|no|on|off|true|false|null|nan|inf|infinity|e[-\d_]+)"$`)
)

// yamlWriter turns indented JSON into block YAML line by line. That keeps the
// two the same document by construction, and yaml.v3 takes ten times as long.
// It relies on the document having no array directly inside another.
type yamlWriter struct {
	out *bufio.Writer
	// opening means that the next key is the first of an element of an array.
	opening bool
}

func (y *yamlWriter) write(lines []byte) {
	for line := range bytes.Lines(lines) {
		text := bytes.TrimLeft(line, " ")
		indent := len(line) - len(text) - 2
		text = bytes.TrimRight(text, ",\n")
		switch string(text) {
		case "", "}", "]":
		case "{":
			y.opening = indent >= 0
		default:
			y.member(indent, text)
		}
	}
}

func (y *yamlWriter) member(indent int, text []byte) {
	lead, value := spaces(indent)+"- ", text
	if end := endOfString(text); bytes.HasPrefix(text[end:], []byte(": ")) {
		lead, value = spaces(indent), text[end+2:]
		if y.opening {
			lead, y.opening = spaces(indent-2)+"- ", false
		}
		_, _ = y.out.WriteString(lead)
		y.scalar(text[:end])
		lead = ": "
	}
	if string(value) == "{" || string(value) == "[" {
		lead, value = lead[:len(lead)-1], nil
	}
	_, _ = y.out.WriteString(lead)
	y.scalar(value)
	_ = y.out.WriteByte('\n')
}

// scalar writes a value, or a key, which among tags is anybody's text.
func (y *yamlWriter) scalar(text []byte) {
	if yamlWord.Match(text) && !yamlKeyword.Match(text) {
		text = text[1 : len(text)-1]
	}
	writeInert(y.out, text, func(r rune) string { return fmt.Sprintf(`\U%08x`, r) })
}

// endOfString returns the length of the JSON string that text begins with, if it does.
func endOfString(text []byte) int {
	for i := 1; i < len(text) && text[0] == '"'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return 0
}
