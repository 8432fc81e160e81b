package view

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/plan"
)

func TestJSONReadsBackTheSame(t *testing.T) {
	for name, s := range screens() {
		tainted(s, hostile+"\n  \"resources\": [],\n")
		var back plan.Document
		if err := json.Unmarshal([]byte(render(t, s, Options{Format: "json"})), &back); err != nil {
			t.Fatal(name, err)
		}
		if diff := cmp.Diff(s.Document, &back, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// tokens flattens a YAML tree into its keys and typed values, in order.
func tokens(n *yaml.Node) []string {
	all := []string{n.ShortTag() + " " + n.Value}
	for _, child := range n.Content {
		all = append(all, tokens(child)...)
	}
	return append(all, "end")
}

func parseYAML(t *testing.T, text string) *yaml.Node {
	t.Helper()
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		t.Fatal(err)
	}
	return &node
}

func TestYAMLIsTheJSONDocument(t *testing.T) {
	awkward := []string{"", "007", "123456789012", "1e3", "0x1f", "1_000", "12:30", "2026-01-02", "~", "null", "yes", "No", "on", "true", ".inf", "- a", "a: b", `a": b`, ": ", "#", "{", "]", "a,", " a ", "*a", "<<"}
	for name, s := range screens() {
		// The YAML reader cannot take JSON's surrogate pairs.
		tainted(s, onlyIf(name == "kill-left", strings.ReplaceAll(hostile, "\U000E0041", "")))
		s.Warnings = awkward
		text := render(t, s, Options{Format: "yaml"})
		if !slices.Equal(tokens(parseYAML(t, render(t, s, Options{Format: "json"}))), tokens(parseYAML(t, text))) {
			t.Errorf("%s differs from its JSON:\n%s", name, text)
		}
		for _, word := range awkward {
			if strings.Contains(text, "  - "+word+"\n") {
				t.Errorf("%q is not quoted", word)
			}
		}
	}
}

func TestYAMLKeepsHostileText(t *testing.T) {
	s := newScene(plan.Kill)
	s.Warnings = []string{hostile}
	var back struct{ Warnings []string }
	if err := parseYAML(t, render(t, s, Options{Format: "yaml"})).Decode(&back); err != nil || !slices.Equal(back.Warnings, s.Warnings) {
		t.Errorf("got %q, %v", back.Warnings, err)
	}
}

func BenchmarkRender100k(b *testing.B) {
	doc := large(100_000).Document
	for _, format := range formats {
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := Render(io.Discard, doc, Options{Format: format, Width: 80}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
