package openstack

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is one cloud, from a file or from the variables.
type entry struct {
	settings
	// values holds what a region under "regions" sets otherwise.
	values map[string]settings
	// env holds the variables that complete an entry of a file.
	env settings
}

// overlay lays a stronger source over e.
func (e *entry) overlay(other entry) {
	maps.Copy(e.settings, other.settings)
	if other.settings["regions"] != "" {
		e.values = other.values
	}
}

// in returns the settings for a region. A region whose case is mistaken still
// gets its values, since they may choose the project.
func (e entry) in(region string) settings {
	s := maps.Clone(e.settings)
	values, found := e.values[region]
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		if !found && strings.EqualFold(name, region) {
			values, found = e.values[name], true
		}
	}
	maps.Copy(s, values)
	for key, value := range s {
		if placeKey.MatchString(key) {
			s[key] = strings.ReplaceAll(value, "{region_name}", region)
		}
	}
	return s.completedBy(e.env)
}

// placeKey matches the settings that choose a project or an endpoint.
var placeKey = regexp.MustCompile(`(^|_)(auth_url|project|tenant|domain|region|endpoint|interface|service|profile)(_|$)`)

// synonyms gives each setting one name, so that a stronger source overrides it under either.
var synonyms = map[string]string{"tenant_id": "project_id", "tenant_name": "project_name", "cloud": "profile"}

func readEntry(node yaml.Node) (entry, error) {
	s, regions, err := readSettings(node)
	e := entry{settings: s, values: map[string]settings{}}
	if err != nil || regions.Kind != yaml.SequenceNode {
		return e, err
	}
	var names []string
	for _, member := range regions.Content {
		name, values := scalar(*member), yaml.Node{}
		if name == "" {
			var fields map[string]yaml.Node
			if err := decodeNode(*member, &fields); err != nil {
				return e, err
			}
			name, values = scalar(fields["name"]), fields["values"]
			if delete(fields, "values"); name == "" || len(fields) != 1 {
				return e, fmt.Errorf("line %d: a region has a name, and its settings go under values", member.Line)
			}
		}
		if e.values[name] != nil {
			return e, fmt.Errorf("line %d names a region again: keep one", member.Line)
		}
		if e.values[name], _, err = readSettings(values); err != nil {
			return e, err
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		e.settings["regions"] = strings.Join(names, ",")
	}
	return e, nil
}

// readSettings flattens a mapping and its auth, and returns its regions unread.
func readSettings(node yaml.Node) (s settings, regions yaml.Node, err error) {
	var top, auth map[string]yaml.Node
	if err = decodeNode(node, &top); err == nil {
		err = decodeNode(top["auth"], &auth)
	}
	s = settings{}
	for _, nodes := range []map[string]yaml.Node{top, auth} {
		for _, written := range slices.Sorted(maps.Keys(nodes)) {
			key, node := strings.ReplaceAll(strings.ToLower(written), "-", "_"), resolved(nodes[written])
			value, plain := words(node)
			switch {
			case key == "regions" && node.Kind == yaml.SequenceNode:
				regions = node
			case !plain && (key == "regions" || placeKey.MatchString(key)):
				return nil, regions, fmt.Errorf("line %d: expected a value or a list, not nested keys", node.Line)
			case value != "" && s[key] != "" && s[key] != value && placeKey.MatchString(key):
				return nil, regions, fmt.Errorf("line %d gives a setting that has another value elsewhere in the entry: keep one", node.Line)
			case value != "":
				s[key] = value
			}
		}
	}
	for old, key := range synonyms {
		if value := s.first(key, old); value != "" {
			s[key] = value
		}
		delete(s, old)
	}
	return s, regions, err
}

// words returns a scalar, or a list of them joined by commas.
func words(node yaml.Node) (joined string, plain bool) {
	if node.Kind != yaml.SequenceNode {
		return scalar(node), node.Kind == yaml.ScalarNode
	}
	list := make([]string, len(node.Content))
	for i, member := range node.Content {
		list[i] = scalar(*member)
	}
	return strings.Join(list, ","), !slices.Contains(list, "")
}

func resolved(node yaml.Node) yaml.Node {
	if node.Alias != nil {
		return *node.Alias
	}
	return node
}

func scalar(node yaml.Node) string {
	if node = resolved(node); node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}
