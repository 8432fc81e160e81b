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
// It relies on the document having plain keys, and no array directly inside another.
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
	// Within a string a quote is escaped, so only a key can end at the first.
	if key, rest, _ := bytes.Cut(text[1:], []byte(`"`)); bytes.HasPrefix(rest, []byte(": ")) && !bytes.ContainsRune(key, '\\') {
		lead, value = spaces(indent), rest[2:]
		if y.opening {
			lead, y.opening = spaces(indent-2)+"- ", false
		}
		lead += string(key) + ": "
	}
	switch {
	case string(value) == "{" || string(value) == "[":
		lead, value = lead[:len(lead)-1], nil
	case yamlWord.Match(value) && !yamlKeyword.Match(value):
		value = value[1 : len(value)-1]
	}
	_, _ = y.out.WriteString(lead)
	writeInert(y.out, value, func(r rune) string { return fmt.Sprintf(`\U%08x`, r) })
	_ = y.out.WriteByte('\n')
}
