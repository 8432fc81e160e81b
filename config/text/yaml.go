package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	// maxItems bounds the keys and list items, each of which takes hundreds of bytes.
	maxItems = 1_000_000
	// maxKeys is for one mapping, since Node.Decode compares each key with every other.
	maxKeys  = 5000
	maxDepth = 100
	// maxNodes is with aliases expanded. A long value counts as several.
	maxNodes = 3_000_000
)

var (
	errorLine  = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(line \d+):`)
	errAliases = errors.New("its YAML is nested too deep, or its aliases expand too far")
)

// ParseYAML returns the documents that are not empty. None repeats a key, and
// each can be decoded in bounded time and memory.
func ParseYAML(text []byte) ([]*yaml.Node, error) { return parse(text, &limits{keys: maxKeys}) }

// ParseLargeYAML allows mappings of any size, for a caller that walks the nodes itself.
func ParseLargeYAML(text []byte) ([]*yaml.Node, error) { return parse(text, &limits{keys: maxItems}) }

func parse(text []byte, l *limits) ([]*yaml.Node, error) {
	if countItems(text) > maxItems {
		return nil, errors.New("it has more than the limit of a million keys and list items: is it the right file?")
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not valid YAML%s: %s", Near(err), syntaxHint(text))
		}
		if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if err := l.check(document.Content[0], 0); err != nil {
			return nil, err
		}
		documents = append(documents, document.Content[0])
	}
}

// Near returns " near line 7", or nothing. That is all that may be shown of an
// error of yaml.v3, which quotes the text that it stumbled on: perhaps a password.
func Near(err error) string {
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		return " near " + match[1]
	}
	return ""
}

// countItems counts the punctuation that keys and list items need, because the
// parser builds its whole tree before anything can look at it.
func countItems(text []byte) (n int) {
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			n += 2 // each may bring a mapping, a key and a value
		case ':', '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' {
				n++
			}
		}
	}
	return n
}

type limits struct{ keys, nodesSeen int }

func (l *limits) check(node *yaml.Node, depth int) error {
	if l.nodesSeen += 1 + len(node.Value)/64; l.nodesSeen > maxNodes || depth > maxDepth {
		return errAliases
	}
	if node.Kind == yaml.AliasNode {
		return l.check(node.Alias, depth+1)
	}
	if node.Kind == yaml.MappingNode {
		if err := l.checkKeys(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := l.check(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys stops at the first repeat, where yaml.v3 would report every pair.
func (l *limits) checkKeys(mapping *yaml.Node) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d repeats the key of line %d: keep one", key.Line, first)
		}
		if lines[key.Value] = key.Line; len(lines) > l.keys {
			return fmt.Errorf("line %d begins a mapping with more than the limit of %d keys: is it the right file?", mapping.Line, l.keys)
		}
	}
	return nil
}

func syntaxHint(text []byte) string {
	switch {
	case bytes.ContainsRune(text, '\u00a0'):
		return "replace the no-break spaces, which come from pasting, with plain ones"
	case bytes.Contains(text, []byte("```")):
		return "remove Markdown's ``` lines"
	}
	return "save it as UTF-8, indent with spaces, and quote a value that begins with * or other punctuation"
}
