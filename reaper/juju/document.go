package juju

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/config/text"
)

const (
	saveAgain = "save it again with `juju status --format=json`"
	// maxDocuments bounds the merging, which sets each beside every other.
	maxDocuments  = 2000
	maxComplaints = 10
)

var (
	yamlStart = regexp.MustCompile(`^(---\s*$|"?[a-z0-9][a-z0-9-]*"?:(\s|$))`)
	logLine   = regexp.MustCompile(`^(?i:warning|error|info|note):?[ \t]+\S`)
	errorLine = regexp.MustCompile(`(?m)^(\S+ )?ERROR .*`)
	// colourCode is what juju adds on a terminal, such as that of ssh -t. JSON and YAML never hold a bare escape.
	colourCode = regexp.MustCompile(`\x1b\[[0-9;:?]*[A-Za-z]`)
	tableHead  = regexp.MustCompile(`^(Model +(Controller|Cloud/Region)|Machine +State|Unit +(Workload|Storage)|\[(Services|Machines)\])`)

	errTruncated = errors.New("it is cut short: " + saveAgain)
	errTooMany   = fmt.Errorf("it holds more than the limit of %d outputs: is it the right file?", maxDocuments)
)

// document is one value that the juju command printed, as JSON.
type document struct {
	json []byte
	// fromYAML warns that it could have been cut short and still be well formed.
	fromYAML bool
}

// takeComplaints returns the output with Unix line ends, and apart from it the
// errors of Juju's that were captured with it.
func takeComplaints(output []byte) (rest []byte, complaints []string) {
	rest = make([]byte, 0, len(output))
	output = bytes.ReplaceAll(output, []byte("\r\n"), []byte("\n"))
	for line := range bytes.Lines(bytes.ReplaceAll(output, []byte("\r"), []byte("\n"))) {
		// Juju may leave "{}" without a line end before its error.
		message := bytes.TrimPrefix(line, []byte("{}"))
		if bytes.Contains(message, []byte("ERROR ")) && message[0] != '{' && errorLine.Match(message) && !yamlStart.Match(message) {
			if len(complaints) < maxComplaints {
				complaints = append(complaints, fmt.Sprintf("juju reported: %.1000s", bytes.TrimSpace(message)))
			}
			line = []byte("\n")
		}
		rest = append(rest, line...)
	}
	return rest, complaints
}

// splitDocuments finds the JSON or YAML among the messages that were captured with it.
func splitDocuments(output []byte) (documents []document, err error) {
	if err := text.CheckJSON(output); err != nil {
		return nil, err
	}
	for len(output) > 0 && len(documents) <= maxDocuments {
		line, rest, _ := bytes.Cut(output, []byte("\n"))
		switch trimmed := bytes.TrimSpace(line); {
		case len(trimmed) == 0:
		case trimmed[0] == '{':
			decoder := json.NewDecoder(bytes.NewReader(output))
			var value json.RawMessage
			if err := decoder.Decode(&value); errors.Is(err, io.ErrUnexpectedEOF) {
				return nil, errTruncated
			} else if err != nil {
				return nil, fmt.Errorf("it is damaged or cut short (%w): %s", err, saveAgain)
			}
			documents, rest = append(documents, document{json: value}), output[decoder.InputOffset():]
		case tableHead.Match(line):
			return nil, errors.New("it is a table, whose cells Juju shortens: " + saveAgain)
		case bytes.ContainsAny(line, ":-") && yamlStart.Match(line) && !logLine.Match(line):
			output, _, _ = bytes.Cut(output, []byte("\n```")) // pasted from Markdown
			more, err := yamlDocuments(output)
			if err != nil {
				return nil, fmt.Errorf("%w (if it is damaged or cut short, %s)", err, saveAgain)
			}
			documents, rest = append(documents, more...), nil
		}
		output = rest
	}
	if len(documents) > maxDocuments {
		return nil, errTooMany
	}
	return documents, nil
}

func yamlDocuments(output []byte) ([]document, error) {
	roots, err := text.ParseLargeYAML(output)
	if err != nil {
		return nil, err
	}
	documents := make([]document, len(roots))
	for i, root := range roots {
		documents[i].fromYAML = true
		if documents[i].json, err = json.Marshal(plain(root)); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// plain stands in for Node.Decode, which takes 15 s over the keys of 20,000
// machines. Numbers stay strings, since a machine or a model may be named by one.
func plain(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.AliasNode:
		return plain(node.Alias)
	case node.Kind == yaml.MappingNode:
		members := map[string]any{}
		for pair := range slices.Chunk(node.Content, 2) {
			members[pair[0].Value] = plain(pair[1])
		}
		return members
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = plain(item)
		}
		return items
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	}
	return node.Value
}
