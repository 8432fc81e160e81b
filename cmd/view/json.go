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

// writeData writes indented JSON, which encode emits in pieces, as JSON or YAML.
func writeData(w io.Writer, format string, encode func(emit func([]byte)) error) error {
	// The first failed write is kept, and comes back from Flush.
	out := bufio.NewWriterSize(w, 64<<10)
	emit := func(piece []byte) { writeInert(out, piece, jsonEscape) }
	if format == "yaml" {
		emit = (&yamlWriter{out: out}).write
	}
	if err := encode(emit); err != nil {
		return err
	}
	return out.Flush()
}

// encodeDocument emits one resource at a time, so that memory does not grow
// with their number. Each piece ends at the end of a line.
func encodeDocument(doc *plan.Document, emit func([]byte)) error {
	shell := *doc
	shell.Scopes, shell.Controllers, shell.Models = notNil(doc.Scopes), notNil(doc.Controllers), notNil(doc.Models)
	shell.Findings, shell.Refusals = notNil(doc.Findings), notNil(doc.Refusals)
	shell.Errors, shell.Warnings = notNil(doc.Errors), notNil(doc.Warnings)
	shell.Resources = []plan.Item{}
	var whole, item bytes.Buffer
	if err := newEncoder(&whole, "").Encode(shell); err != nil {
		return err
	}
	if len(doc.Resources) == 0 {
		emit(whole.Bytes())
		return nil
	}
	// No string holds a raw newline, so only the top-level key can match.
	before, after, _ := bytes.Cut(whole.Bytes(), []byte("\n  \"resources\": [],\n"))
	emit(before)
	emit([]byte("\n  \"resources\": [\n"))
	const indent = "    "
	encoder := newEncoder(&item, indent)
	for i := range doc.Resources {
		item.Reset()
		item.WriteString(indent)
		if err := encoder.Encode(&doc.Resources[i]); err != nil {
			return err
		}
		if i < len(doc.Resources)-1 {
			item.Truncate(item.Len() - 1)
			item.WriteString(",\n")
		}
		emit(item.Bytes())
	}
	emit([]byte("  ],\n"))
	emit(after)
	return nil
}

func newEncoder(w io.Writer, prefix string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	return encoder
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
