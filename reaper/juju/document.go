package juju

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const saveAgain = "save it again with `juju status --format=json`"

var (
	yamlStart = regexp.MustCompile(`^(---\s*$|"?[a-z0-9][a-z0-9-]*"?:(\s|$))`)
	logLine   = regexp.MustCompile(`^(?i:warning|error|info|note):?[ \t]+\S`)
	errorLine = regexp.MustCompile(`(?m)^(\S+ )?ERROR .*`)
	tableHead = regexp.MustCompile(`^(Model +(Controller|Cloud/Region)|Machine +State|Unit +(Workload|Storage)|\[(Services|Machines)\])`)

	errTruncated = errors.New("it is cut short: " + saveAgain)
	errAliases   = errors.New("its YAML aliases expand too far, and Juju writes none: " + saveAgain)
)

// document is one value that the juju command printed, as JSON.
type document struct {
	json []byte
	// fromYAML warns that it could have been cut short and still be well formed.
	fromYAML bool
}

// splitDocuments finds the JSON or YAML among the messages that were captured
// with it. It also returns those messages that are errors.
func splitDocuments(text []byte) (documents []document, complaints []string, err error) {
	for _, line := range errorLine.FindAll(text, 10) {
		if !bytes.HasPrefix(line, []byte("{")) && !yamlStart.Match(line) {
			complaints = append(complaints, "juju reported: "+string(line))
		}
	}
	for len(text) > 0 {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		switch {
		case bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")):
			decoder := json.NewDecoder(bytes.NewReader(text))
			var value json.RawMessage
			if err := decoder.Decode(&value); errors.Is(err, io.ErrUnexpectedEOF) {
				return nil, nil, errTruncated
			} else if err != nil {
				return nil, nil, fmt.Errorf("it is damaged or cut short (%w): %s", err, saveAgain)
			}
			documents, rest = append(documents, document{json: value}), text[decoder.InputOffset():]
		case tableHead.Match(line):
			return nil, nil, errors.New("it is a table, whose cells Juju shortens: " + saveAgain)
		case yamlStart.Match(line) && !logLine.Match(line):
			text, _, _ = bytes.Cut(text, []byte("\n```")) // pasted from Markdown
			more, err := yamlDocuments(errorLine.ReplaceAllFunc(text, dropUnlessYAML))
			return append(documents, more...), complaints, err
		}
		text = rest
	}
	return documents, complaints, nil
}

func dropUnlessYAML(line []byte) []byte {
	if yamlStart.Match(line) {
		return line
	}
	return nil
}

func yamlDocuments(text []byte) ([]document, error) {
	var documents []document
	budget := 4*len(text) + 1<<20
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is damaged or cut short (%w): %s", err, saveAgain)
		}
		if len(node.Content) == 0 || node.Content[0].ShortTag() == "!!null" {
			continue
		}
		out := jsonWriter{limit: budget}
		if err := out.write(node.Content[0], 0); err != nil {
			return nil, err
		}
		budget -= out.Len()
		documents = append(documents, document{json: out.Bytes(), fromYAML: true})
	}
}

// jsonWriter turns YAML into JSON of a bounded size. Numbers become strings,
// since a machine or a model may be named by one.
type jsonWriter struct {
	bytes.Buffer
	limit int
}

const maxDepth = 100

func (w *jsonWriter) write(n *yaml.Node, depth int) error {
	if w.Len() > w.limit || depth > maxDepth {
		return errAliases
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return w.write(n.Alias, depth+1)
	case n.Kind == yaml.MappingNode:
		return w.writeMapping(n, depth)
	case n.Kind == yaml.SequenceNode:
		w.WriteByte('[')
		for i, item := range n.Content {
			if i > 0 {
				w.WriteByte(',')
			}
			if err := w.write(item, depth+1); err != nil {
				return err
			}
		}
		w.WriteByte(']')
	case n.ShortTag() == "!!null":
		w.WriteString("null")
	case n.ShortTag() == "!!bool":
		w.WriteString(strconv.FormatBool(strings.EqualFold(n.Value, "true")))
	default:
		return json.NewEncoder(w).Encode(n.Value)
	}
	return nil
}

func (w *jsonWriter) writeMapping(n *yaml.Node, depth int) error {
	seen := map[string]bool{}
	w.WriteByte('{')
	for pair := n.Content; len(pair) >= 2; pair = pair[2:] {
		key := pair[0]
		if seen[key.Value] {
			return fmt.Errorf("line %d repeats the key %q: give each output a file of its own", key.Line, key.Value)
		}
		if len(seen) > 0 {
			w.WriteByte(',')
		}
		seen[key.Value] = true
		if err := json.NewEncoder(w).Encode(key.Value); err != nil {
			return err
		}
		w.WriteByte(':')
		if err := w.write(pair[1], depth+1); err != nil {
			return err
		}
	}
	w.WriteByte('}')
	return nil
}
