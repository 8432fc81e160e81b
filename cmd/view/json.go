package view

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/plan"
)

// writeData writes a value as JSON, or as the same document in YAML.
func writeData[T any](w io.Writer, format string, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The first failed write is kept, and comes back from Flush.
	out := bufio.NewWriterSize(w, 64<<10)
	if format == "yaml" {
		(&yamlWriter{out: out}).write(text.Bytes())
	} else {
		writeInert(out, text.Bytes(), jsonEscape)
	}
	return out.Flush()
}

// withEmptyLists spares a reader of the document from meeting null.
func withEmptyLists(doc plan.Document) plan.Document {
	doc.Scopes, doc.Controllers, doc.Models = notNil(doc.Scopes), notNil(doc.Controllers), notNil(doc.Models)
	doc.Resources, doc.Findings, doc.Refusals = notNil(doc.Resources), notNil(doc.Findings), notNil(doc.Refusals)
	doc.Errors, doc.Warnings = notNil(doc.Errors), notNil(doc.Warnings)
	return doc
}

func notNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// writeInert escapes what encoding/json lets through and a terminal would act
// on: DEL, the C1 controls, and marks of direction. They occur only in strings.
func writeInert(out *bufio.Writer, text []byte, escape func(rune) string) {
	const del = 0x7f
	start := 0
	for i := 0; i < len(text); {
		if text[i] < del {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if !unicode.IsPrint(r) {
			_, _ = out.Write(text[start:i])
			_, _ = out.WriteString(escape(r))
			start = i + size
		}
		i += size
	}
	_, _ = out.Write(text[start:])
}

func jsonEscape(r rune) string {
	if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
